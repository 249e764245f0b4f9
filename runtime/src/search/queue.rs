//! The inputs that are worth mutating, and whose turn it is. libFuzzer counts runs, so a slow case
//! would take all the time; here it is time that is shared.

use super::coverage::Feature;
use super::formats::Tree;
use super::lore::Learnt;
use super::options::Case;
use super::rng::Rng;
use crate::wire::Value;
use std::rc::Rc;
use std::time::Duration;

/// The most needy of so many is chosen.
const CONTESTANTS: usize = 12;
const SLOW_RUN: Duration = Duration::from_micros(100);

/// Why an input is in the queue. The number is its share of the time.
#[derive(Clone, Copy, PartialEq)]
pub enum Merit {
    /// It was in the corpus, and shows nothing that the others do not.
    Stored = 2,
    NewCount = 1,
    NewEdge = 12,
    Costliest = 16,
}

pub struct Entry {
    pub case: usize,
    pub values: Vec<Value>,
    pub size: usize,
    /// What it was the first to do. Empty for one that no smaller input may replace.
    pub features: Vec<Feature>,
    pub merit: Merit,
    pub new_edges: usize,
    pub learnt: Vec<Rc<Learnt>>,
    /// `None` until its values have been parsed with the user's grammars.
    pub trees: Option<Rc<[Tree]>>,
}

#[derive(Clone, Default)]
struct Share {
    entries: Vec<usize>,
    spent: Duration,
    runs: u32,
    /// How many parts of the time it gets, besides the one that every case has.
    extra_parts: u32,
}

pub struct Queue {
    pub entries: Vec<Entry>,
    /// The time that each entry has had, over its merit.
    served: Vec<u64>,
    /// For each case.
    shares: Vec<Share>,
    spent: Duration,
    /// Entries with new edges that have had no turn.
    fresh: Vec<usize>,
}

impl Queue {
    pub fn new(cases: usize) -> Queue {
        Queue {
            entries: Vec::new(),
            served: Vec::new(),
            shares: vec![Share::default(); cases],
            spent: Duration::ZERO,
            fresh: Vec::new(),
        }
    }

    pub fn add(&mut self, entry: Entry) {
        let index = self.entries.len();
        self.shares[entry.case].entries.push(index);
        let is_fresh = entry.merit == Merit::Costliest
            || (entry.merit == Merit::NewEdge && !entry.features.is_empty());
        if is_fresh {
            self.fresh.push(index);
        }
        self.served.push(0);
        self.entries.push(entry);
    }

    pub fn spent(&self) -> Duration {
        self.spent
    }

    pub fn set_extra_parts(&mut self, case: usize, parts: usize) {
        self.shares[case].extra_parts = parts as u32;
    }

    pub fn of_case(&self, case: usize, rng: &mut Rng) -> Option<&Entry> {
        rng.pick(&self.shares[case].entries)
            .map(|&index| &self.entries[index])
    }

    pub fn charge(&mut self, case: usize, entry: Option<usize>, time: Duration, runs: u32) {
        let share = &mut self.shares[case];
        share.spent += time;
        share.runs = share.runs.saturating_add(runs);
        self.spent += time;
        if let Some(index) = entry {
            // In a long input, a change seldom falls where it matters.
            let Entry {
                merit,
                size,
                new_edges,
                ..
            } = self.entries[index];
            let cost = time.as_nanos() as u64 * (1 + size as u64 / 256).min(8);
            // One that has opened much code has many branches to turn.
            let worth = merit as u64 * u64::from(1 + new_edges.max(1).ilog2() / 2);
            self.served[index] += cost / worth;
        }
    }

    /// An entry that leads somewhere may well do so again.
    pub fn reward(&mut self, entry: usize) {
        self.served[entry] /= 2;
    }

    pub fn is_untried(&self, entry: usize) -> bool {
        self.served[entry] == 0
    }

    /// Whether a case is slow, and has had half of an even part of the time. A single run of it
    /// outlasts a whole turn of others.
    pub fn is_hog(&self, case: usize) -> bool {
        let Share {
            spent,
            runs,
            extra_parts,
            ..
        } = self.shares[case];
        spent > SLOW_RUN * runs
            && spent * 2 * self.shares.len() as u32 > self.spent * (1 + extra_parts)
    }

    /// A third of the turns go to the cases that have had least, and the rest to where the entries are.
    pub fn choose(&mut self, cases: &[Case], rng: &mut Rng) -> Option<usize> {
        let fresh = self.fresh.pop();
        let is_eligible = |entry: &usize| {
            cases[self.entries[*entry].case].is_active && !self.is_hog(self.entries[*entry].case)
        };
        if let Some(entry) = fresh.filter(is_eligible) {
            return Some(entry);
        }
        if !rng.one_in(3) && !self.entries.is_empty() {
            let contestants = (0..CONTESTANTS)
                .map(|_| rng.below(self.entries.len()))
                .filter(is_eligible);
            if let Some(entry) = contestants.min_by_key(|&entry| self.served[entry]) {
                return Some(entry);
            }
        }
        let next_active = |start: usize| {
            (start..cases.len())
                .chain(0..start)
                .find(|&case| cases[case].is_active)
        };
        let contestants = (0..CONTESTANTS).filter_map(|_| next_active(rng.below(cases.len())));
        let share = contestants
            .map(|case| &self.shares[case])
            .min_by_key(|share| share.spent / (1 + share.extra_parts))?;
        (0..CONTESTANTS)
            .filter_map(|_| rng.pick(&share.entries).copied())
            .min_by_key(|&entry| self.served[entry])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::CaseId;

    #[test]
    fn a_slow_case_gets_its_share_of_time_and_a_stopped_one_none() {
        let cases = [true, true, false].map(|is_active| Case {
            id: CaseId(0),
            fields: Vec::new(),
            is_active,
        });
        let mut queue = Queue::new(3);
        let mut rng = Rng::new(1);
        for case in 0..3 {
            queue.add(Entry {
                case,
                values: Vec::new(),
                size: 0,
                features: Vec::new(),
                merit: Merit::NewEdge,
                new_edges: 1,
                learnt: Vec::new(),
                trees: None,
            });
        }
        for _ in 0..10_000 {
            let entry = queue.choose(&cases, &mut rng).unwrap();
            queue.charge(
                entry,
                Some(entry),
                Duration::from_millis([1, 20, 1][entry]),
                1,
            );
        }
        let [quick, slow, stopped] = [0, 1, 2].map(|case| queue.shares[case].spent);
        assert!(
            slow < quick * 2 && quick < slow * 2 && stopped.is_zero(),
            "{quick:?} {slow:?} {stopped:?}"
        );
    }
}
