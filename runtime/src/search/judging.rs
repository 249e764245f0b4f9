//! Decides what becomes of an input that has just run.

use super::coverage::{Coverage, NewCoverage};
use super::queue::Merit;
use super::round::Logging;
use super::study::Observation;
use super::{Search, depth};

/// libFuzzer sees the coverage of one in so many dull runs, in case that lets it shrink an input.
const SHOWN_ANYWAY: u64 = 128;
/// An input that turns the test's loops more often slows every start, and needs a new edge to stay.
const MANY_STEPS: usize = 2048;
/// A longer list of calls of the public API needs a new edge too.
const FEW_CALLS: usize = 6;
/// A mended checksum that leads somewhere pays for logging so many more runs of its case.
const CHECKSUM_CREDIT: u32 = 2000;

fn merit(gained: &NewCoverage) -> Merit {
    if gained.has_new_edge() {
        Merit::NewEdge
    } else {
        Merit::NewCount
    }
}

impl Search {
    /// Takes the input into the queue if it did something new. Returns whether libFuzzer should look at it.
    pub fn consider(&mut self, case: usize, input: &[u8]) -> bool {
        let is_mutant = self.is_mutant_next && input == self.mutant;
        let (Some(round), true) = (&self.round, is_mutant) else {
            self.consider_stored(case, input);
            return true;
        };
        let Some(coverage) = &self.coverage else {
            return true;
        };
        let needs_sweep = round.study.is_some() || coverage.is_sweep_due() || coverage.has_new();
        if !needs_sweep {
            // libFuzzer must not give it the counts of the runs before.
            return self.is_worth_showing(case, input) && !self.sweep(0);
        }
        if self.sweep(1) {
            return false;
        }
        self.tell_study();
        match self.coverage.as_mut().and_then(Coverage::take_new) {
            Some(gained) => self.consider_gain(case, input, gained),
            None => self.is_worth_showing(case, input),
        }
    }

    /// Once the corpus is read, these are the finds of other processes.
    fn consider_stored(&mut self, case: usize, input: &[u8]) {
        let gained = self.coverage.as_mut().and_then(|coverage| {
            coverage.start_afresh(case);
            coverage.sweep();
            coverage.take_new()
        });
        if let Some(mut gained) = gained {
            // No smaller input takes its place.
            gained.features.clear();
            let merit = merit(&gained);
            self.add(case, input, gained, merit);
        } else if self.round.is_none() {
            self.add(case, input, NewCoverage::default(), Merit::Stored);
        }
    }

    /// Returns whether mutants have to run again. `unjudged` is how many of them are still to be considered.
    pub(super) fn sweep(&mut self, unjudged: usize) -> bool {
        let suspects = self
            .coverage
            .as_mut()
            .map(Coverage::sweep)
            .unwrap_or_default();
        let round = self.round.as_ref().filter(|round| round.study.is_none());
        let Some(case) = round
            .map(|round| round.case)
            .filter(|_| suspects.len() > unjudged)
        else {
            return false;
        };
        let repeats = Vec::from_iter(suspects.iter().map(|input| self.decode(case, input)));
        if let Some(round) = &mut self.round {
            round.repeats.extend(repeats);
        }
        true
    }

    fn tell_study(&self) {
        let study = self.round.as_ref().and_then(|round| round.study.as_ref());
        if let Some((study, coverage)) = study.zip(self.coverage.as_ref()) {
            study.observe(Observation {
                edges: coverage.edges(),
                stack_bytes: depth::stack_bytes(),
            });
        }
    }

    fn consider_gain(&mut self, case: usize, input: &[u8], gained: NewCoverage) -> bool {
        let Some(round) = &self.round else {
            return false;
        };
        if gained.has_new_edge() {
            self.payoff.count_find();
            if round.is_mended {
                self.checksum_credit[case] = CHECKSUM_CREDIT;
            }
        } else if self.steps > MANY_STEPS || round.logging == Logging::Stack {
            return false;
        } else if self.is_call_list(case) {
            // Any call that is repeated changes some count. Such an input may lead on, and is not
            // worth a file.
            if round.current[0].length() <= Some(FEW_CALLS) {
                self.add(case, input, NewCoverage::default(), Merit::NewCount);
            }
            return false;
        }
        if let Some(entry) = round.entry {
            self.queue.reward(entry);
        }
        let merit = merit(&gained);
        self.add(case, input, gained, merit);
        true
    }

    /// For a mutant with nothing new. It takes its parent's place if it is smaller and does the same.
    fn is_worth_showing(&mut self, case: usize, input: &[u8]) -> bool {
        let (Some(round), Some(coverage)) = (&self.round, &self.coverage) else {
            return false;
        };
        if self.steps > MANY_STEPS {
            return false;
        }
        let mut is_shown = self.runs % SHOWN_ANYWAY == 0;
        if let Some(entry) = round.entry.map(|entry| &mut self.queue.entries[entry]) {
            if input.len() < entry.size
                && !entry.features.is_empty()
                && coverage.last_run_had(&entry.features)
            {
                entry.size = input.len();
                entry.values = round.current.clone();
                entry.trees = None;
                is_shown = true;
            }
        }
        // libFuzzer prints its progress at each power of two, and counts a few runs that never get here.
        (is_shown && !self.is_call_list(case)) || self.runs.next_power_of_two() - self.runs < 4
    }
}
