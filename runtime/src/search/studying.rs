//! The rounds in which an input is studied, and what follows from them.

use super::lore::Learnt;
use super::round::{Logging, Round, Suggestion};
use super::study::{Lesson, Step, Study, Subject};
use super::{Search, mutate, outputs};
use crate::wire;

/// One round in so many is for sharing, and has so many mutants.
const ROUNDS_FOR_SHARING: usize = 32;
const SHARED_IN_A_ROUND: usize = 12;

impl Search {
    /// Gives some place that reads text or bytes what calls have made, and what has gone far elsewhere.
    pub(super) fn sharing_round(&mut self) -> Option<Round> {
        if !self.techniques.sharing || !self.rng.one_in(ROUNDS_FOR_SHARING) {
            return None;
        }
        let (case, reader) = self.lore.some_reader(&mut self.rng)?;
        if !self.cases[case].is_active {
            return None;
        }
        let mut round = Round::new(case, None, reader.values.clone());
        for _ in 0..SHARED_IN_A_ROUND {
            let made = outputs::any(&mut self.rng).filter(|_| self.rng.one_in(2));
            let bytes =
                made.or_else(|| self.lore.some_worthy(&mut self.rng).map(<[u8]>::to_vec))?;
            let mut values = reader.values.clone();
            reader.lesson.spot.write(&mut values, bytes);
            round.suggested.push(Suggestion {
                values,
                logging: Logging::Off,
                mends_checksum: false,
            });
        }
        Some(round)
    }

    /// For the next input that waits, if studies have time left.
    pub(super) fn study_round(&mut self) -> Option<Round> {
        let (index, new_edges) = self.lore.next_to_study(self.queue.spent())?;
        let entry = &self.queue.entries[index];
        let case = Some(&self.cases[entry.case]).filter(|case| case.is_active)?;
        let subject = Subject {
            case: entry.case,
            fields: &case.fields,
            values: &entry.values,
            new_edges,
        };
        let study = Study::of(subject, self.techniques, self.lore.tried_nests.clone())?;
        Some(Round {
            study: Some(study),
            ..Round::new(entry.case, Some(index), entry.values.clone())
        })
    }

    /// Writes the next trial of the round's study, and returns its size. `None` once there is no study.
    pub(super) fn make_trial(&mut self, out: &mut [u8]) -> Option<usize> {
        loop {
            let round = self.round.as_mut()?;
            let trial = match round.study.as_mut()?.step() {
                Step::Asks(trial) => trial,
                Step::Ends(lessons) => {
                    self.end_study(lessons);
                    return None;
                }
            };
            round.runs += 1;
            round.logging = if trial.measures_stack {
                Logging::Stack
            } else {
                Logging::Off
            };
            mutate::restore(&mut round.current, &round.parent);
            trial.spot.write(&mut round.current, trial.bytes);
            if let Some(size) = self.hand_over(out) {
                return Some(size);
            }
        }
    }

    /// The round goes on with mutants, which can use the lessons.
    fn end_study(&mut self, lessons: Vec<Lesson>) {
        let Some(Round {
            case,
            entry: Some(entry),
            parent,
            started,
            runs,
            ..
        }) = self.round.take()
        else {
            unreachable!("only an entry of the queue is studied")
        };
        for mut lesson in lessons {
            for (spot, descent) in self.lore.take_descents(&mut lesson) {
                let mut values = parent.clone();
                spot.write(&mut values, descent.bytes);
                let shapes = self.cases[case].fields.iter().map(|field| &field.shape);
                let input = wire::encode(self.cases[case].id, shapes.zip(&values));
                (self.options.try_deep)(&input, descent.frame_bytes);
            }
            let values = parent.clone();
            let learnt = self
                .lore
                .add(case, Learnt { values, lesson }, &mut self.rng);
            self.queue.entries[entry].learnt.push(learnt);
        }
        let took = started.elapsed();
        self.lore.spent += took;
        self.queue.charge(case, None, took, runs);
        self.round = Some(self.new_round(case, Some(entry), parent));
    }
}
