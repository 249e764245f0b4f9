//! Chooses and makes the inputs that libFuzzer runs.
//!
//! libFuzzer still runs each one, stores the corpus and catches crashes. But it is told to look at
//! the coverage only when some of it is new, and most of what it offers for mutation is passed over for
//! an entry of the queue here.

mod cost;
mod counters;
mod coverage;
mod depth;
mod dictionary;
pub mod formats;
#[cfg(any(separate_search, clippy))]
mod hooks;
mod judging;
mod lore;
mod mutants;
mod mutate;
mod neighbours;
mod operands;
mod options;
pub mod outputs;
mod payoff;
mod queue;
mod rng;
mod round;
mod spot;
mod study;
mod studying;
mod tokens;

pub use cost::{Spent, Weight};
pub use options::{Case, Options};

use crate::wire::{self, CaseId, Value};
use cost::{Meter, Rates};
use coverage::{Coverage, NewCoverage};
use dictionary::Dictionary;
use formats::Language;
use lore::Lore;
use mutate::Changes;
use operands::Followed;
use options::Techniques;
use payoff::Payoff;
use queue::{Entry, Merit, Queue};
use rng::Rng;
use round::{Logging, Round};
use std::time::{Duration, Instant};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

pub struct Search {
    cases: Vec<Case>,
    /// Ids in order, each with its position in `cases`.
    ids: Vec<(CaseId, usize)>,
    options: Options,
    techniques: Techniques,
    queue: Queue,
    /// `None` where libFuzzer alone judges coverage.
    coverage: Option<Coverage>,
    /// libFuzzer was asked for feedback from comparisons.
    profiles_values: bool,
    neighbours: Vec<Value>,
    dictionary: Dictionary,
    languages: Vec<Language>,
    lore: Lore,
    followed: Followed,
    payoff: Payoff,
    /// For each case.
    changes: Vec<Changes>,
    checksum_credit: Vec<u32>,
    rates: Vec<Rates>,
    meter: Option<Meter>,
    /// `None` until libFuzzer has run the corpus.
    round: Option<Round>,
    /// The last mutant, and whether it is the next thing to run.
    mutant: Vec<u8>,
    is_mutant_next: bool,
    rng: Rng,
    runs: u64,
    /// The turns of the test's own loops in the last run.
    steps: usize,
    next_progress: Instant,
}

impl Search {
    pub fn new(cases: Vec<Case>, options: Options) -> Search {
        let mut ids: Vec<_> = cases.iter().map(|case| case.id).zip(0..).collect();
        ids.sort();
        let has_flag = |flag: &str| {
            std::env::args().any(|given| given.starts_with(flag) && !given.ends_with("=0"))
        };
        let techniques = Techniques::without(&options.without);
        let profiles_values = has_flag("-use_value_profile=");
        let is_guided = techniques.queue && !profiles_values && !has_flag("-minimize_crash");
        Search {
            queue: Queue::new(cases.len()),
            changes: cases.iter().map(|_| Changes::default()).collect(),
            checksum_credit: vec![0; cases.len()],
            dictionary: Dictionary::new(options.words, options.test_words),
            languages: options.formats.iter().map(Language::new).collect(),
            lore: Lore::default(),
            followed: Followed::default(),
            payoff: Payoff::default(),
            coverage: counters::of_executable()
                .filter(|_| is_guided)
                .map(|own| Coverage::new(own, cases.len())),
            rates: vec![Rates::default(); if options.weighs_cost { cases.len() } else { 0 }],
            cases,
            ids,
            options,
            techniques,
            profiles_values,
            neighbours: Vec::new(),
            meter: None,
            round: None,
            mutant: Vec::new(),
            is_mutant_next: false,
            rng: Rng::new(0),
            runs: 0,
            steps: 0,
            next_progress: Instant::now(),
        }
    }

    pub fn has_mutated(&self) -> bool {
        self.round.is_some()
    }

    /// The position of a case, unless it is not to be run.
    pub fn active_case(&self, id: CaseId) -> Option<usize> {
        let expected = self
            .round
            .as_ref()
            .map(|round| round.case)
            .filter(|&case| self.cases[case].id == id);
        let case = expected.or_else(|| {
            Some(self.ids[self.ids.binary_search_by_key(&id, |(id, _)| *id).ok()?].1)
        })?;
        self.cases[case].is_active.then_some(case)
    }

    pub fn set_active(&mut self, case: usize, is_active: bool) {
        self.cases[case].is_active = is_active;
        // Its corpus may have been passed over.
        if is_active && self.queue.of_case(case, &mut self.rng).is_none() {
            self.add(case, &[], NewCoverage::default(), Merit::Stored);
        }
    }

    pub fn before_run(&mut self) {
        let round = self.round.as_ref().filter(|_| self.is_mutant_next);
        let logging = round.map_or(Logging::Off, |round| round.logging);
        depth::set_measuring(logging == Logging::Stack);
        operands::set_logging(logging != Logging::Off || self.profiles_values);
        self.meter = self.options.weighs_cost.then(Meter::start);
    }

    /// `steps` is how many turns the test's own loops took. Returns the cost, if that is wanted.
    pub fn after_run(&mut self, steps: usize) -> Option<Spent> {
        operands::set_logging(false);
        self.runs += 1;
        self.steps = steps;
        self.meter.take().map(|meter| meter.stop(steps))
    }

    fn is_call_list(&self, case: usize) -> bool {
        matches!(&self.cases[case].fields[..], [only] if mutate::is_call_list(&only.shape))
    }

    /// `changing` has a bit for each call of the input that changed a value.
    pub fn learn_changes(&mut self, case: usize, input: &[u8], changing: u64) {
        if changing != 0 && self.is_call_list(case) {
            let values = self.decode(case, input);
            self.changes[case].learn(&values[0], changing);
            self.queue
                .set_extra_parts(case, self.changes[case].of_subject());
        }
    }

    /// Calls of the public API that fail in a new way have made a state worth other calls.
    pub fn note_failure(&mut self, case: usize, input: &[u8]) {
        if self.is_call_list(case) {
            self.add(case, input, NewCoverage::default(), Merit::NewEdge);
        }
    }

    /// Keeps the input that has just run if it is the costliest of its size.
    pub fn weigh(&mut self, case: usize, input: &[u8], spent: Spent, rerun: &dyn Fn()) -> Weight {
        let size =
            input.len() + cost::asked_for(&self.cases[case].fields, &self.decode(case, input));
        let weight = self.rates[case].weigh(size, spent, self.round.is_none(), rerun);
        if weight != Weight::Ordinary {
            self.add(case, input, NewCoverage::default(), Merit::Costliest);
        }
        weight
    }

    fn decode(&self, case: usize, input: &[u8]) -> Vec<Value> {
        let fields = wire::split(input).map_or(&[][..], |(_, fields)| fields);
        wire::decode(
            fields,
            self.cases[case].fields.iter().map(|field| &field.shape),
        )
    }

    fn add(&mut self, case: usize, input: &[u8], gained: NewCoverage, merit: Merit) {
        let new_edges = gained.edges.len();
        if gained.has_new_edge() {
            self.lore
                .waiting
                .push((self.queue.entries.len(), gained.edges));
        }
        self.queue.add(Entry {
            case,
            values: self.decode(case, input),
            size: input.len(),
            features: gained.features,
            merit,
            new_edges,
            learnt: Vec::new(),
            trees: None,
        });
    }

    /// Puts the next input in place of the one that libFuzzer offers, and returns its size.
    pub fn mutate(&mut self, data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
        // `tmin` allows less than it offers. An input that is cut short reads as if it ended in zeros.
        let unchanged = size.min(max_size);
        if !self.advance(&data[..size], seed) {
            return unchanged;
        }
        let out = &mut data[..max_size];
        self.make_trial(out)
            .or_else(|| (0..4).find_map(|_| self.make_mutant(None, out)))
            .unwrap_or(unchanged)
    }

    /// Now and then makes the next input with `other` as the donor. Returns its size, or else zero.
    pub fn cross_over(&mut self, offered: &[u8], other: &[u8], out: &mut [u8], seed: u32) -> usize {
        // libFuzzer asks every other time, which is far more often than it helps.
        if seed % 32 != 0 || !self.techniques.crossover || !self.techniques.mutation {
            return 0;
        }
        let Some(case) = self.case_of(other) else {
            return 0;
        };
        if !self.advance(offered, seed) {
            return 0;
        }
        let donor = (case, self.decode(case, other));
        let size = self.make_trial(out);
        size.or_else(|| self.make_mutant(Some(donor), out))
            .unwrap_or(0)
    }

    fn case_of(&self, input: &[u8]) -> Option<usize> {
        self.active_case(wire::split(input)?.0)
    }

    /// Deals with the last run, and starts a new round if it is time. Returns whether there is one.
    fn advance(&mut self, offered: &[u8], seed: u32) -> bool {
        let had_mutant = std::mem::take(&mut self.is_mutant_next);
        match &mut self.round {
            None => self.start(offered, seed),
            Some(round) => {
                let has_log = matches!(round.logging, Logging::Everything | Logging::Checksums);
                if had_mutant && has_log && self.techniques.operands {
                    round.follow(
                        &mut self.followed,
                        operands::take_log(),
                        &self.cases[round.case].fields,
                        &mut self.rng,
                    );
                }
                let Round {
                    case,
                    entry,
                    started,
                    runs,
                    ..
                } = *round;
                if self.cases[case].is_active && (!round.is_over() || self.sweep(0)) {
                    return true;
                }
                self.queue.charge(case, entry, started.elapsed(), runs);
            }
        }
        self.report_progress();
        let study = self
            .techniques
            .mutation
            .then(|| self.study_round())
            .flatten();
        let round = study
            .or_else(|| self.sharing_round())
            .or_else(|| self.offered_round(offered))
            .or_else(|| {
                let index = self.queue.choose(&self.cases, &mut self.rng)?;
                let Entry { case, values, .. } = &self.queue.entries[index];
                Some(self.new_round(*case, Some(index), values.clone()))
            });
        let is_started = round.is_some();
        if is_started {
            self.round = round;
        }
        is_started
    }

    fn start(&mut self, offered: &[u8], seed: u32) {
        self.rng = Rng::new(seed);
        self.coverage.iter_mut().for_each(Coverage::forget_watched);
        self.neighbours = if self.techniques.sharing {
            neighbours::values()
        } else {
            Vec::new()
        };
        // `tmin` offers an input before it runs any, and wants mutants of that alone.
        if self.runs == 0 && self.case_of(offered).is_some() {
            return;
        }
        // `cmin`, or a corpus that git ignores, may have left a case without inputs.
        for case in 0..self.cases.len() {
            if self.cases[case].is_active && self.queue.of_case(case, &mut self.rng).is_none() {
                self.add(case, &[], NewCoverage::default(), Merit::Stored);
            }
        }
    }

    fn offered_round(&mut self, offered: &[u8]) -> Option<Round> {
        let case = self.case_of(offered)?;
        let is_wanted = match self.coverage {
            // libFuzzer offers each mutant again, a few times over.
            Some(_) => self.rng.one_in(4) && offered != self.mutant && !self.queue.is_hog(case),
            None => self.queue.entries.is_empty() || !self.queue.is_hog(case),
        };
        is_wanted.then(|| self.new_round(case, None, self.decode(case, offered)))
    }

    /// libFuzzer prints its own count ever more seldom.
    fn report_progress(&mut self) {
        let Some(on_progress) = self.options.on_progress else {
            return;
        };
        if Instant::now() > self.next_progress {
            self.next_progress = Instant::now() + PROGRESS_INTERVAL;
            on_progress(self.runs);
        }
    }
}
