//! The generated crate on disk: where it goes, and replacing it without losing anything.

mod migrate;
mod record;

pub use record::Record;

use crate::emit::Files;
use crate::options::Selection;
use crate::summary::Summary;
use crate::{config, findings, process};
use anyhow::{Context, Result, bail, ensure};
use migrate::Carried;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

/// cargo keeps this file up to date too, so a change to it is nobody's edit.
pub const LOCKFILE: &str = "Cargo.lock";

/// Reads a JSON file that says its format. `remedy` is for one that cannot be restored.
pub fn read_versioned<T: serde::de::DeserializeOwned>(path: &Path, newest: u32, remedy: &str) -> Result<T> {
    let damaged = || format!("{} is damaged; restore it from version control, or {remedy}", path.display());
    let json: serde_json::Value = serde_json::from_str(&fs_err::read_to_string(path)?).with_context(damaged)?;
    let format = json["unitfuzz-format"].as_u64().with_context(damaged)?;
    ensure!(
        format <= newest.into(),
        "{} has format {format}, and this unitfuzz reads up to {newest}; upgrade unitfuzz",
        path.display()
    );
    serde_json::from_value(json).with_context(damaged)
}

/// The name that libFuzzer gives an input.
pub fn sha1(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).hexdigest()
}

pub fn is_ours(dir: &Path) -> bool {
    dir.join("fuzz_targets").is_dir()
        && fs_err::read_to_string(dir.join("Cargo.toml")).is_ok_and(|manifest| manifest.contains("\nunitfuzz = true"))
}

/// `fuzz`, or `fuzz/unitfuzz` where that holds someone else's work.
pub fn choose_dir(package_dir: &Path) -> Result<PathBuf> {
    let choices = [package_dir.join("fuzz"), package_dir.join("fuzz/unitfuzz")];
    let is_leftover = |entry: io::Result<std::fs::DirEntry>| {
        entry.is_ok_and(|entry| {
            [config::FILE, "target", "artifacts", LOCKFILE].iter().any(|name| entry.file_name() == *name)
        })
    };
    let is_free = |dir: &&PathBuf| {
        std::fs::read_dir(dir)
            .map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |mut entries| entries.all(is_leftover))
    };
    let has_record = |dir: &&PathBuf| is_ours(dir) || Record::is_in(dir);
    let chosen = choices.iter().find(has_record).or_else(|| choices.iter().find(is_free)).cloned();
    chosen.with_context(|| {
        format!(
            "there is no room for the output: {} and {} are both taken; move one of them",
            choices[0].display(),
            choices[1].display()
        )
    })
}

/// Fails now if writing would fail after minutes of work.
pub fn check_writable(fuzz_dir: &Path) -> Result<()> {
    let existing = fuzz_dir.ancestors().find(|dir| dir.exists()).unwrap_or(fuzz_dir);
    tempfile::tempfile_in(existing).map(drop).with_context(|| {
        format!("cannot write to {}; make it writable, or work in a copy of the package", existing.display())
    })
}

/// Leaves an equal file alone, so that cargo does not rebuild it.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if std::fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    fs_err::write(path, bytes)
}

/// Writes a file of a generated crate. The version of its support crates names their content, so
/// they are dated back, and cargo reuses any earlier build of them.
pub fn write_generated(dir: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_if_changed(&dir.join(path), bytes)?;
    if path.starts_with("runtime") || path.starts_with("mirror") {
        std::fs::File::open(dir.join(path))?
            .set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30))?;
    }
    Ok(())
}

/// Writes what has changed, and removes what an earlier run wrote and this one does not. Returns
/// how many files that touched.
pub fn replace(
    fuzz_dir: &Path,
    files: Files,
    summary: &Summary,
    selection: &Selection,
    previous: &Record,
    force: bool,
) -> Result<usize> {
    let mut carried = Carried::plan(fuzz_dir, previous, summary)?;
    let record = previous.next(&carried.in_use, &files, summary, selection);
    let mut wanted: BTreeMap<PathBuf, Vec<u8>> =
        files.into_iter().map(|(path, text)| (path, text.into_bytes())).collect();
    for target in &summary.targets {
        let seeds = target.cases.iter().flat_map(|case| &case.seeds);
        wanted.extend(
            seeds.map(|seed| (Path::new("corpus").join(&target.name).join(sha1(&seed.input)), seed.input.clone())),
        );
    }
    wanted.extend(std::mem::take(&mut carried.files));
    wanted.insert(record::FILE.into(), record.to_bytes()?);
    if !fuzz_dir.join(config::FILE).exists() {
        wanted.insert(config::FILE.into(), include_bytes!("../../../templates/unitfuzz.toml").to_vec());
    }
    let stale: Vec<PathBuf> = previous
        .paths()
        .chain(carried.moved.iter().cloned())
        .filter(|path| !wanted.contains_key(path) && fuzz_dir.join(path).exists())
        .collect();
    wanted.retain(|path, bytes| std::fs::read(fuzz_dir.join(path)).map_or(true, |old| old != *bytes));
    if let (Some(edited), false) = (wanted.keys().chain(&stale).find(|path| previous.was_edited(fuzz_dir, path)), force)
    {
        bail!(
            "{} was edited, and would be overwritten; move your change elsewhere, or run `unitfuzz gen --force`",
            fuzz_dir.join(edited).display()
        );
    }
    process::check_interrupt()?;
    // Before the record, which is what says how to read them as they are.
    carried.findings.iter().try_for_each(|finding| findings::save(fuzz_dir, finding))?;
    if !wanted.is_empty() {
        move_in(fuzz_dir, &wanted).with_context(|| format!("could not write {}", fuzz_dir.display()))?;
    }
    carried.report();
    for path in &stale {
        fs_err::remove_file(fuzz_dir.join(path))?;
        // Only an empty folder can be removed this way.
        let _ = path.ancestors().skip(1).try_for_each(|folder| std::fs::remove_dir(fuzz_dir.join(folder)));
    }
    Ok(wanted.len() + stale.len())
}

/// Writes everything aside first, so that a full disk leaves the old output whole.
fn move_in(fuzz_dir: &Path, files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<()> {
    let existing = fuzz_dir.ancestors().find(|dir| dir.exists()).unwrap_or(fuzz_dir);
    let aside = tempfile::Builder::new().prefix(".unitfuzz").tempdir_in(existing)?;
    let new = aside.path().join("new");
    files.iter().try_for_each(|(path, bytes)| write_generated(&new, path, bytes))?;
    if existing != fuzz_dir {
        return Ok(fs_err::rename(new, fuzz_dir)?);
    }
    files
        .keys()
        .filter_map(|path| path.parent())
        .try_for_each(|folder| fs_err::create_dir_all(fuzz_dir.join(folder)))?;
    // The record goes last: until then it describes what an interrupted run leaves.
    let (records, others): (Vec<_>, Vec<_>) = files.keys().partition(|path| path.as_os_str() == record::FILE);
    Ok(others.into_iter().chain(records).try_for_each(|path| fs_err::rename(new.join(path), fuzz_dir.join(path)))?)
}
