//! Tests of the pure stages, for the rules of docs/conversion.md: a few lines of source go in, and
//! the harnesses come out. Nothing is compiled, so a snippet's functions need no true bodies.

mod api;
mod awkward;
mod cases;
mod compound_inputs;
mod files;
mod fixed_values;
mod inputs;
mod laws;
mod loops;
mod names;
mod rejection;
mod snippet;
mod spelling;

use insta::assert_snapshot;
use snippet::Snippet;
