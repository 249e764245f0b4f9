//! Every seed must decode to its test's values, and do what its test did.

use crate::discover::Crate;
use crate::emit::Known;
use crate::plan::{Case, Concessions, Fidelity, Member};
use crate::reason::{Reason, Skip};
use crate::record::debug_text;
use crate::replay::{Outcome, Replayer};
use crate::shared::report::{Kind, Problem, UNCONFINED, stem};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::time::Duration;

pub const TIMEOUT: Duration = Duration::from_secs(10);

/// Returns whether the case can stay. Panics and effects that the tests have too become `known`.
pub fn replay(krate: &Crate, case: &Case, replayer: &mut Replayer, concessions: &mut Concessions, known: &mut BTreeSet<Known>) -> Result<bool> {
    let mut stays = true;
    for member in &case.members {
        if let Some(skip) = fault(krate, case, member, replayer, known)? {
            let test = concessions.tests.entry(member.test).or_default();
            // Cutting or rewriting may have lost something that the test needs.
            test.skip = Some(skip).filter(|_| test.stays_whole);
            (test.stays_whole, test.fidelity, stays) = (true, test.fidelity.max(Fidelity::Comparisons), false);
        }
    }
    Ok(stays)
}

fn fault(krate: &Crate, case: &Case, member: &Member, replayer: &mut Replayer, known: &mut BTreeSet<Known>) -> Result<Option<Skip>> {
    let test = krate.test(member.test);
    let should_panic = test.function.has_attribute("should_panic");
    for seed in &member.seeds {
        let input = case.encode(seed);
        let answer = replayer.run(&input)?;
        if let Some(decoded) = &answer.decoded {
            let is_exact = debug_text::fields(decoded, case.shapes()).as_ref() == Some(seed);
            ensure!(is_exact, "a seed of `{}` decodes to {decoded}, not to {seed:?}; this is a fault in unitfuzz", test.name);
        }
        let mut learn = |problem: &Problem, because: &str| {
            let frame = problem.frames.first().cloned().unwrap_or_default();
            known.insert(Known { file: frame.file, function: frame.function, message: stem(&problem.message).to_owned(), because: because.to_owned() });
        };
        match &answer.outcome {
            Outcome::Done if case.effects.any() && replayer.run(&input)?.outcome != Outcome::Done => {
                return Ok(Some(Reason::NotRepeatable.because("its values pass once, and fail the second time")));
            }
            Outcome::Done => {}
            Outcome::Rejected if should_panic => {}
            Outcome::Rejected if case.effects.leave_the_process() && replayer.printed()?.contains(UNCONFINED) => {}
            Outcome::Rejected => return Ok(Some(Reason::SeedFails.into())),
            Outcome::Problem(problem) => match problem.kind {
                // The trial of laws deals with it.
                Kind::Law => {}
                Kind::Panic if should_panic => learn(problem, "a `should_panic` test expects it"),
                Kind::Effect => learn(problem, "the test does the same"),
                _ => return Ok(Some(Reason::SeedFails.because(&problem.message))),
            },
        }
    }
    Ok(None)
}
