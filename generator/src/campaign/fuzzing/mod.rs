//! Builds targets with cargo-fuzz, and runs them under libFuzzer.

mod build;
pub mod cargo_fuzz;
mod deadly;
mod display;
mod distil;
mod failures;
mod fuzzer;
mod head_start;
mod health;
mod install;
mod keep;
mod samples;
mod schedule;
mod search;
mod shard;
mod stall;

pub use build::{Built, build, build_as_chosen, build_missing};
pub use display::Figures;
pub use distil::Worth;
pub use fuzzer::Fuzzer;
pub use head_start::HeadStart;
pub use install::release_for;
pub use keep::save_new_edges;
pub use search::{Budget, Search};
pub use shard::Shard;
