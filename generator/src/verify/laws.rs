//! Tries the assertions that look like laws on inputs near the seeds. One that only states what
//! the test's own values give soon fails there.

use crate::plan::{Case, Concessions, Helpers, Tolerance};
use crate::replay::Replayer;
use crate::shared::rng::Rng;
use crate::shared::wire::{Shape, Value};
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

const TRIALS: usize = 400;
/// With fewer inputs than this reaching it, an assertion has not been tried.
const ENOUGH: usize = 20;
const TOO_SLOW: Duration = Duration::from_millis(20);

#[derive(Default, Clone, Copy)]
struct Tally {
    checked: usize,
    broken: usize,
}

/// Returns whether all of the case's laws stand.
pub fn try_nearby(
    case: &Case,
    helpers: &Helpers,
    replayer: &mut Replayer,
    concessions: &mut Concessions,
) -> Result<bool> {
    let doubtful = || case.laws(helpers).filter(|law| law.tolerance != Tolerance::Forced);
    let seeds: Vec<&Vec<Value>> = case.members.iter().flat_map(|member| &member.seeds).collect();
    if doubtful().next().is_none() || seeds.is_empty() {
        return Ok(true);
    }
    // NaN and rounding break nearly every law of floats, and nobody calls that a bug.
    let has_floats = case.fields.iter().any(|field| field.shape.to_string().contains('f'));
    let (mut tallies, mut broken_by_seed) = (HashMap::<String, Tally>::new(), HashSet::new());
    let (mut rng, mut tried, mut crashes) = (Rng::new(0), HashSet::new(), 0);
    for trial in (0..seeds.len() + TRIALS).take_while(|_| !has_floats) {
        let mut values = seeds[trial % seeds.len()].clone();
        for _ in 0..if trial < seeds.len() { 0 } else { 1 + rng.below(2) } {
            let (field, other) = (rng.below(values.len()), rng.below(values.len()));
            // Many examples rest on their keys being different.
            if field != other && case.fields[field].shape == case.fields[other].shape && rng.one_in(3) {
                values[field] = values[other].clone();
            } else {
                nudge(&case.fields[field].shape, &mut values[field], &mut rng);
            }
        }
        let input = case.encode(&values);
        if !tried.insert(input.clone()) {
            continue;
        }
        let answer = replayer.run(&input)?;
        crashes += usize::from(answer.is_fatal);
        if crashes > 2 || (trial == 0 && answer.cpu_time > TOO_SLOW) {
            break;
        }
        for (label, held) in answer.laws {
            broken_by_seed.extend((!held && trial < seeds.len()).then(|| label.clone()));
            let tally = tallies.entry(label).or_default();
            (tally.checked, tally.broken) = (tally.checked + 1, tally.broken + usize::from(!held));
        }
    }
    let examples: Vec<_> = doubtful()
        .filter(|law| {
            let Tally { checked, broken } = tallies.get(&law.id.label).copied().unwrap_or_default();
            let allowed = match law.tolerance {
                Tolerance::Sometimes => checked / 4,
                Tolerance::Rarely => checked / 25,
                _ => 0,
            };
            checked < ENOUGH || broken > allowed || broken_by_seed.contains(&law.id.label)
        })
        .collect();
    concessions.examples.extend(examples.iter().map(|law| law.id.clone()));
    Ok(examples.is_empty())
}

/// Changes a value to another ordinary one. The extremes of a type are left to fuzzing: a law that
/// fails only there has a bug.
fn nudge(shape: &Shape, value: &mut Value, rng: &mut Rng) {
    const CHARACTERS: &[char] = &['a', 'q', 'Z', '0', '0', '1', '7', ' ', ' ', '+', '-', '.', ',', '"', '\n', 'é'];
    match (shape, value) {
        (Shape::Int(int), Value::Int(number)) => {
            let sign = if int.signed { rng.one_of(&[1, 1, -1]) } else { 1 };
            let moved = match rng.below(8) {
                0 => number.saturating_add(rng.one_of(&[1, -1, 2, -2])),
                1 => rng.one_of(&[0, 1, 2]),
                2..=5 => sign * rng.below(1000) as i128,
                _ => sign * (i128::from(rng.bits() >> rng.below(64)) % (int.max() / 2)),
            };
            *number = if int.wrap(moved) == moved { moved } else { moved.rem_euclid(int.max()) };
        }
        (_, Value::Bool(flag)) => *flag = !*flag,
        (_, Value::Char(character)) => *character = rng.one_of(CHARACTERS),
        (_, Value::Text(text)) => {
            let (mut characters, new): (Vec<char>, _) = (text.chars().collect(), rng.one_of(CHARACTERS));
            edit(&mut characters, new, rng);
            *text = characters.into_iter().collect();
        }
        (_, Value::Bytes(bytes)) => {
            let new = if rng.one_in(2) { rng.one_of(CHARACTERS) as u8 } else { rng.bits() as u8 };
            edit(bytes, new, rng);
        }
        (Shape::Option(_), Value::Items(items)) if items.is_empty() => items.push(shape.item(0).zero()),
        (Shape::List(item), Value::Items(items)) => {
            let mut new = rng.pick(items).cloned().unwrap_or_else(|| item.zero());
            if !rng.one_in(3) {
                nudge(item, &mut new, rng);
            }
            edit(items, new, rng);
        }
        (_, Value::Items(items)) => {
            let index = rng.below(items.len());
            nudge(shape.item(index), &mut items[index], rng);
        }
        _ => {}
    }
}

fn edit<T: Clone>(items: &mut Vec<T>, new: T, rng: &mut Rng) {
    let at = rng.below(items.len());
    match rng.below(16) {
        0 => items.clear(),
        1 => *items = items.iter().cycle().take(items.len() * rng.one_of(&[2, 40])).cloned().collect(),
        2 => items.truncate(at),
        3..=5 if !items.is_empty() => drop(items.remove(at)),
        6..=9 if !items.is_empty() => items[at] = new,
        _ => items.insert(rng.below(items.len() + 1), new),
    }
}
