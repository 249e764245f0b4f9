//! What an input needs in order to fail, and what that says of the failure. Only a shrunk input tells.

use crate::emit::ApiStep;
use crate::model::finding::{Rank, Trigger};
use crate::model::shared::report::{Cause, Frame, Kind, Problem, is_capacity_overflow};
use crate::model::shared::wire::{Shape, Value};
use crate::model::values::magnitude;
use crate::plan::api::Sort;

/// A number past this may well be meant as an amount.
const LARGEST_MODEST: f64 = 65_535.0;
/// Nothing in memory is longer.
const LARGEST_LENGTH: f64 = (1_u64 << 48) as f64;
/// The bytes that one element of an amount may take.
const LARGEST_ELEMENT: f64 = 4096.0;
const FEW_BYTES: usize = 256;

const INTERPRETER_WORDS: &[&str] = &["eval", "exec", "interpret", "vm", "machine"];
const PARSER_WORDS: &[&str] = &["pars", "lex", "scan", "token", "decod", "compil"];
const LOOP_WORDS: &[&str] = &[
    "while", "loop", "for", "until", "repeat", "goto", "jmp", "jump",
];

/// The values that differ from the test's, or for the public API those that are not zero or empty.
pub struct Needs(pub Vec<(Shape, Value)>);

/// The most that a failure can amount to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ceiling {
    Rank(Rank, &'static str),
    /// An argument asks for that much time or memory.
    NoFinding,
}

impl Needs {
    fn data(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().filter_map(|(_, leaf)| match leaf {
            Value::Text(text) => Some(text.as_bytes()),
            Value::Bytes(bytes) => Some(&bytes[..]),
            _ => None,
        })
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.0
            .iter()
            .filter_map(|(shape, leaf)| magnitude(shape, leaf))
    }

    fn has_data(&self) -> bool {
        self.data().next().is_some()
    }

    fn has_few_bytes(&self) -> bool {
        self.has_data() && self.data().map(<[u8]>::len).sum::<usize>() <= FEW_BYTES
    }

    fn has_amount(&self) -> bool {
        self.numbers().any(|number| number > LARGEST_MODEST)
    }

    /// No law holds for NaN, and few formats have an infinity.
    fn has_odd_float(&self) -> bool {
        let is_odd = |(shape, leaf): &(Shape, Value)| matches!(leaf, Value::Float(bits) if !shape.float(*bits).is_finite());
        self.0.iter().any(is_odd)
    }

    pub fn trigger(&self, problem: &Problem) -> Trigger {
        let overflows = Cause::of(&problem.message) == Cause::Overflow;
        if self.has_amount() || (overflows && self.numbers().next().is_some()) {
            Trigger::Extreme
        } else if self.has_data() {
            Trigger::Data
        } else {
            Trigger::Calls
        }
    }

    /// For a hang whose time falls with the size of its input.
    pub fn ceiling_if_slow(&self) -> Ceiling {
        if !self.has_data() || self.has_amount() {
            Ceiling::NoFinding
        } else if self.has_few_bytes() {
            Ceiling::Rank(
                Rank::Suspect,
                "a few bytes take seconds, and fewer take less",
            )
        } else {
            Ceiling::Rank(
                Rank::Expected,
                "the call is slow on a long input, and not endless",
            )
        }
    }

    /// `is_deliberate` is for a `panic!` or `assert!` of the package's.
    pub fn ceiling(
        &self,
        problem: &Problem,
        is_deliberate: bool,
        steps: &[ApiStep],
    ) -> Option<Ceiling> {
        let suspect = |why| Some(Ceiling::Rank(Rank::Suspect, why));
        let is_exhaustion = matches!(problem.kind, Kind::Hang | Kind::Memory | Kind::Cost)
            || is_capacity_overflow(&problem.message);
        match problem.kind {
            _ if is_exhaustion && self.asks_for_it(problem, !steps.is_empty()) => {
                Some(Ceiling::NoFinding)
            }
            Kind::Hang | Kind::Memory if self.is_program(&problem.frames) => Some(Ceiling::Rank(
                Rank::Expected,
                "an interpreter does what its program asks for",
            )),
            Kind::Hang if !self.has_few_bytes() => {
                suspect("the call ran for seconds, and may be endless")
            }
            Kind::Memory if !self.has_few_bytes() => suspect("the call allocates gigabytes"),
            Kind::Panic if is_deliberate && !self.has_data() => suspect(
                "the panic is deliberate, but it is no check of the arguments, and no doc warns of it",
            ),
            Kind::Law if self.has_odd_float() => Some(Ceiling::NoFinding),
            Kind::Panic => of_positions(problem, steps),
            _ => None,
        }
    }

    fn asks_for_it(&self, problem: &Problem, is_api: bool) -> bool {
        let requested = problem
            .message
            .split(' ')
            .find_map(|word| word.parse::<f64>().ok());
        // A small number may be a count of bits.
        let amount = |number: f64| {
            if number <= 64.0 {
                number.exp2()
            } else {
                number
            }
        };
        let most = self.numbers().map(amount).product::<f64>() * LARGEST_ELEMENT;
        match requested {
            _ if self.has_amount() && (is_api || problem.kind == Kind::Panic) => true,
            Some(bytes) if problem.kind == Kind::Memory => {
                self.numbers().next().is_some() && bytes <= most
            }
            _ => false,
        }
    }

    fn is_program(&self, frames: &[Frame]) -> bool {
        let has_loop = self.data().any(|data| {
            let text = String::from_utf8_lossy(data).to_lowercase();
            LOOP_WORDS.iter().any(|word| text.contains(word))
        });
        let interpreting = frames.iter().filter(|own| is_named(own, INTERPRETER_WORDS));
        let is_parsing = frames
            .iter()
            .any(|own| is_named(own, PARSER_WORDS) && !is_named(own, INTERPRETER_WORDS));
        let is_innermost = frames
            .first()
            .is_some_and(|own| is_named(own, INTERPRETER_WORDS));
        !is_parsing
            && self.has_data()
            && (is_innermost || interpreting.count() + usize::from(has_loop) > 1)
    }
}

fn is_named(frame: &Frame, words: &[&str]) -> bool {
    let name = format!("{}/{}", frame.file, frame.function);
    let mut parts = name.split(['/', '_', '.']);
    parts.any(|part| words.iter().any(|word| part.starts_with(word)))
}

/// Whether time or memory has run out while the test was going through an iterator that is no parser's.
pub fn is_long_iteration(problem: &Problem) -> bool {
    let is_step = |entry: &Frame| ["next", "next_back"].contains(&entry.function.as_str());
    matches!(problem.kind, Kind::Hang | Kind::Memory)
        && problem.frames.last().is_some_and(is_step)
        && !problem.frames.iter().any(|own| is_named(own, PARSER_WORDS))
}

/// For the `usize`s that calls of the public API are given.
fn of_positions(problem: &Problem, steps: &[ApiStep]) -> Option<Ceiling> {
    let last = steps.last()?;
    let is_impossible = |step: &ApiStep| step.largest_position() > LARGEST_LENGTH;
    let is_direct = is_impossible(last) && last.call.sort != Some(Sort::Bounded);
    let (rank, why) = match Cause::of(&problem.message) {
        Cause::Overflow if is_direct => (
            Rank::Suspect,
            "arithmetic overflows, for a `usize` that is more than any length",
        ),
        Cause::Overflow | Cause::Index if steps.iter().any(is_impossible) => (
            Rank::Expected,
            "it was given a length or position that nothing in memory has",
        ),
        Cause::Index if last.largest_position() > 0.0 => (
            Rank::Suspect,
            "a position that does not fit is not checked, and that is not documented",
        ),
        _ => return None,
    };
    Some(Ceiling::Rank(rank, why))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Needs {
        Needs(vec![(Shape::Text, Value::Text(text.to_owned()))])
    }

    fn number(number: i128) -> Needs {
        Needs(vec![(Shape::BYTE, Value::Int(number))])
    }

    fn rank(ceiling: Option<Ceiling>) -> Option<Rank> {
        match ceiling {
            None => Some(Rank::Bug),
            Some(Ceiling::Rank(rank, _)) => Some(rank),
            Some(Ceiling::NoFinding) => None,
        }
    }

    #[test]
    fn memory_is_a_bug_for_data_and_nothing_for_an_amount() {
        let problem = Problem::new(
            Kind::Memory,
            "memory allocation of 17000000000000 bytes failed",
        );
        let of = |needs: Needs| rank(needs.ceiling(&problem, false, &[]));
        assert_eq!(of(text("*9999999999")), Some(Rank::Bug));
        assert_eq!(of(number(1 << 41)), None);
        assert_eq!(of(number(70_003)), Some(Rank::Suspect));
    }

    #[test]
    fn a_deliberate_panic_is_a_bug_only_for_data() {
        let problem = Problem::new(Kind::Panic, "unterminated");
        assert_eq!(
            rank(text("\"").ceiling(&problem, true, &[])),
            Some(Rank::Bug)
        );
        assert_eq!(
            rank(number(77).ceiling(&problem, true, &[])),
            Some(Rank::Suspect)
        );
    }

    #[test]
    fn a_loop_in_a_parser_is_not_the_programs() {
        let of = |functions: &[&str]| {
            let mut problem = Problem::new(Kind::Hang, "");
            let frame = |name: &&str| Frame {
                function: (*name).to_owned(),
                ..Frame::default()
            };
            problem.frames = functions.iter().map(frame).collect();
            rank(text("while (1) {}").ceiling(&problem, false, &[]))
        };
        assert_eq!(of(&["run_statement", "eval"]), Some(Rank::Expected));
        assert_eq!(
            of(&["skip_comment", "parse_block", "eval"]),
            Some(Rank::Bug)
        );
    }

    #[test]
    fn slowness_counts_only_on_a_few_bytes() {
        assert_eq!(
            rank(Some(text("((((").ceiling_if_slow())),
            Some(Rank::Suspect)
        );
        assert_eq!(
            rank(Some(text(&"a".repeat(4096)).ceiling_if_slow())),
            Some(Rank::Expected)
        );
        assert_eq!(rank(Some(number(45).ceiling_if_slow())), None);
    }
}
