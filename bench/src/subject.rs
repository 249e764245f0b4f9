//! A published crate, unpacked into the work folder.

use crate::Bench;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

thread_local! {
    /// Which of the parallel workers this is. Each has a target folder, as fuzz targets share names.
    pub static LANE: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

pub struct Subject<'a> {
    bench: &'a Bench,
    pub dir: PathBuf,
    pub features: Vec<String>,
}

impl<'a> Subject<'a> {
    /// A fresh copy under `folder`. `features` is `-` for none.
    pub fn fetch(
        bench: &'a Bench,
        folder: &str,
        name: &str,
        version: &str,
        features: &str,
    ) -> Result<Self> {
        let parent = bench.work_dir.join(folder);
        let dir = parent.join(format!("{name}-{version}"));
        if dir.exists() {
            fs_err::remove_dir_all(&dir)?;
        }
        fs_err::create_dir_all(&parent)?;
        succeed(
            Command::new("cargo")
                .args(["info", &format!("{name}@{version}")])
                .current_dir(&parent),
        )
        .or_else(|_| download_yanked(name, version, &parent))?;
        let cargo_home = std::env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or(std::env::home_dir().map(|home| home.join(".cargo")));
        let caches = fs_err::read_dir(
            cargo_home
                .context("cargo has no home")?
                .join("registry/cache"),
        )?;
        let archive = caches
            .flatten()
            .map(|cache| cache.path().join(format!("{name}-{version}.crate")))
            .find(|archive| archive.exists());
        succeed(
            Command::new("tar")
                .arg("-xf")
                .arg(archive.context("cargo did not download the crate")?)
                .current_dir(&parent),
        )?;
        let features = (features != "-")
            .then(|| format!("--features={features}"))
            .into_iter()
            .collect();
        Ok(Subject {
            bench,
            dir,
            features,
        })
    }

    pub fn at(bench: &'a Bench, dir: PathBuf) -> Self {
        Subject {
            bench,
            dir,
            features: Vec::new(),
        }
    }

    /// A package beside another, that depends on it and has one test file.
    pub fn depending_on(other: &Subject<'a>, test: &str) -> Result<Self> {
        let manifest = other.dir.join("Cargo.toml");
        let mut metadata = other.command("cargo");
        metadata.args(["metadata", "--no-deps", "--format-version=1"]);
        let metadata: Value = serde_json::from_str(&succeed(&mut metadata)?)?;
        let package = &metadata["packages"][0];
        let mut dependencies = format!(
            "{} = {{ path = {:?} }}\n",
            package["name"],
            manifest.with_file_name("")
        );
        for own in package["dependencies"].as_array().into_iter().flatten() {
            if own["kind"].is_null() && own["optional"] == false && own["target"].is_null() {
                dependencies += &format!("{} = {}\n", own["name"], own["req"]);
            }
        }
        let dir = other.beside("user");
        fs_err::create_dir_all(dir.join("tests"))?;
        let head = format!(
            "[package]\nname = \"user\"\nedition = {}\n",
            package["edition"]
        );
        fs_err::write(
            dir.join("Cargo.toml"),
            format!("{head}[dependencies]\n{dependencies}"),
        )?;
        fs_err::write(dir.join("tests/finding.rs"), test)?;
        Ok(Subject::at(other.bench, dir))
    }

    /// A command in the crate, building into the shared target folder.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .env("CARGO_TARGET_DIR", self.target_dir())
            // An old crate may pin a toolchain.
            .env(
                "RUSTUP_TOOLCHAIN",
                option_env!("RUSTUP_TOOLCHAIN").unwrap_or("stable"),
            )
            .env("UNITFUZZ_WITHOUT", self.without(""));
        command
    }

    fn without(&self, techniques: &str) -> String {
        if self.bench.with_api {
            techniques.to_owned()
        } else {
            format!("api,{techniques}")
        }
    }

    /// A file next to the crate. One inside it would make `run` generate again.
    pub fn beside(&self, extension: &str) -> PathBuf {
        format!("{}.{extension}", self.dir.display()).into()
    }

    /// Writes lines of the crate to a file next to it, to be read by whoever wonders about a figure.
    pub fn list_lines(&self, extension: &str, lines: &BTreeSet<(PathBuf, usize)>) -> Result<()> {
        let places = lines
            .iter()
            .map(|(file, line)| format!("{}:{line}\n", file.display()));
        Ok(fs_err::write(
            self.beside(extension),
            places.collect::<String>(),
        )?)
    }

    /// A fresh copy of a package of this repository, without its generated crate.
    pub fn copy(bench: &'a Bench, folder: &str, path: &str) -> Result<Self> {
        let from = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
        let dir = bench.work_dir.join(folder).join(path);
        let _ = std::fs::remove_dir_all(&dir);
        fs_err::create_dir_all(&dir)?;
        succeed(
            Command::new("cp")
                .arg("-r")
                .args([from.join("Cargo.toml"), from.join("src")])
                .arg(&dir),
        )?;
        Ok(Subject::at(bench, dir))
    }

    pub fn target_dir(&self) -> PathBuf {
        let first = std::env::var_os("CARGO_TARGET_DIR")
            .map_or(self.bench.work_dir.join("target"), PathBuf::from);
        if LANE.get() == 0 {
            first
        } else {
            format!("{}{}", first.display(), LANE.get() + 1).into()
        }
    }

    /// Makes a cargo command build where `gen` did and as it did, so that the dependencies are there.
    pub fn with_dependencies_of_gen(&self, command: &mut Command) {
        command
            .env("CARGO_TARGET_DIR", self.target_dir().join("unitfuzz/build"))
            .env("CARGO_PROFILE_DEV_DEBUG", "line-tables-only");
    }

    pub fn fuzz_dir(&self) -> PathBuf {
        Some(self.dir.join("fuzz/unitfuzz"))
            .filter(|nested| nested.exists())
            .unwrap_or(self.dir.join("fuzz"))
    }

    /// The same without a network, for whatever runs others' code on hostile input.
    pub fn isolated(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command("unshare");
        command
            .args(["--map-root-user", "--net"])
            .arg(program)
            .env("CARGO_NET_OFFLINE", "true");
        command
    }

    /// The same for a while. It is then killed, as libFuzzer can deadlock in its handler of an interrupt.
    pub fn isolated_for(&self, time: Duration, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.isolated("timeout");
        command
            .args(["-sKILL", &time.as_secs_f64().to_string()])
            .arg(program);
        command
    }

    pub fn unitfuzz(&self, subcommand: &str) -> Command {
        let mut command = self.command(&self.bench.unitfuzz);
        command.args([subcommand, "--message-format=json"]);
        command
    }

    /// Generates, fuzzes on one core, and returns the findings.
    pub fn fuzz(&self, seconds: u64) -> Result<Vec<Value>> {
        succeed(self.unitfuzz("gen").args(&self.features))
            .with_context(|| self.dir.display().to_string())?;
        self.run(seconds)
    }

    pub fn run(&self, seconds: u64) -> Result<Vec<Value>> {
        Ok(self
            .search(seconds, 1, &[], "")?
            .into_iter()
            .filter(|line| line["reason"] == "finding")
            .collect())
    }

    /// All that `run` prints. `without` names techniques of the search.
    pub fn search(
        &self,
        seconds: u64,
        seed: u64,
        flags: &[&str],
        without: &str,
    ) -> Result<Vec<Value>> {
        self.seek("run", seconds, seed, flags, without)
    }

    /// The same for `run` or `solve`.
    pub fn seek(
        &self,
        command: &str,
        seconds: u64,
        seed: u64,
        flags: &[&str],
        without: &str,
    ) -> Result<Vec<Value>> {
        let mut run = self.isolated(&self.bench.unitfuzz);
        run.args([
            command,
            "--message-format=json",
            "-j1",
            &format!("--seed={seed}"),
            &format!("--time={seconds}s"),
        ]);
        let output = run
            .args(flags)
            .env("UNITFUZZ_WITHOUT", self.without(without))
            .output()?;
        fs_err::write(self.beside("log"), &output.stderr)?;
        ensure!(
            matches!(output.status.code(), Some(0 | 100)),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        json_lines(&String::from_utf8(output.stdout)?)
    }

    /// One of the generated crate, without a sanitizer. Returns its executable.
    pub fn build_target(&self, target: &str) -> Result<PathBuf> {
        let mut build = self.command("cargo");
        build.args(["fuzz", "build", "-s", "none", target, "--fuzz-dir"]);
        succeed(build.arg(self.fuzz_dir()))?;
        self.fuzz_executable(target)
    }

    /// Where cargo-fuzz has put a target.
    pub fn fuzz_executable(&self, target: &str) -> Result<PathBuf> {
        let host = succeed(Command::new("rustc").arg("--print=host-tuple"))?;
        Ok(self
            .target_dir()
            .join(host.trim_end())
            .join("release")
            .join(target))
    }

    pub fn corpus(&self) -> Result<Files> {
        self.files_in("corpus")
    }

    /// How many the saved corpus has besides its seeds.
    pub fn saved_inputs(&self) -> Result<usize> {
        let text = String::from_utf8(self.files_in("corpora")?.into_values().flatten().collect())?;
        Ok(text.lines().filter(|line| is_kept_input(line)).count())
    }

    /// `arguments` are separated by spaces.
    pub fn git(&self, arguments: &str) -> Result<String> {
        let mut git = self.command("git");
        git.args([
            "-c",
            "user.name=bench",
            "-c",
            "user.email=bench@example.org",
        ]);
        succeed(git.args(arguments.split(' ')))
    }

    /// What `git diff` adds and removes.
    pub fn changed_lines(&self, arguments: &str) -> Result<String> {
        let stat = self.git(&format!("diff --numstat {arguments}"))?;
        let sum = |column| {
            let counts = stat
                .lines()
                .filter_map(|line| line.split('\t').nth(column)?.parse::<usize>().ok());
            counts.sum::<usize>()
        };
        Ok(format!("+{} −{}", sum(0), sum(1)))
    }

    /// Of a folder of the generated crate.
    pub fn files_in(&self, folder: &str) -> Result<Files> {
        read_files(walkdir::WalkDir::new(self.fuzz_dir().join(folder)))
    }

    /// Forgets what runs have found.
    pub fn reset_corpus(&self, seeds: &Files) -> Result<()> {
        let _ = std::fs::remove_dir_all(self.fuzz_dir().join("findings"));
        for (path, text) in self.files_in("corpora")? {
            let text = String::from_utf8(text)?;
            let lines = text
                .split_inclusive('\n')
                .filter(|line| !is_kept_input(line));
            fs_err::write(path, lines.collect::<String>())?;
        }
        self.corpus()?.keys().try_for_each(fs_err::remove_file)?;
        Ok(seeds
            .iter()
            .try_for_each(|(path, seed)| fs_err::write(path, seed))?)
    }

    /// The contents of every file outside the generated crate.
    pub fn snapshot(&self) -> Result<Files> {
        read_files(
            walkdir::WalkDir::new(&self.dir)
                .into_iter()
                .filter_entry(|entry| entry.path() != self.dir.join("fuzz")),
        )
    }
}

fn is_kept_input(line: &str) -> bool {
    line.split(' ').nth(1) == Some("kept")
}

/// cargo gives a yanked release only to a lockfile that names it.
fn download_yanked(name: &str, version: &str, parent: &Path) -> Result<String> {
    let dir = parent.join(format!("{name}-{version}.pin"));
    fs_err::create_dir_all(&dir)?;
    let head = "[package]\nname = \"pin\"\n[lib]\npath = \"lib.rs\"\n";
    let manifest = format!("{head}[dependencies]\n{name} = \"*\"\n");
    fs_err::write(dir.join("Cargo.toml"), manifest)?;
    let cargo =
        |arguments: &[&str]| succeed(Command::new("cargo").args(arguments).current_dir(&dir));
    cargo(&["update", name, "--precise", version])?;
    cargo(&["fetch"])
}

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

fn read_files(
    entries: impl IntoIterator<Item = walkdir::Result<walkdir::DirEntry>>,
) -> Result<Files> {
    let files = entries
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|entry| Ok((entry.path().to_owned(), fs_err::read(entry.path())?)))
        .collect()
}

/// Returns stdout.
pub fn succeed(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

pub fn json_lines(text: &str) -> Result<Vec<Value>> {
    text.lines()
        .map(|line| Ok(serde_json::from_str(line)?))
        .collect()
}

pub fn text<'v>(line: &'v Value, key: &str) -> &'v str {
    line[key].as_str().unwrap_or_default()
}
