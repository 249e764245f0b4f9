//! What the search reaches that changing bytes at random would not.

use crate::support::{Package, exclusive};

#[test]
fn it_reorders_calls_mends_checksums_and_notices_cost() {
    let _alone = exclusive();
    let package = Package::fixture("deep");
    let ran = package
        .run("unitfuzz run --seed 1 -j2 --message-format json --time 8s --cost")
        .exits(100);
    let expected = [
        "cost duplicates",
        "panic open_frame",
        "panic peak_above_floor",
        "panic read_version",
    ];
    let mut found = ran.lines("finding");
    found.retain(|finding| finding["rank"] != "expected");
    let mut rows: Vec<String> = found
        .iter()
        .map(|finding| format!("{} {}", finding["kind"], finding["function"]).replace('"', ""))
        .collect();
    rows.sort();
    assert_eq!(rows, expected, "{}", ran.stdout);

    let reordered = found
        .iter()
        .find(|finding| finding["case"] == "StackCalls")
        .unwrap();
    package
        .run(&format!(
            "unitfuzz repro {} --write",
            reordered["id"].as_str().unwrap()
        ))
        .exits(0);
    package
        .run("cargo test --lib finding_")
        .exits(101)
        .says("attempt to subtract with overflow");
}

/// Reproducers start with the same call, where no other tells the type.
#[test]
fn the_call_that_tells_the_type_of_the_elements_comes_first() {
    let source = r#"pub struct Bag<T>(Vec<T>);
        impl<T> Bag<T> {
            pub fn new() -> Self { Bag(Vec::new()) }
            pub fn cut(&mut self, at: usize) { self.0.truncate(at) }
            pub fn put(&mut self, item: T) { self.0.push(item) }
        }
        #[test] fn one() { let mut bag = Bag::new(); bag.put(String::from("a")); bag.cut(1); }
        #[test] fn two() { let mut bag = Bag::new(); bag.cut(0); bag.cut(2); bag.put(String::from("b")); }"#;
    let package = Package::library("bagged", source);
    package.run("unitfuzz gen").exits(0);
    let harnesses = package.harnesses();
    let (_, arms) = harnesses.split_once("match fuzz_call").expect(&harnesses);
    assert!(arms.lines().nth(1).unwrap().contains("::Put"), "{arms}");
}

const NESTED: &str = r#"
pub fn unlimited(text: &[u8]) -> Option<&[u8]> {
    match text.split_first()? {
        (b'(', rest) => unlimited(rest)?.strip_prefix(b")"),
        (_, rest) => Some(rest),
    }
}
pub fn limited(text: &[u8], room: usize) -> Option<&[u8]> {
    match text.split_first()? {
        (b'[', rest) => limited(rest, room.checked_sub(1)?.min(200))?.strip_prefix(b"]"),
        (_, rest) => Some(rest),
    }
}
#[test] fn round() { assert!(unlimited(b"(a)").is_some()); }
#[test] fn square() { assert!(limited(b"[a]", 100).is_some()); }"#;

#[test]
fn nesting_without_a_limit_overflows_the_stack() {
    let _alone = exclusive();
    let package = Package::library("nested", NESTED);
    let ran = package
        .run("unitfuzz run --time 2s --seed 1 --message-format json")
        .exits(100);
    assert_eq!(
        ran.rows("finding", &["kind", "rank", "function"]),
        ["stack-overflow bug unlimited"]
    );
    package
        .run("cargo fuzz run -s none lib -- -max_total_time=60")
        .exits(1)
        .says("stack overflow")
        .says("Test unit written to");

    let id = ran.rows("finding", &["id"]).remove(0);
    package
        .run(&format!("unitfuzz repro {id} --write"))
        .exits(0);
    assert!(package.read("src/lib.rs").contains(r#"b"(".repeat("#));
    package
        .run("cargo test --lib finding_")
        .exits(101)
        .says("has overflowed its stack");
}

#[test]
fn a_recursion_outside_the_package_is_a_stack_overflow_too() {
    let _alone = exclusive();
    let source = r#"
        struct Link { _next: Option<Box<Link>> }
        pub fn chain(is_long: bool) {
            let length = if is_long { 1_000_000 } else { 1 };
            drop(std::hint::black_box((0..length).fold(None, |_next, _| Some(Box::new(Link { _next })))));
        }
        #[test] fn short() { chain(false) }"#;
    let ran = Package::library("chained", source)
        .run("unitfuzz run --lib --time 1s --message-format json")
        .exits(100);
    assert_eq!(
        ran.rows("finding", &["kind", "function"]),
        ["stack-overflow chain"]
    );
}

/// It knows its words only by their hashes, so neither the source nor a comparison gives them away.
const HASHED: &str = r#"
fn hash(word: &str) -> u64 {
    word.bytes().fold(7, |sum, byte| sum.wrapping_mul(1_000_003).wrapping_add(byte.into()))
}
pub fn query(text: &str) -> usize {
    let words: Vec<u64> = text.split(' ').map(hash).collect();
    assert!(!words.ends_with(&[17437069432783889223, 12043778918564765919]), "twice");
    words.len()
}
pub fn option(_level: u8, name: &str) { assert!(hash(name) != 16381767110932028546, "secret") }
#[test] fn counts() { assert_eq!(query("select"), 1); }"#;
const QUERY: &str = r#"query = { SOI ~ "select" ~ (" " ~ clause)* ~ EOI }
clause = { "descending" | "distinct" | "limit " ~ ASCII_DIGIT+ }"#;
const FORMATS: &str = r#"
[[format]]
test = "counts"
grammar = "query.pest"
rule = "query"

[[format]]
function = "option"
parameter = "name"
dictionary = "options.dict"
"#;

#[test]
fn a_grammar_and_a_dictionary_work_under_plain_cargo_fuzz() {
    let _alone = exclusive();
    let package = Package::library("hashed", HASHED).with_api();
    package.write(
        "fuzz/unitfuzz.toml",
        FORMATS.replace("\"name\"", "\"title\""),
    );
    package.write("fuzz/options.dict", "first=\"verbose\"\n\"undocumented\"\n");
    package.write("fuzz/query.pest", QUERY.replace("clause =", "part ="));
    package
        .run("unitfuzz gen")
        .exits(101)
        .says("query.pest:1:")
        .says("rule clause is undefined");
    package.write("fuzz/query.pest", QUERY);
    package
        .run("unitfuzz gen")
        .exits(101)
        .says("format 2 of unitfuzz.toml fits no input: those with text or bytes are: name");

    package.write("fuzz/unitfuzz.toml", FORMATS);
    package.run("unitfuzz gen").exits(0);
    for (target, message) in [("api", "secret"), ("lib", "twice")] {
        package
            .run(&format!(
                "cargo fuzz run -s none {target} -- -max_total_time=60"
            ))
            .exits(1)
            .says(message);
    }
}
