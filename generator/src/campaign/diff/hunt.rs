//! Runs inputs on both revisions, and keeps one for each change. The workers share it.

use super::pair::{Change, HASTY, PATIENT, Pair};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// Enough to tell most chance at once. A finding is tried more often.
const REPEATS: usize = 4;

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
        let mut tried = BTreeSet::new();
        for (case, input) in inputs.into_iter().filter_map(|own| pair.prepare(own)) {
            if deadline.is_some_and(|own| Instant::now() >= own) {
                break;
            }
            if !tried.insert(input.clone()) {
                continue;
            }
            let runs = runner.run(&input)?;
            self.state().inputs += 1;
            // What follows the first difference may only be its consequence.
            for aspect in &runs.differences {
                let change = runs.change(case, &case.decode(&input), aspect);
                let key = (change.clone(), pair.target.name.clone());
                if self.state().unsteady.contains(&(case.id, change.clone())) {
                    continue;
                } else if self.state().suspicions.contains_key(&key) {
                    break;
                } else if !patient.repeats(&input, aspect, &runs, REPEATS)? {
                    self.state().unsteady.insert((case.id, change));
                    continue;
                }
                let (target, seconds) = (key.1.clone(), self.started.elapsed().as_secs_f64());
                let suspicion = Suspicion {
                    change,
                    target,
                    input,
                    seconds,
                };
                self.state().suspicions.insert(key, suspicion);
                break;
            }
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
