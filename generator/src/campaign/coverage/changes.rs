//! The cases that reach what has changed since a commit.

use super::meter::Meter;
use crate::campaign::sources::{Lines, Sources, is_test_line};
use crate::console;
use crate::model::shared::source::SourceFile;
use crate::model::shared::wire::{self, CaseId};
use crate::store::corpus;
use crate::store::project::Project;
use crate::store::summary::{Chosen, Summary};
use crate::sys::git;
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const WHOLE_FILE: RangeInclusive<usize> = 1..=usize::MAX;

fn git(project: &Project, arguments: &[&str]) -> Result<String> {
    git::output(git::command(&project.dir).args(arguments))
        .context("git cannot tell what has changed; in CI, fetch the whole history")
}

/// The new side of each hunk of a diff without context. A removal touches the line before it.
fn hunks(diff: &str) -> impl Iterator<Item = RangeInclusive<usize>> {
    diff.lines()
        .filter(|line| line.starts_with("@@ "))
        .filter_map(|header| {
            let new = header.split(' ').nth(2)?.strip_prefix('+')?;
            let (start, count) = new.split_once(',').unwrap_or((new, "1"));
            let start: usize = start.parse().ok()?;
            let count: usize = count.parse().ok()?;
            Some(start..=start + count.max(1) - 1)
        })
}

/// No input has reached a new branch yet, so a change stands for its function. One to a constant or
/// a type stands for its file.
fn affected(file: &SourceFile, changed: impl Iterator<Item = usize>) -> Vec<RangeInclusive<usize>> {
    let lines: Vec<&str> = file.text.lines().map(str::trim).collect();
    let around = |line: usize| {
        let function = file
            .functions
            .iter()
            .find(|function| function.lines.contains(&line));
        let text = lines.get(line.wrapping_sub(1)).copied().unwrap_or_default();
        let is_inert = text.is_empty()
            || ["//", "#[", "}"]
                .iter()
                .any(|start| text.starts_with(start));
        let alone = if is_inert || is_test_line(file, line) {
            line..=line
        } else {
            WHOLE_FILE
        };
        function.map_or(alone, |function| function.lines.clone())
    };
    changed.map(around).collect()
}

/// The lines that are affected by a change, by file.
pub(super) struct Changes<'a>(Vec<(&'a str, RangeInclusive<usize>)>);

impl<'a> Changes<'a> {
    pub(super) fn since(base: &str, project: &Project, sources: &'a Sources) -> Result<Self> {
        let untracked = git(project, &["ls-files", "--others", "-z"])?;
        let mut changes = Vec::new();
        for (path, file) in &sources.0 {
            if untracked.split('\0').any(|name| name == path) {
                changes.push((path.as_str(), WHOLE_FILE));
                continue;
            }
            let flags = ["diff", "--unified=0", "--no-color", "--no-ext-diff"];
            let diff = git(project, &[&flags[..], &[base, "--", path]].concat())?;
            for lines in affected(file, hunks(&diff).flatten()) {
                changes.push((path.as_str(), lines));
            }
        }
        Ok(Changes(changes))
    }

    pub(super) fn contains(&self, file: &str, line: usize) -> bool {
        self.0
            .iter()
            .any(|(path, lines)| *path == file && lines.contains(&line))
    }

    fn are_reached_by(&self, lines: &Lines) -> bool {
        lines.iter().any(|(file, counts)| {
            counts
                .iter()
                .any(|(line, count)| *count > 0 && self.contains(file, *line as usize))
        })
    }

    /// The target and name of each case whose test has changed.
    fn cases_of_tests<'s>(&self, summary: &'s Summary) -> BTreeSet<(&'s String, &'s String)> {
        let mut changed = BTreeSet::new();
        for test in &summary.tests {
            if let Some(place) = &test.place
                && let Ok(cases) = &test.cases
                && self.contains(&place.file, place.line)
            {
                changed.extend(cases.iter().map(|case| (&test.target, case)));
            }
        }
        changed
    }
}

pub fn cases_reaching_changes<'a>(
    project: &Project,
    summary: &Summary,
    chosen: Vec<Chosen<'a>>,
    since: &str,
) -> Result<Vec<Chosen<'a>>> {
    let base = git(project, &["merge-base", "--end-of-options", since, "HEAD"])?;
    let meter = Meter::new(project)?;
    let changes = Changes::since(base.trim_end(), project, &meter.sources)?;
    if changes.0.is_empty() {
        return Ok(Vec::new());
    }
    let of_changed_tests = changes.cases_of_tests(summary);

    console::status(
        "Measuring",
        format_args!("which cases reach what has changed since {since}"),
    );
    let programs = meter.build(&crate::store::summary::names(&chosen))?;
    let mut reaching = Vec::new();
    for ((target, cases), program) in chosen.into_iter().zip(&programs) {
        let reach_a_change = |inputs: &[Vec<u8>]| {
            let lines = meter.inputs([(program, inputs)])?;
            anyhow::Ok(changes.are_reached_by(&lines))
        };
        let inputs = corpus::inputs(project, target)?;
        let is_reached_at_all = reach_a_change(&inputs)?;
        let mut kept = Vec::new();
        for case in &target.cases {
            let id = CaseId(case.id);
            if !cases.contains(&id) {
                continue;
            }
            let is_own = |input: &&Vec<u8>| wire::split(input).is_some_and(|(own, _)| own == id);
            let own: Vec<_> = inputs.iter().filter(is_own).cloned().collect();
            let has_changed_test = of_changed_tests.contains(&(&target.name, &case.name));
            if has_changed_test || (is_reached_at_all && reach_a_change(&own)?) {
                kept.push(id);
            }
        }
        if !kept.is_empty() {
            reaching.push((target, kept));
        }
    }
    Ok(reaching)
}

#[cfg(test)]
mod tests {
    #[test]
    fn hunks_are_read_from_their_new_side() {
        let diff = "+++ b/x\n@@ -1 +1 @@ fn f\n+@@ -9 +9 @@\n@@ -5,2 +4,0 @@\n@@ -8,0 +9,3 @@";
        assert_eq!(
            super::hunks(diff).collect::<Vec<_>>(),
            [1..=1, 4..=4, 9..=11]
        );
    }
}
