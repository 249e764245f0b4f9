//! The `solve` and `puzzles` tables.

use crate::search::lines;
use crate::subject::{Subject, succeed, text};
use crate::{Bench, heading};
use anyhow::{Context, Result};
use serde_json::Value;

pub fn table(bench: &Bench) {
    heading(&[
        "Crate",
        "Answers",
        "As intended",
        "Slowdown",
        "Concrete, per run",
        "Seeds",
        "`solve`",
        "`run --no-solve`",
        "`run --solve`",
    ]);
    bench.in_parallel(bench.listed_and_other_crates(), |row| {
        let subject = Subject::fetch(bench, "solve", row[0], row[1], row[2])?;
        succeed(subject.unitfuzz("gen").args(&subject.features))?;
        let seeds = subject.corpus()?;
        let by_seeds = lines(&subject)?[2].len();
        let from_seeds = |command: &str, flags: &[&str]| {
            subject.reset_corpus(&seeds)?;
            anyhow::Ok((subject.seek(command, bench.seconds, 1, flags, "")?, lines(&subject)?[2].len()))
        };
        let ((printed, solved), (_, fuzzed), (_, both)) =
            (from_seeds("solve", &[])?, from_seeds("run", &["--no-solve"])?, from_seeds("run", &["--solve"])?);
        let tally = printed.iter().find(|line| line["reason"] == "solve").context("`solve` prints its tally")?;
        let ratio =
            |part: &str, whole: &str| tally[part].as_f64().unwrap_or(0.0) / tally[whole].as_f64().unwrap_or(0.0);
        Ok(format!(
            "| {} | {} | {:.0}% | {:.0}× | {:.1} | {by_seeds} | {solved} | {fuzzed} | {both} ({:+}) |",
            row[0],
            tally["answers"],
            100.0 * ratio("intended", "answers"),
            ratio("traced_seconds", "ordinary_seconds"),
            ratio("concretised", "runs"),
            both as i64 - fuzzed as i64
        ))
    });
}

/// When each puzzle falls, to fuzzing and to solving.
pub fn puzzles(bench: &Bench) -> Result<()> {
    let findings = |command: &str, flags: &[&str]| {
        let mut lines = Subject::copy(bench, "solve", "examples/puzzles")?.seek(
            command,
            bench.seconds,
            1,
            flags,
            "",
        )?;
        lines.retain(|line| line["reason"] == "finding" && line["rank"] != "expected");
        anyhow::Ok(lines)
    };
    let found = [findings("run", &["--no-solve"])?, findings("solve", &[])?];
    heading(&["Puzzle", "`run --no-solve`", "`solve`"]);
    let source = include_str!("../../examples/puzzles/src/lib.rs");
    for name in source
        .split("panic!(\"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
    {
        let [fuzzed, solved] = found.each_ref().map(|found: &Vec<Value>| {
            let finding = found
                .iter()
                .find(|finding| text(finding, "message") == name);
            finding.map_or("not found".to_owned(), |finding| {
                format!("{} s", finding["seconds"])
            })
        });
        println!("| `{name}` | {fuzzed} | {solved} |");
    }
    Ok(())
}
