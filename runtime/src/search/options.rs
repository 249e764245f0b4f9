//! What a search is given.

use super::dictionary::Word;
use super::formats::Formatted;
use crate::wire::{CaseId, Layout};

pub struct Case {
    pub id: CaseId,
    pub fields: Vec<Layout>,
    pub is_active: bool,
}

pub struct Options {
    /// The literals of the package and its tests.
    pub words: &'static [Word],
    pub test_words: &'static [Word],
    pub numbers: &'static [i128],
    pub formats: &'static [Formatted],
    /// The names of the techniques to do without.
    pub without: String,
    pub weighs_cost: bool,
    /// Is told the number of runs every so often.
    pub on_progress: Option<fn(u64)>,
    /// Runs an input that may overflow the stack. The number is the same for the same recursion.
    pub try_deep: fn(&[u8], usize),
    pub libfuzzer_mutate: fn(&mut [u8], usize, usize) -> usize,
}

/// Each can be switched off, so that the benchmark can show what it is worth.
#[derive(Clone, Copy)]
pub struct Techniques {
    /// Without it, libFuzzer reads the coverage and chooses what to mutate.
    pub queue: bool,
    pub operands: bool,
    pub dictionary: bool,
    pub outlines: bool,
    pub lengths: bool,
    pub depth: bool,
    /// Values from other inputs of the same case.
    pub crossover: bool,
    /// Values from other cases and targets.
    pub sharing: bool,
    pub mutation: bool,
}

impl Techniques {
    pub fn without(names: &str) -> Techniques {
        let has = |technique: &str| !names.split(',').any(|name| name == technique);
        Techniques {
            queue: has("queue"),
            operands: has("operands"),
            dictionary: has("dictionary"),
            outlines: has("outlines"),
            lengths: has("lengths"),
            depth: has("depth"),
            crossover: has("crossover"),
            sharing: has("sharing"),
            mutation: has("mutation"),
        }
    }
}
