//! Puts a problem into words: its place, id, rank, calls and reproducer.

use super::checks::FailedCheck;
use super::needs::{Ceiling, Needs};
use super::origin;
use super::rank::{Circumstances, rank};
use crate::emit::{ApiStep, Claim};
use crate::model::api::last_name;
use crate::model::code::{print, words};
use crate::model::config::Config;
use crate::model::finding::{Finding, sanitized_test};
use crate::model::law::Law;
use crate::model::shared::report::{Frame, Kind, Problem, Trace, stem};
use crate::model::shared::wire::Value;
use crate::model::values::new_leaves;
use crate::model::{TestKind, sha1};
use crate::store::project::Project;
use crate::store::summary::{CaseSummary, TargetSummary};
use anyhow::Result;
use proc_macro2::TokenStream;

/// The case that failed, and when.
pub struct Subject<'a> {
    pub project: &'a Project,
    pub config: &'a Config,
    pub target: &'a TargetSummary,
    pub case: &'a CaseSummary,
    pub seconds: f64,
}

pub struct Described {
    pub finding: Finding,
    /// The message is std's or a dependency's, so no input changes how it starts.
    pub has_foreign_message: bool,
    pub needs: Needs,
    /// What its values allow, if they are all needed.
    pub ceiling: Option<Ceiling>,
}

impl Subject<'_> {
    pub fn describe(
        &self,
        problem: &Problem,
        values: &[Value],
        trace: &[Trace],
    ) -> Result<Described> {
        self.describe_claiming(problem, values, trace, None)
    }

    /// `claim` is what the reproducer asserts, unless a check says that.
    pub fn describe_claiming(
        &self,
        problem: &Problem,
        values: &[Value],
        trace: &[Trace],
        claim: Option<Claim>,
    ) -> Result<Described> {
        let Subject { target, case, .. } = *self;
        let steps = case.plain.api_steps(values, trace);
        let check = FailedCheck::of(self.project, problem)?;
        let check = check.filter(|_| problem.kind == Kind::Check);
        let claim = claim.or_else(|| check.as_ref()?.claim(target.kind, trace));
        let frame = check.as_ref().and_then(FailedCheck::place);
        let frame = frame.unwrap_or_else(|| self.place(problem, &steps));
        let source = fs_err::read_to_string(self.project.dir.join(&frame.file)).unwrap_or_default();
        let all_lines = source.trim_start_matches('\u{feff}').lines();
        let lines: Vec<&str> = all_lines.take(frame.line as usize).collect();
        let code = lines.last().copied().unwrap_or_default();
        let id = id(problem, &frame, &lines);
        let test_code = case
            .plain
            .test(&format!("finding_{id}"), values, trace, claim.as_ref())?;
        let tokens = test_code.parse::<TokenStream>().unwrap_or_default();
        let circumstances = Circumstances {
            code,
            has_unsafe: words(tokens).contains("unsafe"),
            hidden_call: steps
                .iter()
                .find(|step| step.call.is_hidden)
                .map(|step| step.call.path.as_str()),
            private_entry: self.private_entry(problem),
            is_property: case
                .properties
                .iter()
                .any(|label| problem.message.contains(label)),
            is_assumed: match &check {
                Some(check) => check.of_user().is_none(),
                None => steps
                    .last()
                    .and_then(|step| step.call.law)
                    .is_some_and(Law::is_convention),
            },
        };
        let ranking = rank(problem, &circumstances);
        let (test, differences, needs) = if target.kind == TestKind::Api {
            let last = steps.last().map_or(&case.name, |step| &step.call.path);
            let given = steps.iter().flat_map(ApiStep::leaves).collect();
            (last.clone(), Vec::new(), Needs(given))
        } else {
            let (test, seed) = nearest_seed(case, values);
            let changed = new_leaves(case.shapes(), values, &seed);
            (test, differences(case, values, &seed), Needs(changed))
        };
        let mut finding = Finding {
            rank: ranking.rank,
            why: ranking.why,
            kind: problem.kind,
            trigger: needs.trigger(problem),
            cause: id.clone(),
            message: problem.message.clone(),
            file: frame.file,
            line: frame.line,
            column: frame.column,
            function: frame.function,
            code: code.to_owned(),
            target: target.name.clone(),
            case: case.name.clone(),
            test,
            module: case.module.clone(),
            root: target.root.clone(),
            input: hex::encode(case.encode(values)),
            calls: case.plain.calls(values, trace, claim.as_ref())?,
            differences,
            reproducer: target.head.clone()
                + &how_to_run(problem.kind, claim.is_some(), &id)
                + &test_code,
            seconds: (self.seconds * 10.0).round() / 10.0,
            fixed: false,
            id,
        };
        finding.apply(self.config);
        Ok(Described {
            finding,
            has_foreign_message: ranking.has_foreign_message,
            ceiling: needs.ceiling(problem, ranking.is_deliberate, &steps),
            needs,
        })
    }

    /// The assertion that failed, or else the innermost frame, or else the last call or the test.
    fn place(&self, problem: &Problem, steps: &[ApiStep]) -> Frame {
        let mut assertions = self.case.assertions.iter();
        if problem.kind == Kind::Assertion
            && let Some((_, place)) = assertions.find(|(label, _)| problem.message.ends_with(label))
        {
            return Frame {
                file: place.file.clone(),
                line: place.line as u32,
                ..Frame::default()
            };
        }
        match (problem.frames.first(), steps.last()) {
            (Some(frame), _) => frame.clone(),
            (None, Some(last)) => Frame {
                file: last.call.place.file.clone(),
                line: last.call.place.line as u32,
                function: last_name(&last.call.path).to_owned(),
                ..Frame::default()
            },
            (None, None) => origin::of_case(self.project, self.target, self.case),
        }
    }

    fn private_entry<'a>(&'a self, problem: &'a Problem) -> Option<&'a str> {
        let is_hidden = |entry: &Frame| {
            self.target
                .hidden
                .contains(&(entry.file.clone(), entry.function.clone()))
        };
        let sees_private_items = matches!(self.target.kind, TestKind::Lib | TestKind::Bin);
        match problem.frames.last() {
            Some(entry) if sees_private_items && (!entry.public || is_hidden(entry)) => {
                Some(&entry.function)
            }
            _ => self.case.private_entry.as_deref(),
        }
    }
}

/// A comment for a reproducer that plain `cargo test` may pass.
fn how_to_run(kind: Kind, has_claim: bool, id: &str) -> String {
    match kind {
        Kind::Sanitizer => format!(
            "// This may pass without AddressSanitizer. To see the error, run:\n// {}\n",
            sanitized_test(id)
        ),
        Kind::Check if !has_claim => format!(
            "// Only a fuzz target measures an iteration. To see the check fail, run:\n// unitfuzz repro {id}\n"
        ),
        _ => String::new(),
    }
}

/// `lines` end with the frame's. No line number enters the id, so that edits elsewhere leave it alone.
fn id(problem: &Problem, frame: &Frame, lines: &[&str]) -> String {
    let line = || {
        let code = lines.last().map_or("", |line| line.trim());
        let occurrence = lines.iter().filter(|line| line.trim() == code).count();
        format!("{code} {occurrence}")
    };
    let place = match problem.kind {
        Kind::Hang | Kind::StackOverflow | Kind::Cost => String::new(),
        Kind::Assertion => problem.message.clone(),
        Kind::Law => format!("{} {}", line(), stem(&problem.message)),
        Kind::Check => stem(&problem.message).to_owned(),
        Kind::Changed => problem
            .message
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned(),
        _ => line(),
    };
    // Stored findings have the ids that std's checks got as aborts.
    let kind = match problem.kind {
        Kind::Unsound => Kind::Abort,
        other => other,
    };
    let key = format!("{} {} {} {place}", kind.name(), frame.file, frame.function);
    sha1(key.as_bytes())[..6].to_owned()
}

fn differences(case: &CaseSummary, values: &[Value], seed: &[Value]) -> Vec<String> {
    if case.plain.is_call_order() {
        return vec!["the calls come from several tests, in an order of their own".to_owned()];
    }
    let mut differences = Vec::new();
    for ((field, value), seed_value) in case.fields.iter().zip(values).zip(seed) {
        let failing = field.binding.shown(value);
        let passing = field.binding.shown(seed_value);
        if failing != passing {
            differences.push(format!(
                "`{}` is {}, where the test has {}",
                field.name,
                print::inline(failing),
                print::inline(passing)
            ));
        }
    }
    differences
}

/// The seed that shares the most with some values, and its test. Of equals, it is the first.
pub fn nearest_seed(case: &CaseSummary, values: &[Value]) -> (String, Vec<Value>) {
    let seeds = case
        .seeds
        .iter()
        .rev()
        .map(|seed| (seed.test.clone(), case.decode(&seed.input)));
    let nearest = seeds.max_by_key(|(_, seed)| {
        values
            .iter()
            .zip(seed)
            .map(|(a, b)| likeness(a, b))
            .sum::<usize>()
    });
    nearest.unwrap_or_else(|| (case.name.clone(), values.to_vec()))
}

fn likeness(a: &Value, b: &Value) -> usize {
    match (a, b) {
        _ if a == b => 1 << 20,
        (Value::Text(a), Value::Text(b)) => shared_ends(a.as_bytes(), b.as_bytes()),
        (Value::Bytes(a), Value::Bytes(b)) => shared_ends(a, b),
        _ => 0,
    }
}

fn shared_ends(a: &[u8], b: &[u8]) -> usize {
    let from_start = a.iter().zip(b);
    let from_end = a.iter().rev().zip(b.iter().rev());
    from_start.take_while(|(a, b)| a == b).count() + from_end.take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_follows_the_text_of_its_line() {
        let problem = Problem {
            kind: Kind::Panic,
            message: "ninety-nine".to_owned(),
            frames: Vec::new(),
            excuse: None,
        };
        let frame = Frame {
            file: "src/lib.rs".to_owned(),
            function: "signed".to_owned(),
            ..Frame::default()
        };
        let line = "    assert!(number != 99, \"ninety-nine\");";
        assert_eq!(id(&problem, &frame, &[line]), "039bfd");
        assert_eq!(id(&problem, &frame, &["// Moved down.", line]), "039bfd");
        assert_ne!(id(&problem, &frame, &[line, line]), "039bfd");
    }
}
