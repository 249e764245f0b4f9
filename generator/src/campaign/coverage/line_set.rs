//! The lines that each case reaches, to be held against the changes since any commit.

use super::changes::Changes;
use super::meter::Meter;
use crate::campaign::sources::Sources;
use crate::console;
use crate::store::corpus;
use crate::store::project::Project;
use crate::store::summary::TargetSummary;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Lines, by file.
#[derive(Default, Serialize, Deserialize)]
pub struct LineSet(BTreeMap<String, BTreeSet<usize>>);

impl LineSet {
    /// `None` if no source has changed.
    pub fn of_changes(project: &Project, commit: &str) -> Result<Option<LineSet>> {
        let sources = Sources::read(project)?;
        let changes = Changes::since(commit, project, &sources)?;
        let mut set = LineSet::default();
        for (path, file) in &sources.0 {
            let lines =
                (1..=file.text.lines().count()).filter(|line| changes.contains(path, *line));
            set.0.insert(path.clone(), lines.collect());
        }
        Ok(set.meets(&set).then_some(set))
    }

    /// One for each case.
    pub fn of_cases(project: &Project, target: &TargetSummary) -> Result<Vec<LineSet>> {
        let meter = Meter::new(project)?;
        console::status(
            "Measuring",
            format_args!("what the cases of `{}` reach", target.name),
        );
        let program = meter.build(&[&target.name])?.remove(0);
        let inputs = corpus::inputs(project, target)?;
        let mut all = Vec::new();
        for case in &target.cases {
            let is_own =
                |input: &&Vec<u8>| target.case_of(input).is_some_and(|own| own.id == case.id);
            let own = Vec::from_iter(inputs.iter().filter(is_own).cloned());
            let files = meter
                .inputs([(&program, &own[..])])?
                .into_iter()
                .map(|(file, counts)| {
                    let reached = counts.into_iter().filter(|(_, count)| *count > 0);
                    (file, reached.map(|(line, _)| line as usize).collect())
                });
            all.push(LineSet(files.collect()));
        }
        Ok(all)
    }

    pub fn meets(&self, other: &LineSet) -> bool {
        self.0
            .iter()
            .any(|(file, lines)| other.0.get(file).is_some_and(|own| !own.is_disjoint(lines)))
    }
}
