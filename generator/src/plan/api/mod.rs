//! Makes cases that call a library's public functions in any order. Arguments come from the input
//! and from earlier results, and the compiler says afterwards which calls are well-typed.

mod arguments;
mod awkward;
mod call;
mod candidates;
mod cases;
mod discovery;
mod effects;
mod history;
mod instances;
mod laws;
mod positions;
pub mod proposals;
mod results;
mod soundness;
mod traits;
mod typenum;
mod world;
mod writing;

pub use awkward::Element;
pub use call::{Access, Call, Extraction, Input, Pick, Position, Product, Sort, VIEW};
pub use cases::{Case, Group};
pub use history::{MadeCall, made_calls};
pub use world::Held;

use super::{Binding, Field, Freedom, Previous};
use crate::analyze::sources::{Effects, Index};
use crate::analyze::usage::Usage;
use crate::model::api::{Api, Ty};
use crate::model::config::Config;
use crate::model::reason::{Reason, Skip};
use crate::model::shared::wire::Limit;
use cases::Part;
use std::collections::{BTreeMap, BTreeSet};
use writing::Lack;

/// With more, no further element is tried: each takes as long to build as the first.
const MANY_AWKWARD_CALLS: usize = 200;

/// What the API is planned from.
#[derive(Clone, Copy)]
pub struct Library<'a> {
    pub api: &'a Api,
    pub index: &'a Index,
    pub usage: &'a Usage,
    pub config: &'a Config,
}

/// What builds and replays have taught the planner.
#[derive(Default)]
pub struct Adjustments {
    /// The keys of calls that do not compile, or check a convention that the tests' values break.
    pub broken_calls: BTreeSet<String>,
    /// The keys of calls that compile only as the last on their view.
    pub pinning_calls: BTreeSet<String>,
    /// The keys of the calls in the latest build, once no others are to be tried.
    pub last_tried: Option<BTreeSet<String>>,
    pub broken_types: BTreeSet<Ty>,
    /// How the lifetimes of a view have to relate, by their positions.
    pub outlives: BTreeMap<Ty, BTreeSet<(usize, usize)>>,
    /// By the position of a function: the compiler's first complaint.
    pub complaints: BTreeMap<usize, String>,
    pub given_up: BTreeMap<usize, Skip>,
    /// No result is kept, so no call follows from another.
    pub keeps_nothing: bool,
}

pub struct Plan {
    pub groups: Vec<Group>,
    pub cases: Vec<Case>,
    pub held: Vec<Held>,
    /// An input makes one call at most.
    pub is_single: bool,
    /// What the calls of each group touch.
    pub effects: Vec<Effects>,
    /// By the position of a function.
    pub skipped: BTreeMap<usize, Skip>,
}

impl Plan {
    /// The one field of a case's input struct.
    pub fn input_of(&self, case: &Case) -> Field {
        let binding = Binding::new(&case.input_type(&self.groups), Freedom::AnyLength);
        Field {
            name: "calls".to_owned(),
            binding: binding.expect("the inputs of calls have shapes"),
            shape: case.shape(&self.groups),
            is_size: false,
            limit: self.is_single.then_some(Limit::Length(0, 1)),
            is_ambitious: false,
        }
    }
}

pub fn plan(library: Library, adjustments: &Adjustments, previous: &Previous) -> Plan {
    let Library {
        api,
        index,
        usage,
        config,
    } = library;
    let mut skipped = adjustments.given_up.clone();
    for (position, function) in api.functions.iter().enumerate() {
        skipped.extend(effects::refusal(index, config, function).map(|skip| (position, skip)));
    }
    let allowed: Vec<usize> = (0..api.functions.len())
        .filter(|own| !skipped.contains_key(own))
        .collect();

    let discover = |awkward: Option<Element>| {
        let mut world = world::World::new(api, index, config, adjustments, awkward);
        let preferences = candidates::Preferences::new(api, &usage.types);
        let discovered = discovery::discover(&mut world, &preferences, &allowed);
        let groups = cases::groups(&world, discovered.calls, previous);
        let (groups, cases) = cases::cases(&world, groups, previous);
        (Part::new(groups, cases, world.held), discovered.lacks)
    };
    let (mut whole, lacks) = discover(None);
    if index.has_unsafe() {
        for element in Element::ALL {
            let (part, _) = discover(Some(element));
            let is_large = part.calls() > MANY_AWKWARD_CALLS;
            whole.append(part);
            if is_large {
                break;
            }
        }
    }
    let Part {
        groups,
        cases,
        held,
    } = whole;

    let calls = groups.iter().flat_map(|group| &group.calls);
    let called: BTreeSet<usize> = calls.map(|call| call.function).collect();
    for position in allowed.iter().copied().filter(|own| !called.contains(own)) {
        skipped.insert(
            position,
            explain(lacks.get(&position), position, adjustments),
        );
    }
    let effects_of = |group: &Group| {
        let mut all = Effects::default();
        for call in &group.calls {
            all.add(effects::of(index, &api.functions[call.function]));
        }
        all
    };
    Plan {
        effects: groups.iter().map(effects_of).collect(),
        groups,
        cases,
        held,
        is_single: adjustments.keeps_nothing,
        skipped,
    }
}

fn explain(lack: Option<&Lack>, position: usize, adjustments: &Adjustments) -> Skip {
    if let Some(complaint) = adjustments.complaints.get(&position) {
        return Reason::DoesNotCompile.because(complaint);
    }
    match lack {
        Some(Lack::Value(_)) if adjustments.keeps_nothing => {
            Reason::Configured.because("with `keep-call-order`, no call gets the result of another")
        }
        Some(Lack::Value(ty)) => match ty.as_named() {
            Some((path, _)) => Reason::NoValue.because(format!("`{path}`")),
            None => Reason::NoValue.into(),
        },
        Some(Lack::Type(name, bounds)) => {
            let traits: Vec<&str> = bounds.iter().map(|bound| bound.name()).collect();
            let name = if name.starts_with("impl ") {
                "impl".to_owned()
            } else {
                format!("{name}:")
            };
            Reason::NoType.because(format!("`{name} {}`", traits.join(" + ")))
        }
        Some(Lack::Name) => {
            Reason::DoesNotCompile.because("another crate cannot name its type or trait")
        }
        Some(Lack::Compiling) | None => Reason::NoValue.into(),
    }
}
