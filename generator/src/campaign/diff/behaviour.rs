//! What one revision does with an input, and the first thing that another does otherwise.

use crate::driver::replay::{Answer, Outcome, Rejection};
use crate::model::shared::report::{Kind, Shown, Trace};
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

pub struct Behaviour {
    pub shown: Vec<Shown>,
    pub ending: Ending,
    /// Of a panic.
    pub message: String,
    pub trace: Vec<Trace>,
    pub cpu_time: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Returns,
    TurnsDown,
    Panics,
    BreaksAssertion,
    HasEffect,
    /// Of time, memory or stack.
    RunsOut,
}

/// One of the times that a site is reached.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub site: String,
    /// For the public API, the position of the call.
    pub call: usize,
    /// The first is 0.
    pub hit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Variant,
    Display,
    Debug,
}

/// Something that an input leads to.
#[derive(Clone, Debug, PartialEq)]
pub enum Aspect {
    Value(Spot, View),
    Ending,
    /// How often this site is reached.
    Hits(String),
}

impl Ending {
    pub fn words(self) -> &'static str {
        match self {
            Ending::Returns => "returns",
            Ending::TurnsDown => "turns the input down",
            Ending::Panics => "panics",
            Ending::BreaksAssertion => "breaks an assertion of the test",
            Ending::HasEffect => "uses a file, socket or program",
            Ending::RunsOut => "runs out of time, memory or stack",
        }
    }
}

impl From<Answer> for Behaviour {
    fn from(answer: Answer) -> Behaviour {
        let panic = answer.rejections.iter().find_map(|own| match own {
            Rejection::Because(why) => why.strip_prefix("the test panics: "),
            Rejection::At(..) => None,
        });
        let ending = match &answer.outcome {
            Outcome::Done => Ending::Returns,
            Outcome::Rejected if panic.is_some() => Ending::Panics,
            Outcome::Rejected | Outcome::OutOfSteps => Ending::TurnsDown,
            Outcome::Problem(problem) => match problem.kind {
                Kind::Hang | Kind::Memory | Kind::StackOverflow => Ending::RunsOut,
                Kind::Effect => Ending::HasEffect,
                Kind::Assertion => Ending::BreaksAssertion,
                _ => Ending::Panics,
            },
        };
        let message = match answer.outcome {
            Outcome::Problem(problem) => problem.message,
            _ => panic.unwrap_or_default().to_owned(),
        };
        Behaviour {
            ending,
            message,
            shown: answer.shown,
            trace: answer.trace,
            cpu_time: answer.cpu_time,
        }
    }
}

impl View {
    fn of(self, value: &Shown) -> Option<&String> {
        match self {
            View::Variant => Some(&value.variant),
            View::Display => value.display.as_ref(),
            View::Debug => value.debug.as_ref(),
        }
    }
}

impl Behaviour {
    pub fn at(&self, spot: &Spot) -> Option<&Shown> {
        let mut there = self
            .shown
            .iter()
            .filter(|own| own.call == spot.call && own.site == spot.site);
        there.nth(spot.hit)
    }

    pub fn hits(&self, site: &str) -> usize {
        self.shown.iter().filter(|own| own.site == site).count()
    }

    /// `None` if the run has no such thing.
    pub fn text_of(&self, aspect: &Aspect) -> Option<String> {
        match aspect {
            Aspect::Value(spot, view) => view.of(self.at(spot)?).cloned(),
            Aspect::Ending => Some(self.ending.words().to_owned()),
            Aspect::Hits(site) => Some(self.hits(site).to_string()),
        }
    }

    /// In the order of the run. A text that names one of the `private` words is not compared, and
    /// neither is one that only one revision's type offers.
    pub fn differences(&self, before: &Behaviour, private: &BTreeSet<String>) -> Vec<Aspect> {
        if self.shown == before.shown && self.ending == before.ending {
            return Vec::new();
        }
        let is_private = |text: &String| {
            let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            words.any(|word| private.contains(word))
        };
        let mut found = Vec::new();
        let mut hits: HashMap<(usize, &str), usize> = HashMap::new();
        for value in &self.shown {
            let count = hits.entry((value.call, &value.site)).or_default();
            let spot = Spot {
                site: value.site.clone(),
                call: value.call,
                hit: std::mem::replace(count, *count + 1),
            };
            let Some(earlier) = before.at(&spot) else {
                continue;
            };
            let differs = |view: &View| match (view.of(earlier), view.of(value)) {
                (Some(old), Some(new)) => old != new && !is_private(old) && !is_private(new),
                _ => false,
            };
            let views = [View::Variant, View::Debug, View::Display];
            found.extend(
                views
                    .into_iter()
                    .find(differs)
                    .map(|view| Aspect::Value(spot, view)),
            );
        }
        if self.ending != before.ending {
            found.push(Aspect::Ending);
        } else if self.ending == Ending::Returns {
            let sites =
                BTreeSet::from_iter(self.shown.iter().chain(&before.shown).map(|own| &own.site));
            let uneven = sites
                .into_iter()
                .filter(|site| self.hits(site) != before.hits(site));
            found.extend(uneven.cloned().map(Aspect::Hits));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each value is a site, a variant and what `Debug` shows.
    fn run(values: &[(&str, &str, &str)], ending: Ending) -> Behaviour {
        let shown = |&(site, variant, debug): &(&str, &str, &str)| Shown {
            site: site.to_owned(),
            call: 0,
            variant: variant.to_owned(),
            debug: (!debug.is_empty()).then(|| debug.to_owned()),
            display: None,
        };
        let shown = values.iter().map(shown).collect();
        Behaviour {
            shown,
            ending,
            message: String::new(),
            trace: Vec::new(),
            cpu_time: Duration::ZERO,
        }
    }

    fn value(site: &str, hit: usize, view: View) -> Aspect {
        Aspect::Value(
            Spot {
                site: site.to_owned(),
                call: 0,
                hit,
            },
            view,
        )
    }

    #[test]
    fn values_come_before_the_ending() {
        let before = run(
            &[
                ("next 1", "Some", "1"),
                ("next 1", "Some", "2"),
                ("parse 2", "Ok", ""),
            ],
            Ending::Returns,
        );
        let after = run(
            &[
                ("next 1", "Some", "1"),
                ("next 1", "Some", "3"),
                ("parse 2", "Err", ""),
            ],
            Ending::TurnsDown,
        );
        assert_eq!(
            after.differences(&before, &BTreeSet::new()),
            [
                value("next 1", 1, View::Debug),
                value("parse 2", 0, View::Variant),
                Aspect::Ending
            ]
        );
    }

    #[test]
    fn neither_a_new_impl_of_debug_nor_a_private_field_is_a_difference() {
        let before = run(
            &[("new 1", "", ""), ("new 2", "", "Set { all: [] }")],
            Ending::Returns,
        );
        let after = run(
            &[("new 1", "", "Map"), ("new 2", "", "Set { items: [] }")],
            Ending::Returns,
        );
        assert_eq!(after.differences(&before, &["Set".to_owned()].into()), []);
    }

    #[test]
    fn a_longer_loop_is_a_difference() {
        let before = run(&[("next 1", "", "1")], Ending::Returns);
        let after = run(&[("next 1", "", "1"), ("next 1", "", "2")], Ending::Returns);
        assert_eq!(
            after.differences(&before, &BTreeSet::new()),
            [Aspect::Hits("next 1".to_owned())]
        );
    }
}
