//! Shows findings as rustc shows errors, or as JSON lines.

use crate::console;
use crate::model::API_TARGET;
use crate::model::finding::{Finding, Rank};
use crate::model::relative;
use crate::model::shared::report::{Kind, PRIVATE, REFUSAL};
use crate::model::text::{count, printable, with_quoted_rest};
use crate::store::project::Project;
use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde_json::json;
use std::collections::BTreeSet;
use std::ops::Range;

const MAX_LINES: usize = 24;
const MAX_DIFFERENCES: usize = 2;
const MAX_WIDTH: usize = 300;

/// How much of a list of findings is shown.
#[derive(Default)]
pub struct Showing {
    pub as_json: bool,
    pub with_expected: bool,
    /// The ids of those that the user has seen before.
    pub old: BTreeSet<String>,
}

/// Shows the clearest open finding of each cause, and sums them up. Expected ones are only counted,
/// unless asked for.
pub fn report(project: &Project, findings: &[Finding], showing: &Showing) {
    sum_up(
        &show_open(project, findings, showing),
        showing.with_expected,
    );
}

/// The same for `diff`, which has run so many inputs on the working tree and on that revision.
pub fn report_changes(
    project: &Project,
    findings: &[Finding],
    showing: &Showing,
    inputs: u64,
    revision: &str,
) {
    let open = show_open(project, findings, showing);
    let causes = BTreeSet::from_iter(
        open.iter()
            .filter(|own| own.fails_the_run())
            .map(|own| &own.cause),
    );
    let (changes, inputs) = (count(causes.len(), "change"), indicatif::HumanCount(inputs));
    console::status(
        "Found",
        format_args!("{changes} of behaviour since {revision}, in {inputs} inputs"),
    );
}

fn show_open<'f>(
    project: &Project,
    findings: &'f [Finding],
    showing: &Showing,
) -> Vec<&'f Finding> {
    let open: Vec<&Finding> = findings.iter().filter(|own| !own.fixed).collect();
    if showing.as_json {
        for finding in &open {
            show(project, finding, true);
        }
    } else {
        show_causes(project, &open, showing);
    }
    open
}

fn show_causes(project: &Project, open: &[&Finding], showing: &Showing) {
    let shown = open
        .iter()
        .filter(|own| showing.with_expected || own.fails_the_run());
    let mut causes: Vec<Vec<&Finding>> = Vec::new();
    for finding in shown {
        match causes
            .iter_mut()
            .find(|cause| cause[0].cause == finding.cause)
        {
            Some(cause) => cause.push(finding),
            None => causes.push(vec![finding]),
        }
    }
    let is_old = |finding: &Finding| showing.old.contains(&finding.id);
    for cause in &mut causes {
        cause.sort_by_key(|own| (is_old(own), own.trigger, own.calls.len()));
    }
    let (old, new): (Vec<_>, Vec<_>) = causes.iter().partition(|cause| is_old(cause[0]));
    for cause in new {
        console::data(diagnostic(project, cause[0], &cause[1..]) + "\n");
    }
    for cause in old {
        console::data(one_line(project, cause[0], cause.len() - 1));
    }
}

fn sum_up(open: &[&Finding], with_expected: bool) {
    let ranked = |rank| open.iter().filter(|finding| finding.rank == rank).count();
    let expected = ranked(Rank::Expected);
    let hint = if expected > 0 && !with_expected {
        " (`unitfuzz findings --all` shows those too)"
    } else {
        ""
    };
    let bugs = count(ranked(Rank::Bug), "bug");
    let suspects = count(ranked(Rank::Suspect), "suspect");
    console::status(
        "Found",
        format_args!("{bugs}, {suspects} and {expected} expected{hint}"),
    );
    let failing = open.iter().filter(|own| own.fails_the_run());
    let causes = BTreeSet::from_iter(failing.map(|own| &own.cause)).len();
    if causes < open.len() - expected {
        console::status(
            "Grouped",
            format_args!("the bugs and suspects into {}", count(causes, "cause")),
        );
    }
    let excused = |start| open.iter().filter(|own| own.why.starts_with(start)).count();
    let notes = [
        (
            excused(REFUSAL),
            "deliberate refusal",
            "that no doc mentions",
        ),
        (
            excused(PRIVATE),
            "failure",
            "of private code that no public call was found to reach",
        ),
    ];
    for (number, noun, rest) in notes.into_iter().filter(|(number, ..)| *number > 0) {
        console::status("Expected", format_args!("{} {rest}", count(number, noun)));
    }
}

fn one_line(project: &Project, finding: &Finding, others: usize) -> String {
    let rank = if finding.rank == Rank::Bug {
        "bug"
    } else {
        "suspect"
    };
    let file = project.shown(&project.dir.join(&finding.file));
    let message = clipped(finding.message.lines().next().unwrap_or_default());
    let rest = if others > 0 {
        format!(" (and {others} more)")
    } else {
        String::new()
    };
    format!(
        "known {rank}[{}]: {}:{}: {message}{rest}",
        finding.id,
        file.display(),
        finding.line
    )
}

pub fn show(project: &Project, finding: &Finding, as_json: bool) {
    if as_json {
        console::data(json_line(project, finding));
    } else {
        console::data(diagnostic(project, finding, &[]) + "\n");
    }
}

fn json_line(project: &Project, finding: &Finding) -> serde_json::Value {
    let home = match finding.kind {
        Kind::Changed => crate::store::findings::home_of_changes(project),
        _ => project.fuzz_dir.clone(),
    };
    let artifact = relative(&home.join(finding.artifact()), &project.dir);
    json!({
        "reason": "finding",
        "id": finding.id,
        "rank": finding.rank,
        "file": finding.file,
        "line": finding.line,
        "message": finding.message,
        "test": finding.test,
        "artifact": artifact,
        "seconds": finding.seconds,
        "kind": finding.kind,
        "cause": finding.cause,
        "why": finding.why,
        "function": finding.function,
        "target": finding.target,
        "case": finding.case,
        "calls": finding.calls,
        "package": project.package.name,
    })
}

/// `others` have the same cause.
fn diagnostic(project: &Project, finding: &Finding, others: &[&Finding]) -> String {
    let level = match finding.rank {
        Rank::Bug => Level::ERROR.with_name("bug"),
        Rank::Suspect if finding.kind == Kind::Changed => Level::WARNING.with_name("changed"),
        Rank::Suspect => Level::WARNING.with_name("suspect"),
        Rank::Expected => Level::NOTE.with_name("expected"),
    };
    let message = with_quoted_rest(&clipped(&finding.message));
    let title = level.primary_title(message).id(&finding.id);
    let file = project.dir.join(&finding.file);
    let path = project.shown(&file).display().to_string();
    let group = if finding.line == 0 {
        title.element(Origin::path(path))
    } else {
        let mark = AnnotationKind::Primary.span(marked_part(&finding.code, finding.column));
        let snippet = Snippet::source(&finding.code).line_start(finding.line as usize);
        title.element(snippet.path(path).annotation(mark))
    };

    let calls = clipped(&finding.calls);
    let source = if finding.target == API_TARGET {
        "the public API".to_owned()
    } else {
        format!("the test `{}`", finding.test)
    };
    let mut notes = vec![format!("from {source}:\n{calls}")];
    let differences = finding.differences.iter().take(MAX_DIFFERENCES);
    notes.extend(differences.map(|text| clipped(text)));
    notes.push(finding.why.clone());
    if !others.is_empty() {
        let places = others.iter().map(|own| match own.kind {
            Kind::Changed => format!("{} in `{}`", own.id, own.function),
            _ => format!("{} on line {}", own.id, own.line),
        });
        let places = places.collect::<Vec<_>>().join(", ");
        notes.push(clipped(&format!(
            "{} more with this cause: {places}",
            others.len()
        )));
    }
    let help = format!(
        "`unitfuzz repro {} --write` adds this as a test",
        finding.id
    );
    let group = group
        .elements(notes.into_iter().map(|note| Level::NOTE.message(note)))
        .element(Level::HELP.message(help));
    Renderer::styled().render(&[group])
}

/// The bytes of a line from a column to its end, without closing punctuation.
fn marked_part(code: &str, column: u32) -> Range<usize> {
    let indent = code.len() - code.trim_start().len();
    let at_column = code.char_indices().nth(column.saturating_sub(1) as usize);
    let start = at_column.map_or(indent, |(offset, _)| offset.max(indent));
    let end = code.trim_end().trim_end_matches([';', ',', '{', ' ']).len();
    start..end.max(start)
}

fn clipped(text: &str) -> String {
    let text = printable(text);
    let clip = |line: &str| {
        line.char_indices()
            .nth(MAX_WIDTH)
            .map_or(line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
    };
    let mut lines: Vec<String> = text.lines().take(MAX_LINES).map(clip).collect();
    if text.lines().count() > MAX_LINES {
        lines.push("…".to_owned());
    }
    lines.join("\n")
}
