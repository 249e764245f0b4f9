//! Runs single inputs on an unoptimised build of a target, confined as when fuzzing.

mod answer;
mod journal;

use crate::driver::surroundings::{Environment, Surroundings};
use crate::model::shared::report::{AnswerLine, Event, Kind, Problem, SIGHT_REQUEST};
use crate::model::shared::settings::Settings;
use crate::model::shared::trace;
use crate::store::project::Project;
use crate::sys::cargo::Build;
use crate::sys::process::{self, Child};
use anyhow::{Context, Result};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

pub use crate::model::shared::report::Rejection;
pub use answer::{Answer, Outcome};
pub use journal::Journal;

/// Time for a target to say where it hangs, after its own limit.
const GRACE: Duration = Duration::from_secs(10);

/// Builds the targets of a generated crate with the runtime's `main` in place of libFuzzer.
pub fn build(surroundings: &Surroundings, fuzz_dir: &Path, target_dir: &Path) -> Result<Build> {
    Build::run(build_command(surroundings, fuzz_dir, target_dir)?.arg("--bins"))
}

pub fn build_only(
    surroundings: &Surroundings,
    fuzz_dir: &Path,
    target_dir: &Path,
    targets: &[&str],
) -> Result<Build> {
    let flags = targets.iter().flat_map(|target| ["--bin", target]);
    Build::run(build_command(surroundings, fuzz_dir, target_dir)?.args(flags))
}

fn build_command(
    surroundings: &Surroundings,
    fuzz_dir: &Path,
    target_dir: &Path,
) -> Result<Command> {
    let mut command = surroundings.for_replay("build", fuzz_dir, target_dir)?;
    command.args(["--no-default-features", "--features", "unitfuzz-replay"]);
    Ok(command)
}

/// Builds the user's generated crate, and copies some of its targets into `folder`.
pub fn build_programs(project: &Project, targets: &[&str], folder: &Path) -> Result<Vec<Program>> {
    build_programs_with(project, targets, folder, |_| Ok(()))
}

pub fn build_programs_with(
    project: &Project,
    targets: &[&str],
    folder: &Path,
    adjust: impl FnOnce(&mut Command) -> Result<()>,
) -> Result<Vec<Program>> {
    let _lock = project.lock_work_dir()?;
    let mut command = build_command(
        &Surroundings::of(project)?,
        &project.fuzz_dir,
        &project.work_dir.join("build"),
    )?;
    adjust(command.args(targets.iter().flat_map(|target| ["--bin", target])))?;
    let build = Build::run(&mut command)?;
    let program = |target: &&str| {
        let built = executable(&build, target).with_context(|| {
            format!(
                "the target `{target}` does not build; run `unitfuzz gen`\n\n{}",
                build.failure()
            )
        })?;
        let executable = folder.join(format!("replay-{target}"));
        fs_err::copy(built, &executable)?;
        Program::of(project, executable, folder.join("tmp"))
    };
    targets.iter().map(program).collect()
}

pub fn executable(build: &Build, target: &str) -> Option<PathBuf> {
    build
        .artifacts
        .iter()
        .filter(|artifact| artifact.target.name == target)
        .find_map(|artifact| artifact.executable.clone())
        .map(PathBuf::from)
}

/// A target that is started when needed, and again after each crash.
#[derive(Clone)]
pub struct Program {
    pub executable: PathBuf,
    pub working_dir: PathBuf,
    pub environment: Environment,
    pub temp_dir: PathBuf,
    /// Where an instrumented build writes its counters.
    pub profile: Option<PathBuf>,
    /// Where a traced build writes each run's trace.
    pub trace: Option<PathBuf>,
    /// What it is asked is first looked up here.
    pub journal: Option<Journal>,
}

pub struct Replayer {
    program: Program,
    timeout: Duration,
    examines: bool,
    process: Option<Process>,
    stderr: std::fs::File,
    /// The last input, if the journal answered it and a process would have survived it.
    spared: Option<Vec<u8>>,
}

struct Exchange {
    process: Process,
    lines: Vec<AnswerLine>,
    /// Why the answer has no end.
    lost: Option<Problem>,
}

struct Process {
    child: Child,
    lines: Receiver<AnswerLine>,
    peak_kb: u64,
    /// How many of the next requests it has been sent already.
    sent_ahead: usize,
}

impl Process {
    fn send(&self, requests: &[u8]) -> Result<()> {
        let mut stdin = self.child.0.stdin.as_ref().context("stdin is a pipe")?;
        // A process that has died shows later, as the end of its output.
        let _ = stdin.write_all(requests);
        Ok(())
    }
}

fn request_for(input: &[u8]) -> Vec<u8> {
    [&(input.len() as u32).to_le_bytes(), input].concat()
}

impl Program {
    /// It runs as the package's tests do.
    pub fn of(project: &Project, executable: PathBuf, temp_dir: PathBuf) -> Result<Program> {
        let environment = Environment::load(project)?;
        Ok(Program {
            executable,
            working_dir: project.dir.clone(),
            environment,
            temp_dir,
            profile: None,
            trace: None,
            journal: None,
        })
    }

    /// For many runs of which only the cost and the assertions matter.
    pub fn start_trial(&self, timeout: Duration) -> Result<Replayer> {
        Ok(Replayer {
            examines: false,
            ..self.start(timeout)?
        })
    }

    pub fn start(&self, timeout: Duration) -> Result<Replayer> {
        fs_err::create_dir_all(&self.temp_dir)?;
        Ok(Replayer {
            program: self.clone(),
            timeout,
            examines: true,
            process: None,
            stderr: tempfile::tempfile()?,
            spared: None,
        })
    }
}

impl Replayer {
    /// What the current process and its harnesses have printed.
    pub fn printed(&mut self) -> Result<String> {
        process::read_back(&mut self.stderr)
    }

    fn command(&self) -> Command {
        let program = &self.program;
        let settings = Settings {
            timeout: Some(self.timeout),
            skips_stacks: !self.examines,
            ..Settings::default()
        };
        let mut command = Command::new(&program.executable);
        command
            .current_dir(&program.working_dir)
            .envs(program.environment.variables())
            .envs(settings.variables())
            .env("TMPDIR", &program.temp_dir)
            .env("RUST_BACKTRACE", "0");
        if let Some(pattern) = &program.profile {
            command.env("LLVM_PROFILE_FILE", pattern);
        }
        if let Some(file) = &program.trace {
            command.env(trace::FILE_VAR, file);
        }
        command
    }

    fn spawn(&mut self) -> Result<Process> {
        self.stderr = tempfile::tempfile()?;
        let mut command = self.command();
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(self.stderr.try_clone()?);
        let mut child = Child::spawn(&mut command)?;
        let stdout = child.0.stdout.take().context("stdout is a pipe")?;
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(stdout)
                .lines()
                .map_while(Result::ok)
                .filter_map(|line| AnswerLine::read(&line))
                .try_for_each(|line| sender.send(line))
        });
        Ok(Process {
            child,
            lines,
            peak_kb: 0,
            sent_ahead: 0,
        })
    }

    /// The next input gets a process that nothing has run in.
    pub fn restart(&mut self) {
        self.spared = None;
        self.process = None;
    }

    /// Why the target would miss a panic of the package, if it would.
    pub fn blindness(&mut self) -> Result<Option<String>> {
        const SEES: &str = "sees";
        let journal = self.program.journal.clone().unwrap_or_default();
        let blindness = match journal.recall(SEES) {
            Some(_) => None,
            None => self.ask_for_blindness()?,
        };
        if blindness.is_none() {
            journal.add(SEES.to_owned(), String::new());
        }
        Ok(blindness)
    }

    fn ask_for_blindness(&mut self) -> Result<Option<String>> {
        let exchange = self.exchange(&SIGHT_REQUEST.to_le_bytes())?;
        if exchange.lost.is_none() {
            self.process = Some(exchange.process);
        }
        for line in exchange.lines {
            match line {
                AnswerLine::Event(Event::Sees) => return Ok(None),
                AnswerLine::Event(Event::Blind(why)) => return Ok(Some(why)),
                _ => {}
            }
        }
        let printed = self.printed()?;
        Ok(Some(format!(
            "it does not survive a panic\n{}",
            printed.trim_end()
        )))
    }

    /// Lets the process work on the inputs that are run next, in this order, without waiting for each.
    pub fn send_ahead(&mut self, inputs: &[&[u8]]) -> Result<()> {
        let mut process = self.take_process()?;
        process.send(&Vec::from_iter(
            inputs.iter().flat_map(|own| request_for(own)),
        ))?;
        process.sent_ahead += inputs.len();
        self.process = Some(process);
        Ok(())
    }

    fn take_process(&mut self) -> Result<Process> {
        self.process.take().map_or_else(|| self.spawn(), Ok)
    }

    fn exchange(&mut self, request: &[u8]) -> Result<Exchange> {
        let mut process = self.take_process()?;
        match process.sent_ahead.checked_sub(1) {
            Some(rest) => process.sent_ahead = rest,
            None => process.send(request)?,
        }
        let deadline = Instant::now() + self.timeout + GRACE;
        let mut lines = Vec::new();
        let lost = loop {
            process::check_interrupt()?;
            match process.lines.recv_timeout(Duration::from_millis(50)) {
                Ok(AnswerLine::End) => break None,
                Ok(line) => lines.push(line),
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
                Err(RecvTimeoutError::Timeout) => {
                    break Some(Problem::new(Kind::Hang, "the call does not return"));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let message = format!("the process ended with {}", process.child.0.wait()?);
                    break Some(Problem::new(Kind::Abort, message));
                }
            }
        };
        Ok(Exchange {
            process,
            lines,
            lost,
        })
    }

    pub fn run(&mut self, input: &[u8]) -> Result<Answer> {
        let Some(journal) = self.program.journal.clone() else {
            return self.ask(input);
        };
        let request = format!("{} {}", self.examines, crate::model::sha1(input));
        if let Some(text) = journal.recall(&request) {
            let answer = Answer::from_text(&text);
            self.spared = (!answer.is_fatal).then(|| input.to_owned());
            journal.add(request, text);
            return Ok(answer);
        }
        // The caller may count on that run, to warm the process up or to leave state behind.
        if let Some(spared) = self.spared.take() {
            self.ask(&spared)?;
        }
        let answer = self.ask(input)?;
        journal.add(request, answer.to_text());
        Ok(answer)
    }

    fn ask(&mut self, input: &[u8]) -> Result<Answer> {
        let request = request_for(input);
        let mut exchange = self.exchange(&request)?;
        // That process is dropped, so a fresh one answers.
        if exchange.lines.contains(&AnswerLine::Poisoned) {
            exchange = self.exchange(&request)?;
        }
        let mut process = exchange.process;
        let mut answer = Answer::read(exchange.lines, exchange.lost, &mut process.peak_kb);
        match &mut answer.outcome {
            Outcome::Problem(problem) if problem.kind == Kind::Abort => {
                self.explain_abort(problem)?
            }
            _ if answer.is_fatal => {}
            _ => self.process = Some(process),
        }
        Ok(answer)
    }

    /// std says on stderr why it aborts.
    fn explain_abort(&mut self, problem: &mut Problem) -> Result<()> {
        let printed = self.printed()?;
        let mut last_lines = printed.lines().rev().take(8);
        if let Some(line) = last_lines.find(|line| line.starts_with("memory allocation of ")) {
            problem.kind = Kind::Memory;
            problem.message = line.to_owned();
        }
        Ok(())
    }
}
