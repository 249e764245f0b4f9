//! Builds targets of the generated crate in the scratch copy, unless the same code was built before.

use crate::driver::notebook::Key;
use crate::driver::replay::{self, Journal, Program};
use crate::driver::scratch::Scratch;
use crate::driver::stage;
use crate::driver::suite::Suite;
use crate::model::Files;
use crate::store::lockfile::LOCKFILE;
use crate::sys::cargo::{Build, CompileError};
use crate::{console, emit};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

pub enum Built {
    Program(Program),
    /// At least one.
    Errors(Vec<CompileError>),
}

/// What the notebook has of one build. The executable is its attachment.
#[derive(Serialize, Deserialize)]
enum Page {
    Answers(BTreeMap<String, Vec<String>>),
    Errors(Vec<CompileError>),
}

pub struct Builds<'a> {
    suite: &'a Suite<'a>,
    scratch: &'a Scratch,
    /// The generated crate's folder in the scratch copy.
    pub stage: PathBuf,
    /// The one that the first build starts from.
    first_lockfile: Option<String>,
    journals: BTreeMap<Key, Journal>,
}

impl<'a> Builds<'a> {
    pub fn new(suite: &'a Suite<'a>, scratch: &'a Scratch) -> Self {
        Builds {
            suite,
            scratch,
            stage: scratch.copy_of(&suite.project.fuzz_dir),
            first_lockfile: None,
            journals: BTreeMap::new(),
        }
    }

    /// `files` are the crate's, without its inputs. The result has one for each of the `targets`.
    pub fn build(
        &mut self,
        krate: &emit::Crate,
        files: &Files,
        targets: &[&str],
    ) -> Result<Vec<Built>> {
        let (suite, stage) = (self.suite, self.stage.clone());
        stage::write(files, &stage)?;
        let write_inputs = |of: &[&str]| {
            let (path, text) = krate.inputs_for_checks(of);
            crate::store::files::write_if_changed(&stage.join(path), text.as_bytes())
        };
        if self.first_lockfile.is_none() {
            write_inputs(&[])?;
            self.prepare_first_build()?;
        }
        let keys = Vec::from_iter(targets.iter().map(|own| self.key(krate, files, own)));
        let mut all = Vec::from_iter(keys.iter().map(|key| self.recall(key)));
        let missing = Vec::from_iter((0..targets.len()).filter(|&at| all[at].is_none()));
        if !missing.is_empty() {
            let names = Vec::from_iter(missing.iter().map(|&at| targets[at]));
            write_inputs(&names)?;
            let target_dir = &self.scratch.target_dir;
            let build = replay::build_only(&suite.surroundings, &stage, target_dir, &names)?;
            for at in missing {
                self.note(&keys[at], targets[at], &build)?;
                all[at] = self.recall(&keys[at]);
            }
        }
        Ok(all.into_iter().flatten().collect())
    }

    fn prepare_first_build(&mut self) -> Result<()> {
        let (suite, scratch) = (self.suite, self.scratch);
        let tests_lockfile = scratch.workspace_dir.join(LOCKFILE);
        let surroundings = &suite.surroundings;
        surroundings.settle_dependencies(&self.stage, &tests_lockfile, &scratch.target_dir)?;
        self.first_lockfile = Some(self.lockfile().unwrap_or_default());
        stage::check_workspace(suite.project, scratch)
    }

    fn lockfile(&self) -> Option<String> {
        std::fs::read_to_string(self.stage.join(LOCKFILE)).ok()
    }

    fn key(&self, krate: &emit::Crate, files: &Files, target: &str) -> Key {
        let code = (
            target,
            emit::files_of_target(files, target),
            krate.inputs_for_checks(&[target]),
            &self.first_lockfile,
        );
        let notebook = &self.suite.notebook;
        match self.suite.binaries.iter().find(|own| own.name == target) {
            Some(binary) => notebook.key_of_tests(&binary.root, code),
            None => notebook.key(code),
        }
    }

    fn recall(&mut self, key: &Key) -> Option<Built> {
        let notebook = &self.suite.notebook;
        if !self.journals.contains_key(key) {
            match notebook.read(key)? {
                Page::Errors(errors) => return Some(Built::Errors(errors)),
                Page::Answers(earlier) => {
                    self.journals.insert(key.clone(), Journal::after(earlier))
                }
            };
        }
        Some(Built::Program(Program {
            journal: self.journals.get(key).cloned(),
            ..self.program(notebook.attachment(key))
        }))
    }

    /// It runs in the scratch copy, as the tests did.
    pub fn program(&self, executable: PathBuf) -> Program {
        Program {
            executable,
            working_dir: self.scratch.package_dir.clone(),
            environment: self.suite.runner.env.clone(),
            temp_dir: self.scratch.folder("tmp"),
            profile: None,
            trace: None,
            journal: None,
        }
    }

    fn note(&self, key: &Key, target: &str, build: &Build) -> Result<()> {
        let notebook = &self.suite.notebook;
        if let Some(executable) = replay::executable(build, target) {
            fs_err::copy(executable, notebook.attachment(key))?;
            return notebook.write(key, &Page::Answers(BTreeMap::new()));
        }
        let own = build.errors.iter().filter(|error| error.target == target);
        let errors: Vec<CompileError> = own.cloned().collect();
        ensure!(
            !errors.is_empty(),
            "the generated crate does not build, so nothing was written\n\n{}",
            self.scratch.explain(build)
        );
        for error in &errors {
            let text = self.scratch.in_terms_of_original(error.rendered.trim_end());
            console::detail("Adjusting", format_args!("{target} for {text}"));
        }
        notebook.write(key, &Page::Errors(errors))
    }

    /// Notes what the programs have answered. Returns the lockfile, if anything was to be built.
    pub fn finish(&self) -> Result<Option<String>> {
        for (key, journal) in &self.journals {
            let page = Page::Answers(journal.answers());
            self.suite.notebook.write(key, &page)?;
        }
        if self.first_lockfile.is_some() {
            // The last manifest may not have met cargo yet.
            let surroundings = &self.suite.surroundings;
            surroundings.resolves(&self.stage, &self.scratch.target_dir)?;
        }
        Ok(self.lockfile())
    }
}
