//! The `solve` and `puzzles` tables.

use crate::coverage::Lines;
use crate::search::lines;
use crate::subject::{Subject, succeed, text};
use crate::{Bench, heading, median};
use anyhow::Result;
use serde_json::Value;

pub fn table(bench: &Bench) {
    heading(&[
        "Crate",
        "Lines",
        "Seeds",
        "`run --no-solve`",
        "`run --solve`",
        "Only with",
        "Only without",
        "Answers",
        "As intended",
    ]);
    bench.in_parallel(bench.listed_and_other_crates(), |row| {
        let subject = Subject::fetch(bench, "solve", row[0], row[1], row[2])?;
        succeed(subject.unitfuzz("gen").args(&subject.features))?;
        let seeds = subject.corpus()?;
        let [all, _, by_seeds] = lines(&subject)?;
        let mut tallies = Vec::new();
        // The median, and the lines that any of the searches reaches.
        let mut from_seeds = |flag: &str| {
            let mut by_any = Lines::new();
            let count = median(|seed| {
                subject.reset_corpus(&seeds)?;
                let printed =
                    subject.search(bench.seconds, seed, &[flag, "--sanitizer=none"], "")?;
                tallies.extend(printed.into_iter().filter(|line| line["reason"] == "solve"));
                let [.., reached] = lines(&subject)?;
                by_any.extend(reached.iter().cloned());
                Ok(reached.len())
            })?;
            anyhow::Ok((count, by_any))
        };
        let (fuzzed, without) = from_seeds("--no-solve")?;
        let (solved, with) = from_seeds("--solve")?;
        let (only_with, only_without) = (&with - &without, &without - &with);
        subject.list_lines("solved", &only_with)?;
        subject.list_lines("missed", &(&all - &(&with | &without)))?;
        let total = |key: &str| {
            tallies
                .iter()
                .filter_map(|own| own[key].as_u64())
                .sum::<u64>()
        };
        Ok(format!(
            "| {} | {} | {} | {fuzzed} | {solved} | {} | {} | {} | {} |",
            row[0],
            all.len(),
            by_seeds.len(),
            only_with.len(),
            only_without.len(),
            total("answers"),
            total("intended"),
        ))
    });
}

/// When each puzzle falls, to fuzzing and to solving.
pub fn puzzles(bench: &Bench) -> Result<()> {
    let findings = |command: &str, flags: &[&str]| {
        let subject = Subject::copy(bench, "solve", "examples/puzzles")?;
        // The search has no network to fetch from.
        succeed(&mut subject.unitfuzz("gen"))?;
        let mut lines = subject.seek(command, bench.seconds, 1, flags, "")?;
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
