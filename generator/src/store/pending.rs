//! Where a search puts a target's failing inputs. They stay there until they are findings, so a
//! kill loses none.

use crate::model::finding::Candidate;
use crate::model::sha1;
use crate::model::shared::report::Problem;
use crate::store::files::{paths_in, write_if_changed};
use crate::store::project::Project;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Clone)]
pub struct Pending {
    pub dir: PathBuf,
}

impl Pending {
    pub fn of(project: &Project, target: &str) -> Pending {
        Pending {
            dir: project.work_file("pending").join(target),
        }
    }

    /// Oldest first.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs: Vec<PathBuf> = paths_in(&self.dir)
            .filter(|path| path.extension() == Some("input".as_ref()) || Death::of(path).is_some())
            .collect();
        inputs.sort_by_cached_key(|path| modified(path));
        inputs
    }

    /// Stores an input as the runtime does.
    pub fn add(&self, input: &[u8], problem: &Problem) -> Result<()> {
        let path = self.dir.join(sha1(input));
        let mut report = String::new();
        problem.write(&mut report);
        write_if_changed(&path.with_extension("report"), report.as_bytes())?;
        fs_err::write(&path, input)?;
        Ok(fs_err::rename(&path, path.with_extension("input"))?)
    }

    pub fn clear(&self) -> Result<()> {
        if self.dir.exists() {
            fs_err::remove_dir_all(&self.dir)?;
        }
        Ok(())
    }
}

/// Why libFuzzer died, as the name of the input that it saved tells.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Death {
    Crash,
    Timeout,
    OutOfMemory,
}

impl Death {
    pub fn of(path: &Path) -> Option<Death> {
        let (prefix, _) = path.file_name()?.to_str()?.split_once('-')?;
        match prefix {
            "crash" => Some(Death::Crash),
            "timeout" => Some(Death::Timeout),
            "oom" => Some(Death::OutOfMemory),
            _ => None,
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// `started` is when the search that left the input did.
pub fn read_candidate(path: &Path, started: SystemTime) -> Result<Candidate> {
    let report = std::fs::read_to_string(path.with_extension("report")).ok();
    let found_after = modified(path).and_then(|time| time.duration_since(started).ok());
    Ok(Candidate {
        input: fs_err::read(path)?,
        seen: report.and_then(|text| Problem::read(&text)),
        kind: None,
        seconds: found_after.unwrap_or_default().as_secs_f64(),
    })
}
