//! A copy of the workspace, in which sources are edited and tests run.

mod dates;

use crate::model::is_rust;
use crate::store::project::{Project, lock_folder, read_toml};
use crate::sys::cargo::Build;
use crate::sys::files::{copy_as_new, symlink};
use crate::sys::git::Repository;
use crate::sys::process;
use anyhow::Result;
use dates::Dates;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub struct Scratch {
    root: PathBuf,
    /// The copy's `/`.
    tree: PathBuf,
    pub workspace_dir: PathBuf,
    pub package_dir: PathBuf,
    pub target_dir: PathBuf,
    dates: Dates,
    _lock: std::fs::File,
}

/// Puts edited files back when dropped.
pub struct Edits(Vec<(PathBuf, Option<Vec<u8>>)>);

/// The files and folders of a workspace, without build output and fuzz crates.
pub fn sources(project: &Project) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> {
    let is_output = |path: &Path| {
        path.join("CACHEDIR.TAG").exists()
            || crate::store::location::is_ours(path)
            || [&project.fuzz_dir, &project.work_dir]
                .iter()
                .any(|own| *own == path)
    };
    let walk = WalkDir::new(&project.workspace_dir)
        .sort_by_file_name()
        .into_iter();
    walk.filter_entry(move |entry| {
        let is_top_level_junk =
            entry.depth() == 1 && (entry.file_name() == "target" || entry.file_name() == ".git");
        entry.depth() == 0
            || !(is_top_level_junk || (entry.file_type().is_dir() && is_output(entry.path())))
    })
}

impl Scratch {
    pub fn create(project: &Project) -> Result<Scratch> {
        Scratch::create_in(project, &project.work_dir)
    }

    /// It has the folder to itself for as long as it lives.
    pub fn create_in(project: &Project, folder: &Path) -> Result<Scratch> {
        let _lock = lock_folder(folder)?;
        let root = folder.canonicalize()?.join("scratch");
        remove(&root);
        let tree = root.join("tree");
        let copied = |path: &Path| tree.join(path.strip_prefix("/").unwrap_or(path));
        let workspace_dir = copied(&project.workspace_dir);
        let package_dir = copied(&project.dir);
        let mut scratch = Scratch {
            dates: Dates::new(root.with_file_name("dates.json")),
            target_dir: root.with_file_name("build"),
            root,
            tree: tree.clone(),
            workspace_dir,
            package_dir,
            _lock,
        };
        for entry in sources(project) {
            process::check_interrupt()?;
            match entry {
                Ok(entry) => {
                    // Dating a link would date what it points to.
                    if entry.file_type().is_file() || entry.file_type().is_dir() {
                        scratch.dates.add(entry.path(), copied(entry.path()));
                    }
                    copy(&entry, &copied(entry.path()), &project.workspace_dir)?;
                }
                // If the build needs what cannot be read, it will say so.
                Err(error) if error.depth() > 0 => {}
                Err(error) => return Err(error.into()),
            }
        }
        scratch.dates.restore()?;
        let repository = Repository::around(&project.workspace_dir);
        if let Some(repository) =
            repository.filter(|repository| project.workspace_dir.starts_with(&repository.top))
        {
            repository.copy_to(&copied(&repository.top).join(".git"))?;
        }
        // Links to everything around the workspace keep the paths that leave it right.
        for folder in project.workspace_dir.ancestors().skip(1) {
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                let _ = symlink(entry.path(), copied(&entry.path()));
            }
        }
        scratch.adapt_manifests()?;
        Ok(scratch)
    }

    pub fn adapt_manifests(&self) -> Result<()> {
        self.close_workspace()?;
        edit_toml(&self.package_dir, relax_lints_in)?;
        edit_toml(&self.workspace_dir, |manifest| {
            if let Some(toml::Value::Table(workspace)) = manifest.get_mut("workspace") {
                relax_lints_in(workspace);
            }
        })
    }

    /// Otherwise cargo could take the copy for a member of a workspace around the target folder.
    fn close_workspace(&self) -> Result<()> {
        let path = self.workspace_dir.join("Cargo.toml");
        let mut manifest = read_toml(&path)?;
        if !manifest.contains_key("workspace") {
            let entries = fs_err::read_dir(&self.workspace_dir)?
                .flatten()
                .filter(|entry| entry.path().is_dir());
            let folders: Vec<String> = entries
                .map(|entry| entry.file_name().to_string_lossy().into_owned())
                .collect();
            manifest.insert("workspace".into(), toml::toml! { exclude = folders }.into());
            fs_err::write(path, manifest.to_string())?;
        }
        Ok(())
    }

    /// Removes what the tests left in the package, so that harnesses meet it as the user has it.
    pub fn remove_litter(&self) -> Result<()> {
        let mut entries = WalkDir::new(&self.package_dir).into_iter();
        while let Some(Ok(entry)) = entries.next() {
            let is_the_users = self
                .original_of(entry.path())
                .is_some_and(|original| original.symlink_metadata().is_ok());
            if is_the_users || entry.file_name() == crate::store::lockfile::LOCKFILE {
                continue;
            } else if entry.file_type().is_dir() {
                entries.skip_current_dir();
                remove(entry.path());
            } else {
                fs_err::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    /// Where a path of the user's is in the copy.
    pub fn copy_of(&self, original: &Path) -> PathBuf {
        self.tree
            .join(original.strip_prefix("/").unwrap_or(original))
    }

    /// Lets builds read a folder that was left out of the copy.
    pub fn link(&self, original: &Path) -> Result<()> {
        let link = self.copy_of(original);
        fs_err::create_dir_all(link.with_file_name(""))?;
        Ok(symlink(original, link)?)
    }

    pub fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(copy.strip_prefix(&self.tree).ok()?))
    }

    /// Changes the copy of the package's manifest.
    pub fn edit_manifest(&self, edit: impl FnOnce(&mut toml::Table)) -> Result<()> {
        edit_toml(&self.package_dir, edit)
    }

    /// What went wrong in the compiler's or cargo's own words, naming the user's files.
    pub fn explain(&self, build: &Build) -> String {
        self.in_terms_of_original(&build.failure())
    }

    pub fn in_terms_of_original(&self, text: &str) -> String {
        text.replace(&*self.tree.to_string_lossy(), "")
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn edit(&self, files: BTreeMap<PathBuf, String>) -> Result<Edits> {
        let mut changed = BTreeMap::new();
        for (path, text) in files {
            if fs_err::read(&path)? != text.as_bytes() {
                changed.insert(path, Some(text.into_bytes()));
            }
        }
        self.replace(changed)
    }

    /// `None` removes a file. Those that are reached through a link to outside the copy are left alone.
    pub fn replace(&self, files: BTreeMap<PathBuf, Option<Vec<u8>>>) -> Result<Edits> {
        let mut edits = Edits(Vec::new());
        for (path, bytes) in files {
            let existing = path.ancestors().find(|own| own.symlink_metadata().is_ok());
            let resolved = existing.and_then(|own| own.canonicalize().ok());
            if resolved.is_some_and(|own| own.starts_with(&self.root)) && !path.is_dir() {
                edits.0.push((path.clone(), std::fs::read(&path).ok()));
                put(&path, bytes.as_deref())?;
            }
        }
        Ok(edits)
    }
}

fn put(path: &Path, bytes: Option<&[u8]>) -> std::io::Result<()> {
    let Some(bytes) = bytes else {
        return fs_err::remove_file(path);
    };
    fs_err::create_dir_all(path.with_file_name(""))?;
    fs_err::write(path, bytes)
}

fn edit_toml(dir: &Path, edit: impl FnOnce(&mut toml::Table)) -> Result<()> {
    let path = dir.join("Cargo.toml");
    let mut manifest = read_toml(&path)?;
    edit(&mut manifest);
    Ok(fs_err::write(path, manifest.to_string())?)
}

fn relax_lints_in(section: &mut toml::Table) {
    if let Some(lints) = section.get_mut("lints") {
        relax(lints);
    }
}

/// Added code cannot know the house rules. The rest of a table of lints stays, as the package's own
/// `deny(warnings)` may depend on it.
fn relax(lints: &mut toml::Value) {
    match lints {
        toml::Value::Table(table) => table.iter_mut().for_each(|(_, inner)| relax(inner)),
        toml::Value::String(level) if level == "deny" || level == "forbid" => {
            "allow".clone_into(level)
        }
        _ => {}
    }
}

fn copy(entry: &walkdir::DirEntry, to: &Path, workspace_dir: &Path) -> Result<()> {
    let from = entry.path();
    if entry.file_type().is_dir() {
        fs_err::create_dir_all(to)?;
    } else if entry.file_type().is_file() {
        // The copy must be writable, and if it has changed, newer than what cargo has built before.
        if let Ok(mut source) = std::fs::File::open(from) {
            copy_as_new(&mut source, to)?;
            if is_rust(from) {
                end_lines_as_rustc(to)?;
            }
        }
    } else if entry.file_type().is_symlink() {
        // A link that could lead back to the user's files becomes a copy of what it points to.
        let written = fs_err::read_link(from)?;
        let resolved = from.canonicalize().ok();
        match resolved.filter(|resolved| {
            !workspace_dir.starts_with(resolved)
                && (written.is_absolute() || !resolved.starts_with(workspace_dir))
        }) {
            Some(resolved) if !resolved.join("CACHEDIR.TAG").exists() => {
                for inner in WalkDir::new(&resolved)
                    .follow_links(true)
                    .into_iter()
                    .flatten()
                {
                    let place: PathBuf = to
                        .components()
                        .chain(inner.path().strip_prefix(&resolved)?.components())
                        .collect();
                    copy(&inner, &place, workspace_dir)?;
                }
            }
            _ => symlink(written, to)?,
        }
    }
    Ok(())
}

/// So that a checkout with CRLF gives the same cases and harnesses.
fn end_lines_as_rustc(source: &Path) -> Result<()> {
    match std::fs::read_to_string(source) {
        Ok(text) if text.contains("\r\n") => Ok(fs_err::write(source, text.replace("\r\n", "\n"))?),
        _ => Ok(()),
    }
}

fn remove(folder: &Path) {
    let _ = std::fs::remove_dir_all(folder);
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.dates.store();
        if std::env::var_os("UNITFUZZ_KEEP_SCRATCH").is_none() {
            remove(&self.root);
        }
    }
}

impl Drop for Edits {
    fn drop(&mut self) {
        for (path, original) in &self.0 {
            let _ = put(path, original.as_deref());
        }
    }
}
