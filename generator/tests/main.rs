//! Runs the real unitfuzz, cargo, cargo-fuzz and libFuzzer on small packages.

mod api;
mod bad_input;
mod checks;
mod configuration;
mod continuous;
mod conversion;
mod diff;
mod examples;
mod findings;
mod library;
mod manual;
mod memory;
mod merging;
mod migration;
mod packages;
mod regeneration;
mod search;
mod shapes;
mod sight;
mod solve;
mod store;
mod support;
mod surroundings;
mod upgrade;
