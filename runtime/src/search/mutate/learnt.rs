//! Mutation by what a study has found: the holes of an outline, and lengths.

use super::{MAX_LENGTH, Mutator};
use crate::search::study::outline::{Hole, Outline, Sort};
use crate::search::study::{Lesson, lengths};

/// An outline inside so many others gets no more.
const DEEPEST: usize = 3;

impl Mutator<'_> {
    /// New bytes for the lesson's spot.
    pub fn by_lesson(&mut self, lesson: &Lesson) -> Vec<u8> {
        let mut text = Vec::new();
        match (&lesson.outline, self.rng.pick(&lesson.lengths)) {
            (outline, Some(length)) if outline.is_none() || self.rng.one_in(2) => {
                let content = self.other_content(&lesson.bytes[length.content()]);
                return lengths::replace(
                    &lesson.bytes,
                    &lesson.lengths,
                    length.content(),
                    &content,
                );
            }
            (Some(outline), _) => match self.lore.some_outline(self.rng) {
                Some(around) if self.rng.one_in(3) => {
                    self.fill(around, Some(outline), 0, &mut text)
                }
                _ => self.fill(outline, None, 0, &mut text),
            },
            (None, _) => {
                text.clone_from(&lesson.bytes);
                self.text_or_binary(&mut text);
            }
        }
        text.truncate(MAX_LENGTH);
        text
    }

    fn other_content(&mut self, content: &[u8]) -> Vec<u8> {
        let mut bytes = content.to_vec();
        match (self.rng.below(8), self.lore.some_content(self.rng)) {
            (0, Some(other)) => other.clone_into(&mut bytes),
            (1, Some(other)) => bytes.extend(other),
            (2, _) => bytes.resize(
                self.rng.below(2 * content.len() + 8),
                content[content.len() - 1],
            ),
            _ => self.text_or_binary(&mut bytes),
        }
        bytes
    }

    /// Writes an outline with something new in a hole or two. `guest` goes into the first of those.
    fn fill(
        &mut self,
        outline: &Outline,
        guest: Option<&Outline>,
        depth: usize,
        out: &mut Vec<u8>,
    ) {
        let count = outline.holes.len();
        let is_changed = depth == 0 || (depth < DEEPEST && self.rng.one_in(3));
        let chosen = is_changed.then(|| self.rng.below(count));
        let restores = self.rng.one_in(4);
        let mut done = 0;
        for (index, hole) in outline.holes.iter().enumerate() {
            out.extend(&outline.text[done..hole.range.start]);
            done = hole.range.end;
            match guest {
                Some(guest) if chosen == Some(index) => self.fill(guest, None, depth + 1, out),
                _ if chosen == Some(index) || (is_changed && self.rng.one_in(3 * count)) => {
                    self.filler(hole, depth, out)
                }
                _ if restores || !hole.range.is_empty() => out.extend(&hole.phrase),
                _ => {}
            }
        }
    }

    fn filler(&mut self, hole: &Hole, depth: usize, out: &mut Vec<u8>) {
        let lore = self.lore;
        let phrase = lore.some_phrase(hole.sort, self.rng).unwrap_or_default();
        match (self.rng.below(8), lore.some_outline(self.rng), hole.sort) {
            (0..3, Some(other), _) => self.fill(other, None, depth + 1, out),
            (3, Some(other), _) => {
                let [a, b] =
                    [(); 2].map(|()| other.holes[self.rng.below(other.holes.len())].range.end);
                out.extend(&other.text[a.min(b)..a.max(b)]);
            }
            (4, _, Sort::Token(class)) => out.extend(self.dictionary.of_class(class, self.rng)),
            (4, _, Sort::Gap(_)) => out.extend(phrase.repeat(self.repeats(phrase.len()))),
            (5, ..) => {
                let mut changed = hole.phrase.clone();
                self.text(&mut changed);
                out.extend(changed);
            }
            _ => out.extend(phrase),
        }
    }
}
