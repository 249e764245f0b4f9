//! A grammar of the user's as a table. Its nodes name each other by position, and the first is the start.

use std::ops::Range;

/// A parser without memory can take exponential time, and recurses as deep as its input nests.
const MOST_STEPS: usize = 200_000;
const DEEPEST: usize = 1000;

/// A parsing expression.
#[derive(Clone, Copy, Debug)]
pub enum Node {
    Text(&'static str),
    /// ASCII letters may have either case.
    AnyCase(&'static str),
    /// One character of some inclusive ranges.
    Chars(&'static [(char, char)]),
    Rule(usize),
    All(&'static [usize]),
    FirstOf(&'static [usize]),
    Maybe(usize),
    Many(usize),
    /// The same for the white space and comments between two parts.
    Space(usize),
    Ahead(usize),
    NotAhead(usize),
    Start,
    End,
    /// Puts what a node has matched on the stack.
    Push(usize),
    /// The text of a slice of the stack. Negative positions count from its top.
    Peek(i32, Option<i32>),
    /// That of the whole stack, from the top down.
    PeekAll,
    Drop,
}

/// A node, and the part of a text that it has matched.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    pub node: usize,
    pub range: Range<usize>,
}

/// Texts that `Push` has taken, as ranges.
pub type Stack = Vec<Range<usize>>;

pub struct Parser<'a> {
    grammar: &'a [Node],
    text: &'a str,
    stack: Stack,
    branches: Vec<Branch>,
    steps: usize,
}

/// The rules, choices and repetitions in the start of a text, inner ones first. `None` if it does not parse.
pub fn parse(grammar: &[Node], text: &str) -> Option<Vec<Branch>> {
    let mut parser = Parser::new(grammar, text, Stack::new());
    parser.end_of(0, 0).map(|_| parser.branches)
}

/// What a `Peek` or a `PeekAll` stands for.
pub fn peeked(node: Node, stack: &Stack, text: &str) -> Option<String> {
    let position =
        |at: i32| usize::try_from(if at < 0 { stack.len() as i32 + at } else { at }).ok();
    let piece = |range: &Range<usize>| &text[range.clone()];
    Some(match node {
        Node::Peek(start, end) => {
            let end = end.map_or(Some(stack.len()), position)?;
            stack
                .get(position(start)?..end)?
                .iter()
                .map(piece)
                .collect()
        }
        _ => stack.iter().rev().map(piece).collect(),
    })
}

impl<'a> Parser<'a> {
    pub fn new(grammar: &'a [Node], text: &'a str, stack: Stack) -> Self {
        Parser {
            grammar,
            text,
            stack,
            branches: Vec::new(),
            steps: 0,
        }
    }

    /// Where a node ends that starts at a place.
    pub fn end_of(&mut self, node: usize, at: usize) -> Option<usize> {
        self.attempt(node, at, 0)
    }

    /// A failure leaves no trace.
    fn attempt(&mut self, node: usize, at: usize, depth: usize) -> Option<usize> {
        self.steps += 1;
        if self.steps > MOST_STEPS || depth > DEEPEST {
            return None;
        }
        let (branches, stack) = (self.branches.len(), self.stack.clone());
        let end = self.follow(self.grammar[node], at, depth + 1);
        match (end, self.grammar[node]) {
            (None, _) | (_, Node::Ahead(_)) => {
                self.branches.truncate(branches);
                self.stack = stack;
            }
            (_, Node::Space(_)) => self.branches.truncate(branches),
            (Some(end), Node::Rule(_) | Node::FirstOf(_) | Node::Maybe(_) | Node::Many(_)) => {
                self.branches.push(Branch {
                    node,
                    range: at..end,
                })
            }
            _ => {}
        }
        end
    }

    fn follow(&mut self, node: Node, at: usize, depth: usize) -> Option<usize> {
        let rest = &self.text[at..];
        let after = |start: &str| rest.starts_with(start).then_some(at + start.len());
        match node {
            Node::Text(text) => after(text),
            Node::AnyCase(text) => after(
                rest.get(..text.len())
                    .filter(|own| own.eq_ignore_ascii_case(text))?,
            ),
            Node::Chars(ranges) => {
                let next = rest.chars().next()?;
                let fits = ranges
                    .iter()
                    .any(|(low, high)| (low..=high).contains(&&next));
                fits.then_some(at + next.len_utf8())
            }
            Node::Rule(body) => self.attempt(body, at, depth),
            Node::All(parts) => parts
                .iter()
                .try_fold(at, |at, part| self.attempt(*part, at, depth)),
            Node::FirstOf(choices) => choices.iter().find_map(|own| self.attempt(*own, at, depth)),
            Node::Maybe(item) => self.attempt(item, at, depth).or(Some(at)),
            Node::Many(item) | Node::Space(item) => Some(self.repetitions(item, at, depth)),
            Node::Ahead(item) => self.attempt(item, at, depth).and(Some(at)),
            Node::NotAhead(item) => self.attempt(item, at, depth).is_none().then_some(at),
            Node::Start => (at == 0).then_some(at),
            Node::End => rest.is_empty().then_some(at),
            Node::Push(item) => self
                .attempt(item, at, depth)
                .inspect(|end| self.stack.push(at..*end)),
            Node::Peek(..) | Node::PeekAll => after(&peeked(node, &self.stack, self.text)?),
            Node::Drop => self.stack.pop().and(Some(at)),
        }
    }

    /// Each is a branch, so that it can be removed or repeated. pest refuses an item that could match for ever.
    fn repetitions(&mut self, item: usize, mut at: usize, depth: usize) -> usize {
        while let Some(end) = self.attempt(item, at, depth) {
            let range = at..end;
            self.branches.push(Branch { node: item, range });
            at = end;
        }
        at
    }
}
