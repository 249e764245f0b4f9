//! Text and bytes.

use super::Mutator;
use crate::search::dictionary::Dictionary;
use crate::search::tokens::is_textual;
use crate::wire::IntType;
use std::ops::Range;

/// Fields grow to this, or stay as long as their seed.
pub const MAX_LENGTH: usize = 4096;

pub(super) fn replace(bytes: &mut Vec<u8>, range: Range<usize>, with: &[u8]) {
    let old_length = bytes.len();
    let new_end = range.start + with.len();
    let new_length = old_length - range.len() + with.len();
    bytes.resize(old_length.max(new_length), 0);
    bytes.copy_within(range.end..old_length, new_end);
    bytes[range.start..new_end].copy_from_slice(with);
    bytes.truncate(new_length.min(MAX_LENGTH.max(old_length)));
}

impl Mutator<'_> {
    pub(super) fn character(&mut self) -> char {
        // Every UTF-8 length, wide white space and digits, and letters whose case changes length.
        const AWKWARD: &[char] = &[
            '\0',
            '\n',
            '\r',
            '\t',
            '\u{7f}',
            '\u{80}',
            '\u{a0}',
            'é',
            'ß',
            'İ',
            '\u{301}',
            '٣',
            '\u{2003}',
            '€',
            '\u{feff}',
            '𝄞',
            char::MAX,
        ];
        match self.rng.below(4) {
            0 | 1 => self.rng.one_of(AWKWARD),
            2 => char::from(b' ' + self.rng.below(95) as u8),
            _ => {
                let bits = self.rng.one_of(&[8, 11, 16, 20]);
                char::from_u32(self.rng.below(1 << bits) as u32).unwrap_or('?')
            }
        }
    }

    /// A part of `length` bytes, mostly a short one.
    fn part(&mut self, length: usize) -> Range<usize> {
        let start = self.rng.below(length + 1);
        let longest = if self.rng.one_in(4) { length } else { 4 };
        start..start + self.rng.below(longest.min(length - start) + 1)
    }

    /// How many times to have something of this length: mostly a few, and seldom all that fit.
    pub(super) fn repeats(&mut self, length: usize) -> usize {
        let fitting = MAX_LENGTH / length.max(1);
        let most = if self.rng.one_in(24) {
            fitting >> self.rng.below(6)
        } else {
            self.rng.one_of(&[1, 2, 12])
        };
        2 + self.rng.below(most.min(fitting))
    }

    pub(super) fn splice(&mut self, bytes: &mut Vec<u8>, other: &[u8]) {
        let into = self.part(bytes.len());
        let from = self.rng.below(other.len());
        match self.rng.below(3) {
            0 => replace(bytes, into.start..bytes.len(), &other[from..]),
            _ => replace(
                bytes,
                into,
                &other[from..from + self.rng.below(other.len() - from + 1).min(64)],
            ),
        }
    }

    pub(super) fn text(&mut self, bytes: &mut Vec<u8>) {
        let part = self.part(bytes.len());
        match self.rng.below(32) {
            0..4 => replace(
                bytes,
                part,
                self.character().encode_utf8(&mut [0; 4]).as_bytes(),
            ),
            4..9 if self.techniques.dictionary => self.word(self.dictionary, bytes),
            9 | 10 => self.number_in_text(bytes),
            11 => self.hex_in_text(bytes),
            12 => bytes.truncate(part.start),
            13 | 14 => drop(bytes.drain(part)),
            15 => {
                let repeated = bytes[part.clone()].repeat(self.repeats(part.len()));
                replace(bytes, part, &repeated);
            }
            16 | 17 => {
                let other = self.donated_bytes();
                self.splice(bytes, other)
            }
            _ => self.libfuzzer_mutate(bytes, MAX_LENGTH.min(bytes.len() + 32)),
        }
    }

    pub(super) fn text_or_binary(&mut self, bytes: &mut Vec<u8>) {
        if self.rng.one_in(if is_textual(bytes) { 8 } else { 2 }) {
            self.binary(bytes)
        } else {
            self.text(bytes)
        }
    }

    /// Mostly in place of a token of the word's own sort.
    pub(super) fn word(&mut self, dictionary: &Dictionary, bytes: &mut Vec<u8>) {
        let part = self.part(bytes.len());
        let (place, word) = if part.start == bytes.len() || self.rng.one_in(3) {
            (part, dictionary.any(self.rng))
        } else {
            dictionary.in_place_of(bytes, part.start, self.rng)
        };
        replace(bytes, place, word)
    }

    /// Rewrites a run of digits, or adds one.
    fn number_in_text(&mut self, bytes: &mut Vec<u8>) {
        let from = self.rng.below(bytes.len());
        let digit = (from..bytes.len())
            .chain(0..from)
            .find(|&at| bytes[at].is_ascii_digit())
            .unwrap_or(from);
        let start = digit
            - bytes[..digit]
                .iter()
                .rev()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
        let end = digit
            + bytes[digit..]
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
        let old = String::from_utf8_lossy(&bytes[start..end])
            .parse()
            .unwrap_or(0);
        let int = IntType {
            bytes: self.rng.one_of(&[1, 2, 4, 8, 8, 16]),
            signed: self.rng.one_in(4),
        };
        let new = match self.rng.below(6) {
            0 => self.rng.one_of(&["9", "0"]).repeat(1 + self.rng.below(42)),
            1 => int
                .max()
                .saturating_add(self.rng.one_of(&[0, 1]))
                .to_string(),
            _ => format!(
                "{:01$}",
                self.int(int, old),
                self.rng.one_of(&[0, end - start]).min(64)
            ),
        };
        replace(bytes, start..end, new.as_bytes());
    }

    /// Puts a boundary in hexadecimal where an escape or a prefix would have its digits.
    fn hex_in_text(&mut self, bytes: &mut Vec<u8>) {
        // The limits of integers and of Unicode, and surrogates.
        const BOUNDARIES: &[&str] = &[
            "00",
            "7f",
            "80",
            "ff",
            "ffff",
            "d800",
            "DFFF",
            "dbff",
            "10ffff",
            "110000",
            "ffffffff",
            "ffffffffffffffff",
        ];
        let from = self.rng.below(bytes.len());
        let follows_prefix = |&at: &usize| {
            matches!(
                bytes[..at],
                [.., b'%' | b'#' | b'{'] | [.., b'\\' | b'0' | b'#', b'x' | b'u' | b'U']
            )
        };
        let start = (from..=bytes.len())
            .chain(0..from)
            .find(follows_prefix)
            .unwrap_or(from);
        let digits = bytes[start..]
            .iter()
            .take_while(|byte| byte.is_ascii_hexdigit())
            .count();
        replace(
            bytes,
            start..start + digits,
            self.rng.one_of(BOUNDARIES).as_bytes(),
        );
    }

    /// Treats a few bytes as an integer, or fills a run with one value.
    fn binary(&mut self, bytes: &mut Vec<u8>) {
        let width = self.rng.one_of(&[1, 1, 2, 4, 8]);
        let start = self.rng.below(bytes.len() + 1);
        let overwritten = if self.rng.one_in(4) { 0 } else { width };
        let part = start..bytes.len().min(start + overwritten);
        if self.rng.one_in(4) {
            let run = vec![self.rng.one_of(&[0, 0x7f, 0x80, 0xff]); 1 + self.rng.below(24)];
            return replace(bytes, part, &run);
        }
        let old = bytes.get(start).copied().unwrap_or_default();
        let mut new = self
            .int(
                IntType {
                    bytes: width,
                    signed: false,
                },
                old.into(),
            )
            .to_le_bytes();
        if self.rng.one_in(2) {
            new[..width].reverse();
        }
        replace(bytes, part, &new[..width]);
    }
}
