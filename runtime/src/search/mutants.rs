//! Makes the next mutant of a round.

use super::Search;
use super::mutate::{self, Donor, Mutator};
use super::options::Case;
use super::payoff::Origin;
use super::round::{Logging, Round};
use crate::wire::{self, Value};

/// A case and its values, to cross the parent with.
type Crossed = (usize, Vec<Value>);

impl Search {
    /// Returns the size of the mutant, if it fits.
    pub(super) fn make_mutant(
        &mut self,
        crossed: Option<Crossed>,
        out: &mut [u8],
    ) -> Option<usize> {
        let round = self.round.as_mut()?;
        round.runs += 1;
        round.is_mended = false;
        if round.repeats.is_empty() {
            self.payoff.count_run(match round.suggested[..] {
                [] => Origin::Mutation,
                _ => Origin::Suggestion,
            });
        }
        let mut is_worth_logging = || {
            let is_untried = round.entry.is_some_and(|own| self.queue.is_untried(own));
            (is_untried && (self.payoff.do_suggestions_pay() || self.rng.one_in(8)))
                || self.rng.one_in(12)
        };
        let starts_with_log = round.runs == 1 && is_worth_logging();
        if !self.techniques.mutation {
            round.repeats.clear();
            round.logging = Logging::Off;
        } else if let Some(values) = round.repeats.pop() {
            round.current = values;
            round.logging = Logging::Off;
        } else if let Some(suggestion) = round.suggested.pop() {
            round.current = suggestion.values;
            round.logging = suggestion.logging;
            round.is_mended = suggestion.mends_checksum;
        } else if starts_with_log {
            round.logging = Logging::Everything;
        } else {
            self.change_current(crossed);
        }
        self.hand_over(out)
    }

    /// Writes the round's current values for libFuzzer, if they fit.
    pub(super) fn hand_over(&mut self, out: &mut [u8]) -> Option<usize> {
        let round = self.round.as_mut()?;
        let Case { id, fields, .. } = &self.cases[round.case];
        wire::encode_into(
            &mut self.mutant,
            *id,
            fields.iter().map(|field| &field.shape).zip(&round.current),
        );
        let is_allowed = |(field, value): (&wire::Layout, &Value)| {
            field
                .limit
                .is_none_or(|limit| limit.allows_length(value.length().unwrap_or(0)))
        };
        let size = self.mutant.len();
        if size > out.len() || !fields.iter().zip(&round.current).all(is_allowed) {
            mutate::restore(&mut round.current, &round.parent);
            return None;
        }
        out[..size].copy_from_slice(&self.mutant);
        self.is_mutant_next = true;
        if let Some(coverage) = &mut self.coverage {
            coverage.prepare(round.case, &self.mutant);
        }
        Some(size)
    }

    fn change_current(&mut self, crossed: Option<Crossed>) {
        let Search {
            round: Some(round),
            rng,
            queue,
            cases,
            techniques,
            ..
        } = self
        else {
            return;
        };
        let fields = &cases[round.case].fields;
        let parent = Donor {
            fields,
            values: &round.parent,
        };
        let donor = |entry| Donor::of(entry, cases);
        let same_case = match queue.of_case(round.case, rng) {
            Some(entry) if techniques.crossover => donor(entry),
            _ => parent,
        };
        let any_case = match (&crossed, rng.pick(&self.neighbours)) {
            (Some((case, values)), _) => Donor {
                fields: &cases[*case].fields,
                values,
            },
            (None, Some(value)) if rng.one_in(3) => Donor::of_bytes(value),
            _ => rng
                .pick(&queue.entries)
                .filter(|entry| techniques.sharing && entry.case != round.case)
                .map_or(same_case, donor),
        };
        let tree = round.trees.as_deref().and_then(|trees| rng.pick(trees));
        let tree = tree.filter(|_| rng.one_in(2));
        let learnt = round
            .entry
            .and_then(|entry| rng.pick(&queue.entries[entry].learnt));
        let learnt = learnt.filter(|_| rng.one_in(3));
        // Changes pile up for a few runs.
        if rng.one_in(2) || tree.is_some() {
            mutate::restore(&mut round.current, &round.parent);
        }
        let mut mutator = Mutator {
            rng,
            options: &self.options,
            techniques: *techniques,
            dictionary: &self.dictionary,
            lore: &self.lore,
            parent,
            same_case,
            any_case,
            changes: &self.changes[round.case],
        };
        if crossed.is_some() {
            mutator.cross(&mut round.current)
        } else if let Some(tree) = tree {
            let bytes = mutator.by_format(&self.languages[tree.language], tree);
            tree.spot.write(&mut round.current, bytes);
        } else if let Some(learnt) = learnt {
            mutate::restore(&mut round.current, &learnt.values);
            let bytes = mutator.by_lesson(&learnt.lesson);
            learnt.lesson.spot.write(&mut round.current, bytes);
        } else {
            mutator.case(&mut round.current)
        }
        let credit = &mut self.checksum_credit[round.case];
        round.logging = Logging::Off;
        if rng.one_in(if *credit > 0 { 4 } else { 64 }) {
            *credit = credit.saturating_sub(1);
            round.logging = Logging::Checksums;
        }
    }

    /// A round for an entry of the queue, or for values that libFuzzer has chosen.
    pub(super) fn new_round(
        &mut self,
        case: usize,
        entry: Option<usize>,
        values: Vec<Value>,
    ) -> Round {
        let mut round = Round::new(case, entry, values);
        if !self.languages.is_empty() {
            let Case { id, fields, .. } = &self.cases[case];
            let mut parse = || {
                super::formats::trees(
                    &mut self.languages,
                    *id,
                    fields,
                    &round.parent,
                    &mut self.rng,
                )
                .into()
            };
            round.trees = Some(match entry {
                Some(entry) => self.queue.entries[entry]
                    .trees
                    .get_or_insert_with(parse)
                    .clone(),
                None => parse(),
            });
        }
        round
    }
}
