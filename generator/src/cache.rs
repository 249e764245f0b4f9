//! Remembers the last summary, for as long as neither the package nor the output changes.

use crate::options::Selection;
use crate::output::{self, Record};
use crate::project::Project;
use crate::summary::Summary;
use crate::{config, scratch};
use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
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

    pub fn digest(&self) -> String {
        self.0.hexdigest()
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
        Ok(whole.digest())
    }
}

/// What was written under this name, if that was with the same key.
pub fn read<T: DeserializeOwned>(project: &Project, name: &str, key: &str) -> Option<T> {
    let (stored_key, value): (String, T) =
        serde_json::from_slice(&std::fs::read(project.work_file(name)).ok()?).ok()?;
    (stored_key == key).then_some(value)
}

pub fn write(project: &Project, name: &str, key: &str, value: &impl Serialize) -> Result<()> {
    Ok(output::write_if_changed(&project.work_file(name), &serde_json::to_vec(&(key, value))?)?)
}

pub fn load(project: &Project, sources: &Fingerprint) -> Result<Option<Summary>> {
    Ok(read(project, FILE, &sources.with_output(project)?))
}

pub fn store(project: &Project, sources: &Fingerprint, summary: &Summary) -> Result<()> {
    write(project, FILE, &sources.with_output(project)?, summary)
}
