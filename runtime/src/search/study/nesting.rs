//! Finds spans that deepen the stack each time that they are repeated.

use super::lab::Lab;
use crate::search::tokens::{Class, class, regions, tokens};
use std::ops::Range;

/// Two depths that few parsers refuse, and at which nothing else hides the growth.
const SHALLOW: usize = 40;
const DEEPER: usize = 60;
const SMALLEST_FRAME: usize = 16;
const LONGEST_SPAN: usize = 24;
const MOST_TOKENS: usize = 4;
const MOST_TRIED: usize = 48;

/// Twice what a main thread has.
const STACK_TO_FILL: usize = 16 << 20;
/// A sanitizer's frames are larger than those of the build that confirms it.
const FEWEST_LEVELS: usize = 50_000;
const LONGEST_INPUT: usize = 2 << 20;

/// Two spans of a text, to be repeated equally often. The second may be empty.
pub struct Nest {
    open: Range<usize>,
    close: Range<usize>,
}

/// A nest that recurses, thousands of levels deep.
pub struct Descent {
    /// The stack that one level takes. That tells one cycle of calls from another.
    pub frame_bytes: usize,
    pub bytes: Vec<u8>,
}

impl Nest {
    /// What it is made of, and the class of what comes before. Two that agree in this are likely to act alike.
    pub fn in_context<'t>(&self, text: &'t [u8]) -> ([&'t [u8]; 2], Option<Class>) {
        let before = text[..self.open.start].last();
        (self.spans(text), before.map(|byte| class(*byte)))
    }

    fn spans<'t>(&self, text: &'t [u8]) -> [&'t [u8]; 2] {
        [&text[self.open.clone()], &text[self.close.clone()]]
    }

    fn repeated(&self, text: &[u8], levels: usize) -> Vec<u8> {
        let [open, close] = self.spans(text);
        let inside = &text[self.open.end..self.close.start];
        let (before, after) = (&text[..self.open.start], &text[self.close.end..]);
        [
            before,
            &open.repeat(levels),
            inside,
            &close.repeat(levels),
            after,
        ]
        .concat()
    }

    fn length(&self) -> usize {
        self.open.len() + self.close.len()
    }
}

/// Shortest first. In binary input each byte is a token.
fn candidates(text: &[u8], is_text: bool) -> Vec<Nest> {
    let mut cuts = match is_text {
        true => Vec::from_iter(tokens(text).map(|token| token.start)),
        false => Vec::from_iter(0..text.len()),
    };
    cuts.push(text.len());
    let mut nests = Vec::new();
    for (index, &start) in cuts.iter().enumerate() {
        let alone = |&end| Nest {
            open: start..end,
            close: end..end,
        };
        nests.extend(cuts[index + 1..].iter().take(MOST_TOKENS).map(alone));
    }
    // The opening may have a name before its bracket, and a key after it.
    for region in regions(text).filter(|_| is_text) {
        let bracket = cuts.partition_point(|&cut| cut < region.start);
        for &start in &cuts[bracket.saturating_sub(1)..=bracket] {
            let ends = cuts[bracket + 1..].iter().take(MOST_TOKENS + 2);
            nests.extend(ends.filter(|&&end| end < region.end).map(|&end| Nest {
                open: start..end,
                close: region.end - 1..region.end,
            }));
        }
    }
    nests.retain(|nest| nest.length() <= LONGEST_SPAN);
    nests.sort_by_key(Nest::length);
    nests
}

/// `is_new` says whether a nest has not been tried in another input.
pub async fn find(
    lab: &Lab,
    text: &[u8],
    is_text: bool,
    is_new: impl Fn(&Nest) -> bool,
) -> Vec<Descent> {
    let mut descents = Vec::new();
    let usual = lab.stack_bytes(text.to_vec()).await;
    let untried = candidates(text, is_text)
        .into_iter()
        .filter(|nest| !lab.is_closed() && is_new(nest));
    for nest in untried.take(MOST_TRIED) {
        let shallow = lab.stack_bytes(nest.repeated(text, SHALLOW)).await;
        if shallow < usual + SHALLOW * SMALLEST_FRAME / 2 {
            continue;
        }
        let deeper = lab.stack_bytes(nest.repeated(text, DEEPER)).await;
        let frame_bytes = deeper.saturating_sub(shallow) / (DEEPER - SHALLOW);
        let is_known = |own: &Descent| own.frame_bytes == frame_bytes;
        if frame_bytes >= SMALLEST_FRAME && !descents.iter().any(is_known) {
            let levels = (STACK_TO_FILL / frame_bytes).max(FEWEST_LEVELS);
            let bytes = nest.repeated(text, levels.min(LONGEST_INPUT / nest.length()));
            descents.push(Descent { frame_bytes, bytes });
        }
    }
    descents
}

#[cfg(test)]
mod tests {
    use super::super::lab::{Experiment, Observation};
    use super::*;

    #[test]
    fn a_call_is_nested_with_its_name_and_its_closing_bracket() {
        let evaluates = |text: &[u8]| {
            let (mut rest, mut levels) = (text, 0);
            while let Some(inner) = rest
                .strip_prefix(b"f(")
                .and_then(|own| own.strip_suffix(b")"))
            {
                (rest, levels) = (inner, levels + 1);
            }
            Observation {
                edges: Vec::new(),
                stack_bytes: 1000 + if rest == b"1" { 512 * levels } else { 0 },
            }
        };
        let experiment =
            Experiment::new(|lab| async move { find(&lab, b"f(1)", true, |_| true).await });
        let [descent] = &experiment.finish(evaluates)[..] else {
            panic!("there is one cycle")
        };
        assert_eq!(descent.frame_bytes, 512);
        assert!(evaluates(&descent.bytes).stack_bytes > STACK_TO_FILL);
    }
}
