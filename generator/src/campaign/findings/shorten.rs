//! Drops from reproducers the statements that their failures do not need. One build finds out which
//! those are, and a second checks the shorter tests as they will be stored.

use crate::console;
use crate::driver::plain_tests::{Mounted, PlainTests};
use crate::emit::{DROPPED_VAR, Draft, REACHED};
use crate::model::finding::Finding;
use crate::model::shared::report::{Kind, stem};
use crate::model::text::count;
use crate::store::project::Project;
use crate::store::summary::TargetSummary;
use crate::sys::process::Output;
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::Path;

const MOST_FINDINGS: usize = 32;

/// Returns those that it has changed.
pub fn reproducers<'f>(
    project: &Project,
    target: &TargetSummary,
    findings: impl Iterator<Item = &'f mut Finding>,
) -> Result<Vec<&'f mut Finding>> {
    let with_draft = |finding: &'f mut Finding| Some((draft_of(finding, target)?, finding));
    let long: Vec<_> = findings
        .filter_map(with_draft)
        .take(MOST_FINDINGS)
        .collect();
    if long.is_empty() {
        return Ok(Vec::new());
    }
    console::status("Shortening", count(long.len(), "reproducer"));
    let tests = PlainTests::new(project, target)?;
    let switchable = long
        .iter()
        .map(|(draft, finding)| mounted(finding, 0, draft.switchable()));
    let Some(executable) = tests.build(&Vec::from_iter(switchable))? else {
        return Ok(Vec::new());
    };
    let mut candidates = Vec::new();
    let mut items = Vec::new();
    for (draft, finding) in long {
        let drafts = shorter_drafts(&tests, &executable, &draft, finding)?;
        items.extend(
            drafts
                .iter()
                .enumerate()
                .map(|(at, own)| mounted(finding, at, own.test())),
        );
        candidates.push((drafts, finding));
    }
    let Some(executable) = tests.build(&items)? else {
        return Ok(Vec::new());
    };
    let mut changed = Vec::new();
    for (drafts, finding) in candidates {
        for (at, draft) in drafts.iter().enumerate() {
            let output = tests.run(&executable, &trial_name(finding, at), (DROPPED_VAR, ""))?;
            if shows(&output, finding) {
                finding.calls = draft.calls();
                finding.reproducer = target.head.clone() + &draft.test();
                changed.push(finding);
                break;
            }
        }
    }
    Ok(changed)
}

/// Plain tests are not confined, so only those are tried that stay inside their process.
fn draft_of(finding: &Finding, target: &TargetSummary) -> Option<Draft> {
    let case = target.case_of(&finding.input_bytes().ok()?)?;
    let is_safe = matches!(
        finding.kind,
        Kind::Panic | Kind::Assertion | Kind::StackOverflow
    ) && !case.has_effects;
    if !is_safe || !finding.fails_the_run() {
        return None;
    }
    let test = finding.reproducer.strip_prefix(&target.head)?;
    let draft = Draft::parse(test, &finding.test_name())?;
    let is_shortest =
        draft.statement_count() == 1 && draft.optional_count() <= 1 && draft.test() == test;
    (!is_shortest || finding.kind == Kind::Assertion).then_some(draft)
}

fn trial_name(finding: &Finding, number: usize) -> String {
    format!("{}_{number}_", finding.test_name())
}

fn mounted(finding: &Finding, number: usize, test: String) -> Mounted {
    Mounted {
        module: finding.module.clone(),
        code: test.replace(&finding.test_name(), &trial_name(finding, number)),
    }
}

/// Shortest first. There are none if the test does not fail as it stands.
fn shorter_drafts(
    tests: &PlainTests,
    executable: &Path,
    draft: &Draft,
    finding: &Finding,
) -> Result<Vec<Draft>> {
    let last_reached = |dropped: &BTreeSet<usize>| {
        let list: String = dropped.iter().map(|number| format!(",{number},")).collect();
        let output = tests.run(executable, &trial_name(finding, 0), (DROPPED_VAR, &list))?;
        let mut positions = output.stdout.lines().rev();
        let last = positions.find_map(|line| line.strip_prefix(REACHED)?.parse::<usize>().ok());
        anyhow::Ok(last.filter(|_| shows(&output, finding)))
    };
    let mut dropped = BTreeSet::new();
    let Some(mut last) = last_reached(&dropped)? else {
        return Ok(Vec::new());
    };
    for number in (0..draft.optional_count()).rev() {
        dropped.insert(number);
        match last_reached(&dropped)? {
            Some(position) => last = position,
            None => drop(dropped.remove(&number)),
        }
    }
    let mut drafts = draft.shortened(&dropped, last);
    if finding.code.contains("assert_eq!") || finding.code.contains("assert_ne!") {
        drafts.splice(
            0..0,
            Vec::from_iter(drafts.iter().map(Draft::with_comparing_assertions)),
        );
    }
    let mut seen = BTreeSet::new();
    drafts.retain(|own| seen.insert(own.test()));
    Ok(drafts)
}

/// Whether a plain test has failed as the finding says.
fn shows(output: &Output, finding: &Finding) -> bool {
    if finding.kind == Kind::StackOverflow {
        return output.stderr.contains("has overflowed its stack");
    }
    let mut panics = output.stderr.split(" panicked at ").skip(1);
    let has_failed = output.status.is_some_and(|status| !status.success());
    has_failed
        && panics.any(|panic| {
            let (place, message) = panic.split_once('\n').unwrap_or_default();
            // A panic may name a line of std, or with `#[track_caller]` the test's.
            let in_file = place.split_once(&format!("{}:", finding.file));
            let is_there =
                in_file.is_none_or(|(_, rest)| rest.starts_with(&format!("{}:", finding.line)));
            match finding.kind {
                Kind::Assertion => {
                    let is_own_text = finding.message.starts_with(stem(message));
                    (message.starts_with("assertion") || is_own_text)
                        && place.contains("reproducers")
                }
                _ => is_there && stem(message) == stem(&finding.message),
            }
        })
}
