//! Builds and runs what was planned, and plans again with what that taught, until it all works.

mod adopted;
mod api;
mod api_builds;
mod assertions;
mod builds;
mod call_order;
mod checks;
mod compile;
mod describe;
mod once;
mod remedy;
mod seeds;
mod sizes;

pub use api::VerifiedApi;

use crate::analyze::recording::Recordings;
use crate::analyze::sources::Crate;
use crate::console;
use crate::driver::replay::Program;
use crate::driver::scratch::Scratch;
use crate::driver::suite::Suite;
use crate::driver::surroundings::{CfgFuzzing, Settings};
use crate::emit::{self, Known, Placed, Watched, Watching};
use crate::model::Files;
use crate::model::config::Config;
use crate::model::reason::{Reason, Skip};
use crate::model::shared::wire::CaseId;
use crate::model::text::count;
use crate::plan::api::Library;
use crate::plan::{self, Adjustments, Body, Case, Origin, Plan};
use crate::store::lockfile::LOCKFILE;
use crate::store::output::{self, CasesFile};
use crate::sys::cargo::CompileError;
use crate::sys::process;
use anyhow::{Result, bail};
use builds::{Builds, Built};
use once::OnceOnly;
use seeds::SeedCheck;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

/// After this many rounds, a case that still fails is given up at once.
const PATIENT_ROUNDS: usize = 10;

/// The compiler's codes for a name that may be that of a missing crate.
const UNRESOLVED: &[&str] = &["E0432", "E0433", "E0463"];

pub struct Verified {
    /// One for each binary of the suite.
    pub plans: Vec<Plan>,
    pub api: Option<VerifiedApi>,
    pub files: Files,
    /// For [`Purpose::Comparing`].
    pub watched: Option<Watched>,
}

/// What the crate is generated for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Fuzzing,
    /// It has neither checks nor adopted harnesses, and comes with a form that shows its values.
    Comparing,
}

pub fn verify(
    suite: &Suite,
    recordings: &[Recordings],
    library: Option<Library>,
    config: &Config,
    record: &CasesFile,
    scratch: &Scratch,
    purpose: Purpose,
) -> Result<Verified> {
    let package = describe::package(suite)?;
    if let Some(runtime) = &package.borrowed_runtime {
        scratch.link(runtime)?;
    }
    let attempt = |settings: &Settings| {
        let verifier = Verifier {
            suite,
            package: &package,
            settings: describe::settings(settings)?,
            recordings,
            library,
            config,
            record,
            scratch,
            purpose,
            builds: RefCell::new(Builds::new(suite, scratch)),
            stage: scratch.copy_of(&suite.project.fuzz_dir),
            round: 0,
            progress: recordings.iter().map(|_| Progress::default()).collect(),
            known: BTreeSet::new(),
            all_dev_dependencies: false,
        };
        verifier.run()
    };
    let verified = attempt(&suite.settings);
    let losses = verified.as_ref().map_or(usize::MAX, Verified::losses);
    if suite.settings.cfg_fuzzing != CfgFuzzing::On || losses == 0 {
        return verified;
    }
    // What the package does under `cfg(fuzzing)` may suit only targets of its own.
    let upset = CfgFuzzing::Upsets([suite.project.package.name.to_string()].into());
    let without = attempt(&Settings {
        cfg_fuzzing: upset,
        ..suite.settings.clone()
    })?;
    if without.losses() < losses {
        Ok(without)
    } else {
        verified
    }
}

impl Verified {
    /// How many tests passed, and have no harness that works.
    fn losses(&self) -> usize {
        let is_loss = |skip: &&Skip| {
            matches!(
                skip.reason,
                Reason::MirrorFails | Reason::DoesNotCompile | Reason::SeedFails
            )
        };
        let skips = self.plans.iter().flat_map(|plan| plan.skipped.values());
        skips.filter(is_loss).count()
    }
}

/// One series of rounds, under one choice of settings.
struct Verifier<'a> {
    suite: &'a Suite<'a>,
    package: &'a emit::Package<'a>,
    settings: emit::BuildSettings,
    recordings: &'a [Recordings],
    /// If its public API is to be fuzzed.
    library: Option<Library<'a>>,
    config: &'a Config,
    record: &'a CasesFile,
    scratch: &'a Scratch,
    purpose: Purpose,
    builds: RefCell<Builds<'a>>,
    /// The generated crate's folder in the scratch copy.
    stage: PathBuf,
    round: usize,
    /// One for each binary of the suite.
    progress: Vec<Progress>,
    known: BTreeSet<Known>,
    all_dev_dependencies: bool,
}

/// What is known so far about one test binary's target.
#[derive(Default)]
struct Progress {
    adjustments: Adjustments,
    once_only: OnceOnly,
    /// The cases that have passed every check in their present form.
    settled: HashSet<CaseId>,
}

impl Verifier<'_> {
    /// It ends because each round that fails gives something up.
    fn run(mut self) -> Result<Verified> {
        loop {
            let plans = self.plan()?;
            if plans.iter().all(|plan| plan.cases.is_empty()) {
                return self.finish(plans, &Files::new());
            }
            if self.try_plans(&plans)? {
                // New caps and known panics change only constants, so they need no further round.
                let plans = self.plan()?;
                let adopted = match self.purpose {
                    Purpose::Fuzzing => output::adopted::read_all(&self.suite.project.fuzz_dir)?,
                    Purpose::Comparing => Files::new(),
                };
                return self.finish(plans, &adopted);
            }
        }
    }

    fn plan(&self) -> Result<Vec<Plan>> {
        process::check_interrupt()?;
        let mut plans = Vec::new();
        for (index, binary) in self.suite.binaries.iter().enumerate() {
            let progress = &self.progress[index];
            let mut plan = plan::plan(
                &binary.krate,
                &self.recordings[index],
                self.config,
                &progress.adjustments,
                &self.record.previous(&binary.name),
            );
            progress.once_only.apply(&mut plan, &progress.adjustments);
            plans.push(plan);
        }
        self.config.check_usage()?;
        Ok(plans)
    }

    fn generated_crate<'c>(&'c self, plans: &'c [Plan], adopted: &'c Files) -> emit::Crate<'c> {
        let target = |index: usize| describe::target(&self.suite.binaries[index], &plans[index]);
        emit::Crate {
            package: self.package,
            config: self.config,
            settings: &self.settings,
            targets: with_cases(plans).map(target).collect(),
            api: None,
            known: &self.known,
            all_dev_dependencies: self.all_dev_dependencies,
            adopted,
            watching: Watching::Nothing,
        }
    }

    fn finish(&self, plans: Vec<Plan>, adopted: &Files) -> Result<Verified> {
        let api = self.verify_api(&plans)?;
        let with_cases = api
            .as_ref()
            .filter(|verified| !verified.plan.cases.is_empty());
        let krate = emit::Crate {
            api: with_cases.and_then(|verified| self.api_target(&verified.plan)),
            ..self.generated_crate(&plans, adopted)
        };
        if !adopted.is_empty() {
            adopted::check(self.suite, &krate, &self.stage, self.scratch)?;
        }
        let (mut files, watched) = match self.purpose {
            Purpose::Fuzzing => (self.emit_with_checks(krate, &plans, api.as_ref())?, None),
            Purpose::Comparing => {
                let files = krate.emit()?;
                let watching = Watching::Values;
                (
                    files,
                    Some(emit::Crate { watching, ..krate }.emit_watched()?),
                )
            }
        };
        if let Some(lockfile) = self.builds.borrow().finish()? {
            files.insert(LOCKFILE.into(), lockfile);
        }
        Ok(Verified {
            plans,
            api,
            files,
            watched,
        })
    }

    /// One round: builds the targets and runs their cases. Returns whether all of them work.
    fn try_plans(&mut self, plans: &[Plan]) -> Result<bool> {
        self.round += 1;
        if self.round == 1 {
            let cases = plans.iter().map(|plan| plan.cases.len()).sum();
            console::status("Checking", count(cases, "case"));
        }
        let binaries = &self.suite.binaries;
        let names = Vec::from_iter(with_cases(plans).map(|index| binaries[index].name.as_str()));
        let no_adopted = Files::new();
        let krate = self.generated_crate(plans, &no_adopted);
        let (files, placed) = krate.emit_for_checks()?;
        let all_built = self.builds.borrow_mut().build(&krate, &files, &names)?;
        let mut all_work = true;
        for ((index, placed), built) in with_cases(plans).zip(&placed).zip(all_built) {
            let (krate, plan) = (&binaries[index].krate, &plans[index]);
            match built {
                Built::Program(program) => {
                    let progress = &mut self.progress[index];
                    all_work &= progress.try_cases(krate, plan, &program, &mut self.known)?;
                }
                Built::Errors(errors) => {
                    self.mend_build(index, plan, placed, &Vec::from_iter(&errors));
                    all_work = false;
                }
            }
        }
        Ok(all_work)
    }

    /// Takes the mildest step that may make a binary's target build.
    fn mend_build(
        &mut self,
        index: usize,
        plan: &Plan,
        placed: &[Placed],
        errors: &[&CompileError],
    ) {
        let may_lack_crate = errors
            .iter()
            .any(|error| remedy::has_code(error, UNRESOLVED));
        if may_lack_crate && !self.all_dev_dependencies {
            self.all_dev_dependencies = true;
            return;
        }
        let blame = compile::Blame {
            krate: &self.suite.binaries[index].krate,
            plan,
            recordings: &self.recordings[index],
            placed,
            stage: &self.stage,
            gives_up: self.round > PATIENT_ROUNDS,
        };
        let adjustments = &mut self.progress[index].adjustments;
        if blame.adjust(errors, adjustments) || call_order::abandon_all(plan, adjustments) {
            return;
        }
        let message = self.scratch.in_terms_of_original(&errors[0].message);
        let skip = Reason::MirrorFails.because(message);
        for member in plan.cases.iter().flat_map(Case::members) {
            adjustments.of_test(member.test).skip = Some(skip.clone());
        }
    }
}

/// The positions of the binaries that get a target.
fn with_cases(plans: &[Plan]) -> impl Iterator<Item = usize> {
    (0..plans.len()).filter(|&index| !plans[index].cases.is_empty())
}

impl Progress {
    /// Returns whether the harnesses can stay as they are.
    fn try_cases(
        &mut self,
        krate: &Crate,
        plan: &Plan,
        program: &Program,
        known: &mut BTreeSet<Known>,
    ) -> Result<bool> {
        let mut replayer = program.start(seeds::TIMEOUT)?;
        let mut trial = program.start_trial(sizes::TIMEOUT)?;
        let adjustments = &mut self.adjustments;
        let mut all_stay = true;
        for case in &plan.cases {
            if let Origin::Order { type_path, seeds } = &case.origin {
                let own = adjustments.of_order(type_path);
                call_order::drop_failing_seeds(case, seeds, &mut replayer, own)?;
            }
            let Body::Straight(body) = &case.body else {
                continue;
            };
            if self.settled.contains(&case.id) {
                continue;
            }
            let seeds = SeedCheck {
                krate,
                case,
                body,
                known,
            };
            let stays = seeds.run(&mut replayer, adjustments, &mut self.once_only)?
                && assertions::try_nearby(case, &plan.helpers, &mut trial, adjustments)?;
            if stays {
                sizes::measure(case, program, &mut trial, adjustments)?;
                self.settled.insert(case.id);
            }
            all_stay &= stays;
        }
        if all_stay && let Some(why) = replayer.blindness()? {
            bail!("a target would be blind, so nothing was written: {why}");
        }
        Ok(all_stay)
    }
}
