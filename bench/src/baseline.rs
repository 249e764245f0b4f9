//! The conventional targets of `baselines/`, for one crate.

use crate::coverage::{self, Lines};
use crate::subject::{Subject, succeed};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub const DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/baselines");

pub struct Baseline<'a> {
    subject: &'a Subject<'a>,
    pub targets: Vec<String>,
    /// Holds their executables and corpora.
    folder: PathBuf,
}

impl<'a> Baseline<'a> {
    /// None of its targets is built yet.
    pub fn of(subject: &'a Subject, name: &str) -> Result<Self> {
        let files = fs_err::read_dir(Path::new(DIR).join("src/bin"))?.flatten();
        let names = files.filter_map(|file| Some(file.path().file_stem()?.to_str()?.to_owned()));
        let mut targets: Vec<String> = names
            .filter(|target| target.starts_with(&name.replace('-', "_")))
            .collect();
        targets.sort();
        let baseline = Baseline {
            subject,
            targets,
            folder: subject.dir.with_file_name(format!("{name}-baseline")),
        };
        fs_err::create_dir_all(&baseline.folder)?;
        Ok(baseline)
    }

    pub fn build(subject: &'a Subject, name: &str) -> Result<Self> {
        let baseline = Baseline::of(subject, name)?;
        baseline
            .targets
            .iter()
            .try_for_each(|target| baseline.build_one(target, &[], target).map(drop))?;
        Ok(baseline)
    }

    /// Builds a target as cargo-fuzz does, and returns a copy of it.
    pub fn build_one(&self, target: &str, flags: &[&str], copy: &str) -> Result<PathBuf> {
        succeed(
            self.subject
                .command("cargo")
                .args(["fuzz", "build", "-s", "none", "--fuzz-dir", DIR, target])
                .args(flags),
        )?;
        fs_err::copy(self.subject.fuzz_executable(target)?, self.executable(copy))?;
        Ok(self.executable(copy))
    }

    pub fn executable(&self, target: &str) -> PathBuf {
        self.folder.join(target)
    }

    pub fn corpus(&self, target: &str) -> PathBuf {
        self.folder.join(format!("{target}-corpus"))
    }

    /// Starts from nothing. The targets share the time equally.
    pub fn fuzz(&self, seconds: u64, seed: u64) -> Result<()> {
        for target in &self.targets {
            let _ = std::fs::remove_dir_all(self.corpus(target));
            fs_err::create_dir(self.corpus(target))?;
            let share = Duration::from_secs(seconds) / self.targets.len() as u32;
            self.subject
                .isolated_for(share, self.executable(target))
                .arg(format!("-seed={seed}"))
                .arg(self.corpus(target))
                .current_dir(&self.folder)
                .output()?;
        }
        Ok(())
    }

    /// The lines of the crate that the corpora reach.
    pub fn lines(&self) -> Result<Lines> {
        let built = self.subject.target_dir().join("baselines");
        let profiles = self.folder.join("profiles");
        fs_err::create_dir_all(&profiles)?;
        let mut build = Command::new("cargo");
        build
            .arg("build")
            .args(self.targets.iter().map(|target| format!("--bin={target}")))
            .current_dir(DIR);
        build
            .env("CARGO_TARGET_DIR", &built)
            .env("RUSTFLAGS", "-Cinstrument-coverage --cfg fuzzing");
        succeed(build.env("LLVM_PROFILE_FILE", built.join("scripts-%m.profraw")))?;
        let mut lines = Lines::new();
        let crate_folder = format!(
            "/{}/",
            self.subject.dir.file_name().unwrap_or_default().display()
        );
        for target in &self.targets {
            let executable = built.join("debug").join(target);
            let profile = profiles.join(target);
            let inputs = fs_err::read_dir(self.corpus(target))?
                .flatten()
                .map(|entry| entry.path());
            succeed(
                self.subject
                    .isolated(&executable)
                    .args(inputs)
                    .env("LLVM_PROFILE_FILE", &profile),
            )?;
            let in_crate = |path: &str| {
                path.split_once(&crate_folder)
                    .map_or_else(PathBuf::new, |(_, file)| file.into())
            };
            lines.extend(coverage::reached(
                &coverage::export(&[profile], &[executable], &profiles)?,
                in_crate,
            )?);
        }
        Ok(lines)
    }
}
