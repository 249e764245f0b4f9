//! What unitfuzz's harnesses need while they run: decoding, mutation, telling the package's
//! panics from the test's, and confinement.

pub mod api;
pub mod awkward;
mod case;
pub mod checks;
mod confine;
mod crash;
mod engine;
mod events;
mod excuse;
mod exit;
pub mod field;
mod future;
mod harness;
mod hook;
mod judge;
pub mod laws;
mod libfuzzer;
mod once;
mod pace;
mod panics;
mod rejection;
#[cfg(feature = "replay")]
mod replay;
pub mod report;
mod restart;
mod sanitizer;
mod saved;
mod settings;
mod sight;
pub mod sources;
mod stack;
mod surroundings;
mod symbolic;
mod sys;
mod target;
mod waiting;

#[cfg(not(separate_search))]
mod search;
#[cfg(not(separate_search))]
mod stall;
#[cfg(not(separate_search))]
pub mod wire;
#[cfg(separate_search)]
extern crate fuzz_search;
#[cfg(separate_search)]
pub use fuzz_search::wire;
#[cfg(separate_search)]
use fuzz_search::{search, stall};

pub use arbitrary;
pub use case::{Cases, Input};
pub use checks::Iteration;
pub use confine::{file, scratch_folder, writable_folder};
pub use engine::{cross_over, init, mutate, run};
pub use excuse::{Known, calls_private, gives_private};
pub use future::{attempt_async, block_on, unless_stuck};
pub use harness::{
    DONE, OrReject, Outcome, Rejected, any_order, attempt, deeper, dropping, forever, law, observe,
    property, reject, step, watch,
};
pub use once::once;
#[cfg(feature = "replay")]
pub use replay::showing;
pub use search::formats;
pub use target::Target;
