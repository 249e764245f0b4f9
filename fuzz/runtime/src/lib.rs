//! What unitfuzz's harnesses need while they run: decoding, mutation, telling the package's
//! panics from the test's, and confinement.

mod case;
mod confine;
mod engine;
pub mod field;
mod harness;
mod judge;
mod mutate;
#[cfg(feature = "replay")]
mod replay;
pub mod report;
pub mod sources;
mod stack;
pub mod wire;

pub use arbitrary;
pub use case::{Cases, Input};
pub use confine::{scratch_folder, writable_folder};
pub use engine::{Target, init, mutate, run};
pub use harness::{DONE, OrReject, Outcome, Rejected, attempt, dropping, forever, law, observe, reject, step};
pub use judge::Known;
