//! Checks that each of the user's formats has something to work on.

use crate::console;
use crate::model::config::FILE;
use crate::model::format::Format;
use crate::model::shared::grammar::parse;
use crate::model::text::printable;
use crate::model::values::texts_on_route;
use crate::plan::formats::TextInput;
use crate::store::summary::Summary;
use anyhow::{Result, bail};
use std::collections::BTreeSet;

/// `is_whole` says that neither the command line nor a failure has left tests or functions out.
pub fn check(
    formats: &[Format],
    inputs: &[TextInput],
    summary: &Summary,
    is_whole: bool,
) -> Result<()> {
    for (number, format) in (1..).zip(formats) {
        let own = Vec::from_iter(inputs.iter().filter(|input| input.has(format)));
        if own.is_empty() && is_whole {
            bail!(
                "format {number} of {FILE} fits no input: {}",
                why_none(format, inputs)
            );
        }
        let seeds = seeds(&own, summary);
        if let (Some(rule), Some(longest)) =
            (&format.rule, seeds.iter().max_by_key(|own| own.len()))
            && seeds
                .iter()
                .all(|seed| parse(&format.nodes, seed).is_none())
        {
            let start: String = longest.chars().take(40).collect();
            console::warn(printable(&format!(
                "the rule `{rule}` of format {number} matches no seed, such as {start:?}; the search starts from what the grammar makes"
            )));
        }
    }
    Ok(())
}

fn why_none(format: &Format, inputs: &[TextInput]) -> String {
    let of_owners = inputs.iter().filter(|own| own.owner.is_named_by(format));
    match Vec::from_iter(BTreeSet::from_iter(of_owners.map(|own| own.name)))[..] {
        [] => {
            "no test or function of that name takes text or bytes; `unitfuzz list` gives the names"
                .to_owned()
        }
        ref names => format!("those with text or bytes are: {}", names.join(", ")),
    }
}

fn seeds(inputs: &[&TextInput], summary: &Summary) -> BTreeSet<String> {
    let mut texts = BTreeSet::new();
    for case in summary.targets.iter().flat_map(|target| &target.cases) {
        let own = inputs.iter().filter(|own| own.case.0 == case.id);
        let shapes = case.shapes();
        for route in BTreeSet::from_iter(own.map(|own| &own.route)) {
            for seed in &case.seeds {
                let value = &case.decode(&seed.input)[route[0]];
                texts.extend(texts_on_route(&shapes[route[0]], value, &route[1..]));
            }
        }
    }
    texts
}
