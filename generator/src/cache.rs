//! Remembers the last summary, for as long as neither the package nor the output changes.

use crate::options::Selection;
use crate::output::{self, Record};
use crate::project::Project;
use crate::summary::Summary;
use crate::{config, scratch};
use anyhow::Result;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const FILE: &str = "summary.json";

/// The state of everything that `gen` reads.
pub struct Fingerprint(sha1_smol::Sha1);

impl Fingerprint {
    /// Take it before generating, so that an edit made meanwhile counts as a change.
    pub fn of_sources(project: &Project, selection: &Selection) -> Result<Fingerprint> {
        let mut fingerprint =
            Fingerprint(sha1_smol::Sha1::from(serde_json::to_string(selection)? + &project.cargo.rustc(&["-V"])?));
        let files = scratch::sources(project).flatten().filter(|entry| !entry.file_type().is_dir());
        files.for_each(|entry| fingerprint.add(entry.path()));
        fingerprint.add(&std::env::current_exe()?);
        Ok(fingerprint)
    }

    fn add(&mut self, path: &Path) {
        let state =
            path.metadata().map(|metadata| (metadata.len(), metadata.ctime(), metadata.ctime_nsec(), metadata.ino()));
        self.0.update(format!("{path:?} {:?}\n", state.ok()).as_bytes());
    }

    fn with_output(&self, project: &Project) -> Result<String> {
        let mut whole = Fingerprint(self.0.clone());
        let generated =
            Record::load(&project.fuzz_dir)?.paths().filter(|path| !path.starts_with("corpus")).collect::<Vec<_>>();
        generated
            .iter()
            .map(|path| path.as_path())
            .chain([Path::new(config::FILE)])
            .for_each(|path| whole.add(&project.fuzz_dir.join(path)));
        Ok(whole.0.hexdigest())
    }
}

pub fn load(project: &Project, sources: &Fingerprint) -> Result<Option<Summary>> {
    let stored = std::fs::read(project.work_file(FILE))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<(String, Summary)>(&bytes).ok());
    let current = sources.with_output(project)?;
    Ok(stored.filter(|(fingerprint, _)| *fingerprint == current).map(|(_, summary)| summary))
}

pub fn store(project: &Project, sources: &Fingerprint, summary: &Summary) -> Result<()> {
    Ok(output::write_if_changed(
        &project.work_file(FILE),
        &serde_json::to_vec(&(sources.with_output(project)?, summary))?,
    )?)
}
