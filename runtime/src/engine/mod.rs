//! The entry points that libFuzzer reaches through a target.

mod deep;
mod problems;
mod runs;
mod samples;
mod schedule;
mod status;

use crate::judge::{self, Verdict};
use crate::libfuzzer::{self, Task};
use crate::pace::Pace;
use crate::report::{Event, Kind, Warning};
use crate::restart::{self, Culprit};
use crate::search::{self, Search};
use crate::settings::{History, Settings};
use crate::sources::Sources;
use crate::surroundings::{self, Elsewhere};
use crate::target::{self, Target};
use crate::wire::{self, CaseId};
use crate::{Cases, Input, case, crash, events, hook, sys};
use libfuzzer_sys::Corpus;
use samples::Samples;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use std::time::Instant;

#[derive(Default)]
struct CaseState {
    /// The first input that passed.
    passing: Option<Vec<u8>>,
    failures_in_a_row: u32,
    pace: Pace,
}

struct Engine {
    search: Search,
    /// In the order of the search's own.
    cases: Vec<CaseState>,
    started: Instant,
    elsewhere: Option<Elsewhere>,
    history: History,
    /// Cases that have cost a restart wait until then, so that the others get their time.
    resting: Option<(Instant, Vec<usize>)>,
    last_to_unwind: Option<Culprit>,
    has_reached_package: bool,
    only_checks_start: bool,
    findings_dir: Option<&'static Path>,
    reported: BTreeSet<u64>,
    samples: Option<Samples>,
}

thread_local! {
    static ENGINE: RefCell<Option<Engine>> = const { RefCell::new(None) };
}

fn with_engine<T>(work: impl FnOnce(&mut Engine) -> T) -> T {
    ENGINE
        .with_borrow_mut(|engine| work(engine.as_mut().expect("`fuzz_target!` calls `init` first")))
}

/// The same in every process of one executable.
fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Prepares the process. For the `init:` of `fuzz_target!`.
pub fn init<C: Cases>(target: &'static Target) {
    target::register(target);
    status::set_cases(C::ALL);
    case::register::<C>();
    // GNU ld takes a function out of a library only if code refers to it.
    std::hint::black_box(crate::exit::unitfuzz_exit as fn(i32) -> !);
    surroundings::set_variables(target.sources);
    hook::install();
    sys::signals::reserve_stack();
    libfuzzer::unpack_corpus();
    libfuzzer::began();
    #[cfg(feature = "replay")]
    crate::replay::register::<C>();
    if cfg!(panic = "abort") {
        eprintln!(
            "warning: this target is built with `panic = \"abort\"`, so even an expected panic costs a restart; \
             set CARGO_PROFILE_RELEASE_PANIC=unwind"
        );
    }

    ENGINE.set(Some(Engine::new::<C>(target.sources)));
}

impl Engine {
    fn new<C: Cases>(sources: &Sources) -> Engine {
        let is_fuzzing = !cfg!(feature = "replay") && libfuzzer::task() == Task::Fuzz;
        let findings_dir = Settings::current().findings_dir.as_deref();
        Engine {
            search: new_search::<C>(sources),
            cases: C::ALL.iter().map(|_| CaseState::default()).collect(),
            started: Instant::now(),
            elsewhere: Elsewhere::find(sources),
            history: if is_fuzzing {
                restart::prepare()
            } else {
                History::default()
            },
            resting: None,
            last_to_unwind: None,
            has_reached_package: false,
            only_checks_start: libfuzzer::only_checks_start(),
            findings_dir,
            reported: BTreeSet::new(),
            samples: findings_dir
                .filter(|_| Settings::current().takes_samples)
                .and_then(|folder| Samples::open(folder).ok()),
        }
    }
}

fn new_search<C: Cases>(sources: &Sources) -> Search {
    let settings = Settings::current();
    let describe = |&(id, _): &(CaseId, &str)| search::Case {
        id,
        fields: case::layouts::<C>(id),
        is_active: settings.cases.as_ref().is_none_or(|ids| ids.contains(&id)),
    };
    let options = search::Options {
        words: sources.words,
        test_words: sources.test_words,
        formats: target::current().formats,
        numbers: sources.numbers,
        without: settings.without.clone().unwrap_or_default(),
        weighs_cost: settings.weighs_cost,
        on_progress: events::are_heard().then_some(|runs| events::send(Event::Runs(runs))),
        try_deep: deep::try_input::<C>,
        libfuzzer_mutate: libfuzzer_sys::fuzzer_mutate,
    };
    Search::new(C::ALL.iter().map(describe).collect(), options)
}

/// Runs one input. For the body of `fuzz_target!`.
pub fn run<C: Cases>(input: Input<'_, C>) -> Corpus {
    let verdict = with_engine(|engine| engine.run(&input));
    drop(input);
    // SAFETY: libFuzzer decodes one input at a time, and that one is gone.
    unsafe { crate::sanitizer::free_copies() };
    verdict
}

/// Changes one input in place and returns its new size. For `fuzz_mutator!`.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    with_engine(|engine| {
        engine.before_mutation();
        engine.search.mutate(data, size, max_size, seed)
    })
}

/// Writes an input with fields of two others and returns its size, or zero to leave the turn to
/// [`mutate`]. For `fuzz_crossover!`.
pub fn cross_over(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    with_engine(|engine| {
        engine.before_mutation();
        engine.search.cross_over(first, second, out, seed)
    })
}

/// Speaks up for a file of no known case: a silent pass would look like a fixed bug.
pub(crate) fn undecodable(bytes: &[u8], cases: &[(CaseId, &str)]) {
    let why = match wire::split(bytes) {
        Some((id, _)) if cases.iter().any(|(known, _)| *known == id) => return,
        Some((id, _)) => {
            format!(
                "its case {id} is not in this target; the test has changed, or it is another target's"
            )
        }
        // libFuzzer tries these two by itself.
        None if matches!(bytes, [] | [b'\n']) => return,
        None => format!("it is not in unitfuzz's corpus format {}", wire::FORMAT),
    };
    if with_engine(|engine| engine.search.has_mutated()) {
        return;
    }
    match libfuzzer::task() {
        Task::RunFiles => crash::refuse(&format!("this input was NOT run: {why}")),
        Task::Fuzz => events::warn(Warning::InputNotRun(why)),
        Task::Minimize => {}
    }
}

/// Ends an iteration that a panic cannot leave. Only a problem of the package is a crash.
pub(crate) fn cannot_unwind() -> ! {
    let verdict = judge::verdict_on_abort();
    #[cfg(feature = "replay")]
    if cfg!(not(test)) {
        crate::replay::end_with(&verdict);
    }
    end_with(&verdict)
}

fn end_with(verdict: &Verdict) -> ! {
    judge::aside(|| {
        match (verdict, status::running_input()) {
            (Verdict::Problem(problem), _) if problem.excuse.is_none() => {
                crate::api::deadly::announce_death();
                eprintln!("\n{}", crash::describe(problem))
            }
            (_, Some(culprit)) => status::restart_because_of(culprit),
            (_, None) => {}
        }
        if let Verdict::Problem(problem) = verdict {
            if let (Kind::Hang, Some(why)) = (problem.kind, &problem.excuse) {
                crash::refuse(&format!("this input does not end; {why}"));
            }
        }
        std::process::abort()
    })
}

fn iteration<C: Cases>(elsewhere: Option<&Elsewhere>, input: &Input<'_, C>) -> Verdict {
    let run = || judge::iteration(input.varies_only_data(), || input.run());
    elsewhere.map_or_else(run, |elsewhere| elsewhere.in_package(run))
}
