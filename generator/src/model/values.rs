//! The numbers, text and bytes inside a value.

use super::shared::wire::{Shape, Value};

/// The parts that hold no others, each with its shape.
pub fn leaves<'s, 'v>(shape: &'s Shape, value: &'v mut Value) -> Vec<(&'s Shape, &'v mut Value)> {
    match value {
        Value::Items(items) => {
            let items = items.iter_mut().enumerate();
            items
                .flat_map(|(at, item)| leaves(shape.item(at), item))
                .collect()
        }
        Value::Variant(position, fields) => leaves(shape.item(*position), fields),
        leaf => vec![(shape, leaf)],
    }
}

/// The text and bytes behind some variants and fields. All items of a list are on one route.
pub fn texts_on_route(shape: &Shape, value: &Value, route: &[usize]) -> Vec<String> {
    let behind = |at: usize, part| match route {
        _ if !matches!(shape, Shape::Tuple(_) | Shape::Choice(_)) => {
            texts_on_route(shape.item(at), part, route)
        }
        [step, ..] if *step != at => Vec::new(),
        _ => texts_on_route(shape.item(at), part, route.get(1..).unwrap_or_default()),
    };
    match value {
        Value::Text(text) => vec![text.clone()],
        Value::Bytes(bytes) => vec![String::from_utf8_lossy(bytes).into_owned()],
        Value::Items(items) => (0..)
            .zip(items)
            .flat_map(|(at, item)| behind(at, item))
            .collect(),
        Value::Variant(position, fields) => behind(*position, fields),
        _ => Vec::new(),
    }
}

/// The leaves of `values` that are none of the `seed`'s in the same field.
pub fn new_leaves(shapes: &[Shape], values: &[Value], seed: &[Value]) -> Vec<(Shape, Value)> {
    let owned = |shape, value: &Value| {
        let mut value = value.clone();
        let all = leaves(shape, &mut value).into_iter();
        Vec::from_iter(all.map(|(shape, leaf)| (shape.clone(), leaf.clone())))
    };
    let mut found = Vec::new();
    for ((shape, value), usual) in shapes.iter().zip(values).zip(seed) {
        let usual = owned(shape, usual);
        found.extend(
            owned(shape, value)
                .into_iter()
                .filter(|leaf| !usual.contains(leaf)),
        );
    }
    found
}

/// `None` for what is no number.
pub fn magnitude(shape: &Shape, leaf: &Value) -> Option<f64> {
    match leaf {
        Value::Int(number) => Some((*number as f64).abs()),
        Value::Float(bits) => Some(shape.float(*bits).abs()),
        _ => None,
    }
}

/// The digits inside text count as numbers too.
pub fn differ_only_in_numbers(values: &[Value], others: &[Value]) -> bool {
    let is_alike = |pair: (&Value, &Value)| match pair {
        (Value::Int(_), Value::Int(_)) | (Value::Float(_), Value::Float(_)) => true,
        (Value::Text(a), Value::Text(b)) => with_zeros(a) == with_zeros(b),
        (Value::Items(a), Value::Items(b)) => differ_only_in_numbers(a, b),
        (a, b) => a == b,
    };
    values.len() == others.len() && values.iter().zip(others).all(is_alike)
}

/// With one zero for each number.
fn with_zeros(text: &str) -> Vec<u8> {
    let zeroed = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
    let mut bytes: Vec<u8> = text.bytes().map(zeroed).collect();
    bytes.dedup_by(|a, b| (*a, *b) == (b'0', b'0'));
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_in_text_are_numbers() {
        let of = |text: &str, number| [Value::Text(text.to_owned()), Value::Int(number)];
        assert!(differ_only_in_numbers(&of("10.0/24", 1), &of("3.0/0", 9)));
        assert!(!differ_only_in_numbers(&of("1.2", 1), &of("1.", 1)));
    }
}
