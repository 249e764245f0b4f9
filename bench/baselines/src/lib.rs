//! What the targets share.

pub use std::hint::black_box as keep;

/// `fuzz_target!`, but it goes on after a panic, as `unitfuzz run` does.
#[macro_export]
macro_rules! target {
    ($run:ident, $($type:tt)*) => {
        libfuzzer_sys::fuzz_target!(init: std::panic::set_hook(Box::new(|_| {})), |input: $($type)*| {
            let _ = std::panic::catch_unwind(|| $run(input));
        });

        #[cfg(feature = "same-inputs")]
        libfuzzer_sys::fuzz_mutator!(|_data: &mut [u8], size: usize, _max_size: usize, _seed: u32| { size });
    };
}
