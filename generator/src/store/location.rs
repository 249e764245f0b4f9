//! Where the generated crate goes, and how to know one.

use super::lockfile::LOCKFILE;
use crate::model::{checks, config};
use anyhow::{Context, Result};
use std::io;
use std::path::{Path, PathBuf};

pub const CASES_FILE: &str = "cases.json";

/// What may be left of a generated crate that was removed.
const LEFTOVERS: [&str; 5] = [config::FILE, checks::FILE, "target", "artifacts", LOCKFILE];

/// `fuzz`, or `fuzz/unitfuzz` where that holds someone else's work.
pub fn choose_dir(package_dir: &Path) -> Result<PathBuf> {
    let choices = [package_dir.join("fuzz"), package_dir.join("fuzz/unitfuzz")];
    let in_use = choices
        .iter()
        .find(|dir| is_ours(dir) || has_cases_file(dir));
    let chosen = in_use.or_else(|| choices.iter().find(|dir| is_free(dir)));
    chosen.cloned().with_context(|| {
        format!(
            "there is no room for the output: {} and {} are both taken; move one of them",
            choices[0].display(),
            choices[1].display()
        )
    })
}

pub fn is_ours(dir: &Path) -> bool {
    dir.join("fuzz_targets").is_dir() && mentions(&dir.join("Cargo.toml"), "\nunitfuzz = true")
}

pub fn has_cases_file(dir: &Path) -> bool {
    mentions(&dir.join(CASES_FILE), "\"unitfuzz-format\"")
}

fn is_free(dir: &Path) -> bool {
    let is_leftover =
        |entry: std::fs::DirEntry| LEFTOVERS.iter().any(|name| entry.file_name() == *name);
    match std::fs::read_dir(dir) {
        // The user has written settings there, and perhaps the files that those name.
        Ok(_) if dir.join(config::FILE).exists() && !dir.join("Cargo.toml").exists() => true,
        Ok(mut entries) => entries.all(|entry| entry.is_ok_and(is_leftover)),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// An edit may have left bytes in the file that are not UTF-8.
fn mentions(file: &Path, text: &str) -> bool {
    std::fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}
