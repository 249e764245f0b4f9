//! How much of the stack a logged run takes. Instrumented code calls a hook in nearly every function.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What lies further down belongs to another thread.
const LARGEST_STACK: usize = 4 << 20;

static TOP: AtomicUsize = AtomicUsize::new(0);
static DEEPEST: AtomicUsize = AtomicUsize::new(0);

#[inline(always)]
fn here() -> usize {
    let marker = 0_u8;
    std::hint::black_box(&raw const marker) as usize
}

pub fn set_measuring(is_on: bool) {
    TOP.store(if is_on { here() } else { 0 }, Relaxed);
    DEEPEST.store(0, Relaxed);
}

#[cfg_attr(not(separate_search), allow(dead_code))]
pub fn is_measured() -> bool {
    TOP.load(Relaxed) != 0
}

/// Inlined, its variable would keep a hook from ending in a jump.
#[inline(never)]
#[cfg_attr(not(separate_search), allow(dead_code))]
pub fn note() {
    let depth = TOP.load(Relaxed).wrapping_sub(here());
    if depth < LARGEST_STACK && depth > DEEPEST.load(Relaxed) {
        DEEPEST.store(depth, Relaxed);
    }
}

pub fn stack_bytes() -> usize {
    DEEPEST.load(Relaxed)
}
