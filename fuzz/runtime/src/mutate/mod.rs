//! Mutation by type. Changing raw bytes would mostly break case ids and lengths.

mod number;
mod rng;
mod text;

pub use rng::Rng;

use crate::field::Layout;
use crate::sources::Sources;
use crate::wire::{self, Shape, Value};

const MAX_ITEMS: usize = 256;

pub struct Mutator<'a> {
    pub rng: Rng,
    pub sources: &'a Sources,
    /// An input of any case, with its layout, to take values from.
    pub donor: Option<(&'a [Layout], &'a [u8])>,
}

impl Mutator<'_> {
    /// Changes one field, or now and then a few.
    pub fn case(&mut self, fields: &[Layout], values: &mut [Value]) {
        loop {
            let (index, sibling) = (self.rng.below(fields.len()), self.rng.below(fields.len()));
            let Some(Layout { shape, limit }) = fields.get(index) else { return };
            let taken = match self.rng.below(16) {
                0 if sibling != index => convert(&values[sibling], &fields[sibling].shape, shape),
                1 => self.donated(shape),
                _ => None,
            };
            match taken {
                Some(taken) => self.take(&mut values[index], taken),
                None => self.value(shape, &mut values[index]),
            }
            if let Some(limit) = limit {
                shape.fit(&mut values[index], *limit);
            }
            if !self.rng.one_in(4) {
                return;
            }
        }
    }

    fn donated(&mut self, shape: &Shape) -> Option<Value> {
        let (fields, input) = self.donor?;
        let index = self.rng.below(fields.len());
        let values = wire::decode(wire::split(input)?.1, fields.iter().take(index + 1).map(|field| &field.shape));
        convert(values.last()?, &fields[index].shape, shape)
    }

    /// Replaces a value, or for text and bytes maybe only a part of it.
    fn take(&mut self, value: &mut Value, taken: Value) {
        match (value, taken) {
            (Value::Text(text), Value::Text(other)) if self.rng.one_in(2) => {
                text::as_bytes(text, |bytes| self.splice(bytes, other.as_bytes()));
            }
            (Value::Bytes(bytes), Value::Bytes(other)) if self.rng.one_in(2) => self.splice(bytes, &other),
            (value, taken) => *value = taken,
        }
    }

    fn value(&mut self, shape: &Shape, value: &mut Value) {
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
            (_, Value::Text(text)) => text::as_bytes(text, |bytes| self.text(bytes)),
            (_, Value::Bytes(bytes)) if self.rng.one_in(2) => self.binary(bytes),
            (_, Value::Bytes(bytes)) => self.text(bytes),
            (Shape::Option(_), Value::Items(items)) if items.is_empty() => items.push(shape.item(0).zero()),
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
                if fields.length() == Some(0) || self.rng.one_in(3) {
                    let other = self.rng.below(shape.parts().count());
                    if shape.item(other) != shape.item(*index) {
                        **fields = shape.item(other).zero();
                    }
                    *index = other;
                } else {
                    self.value(shape.item(*index), fields);
                }
            }
            (_, Value::Int(_)) => {}
        }
    }

    fn resize(&mut self, shape: &Shape, items: &mut Vec<Value>) {
        let (at, other) = (self.rng.below(items.len()), self.rng.below(items.len()));
        match self.rng.below(8) {
            0 | 1 if !items.is_empty() => drop(items.remove(at)),
            2 if !items.is_empty() => items.truncate(at),
            3 if !items.is_empty() => items.swap(at, other),
            4 if !items.is_empty() => items.extend_from_within(at..),
            _ => {
                let mut item = items.get(other).cloned().unwrap_or_else(|| shape.zero());
                if !self.rng.one_in(4) {
                    self.value(shape, &mut item);
                }
                items.insert(self.rng.below(items.len() + 1), item);
            }
        }
        items.truncate(MAX_ITEMS);
    }
}

/// One field's value as a value for another: itself, or its length.
fn convert(value: &Value, from: &Shape, to: &Shape) -> Option<Value> {
    Some(match (value, to) {
        _ if from == to => value.clone(),
        (Value::Int(number), Shape::Int(int)) => Value::Int(int.wrap(*number)),
        (_, Shape::Int(int)) => Value::Int(int.wrap(value.length()? as i128)),
        (Value::Text(text), Shape::Bytes) => Value::Bytes(text.clone().into_bytes()),
        _ => return None,
    })
}

/// libFuzzer's own mutation, which knows the operands of recent comparisons.
fn libfuzzer_mutate(bytes: &mut Vec<u8>, max_length: usize) {
    let length = bytes.len();
    bytes.resize(max_length.max(length), 0);
    let capacity = bytes.len();
    let length = libfuzzer_sys::fuzzer_mutate(bytes, length, capacity);
    bytes.truncate(length);
}
