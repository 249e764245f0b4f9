//! The `history` table: one git repository that goes through a crate's releases.

use crate::search::lines;
use crate::subject::{Subject, succeed};
use crate::{Bench, heading, yes_or_no};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::path::PathBuf;

pub const CRATE: &str = "semver";
/// 1.0.8 is yanked.
pub const VERSIONS: [&str; 10] = [
    "1.0.0", "1.0.1", "1.0.2", "1.0.3", "1.0.4", "1.0.5", "1.0.6", "1.0.7", "1.0.9", "1.0.10",
];
/// It writes the first step, in format 1.
const FIRST_RELEASE: &str = "0e5ece3";
/// Each has a shape that no other test has.
const BRANCHES: [(&str, &str); 2] = [
    (
        "left",
        "assert!(semver::Prerelease::new(\"rc.1\").unwrap().len() > 1);",
    ),
    (
        "right",
        "assert!(semver::BuildMetadata::new(\"a1\").unwrap().is_ascii());",
    ),
];

type Inputs = BTreeSet<Vec<u8>>;

pub fn table(bench: &Bench) -> Result<()> {
    heading(&[
        "Release",
        "Its tests' diff",
        "Generated diff",
        "Inputs carried",
        "Migrated",
        "Lost",
        "Lines, carried",
    ]);
    let dir = bench.work_dir.join("history/repository");
    let _ = std::fs::remove_dir_all(&dir);
    fs_err::create_dir_all(&dir)?;
    let repository = Subject::at(bench, dir.clone());
    repository.git("init --initial-branch main")?;
    let first = Bench {
        unitfuzz: first_release(bench)?,
        ..bench.clone()
    };
    check_out(bench, &repository, VERSIONS[0])?;
    Subject::at(&first, dir).fuzz(bench.seconds)?;
    commit(&repository)?;
    let mut committed = inputs(&repository, "corpus")?;
    for version in &VERSIONS[1..] {
        check_out(bench, &repository, version)?;
        println!("| {version} | {} |", regenerate(&repository, &committed)?);
        repository.run(bench.seconds).context(*version)?;
        committed = commit_and_clone(&repository)?;
    }

    for (branch, body) in BRANCHES {
        repository.git(&format!("checkout -b {branch} main"))?;
        let tests = repository.dir.join("tests/test_identifier.rs");
        let test = format!("#[test]\nfn {branch}() {{\n    {body}\n}}\n");
        let old = fs_err::read_to_string(&tests)?;
        let at = if branch == BRANCHES[0].0 {
            old.find("#[test]")
        } else {
            None
        };
        let (before, after) = old.split_at(at.unwrap_or(old.len()));
        fs_err::write(tests, [before, &test, after].concat())?;
        repository.fuzz(bench.seconds)?;
        committed.extend(commit_and_clone(&repository)?);
    }
    let is_clean = repository
        .git(&format!("merge --no-commit {}", BRANCHES[0].0))
        .is_ok();
    println!(
        "| two branches | {} |",
        regenerate(&repository, &committed)?
    );
    println!("\nThey merge without a conflict: {}", yes_or_no(is_clean));
    Ok(())
}

fn first_release(bench: &Bench) -> Result<PathBuf> {
    let root = bench.work_dir.join(FIRST_RELEASE);
    let url = concat!("file://", env!("CARGO_MANIFEST_DIR"), "/..");
    let mut install = Subject::at(bench, bench.work_dir.clone()).command("cargo");
    install.args(["install", "unitfuzz", "--debug", "--locked", "--git", url]);
    succeed(install.args(["--rev", FIRST_RELEASE, "--root"]).arg(&root))?;
    Ok(root.join("bin/unitfuzz"))
}

fn check_out(bench: &Bench, repository: &Subject, version: &str) -> Result<()> {
    let release = Subject::fetch(bench, "history", CRATE, version, "-")?;
    repository.git("rm -rq --ignore-unmatch -- . :!fuzz")?;
    succeed(
        repository
            .command("cp")
            .arg("-r")
            .arg(release.dir.join("."))
            .arg("."),
    )
    .map(drop)
}

fn commit(repository: &Subject) -> Result<()> {
    repository.git("add --all")?;
    repository.git("commit -qm step").map(drop)
}

/// Leaves the corpus of a fresh clone, and returns that.
fn commit_and_clone(repository: &Subject) -> Result<Inputs> {
    repository.git("rm -rq --cached --ignore-unmatch fuzz/corpus fuzz/retired")?;
    commit(repository)?;
    repository.git("clean -Xdfq fuzz/corpus fuzz/retired")?;
    succeed(&mut repository.unitfuzz("gen"))?;
    inputs(repository, "corpus")
}

fn inputs(repository: &Subject, folder: &str) -> Result<Inputs> {
    Ok(repository.files_in(folder)?.into_values().collect())
}

/// The cells of a step. The working folder is filled afresh, so that only what is saved counts.
fn regenerate(repository: &Subject, before: &Inputs) -> Result<String> {
    succeed(&mut repository.unitfuzz("gen"))?;
    fs_err::remove_dir_all(repository.fuzz_dir().join("corpus"))?;
    let [all, _, reached] = lines(repository)?;
    repository.git("add --all")?;
    let own = repository.changed_lines("--cached -- tests")?;
    let generated = repository.changed_lines("--cached -- fuzz :!fuzz/corpus :!fuzz/corpora")?;
    let gone = before - &inputs(repository, "corpus")?;
    let lost = (&gone - &inputs(repository, "retired")?).len();
    Ok(format!(
        "{own} | {generated} | {} | {} | {lost} | {} of {}",
        before.len(),
        gone.len() - lost,
        reached.len(),
        all.len()
    ))
}
