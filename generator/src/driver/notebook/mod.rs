//! What earlier `gen`s have learnt from cargo, the tests and replays. Each page is filed under the
//! code that it depends on, so a change to one test binary leaves the pages of the others.

mod digests;

use crate::driver::fingerprint::Fingerprint;
use crate::driver::scratch::Scratch;
use crate::store::files::{paths_in, write_if_changed};
use crate::store::project::Project;
use anyhow::Result;
use digests::Digests;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

/// Without this file the pages are from a `gen` that failed, and the user may have mended the cause.
const COMPLETE: &str = "complete";

/// Whether a `gen` may go by what earlier ones have learnt.
#[derive(Clone, Copy, PartialEq)]
pub enum Recall {
    Allowed,
    Forbidden,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(String);

pub struct Notebook {
    folder: PathBuf,
    digests: Digests,
    used: RefCell<BTreeSet<Key>>,
}

impl Notebook {
    /// The copy must have its lockfile, and no edits yet.
    pub fn open(
        project: &Project,
        sources: &Fingerprint,
        scratch: &Scratch,
        recall: Recall,
    ) -> Result<Notebook> {
        let folder = project.work_file("notebook");
        let was_complete = std::fs::remove_file(folder.join(COMPLETE)).is_ok();
        if !was_complete || recall == Recall::Forbidden {
            paths_in(&folder).try_for_each(fs_err::remove_file)?;
        }
        fs_err::create_dir_all(&folder)?;
        Ok(Notebook {
            folder,
            digests: Digests::of(project, sources, scratch),
            used: RefCell::default(),
        })
    }

    /// For what depends on no test.
    pub fn key(&self, subject: impl Debug) -> Key {
        let text = format!("{} {subject:?}", self.digests.shared);
        Key(crate::model::sha1(text.as_bytes()))
    }

    /// For what also depends on the tests of the binary with this root in the copy.
    pub fn key_of_tests(&self, root: &Path, subject: impl Debug) -> Key {
        self.key((root, self.digests.by_root.get(root), subject))
    }

    /// A file that lasts as long as the page.
    pub fn attachment(&self, key: &Key) -> PathBuf {
        self.used.borrow_mut().insert(key.clone());
        self.folder.join(&key.0)
    }

    fn page(&self, key: &Key) -> PathBuf {
        self.attachment(key).with_extension("json")
    }

    pub fn read<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.page(key)).ok()?).ok()
    }

    pub fn write(&self, key: &Key, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_vec(value)?;
        Ok(write_if_changed(&self.page(key), &json)?)
    }

    pub fn recall_or<T: Serialize + DeserializeOwned>(
        &self,
        key: &Key,
        find_out: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(value) = self.read(key) {
            return Ok(value);
        }
        let value = find_out()?;
        self.write(key, &value)?;
        Ok(value)
    }

    /// Keeps the pages that this `gen` has used, for the next.
    pub fn close(&self) -> Result<()> {
        for path in paths_in(&self.folder) {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            if !self.used.borrow().contains(&Key(name.into_owned())) {
                fs_err::remove_file(&path)?;
            }
        }
        Ok(fs_err::write(self.folder.join(COMPLETE), "")?)
    }
}
