//! The methods with which tests check that a value is sound.

use super::Index;
use super::signature::{Receiver, Signature};
use crate::model::code::words;
use std::collections::BTreeSet;

const VERBS: &[&str] = &["assert", "check", "verify"];
const QUALITIES: &[&str] = &[
    "consistency",
    "consistent",
    "integrity",
    "sane",
    "sanity",
    "valid",
    "validity",
];

impl Index {
    /// Their names. Each takes only `&self`, and one of the tests or their helpers calls it.
    pub fn invariant_methods<'a>(
        &self,
        tests: impl Iterator<Item = &'a syn::ItemFn> + Clone,
    ) -> BTreeSet<String> {
        let is_called = |name: &String| {
            let helpers = self.functions.iter().filter(|own| own.is_test_code);
            let mut calls = helpers.flat_map(|own| &own.body.calls);
            calls.any(|call| call.is_method && call.name == *name)
                || tests.clone().any(|own| words(own).contains(name))
        };
        let named = self.functions.iter().filter(|own| is_invariant(own));
        named
            .map(|own| own.name.clone())
            .filter(is_called)
            .collect()
    }
}

/// One that answers whether a value is valid may well be asked of one that is not.
fn is_invariant(method: &Signature) -> bool {
    let has = |list: &[&str]| method.name.split('_').any(|word| list.contains(&word));
    let returned = words(&method.returns);
    let is_named = if returned.is_empty() {
        has(&["invariant", "invariants"]) || (has(VERBS) && has(QUALITIES))
    } else {
        has(&["invariant", "invariants"])
            && (returned.contains("Result") || returned.iter().eq(["bool"]))
    };
    is_named
        && method.receiver == Some(Receiver::Shared)
        && method.parameters.is_empty()
        && !method.is_unsafe
}
