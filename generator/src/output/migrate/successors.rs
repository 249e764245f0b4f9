//! Which cases took the place of one that is gone, and where each of its fields went.
//!
//! A successor is known by its seeds: it has a new one with the values of an old one.

use super::layout;
use crate::output::record::CaseRecord;
use crate::output::{Record, sha1};
use crate::shared::wire::{self, CaseId, Shape, Value};
use crate::summary::{CaseSummary, Summary};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Each seed of a case may lead to another successor.
const SEEDS_COMPARED: usize = 8;

/// A field, and then a position in each list, tuple, option or variant on the way to a value.
type Slot = Vec<usize>;

/// Fields matched by value, an equal name, fields matched by name, and how little is left over.
/// The larger, the likelier a successor.
type Score = (usize, bool, usize, isize);

struct Successor<'a> {
    case: &'a CaseSummary,
    /// It gives the values that the old case had no field for.
    seed: Vec<Value>,
    /// Where each old field goes.
    slots: Vec<Option<Slot>>,
}

/// By target and id of the case that is gone: its layout, and its successors, best first.
pub struct Migration<'a>(BTreeMap<(String, CaseId), (Vec<Shape>, Vec<Successor<'a>>)>);

impl<'a> Migration<'a> {
    /// `is_wanted` says whether there are any inputs of a case.
    pub fn plan(
        fuzz_dir: &Path,
        previous: &Record,
        summary: &'a Summary,
        is_wanted: impl Fn(&str, CaseId) -> bool,
    ) -> Self {
        let mut all = BTreeMap::new();
        for target in &summary.targets {
            let old_cases = previous.cases(&target.name);
            let old_seeds: BTreeSet<&String> = old_cases.iter().flat_map(|case| &case.seeds).collect();
            let seeds = target.cases.iter().flat_map(|case| case.seeds.iter().map(move |seed| (case, &seed.input)));
            let new_seeds: Vec<_> = seeds.filter(|(_, input)| !old_seeds.contains(&sha1(input))).collect();
            let kept: BTreeSet<CaseId> = target.cases.iter().map(|case| CaseId(case.id)).collect();
            for old in old_cases {
                let Some(id) = old.id.parse().ok().filter(|id| !kept.contains(id) && is_wanted(&target.name, *id))
                else {
                    continue;
                };
                let Some(old) = OldCase::read(old, &fuzz_dir.join("corpus").join(&target.name)) else { continue };
                let successors = old.successors(&new_seeds);
                all.extend((!successors.is_empty()).then(|| ((target.name.clone(), id), (old.shapes, successors))));
            }
        }
        Migration(all)
    }

    /// What an input of a case that is gone becomes, for each successor.
    pub fn carry(&self, target: &str, input: &[u8]) -> Vec<(&'a CaseSummary, Vec<u8>)> {
        let Some((id, fields)) = wire::split(input) else { return Vec::new() };
        let Some((shapes, successors)) = self.0.get(&(target.to_owned(), id)) else { return Vec::new() };
        let values = wire::decode(fields, shapes);
        let carried = |successor: &Successor<'a>| {
            let (mut new, new_shapes) = (successor.seed.clone(), successor.case.shapes());
            for ((value, shape), slot) in values.iter().zip(shapes).zip(&successor.slots) {
                let Some((field, path)) = slot.as_ref().and_then(|slot| slot.split_first()) else { continue };
                let (place, place_shape) = at(&mut new[*field], &new_shapes[*field], path)?;
                *place = layout::carry(value, shape, place_shape)?;
            }
            Some((successor.case, successor.case.encode(&new)))
        };
        successors.iter().filter_map(carried).collect()
    }
}

struct OldCase<'a> {
    name: &'a str,
    field_names: Vec<&'a str>,
    shapes: Vec<Shape>,
    seeds: Vec<Vec<Value>>,
}

impl<'a> OldCase<'a> {
    fn read(record: &'a CaseRecord, corpus: &Path) -> Option<Self> {
        let (field_names, shapes): (Vec<_>, Vec<_>) = record.layout()?.into_iter().unzip();
        let seed = |name| Some(wire::decode(wire::split(&std::fs::read(corpus.join(name)).ok()?)?.1, &shapes));
        let seeds = record.seeds.iter().filter_map(seed).take(SEEDS_COMPARED).collect();
        Some(OldCase { name: &record.name, field_names, shapes, seeds })
    }

    fn successors<'n>(&self, new_seeds: &[(&'n CaseSummary, &Vec<u8>)]) -> Vec<Successor<'n>> {
        // `cargo fuzz cmin` may have removed the seeds. Names are then all there is.
        let old_seeds = self.seeds.iter().map(|seed| &seed[..]).chain(self.seeds.is_empty().then_some(&[][..]));
        let mut found: Vec<(Score, Successor)> = Vec::new();
        for old in old_seeds {
            // A case can fall apart into several, each with some of its fields.
            let mut placed = vec![false; self.shapes.len()];
            let best = |placed: &[bool]| {
                let all = new_seeds.iter().rev().filter_map(|(case, input)| self.compare(old, placed, case, input));
                all.max_by_key(|(score, _)| *score)
            };
            while let Some((score, successor)) = best(&placed) {
                placed.iter_mut().zip(&successor.slots).for_each(|(placed, slot)| *placed |= slot.is_some());
                found.push((score, successor));
            }
        }
        found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let mut seen = BTreeSet::new();
        let is_new = |successor: &Successor| seen.insert((successor.case.id, successor.slots.clone()));
        found.into_iter().map(|(_, successor)| successor).filter(is_new).collect()
    }

    /// Leaves out the old fields that are `placed` already.
    fn compare<'n>(
        &self,
        old: &[Value],
        placed: &[bool],
        case: &'n CaseSummary,
        input: &[u8],
    ) -> Option<(Score, Successor<'n>)> {
        let (seed, shapes, mut free) = (case.decode(input), case.shapes(), Vec::new());
        seed.iter()
            .zip(&shapes)
            .enumerate()
            .for_each(|(field, (value, shape))| list_slots(value, shape, vec![field], &mut free));
        let has_name =
            |slot: &Slot, old: usize| matches!(slot[..], [field] if case.fields[field].name == self.field_names[old]);
        let mut slots: Vec<Option<Slot>> = vec![None; self.shapes.len()];
        let mut matched = [0; 3];
        // By name and value, then by value, and last by name.
        for (pass, (by_name, by_value)) in [(true, true), (false, true), (true, false)].into_iter().enumerate() {
            for (index, slot) in slots.iter_mut().enumerate().filter(|(index, slot)| slot.is_none() && !placed[*index])
            {
                let fits = |(slot, value, shape): &&(Slot, &Value, &Shape)| {
                    let carried = || layout::carry(old.get(index)?, &self.shapes[index], shape);
                    (!by_name || has_name(slot, index)) && (!by_value || carried().as_ref() == Some(*value))
                };
                *slot = free.iter().find(fits).map(|(slot, ..)| slot.clone());
                if let Some(taken) = slot {
                    free.retain(|(other, ..)| !other.starts_with(taken) && !taken.starts_with(other));
                    matched[pass] += 1;
                }
            }
        }
        let (by_value, is_namesake) = (matched[0] + matched[1], case.name == self.name);
        let is_plausible = by_value >= self.shapes.len().min(seed.len()) || (is_namesake && by_value + matched[2] > 0);
        let score = (by_value, is_namesake, matched[0] + matched[2], -(free.len() as isize));
        is_plausible.then_some((score, Successor { case, seed: seed.clone(), slots }))
    }
}

fn list_slots<'v>(value: &'v Value, shape: &'v Shape, slot: Slot, all: &mut Vec<(Slot, &'v Value, &'v Shape)>) {
    all.push((slot.clone(), value, shape));
    let mut inner = |index: usize, value| list_slots(value, shape.item(index), [&slot[..], &[index]].concat(), all);
    match value {
        Value::Items(items) => items.iter().enumerate().for_each(|(index, item)| inner(index, item)),
        Value::Variant(index, fields) => inner(*index, fields),
        _ => {}
    }
}

fn at<'v>(value: &'v mut Value, shape: &'v Shape, path: &[usize]) -> Option<(&'v mut Value, &'v Shape)> {
    let Some((&index, rest)) = path.split_first() else { return Some((value, shape)) };
    match value {
        Value::Items(items) => at(items.get_mut(index)?, shape.item(index), rest),
        Value::Variant(_, fields) => at(fields, shape.item(index), rest),
        _ => None,
    }
}
