//! `unitfuzz diff`.

use crate::support::{Package, exclusive};

const BEFORE: &str = r#"
use std::collections::HashSet;
#[derive(Debug)]
pub struct Price { cents: u32 }
pub fn price(text: &str) -> Option<Price> {
    let cents = text.parse().ok()?;
    (cents < 5000).then_some(Price { cents })
}
pub fn letters(text: &str) -> HashSet<char> { text.chars().collect() }
fn halve(whole: u8) -> u8 { whole / 2 }
#[test] fn reads() { assert!(price("12").is_some()); }
#[test] fn spells() { assert!(letters("abc").contains(&'a')); }
#[test] fn halves() { assert_eq!(halve(8), 4); }
"#;

const NEW_MODULE: &str = "
pub fn double(half: u8) -> u16 { u16::from(half) * 2 }
#[cfg(test)] mod more { #[test] fn doubles() { assert_eq!(super::double(4), 8); } }
";

#[test]
fn changes_become_tests_and_neither_chance_nor_a_private_field_is_one() {
    let _alone = exclusive();
    let package = Package::library("priced", BEFORE).with_api();
    package.commit();
    package
        .run("unitfuzz diff missing")
        .exits(101)
        .says("git does not know the commit `missing`");

    let renamed = BEFORE.replace("cents", "amount");
    let changed = renamed
        .replace("< 5000", "< 900")
        .replace("whole / 2", "whole.div_ceil(2)");
    package.write("src/lib.rs", changed + NEW_MODULE);
    let untouched = package.tree();
    let ran = package
        .run("unitfuzz diff HEAD --time 4s --seed 1 --message-format json")
        .exits(100);
    let titles = ran.rows("finding", &["kind", "message"]);
    assert_eq!(
        Vec::from_iter(titles.iter().filter_map(|own| own.lines().next())),
        [
            "changed `halve` leads to another value",
            "changed `price` gives `None` where it gave `Some`"
        ]
    );
    assert_eq!(
        ran.rows("not-compared", &["target", "case", "function"]),
        ["api null double", "lib Doubles null"]
    );
    assert!(package.tree() == untouched);

    for id in ran.rows("finding", &["id"]) {
        package
            .run(&format!("unitfuzz repro {id} --write"))
            .exits(0);
    }
    package
        .run("cargo test --no-fail-fast finding_")
        .exits(101)
        .says("2 targets failed");
    package.replace("src/lib.rs", "< 900", "< 5000");
    package.replace("src/lib.rs", "whole.div_ceil(2)", "whole / 2");
    package.run("cargo test finding_").exits(0);
}
