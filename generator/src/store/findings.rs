//! findings/: one JSON file for each finding.

use super::files::{paths_in, read_versioned, write_if_changed};
use super::project::Project;
use crate::model::finding::Finding;
use anyhow::{Result, ensure};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const FOLDER: &str = "findings";
const FORMAT: u32 = 1;

/// Most severe first.
pub fn load_all(fuzz_dir: &Path) -> Result<Vec<Finding>> {
    let mut findings = paths_in(&fuzz_dir.join(FOLDER))
        .filter(|path| path.extension() == Some("json".as_ref()))
        .map(|path| load(&path))
        .collect::<Result<Vec<_>>>()?;
    findings.sort_by(Finding::by_severity);
    Ok(findings)
}

/// The latest `diff` keeps its findings here, and not in the generated crate: they hold only
/// against one commit.
pub fn home_of_changes(project: &Project) -> PathBuf {
    project.work_file("changes")
}

pub fn replace_changes(project: &Project, changes: &[Finding]) -> Result<()> {
    let home = home_of_changes(project);
    let _ = std::fs::remove_dir_all(&home);
    changes.iter().try_for_each(|own| save(&home, own))
}

fn load(path: &Path) -> Result<Finding> {
    let finding: Finding = read_versioned(path, FORMAT, "delete it")?;
    // Both become parts of paths.
    ensure!(
        [&finding.id, &finding.target]
            .iter()
            .all(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')),
        "{} is damaged; its id or target is no plain name",
        path.display()
    );
    ensure!(
        finding.case_id().is_some(),
        "{} is damaged: its `input` is not a corpus file in hexadecimal; restore it from version control, or delete it",
        path.display()
    );
    Ok(finding)
}

/// The input, where `cargo fuzz` can replay it, and the finding. Paths are inside the generated crate.
pub fn files_of(finding: &Finding) -> Result<[(PathBuf, Vec<u8>); 2]> {
    let mut json = serde_json::to_value(finding)?;
    json["unitfuzz-format"] = json!(FORMAT);
    // With a line for each key, both sides of a merge together are JSON again.
    let keys = json.as_object().into_iter().flatten();
    let lines = Vec::from_iter(keys.map(|(key, value)| format!("  \"{key}\": {value}")));
    let text = format!("{{\n{}\n}}\n", lines.join(",\n"));
    Ok([
        (finding.artifact(), finding.input_bytes()?),
        (path_of(finding), text.into_bytes()),
    ])
}

fn path_of(finding: &Finding) -> PathBuf {
    Path::new(FOLDER).join(&finding.id).with_extension("json")
}

/// Whether its file has a key twice, as when two branches have found the same.
pub fn was_merged(fuzz_dir: &Path, finding: &Finding) -> bool {
    let text = std::fs::read_to_string(fuzz_dir.join(path_of(finding))).unwrap_or_default();
    let mut keys = text
        .lines()
        .filter_map(|line| line.strip_prefix("  \"")?.split('"').next());
    let mut seen = BTreeSet::new();
    keys.any(|key| !seen.insert(key))
}

pub fn save(fuzz_dir: &Path, finding: &Finding) -> Result<()> {
    let [(artifact, input), (path, json)] =
        files_of(finding)?.map(|(path, bytes)| (fuzz_dir.join(path), bytes));
    write_if_changed(&artifact, &input)?;
    write_if_changed(&path.with_extension("new"), &json)?;
    Ok(fs_err::rename(path.with_extension("new"), path)?)
}
