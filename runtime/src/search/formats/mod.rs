//! The grammars and dictionaries that unitfuzz.toml gives to inputs.

mod grammar;
mod growth;

pub use grammar::{Branch, Node};

use super::dictionary::{Dictionary, Word};
use super::rng::Rng;
use super::spot::Spot;
use crate::wire::{CaseId, Layout, Value};

/// For each node of a grammar.
const MOST_EXAMPLES: usize = 64;
const MOST_TREES: usize = 8;

/// What one entry of unitfuzz.toml says. Either part may be empty.
pub struct Format {
    pub grammar: &'static [Node],
    pub words: &'static [Word],
}

/// A format, and the places that have it.
pub struct Formatted {
    pub format: &'static Format,
    /// Each is a case, and the start of the routes of its spots.
    pub places: &'static [(u64, &'static [usize])],
}

/// A format, with what the search has gathered for it.
pub struct Language {
    given: &'static Formatted,
    pub dictionary: Dictionary,
    heights: Vec<usize>,
    /// What each node has matched in some inputs.
    examples: Vec<Vec<Vec<u8>>>,
}

/// What stands at a spot that has a format.
pub struct Tree {
    pub spot: Spot,
    /// Its position among the languages.
    pub language: usize,
    pub bytes: Vec<u8>,
    /// None, if it does not parse.
    pub branches: Vec<Branch>,
}

impl Language {
    pub fn new(given: &'static Formatted) -> Language {
        let Format { grammar, words } = given.format;
        Language {
            given,
            dictionary: Dictionary::new(words, &[]),
            heights: growth::heights(grammar),
            examples: vec![Vec::new(); grammar.len()],
        }
    }

    pub fn grammar(&self) -> &'static [Node] {
        self.given.format.grammar
    }

    pub fn grow(&self, node: usize, rng: &mut Rng) -> Vec<u8> {
        growth::grow(self.grammar(), &self.heights, node, rng).into_bytes()
    }

    pub fn example(&self, node: usize, rng: &mut Rng) -> Option<&[u8]> {
        rng.pick(&self.examples[node]).map(Vec::as_slice)
    }

    fn applies_to(&self, case: CaseId, spot: &Spot) -> bool {
        let mut places = self.given.places.iter();
        places.any(|(own, route)| *own == case.0 && spot.route.starts_with(route))
    }

    fn parse(&mut self, bytes: &[u8], rng: &mut Rng) -> Vec<Branch> {
        let text = std::str::from_utf8(bytes)
            .ok()
            .filter(|_| !self.grammar().is_empty());
        let branches = text
            .and_then(|text| grammar::parse(self.grammar(), text))
            .unwrap_or_default();
        for Branch { node, range } in &branches {
            let (examples, matched) = (&mut self.examples[*node], &bytes[range.clone()]);
            if !examples.iter().any(|own| own == matched) {
                if examples.len() == MOST_EXAMPLES {
                    examples.swap_remove(rng.below(MOST_EXAMPLES));
                }
                examples.push(matched.to_vec());
            }
        }
        branches
    }
}

/// Parses each spot of an input that has a format.
pub fn trees(
    languages: &mut [Language],
    case: CaseId,
    fields: &[Layout],
    values: &[Value],
    rng: &mut Rng,
) -> Vec<Tree> {
    let tree = |(spot, bytes): (Spot, &[u8])| {
        let language = languages
            .iter()
            .position(|own| own.applies_to(case, &spot))?;
        Some(Tree {
            spot,
            language,
            bytes: bytes.to_vec(),
            branches: languages[language].parse(bytes, rng),
        })
    };
    Vec::from_iter(
        Spot::all(fields, values)
            .into_iter()
            .filter_map(tree)
            .take(MOST_TREES),
    )
}

#[cfg(test)]
mod tests {
    use super::Node::*;
    use super::*;

    /// `tag = "<" PUSH(name) ">" (tag | !"<" ANY)* "</" POP ">"`, for the whole text.
    const TAGS: &[Node] = &[
        All(&[1, 2]),
        Rule(3),
        End,
        All(&[4, 5, 6, 7, 8, 9, 10, 6]),
        Text("<"),
        Push(11),
        Text(">"),
        Many(12),
        Text("</"),
        Peek(-1, None),
        Drop,
        Chars(&[('a', 'z')]),
        FirstOf(&[1, 13]),
        All(&[14, 15]),
        NotAhead(4),
        Chars(&[('\0', char::MAX)]),
    ];

    #[test]
    fn a_tree_has_each_rule_and_each_repetition() {
        let text = "<a>x<b></b></a>";
        let branches = grammar::parse(TAGS, text).unwrap();
        let of = |node| {
            Vec::from_iter(
                branches
                    .iter()
                    .filter(|own| own.node == node)
                    .map(|own| &text[own.range.clone()]),
            )
        };
        assert_eq!(of(1), ["<b></b>", text]);
        assert_eq!(of(7), ["", "x<b></b>"]);
        assert_eq!(grammar::parse(TAGS, "<a></b>"), None);
    }

    #[test]
    fn nearly_all_that_is_grown_parses() {
        let (heights, rng) = (growth::heights(TAGS), &mut Rng::new(1));
        let texts = Vec::from_iter((0..1000).map(|_| growth::grow(TAGS, &heights, 0, rng)));
        let parsed = texts
            .iter()
            .filter(|text| grammar::parse(TAGS, text).is_some());
        assert!(parsed.count() > 980);
        assert!(texts.iter().any(|text| text.matches("</").count() > 3));
    }

    #[test]
    fn a_text_that_nests_without_end_does_not_parse() {
        assert_eq!(grammar::parse(TAGS, &"<a>".repeat(100_000)), None);
    }
}
