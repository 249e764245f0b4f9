//! Searching for failing inputs, and making findings of them.

pub mod coverage;
pub mod diff;
pub mod findings;
pub mod fuzzing;
pub mod sanitizer;
pub mod solving;
mod sources;
