//! corpora/: the inputs that are committed. `corpus/` is only libFuzzer's working folder.

mod notation;

use super::CasesFile;
use super::swap::Changes;
use crate::model::sha1;
use crate::model::shared::saved::{self, Entry};
use crate::model::shared::wire::{self, CaseId, Shape};
use crate::store::corpus;
use crate::store::files::{has_text, paths_in, write_if_changed};
use anyhow::{Result, anyhow};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub type Inputs = BTreeSet<Vec<u8>>;

/// By target.
#[derive(Default)]
pub struct SavedCorpus(BTreeMap<String, Inputs>);

/// A target without a file has none.
pub fn entries(fuzz_dir: &Path, target: &str) -> Result<Vec<Entry>> {
    let path = fuzz_dir.join(saved::path(target));
    if !path.exists() {
        return Ok(Vec::new());
    }
    let damaged = |line| {
        anyhow!(
            "{}:{line} is damaged; restore it from version control, or delete that line",
            path.display()
        )
    };
    let text = fs_err::read_to_string(&path)?;
    saved::entries(&text)
        .map(|entry| entry.map_err(damaged))
        .collect()
}

/// Gives the working folder the saved inputs that it lacks, as after a clone or a merge.
pub fn unpack(fuzz_dir: &Path) -> Result<()> {
    for (target, mut inputs) in SavedCorpus::of_text(fuzz_dir)?.0 {
        let folder = fuzz_dir.join("corpus").join(target);
        for (path, input) in corpus::files_in(&folder)? {
            // Migration reads a seed by its name.
            if path.ends_with(sha1(&input)) {
                inputs.remove(&input);
            }
        }
        for input in inputs {
            write_if_changed(&folder.join(sha1(&input)), &input)?;
        }
    }
    Ok(())
}

impl SavedCorpus {
    /// Before the record's format 2, the working folder was what was committed.
    pub fn load(fuzz_dir: &Path, record: &CasesFile) -> Result<SavedCorpus> {
        let mut all = SavedCorpus::of_text(fuzz_dir)?;
        if record.is_of_loose_corpus() {
            for folder in paths_in(&fuzz_dir.join("corpus")).filter(|own| own.is_dir()) {
                let target = folder.file_name().unwrap_or_default().to_string_lossy();
                let files = corpus::files_in(&folder)?.into_iter();
                all.of(&target).extend(files.map(|(_, input)| input));
            }
        }
        Ok(all)
    }

    pub fn of_text(fuzz_dir: &Path) -> Result<SavedCorpus> {
        let mut all = SavedCorpus::default();
        for path in paths_in(&fuzz_dir.join(saved::FOLDER)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if let Some(target) = name.strip_suffix(".txt") {
                let entries = entries(fuzz_dir, target)?.into_iter();
                all.of(target).extend(entries.map(|entry| entry.input));
            }
        }
        Ok(all)
    }

    pub fn of(&mut self, target: &str) -> &mut Inputs {
        self.0.entry(target.to_owned()).or_default()
    }

    /// Takes out the inputs that have these paths in the working folder.
    pub(super) fn remove(&mut self, paths: &BTreeSet<std::path::PathBuf>) {
        for (target, inputs) in &mut self.0 {
            let folder = Path::new("corpus").join(target);
            inputs.retain(|input| !paths.contains(&folder.join(sha1(input))));
        }
    }

    pub fn save(&self, fuzz_dir: &Path, record: &CasesFile) -> Result<()> {
        let mut changes = Changes::default();
        self.add_to(&mut changes, fuzz_dir, record);
        changes.apply_by_file(fuzz_dir)
    }

    /// Adds the files that differ from those on disk.
    pub(super) fn add_to(&self, changes: &mut Changes, fuzz_dir: &Path, record: &CasesFile) {
        for (target, inputs) in &self.0 {
            let path = saved::path(target);
            let text = text_of(target, inputs, record);
            if inputs.is_empty() {
                changes
                    .removed
                    .extend(fuzz_dir.join(&path).exists().then_some(path));
            } else if !has_text(&fuzz_dir.join(&path), &text) {
                changes.written.insert(path, text.into_bytes());
            }
        }
    }
}

/// The lines are sorted, so that branches seldom add theirs in one place.
fn text_of(target: &str, inputs: &Inputs, record: &CasesFile) -> String {
    let head =
        format!("# The corpus of the fuzz target `{target}`, an input a line. unitfuzz writes it.");
    let mut lines = BTreeSet::from([head]);
    let mut layouts: BTreeMap<CaseId, Option<Vec<Shape>>> = BTreeMap::new();
    for input in inputs {
        let known = wire::split(input).and_then(|(id, _)| Some((id, record.case(target, id)?)));
        let Some((id, case)) = known else {
            lines.insert(notation::line(input, false, None));
            continue;
        };
        let shapes = layouts.entry(id).or_insert_with(|| {
            let names = case
                .fields
                .iter()
                .filter_map(|field| field.split(':').next());
            let heading = format!("{id} # {}({})", case.name, Vec::from_iter(names).join(", "));
            lines.insert(heading.escape_debug().to_string());
            case.shapes()
        });
        let is_seed = case.seeds.contains(&sha1(input));
        lines.insert(notation::line(input, is_seed, shapes.as_deref()));
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
