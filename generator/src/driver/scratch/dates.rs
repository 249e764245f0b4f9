//! Gives each file of the copy the date that it had in the last one, unless its original has
//! changed. So cargo builds again only what it would in the user's own folder.

use crate::sys::files::stamp;
use anyhow::Result;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// By the path of the copy: the state of its original, and its own date.
type Stored = BTreeMap<String, (String, SystemTime)>;

pub struct Dates {
    file: PathBuf,
    /// Each copy, with the state of its original before it was copied.
    copies: Vec<(PathBuf, String)>,
}

impl Dates {
    pub fn new(file: PathBuf) -> Dates {
        Dates {
            file,
            copies: Vec::new(),
        }
    }

    pub fn add(&mut self, original: &Path, copy: PathBuf) {
        self.copies.push((copy, format!("{:?}", stamp(original))));
    }

    /// The stored dates go, as a process that is killed could leave builds of edited files.
    pub fn restore(&self) -> Result<()> {
        let Ok(json) = std::fs::read(&self.file) else {
            return Ok(());
        };
        fs_err::remove_file(&self.file)?;
        let stored: Stored = serde_json::from_slice(&json).unwrap_or_default();
        for (copy, state) in &self.copies {
            if let Some((earlier, date)) = stored.get(&*copy.to_string_lossy())
                && earlier == state
                && let Ok(file) = File::open(copy)
            {
                file.set_modified(*date)?;
            }
        }
        Ok(())
    }

    pub fn store(&self) -> Result<()> {
        let dated = |(copy, state): &(PathBuf, String)| {
            let date = copy.metadata().ok()?.modified().ok()?;
            Some((copy.to_string_lossy().into_owned(), (state.clone(), date)))
        };
        let stored: Stored = self.copies.iter().filter_map(dated).collect();
        Ok(fs_err::write(&self.file, serde_json::to_vec(&stored)?)?)
    }
}
