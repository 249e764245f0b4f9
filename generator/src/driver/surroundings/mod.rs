//! The one place that decides how code is built and run: flags, profile, sources of dependencies and
//! environment. The tests, the replays and the fuzz targets all take theirs from here, so that what
//! `gen` verifies is what is fuzzed.

mod cfg_fuzzing;
mod environment;
mod flags;
mod lockfile;
mod profile;
mod sanitizer;
mod vendor;

pub use cfg_fuzzing::CfgFuzzing;
pub use environment::Environment;
pub use profile::{Profile, specification_of};

use crate::store::project::{Project, read_toml};
use crate::sys::{files, process};
use anyhow::Result;
use flags::Rustflags;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The key of [`Settings`] under `package.metadata` in a generated manifest.
pub const SETTINGS_KEY: &str = "unitfuzz-build";

/// What `gen` has found out about building a generated crate. Its manifest holds them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Settings {
    #[serde(skip_serializing_if = "CfgFuzzing::is_unused")]
    pub cfg_fuzzing: CfgFuzzing,
    #[serde(skip_serializing_if = "Profile::is_default")]
    pub profile: Profile,
    /// The package denies lints that it does not pass.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub caps_lints: bool,
}

impl Settings {
    pub fn of_crate(fuzz_dir: &Path) -> Result<Settings> {
        let manifest = read_toml(&fuzz_dir.join("Cargo.toml"))?;
        let stored = manifest
            .get("package")
            .and_then(|package| package.get("metadata")?.get(SETTINGS_KEY));
        Ok(stored
            .cloned()
            .map(toml::Value::try_into)
            .transpose()?
            .unwrap_or_default())
    }
}

/// What a `cargo fuzz` command needs to build the program that `gen` verified.
pub struct CargoFuzzNeeds {
    /// cargo-fuzz hides the rustflags of cargo's configuration, and adds to those of `RUSTFLAGS`.
    pub rustflags: String,
    /// They undo what cargo's configuration says of the release profile.
    pub profile_variables: Vec<(String, String)>,
    pub flags: Vec<&'static str>,
}

pub struct Surroundings<'a> {
    project: &'a Project,
    config: cargo_config2::Config,
    pub host: String,
    rustflags: Rustflags,
}

impl<'a> Surroundings<'a> {
    pub fn of(project: &'a Project) -> Result<Self> {
        let config = cargo_config2::Config::load_with_cwd(&project.cargo.dir)?;
        let host = config.host_triple()?.to_owned();
        let rustflags = Rustflags::new(config.rustflags(&host)?.unwrap_or_default().flags);
        let mut surroundings = Surroundings {
            project,
            config,
            host,
            rustflags,
        };
        surroundings
            .cap_lints(Settings::of_crate(&project.fuzz_dir).is_ok_and(|own| own.caps_lints));
        Ok(surroundings)
    }

    pub fn cap_lints(&mut self, is_on: bool) {
        self.rustflags.cap_lints(is_on);
    }

    pub fn rustdoc(&self) -> PathBuf {
        self.config
            .build
            .rustdoc
            .clone()
            .unwrap_or("rustdoc".into())
    }

    pub fn rustflags(&self) -> &[String] {
        &self.rustflags.kept
    }

    /// Those that the repository's own configuration gives. Only they may be written to its files.
    pub fn committed_rustflags(&self) -> Vec<String> {
        if flags::are_in_environment() || self.rustflags().is_empty() {
            return Vec::new();
        }
        let root = self.project.root();
        let home = self.config.cargo_home();
        let is_committed = |file: &PathBuf| file.starts_with(&root) && file.parent() != home;
        let files = self.config_files().into_iter().filter(is_committed);
        let configurations: Vec<_> = files.filter_map(|file| read_toml(&file).ok()).collect();
        self.rustflags.named_in(&configurations)
    }

    /// The files of cargo's configuration, nearest first.
    pub fn config_files(&self) -> Vec<PathBuf> {
        cargo_config2::Walk::new(&self.project.cargo.dir).collect()
    }

    /// Changes whenever these surroundings do.
    pub fn describe(&self) -> String {
        let is_read_by_cargo = |name: &String| {
            name.starts_with("CARGO_PROFILE_") || self.config.env.contains_key(name)
        };
        let mut variables: Vec<_> = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value))
            .filter(|(name, _)| is_read_by_cargo(name))
            .collect();
        variables.sort();
        format!("{:?} {variables:?}", self.rustflags.of_user())
    }

    /// A cargo subcommand for the tests of a package.
    pub fn for_tests(&self, subcommand: &str, package_dir: &Path, target_dir: &Path) -> Command {
        let mut command = self.project.cargo.command();
        command
            .args([subcommand, "--manifest-path"])
            .arg(package_dir.join("Cargo.toml"));
        command
            .env("CARGO_TARGET_DIR", target_dir)
            .env("CARGO_TERM_COLOR", "never");
        // The same for the tests and the harnesses, so that they share their dependencies.
        command.env("CARGO_PROFILE_DEV_DEBUG", profile::DEBUG);
        if self.rustflags.are_changed() {
            command.env(flags::ENCODED_VAR, flags::encode(self.rustflags()));
        }
        // What is fuzzed runs on this machine, whatever the package is usually built for.
        if self.config.build.target.is_some() {
            command.arg("--target").arg(&self.host);
        }
        command
    }

    /// A cargo subcommand for a generated crate, without optimisation and without libFuzzer.
    pub fn for_replay(
        &self,
        subcommand: &str,
        fuzz_dir: &Path,
        target_dir: &Path,
    ) -> Result<Command> {
        let settings = Settings::of_crate(fuzz_dir)?;
        let mut command = self.for_tests(subcommand, fuzz_dir, target_dir);
        command.envs(
            settings
                .profile
                .against_config("dev", &self.config_files())?,
        );
        if settings.cfg_fuzzing == CfgFuzzing::On {
            self.add_target_flags(&mut command, &["--cfg=fuzzing"]);
        }
        if let Some(setting) = vendor::setting(self.project, &self.config) {
            command.arg("--config").arg(setting);
        }
        Ok(command)
    }

    pub fn cargo_fuzz_needs(&self) -> Result<CargoFuzzNeeds> {
        let settings = Settings::of_crate(&self.project.fuzz_dir)?;
        let mut flags = Vec::new();
        if matches!(settings.cfg_fuzzing, CfgFuzzing::Upsets(_)) {
            flags.push("--no-cfg-fuzzing");
        }
        // Without it, cargo-fuzz turns debug assertions on for every crate.
        if settings.profile.lacks_debug_assertions() {
            flags.push("--release");
        }
        let unspaced: Vec<&str> = flags::split_by_spaces(self.rustflags()).0;
        let profile_variables = settings
            .profile
            .against_config("release", &self.config_files())?;
        Ok(CargoFuzzNeeds {
            rustflags: unspaced.join(" "),
            profile_variables,
            flags,
        })
    }

    /// What a shell needs before `cargo fuzz`, with a space after each word.
    pub fn shell_prefix(&self, needs: &CargoFuzzNeeds) -> Result<String> {
        let mut prefix = String::new();
        // It outranks the variable by which cargo-fuzz asks for instrumentation.
        let is_encoded = std::env::var_os(flags::ENCODED_VAR).is_some();
        if is_encoded {
            prefix += &format!("env -u {} ", flags::ENCODED_VAR);
        }
        let is_inherited = std::env::var("RUSTFLAGS")
            .unwrap_or_default()
            .split_whitespace()
            .eq(self.rustflags());
        if !is_inherited {
            prefix += &format!("RUSTFLAGS={} ", shlex::try_quote(&needs.rustflags)?);
        }
        for (name, value) in &needs.profile_variables {
            prefix += &format!("{name}={value} ");
        }
        Ok(prefix)
    }

    /// `cargo fuzz build`. `tool_dirs` go to the front of `PATH`.
    pub fn for_cargo_fuzz(&self, mut tool_dirs: Vec<PathBuf>) -> Result<Command> {
        let needs = self.cargo_fuzz_needs()?;
        let mut command = self.project.cargo.command();
        command
            .args(["fuzz", "build", "--target", &self.host])
            .args(needs.flags);
        command
            .arg("--fuzz-dir")
            .arg(&self.project.fuzz_dir)
            .env("CARGO_TERM_COLOR", "never");
        command
            .env("RUSTFLAGS", needs.rustflags)
            .env_remove(flags::ENCODED_VAR)
            .envs(needs.profile_variables);
        tool_dirs.extend(self.cargo_wrapper()?);
        if !tool_dirs.is_empty() {
            tool_dirs.extend(std::env::split_paths(
                &std::env::var_os("PATH").unwrap_or_default(),
            ));
            command.env("PATH", std::env::join_paths(tool_dirs)?);
        }
        Ok(command)
    }

    /// cargo-fuzz can pass on neither `--config` nor a flag with a space in it. For those it gets a
    /// `cargo` of ours, whose folder this returns.
    fn cargo_wrapper(&self) -> Result<Option<PathBuf>> {
        let (_, spaced) = flags::split_by_spaces(self.rustflags());
        let setting = vendor::setting(self.project, &self.config);
        if spaced.is_empty() && setting.is_none() {
            return Ok(None);
        }
        let mut script = "#!/bin/sh\nset -f\n".to_owned();
        if !spaced.is_empty() {
            let last = shlex::try_quote(&flags::encode(&spaced))?.into_owned();
            let encoded = format!(
                "export {}=\"$(printf '%s\\037' $RUSTFLAGS)\"{last}",
                flags::ENCODED_VAR
            );
            script += &format!("[ \"$1\" = build ] && {encoded}\n");
        }
        let mut words = vec![Environment::load(self.project)?.cargo()?];
        words.extend(setting.map(|setting| format!("--config={setting}")));
        script += &format!(
            "exec {} \"$@\"\n",
            shlex::try_join(words.iter().map(String::as_str))?
        );
        let folder = self.project.work_file("wrapper");
        crate::store::files::write_if_changed(&folder.join("cargo"), script.as_bytes())?;
        files::make_executable(&folder.join("cargo"))?;
        Ok(Some(folder))
    }

    /// Gives a generated crate in the scratch copy its dependencies, at the versions of the tests'.
    pub fn settle_dependencies(
        &self,
        stage: &Path,
        tests_lockfile: &Path,
        target_dir: &Path,
    ) -> Result<()> {
        let resolves = || self.resolves(stage, target_dir);
        let candidates = lockfile::candidates(self.project, tests_lockfile)?;
        let start_from =
            |text: &String| fs_err::write(stage.join(crate::store::lockfile::LOCKFILE), text);
        if vendor::forget(self.project, &self.config) {
            candidates.first().map(start_from).transpose()?;
            if !resolves()? {
                vendor::complete(self.project, &self.config)?;
            }
        }
        // The build says what is wrong with the last.
        for candidate in &candidates {
            start_from(candidate)?;
            if resolves()? {
                return Ok(());
            }
        }
        if candidates.is_empty() {
            resolves()?;
        }
        Ok(())
    }

    /// Brings the lockfile of a generated crate up to date with its manifest, if cargo can.
    pub fn resolves(&self, fuzz_dir: &Path, target_dir: &Path) -> Result<bool> {
        let mut command = self.for_replay("tree", fuzz_dir, target_dir)?;
        Ok(process::capture(command.arg("--depth=0"), None)?.succeeded())
    }
}
