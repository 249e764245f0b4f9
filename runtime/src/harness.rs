//! The vocabulary of generated harnesses.

use crate::{judge, rejection};
use std::any::{Any, type_name};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The input is not one that the test could have used.
#[derive(Debug, PartialEq, Eq)]
pub struct Rejected(());

pub type Outcome<T = ()> = Result<T, Rejected>;

/// The harness ran to its end.
pub const DONE: Outcome = Ok(());

/// Stands where the test had `panic!`.
#[cfg_attr(feature = "replay", track_caller)]
pub fn reject<T>() -> Outcome<T> {
    rejection::here();
    rejected()
}

fn rejected<T>() -> Outcome<T> {
    judge::input_rejected();
    Err(Rejected(()))
}

/// Stands where the test compared a value with the one it expected.
pub fn observe<T>(value: T) {
    std::hint::black_box(&value);
}

/// Lets a check or a comparison see a result on its way.
pub fn watch<T>(result: T, look: impl FnOnce(&T)) -> T {
    look(&result);
    result
}

/// An assertion that should hold for every input. `text` is how the test wrote it.
pub fn law(holds: bool, text: &'static str) {
    judge::assertion_checked(holds, text);
}

/// Starts a harness that keeps its test's assertions as they are: one that fails is a finding.
pub fn property(name: &'static str) {
    judge::property_started(name);
}

/// Starts a harness that makes calls in orders that no test has. The package may refuse an order
/// by panicking on purpose.
pub fn any_order() {
    judge::calls_are_reordered();
}

/// Replaces the test's `unwrap` and `unwrap_err`, without the cost of unwinding.
pub trait OrReject: Sized {
    type Value;
    type Error;
    fn or_reject(self) -> Outcome<Self::Value>;
    fn err_or_reject(self) -> Outcome<Self::Error>;
}

impl<T> OrReject for Option<T> {
    type Value = T;
    type Error = ();
    #[cfg_attr(feature = "replay", track_caller)]
    fn or_reject(self) -> Outcome<T> {
        let Some(value) = self else { return reject() };
        Ok(value)
    }
    #[cfg_attr(feature = "replay", track_caller)]
    fn err_or_reject(self) -> Outcome {
        if self.is_some() { reject() } else { DONE }
    }
}

impl<T, E> OrReject for Result<T, E> {
    type Value = T;
    type Error = E;
    #[cfg_attr(feature = "replay", track_caller)]
    fn or_reject(self) -> Outcome<T> {
        if self.is_err() && type_name::<E>().starts_with("std::sync::poison::PoisonError") {
            judge::poison_met();
        }
        self.ok().or_reject()
    }
    #[cfg_attr(feature = "replay", track_caller)]
    fn err_or_reject(self) -> Outcome<E> {
        self.err().or_reject()
    }
}

/// Runs the middle of a test so that the teardown after it runs however it ends.
pub fn attempt(body: impl FnOnce() -> Outcome) -> Outcome {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|payload| escaped(&*payload))
}

/// The outcome of code that a panic ended.
pub(crate) fn escaped<T>(payload: &(dyn Any + Send)) -> Outcome<T> {
    judge::panic_escaped(payload);
    rejected()
}

/// Runs the body of a `Drop` of the test's. A second panic while unwinding would abort.
pub fn dropping(body: impl FnOnce()) {
    if std::thread::panicking() {
        drop(catch_unwind(AssertUnwindSafe(body)))
    } else {
        body()
    }
}

/// Rejects from where no `Outcome` can be returned.
pub(crate) fn unwind() -> ! {
    resume_unwind(Box::new(rejected::<()>()))
}

const MAX_STEPS: usize = 1 << 17;
static STEPS: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn reset_steps() {
    STEPS.store(0, Relaxed);
}

pub(crate) fn steps() -> usize {
    STEPS.load(Relaxed)
}

#[cfg(feature = "replay")]
pub(crate) fn is_out_of_steps() -> bool {
    STEPS.load(Relaxed) > MAX_STEPS
}

/// Counts a turn of one of the test's own loops, and rejects an input that keeps it turning.
pub fn step() {
    // Threads may lose a few steps. A locked addition would cost more than many loops do.
    let steps = STEPS.load(Relaxed);
    STEPS.store(steps + 1, Relaxed);
    if steps > MAX_STEPS {
        unwind();
    }
}

/// Far from the end of a thread's stack.
const MAX_DEPTH: usize = 1024;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// One level of a recursion in test code, until it is dropped.
pub struct Level(());

/// Starts a function of the test's that calls itself, and rejects an input that keeps it doing so.
pub fn deeper() -> Level {
    let level = Level(());
    if DEPTH.replace(DEPTH.get() + 1) > MAX_DEPTH {
        STEPS.store(MAX_STEPS + 1, Relaxed);
    }
    if judge::running() {
        step();
    }
    level
}

impl Drop for Level {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get().saturating_sub(1));
    }
}

/// Text or bytes for a callee that wants `'static`.
///
/// The callee may keep them, so they are never freed. Equal values are shared, and new ones
/// are rejected once 256 MiB are spent.
pub fn forever<T: Keep + ?Sized>(value: &T) -> &'static T {
    const OVERHEAD: usize = 48;
    static KEPT: Mutex<(BTreeSet<&[u8]>, usize)> = Mutex::new((BTreeSet::new(), 256 << 20));

    let (kept, budget) = &mut *KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let bytes = value.as_ref();
    if let Some(shared) = kept.get(bytes) {
        return T::from_kept(shared);
    }
    *budget = budget
        .checked_sub(bytes.len() + OVERHEAD)
        .unwrap_or_else(|| unwind());
    let leaked = &*bytes.to_vec().leak();
    kept.insert(leaked);
    T::from_kept(leaked)
}

/// What [`forever`] can keep.
pub trait Keep: AsRef<[u8]> {
    fn from_kept(bytes: &'static [u8]) -> &'static Self;
}

impl Keep for [u8] {
    fn from_kept(bytes: &'static [u8]) -> &'static Self {
        bytes
    }
}

impl Keep for str {
    fn from_kept(bytes: &'static [u8]) -> &'static Self {
        std::str::from_utf8(bytes).unwrap_or_default()
    }
}
