//! The entry points that libFuzzer reaches through a target.

use crate::field::{self, Layout};
use crate::judge::{self, Known, Verdict};
use crate::mutate::{Mutator, Rng};
use crate::report::{self, Kind, Problem};
use crate::sources::Sources;
use crate::wire::{self, CaseId};
use crate::{Cases, Input, confine, stack};
use libfuzzer_sys::Corpus;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// What a target says of itself.
pub struct Target {
    pub sources: &'static Sources,
    pub known: &'static [Known],
    /// Cases may run where the kernel cannot confine them, whatever they touch.
    pub allow_unconfined: bool,
}

static TARGET: OnceLock<&'static Target> = OnceLock::new();

pub(crate) fn target() -> &'static Target {
    TARGET.get().expect("`fuzz_target!` calls `init` first")
}

/// After this many inputs in a row that do not pass, one that did is tried again.
const RECHECK_AFTER: u32 = 1000;
const SLOW_RUN: Duration = Duration::from_micros(200);
/// How many inputs of a case are kept for when it falls behind.
const POOL_SIZE: usize = 32;

struct CaseState {
    id: CaseId,
    name: &'static str,
    fields: Vec<Layout>,
    active: bool,
    /// The first input that passed.
    passing: Option<Vec<u8>>,
    failures_in_a_row: u32,
    pool: Vec<Vec<u8>>,
    spent: Duration,
    runs: u32,
}

#[derive(Default)]
struct Engine {
    /// Sorted by id.
    cases: Vec<CaseState>,
    spent: Duration,
    /// How many cases were chosen to run.
    active_count: u32,
    runs: u64,
    next_announcement: Duration,
    /// libFuzzer has run the corpus and started to mutate.
    mutating: bool,
    findings_dir: Option<PathBuf>,
    reported: BTreeSet<(CaseId, Kind, String, u32, String)>,
}

thread_local! {
    static ENGINE: RefCell<Engine> = RefCell::default();
}

/// Whether the command line names files to run, not folders to fuzz from.
fn replaying() -> bool {
    std::env::args_os().skip(1).any(|argument| Path::new(&argument).is_file())
}

/// Prepares the process. For the `init:` of `fuzz_target!`.
pub fn init<C: Cases>(target: &'static Target) {
    TARGET.get_or_init(|| target);
    // GNU ld takes a function out of a library only if code refers to it.
    std::hint::black_box(crate::exit::unitfuzz_exit as fn(i32) -> !);
    judge::install(target);
    stack::reserve_for_signals();
    #[cfg(feature = "replay")]
    crate::replay::register::<C>();

    let chosen = std::env::var(report::CASES_VAR).ok();
    let state = |&(id, name): &(CaseId, &'static str)| CaseState {
        id,
        name,
        fields: field::describe(|fields| drop(C::decode(id, fields))),
        active: chosen.as_ref().is_none_or(|ids| ids.contains(&id.to_string())),
        passing: None,
        failures_in_a_row: 0,
        pool: Vec::new(),
        spent: Duration::ZERO,
        runs: 0,
    };
    let mut cases: Vec<CaseState> = C::ALL.iter().map(state).collect();
    cases.sort_by_key(|case| case.id);
    let findings_dir = std::env::var_os(report::FINDINGS_VAR).map(PathBuf::from);
    let active_count = cases.iter().filter(|case| case.active).count() as u32;
    ENGINE.set(Engine { cases, active_count, findings_dir, ..Engine::default() });
}

/// Runs one input. For the body of `fuzz_target!`.
pub fn run<C: Cases>(input: Input<'_, C>) -> Corpus {
    ENGINE.with_borrow_mut(|engine| engine.run(&input))
}

/// Changes one input in place and returns its new size. For `fuzz_mutator!`.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    match ENGINE.with_borrow_mut(|engine| engine.mutate(&data[..size], Rng::new(seed))) {
        Some(mutant) if mutant.len() <= max_size => {
            data[..mutant.len()].copy_from_slice(&mutant);
            mutant.len()
        }
        _ => size,
    }
}

/// Speaks up for a file of no known case: a silent pass would look like a fixed bug.
pub(crate) fn undecodable(bytes: &[u8], cases: &[(CaseId, &str)]) {
    let why = match wire::split(bytes) {
        Some((id, _)) if cases.iter().any(|(known, _)| *known == id) => return,
        Some((id, _)) => {
            format!("its case {id} is not in this target; the test has changed, or it is another target's")
        }
        // libFuzzer tries these two by itself.
        None if matches!(bytes, [] | [b'\n']) => return,
        None => format!("it is not in unitfuzz's corpus format {}", wire::FORMAT),
    };
    if replaying() {
        eprintln!("error: this input was NOT run: {why}");
        // SAFETY: ends the process. `exit` would make libFuzzer report a crash.
        unsafe { libc::_exit(2) };
    } else if !ENGINE.with_borrow(|engine| engine.mutating) {
        eprintln!("warning: an input was NOT run: {why}");
    }
}

impl Engine {
    fn index(&self, id: CaseId) -> Option<usize> {
        self.cases.binary_search_by_key(&id, |case| case.id).ok()
    }

    fn run<C: Cases>(&mut self, input: &Input<'_, C>) -> Corpus {
        let Some(index) = self.index(input.id).filter(|&index| self.cases[index].active) else {
            return Corpus::Reject;
        };
        if self.spent.is_zero() {
            before_first_case();
        }
        let started = Instant::now();
        let verdict = judge::iteration(|| C::run(&input.case));
        let took = started.elapsed().max(Duration::from_nanos(1));
        self.spent += took;
        self.runs += 1;
        let case = &mut self.cases[index];
        case.spent += took;
        case.runs = case.runs.saturating_add(1);
        if !self.mutating && case.pool.len() < POOL_SIZE {
            case.pool.push(input.bytes.to_vec());
        }
        match verdict {
            Verdict::Done => {
                case.failures_in_a_row = 0;
                case.passing.get_or_insert_with(|| input.bytes.to_vec());
                Corpus::Keep
            }
            Verdict::Problem(problem) if problem.excuse.is_none() || self.findings_dir.is_some() => {
                self.report(index, input, &problem);
                if problem.excuse.is_some() { Corpus::Keep } else { Corpus::Reject }
            }
            // Error paths have bugs too, so these inputs stay if they bring coverage.
            Verdict::Rejected | Verdict::Problem(_) => {
                case.failures_in_a_row += 1;
                if case.failures_in_a_row % RECHECK_AFTER == 0 {
                    case.stop_if_dirty::<C>(|verdict| !matches!(verdict, Verdict::Done));
                }
                Corpus::Keep
            }
        }
    }

    fn report<C: Cases>(&mut self, index: usize, input: &Input<'_, C>, problem: &Problem) {
        let frame = problem.frames.first().cloned().unwrap_or_default();
        let entry = problem.frames.last().map(|frame| frame.function.clone()).unwrap_or_default();
        let detail =
            if problem.kind == Kind::Law { problem.message.clone() } else { entry + report::stem(&problem.message) };
        if !self.reported.insert((input.id, problem.kind, frame.file, frame.line, detail)) {
            return;
        }
        // The same failure for an input that used to pass is the doing of earlier iterations.
        let fails_alike =
            |verdict: &Verdict| matches!(verdict, Verdict::Problem(again) if again.frames == problem.frames);
        if self.cases[index].stop_if_dirty::<C>(fails_alike) {
            return;
        }
        let Some(dir) = &self.findings_dir else {
            eprintln!("\n{}", crash_text(problem, input));
            std::process::abort();
        };
        let mut text = String::new();
        problem.write(&mut text);
        let path = dir.join(format!("{}-{}", std::process::id(), self.reported.len()));
        // The input comes last and whole, because unitfuzz watches for it.
        let saved = std::fs::write(path.with_extension("report"), text)
            .and_then(|()| std::fs::write(&path, input.bytes))
            .and_then(|()| std::fs::rename(&path, path.with_extension("input")));
        if let Err(error) = saved {
            eprintln!("error: could not save a finding in {}: {error}\n{}", dir.display(), crash_text(problem, input));
            std::process::abort();
        }
    }

    fn mutate(&mut self, input: &[u8], mut rng: Rng) -> Option<Vec<u8>> {
        self.mutating = true;
        self.announce_runs();
        let offered = wire::split(input).and_then(|(id, _)| self.index(id));
        let fair_share = self.spent / self.active_count.max(1);
        let (index, input) = match offered.filter(|&index| self.cases[index].active) {
            Some(index) if !self.is_greedy(index, fair_share, &mut rng) => {
                self.cases[index].remember(input, &mut rng);
                (index, input)
            }
            _ => {
                let index = self.neediest(&mut rng)?;
                (index, rng.pick(&self.cases[index].pool).map_or(&[][..], Vec::as_slice))
            }
        };
        let case = &self.cases[index];
        let shapes = || case.fields.iter().map(|field| &field.shape);
        let mut values = wire::decode(wire::split(input).map_or(&[], |(_, fields)| fields), shapes());
        let donor = rng.pick(&self.cases).and_then(|other| Some((&other.fields[..], &rng.pick(&other.pool)?[..])));
        Mutator { rng, sources: target().sources, donor }.case(&case.fields, &mut values);
        Some(wire::encode(case.id, shapes().zip(&values)))
    }

    /// libFuzzer prints its count ever more seldom, and unitfuzz shows a live one.
    fn announce_runs(&mut self) {
        if self.findings_dir.is_some() && self.spent > self.next_announcement {
            self.next_announcement = self.spent + Duration::from_millis(50);
            eprintln!("{} {}", report::RUNS, self.runs);
        }
    }

    /// libFuzzer counts runs, so a slow case would take all the time. A quick one with much
    /// coverage to find may have eight shares, or a third of the whole.
    fn is_greedy(&self, index: usize, fair_share: Duration, rng: &mut Rng) -> bool {
        let CaseState { spent, runs, .. } = self.cases[index];
        let is_slow = spent > SLOW_RUN * runs;
        let allowed =
            if is_slow { fair_share / 2 } else { (fair_share * 8).min(self.spent / 3).max(fair_share * 3 / 2) };
        (spent > allowed && self.active_count > 1) || rng.one_in(32)
    }

    /// The least served of a few active cases.
    fn neediest(&self, rng: &mut Rng) -> Option<usize> {
        let count = self.cases.len();
        let next_active =
            |start: usize| (start..start + count).map(|index| index % count).find(|&index| self.cases[index].active);
        (0..4).filter_map(|_| next_active(rng.below(count))).min_by_key(|&index| self.cases[index].spent)
    }
}

impl CaseState {
    fn remember(&mut self, input: &[u8], rng: &mut Rng) {
        if self.pool.len() < POOL_SIZE {
            self.pool.push(input.to_vec());
        } else if rng.one_in(64) {
            // The first half keeps the seeds.
            self.pool[POOL_SIZE / 2 + rng.below(POOL_SIZE / 2)] = input.to_vec();
        }
    }

    /// Stops the case if an input that once passed now fails, by `fails`.
    fn stop_if_dirty<C: Cases>(&mut self, fails: impl Fn(&Verdict) -> bool) -> bool {
        let Some(Ok(input)) = self.passing.as_deref().map(Input::<C>::decode) else {
            return false;
        };
        // Twice, so that a test with a random outcome is seldom taken for a broken one.
        if (0..2).all(|_| fails(&judge::iteration(|| C::run(&input.case)))) {
            eprintln!(
                "warning: case {} is stopped: {input:?} passed earlier and now fails, so an iteration left state \
                 behind that its teardown does not undo",
                self.name
            );
            self.active = false;
        }
        !self.active
    }
}

/// Not part of `init`: `cmin`, `fmt` and `-fork` start with work that confinement would deny.
fn before_first_case() {
    if let (false, Ok(null)) = (replaying(), std::fs::File::create("/dev/null")) {
        // SAFETY: both descriptors are open.
        unsafe { libc::dup2(null.as_raw_fd(), libc::STDOUT_FILENO) };
        confine::MUTES_STDERR.store(true, std::sync::atomic::Ordering::Relaxed);
    }
    confine::apply();
}

fn crash_text(problem: &Problem, input: &dyn std::fmt::Debug) -> String {
    let place = |frame: &report::Frame| format!("{}:{}:{}", frame.file, frame.line, frame.column);
    let verb = if problem.kind == Kind::Panic { "panicked" } else { "failed" };
    let at = problem.frames.first().map(|frame| format!(" at {}", place(frame))).unwrap_or_default();
    let mut text = format!("{verb}{at}:\n{}\n", problem.message);
    for frame in problem.frames.iter().take(12) {
        text += &format!("  in {} at {}\n", frame.function, place(frame));
    }
    text + &format!("input: {input:?}\n")
}
