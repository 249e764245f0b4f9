//! Carries the corpus and findings of cases that are gone over to the cases that took their place.

pub mod layout;
mod successors;

use super::{Record, sha1};
use crate::console::{self, count};
use crate::findings::{self, Finding};
use crate::shared::wire::{self, CaseId};
use crate::summary::Summary;
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use successors::Migration;

/// Where inputs go once they have been carried over.
const RETIRED: &str = "retired";

/// What is to be done. Paths are inside the generated crate.
#[derive(Default)]
pub struct Carried {
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// Corpus files that are among those under another path.
    pub moved: Vec<PathBuf>,
    pub findings: Vec<Finding>,
    /// The cases that are gone, and that some file is still an input of.
    pub in_use: BTreeSet<(String, CaseId)>,
    left_behind: usize,
}

impl Carried {
    pub fn plan(fuzz_dir: &Path, previous: &Record, summary: &Summary) -> Result<Carried> {
        let [orphans, retired] = ["corpus", RETIRED].map(|folder| previous.orphans(fuzz_dir, folder, summary));
        let found = findings::load_all(fuzz_dir)?;
        let case_of = |finding: &Finding| Some((finding.target.clone(), wire::split(&finding.input_bytes().ok()?)?.0));
        let mut in_use: BTreeSet<_> = orphans.iter().map(|orphan| (orphan.target.clone(), orphan.case)).collect();
        let wanted: BTreeSet<_> = found.iter().filter_map(case_of).chain(in_use.clone()).collect();
        let migration =
            Migration::plan(fuzz_dir, previous, summary, |target, id| wanted.contains(&(target.to_owned(), id)));
        in_use.extend(retired.into_iter().map(|orphan| (orphan.target, orphan.case)));
        let mut carried = Carried { in_use, ..Carried::default() };
        for orphan in orphans {
            let (corpus, inputs) =
                (Path::new("corpus").join(&orphan.target), migration.carry(&orphan.target, &orphan.input));
            if inputs.is_empty() {
                carried.left_behind += 1;
                continue;
            }
            carried.files.extend(inputs.into_iter().map(|(_, input)| (corpus.join(sha1(&input)), input)));
            carried.files.push((Path::new(RETIRED).join(&orphan.target).join(sha1(&orphan.input)), orphan.input));
            carried.moved.push(corpus.join(orphan.name));
        }
        for finding in found {
            let inputs = migration.carry(&finding.target, &finding.input_bytes()?);
            // Of several parts, the one that differs from the tests is the one that failed.
            let is_seed = |(case, input): &(&crate::summary::CaseSummary, Vec<u8>)| {
                case.seeds.iter().any(|seed| seed.input == *input)
            };
            if let Some((case, input)) = inputs.into_iter().min_by_key(is_seed) {
                carried.findings.push(Finding { case: case.name.clone(), input: hex::encode(input), ..finding });
            }
        }
        Ok(carried)
    }

    pub fn report(&self) {
        if !self.moved.is_empty() {
            let moved = count(self.moved.len(), "input");
            console::status("Migrated", format_args!("{moved} to changed cases; the originals are in {RETIRED}/"));
        }
        if self.left_behind > 0 {
            let left = count(self.left_behind, "input");
            console::warn(format_args!(
                "no case can take {left} of tests that are gone or changed; they stay in the corpus, and are not run"
            ));
        }
    }
}
