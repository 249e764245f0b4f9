//! The user's checks and the invariant methods join the crate once everything else is settled, so
//! that they change no case.

use super::{VerifiedApi, Verifier, seeds, with_cases};
use crate::console;
use crate::driver::suite::Binary;
use crate::driver::watched::Builder;
use crate::emit::{self, Sacrifice, Watching};
use crate::model::checks::{self, Checks};
use crate::model::text::count;
use crate::model::{API_TARGET, Files};
use crate::plan::Plan;
use anyhow::{Result, bail};
use std::collections::BTreeSet;

impl Verifier<'_> {
    /// The crate's files, with looks if there is anything to check.
    pub(super) fn emit_with_checks(
        &self,
        krate: emit::Crate,
        plans: &[Plan],
        api: Option<&VerifiedApi>,
    ) -> Result<Files> {
        let checks = Checks::load(&self.suite.project.fuzz_dir)?;
        let of_binary = |Binary { krate, .. }: &Binary| {
            krate
                .index
                .invariant_methods(krate.tests.iter().map(|test| &test.function.item))
        };
        let methods = BTreeSet::from_iter(self.suite.binaries.iter().flat_map(of_binary));
        let targets = Vec::from_iter(krate.target_names().map(str::to_owned));
        if (checks.all.is_empty() && methods.is_empty()) || targets.is_empty() {
            return krate.emit();
        }
        console::status("Adding", count(checks.all.len() + methods.len(), "check"));
        let krate = emit::Crate {
            watching: Watching::Invariants(&checks, &methods),
            ..krate
        };
        let path = self.suite.project.fuzz_dir.join(checks::FILE);
        let shown = self.suite.project.shown(&path);
        let mut watched = krate.emit_watched()?;
        if path.exists() {
            watched
                .files
                .insert(checks::FILE.into(), fs_err::read_to_string(&path)?);
        }
        let builder = Builder {
            surroundings: &self.suite.surroundings,
            scratch: self.scratch,
            stage: &self.stage,
            target_dir: &self.scratch.target_dir,
        };
        let names = Vec::from_iter(targets.iter().map(String::as_str));
        let failures = builder.build(
            &mut watched,
            &names,
            Sacrifice::AllLooks,
            &self.scratch.folder("checked"),
        )?;
        if let Some((target, error)) = failures.first_key_value() {
            if checks.all.is_empty() {
                console::warn(format_args!(
                    "the invariant methods are not checked after each call\n\n{error}"
                ));
                return emit::Crate {
                    watching: Watching::Nothing,
                    ..krate
                }
                .emit();
            }
            bail!(
                "{} does not compile in the target `{target}`, so nothing was written\n\n{}",
                shown.display(),
                error.replace("fuzz_targets/../checks.rs", &shown.to_string_lossy())
            );
        }
        let mut waiting = BTreeSet::from_iter(checks.all.iter().map(checks::Check::name));
        self.run_seeds(plans, api, &mut waiting)?;
        if let Some(check) = waiting.first().and_then(|name| checks.named(name)) {
            bail!(
                "{}:{}: the check `{}` never runs, so nothing was written; no seed of any case has a value of its type",
                shown.display(),
                check.line(),
                check.name()
            );
        }
        let mut files = krate.emit()?;
        files.extend(
            watched
                .harnesses()
                .filter(|(path, _)| !krate.adopted.contains_key(path)),
        );
        Ok(files)
    }

    /// Until each of the `waiting` checks has run.
    fn run_seeds(
        &self,
        plans: &[Plan],
        api: Option<&VerifiedApi>,
        waiting: &mut BTreeSet<String>,
    ) -> Result<()> {
        let mut all: Vec<(&str, Vec<Vec<u8>>)> = Vec::new();
        if let Some(api) = api.filter(|own| !own.plan.cases.is_empty()) {
            all.push((
                API_TARGET,
                api.seeds.iter().map(|own| own.input.clone()).collect(),
            ));
        }
        for index in with_cases(plans) {
            let binary = &self.suite.binaries[index];
            let inputs = plans[index].cases.iter().flat_map(|case| {
                case.seeds(&binary.krate)
                    .into_iter()
                    .map(|(_, values)| case.encode(values))
            });
            all.push((&binary.name, inputs.collect()));
        }
        for (target, inputs) in all {
            let executable = self.scratch.folder("checked").join(target);
            let program = self.builds.borrow().program(executable);
            let mut replayer = program.start_trial(seeds::TIMEOUT)?;
            for input in inputs {
                if waiting.is_empty() {
                    return Ok(());
                }
                for (name, _) in replayer.run(&input)?.assertions {
                    waiting.remove(&name);
                }
            }
        }
        Ok(())
    }
}
