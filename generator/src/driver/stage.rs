//! The generated crate inside the scratch copy, where it is built before the user sees it.

use crate::driver::scratch::Scratch;
use crate::model::Files;
use crate::store::output;
use crate::store::project::Project;
use crate::sys::process;
use anyhow::{Context, Result, bail};
use std::path::Path;
use walkdir::WalkDir;

pub fn write(files: &Files, stage: &Path) -> Result<()> {
    // A harness file of an earlier round would still be mounted.
    for entry in WalkDir::new(stage.join("harnesses")).into_iter().flatten() {
        let is_stale = !files.contains_key(entry.path().strip_prefix(stage)?);
        if is_stale && entry.file_type().is_file() {
            fs_err::remove_file(entry.path())?;
        }
    }
    for (path, text) in files {
        output::write_generated(stage, path, text.as_bytes())?;
    }
    Ok(())
}

/// A pattern among a workspace's members can take in the new folder, and break every cargo command.
pub fn check_workspace(project: &Project, scratch: &Scratch) -> Result<()> {
    let mut metadata = project.cargo.command();
    metadata.args(["metadata", "--no-deps", "--format-version=1"]);
    metadata.arg("--manifest-path");
    metadata.arg(scratch.workspace_dir.join("Cargo.toml"));
    if process::capture(&mut metadata, None)?.succeeded() {
        return Ok(());
    }
    let folder = project
        .fuzz_dir
        .strip_prefix(&project.workspace_dir)
        .context("a package is inside its workspace")?;
    bail!(
        "the `members` of the workspace would take in {folder:?}, and cargo would then refuse it; \
         add this to [workspace] in {} first:\n\n    exclude = [{folder:?}]",
        project.workspace_dir.join("Cargo.toml").display()
    )
}
