//! Values for the inputs of a call, from how the package's own code uses it. Replays say which work.

use super::call::{Call, Input};
use crate::analyze::usage::{Usage, Use};
use crate::model::api::Function;
use crate::model::sha1;
use crate::model::shared::wire::{Limit, Shape, Value};
use std::collections::HashMap;

const MOST_USES: usize = 12;
const LONGEST_LIST: usize = 8;
const BUFFER: [u8; 32] = [1; 32];

pub struct Proposals<'a> {
    data: Vec<&'a [u8]>,
    uses_by_name: HashMap<&'a str, Vec<&'a Use>>,
}

/// Hands out literals, each once, and makes up what they lack.
struct Filler<'a> {
    literals: Vec<&'a Value>,
    /// Stands for all text and bytes that no literal gives.
    data: Option<&'a [u8]>,
    next_number: i128,
    step: i128,
}

impl<'a> Proposals<'a> {
    pub fn new(usage: &'a Usage) -> Self {
        let mut uses_by_name: HashMap<&str, Vec<&Use>> = HashMap::new();
        for used in usage
            .scripts
            .iter()
            .flatten()
            .filter(|own| !own.literals.is_empty())
        {
            uses_by_name.entry(&used.name).or_default().push(used);
        }
        for uses in uses_by_name.values_mut() {
            scatter(uses, |used| sha1(format!("{:?}", used.literals).as_bytes()));
            uses.dedup_by_key(|used| &used.literals);
        }
        let mut data = Vec::from_iter(usage.data.iter().map(Vec::as_slice));
        scatter(&mut data, |bytes| sha1(bytes));
        Proposals { data, uses_by_name }
    }

    /// The likeliest first: what a function of this name is given, small numbers, and then any
    /// text or bytes of the tests.
    pub fn for_call(
        &self,
        function: &Function,
        call: &'a Call,
    ) -> impl Iterator<Item = Vec<Value>> {
        let used = self.as_used(function, call).take(MOST_USES);
        let made_up = [(1, 0), (0, 1), (2, 3), (0, 0)]
            .into_iter()
            .map(|(next_number, step)| {
                Filler {
                    literals: Vec::new(),
                    data: None,
                    next_number,
                    step,
                }
                .inputs(call)
            });
        let with_data = self.with_data(call);
        used.chain(with_data.clone().take(MOST_USES))
            .chain(made_up)
            .chain(with_data.skip(MOST_USES))
    }

    /// Only what the package's own code has.
    pub fn of_tests(
        &self,
        function: &Function,
        call: &'a Call,
    ) -> impl Iterator<Item = Vec<Value>> {
        self.as_used(function, call).chain(self.with_data(call))
    }

    fn as_used(&self, function: &Function, call: &'a Call) -> impl Iterator<Item = Vec<Value>> {
        let uses = self.uses_by_name.get(function.name.as_str());
        uses.into_iter().flatten().map(|used| from_use(call, used))
    }

    fn with_data(&self, call: &'a Call) -> impl Iterator<Item = Vec<Value>> + Clone {
        let data = if call.takes_data() {
            &self.data[..]
        } else {
            &[]
        };
        data.iter().map(|data| {
            Filler {
                literals: Vec::new(),
                data: Some(data),
                next_number: 1,
                step: 1,
            }
            .inputs(call)
        })
    }
}

/// Orders all items but the first by a hash. So the first few come from all over the list, and a new
/// test seldom changes them.
fn scatter<T>(items: &mut [T], hash: impl Fn(&T) -> String) {
    if let [_, rest @ ..] = items {
        rest.sort_by_cached_key(hash);
    }
}

pub fn from_use(call: &Call, used: &Use) -> Vec<Value> {
    Filler {
        literals: used.literals.iter().collect(),
        data: None,
        next_number: 1,
        step: 1,
    }
    .inputs(call)
}

impl Filler<'_> {
    fn inputs(mut self, call: &Call) -> Vec<Value> {
        call.inputs.iter().map(|input| self.input(input)).collect()
    }

    fn input(&mut self, input: &Input) -> Value {
        if input.is_path {
            return Value::Text(["src", "Cargo.toml"][self.step as usize % 2].to_owned());
        }
        let shape = input.shape();
        if input.is_script {
            return shape.zero();
        }
        let mut value = self.value(&shape);
        if let Some((low, high)) = input.bounds {
            shape.fit(&mut value, Limit::Ints(low, high));
        }
        value
    }

    fn value(&mut self, shape: &Shape) -> Value {
        let mut literals = self.literals.iter().enumerate();
        if let Some((position, value)) =
            literals.find_map(|(at, own)| Some((at, converted(own, shape)?)))
        {
            self.literals.remove(position);
            return value;
        }
        match shape {
            Shape::Int(int) => Value::Int(int.wrap(self.number())),
            Shape::F32 | Shape::F64 => shape.float_value(self.number() as f64),
            Shape::Bool => Value::Bool(self.number() % 2 == 1),
            Shape::Char => Value::Char('a'),
            Shape::Text => {
                Value::Text(String::from_utf8_lossy(self.data.unwrap_or(b"a")).into_owned())
            }
            Shape::Bytes => Value::Bytes(self.data.unwrap_or(&BUFFER).to_vec()),
            Shape::List(item) => {
                let length = self.literals.len().clamp(2, LONGEST_LIST);
                Value::Items((0..length).map(|_| self.value(item)).collect())
            }
            Shape::Array(item, length) => {
                Value::Items((0..*length).map(|_| self.value(item)).collect())
            }
            Shape::Tuple(_) | Shape::Option(_) => {
                Value::Items(shape.parts().map(|part| self.value(part)).collect())
            }
            Shape::Choice(variants) => {
                let position = self.next_number as usize % variants.len();
                Value::Variant(position, self.value(shape.item(position)).into())
            }
        }
    }

    fn number(&mut self) -> i128 {
        self.next_number += self.step;
        self.next_number - self.step
    }
}

fn converted(literal: &Value, shape: &Shape) -> Option<Value> {
    Some(match (literal, shape) {
        (Value::Int(number), Shape::Int(int)) if int.wrap(*number) == *number => literal.clone(),
        (Value::Int(number), Shape::F32 | Shape::F64) => shape.float_value(*number as f64),
        (Value::Float(bits), Shape::F32 | Shape::F64) => shape.float_value(f64::from_bits(*bits)),
        (Value::Bool(_), Shape::Bool) | (Value::Char(_), Shape::Char) => literal.clone(),
        (Value::Text(_), Shape::Text) | (Value::Bytes(_), Shape::Bytes) => literal.clone(),
        (Value::Text(text), Shape::Bytes) => Value::Bytes(text.clone().into_bytes()),
        (Value::Bytes(bytes), Shape::List(item)) if matches!(**item, Shape::Int(_)) => {
            let numbers = bytes
                .iter()
                .map(|byte| converted(&Value::Int((*byte).into()), item));
            Value::Items(numbers.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
