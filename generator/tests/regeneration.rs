//! What `gen` does to files that are there already.

use crate::bad_input::DOUBLES;
use crate::support::Package;
use std::path::Path;

#[test]
fn someone_elses_fuzz_folder_is_left_whole() {
    let package = Package::library("neighbour", DOUBLES);
    package.write(
        "fuzz/Cargo.toml",
        "[package]\nname = \"theirs\"\n[package.metadata]\ncargo-fuzz = true\n[workspace]\n",
    );
    package.write("fuzz/src/main.rs", "fn main() {}");
    let before = package.tree();
    package
        .run("unitfuzz gen")
        .exits(0)
        .says("cargo fuzz run -s none --fuzz-dir fuzz/unitfuzz lib");
    let mut after = package.tree();
    after.retain(|path, _| !path.starts_with("fuzz/unitfuzz"));
    assert!(after == before);
}

#[test]
fn a_broken_test_binary_is_left_out_unless_it_has_a_target() {
    let package = Package::library("partly_broken", DOUBLES);
    package.write("tests/broken.rs", "#[test] fn t() { missing() }");
    package
        .run("unitfuzz gen")
        .exits(0)
        .says("the tests in tests/broken.rs do not build")
        .says("1 of 1 test");
    package.write(
        "tests/broken.rs",
        "#[test] fn t() { partly_broken::double(1); }",
    );
    package.replace("src/lib.rs", "double(2)", "missing(2)");
    package
        .run("unitfuzz gen")
        .exits(101)
        .says("do not build; mend them");
}

#[test]
fn nothing_that_the_user_or_the_fuzzer_wrote_is_lost() {
    let package = Package::library("keeper", DOUBLES);
    package.run("unitfuzz gen").exits(0);
    let corpus = || {
        package
            .tree()
            .into_iter()
            .filter(|(path, _)| path.starts_with("fuzz/corpus"))
            .collect::<Vec<_>>()
    };
    let [(seed_path, seed)] = &corpus()[..] else {
        panic!("one test makes one seed")
    };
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
    package.replace(
        "fuzz/harnesses/lib/crate.rs",
        "fuzz_rt::DONE",
        "fuzz_rt::DONE // edited",
    );
    package
        .run("unitfuzz gen")
        .exits(101)
        .says("crate.rs was edited")
        .says("--force");
    package.write("fuzz/harnesses/lib/crate.rs", b"// caf\xe9");
    package
        .run("unitfuzz gen")
        .exits(101)
        .says("crate.rs was edited");
    package
        .run("unitfuzz gen --force")
        .exits(0)
        .says("no case can take 1 input");
    assert!(!package.dir.join(seed_path).exists());
    assert_eq!(package.tree()[Path::new("fuzz/corpus/lib/found")], found);
    assert_eq!(package.read("fuzz/unitfuzz.toml"), "# mine\n");
    assert!(package.read("fuzz/cases.json").contains("\"retired\":true"));

    package.replace(
        "fuzz/cases.json",
        "\"unitfuzz-format\": 2",
        "\"unitfuzz-format\": 3",
    );
    package
        .run("unitfuzz gen")
        .exits(101)
        .says("has format 3")
        .says("upgrade unitfuzz");
    package.replace(
        "fuzz/cases.json",
        "\"unitfuzz-format\": 3",
        "\"unitfuzz-format\": 2",
    );
    package.replace(
        "fuzz/cases.json",
        "\"corpus-format\": 1",
        "\"corpus-format\": 2",
    );
    package
        .run("unitfuzz check")
        .exits(101)
        .says("the corpus in")
        .says("has format 2");
}

#[test]
fn a_new_test_adds_its_seed_and_an_adopted_harness_stays() {
    let tests = "#[test] fn one() { assert_eq!(double(1), 2); }\n#[test] fn two() { assert_eq!(double(2), 4); }\n";
    let package = Package::library(
        "growing",
        &format!("pub fn double(x: u8) -> u16 {{ x as u16 * 2 }}\n{tests}"),
    );
    package.run("unitfuzz gen").exits(0);
    package.write("coverage.html", "");
    let again = package.run("unitfuzz gen").exits(0).says("Unchanged");
    assert!(!again.stderr.contains("Building"), "{}", again.stderr);

    package.write(
        "src/lib.rs",
        package.read("src/lib.rs") + "#[test] fn three() { assert_eq!(double(3), 6); }",
    );
    let before = package.tree();
    package
        .run("unitfuzz gen --check")
        .exits(100)
        .says("out of date")
        .says("fuzz/corpora/lib.txt");
    assert!(package.tree() == before);
    package.run("unitfuzz gen").exits(0);
    let changed: Vec<_> = package
        .tree()
        .into_iter()
        .filter(|(path, bytes)| before.get(path) != Some(bytes))
        .collect();
    let [(record, _), (seed_path, seed)] = &changed[..] else {
        panic!("{changed:?}")
    };
    assert_eq!(
        (record.to_str(), &seed[9..]),
        (Some("fuzz/corpora/lib.txt"), &[3][..])
    );
    package.replace("src/lib.rs", "double(3), 6", "double(4), 8");
    let before = package.tree();
    package.run("unitfuzz gen").exits(0);
    let after = package.tree();
    assert_eq!(
        after.get(seed_path),
        Some(seed),
        "a value that left the tests stays an input"
    );
    // As `cargo fuzz cmin` may.
    std::fs::remove_file(
        package.dir.join(
            after
                .keys()
                .find(|path| !before.contains_key(*path))
                .unwrap(),
        ),
    )
    .unwrap();
    package.run("unitfuzz gen --check").exits(0);
    package.run("unitfuzz gen").exits(0);
    assert!(package.tree() == after, "a missing seed is written again");

    package.replace(
        "fuzz/harnesses/lib/crate.rs",
        "fuzz_rt::DONE",
        "double(7);\nfuzz_rt::DONE",
    );
    package
        .run("unitfuzz adopt Double")
        .exits(0)
        .says("own/Double.rs is yours");
    assert!(
        package
            .read("fuzz/harnesses/lib/own/Double.rs")
            .contains("double(7);")
    );
    assert!(
        package
            .read("fuzz/harnesses/lib/crate.rs")
            .contains("include!(\"own/Double.rs\");")
    );
    package.replace("fuzz/harnesses/lib/own/Double.rs", "double(7)", "triple(7)");
    package
        .run("unitfuzz gen")
        .exits(101)
        .says("a harness of yours does not build")
        .says("triple");
}

#[test]
fn a_change_to_one_test_binary_leaves_the_others_alone() {
    let package = Package::library("two_binaries", DOUBLES).with_api();
    let test = |value: u8| format!("#[test] fn twice() {{ two_binaries::double({value}); }}");
    package.write("tests/outer.rs", test(3));
    package
        .run("unitfuzz gen")
        .exits(0)
        .says("Recording 2 tests");

    package.write("tests/outer.rs", test(5));
    let again = package
        .run("unitfuzz gen -v")
        .exits(0)
        .says("Recording 1 test\n");
    let builds = |target: &str| again.stderr.contains(&format!("--bin {target} "));
    assert_eq!(
        ["test_outer", "lib", "api"].map(builds),
        [true, false, false]
    );
    let remembered = package.tree();
    package
        .run("unitfuzz gen --force")
        .exits(0)
        .says("Recording 2 tests");
    assert!(package.tree() == remembered);

    // The library's own code counts for all of them.
    package.replace("src/lib.rs", "pub fn double", "#[inline] pub fn double");
    package
        .run("unitfuzz gen")
        .exits(0)
        .says("Recording 2 tests");
}
