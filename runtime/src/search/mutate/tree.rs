//! Mutation of text by the user's grammar and dictionary.

use super::{MAX_LENGTH, Mutator};
use crate::search::formats::{Branch, Language, Node, Tree};
use crate::search::tokens::with_replaced;

/// One mutant in so many is broken on purpose, as parsers have bugs in their errors too.
const BROKEN: usize = 6;

impl Mutator<'_> {
    /// New bytes for the tree's spot.
    pub fn by_format(&mut self, language: &Language, tree: &Tree) -> Vec<u8> {
        let has_words = !language.dictionary.is_empty();
        let mut bytes = match self.rng.pick(&tree.branches) {
            _ if language.grammar().is_empty() || (has_words && self.rng.one_in(4)) => {
                let mut bytes = tree.bytes.clone();
                self.word(&language.dictionary, &mut bytes);
                bytes
            }
            Some(branch) => {
                let new = self.other_branch(language, tree, branch);
                with_replaced(&tree.bytes, branch.range.clone(), &new)
            }
            None => language.grow(0, self.rng),
        };
        if self.rng.one_in(BROKEN) {
            self.text(&mut bytes);
        }
        bytes.truncate(MAX_LENGTH.max(tree.bytes.len()));
        bytes
    }

    fn other_branch(&mut self, language: &Language, tree: &Tree, branch: &Branch) -> Vec<u8> {
        let Branch { node, range } = branch;
        let own = &tree.bytes[range.clone()];
        let is_inside = |other: &&Branch| {
            other.node == *node
                && other.range != *range
                && range.start <= other.range.start
                && other.range.end <= range.end
        };
        let grammar = language.grammar();
        let is_item = || {
            grammar
                .iter()
                .any(|other| matches!(other, Node::Many(item) if item == node))
        };
        match (self.rng.below(8), language.example(*node, self.rng)) {
            (0..3, Some(example)) => example.to_vec(),
            (3, Some(example)) if matches!(grammar[*node], Node::Many(_)) || is_item() => {
                [own, example].concat()
            }
            (4, _) if is_item() => own.repeat(self.repeats(own.len()) - 2),
            (5, _) => match tree.branches.iter().rfind(is_inside) {
                Some(inner) => {
                    let before = &tree.bytes[range.start..inner.range.start];
                    let after = &tree.bytes[inner.range.end..range.end];
                    let levels = self.repeats(before.len() + after.len());
                    let inside = &tree.bytes[inner.range.clone()];
                    [&before.repeat(levels), inside, &after.repeat(levels)].concat()
                }
                None => language.grow(*node, self.rng),
            },
            _ => language.grow(*node, self.rng),
        }
    }
}
