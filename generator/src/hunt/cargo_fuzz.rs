//! cargo-fuzz.

use crate::cargo::Cargo;
use crate::process;
use anyhow::Result;

pub fn is_installed(cargo: &Cargo) -> Result<bool> {
    Ok(process::capture(cargo.command().args(["fuzz", "--version"]), None)?.succeeded())
}
