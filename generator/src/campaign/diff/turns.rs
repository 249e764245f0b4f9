//! The search for differences. In each turn the working tree's target is fuzzed, and then samples of
//! the inputs that it has made are run on both revisions.

use super::hunt::Hunt;
use super::pair::Pair;
use super::sides::WorkingTree;
use crate::campaign::coverage::LineSet;
use crate::campaign::fuzzing::{self, Budget, Fuzzer};
use crate::model::TestKind;
use crate::model::shared::wire::CaseId;
use crate::store::cache;
use anyhow::Result;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How many times as much time a case gets for reaching changed code.
const FAVOUR: f64 = 9.0;
const SHORTEST_TURN: Duration = Duration::from_millis(400);
const LONGEST_TURN: Duration = Duration::from_secs(8);

pub struct Turn<'a> {
    pair: &'a Pair<'a>,
    fuzzer: Fuzzer,
    cases: Vec<CaseId>,
    /// Of all the time.
    share: f64,
}

/// The largest first.
pub fn plan<'a>(
    tree: &WorkingTree,
    pairs: &'a [Pair<'a>],
    reaching: &[(&String, CaseId)],
) -> Result<Vec<Turn<'a>>> {
    let chosen = Vec::from_iter(pairs.iter().map(|pair| (pair.target, pair.cases.clone())));
    let fuzzers = fuzzing::build_missing(&tree.copy, &chosen, &tree.folder("fuzzers"))?;
    let is_api = |pair: &Pair| pair.target.kind == TestKind::Api;
    let mut turns = Vec::new();
    for (pair, fuzzer) in pairs.iter().zip(fuzzers) {
        // As in `run`, the public API counts as much as all tests.
        let alike = pairs.iter().filter(|other| is_api(other) == is_api(pair));
        let share_of_case = 1.0 / alike.map(|other| other.cases.len()).sum::<usize>() as f64;
        let (favoured, others): (Vec<_>, Vec<_>) = pair
            .cases
            .iter()
            .partition(|id| reaching.contains(&(&pair.target.name, **id)));
        for (cases, weight) in [(favoured, FAVOUR), (others, 1.0)] {
            let share = weight * share_of_case * cases.len() as f64;
            turns.extend((!cases.is_empty()).then(|| Turn {
                pair,
                fuzzer: fuzzer.clone(),
                cases,
                share,
            }));
        }
    }
    let whole: f64 = turns.iter().map(|turn| turn.share).sum();
    turns.iter_mut().for_each(|turn| turn.share /= whole);
    turns.sort_by(|a, b| b.share.total_cmp(&a.share));
    Ok(turns)
}

pub fn cases_reaching<'a>(
    tree: &WorkingTree,
    pairs: &'a [Pair],
    changes: &LineSet,
) -> Result<Vec<(&'a String, CaseId)>> {
    let mut reaching = Vec::new();
    for Pair { target, .. } in pairs {
        let file = format!("diff/reach-{}.json", target.name);
        let of_cases = match cache::read(tree.project, &file, &tree.key) {
            Some(known) => known,
            None => {
                let measured = LineSet::of_cases(&tree.copy, target)?;
                cache::write(tree.project, &file, &tree.key, &measured)?;
                measured
            }
        };
        let cases = target
            .cases
            .iter()
            .zip(of_cases)
            .filter(|(_, own)| own.meets(changes));
        reaching.extend(cases.map(|(case, _)| (&target.name, CaseId(case.id))));
    }
    Ok(reaching)
}

pub fn take(turns: &[Turn], hunt: &Hunt, budget: Budget) -> Result<()> {
    let deadline = Instant::now() + budget.time;
    // Two rounds at least, so that the second starts from what the first has found.
    let round = (budget.time / 2).min(LONGEST_TURN.div_f64(turns[0].share));
    let next = AtomicUsize::new(0);
    let work = || {
        while Instant::now() < deadline {
            let number = next.fetch_add(1, Relaxed);
            let turn = &turns[number % turns.len()];
            let end = deadline.min(Instant::now() + round.mul_f64(turn.share).max(SHORTEST_TURN));
            let fuzzing = end.saturating_duration_since(Instant::now()) / 3;
            let seed = budget.seed.wrapping_add(number as u32);
            hunt.try_inputs(
                turn.pair,
                turn.fuzzer.samples(&turn.cases, seed, fuzzing)?,
                Some(end),
            )?;
        }
        anyhow::Ok(())
    };
    std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..budget.workers).map(|_| scope.spawn(work)));
        workers
            .into_iter()
            .try_for_each(|own| own.join().expect("a worker does not panic"))
    })
}
