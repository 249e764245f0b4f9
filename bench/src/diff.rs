//! The tables on `unitfuzz diff`.

use crate::subject::{Subject, json_lines, succeed, text};
use crate::{Bench, heading, history};
use anyhow::{Result, ensure};
use serde_json::Value;

const STRSIM: [&str; 10] = [
    "0.6.0", "0.7.0", "0.8.0", "0.9.0", "0.9.1", "0.9.2", "0.9.3", "0.10.0", "0.11.0", "0.11.1",
];
/// cargo-mutants takes every so-manyth mutant of each of these.
const MUTATED: [(&str, &str, usize); 3] = [
    ("bytesize", "2.0.1", 2),
    ("humantime", "2.2.0", 6),
    ("semver", "1.0.26", 6),
];

struct Comparison(Vec<Value>);

impl Comparison {
    /// What it prints is kept beside the crate, under `name`.
    fn run(bench: &Bench, subject: &Subject, commit: &str, name: &str) -> Result<Comparison> {
        let mut diff = subject.isolated(&bench.unitfuzz);
        diff.args(["diff", commit, "--message-format=json", "-j1", "--seed=1"]);
        let output = diff
            .arg(format!("--time={}s", bench.seconds))
            .args(&subject.features)
            .output()?;
        fs_err::write(
            subject.beside(name),
            [&output.stderr[..], &output.stdout].concat(),
        )?;
        ensure!(
            matches!(output.status.code(), Some(0 | 100)),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(Comparison(json_lines(&String::from_utf8(output.stdout)?)?))
    }

    fn lines(&self, reason: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |line| line["reason"] == reason)
    }

    /// The inputs, what was not compared, and the changes.
    fn cells(&self) -> String {
        let inputs: u64 = self
            .lines("diff")
            .filter_map(|own| own["inputs"].as_u64())
            .sum();
        let titles = self
            .lines("finding")
            .filter(|own| own["id"] == own["cause"])
            .filter_map(|own| text(own, "message").lines().next());
        format!(
            "{inputs} | {} | {}",
            self.lines("not-compared").count(),
            Vec::from_iter(titles).join("; ")
        )
    }
}

/// The crate becomes a repository, and its dependencies are fetched.
fn commit_first(subject: &Subject) -> Result<()> {
    let mut fetch = subject.command("cargo");
    succeed(fetch.arg("fetch"))?;
    subject.git("init")?;
    subject.git("add --all")?;
    subject.git("commit --message first").map(drop)
}

fn is_chosen(bench: &Bench, name: &str) -> bool {
    bench.crates.is_empty() || bench.crates.iter().any(|own| own == name)
}

pub fn with_itself(bench: &Bench) {
    heading(&["Crate", "Inputs", "Not compared", "Changes"]);
    let crates = bench.listed_and_other_crates();
    bench.in_parallel(crates, |row| {
        let subject = Subject::fetch(bench, "self-diff", row[0], row[1], row[2])?;
        commit_first(&subject)?;
        Ok(format!(
            "| {} | {} |",
            row[0],
            Comparison::run(bench, &subject, "HEAD", "log")?.cells()
        ))
    });
}

/// Every second release is the working tree for both of its neighbours, which halves the builds.
pub fn releases(bench: &Bench) -> Result<()> {
    heading(&[
        "Working tree",
        "Commit",
        "Inputs",
        "Not compared",
        "Changes",
    ]);
    for (name, versions) in [(history::CRATE, history::VERSIONS), ("strsim", STRSIM)] {
        if !is_chosen(bench, name) {
            continue;
        }
        for position in (1..versions.len()).step_by(2) {
            let fetch = |folder, version| Subject::fetch(bench, folder, name, version, "-");
            let tree = fetch("releases", versions[position])?;
            commit_first(&tree)?;
            for version in [position - 1, position + 1]
                .iter()
                .filter_map(|at| versions.get(*at))
            {
                let other = fetch("neighbours", version)?;
                commit_first(&other)?;
                succeed(tree.command("git").arg("fetch").arg(&other.dir))?;
                let comparison = Comparison::run(bench, &tree, "FETCH_HEAD", version);
                let cells =
                    comparison.map_or_else(|error| format!("failed: {error:#}"), |own| own.cells());
                println!("| {name} {} | {version} | {cells} |", versions[position]);
            }
        }
    }
    Ok(())
}

/// The mutant is the commit, so the search is guided by the original's coverage.
pub fn mutants(bench: &Bench) {
    heading(&[
        "Crate",
        "Missed by the tests",
        "Caught by `diff`",
        "The others",
    ]);
    let crates = MUTATED
        .into_iter()
        .filter(|(name, ..)| is_chosen(bench, name));
    bench.in_parallel(crates.collect(), |(name, version, step)| {
        let subject = Subject::fetch(bench, "mutants", name, version, "-")?;
        commit_first(&subject)?;
        let missed = missed_by_tests(&subject, step)?;
        let mut others = Vec::new();
        for (number, (title, patch)) in missed.iter().enumerate() {
            let file = title.split(':').next().unwrap_or_default();
            succeed(subject.command("patch").arg(file).arg(patch))?;
            subject.git("add --update")?;
            let tree = subject.git("write-tree")?;
            let mutant = subject.git(&format!("commit-tree {} -m mutant", tree.trim_end()))?;
            subject.git("reset --hard")?;
            let comparison =
                Comparison::run(bench, &subject, mutant.trim_end(), &number.to_string())?;
            others.extend(
                comparison
                    .lines("finding")
                    .next()
                    .is_none()
                    .then_some(title.as_str()),
            );
        }
        Ok(format!(
            "| {name} | {} | {} | {} |",
            missed.len(),
            missed.len() - others.len(),
            others.join("; ")
        ))
    });
}

/// The title and the patch of each.
fn missed_by_tests(subject: &Subject, step: usize) -> Result<Vec<(String, std::path::PathBuf)>> {
    let folder = subject.beside("mutants");
    let mut mutants = subject.isolated("cargo");
    mutants.args([
        "mutants",
        "--in-place",
        "--timeout=10",
        "--sharding=round-robin",
    ]);
    // Its status says whether any was missed.
    mutants
        .arg(format!("--shard=0/{step}"))
        .arg("--output")
        .arg(&folder)
        .output()?;
    let folder = folder.join("mutants.out");
    let all: Value = serde_json::from_slice(&fs_err::read(folder.join("outcomes.json"))?)?;
    let outcomes = all["outcomes"].as_array().into_iter().flatten();
    let missed = outcomes
        .filter(|own| own["summary"] == "MissedMutant")
        .map(|own| {
            (
                text(&own["scenario"]["Mutant"], "name").to_owned(),
                folder.join(text(own, "diff_path")),
            )
        });
    Ok(missed.collect())
}
