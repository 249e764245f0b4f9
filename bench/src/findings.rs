//! The `findings` table: a row for each crate, then one for each bug and suspect.

use crate::subject::{Subject, succeed, text};
use crate::{Bench, heading, yes_or_no};
use anyhow::Result;
use serde_json::Value;

pub fn table(bench: &Bench) {
    heading(&["Crate", "Rank", "Place", "Message", "Fails as a plain test"]);
    bench.in_parallel(bench.listed_crates(), |row| {
        let subject = Subject::fetch(bench, "findings", row[0], row[1], row[2])?;
        let findings = subject.fuzz(bench.seconds)?;
        let (expected, others): (Vec<_>, Vec<_>) = findings.iter().partition(|finding| finding["rank"] == "expected");
        let mut lines = vec![format!("| {} | {} expected | | | |", row[0], expected.len())];
        for finding in others {
            let message = text(finding, "message").lines().next().unwrap_or_default().replace('|', "/");
            let reproduces = yes_or_no(reproduces(&subject, finding)?);
            lines.push(format!(
                "| {} | {} | {}:{} | {message} | {reproduces} |",
                row[0],
                text(finding, "rank"),
                text(finding, "file"),
                finding["line"]
            ));
        }
        Ok(lines.join("\n"))
    });
}

/// Adds the finding as a test, runs that, and takes it out again.
fn reproduces(subject: &Subject, finding: &Value) -> Result<bool> {
    let (before, id) = (subject.snapshot()?, text(finding, "id"));
    succeed(subject.unitfuzz("repro").args([id, "--write"]))?;
    let target =
        text(finding, "target").strip_prefix("test_").map_or("--lib".to_owned(), |name| format!("--test={name}"));
    let test = || {
        let mut command = subject.isolated("timeout");
        command.args(["60", "cargo", "test", &target]).args(&subject.features).arg(format!("finding_{id}"));
        command
    };
    let compiles = test().arg("--no-run").output()?.status.success();
    let fails = compiles && !test().output()?.status.success();
    before.iter().try_for_each(
        |(path, bytes)| if fs_err::read(path)? == *bytes { Ok(()) } else { fs_err::write(path, bytes) },
    )?;
    Ok(fails)
}
