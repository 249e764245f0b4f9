//! What the studies of all inputs have taught, and the inputs that still wait for one.

use super::rng::Rng;
use super::spot::Spot;
use super::study::outline::{Outline, Sort};
use super::study::{Descent, Lesson, TriedNests};
use crate::wire::Value;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::time::Duration;

const MOST_PHRASES: usize = 256;
/// A cycle that has survived so many descents has a limit.
const MOST_DESCENTS: u8 = 2;
/// Studies get one part in so many of the time.
const TIME_DIVISOR: u32 = 5;

/// A lesson, with the input that it is about. The queue may since have found a smaller one.
pub struct Learnt {
    pub values: Vec<Value>,
    pub lesson: Lesson,
}

#[derive(Default)]
pub struct Lore {
    /// Entries of the queue with their new edges. The latest goes first.
    pub waiting: Vec<(usize, Vec<u32>)>,
    pub spent: Duration,
    pub tried_nests: TriedNests,
    /// By the size of their frames.
    descents_made: HashMap<usize, u8>,
    all: Vec<Rc<Learnt>>,
    /// The first for each case and route.
    readers: BTreeMap<(usize, Vec<usize>), Rc<Learnt>>,
    outlined: Vec<Rc<Learnt>>,
    with_lengths: Vec<Rc<Learnt>>,
    phrases: HashMap<Sort, Vec<Vec<u8>>>,
}

impl Lore {
    /// `elapsed` is the time of the whole search.
    pub fn next_to_study(&mut self, elapsed: Duration) -> Option<(usize, Vec<u32>)> {
        let has_time = self.spent * TIME_DIVISOR <= elapsed;
        has_time.then(|| self.waiting.pop()).flatten()
    }

    /// Those of a lesson's descents that are worth a process.
    pub fn take_descents(&mut self, lesson: &mut Lesson) -> Vec<(Spot, Descent)> {
        let is_due = |descent: &Descent| {
            let made = self.descents_made.entry(descent.frame_bytes).or_default();
            *made = made.saturating_add(1);
            *made <= MOST_DESCENTS
        };
        let due = lesson.descents.drain(..).filter(is_due);
        Vec::from_iter(due.map(|descent| (lesson.spot.clone(), descent)))
    }

    pub fn add(&mut self, case: usize, learnt: Learnt, rng: &mut Rng) -> Rc<Learnt> {
        let learnt = Rc::new(learnt);
        let Lesson {
            outline, lengths, ..
        } = &learnt.lesson;
        let holes = outline.iter().flat_map(|outline| &outline.holes);
        for hole in holes.filter(|hole| !hole.phrase.is_empty()) {
            let phrases = self.phrases.entry(hole.sort).or_default();
            if phrases.len() == MOST_PHRASES {
                phrases.swap_remove(rng.below(MOST_PHRASES));
            }
            phrases.push(hole.phrase.clone());
        }
        if outline.is_some() {
            self.outlined.push(learnt.clone());
        }
        if !lengths.is_empty() {
            self.with_lengths.push(learnt.clone());
        }
        let route = learnt.lesson.spot.route.clone();
        self.readers
            .entry((case, route))
            .or_insert_with(|| learnt.clone());
        self.all.push(learnt.clone());
        learnt
    }

    /// A case, and an input of it whose spot is read. Each such place is as likely.
    pub fn some_reader(&self, rng: &mut Rng) -> Option<(usize, &Learnt)> {
        let ((case, _), learnt) = self.readers.iter().nth(rng.below(self.readers.len()))?;
        Some((*case, learnt))
    }

    /// Bytes that have taken some input far.
    pub fn some_worthy(&self, rng: &mut Rng) -> Option<&[u8]> {
        let contestants = (0..3).filter_map(|_| rng.pick(&self.all));
        Some(&contestants.max_by_key(|own| own.lesson.worth)?.lesson.bytes)
    }

    pub fn some_outline(&self, rng: &mut Rng) -> Option<&Outline> {
        rng.pick(&self.outlined)?.lesson.outline.as_ref()
    }

    pub fn some_phrase(&self, sort: Sort, rng: &mut Rng) -> Option<&[u8]> {
        rng.pick(self.phrases.get(&sort)?).map(Vec::as_slice)
    }

    /// What a length of some input covers.
    pub fn some_content(&self, rng: &mut Rng) -> Option<&[u8]> {
        let lesson = &rng.pick(&self.with_lengths)?.lesson;
        Some(&lesson.bytes[rng.pick(&lesson.lengths)?.content()])
    }
}
