//! Takes the search out of the coverage instrumentation.
//!
//! cargo-fuzz gives every crate the same flags, and stable cargo has no way to spare one. So the
//! runtime's build script compiles the search with a rustc of its own.

use crate::has_flag;
use std::env;
use std::process::Command;

/// What instrumented code calls, each after `__sanitizer_`. The search's `hooks` stand in front.
const HOOKS: &[&str] = &[
    "cov_8bit_counters_init",
    "cov_trace_cmp1",
    "cov_trace_cmp2",
    "cov_trace_cmp4",
    "cov_trace_cmp8",
    "cov_trace_const_cmp1",
    "cov_trace_const_cmp2",
    "cov_trace_const_cmp4",
    "cov_trace_const_cmp8",
    "cov_trace_switch",
    "cov_trace_pc_indir",
    "weak_hook_memcmp",
];

/// It needs the linker's `--wrap`, and the toolchain's own build of std.
fn can_compile_separately() -> bool {
    has_flag("inline-8bit-counters")
        && env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux")
        && ![
            "sanitizer=memory",
            "sanitizer=thread",
            "careful",
            "unitfuzz_build_std",
        ]
        .into_iter()
        .any(has_flag)
}

/// A sanitizer has an allocator of its own, which is best left alone.
fn counts_allocations() -> bool {
    !has_flag("sanitizer=")
}

/// For the runtime's build script.
pub fn compile_separately() {
    // The version of the runtime names its content, so no other change needs watching.
    println!("cargo:rerun-if-changed=unitfuzz.rs");
    if has_flag("sanitizer=address") {
        println!("cargo:rustc-cfg=address_sanitizer");
    }
    if !can_compile_separately() {
        return;
    }
    let out_dir = crate::cargo_path("OUT_DIR");
    let mut rustc = Command::new(crate::cargo_path("RUSTC"));
    rustc
        .args([
            "unitfuzz.rs",
            "--crate-name=fuzz_search",
            "--crate-type=rlib",
            "--edition=2024",
            "--cap-lints=allow",
        ])
        .args([
            "-Copt-level=3",
            "-Ccodegen-units=1",
            "--cfg=separate_search",
            "--cfg=search_crate",
        ])
        .arg("--out-dir")
        .arg(&out_dir);
    if counts_allocations() {
        rustc.arg("--cfg=counts_allocations");
    }
    if let Ok(target) = env::var("TARGET") {
        rustc.arg(format!("--target={target}"));
    }
    assert!(
        rustc.status().is_ok_and(|status| status.success()),
        "rustc could not compile the search"
    );
    println!("cargo:rustc-link-search={}", out_dir.display());
    println!("cargo:rustc-cfg=separate_search");
}

/// For the build script of the targets.
pub(crate) fn redirect_hooks() {
    if !can_compile_separately() {
        return;
    }
    let wrap = |symbol: &str| println!("cargo:rustc-link-arg=-Wl,--wrap={symbol}");
    for hook in HOOKS {
        wrap(&format!("__sanitizer_{hook}"));
    }
    wrap("_ZN6fuzzer7TracePC19ClearInlineCountersEv");
    if counts_allocations() {
        for allocator in ["malloc", "calloc", "realloc"] {
            wrap(allocator);
        }
    }
}
