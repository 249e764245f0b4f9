//! What a target tells unitfuzz: lines of tab-separated words, the first naming the line.

mod answer;
mod event;
mod excuse;
mod message;
mod problem;
mod trick;
mod words;

pub use answer::{AnswerLine, Rejection, SIGHT_REQUEST, Shown, Trace};
pub use event::{Event, SlowCase, Warning};
pub use excuse::{HARNESS, PRIVATE, REFUSAL};
pub use message::{
    CHECK_FAILS, Cause, NO_MESSAGE, RETURNS_ERROR, RETURNS_FALSE, UNEXPECTED_WRITE,
    is_capacity_overflow, is_undefined, stem,
};
pub use problem::{Frame, Kind, Problem};
pub use trick::{Hook, Trick};

/// The files in the folder for findings that have samples: the inputs with new coverage, and some of the others.
pub const NOVEL_SAMPLES: &str = "novel.samples";
pub const OTHER_SAMPLES: &str = "other.samples";
