//! Finds the spans of a text that can go, or be swapped, while it keeps its new edges. The idea is
//! that of Grimoire (Blazytko and others, 2019).

use super::lab::Lab;
use crate::search::tokens::{Class, class, regions, tokens, with_replaced};
use std::ops::Range;

/// Spans of up to so many tokens are tried at every place, and longer ones side by side.
const SLIDING_WIDTH: usize = 3;

/// What a text needs, and the places where anything may stand.
pub struct Outline {
    pub text: Vec<u8>,
    /// In order. One is empty where something was removed.
    pub holes: Vec<Hole>,
}

#[derive(Clone)]
pub struct Hole {
    pub range: Range<usize>,
    pub sort: Sort,
    /// What the whole text had there.
    pub phrase: Vec<u8>,
}

/// What fits one hole is likely to fit the others of its sort.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sort {
    Token(Class),
    /// After a sign, or else at the start or after a word.
    Gap(Option<u8>),
}

struct Pruning<'a> {
    lab: &'a Lab,
    goal: &'a [u32],
    text: &'a [u8],
    /// The tokens that are still there.
    kept: Vec<Range<usize>>,
}

impl Pruning<'_> {
    async fn keeps_goal(&self, text: Vec<u8>) -> bool {
        self.lab.run(text).await.misses(self.goal) == 0
    }

    /// Removes the tokens at some positions of `kept`, if the text can do without.
    async fn remove(&mut self, gone: Range<usize>) -> bool {
        if gone.is_empty() || self.lab.is_closed() {
            return false;
        }
        let rest = self.kept[..gone.start].iter().chain(&self.kept[gone.end..]);
        let shorter = rest.flat_map(|token| &self.text[token.clone()]);
        let is_spare = self.keeps_goal(shorter.copied().collect()).await;
        if is_spare {
            self.kept.drain(gone);
        }
        is_spare
    }

    async fn remove_within(&mut self, bytes: Range<usize>) -> bool {
        let position = |at| self.kept.partition_point(|token| token.start < at);
        self.remove(position(bytes.start)..position(bytes.end))
            .await
    }

    async fn remove_spans_of(&mut self, width: usize) {
        let step = if width > SLIDING_WIDTH { width } else { 1 };
        let mut start = 0;
        while start + step.min(width) <= self.kept.len() {
            if !self.remove(start..self.kept.len().min(start + width)).await {
                start += step;
            }
        }
    }

    /// With a hole for each removed span, and at both ends.
    fn outline(&self) -> Outline {
        let mut outline = Outline {
            text: Vec::new(),
            holes: Vec::new(),
        };
        let mut done = 0;
        let end = self.text.len()..self.text.len();
        for token in self.kept.iter().chain([&end]) {
            if done < token.start || done == 0 || token.is_empty() {
                let before = outline.text.trim_ascii_end().last().copied();
                outline.holes.push(Hole {
                    range: outline.text.len()..outline.text.len(),
                    sort: Sort::Gap(before.filter(|byte| class(*byte) == Class::Sign)),
                    phrase: self.text[done..token.start].to_vec(),
                });
            }
            outline.text.extend(&self.text[token.clone()]);
            done = token.end;
        }
        outline
    }
}

/// `goal` is the edges that make the text worth having.
pub async fn find(lab: &Lab, text: &[u8], goal: &[u32]) -> Outline {
    let mut pruning = Pruning {
        lab,
        goal,
        text,
        kept: tokens(text).collect(),
    };
    for region in regions(text) {
        if !pruning.remove_within(region.clone()).await {
            pruning
                .remove_within(region.start + 1..region.end - 1)
                .await;
        }
    }
    let mut width = pruning.kept.len() / 2;
    while width > SLIDING_WIDTH {
        pruning.remove_spans_of(width).await;
        width /= 2;
    }
    for width in (1..=SLIDING_WIDTH).rev() {
        pruning.remove_spans_of(width).await;
    }

    let mut outline = pruning.outline();
    for range in tokens(&outline.text) {
        let phrase = outline.text[range.clone()].to_vec();
        let sort = class(phrase[0]);
        let other = match (sort, &phrase[..]) {
            (Class::Digit, b"1") => b"2",
            (Class::Digit, _) => b"1",
            (Class::Letter, b"a") => b"b",
            (Class::Letter, _) => b"a",
            _ => continue,
        };
        let has_gap = |hole: &Hole| range.start < hole.range.start && hole.range.start < range.end;
        let swapped = with_replaced(&outline.text, range.clone(), other);
        if !outline.holes.iter().any(has_gap) && pruning.keeps_goal(swapped).await {
            outline.holes.push(Hole {
                range,
                sort: Sort::Token(sort),
                phrase,
            });
        }
    }
    outline
        .holes
        .sort_by_key(|hole| (hole.range.start, hole.range.end));
    outline
}

#[cfg(test)]
mod tests {
    use super::super::lab::{Experiment, Observation};
    use super::*;

    #[test]
    fn what_the_new_edge_does_not_need_becomes_a_hole() {
        let takes_root = |text: &[u8]| {
            let text = String::from_utf8_lossy(text);
            let argument = text
                .split_once("sqrt(")
                .and_then(|(_, rest)| rest.split_once(')'));
            let is_number = argument.is_some_and(|(digits, _)| digits.parse::<u8>().is_ok());
            Observation {
                edges: Vec::from_iter(is_number.then_some(7)),
                stack_bytes: 0,
            }
        };
        let experiment =
            Experiment::new(|lab| async move { find(&lab, b"x = [3, sqrt(49)];", &[7]).await });
        let outline = experiment.finish(takes_root);
        assert_eq!(outline.text, b"sqrt(49)");
        let holes = outline
            .holes
            .iter()
            .map(|hole| (hole.range.clone(), &hole.phrase[..]));
        let expected: [(_, &[u8]); 3] = [(0..0, b"x = [3, "), (5..7, b"49"), (8..8, b"];")];
        assert_eq!(Vec::from_iter(holes), expected);
    }
}
