//! From inputs that a fuzzer saw fail to findings: each is confirmed in a fresh process, shrunk and
//! ranked, and each place gets one.

use super::{Finding, Rank, rank::rank, shrink};
use crate::config::Config;
use crate::console;
use crate::hunt::Fuzzer;
use crate::output::sha1;
use crate::project::Project;
use crate::replay::{Outcome, Program, Replayer};
use crate::shared::report::{Frame, Kind, Problem, stem};
use crate::shared::wire::Value;
use crate::summary::{CaseSummary, TargetSummary};
use crate::syntax::print;
use anyhow::Result;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// An unoptimised call that takes longer than this hangs.
const HANG: Duration = Duration::from_secs(4);
const SHRINK_TIME: Duration = Duration::from_secs(3);

pub struct Candidate {
    pub input: Vec<u8>,
    /// What the fuzzer saw, unless that killed it.
    pub seen: Option<Problem>,
    pub seconds: f64,
}

/// The ways to run one target's inputs.
pub struct Examiner<'a> {
    pub target: &'a TargetSummary,
    pub program: Program,
    /// For what only a sanitizer notices.
    pub sanitized: Option<&'a Fuzzer>,
}

pub struct Triage<'a> {
    project: &'a Project,
    config: &'a Config,
    /// By id.
    pub findings: BTreeMap<String, Finding>,
    pub shrinks: bool,
    /// What the last confirmed input printed.
    pub printed: String,
}

impl Examiner<'_> {
    fn problem(&self, replayer: &mut Replayer, input: &[u8], kind: Option<Kind>) -> Result<Option<Problem>> {
        // An unoptimised build can crash where a sanitizer says why, so the sanitizer goes first.
        if let (Some(fuzzer), None | Some(Kind::Sanitizer)) = (self.sanitized, kind)
            && let Some(problem) = fuzzer.sanitizer_report(input)?
        {
            return Ok(Some(problem));
        }
        Ok(if let Outcome::Problem(problem) = replayer.run(input)?.outcome { Some(problem) } else { None })
    }

    /// Runs an input in a fresh process. Also returns what it printed.
    fn confirm(&self, input: &[u8], kind: Option<Kind>) -> Result<(Option<Problem>, String)> {
        let mut replayer = self.program.start(HANG)?;
        Ok((self.problem(&mut replayer, input, kind)?, replayer.printed()?))
    }
}

/// Whether two problems are the same one. Where a hang is caught is a matter of chance.
fn is_same(a: &Problem, b: &Problem) -> bool {
    let place = |problem: &Problem| {
        problem.frames.first().filter(|_| problem.kind != Kind::Hang).map(|frame| (frame.file.clone(), frame.line))
    };
    a.kind == b.kind && place(a) == place(b) && stem(&a.message) == stem(&b.message) && a.excuse == b.excuse
}

impl<'a> Triage<'a> {
    pub fn new(project: &'a Project, config: &'a Config) -> Self {
        Triage { project, config, findings: BTreeMap::new(), shrinks: true, printed: String::new() }
    }

    /// Returns the id of the candidate's finding, or `None` if it does not fail in a fresh process.
    pub fn add(&mut self, examiner: &Examiner, candidate: &Candidate) -> Result<Option<String>> {
        let Some(case) = examiner.target.case_of(&candidate.input) else { return Ok(None) };
        let mut values = case.decode(&candidate.input);
        let describe = |problem: &Problem, values: &[Value]| {
            self.describe(examiner.target, case, problem, values, candidate.seconds)
        };
        let is_news = |finding: &Finding| self.findings.get(&finding.id).is_none_or(|known| finding.rank < known.rank);
        if let Some(known) =
            candidate.seen.as_ref().map(|seen| describe(seen, &values)).transpose()?.filter(|finding| !is_news(finding))
        {
            return Ok(Some(known.id));
        }
        let (Some(mut problem), printed) =
            examiner.confirm(&candidate.input, candidate.seen.as_ref().map(|seen| seen.kind))?
        else {
            return Ok(None);
        };
        let mut finding = describe(&problem, &values)?;
        if !is_news(&finding) {
            return Ok(Some(finding.id));
        }
        if self.shrinks && finding.rank != Rank::Expected {
            console::detail("Shrinking", format_args!("{}:{}", finding.file, finding.line));
            let is_hang = problem.kind == Kind::Hang;
            let shrink = if is_hang { shrink::restore_fields } else { shrink::shrink };
            let mut replayer = examiner.program.start(if is_hang { HANG / 16 } else { HANG / 4 })?;
            let (deadline, seed) = (Instant::now() + SHRINK_TIME, nearest_seed(case, &values).1);
            shrink(&mut values, &seed, &mut |values| {
                Ok(Instant::now() < deadline
                    && examiner
                        .problem(&mut replayer, &case.encode(values), Some(problem.kind))?
                        .is_some_and(|other| is_same(&other, &problem)))
            })?;
            // Shrinking reuses its process, so its result needs a fresh one too.
            let is_changed = case.encode(&values) != candidate.input;
            if is_changed
                && let Some(confirmed) = examiner
                    .confirm(&case.encode(&values), Some(problem.kind))?
                    .0
                    .filter(|other| is_same(other, &problem))
            {
                problem = confirmed;
                finding =
                    Some(describe(&problem, &values)?).filter(|shrunk| shrunk.rank <= finding.rank).unwrap_or(finding);
            }
        }
        let id = finding.id.clone();
        self.printed = printed;
        finding.seconds = self.findings.get(&id).map_or(finding.seconds, |known| known.seconds.min(finding.seconds));
        self.findings.insert(id.clone(), finding);
        Ok(Some(id))
    }

    fn describe(
        &self,
        target: &TargetSummary,
        case: &CaseSummary,
        problem: &Problem,
        values: &[Value],
        seconds: f64,
    ) -> Result<Finding> {
        let law =
            case.laws.iter().find(|(label, _)| problem.kind == Kind::Law && problem.message.ends_with(label.as_str()));
        let of_law =
            law.map(|(_, place)| Frame { file: place.file.clone(), line: place.line as u32, ..Frame::default() });
        let frame = of_law.or(problem.frames.first().cloned()).unwrap_or_else(|| Frame {
            file: target.root.clone(),
            line: 1,
            ..Frame::default()
        });
        let source = fs_err::read_to_string(self.project.dir.join(&frame.file)).unwrap_or_default();
        let above: Vec<&str> = source.trim_start_matches('\u{feff}').lines().take(frame.line as usize).collect();
        let code = above.last().copied().unwrap_or_default();
        // No line number enters the id, so that edits elsewhere leave it alone.
        let place = match problem.kind {
            Kind::Hang | Kind::StackOverflow => String::new(),
            Kind::Law => problem.message.clone(),
            _ => format!("{} {}", code.trim(), above.iter().filter(|line| line.trim() == code.trim()).count()),
        };
        let id = sha1(format!("{} {} {} {place}", problem.kind.name(), frame.file, frame.function).as_bytes())[..6]
            .to_owned();
        let (rank, why) = rank(problem, code, target, case);
        let (test, seed) = nearest_seed(case, values);
        let literals = |values: &[Value]| {
            case.fields.iter().zip(values).map(|(field, value)| field.binding.literal(value)).collect::<Vec<_>>()
        };
        let readable = |values: &[Value]| literals(values).into_iter().map(print::without_suffixes).collect::<Vec<_>>();
        let (failing, passing) = (readable(values), readable(&seed));
        let differing =
            case.fields.iter().zip(&failing).zip(passing).filter(|((_, failing), passing)| *failing != passing);
        let differences = differing.map(|((field, failing), passing)| {
            format!(
                "`{}` is {}, where the test has {}",
                field.name,
                print::inline(failing.clone()),
                print::inline(passing)
            )
        });
        let mut finding = Finding {
            rank,
            why,
            kind: problem.kind.name().to_owned(),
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
            calls: case.plain.calls(&failing)?,
            differences: differences.collect(),
            reproducer: case.plain.test(&format!("finding_{id}"), &literals(values))?,
            seconds: (seconds * 10.0).round() / 10.0,
            fixed: false,
            id,
        };
        finding.apply(self.config);
        Ok(finding)
    }
}

/// The seed that shares the most with some values, and its test.
fn nearest_seed(case: &CaseSummary, values: &[Value]) -> (String, Vec<Value>) {
    let shared_ends = |a: &[u8], b: &[u8]| {
        a.iter().zip(b).take_while(|(a, b)| a == b).count()
            + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
    };
    let likeness = |(value, own): (&Value, &Value)| match (value, own) {
        _ if value == own => 1 << 20,
        (Value::Text(a), Value::Text(b)) => shared_ends(a.as_bytes(), b.as_bytes()),
        (Value::Bytes(a), Value::Bytes(b)) => shared_ends(a, b),
        _ => 0,
    };
    let seeds = case.seeds.iter().rev().map(|seed| (seed.test.clone(), case.decode(&seed.input)));
    seeds
        .max_by_key(|(_, seed)| values.iter().zip(seed).map(likeness).sum::<usize>())
        .unwrap_or_else(|| (case.name.clone(), values.to_vec()))
}
