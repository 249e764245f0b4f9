//! What `gen` does to files that are there already.

use crate::bad_input::DOUBLES;
use crate::support::Package;
use std::path::Path;

#[test]
fn someone_elses_fuzz_folder_is_left_whole() {
    let package = Package::library("neighbour", DOUBLES);
    package
        .write("fuzz/Cargo.toml", "[package]\nname = \"theirs\"\n[package.metadata]\ncargo-fuzz = true\n[workspace]\n");
    package.write("fuzz/src/main.rs", "fn main() {}");
    let before = package.tree();
    package.run("unitfuzz gen").exits(0).says("cargo fuzz run -s none --fuzz-dir fuzz/unitfuzz lib");
    let mut after = package.tree();
    after.retain(|path, _| !path.starts_with("fuzz/unitfuzz"));
    assert!(after == before);
}

#[test]
fn a_broken_test_binary_is_left_out_unless_it_has_a_target() {
    let package = Package::library("partly_broken", DOUBLES);
    package.write("tests/broken.rs", "#[test] fn t() { missing() }");
    package.run("unitfuzz gen").exits(0).says("the tests in tests/broken.rs do not build").says("1 of 1 test");
    package.write("tests/broken.rs", "#[test] fn t() { partly_broken::double(1); }");
    package.replace("src/lib.rs", "double(2)", "missing(2)");
    package.run("unitfuzz gen").exits(101).says("do not build; mend them");
}

#[test]
fn nothing_that_the_user_or_the_fuzzer_wrote_is_lost() {
    let package = Package::library("keeper", DOUBLES);
    package.run("unitfuzz gen").exits(0);
    let corpus = || package.tree().into_iter().filter(|(path, _)| path.starts_with("fuzz/corpus")).collect::<Vec<_>>();
    let [(seed_path, seed)] = &corpus()[..] else { panic!("one test makes one seed") };
    // The format and the id of this case are frozen: committed corpora depend on both.
    assert_eq!(hex::encode(seed), "0158a1de5de97b354f02");
    let found = [&seed[..9], &[200]].concat();
    package.write("fuzz/corpus/lib/found", &found);
    package.write("fuzz/unitfuzz.toml", "# mine\n");

    package.replace(
        "src/lib.rs",
        "doubles() { assert_eq!(double(2), 4)",
        "nests() { assert_eq!(double(1 + double(1) as u8), 6)",
    );
    package.replace("fuzz/harnesses/lib/crate.rs", "fuzz_rt::DONE", "fuzz_rt::DONE // edited");
    package.run("unitfuzz gen").exits(101).says("crate.rs was edited").says("--force");
    package.run("unitfuzz gen --force").exits(0).says("no case can take 1 input");
    assert!(!package.dir.join(seed_path).exists());
    assert_eq!(package.tree()[Path::new("fuzz/corpus/lib/found")], found);
    assert_eq!(package.read("fuzz/unitfuzz.toml"), "# mine\n");
    assert!(package.read("fuzz/cases.json").contains("\"retired\": true"));

    package.replace("fuzz/cases.json", "\"unitfuzz-format\": 1", "\"unitfuzz-format\": 2");
    package.run("unitfuzz gen").exits(101).says("has format 2").says("upgrade unitfuzz");
}
