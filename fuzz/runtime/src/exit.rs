//! `process::exit` inside a harness. A program that exits has turned its input down.

/// The build script has the linker send every call of `std::process::exit` here.
#[unsafe(no_mangle)]
pub fn unitfuzz_exit(status: i32) -> ! {
    if crate::judge::running() {
        crate::harness::unwind()
    }
    // SAFETY: ends the process, as the caller asked.
    unsafe { libc::exit(status) }
}
