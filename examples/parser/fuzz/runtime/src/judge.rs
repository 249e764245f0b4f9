//! Runs one iteration and decides what its panics mean.

use crate::report::{self, Cause, Kind, Problem};
use crate::sources::{Function, Owner};
use crate::stack::{self, Stack};
use crate::{Outcome, Target, confine, harness, symbolic};
use std::collections::BTreeMap;
use std::panic::PanicHookInfo;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A problem that is no reason to stop. It names no line, so edits do not outdate it.
/// An empty part fits anything.
pub struct Known {
    pub file: &'static str,
    pub function: &'static str,
    /// A part of the message.
    pub message: &'static str,
    pub because: &'static str,
}

/// How an iteration ended.
pub enum Verdict {
    Done,
    Rejected,
    Problem(Arc<Problem>),
}

/// A panic's location, whether calls were reordered, and the return addresses above it.
type Site = (u32, u32, bool, [usize; 32]);

struct Seen {
    /// The iteration's first panic. `Some(None)` is one that test code raised.
    first_panic: Option<Option<Arc<Problem>>>,
    escaped: bool,
    /// A broken law or a denied effect. Neither unwinds.
    noted: Option<Arc<Problem>>,
    laws: Vec<(&'static str, bool)>,
    /// The running harness is this property.
    property: Option<&'static str>,
    sites: BTreeMap<Site, Option<Arc<Problem>>>,
}

static SEEN: Mutex<Seen> = Mutex::new(Seen {
    first_panic: None,
    escaped: false,
    noted: None,
    laws: Vec::new(),
    property: None,
    sites: BTreeMap::new(),
});
static RUNNING: AtomicBool = AtomicBool::new(false);
static REJECTED: AtomicBool = AtomicBool::new(false);
static REORDERED: AtomicBool = AtomicBool::new(false);
static ANYTHING_SEEN: AtomicBool = AtomicBool::new(false);

fn seen() -> MutexGuard<'static, Seen> {
    ANYTHING_SEEN.store(true, Relaxed);
    SEEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a harness is running, as opposed to libFuzzer or this runtime.
pub fn running() -> bool {
    RUNNING.load(Relaxed)
}

/// Does work of the runtime's own in the middle of a harness.
pub fn aside<T>(work: impl FnOnce() -> T) -> T {
    let was_running = RUNNING.swap(false, Relaxed);
    let result = work();
    RUNNING.store(was_running, Relaxed);
    result
}

/// Replaces the hook of libfuzzer-sys, which aborts before any teardown can run.
pub fn install(target: &'static Target) {
    let outside_harness = std::panic::take_hook();
    std::panic::set_hook(Box::new(
        move |panic| if running() { panicked(target, panic) } else { outside_harness(panic) },
    ));
}

pub fn iteration(harness: impl FnOnce() -> Outcome) -> Verdict {
    harness::reset_steps();
    REJECTED.store(false, Relaxed);
    REORDERED.store(false, Relaxed);
    RUNNING.store(true, Relaxed);
    let outcome = harness::attempt(harness);
    RUNNING.store(false, Relaxed);
    confine::after_iteration();
    let mut problem = None;
    if ANYTHING_SEEN.load(Relaxed) {
        let mut seen = seen();
        // A panic that the test or the package caught was handled.
        let escaped = std::mem::take(&mut seen.escaped);
        seen.property = None;
        let panic = seen.first_panic.take().flatten().filter(|_| escaped);
        problem = match (seen.noted.take(), panic) {
            (Some(noted), Some(panic)) if noted.excuse.is_some() && noted.kind == Kind::Law => Some(panic),
            (noted, panic) => noted.or(panic),
        };
        ANYTHING_SEEN.store(false, Relaxed);
    }
    match (problem, outcome) {
        (Some(problem), _) => Verdict::Problem(problem),
        (None, Ok(())) => Verdict::Done,
        (None, Err(_)) => Verdict::Rejected,
    }
}

pub fn panic_escaped() {
    seen().escaped = true;
}

/// Teardown and destructors may not fit the state of a test cut short, so from here on panics
/// do not count.
pub fn input_rejected() {
    REJECTED.store(true, Relaxed);
}

pub fn calls_are_reordered() {
    REORDERED.store(true, Relaxed);
}

pub fn property_started(name: &'static str) {
    seen().property = Some(name);
}

pub fn law_checked(holds: bool, text: &'static str) {
    if cfg!(feature = "replay") {
        let laws = &mut seen().laws;
        match laws.iter_mut().find(|(known, _)| *known == text) {
            Some((_, held)) => *held &= holds,
            None => laws.push((text, holds)),
        }
    }
    if !holds {
        note(Kind::Law, format!("assertion failed: {text}"), Stack::default);
    }
}

/// Each law checked since the last call, and whether it always held.
#[cfg(feature = "replay")]
pub fn take_laws() -> Vec<(&'static str, bool)> {
    std::mem::take(&mut seen().laws)
}

/// Records a problem that does not unwind, unless this iteration has one already.
pub fn note(kind: Kind, message: String, stack: impl FnOnce() -> Stack) {
    if seen().noted.as_ref().is_some_and(|noted| noted.excuse.is_none()) {
        return;
    }
    let mut problem = Problem { kind, message, frames: stack().frames, excuse: None };
    problem.excuse = known_excuse(crate::engine::target(), &problem);
    seen().noted = Some(Arc::new(problem));
}

fn panicked(target: &Target, panic: &PanicHookInfo) {
    if symbolic::IS_TRACED {
        // The ordinary build judges this input.
        return symbolic::reach(symbolic::Moment::End);
    }
    let mut seen = seen();
    let (None, false, Some(location)) = (&seen.first_panic, REJECTED.load(Relaxed), panic.location()) else {
        return;
    };
    let site = (location.line(), location.column(), REORDERED.load(Relaxed), stack::addresses());
    if cfg!(feature = "replay") || seen.sites.len() > 1 << 14 {
        // A replay wants each panic's own message, and recursion makes endless sites.
        seen.sites.clear();
    }
    let verdict = seen.sites.entry(site).or_insert_with(|| examine(target, panic).map(Arc::new)).clone();
    seen.first_panic = Some(verdict.or_else(|| broken_property(target, seen.property?, message_of(panic))));
}

/// A property's own arithmetic can overflow on extremes that its framework would hardly ever draw.
fn broken_property(target: &Target, name: &str, message: &str) -> Option<Arc<Problem>> {
    (Cause::of(message) != Cause::Overflow).then(|| {
        let message = format!("{} in {name}", report::stem(message));
        let problem = Problem { kind: Kind::Law, message, frames: Vec::new(), excuse: None };
        Arc::new(Problem { excuse: known_excuse(target, &problem), ..problem })
    })
}

fn message_of<'a>(panic: &'a PanicHookInfo) -> &'a str {
    let payload = panic.payload();
    let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    message.unwrap_or("a panic without a message")
}

/// The location alone misleads: `#[track_caller]` gives the test's line for a panic of the
/// package, and `pow` gives a line of std for either. The innermost frame decides.
fn examine(target: &Target, panic: &PanicHookInfo) -> Option<Problem> {
    let location = panic.location()?;
    let mut stack = Stack::capture(target.sources);
    match target.sources.owner(location.file(), location.line(), location.column()) {
        // An optimised build can lose the frame, or its line.
        Owner::Package(frame, function)
            if !stack.frames.iter().any(|seen| (&seen.file, seen.line) == (&frame.file, frame.line)) =>
        {
            stack.frames.insert(0, frame);
            stack.entry = stack.entry.or(function);
        }
        Owner::Test if stack.frames.is_empty() => return None,
        Owner::Other if stack.is_the_tests_own() => return None,
        _ => {}
    }
    let message = message_of(panic).to_owned();
    let mut problem = Problem { kind: Kind::Panic, message, frames: stack.frames, excuse: None };
    let cause = Cause::of(&problem.message);
    let documented = stack.entry.filter(|entry| documents(entry, cause));
    let refuses_order = cause == Cause::Deliberate && REORDERED.load(Relaxed);
    problem.excuse = known_excuse(target, &problem)
        .or(documented.map(|entry| format!("`{}` documents this panic", entry.name)))
        .or(refuses_order.then(|| "the panic is deliberate, and no test makes these calls in this order".to_owned()));
    Some(problem)
}

fn known_excuse(target: &Target, problem: &Problem) -> Option<String> {
    let fits = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
    let applies = |known: &&Known| {
        // With `#[track_caller]` an optimised build can put the caller first.
        let mut innermost = problem.frames.iter().take(2);
        let is_there = (known.file.is_empty() && known.function.is_empty())
            || innermost.any(|frame| fits(known.file, &frame.file) && fits(known.function, &frame.function));
        is_there && problem.message.contains(known.message)
    };
    target.known.iter().find(applies).map(|known| known.because.to_owned())
}

/// Whether the function that the test called warns of this sort of panic. One that documents
/// its `assert!` can still overflow by accident.
fn documents(entry: &Function, cause: Cause) -> bool {
    let mentions = |words: &[&str]| words.iter().any(|word| entry.panic_docs.contains(word));
    match cause {
        _ if entry.panic_docs.is_empty() => false,
        Cause::Deliberate => true,
        Cause::Unreachable => false,
        _ if entry.panics_on_purpose => cause == Cause::Overflow && mentions(&["overflow"]),
        Cause::Unwrap => true,
        Cause::Overflow => mentions(&["overflow", "underflow", "too large", "too big", "exceed"]),
        Cause::ZeroDivisor => mentions(&["zero", "0", "empty"]),
        Cause::Index => {
            mentions(&["bound", "index", "range", "len", "empty", "short", "small", "size", "enough", "fewer"])
        }
    }
}
