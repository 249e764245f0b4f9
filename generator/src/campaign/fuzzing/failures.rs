//! Counts the places that fail during a search, before any is confirmed.

use super::fuzzer::Fuzzer;
use crate::model::shared::report::{Kind, Problem, stem};
use crate::model::shared::wire::CaseId;
use crate::store::pending::{Death, read_candidate};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// More deaths of one sort in one case are the same death, and each takes seconds to confirm.
const DEATHS_KEPT: usize = 3;

pub struct Failures<'a> {
    fuzzers: &'a [Fuzzer],
    /// The pending inputs that are counted, or that an earlier search left.
    seen: BTreeSet<PathBuf>,
    places: BTreeSet<String>,
    deaths: BTreeMap<(CaseId, Option<Death>), usize>,
}

impl<'a> Failures<'a> {
    pub fn new(fuzzers: &'a [Fuzzer]) -> Self {
        Failures {
            fuzzers,
            seen: pending_inputs(fuzzers).collect(),
            places: BTreeSet::new(),
            deaths: BTreeMap::new(),
        }
    }

    /// Removes the input if enough like it are kept.
    pub fn add_death(&mut self, case: CaseId, artifact: &Path) -> Result<()> {
        let deaths = self.deaths.entry((case, Death::of(artifact))).or_default();
        if self.seen.insert(artifact.to_owned()) {
            *deaths += 1;
            if *deaths > DEATHS_KEPT {
                fs_err::remove_file(artifact)?;
            }
        }
        Ok(())
    }

    /// One whose input stays, however many there are.
    pub fn add_kept_death(&mut self, case: CaseId) {
        self.deaths.entry((case, Some(Death::Crash))).or_default();
    }

    /// Reads what the targets have reported since the last call.
    pub fn count(&mut self) -> Result<usize> {
        for path in pending_inputs(self.fuzzers) {
            if Death::of(&path).is_some() || !self.seen.insert(path.clone()) {
                continue;
            }
            if let Some(problem) = read_candidate(&path, SystemTime::now())?.seen
                && problem.excuse.is_none()
            {
                self.places.insert(place(problem));
            }
        }
        Ok(self.places.len() + self.deaths.len())
    }
}

fn pending_inputs(fuzzers: &[Fuzzer]) -> impl Iterator<Item = PathBuf> {
    fuzzers.iter().flat_map(|fuzzer| fuzzer.pending.inputs())
}

fn place(problem: Problem) -> String {
    match problem.frames.first() {
        Some(frame) if problem.kind != Kind::Assertion => format!("{}:{}", frame.file, frame.line),
        _ if matches!(problem.kind, Kind::Unsound | Kind::Law | Kind::Check) => {
            stem(&problem.message).to_owned()
        }
        _ => problem.message,
    }
}
