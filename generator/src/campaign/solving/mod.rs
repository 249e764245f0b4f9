//! Concolic execution, for branches that mutation does not take. Only this folder knows Z3 and LLVM.

mod agenda;
mod build;
mod checksums;
mod explorer;
mod inputs;
mod instrument;
mod query;
mod runner;
#[cfg(test)]
mod semantics;
mod smt;
mod turn;
mod utf8;

pub use build::link_if_asked;

use crate::console;
use crate::driver::replay::Program;
use crate::model::shared::rng::Rng;
use crate::model::shared::wire::CaseId;
use crate::model::text::count;
use crate::store::output::{CasesFile, SavedCorpus};
use crate::store::project::Project;
use crate::store::summary::{Chosen, TargetSummary};
use anyhow::Result;
use build::Toolchain;
use explorer::Explorer;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Each turn starts three processes.
const SHORTEST_TURN: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Tally {
    pub runs: u64,
    pub queries: u64,
    pub cached: u64,
    pub answers: u64,
    /// The answers that took the branch that they were for.
    pub intended: u64,
    pub new_inputs: u64,
    pub failures: u64,
    pub concretised: u64,
    /// What the inputs that passed took on each build.
    pub ordinary_seconds: f64,
    pub traced_seconds: f64,
}

impl std::ops::Add for Tally {
    type Output = Tally;

    fn add(self, other: Tally) -> Tally {
        macro_rules! sums {
            ($($field:ident)*) => { Tally { $($field: self.$field + other.$field),* } };
        }
        sums!(runs queries cached answers intended new_inputs failures concretised ordinary_seconds traced_seconds)
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let answers = count(self.answers as usize, "answer");
        let new = count(self.new_inputs as usize, "new input");
        let values = count(self.concretised as usize, "value");
        write!(
            f,
            "{answers}, {} as intended; {new}; {values} left concrete",
            self.intended
        )
    }
}

/// The proof that this machine can solve.
pub struct Prerequisites(Toolchain);

impl Prerequisites {
    pub fn check(project: &Project) -> Result<Prerequisites> {
        let toolchain = Toolchain::find(&project.cargo)?;
        smt::check_installed()?;
        Ok(Prerequisites(toolchain))
    }
}

pub struct Solving<'a> {
    toolchain: Toolchain,
    project: &'a Project,
    folder: &'a Path,
    /// Each with its replay program. The one with the most cases is last.
    unbuilt: Vec<(Chosen<'a>, Program)>,
    explorers_per_target: usize,
    explorers: Vec<Explorer<'a>>,
    workers: usize,
    rng: Rng,
}

impl<'a> Solving<'a> {
    /// `ordinary` has each chosen target's replay program. Nothing is built yet.
    pub fn new(
        Prerequisites(toolchain): Prerequisites,
        project: &'a Project,
        chosen: &[Chosen<'a>],
        ordinary: &[Program],
        folder: &'a Path,
        (workers, seed): (usize, u32),
    ) -> Solving<'a> {
        let mut unbuilt = Vec::from_iter(chosen.iter().cloned().zip(ordinary.iter().cloned()));
        unbuilt.sort_by_key(|((_, cases), _)| cases.len());
        Solving {
            toolchain,
            project,
            folder,
            unbuilt,
            explorers_per_target: workers.div_ceil(chosen.len()),
            explorers: Vec::new(),
            workers,
            rng: Rng::new(seed),
        }
    }

    pub fn is_built(&self) -> bool {
        self.unbuilt.is_empty()
    }

    pub fn can_work(&self) -> bool {
        !self.explorers.is_empty()
    }

    pub fn build_all(&mut self) -> Result<()> {
        while let Some(((target, _), _)) = self.unbuilt.last() {
            console::status("Building", format_args!("{} for solving", target.name));
            self.build_next(None)?;
        }
        Ok(())
    }

    /// After a failure the other targets are given up too.
    pub fn build_next(&mut self, limit: Option<Duration>) -> Result<()> {
        let Some(((target, cases), ordinary)) = self.unbuilt.pop() else {
            return Ok(());
        };
        let traced = self
            .toolchain
            .build(self.project, &target.name, self.folder, limit);
        let programs = [ordinary, traced.inspect_err(|_| self.unbuilt.clear())?];
        for share in shares(target, &cases, self.explorers_per_target) {
            self.explorers
                .push(Explorer::new(self.project, target, share, programs.clone()));
        }
        Ok(())
    }

    pub fn tally(&self) -> Tally {
        self.explorers
            .iter()
            .fold(Tally::default(), |sum, explorer| sum + explorer.tally())
    }

    /// Each reaches a new edge, so none has to be weighed.
    pub fn save_new_inputs(&self, project: &Project) -> Result<()> {
        let record = CasesFile::load(&project.fuzz_dir)?;
        let mut saved = SavedCorpus::load(&project.fuzz_dir, &record)?;
        for explorer in &self.explorers {
            explorer.add_new_inputs_to(&mut saved);
        }
        saved.save(&project.fuzz_dir, &record)
    }

    /// Goes on from where it stopped, with what the corpus has gained since. Returns whether work is left.
    pub fn work(&mut self, time: Duration) -> Result<bool> {
        let end = Instant::now() + time;
        let longest_turn = time / (2 * self.explorers.len() as u32);
        for explorer in &mut self.explorers {
            explorer.read_corpus(&mut self.rng)?;
        }
        let waiting = Mutex::new(self.explorers.iter_mut().collect::<Vec<_>>());
        let waiting = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let furthest_behind = || {
            let mut waiting = waiting();
            waiting.sort_by_key(|explorer| Reverse(explorer.weighted_time()));
            if Instant::now() < end {
                waiting.pop()
            } else {
                None
            }
        };
        let take_turns = || {
            while let Some(explorer) = furthest_behind() {
                // Turns start short, so that no explorer waits long for its first.
                let turn = explorer.time_spent().min(longest_turn).max(SHORTEST_TURN);
                if explorer.work(end.min(Instant::now() + turn), end)? {
                    waiting().push(explorer);
                }
            }
            anyhow::Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..self.workers).map(|_| scope.spawn(take_turns)).collect();
            threads.into_iter().try_for_each(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        Ok(!waiting().is_empty())
    }
}

/// Divides a target's cases among explorers.
///
/// Cases that choose their own order of calls get an explorer to themselves. A panic may be excused
/// there, and must still be sought in the tests' own orders.
fn shares(target: &TargetSummary, cases: &[CaseId], workers: usize) -> Vec<Vec<CaseId>> {
    let has_free_order = |id: &CaseId| {
        target
            .cases
            .iter()
            .any(|case| case.id == id.0 && case.plain.is_call_order())
    };
    let (free, fixed): (Vec<_>, Vec<_>) = cases.iter().copied().partition(has_free_order);
    let size = fixed.len().div_ceil(workers).max(1);
    let mut shares: Vec<_> = fixed.chunks(size).map(<[_]>::to_vec).collect();
    if !free.is_empty() {
        // Of equals, the last has the first turn.
        shares.insert(0, free);
    }
    shares
}
