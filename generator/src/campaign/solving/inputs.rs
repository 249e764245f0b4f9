//! New inputs from a traced one: with the solver's values, or with another structure.

use super::query::Assignment;
use crate::model::shared::wire::{Shape, Value};
use crate::store::summary::CaseSummary;

const MAX_VARIATIONS: usize = 48;

/// The input must be as [`CaseSummary::encode`] writes it.
pub fn assigned(case: &CaseSummary, input: &[u8], assignment: &Assignment) -> Vec<u8> {
    let mut values = case.decode(input);
    let mut patch = Patch {
        assignment,
        position: (input.len() - case.encode(&[]).len()) as u32,
    };
    for (shape, value) in case.shapes().iter().zip(&mut values) {
        patch.apply(shape, value);
    }
    case.encode(&values)
}

/// Goes through the values in the order of their bytes.
struct Patch<'a> {
    assignment: &'a Assignment,
    position: u32,
}

impl Patch<'_> {
    fn next(&mut self, size: usize) -> Option<u128> {
        self.position -= size as u32;
        self.assignment.get(&(self.position + size as u32)).copied()
    }

    fn bytes(&mut self, old: &[u8], filler: u8) -> Vec<u8> {
        let length = self.next(4).map_or(old.len(), |length| length as usize);
        let mut bytes: Vec<u8> = old
            .iter()
            .map(|byte| self.next(1).map_or(*byte, |new| new as u8))
            .collect();
        // One more of the same is likely to go round the same loop once more.
        bytes.resize(
            length,
            bytes
                .last()
                .copied()
                .filter(|last| filler == 0 || last.is_ascii())
                .unwrap_or(filler),
        );
        bytes
    }

    fn apply(&mut self, shape: &Shape, value: &mut Value) {
        match (shape, value) {
            (Shape::Int(int), Value::Int(number)) => {
                *number = self
                    .next(int.bytes)
                    .map_or(*number, |new| int.wrap(new as i128))
            }
            (_, Value::Float(bits)) => {
                *bits = self
                    .next(if *shape == Shape::F32 { 4 } else { 8 })
                    .map_or(*bits, |new| new as u64)
            }
            (_, Value::Bool(flag)) => *flag = self.next(1).map_or(*flag, |new| new & 1 == 1),
            (_, Value::Char(character)) => {
                *character = self
                    .next(4)
                    .and_then(|new| char::from_u32(new as u32))
                    .unwrap_or(*character)
            }
            (_, Value::Bytes(bytes)) => *bytes = self.bytes(bytes, 0),
            (_, Value::Text(text)) => *text = mended(self.bytes(text.as_bytes(), b'a')),
            (_, Value::Variant(index, fields)) => {
                self.next(1);
                self.apply(shape.item(*index), fields);
            }
            (_, Value::Items(items)) => {
                let length = match shape {
                    Shape::List(_) => self.next(4),
                    Shape::Option(_) => self.next(1),
                    _ => None,
                };
                for (index, item) in items.iter_mut().enumerate() {
                    self.apply(shape.item(index), item);
                }
                if let Some(length) = length {
                    items.resize(
                        length as usize,
                        items
                            .last()
                            .cloned()
                            .unwrap_or_else(|| shape.item(0).zero()),
                    );
                }
            }
            (_, Value::Int(_)) => {}
        }
    }
}

/// Keeps the first byte of each character where it can, and all positions.
fn mended(mut bytes: Vec<u8>) -> String {
    while let Err(error) = std::str::from_utf8(&bytes) {
        let at = error.valid_up_to();
        let size = bytes[at].leading_ones() as usize;
        if (0xc2..=0xf4).contains(&bytes[at]) {
            let filler = if matches!(bytes[at], 0xe0 | 0xf0) {
                0xa0
            } else {
                0x80
            };
            bytes.resize(bytes.len().max(at + size), 0);
            bytes[at + 1..at + size].fill(filler);
        } else if at + 1 < bytes.len() {
            bytes[at] = 0xc3;
        } else {
            bytes[at] = b'a';
        }
    }
    String::from_utf8(bytes).unwrap_or_default()
}

/// The input with one enum or option in each of its other states. Which one it is in decides which
/// variables there are, so no query can ask for another.
pub fn variations(case: &CaseSummary, input: &[u8]) -> Vec<Vec<u8>> {
    let others = variations_of(
        &Shape::Tuple(case.shapes().to_vec()),
        &Value::Items(case.decode(input)),
    );
    others
        .iter()
        .filter_map(|other| {
            if let Value::Items(fields) = other {
                Some(case.encode(fields))
            } else {
                None
            }
        })
        .collect()
}

fn variations_of(shape: &Shape, value: &Value) -> Vec<Value> {
    let mut others = Vec::new();
    match (shape, value) {
        (Shape::Choice(variants), Value::Variant(own, fields)) => {
            let switched = (0..variants.len())
                .filter(|index| index != own)
                .map(|index| (index, shape.item(index).zero()));
            let inside = variations_of(shape.item(*own), fields)
                .into_iter()
                .map(|fields| (*own, fields));
            others.extend(
                switched
                    .chain(inside)
                    .map(|(index, fields)| Value::Variant(index, Box::new(fields))),
            );
        }
        (_, Value::Items(items)) => {
            if let Shape::Option(inner) = shape {
                others.push(Value::Items(
                    items.is_empty().then(|| inner.zero()).into_iter().collect(),
                ));
            }
            // From the end, where a list has just grown.
            let changed = items.iter().enumerate().rev().flat_map(|(index, item)| {
                let with = move |other| {
                    Value::Items([&items[..index], &[other], &items[index + 1..]].concat())
                };
                variations_of(shape.item(index), item).into_iter().map(with)
            });
            others.extend(changed.take(MAX_VARIATIONS));
        }
        _ => {}
    }
    others
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mended_text_keeps_its_first_bytes_and_what_is_valid() {
        assert_eq!(mended("aé€".into()), "aé€");
        assert_eq!(mended(b"a\xe2bcd".into()).as_bytes(), b"a\xe2\x80\x80d");
        assert_eq!(mended(b"\xf0".into()).as_bytes(), b"\xf0\xa0\xa0\xa0");
        assert_eq!(mended(b"\x80b\xff".into()).as_bytes(), b"\xc3\x80a");
    }
}
