//! Builds the target of the public API, drops the calls that do not compile, and finds its seeds.

mod blame;
mod conventions;
mod observers;
mod seeds;
mod sizes;
mod trial;

pub use seeds::ApiSeed;

use crate::driver::replay::Program;
use crate::emit::PlacedPart;
use crate::model::reason::Skip;
use crate::plan::Previous;
use crate::plan::api::{self, Adjustments, Library, Plan};
use crate::sys::cargo::CompileError;
use crate::sys::process;
use anyhow::{Result, bail};
use std::path::Path;
use trial::Trial;

/// After this many builds, calls are only dropped, and none is put in their place.
const PATIENT_ROUNDS: usize = 4;
const MOST_ROUNDS: usize = 12;

pub struct VerifiedApi {
    pub plan: Plan,
    pub seeds: Vec<ApiSeed>,
}

pub enum Built {
    Program(Program),
    Errors(Vec<CompileError>, Vec<PlacedPart>),
}

/// `build` writes the generated crate to `stage`, and builds the target.
pub fn verify(
    library: Library,
    previous: &Previous,
    stage: &Path,
    build: &mut dyn FnMut(&Plan) -> Result<Built>,
) -> Result<VerifiedApi> {
    let mut adjustments = Adjustments {
        keeps_nothing: library.config.keep_call_order,
        ..Adjustments::default()
    };
    for round in 1..=MOST_ROUNDS {
        process::check_interrupt()?;
        let mut plan = api::plan(library, &adjustments, previous);
        if plan.cases.is_empty() {
            return Ok(VerifiedApi {
                plan,
                seeds: Vec::new(),
            });
        }
        let program = match build(&plan)? {
            Built::Program(program) => program,
            Built::Errors(errors, placed) => {
                let blame = blame::Blame {
                    plan: &plan,
                    placed: &placed,
                    stage,
                    gives_up: round >= PATIENT_ROUNDS,
                };
                if !blame.adjust(&errors, &mut adjustments) {
                    bail!("its target does not build: {}", errors[0].message);
                }
                continue;
            }
        };
        if let Some(why) = program.start(super::seeds::TIMEOUT)?.blindness()? {
            bail!("its target would be blind: {why}");
        }
        let mut found = seeds::find(library, &plan, &program)?;
        let mut trial = Trial::start(&plan, &program)?;
        let not_kept = conventions::not_kept(library, &plan, &found.sequences, &mut trial)?;
        if found.unfit.is_empty() && not_kept.is_empty() {
            // Caps change only constants, so they need no further round.
            let caps = sizes::measure(&plan, &found.sequences, &program)?;
            found.drop_starts_of_others();
            observers::append(&plan, &mut trial, &mut found.sequences)?;
            let seeds = found.encode(&plan);
            sizes::apply(&caps, &mut plan);
            return Ok(VerifiedApi { plan, seeds });
        }
        let unfit = found
            .unfit
            .into_iter()
            .map(|(function, reason)| (function, Skip::from(reason)));
        adjustments.given_up.extend(unfit);
        adjustments.broken_calls.extend(not_kept);
    }
    bail!("its target still does not build after {MOST_ROUNDS} tries")
}
