//! Builds a crate with looks, and takes out what does not compile until the rest does.

use super::replay;
use super::scratch::Scratch;
use super::stage;
use super::surroundings::Surroundings;
use crate::console;
use crate::emit::{Line, Sacrifice, Watched};
use crate::sys::cargo::CompileError;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A type that is gone takes a round, then its calls do, and then the helpers' callers.
const MOST_ROUNDS: usize = 16;

pub struct Builder<'a> {
    pub surroundings: &'a Surroundings<'a>,
    pub scratch: &'a Scratch,
    /// The generated crate's folder in the scratch copy.
    pub stage: &'a Path,
    pub target_dir: &'a Path,
}

/// For each target that does not build, the compiler's words.
pub type Failures = BTreeMap<String, String>;

impl Builder<'_> {
    /// Each executable is put in `folder`, under the name of its target.
    pub fn build(
        &self,
        watched: &mut Watched,
        targets: &[&str],
        sacrifice: Sacrifice,
        folder: &Path,
    ) -> Result<Failures> {
        fs_err::create_dir_all(folder)?;
        let mut pending = targets.to_vec();
        let mut failures = Failures::new();
        for round in 1..=MOST_ROUNDS {
            if pending.is_empty() {
                break;
            }
            stage::write(&watched.files, self.stage)?;
            let build =
                replay::build_only(self.surroundings, self.stage, self.target_dir, &pending)?;
            for target in std::mem::take(&mut pending) {
                if let Some(executable) = replay::executable(&build, target) {
                    fs_err::copy(executable, folder.join(target))?;
                    continue;
                }
                let errors = Vec::from_iter(build.errors.iter().filter(|own| own.target == target));
                ensure!(!errors.is_empty(), "{}", self.scratch.explain(&build));
                let shown = |error: &CompileError| {
                    self.scratch.in_terms_of_original(error.rendered.trim_end())
                };
                for error in &errors {
                    console::detail("Adjusting", format_args!("{target} for {}", shown(error)));
                }
                if round < MOST_ROUNDS && self.mend(watched, &errors, sacrifice) {
                    pending.push(target);
                } else {
                    failures.insert(target.to_owned(), shown(errors[0]));
                }
            }
        }
        Ok(failures)
    }

    fn mend(&self, watched: &mut Watched, errors: &[&CompileError], sacrifice: Sacrifice) -> bool {
        // The build script names a harness file that it finds no module for.
        let is_named = |file: &&PathBuf| {
            let gone = format!("{} is gone", file.display());
            errors.iter().any(|error| error.message.contains(&gone))
        };
        if let Some(file) = watched.files.keys().find(is_named).cloned() {
            return watched.remove_file(&file);
        }
        let lines = |error: &&CompileError| -> Vec<Line> {
            let spans = error.spans.iter();
            spans
                .filter_map(|span| {
                    Some((
                        span.file.strip_prefix(self.stage).ok()?.to_owned(),
                        span.line,
                    ))
                })
                .collect()
        };
        watched.mend(&Vec::from_iter(errors.iter().map(lines)), sacrifice)
    }
}
