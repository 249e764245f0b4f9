//! One input's turn: the mutants that are made of it.

use super::formats::Tree;
use super::operands::{Comparison, Followed};
use super::rng::Rng;
use super::study::Study;
use crate::wire::{Layout, Value};
use std::rc::Rc;
use std::time::{Duration, Instant};

const SHORTEST: Duration = Duration::from_micros(150);
const LONGEST: Duration = Duration::from_millis(2);
/// For a round with suggestions that have not run.
const LONGEST_WITH_SUGGESTIONS: Duration = Duration::from_millis(8);
const MOST_NEW_COMPARISONS: usize = 32;
const ENOUGH_RUNS: u32 = 32;

/// What is to be done with the comparisons of a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Logging {
    Off,
    /// Satisfy any of them.
    Everything,
    /// Mend a checksum that the last change broke.
    Checksums,
    /// Nothing. They only show how deep the stack gets.
    Stack,
}

pub struct Suggestion {
    pub values: Vec<Value>,
    pub logging: Logging,
    pub mends_checksum: bool,
}

pub struct Round {
    pub case: usize,
    /// `None` for an input that libFuzzer chose.
    pub entry: Option<usize>,
    pub parent: Vec<Value>,
    /// The values of the mutant that runs.
    pub current: Vec<Value>,
    pub logging: Logging,
    /// Mutants that comparisons suggested.
    pub suggested: Vec<Suggestion>,
    /// Mutants that have to run again, for their coverage.
    pub repeats: Vec<Vec<Value>>,
    /// The parent's spots that have a format.
    pub trees: Option<Rc<[Tree]>>,
    /// It makes the mutants, for as long as it lasts.
    pub study: Option<Study>,
    /// The mutant that runs has a mended checksum.
    pub is_mended: bool,
    pub started: Instant,
    pub runs: u32,
}

impl Round {
    pub fn new(case: usize, entry: Option<usize>, parent: Vec<Value>) -> Round {
        let current = parent.clone();
        let suggested = Vec::new();
        Round {
            case,
            entry,
            parent,
            current,
            logging: Logging::Off,
            suggested,
            repeats: Vec::new(),
            trees: None,
            study: None,
            is_mended: false,
            started: Instant::now(),
            runs: 0,
        }
    }

    pub fn is_over(&self) -> bool {
        // Reading the clock takes as long as a quick harness does.
        let is_due = self.runs < 3 || self.runs % 8 == 0;
        let is_busy = self.runs == 0 || self.study.is_some() || !self.repeats.is_empty();
        is_due && !is_busy && {
            let time = match self.runs {
                _ if !self.suggested.is_empty() => LONGEST_WITH_SUGGESTIONS,
                ..ENOUGH_RUNS => LONGEST,
                _ => SHORTEST,
            };
            self.started.elapsed() > time
        }
    }

    /// Makes mutants of the current one from what it compared.
    pub fn follow(
        &mut self,
        followed: &mut Followed,
        mut log: Vec<Comparison>,
        fields: &[Layout],
        rng: &mut Rng,
    ) {
        let mends_checksum = self.logging == Logging::Checksums;
        let has_checksum = log.iter().any(Comparison::may_be_checksum);
        // A format may have one checksum inside another.
        let logs_one_in = if has_checksum {
            2 + usize::from(mends_checksum)
        } else {
            16
        };
        log.retain(|comparison| !mends_checksum || comparison.may_be_checksum());
        let wanted = if mends_checksum { 2 } else { 16 };
        let goal = self.suggested.len() + wanted.min(log.len() * 2);
        let mut values = self.current.clone();
        for _ in 0..wanted * 4 {
            let (Some(comparison), true) = (rng.pick(&log), self.suggested.len() < goal) else {
                break;
            };
            self.suggest(
                comparison,
                fields,
                rng.one_in(logs_one_in),
                &mut values,
                rng,
            );
        }
        // These are from the code that the input has just opened, and run first.
        let case = self.case;
        let new = log
            .iter()
            .filter(|own| !mends_checksum && followed.insert(case, own));
        for comparison in new.take(MOST_NEW_COMPARISONS) {
            self.suggest(comparison, fields, has_checksum, &mut values, rng);
        }
    }

    /// `values` is a copy of the current ones, before and after.
    fn suggest(
        &mut self,
        comparison: &Comparison,
        fields: &[Layout],
        is_logged: bool,
        values: &mut Vec<Value>,
        rng: &mut Rng,
    ) {
        let start = rng.below(fields.len());
        let mut order = (start..fields.len()).chain(0..start);
        let Some(index) =
            order.find(|&at| comparison.put_into(&fields[at].shape, &mut values[at], rng))
        else {
            return;
        };
        if let Some(limit) = fields[index].limit {
            fields[index].shape.fit(&mut values[index], limit);
        }
        self.suggested.push(Suggestion {
            values: std::mem::replace(values, self.current.clone()),
            logging: if is_logged {
                Logging::Checksums
            } else {
                Logging::Off
            },
            mends_checksum: self.logging == Logging::Checksums,
        });
    }
}
