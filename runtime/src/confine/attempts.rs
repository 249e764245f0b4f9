//! Judges the effects that a harness attempts, as the wrappers of libc report them.

use super::scratch;
use crate::api::sort;
use crate::checks::iteration::note_effect;
use crate::report::{self, Kind};
use crate::stack::Stack;
use crate::{judge, rejection, sys, target};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

/// Makes an attempt a finding, unless the test itself made it.
pub fn note(attempt: String) {
    // A test does the same in every iteration, so the answer is kept.
    static TESTS_OWN: Mutex<BTreeSet<[usize; 32]>> = Mutex::new(BTreeSet::new());
    let tests_own = || TESTS_OWN.lock().unwrap_or_else(PoisonError::into_inner);

    rejection::because(|| format!("it {attempt}"));
    if !attempt.starts_with(report::UNEXPECTED_WRITE) {
        note_effect(|iteration| iteration.denied.push(attempt.clone()));
    }
    // A made-up path may name one of the links to the package, which are ours.
    if sort::is_in_call() && attempt.contains(target::current().sources.package_dir) {
        return;
    }
    let site = sys::stack::addresses();
    if tests_own().contains(&site) {
        return;
    }
    let stack = Stack::capture(target::current().sources);
    if stack.is_the_tests_own() {
        tests_own().insert(site);
    } else {
        judge::note(Kind::Effect, attempt, || stack);
    }
}

/// Why the file that a path leads to may not be written, if it may not.
pub fn writing(path: &Path) -> Option<String> {
    scratch::unlink_from_package(&entry(path));
    let resolved = path.canonicalize().unwrap_or_else(|_| entry(path));
    outside(&resolved)
}

/// The same for the path's own entry in its folder, which may be a link.
pub fn changing(path: &Path) -> Option<String> {
    outside(&entry(path))
}

/// Resolves the links among the folders that exist above a path.
fn entry(path: &Path) -> PathBuf {
    let resolved = |folder: &Path| {
        Some(
            folder
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(folder).ok()?),
        )
    };
    path.ancestors()
        .skip(1)
        .find_map(resolved)
        .unwrap_or_else(|| path.to_owned())
}

fn outside(path: &Path) -> Option<String> {
    note_effect(|iteration| iteration.files_written.push(path.to_owned()));
    let is_inside = scratch::claim(path);
    if is_inside && !scratch::WRITES_EXPECTED.load(Relaxed) {
        note(format!(
            "{}: {}",
            report::UNEXPECTED_WRITE,
            path.file_name().unwrap_or_default().to_string_lossy()
        ));
    }
    let allowed = is_inside || path == Path::new("/dev/null");
    (!allowed).then(|| {
        format!(
            "tried to write outside the scratch folder: {}",
            path.display()
        )
    })
}
