//! Runs one target's inputs to see how they fail.

use super::{cost, shrink};
use crate::campaign::sanitizer::Sanitized;
use crate::driver::replay::{Outcome, Program, Replayer};
use crate::model::shared::report::{Kind, Problem, Trace, stem};
use crate::model::shared::wire::Value;
use crate::store::summary::{CaseSummary, TargetSummary};
use anyhow::Result;
use std::time::{Duration, Instant};

/// An unoptimised call that takes longer than this hangs.
pub const HANG: Duration = Duration::from_secs(4);
/// A hang is shrunk for as long as it takes this long.
const SLOW: Duration = Duration::from_millis(80);
const SHRINK_TIME: Duration = Duration::from_secs(3);
/// Each try of a stack overflow takes a process, and a long input.
const DEEP_SHRINK_TIME: Duration = Duration::from_secs(8);

/// The ways to run one target's inputs.
pub struct Examiner<'a> {
    pub target: &'a TargetSummary,
    pub program: Program,
    /// For what only a sanitizer notices.
    pub sanitized: Option<Sanitized>,
}

/// A failure in a fresh process.
pub struct Confirmed {
    pub problem: Problem,
    pub printed: String,
    pub trace: Vec<Trace>,
}

impl Examiner<'_> {
    /// Runs an input in a fresh process. `kind` is how it is thought to fail.
    pub(super) fn confirm(&self, input: &[u8], kind: Option<Kind>) -> Result<Option<Confirmed>> {
        // An unoptimised build can crash where a sanitizer says why, so the sanitizer goes first.
        let sanitizer_is_first = kind.is_none_or(Kind::is_undefined_behaviour);
        if sanitizer_is_first
            && let Some(confirmed) = self.confirm_sanitized(input)?
            && confirmed.problem.kind.is_undefined_behaviour()
        {
            return Ok(Some(confirmed));
        }
        let mut replayer = self.program.start(HANG)?;
        let Some((problem, trace)) = self.run(&mut replayer, input, kind)? else {
            // Under the sanitizer an input's bytes are elsewhere, and alignment may be what matters.
            let other = match kind {
                Some(Kind::Panic) => self.confirm_sanitized(input)?,
                _ => None,
            };
            return Ok(other.filter(|own| own.problem.kind == Kind::Panic));
        };
        Ok(Some(Confirmed {
            problem,
            printed: replayer.printed()?,
            trace,
        }))
    }

    fn confirm_sanitized(&self, input: &[u8]) -> Result<Option<Confirmed>> {
        let Some(sanitized) = &self.sanitized else {
            return Ok(None);
        };
        let answer = sanitized.run(&mut sanitized.program.start(HANG)?, input)?;
        let Outcome::Problem(problem) = answer.outcome else {
            return Ok(None);
        };
        Ok(Some(Confirmed {
            problem,
            printed: String::new(),
            trace: answer.trace,
        }))
    }

    /// The calls of the public API that an input makes.
    pub(super) fn trace(&self, input: &[u8]) -> Result<Vec<Trace>> {
        Ok(self.program.start_trial(HANG)?.run(input)?.trace)
    }

    /// Makes values simpler and more like a seed's, as far as the problem stays.
    pub(super) fn shrink(
        &self,
        case: &CaseSummary,
        values: &mut [Value],
        problem: &Problem,
    ) -> Result<()> {
        let mut replayer = match problem.kind {
            Kind::Hang => self.program.start_trial(SLOW)?,
            // Reading a stack that deep takes seconds.
            Kind::StackOverflow => self.program.start_trial(HANG / 4)?,
            _ => self.program.start(HANG / 4)?,
        };
        let deadline = Instant::now()
            + if problem.kind == Kind::StackOverflow {
                DEEP_SHRINK_TIME
            } else {
                SHRINK_TIME
            };
        let mut still_fails = |values: &[Value]| {
            if Instant::now() >= deadline {
                return Ok(false);
            }
            let other = self.run(&mut replayer, &case.encode(values), Some(problem.kind))?;
            // Without its stack, an overflow is any other crash.
            let is_overflow =
                |other: &Problem| (problem.kind, other.kind) == (Kind::StackOverflow, Kind::Abort);
            Ok(other.is_some_and(|(other, _)| is_same(&other, problem) || is_overflow(&other)))
        };
        shrink::simplify(self.target, case, values, &mut still_fails)
    }

    /// Whether an input that was shrunk from a hang ends, and still takes its time. An endless loop
    /// is either entered or not.
    pub(super) fn is_only_slow(&self, input: &[u8]) -> Result<bool> {
        let answer = self.program.start_trial(HANG)?.run(input)?;
        Ok(!answer.is_fatal && answer.cpu_time > SLOW / 8)
    }

    fn run(
        &self,
        replayer: &mut Replayer,
        input: &[u8],
        kind: Option<Kind>,
    ) -> Result<Option<(Problem, Vec<Trace>)>> {
        let answer = replayer.run(input)?;
        let problem = match answer.outcome {
            Outcome::Problem(problem) => Some(problem),
            _ if kind == Some(Kind::Cost) => {
                cost::confirm(&self.program, self.target, input, HANG)?
            }
            _ => None,
        };
        Ok(problem.map(|problem| (problem, answer.trace)))
    }
}

/// Whether two problems are the same one. Where a hang is caught is a matter of chance.
pub fn is_same(a: &Problem, b: &Problem) -> bool {
    let [a_place, b_place] = [a, b].map(|problem| {
        problem
            .frames
            .first()
            .map(|frame| (&frame.file, frame.line))
    });
    a.kind == b.kind
        && stem(&a.message) == stem(&b.message)
        && (a.kind == Kind::Hang || (a_place == b_place && a.excuse == b.excuse))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::shared::report::Frame;

    fn problem(kind: Kind, line: u32, message: &str) -> Problem {
        Problem {
            kind,
            message: message.to_owned(),
            frames: vec![Frame {
                line,
                ..Frame::default()
            }],
            excuse: None,
        }
    }

    #[test]
    fn a_panic_is_known_by_its_line_and_not_by_its_numbers() {
        let first = problem(Kind::Panic, 7, "byte index 9 is out of bounds");
        assert!(is_same(
            &first,
            &problem(Kind::Panic, 7, "byte index 1 is out of bounds")
        ));
        assert!(!is_same(&first, &problem(Kind::Panic, 8, &first.message)));
        assert!(!is_same(
            &first,
            &problem(Kind::Panic, 7, "attempt to divide by zero")
        ));
    }

    #[test]
    fn a_hang_is_the_same_wherever_it_is_caught() {
        assert!(is_same(
            &problem(Kind::Hang, 7, ""),
            &problem(Kind::Hang, 8, "")
        ));
    }
}
