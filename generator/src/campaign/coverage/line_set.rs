//! The lines that each case reaches, to be held against the changes since any commit.

use super::changes::Changes;
use super::meter::Meter;
use crate::campaign::sources::Sources;
use crate::console;
use crate::store::corpus;
use crate::store::project::Project;
use crate::store::summary::{CaseSummary, TargetSummary};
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
        console::status(
            "Measuring",
            format_args!("what the cases of `{}` reach", target.name),
        );
        let inputs = corpus::inputs(project, target)?;
        let of_case = |case: &CaseSummary| {
            let is_own =
                |input: &&Vec<u8>| target.case_of(input).is_some_and(|own| own.id == case.id);
            inputs.iter().filter(is_own).cloned().collect()
        };
        LineSet::of_inputs(project, &target.name, target.cases.iter().map(of_case))
    }

    /// One for each list.
    pub fn of_inputs(
        project: &Project,
        target: &str,
        lists: impl Iterator<Item = Vec<Vec<u8>>>,
    ) -> Result<Vec<LineSet>> {
        let meter = Meter::new(project)?;
        let program = meter.build(&[target])?.remove(0);
        let reached_by = |inputs: Vec<Vec<u8>>| {
            let files =
                meter
                    .inputs([(&program, &inputs[..])])?
                    .into_iter()
                    .map(|(file, counts)| {
                        let reached = counts.into_iter().filter(|(_, count)| *count > 0);
                        (file, reached.map(|(line, _)| line as usize).collect())
                    });
            Ok(LineSet(files.collect()))
        };
        lists.map(reached_by).collect()
    }

    /// The first line of each of its unbroken stretches that the other has a line of.
    pub fn stretches_met_by(&self, other: &LineSet) -> BTreeSet<(&String, usize)> {
        let mut starts = BTreeSet::new();
        for (file, lines) in &self.0 {
            let start_of = |line: &usize| {
                (1..=*line)
                    .rev()
                    .take_while(|own| lines.contains(own))
                    .last()
            };
            let met = other.0.get(file).into_iter().flatten();
            starts.extend(met.filter_map(start_of).map(|start| (file, start)));
        }
        starts
    }

    pub fn meets(&self, other: &LineSet) -> bool {
        self.0
            .iter()
            .any(|(file, lines)| other.0.get(file).is_some_and(|own| !own.is_disjoint(lines)))
    }
}
