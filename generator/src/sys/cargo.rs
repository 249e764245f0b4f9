//! Runs cargo and rustc, and reads their messages.

use crate::sys::process;
use anyhow::{Result, ensure};
use cargo_metadata::diagnostic::{DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{Artifact, BuildScript, Message};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The user's toolchain, as chosen in the package's folder.
#[derive(Clone)]
pub struct Cargo {
    /// cargo looks for its configuration and the toolchain file from here.
    pub dir: PathBuf,
    pub offline: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Build {
    pub succeeded: bool,
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    pub errors: Vec<CompileError>,
    stderr: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CompileError {
    /// The name of the cargo target that was being compiled.
    pub target: String,
    pub code: Option<String>,
    pub message: String,
    pub rendered: String,
    /// The primary ones first.
    pub spans: Vec<Span>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Span {
    pub file: PathBuf,
    pub line: usize,
    marked: String,
    whole_lines: String,
}

impl Cargo {
    fn tool(&self, variable: &str, default: &str) -> Command {
        let mut command =
            Command::new(std::env::var_os(variable).unwrap_or_else(|| default.into()));
        command.current_dir(&self.dir);
        if self.offline {
            command.env("CARGO_NET_OFFLINE", "true");
        }
        command
    }

    pub fn command(&self) -> Command {
        self.tool("CARGO", "cargo")
    }

    pub fn rustc_command(&self) -> Command {
        self.tool("RUSTC", "rustc")
    }

    pub fn rustc(&self, arguments: &[&str]) -> Result<String> {
        let output = process::capture(self.rustc_command().args(arguments), None)?;
        ensure!(output.succeeded(), "rustc does not run\n{}", output.stderr);
        Ok(output.stdout)
    }

    pub fn takes_unstable_flags(&self) -> Result<bool> {
        Ok(self.rustc(&["-V"])?.contains("-nightly")
            || std::env::var("RUSTC_BOOTSTRAP").is_ok_and(|value| value == "1"))
    }
}

impl Build {
    /// Runs a `cargo build` as far as it goes.
    pub fn run(command: &mut Command) -> Result<Build> {
        Build::read(process::capture(
            command.args(["--keep-going", "--message-format", "json"]),
            None,
        )?)
    }

    pub fn read(output: process::Output) -> Result<Build> {
        let mut build = Build {
            succeeded: output.succeeded(),
            artifacts: Vec::new(),
            scripts: Vec::new(),
            errors: Vec::new(),
            stderr: output.stderr,
        };
        for message in Message::parse_stream(output.stdout.as_bytes()) {
            match message? {
                Message::CompilerArtifact(artifact) => build.artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => build.scripts.push(script),
                Message::CompilerMessage(report)
                    if report.message.level == DiagnosticLevel::Error =>
                {
                    let mut diagnostic = report.message;
                    diagnostic.spans.sort_by_key(|span| !span.is_primary);
                    let spans = diagnostic
                        .spans
                        .iter()
                        .chain(diagnostic.children.iter().flat_map(|child| &child.spans));
                    let invocations = |span| {
                        std::iter::successors(Some(span), |span: &&DiagnosticSpan| {
                            Some(&span.expansion.as_ref()?.span)
                        })
                    };
                    build.errors.push(CompileError {
                        target: report.target.name,
                        code: diagnostic.code.map(|code| code.code),
                        spans: spans.flat_map(invocations).map(Span::from).collect(),
                        message: diagnostic.message,
                        rendered: diagnostic.rendered.unwrap_or_default(),
                    });
                }
                _ => {}
            }
        }
        Ok(build)
    }

    /// What went wrong in the compiler's or cargo's own words.
    pub fn failure(&self) -> String {
        let mut rendered: Vec<&str> = self
            .errors
            .iter()
            .map(|error| error.rendered.trim_end())
            .collect();
        rendered.dedup();
        let from_cargo = self
            .stderr
            .find("error")
            .map_or(&*self.stderr, |start| &self.stderr[start..]);
        if rendered.is_empty() {
            from_cargo.trim_end().to_owned()
        } else {
            rendered[..rendered.len().min(3)].join("\n\n")
        }
    }
}

impl From<&DiagnosticSpan> for Span {
    fn from(span: &DiagnosticSpan) -> Span {
        let marked = span.text.iter().flat_map(|line| {
            line.text
                .chars()
                .take(line.highlight_end.saturating_sub(1))
                .skip(line.highlight_start.saturating_sub(1))
        });
        let whole_lines = span.text.iter().map(|line| line.text.trim()).collect();
        Span {
            file: span.file_name.clone().into(),
            line: span.line_start,
            marked: marked.filter(|c| *c != ' ').collect(),
            whole_lines,
        }
    }
}

impl CompileError {
    /// A lint has its name where another error has a number.
    pub fn is_lint(&self) -> bool {
        self.code
            .as_ref()
            .is_some_and(|code| code.starts_with(char::is_lowercase))
    }

    pub fn spans_in<'a>(
        &'a self,
        file: &'a Path,
        lines: &'a Range<usize>,
    ) -> impl Iterator<Item = &'a Span> {
        self.spans
            .iter()
            .filter(move |span| span.file == file && lines.contains(&span.line))
    }

    /// The words that follow any of `prefixes` where the error points: in the marked text, or
    /// failing that, anywhere on its lines.
    pub fn mentions(&self, file: &Path, lines: &Range<usize>, prefixes: &[&str]) -> Vec<String> {
        let words_in = |text: &str| -> Vec<String> {
            let rests = prefixes
                .iter()
                .flat_map(|prefix| text.split(prefix).skip(1));
            rests
                .map(|rest| {
                    rest.trim_start_matches("r#")
                        .chars()
                        .take_while(|c| c.is_alphanumeric() || *c == '_')
                        .collect()
                })
                .collect()
        };
        let marked = self
            .spans_in(file, lines)
            .map(|span| words_in(&span.marked));
        let nearby = self
            .spans_in(file, lines)
            .map(|span| words_in(&span.whole_lines));
        marked
            .chain(nearby)
            .find(|words| !words.is_empty())
            .unwrap_or_default()
    }
}
