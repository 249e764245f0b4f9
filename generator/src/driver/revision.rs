//! The workspace as a git commit has it. git works only in the scratch copy, and with an index of its own.

use super::scratch::{Edits, Scratch};
use crate::model::is_rust;
use crate::model::shared::source;
use crate::store::location;
use crate::store::project::Project;
use crate::sys::git;
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub struct Revision {
    /// By their paths in the copy, the files that it has otherwise, or not at all.
    pub differing: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

/// The full name of the commit.
pub fn find(project: &Project, name: &str) -> Result<String> {
    let commit = format!("{name}^{{commit}}");
    let mut command = git::command(&project.dir);
    let found = git::output(command.args(["rev-parse", "--verify", "--end-of-options", &commit]));
    let found = found.with_context(|| {
        format!("git does not know the commit `{name}`; in CI, fetch the whole history")
    })?;
    Ok(found.trim_end().to_owned())
}

impl Revision {
    /// Integration tests stay those of the working tree, since the cases are made from them.
    pub fn read(project: &Project, scratch: &Scratch, commit: &str) -> Result<Revision> {
        let workspace = &scratch.workspace_dir;
        let checkout = scratch.folder("revision");
        let prefix = git::output(git::command(workspace).args(["rev-parse", "--show-prefix"]))?;
        let with_own_index = |arguments: &[&str]| {
            let mut command = git::command(workspace);
            git::output(
                command
                    .env("GIT_INDEX_FILE", scratch.folder("index"))
                    .args(arguments),
            )
        };
        with_own_index(&["read-tree", commit])?;
        with_own_index(&[
            "checkout-index",
            "--all",
            &format!("--prefix={}/", checkout.display()),
        ])?;
        let root = checkout.join(prefix.trim_end_matches('\n'));
        let package = root.join(project.dir.strip_prefix(&project.workspace_dir)?);
        ensure!(
            package.join("Cargo.toml").exists(),
            "that commit has no package in this folder"
        );

        let mut files: BTreeMap<PathBuf, Option<Vec<u8>>> = BTreeMap::new();
        let listing = [
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ];
        let current = git::output(git::command(workspace).args(listing))?;
        let sources = current.split('\0').map(|own| workspace.join(own));
        files.extend(
            sources
                .filter(|path| is_rust(path) && path.is_file())
                .map(|path| (path, None)),
        );
        let entries = WalkDir::new(&root).into_iter();
        for entry in entries.filter_entry(|own| !location::is_ours(own.path())) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let path = workspace.join(entry.path().strip_prefix(&root)?);
                files.insert(path, Some(fs_err::read(entry.path())?));
            }
        }
        let (tests, stage) = (
            files_of_integration_tests(project, scratch),
            scratch.copy_of(&project.fuzz_dir),
        );
        files.retain(|path, bytes| {
            !tests.contains(path) && !path.starts_with(&stage) && std::fs::read(path).ok() != *bytes
        });
        fs_err::remove_dir_all(checkout)?;
        Ok(Revision { differing: files })
    }

    /// Until the result is dropped. `features` are those that the generated crate asks the package for.
    pub fn put_in(&self, scratch: &Scratch, features: &[String]) -> Result<Edits> {
        let mut files = self.differing.clone();
        for folder in [&scratch.workspace_dir, &scratch.package_dir] {
            let manifest = folder.join("Cargo.toml");
            files
                .entry(manifest.clone())
                .or_insert(std::fs::read(manifest).ok());
        }
        let edits = scratch.replace(files)?;
        scratch.adapt_manifests()?;
        scratch.edit_manifest(|manifest| declare(features, manifest))?;
        Ok(edits)
    }
}

/// A test may include a file of the library too, and that one has to change.
fn files_of_integration_tests(project: &Project, scratch: &Scratch) -> BTreeSet<PathBuf> {
    let files_of = |is_test: bool| {
        let targets = project
            .package
            .targets
            .iter()
            .filter(|own| own.is_test() == is_test);
        let walk = |root: &Path| source::walk(&scratch.copy_of(root), is_test).unwrap_or_default();
        BTreeSet::from_iter(
            targets
                .flat_map(|own| walk(own.src_path.as_std_path()))
                .map(|file| file.path),
        )
    };
    &files_of(true) - &files_of(false)
}

/// A feature that is new does nothing in the old code.
fn declare(features: &[String], manifest: &mut toml::Table) {
    let dependencies = manifest.get("dependencies").cloned();
    let is_optional = |name: &str| {
        dependencies
            .as_ref()
            .and_then(|own| own.get(name)?.get("optional"))
            .is_some()
    };
    if let toml::Value::Table(declared) = manifest
        .entry("features")
        .or_insert(toml::Table::new().into())
    {
        for feature in features.iter().filter(|own| !is_optional(own)) {
            declared
                .entry(feature)
                .or_insert(toml::value::Array::new().into());
        }
    }
}
