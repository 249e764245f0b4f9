//! From inputs that differ to findings: each is shrunk, tried again and again, and put into words.

use super::behaviour::{Aspect, Behaviour, Ending, View};
use super::hunt::Suspicion;
use super::pair::{Change, HASTY, PATIENT, Pair, Runs};
use crate::campaign::findings::{Subject, simplify};
use crate::emit::{Assertion, Claim};
use crate::model::api::last_name;
use crate::model::config::Config;
use crate::model::finding::Finding;
use crate::model::shared::report::{Kind, Problem, Trace};
use crate::model::shared::wire::Value;
use crate::model::{API_TARGET, TestKind, causes};
use crate::store::project::Project;
use crate::store::summary::CaseSummary;
use anyhow::Result;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// Two items in a random order then pass for a change once in four billion times.
const REPEATS: usize = 16;
const SHRINK_TIME: Duration = Duration::from_secs(2);

/// A shrunk input, and what it shows.
struct Witness {
    values: Vec<Value>,
    runs: Runs,
    aspect: Aspect,
}

pub fn findings(
    project: &Project,
    pairs: &[Pair],
    mut suspicions: Vec<Suspicion>,
) -> Result<Vec<Finding>> {
    let config = Config::load(&project.fuzz_dir)?;
    // The public API names its functions in full, so a test only adds what that has not shown.
    suspicions.sort_by_key(|own| own.target != API_TARGET);
    let mut told = BTreeSet::new();
    let mut findings = Vec::new();
    for Suspicion {
        change,
        target,
        input,
        seconds,
    } in suspicions
    {
        let short = (
            last_name(&change.function).to_owned(),
            change.nature.clone(),
        );
        let pair = pairs.iter().find(|own| own.target.name == target);
        if let Some(pair) = pair.filter(|_| target == API_TARGET || !told.contains(&short))
            && let Some(case) = pair.target.case_of(&input)
            && let Some(witness) = Witness::find(pair, case, &input, &change)?
        {
            told.insert(short);
            let subject = Subject {
                project,
                config: &config,
                target: pair.target,
                case,
                seconds,
            };
            findings.push(witness.describe(&subject, &change)?);
        }
    }
    findings.sort_by(Finding::by_severity);
    causes::assign(&mut findings);
    Ok(findings)
}

impl Witness {
    fn find(
        pair: &Pair,
        case: &CaseSummary,
        input: &[u8],
        change: &Change,
    ) -> Result<Option<Witness>> {
        let showing = |runs: &Runs, values: &[Value]| {
            let mut aspects = runs.differences.iter();
            aspects.position(|own| runs.change(case, values, own) == *change)
        };
        let original = case.decode(input);
        let (mut runner, mut patient) = (pair.start(HASTY)?, pair.start(PATIENT)?);
        // An earlier difference that is new could be the true cause.
        let place = showing(&runner.run(input)?, &original).unwrap_or(0);
        let deadline = Instant::now() + SHRINK_TIME;
        let mut shrunk = original.clone();
        simplify(pair.target, case, &mut shrunk, &mut |values| {
            Ok(Instant::now() < deadline
                && showing(&runner.run(&case.encode(values))?, values)
                    .is_some_and(|own| own <= place))
        })?;
        for values in [shrunk, original] {
            let input = case.encode(&values);
            let runs = patient.run(&input)?;
            if let Some(aspect) = showing(&runs, &values).map(|at| runs.differences[at].clone())
                && patient.repeats(&input, &aspect, &runs, REPEATS)?
            {
                return Ok(Some(Witness {
                    values,
                    runs,
                    aspect,
                }));
            }
        }
        Ok(None)
    }

    fn describe(&self, subject: &Subject, Change { function, nature }: &Change) -> Result<Finding> {
        let [before, after] = [&self.runs.before, &self.runs.after].map(|own| self.in_words(own));
        let message = format!("`{function}` {nature}\nbefore: {before}\n after: {after}");
        let mut trace = self.runs.shorter().trace.clone();
        if let Aspect::Value(spot, _) = &self.aspect {
            let is_later =
                |event: &Trace| matches!(event, Trace::Starts(call) if *call > spot.call);
            trace.truncate(trace.iter().position(is_later).unwrap_or(trace.len()));
        }
        let problem = Problem::new(Kind::Changed, message);
        let claim = self.claim(subject.target.kind == TestKind::Api);
        Ok(subject
            .describe_claiming(&problem, &self.values, &trace, claim)?
            .finding)
    }

    fn in_words(&self, run: &Behaviour) -> String {
        let text = run.text_of(&self.aspect).unwrap_or_default();
        match &self.aspect {
            Aspect::Value(spot, view) => run.at(spot).map_or(text.clone(), |value| {
                let inner = match view {
                    View::Variant => value
                        .display
                        .as_ref()
                        .or(value.debug.as_ref())
                        .map_or("..", String::as_str),
                    View::Display | View::Debug => &text,
                };
                match value.variant.as_str() {
                    "" => inner.replace('\n', "\\n"),
                    "None" => value.variant.clone(),
                    variant => format!("{variant}({})", inner.replace('\n', "\\n")),
                }
            }),
            Aspect::Ending if run.message.is_empty() => text,
            Aspect::Ending => format!("{text}: {}", run.message.lines().next().unwrap_or_default()),
            Aspect::Hits(_) => format!("{text} times"),
        }
    }

    /// What the earlier revision does. None is needed where the working tree fails by itself.
    fn claim(&self, is_api: bool) -> Option<Claim> {
        let (before, after) = (&self.runs.before, &self.runs.after);
        Some(match &self.aspect {
            Aspect::Value(spot, view) => {
                let (variant, text) = (
                    before.at(spot)?.variant.clone(),
                    before.text_of(&self.aspect)?,
                );
                let assertion = match view {
                    View::Variant => Assertion::IsVariant(variant),
                    View::Display => Assertion::Prints {
                        variant,
                        format: "{}",
                        text,
                    },
                    View::Debug => Assertion::Prints {
                        variant,
                        format: "{:?}",
                        text,
                    },
                };
                let is_repeated =
                    !is_api && before.hits(&spot.site).max(after.hits(&spot.site)) > 1;
                Claim::At {
                    site: spot.site.clone(),
                    hit: is_repeated.then_some(spot.hit),
                    assertion,
                }
            }
            Aspect::Hits(site) => Claim::Hits {
                site: site.clone(),
                count: before.hits(site),
            },
            Aspect::Ending => match (before.ending, after.ending) {
                (Ending::Panics | Ending::BreaksAssertion, _) => Claim::Panics,
                (Ending::Returns, Ending::TurnsDown) => Claim::Accepts(true),
                (Ending::TurnsDown, Ending::Returns) => Claim::Accepts(false),
                _ => return None,
            },
        })
    }
}
