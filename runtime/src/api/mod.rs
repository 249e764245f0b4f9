//! The vocabulary of harnesses that call a package's public functions in any order.

pub(crate) mod deadly;
pub(crate) mod misfit;
mod outputs;
mod pool;
pub(crate) mod sort;
mod steps;

pub use deadly::reaches_unsafe;
pub use misfit::{keeps_length, moves_cursor, points_into};
pub use outputs::{Data, share_added, shared};
pub use pool::Pool;
pub use sort::{bounded, operator, parser};
pub use steps::{Scope, Steps};
pub(crate) use steps::{changing_calls, current as calls_made, stop_calls};

use crate::report::Trace;

/// No earlier call has made a value that this one needs, so it is passed over.
pub struct Missing;

/// How a call ends, unless it panics.
pub type Called<T = ()> = Result<T, Missing>;

/// Tells a replay what happens, as it happens: the process may not live to answer.
#[cfg_attr(not(feature = "replay"), expect(unused_variables))]
pub(crate) fn trace(event: impl FnOnce() -> Trace) {
    #[cfg(feature = "replay")]
    crate::judge::aside(|| crate::replay::send(crate::report::AnswerLine::Trace(event())));
}

/// The part of some text that is a path inside the working folder.
pub fn relative_path(text: &str) -> &str {
    crate::wire::Limit::RelativePaths.fit_text(text)
}
