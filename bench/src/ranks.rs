//! The `ranks` table: how well ranks agree with labels.tsv.

use crate::subject::{Subject, json_lines, text};
use crate::{Bench, findings, heading};
use anyhow::Result;
use serde_json::Value;
use std::collections::BTreeSet;

const PLAIN_SECONDS: u64 = 30;

pub fn table(bench: &Bench) {
    heading(&[
        "Crate",
        "Real bugs",
        "Real suspects",
        "Causes",
        "Unlabelled",
        "Real, and `expected`",
        "Lines of each call",
        "Reproducers that fail",
        "Targets that stop `cargo fuzz run`",
    ]);
    let crates = bench.listed_and_other_crates();
    bench.in_parallel(crates, |row| {
        let (name, version) = (row[0], row[1]);
        if bench.seconds == 0 {
            let dir = bench.work_dir.join(format!("ranks/{name}-{version}"));
            let stored = Subject::at(bench, dir)
                .unitfuzz("findings")
                .arg("--all")
                .output()?;
            let findings = json_lines(&String::from_utf8(stored.stdout)?)?;
            return Ok(format!("{} | |", scores(bench, name, &findings)));
        }
        let subject = Subject::fetch(bench, "ranks", name, version, row[2])?;
        let findings = subject.fuzz(bench.seconds)?;
        let trials = trials(&subject, &failing(&findings))?;
        Ok(format!("{} {trials}", scores(bench, name, &findings)))
    });
}

fn failing(findings: &[Value]) -> Vec<&Value> {
    let fails = |own: &&Value| matches!(text(own, "rank"), "bug" | "suspect");
    findings.iter().filter(fails).collect()
}

fn scores(bench: &Bench, name: &str, findings: &[Value]) -> String {
    let labels = bench.rows(include_str!("../labels.tsv"));
    let label = |finding: &Value| {
        let is_it = |row: &&Vec<&str>| row[..2] == [name, text(finding, "id")];
        labels.iter().find(is_it).map(|row| row[2])
    };
    let ranked = |rank| findings.iter().filter(move |own| own["rank"] == rank);
    let real = |rank| {
        ranked(rank)
            .filter(|own| label(own) == Some("real"))
            .count()
    };
    let share = |rank| format!("{} of {}", real(rank), ranked(rank).count());
    let failing = failing(findings);
    let causes = BTreeSet::from_iter(failing.iter().map(|own| text(own, "cause")));
    let unlabelled = failing.iter().filter(|own| label(own).is_none());
    let mut lengths = Vec::from_iter(failing.iter().map(|own| text(own, "calls").lines().count()));
    lengths.sort();
    format!(
        "| {name} | {} | {} | {} | {} | {} | {lengths:?} |",
        share("bug"),
        share("suspect"),
        causes.len(),
        unlabelled.count(),
        real("expected"),
    )
}

/// The last two columns, which need no labels.
fn trials(subject: &Subject, failing: &[&Value]) -> Result<String> {
    if failing.is_empty() {
        return Ok(format!("| {:?} |", stopping_targets(subject)?));
    }
    let outcomes = findings::reproducing(subject, failing)?;
    let reproduced = outcomes.iter().filter(|fails| **fails).count();
    Ok(format!("{reproduced} of {} | |", failing.len()))
}

/// Runs the executables that `run` has built, as cargo-fuzz would.
fn stopping_targets(subject: &Subject) -> Result<Vec<String>> {
    let mut stopping = Vec::new();
    for corpus in fs_err::read_dir(subject.fuzz_dir().join("corpus"))? {
        let corpus = corpus?;
        let target = corpus.file_name().to_string_lossy().into_owned();
        let mut run = subject.isolated("timeout");
        run.arg((PLAIN_SECONDS * 2).to_string())
            .arg(subject.fuzz_executable(&target)?)
            .arg(format!("-max_total_time={PLAIN_SECONDS}"))
            .arg(corpus.path());
        let output = run.output()?;
        if !output.status.success() {
            fs_err::write(subject.beside(&format!("{target}.log")), output.stderr)?;
            stopping.push(target);
        }
    }
    Ok(stopping)
}
