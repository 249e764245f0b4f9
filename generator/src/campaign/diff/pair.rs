//! One target, built from both revisions.

use super::behaviour::{Aspect, Behaviour, Ending, View};
use crate::driver::replay::{Program, Replayer};
use crate::emit::Lost;
use crate::model::TestKind;
use crate::model::shared::wire::{self, CaseId, Shape, Value};
use crate::store::summary::{CaseSummary, TargetSummary};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

/// For an input of the search.
pub const HASTY: Duration = Duration::from_millis(250);
pub const PATIENT: Duration = Duration::from_secs(2);

pub struct Pair<'a> {
    pub target: &'a TargetSummary,
    /// Those that both revisions have.
    pub cases: Vec<CaseId>,
    /// Of their inputs. Finding those takes longer than a run.
    shapes: HashMap<CaseId, Vec<Shape>>,
    /// Before and after.
    programs: [Program; 2],
    lost: &'a BTreeSet<Lost>,
    private_names: &'a BTreeSet<String>,
}

/// A process of each revision.
pub struct Runner<'a> {
    pair: &'a Pair<'a>,
    replayers: [Replayer; 2],
    timeout: Duration,
}

/// What an input does on both.
pub struct Runs {
    pub before: Behaviour,
    pub after: Behaviour,
    pub differences: Vec<Aspect>,
}

/// The same for all inputs that show one difference.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    /// The path of a public function, or for a test the name of what it has called.
    pub function: String,
    /// What has changed, in words that follow that name.
    pub nature: String,
}

impl<'a> Pair<'a> {
    pub fn new(
        target: &'a TargetSummary,
        chosen: &[CaseId],
        programs: [Program; 2],
        lost: &'a BTreeSet<Lost>,
        private_names: &'a BTreeSet<String>,
    ) -> Pair<'a> {
        let is_comparable = |case: &&CaseSummary| {
            let as_lost = Lost::Case {
                target: target.name.clone(),
                name: case.name.clone(),
            };
            chosen.contains(&CaseId(case.id))
                && !lost.contains(&as_lost)
                && !case.plain.is_awkward()
        };
        let cases = target
            .cases
            .iter()
            .filter(is_comparable)
            .map(|case| CaseId(case.id))
            .collect();
        Pair {
            target,
            cases,
            shapes: target
                .cases
                .iter()
                .map(|case| (CaseId(case.id), case.shapes().to_vec()))
                .collect(),
            programs,
            lost,
            private_names,
        }
    }

    pub fn start(&self, timeout: Duration) -> Result<Runner<'_>> {
        let [before, after] = &self.programs;
        let replayers = [before.start_trial(timeout)?, after.start_trial(timeout)?];
        Ok(Runner {
            pair: self,
            replayers,
            timeout,
        })
    }

    /// Its case, and the input without the calls that check laws or that one revision lacks.
    pub fn prepare(&self, input: Vec<u8>) -> Option<(&'a CaseSummary, Vec<u8>)> {
        let case = self
            .target
            .case_of(&input)
            .filter(|own| self.cases.contains(&CaseId(own.id)))?;
        if self.target.kind != TestKind::Api {
            return Some((case, input));
        }
        let shapes = &self.shapes[&CaseId(case.id)];
        let mut values = wire::decode(wire::split(&input)?.1, shapes);
        case.plain.retain_api_calls(&mut values, |group, call| {
            let is_it = |lost: &Lost| matches!(lost, Lost::Call { group: own, name, .. } if *own == group.name && *name == call.name);
            call.law.is_none() && !self.lost.iter().any(is_it)
        });
        Some((
            case,
            wire::encode(CaseId(case.id), shapes.iter().zip(&values)),
        ))
    }

    fn has_lost(&self, site: &str) -> bool {
        self.lost.contains(&Lost::Look {
            target: self.target.name.clone(),
            site: site.to_owned(),
        })
    }
}

impl Runner<'_> {
    /// Those that are run next.
    pub fn send_ahead(&mut self, inputs: &[&[u8]]) -> Result<()> {
        self.replayers
            .iter_mut()
            .try_for_each(|own| own.send_ahead(inputs))
    }

    pub fn run(&mut self, input: &[u8]) -> Result<Runs> {
        let [before, after] = &mut self.replayers;
        let (before, after) = (
            Behaviour::from(before.run(input)?),
            Behaviour::from(after.run(input)?),
        );
        let mut differences = after.differences(&before, self.pair.private_names);
        // An input near the limit is over it only by chance.
        let is_slow = [&before, &after]
            .iter()
            .any(|own| own.cpu_time > self.timeout / 20);
        let runs_out = [before.ending, after.ending].contains(&Ending::RunsOut);
        differences.retain(|aspect| match aspect {
            Aspect::Value(..) => true,
            Aspect::Ending => !(runs_out && is_slow),
            Aspect::Hits(site) => {
                self.pair.target.kind != TestKind::Api && !self.pair.has_lost(site)
            }
        });
        Ok(Runs {
            before,
            after,
            differences,
        })
    }

    /// Whether each revision does so every time, in processes that nothing has run in.
    pub fn repeats(
        &mut self,
        input: &[u8],
        aspect: &Aspect,
        runs: &Runs,
        times: usize,
    ) -> Result<bool> {
        let runs_out = [runs.before.ending, runs.after.ending].contains(&Ending::RunsOut);
        let texts = |runs: &Runs| [&runs.before, &runs.after].map(|own| own.text_of(aspect));
        for _ in 0..if runs_out { 1 } else { times } {
            self.replayers.iter_mut().for_each(Replayer::restart);
            let again = self.run(input)?;
            if texts(&again) != texts(runs) || !again.differences.contains(aspect) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Runs {
    /// The run that ends early says at which call it does.
    pub fn shorter(&self) -> &Behaviour {
        if self.after.ending == Ending::Returns {
            &self.before
        } else {
            &self.after
        }
    }

    pub fn change(&self, case: &CaseSummary, values: &[Value], aspect: &Aspect) -> Change {
        let steps = case.plain.api_steps(values, &self.shorter().trace);
        let (step, site) = match aspect {
            Aspect::Value(spot, _) => (
                steps.iter().rfind(|own| own.position() <= spot.call),
                Some(&spot.site),
            ),
            Aspect::Hits(site) => (None, Some(site)),
            Aspect::Ending => {
                let longer = [&self.before, &self.after]
                    .map(|own| &own.shown)
                    .into_iter()
                    .max_by_key(|own| own.len());
                let next = longer.and_then(|own| own.get(self.shorter().shown.len()));
                (steps.last(), next.map(|own| &own.site))
            }
        };
        let callee = site.and_then(|own| own.split(' ').next());
        let function = step
            .map(|own| own.call.path.as_str())
            .or(callee)
            .unwrap_or(&case.name);
        Change {
            function: function.to_owned(),
            nature: self.nature(aspect),
        }
    }

    fn nature(&self, aspect: &Aspect) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|own| own.text_of(aspect).unwrap_or_default());
        match aspect {
            Aspect::Value(_, View::Variant) => format!("gives `{after}` where it gave `{before}`"),
            Aspect::Value(spot, _)
                if self.after.at(spot).is_some_and(|own| own.variant == "Err") =>
            {
                "gives another error".to_owned()
            }
            Aspect::Value(..) if is_rounding(&before, &after) => "rounds otherwise".to_owned(),
            Aspect::Value(..) => "leads to another value".to_owned(),
            Aspect::Ending if self.after.ending == Ending::Returns => format!("no longer {before}"),
            Aspect::Ending => format!("now {after}"),
            Aspect::Hits(_) => "is reached another number of times".to_owned(),
        }
    }
}

/// That is a change of its own, which would otherwise hide a larger one in the same function.
fn is_rounding(before: &str, after: &str) -> bool {
    let float = |text: &str| {
        text.parse::<f64>()
            .ok()
            .filter(|_| text.contains(['.', 'e']))
    };
    float(before)
        .zip(float(after))
        .is_some_and(|(a, b)| (a - b).abs() <= a.abs() * 1e-6)
}

#[cfg(test)]
mod tests {
    use super::is_rounding;

    #[test]
    fn only_the_last_digits_of_a_float_are_rounding() {
        assert!(is_rounding("0.8333333333333334", "0.8333333333333333"));
        assert!(!is_rounding("0.84", "0.83"));
        assert!(!is_rounding("10000000001", "10000000002"));
    }
}
