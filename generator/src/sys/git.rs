//! Runs git, and gives the scratch copy a git repository, for build scripts and tests that ask git something.
//! It is a copy too, so that nothing they do reaches the user's. Only the objects are shared.

use crate::sys::files::symlink;
use crate::sys::process;
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use walkdir::WalkDir;

/// Too large to copy, and only read.
const LINKED: [&str; 2] = ["lfs", "modules"];
const LEFT_OUT: [&str; 5] = ["objects", "worktrees", "hooks", "commondir", "gitdir"];

pub struct Repository {
    pub top: PathBuf,
    /// It differs from `common_dir` in a linked worktree.
    git_dir: PathBuf,
    common_dir: PathBuf,
}

pub fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("--literal-pathspecs").current_dir(dir);
    git
}

pub fn output(git: &mut Command) -> Result<String> {
    let output = process::capture(git, None)?;
    ensure!(output.succeeded(), "{}", output.stderr.trim_end());
    Ok(output.stdout)
}

impl Repository {
    pub fn around(dir: &Path) -> Option<Repository> {
        let mut git = Command::new("git");
        git.args([
            "rev-parse",
            "--show-toplevel",
            "--absolute-git-dir",
            "--git-common-dir",
        ])
        .current_dir(dir);
        let output = process::capture(&mut git, None)
            .ok()
            .filter(process::Output::succeeded)?;
        let mut paths = output.stdout.lines().map(|line| dir.join(line));
        Some(Repository {
            top: paths.next()?,
            git_dir: paths.next()?,
            common_dir: paths.next()?,
        })
    }

    /// Makes `copy`, which is the `.git` of the copied tree.
    pub fn copy_to(&self, copy: &Path) -> Result<()> {
        for folder in [&self.common_dir, &self.git_dir] {
            let is_copied = |entry: &walkdir::DirEntry| {
                entry.depth() != 1
                    || !LINKED
                        .iter()
                        .chain(&LEFT_OUT)
                        .any(|name| entry.file_name() == *name)
            };
            for entry in WalkDir::new(folder)
                .into_iter()
                .filter_entry(is_copied)
                .flatten()
            {
                let place = copy.join(entry.path().strip_prefix(folder)?);
                if entry.file_type().is_dir() {
                    fs_err::create_dir_all(place)?;
                } else if entry.file_type().is_file() {
                    // git may be at work, and remove a file meanwhile.
                    let _ = std::fs::copy(entry.path(), place);
                }
            }
        }
        for name in LINKED
            .into_iter()
            .filter(|name| self.common_dir.join(name).exists())
        {
            symlink(self.common_dir.join(name), copy.join(name))?;
        }
        fs_err::create_dir_all(copy.join("objects/info"))?;
        fs_err::write(
            copy.join("objects/info/alternates"),
            self.common_dir
                .join("objects")
                .as_os_str()
                .as_encoded_bytes(),
        )?;
        // A submodule's names the user's files, and a worktree may be of a bare repository.
        for key in ["core.worktree", "core.bare"] {
            process::capture(
                Command::new("git")
                    .args(["config", "--file"])
                    .arg(copy.join("config"))
                    .args(["--unset", key]),
                None,
            )?;
        }
        Ok(())
    }
}
