//! The command line.

mod adopt;
mod baseline;
mod check;
mod corpus;
mod cov;
mod diff;
mod explain;
mod export;
mod findings;
mod generate;
mod list;
mod reports;
mod repro;
mod search;
mod suggestion;
mod unconfirmed;

use crate::api::generation::{Generation, NothingToFuzz};
use crate::console::{self, Verbosity};
use crate::model::finding::{Finding, Rank};
use crate::report::findings::Showing;
use crate::store::project::{Choice, Project};
use crate::sys::process::{self, Interrupted};
use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    Findings = 100,
    Failed = 101,
    Interrupted = 130,
}

impl Status {
    fn of_findings(findings: &[Finding], mildest: Rank) -> Status {
        if findings.iter().any(|own| !own.fixed && own.rank <= mildest) {
            Status::Findings
        } else {
            Status::Done
        }
    }
}

/// Turns a crate's tests into cargo-fuzz targets, with their values as seeds
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// Write a fuzz crate made from the package's tests
    Gen(generate::Arguments),
    /// Show each test's fate and each case's inputs
    List(Generation),
    /// Fuzz every case for a time, and report what was found
    Run(search::RunArguments),
    /// Ask Z3 for inputs that take the branches which the corpus does not
    Solve(search::SolveArguments),
    /// Find where the working tree behaves otherwise than a git commit
    Diff(diff::Arguments),
    /// Show what earlier runs found
    Findings(findings::Arguments),
    /// Accept all that is found so far, so that only new findings fail a run
    Baseline,
    /// Replay a finding, or turn it into a plain test
    Repro(repro::Arguments),
    /// Replay the corpus and past findings, without fuzzing
    Check(check::Arguments),
    /// Compare what the tests reach with what the corpus reaches
    Cov(cov::Arguments),
    /// Shrink the corpus, or merge others into it
    #[command(subcommand)]
    Corpus(corpus::Action),
    /// Take over a case's harness, so that `gen` keeps your edits
    Adopt(adopt::Arguments),
    /// Write a set-up for a CI system or for ClusterFuzz
    Export(export::Arguments),
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Say why tests are skipped for a reason, and what to do about it
    Explain(explain::Arguments),
}

#[derive(Args)]
struct Common {
    /// Path to Cargo.toml
    #[arg(
        long,
        global = true,
        value_name = "PATH",
        help_heading = "Manifest Options"
    )]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    packages: Choice,
    /// Do not use the network
    #[arg(long, global = true, help_heading = "Manifest Options")]
    offline: bool,
    /// `json` prints one object a line
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human")]
    message_format: Format,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
    /// Print no status
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Print each command and each skipped test
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Human,
    Json,
}

impl Common {
    fn projects(&self) -> Result<Vec<Project>> {
        Project::find(self.manifest_path.as_deref(), &self.packages, self.offline)
    }

    /// Works on each chosen package, given all of them too. One that fails does not stop the others,
    /// and one with nothing to fuzz is no failure unless all are.
    fn for_each_package(
        &self,
        mut work: impl FnMut(&Project, &[Project]) -> Result<Status>,
    ) -> Result<Status> {
        let projects = self.projects()?;
        if let [only] = &projects[..] {
            return work(only, &projects);
        }
        let mut statuses = Vec::new();
        for project in &projects {
            match work(project, &projects) {
                Ok(Status::Interrupted) => return Ok(Status::Interrupted),
                Ok(status) => statuses.push(status),
                Err(error) if error.is::<Interrupted>() => return Err(error),
                Err(error) if error.is::<NothingToFuzz>() => console::warn(error),
                Err(error) => {
                    console::error(format_args!("{}: {error:#}", project.package.name));
                    statuses.push(Status::Failed);
                }
            }
        }
        statuses
            .into_iter()
            .max()
            .context("none of the packages has a test that can be fuzzed")
    }

    fn wants_json(&self) -> bool {
        self.message_format == Format::Json
    }

    fn showing(&self) -> Showing {
        Showing {
            as_json: self.wants_json(),
            ..Showing::default()
        }
    }

    fn set_up_console(&self) {
        console::set_verbosity(match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        });
        match self.color {
            clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
            clap::ColorChoice::Auto => {}
        }
    }
}

/// Writes a file that the command line asked for.
fn write_file(path: &Path, text: &str) -> Result<()> {
    crate::store::files::write_if_changed(path, text.as_bytes())?;
    console::status("Wrote", path.display());
    Ok(())
}

fn print_completions(shell: clap_complete::Shell) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "unitfuzz", &mut script);
    console::verbatim(String::from_utf8_lossy(&script).trim_end());
    Status::Done
}

/// The `unitfuzz` program.
pub fn main() -> ExitCode {
    if let Some(status) = crate::campaign::solving::link_if_asked() {
        return status;
    }
    let status = crate::api::with_deep_stack(|| Ok(run())).unwrap_or_else(|error| {
        console::error(error);
        Status::Failed
    });
    ExitCode::from(status as u8)
}

fn run() -> Status {
    let Cli { command, common } = Cli::parse();
    common.set_up_console();
    let result = process::catch_interrupts().and_then(|()| match command {
        Command::Gen(arguments) => {
            common.for_each_package(|project, all| generate::run(&common, &arguments, project, all))
        }
        Command::List(generation) => common.for_each_package(|project, all| {
            list::run(&common, &generation.among(project, all), project)
        }),
        Command::Run(arguments) => search::run(&common, &arguments),
        Command::Solve(arguments) => search::solve(&common, &arguments),
        Command::Diff(arguments) => diff::run(&common, &arguments),
        Command::Findings(arguments) => findings::run(&common, &arguments),
        Command::Baseline => common.for_each_package(baseline::run),
        Command::Repro(arguments) => repro::run(&common, &arguments),
        Command::Cov(arguments) => cov::run(&common, &arguments),
        Command::Check(arguments) => check::run(&common, &arguments),
        Command::Corpus(action) => corpus::run(&common, &action),
        Command::Adopt(arguments) => adopt::run(&common, &arguments),
        Command::Export(arguments) => export::run(&common, &arguments),
        Command::Completions { shell } => Ok(print_completions(shell)),
        Command::Explain(arguments) => Ok(explain::run(&arguments)),
    });
    result.unwrap_or_else(|error| {
        console::error(format_args!("{error:#}"));
        if error.is::<Interrupted>() {
            Status::Interrupted
        } else {
            Status::Failed
        }
    })
}
