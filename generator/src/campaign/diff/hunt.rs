//! Runs inputs on both revisions, and keeps one for each change. The workers share it.

use super::pair::{Change, HASTY, PATIENT, Pair, Runner, Runs};
use crate::store::summary::CaseSummary;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// Enough to tell most chance at once. A finding is tried more often.
const REPEATS: usize = 4;
/// So many inputs are sent at once. Waiting for each would take longer than running it.
const BATCH: usize = 128;

pub struct Hunt {
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    inputs: u64,
    /// By the name of the target too.
    suspicions: BTreeMap<(Change, String), Suspicion>,
    /// The ids of cases, with what differs in them between two runs of one revision.
    unsteady: BTreeSet<(u64, Change)>,
}

pub struct Suspicion {
    pub change: Change,
    pub target: String,
    pub input: Vec<u8>,
    pub seconds: f64,
}

impl Hunt {
    pub fn new(started: Instant) -> Hunt {
        Hunt {
            started,
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn try_inputs(
        &self,
        pair: &Pair,
        inputs: Vec<Vec<u8>>,
        deadline: Option<Instant>,
    ) -> Result<()> {
        let (mut runner, mut patient) = (pair.start(HASTY)?, pair.start(PATIENT)?);
        let mut tried = HashSet::new();
        let prepared = inputs.into_iter().filter_map(|own| pair.prepare(own));
        let mut new = prepared
            .filter(|(_, input)| tried.insert(input.clone()))
            .peekable();
        while new.peek().is_some() {
            let batch = Vec::from_iter(new.by_ref().take(BATCH));
            runner.send_ahead(&Vec::from_iter(batch.iter().map(|(_, input)| &input[..])))?;
            for (case, input) in batch {
                if deadline.is_some_and(|own| Instant::now() >= own) {
                    return Ok(());
                }
                let runs = runner.run(&input)?;
                self.state().inputs += 1;
                self.examine(&pair.target.name, case, input, &runs, &mut patient)?;
            }
        }
        Ok(())
    }

    /// What follows the first true difference may only be its consequence.
    fn examine(
        &self,
        target: &str,
        case: &CaseSummary,
        input: Vec<u8>,
        runs: &Runs,
        patient: &mut Runner,
    ) -> Result<()> {
        if runs.differences.is_empty() {
            return Ok(());
        }
        let values = case.decode(&input);
        for aspect in &runs.differences {
            let change = runs.change(case, &values, aspect);
            let key = (change.clone(), target.to_owned());
            if self.state().unsteady.contains(&(case.id, change.clone())) {
                continue;
            } else if self.state().suspicions.contains_key(&key) {
                break;
            } else if !patient.repeats(&input, aspect, runs, REPEATS)? {
                self.state().unsteady.insert((case.id, change));
                continue;
            }
            let (target, seconds) = (target.to_owned(), self.started.elapsed().as_secs_f64());
            let suspicion = Suspicion {
                change,
                target,
                input,
                seconds,
            };
            self.state().suspicions.insert(key, suspicion);
            break;
        }
        Ok(())
    }

    /// Also says how many inputs were tried.
    pub fn finish(self) -> (u64, Vec<Suspicion>) {
        let state = self
            .state
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        (state.inputs, state.suspicions.into_values().collect())
    }
}
