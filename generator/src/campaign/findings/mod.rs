//! Turns failing inputs into findings: confirms, shrinks, describes and ranks them.

mod audit;
mod checks;
mod cost;
mod describe;
mod examiner;
mod ingredients;
mod needs;
mod origin;
mod outside;
mod rank;
mod review;
mod shorten;
mod shrink;
mod triage;
mod watcher;
mod ways;

pub use audit::Audit;
pub use describe::Subject;
pub use examiner::Examiner;
pub use review::Review;
pub use shrink::simplify;
pub use triage::{Recheck, Triage};
