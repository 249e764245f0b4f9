//! Stands between instrumented code and libFuzzer, by the linker's `--wrap`. Most runs have no use
//! for the operands of their comparisons, so most calls return at once.

use super::operands::{IS_LOGGING, log_bytes, log_numbers};
use super::{counters, depth};
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

/// Defines a hook that does its own work only in a logged run, and then calls libFuzzer's. That is
/// the last thing that it does, so libFuzzer sees the instrumented code as its caller.
macro_rules! when_logging {
    ($($hook:ident($($name:ident: $type:ty),*) $work:block)*) => {$(
        #[unsafe(export_name = concat!("__wrap___sanitizer_", stringify!($hook)))]
        unsafe extern "C" fn $hook($($name: $type),*) {
            unsafe extern "C" {
                #[link_name = concat!("__real___sanitizer_", stringify!($hook))]
                fn real($($name: $type),*);
            }
            #[cold]
            #[inline(never)]
            unsafe extern "C" fn logged($($name: $type),*) {
                if depth::is_measured() {
                    return depth::note();
                }
                // SAFETY: the arguments are as the compiler's instrumentation documents them.
                unsafe {
                    $work
                    real($($name),*)
                }
            }
            if IS_LOGGING.load(Relaxed) {
                // SAFETY: as above.
                unsafe { logged($($name),*) }
            }
        }
    )*};
}

when_logging! {
    cov_trace_cmp1(a: u8, b: u8) { log_numbers(a.into(), b.into(), 1, false) }
    cov_trace_cmp2(a: u16, b: u16) { log_numbers(a.into(), b.into(), 2, false) }
    cov_trace_cmp4(a: u32, b: u32) { log_numbers(a.into(), b.into(), 4, false) }
    cov_trace_cmp8(a: u64, b: u64) { log_numbers(a, b, 8, false) }
    cov_trace_const_cmp1(constant: u8, value: u8) { log_numbers(value.into(), constant.into(), 1, true) }
    cov_trace_const_cmp2(constant: u16, value: u16) { log_numbers(value.into(), constant.into(), 2, true) }
    cov_trace_const_cmp4(constant: u32, value: u32) { log_numbers(value.into(), constant.into(), 4, true) }
    cov_trace_const_cmp8(constant: u64, value: u64) { log_numbers(value, constant, 8, true) }
    cov_trace_pc_indir(callee: usize) {}
    // The table is the number of cases, their width in bits, and then the cases.
    cov_trace_switch(value: u64, table: *const u64) {
        for case in std::slice::from_raw_parts(table.add(2), *table as usize).iter().take(64) {
            log_numbers(value, *case, (*table.add(1) as usize).div_ceil(8), true);
        }
    }
    weak_hook_memcmp(caller: *const c_void, a: *const u8, b: *const u8, length: usize, result: c_int) {
        if result != 0 {
            log_bytes(std::slice::from_raw_parts(a, length), std::slice::from_raw_parts(b, length));
        }
    }
}

#[unsafe(export_name = "__wrap___sanitizer_cov_8bit_counters_init")]
unsafe extern "C" fn counters_init(start: *mut u8, end: *mut u8) {
    unsafe extern "C" {
        fn __real___sanitizer_cov_8bit_counters_init(start: *mut u8, end: *mut u8);
    }
    // SAFETY: the counters are static, and the rest is the same call.
    unsafe {
        counters::register(start as usize, end as usize - start as usize);
        __real___sanitizer_cov_8bit_counters_init(start, end)
    }
}

/// In the place of libFuzzer's `TracePC::ClearInlineCounters`.
#[unsafe(export_name = "__wrap__ZN6fuzzer7TracePC19ClearInlineCountersEv")]
extern "C" fn clear_counters(_this: *mut c_void) {
    counters::clear_unless_spared();
}

#[cfg(any(counts_allocations, clippy))]
mod allocations {
    use super::*;
    use crate::search::cost::ALLOCATED;

    macro_rules! counting {
        ($($allocator:ident($($name:ident: $type:ty),*) => $bytes:expr;)*) => {$(
            #[unsafe(export_name = concat!("__wrap_", stringify!($allocator)))]
            unsafe extern "C" fn $allocator($($name: $type),*) -> *mut c_void {
                unsafe extern "C" {
                    #[link_name = concat!("__real_", stringify!($allocator))]
                    fn real($($name: $type),*) -> *mut c_void;
                }
                ALLOCATED.store(ALLOCATED.load(Relaxed).wrapping_add($bytes), Relaxed);
                // SAFETY: the same call.
                unsafe { real($($name),*) }
            }
        )*};
    }

    counting! {
        malloc(size: usize) => size;
        calloc(count: usize, size: usize) => count.wrapping_mul(size);
        realloc(old: *mut c_void, size: usize) => size;
    }
}
