//! The parts of the runtime that the generator must agree with, compiled from the same files.
// Each side uses its own half of them.
#![allow(dead_code, unused_imports)]

#[path = "../../../runtime/src/search/formats/grammar.rs"]
pub mod grammar;
#[path = "../../../runtime/src/report/mod.rs"]
pub mod report;
#[path = "../../../runtime/src/search/rng.rs"]
pub mod rng;
#[path = "../../../runtime/src/saved.rs"]
pub mod saved;
#[path = "../../../runtime/src/settings.rs"]
pub mod settings;
#[path = "../../../runtime/mirror/source/mod.rs"]
pub mod source;
#[path = "../../../runtime/tracer/format.rs"]
pub mod trace;
#[path = "../../../runtime/src/wire/mod.rs"]
pub mod wire;
