//! Builds the test binaries, and decides what to do about those that do not build.

use super::{Suite, fuzz_target_name, manifest, selector};
use crate::console;
use crate::driver::notebook::Key;
use crate::driver::scratch::Scratch;
use crate::model::shared::source::normalize;
use crate::model::{API_TARGET, DOC_TARGET};
use crate::store::output::CasesFile;
use crate::sys::cargo::{Build, CompileError};
use anyhow::{Result, bail};
use cargo_metadata::{Artifact, Target};

/// `cargo test --no-run` would do the same, but cannot go on past a binary that does not build.
const AS_CARGO_TEST: [&str; 2] = ["--tests", "--profile=test"];

impl Suite<'_> {
    pub(super) fn build_as_they_stand(&mut self, scratch: &Scratch) -> Result<Build> {
        let key = self.notebook.key("the build of the tests");
        let build = match self.update_earlier_build(&key, scratch)? {
            Some(build) => build,
            None => self.build_past_lints(&AS_CARGO_TEST, scratch)?,
        };
        if build.succeeded && !self.settings.caps_lints {
            self.notebook.write(&key, &build)?;
            for test in build.artifacts.iter().filter(|own| own.profile.test) {
                self.notebook.write(&self.key_of_building(test), &())?;
            }
        }
        Ok(build)
    }

    /// Builds only the binary that has changed, if that is one at most.
    fn update_earlier_build(&self, key: &Key, scratch: &Scratch) -> Result<Option<Build>> {
        let Some(mut earlier) = self.notebook.read::<Build>(key) else {
            return Ok(None);
        };
        let has_changed = |own: &&mut Artifact| {
            own.profile.test
                && self
                    .notebook
                    .read::<()>(&self.key_of_building(own))
                    .is_none()
        };
        match &mut Vec::from_iter(earlier.artifacts.iter_mut().filter(has_changed))[..] {
            [] => {}
            [changed] => {
                let build = self.build_only(&[&changed.target], scratch)?;
                match build.artifacts.into_iter().find(|own| own.profile.test) {
                    Some(built) if build.succeeded => **changed = built,
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(earlier))
    }

    fn key_of_building(&self, test: &Artifact) -> Key {
        let root = normalize(test.target.src_path.as_std_path());
        self.notebook.key_of_tests(&root, "it builds")
    }

    /// Builds at least these test binaries.
    pub fn build_only(&self, targets: &[&Target], scratch: &Scratch) -> Result<Build> {
        match targets {
            [target] => {
                let mut test = self.cargo("test", scratch);
                test.args(["--no-run", "--message-format=json", &selector(target)]);
                Build::read(crate::sys::process::capture(&mut test, None)?)
            }
            _ => Build::run(self.cargo("build", scratch).args(AS_CARGO_TEST)),
        }
    }

    /// Builds a second time if denied lints are in the way.
    fn build_past_lints(&mut self, arguments: &[&str], scratch: &Scratch) -> Result<Build> {
        let build = Build::run(self.cargo("build", scratch).args(arguments))?;
        if self.settings.caps_lints || !build.errors.iter().any(CompileError::is_lint) {
            return Ok(build);
        }
        console::warn(
            "the package denies lints that it does not pass, so it is built with `--cap-lints=warn`",
        );
        self.settings.caps_lints = true;
        self.surroundings.cap_lints(true);
        Build::run(self.cargo("build", scratch).args(arguments))
    }

    /// Where no test builds, one without code shows how the library is built and run. `None` if
    /// the library does not build either.
    pub(super) fn build_empty_test(&mut self, scratch: &Scratch) -> Result<Option<Build>> {
        let name = manifest::add_empty_test(self.project.package.edition, scratch)?;
        let arguments = ["--profile=test", "--test", name];
        let mut build = self.build_past_lints(&arguments, scratch)?;
        if !build.succeeded {
            manifest::remove_dev_dependencies(scratch)?;
            build = self.build_past_lints(&arguments, scratch)?;
        }
        Ok(build.succeeded.then_some(build))
    }

    /// One broken test binary need not stop the others, unless the output would lose its target.
    pub(super) fn excuse_broken_binaries(
        &self,
        build: &Build,
        has_others: bool,
        has_api: bool,
        previous: &CasesFile,
        scratch: &Scratch,
    ) -> Result<()> {
        let project = self.project;
        let chosen = project
            .package
            .targets
            .iter()
            .filter(|target| self.selection.includes(target));
        let first_error = |target: &Target| {
            build
                .errors
                .iter()
                .find(|error| error.target == target.name)
        };
        let broken: Vec<_> = chosen
            .filter_map(|target| Some((target, first_error(target)?)))
            .collect();
        let loses_target = broken
            .iter()
            .any(|(target, _)| previous.has_target(&fuzz_target_name(target)));
        let loses_all = !has_others
            && previous
                .live_cases()
                .any(|(target, _)| target != API_TARGET && target != DOC_TARGET);
        let can_go_on = has_api || (has_others && !build.errors.is_empty());
        let is_excused = can_go_on && !loses_target && !loses_all;
        if !build.succeeded && !is_excused {
            bail!(
                "the tests of {} do not build; mend them until `cargo test` runs, \
                 or choose those that do with --lib or --test\n\n{}",
                project.package.name,
                scratch.explain(build)
            );
        }
        if !build.succeeded && broken.is_empty() && !has_others {
            console::warn(format_args!(
                "the tests do not build, and are left out:\n{}",
                scratch.explain(build)
            ));
        }
        for (target, error) in broken {
            let path = project.shown(target.src_path.as_std_path());
            console::warn(format_args!(
                "the tests in {} do not build, and are left out: {}",
                path.display(),
                error.message
            ));
        }
        Ok(())
    }
}
