//! Moves a failing input towards a test's own values, so that what still differs is the cause.

use super::describe::nearest_seed;
use crate::model::TestKind;
use crate::model::runs::{self, Run};
use crate::model::shared::wire::{Shape, Value};
use crate::store::summary::{CaseSummary, TargetSummary};
use anyhow::Result;

/// Says whether values still show the problem, and says no to all once it has had enough.
type Fails<'a> = dyn FnMut(&[Value]) -> Result<bool> + 'a;

/// How often a long run may repeat.
const ROUND_COUNTS: [usize; 8] = [
    1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 200_000,
];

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
        fewest_calls(case.shapes(), values, fails)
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
            shorten_data(&mut characters, &goal, &mut |characters| {
                accepts(&Value::Text(characters.iter().collect()))
            })?;
            *text = characters.into_iter().collect();
        }
        (Value::Bytes(bytes), Value::Bytes(goal)) => shorten_data(bytes, goal, &mut |bytes| {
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

/// Deeply nested input keeps its runs whole. Cut to the very least, it would fail only on this build's stack.
fn shorten_data<T: Clone + PartialEq>(
    items: &mut Vec<T>,
    goal: &[T],
    accepts: &mut dyn FnMut(&[T]) -> Result<bool>,
) -> Result<()> {
    let is_deep = |runs: &Vec<Run<T>>| runs.iter().any(|run| run.times > ROUND_COUNTS[2]);
    let Some(mut runs) =
        runs::fold(items).filter(|own| is_deep(own) && items.len() > 2 * goal.len())
    else {
        return shorten(items, goal, accepts);
    };
    let mut accepts = |runs: &[Run<T>]| accepts(&runs::unfold(runs));
    for counts in ROUND_COUNTS.windows(2) {
        if let Some(with_margin) = with_fewest(&runs, counts[1])
            && let Some(fewer) = with_fewest(&runs, counts[0])
            && accepts(&fewer)?
        {
            runs = with_margin;
            break;
        }
    }
    shorten(&mut runs, &[], &mut accepts)?;
    for index in 0..runs.len() {
        let mut piece = runs[index].piece.clone();
        shorten(&mut piece, &[], &mut |piece| {
            let mut runs = runs.clone();
            runs[index].piece = piece.to_vec();
            accepts(&runs)
        })?;
        runs[index].piece = piece;
    }
    *items = runs::unfold(&runs);
    Ok(())
}

/// Each run loses as many repetitions, so that brackets stay in pairs. `None` if one has too few.
fn with_fewest<T: Clone>(runs: &[Run<T>], fewest: usize) -> Option<Vec<Run<T>>> {
    let counts = runs.iter().map(|run| run.times).filter(|times| *times > 1);
    let lost = counts.min()?.checked_sub(fewest)?;
    let mut runs = runs.to_vec();
    for run in runs.iter_mut().filter(|run| run.times > 1) {
        run.times -= lost;
    }
    Some(runs)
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
    fn deep_nesting_keeps_its_pairs_and_a_margin() {
        let nested = |open: &str, levels| format!("{}1{}", open.repeat(levels), "]".repeat(levels));
        let mut values = [Value::Text(format!("x = {};", nested("[ ", 50_000)))];
        let fails = |values: &[Value]| {
            let [Value::Text(text)] = values else {
                return false;
            };
            let levels = text.matches('[').count();
            levels > 3000 && levels == text.matches(']').count() && text.contains('1')
        };
        shrink(&mut values, &[Value::Text("2".into())], &mut |values| {
            Ok(fails(values))
        })
        .unwrap();
        assert!(values == [Value::Text(nested("[", 10_000))]);
    }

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
