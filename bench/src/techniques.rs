//! The `techniques` table: the edges that one target reaches, and how many of them it owes to each technique.

use crate::subject::{Subject, succeed};
use crate::{Bench, heading, median};
use anyhow::{Context, Result};
use std::path::Path;
use std::time::{Duration, Instant};

/// A crate, its version, and the target that is fuzzed with the flag that chooses it.
const TARGETS: &[[&str; 4]] = &[
    [
        "evalexpr",
        "12.0.2",
        "test_integration",
        "--test=integration",
    ],
    ["yaml-rust", "0.4.5", "lib", "--lib"],
    ["url", "2.5.4", "test_unit", "--test=unit"],
    ["rustc-demangle", "0.1.24", "lib", "--lib"],
    ["hound", "3.5.1", "lib", "--lib"],
    ["simple_asn1", "0.6.3", "api", "--api"],
];
/// As `UNITFUZZ_WITHOUT` names them.
const TECHNIQUES: &[&str] = &[
    "queue",
    "operands",
    "dictionary",
    "outlines",
    "lengths",
    "crossover",
    "sharing",
];

pub fn table(bench: &Bench) {
    let names = Vec::from_iter(TECHNIQUES.iter().map(|own| format!("No `{own}`")));
    let columns = ["Crate", "Seeds", "All"]
        .into_iter()
        .chain(names.iter().map(String::as_str));
    heading(&Vec::from_iter(columns));
    let chosen = TARGETS.iter().filter(|[name, ..]| bench.wants(name));
    bench.in_parallel(chosen.collect(), |&[name, version, target, flag]| {
        let subject = Subject::fetch(bench, "techniques", name, version, "-")?;
        succeed(subject.unitfuzz("gen").arg(flag))?;
        let executable = subject.beside("target");
        fs_err::copy(subject.build_target(target)?, &executable)?;
        let seeds = subject.fuzz_dir().join("corpus").join(target);
        let edges = |without: &str, seconds| {
            median(|seed| fuzz(&subject, &executable, &seeds, without, seconds, seed))
        };
        let by_seeds = edges("mutation", bench.seconds)?;
        let all = edges("", bench.seconds)?;
        let mut row = format!("| {name} | {by_seeds} | {all} |");
        for technique in TECHNIQUES {
            row += &format!(" {:+} |", edges(technique, bench.seconds)? - all);
        }
        Ok(row)
    });
}

/// Returns libFuzzer's count of edges, which tells more apart than lines do. It starts again after each death.
fn fuzz(
    subject: &Subject,
    executable: &Path,
    seeds: &Path,
    without: &str,
    seconds: u64,
    mut seed: u64,
) -> Result<i64> {
    let folder = subject.beside("search");
    let _ = std::fs::remove_dir_all(&folder);
    fs_err::create_dir_all(folder.join("inputs"))?;
    let end = Instant::now() + Duration::from_secs(seconds);
    let mut edges = None;
    while let Some(left) = end
        .checked_duration_since(Instant::now())
        .filter(|own| own.as_millis() > 0)
    {
        let mut command = subject.isolated_for(left, executable);
        command
            .args([&folder.join("inputs"), seeds])
            .args([
                "-timeout=1",
                "-entropic=0",
                "-print_funcs=0",
                &format!("-seed={seed}"),
            ])
            .arg(format!("-artifact_prefix={}/", folder.display()))
            .env("UNITFUZZ_FINDINGS", &folder)
            .env("UNITFUZZ_WITHOUT", format!("depth,{without}"));
        let printed = String::from_utf8_lossy(&command.output()?.stderr).into_owned();
        let last = printed
            .rsplit_once(" cov: ")
            .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        edges = edges.max(last);
        seed += 100;
    }
    edges.context("libFuzzer prints its edges")
}
