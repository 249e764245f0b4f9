//! Comparing one package with another revision of it.

use super::generation::refuse_if_empty;
use super::scope::Scope;
use super::search::case_names;
use crate::campaign::diff::{self, Cases, Comparison, WorkingTree};
use crate::driver::revision;
use crate::store::findings;
use crate::store::project::Project;
use anyhow::Result;

pub struct Compared {
    pub comparison: Comparison,
    /// The target and name of each.
    pub cases: Vec<(String, String)>,
}

/// `None` if `--since` leaves no case.
pub fn compare(
    scope: &Scope,
    revision: &str,
    project: &Project,
    all: &[Project],
) -> Result<Option<Compared>> {
    let budget = scope.budget(all.len())?;
    let commit = revision::find(project, revision)?;
    let _lock = project.lock()?;
    let (generated, key) = scope
        .generation
        .among(project, all)
        .with_request(project, Cases::recall_or_run)?;
    refuse_if_empty(project, &generated.summary)?;
    let tree = WorkingTree::new(project, &generated, key)?;
    let chosen = scope.choose(&tree.copy, &generated.summary)?;
    if chosen.is_empty() {
        return Ok(None);
    }
    let cases = case_names(&chosen);
    let comparison = diff::compare(&tree, chosen, &commit, budget)?;
    findings::replace_changes(project, &comparison.findings)?;
    Ok(Some(Compared { comparison, cases }))
}
