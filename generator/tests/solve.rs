//! What the solver reaches from the tests' values alone.

use crate::support::{Package, Ran, exclusive};

#[test]
fn every_puzzle_falls_and_every_line_is_reached() {
    let _alone = exclusive();
    let package = Package::example("puzzles");
    let ran = package
        .run("unitfuzz solve --time 15s --message-format json")
        .exits(100);
    let source = package.read("src/lib.rs");
    let names = source
        .split("panic!(\"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next());
    let takes_data = |name| ["checksummed", "layout", "number_in_text"].contains(&name);
    let rank = |name| if takes_data(name) { "bug" } else { "suspect" };
    let mut expected: Vec<String> = names.map(|name| format!("{name} {}", rank(name))).collect();
    expected.sort();
    assert_eq!(
        (expected.len(), ran.rows("finding", &["message", "rank"])),
        (12, expected)
    );

    let covered = package
        .run("unitfuzz cov --message-format json")
        .exits(0)
        .lines("coverage")
        .remove(0);
    assert_eq!(covered["corpus"], covered["lines"]);
}

#[test]
fn the_calculator_is_covered_without_a_stray_file() {
    let _alone = exclusive();
    let package = Package::example("calculator");
    let before = package.sources();
    let ran = package
        .run("unitfuzz solve --message-format json")
        .exits(100)
        .says("no branch is left to try");
    assert_eq!(
        ran.rows("finding", &["function", "kind"]),
        ["add panic", "divide panic", "square effect"]
    );
    assert!(package.sources() == before);
    let covered = package
        .run("unitfuzz cov --message-format json")
        .exits(0)
        .lines("coverage")
        .remove(0);
    assert_eq!(covered["corpus"], covered["lines"]);

    for line in ["unitfuzz solve", "unitfuzz run --solve"] {
        Ran::of(package.command(line).env("Z3", "absent"))
            .exits(101)
            .says("apt install z3");
    }
    Ran::of(
        package
            .command("unitfuzz run --time 1s")
            .env("Z3", "absent"),
    )
    .exits(100);
}

#[test]
fn it_changes_variants_text_and_indices_and_takes_over_from_fuzzing() {
    let _alone = exclusive();
    let package = Package::fixture("solvable");
    let ran = package
        .run("unitfuzz solve --time 6s --message-format json")
        .exits(100);
    let expected = [
        "area", "average", "entry", "frame", "greeting", "header", "initials", "scramble", "steps",
    ];
    assert_eq!(ran.rows("finding", &["function"]), expected);

    std::fs::remove_dir_all(package.dir.join("fuzz/findings")).unwrap();
    let ran = package
        .run("unitfuzz run scrambles --solve --time 4s --message-format json")
        .exits(100);
    assert_eq!(ran.rows("finding", &["function"]), ["scramble"]);
}
