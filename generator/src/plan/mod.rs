//! Decides what the harnesses are. It knows nothing of cargo or files: recordings and what the
//! compiler objected to come in, and cases go out.

pub mod api;
mod assertions;
mod binding;
mod call_order;
mod case;
mod conversion;
mod executor;
mod facts;
pub mod formats;
mod helpers;
mod inputs;
mod kept;
mod limits;
mod merge;
mod names;
pub mod nearby;
mod prepare;
mod prune;
mod refusals;
mod rewrite;
mod roles;
mod seeds;
mod sequence;
mod slice;
mod teardown;
mod uses;

pub use assertions::is_inspection;
pub use binding::{Binding, Freedom};
pub use call_order::OrderAdjustments;
pub use case::{
    Body, Call, CallId, Calls, Case, Field, Member, OrderSeed, Origin, Setup, Sharing, Step,
    Straight, type_name,
};
pub use executor::Executor;
pub use helpers::{Helpers, VersionId, version_called};
pub use kept::{AssertionId, KeptAssertion, Tolerance};
pub use limits::SIZE_CAP;
pub use prepare::bring_in_literals;
pub use teardown::guard;

use crate::analyze::recording::Recordings;
use crate::analyze::sources::{Crate, HelperId, TestId};
use crate::model::code::Site;
use crate::model::config::Config;
use crate::model::reason::Skip;
use crate::model::shared::wire::{CaseId, Shape, Value};
use std::collections::{BTreeMap, HashMap, HashSet};

/// How much of a function is left as it was written. Each step is taken when the one before does
/// not compile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    #[default]
    Essentials,
    /// Expected values stay, because types are inferred from them.
    Comparisons,
    /// So do unwraps, loops and calls to helpers.
    Verbatim,
    /// So do other crates' assertions, and the test is not cut: any statement may settle a type.
    Whole,
}

/// What verification has learnt about one test binary.
#[derive(Default)]
pub struct Adjustments {
    pub tests: HashMap<TestId, TestAdjustments>,
    pub helpers: HashMap<HelperId, Fidelity>,
    /// Assertions that seemed to hold for every input, and do not.
    pub examples: HashSet<AssertionId>,
    /// By the path of the type.
    pub call_orders: HashMap<String, OrderAdjustments>,
}

impl Adjustments {
    pub fn of_test(&mut self, test: TestId) -> &mut TestAdjustments {
        self.tests.entry(test).or_default()
    }

    pub fn of_order(&mut self, type_path: &str) -> &mut OrderAdjustments {
        self.call_orders.entry(type_path.to_owned()).or_default()
    }
}

#[derive(Default)]
pub struct TestAdjustments {
    pub fidelity: Fidelity,
    pub stays_whole: bool,
    /// Why only literals vary, and no variants, contents of files or names of files.
    pub plain_because: Option<Skip>,
    /// How inputs get what its setup makes, if that runs once.
    pub sharing: Sharing,
    /// Made-up seeds that break the property.
    pub failing_seeds: Vec<Vec<Value>>,
    /// The package writes files in this test.
    pub writes: bool,
    pub freedoms: HashMap<Site, Freedom>,
    /// Inputs whose cost grows with their value, and how large they may be.
    pub caps: HashMap<Site, i128>,
    pub skip: Option<Skip>,
}

pub struct Context<'a> {
    krate: &'a Crate,
    config: &'a Config,
    adjustments: &'a Adjustments,
    returns: facts::Returns,
}

/// The cases of one test binary.
pub struct Plan {
    pub cases: Vec<Case>,
    pub helpers: Helpers,
    pub skipped: BTreeMap<TestId, Skip>,
}

/// The cases of the last output.
#[derive(Default)]
pub struct Previous {
    /// Of those that still had tests.
    pub names: HashMap<CaseId, String>,
    pub layouts: HashMap<CaseId, Vec<Shape>>,
}

pub fn plan(
    krate: &Crate,
    recordings: &Recordings,
    config: &Config,
    adjustments: &Adjustments,
    previous: &Previous,
) -> Plan {
    let context = Context {
        krate,
        config,
        adjustments,
        returns: Default::default(),
    };
    let mut helpers = Helpers::default();
    let mut merger = merge::Merger::default();
    let mut skipped = BTreeMap::new();
    for (&id, recording) in recordings {
        let sequences = match recording {
            Ok(recording) => sequence::of_test(&context, &mut helpers, id, recording),
            Err(skip) => Err(skip.clone()),
        };
        match sequences {
            Ok(sequences) => {
                for sequence in sequences {
                    merger.add(&context, &helpers, id, sequence);
                }
            }
            Err(skip) => {
                skipped.insert(id, skip);
            }
        }
    }
    let mut cases = merger.finish(&context);
    let reordered = call_order::cases(&context, &helpers, recordings, &cases, previous);
    cases.extend(reordered);
    names::name_cases(&mut cases, &previous.names);
    Plan {
        cases,
        helpers,
        skipped,
    }
}
