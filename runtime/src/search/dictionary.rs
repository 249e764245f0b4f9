//! Words, and the places where each is likely to mean something.

use super::rng::Rng;
use super::tokens::{Class, class, token_at};
use std::ops::Range;

pub type Word = &'static [u8];

/// Words that stand so close in the source are often arms of one `match`, or rows of one table.
const NEARBY: usize = 16;
/// So many times likelier is a word of the package than one of its tests.
const OWN_WEIGHT: usize = 4;

pub struct Dictionary {
    words: Vec<Word>,
    /// Positions in `words`, by their first byte.
    starting_with: Vec<Vec<usize>>,
    /// Each as often as it weighs.
    weighted: Vec<Word>,
    /// The same by the class of token that they can stand for.
    sorted: [Vec<Word>; 4],
}

/// A phrase, such as the message of an error, stands for no token.
fn sort(word: Word) -> Option<Class> {
    let first = class(*word.first()?);
    let has = |wanted| word.iter().any(|byte| class(*byte) == wanted);
    (first == Class::Space || !has(Class::Space) || !has(Class::Letter)).then_some(first)
}

impl Dictionary {
    /// Both lists are in the order of the source.
    pub fn new(own: &[Word], of_tests: &[Word]) -> Dictionary {
        let mut dictionary = Dictionary {
            words: [own, of_tests].concat(),
            starting_with: vec![Vec::new(); 256],
            weighted: Vec::new(),
            sorted: Default::default(),
        };
        for (index, &word) in dictionary.words.iter().enumerate() {
            let Some(&first) = word.first() else { continue };
            dictionary.starting_with[usize::from(first)].push(index);
            let Some(sort) = sort(word) else {
                dictionary.weighted.push(word);
                continue;
            };
            let copies = std::iter::repeat_n(word, if index < own.len() { OWN_WEIGHT } else { 1 });
            dictionary.weighted.extend(copies.clone());
            dictionary.sorted[sort as usize].extend(copies);
        }
        dictionary
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn any(&self, rng: &mut Rng) -> Word {
        rng.pick(&self.weighted).copied().unwrap_or_default()
    }

    pub fn of_class(&self, class: Class, rng: &mut Rng) -> Word {
        let word = rng.pick(&self.sorted[class as usize]).copied();
        word.unwrap_or_else(|| self.any(rng))
    }

    /// The token or the known word at a place of the text, and another for it.
    pub fn in_place_of(&self, text: &[u8], at: usize, rng: &mut Rng) -> (Range<usize>, Word) {
        let token = token_at(text, at);
        let known = self.starting_with[usize::from(text[token.start])]
            .iter()
            .map(|&index| (self.words[index], index))
            .filter(|(word, _)| word.len() >= token.len() && text[token.start..].starts_with(word))
            .max_by_key(|(word, _)| word.len());
        let of_sort = self.of_class(class(text[at]), rng);
        let Some((word, index)) = known else {
            return (token, of_sort);
        };
        let nearby =
            &self.words[index.saturating_sub(NEARBY)..self.words.len().min(index + NEARBY)];
        let other = if rng.one_in(2) {
            rng.one_of(nearby)
        } else {
            of_sort
        };
        (token.start..token.start + word.len(), other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_takes_the_place_of_a_whole_name_and_a_sign_that_of_a_sign() {
        let dictionary = Dictionary::new(&[b"math::sqrt", b"no such function", b"**"], &[]);
        let rng = &mut Rng::new(1);
        for _ in 0..20 {
            let text = b"max(1) + 2";
            assert_eq!(
                dictionary.in_place_of(text, 1, rng),
                (0..3, &b"math::sqrt"[..])
            );
            assert_eq!(dictionary.in_place_of(text, 7, rng), (7..8, &b"**"[..]));
            assert_eq!(dictionary.in_place_of(b"math::sqrt(4)", 2, rng).0, 0..10);
        }
    }
}
