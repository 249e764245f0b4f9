//! Finds a seed for each call: earlier calls that make its arguments, and values that it accepts.

use super::trial::{Encoder, Sequence, Step, Trial};
use crate::analyze::usage::Use;
use crate::driver::replay::{Outcome, Program};
use crate::model::api::last_name;
use crate::model::reason::Reason;
use crate::model::shared::report::Kind;
use crate::plan::api::proposals::{self, Proposals};
use crate::plan::api::{Call, Library, MadeCall, Plan, made_calls};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};

const MOST_RECIPES: usize = 4;
const LONGEST_SCRIPT: usize = 16;
const SCRIPTS_TRIED: usize = 60;
const SCRIPTS_KEPT: usize = 8;
/// How many seeds a call that takes text or bytes gets.
const DATA_SEEDS: usize = 4;
const PROPOSALS: usize = 48;
/// For the first value of a type, which every later call on it needs.
const PROPOSALS_FOR_A_FIRST: usize = 1000;
/// A call that hangs so often before it has once returned is taken to wait.
const MOST_HANGS: usize = 3;

pub struct ApiSeed {
    /// Among the plan's cases.
    pub case: usize,
    /// The path of the function that it calls last.
    pub function: String,
    pub input: Vec<u8>,
}

#[derive(Default)]
pub struct Found {
    pub sequences: Vec<Sequence>,
    /// The functions that must not be called after all.
    pub unfit: BTreeMap<usize, Reason>,
}

struct Seeker<'a> {
    library: Library<'a>,
    plan: &'a Plan,
    proposals: &'a Proposals<'a>,
    trial: Trial<'a>,
    /// By the name of a pool or view: calls that end with such a value, the best first.
    recipes: BTreeMap<String, Vec<Vec<Step>>>,
    found: Found,
}

/// How the last call of a list went.
enum Ending {
    Returned(MadeCall),
    NotMade,
    Panicked,
    Unfit(Reason),
}

pub fn find(library: Library, plan: &Plan, program: &Program) -> Result<Found> {
    let mut seeker = Seeker {
        library,
        plan,
        proposals: &Proposals::new(library.usage),
        trial: Trial::start(plan, program)?,
        recipes: BTreeMap::new(),
        found: Found::default(),
    };
    seeker.seed_calls(&|seeker, call| seeker.makes_something_new(call))?;
    seeker.found.sequences.clear();
    if !plan.is_single {
        for case in 0..plan.cases.len() {
            seeker.follow_scripts(case)?;
        }
    }
    seeker.seed_calls(&|_, _| true)?;
    Ok(seeker.found)
}

impl Found {
    /// A list that another starts with adds nothing.
    pub fn drop_starts_of_others(&mut self) {
        let is_start_of_other = |own: &&Sequence| {
            let mut others = self.sequences.iter().filter(|other| other.case == own.case);
            others.any(|other| {
                other.steps.len() > own.steps.len() && other.steps.starts_with(&own.steps)
            })
        };
        self.sequences = self
            .sequences
            .iter()
            .filter(|own| !is_start_of_other(own))
            .cloned()
            .collect();
    }

    pub fn encode(&self, plan: &Plan) -> Vec<ApiSeed> {
        let encoder = Encoder::new(plan);
        let seed = |sequence: &Sequence| {
            Some(ApiSeed {
                case: sequence.case,
                function: sequence.steps.last()?.call(plan).path.clone(),
                input: encoder.encode(sequence.case, &sequence.steps),
            })
        };
        self.sequences.iter().filter_map(seed).collect()
    }
}

impl<'a> Seeker<'a> {
    fn makes_something_new(&self, call: &Call) -> bool {
        call.products()
            .any(|product| !self.recipes.contains_key(&product.name))
    }

    /// Goes on for as long as new recipes let further calls be made.
    fn seed_calls(&mut self, is_wanted: &dyn Fn(&Self, &Call) -> bool) -> Result<()> {
        let plan = self.plan;
        let is_subject =
            |group: &usize| plan.cases.iter().any(|case| case.subjects.contains(group));
        let mut pending: BTreeSet<(usize, usize)> = BTreeSet::new();
        for (position, group) in plan.groups.iter().enumerate() {
            pending.extend((0..group.calls.len()).map(|call| (position, call)));
        }
        loop {
            let earlier = pending.len();
            for (position, case) in plan.cases.iter().enumerate() {
                for &group in case
                    .groups
                    .iter()
                    .filter(|own| case.subjects.contains(own) || !is_subject(own))
                {
                    for (call, own) in plan.groups[group].calls.iter().enumerate() {
                        if pending.contains(&(group, call))
                            && is_wanted(self, own)
                            && self.seed_call(position, group, call)?
                        {
                            pending.remove(&(group, call));
                        }
                    }
                }
            }
            if pending.len() == earlier {
                return Ok(());
            }
        }
    }

    /// Calls that make what a call needs. `choice` picks among the recipes.
    fn preparation(&self, case: usize, needs: &[&String], choice: usize) -> Option<Vec<Step>> {
        let groups = &self.plan.cases[case].groups;
        let mut steps = Vec::new();
        for (position, need) in needs.iter().enumerate() {
            let all = self.recipes.get(*need)?.iter();
            let usable: Vec<_> = all
                .filter(|recipe| recipe.iter().all(|step| groups.contains(&step.group)))
                .collect();
            let repeats = needs[..position]
                .iter()
                .filter(|earlier| *earlier == need)
                .count();
            steps.extend_from_slice(usable.get((choice + repeats) % usable.len().max(1))?);
        }
        Some(steps)
    }

    /// Returns whether the call could be tried.
    fn seed_call(&mut self, case: usize, group: usize, position: usize) -> Result<bool> {
        let call = &self.plan.groups[group].calls[position];
        let needs: Vec<&String> = call.needs().collect();
        let mut tried: Vec<Vec<Step>> = Vec::new();
        for choice in 0..MOST_RECIPES {
            let Some(preparation) = self.preparation(case, &needs, choice) else {
                break;
            };
            if tried.contains(&preparation) {
                break;
            }
            let step = Step {
                group,
                call: position,
                values: Vec::new(),
            };
            let has_passed = self.try_values(case, &preparation, step)?;
            tried.push(preparation);
            if (has_passed && !self.makes_something_new(call))
                || self.found.unfit.contains_key(&call.function)
            {
                break;
            }
        }
        Ok(!tried.is_empty())
    }

    /// Keeps the values that the call accepts, and one that it turns down. Returns whether it ever returned.
    fn try_values(&mut self, case: usize, preparation: &[Step], step: Step) -> Result<bool> {
        let call = step.call(self.plan);
        let function = &self.library.api.functions[call.function];
        let wanted = if call.takes_data() { DATA_SEEDS } else { 1 };
        let mut tried = Vec::new();
        let mut accepted = 0;
        let mut has_returned = false;
        let mut hangs = 0;
        for values in self
            .proposals
            .for_call(function, call)
            .take(PROPOSALS_FOR_A_FIRST)
        {
            let seeks_first = call
                .arms
                .iter()
                .any(|arm| !arm.is_failure && !self.recipes.contains_key(&arm.products[0].name));
            if (accepted >= wanted || tried.len() >= PROPOSALS)
                && !(seeks_first && preparation.is_empty())
            {
                break;
            }
            if tried.contains(&values) {
                continue;
            }
            tried.push(values.clone());
            let steps = [
                preparation,
                &[Step {
                    values,
                    ..step.clone()
                }],
            ]
            .concat();
            match self.run(case, &steps)? {
                Ending::Returned(made) => {
                    let is_accepted = is_success(call, &made);
                    let is_new = self.add_recipes(&made, &steps);
                    if is_new || !has_returned || (is_accepted && accepted < wanted) {
                        self.found.sequences.push(Sequence { case, steps });
                    }
                    accepted += usize::from(is_accepted);
                    has_returned = true;
                }
                Ending::Unfit(reason) if !has_returned && call.law.is_none() => {
                    hangs += 1;
                    if hangs == MOST_HANGS || !call.has_made_up_arguments() {
                        self.found.unfit.insert(call.function, reason);
                        break;
                    }
                }
                Ending::NotMade => break,
                Ending::Unfit(_) if call.law.is_some() => break,
                Ending::Panicked | Ending::Unfit(_) => {}
            }
        }
        Ok(has_returned)
    }

    /// Returns whether one is the first of its type.
    fn add_recipes(&mut self, made: &MadeCall, steps: &[Step]) -> bool {
        let mut is_new = false;
        for product in &made.products {
            let recipes = self.recipes.entry(product.clone()).or_default();
            is_new |= recipes.is_empty();
            // Each case has only some of the groups, so each group that makes the type counts.
            let group_of = |recipe: &[Step]| recipe.last().map(|last| last.group);
            let from_group = recipes
                .iter()
                .filter(|own| group_of(own) == group_of(steps))
                .count();
            if from_group < MOST_RECIPES && !recipes.iter().any(|own| own == steps) {
                recipes.push(steps.to_vec());
            }
        }
        is_new
    }

    fn run(&mut self, case: usize, steps: &[Step]) -> Result<Ending> {
        let answer = self.trial.run(case, steps)?;
        let needs_view = |position: usize| steps[position].call(self.plan).view.is_some();
        let last = made_calls(&answer.trace, &needs_view).pop();
        let Some(last) = last.filter(|made| made.position + 1 == steps.len()) else {
            return Ok(Ending::NotMade);
        };
        Ok(match answer.outcome {
            Outcome::Done if !last.has_panicked => Ending::Returned(last),
            Outcome::Problem(problem) if problem.kind == Kind::Hang => Ending::Unfit(Reason::Waits),
            Outcome::Problem(problem) if problem.kind == Kind::Effect => {
                Ending::Unfit(Reason::Effects)
            }
            _ => Ending::Panicked,
        })
    }

    /// Makes the calls of the package's own tests and examples, as far as the case has them. What
    /// they leave is a better start for other calls than a value that is new.
    fn follow_scripts(&mut self, case: usize) -> Result<()> {
        let subject = self.plan.cases[case].groups[0];
        let mut scripts: Vec<Vec<Step>> = self
            .library
            .usage
            .scripts
            .iter()
            .map(|script| self.translate(case, script))
            .collect();
        let variety = |steps: &[Step]| {
            BTreeSet::from_iter(
                steps
                    .iter()
                    .filter(|own| own.group == subject)
                    .map(|own| own.call),
            )
        };
        scripts.retain(|steps| variety(steps).len() > 1);
        scripts.sort_by_cached_key(|steps| std::cmp::Reverse(variety(steps).len()));
        let mut kept = BTreeSet::new();
        for steps in scripts.into_iter().take(SCRIPTS_TRIED) {
            if kept.len() == SCRIPTS_KEPT || kept.contains(&variety(&steps)) {
                continue;
            }
            if let Ending::Returned(_) = self.run(case, &steps)? {
                kept.insert(variety(&steps));
                if let Some(recipes) = self.recipes.get_mut(&self.plan.groups[subject].name) {
                    recipes.insert(
                        (kept.len() - 1).min(recipes.len()),
                        setup_of(self.plan, &steps),
                    );
                }
                self.found.sequences.push(Sequence { case, steps });
            }
        }
        Ok(())
    }

    fn translate(&self, case: usize, script: &[Use]) -> Vec<Step> {
        let mut steps: Vec<Step> = Vec::new();
        for used in script {
            let is_made = |name: &String| {
                steps
                    .iter()
                    .any(|step| step.call(self.plan).products().any(|own| own.name == *name))
            };
            let Some((group, position, call)) = self.call_named(case, used, &is_made) else {
                continue;
            };
            let lacking: Vec<&String> = call.needs().filter(|need| !is_made(need)).collect();
            if let Some(preparation) = self.preparation(case, &lacking, 0)
                && steps.len() + preparation.len() < LONGEST_SCRIPT
            {
                steps.extend(preparation);
                steps.push(Step {
                    group,
                    call: position,
                    values: proposals::from_use(call, used),
                });
            }
        }
        steps
    }

    fn call_named(
        &self,
        case: usize,
        used: &Use,
        is_made: &dyn Fn(&String) -> bool,
    ) -> Option<(usize, usize, &'a Call)> {
        let plan = self.plan;
        let is_it = |call: &Call| {
            let function = &self.library.api.functions[call.function];
            let owner = function.owner.as_ref().and_then(|owner| owner.as_named());
            let has_owner = used
                .owner
                .as_ref()
                .zip(owner)
                .is_none_or(|(used, (own, _))| used == last_name(own));
            function.name == used.name
                && call.law.is_none()
                && has_owner
                && call.view.iter().all(|view| is_made(&view.name))
        };
        plan.cases[case].groups.iter().find_map(|&group| {
            let position = plan.groups[group].calls.iter().position(is_it)?;
            Some((group, position, &plan.groups[group].calls[position]))
        })
    }
}

fn is_success(call: &Call, made: &MadeCall) -> bool {
    let taken = call.arms.iter().find(|arm| {
        arm.products
            .iter()
            .any(|own| made.products.contains(&own.name))
    });
    match taken {
        Some(arm) => !arm.is_failure,
        None => call.arms.iter().all(|arm| arm.is_failure),
    }
}

/// The first half of a test builds a value, more often than it takes it apart.
fn setup_of(plan: &Plan, steps: &[Step]) -> Vec<Step> {
    let setup = &steps[..(steps.len() / 2 + 1).min(steps.len())];
    setup
        .iter()
        .filter(|step| step.call(plan).view.is_none())
        .cloned()
        .collect()
}
