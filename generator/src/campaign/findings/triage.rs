//! From inputs that a fuzzer saw fail to findings: each is confirmed in a fresh process, shrunk and
//! ranked, and each place gets one.

use super::describe::{Described, Subject, nearest_seed};
use super::examiner::{Confirmed, Examiner, is_same};
use super::ingredients::{self, Causes};
use super::needs::{Ceiling, is_long_iteration};
use super::rank::is_of_harness;
use super::ways::OtherWays;
use crate::console;
use crate::model::config::Config;
use crate::model::finding::{Candidate, Finding, Rank};
use crate::model::shared::report::{Kind, PRIVATE, Problem, stem};
use crate::model::values::differ_only_in_numbers;
use crate::model::{API_TARGET, TestKind, causes};
use crate::store::project::Project;
use crate::store::summary::CaseSummary;
use anyhow::Result;
use std::collections::BTreeMap;

/// A finding with this many lines of message gets no more.
const MESSAGE_LINES: usize = 4;

pub struct Triage<'a> {
    project: &'a Project,
    config: &'a Config,
    /// By id.
    pub findings: BTreeMap<String, Finding>,
    pub shrinks: bool,
    /// What the last confirmed input printed.
    pub printed: String,
    other_ways: OtherWays,
    causes: Causes,
}

/// What became of a failing input.
#[derive(Clone, PartialEq)]
pub enum Fate {
    /// With its id.
    Finding(String),
    /// The test's own code, sizes, buffers or waiting are to blame.
    OfHarness,
    /// It does not fail in a fresh process.
    Unconfirmed,
}

/// What became of an earlier finding.
#[derive(Clone, Copy, PartialEq)]
pub enum Recheck {
    StillFails,
    /// Its input passes, or fails elsewhere.
    Gone,
    NeedsSanitizer,
}

/// What a failure adds to the finding of its place.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Addition {
    Nothing,
    /// One line can panic in several ways.
    Message,
    /// It is the first there, or the most severe.
    Finding,
}

impl<'a> Triage<'a> {
    pub fn new(project: &'a Project, config: &'a Config) -> Self {
        Triage {
            project,
            config,
            findings: BTreeMap::new(),
            shrinks: true,
            printed: String::new(),
            other_ways: OtherWays::default(),
            causes: Causes::default(),
        }
    }

    /// Most severe first.
    pub fn finish(self) -> Vec<Finding> {
        let mut found: Vec<Finding> = self.findings.into_values().collect();
        for finding in &mut found {
            self.other_ways.mention_in(finding);
        }
        found.sort_by(Finding::by_severity);
        causes::assign(&mut found);
        found
    }

    pub fn recheck(&mut self, examiner: &Examiner, finding: &Finding) -> Result<Recheck> {
        if finding.kind == Kind::Sanitizer && examiner.sanitized.is_none() {
            return Ok(Recheck::NeedsSanitizer);
        }
        let candidate = Candidate {
            seconds: 0.0,
            ..Candidate::again(finding)?
        };
        // Only shrinking tells a slow call from an endless one.
        let is_slow = finding.kind == Kind::Hang && finding.rank != Rank::Bug;
        let shrinks = std::mem::replace(&mut self.shrinks, is_slow);
        let fate = self.add(examiner, &candidate)?;
        self.shrinks = shrinks;
        if fate == Fate::Unconfirmed && finding.fails_the_run() {
            console::status(
                "Fixed",
                format_args!("{} at {}:{}", finding.id, finding.file, finding.line),
            );
        }
        if fate != Fate::Finding(finding.id.clone()) {
            return Ok(Recheck::Gone);
        }
        // Shortening these again would take builds.
        if let Some(current) = self.findings.get_mut(&finding.id)
            && current.input == finding.input
            && current.target != API_TARGET
        {
            current.calls.clone_from(&finding.calls);
            current.reproducer.clone_from(&finding.reproducer);
        }
        Ok(Recheck::StillFails)
    }

    pub fn add(&mut self, examiner: &Examiner, candidate: &Candidate) -> Result<Fate> {
        let Some(case) = examiner.target.case_of(&candidate.input) else {
            return Ok(Fate::Unconfirmed);
        };
        let seen_kind = candidate.seen.as_ref().map(|seen| seen.kind);
        if !self.shrinks || !seen_kind.is_none_or(Kind::is_undefined_behaviour) {
            return self.add_as_it_is(examiner, case, candidate);
        }
        let Some((problem, trace)) = examiner.watcher()?.run(&candidate.input)? else {
            return self.add_as_it_is(examiner, case, candidate);
        };
        let mut values = case.decode(&candidate.input);
        let present = ingredients::of(&problem, &case.plain.api_steps(&values, &trace));
        if let Some(id) = self.causes.finding_for(&present) {
            return Ok(Fate::Finding(id.clone()));
        }
        let (_, seed) = nearest_seed(case, &values);
        examiner.shrink_undefined(case, &mut values, &seed, problem.kind)?;
        let simpler = Candidate {
            input: case.encode(&values),
            seen: None,
            kind: Some(problem.kind),
            seconds: candidate.seconds,
        };
        let Fate::Finding(id) = self.add_as_it_is(examiner, case, &simpler)? else {
            return self.add_as_it_is(examiner, case, candidate);
        };
        if let Some((problem, trace)) = examiner.watcher()?.run(&simpler.input)? {
            let needed = ingredients::of(&problem, &case.plain.api_steps(&values, &trace));
            self.causes.add(needed, id.clone());
        }
        Ok(Fate::Finding(id))
    }

    /// Undefined behaviour is not shrunk here, because only its shrunk input gives it a place.
    fn add_as_it_is(
        &mut self,
        examiner: &Examiner,
        case: &CaseSummary,
        candidate: &Candidate,
    ) -> Result<Fate> {
        let subject = Subject {
            project: self.project,
            config: self.config,
            target: examiner.target,
            case,
            seconds: candidate.seconds,
        };
        let values = case.decode(&candidate.input);

        // Confirming takes a process, which a failure that adds nothing is not worth.
        if let Some(seen) = &candidate.seen
            && !seen.kind.is_undefined_behaviour()
        {
            let unconfirmed = subject.describe(seen, &values, &[])?;
            let is_repeated = self.findings.contains_key(&unconfirmed.finding.id);
            if is_repeated
                && seen.kind == Kind::Panic
                && seen.excuse.is_none()
                && examiner.target.kind == TestKind::Api
            {
                let steps = case
                    .plain
                    .api_steps(&values, &examiner.trace(&candidate.input)?);
                self.other_ways.add(&unconfirmed.finding.id, &steps);
            }
            if self.addition(&unconfirmed) == Addition::Nothing {
                return Ok(Fate::Finding(unconfirmed.finding.id));
            }
        }
        let kind = candidate
            .seen
            .as_ref()
            .map(|seen| seen.kind)
            .or(candidate.kind);
        let Some(Confirmed {
            problem,
            printed,
            trace,
        }) = examiner.confirm(&candidate.input, kind)?
        else {
            return Ok(Fate::Unconfirmed);
        };
        if is_of_harness(&problem) {
            return Ok(Fate::OfHarness);
        }
        let mut described = subject.describe(&problem, &values, &trace)?;
        match self.addition(&described) {
            Addition::Nothing => {}
            Addition::Message => add_message(&mut self.findings, &described.finding),
            Addition::Finding => {
                if self.shrinks && is_worth_shrinking(&described.finding) {
                    described = shrunk(examiner, &subject, &candidate.input, &problem, described)?;
                }
                match described.ceiling {
                    Some(Ceiling::NoFinding) => return Ok(Fate::OfHarness),
                    Some(Ceiling::Rank(rank, why)) if rank > described.finding.rank => {
                        described.finding.rank = rank;
                        described.finding.why = why.to_owned();
                    }
                    _ => {}
                }
                self.printed = printed;
                keep(&mut self.findings, described.finding.clone());
            }
        }
        Ok(Fate::Finding(described.finding.id))
    }

    fn addition(&self, new: &Described) -> Addition {
        Addition::of(new, self.findings.get(&new.finding.id))
    }
}

impl Addition {
    fn of(new: &Described, known: Option<&Finding>) -> Addition {
        let Some(known) = known else {
            return Addition::Finding;
        };
        if is_better(&new.finding, known) {
            return Addition::Finding;
        }
        if known.kind.is_undefined_behaviour() {
            return Addition::Nothing;
        }
        // The package's own messages are left out, as an input can change how they start.
        let is_worth_telling = new.has_foreign_message && new.finding.rank != Rank::Expected;
        let has_room = known.message.lines().count() < MESSAGE_LINES;
        let is_told = known.message.contains(stem(&new.finding.message));
        if is_worth_telling && has_room && !is_told {
            Addition::Message
        } else {
            Addition::Nothing
        }
    }
}

/// Undefined behaviour has been shrunk by now, and the shorter calls say more.
fn is_better(new: &Finding, known: &Finding) -> bool {
    let is_shorter = new.kind.is_undefined_behaviour() && new.calls.len() < known.calls.len();
    new.rank < known.rank || (new.rank == known.rank && is_shorter)
}

fn add_message(findings: &mut BTreeMap<String, Finding>, new: &Finding) {
    if let Some(known) = findings.get_mut(&new.id) {
        let first_line = new.message.lines().next().unwrap_or_default();
        known.message += &format!("\nalso: {first_line}");
    }
}

/// The place keeps the time at which it first failed.
fn keep(findings: &mut BTreeMap<String, Finding>, mut finding: Finding) {
    if let Some(known) = findings.get(&finding.id) {
        if !is_better(&finding, known) {
            return;
        }
        finding.seconds = finding.seconds.min(known.seconds);
    }
    findings.insert(finding.id.clone(), finding);
}

fn is_worth_shrinking(finding: &Finding) -> bool {
    (finding.rank != Rank::Expected || finding.why.starts_with(PRIVATE))
        && finding.kind != Kind::Cost
        && !finding.kind.is_undefined_behaviour()
}

/// The finding with simpler values, if some show the same problem and rank no lower.
fn shrunk(
    examiner: &Examiner,
    subject: &Subject,
    input: &[u8],
    problem: &Problem,
    described: Described,
) -> Result<Described> {
    let finding = &described.finding;
    console::detail(
        "Shrinking",
        format_args!("{}:{}", finding.file, finding.line),
    );
    let case = subject.case;
    let mut values = case.decode(input);
    let (_, seed) = nearest_seed(case, &values);
    examiner.shrink(case, &mut values, problem)?;
    if is_long_iteration(problem) && differ_only_in_numbers(&values, &seed) {
        return Ok(Described {
            ceiling: Some(Ceiling::NoFinding),
            ..described
        });
    }
    let simpler_input = case.encode(&values);
    if simpler_input == input {
        return Ok(described);
    }
    if problem.kind == Kind::Hang && examiner.is_only_slow(&simpler_input)? {
        let ceiling = Some(described.needs.ceiling_if_slow());
        return Ok(Described {
            ceiling,
            ..described
        });
    }
    // Shrinking reuses its process, so its result needs a fresh one too.
    if let Some(confirmed) = examiner.confirm(&simpler_input, Some(problem.kind))?
        && is_same(&confirmed.problem, problem)
    {
        let simpler = subject.describe(&confirmed.problem, &values, &confirmed.trace)?;
        if simpler.finding.rank <= finding.rank {
            return Ok(simpler);
        }
    }
    Ok(described)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OVERFLOW: &str = "attempt to add with overflow";
    const DIVISION: &str = "attempt to divide by zero";

    fn finding(rank: Rank, message: &str) -> Finding {
        let stored = include_str!("../../../tests/fixtures/released/fuzz/findings/039bfd.json");
        Finding {
            rank,
            message: message.to_owned(),
            ..serde_json::from_str(stored).unwrap()
        }
    }

    fn of_std(rank: Rank, message: &str) -> Described {
        Described {
            ceiling: None,
            needs: super::super::needs::Needs(Vec::new()),
            finding: finding(rank, message),
            has_foreign_message: true,
        }
    }

    #[test]
    fn a_place_gets_its_most_severe_finding() {
        let suspect = finding(Rank::Suspect, OVERFLOW);
        let addition = |rank, known| Addition::of(&of_std(rank, OVERFLOW), known);
        assert_eq!(addition(Rank::Expected, None), Addition::Finding);
        assert_eq!(addition(Rank::Bug, Some(&suspect)), Addition::Finding);
        assert_eq!(addition(Rank::Suspect, Some(&suspect)), Addition::Nothing);
    }

    #[test]
    fn another_way_to_fail_is_told_once() {
        let known = finding(Rank::Bug, OVERFLOW);
        let new = of_std(Rank::Bug, DIVISION);
        assert_eq!(Addition::of(&new, Some(&known)), Addition::Message);

        let mut findings = BTreeMap::new();
        keep(&mut findings, known);
        add_message(&mut findings, &new.finding);
        let told = &findings[&new.finding.id];
        assert_eq!(told.message, format!("{OVERFLOW}\nalso: {DIVISION}"));
        assert_eq!(Addition::of(&new, Some(told)), Addition::Nothing);
    }

    #[test]
    fn own_expected_and_surplus_messages_are_not_told() {
        let known = finding(Rank::Bug, OVERFLOW);
        let own = Described {
            has_foreign_message: false,
            ..of_std(Rank::Bug, "x is no digit")
        };
        assert_eq!(Addition::of(&own, Some(&known)), Addition::Nothing);

        let expected = of_std(Rank::Expected, DIVISION);
        assert_eq!(Addition::of(&expected, Some(&known)), Addition::Nothing);

        let full = finding(Rank::Bug, &"line\n".repeat(MESSAGE_LINES));
        let surplus = of_std(Rank::Bug, DIVISION);
        assert_eq!(Addition::of(&surplus, Some(&full)), Addition::Nothing);
    }

    #[test]
    fn a_replaced_finding_passes_on_its_time() {
        let mut findings = BTreeMap::new();
        for (rank, seconds) in [(Rank::Suspect, 1.5), (Rank::Bug, 9.0)] {
            keep(
                &mut findings,
                Finding {
                    seconds,
                    ..finding(rank, OVERFLOW)
                },
            );
        }
        let kept: Vec<_> = findings
            .values()
            .map(|kept| (kept.rank, kept.seconds))
            .collect();
        assert_eq!(kept, [(Rank::Bug, 1.5)]);
    }

    #[test]
    fn neither_the_expected_nor_the_costly_is_shrunk() {
        let suspect = finding(Rank::Suspect, OVERFLOW);
        assert!(is_worth_shrinking(&suspect));
        assert!(!is_worth_shrinking(&finding(Rank::Expected, OVERFLOW)));
        assert!(!is_worth_shrinking(&Finding {
            kind: Kind::Cost,
            ..suspect
        }));
    }
}
