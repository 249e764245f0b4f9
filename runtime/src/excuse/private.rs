//! A test may give private code what its callers in the package never do.

use crate::report::{Frame, PRIVATE};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy)]
enum Private {
    Called(&'static [&'static str]),
    Given(&'static str),
}

static IS_SET: AtomicBool = AtomicBool::new(false);
static PRIVATE_CODE: Mutex<Private> = Mutex::new(Private::Called(&[]));

fn set(private: Private) {
    *PRIVATE_CODE.lock().unwrap_or_else(PoisonError::into_inner) = private;
    IS_SET.store(true, Relaxed);
}

/// Starts a harness that calls these private functions. A failure inside one does not stop the search.
pub fn calls_private(functions: &'static [&'static str]) {
    set(Private::Called(functions));
}

/// Starts a harness that gives its input to this private function or struct. No failure stops the search.
pub fn gives_private(name: &'static str) {
    set(Private::Given(name));
}

pub fn forget_private() {
    IS_SET.store(false, Relaxed);
}

/// Whether the latest harness has said so.
pub fn is_about_private_code() -> bool {
    IS_SET.load(Relaxed)
}

pub fn of_private(frames: &[Frame]) -> Option<String> {
    let private = *PRIVATE_CODE.try_lock().ok()?;
    let name = match IS_SET.load(Relaxed).then_some(private)? {
        Private::Given(name) => name,
        Private::Called(functions) => {
            let entry = frames.last()?;
            functions.iter().find(|name| **name == entry.function)?
        }
    };
    Some(format!("{PRIVATE}: `{name}`"))
}
