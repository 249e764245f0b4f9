//! Mutation by type. Changing raw bytes would mostly break case ids and lengths.

mod calls;
mod learnt;
mod number;
mod text;
mod tree;

pub use calls::{Changes, is_call_list};
pub use text::MAX_LENGTH;

use super::dictionary::Dictionary;
use super::lore::Lore;
use super::options::{Case, Options, Techniques};
use super::queue::Entry;
use super::rng::Rng;
use super::spot::as_bytes;
use crate::wire::{Layout, Shape, Value};

const MAX_ITEMS: usize = 256;

/// An input to take values from.
#[derive(Clone, Copy)]
pub struct Donor<'a> {
    pub fields: &'a [Layout],
    pub values: &'a [Value],
}

impl<'a> Donor<'a> {
    pub fn of(entry: &'a Entry, cases: &'a [Case]) -> Self {
        Donor {
            fields: &cases[entry.case].fields,
            values: &entry.values,
        }
    }

    pub fn of_bytes(value: &'a Value) -> Self {
        static FIELDS: [Layout; 1] = [Layout {
            shape: Shape::Bytes,
            limit: None,
        }];
        Donor {
            fields: &FIELDS,
            values: std::slice::from_ref(value),
        }
    }
}

pub struct Mutator<'a> {
    pub rng: &'a mut Rng,
    pub options: &'a Options,
    pub techniques: Techniques,
    pub dictionary: &'a Dictionary,
    pub lore: &'a Lore,
    /// The input before any change, another of its case, and one of any case.
    pub parent: Donor<'a>,
    pub same_case: Donor<'a>,
    pub any_case: Donor<'a>,
    pub changes: &'a Changes,
}

/// `clone_from`, but it keeps every buffer.
pub fn restore(values: &mut [Value], originals: &[Value]) {
    for pair in values.iter_mut().zip(originals) {
        match pair {
            (Value::Text(text), Value::Text(original)) => text.clone_from(original),
            (Value::Bytes(bytes), Value::Bytes(original)) => bytes.clone_from(original),
            (Value::Items(items), Value::Items(original)) => restore_items(items, original),
            (value, original) if value != original => *value = original.clone(),
            _ => {}
        }
    }
}

/// A mutant differs from its parent in a few items. Under a sanitizer, copying the others would
/// take longer than running them.
fn restore_items(items: &mut Vec<Value>, originals: &[Value]) {
    let is_same = |(item, original): &(&Value, &Value)| item == original;
    let head = items.iter().zip(originals).take_while(is_same).count();
    let from_end = items[head..]
        .iter()
        .rev()
        .zip(originals[head..].iter().rev());
    let tail = from_end.take_while(is_same).count();
    let changed = head..items.len() - tail;
    let originals = &originals[head..originals.len() - tail];
    if changed.len() == originals.len() {
        restore(&mut items[changed], originals);
    } else {
        items.splice(changed, originals.iter().cloned());
    }
}

impl<'a> Mutator<'a> {
    /// Changes one field, or now and then a few.
    pub fn case(&mut self, values: &mut [Value]) {
        while let Some(index) = self.some_field() {
            let Layout { shape, limit } = &self.parent.fields[index];
            let is_replaced = self.rng.one_in(24) && values.len() > 1;
            match &mut values[index] {
                value if is_replaced => *value = self.same_case.values[index].clone(),
                Value::Items(calls) if is_call_list(shape) => self.calls(shape.item(0), calls),
                value => self.value(shape, value),
            }
            if let Some(limit) = limit {
                shape.fit(&mut values[index], *limit);
            }
            if !self.rng.one_in(4) {
                return;
            }
        }
    }

    /// Gives about half of the fields the values of `any_case`, each in its own place if the
    /// case is the same.
    pub fn cross(&mut self, values: &mut [Value]) {
        let fields = self.parent.fields;
        let any_case = self.any_case;
        let first = self.some_field();
        for (index, (Layout { shape, limit }, value)) in fields.iter().zip(values).enumerate() {
            match Some(index) == first || self.rng.one_in(2) {
                true if std::ptr::eq(fields, any_case.fields) => {
                    self.take(shape, value, shape, &any_case.values[index])
                }
                true => drop(self.take_from(any_case, shape, value)),
                false => {}
            }
            if let Some(limit) = limit {
                shape.fit(value, *limit);
            }
        }
    }

    /// Text and lists have more to change than numbers have.
    fn some_field(&mut self) -> Option<usize> {
        let fields = self.parent.fields;
        let first = self.rng.below(fields.len());
        let second = self.rng.below(fields.len());
        Some(
            if matches!(
                fields.get(first)?.shape,
                Shape::Text | Shape::Bytes | Shape::List(_)
            ) {
                first
            } else {
                second
            },
        )
    }

    /// Some part of a donor that can become a value of the wanted shape.
    fn part_of(&mut self, donor: Donor<'a>, wanted: &Shape) -> Option<(&'a Shape, &'a Value)> {
        for _ in 0..3 {
            let index = self.rng.below(donor.fields.len());
            let mut shape = &donor.fields.get(index)?.shape;
            let mut value = &donor.values[index];
            loop {
                let is_string = |shape: &Shape| matches!(shape, Shape::Text | Shape::Bytes);
                let gives_length = matches!(wanted, Shape::Int(_))
                    && value.length().is_some()
                    && self.rng.one_in(4);
                if matches!((shape, wanted), (Shape::Int(_), Shape::Int(_)))
                    || (is_string(shape) && is_string(wanted))
                    || gives_length
                    || shape == wanted
                {
                    return Some((shape, value));
                }
                (shape, value) = match value {
                    Value::Variant(index, fields) => (shape.item(*index), &**fields),
                    Value::Items(items) if !items.is_empty() => {
                        let index = self.rng.below(items.len());
                        (shape.item(index), &items[index])
                    }
                    _ => break,
                };
            }
        }
        None
    }

    fn donated_bytes(&mut self) -> &'a [u8] {
        let donor = if self.rng.one_in(2) {
            self.same_case
        } else {
            self.any_case
        };
        match self
            .part_of(donor, &Shape::Bytes)
            .or_else(|| self.part_of(self.parent, &Shape::Bytes))
        {
            Some((_, Value::Text(text))) => text.as_bytes(),
            Some((_, Value::Bytes(bytes))) => bytes,
            _ => &[],
        }
    }

    fn take_from(&mut self, donor: Donor<'a>, shape: &Shape, value: &mut Value) -> bool {
        let part = self
            .part_of(donor, shape)
            .filter(|(_, part)| *part != value);
        part.map(|(from, part)| self.take(shape, value, from, part))
            .is_some()
    }

    /// Replaces a value by another or by its length. A list may take only a run of the items.
    fn take(&mut self, shape: &Shape, value: &mut Value, from: &Shape, taken: &Value) {
        match (shape, value, taken) {
            (Shape::Int(int), value, Value::Int(number)) => *value = Value::Int(int.wrap(*number)),
            (Shape::Int(int), value, _) => {
                *value = Value::Int(int.wrap(taken.length().unwrap_or(0) as i128))
            }
            (_, Value::Text(text), Value::Bytes(bytes)) => {
                as_bytes(text, |own| own.clone_from(bytes))
            }
            (_, Value::Bytes(bytes), Value::Text(text)) => text.as_bytes().clone_into(bytes),
            (Shape::List(_), Value::Items(items), Value::Items(others)) if !self.rng.one_in(4) => {
                let at = self.rng.below(items.len() + 1);
                let start = self.rng.below(others.len());
                let run = &others[start..start + self.rng.below(others.len() - start + 1)];
                items.splice(
                    at..if self.rng.one_in(2) { at } else { items.len() },
                    run.iter().cloned(),
                );
                items.truncate(MAX_ITEMS);
            }
            (_, value, _) if shape == from => *value = taken.clone(),
            _ => {}
        }
    }

    fn value(&mut self, shape: &Shape, value: &mut Value) {
        let donor = match self.rng.below(24) {
            0..3 => Some(self.parent),
            3 => Some(self.same_case),
            4 | 5 => Some(self.any_case),
            _ => None,
        };
        if donor.is_some_and(|donor| self.take_from(donor, shape, value)) {
            return;
        }
        match (shape, value) {
            (Shape::Int(int), Value::Int(number)) => *number = self.int(*int, *number),
            (_, Value::Float(bits)) => {
                let changed = self.float(shape.float(*bits));
                if let Value::Float(changed) = shape.float_value(changed) {
                    *bits = changed;
                }
            }
            (_, Value::Bool(flag)) => *flag = !*flag,
            (_, Value::Char(character)) => *character = self.character(),
            (_, Value::Text(text)) => as_bytes(text, |bytes| self.text(bytes)),
            (_, Value::Bytes(bytes)) => self.text_or_binary(bytes),
            (Shape::Option(_), Value::Items(items)) if items.is_empty() => {
                items.push(self.fresh(shape.item(0)))
            }
            (Shape::Option(_), Value::Items(items)) if self.rng.one_in(4) => items.clear(),
            (Shape::List(item), Value::Items(items)) if items.is_empty() || self.rng.one_in(2) => {
                self.resize(item, items)
            }
            (_, Value::Items(items)) => {
                let index = self.rng.below(items.len());
                if let Some(item) = items.get_mut(index) {
                    self.value(shape.item(index), item);
                }
            }
            (_, Value::Variant(index, fields)) => {
                if fields.length() == Some(0) || self.rng.one_in(4) {
                    let other = self.rng.below(shape.parts().count());
                    if shape.item(other) != shape.item(*index) {
                        **fields = self.fresh(shape.item(other));
                    }
                    *index = other;
                } else {
                    self.value(shape.item(*index), fields);
                }
            }
            (_, Value::Int(_)) => {}
        }
    }

    /// A value where there was none. Its parts are likelier to mean something if an input has them.
    fn fresh(&mut self, shape: &Shape) -> Value {
        match shape {
            Shape::Tuple(parts) => {
                Value::Items(parts.iter().map(|part| self.fresh(part)).collect())
            }
            Shape::Choice(variants) => {
                let index = self.rng.below(variants.len());
                Value::Variant(index, self.fresh(shape.item(index)).into())
            }
            _ => {
                let mut value = shape.zero();
                let donor = self.rng.one_of(&[self.parent, self.parent, self.same_case]);
                if !self.rng.one_in(4) {
                    self.take_from(donor, shape, &mut value);
                }
                value
            }
        }
    }

    fn resize(&mut self, shape: &Shape, items: &mut Vec<Value>) {
        let at = self.rng.below(items.len());
        let other = self.rng.below(items.len());
        let run = at..items.len().min(at + 1 + self.rng.below(3));
        let place = self.rng.below(items.len() + 1);
        match self.rng.below(12) {
            _ if items.is_empty() => items.push(self.fresh(shape)),
            0 | 1 => drop(items.drain(run)),
            2 => items.truncate(at),
            3 => items.swap(at, other),
            4 => items[at.min(other)..=at.max(other)].rotate_left(1),
            5 => {
                let count = run.len() * (self.repeats(MAX_LENGTH / MAX_ITEMS * run.len()) - 1);
                let repeated: Vec<Value> = items[run].iter().cycle().take(count).cloned().collect();
                items.splice(at..at, repeated);
            }
            6..9 => {
                let mut item = items[other].clone();
                if !self.rng.one_in(4) {
                    self.value(shape, &mut item);
                }
                items.insert(place, item);
            }
            9 => items.push(self.fresh(shape)),
            _ => items.insert(place, self.fresh(shape)),
        }
        items.truncate(MAX_ITEMS);
    }

    /// libFuzzer's own mutation, which knows the operands of recent comparisons.
    fn libfuzzer_mutate(&self, bytes: &mut Vec<u8>, max_length: usize) {
        let length = bytes.len();
        bytes.resize(max_length.max(length), 0);
        let capacity = bytes.len();
        let length = (self.options.libfuzzer_mutate)(bytes, length, capacity);
        bytes.truncate(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{self, CaseId, IntType, Limit};

    /// Each mutant of a chain that starts anew every few steps.
    fn mutants(fields: &[Layout], seed: &[Value], same_case: &[Value]) -> Vec<Vec<Value>> {
        let options = Options {
            words: &[],
            test_words: &[],
            formats: &[],
            numbers: &[77],
            without: String::new(),
            weighs_cost: false,
            on_progress: None,
            try_deep: |_, _| {},
            libfuzzer_mutate: |_, size, _| size,
        };
        let parent = Donor {
            fields,
            values: seed,
        };
        let same_case = Donor {
            fields,
            values: same_case,
        };
        let rng = &mut Rng::new(1);
        let mut mutator = Mutator {
            rng,
            options: &options,
            dictionary: &Dictionary::new(&[b"null"], &[]),
            lore: &Lore::default(),
            techniques: Techniques::without(""),
            parent,
            same_case,
            any_case: same_case,
            changes: &Changes::default(),
        };
        let mut values = seed.to_vec();
        let next = move |step: usize| {
            if step % 3 == 0 {
                restore(&mut values, seed);
            }
            if step % 10 == 0 {
                mutator.cross(&mut values)
            } else {
                mutator.case(&mut values)
            }
            values.clone()
        };
        (0..30_000).map(next).collect::<Vec<_>>()
    }

    #[test]
    fn text_takes_words_and_parts_of_other_inputs() {
        let text = |text: &str| vec![Value::Text(text.to_owned())];
        let all = mutants(
            &[Layout {
                shape: Shape::Text,
                limit: None,
            }],
            &text("f([1,ab,2])"),
            &text("g([x])"),
        );
        for wanted in ["f([x])", "f([1,null,2])", "g([x])"] {
            assert!(all.contains(&text(wanted)), "{wanted}");
        }
    }

    #[test]
    fn every_mutant_is_a_value_of_its_shape_and_within_its_limit() {
        let int = Shape::Int(IntType {
            bytes: 2,
            signed: true,
        });
        let call = Shape::Choice(vec![
            ("Pop".into(), Shape::Tuple(vec![])),
            (
                "Put".into(),
                Shape::Tuple(vec![
                    Shape::Text,
                    Shape::Option(int.clone().into()),
                    Shape::F32,
                ]),
            ),
        ]);
        let fields = [
            Layout {
                shape: int,
                limit: Some(Limit::Ints(0, 9)),
            },
            Layout {
                shape: Shape::List(call.into()),
                limit: None,
            },
            Layout {
                shape: Shape::Array(Shape::Bytes.into(), 2),
                limit: None,
            },
        ];
        let shapes = || fields.iter().map(|field| &field.shape);
        let seed: Vec<Value> = shapes().map(Shape::zero).collect();
        for values in mutants(&fields, &seed, &seed) {
            let input = wire::encode(
                CaseId(1),
                fields.iter().map(|field| &field.shape).zip(&values),
            );
            assert_eq!(
                wire::decode(wire::split(&input).unwrap().1, shapes()),
                values
            );
            assert!(matches!(values[0], Value::Int(0..=9)));
        }
    }
}
