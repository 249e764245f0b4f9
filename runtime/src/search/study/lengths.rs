//! Finds the numbers in an input that are lengths. Raising one loses coverage, and as many more bytes
//! in the right place win it back. The idea is that of FrameShift (Green and others, 2025).

use super::lab::Lab;
use crate::search::tokens::{Class, class, tokens, with_replaced};
use std::ops::Range;

/// It suits items of one, two and four bytes.
const GROWTH: usize = 4;
/// What may lie between a length and what it covers, such as a tag of four letters.
const DISTANCES: [usize; 4] = [0, 4, 1, 2];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spelling {
    LittleEndian,
    BigEndian,
    Decimal,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Length {
    field: Range<usize>,
    spelling: Spelling,
    pub covered: Range<usize>,
}

impl Length {
    fn spell(&self, number: usize) -> Vec<u8> {
        let (number, width) = (number as u64, self.field.len());
        match self.spelling {
            Spelling::LittleEndian => number.to_le_bytes()[..width].to_vec(),
            Spelling::BigEndian => number.to_be_bytes()[8 - width..].to_vec(),
            Spelling::Decimal => number.to_string().into_bytes(),
        }
    }

    /// What it covers after its own field, which is what can change without harm to that.
    pub fn content(&self) -> Range<usize> {
        self.covered.start.max(self.field.end)..self.covered.end
    }
}

/// Replaces a part, and keeps true each length that covers it. `lengths` is in the order of their fields.
pub fn replace(bytes: &[u8], lengths: &[Length], part: Range<usize>, new: &[u8]) -> Vec<u8> {
    let mut changed = with_replaced(bytes, part.clone(), new);
    let covers = |own: &&Length| own.content().start <= part.start && part.end <= own.covered.end;
    for length in lengths.iter().rev().filter(covers) {
        let number = length.covered.len() + changed.len() - bytes.len();
        changed.splice(length.field.clone(), length.spell(number));
    }
    changed
}

/// The ways to read a number that is no more than the input is long. Those that share a lowest byte
/// are together. Each covers that many bytes from the start.
fn candidates(bytes: &[u8], is_text: bool) -> Vec<Vec<Length>> {
    let read = |field: Range<usize>, spelling| {
        let digits = bytes.get(field.clone())?;
        let append = |number: usize, byte: &u8| number << 8 | usize::from(*byte);
        let number = match spelling {
            Spelling::LittleEndian => digits.iter().rev().fold(0, append),
            Spelling::BigEndian => digits.iter().fold(0, append),
            Spelling::Decimal => std::str::from_utf8(digits).ok()?.parse().ok()?,
        };
        (1..=bytes.len()).contains(&number).then_some(Length {
            field,
            spelling,
            covered: 0..number,
        })
    };
    if is_text {
        let numbers = tokens(bytes).filter(|token| class(bytes[token.start]) == Class::Digit);
        return Vec::from_iter(
            numbers.filter_map(|token| Some(vec![read(token, Spelling::Decimal)?])),
        );
    }
    let with_lowest = |at: usize| {
        let big = |width| read((at + 1).checked_sub(width)?..at + 1, Spelling::BigEndian);
        let little = |width| read(at..at + width, Spelling::LittleEndian);
        Vec::from_iter(
            [big(4), little(4), big(2), little(2), little(1)]
                .into_iter()
                .flatten(),
        )
    };
    let all = (0..bytes.len())
        .filter(|&at| bytes[at] != 0)
        .map(with_lowest);
    let mut all = Vec::from_iter(all.filter(|readings| !readings.is_empty()));
    // Most small bytes are data, and time may run out.
    all.sort_by_key(|readings| readings[0].field.len() == 1);
    all
}

/// `edges` is all that the input reaches.
pub async fn find(lab: &Lab, bytes: &[u8], is_text: bool, edges: &[u32]) -> Vec<Length> {
    let mut found: Vec<Length> = Vec::new();
    for readings in candidates(bytes, is_text) {
        let first = &readings[0];
        let overlaps =
            |own: &Length| own.field.start < first.field.end && first.field.start < own.field.end;
        if lab.is_closed() || found.iter().any(overlaps) {
            continue;
        }
        let raised = with_replaced(
            bytes,
            first.field.clone(),
            &first.spell(first.covered.len() + GROWTH),
        );
        let lost = lab.run(raised).await.misses(edges);
        if lost == 0 {
            continue;
        }
        for guess in guesses(&readings, bytes.len()) {
            let end = guess.covered.end;
            let mut lengths = [&found[..], &[guess]].concat();
            lengths.sort_by_key(|own| own.field.start);
            let longer = replace(bytes, &lengths, end..end, &[bytes[end - 1]; GROWTH]);
            if lab.run(longer).await.misses(edges) * 2 <= lost {
                found = lengths;
                break;
            }
        }
    }
    found
}

/// A length counts from after its field, from that field, or from the start of the input.
fn guesses(readings: &[Length], total: usize) -> Vec<Length> {
    let after = DISTANCES.iter().flat_map(|distance| {
        readings
            .iter()
            .map(move |own| (own, own.field.end + distance))
    });
    let including = readings
        .iter()
        .flat_map(|own| [(own, own.field.start), (own, 0)]);
    let mut guesses: Vec<Length> = Vec::new();
    for (reading, start) in after.chain(including) {
        let end = start + reading.covered.len();
        if reading.field.end < end
            && end <= total
            && guesses.iter().all(|own| own.covered.end != end)
        {
            guesses.push(Length {
                covered: start..end,
                ..reading.clone()
            });
        }
    }
    guesses
}

#[cfg(test)]
mod tests {
    use super::super::lab::{Experiment, Observation};
    use super::*;

    /// A total of two bytes, a name with a length of one, and a final `!`.
    fn reads_record(bytes: &[u8]) -> Observation {
        let body = bytes
            .split_first_chunk()
            .filter(|(total, rest)| usize::from(u16::from_be_bytes(**total)) == rest.len());
        let after_name = body.and_then(|(_, rest)| rest.get(1 + usize::from(*rest.first()?)..));
        let stages = [true, body.is_some(), after_name == Some(b"!")];
        Observation {
            edges: Vec::from_iter((0..3).filter(|&edge| stages[edge as usize])),
            stack_bytes: 0,
        }
    }

    #[test]
    fn a_length_and_the_one_around_it_stay_true() {
        let record = b"\x00\x05\x03abc!";
        let experiment =
            Experiment::new(|lab| async move { find(&lab, record, false, &[0, 1, 2]).await });
        let lengths = experiment.finish(reads_record);
        assert_eq!(
            Vec::from_iter(lengths.iter().map(Length::content)),
            [2..7, 3..6]
        );
        assert_eq!(replace(record, &lengths, 3..6, b"z"), b"\x00\x03\x01z!");
    }

    #[test]
    fn a_decimal_length_may_change_its_width() {
        let guess = guesses(&candidates(b"_3foo.", true)[0], 6).remove(0);
        assert_eq!(
            replace(b"_3foo.", &[guess], 2..5, b"0123456789"),
            b"_100123456789."
        );
    }
}
