//! Runs the real unitfuzz, cargo, cargo-fuzz and libFuzzer on small packages.

mod bad_input;
mod configuration;
mod conversion;
mod examples;
mod findings;
mod migration;
mod packages;
mod regeneration;
mod shapes;
mod support;
