//! What a target says of itself.

use crate::excuse::Known;
use crate::formats::Formatted;
use crate::sources::Sources;
use std::sync::OnceLock;

pub struct Target {
    pub sources: &'static Sources,
    pub known: &'static [Known],
    pub formats: &'static [Formatted],
    /// Cases may run where the kernel cannot confine them, whatever they touch.
    pub allow_unconfined: bool,
}

static TARGET: OnceLock<&'static Target> = OnceLock::new();

pub fn register(target: &'static Target) {
    TARGET.get_or_init(|| target);
}

pub fn current() -> &'static Target {
    TARGET.get().expect("`fuzz_target!` calls `init` first")
}
