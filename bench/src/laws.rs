//! The tables on laws and checks.

use crate::subject::{Subject, succeed, text};
use crate::{Bench, heading, median};
use anyhow::{Context, Result};
use serde_json::Value;

const WITHOUT_LAWS: &str = "[laws]\nequality = false\nhash = false\nborrow = false\norder = false\nclone = false\n\
    iterator = false\ndisplay = false\nserde = false\ntry-from = false\nassign = false\npairs = false\n";

/// An invariant for each of some crates. They are cheap, so what is measured is the cost of looking.
const INVARIANTS: [(&str, &str); 3] = [
    (
        "json",
        "fn is_plain(value: &json::JsonValue) -> bool { !value.is_null() || value.is_empty() }",
    ),
    (
        "semver",
        "fn is_plain(version: &semver::Version) -> bool { version.pre.is_empty() == version.pre.as_str().is_empty() }",
    ),
    (
        "slab",
        "fn fits<T>(slab: &slab::Slab<T>) -> bool { slab.len() <= slab.capacity() }",
    ),
];
const ITERATION_CHECK: &str =
    "fn is_quiet(iteration: &fuzz_rt::Iteration) -> bool { iteration.files_written.is_empty() }";

fn is_broken_law(line: &&Value) -> bool {
    line["reason"] == "finding" && line["kind"] == "law" && line["rank"] != "expected"
}

pub fn published_bugs(bench: &Bench) {
    heading(&["Crate", "Law", "Type", "Found after", "Rank", "Message"]);
    let rows = bench.rows(include_str!("../law-bugs.tsv"));
    bench.in_parallel(rows, |row| {
        let [name, version, _fixed_in, law, ty, _what, _source] = row[..] else {
            anyhow::bail!("a row has seven columns")
        };
        let findings =
            Subject::fetch(bench, "law-bugs", name, version, "-")?.fuzz(bench.seconds)?;
        let broken = findings.iter().filter(is_broken_law);
        let of_type = broken.filter(|own| text(own, "message").contains(&format!("::{ty}")));
        let cells = of_type.map(|found| {
            let sentence = text(found, "message").lines().next().unwrap_or_default();
            format!(
                "{} s | {} | {sentence}",
                found["seconds"],
                text(found, "rank")
            )
        });
        let mut cells = Vec::from_iter(cells);
        cells.extend(cells.is_empty().then(|| "NOT FOUND | |".to_owned()));
        let row = |cells| format!("| {name} {version} | {law} | `{ty}` | {cells} |");
        Ok(Vec::from_iter(cells.iter().map(row)).join("\n"))
    });
}

/// The findings, to be labelled. With `weighs`, also the runs a second as a share of those without laws.
pub fn current_crates(bench: &Bench, weighs: bool) {
    heading(&["Crate", "Calls of laws", "Runs a second", "Findings"]);
    let crates = bench.listed_and_other_crates();
    bench.in_parallel(crates, |row| {
        let subject = Subject::fetch(bench, "laws", row[0], row[1], row[2])?;
        let generate = || succeed(subject.unitfuzz("gen").args(&subject.features));
        generate()?;
        let harnesses = subject.files_in("harnesses/api")?.into_values();
        let code = String::from_utf8(harnesses.flatten().collect())?;
        let calls = code.matches(" laws::").count() + code.matches("(laws::").count();
        if calls == 0 {
            return Ok(format!("| {} | 0 | | |", row[0]));
        }
        let search = || subject.search(bench.seconds, 1, &["--api", "--sanitizer=none"], "");
        let lines = search()?;
        let mut share = String::new();
        if weighs {
            let with_laws = runs_a_second(&lines)?;
            fs_err::remove_dir_all(subject.fuzz_dir())?;
            fs_err::create_dir(subject.fuzz_dir())?;
            fs_err::write(subject.fuzz_dir().join("unitfuzz.toml"), WITHOUT_LAWS)?;
            generate()?;
            share = format!("{:.2}", with_laws / runs_a_second(&search()?)?);
        }
        let found = lines.iter().filter(is_broken_law).map(|own| {
            let message = text(own, "message").replace('\n', ", ");
            format!("{} {}: {message}", text(own, "id"), text(own, "rank"))
        });
        let found = Vec::from_iter(found).join("; ");
        Ok(format!("| {} | {calls} | {share} | {found} |", row[0]))
    });
}

/// The runs a second with a check, as a share of those without.
pub fn cost_of_checks(bench: &Bench) {
    heading(&[
        "Crate",
        "With an invariant",
        "With a check of each iteration",
    ]);
    bench.in_parallel(bench.listed_crates(), |row| {
        let invariant = INVARIANTS.iter().find(|(name, _)| *name == row[0]);
        let (_, invariant) = invariant.context("no invariant is written for this crate")?;
        let subject = Subject::fetch(bench, "checks", row[0], row[1], row[2])?;
        let speed = |checks: &str| {
            fs_err::create_dir_all(subject.fuzz_dir())?;
            fs_err::write(subject.fuzz_dir().join("checks.rs"), checks)?;
            succeed(subject.unitfuzz("gen").arg("--api").args(&subject.features))?;
            let seeds = subject.corpus()?;
            median(|seed| {
                let flags = ["--api", "--sanitizer=none"];
                let lines = subject.search(bench.seconds, seed, &flags, "");
                subject.reset_corpus(&seeds)?;
                runs_a_second(&lines?)
            })
        };
        let plain = speed("")?;
        let (looking, metering) = (speed(invariant)? / plain, speed(ITERATION_CHECK)? / plain);
        Ok(format!("| {} | {looking:.2} | {metering:.2} |", row[0]))
    });
}

fn runs_a_second(lines: &[Value]) -> Result<f64> {
    let search = lines.iter().find(|line| line["reason"] == "search");
    let rate = search.and_then(|own| Some(own["runs"].as_f64()? / own["seconds"].as_f64()?));
    rate.context("`run` prints a search line")
}
