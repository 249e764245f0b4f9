//! Tells whether a run did anything new. libFuzzer does that one counter at a time, which takes
//! longer than many harnesses do.
//!
//! A case reaches few of a target's counters, so a run clears and reads only the chunks that its case
//! has hit before. The others keep their counts until a *sweep* reads them all. If that finds one hit,
//! the inputs since the last sweep run again.

use super::counters::{self, CHUNK, Counters, class};

/// So many of an input's new features must stay for a smaller input to take its place.
const FEATURES_KEPT: usize = 16;

/// A counter, and how often it was hit as one of libFuzzer's eight classes.
#[derive(Clone, Copy)]
pub struct Feature {
    counter: u32,
    class: u8,
}

#[derive(Default)]
pub struct NewCoverage {
    pub features: Vec<Feature>,
    /// The counters that were hit for the first time, and not only more or less often.
    pub edges: Vec<u32>,
}

impl NewCoverage {
    pub fn has_new_edge(&self) -> bool {
        !self.edges.is_empty()
    }
}

pub struct Coverage {
    counters: Counters,
    /// The classes seen so far, for each counter.
    seen: Vec<[u8; CHUNK]>,
    /// For each case, the chunks that it has hit, in order.
    watched: Vec<Vec<usize>>,
    /// That of the latest run.
    case: usize,
    /// The inputs since the last sweep, one after the other, and their lengths.
    unswept: Vec<u8>,
    lengths: Vec<usize>,
}

impl Coverage {
    pub fn new(counters: Counters, cases: usize) -> Coverage {
        Coverage {
            counters,
            seen: vec![[0; CHUNK]; counters.chunks()],
            watched: vec![Vec::new(); cases],
            case: 0,
            unswept: Vec::new(),
            lengths: Vec::new(),
        }
    }

    /// The start of a process hits much that no mutant will.
    pub fn forget_watched(&mut self) {
        self.watched.fill(Vec::new());
    }

    /// For the mutant that runs next.
    pub fn prepare(&mut self, case: usize, input: &[u8]) {
        let is_watching = case == self.case && !self.watched[case].is_empty();
        if is_watching && counters::can_spare_clearing() {
            self.counters.clear(&self.watched[case]);
            counters::spare_next_clearing();
        } else {
            self.start_afresh(case);
        }
        self.unswept.extend_from_slice(input);
        self.lengths.push(input.len());
    }

    /// For a run before which libFuzzer clears all counters.
    pub fn start_afresh(&mut self, case: usize) {
        self.case = case;
        self.unswept.clear();
        self.lengths.clear();
    }

    /// Returns the inputs since the last sweep, if one of them has hit a chunk that was not watched.
    pub fn sweep(&mut self) -> Vec<Vec<u8>> {
        let watched = &mut self.watched[self.case];
        let count = watched.len();
        let mut position = 0;
        for chunk in self.counters.hit_chunks() {
            position += watched[position..]
                .iter()
                .take_while(|own| **own < chunk)
                .count();
            if watched.get(position) != Some(&chunk) {
                watched.insert(position, chunk);
            }
        }
        let mut rest = &self.unswept[..];
        let mut next = |length: &usize| {
            let input;
            (input, rest) = rest.split_at(*length);
            input.to_vec()
        };
        let suspects = if watched.len() > count {
            &self.lengths[..]
        } else {
            &[]
        };
        let suspects = Vec::from_iter(suspects.iter().map(&mut next));
        self.start_afresh(self.case);
        suspects
    }

    /// Whether libFuzzer will clear all counters before the next run, so that a sweep cannot wait.
    pub fn is_sweep_due(&self) -> bool {
        self.watched[self.case].is_empty() || !counters::can_spare_clearing()
    }

    /// Whether the last run has done anything new in the watched chunks.
    pub fn has_new(&self) -> bool {
        self.counters
            .has_unseen_class(&self.watched[self.case], &self.seen)
    }

    /// Each watched counter that the last run hit, in order, with its class.
    fn features(&self) -> impl Iterator<Item = Feature> {
        let counters = self.counters;
        self.watched[self.case].iter().flat_map(move |&chunk| {
            let counts = ((chunk * CHUNK) as u32..).zip(counters.chunk(chunk));
            counts
                .filter(|(_, count)| *count != 0)
                .map(|(counter, count)| Feature {
                    counter,
                    class: class(count),
                })
        })
    }

    /// What the last run did that none before it had.
    pub fn take_new(&mut self) -> Option<NewCoverage> {
        let mut gained = NewCoverage::default();
        for feature in Vec::from_iter(self.features()) {
            let seen = &mut self.seen.as_flattened_mut()[feature.counter as usize];
            if *seen == 0 {
                gained.edges.push(feature.counter);
                gained.features.insert(0, feature);
            } else if feature.class & !*seen != 0 {
                gained.features.push(feature);
            }
            *seen |= feature.class;
        }
        gained.features.truncate(FEATURES_KEPT);
        (!gained.features.is_empty()).then_some(gained)
    }

    /// The counters that the last run hit, in order.
    pub fn edges(&self) -> Vec<u32> {
        Vec::from_iter(self.features().map(|feature| feature.counter))
    }

    pub fn last_run_had(&self, features: &[Feature]) -> bool {
        features.iter().all(|feature| {
            let counter = feature.counter as usize;
            class(self.counters.chunk(counter / CHUNK)[counter % CHUNK]) == feature.class
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counters of its own, and the way to set one.
    fn counters() -> (Counters, impl Fn(usize, u8)) {
        let address = vec![0_u8; 300].leak().as_mut_ptr() as usize;
        // SAFETY: the memory is leaked, and the tests stay inside it.
        let set = move |counter, count| unsafe { (address as *mut u8).add(counter).write(count) };
        // SAFETY: as above.
        (unsafe { counters::register(address, 300) }, set)
    }

    #[test]
    fn a_count_is_new_once_for_each_of_libfuzzers_classes() {
        for counter in [3, 69, 260, 299] {
            let (counters, set) = counters();
            let mut coverage = Coverage::new(counters, 1);
            let is_new = |count: &u8| {
                set(counter, *count);
                coverage.sweep();
                let has_new = coverage.has_new();
                assert_eq!(coverage.take_new().is_some(), has_new);
                has_new
            };
            assert_eq!(
                Vec::from_iter((0..=255).filter(is_new)),
                [1, 2, 3, 4, 8, 16, 32, 128]
            );
        }
    }

    #[test]
    fn a_sweep_names_the_inputs_that_may_have_hit_a_chunk_for_the_first_time() {
        let (counters, set) = counters();
        let mut coverage = Coverage::new(counters, 1);
        coverage.prepare(0, b"input");
        set(200, 1);
        assert!(!coverage.has_new());
        assert_eq!(coverage.sweep(), [b"input"]);
        assert_eq!(coverage.take_new().unwrap().edges, [200]);

        coverage.prepare(0, b"other");
        set(201, 1);
        assert!(coverage.has_new() && coverage.sweep().is_empty());
    }
}
