//! The places of an input at which text or bytes stand.

use crate::wire::{Layout, Shape, Value};

#[derive(Clone, Default)]
pub struct Spot {
    /// The field, and then each item on the way down.
    positions: Vec<usize>,
    /// The field, and then each variant and each field of that. All items of a list have one route.
    pub route: Vec<usize>,
    /// It holds a string, and not any bytes.
    pub is_text: bool,
}

/// Edits text as bytes, then drops whatever is no longer UTF-8.
pub fn as_bytes<T>(text: &mut String, edit: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let mut bytes = std::mem::take(text).into_bytes();
    let result = edit(&mut bytes);
    *text = String::from_utf8(bytes).unwrap_or_else(|broken| {
        broken
            .as_bytes()
            .utf8_chunks()
            .map(|chunk| chunk.valid())
            .collect()
    });
    result
}

impl Spot {
    /// Each with what it holds.
    pub fn all<'v>(fields: &[Layout], values: &'v [Value]) -> Vec<(Spot, &'v [u8])> {
        let mut found = Vec::new();
        let mut spot = Spot::default();
        for (index, (field, value)) in fields.iter().zip(values).enumerate() {
            spot.positions.splice(.., [index]);
            spot.route.splice(.., [index]);
            spot.collect(&field.shape, value, &mut found);
        }
        found
    }

    fn collect<'v>(&mut self, shape: &Shape, value: &'v Value, found: &mut Vec<(Spot, &'v [u8])>) {
        let here = |is_text| Spot {
            is_text,
            ..self.clone()
        };
        match value {
            Value::Text(text) => found.push((here(true), text.as_bytes())),
            Value::Bytes(bytes) => found.push((here(false), bytes)),
            Value::Variant(index, fields) => {
                self.route.push(*index);
                self.collect(shape.item(*index), fields, found);
                self.route.pop();
            }
            Value::Items(items) => {
                let route_length = self.route.len();
                for (index, item) in items.iter().enumerate() {
                    self.positions.push(index);
                    self.route
                        .extend(matches!(shape, Shape::Tuple(_)).then_some(index));
                    self.collect(shape.item(index), item, found);
                    self.route.truncate(route_length);
                    self.positions.pop();
                }
            }
            _ => {}
        }
    }

    pub fn field(&self) -> usize {
        self.positions[0]
    }

    /// For values with the items and variants of those that it was found in.
    pub fn write(&self, values: &mut [Value], new: Vec<u8>) {
        let mut value = &mut values[self.field()];
        let mut rest = self.positions[1..].iter();
        loop {
            value = match value {
                Value::Text(text) => return as_bytes(text, |bytes| *bytes = new),
                Value::Bytes(bytes) => return *bytes = new,
                Value::Variant(_, fields) => fields,
                Value::Items(items) => &mut items[*rest.next().expect("the way ends at a leaf")],
                _ => unreachable!("a spot holds text or bytes"),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_names_variants_and_their_fields_but_no_item_of_a_list() {
        let call = Shape::Choice(vec![
            ("Pop".into(), Shape::Tuple(vec![])),
            ("Put".into(), Shape::Tuple(vec![Shape::Bool, Shape::Text])),
        ]);
        let fields = [Layout {
            shape: Shape::List(call.into()),
            limit: None,
        }];
        let put = |text: &str| {
            let arguments = vec![Value::Bool(true), Value::Text(text.into())];
            Value::Variant(1, Value::Items(arguments).into())
        };
        let mut values = [Value::Items(vec![put("a"), put("b")])];
        let (spot, text) = Spot::all(&fields, &values).remove(1);
        assert_eq!((&spot.route[..], text), (&[0, 1, 1][..], &b"b"[..]));
        spot.write(&mut values, b"c\xff".to_vec());
        assert_eq!(values, [Value::Items(vec![put("a"), put("c")])]);
    }
}
