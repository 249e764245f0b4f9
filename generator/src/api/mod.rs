//! Whole operations on a package. The command line and the library's [`package::Package`] both use them.

pub mod diff;
pub mod generation;
pub mod package;
mod progress;
pub mod scope;
pub mod search;
pub mod stored;

use anyhow::{Result, anyhow};

/// Syntax trees are walked by recursion, and a long chain of operators is a deep tree.
const LARGEST_STACK: usize = 1 << 30;
const SMALLEST_STACK: usize = 8 << 20;

pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    // Under a limit on memory, the stack leaves most of it to the heap.
    let affordable = usize::try_from(crate::sys::limits::memory() / 4).unwrap_or(LARGEST_STACK);
    let size = affordable.clamp(SMALLEST_STACK, LARGEST_STACK);
    let builder = std::thread::Builder::new()
        .name("unitfuzz".into())
        .stack_size(size);
    std::thread::scope(|scope| {
        let worker = builder.spawn_scoped(scope, work).map_err(|error| {
            let megabytes = size >> 20;
            anyhow!("could not start a thread with {megabytes} MiB of stack: {error}; raise `ulimit -v` or `ulimit -u`")
        })?;
        worker
            .join()
            .map_err(|_| anyhow!("unitfuzz itself has panicked; please report that"))?
    })
}
