//! Builds targets through cargo-fuzz, so that they are what `cargo fuzz run` would run.

use super::install::install;
use crate::campaign::sanitizer::Sanitizer;
use crate::driver::surroundings::Surroundings;
use crate::store::project::Project;
use crate::sys::cargo::Cargo;
use crate::sys::process;
use anyhow::Result;
use std::path::PathBuf;
use std::process::Command;

pub struct CargoFuzz<'a> {
    surroundings: Surroundings<'a>,
    private_copy: Option<PathBuf>,
    target_dir: PathBuf,
    sanitizer: Sanitizer,
}

pub fn is_installed(cargo: &Cargo) -> Result<bool> {
    Ok(process::capture(cargo.command().args(["fuzz", "--version"]), None)?.succeeded())
}

impl<'a> CargoFuzz<'a> {
    pub fn find_or_install(project: &'a Project, sanitizer: Sanitizer) -> Result<Self> {
        let cargo = &project.cargo;
        let private_copy = if is_installed(cargo)? {
            None
        } else {
            Some(install(cargo)?)
        };
        let mut target_dir = project.fuzz_target_dir.clone();
        let surroundings = Surroundings::of(project)?;
        // Another C compiler would make the user's own builds run their build scripts again.
        if sanitizer == Sanitizer::Address && surroundings.compiles_c() {
            target_dir.push("sanitized");
        }
        Ok(CargoFuzz {
            surroundings,
            sanitizer,
            private_copy,
            target_dir,
        })
    }

    /// For one target or all.
    pub fn build_command(&self, target: Option<&str>) -> Result<Command> {
        let mut command = self
            .surroundings
            .for_cargo_fuzz(self.private_copy.iter().cloned().collect())?;
        command.args(["--sanitizer", &self.sanitizer.to_string()]);
        if self.sanitizer == Sanitizer::Address {
            self.surroundings.allow_sanitizer(&mut command)?;
        }
        command
            .arg("--target-dir")
            .arg(&self.target_dir)
            .args(target);
        Ok(command)
    }

    /// The inner error is what the build printed.
    pub fn build(&self, target: Option<&str>) -> Result<Result<(), String>> {
        let output = process::capture(&mut self.build_command(target)?, None)?;
        if output.succeeded() {
            return Ok(Ok(()));
        }
        let errors = &output.stderr[output.stderr.find("error").unwrap_or(0)..];
        // cargo-fuzz ends with the whole command that failed.
        let errors = errors.split("\nError: ").next().unwrap_or(errors);
        Ok(Err(errors.trim_end().to_owned()))
    }

    /// Where the executables are.
    pub fn profile_dir(&self) -> PathBuf {
        self.target_dir
            .join(&self.surroundings.host)
            .join("release")
    }
}
