//! The `search` and `speed` tables: unitfuzz against conventional targets.

use crate::baseline::Baseline;
use crate::coverage::{self, Lines};
use crate::subject::{Subject, succeed};
use crate::throughput::{Pair, Race};
use crate::{Bench, heading, median};
use anyhow::{Context, Result};

const CRATES: &[(&str, &str, Pair)] = &[
    (
        "semver",
        "1.0.26",
        ("test_test_version", "Version", "semver_version"),
    ),
    ("shlex", "1.3.0", ("lib", "Split2", "shlex_split")),
    (
        "httparse",
        "1.10.1",
        ("lib", "RequestSimple", "httparse_request"),
    ),
    (
        "humantime",
        "2.2.0",
        ("lib", "ParseDuration", "humantime_duration"),
    ),
    ("json", "0.12.4", ("test_parse", "Parse", "json_parse")),
    ("url", "2.5.4", ("test_unit", "UrlParse", "url_parse")),
];

fn chosen(bench: &Bench) -> Vec<&'static (&'static str, &'static str, Pair)> {
    CRATES
        .iter()
        .filter(|(name, ..)| bench.wants(name))
        .collect()
}

fn generated<'a>(bench: &'a Bench, name: &str, version: &str) -> Result<Subject<'a>> {
    let subject = Subject::fetch(bench, "search", name, version, "-")?;
    succeed(&mut subject.unitfuzz("gen"))?;
    Ok(subject)
}

/// What `unitfuzz cov` says: the lines with code, those that the tests reach, and the corpus's.
pub fn lines(subject: &Subject) -> Result<[Lines; 3]> {
    lines_of_targets(subject, &[])
}

/// The same for the corpora that some flags choose.
pub fn lines_of_targets(subject: &Subject, flags: &[String]) -> Result<[Lines; 3]> {
    let file = subject.beside("lcov");
    succeed(subject.unitfuzz("cov").args(flags).arg("--lcov").arg(&file))?;
    let lcov = fs_err::read_to_string(file)?;
    let (tests, corpus) = lcov.split_at(
        lcov.find("TN:corpus")
            .context("the corpus has a part in the lcov file")?,
    );
    let reached = |lcov: &str| coverage::reached(lcov, |path| path.into());
    Ok([
        reached(&tests.replace(",0\n", ",1\n"))?,
        reached(tests)?,
        reached(corpus)?,
    ])
}

/// Our calls a second over the baseline's.
pub fn speed(bench: &Bench) {
    heading(&["Crate", "Cases in the target", "Same inputs", "Mutating"]);
    bench.in_parallel(chosen(bench), |&(name, version, pair)| {
        let subject = generated(bench, name, version)?;
        let baseline = Baseline::of(&subject, name)?;
        let race = Race::prepare(&subject, &baseline, pair)?;
        let same = median(|_| race.on_same_inputs())?;
        let mutating = median(|seed| race.with_mutation(seed))?;
        Ok(format!(
            "| {name} | {} | {same:.2} | {mutating:.2} |",
            race.cases
        ))
    });
}

pub fn table(bench: &Bench) {
    let long = bench.seconds;
    let short = bench.seconds.div_ceil(10);
    heading(&[
        "Crate",
        "Lines",
        "Tests",
        &format!("Baseline, {long} s"),
        "Tests and baseline",
        "Seeds",
        &format!("Corpus, {short} s"),
        &format!("Corpus, {long} s"),
    ]);
    bench.in_parallel(chosen(bench), |&(name, version, _)| {
        let subject = generated(bench, name, version)?;
        let seeds = subject.corpus()?;
        let baseline = Baseline::build(&subject, name)?;
        let [all, tests, by_seeds] = lines(&subject)?;
        let mut theirs = Vec::new();
        let alone = median(|seed| {
            baseline.fuzz(long, seed)?;
            theirs.push(&baseline.lines()? & &all);
            Ok(theirs[theirs.len() - 1].len())
        })?;
        let together = median(|seed| Ok(theirs[seed as usize - 1].union(&tests).count()))?;
        let ours = |seconds: u64| {
            median(|seed| {
                subject.reset_corpus(&seeds)?;
                subject.search(seconds, seed, &[], "")?;
                let [.., reached] = lines(&subject)?;
                subject.list_lines("missed", &(&(&theirs[0] | &tests) - &reached))?;
                Ok(reached.len())
            })
        };
        let all = all.len();
        let tests = tests.len();
        let by_seeds = by_seeds.len();
        let early = ours(short)?;
        let late = ours(long)?;
        Ok(format!(
            "| {name} | {all} | {tests} | {alone} | {together} | {by_seeds} | {early} | {late} |"
        ))
    });
}
