//! The `rivals` table: `run` against the targets that crates ship, under two engines.

use crate::baseline::Baseline;
use crate::engines::{Engine, Rival, has_afl};
use crate::search::lines;
use crate::subject::{Subject, succeed};
use crate::{Bench, heading, median};
use anyhow::Result;

/// A crate, its version, its features, and what packaging has taken out of its manifest.
pub const CRATES: &[[&str; 4]] = &[
    [
        "jaq-core",
        "2.2.1",
        "-",
        "[dev-dependencies.jaq-json]\nversion = \"=1.1.3\"\ndefault-features = false\nfeatures = [\"serde_json\"]\n\
         [patch.crates-io]\njaq-core.path = \".\"\n",
    ],
    ["lzma-rs", "0.3.0", "-", ""],
    ["hound", "3.5.1", "-", ""],
    ["rustc-demangle", "0.1.24", "std", ""],
    ["httparse", "1.10.1", "-", ""],
    ["url", "2.5.4", "-", ""],
];

pub fn generated<'a>(
    bench: &'a Bench,
    [name, version, features, lost]: [&str; 4],
) -> Result<Subject<'a>> {
    let subject = Subject::fetch(bench, "rivals", name, version, features)?;
    let manifest = subject.dir.join("Cargo.toml");
    fs_err::write(&manifest, fs_err::read_to_string(&manifest)? + "\n" + lost)?;
    succeed(subject.unitfuzz("gen").args(&subject.features))?;
    Ok(subject)
}

pub fn table(bench: &Bench) {
    let (long, short) = (bench.seconds, bench.seconds.div_ceil(10));
    heading(&[
        "Crate",
        "Lines",
        "libFuzzer",
        "AFL++",
        "Seeds",
        &format!("`run`, {short} s"),
        &format!("`run`, {long} s"),
        "Only a rival's",
    ]);
    let chosen = CRATES.iter().filter(|[name, ..]| bench.wants(name));
    bench.in_parallel(chosen.collect(), |&listed| {
        let subject = generated(bench, listed)?;
        let seeds = subject.corpus()?;
        let baseline = Baseline::build(&subject, listed[0])?;
        let rival = Rival::prepare(&subject, &baseline)?;
        let [all, _, by_seeds] = lines(&subject)?;
        let mut only_theirs = crate::coverage::Lines::new();
        let mut theirs = |engine| {
            let count = median(|seed| {
                rival.fuzz(engine, long, seed)?;
                let reached = &baseline.lines()? & &all;
                only_theirs.extend(reached.iter().cloned());
                Ok(reached.len())
            });
            count.map(|count| count.to_string())
        };
        let libfuzzer = theirs(Engine::LibFuzzer)?;
        let afl = if has_afl() {
            theirs(Engine::Afl)?
        } else {
            "not installed".to_owned()
        };
        let mut ours = |seconds| {
            median(|seed| {
                subject.reset_corpus(&seeds)?;
                subject.search(seconds, seed, &["--sanitizer=none"], "")?;
                let [.., reached] = lines(&subject)?;
                only_theirs.retain(|line| !reached.contains(line));
                Ok(reached.len())
            })
        };
        let (early, late) = (ours(short)?, ours(long)?);
        subject.list_lines("missed", &only_theirs)?;
        let (all, by_seeds, missed) = (all.len(), by_seeds.len(), only_theirs.len());
        Ok(format!(
            "| {} | {all} | {libfuzzer} | {afl} | {by_seeds} | {early} | {late} | {missed} |",
            listed[0]
        ))
    });
}
