//! Mutation by tokens, bracketed or quoted regions, and the segments between delimiters. The other
//! inputs of a field are all the grammar that there is.

use super::Mutator;
use super::text::replace;
use crate::search::tokens::{Class, class, closing, region_from, token_at};
use std::ops::Range;

/// A sort of piece. Two of one sort can likely stand for each other.
#[derive(Clone, Copy)]
enum Sort {
    Token(Class),
    /// It starts with this bracket.
    Region(u8),
    /// It ends with this delimiter, or with the text.
    Segment(u8),
}

impl Mutator<'_> {
    /// The first place from a random one on, and around the end, whose byte passes the test.
    fn some_place(&mut self, text: &[u8], test: impl Fn(u8) -> bool) -> Option<usize> {
        let start = self.rng.below(text.len());
        (start..text.len())
            .chain(0..start)
            .find(|&at| test(text[at]))
    }

    fn some_sort(&mut self, text: &[u8]) -> Option<Sort> {
        let found = match self.rng.below(3) {
            0 => self
                .some_place(text, |byte| closing(byte).is_some())
                .map(|at| Sort::Region(text[at])),
            1 => None,
            _ => return self.rng.pick(text).map(|byte| Sort::Token(class(*byte))),
        };
        let is_delimiter = |byte| matches!(class(byte), Class::Sign | Class::Space);
        found.or_else(|| {
            self.some_place(text, is_delimiter)
                .map(|at| Sort::Segment(text[at]))
        })
    }

    fn piece(&mut self, text: &[u8], sort: Sort) -> Option<Range<usize>> {
        match sort {
            Sort::Token(wanted) => Some(token_at(
                text,
                self.some_place(text, |byte| class(byte) == wanted)?,
            )),
            Sort::Region(open) => region_from(text, self.some_place(text, |byte| byte == open)?),
            Sort::Segment(delimiter) => {
                let at = self.rng.below(text.len());
                let start = text[..at]
                    .iter()
                    .rposition(|byte| *byte == delimiter)
                    .map_or(0, |before| before + 1);
                Some(
                    start
                        ..text[at..]
                            .iter()
                            .position(|byte| *byte == delimiter)
                            .map_or(text.len(), |end| at + end + 1),
                )
            }
        }
    }

    fn any_piece(&mut self, text: &[u8]) -> Range<usize> {
        self.some_sort(text)
            .and_then(|sort| self.piece(text, sort))
            .unwrap_or(0..text.len())
    }

    pub(super) fn by_grammar(&mut self, text: &mut Vec<u8>) {
        let sort = self.some_sort(text);
        let other = self.donated_bytes();
        let own = sort
            .and_then(|sort| self.piece(text, sort))
            .unwrap_or(0..text.len());
        let mut alike = |text: &[u8]| sort.and_then(|sort| self.piece(text, sort));
        let theirs = alike(other);
        let second = alike(text);
        match (self.rng.below(12), theirs, second) {
            (0..3, Some(theirs), _) => replace(text, own, &other[theirs]),
            (3 | 4, Some(theirs), _) => replace(text, own.end..own.end, &other[theirs]),
            (5, _, Some(second)) if own.end <= second.start => {
                let swapped = [
                    &text[second.clone()],
                    &text[own.end..second.start],
                    &text[own.clone()],
                ]
                .concat();
                replace(text, own.start..second.end, &swapped);
            }
            (6, ..) => drop(text.drain(own)),
            (7, ..) => {
                let repeated = text[own.clone()].repeat(self.repeats(own.len()));
                replace(text, own, &repeated);
            }
            (8, ..) if own.len() >= 2 => self.nest(text, own),
            (choice, ..) => {
                let place = if choice % 2 == 0 {
                    own.start..own.start
                } else {
                    own
                };
                replace(text, place, &other[self.any_piece(other)]);
            }
        }
    }

    /// Puts a region in place of a piece of itself, over and over.
    fn nest(&mut self, text: &mut Vec<u8>, outer: Range<usize>) {
        let inside = &text[outer.start + 1..outer.end - 1];
        let inner = if self.rng.one_in(2) {
            0..inside.len()
        } else {
            self.any_piece(inside)
        };
        let before = &text[outer.start..][..1 + inner.start];
        let after = &text[outer.start + 1 + inner.end..outer.end];
        let depth = self.repeats(before.len() + after.len());
        let nested = [&before.repeat(depth), &inside[inner], &after.repeat(depth)].concat();
        replace(text, outer, &nested);
    }
}
