//! Runs one input, and decides whether libFuzzer should keep it.

use super::{Engine, status};
use crate::judge::{self, Verdict};
use crate::libfuzzer::{self, Task};
use crate::pace::{self, Stopwatch};
use crate::report::{Event, HARNESS};
use crate::settings::History;
use crate::{Cases, Input, api, confine, events, harness, hook, search, sys, waiting};
use libfuzzer_sys::Corpus;
use std::sync::atomic::Ordering::Relaxed;

/// After this many inputs in a row that do not pass, one that did is tried again.
const RECHECK_AFTER: u32 = 100;
/// Code that wraps our panic hook in every iteration would otherwise build an endless chain.
const HOOK_RENEWED_AFTER: u64 = 256;

impl Engine {
    pub(super) fn run<C: Cases>(&mut self, input: &Input<'_, C>) -> Corpus {
        let Some(index) = self
            .search
            .active_case(input.id)
            .filter(|_| !self.only_checks_start)
        else {
            return Corpus::Reject;
        };
        let is_stored = !self.search.has_mutated();
        let stored_input = is_stored.then(|| History::hash_of(input.bytes));
        if stored_input.is_some_and(|hash| self.history.stored_inputs.contains(&hash)) {
            return Corpus::Reject;
        }
        let runs = status::start_run(index, stored_input);
        if runs == 0 {
            before_first_case();
        } else if runs % HOOK_RENEWED_AFTER == 0 {
            hook::install();
        }

        let stopwatch =
            (runs < pace::RUNS_TIMED && self.findings_dir.is_some()).then(Stopwatch::start);
        self.search.before_run();
        let verdict = super::iteration(self.elsewhere.as_ref(), input);
        let spent = self.search.after_run(harness::steps());
        if matches!(verdict, Verdict::Poisoned) {
            self.restart();
            return Corpus::Reject;
        }
        if judge::has_unwound() {
            self.last_to_unwind = status::running_input();
        } else if let Some(stopwatch) = stopwatch {
            self.cases[index].pace.add(C::ALL[index].1, stopwatch);
        }
        let is_kept = self.conclude(index, input, verdict, spent);
        if let Some(samples) = self.samples.as_mut().filter(|_| !is_stored) {
            samples.offer(input.bytes, is_kept);
        }
        if is_kept {
            Corpus::Keep
        } else {
            Corpus::Reject
        }
    }

    /// Returns whether libFuzzer should look at the input.
    fn conclude<C: Cases>(
        &mut self,
        index: usize,
        input: &Input<'_, C>,
        verdict: Verdict,
        spent: Option<search::Spent>,
    ) -> bool {
        if !self.has_reached_package && !matches!(verdict, Verdict::Rejected) {
            self.has_reached_package = true;
            events::send(Event::ReachesPackage);
        }
        let is_wanted = match &verdict {
            Verdict::Problem(problem) if problem.excuse.is_none() => false,
            // Error paths have bugs too, so these inputs stay if they bring coverage.
            _ => self.search.consider(index, input.bytes),
        };
        if is_wanted && matches!(verdict, Verdict::Done) {
            self.search
                .learn_changes(index, input.bytes, api::changing_calls());
        }
        let case = &mut self.cases[index];
        if matches!(verdict, Verdict::Done) {
            case.failures_in_a_row = 0;
            case.passing.get_or_insert_with(|| input.bytes.to_vec());
        } else {
            case.failures_in_a_row += 1;
        }
        let is_recheck_due = case.failures_in_a_row >= RECHECK_AFTER && self.search.has_mutated();
        let is_costly = match verdict {
            Verdict::Problem(problem) if problem.has_excuse(HARNESS) => false,
            Verdict::Problem(problem)
                if problem.excuse.is_none() || self.findings_dir.is_some() =>
            {
                self.report(index, input, &problem);
                false
            }
            Verdict::Done | Verdict::Rejected => {
                spent.is_some_and(|spent| self.weigh(index, input, spent))
            }
            _ => false,
        };
        if is_recheck_due {
            self.cases[index].failures_in_a_row = 0;
            if self.is_dirty::<C>(index, |verdict| !matches!(verdict, Verdict::Done)) {
                self.restart();
            }
        }
        (is_wanted || is_costly) && !api::deadly::is_cut_short()
    }
}

/// Not part of `init`: `cmin`, `fmt` and `-fork` start with work that confinement would deny.
fn before_first_case() {
    let runs_many = libfuzzer::task() != Task::RunFiles;
    if runs_many && sys::streams::discard_stdout().is_ok() {
        confine::MUTES_STDERR.store(true, Relaxed);
    }
    waiting::watch(super::end_with);
    confine::apply();
}
