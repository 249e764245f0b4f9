//! Reports each problem once, unless state that earlier inputs left behind explains it.

use super::{Engine, hash_of, iteration, status};
use crate::judge::Verdict;
use crate::report::{self, Kind, Problem};
use crate::wire::CaseId;
use crate::{Cases, Input, crash, search};

impl Engine {
    /// Returns whether the input is the costliest of its size.
    #[cold]
    pub(super) fn weigh<C: Cases>(
        &mut self,
        index: usize,
        input: &Input<'_, C>,
        spent: search::Spent,
    ) -> bool {
        let rerun = || drop(iteration(self.elsewhere.as_ref(), input));
        let weight = self.search.weigh(index, input.bytes, spent, &rerun);
        if let search::Weight::FarAboveSeeds(level) = weight {
            let message =
                format!("it costs far more for its size than the seeds do (level {level})");
            self.report(index, input, &Problem::new(Kind::Cost, message));
        }
        weight != search::Weight::Ordinary
    }

    #[cold]
    pub(super) fn report<C: Cases>(
        &mut self,
        index: usize,
        input: &Input<'_, C>,
        problem: &Problem,
    ) {
        let identity = identity_of(input.id, problem);
        if !self.reported.insert(identity) {
            return;
        }
        // The same failure for an input that used to pass is the doing of earlier iterations.
        let fails_alike = |verdict: &Verdict| matches!(verdict, Verdict::Problem(again) if again.frames == problem.frames);
        if self.is_dirty::<C>(index, fails_alike) {
            self.reported.remove(&identity);
            return self.restart();
        }
        if problem.excuse.is_none() {
            self.search.note_failure(index, input.bytes);
        }
        crash::report(self.findings_dir, identity, problem, input);
    }

    /// Whether an input that once passed now fails, by `fails`.
    #[cold]
    pub(super) fn is_dirty<C: Cases>(
        &self,
        index: usize,
        fails: impl Fn(&Verdict) -> bool,
    ) -> bool {
        let Some(Ok(input)) = self.cases[index].passing.as_deref().map(Input::<C>::decode) else {
            return false;
        };
        // Twice, so that a test with a random outcome is seldom taken for a broken one.
        (0..2).all(|_| fails(&iteration(self.elsewhere.as_ref(), &input)))
    }

    /// State is left behind most often by a call that unwinding cut short.
    #[cold]
    pub(super) fn restart(&self) {
        if let Some(culprit) = self.last_to_unwind.or_else(status::running_input) {
            status::restart_because_of(culprit);
        }
    }
}

/// The same for every input that fails in the same way.
fn identity_of(case: CaseId, problem: &Problem) -> u64 {
    let place = problem
        .frames
        .first()
        .map(|frame| (&frame.file, frame.line));
    let entry = problem.frames.last().map(|frame| &frame.function);
    let is_told_by_message = matches!(problem.kind, Kind::Assertion | Kind::Cost);
    let detail = if is_told_by_message || problem.kind == Kind::Unsound {
        (None, &*problem.message)
    } else if problem.kind.is_wrong_answer() {
        // What comes later may differ with each input.
        (None, problem.message.split(": ").next().unwrap_or_default())
    } else {
        (entry, report::stem(&problem.message))
    };
    // One way to a place may have an excuse, and another none.
    let is_excused = problem.excuse.is_some();
    hash_of((case.0, problem.kind.name(), place, detail, is_excused))
}
