//! From a grammar in pest's notation to the table that the search works with.

use crate::model::shared::grammar::Node;
use anyhow::{Context, Result, anyhow, bail, ensure};
use pest_meta::ast::{Expr, Rule, RuleType};
use pest_meta::{parser, validator};
use std::collections::HashMap;

const LARGEST_COUNT: u32 = 1000;
/// pest reads a grammar by recursion.
const MOST_PARENTHESES: usize = 200;
/// In white space, so many parts are blank for each comment.
const BLANKS_FOR_A_COMMENT: usize = 3;

const DIGITS: (char, char) = ('0', '9');
const LOWER: (char, char) = ('a', 'z');
const UPPER: (char, char) = ('A', 'Z');
const CLASSES: &[(&str, &[(char, char)])] = &[
    ("ANY", &[('\0', char::MAX)]),
    ("ASCII", &[('\0', '\x7f')]),
    ("ASCII_DIGIT", &[DIGITS]),
    ("ASCII_NONZERO_DIGIT", &[('1', '9')]),
    ("ASCII_BIN_DIGIT", &[('0', '1')]),
    ("ASCII_OCT_DIGIT", &[('0', '7')]),
    ("ASCII_HEX_DIGIT", &[DIGITS, ('a', 'f'), ('A', 'F')]),
    ("ASCII_ALPHA_LOWER", &[LOWER]),
    ("ASCII_ALPHA_UPPER", &[UPPER]),
    ("ASCII_ALPHA", &[LOWER, UPPER]),
    ("ASCII_ALPHANUMERIC", &[LOWER, UPPER, DIGITS]),
];

/// Whether white space may stand between the parts of a sequence.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Spacing {
    Free,
    Atomic,
}

/// The table's text is leaked, as the search has it in a static.
struct Lowering<'a> {
    rules: &'a [Rule],
    nodes: Vec<Node>,
    named: HashMap<(&'a str, Spacing), usize>,
    /// The rules that have a node and no body yet.
    pending: Vec<(&'a Rule, Spacing, usize)>,
    space: Option<usize>,
}

/// `file` is its name, for errors.
pub fn lower(text: &str, file: &str, start: &str) -> Result<Vec<Node>> {
    let mut depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        Some(*depth)
    });
    ensure!(
        depths.all(|depth| depth <= MOST_PARENTHESES),
        "{file} has more than {MOST_PARENTHESES} parentheses open at once"
    );
    let rules = read(text.trim_start_matches('\u{feff}')).map_err(|errors| {
        let shown = errors.into_iter().map(|own| {
            own.renamed_rules(parser::rename_meta_rule)
                .with_path(file)
                .to_string()
        });
        anyhow!(
            "{file} is not a valid pest grammar\n\n{}",
            Vec::from_iter(shown).join("\n\n")
        )
    })?;
    let mut lowering = Lowering {
        rules: &rules,
        nodes: Vec::new(),
        named: HashMap::new(),
        pending: Vec::new(),
        space: None,
    };
    let first = lowering.rule(start).with_context(|| {
        let names = Vec::from_iter(rules.iter().map(|rule| rule.name.as_str()));
        format!(
            "{file} has no rule `{start}`; its rules are: {}",
            names.join(", ")
        )
    })?;
    lowering.name(&first.name, Spacing::Free);
    lowering.add_space();
    while let Some((rule, spacing, position)) = lowering.pending.pop() {
        let body = lowering.expr(&rule.expr, spacing);
        lowering.nodes[position] =
            Node::Rule(body.with_context(|| format!("in the rule `{}` of {file}", rule.name))?);
    }
    Ok(lowering.nodes)
}

fn read(text: &str) -> Result<Vec<Rule>, Vec<pest::error::Error<parser::Rule>>> {
    let pairs = parser::parse(parser::Rule::grammar_rules, text).map_err(|error| vec![error])?;
    validator::validate_pairs(pairs.clone())?;
    parser::consume_rules(pairs)
}

/// The operands of a chain of one operator.
fn operands(expr: &Expr, split: fn(&Expr) -> Option<[&Expr; 2]>) -> Vec<&Expr> {
    let (mut found, mut pending) = (Vec::new(), vec![expr]);
    while let Some(next) = pending.pop() {
        match split(next) {
            Some([left, right]) => pending.extend([right, left]),
            None => found.push(next),
        }
    }
    found
}

fn unicode_ranges(property: &str) -> Vec<(char, char)> {
    let has = pest::unicode::by_name(property).expect("pest has checked the name");
    let mut ranges: Vec<(char, char)> = Vec::new();
    for next in ('\0'..=char::MAX).filter(|own| has(*own)) {
        match ranges.last_mut() {
            Some((_, last)) if *last as u32 + 1 == next as u32 => *last = next,
            _ => ranges.push((next, next)),
        }
    }
    ranges
}

impl<'a> Lowering<'a> {
    fn rule(&self, name: &str) -> Option<&'a Rule> {
        self.rules.iter().find(|rule| rule.name == name)
    }

    fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn add_space(&mut self) {
        let mut choices = Vec::new();
        for (name, weight) in [("WHITESPACE", BLANKS_FOR_A_COMMENT), ("COMMENT", 1)] {
            if self.rule(name).is_some() {
                choices.extend(vec![self.name(name, Spacing::Atomic); weight]);
            }
        }
        if !choices.is_empty() {
            let item = self.add(Node::FirstOf(choices.leak()));
            self.space = Some(self.add(Node::Space(item)));
        }
    }

    /// A rule that is atomic only where its caller is can get two nodes.
    fn name(&mut self, name: &'a str, around: Spacing) -> usize {
        let rule = self.rule(name);
        let spacing = match rule.map(|rule| rule.ty) {
            Some(RuleType::Normal | RuleType::Silent)
                if !["WHITESPACE", "COMMENT"].contains(&name) =>
            {
                around
            }
            Some(RuleType::NonAtomic) => Spacing::Free,
            _ => Spacing::Atomic,
        };
        if let Some(&known) = self.named.get(&(name, spacing)) {
            return known;
        }
        let node = if rule.is_some() {
            Node::Rule(0)
        } else {
            self.built_in(name)
        };
        let position = self.add(node);
        self.pending
            .extend(rule.map(|rule| (rule, spacing, position)));
        self.named.insert((name, spacing), position);
        position
    }

    fn built_in(&mut self, name: &str) -> Node {
        match name {
            "SOI" => Node::Start,
            "EOI" => Node::End,
            "NEWLINE" => Node::FirstOf(
                ["\n", "\r\n", "\r"]
                    .map(|own| self.add(Node::Text(own)))
                    .to_vec()
                    .leak(),
            ),
            "PEEK" => Node::Peek(-1, None),
            "PEEK_ALL" => Node::PeekAll,
            "DROP" => Node::Drop,
            "POP" => Node::All(vec![self.add(Node::Peek(-1, None)), self.add(Node::Drop)].leak()),
            "POP_ALL" => {
                let drop = self.add(Node::Drop);
                Node::All(vec![self.add(Node::PeekAll), self.add(Node::Many(drop))].leak())
            }
            _ => match CLASSES.iter().find(|(own, _)| *own == name) {
                Some((_, ranges)) => Node::Chars(ranges),
                None => Node::Chars(unicode_ranges(name).leak()),
            },
        }
    }

    fn expr(&mut self, expr: &'a Expr, spacing: Spacing) -> Result<usize> {
        let mut each = |parts: Vec<&'a Expr>| {
            parts
                .into_iter()
                .map(|part| self.expr(part, spacing))
                .collect::<Result<Vec<_>>>()
        };
        let node = match expr {
            Expr::Ident(name) => return Ok(self.name(name, spacing)),
            Expr::NodeTag(inner, _) => return self.expr(inner, spacing),
            Expr::Str(text) => Node::Text(text.clone().leak()),
            Expr::Insens(text) => Node::AnyCase(text.clone().leak()),
            Expr::Range(low, high) => {
                ensure!(low <= high, "the range {low:?}..{high:?} is empty");
                Node::Chars(Vec::from_iter(low.chars().zip(high.chars())).leak())
            }
            Expr::Seq(..) => {
                let parts = each(operands(expr, |own| match own {
                    Expr::Seq(left, right) => Some([left, right]),
                    _ => None,
                }))?;
                self.sequence(&parts, spacing)
            }
            Expr::Choice(..) => Node::FirstOf(
                each(operands(expr, |own| match own {
                    Expr::Choice(left, right) => Some([left, right]),
                    _ => None,
                }))?
                .leak(),
            ),
            Expr::Opt(item) => Node::Maybe(self.expr(item, spacing)?),
            Expr::Rep(item) => self.repetition(item, 0, None, spacing)?,
            Expr::RepOnce(item) => self.repetition(item, 1, None, spacing)?,
            Expr::RepExact(item, count) => self.repetition(item, *count, Some(*count), spacing)?,
            Expr::RepMin(item, least) => self.repetition(item, *least, None, spacing)?,
            Expr::RepMax(item, most) => self.repetition(item, 0, Some(*most), spacing)?,
            Expr::RepMinMax(item, least, most) => {
                self.repetition(item, *least, Some(*most), spacing)?
            }
            Expr::PosPred(item) => Node::Ahead(self.expr(item, spacing)?),
            Expr::NegPred(item) => Node::NotAhead(self.expr(item, spacing)?),
            Expr::Push(item) => Node::Push(self.expr(item, spacing)?),
            Expr::PeekSlice(start, end) => Node::Peek(*start, *end),
            Expr::PushLiteral(_) => bail!("`PUSH_LITERAL` is not supported"),
            Expr::Skip(_) => unreachable!("only pest's optimiser makes this"),
        };
        Ok(self.add(node))
    }

    fn sequence(&self, parts: &[usize], spacing: Spacing) -> Node {
        let space = self.space.filter(|_| spacing == Spacing::Free);
        let spaced = parts.iter().flat_map(|part| [space, Some(*part)]).skip(1);
        Node::All(Vec::from_iter(spaced.flatten()).leak())
    }

    fn repetition(
        &mut self,
        item: &'a Expr,
        least: u32,
        most: Option<u32>,
        spacing: Spacing,
    ) -> Result<Node> {
        ensure!(
            most.unwrap_or(least).max(least) <= LARGEST_COUNT,
            "a count may be {LARGEST_COUNT} at most"
        );
        let first = self.expr(item, spacing)?;
        let next = match self.space.filter(|_| spacing == Spacing::Free) {
            Some(space) => self.add(Node::All(vec![space, first].leak())),
            None => first,
        };
        let (rest, times) = match most {
            None if least == 0 => return Ok(Node::Many(next)),
            None => (Node::Many(next), 1),
            Some(most) => (Node::Maybe(next), most.saturating_sub(least)),
        };
        let mut parts =
            Vec::from_iter((0..least).map(|index| if index == 0 { first } else { next }));
        parts.extend(vec![self.add(rest); times as usize]);
        Ok(Node::All(parts.leak()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::shared::grammar::parse;

    const SETTINGS: &str = r##"
        WHITESPACE = _{ " " }
        COMMENT = _{ "#" ~ (!NEWLINE ~ ANY)* ~ NEWLINE }
        file = { SOI ~ setting+ ~ EOI }
        setting = { ^"set" ~ name ~ "=" ~ #right = value ~ ";" }
        name = @{ LETTER ~ digits? }
        digits = { '0'..'9'{1, 2} }
        value = { digits | quoted | "[" ~ value* ~ "]" }
        quoted = ${ PUSH("'"+) ~ (!PEEK ~ ANY)* ~ POP }
    "##;

    fn error(grammar: &str) -> String {
        format!("{:#}", lower(grammar, "g.pest", "a").unwrap_err())
    }

    #[test]
    fn the_table_accepts_what_pest_would() {
        let nodes = lower(SETTINGS, "g.pest", "file").unwrap();
        for text in ["set a = 1;", " SET é12=[1 2 [''a'b'']] ; # why\nset b=[];"] {
            assert!(parse(&nodes, text).is_some(), "{text}");
        }
        for text in [
            "",
            "set a 1 = 1;",
            "set a123 = 1;",
            "set a = ''b';",
            "set a = 1; x",
        ] {
            assert!(parse(&nodes, text).is_none(), "{text}");
        }
    }

    #[test]
    fn a_bad_grammar_gets_its_line_and_cause() {
        for (grammar, said) in [
            ("\na = { b }", ["g.pest:2:7", "rule b is undefined"]),
            ("a = { \"x\" ", ["g.pest:1:", "expected"]),
            ("a = { a ~ \"x\" }", ["g.pest:1:7", "left-recursive"]),
            ("b = { \"x\" }", ["no rule `a`", "its rules are: b"]),
            (
                "a = { \"x\"{4000000000} }",
                ["the rule `a`", "1000 at most"],
            ),
        ] {
            let error = error(grammar);
            assert!(said.iter().all(|part| error.contains(part)), "{error}");
        }
        assert!(error(&format!("a = {{ {} }}", "(".repeat(100_000))).contains("200 parentheses"));
    }
}
