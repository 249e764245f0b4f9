//! Ends seeds with the calls that only look at a value. A state that is broken seldom has new
//! coverage of its own, so something has to look at it in the same run.

use super::trial::{Sequence, Step, Trial};
use crate::driver::replay::Outcome;
use crate::plan::api::{Access, Call, Pick, Plan};
use anyhow::Result;
use std::collections::BTreeMap;

const MOST_OBSERVERS: usize = 24;

/// A seed that ended with one such call goes, once another seed has that call.
pub fn append(plan: &Plan, trial: &mut Trial, seeds: &mut Vec<Sequence>) -> Result<()> {
    let mut by_pool: BTreeMap<&str, Vec<Step>> = BTreeMap::new();
    for last in seeds.iter().filter_map(|seed| seed.steps.last()) {
        if let Some(pool) = observed_pool(last.call(plan)) {
            let observers = by_pool.entry(pool).or_default();
            observers.extend((!observers.contains(last)).then(|| last.clone()));
        }
    }
    let mut appended: Vec<Step> = Vec::new();
    let mut longer = Vec::new();
    for seed in std::mem::take(seeds) {
        let changed = seed
            .steps
            .last()
            .and_then(|last| changed_pool(last.call(plan)));
        let observers = changed.and_then(|pool| by_pool.get_mut(pool));
        let Some(observers) = observers else {
            seeds.push(seed);
            continue;
        };
        let groups = &plan.cases[seed.case].groups;
        let chosen: Vec<Step> = observers
            .iter()
            .filter(|own| groups.contains(&own.group))
            .take(MOST_OBSERVERS)
            .cloned()
            .collect();
        observers.rotate_left(chosen.len());
        let steps = [&seed.steps[..], &chosen].concat();
        if trial.run(seed.case, &steps)?.outcome == Outcome::Done {
            appended.extend(chosen);
            longer.push(Sequence { steps, ..seed });
        } else {
            seeds.push(seed);
        }
    }
    seeds.retain(|seed| {
        !seed
            .steps
            .last()
            .is_some_and(|last| appended.contains(last))
    });
    seeds.extend(longer);
    Ok(())
}

/// One that makes a value of its own may do much work.
fn observed_pool(call: &Call) -> Option<&str> {
    let (first, others) = call.picks.split_first()?;
    let is_alike = |pick: &Pick| pick.access == Access::Shared && pick.pool == first.pool;
    let only_looks = call.picks.iter().all(is_alike)
        && (others.is_empty() || call.law.is_some())
        && !call.has_made_up_arguments()
        && call.view.is_none();
    (only_looks && call.arms.is_empty()).then_some(&first.pool)
}

/// The pool whose newest value a call changes, or makes from its inputs.
fn changed_pool(call: &Call) -> Option<&str> {
    let changed = call
        .picks
        .iter()
        .find(|pick| pick.access == Access::Exclusive);
    let made = call
        .products()
        .next()
        .filter(|product| !product.is_view && call.has_made_up_arguments());
    changed
        .map(|pick| pick.pool.as_str())
        .or(made.map(|product| product.name.as_str()))
}
