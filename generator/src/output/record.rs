//! cases.json: what each case id stands for, and which files `gen` wrote.

use super::{LOCKFILE, sha1};
use crate::emit::Files;
use crate::options::Selection;
use crate::shared::wire::{self, CaseId};
use crate::summary::{CaseSummary, Summary};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

pub const FILE: &str = "cases.json";
const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    #[serde(rename = "unitfuzz-format")]
    format: u32,
    pub selection: Selection,
    targets: BTreeMap<String, Vec<CaseRecord>>,
    /// The SHA-1 of each generated file.
    files: BTreeMap<PathBuf, String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct CaseRecord {
    id: String,
    name: String,
    /// Each as `name: layout`.
    fields: Vec<String>,
    seeds: BTreeSet<String>,
    /// No test has this shape any more, but the corpus still holds inputs of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    retired: bool,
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
        let damaged = || {
            format!("{} is damaged; restore it from version control, or delete it to start a new one", path.display())
        };
        let json: serde_json::Value = serde_json::from_str(&fs_err::read_to_string(&path)?).with_context(damaged)?;
        let format = json["unitfuzz-format"].as_u64().with_context(damaged)?;
        ensure!(
            format <= FORMAT.into(),
            "{} has format {format}, and this unitfuzz reads up to {FORMAT}; upgrade unitfuzz",
            path.display()
        );
        serde_json::from_value(json).with_context(damaged)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok((serde_json::to_string_pretty(self)? + "\n").into_bytes())
    }

    pub fn has_target(&self, target: &str) -> bool {
        !self.names(target).is_empty()
    }

    pub fn names(&self, target: &str) -> HashMap<CaseId, String> {
        let cases = self.targets.get(target).into_iter().flatten().filter(|case| !case.retired);
        cases.filter_map(|case| Some((case.id.parse().ok()?, case.name.clone()))).collect()
    }

    /// The files that `gen` wrote, and so may remove. None is outside the generated crate.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let seeds = self.targets.iter().flat_map(|(target, cases)| {
            cases.iter().flat_map(|case| &case.seeds).map(move |seed| Path::new("corpus").join(target).join(seed))
        });
        self.files
            .keys()
            .cloned()
            .chain(seeds)
            .filter(|path| path.components().all(|part| matches!(part, Component::Normal(_))))
    }

    pub fn was_edited(&self, fuzz_dir: &Path, path: &Path) -> bool {
        let on_disk = fs_err::read_to_string(fuzz_dir.join(path)).ok();
        self.files
            .get(path)
            .zip(on_disk)
            .is_some_and(|(written, text)| *written != sha1(text.replace("\r\n", "\n").as_bytes()))
    }

    /// The record of a new output.
    pub fn next(&self, fuzz_dir: &Path, files: &Files, summary: &Summary, selection: &Selection) -> Record {
        let mut targets: BTreeMap<String, Vec<CaseRecord>> = summary
            .targets
            .iter()
            .map(|target| (target.name.clone(), target.cases.iter().map(CaseRecord::from).collect()))
            .collect();
        for (target, old_cases) in &self.targets {
            let is_gone = |old: &&CaseRecord| {
                !targets.get(target).is_some_and(|cases| cases.iter().any(|case| case.id == old.id))
            };
            let gone: Vec<&CaseRecord> = old_cases.iter().filter(is_gone).collect();
            let seeds: BTreeSet<&String> = gone.iter().flat_map(|case| &case.seeds).collect();
            let corpus = std::fs::read_dir(fuzz_dir.join("corpus").join(target))
                .into_iter()
                .flatten()
                .flatten()
                .take_while(|_| !gone.is_empty());
            let found = corpus.filter(|entry| !seeds.contains(&entry.file_name().to_string_lossy().into_owned()));
            let in_use: BTreeSet<String> = found
                .filter_map(|entry| Some(wire::split(&std::fs::read(entry.path()).ok()?)?.0.to_string()))
                .collect();
            for case in gone.into_iter().filter(|case| in_use.contains(&case.id)) {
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
        Record { format: FORMAT, selection: selection.clone(), targets, files: hashed.collect() }
    }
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
