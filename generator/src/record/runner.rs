//! Runs one test in a process of its own, so that a hang or an abort costs only that test.

use crate::process;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

pub struct Runner {
    pub package_dir: PathBuf,
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
}

pub enum Ending {
    Passed,
    /// With the panic message, or else the exit status.
    Failed(String),
    TimedOut,
}

impl Runner {
    fn command(&self, executable: &Path) -> Command {
        let mut command = Command::new(executable);
        command.current_dir(&self.package_dir).envs(self.env.iter().cloned());
        command.env("CARGO_MANIFEST_DIR", &self.package_dir).env("INSTA_UPDATE", "no").env("RUST_BACKTRACE", "0");
        command
    }

    /// The names of a binary's tests.
    pub fn list(&self, executable: &Path) -> Result<Vec<String>> {
        let output =
            process::capture(self.command(executable).args(["--list", "--format", "terse"]), Some(self.timeout))?;
        ensure!(output.succeeded(), "{} could not list its tests\n{}", executable.display(), output.stderr);
        Ok(listed_tests(&output.stdout))
    }

    /// Runs tests side by side, except those flagged as having effects: separate processes do not
    /// share the locks that such tests may rely on.
    pub fn run_all(&self, executable: &Path, tests: &[(String, bool)]) -> Result<Vec<(Ending, String)>> {
        let (next, effects) = (AtomicUsize::new(0), Mutex::new(()));
        let work = || {
            let claimed = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .map_while(|index| Some((index, tests.get(index)?)));
            let run = |(index, (test, has_effects)): (usize, &(String, bool))| {
                let _alone = has_effects.then(|| effects.lock());
                Ok((index, self.run(executable, test)?))
            };
            claimed.map(run).collect::<Result<Vec<_>>>()
        };
        let mut runs = BTreeMap::new();
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..std::thread::available_parallelism()?.get()).map(|_| scope.spawn(work)).collect();
            for worker in workers {
                runs.extend(worker.join().expect("running a test does not panic")?);
            }
            Ok(runs.into_values().collect())
        })
    }

    /// Also returns what the probes logged.
    pub fn run(&self, executable: &Path, test: &str) -> Result<(Ending, String)> {
        let log = tempfile::NamedTempFile::new()?;
        let mut command = self.command(executable);
        command.args(["--exact", test]).env("UNITFUZZ_PROBE_LOG", log.path());
        let output = process::capture(&mut command, Some(self.timeout))?;
        let ending = match output.status {
            None => Ending::TimedOut,
            Some(status) if status.success() => Ending::Passed,
            Some(status) => {
                let message = output.stdout.lines().skip_while(|line| !line.contains(" panicked at ")).nth(1);
                Ending::Failed(message.map_or(status.to_string(), str::to_owned))
            }
        };
        Ok((ending, fs_err::read_to_string(log.path())?))
    }
}

/// Reads the output of `--list`.
pub fn listed_tests(listing: &str) -> Vec<String> {
    listing.lines().filter_map(|line| line.strip_suffix(": test")).map(str::to_owned).collect()
}
