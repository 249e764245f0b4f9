//! The search: keeps some libFuzzer processes busy until the time is up.

use super::deadly::Deadly;
use super::display::{Display, Figures};
use super::failures::Failures;
use super::fuzzer::{Fuzzer, Progress, Running};
use super::health::Health;
use super::schedule::Schedule;
use super::stall::Stall;
use crate::campaign::solving::Solving;
use crate::console;
use crate::model::shared::rng::Rng;
use crate::model::shared::wire::{self, CaseId};
use crate::model::text::{count, printable};
use crate::model::{API_TARGET, sha1};
use crate::sys::process;
use anyhow::Result;
use std::collections::BTreeSet;
use std::time::{Duration, Instant, SystemTime};

/// How many figures the history of a search has.
const SAMPLES: u32 = 200;
const TICK: Duration = Duration::from_millis(50);
/// Warnings that start with so many equal characters are shown once.
const WARNING_PREFIX: usize = 60;

/// One package's share of a search.
#[derive(Clone, Copy)]
pub struct Budget {
    pub time: Duration,
    pub workers: usize,
    pub seed: u32,
}

pub struct Search<'a, 's> {
    pub fuzzers: &'a [Fuzzer],
    /// For each fuzzer.
    pub cases: Vec<Vec<CaseId>>,
    pub time: Duration,
    pub workers: usize,
    pub seed: u32,
    /// What a finding's time counts from.
    pub began: SystemTime,
    pub solving: Option<&'a mut Solving<'s>>,
}

pub struct Searched {
    /// How the figures grew.
    pub history: Vec<Figures>,
    /// Why it would mean little, if nothing was found.
    pub doubts: Vec<String>,
}

/// One libFuzzer process at work on one job.
struct Turn {
    job: usize,
    started: Instant,
    planned: Duration,
    running: Running,
}

struct State<'a> {
    fuzzers: &'a [Fuzzer],
    began: SystemTime,
    started: Instant,
    rng: Rng,
    schedule: Schedule,
    turns: Vec<Turn>,
    display: Display,
    /// Those of the turns that have ended.
    executions: u64,
    /// The most that any process of each target has covered.
    edges: Vec<u64>,
    /// For each target.
    health: Vec<Health>,
    failures: Failures<'a>,
    deadly: Deadly,
    warnings: BTreeSet<String>,
}

impl Search<'_, '_> {
    /// Failing inputs are left in each fuzzer's pending folder, also after Ctrl-C.
    pub fn run(mut self) -> Result<Searched> {
        let mut schedule = Schedule::new(self.cases, self.time * self.workers as u32);
        if let Some(api) = self
            .fuzzers
            .iter()
            .position(|fuzzer| fuzzer.name == API_TARGET)
        {
            schedule.give_half_to(api);
        }
        let mut state = State::new(self.fuzzers, schedule, self.time, self.seed, self.began);
        let mut stall = Stall::new(self.time, self.workers);
        let mut history: Vec<Figures> = Vec::new();
        loop {
            process::check_interrupt()?;
            if let Some(solving) = &mut self.solving
                && let Err(error) = state.solve_if_stalled(solving, &mut stall)
            {
                process::check_interrupt()?;
                state
                    .display
                    .warn(&format!("the search goes on without the solver: {error:#}"));
                self.solving = None;
            }
            let is_over = state.started.elapsed() >= self.time;
            state.end_due_turns(is_over)?;
            if !is_over {
                state.start_turns(self.workers)?;
            }
            let figures = state.figures()?;
            if state.turns.is_empty() {
                history.push(figures);
                let doubts = state.finish(&figures);
                return Ok(Searched { history, doubts });
            }
            let interval = self.time / SAMPLES;
            if history
                .last()
                .is_none_or(|last| figures.elapsed > last.elapsed + interval)
            {
                history.push(figures);
            }
            state.display.update(&figures);
            std::thread::sleep(TICK);
        }
    }
}

impl<'a> State<'a> {
    fn new(
        fuzzers: &'a [Fuzzer],
        schedule: Schedule,
        time: Duration,
        seed: u32,
        began: SystemTime,
    ) -> Self {
        State {
            fuzzers,
            began,
            started: Instant::now(),
            rng: Rng::new(seed),
            schedule,
            turns: Vec::new(),
            display: Display::new(time),
            executions: 0,
            edges: vec![0; fuzzers.len()],
            health: fuzzers.iter().map(|_| Health::default()).collect(),
            failures: Failures::new(fuzzers),
            deadly: Deadly::default(),
            warnings: BTreeSet::new(),
        }
    }

    fn solve_if_stalled(&mut self, solving: &mut Solving, stall: &mut Stall) -> Result<()> {
        let Some(time) = stall.solver_time(self.started.elapsed(), self.edges.iter().sum()) else {
            return Ok(());
        };
        if !solving.is_built() {
            self.build_for_solver(solving, stall)?;
        }
        let time = time.min(stall.time_left(self.started.elapsed()));
        let inputs_before = solving.tally().new_inputs;
        if solving.can_work() && !time.is_zero() {
            for turn in std::mem::take(&mut self.turns) {
                self.end(turn, false)?;
            }
            solving.work(time)?;
        }
        let has_helped = solving.tally().new_inputs > inputs_before;
        stall.solver_ended(self.started.elapsed(), has_helped);
        Ok(())
    }

    /// Builds one more target in the place of one worker. It may not have the time, which is no error.
    fn build_for_solver(&mut self, solving: &mut Solving, stall: &mut Stall) -> Result<()> {
        let Some(limit) = stall.time_to_build(self.started.elapsed()) else {
            return Ok(());
        };
        if let Some(turn) = self.turns.pop() {
            self.end(turn, false)?;
        }
        self.display
            .status("Building", "a target for solving, as coverage has stalled");
        let started = Instant::now();
        let built = solving.build_next(Some(limit));
        stall.build_took(started.elapsed());
        if let Err(error) = built {
            process::check_interrupt()?;
            console::detail("Skipping", format_args!("the solver: {error:#}"));
        }
        Ok(())
    }

    fn end_due_turns(&mut self, is_over: bool) -> Result<()> {
        for mut turn in std::mem::take(&mut self.turns) {
            let has_died = turn.running.has_ended()?;
            if has_died || is_over || turn.started.elapsed() >= turn.planned {
                self.end(turn, has_died)?;
            } else {
                self.turns.push(turn);
            }
        }
        Ok(())
    }

    fn start_turns(&mut self, workers: usize) -> Result<()> {
        while self.turns.len() < workers
            && let Some((job, planned)) = self.schedule.next_turn()
        {
            let target = self.schedule.jobs[job].target;
            let cases = &self.schedule.jobs[job].cases;
            // libFuzzer takes 0 to mean any seed.
            let seed = (self.rng.bits() as u32 >> 1).max(1);
            let sees = self.health[target].sees;
            let running =
                self.fuzzers[target].start(cases, seed, self.began, sees, &self.deadly.history)?;
            self.turns.push(Turn {
                job,
                started: Instant::now(),
                planned,
                running,
            });
        }
        Ok(())
    }

    fn end(&mut self, turn: Turn, has_died: bool) -> Result<()> {
        let progress = turn.running.stop()?;
        let time = turn.started.elapsed();
        self.note(turn.job, &progress);
        self.executions += progress.executions;
        self.schedule
            .turn_ended(turn.job, turn.planned, time, progress.discoveries);
        let has_known_cause = self.deadly.add_death(&progress.events);
        let health = &mut self.health[self.schedule.jobs[turn.job].target];
        health.time += time;
        health.runs += progress.executions;
        for event in progress.events {
            health.note(event);
        }
        if let Some(artifact) = progress.artifact {
            health.deaths += 1;
            // Another worker may have died of the same input, and removed it.
            let input = std::fs::read(&artifact).unwrap_or_default();
            if let Some((case, _)) = wire::split(&input) {
                let corpus = &self.fuzzers[self.schedule.jobs[turn.job].target].corpus_dir;
                if corpus.join(sha1(&input)).exists() {
                    self.deadly.add_stored_input(&input);
                }
                // Deaths with a known cause soon end by themselves.
                if has_known_cause {
                    self.failures.add_kept_death(case);
                } else {
                    self.schedule.case_crashed(turn.job, case);
                    self.failures.add_death(case, &artifact)?;
                }
            }
        } else if has_died && self.schedule.job_failed(turn.job) {
            health.ended_early = Some(progress.last_lines.join("\n"));
        }
        Ok(())
    }

    fn note(&mut self, job: usize, progress: &Progress) {
        let edges = &mut self.edges[self.schedule.jobs[job].target];
        *edges = progress.edges.max(*edges);
        for warning in &progress.warnings {
            if self
                .warnings
                .insert(warning.chars().take(WARNING_PREFIX).collect())
            {
                self.display.warn(warning);
            }
        }
    }

    fn figures(&mut self) -> Result<Figures> {
        let elapsed = self.started.elapsed();
        let mut executions = self.executions;
        let running: Vec<_> = self
            .turns
            .iter()
            .map(|turn| (turn.job, turn.running.progress()))
            .collect();
        for (job, progress) in running {
            self.note(job, &progress);
            executions += progress.executions;
        }
        Ok(Figures {
            elapsed,
            executions,
            edges: self.edges.iter().sum(),
            failing_places: self.failures.count()?,
        })
    }

    /// Sums the search up, and returns the doubts about it.
    fn finish(self, figures: &Figures) -> Vec<String> {
        drop(self.display);
        let seconds = figures.elapsed.as_secs_f64();
        let runs = indicatif::HumanCount(figures.executions);
        console::status("Fuzzed", format_args!("for {seconds:.0}s: {runs} runs"));
        review(self.fuzzers, &self.health)
    }
}

/// Warns of slow targets, and returns the doubts.
fn review(fuzzers: &[Fuzzer], health: &[Health]) -> Vec<String> {
    let mut doubts = Vec::new();
    let mut left_out = 0;
    for (fuzzer, health) in fuzzers.iter().zip(health) {
        let about = |text: String| format!("the target `{}` {}", fuzzer.name, printable(&text));
        if let Some(slowness) = health.slowness() {
            console::warn(about(slowness));
        }
        match health.doubt() {
            Some(doubt) => doubts.push(about(doubt)),
            None if !health.sees => left_out += 1,
            None => {}
        }
    }
    let no_time = format!(
        "there was no time to get past the corpus of {}; give a longer --time",
        count(left_out, "target")
    );
    if left_out == fuzzers.len() {
        doubts.push(no_time);
    } else if left_out > 0 {
        console::warn(no_time);
    }
    doubts
}
