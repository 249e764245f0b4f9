//! The command line.

mod explain;
mod findings;
mod generate;
mod list;
mod repro;
mod run;

use crate::console::{self, Verbosity};
use crate::process::{self, Interrupted};
use crate::project::Project;
use anyhow::Result;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Done = 0,
    Findings = 100,
    Failed = 101,
    Interrupted = 130,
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
    List(generate::Generation),
    /// Fuzz every case for a time, and report what was found
    Run(run::Arguments),
    /// Show what earlier runs found
    Findings(findings::Arguments),
    /// Replay a finding, or turn it into a plain test
    Repro(repro::Arguments),
    /// Say why tests are skipped for a reason, and what to do about it
    Explain(explain::Arguments),
}

#[derive(Args)]
struct Common {
    /// Path to Cargo.toml
    #[arg(long, global = true, value_name = "PATH", help_heading = "Manifest Options")]
    manifest_path: Option<PathBuf>,
    /// The package of the workspace to work on
    #[arg(short, long, global = true, value_name = "NAME", help_heading = "Manifest Options")]
    package: Option<String>,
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
    fn project(&self) -> Result<Project> {
        Project::find(self.manifest_path.as_deref(), self.package.as_deref(), self.offline)
    }

    fn wants_json(&self) -> bool {
        self.message_format == Format::Json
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

pub fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    common.set_up_console();
    let result = process::catch_interrupts().and_then(|()| match command {
        Command::Gen(arguments) => generate::run(&common, &arguments),
        Command::List(generation) => list::run(&common, &generation),
        Command::Run(arguments) => run::run(&common, &arguments),
        Command::Findings(arguments) => findings::run(&common, &arguments),
        Command::Repro(arguments) => repro::run(&common, &arguments),
        Command::Explain(arguments) => Ok(explain::run(&arguments)),
    });
    let status = result.unwrap_or_else(|error| {
        console::error(format_args!("{error:#}"));
        if error.is::<Interrupted>() { Status::Interrupted } else { Status::Failed }
    });
    ExitCode::from(status as u8)
}
