//! The `gen` table: what `gen` costs in processor time, and what it leaves to commit. It runs one crate at a time.

use crate::subject::{Subject, json_lines, succeed, text};
use crate::{Bench, heading};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Linux counts processor time in hundredths of a second.
const TICKS_A_SECOND: f64 = 100.0;

pub fn table(bench: &Bench) -> Result<()> {
    heading(&[
        "Crate",
        "`cargo test`",
        "The very first `gen`",
        "`gen`",
        "After a new test",
        "Its diff",
        "After a comment",
        "Targets",
        "Other files",
        "Saved inputs",
    ]);
    let crates = bench.listed_and_other_crates();
    for row in crates {
        let measured = Subject::fetch(bench, "gen", row[0], row[1], row[2])
            .and_then(|subject| cells(bench, &subject, &row[..2].join("@")));
        let cells = measured.unwrap_or_else(|error| format!("failed: {error:#}"));
        println!("| {} | {cells} |", row[0]);
    }
    Ok(())
}

fn cells(bench: &Bench, subject: &Subject, package: &str) -> Result<String> {
    let cargo = |arguments: &[&str]| {
        let mut command = subject.command("cargo");
        subject.with_dependencies_of_gen(command.args(arguments));
        command
    };
    let builds = subject.target_dir().join("unitfuzz");
    let forget_package = || {
        let _ = std::fs::remove_dir_all(builds.join("build/debug/incremental"));
        let _ = std::fs::remove_file(builds.join("dates.json"));
        succeed(&mut cargo(&["clean", "--package", package]))
    };
    let _ = std::fs::remove_dir_all(&builds);
    cargo(&["test", "--no-run"])
        .args(&subject.features)
        .output()?;
    forget_package()?;
    let mut test = cargo(&["test", "--no-fail-fast"]);
    let testing = processor_time(|| Ok(test.args(&subject.features).output()?))?;
    forget_package()?;

    let generate = |flags: &[&str]| {
        let mut command = subject.unitfuzz("gen");
        let seconds = processor_time(|| succeed(command.args(flags).args(&subject.features)))?;
        anyhow::Ok(format!("{:.2}×", seconds / testing))
    };
    let very_first = generate(&[])?;
    fs_err::remove_dir_all(subject.fuzz_dir())?;
    forget_package()?;
    let whole = generate(&["--force"])?;
    let listed = json_lines(&succeed(&mut subject.unitfuzz("list"))?)?;
    let is_fuzzed = |line: &&Value| line["reason"] == "test" && line["status"] == "fuzzed";
    let fuzzed = || listed.iter().filter(is_fuzzed);
    let copied = fuzzed().find_map(|line| with_copy_of_test(subject, line));
    let is_copy = copied.is_some();
    let (file, with_test) = copied
        .or_else(|| fuzzed().find_map(|line| with_other_test(subject, line)))
        .context("no test is fuzzed")?;
    subject.git("init")?;
    subject.git("add fuzz")?;
    fs_err::write(&file, &with_test)?;
    let after_test = generate(&[])?;
    let diff = if is_copy {
        subject.changed_lines("-- fuzz")?
    } else {
        "no copy".to_owned()
    };
    fs_err::write(&file, format!("// A comment.\n{with_test}"))?;
    let after_comment = generate(&[])?;

    if bench.seconds > 0 {
        subject.run(bench.seconds)?;
    }
    subject.git("add fuzz")?;
    let files = subject.git("ls-files fuzz")?;
    let among = |folder: &str| files.lines().filter(|own| own.contains(folder)).count();
    Ok(format!(
        "{testing:.1} s | {very_first} | {whole} | {after_test} | {diff} | {after_comment} | {} | {} | {}",
        among("/fuzz_targets/"),
        files.lines().count() - among("/harnesses/") - among("/findings/"),
        subject.saved_inputs()?
    ))
}

/// A file's path, and its text with a fuzzed test twice.
fn with_copy_of_test(subject: &Subject, listed: &Value) -> Option<(std::path::PathBuf, String)> {
    let path = subject.dir.join(text(listed, "file"));
    let source = fs_err::read_to_string(&path).ok()?;
    let name = text(listed, "name").rsplit("::").next()?;
    let (before, after) = source.split_once(&format!("fn {name}() {{\n"))?;
    let indent = before.rsplit('\n').next()?;
    before.trim_end().strip_suffix("#[test]")?;
    let (body, rest) = after.split_once(&format!("\n{indent}}}\n"))?;
    let function = |name: &str| format!("fn {name}() {{\n{body}\n{indent}}}\n");
    let copy = function(&format!("{name}_again"));
    Some((
        path,
        format!("{before}{}#[test] {copy}{rest}", function(name)),
    ))
}

/// The same with a small test at its end, where macros or docs have made all the tests.
fn with_other_test(subject: &Subject, listed: &Value) -> Option<(std::path::PathBuf, String)> {
    let path = subject.dir.join(text(listed, "file"));
    let source = fs_err::read_to_string(&path).ok()?;
    Some((
        path,
        source + "#[test]\nfn added() {\n    assert!(1 < 2);\n}\n",
    ))
}

/// In seconds, of the programs that `work` starts and waits for.
fn processor_time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let of_children = || {
        let status = fs_err::read_to_string("/proc/self/stat")?;
        let (_, fields) = status.rsplit_once(") ").context("a name comes first")?;
        let user_and_system = fields.split(' ').skip(13).take(2);
        anyhow::Ok(
            user_and_system
                .map(str::parse::<f64>)
                .sum::<Result<f64, _>>()?,
        )
    };
    let before = of_children()?;
    work()?;
    Ok((of_children()? - before) / TICKS_A_SECOND)
}

/// Seconds, and the peak resident megabytes of the process itself.
pub fn measure(command: &mut Command) -> Result<(f64, u64)> {
    let started = Instant::now();
    let mut child = command.arg("--quiet").stdout(Stdio::null()).spawn()?;
    let mut peak_kb = 0;
    loop {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let reading = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .trim_end_matches("kB")
                .trim()
                .parse()
                .ok()
        });
        peak_kb = reading.unwrap_or(peak_kb);
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{command:?} failed");
            return Ok((started.elapsed().as_secs_f64(), peak_kb / 1024));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
