//! Every seed must decode to its test's values, and do what its test did.

use crate::discover::Crate;
use crate::emit::Known;
use crate::plan::{Case, Concessions, Fidelity, Member};
use crate::reason::{Reason, Skip};
use crate::record::debug_text;
use crate::replay::{Outcome, Replayer};
use crate::shared::report::{Kind, Problem, UNCONFINED, UNEXPECTED_WRITE, stem};
use crate::shared::wire::Value;
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::time::Duration;

pub const TIMEOUT: Duration = Duration::from_secs(10);

enum Fault {
    /// The harness has to be told that this is expected.
    Writes,
    Fails(Skip),
    /// No other harness would be quicker.
    TooSlow,
    /// These made-up seeds break a property. That is for fuzzing to report.
    Seeds(Vec<Vec<Value>>),
}

/// Returns whether the case can stay. Panics and effects that the tests have too become `known`.
pub fn replay(
    krate: &Crate,
    case: &Case,
    replayer: &mut Replayer,
    concessions: &mut Concessions,
    known: &mut BTreeSet<Known>,
) -> Result<bool> {
    let mut stays = true;
    for member in &case.members {
        let Some(fault) = fault(krate, case, member, replayer, known)? else { continue };
        let test = concessions.tests.entry(member.test).or_default();
        match fault {
            Fault::Writes => test.writes = true,
            Fault::TooSlow => {
                let why = format!("its harness ran for over {}, unoptimised", humantime::format_duration(TIMEOUT));
                test.skip = Some(Reason::Timeout.because(why));
            }
            Fault::Seeds(seeds) => test.failing_seeds.extend(seeds),
            Fault::Fails(skip)
                if test.plain_because.is_none() && case.fields.iter().any(|field| field.is_ambitious) =>
            {
                test.plain_because = Some(skip)
            }
            Fault::Fails(skip) if test.stays_whole => test.skip = Some(skip),
            // Cutting or rewriting may have lost something that the test needs.
            Fault::Fails(_) => (test.stays_whole, test.fidelity) = (true, test.fidelity.max(Fidelity::Comparisons)),
        }
        stays = false;
    }
    Ok(stays)
}

fn fault(
    krate: &Crate,
    case: &Case,
    member: &Member,
    replayer: &mut Replayer,
    known: &mut BTreeSet<Known>,
) -> Result<Option<Fault>> {
    let test = krate.test(member.test);
    let should_panic = test.function.has_attribute("should_panic");
    let mut failing = Vec::new();
    for seed in &member.seeds {
        let input = case.encode(seed);
        let answer = replayer.run(&input)?;
        if let Some(decoded) = &answer.decoded {
            let is_exact = debug_text::fields(decoded, case.shapes()).as_ref() == Some(seed);
            ensure!(
                is_exact,
                "a seed of `{}` decodes to {decoded}, not to {seed:?}; this is a fault in unitfuzz",
                test.name
            );
        }
        let mut learn = |problem: &Problem, because: &str| {
            let frame = problem.frames.first().cloned().unwrap_or_default();
            known.insert(Known {
                file: frame.file,
                function: frame.function,
                message: stem(&problem.message).to_owned(),
                because: because.to_owned(),
            });
        };
        match &answer.outcome {
            Outcome::Done
                if (case.effects.any() || case.setup.is_some()) && replayer.run(&input)?.outcome != Outcome::Done =>
            {
                return Ok(Some(Fault::Fails(
                    Reason::NotRepeatable.because("its values pass once, and fail the second time"),
                )));
            }
            // The bounds of its loops are inputs too, and other values end them in time.
            Outcome::Done | Outcome::OutOfSteps => {}
            Outcome::Rejected if should_panic || test.property.is_some() => {}
            Outcome::Problem(problem) if test.property.is_some() && problem.kind != Kind::Effect => {
                failing.push(seed.clone())
            }
            Outcome::Rejected if case.executor.as_ref().is_some_and(|executor| executor.main.is_none()) => {
                return Ok(Some(Fault::Fails(Reason::Async.into())));
            }
            Outcome::Rejected
                if (case.writes || case.effects.leave_the_process()) && replayer.printed()?.contains(UNCONFINED) => {}
            Outcome::Rejected => return Ok(Some(Fault::Fails(Reason::SeedFails.into()))),
            Outcome::Problem(problem) => match problem.kind {
                // The trial of laws deals with it.
                Kind::Law => {}
                Kind::Panic if should_panic => learn(problem, "a `should_panic` test expects it"),
                Kind::Effect if !case.writes && problem.message.starts_with(UNEXPECTED_WRITE) => {
                    return Ok(Some(Fault::Writes));
                }
                Kind::Hang => return Ok(Some(Fault::TooSlow)),
                Kind::Effect => learn(problem, "the test does the same"),
                _ => return Ok(Some(Fault::Fails(Reason::SeedFails.because(&problem.message)))),
            },
        }
    }
    Ok((!failing.is_empty()).then_some(Fault::Seeds(failing)))
}
