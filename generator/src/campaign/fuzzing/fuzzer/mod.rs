//! One libFuzzer process: starting it, following what it prints, and collecting what it leaves.

mod printed;

use crate::campaign::sanitizer;
use crate::driver::surroundings::Environment;
use crate::model::shared::report::Event;
use crate::model::shared::settings::{History, Settings};
use crate::model::shared::wire::CaseId;
use crate::store::pending::Pending;
use crate::store::project::Project;
use crate::store::summary::TargetSummary;
use crate::sys::process::{self, Child};
use anyhow::{Context, Result};
use printed::Line;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

/// Room for a few fields at the mutator's longest.
const MIN_MAX_LEN: usize = 16 << 10;

/// So many lines that are not understood are kept, to explain an early end.
const LAST_LINES: usize = 9;

/// A built target.
#[derive(Clone)]
pub struct Fuzzer {
    pub name: String,
    pub executable: PathBuf,
    pub environment: Environment,
    pub working_dir: PathBuf,
    pub temp_dir: PathBuf,
    pub corpus_dir: PathBuf,
    pub pending: Pending,
    pub largest_seed: usize,
    pub weighs_cost: bool,
    pub takes_samples: bool,
}

#[derive(Clone, Default)]
pub struct Progress {
    pub executions: u64,
    /// Those before the process last restarted. libFuzzer then counts from zero.
    earlier_executions: u64,
    pub events: Vec<Event>,
    pub edges: u64,
    /// Inputs that brought new coverage.
    pub discoveries: u64,
    pub warnings: Vec<String>,
    /// The input that it died of.
    pub artifact: Option<PathBuf>,
    pub last_lines: Vec<String>,
}

pub struct Running {
    child: Child,
    progress: Arc<Mutex<Progress>>,
    reader: JoinHandle<()>,
}

impl Fuzzer {
    /// It keeps its temporary files beside the executable.
    pub fn of(
        project: &Project,
        target: &TargetSummary,
        executable: PathBuf,
        environment: Environment,
    ) -> Fuzzer {
        Fuzzer {
            name: target.name.clone(),
            temp_dir: executable.with_file_name("tmp"),
            executable,
            environment,
            working_dir: project.dir.clone(),
            corpus_dir: crate::store::corpus::dir(project, &target.name),
            pending: Pending::of(project, &target.name),
            largest_seed: target.seeds().map(<[u8]>::len).max().unwrap_or(0),
            weighs_cost: false,
            takes_samples: false,
        }
    }

    /// What the process leaves, crash files included, goes to `findings_dir`.
    fn command(&self, findings_dir: &Path, mut settings: Settings) -> Command {
        settings.findings_dir = Some(findings_dir.to_owned());
        let mut command = Command::new(&self.executable);
        command
            .envs(self.environment.variables())
            .envs(settings.variables())
            .current_dir(&self.working_dir)
            .env("TMPDIR", &self.temp_dir);
        // A replay finds where the memory was allocated.
        command.env(
            "ASAN_OPTIONS",
            sanitizer::options() + ":malloc_context_size=0",
        );
        command
            .arg(format!("-artifact_prefix={}/", findings_dir.display()))
            .args(["-timeout=1", "-detect_leaks=0"])
            .env("RUST_BACKTRACE", "0");
        command
    }

    /// `began` is when the search did, and `sees` whether the target has proved that already.
    pub fn start(
        &self,
        cases: &[CaseId],
        seed: u32,
        began: SystemTime,
        sees: bool,
        history: &History,
    ) -> Result<Running> {
        for dir in [&self.corpus_dir, &self.pending.dir, &self.temp_dir] {
            fs_err::create_dir_all(dir)?;
        }
        let settings = Settings {
            cases: Some(cases.to_vec()),
            began: Some(began),
            has_proved_sight: sees,
            weighs_cost: self.weighs_cost,
            takes_samples: self.takes_samples,
            history: history.clone(),
            ..Settings::default()
        };
        let mut command = self.command(&self.pending.dir, settings);
        // Only with glibc can the target keep libFuzzer from deleting a seed for a smaller input.
        if !cfg!(all(target_os = "linux", target_env = "gnu")) {
            command.arg("-reduce_inputs=0");
        }
        // The runtime chooses most inputs, so libFuzzer's weights would cost more than they bring.
        command.arg("-entropic=0");
        command.args([
            format!("-seed={seed}"),
            format!("-max_len={}", MIN_MAX_LEN.max(self.largest_seed * 2)),
        ]);
        command
            .args([
                "-print_final_stats=1",
                "-print_funcs=0",
                "-report_slow_units=600",
            ])
            .arg(&self.corpus_dir);
        let mut child = Child::spawn(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::piped()),
        )?;
        let stderr = child.0.stderr.take().context("stderr is a pipe")?;
        let progress = Arc::new(Mutex::new(Progress::default()));
        let shared = progress.clone();
        let reader = std::thread::spawn(move || {
            for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
                shared
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .read(&String::from_utf8_lossy(&line));
            }
        });
        Ok(Running {
            child,
            progress,
            reader,
        })
    }

    /// What it says if it cannot even start, as a sanitizer cannot under some kernels and limits.
    pub fn failure_to_start(&self) -> Result<Option<String>> {
        let mut command = self.command(&self.temp_dir, Settings::default());
        let output = process::capture(command.arg("-help=1"), Some(Duration::from_secs(30)))?;
        Ok((!output.succeeded()).then_some(output.stderr))
    }
}

impl Progress {
    fn count_runs(&mut self, runs: u64) {
        self.executions = self.earlier_executions + runs;
    }

    fn read(&mut self, line: &str) {
        match Line::read(line) {
            Line::Event(Event::Runs(runs)) | Line::Total(runs) => self.count_runs(runs),
            Line::Event(Event::Warns(warning)) => self.warnings.push(warning.to_string()),
            Line::Event(event) => {
                if matches!(event, Event::Restarts(_)) {
                    self.earlier_executions = self.executions;
                }
                self.events.push(event);
            }
            Line::Status {
                runs,
                edges,
                is_new,
            } => {
                self.count_runs(runs);
                self.edges = edges;
                self.discoveries += u64::from(is_new);
            }
            Line::Artifact(path) => self.artifact = Some(path),
            Line::Other => {
                if self.last_lines.len() == LAST_LINES {
                    self.last_lines.remove(0);
                }
                self.last_lines.push(line.to_owned());
            }
        }
    }
}

impl Running {
    pub fn progress(&self) -> Progress {
        self.progress
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.child.0.try_wait()?.is_some())
    }

    /// Asks for the final figures, and ends the process whether or not it gives them.
    pub fn stop(mut self) -> Result<Progress> {
        if !self.has_ended()? {
            self.child.interrupt();
        }
        for _ in 0..50 {
            if !self.reader.is_finished() {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
        Ok(self.progress())
    }
}
