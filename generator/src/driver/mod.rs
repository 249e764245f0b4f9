//! Copies the workspace, runs cargo and replays, and drives the pure stages with what they say.

pub mod api;
mod api_summary;
pub mod cache;
mod fates;
pub mod features;
pub mod fingerprint;
mod formats;
pub mod generate;
pub mod inputs;
pub mod notebook;
pub mod plain_tests;
pub mod recording;
pub mod replay;
pub mod revision;
pub mod runner;
pub mod scratch;
pub mod stage;
pub mod suite;
pub mod surroundings;
pub mod verify;
pub mod watched;

#[cfg(test)]
mod snippets;
