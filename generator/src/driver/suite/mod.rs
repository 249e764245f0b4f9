//! The package's test binaries: built as they stand, listed, and read.

mod build;
mod manifest;
mod read;

pub use manifest::add_test;

use crate::analyze::sources::{Cfg, Crate, Index};
use crate::driver::fingerprint::Fingerprint;
use crate::driver::notebook::{Notebook, Recall};
use crate::driver::runner::Runner;
use crate::driver::scratch::Scratch;
use crate::driver::surroundings::{
    CfgFuzzing, Environment, Profile, Settings, Surroundings, specification_of,
};
use crate::model::selection::Selection;
use crate::model::{DOC_TARGET, TestKind, is_library};
use crate::store::lockfile::LOCKFILE;
use crate::store::output::CasesFile;
use crate::store::project::Project;
use crate::sys::cargo::Build;
use crate::sys::process;
use anyhow::Result;
use cargo_metadata::{Artifact, Target};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

pub struct Suite<'a> {
    pub project: &'a Project,
    selection: &'a Selection,
    pub surroundings: Surroundings<'a>,
    /// How the generated crate is built, unless verification finds that it cannot be.
    pub settings: Settings,
    pub binaries: Vec<Binary>,
    /// The root of the package's build script, read like a test binary's.
    pub build_script: Option<Crate>,
    /// What the sources say of the library's functions.
    pub library_index: Index,
    pub features: Vec<String>,
    /// The `--cfg` options of cargo's configuration.
    pub configured_cfgs: Vec<String>,
    /// The names of the test binaries with `harness = false`.
    pub without_harness: Vec<String>,
    pub runner: Runner,
    pub notebook: Notebook,
    /// Everything that the build compiled, for the names of dependencies' libraries.
    artifacts: Vec<Artifact>,
}

pub struct Binary {
    /// The name of its fuzz target.
    pub name: String,
    pub kind: TestKind,
    pub target: Target,
    /// In the scratch copy.
    pub root: PathBuf,
    /// The same, relative to the package.
    pub relative_root: String,
    pub krate: Crate,
    pub listed: Vec<String>,
}

/// What one `gen` is asked for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub project: &'a Project,
    pub selection: &'a Selection,
    pub sources: &'a Fingerprint,
    pub previous: &'a CasesFile,
    pub test_timeout: Duration,
    pub recall: Recall,
}

impl<'a> Suite<'a> {
    pub fn build(request: Request<'a>, scratch: &Scratch, has_api: bool) -> Result<Suite<'a>> {
        let Request {
            project,
            selection,
            previous,
            ..
        } = request;
        let runner = Runner {
            package_dir: scratch.package_dir.clone(),
            env: Environment::default(),
            timeout: request.test_timeout,
        };
        let surroundings = Surroundings::of(project)?;
        if !selection.locked && !scratch.workspace_dir.join(LOCKFILE).exists() {
            // The build says what is wrong, if this fails.
            let mut resolve =
                surroundings.for_tests("tree", &scratch.package_dir, &scratch.target_dir);
            process::capture(resolve.arg("--depth=0"), None)?;
        }
        let mut suite = Suite {
            project,
            selection,
            binaries: Vec::new(),
            build_script: None,
            library_index: Index::default(),
            features: Vec::new(),
            configured_cfgs: cfgs_among(&surroundings.committed_rustflags()),
            surroundings,
            settings: Settings::default(),
            without_harness: Vec::new(),
            runner,
            notebook: Notebook::open(project, request.sources, scratch, request.recall)?,
            artifacts: Vec::new(),
        };
        suite.surroundings.cap_lints(false);
        let mut build = suite.build_as_they_stand(scratch)?;
        let manifest = scratch.package_dir.join("Cargo.toml");
        let is_test = |artifact: &Artifact| {
            artifact.manifest_path == manifest
                && artifact.profile.test
                && selection.includes(&artifact.target)
        };
        let has_tests = build.artifacts.iter().any(is_test);
        let stand_in = if has_api && !has_tests {
            suite.build_empty_test(scratch)?
        } else {
            None
        };
        suite.excuse_broken_binaries(&build, has_tests, stand_in.is_some(), previous, scratch)?;
        let has_empty_test = stand_in.is_some();
        build = stand_in.unwrap_or(build);
        let own: Vec<&Artifact> = build
            .artifacts
            .iter()
            .filter(|artifact| artifact.manifest_path == manifest)
            .collect();
        let tests: Vec<&Artifact> = own
            .iter()
            .copied()
            .filter(|artifact| is_test(artifact) || (has_empty_test && artifact.profile.test))
            .collect();
        suite.features = own
            .first()
            .map(|artifact| artifact.features.clone())
            .unwrap_or_default();
        let compiled = own
            .iter()
            .rfind(|artifact| !artifact.target.is_custom_build());
        let linked = suite.linked_among(&build.artifacts, scratch)?;
        suite.settings = Settings {
            cfg_fuzzing: CfgFuzzing::of_tests(&linked, &manifest),
            profile: compiled
                .map(|own| Profile::of_tests(own, &linked))
                .unwrap_or_default(),
            ..suite.settings.clone()
        };
        suite.runner.env = suite.environment(&tests, scratch)?;
        suite
            .runner
            .env
            .store(project, |value| scratch.in_terms_of_original(value))?;
        let script = build.scripts.iter().find(|script| {
            own.iter()
                .any(|artifact| artifact.package_id == script.package_id)
        });
        let cfg = suite.cfg(compiled.is_none_or(|own| own.profile.debug_assertions))?;
        let cfg = cfg.with(script.iter().flat_map(|script| &script.cfgs));
        suite.artifacts.clone_from(&build.artifacts);
        suite.read(if has_empty_test { &[] } else { &tests }, &cfg, scratch)?;
        Ok(suite)
    }

    /// Without the packages that only build scripts and procedural macros use.
    fn linked_among(&self, artifacts: &[Artifact], scratch: &Scratch) -> Result<Vec<Artifact>> {
        let mut tree = self.cargo("tree", scratch);
        tree.args([
            "--edges=normal,dev,no-proc-macro",
            "--prefix=none",
            "--format={p}",
        ]);
        let listing = process::capture(&mut tree, None)?.stdout;
        let specification = |line: &str| Some(line.split(" (").next()?.replace(" v", "@"));
        let linked: BTreeSet<String> = listing.lines().filter_map(specification).collect();
        let is_linked = |artifact: &&Artifact| linked.contains(&specification_of(artifact));
        Ok(artifacts.iter().filter(is_linked).cloned().collect())
    }

    /// What the tests get from cargo when they run. An integration test gets the most.
    fn environment(&self, tests: &[&Artifact], scratch: &Scratch) -> Result<Environment> {
        let mut cargo_test = self.cargo("test", scratch);
        let target = tests
            .iter()
            .map(|test| &test.target)
            .max_by_key(|target| TestKind::of(target));
        let Some(target) = target.or(self.project.library()) else {
            return Ok(Environment::default());
        };
        cargo_test.arg(selector(target));
        let key = self.notebook.key(("the environment", &cargo_test));
        self.notebook.recall_or(&key, || {
            self.surroundings
                .ask_for_environment(cargo_test, &scratch.target_dir)
        })
    }

    /// The options that the package is compiled with, its build script's apart.
    fn cfg(&self, has_debug_assertions: bool) -> Result<Cfg> {
        let by_profile = format!("-Cdebug-assertions={has_debug_assertions}");
        let mut arguments = vec!["--print=cfg", &by_profile];
        arguments.extend(self.surroundings.rustflags().iter().map(String::as_str));
        let cfg = Cfg::default().with(self.project.cargo.rustc(&arguments)?.lines());
        Ok(cfg.with(
            self.features
                .iter()
                .map(|feature| format!("feature=\"{feature}\"")),
        ))
    }

    /// All the sources that were read.
    pub fn crates(&self) -> impl Iterator<Item = &Crate> {
        self.binaries
            .iter()
            .map(|binary| &binary.krate)
            .chain(&self.build_script)
    }

    pub fn cargo(&self, subcommand: &str, scratch: &Scratch) -> Command {
        let mut command =
            self.surroundings
                .for_tests(subcommand, &scratch.package_dir, &scratch.target_dir);
        // A dev-dependency may bring in another release of the package.
        let package = format!(
            "{}@{}",
            self.project.package.name, self.project.package.version
        );
        command
            .args(["--package", &package])
            .args(self.selection.cargo_flags());
        command
    }

    /// The name by which code knows a dependency.
    pub fn crate_name(&self, dependency: &cargo_metadata::Dependency) -> String {
        let spellings = [
            format!("#{}@", dependency.name),
            format!("/{}#", dependency.name),
        ];
        let is_its_library = |artifact: &&Artifact| {
            is_library(&artifact.target)
                && spellings
                    .iter()
                    .any(|spelling| artifact.package_id.repr.contains(spelling))
        };
        let built = self
            .artifacts
            .iter()
            .find(is_its_library)
            .map(|artifact| &artifact.target.name);
        dependency
            .rename
            .as_ref()
            .or(built)
            .unwrap_or(&dependency.name)
            .replace('-', "_")
    }
}

impl Binary {
    pub fn executable_in(&self, build: &Build) -> Option<PathBuf> {
        let artifact = build.artifacts.iter().find(|artifact| {
            artifact.profile.test && artifact.target.src_path == self.target.src_path
        });
        artifact?.executable.clone().map(PathBuf::from)
    }
}

/// The flag with which `cargo test` takes one target.
fn selector(target: &Target) -> String {
    if is_library(target) {
        "--lib".to_owned()
    } else {
        format!("--{}={}", target.kind[0], target.name)
    }
}

/// The options that `--cfg` sets among some rustflags.
fn cfgs_among(flags: &[String]) -> Vec<String> {
    let cfg = |(index, flag): (usize, &String)| match flag.strip_prefix("--cfg")? {
        "" => flags.get(index + 1).cloned(),
        rest => rest.strip_prefix('=').map(str::to_owned),
    };
    flags.iter().enumerate().filter_map(cfg).collect()
}

fn fuzz_target_name(target: &Target) -> String {
    let own = target
        .name
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match TestKind::of(target) {
        TestKind::Lib => "lib".to_owned(),
        TestKind::Bin => format!("bin_{own}"),
        _ => format!("test_{own}"),
    }
}
