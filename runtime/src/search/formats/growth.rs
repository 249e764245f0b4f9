//! Makes text for a node of a grammar.

use super::grammar::{Node, Parser, Stack, peeked};
use crate::search::rng::Rng;

/// A look ahead may turn down so many texts, and then gets the last all the same.
const MOST_TRIES: usize = 6;
/// Counted repetitions multiply.
const MOST_STEPS: usize = 20_000;
/// No finite text matches a node of this height.
const ENDLESS: usize = usize::MAX / 2;

/// For each node, how deep its shallowest tree is.
pub fn heights(grammar: &[Node]) -> Vec<usize> {
    let mut heights = vec![ENDLESS; grammar.len()];
    loop {
        let height = |node: &Node| {
            let below = match *node {
                Node::Rule(body) | Node::Push(body) => Some(heights[body]),
                Node::All(parts) => parts.iter().map(|part| heights[*part]).max(),
                Node::FirstOf(choices) => choices.iter().map(|own| heights[*own]).min(),
                _ => None,
            };
            below.map_or(0, |below| ENDLESS.min(below + 1))
        };
        let lower = Vec::from_iter(grammar.iter().map(height));
        if lower == heights {
            return heights;
        }
        heights = lower;
    }
}

pub struct Growth<'a> {
    grammar: &'a [Node],
    heights: &'a [usize],
    rng: &'a mut Rng,
    /// The choices that are left. Without any it takes the shortest way to an end.
    freedom: usize,
    steps: usize,
    text: String,
    stack: Stack,
}

pub fn grow(grammar: &[Node], heights: &[usize], node: usize, rng: &mut Rng) -> String {
    let mut growth = Growth {
        grammar,
        heights,
        freedom: rng.one_of(&[4, 12, 40, 120]),
        rng,
        steps: 0,
        text: String::new(),
        stack: Stack::new(),
    };
    growth.add(node);
    growth.text
}

impl Growth<'_> {
    /// Whether it may choose once more.
    fn is_free(&mut self) -> bool {
        self.freedom = self.freedom.saturating_sub(1);
        self.freedom > 0
    }

    fn add(&mut self, node: usize) {
        self.steps += 1;
        match self.grammar[node] {
            _ if self.heights[node] == ENDLESS || self.steps > MOST_STEPS => {}
            Node::Text(text) => self.text += text,
            Node::AnyCase(text) if self.rng.one_in(2) => self.text += &text.to_ascii_uppercase(),
            Node::AnyCase(text) => self.text += &text.to_ascii_lowercase(),
            Node::Chars(ranges) => self.add_character(ranges),
            Node::Rule(body) => self.add(body),
            Node::All(parts) => self.add_all(parts),
            Node::FirstOf(choices) => {
                let first = self.rng.below(choices.len());
                let is_free = self.is_free();
                let all = choices[first..].iter().chain(&choices[..first]);
                let chosen = all.min_by_key(|own| if is_free { 0 } else { self.heights[**own] });
                chosen.into_iter().for_each(|own| self.add(*own));
            }
            Node::Maybe(item) | Node::Space(item) => {
                if self.rng.one_in(2) && self.is_free() {
                    self.add(item);
                }
            }
            Node::Many(item) => {
                while self.rng.below(5) < 3 && self.is_free() {
                    self.add(item);
                }
            }
            Node::Push(item) => {
                let start = self.text.len();
                self.add(item);
                self.stack.push(start..self.text.len());
            }
            own @ (Node::Peek(..) | Node::PeekAll) => {
                let text = peeked(own, &self.stack, &self.text);
                self.text.extend(text);
            }
            Node::Drop => drop(self.stack.pop()),
            Node::Ahead(_) | Node::NotAhead(_) | Node::Start | Node::End => {}
        }
    }

    fn add_all(&mut self, parts: &[usize]) {
        for (index, &part) in parts.iter().enumerate() {
            if matches!(self.grammar[part], Node::Ahead(_) | Node::NotAhead(_)) {
                return self.add_allowed_by(part, &parts[index + 1..]);
            }
            self.add(part);
        }
    }

    fn add_allowed_by(&mut self, look: usize, parts: &[usize]) {
        let (start, stack) = (self.text.len(), self.stack.clone());
        for _ in 0..MOST_TRIES {
            self.text.truncate(start);
            self.stack.clone_from(&stack);
            self.add_all(parts);
            let mut parser = Parser::new(self.grammar, &self.text, stack.clone());
            if parser.end_of(look, start).is_some() || !self.is_free() {
                return;
            }
        }
    }

    /// Of a wide range, mostly one that is printable ASCII.
    fn add_character(&mut self, ranges: &[(char, char)]) {
        let printable = char::from(b' ' + self.rng.below(95) as u8);
        let fits = ranges
            .iter()
            .any(|&(low, high)| (low..=high).contains(&printable));
        let any = self.rng.pick(ranges).copied().and_then(|(low, high)| {
            let offset = self.rng.below(high as usize - low as usize + 1);
            char::from_u32(low as u32 + offset as u32)
        });
        let is_plain = fits && !self.rng.one_in(8);
        self.text
            .extend(if is_plain { Some(printable) } else { any });
    }
}
