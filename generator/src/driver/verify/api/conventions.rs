//! Tries each convention on the tests' own values. A package that breaks it there does not mean to keep it.

use super::trial::{Sequence, Step, Trial};
use crate::model::law::Law;
use crate::plan::api::proposals::Proposals;
use crate::plan::api::{Library, Plan};
use anyhow::Result;

/// For each function that makes the value, and for the convention's own inputs.
const MOST_VALUES: usize = 100;

/// The keys of the calls whose convention fails for such a value, or meets none.
pub fn not_kept(
    library: Library,
    plan: &Plan,
    seeds: &[Sequence],
    trial: &mut Trial,
) -> Result<Vec<String>> {
    let proposals = Proposals::new(library.usage);
    let mut keys = Vec::new();
    for (group, own) in plan.groups.iter().enumerate() {
        for (position, call) in own.calls.iter().enumerate() {
            if !call.law.is_some_and(Law::is_convention) {
                continue;
            }
            let Some(case) = plan
                .cases
                .iter()
                .position(|case| case.subjects.contains(&group))
            else {
                continue;
            };
            let check = Step {
                group,
                call: position,
                values: Vec::new(),
            };
            let mut outcomes = Vec::new();
            for steps in trials(library, plan, &proposals, seeds, case, check) {
                outcomes.extend(
                    trial
                        .run(case, &steps)?
                        .assertions
                        .iter()
                        .map(|(_, held)| *held),
                );
                if outcomes.contains(&false) {
                    break;
                }
            }
            if outcomes.is_empty() || outcomes.contains(&false) {
                keys.push(call.key.clone());
            }
        }
    }
    Ok(keys)
}

/// Lists of calls that end with the check, and have no other law.
fn trials<'a>(
    library: Library,
    plan: &'a Plan,
    proposals: &Proposals<'a>,
    seeds: &[Sequence],
    case: usize,
    check: Step,
) -> Vec<Vec<Step>> {
    let with_values = |step: Step| {
        let call = step.call(plan);
        let function = &library.api.functions[call.function];
        let mut all = Vec::from_iter(proposals.of_tests(function, call).take(MOST_VALUES));
        all.extend(proposals.for_call(function, call).next());
        all.into_iter().map(move |values| Step {
            values,
            ..step.clone()
        })
    };
    let Some(needed) = check.call(plan).needs().next() else {
        return with_values(check).map(|step| vec![step]).collect();
    };
    let of_case = seeds.iter().filter(|seed| seed.case == case);
    let without_laws = |seed: &Sequence| {
        let steps = seed
            .steps
            .iter()
            .filter(|step| step.call(plan).law.is_none());
        Vec::from_iter(steps.cloned())
    };
    let mut starts = Vec::from_iter(of_case.map(without_laws));
    for &group in &plan.cases[case].groups {
        for (position, call) in plan.groups[group].calls.iter().enumerate() {
            if call.needs().next().is_none() && call.products().any(|own| own.name == *needed) {
                let maker = Step {
                    group,
                    call: position,
                    values: Vec::new(),
                };
                // An operator takes two values.
                starts.extend(with_values(maker).map(|step| vec![step.clone(), step]));
            }
        }
    }
    let check = with_values(check).next();
    starts
        .iter_mut()
        .for_each(|start| start.extend(check.clone()));
    starts
}
