//! Runs the cases on the working tree and on another revision, and says where they behave differently.

mod behaviour;
mod changes;
mod grouping;
mod hunt;
mod pair;
mod representation;
mod sides;
mod turns;

pub use sides::{Cases, WorkingTree};

use crate::campaign::coverage::LineSet;
use crate::campaign::fuzzing::Budget;
use crate::console;
use crate::driver::revision::Revision;
use crate::emit::Lost;
use crate::model::finding::Finding;
use crate::model::text::count;
use crate::store::corpus;
use crate::store::summary::Chosen;
use crate::sys::process::{self, Interrupted};
use anyhow::{Result, ensure};
use hunt::Hunt;
use pair::Pair;
use std::collections::BTreeSet;
use std::time::Instant;

pub struct Comparison {
    pub findings: Vec<Finding>,
    /// How many inputs ran on both.
    pub inputs: u64,
    pub left_out: Vec<LeftOut>,
    pub was_interrupted: bool,
}

/// Something that does not build on both revisions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    /// With the compiler's words.
    Target(String, String),
    Case {
        target: String,
        name: String,
    },
    Function(String),
}

pub fn compare(
    tree: &WorkingTree,
    chosen: Vec<Chosen>,
    commit: &str,
    budget: Budget,
) -> Result<Comparison> {
    let revision = Revision::read(tree.project, &tree.scratch, commit)?;
    let private_names = representation::changed_names(&revision);
    if !private_names.is_empty() {
        let names = Vec::from_iter(private_names.iter().map(String::as_str)).join(", ");
        console::status(
            "Ignoring",
            format_args!("what `Debug` shows of changed private parts: {names}"),
        );
    }
    let built = tree.build_both(&chosen, &revision)?;
    let failed = built.failures.iter();
    let mut left_out = BTreeSet::from_iter(
        failed.map(|(target, why)| LeftOut::Target(target.clone(), why.clone())),
    );
    left_out.extend(built.lost.iter().filter_map(|lost| match lost.clone() {
        Lost::Case { target, name } => Some(LeftOut::Case { target, name }),
        Lost::Call { path, .. } => Some(LeftOut::Function(path)),
        Lost::Look { .. } => None,
    }));
    let mut pairs = Vec::new();
    for (target, cases) in chosen
        .iter()
        .filter(|(own, _)| !built.failures.contains_key(&own.name))
    {
        let programs = built.programs(tree, &target.name)?;
        pairs.push(Pair::new(
            target,
            cases,
            programs,
            &built.lost,
            &private_names,
        ));
    }
    pairs.retain(|pair| !pair.cases.is_empty());
    ensure!(
        !pairs.is_empty(),
        "no case builds on both revisions, so nothing was compared\n\n{}",
        built.failures.values().next().map_or("", String::as_str)
    );
    let changes = LineSet::of_changes(&tree.copy, commit)?;
    let reaching = match changes
        .as_ref()
        .map(|own| turns::cases_reaching(tree, &pairs, own))
        .transpose()
    {
        Ok(reaching) => reaching,
        Err(error) => {
            process::check_interrupt()?;
            console::warn(format_args!(
                "changed code gets no more time than the rest: {error:#}"
            ));
            None
        }
    };
    let turns = turns::plan(tree, &pairs, reaching.as_deref().unwrap_or_default())?;

    let cases = count(pairs.iter().map(|pair| pair.cases.len()).sum(), "case");
    let time = humantime::format_duration(budget.time);
    console::status(
        "Comparing",
        format_args!("{cases}, on the corpus and then for {time}"),
    );
    let hunt = Hunt::new(Instant::now());
    let search = || {
        for pair in &pairs {
            hunt.try_inputs(pair, corpus::inputs(&tree.copy, pair.target)?, None)?;
        }
        turns::take(&turns, &hunt, budget)
    };
    let was_interrupted = match search() {
        Err(error) if error.is::<Interrupted>() => process::take_interrupt(),
        other => other.map(|()| false)?,
    };
    let (inputs, suspicions) = hunt.finish();
    let mut findings = changes::findings(tree.project, &pairs, suspicions)?;
    if let Some(changes) = changes.filter(|_| reaching.is_some() && !was_interrupted) {
        grouping::by_changed_code(&tree.copy, &changes, &mut findings)?;
    }
    Ok(Comparison {
        findings,
        inputs,
        left_out: left_out.into_iter().collect(),
        was_interrupted,
    })
}
