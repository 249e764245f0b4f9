//! Quick runs that only ask whether an input has undefined behaviour.

use super::examiner::{Examiner, HANG};
use super::shrink;
use crate::campaign::sanitizer::Sanitized;
use crate::driver::replay::{Answer, Outcome, Replayer};
use crate::model::TestKind;
use crate::model::shared::report::{Kind, Problem, Trace};
use crate::model::shared::wire::Value;
use crate::store::summary::CaseSummary;
use anyhow::Result;
use std::time::{Duration, Instant};

/// Each try that still fails may cost a process.
const SHRINK_TIME: Duration = Duration::from_secs(10);

pub struct Watcher<'a> {
    sanitized: Option<&'a Sanitized>,
    replayer: Replayer,
}

impl Watcher<'_> {
    /// The undefined behaviour, without its places, and the calls that led to it.
    pub fn run(&mut self, input: &[u8]) -> Result<Option<(Problem, Vec<Trace>)>> {
        let Answer { outcome, trace, .. } = match self.sanitized {
            Some(sanitized) => sanitized.run(&mut self.replayer, input)?,
            None => self.replayer.run(input)?,
        };
        Ok(match outcome {
            Outcome::Problem(own) if own.kind.is_undefined_behaviour() => Some((own, trace)),
            _ => None,
        })
    }
}

impl Examiner<'_> {
    pub(super) fn watcher(&self) -> Result<Watcher<'_>> {
        let sanitized = self.sanitized.as_ref();
        let program = sanitized.map_or(&self.program, |own| &own.program);
        Ok(Watcher {
            sanitized,
            replayer: program.start_trial(HANG / 4)?,
        })
    }

    /// Makes values simpler, as far as they keep undefined behaviour of this kind.
    pub(super) fn shrink_undefined(
        &self,
        case: &CaseSummary,
        values: &mut [Value],
        seed: &[Value],
        kind: Kind,
    ) -> Result<()> {
        let mut watcher = self.watcher()?;
        let deadline = Instant::now() + SHRINK_TIME;
        let mut still_fails = |values: &[Value]| {
            if Instant::now() >= deadline {
                return Ok(false);
            }
            let other = watcher.run(&case.encode(values))?;
            Ok(other.is_some_and(|(other, _)| other.kind == kind))
        };
        if self.target.kind == TestKind::Api {
            shrink::fewest_calls(case.shapes(), values, &mut still_fails)
        } else {
            shrink::shrink(values, seed, &mut still_fails)
        }
    }
}
