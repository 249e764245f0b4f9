//! findings/: one JSON file for each finding.

use super::Finding;
use crate::output::write_if_changed;
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::Path;

const FOLDER: &str = "findings";
const FORMAT: u32 = 1;

/// Most severe first.
pub fn load_all(fuzz_dir: &Path) -> Result<Vec<Finding>> {
    let paths = std::fs::read_dir(fuzz_dir.join(FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut findings = paths
        .filter(|path| path.extension() == Some("json".as_ref()))
        .map(|path| load(&path))
        .collect::<Result<Vec<_>>>()?;
    findings.sort_by(Finding::by_severity);
    Ok(findings)
}

fn load(path: &Path) -> Result<Finding> {
    let finding: Finding = crate::output::read_versioned(path, FORMAT, "delete it")?;
    // Both become parts of paths.
    ensure!(
        [&finding.id, &finding.target].iter().all(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')),
        "{} is damaged; its id or target is no plain name",
        path.display()
    );
    Ok(finding)
}

/// Also writes the input where `cargo fuzz` can replay it.
pub fn save(fuzz_dir: &Path, finding: &Finding) -> Result<()> {
    write_if_changed(&fuzz_dir.join(finding.artifact()), &finding.input_bytes()?)?;
    let mut json = serde_json::to_value(finding)?;
    json["unitfuzz-format"] = json!(FORMAT);
    let path = fuzz_dir.join(FOLDER).join(&finding.id);
    write_if_changed(&path.with_extension("new"), format!("{json:#}\n").as_bytes())?;
    Ok(fs_err::rename(path.with_extension("new"), path.with_extension("json"))?)
}
