//! Looks for a public call that fails where a test's call of private code does. The values that the
//! failure needs are put into the seeds of the other cases.

use super::describe::nearest_seed;
use super::examiner::Examiner;
use super::triage::Triage;
use crate::console;
use crate::driver::replay::Outcome;
use crate::model::finding::{Candidate, Finding, Rank};
use crate::model::shared::report::{PRIVATE, Problem, stem};
use crate::model::shared::rng::Rng;
use crate::model::shared::wire::{Shape, Value};
use crate::model::values::{leaves, new_leaves};
use anyhow::Result;
use std::ops::Range;
use std::time::{Duration, Instant};

const TIME_FOR_ONE: Duration = Duration::from_secs(2);
const TIME_FOR_ALL: Duration = Duration::from_secs(15);
const TIME_FOR_A_CALL: Duration = Duration::from_millis(100);
const TRIES_FOR_A_SEED: usize = 64;

pub fn prove(triage: &mut Triage, examiners: &[&Examiner]) -> Result<()> {
    let is_private = |own: &&Finding| own.rank == Rank::Expected && own.why.starts_with(PRIVATE);
    let private: Vec<Finding> = triage
        .findings
        .values()
        .filter(is_private)
        .cloned()
        .collect();
    for finding in &private {
        console::detail(
            "Searching",
            format_args!("for a public way to {}:{}", finding.file, finding.line),
        );
        let time = TIME_FOR_ONE.min(TIME_FOR_ALL / private.len() as u32) / examiners.len() as u32;
        let needed = needed_by(finding, examiners)?;
        for examiner in examiners {
            if triage.findings[&finding.id].rank == Rank::Expected {
                search(triage, examiner, finding, &needed, Instant::now() + time)?;
            }
        }
    }
    Ok(())
}

fn needed_by(finding: &Finding, examiners: &[&Examiner]) -> Result<Vec<Value>> {
    let input = finding.input_bytes()?;
    let mut cases = examiners
        .iter()
        .filter_map(|own| own.target.case_of(&input));
    let Some(case) = cases.next() else {
        return Ok(Vec::new());
    };
    let values = case.decode(&input);
    let changed = new_leaves(case.shapes(), &values, &nearest_seed(case, &values).1);
    Ok(changed.into_iter().map(|(_, leaf)| leaf).collect())
}

fn search(
    triage: &mut Triage,
    examiner: &Examiner,
    finding: &Finding,
    needed: &[Value],
    deadline: Instant,
) -> Result<()> {
    let cases = examiner.target.cases.iter();
    let public = cases.filter(|case| case.private_entry.is_none());
    let mut seeds = Vec::new();
    for case in public {
        seeds.extend(case.seeds.iter().map(|seed| (case, &seed.input)));
    }
    let mut replayer = examiner.program.start_trial(TIME_FOR_A_CALL)?;
    let mut rng = Rng::new(1);
    let mut judged = Vec::new();
    for _ in 0..seeds.len() * TRIES_FOR_A_SEED {
        let (case, seed) = seeds[rng.below(seeds.len())];
        if Instant::now() > deadline {
            break;
        }
        if judged.contains(&seed) {
            continue;
        }
        let mut values = case.decode(seed);
        let shapes = case.shapes();
        let fields = shapes.iter().zip(&mut values);
        let mut places: Vec<_> = fields.flat_map(|(shape, own)| leaves(shape, own)).collect();
        for value in needed {
            plant(value, &mut places, &mut rng);
        }
        let input = case.encode(&values);
        if let Outcome::Problem(problem) = replayer.run(&input)?.outcome
            && may_be(&problem, finding)
        {
            judged.push(seed);
            let candidate = Candidate {
                input,
                seen: None,
                kind: Some(problem.kind),
                seconds: finding.seconds,
            };
            triage.add(examiner, &candidate)?;
            if triage.findings[&finding.id].rank != Rank::Expected {
                break;
            }
        }
    }
    Ok(())
}

/// A quick replay knows only the place that a panic names.
fn may_be(problem: &Problem, finding: &Finding) -> bool {
    let is_there = problem
        .frames
        .first()
        .is_none_or(|frame| (&frame.file, frame.line) == (&finding.file, finding.line));
    is_there && problem.kind == finding.kind && stem(&problem.message) == stem(&finding.message)
}

/// Puts a value in one of the places that can hold it, or in a part of one.
fn plant(value: &Value, places: &mut [(&Shape, &mut Value)], rng: &mut Rng) {
    let is_number = matches!(value, Value::Int(_) | Value::Float(_) | Value::Bool(_));
    let fits = |(_, place): &&mut (&Shape, &mut Value)| {
        let is_same_sort = std::mem::discriminant(*place) == std::mem::discriminant(value);
        is_same_sort || matches!(place, Value::Text(_) | Value::Bytes(_))
    };
    let mut fitting: Vec<_> = places.iter_mut().filter(fits).collect();
    let chosen = rng.below(fitting.len());
    let Some((shape, place)) = fitting.get_mut(chosen) else {
        return;
    };
    let spelt = match value {
        Value::Text(text) => text.clone().into_bytes(),
        Value::Bytes(bytes) => bytes.clone(),
        Value::Char(character) => character.to_string().into_bytes(),
        Value::Int(number) if **shape == Shape::Bytes => bytes_of(*number, rng),
        Value::Int(number) => number.to_string().into_bytes(),
        _ => Vec::new(),
    };
    match (*shape, &mut **place, value) {
        (Shape::Int(int), place, Value::Int(number)) => *place = Value::Int(int.wrap(*number)),
        (_, Value::Bytes(bytes), _) if is_number => {
            let start = rng.below(bytes.len());
            bytes.splice(start..bytes.len().min(start + spelt.len()), spelt);
        }
        (_, Value::Bytes(bytes), _) => drop(bytes.splice(part_of(bytes, rng), spelt)),
        (_, Value::Text(text), _) => {
            let mut bytes = text.clone().into_bytes();
            bytes.splice(part_of(&bytes, rng), spelt);
            *text = String::from_utf8_lossy(&bytes).into_owned();
        }
        (_, place, _) => *place = value.clone(),
    }
}

/// In the fewest bytes that an integer type has, in either order.
fn bytes_of(number: i128, rng: &mut Rng) -> Vec<u8> {
    let needed = (128 - number.unsigned_abs().leading_zeros()).div_ceil(8) as usize;
    let mut bytes = number.to_le_bytes()[..needed.next_power_of_two()].to_vec();
    if rng.one_in(2) {
        bytes.reverse();
    }
    bytes
}

/// All of it, or from the edge of one word to that of another, or to the end.
fn part_of(data: &[u8], rng: &mut Rng) -> Range<usize> {
    let is_edge = |&at: &usize| {
        at == 0
            || at == data.len()
            || !(data[at - 1].is_ascii_alphanumeric() && data[at].is_ascii_alphanumeric())
    };
    let edges: Vec<usize> = (0..=data.len()).filter(is_edge).collect();
    let start = rng.below(edges.len());
    match rng.below(4) {
        0 => 0..data.len(),
        1 => edges[start]..data.len(),
        _ => edges[start]..edges[(start + rng.below(4)).min(edges.len() - 1)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plantings(value: Value, shape: Shape, seed: Value) -> Vec<Value> {
        let mut rng = Rng::new(1);
        let planted = |_| {
            let mut place = seed.clone();
            plant(&value, &mut [(&shape, &mut place)], &mut rng);
            place
        };
        (0..TRIES_FOR_A_SEED).map(planted).collect()
    }

    #[test]
    fn a_value_takes_the_place_of_a_word() {
        let text = |text: &str| Value::Text(text.to_owned());
        let of = |value| plantings(value, Shape::Text, text("day=12"));
        assert!(of(text("\"")).contains(&text("day=\"")));
        assert!(of(Value::Int(77)).contains(&text("day=77")));
    }

    #[test]
    fn a_number_overwrites_bytes() {
        let all = plantings(Value::Int(0x1234), Shape::Bytes, Value::Bytes(vec![9; 3]));
        assert!(all.contains(&Value::Bytes(vec![9, 0x12, 0x34])));
    }
}
