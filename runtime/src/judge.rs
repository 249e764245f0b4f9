//! Runs one iteration and decides what its panics mean.

use crate::api::{misfit, sort};
use crate::excuse::Occasion;
use crate::panics::{self, Panic, Panics};
use crate::report::{self, Cause, Kind, Problem};
use crate::settings::Settings;
use crate::stack::Stack;
use crate::{
    Outcome, awkward, confine, engine, excuse, harness, hook, rejection, stall, symbolic, target,
};
use std::any::Any;
use std::cell::Cell;
use std::panic::PanicHookInfo;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How an iteration ended.
pub enum Verdict {
    Done,
    Rejected,
    Problem(Arc<Problem>),
    /// It met a lock that an earlier iteration poisoned, so it says nothing of its own input.
    Poisoned,
}

struct Seen {
    panics: Panics,
    /// What the panic that ended the iteration amounts to.
    escaped: Option<Problem>,
    /// A failed assertion or a denied effect. Neither unwinds.
    noted: Option<Arc<Problem>>,
    assertions: Vec<(&'static str, bool)>,
    /// The running harness is this property.
    property: Option<&'static str>,
    is_poisoned: bool,
    has_earlier_panics: bool,
}

impl Seen {
    fn unsound(&self) -> Option<Arc<Problem>> {
        self.noted.clone().filter(|own| own.kind == Kind::Unsound)
    }
}

static SEEN: Mutex<Seen> = Mutex::new(Seen {
    panics: Panics::new(),
    escaped: None,
    noted: None,
    assertions: Vec::new(),
    property: None,
    is_poisoned: false,
    has_earlier_panics: false,
});
static RUNNING: AtomicBool = AtomicBool::new(false);
static REJECTED: AtomicBool = AtomicBool::new(false);
static REORDERED: AtomicBool = AtomicBool::new(false);
static VARIES_ONLY_DATA: AtomicBool = AtomicBool::new(false);
static UNWOUND: AtomicBool = AtomicBool::new(false);
static ANYTHING_SEEN: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The hook has recorded the panic that is about to unwind.
    static IS_RECORDED: Cell<bool> = const { Cell::new(false) };
}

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

pub fn iteration(varies_only_data: bool, harness: impl FnOnce() -> Outcome) -> Verdict {
    VARIES_ONLY_DATA.store(varies_only_data, Relaxed);
    excuse::forget_private();
    stall::note_progress();
    harness::reset_steps();
    REJECTED.store(false, Relaxed);
    REORDERED.store(false, Relaxed);
    sort::no_call();
    misfit::forget();
    UNWOUND.store(false, Relaxed);
    RUNNING.store(true, Relaxed);
    let outcome = harness::attempt(harness);
    RUNNING.store(false, Relaxed);
    awkward::end();
    confine::after_iteration();
    let remarkable = if ANYTHING_SEEN.load(Relaxed) {
        conclude()
    } else {
        None
    };
    remarkable.unwrap_or(if outcome.is_ok() {
        Verdict::Done
    } else {
        Verdict::Rejected
    })
}

/// A panic that the test or the package caught was handled, and leaves no trace.
#[cold]
fn conclude() -> Option<Verdict> {
    if has_unwound() {
        hook::install();
    }
    let mut seen = seen();
    ANYTHING_SEEN.store(false, Relaxed);
    seen.has_earlier_panics |= has_unwound();
    seen.panics.forget();
    seen.property = None;
    let escaped = seen.escaped.take().map(Arc::new);
    let problem = match seen.noted.take() {
        Some(noted) if noted.excuse.is_some() && noted.kind.is_wrong_answer() => {
            escaped.or(Some(noted))
        }
        noted => noted.or(escaped),
    };
    if std::mem::take(&mut seen.is_poisoned) {
        Some(Verdict::Poisoned)
    } else {
        problem.map(Verdict::Problem)
    }
}

/// Whether anything unwound in the latest iteration, which may have left work half done.
pub fn has_unwound() -> bool {
    UNWOUND.load(Relaxed)
}

/// For the panic hook.
pub fn panicked(panic: &PanicHookInfo) {
    if symbolic::IS_TRACED {
        // The ordinary build judges this input.
        return symbolic::reach(symbolic::Moment::End);
    }
    let message = panics::message_of(panic.payload());
    if message.contains("PoisonError { .. }") {
        poison_met();
    }
    // Stable Rust tells this in no other way.
    let is_fatal = cfg!(panic = "abort") || format!("{panic:?}").contains("can_unwind: false");
    let is_undefined = is_fatal && report::is_undefined(&message);
    if is_undefined && sort::is_in_call() && Settings::current().findings_dir.is_some() {
        // A replay reads the stack, which here would take most of this process's life.
        aside(crate::api::deadly::announce_death);
        aside(|| std::process::abort());
    }
    if !awkward::is_on() || is_undefined {
        record(panic.location(), Some(message));
        IS_RECORDED.set(true);
    }
    if is_fatal {
        engine::cannot_unwind();
    }
}

/// For the unwinder, and for an exit in the middle of a panic.
pub fn unwinding_starts() {
    if !IS_RECORDED.take() && !awkward::is_on() {
        record(None, None);
    }
}

fn record(location: Option<&std::panic::Location>, message: Option<String>) {
    UNWOUND.store(true, Relaxed);
    let mut seen = seen();
    if !REJECTED.load(Relaxed) {
        seen.panics
            .record(target::current().sources, location, message);
    }
}

pub fn poison_met() {
    let mut seen = seen();
    seen.is_poisoned |= seen.has_earlier_panics && !has_unwound();
}

pub fn panic_escaped(payload: &(dyn Any + Send)) {
    UNWOUND.store(true, Relaxed);
    let mut seen = seen();
    if !REJECTED.load(Relaxed) && !symbolic::IS_TRACED && !awkward::is_on() {
        let message = panics::message_of(payload);
        rejection::because(|| format!("the test panics: {message}"));
        let panic = seen.panics.behind(&message);
        seen.escaped = problem_of(panic, seen.property);
    }
}

/// What a panic that cannot unwind amounts to. Destructors that run after a rejection do not count.
pub fn verdict_on_abort() -> Verdict {
    let seen = seen();
    if seen.is_poisoned {
        return Verdict::Poisoned;
    }
    if let Some(unsound) = seen.unsound() {
        return Verdict::Problem(unsound);
    }
    if REJECTED.load(Relaxed) {
        return Verdict::Rejected;
    }
    let mut panic = seen.panics.behind_abort();
    // Safe calls that get a bad value from the package may be the ones that trip over it.
    if let Some(panic) = &mut panic
        && sort::is_in_call()
        && panic.message.as_deref().is_some_and(report::is_undefined)
    {
        panic.stack.get_or_insert_with(Arc::default);
    }
    match panic.and_then(|panic| problem_of(panic, seen.property)) {
        Some(problem) if report::is_undefined(&problem.message) => {
            Verdict::Problem(unsound(problem))
        }
        Some(problem) if problem.kind == Kind::Panic && !cfg!(panic = "abort") => {
            let kind = Kind::Abort;
            Verdict::Problem(Arc::new(Problem { kind, ..problem }))
        }
        Some(problem) => Verdict::Problem(Arc::new(problem)),
        None => Verdict::Rejected,
    }
}

/// Documentation of a panic is no excuse for undefined behaviour.
fn unsound(mut problem: Problem) -> Arc<Problem> {
    problem.kind = Kind::Unsound;
    // std ends with a paragraph that is the same for every check.
    if let Some(end) = problem.message.find("\n\n") {
        problem.message.truncate(end);
    }
    problem.excuse = excuse::known(target::current().known, &problem);
    Arc::new(problem)
}

/// It outranks whatever else this iteration does.
pub fn note_unsound(problem: Problem) {
    seen().noted = Some(unsound(problem));
}

/// What the ledger has seen in this iteration.
#[cfg(feature = "replay")]
pub fn noted_unsound() -> Option<Arc<Problem>> {
    SEEN.try_lock().ok()?.unsound()
}

fn problem_of(panic: Panic, property: Option<&str>) -> Option<Problem> {
    let message = panic
        .message
        .unwrap_or_else(|| "a panic, whose hook ends the process".to_owned());
    let Some(stack) = panic.stack else {
        return broken_property(property?, &message);
    };
    let mut problem = Problem {
        kind: Kind::Panic,
        message,
        frames: stack.frames.clone(),
        excuse: None,
    };
    let occasion = Occasion {
        call: sort::current(),
        misfit: misfit::current(),
        is_reordered: REORDERED.load(Relaxed),
        varies_only_data: VARIES_ONLY_DATA.load(Relaxed),
    };
    problem.excuse = excuse::known(target::current().known, &problem)
        .or_else(|| excuse::of_private(&stack.frames))
        .or_else(|| excuse::of_panic(&stack, &problem.message, occasion));
    Some(problem)
}

/// A property's own arithmetic can overflow on extremes that its framework would hardly ever draw.
fn broken_property(name: &str, message: &str) -> Option<Problem> {
    (Cause::of(message) != Cause::Overflow).then(|| {
        let message = format!("{} in {name}", report::stem(message));
        let problem = Problem {
            kind: Kind::Assertion,
            message,
            frames: Vec::new(),
            excuse: None,
        };
        Problem {
            excuse: excuse::known(target::current().known, &problem),
            ..problem
        }
    })
}

/// Teardown and destructors may not fit the state of a test cut short, so from here on panics
/// do not count.
pub fn input_rejected() {
    REJECTED.store(true, Relaxed);
}

/// Takes back a rejection by setup that was not needed.
pub fn input_accepted() {
    REJECTED.store(false, Relaxed);
}

pub fn calls_are_reordered() {
    REORDERED.store(true, Relaxed);
}

pub fn property_started(name: &'static str) {
    seen().property = Some(name);
}

/// Tells a replay that an assertion, a law or a check was evaluated.
pub fn assertion_met(holds: bool, text: &'static str) {
    if cfg!(feature = "replay") {
        let assertions = &mut seen().assertions;
        match assertions.iter_mut().find(|(known, _)| *known == text) {
            Some((_, held)) => *held &= holds,
            None => aside(|| assertions.push((text, holds))),
        }
    }
}

pub fn assertion_checked(holds: bool, text: &'static str) {
    assertion_met(holds, text);
    if !holds {
        note(
            Kind::Assertion,
            format!("assertion failed: {text}"),
            Stack::default,
        );
    }
}

/// Each assertion checked since the last call, and whether it always held.
#[cfg(feature = "replay")]
pub fn take_assertions() -> Vec<(&'static str, bool)> {
    std::mem::take(&mut seen().assertions)
}

/// Records a problem that does not unwind, unless this iteration has one already.
pub fn note(kind: Kind, message: String, stack: impl FnOnce() -> Stack) {
    if seen()
        .noted
        .as_ref()
        .is_some_and(|noted| noted.excuse.is_none())
    {
        return;
    }
    let mut problem = Problem {
        kind,
        message,
        frames: stack().frames,
        excuse: None,
    };
    problem.excuse = excuse::known(target::current().known, &problem);
    seen().noted = Some(Arc::new(problem));
}
