//! What the looks of a crate are for, and the part of a target's root that says so.

use super::looks::LOOK;
use super::{Crate, templates};
use crate::model::TestKind;
use crate::model::checks::{Check, Checks, own_name};
use crate::model::code::print;
use anyhow::Result;
use minijinja::{Value, context};
use quote::ToTokens;
use std::collections::BTreeSet;

const TEMPLATE: &str = include_str!("../../../templates/looks.rs.j2");

#[derive(Clone, Copy, Default)]
pub enum Watching<'a> {
    #[default]
    Nothing,
    /// The user's checks, and the names of the invariant methods.
    Invariants(&'a Checks, &'a BTreeSet<String>),
    /// A replay puts each value into words.
    Values,
}

impl Watching<'_> {
    pub(super) fn has_looks(self) -> bool {
        match self {
            Watching::Nothing => false,
            Watching::Invariants(checks, methods) => {
                !methods.is_empty() || !checks.all.iter().all(Check::is_around_iteration)
            }
            Watching::Values => true,
        }
    }

    pub(super) fn checks_iterations(self) -> bool {
        matches!(self, Watching::Invariants(checks, _) if checks.all.iter().any(Check::is_around_iteration))
    }
}

/// `head` is what the root repeats of the package's.
pub fn root_items(krate: &Crate, kind: TestKind, head: &str) -> Result<String> {
    let values = match krate.watching {
        Watching::Values => context!(shows => true),
        Watching::Invariants(checks, methods) => {
            let (around, invariants): (Vec<_>, Vec<_>) =
                checks.all.iter().partition(|own| own.is_around_iteration());
            context! {
                has_file => !checks.all.is_empty(),
                lacks_std => head.contains("no_std"),
                own_name => own_name(krate.package.metadata, kind),
                invariants => Vec::from_iter(invariants.into_iter().map(invariant)),
                around => Vec::from_iter(around.into_iter().map(Check::name)),
                counts_allocations => checks.count_allocations(),
                measures_time => checks.measure_time(),
                methods,
            }
        }
        // A harness that was adopted with looks keeps them.
        Watching::Nothing if krate.adopted.values().any(|own| own.contains(LOOK)) => context!(),
        Watching::Nothing => return Ok(String::new()),
    };
    Ok(templates::environment().render_str(TEMPLATE, values)?)
}

fn invariant(check: &Check) -> Value {
    let (generics, _, bounds) = check.function.sig.generics.split_for_impl();
    let tidy = |tokens: &dyn ToTokens| {
        let spaced = tokens.to_token_stream().to_string();
        [
            ("< ", "<"),
            (" <", "<"),
            (" >", ">"),
            (" :", ":"),
            (":: ", "::"),
            (" ,", ","),
        ]
        .iter()
        .fold(spaced, |text, (from, to)| text.replace(from, to))
    };
    context! {
        name => check.name(),
        generics => tidy(&generics),
        subject => print::type_name(&check.subject),
        bounds => bounds.map_or(String::new(), |own| format!(" {}", tidy(own))),
    }
}
