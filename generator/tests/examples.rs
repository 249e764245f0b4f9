//! The committed examples, and generated crates on their own.

use crate::support::{Package, exclusive, tree};

#[test]
fn committed_output_is_what_gen_writes() {
    for name in ["calculator", "parser", "spans", "store"] {
        let package = Package::example(name);
        package.run("unitfuzz gen --check").exits(0);
    }
}

/// The copy is at a new path, and unitfuzz is not run.
#[test]
fn cargo_fuzz_finds_a_crash_and_sees_its_fix() {
    let _alone = exclusive();
    let mut package = Package::example("calculator");
    package.move_to_plain_path();
    package.replace("src/lib.rs", "a == 0xdead_beef", "false");
    package.replace("src/lib.rs", "number == 31_337", "false");
    let crashed = package
        .run("cargo fuzz run -s none lib -- -max_total_time=60")
        .exits(1);
    crashed
        .says("panicked at src/lib.rs:11:5:\nattempt to divide by zero")
        .says("Divide { dividend: ")
        .says(", divisor: 0 }")
        .says("seed corpus: files: 5 ")
        .says("\nthread 'fuzzer' panicked at 'divide lib.rs: attempt to divide by zero'\n");

    package.replace(
        "src/lib.rs",
        "dividend / divisor",
        "dividend.checked_div(divisor).unwrap_or(0)",
    );
    let artifact = tree(&package.dir.join("fuzz/artifacts/lib"))
        .into_keys()
        .next()
        .unwrap();
    package
        .run(&format!(
            "cargo fuzz run -s none lib fuzz/artifacts/lib/{}",
            artifact.display()
        ))
        .exits(0)
        .says("Executed");
    package
        .run("cargo fuzz cmin -s none lib")
        .exits(0)
        .says("MERGE-OUTER: successful");

    package.write("unknown", b"\x01\0\0\0\0\0\0\0\x07");
    package
        .run("cargo fuzz run -s none lib unknown")
        .exits(1)
        .says("this input was NOT run: its case 0000000000000007");
    package.replace("src/lib.rs", "mod tests", "mod renamed");
    package
        .run("cargo fuzz build -s none")
        .exits(1)
        .says("run `unitfuzz gen`");
}

#[test]
fn teardown_runs_for_rejected_inputs() {
    let _alone = exclusive();
    let ran = Package::example("store")
        .run("cargo fuzz run -s none test_store -- -runs=20000")
        .exits(0)
        .says("Done 20000 runs");
    assert!(!ran.stderr.contains("left state behind"), "{}", ran.stderr);
}
