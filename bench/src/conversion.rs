//! The `gen` table. It runs one crate at a time, because it measures time.

use crate::subject::{Subject, json_lines, succeed, text};
use crate::{Bench, heading, yes_or_no};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub fn table(bench: &Bench) -> Result<()> {
    heading(&[
        "Crate",
        "Fuzzed",
        "Cases",
        "Seeds",
        "Builds",
        "Replays",
        "Unchanged",
        "Cold `cargo test`",
        "Cold `gen`",
        "Next `gen`",
        "Memory",
    ]);
    let (mut shares, mut reasons) = (Vec::new(), BTreeMap::<String, usize>::new());
    for row in bench.listed_crates() {
        let (name, version, features) = (row[0], row[1], row[2]);
        let cold_dir = bench.work_dir.join("cold");
        let empty_cold_dir = || if cold_dir.exists() { fs_err::remove_dir_all(&cold_dir) } else { Ok(()) };

        // A copy of its own, because `cargo test` writes a lockfile.
        let tested = Subject::fetch(bench, "tested", name, version, features)?;
        succeed(tested.command("cargo").arg("fetch"))?;
        empty_cold_dir()?;
        let started = Instant::now();
        tested
            .command("cargo")
            .args(["test", "--no-fail-fast"])
            .args(&tested.features)
            .env("CARGO_TARGET_DIR", &cold_dir)
            .output()?;
        let test_time = started.elapsed().as_secs_f64();

        let subject = Subject::fetch(bench, "gen", name, version, features)?;
        let before = subject.snapshot()?;
        empty_cold_dir()?;
        let generate = || measure(subject.unitfuzz("gen").args(&subject.features).env("CARGO_TARGET_DIR", &cold_dir));
        let ((cold_time, peak_mb), (next_time, _)) = (generate()?, generate()?);
        let lines = json_lines(&succeed(subject.unitfuzz("list").env("CARGO_TARGET_DIR", &cold_dir))?)?;
        let tests: Vec<_> = lines.iter().filter(|line| line["reason"] == "test" && line["kind"] != "doc").collect();
        let listed = row[3].parse::<usize>()? + row[4].parse::<usize>()?;
        ensure!(tests.len() == listed, "{name} has {listed} tests, and unitfuzz names {}", tests.len());
        let fuzzed = tests.iter().filter(|test| test["status"] == "fuzzed").count();
        tests
            .iter()
            .filter(|test| test["status"] != "fuzzed")
            .for_each(|test| *reasons.entry(text(test, "why").to_owned()).or_default() += 1);
        shares.push(100.0 * fuzzed as f64 / listed as f64);

        let fuzz_dir = if subject.dir.join("fuzz/unitfuzz").exists() { "fuzz/unitfuzz" } else { "fuzz" };
        let cargo_fuzz = |arguments: &[&str]| {
            succeed(
                subject.isolated("cargo").args(["fuzz", arguments[0], "--fuzz-dir", fuzz_dir]).args(&arguments[1..]),
            )
        };
        let builds = cargo_fuzz(&["build", "-s", "none"]).is_ok();
        let replays = cargo_fuzz(&["list"])?
            .lines()
            .all(|target| cargo_fuzz(&["run", "-s", "none", target, "--", "-runs=0"]).is_ok());
        let seeds = walkdir::WalkDir::new(subject.dir.join(fuzz_dir).join("corpus")).min_depth(2).into_iter().count();
        println!(
            "| {name} | {fuzzed} of {listed} ({:.0}%) | {} | {seeds} | {} | {} | {} | {test_time:.1} s | {cold_time:.1} s ({:.1}×) | {next_time:.1} s ({:.1}×) | {peak_mb} MB |",
            shares[shares.len() - 1],
            lines.iter().filter(|line| line["reason"] == "case").count(),
            yes_or_no(builds),
            yes_or_no(replays),
            yes_or_no(subject.snapshot()? == before),
            cold_time / test_time,
            next_time / test_time,
        );
    }
    println!("\nMean share: {:.1}%. Skipped: {reasons:?}", shares.iter().sum::<f64>() / shares.len() as f64);
    Ok(())
}

/// Seconds, and the peak resident megabytes of the process itself.
fn measure(command: &mut Command) -> Result<(f64, u64)> {
    let started = Instant::now();
    let mut child = command.arg("--quiet").stdout(Stdio::null()).spawn()?;
    let mut peak_kb = 0;
    loop {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let reading =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
        peak_kb = reading.unwrap_or(peak_kb);
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{command:?} failed");
            return Ok((started.elapsed().as_secs_f64(), peak_kb / 1024));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
