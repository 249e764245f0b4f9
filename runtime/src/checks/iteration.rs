//! Measures an iteration, for the checks around it.

use crate::sys::process::cpu_time;
use crate::{Outcome, judge};
use std::alloc::{GlobalAlloc, Layout, System};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

/// What one run of a harness has done.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Iteration {
    /// The name of its case.
    pub case: &'static str,
    /// The length of its input, as the corpus has that.
    pub input_bytes: usize,
    /// Processor time.
    pub time: Duration,
    pub allocations: usize,
    pub allocated_bytes: usize,
    /// Those that it tried to open.
    pub files_read: Vec<PathBuf>,
    /// Those that it tried to write, make, move or remove.
    pub files_written: Vec<PathBuf>,
    /// In words, what confinement has refused it.
    pub denied: Vec<String>,
}

struct Checks {
    run: fn(&Iteration),
    /// Asking the kernel takes longer than many harnesses do.
    measures_time: bool,
}

static CHECKS: OnceLock<Checks> = OnceLock::new();
static CURRENT: Mutex<Option<Iteration>> = Mutex::new(None);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static ALLOCATED_BYTES: AtomicUsize = AtomicUsize::new(0);

pub fn around_each_iteration(run: fn(&Iteration), measures_time: bool) {
    CHECKS.get_or_init(|| Checks { run, measures_time });
}

fn current() -> std::sync::MutexGuard<'static, Option<Iteration>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(crate) fn note_effect(add: impl FnOnce(&mut Iteration)) {
    if CHECKS.get().is_some() {
        judge::aside(|| current().as_mut().map(add));
    }
}

/// An iteration that panics is not checked.
pub(crate) fn checked(
    case: impl FnOnce() -> &'static str,
    input_bytes: usize,
    harness: impl FnOnce() -> Outcome,
) -> Outcome {
    let Some(checks) = CHECKS.get() else {
        return harness();
    };
    *current() = Some(Iteration::default());
    ALLOCATIONS.store(0, Relaxed);
    ALLOCATED_BYTES.store(0, Relaxed);
    let started = checks.measures_time.then(cpu_time);
    let outcome = harness();
    let effects = current().take().unwrap_or_default();
    (checks.run)(&Iteration {
        case: case(),
        input_bytes,
        time: started.map_or(Duration::ZERO, |started| cpu_time() - started),
        allocations: ALLOCATIONS.load(Relaxed),
        allocated_bytes: ALLOCATED_BYTES.load(Relaxed),
        ..effects
    });
    outcome
}

/// The global allocator of a target whose checks ask for allocations.
pub struct Counting;

fn count(bytes: usize) {
    if judge::running() {
        ALLOCATIONS.fetch_add(1, Relaxed);
        ALLOCATED_BYTES.fetch_add(bytes, Relaxed);
    }
}

// SAFETY: each call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.saturating_sub(layout.size()));
        // SAFETY: as above.
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(old, layout) }
    }
}
