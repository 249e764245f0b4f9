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
        "Lines",
        "Seeds",
        "`run --no-solve`",
        "`run --solve`",
        "Only with",
        "Only without",
    ]);
    bench.in_parallel(bench.listed_and_other_crates(), |row| {
        let subject = Subject::fetch(bench, "solve", row[0], row[1], row[2])?;
        succeed(subject.unitfuzz("gen").args(&subject.features))?;
        let seeds = subject.corpus()?;
        let [all, _, by_seeds] = lines(&subject)?;
        let from_seeds = |flag: &str| {
            subject.reset_corpus(&seeds)?;
            let printed = subject.search(bench.seconds, 1, &[flag, "--sanitizer=none"], "")?;
            let [.., reached] = lines(&subject)?;
            anyhow::Ok((printed, reached))
        };
        let ((_, without), (printed, with)) = (from_seeds("--no-solve")?, from_seeds("--solve")?);
        subject.list_lines("solved", &(&with - &without))?;
        subject.list_lines("missed", &(&all - &(&with | &without)))?;
        let tally = printed.iter().find(|line| line["reason"] == "solve");
        let tally = tally.context("`run --solve` prints the solver's tally")?;
        let counts = [
            &all,
            &by_seeds,
            &without,
            &with,
            &(&with - &without),
            &(&without - &with),
        ];
        Ok(format!(
            "| {} | {} | {} | {} |",
            row[0],
            tally["answers"],
            tally["intended"],
            counts.map(|lines| lines.len().to_string()).join(" | ")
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
