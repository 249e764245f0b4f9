//! The inputs that are worth mutating, and whose turn it is. libFuzzer counts runs, so a slow case
//! would take all the time; here it is time that is shared.

use super::coverage::Feature;
use super::options::Case;
use super::rng::Rng;
use crate::wire::Value;
use std::time::Duration;

/// The most needy of so many is chosen.
const CONTESTANTS: usize = 12;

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
}

#[derive(Clone, Default)]
struct Share {
    entries: Vec<usize>,
    spent: Duration,
}

pub struct Queue {
    pub entries: Vec<Entry>,
    /// The time that each entry has had, over its merit.
    served: Vec<u64>,
    /// For each case.
    shares: Vec<Share>,
    /// Entries with new edges that have had no turn.
    fresh: Vec<usize>,
}

impl Queue {
    pub fn new(cases: usize) -> Queue {
        Queue { entries: Vec::new(), served: Vec::new(), shares: vec![Share::default(); cases], fresh: Vec::new() }
    }

    pub fn add(&mut self, entry: Entry) {
        let index = self.entries.len();
        self.shares[entry.case].entries.push(index);
        self.fresh.extend(matches!(entry.merit, Merit::NewEdge | Merit::Costliest).then_some(index));
        self.served.push(0);
        self.entries.push(entry);
    }

    pub fn of_case(&self, case: usize, rng: &mut Rng) -> Option<&Entry> {
        rng.pick(&self.shares[case].entries).map(|&index| &self.entries[index])
    }

    pub fn charge(&mut self, case: usize, entry: Option<usize>, time: Duration) {
        self.shares[case].spent += time;
        if let Some(index) = entry {
            self.served[index] += time.as_nanos() as u64 / self.entries[index].merit as u64;
        }
    }

    /// An entry that leads somewhere may well do so again.
    pub fn reward(&mut self, entry: usize) {
        self.served[entry] /= 2;
    }

    /// Whether a case has had more than its part, were the time split evenly.
    pub fn is_ahead(&self, case: usize, rng: &mut Rng) -> bool {
        rng.pick(&self.shares).is_some_and(|other| self.shares[case].spent > other.spent * 4)
    }

    /// A third of the turns go to the cases that have had least, and the rest to where the entries are.
    pub fn choose(&mut self, cases: &[Case], rng: &mut Rng) -> Option<usize> {
        let is_active = |entry: &usize| cases[self.entries[*entry].case].is_active;
        if let Some(entry) = self.fresh.pop().filter(is_active) {
            return Some(entry);
        }
        if !rng.one_in(3) && !self.entries.is_empty() {
            let contestants = (0..CONTESTANTS).map(|_| rng.below(self.entries.len())).filter(is_active);
            if let Some(entry) = contestants.min_by_key(|&entry| self.served[entry]) {
                return Some(entry);
            }
        }
        let next_active = |start: usize| (start..cases.len()).chain(0..start).find(|&case| cases[case].is_active);
        let contestants = (0..CONTESTANTS).filter_map(|_| next_active(rng.below(cases.len())));
        let share = contestants.map(|case| &self.shares[case]).min_by_key(|share| share.spent)?;
        (0..CONTESTANTS).filter_map(|_| rng.pick(&share.entries).copied()).min_by_key(|&entry| self.served[entry])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::CaseId;

    #[test]
    fn a_slow_case_gets_its_share_of_time_and_a_stopped_one_none() {
        let cases = [true, true, false].map(|is_active| Case { id: CaseId(0), fields: Vec::new(), is_active });
        let (mut queue, mut rng) = (Queue::new(3), Rng::new(1));
        for case in 0..3 {
            queue.add(Entry { case, values: Vec::new(), size: 0, features: Vec::new(), merit: Merit::NewEdge });
        }
        for _ in 0..10_000 {
            let entry = queue.choose(&cases, &mut rng).unwrap();
            queue.charge(entry, Some(entry), Duration::from_millis([1, 20, 1][entry]));
        }
        let [quick, slow, stopped] = [0, 1, 2].map(|case| queue.shares[case].spent);
        assert!(slow < quick * 2 && quick < slow * 2 && stopped.is_zero(), "{quick:?} {slow:?} {stopped:?}");
    }
}
