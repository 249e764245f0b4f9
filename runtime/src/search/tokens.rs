//! The structure that text shows of itself: tokens, and bracketed or quoted regions.

use std::ops::Range;

const BRACKETS: &[(u8, u8)] = &[
    (b'(', b')'),
    (b'[', b']'),
    (b'{', b'}'),
    (b'<', b'>'),
    (b'"', b'"'),
    (b'\'', b'\''),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Letter,
    Digit,
    Space,
    Sign,
}

pub fn class(byte: u8) -> Class {
    match byte {
        b'0'..=b'9' => Class::Digit,
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => Class::Letter,
        b' ' | b'\t' | b'\r' | b'\n' => Class::Space,
        _ => Class::Sign,
    }
}

/// A sign, or a run of one other class.
pub fn token_at(text: &[u8], at: usize) -> Range<usize> {
    let Some(own) = text.get(at).map(|byte| class(*byte)) else {
        return at..at;
    };
    let is_alike = |byte: &&u8| own != Class::Sign && class(**byte) == own;
    at - text[..at].iter().rev().take_while(is_alike).count()
        ..at + 1 + text[at + 1..].iter().take_while(is_alike).count()
}

pub fn tokens(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let next = |last: &Range<usize>| Some(token_at(text, last.end));
    std::iter::successors(Some(token_at(text, 0)), next).take_while(|token| !token.is_empty())
}

fn closing(open: u8) -> Option<u8> {
    let pair = BRACKETS.iter().find(|(own, _)| *own == open);
    pair.map(|(_, close)| *close)
}

/// From a bracket to the one that closes it.
fn region_from(text: &[u8], start: usize) -> Option<Range<usize>> {
    let open = text[start];
    let close = closing(open)?;
    let mut depth = 1;
    let closes = |byte: &u8| {
        depth += if *byte == close {
            -1
        } else {
            i32::from(*byte == open)
        };
        depth == 0
    };
    Some(start..start + 2 + text[start + 1..].iter().position(closes)?)
}

pub fn regions(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    (0..text.len()).filter_map(|start| region_from(text, start))
}

/// Judges by how it starts.
pub fn is_textual(bytes: &[u8]) -> bool {
    bytes.len() > 4
        && bytes
            .iter()
            .take(16)
            .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

pub fn with_replaced(text: &[u8], range: Range<usize>, new: &[u8]) -> Vec<u8> {
    [&text[..range.start], new, &text[range.end..]].concat()
}
