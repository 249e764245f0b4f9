//! cases.json: what each case id stands for, and which files `gen` wrote.

use super::migrate::layout;
use super::{LOCKFILE, sha1};
use crate::emit::Files;
use crate::options::Selection;
use crate::plan::Previous;
use crate::shared::wire::{self, CaseId, Shape};
use crate::summary::{CaseSummary, Summary};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

pub const FILE: &str = "cases.json";
const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    #[serde(rename = "unitfuzz-format")]
    format: u32,
    /// The first byte of the corpus's files. A record without it is of format 1.
    #[serde(rename = "corpus-format", default)]
    corpus_format: u8,
    pub selection: Selection,
    targets: BTreeMap<String, Vec<CaseRecord>>,
    /// The SHA-1 of each generated file.
    files: BTreeMap<PathBuf, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CaseRecord {
    pub id: String,
    pub name: String,
    /// Each as `name: layout`.
    pub fields: Vec<String>,
    pub seeds: BTreeSet<String>,
    /// No test has this shape any more, but there are still inputs of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    retired: bool,
}

/// An input of a case that is gone.
pub struct Orphan {
    pub target: String,
    pub name: PathBuf,
    pub case: CaseId,
    pub input: Vec<u8>,
}

impl CaseRecord {
    /// Each field's name and shape.
    pub fn layout(&self) -> Option<Vec<(&str, Shape)>> {
        self.fields
            .iter()
            .map(|field| field.split_once(": ").and_then(|(name, shape)| Some((name, layout::parse(shape)?))))
            .collect()
    }
}

impl Record {
    pub fn is_in(dir: &Path) -> bool {
        fs_err::read_to_string(dir.join(FILE)).is_ok_and(|text| text.contains("\"unitfuzz-format\""))
    }

    pub fn load(fuzz_dir: &Path) -> Result<Record> {
        let path = fuzz_dir.join(FILE);
        if !path.exists() {
            return Ok(Record::default());
        }
        let record: Record = super::read_versioned(&path, FORMAT, "delete it to start a new one")?;
        ensure!(
            record.corpus_format <= wire::FORMAT,
            "the corpus in {} has format {}, and this unitfuzz reads up to {}; upgrade unitfuzz",
            fuzz_dir.display(),
            record.corpus_format,
            wire::FORMAT
        );
        Ok(record)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok((serde_json::to_string_pretty(self)? + "\n").into_bytes())
    }

    pub fn has_target(&self, target: &str) -> bool {
        !self.names(target).is_empty()
    }

    pub fn cases(&self, target: &str) -> &[CaseRecord] {
        self.targets.get(target).map_or(&[], Vec::as_slice)
    }

    /// The target and name of each case that still has tests.
    pub fn live_cases(&self) -> impl Iterator<Item = (String, String)> {
        let all = self.targets.iter().flat_map(|(target, cases)| cases.iter().map(move |case| (target, case)));
        all.filter(|(_, case)| !case.retired).map(|(target, case)| (target.clone(), case.name.clone()))
    }

    /// The inputs in a folder that fuzzing found for cases that the summary does not have.
    pub fn orphans(&self, fuzz_dir: &Path, folder: &str, summary: &Summary) -> Vec<Orphan> {
        let mut orphans = Vec::new();
        for (target, cases) in &self.targets {
            let kept: BTreeSet<u64> =
                summary.target(target).iter().flat_map(|target| &target.cases).map(|case| case.id).collect();
            let is_gone = |id: CaseId| !kept.contains(&id.0);
            let seeds: BTreeSet<&str> = cases.iter().flat_map(|case| &case.seeds).map(String::as_str).collect();
            let has_losses = cases.iter().any(|case| case.id.parse().is_ok_and(is_gone));
            let entries = std::fs::read_dir(fuzz_dir.join(folder).join(target)).into_iter().flatten().flatten();
            let found = entries
                .take_while(|_| has_losses)
                .filter(|entry| !seeds.contains(&*entry.file_name().to_string_lossy()));
            orphans.extend(found.filter_map(|entry| {
                let input = std::fs::read(entry.path()).ok()?;
                let case = wire::split(&input).map(|(id, _)| id).filter(|id| is_gone(*id))?;
                Some(Orphan { target: target.clone(), name: entry.file_name().into(), case, input })
            }));
        }
        orphans
    }

    fn names(&self, target: &str) -> HashMap<CaseId, String> {
        let cases = self.cases(target).iter().filter(|case| !case.retired);
        cases.filter_map(|case| Some((case.id.parse().ok()?, case.name.clone()))).collect()
    }

    pub fn previous(&self, target: &str) -> Previous {
        let layout = |case: &CaseRecord| {
            Some((case.id.parse().ok()?, case.layout()?.into_iter().map(|(_, shape)| shape).collect()))
        };
        Previous { names: self.names(target), layouts: self.cases(target).iter().filter_map(layout).collect() }
    }

    /// The generated files, seeds apart.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.keys().filter(|path| is_inside(path)).cloned()
    }

    /// The seeds of the cases that `chosen` picks by target and id.
    pub fn seeds(&self, chosen: impl Fn(&str, &str) -> bool) -> BTreeSet<PathBuf> {
        let all = self.targets.iter().flat_map(|(target, cases)| cases.iter().map(move |case| (target, case)));
        all.filter(|(target, case)| chosen(target, &case.id))
            .flat_map(|(target, case)| case.seeds.iter().map(move |seed| Path::new("corpus").join(target).join(seed)))
            .filter(|path| is_inside(path))
            .collect()
    }

    /// What `gen` wrote and may remove. A seed stays as long as its case, because the fuzzer has kept
    /// no other input for what it reaches.
    pub fn removable(&self, summary: &Summary) -> impl Iterator<Item = PathBuf> {
        let is_gone = |target: &str, id: &str| {
            let mut cases = summary.target(target).into_iter().flat_map(|target| &target.cases);
            !cases.any(|case| id.parse() == Ok(CaseId(case.id)))
        };
        self.paths().chain(self.seeds(is_gone))
    }

    /// The generated files as they are on disk, seeds apart.
    pub fn read_files(&self, fuzz_dir: &Path) -> Result<Files> {
        self.files.keys().map(|path| Ok((path.clone(), fs_err::read_to_string(fuzz_dir.join(path))?))).collect()
    }

    pub fn was_edited(&self, fuzz_dir: &Path, path: &Path) -> bool {
        let on_disk = fs_err::read_to_string(fuzz_dir.join(path)).ok();
        self.files
            .get(path)
            .zip(on_disk)
            .is_some_and(|(written, text)| *written != sha1(text.replace("\r\n", "\n").as_bytes()))
    }

    /// The record of a new output. Of the cases that are gone, it keeps those that are `in_use`.
    pub fn next(
        &self,
        in_use: &BTreeSet<(String, CaseId)>,
        files: &Files,
        summary: &Summary,
        selection: &Selection,
    ) -> Record {
        let mut targets: BTreeMap<String, Vec<CaseRecord>> = summary
            .targets
            .iter()
            .map(|target| (target.name.clone(), target.cases.iter().map(CaseRecord::from).collect()))
            .collect();
        for (target, old_cases) in &self.targets {
            for case in
                old_cases.iter().filter(|case| case.id.parse().is_ok_and(|id| in_use.contains(&(target.clone(), id))))
            {
                targets.entry(target.clone()).or_default().push(CaseRecord {
                    seeds: BTreeSet::new(),
                    retired: true,
                    ..case.clone()
                });
            }
        }
        let hashed = files
            .iter()
            .filter(|(path, _)| path.as_os_str() != LOCKFILE)
            .map(|(path, text)| (path.clone(), sha1(text.as_bytes())));
        Record {
            format: FORMAT,
            corpus_format: wire::FORMAT,
            selection: selection.clone(),
            targets,
            files: hashed.collect(),
        }
    }
}

/// The record can be edited, and must not make `gen` remove a file outside the generated crate.
fn is_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}

impl From<&CaseSummary> for CaseRecord {
    fn from(case: &CaseSummary) -> CaseRecord {
        CaseRecord {
            id: CaseId(case.id).to_string(),
            name: case.name.clone(),
            fields: case
                .fields
                .iter()
                .zip(case.shapes())
                .map(|(field, shape)| format!("{}: {shape}", field.name))
                .collect(),
            seeds: case.seeds.iter().map(|seed| sha1(&seed.input)).collect(),
            retired: false,
        }
    }
}
