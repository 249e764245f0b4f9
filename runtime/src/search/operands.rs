//! Logs what a run compares, and puts the other operand where the input has the one.

use super::mutate::MAX_LENGTH;
use super::rng::Rng;
use super::spot::as_bytes;
use crate::wire::{IntType, Shape, Value};
use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

const SLOTS: usize = 256;
const LONGEST_BYTES: usize = 64;
const MOST_REMEMBERED: usize = 200_000;
/// Of a number among bytes: in either order, in decimal, as a character, in hex, and as their length.
const SPELLINGS: usize = 6;

/// Two sides that were not equal.
#[derive(Clone, Hash)]
pub enum Comparison {
    Numbers {
        found: u64,
        wanted: u64,
        bytes: usize,
        is_constant: bool,
    },
    Bytes(Vec<u8>, Vec<u8>),
}

/// The hashes of the comparisons that mutants were made for, each with its case.
#[derive(Default)]
pub struct Followed(HashSet<u64>);

impl Followed {
    /// Returns whether it is new.
    pub fn insert(&mut self, case: usize, comparison: &Comparison) -> bool {
        if self.0.len() == MOST_REMEMBERED {
            self.0.clear();
        }
        self.0.insert(self.0.hasher().hash_one((case, comparison)))
    }
}

pub static IS_LOGGING: AtomicBool = AtomicBool::new(false);
/// Both logs are by hash, so that a loop does not crowd out the rest. Here a slot has the two sides,
/// and twice their width plus one for a constant. Threads can only make it inexact.
static NUMBERS: [[AtomicU64; 3]; SLOTS] = [const { [const { AtomicU64::new(0) }; 3] }; SLOTS];
static BYTES: Mutex<[(Vec<u8>, Vec<u8>); SLOTS / 8]> =
    Mutex::new([const { (Vec::new(), Vec::new()) }; SLOTS / 8]);

fn slot(hash: u64) -> usize {
    (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize
}

#[cfg_attr(not(separate_search), allow(dead_code))]
pub fn log_numbers(found: u64, wanted: u64, bytes: usize, is_constant: bool) {
    if found != wanted {
        let slot = &NUMBERS[slot(found.rotate_left(23) ^ wanted) % SLOTS];
        let words = [found, wanted, bytes as u64 * 2 + u64::from(is_constant)];
        for (place, word) in slot.iter().zip(words) {
            place.store(word, Relaxed);
        }
    }
}

#[cfg_attr(not(separate_search), allow(dead_code))]
pub fn log_bytes(a: &[u8], b: &[u8]) {
    if let (Ok(mut log), ..=LONGEST_BYTES) = (BYTES.try_lock(), a.len()) {
        let hash = a
            .iter()
            .chain(b)
            .fold(0, |hash: u64, byte| hash.rotate_left(7) ^ u64::from(*byte));
        let (left, right) = &mut log[slot(hash) % (SLOTS / 8)];
        a.clone_into(left);
        b.clone_into(right);
    }
}

pub fn set_logging(is_on: bool) {
    IS_LOGGING.store(is_on, Relaxed);
}

pub fn take_log() -> Vec<Comparison> {
    let mut log = Vec::new();
    for slot in NUMBERS.iter().filter(|slot| slot[2].load(Relaxed) != 0) {
        let [found, wanted, kind] = slot.each_ref().map(|word| word.load(Relaxed));
        log.push(Comparison::Numbers {
            found,
            wanted,
            bytes: kind as usize / 2,
            is_constant: kind % 2 == 1,
        });
        slot[2].store(0, Relaxed);
    }
    for (a, b) in BYTES
        .lock()
        .iter_mut()
        .flat_map(|slots| slots.iter_mut())
        .filter(|(a, _)| !a.is_empty())
    {
        log.push(Comparison::Bytes(std::mem::take(a), std::mem::take(b)));
    }
    log
}

impl Comparison {
    /// Whether both sides are computed and far apart, as a checksum and its stale copy are. Lengths
    /// and addresses lie close together.
    pub fn may_be_checksum(&self) -> bool {
        match *self {
            Comparison::Numbers {
                found,
                wanted,
                bytes,
                is_constant,
            } => !is_constant && found.abs_diff(wanted) >> (4 * bytes).min(16) > 0,
            Comparison::Bytes(ref a, _) => a.len() >= 4 && !a.is_ascii(),
        }
    }

    /// Changes one place in a value that holds one side. Returns whether there is such a place.
    pub fn put_into(&self, shape: &Shape, value: &mut Value, rng: &mut Rng) -> bool {
        match *self {
            Comparison::Numbers {
                found,
                wanted,
                bytes,
                is_constant,
            } => {
                let (found, wanted) = if is_constant || rng.one_in(2) {
                    (found, wanted)
                } else {
                    (wanted, found)
                };
                let wanted = wanted.wrapping_add_signed(rng.one_of(&[0, 0, 0, 0, 1, -1]));
                let swap = NumberSwap {
                    found,
                    wanted,
                    bytes: bytes.clamp(1, 8),
                };
                at_some_leaf(shape, value, rng, &|shape, leaf, rng| {
                    swap.in_leaf(shape, leaf, rng)
                })
            }
            Comparison::Bytes(ref a, ref b) => at_some_leaf(shape, value, rng, &|_, leaf, rng| {
                edit_bytes(leaf, |bytes| {
                    replace_some(bytes, a, b, rng) || replace_some(bytes, b, a, rng)
                })
            }),
        }
    }
}

type Edit<'a> = dyn Fn(&Shape, &mut Value, &mut Rng) -> bool + 'a;

fn at_some_leaf(shape: &Shape, value: &mut Value, rng: &mut Rng, edit: &Edit) -> bool {
    match value {
        Value::Variant(index, fields) => at_some_leaf(shape.item(*index), fields, rng, edit),
        Value::Items(items) => {
            let start = rng.below(items.len());
            (start..items.len())
                .chain(0..start)
                .any(|at| at_some_leaf(shape.item(at), &mut items[at], rng, edit))
        }
        leaf => edit(shape, leaf, rng),
    }
}

fn edit_bytes(leaf: &mut Value, edit: impl FnOnce(&mut Vec<u8>) -> bool) -> bool {
    match leaf {
        Value::Text(text) => as_bytes(text, edit),
        Value::Bytes(bytes) => edit(bytes),
        _ => false,
    }
}

fn replace_some(bytes: &mut Vec<u8>, old: &[u8], new: &[u8], rng: &mut Rng) -> bool {
    let places = (bytes.len() + 1).saturating_sub(old.len());
    let start = rng.below(places);
    let is_there = |&at: &usize| bytes[at..].iter().zip(old).all(|(own, old)| own == old);
    let could_be = old.first().is_some_and(|first| bytes.contains(first));
    let place = could_be
        .then(|| (start..places).chain(0..start).find(is_there))
        .flatten();
    place
        .map(|at| drop(bytes.splice(at..at + old.len(), new.iter().copied())))
        .is_some()
}

struct NumberSwap {
    found: u64,
    wanted: u64,
    bytes: usize,
}

impl NumberSwap {
    fn read_as(&self, signed: bool) -> (i128, i128) {
        let int = IntType {
            bytes: self.bytes,
            signed,
        };
        (int.wrap(self.found.into()), int.wrap(self.wanted.into()))
    }

    fn in_leaf(&self, shape: &Shape, leaf: &mut Value, rng: &mut Rng) -> bool {
        match (shape, leaf) {
            (Shape::Int(int), Value::Int(number)) => {
                let (found, wanted) = self.read_as(int.signed);
                (*number == found)
                    .then(|| *number = int.wrap(wanted))
                    .is_some()
            }
            (_, Value::Char(character)) => match as_char(self.wanted) {
                Some(wanted) if Some(*character) == as_char(self.found) => {
                    *character = wanted;
                    true
                }
                _ => false,
            },
            (_, leaf) => edit_bytes(leaf, |bytes| {
                let first = rng.below(SPELLINGS);
                (first..SPELLINGS)
                    .chain(0..first)
                    .any(|spelling| self.in_bytes(bytes, spelling, rng))
            }),
        }
    }

    fn in_bytes(&self, bytes: &mut Vec<u8>, spelling: usize, rng: &mut Rng) -> bool {
        // The code may have widened what it read.
        let needed = ((self.found | self.wanted | 1).ilog2() as usize / 8 + 1).next_power_of_two();
        let width = if rng.one_in(4) {
            self.bytes.max(needed)
        } else {
            needed
        };
        let found = self.found;
        let wanted = self.wanted;
        match spelling {
            0 => replace_some(
                bytes,
                &found.to_le_bytes()[..width],
                &wanted.to_le_bytes()[..width],
                rng,
            ),
            1 => replace_some(
                bytes,
                &found.to_be_bytes()[8 - width..],
                &wanted.to_be_bytes()[8 - width..],
                rng,
            ),
            2 => {
                let (found, wanted) = self.read_as(rng.one_in(2));
                replace_some(
                    bytes,
                    found.to_string().as_bytes(),
                    wanted.to_string().as_bytes(),
                    rng,
                )
            }
            3 => as_char(found)
                .zip(as_char(wanted))
                .is_some_and(|(found, wanted)| {
                    let old = &mut [0; 4];
                    let new = &mut [0; 4];
                    replace_some(
                        bytes,
                        found.encode_utf8(old).as_bytes(),
                        wanted.encode_utf8(new).as_bytes(),
                        rng,
                    )
                }),
            4 => {
                let is_upper = rng.one_in(2);
                [is_upper, !is_upper].into_iter().any(|is_upper| {
                    let [old, new] = [found, wanted].map(|own| hex(own, 2 * width, is_upper));
                    replace_some(bytes, old.as_bytes(), new.as_bytes(), rng)
                })
            }
            _ => {
                let is_length =
                    self.bytes == 8 && found == bytes.len() as u64 && wanted <= MAX_LENGTH as u64;
                is_length
                    .then(|| bytes.resize(wanted as usize, bytes.last().copied().unwrap_or(b'0')))
                    .is_some()
            }
        }
    }
}

fn hex(number: u64, digits: usize, is_upper: bool) -> String {
    if is_upper {
        format!("{number:0digits$X}")
    } else {
        format!("{number:0digits$x}")
    }
}

fn as_char(number: u64) -> Option<char> {
    char::from_u32(number.try_into().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn can_become(shape: &Shape, value: &Value, comparison: &Comparison, goal: &Value) -> bool {
        (0..64).any(|seed| {
            let mut changed = value.clone();
            comparison.put_into(shape, &mut changed, &mut Rng::new(seed)) && changed == *goal
        })
    }

    #[test]
    fn an_operand_goes_back_in_the_spelling_that_the_input_has() {
        let numbers = Comparison::Numbers {
            found: 0x1234,
            wanted: 0xbeef,
            bytes: 4,
            is_constant: true,
        };
        let bytes = |bytes: &[u8]| Value::Bytes(bytes.to_vec());
        for (old, new) in [
            (&b"<\x34\x12>"[..], &b"<\xef\xbe>"[..]),
            (b"\x12\x34", b"\xbe\xef"),
            (b"n=4660;", b"n=48879;"),
            (b"*1234", b"*BEEF"),
        ] {
            assert!(
                can_become(&Shape::Bytes, &bytes(old), &numbers, &bytes(new)),
                "{old:?}"
            );
        }
        assert!(!numbers.put_into(&Shape::Bytes, &mut bytes(b"none"), &mut Rng::new(0)));

        let negative = Comparison::Numbers {
            found: 7,
            wanted: 0xffff_fff0,
            bytes: 4,
            is_constant: true,
        };
        let list = Shape::List(
            Shape::Int(IntType {
                bytes: 8,
                signed: true,
            })
            .into(),
        );
        let items = |second| Value::Items(vec![Value::Int(1), Value::Int(second)]);
        assert!(can_become(&list, &items(7), &negative, &items(-16)));
    }
}
