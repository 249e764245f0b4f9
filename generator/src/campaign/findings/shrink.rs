//! Moves a failing input towards a test's own values, so that what still differs is the cause.

use super::describe::nearest_seed;
use crate::model::TestKind;
use crate::model::shared::wire::{Shape, Value};
use crate::store::summary::{CaseSummary, TargetSummary};
use anyhow::Result;

/// Says whether values still show the problem, and says no to all once it has had enough.
type Fails<'a> = dyn FnMut(&[Value]) -> Result<bool> + 'a;

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    WholeFields,
    WithinFields,
}

/// In the way that suits the target.
pub fn simplify(
    target: &TargetSummary,
    case: &CaseSummary,
    values: &mut [Value],
    fails: &mut Fails,
) -> Result<()> {
    if target.kind == TestKind::Api {
        fewest_calls(&case.shapes(), values, fails)
    } else {
        let (_, seed) = nearest_seed(case, values);
        shrink(values, &seed, fails)
    }
}

pub fn shrink(values: &mut [Value], seed: &[Value], fails: &mut Fails) -> Result<()> {
    // Whole fields first: that is cheap, and most of them do not matter.
    pass(values, seed, Depth::WholeFields, fails)?;
    pass(values, seed, Depth::WithinFields, fails)?;
    pass(values, seed, Depth::WholeFields, fails)
}

/// For a list of calls, which no test has: as few as will do, with the simplest values.
pub fn fewest_calls(shapes: &[Shape], values: &mut [Value], fails: &mut Fails) -> Result<()> {
    let no_calls = [Value::Items(Vec::new())];
    pass(values, &no_calls, Depth::WithinFields, fails)?;
    let [Value::Items(calls)] = values else {
        return Ok(());
    };
    let simple_calls = calls.iter().map(|call| simplest(shapes[0].item(0), call));
    let simple = [Value::Items(simple_calls.collect())];
    pass(values, &simple, Depth::WithinFields, fails)?;
    // A call may have been needed only for the age of another's argument.
    pass(values, &no_calls, Depth::WithinFields, fails)
}

/// The same variant, with zeros and empty lists.
fn simplest(shape: &Shape, value: &Value) -> Value {
    match (shape, value) {
        (_, Value::Variant(index, fields)) => {
            Value::Variant(*index, simplest(shape.item(*index), fields).into())
        }
        (Shape::Tuple(shapes), Value::Items(items)) => Value::Items(
            shapes
                .iter()
                .zip(items)
                .map(|(shape, item)| simplest(shape, item))
                .collect(),
        ),
        _ => shape.zero(),
    }
}

fn pass(values: &mut [Value], seed: &[Value], depth: Depth, fails: &mut Fails) -> Result<()> {
    for (field, goal) in seed.iter().enumerate() {
        let mut current = values[field].clone();
        let mut accepts = |candidate: &Value| {
            let mut all = values.to_vec();
            all[field] = candidate.clone();
            fails(&all)
        };
        if current != *goal && accepts(goal)? {
            current = goal.clone();
        } else if depth == Depth::WithinFields {
            approach(&mut current, goal, &mut accepts)?;
        }
        values[field] = current;
    }
    Ok(())
}

fn approach(
    value: &mut Value,
    goal: &Value,
    accepts: &mut dyn FnMut(&Value) -> Result<bool>,
) -> Result<()> {
    match (value, goal) {
        (value, goal) if value == goal => {}
        (Value::Int(number), Value::Int(goal)) => {
            let mut passing = *goal;
            while number.abs_diff(passing) > 1 {
                let middle = i128::midpoint(*number, passing);
                if accepts(&Value::Int(middle))? {
                    *number = middle;
                } else {
                    passing = middle;
                }
            }
        }
        (Value::Text(text), Value::Text(goal)) => {
            let mut characters: Vec<char> = text.chars().collect();
            let goal: Vec<char> = goal.chars().collect();
            shorten(&mut characters, &goal, &mut |characters| {
                accepts(&Value::Text(characters.iter().collect()))
            })?;
            *text = characters.into_iter().collect();
        }
        (Value::Bytes(bytes), Value::Bytes(goal)) => shorten(bytes, goal, &mut |bytes| {
            accepts(&Value::Bytes(bytes.to_vec()))
        })?,
        (Value::Items(items), Value::Items(goal)) => {
            // Equal lengths may be those of a tuple or an array, which cannot change.
            if items.len() != goal.len() {
                shorten(items, goal, &mut |items| {
                    accepts(&Value::Items(items.to_vec()))
                })?;
            }
            for index in 0..items.len() {
                let Some(goal) = goal.get(index).or(goal.last()) else {
                    break;
                };
                let mut item = [items[index].clone()];
                shrink(&mut item, std::slice::from_ref(goal), &mut |candidate| {
                    accepts(&Value::Items(
                        [&items[..index], candidate, &items[index + 1..]].concat(),
                    ))
                })?;
                [items[index]] = item;
            }
        }
        (Value::Variant(index, fields), Value::Variant(own, goal)) if index == own => {
            approach(fields, goal, &mut |fields| {
                accepts(&Value::Variant(*own, Box::new(fields.clone())))
            })?
        }
        _ => {}
    }
    Ok(())
}

/// Removes what is not needed, sparing the start and end that are the test's own, then takes the
/// test's elements where they will do.
fn shorten<T: Clone + PartialEq>(
    items: &mut Vec<T>,
    goal: &[T],
    accepts: &mut dyn FnMut(&[T]) -> Result<bool>,
) -> Result<()> {
    let head = items.iter().zip(goal).take_while(|(a, b)| a == b).count();
    let tail = items[head..]
        .iter()
        .rev()
        .zip(goal[head..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let mut width = items.len() - head - tail;
    while width > 0 {
        let mut start = head;
        while start < items.len() - tail {
            let shorter = [
                &items[..start],
                &items[(start + width).min(items.len() - tail)..],
            ]
            .concat();
            if accepts(&shorter)? {
                *items = shorter
            } else {
                start += width
            }
        }
        width = if width == 1 { 0 } else { width.div_ceil(2) };
    }
    for (index, own) in goal.iter().enumerate().take(items.len() - tail).skip(head) {
        let previous = std::mem::replace(&mut items[index], own.clone());
        if previous != *own && !accepts(items)? {
            items[index] = previous;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_cause_still_differs() {
        let mut values = [
            Value::Int(987_654),
            Value::Text("key=x9é99;".into()),
            Value::Int(-5),
        ];
        let seed = [Value::Int(3), Value::Text("key=1;".into()), Value::Int(7)];
        let fails = |values: &[Value]| matches!(values, [Value::Int(1000..), Value::Text(text), _] if text.contains('é'));
        shrink(&mut values, &seed, &mut |values| Ok(fails(values))).unwrap();
        assert_eq!(
            values,
            [
                Value::Int(1000),
                Value::Text("key=é;".into()),
                Value::Int(7)
            ]
        );
    }
}
