//! Runs a probed copy of each test, to learn which pass and what their candidate inputs hold.

mod copies;

use crate::analyze::recording::{Log, MAX_FILE_SIZE, Marked, Recording, Recordings};
use crate::analyze::sources::{Test, TestId};
use crate::console;
use crate::driver::notebook::Key;
use crate::driver::runner::{Ending, Runner};
use crate::driver::scratch::Scratch;
use crate::driver::suite::{Binary, Suite};
use crate::model::TestKind;
use crate::model::reason::{Reason, Skip};
use crate::model::shared::source::normalize;
use crate::model::text::count;
use anyhow::Result;
use copies::ProbedCopies;
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const MAX_ROUNDS: usize = 5;

/// What each probed copy of one binary logged, or why it did not pass.
type Logs = BTreeMap<TestId, Result<Log, Skip>>;

/// Records the `wanted` tests of each binary of the suite.
pub fn record(suite: &Suite, wanted: &[Vec<TestId>], scratch: &Scratch) -> Result<Vec<Recordings>> {
    let each = || suite.binaries.iter().zip(wanted);
    let marked: Vec<_> = each().map(|(binary, tests)| mark(binary, tests)).collect();
    let keys: Vec<Key> = each()
        .map(|(binary, tests)| key_of(suite, binary, tests))
        .collect();
    let mut logs: Vec<Option<Logs>> = keys.iter().map(|key| suite.notebook.read(key)).collect();
    let is_pending = |&index: &usize| logs[index].is_none() && !marked[index].is_empty();
    let pending: Vec<usize> = (0..wanted.len()).filter(is_pending).collect();
    if !pending.is_empty() {
        let tests = pending.iter().map(|&index| wanted[index].len()).sum();
        console::status("Recording", count(tests, "test"));
    }
    for (index, own) in run_copies(suite, &marked, pending, scratch)? {
        suite.notebook.write(&keys[index], &own)?;
        logs[index] = Some(own);
    }

    let read_file = |path: &str| read_fixture(path, scratch);
    let mut all = Vec::new();
    for (((binary, tests), marked), logs) in each().zip(&marked).zip(logs) {
        let (krate, mut logs) = (&binary.krate, logs.unwrap_or_default());
        let recording = |&id: &TestId| {
            let log = logs.remove(&id).unwrap_or(Err(Reason::NoInputs.into()));
            let read = |log: Log| {
                Recording::new(krate, krate.test(id), marked[&id].clone(), &log, &read_file)
            };
            (id, log.map(read))
        };
        all.push(tests.iter().map(recording).collect());
    }
    Ok(all)
}

/// A test counts as it is now, since its helpers may have been brought in.
fn key_of(suite: &Suite, binary: &Binary, tests: &[TestId]) -> Key {
    let code = |&id: &TestId| {
        let function = &binary.krate.test(id).function.item;
        (id, function.to_token_stream().to_string())
    };
    let tests = Vec::from_iter(tests.iter().map(code));
    suite.notebook.key_of_tests(&binary.root, tests)
}

/// `pending` are positions of binaries, and so are the keys of the result.
fn run_copies(
    suite: &Suite,
    marked: &[BTreeMap<TestId, Marked>],
    mut pending: Vec<usize>,
    scratch: &Scratch,
) -> Result<BTreeMap<usize, Logs>> {
    let mut copies = Vec::new();
    for (binary, marked) in suite.binaries.iter().zip(marked) {
        let dir = scratch.folder("probed").join(&binary.name);
        copies.push(ProbedCopies::new(&binary.krate, dir, marked.iter()));
    }
    let mut all: BTreeMap<usize, Logs> = pending.iter().map(|&at| (at, Logs::new())).collect();
    while !pending.is_empty() {
        for (index, executable) in build_some(suite, &mut copies, &mut pending, scratch)? {
            let binary = &suite.binaries[index];
            let (tests, jobs) = copies[index].jobs(&binary.listed);
            let runs = suite.runner.run_all(&executable, &jobs)?;
            for (id, (ending, log)) in tests.into_iter().zip(runs) {
                let test = binary.krate.test(id);
                let log = match ending {
                    Ending::Passed => Ok(log),
                    Ending::Failed(why) => {
                        Err(whose_failure(binary, test, &executable, &suite.runner)?.because(why))
                    }
                    Ending::TimedOut => Err(Reason::Timeout.because(format!(
                        "it ran for over {}; allow more with --test-timeout",
                        humantime::format_duration(suite.runner.timeout)
                    ))),
                };
                all.entry(index).or_default().insert(id, log);
            }
        }
    }
    for (&index, logs) in &mut all {
        for (&id, error) in &copies[index].failed {
            logs.insert(id, Err(Reason::DoesNotCompile.because(error)));
        }
    }
    Ok(all)
}

/// Leaves out the tests that have nothing to record.
fn mark(binary: &Binary, tests: &[TestId]) -> BTreeMap<TestId, Marked> {
    let krate = &binary.krate;
    tests
        .iter()
        .map(|&id| (id, Marked::new(krate, &krate.test(id).function)))
        .filter(|(_, marked)| marked.may_have_inputs())
        .collect()
}

/// Builds as many of the pending binaries at once as need no different edits to one file.
fn build_some(
    suite: &Suite,
    copies: &mut [ProbedCopies],
    pending: &mut Vec<usize>,
    scratch: &Scratch,
) -> Result<Vec<(usize, PathBuf)>> {
    let mut edits: BTreeMap<PathBuf, String> = BTreeMap::new();
    let mut batch = BTreeSet::new();
    for &index in pending.iter() {
        let own = copies[index].mount(&suite.binaries[index].root)?;
        if own
            .iter()
            .all(|(path, text)| edits.get(path).is_none_or(|other| other == text))
        {
            edits.extend(own);
            batch.insert(index);
        }
    }
    pending.retain(|index| !batch.contains(index));
    let _restored_on_drop = scratch.edit(edits)?;
    let targets = Vec::from_iter(batch.iter().map(|&index| &suite.binaries[index].target));
    for round in 1.. {
        for &index in &batch {
            copies[index].write()?;
        }
        let build = suite.build_only(&targets, scratch)?;
        let mut built = Vec::new();
        let mut is_settled = true;
        for &index in &batch {
            if let Some(executable) = suite.binaries[index].executable_in(&build) {
                built.push((index, executable));
            } else if copies[index].back_off(&build.errors, round >= MAX_ROUNDS) {
                is_settled = false;
            } else {
                copies[index].give_up(&scratch.explain(&build));
            }
        }
        if is_settled {
            return Ok(built);
        }
    }
    unreachable!("each round takes out a probe or a copy")
}

/// If a copy fails, the test itself shows whose fault that is. A doc test is not in the binary.
fn whose_failure(
    binary: &Binary,
    test: &Test,
    executable: &Path,
    runner: &Runner,
) -> Result<Reason> {
    if binary.kind == TestKind::Doc {
        return Ok(Reason::Fails);
    }
    Ok(match runner.run(executable, &test.name)? {
        Ending::Passed => Reason::NotRepeatable,
        Ending::Failed(_) | Ending::TimedOut => Reason::Fails,
    })
}

/// Reads the user's own file: what a test made is no fixture, and nor is a file of the machine.
fn read_fixture(path: &str, scratch: &Scratch) -> Option<Vec<u8>> {
    let copy = normalize(&scratch.package_dir.join(path));
    if !copy.starts_with(&scratch.workspace_dir) {
        return None;
    }
    let original = scratch.original_of(&copy)?;
    let metadata = original.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_SIZE as u64 {
        return None;
    }
    std::fs::read(original).ok()
}
