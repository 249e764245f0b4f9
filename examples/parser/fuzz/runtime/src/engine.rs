//! The entry points that libFuzzer reaches through a target.

use crate::judge::{self, Known, Verdict};
use crate::report::{self, Kind, Problem};
use crate::search::{self, Search};
use crate::sources::Sources;
use crate::wire::{self, CaseId};
use crate::{Cases, Input, confine, field, harness, stack};
use libfuzzer_sys::Corpus;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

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

struct CaseState {
    name: &'static str,
    /// The first input that passed.
    passing: Option<Vec<u8>>,
    failures_in_a_row: u32,
}

struct Engine {
    search: Search,
    /// In the order of the search's own.
    cases: Vec<CaseState>,
    has_started: bool,
    findings_dir: Option<PathBuf>,
    reported: BTreeSet<(CaseId, Kind, String, u32, String)>,
}

thread_local! {
    static ENGINE: RefCell<Option<Engine>> = const { RefCell::new(None) };
}

fn with_engine<T>(work: impl FnOnce(&mut Engine) -> T) -> T {
    ENGINE.with_borrow_mut(|engine| work(engine.as_mut().expect("`fuzz_target!` calls `init` first")))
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
    let describe = |&(id, _): &(CaseId, &str)| search::Case {
        id,
        fields: field::describe(|fields| drop(C::decode(id, fields))),
        is_active: chosen.as_ref().is_none_or(|ids| ids.contains(&id.to_string())),
    };
    let findings_dir = std::env::var_os(report::FINDINGS_VAR).map(PathBuf::from);
    let options = search::Options {
        words: target.sources.words,
        numbers: target.sources.numbers,
        without: std::env::var(report::WITHOUT_VAR).unwrap_or_default(),
        weighs_cost: std::env::var_os(report::COST_VAR).is_some(),
        progress_label: findings_dir.as_ref().map(|_| report::RUNS),
        libfuzzer_mutate: libfuzzer_sys::fuzzer_mutate,
    };
    ENGINE.set(Some(Engine {
        search: Search::new(C::ALL.iter().map(describe).collect(), options),
        cases: C::ALL.iter().map(|(_, name)| CaseState { name, passing: None, failures_in_a_row: 0 }).collect(),
        has_started: false,
        findings_dir,
        reported: BTreeSet::new(),
    }));
}

/// Runs one input. For the body of `fuzz_target!`.
pub fn run<C: Cases>(input: Input<'_, C>) -> Corpus {
    with_engine(|engine| engine.run(&input))
}

/// Changes one input in place and returns its new size. For `fuzz_mutator!`.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    with_engine(|engine| engine.search.mutate(data, size, max_size, seed))
}

/// Writes an input with fields of two others and returns its size, or zero to leave the turn to
/// [`mutate`]. For `fuzz_crossover!`.
pub fn cross_over(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    with_engine(|engine| engine.search.cross_over(first, second, out, seed))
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
    } else if !with_engine(|engine| engine.search.has_mutated()) {
        eprintln!("warning: an input was NOT run: {why}");
    }
}

impl Engine {
    fn run<C: Cases>(&mut self, input: &Input<'_, C>) -> Corpus {
        let Some(index) = self.search.active_case(input.id) else {
            return Corpus::Reject;
        };
        if !std::mem::replace(&mut self.has_started, true) {
            before_first_case();
        }
        self.search.before_run();
        let verdict = judge::iteration(|| C::run(&input.case));
        let spent = self.search.after_run(harness::steps());
        let case = &mut self.cases[index];
        let is_wanted = match &verdict {
            Verdict::Problem(problem) if problem.excuse.is_none() => false,
            // Error paths have bugs too, so these inputs stay if they bring coverage.
            _ => self.search.consider(index, input.bytes),
        };
        let mut is_costly = false;
        match verdict {
            Verdict::Problem(problem) if problem.excuse.is_none() || self.findings_dir.is_some() => {
                self.report(index, input, &problem)
            }
            Verdict::Done => {
                case.failures_in_a_row = 0;
                case.passing.get_or_insert_with(|| input.bytes.to_vec());
                is_costly = spent.is_some_and(|spent| self.weigh(index, input, spent));
            }
            Verdict::Rejected | Verdict::Problem(_) => {
                case.failures_in_a_row += 1;
                if case.failures_in_a_row % RECHECK_AFTER == 0 {
                    self.stop_if_dirty::<C>(index, |verdict| !matches!(verdict, Verdict::Done));
                } else if matches!(verdict, Verdict::Rejected) {
                    is_costly = spent.is_some_and(|spent| self.weigh(index, input, spent));
                }
            }
        }
        if is_wanted || is_costly { Corpus::Keep } else { Corpus::Reject }
    }

    /// Returns whether the input is the costliest of its size.
    #[cold]
    fn weigh<C: Cases>(&mut self, index: usize, input: &Input<'_, C>, spent: search::Spent) -> bool {
        let rerun = || drop(judge::iteration(|| C::run(&input.case)));
        let weight = self.search.weigh(index, input.bytes, spent, &rerun);
        if let search::Weight::FarAboveSeeds(level) = weight {
            let message = format!("it costs far more for its size than the seeds do (level {level})");
            self.report(index, input, &Problem { kind: Kind::Cost, message, frames: Vec::new(), excuse: None });
        }
        weight != search::Weight::Ordinary
    }

    #[cold]
    fn report<C: Cases>(&mut self, index: usize, input: &Input<'_, C>, problem: &Problem) {
        let frame = problem.frames.first().cloned().unwrap_or_default();
        let entry = problem.frames.last().map(|frame| frame.function.clone()).unwrap_or_default();
        let detail = if matches!(problem.kind, Kind::Law | Kind::Cost) {
            problem.message.clone()
        } else {
            entry + report::stem(&problem.message)
        };
        if !self.reported.insert((input.id, problem.kind, frame.file, frame.line, detail)) {
            return;
        }
        // The same failure for an input that used to pass is the doing of earlier iterations.
        let fails_alike =
            |verdict: &Verdict| matches!(verdict, Verdict::Problem(again) if again.frames == problem.frames);
        if self.stop_if_dirty::<C>(index, fails_alike) {
            return;
        }
        let Some(dir) = &self.findings_dir else {
            eprintln!("\n{}", crash_text(problem, input));
            // A crash file for a costly input would not crash again.
            return if problem.kind != Kind::Cost {
                std::process::abort()
            };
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

    /// Stops the case if an input that once passed now fails, by `fails`.
    #[cold]
    fn stop_if_dirty<C: Cases>(&mut self, index: usize, fails: impl Fn(&Verdict) -> bool) -> bool {
        let case = &self.cases[index];
        let Some(Ok(input)) = case.passing.as_deref().map(Input::<C>::decode) else {
            return false;
        };
        // Twice, so that a test with a random outcome is seldom taken for a broken one.
        let is_dirty = (0..2).all(|_| fails(&judge::iteration(|| C::run(&input.case))));
        if is_dirty {
            eprintln!(
                "warning: case {} is stopped: {input:?} passed earlier and now fails, so an iteration left state \
                 behind that its teardown does not undo",
                case.name
            );
            self.search.stop(index);
        }
        is_dirty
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
