//! Runs the user's own checks, and the invariant methods that the tests call.

pub(crate) mod iteration;
mod values;

pub use iteration::{Counting, Iteration, around_each_iteration};
pub use values::{Absent, Invariant, Probe, Site};

use crate::report::{CHECK_FAILS, Kind, RETURNS_ERROR, RETURNS_FALSE};
use crate::stack::Stack;
use crate::{api, judge, panics};
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a check may return.
#[diagnostic::on_unimplemented(
    message = "a check returns nothing, a `bool` or a `Result`, and not `{Self}`"
)]
pub trait Verdict {
    /// The value has no such method.
    const IS_ABSENT: bool = false;
    fn failure(self) -> Option<String>;
}

impl Verdict for () {
    fn failure(self) -> Option<String> {
        None
    }
}

impl Verdict for bool {
    fn failure(self) -> Option<String> {
        (!self).then(|| RETURNS_FALSE.to_owned())
    }
}

impl<T, E: Debug> Verdict for Result<T, E> {
    fn failure(self) -> Option<String> {
        Some(format!("{RETURNS_ERROR}({:?})", self.err()?))
    }
}

/// Returns whether it holds.
pub fn run<V: Verdict>(name: &'static str, check: impl FnOnce() -> V) -> bool {
    if V::IS_ABSENT {
        return true;
    }
    let failure = catch_unwind(AssertUnwindSafe(|| check().failure()))
        .unwrap_or_else(|payload| Some(panics::message_of(&*payload)));
    judge::assertion_met(failure.is_none(), name);
    let Some(failure) = failure else {
        return true;
    };
    api::stop_calls();
    let message = format!("{CHECK_FAILS}`{name}` fails: {failure}");
    judge::note(Kind::Check, message, Stack::default);
    false
}
