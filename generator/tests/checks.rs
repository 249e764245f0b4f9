//! Laws, the user's own checks, and invariant methods.

use crate::support::{Package, exclusive};

#[test]
fn a_law_and_a_check_become_findings_whose_reproducers_fail() {
    let _alone = exclusive();
    let package = Package::example("spans");
    let ran = package
        .run("unitfuzz run --time 4s --seed 1 --message-format json")
        .exits(100);
    assert_eq!(
        ran.rows("finding", &["kind", "rank", "file", "function"]),
        [
            "check bug fuzz/checks.rs spans_are_apart",
            "law bug src/lib.rs hash"
        ]
    );
    package
        .run("cargo fuzz run -s none lib -- -max_total_time=60")
        .exits(1)
        .says("the check `spans_are_apart` fails: it returns false");
    for id in ran.rows("finding", &["id"]) {
        package
            .run(&format!("unitfuzz repro {id} --write"))
            .exits(0);
    }
    package
        .run("cargo test --no-fail-fast finding_")
        .exits(101)
        .says("equal values must have equal hashes")
        .says("assertion failed: spans_are_apart(&");
}

const STACK: &str = "
pub struct Stack<T> { items: Vec<T>, length: usize }
pub struct Unused;
impl<T> Stack<T> {
    pub fn new() -> Self { Stack { items: Vec::new(), length: 0 } }
    pub fn push(&mut self, item: T, times: u8) {
        self.items.reserve(usize::from(times) << 10);
        self.items.push(item);
        self.length += 1 + usize::from(times == 7);
    }
    pub fn into_items(self) -> Vec<T> { self.items }
    #[cfg(test)]
    fn assert_valid(&self) { assert_eq!(self.items.len(), self.length) }
}
#[test] fn pushes() {
    let mut stack = Stack::new();
    stack.assert_valid();
    stack.push(1u8, 2);
    assert_eq!(stack.into_items(), [1]);
}";

#[test]
fn checks_that_cannot_work_are_errors_and_invariant_methods_need_no_setting() {
    let _alone = exclusive();
    let package = Package::library("stacked", STACK);
    let checks = |text: &str| {
        package.write("fuzz/checks.rs", text);
        package.run("unitfuzz gen")
    };
    checks("fn short<T>(stack: &stacked::Stack<T>) -> bool { stack.lenth < 9 }")
        .exits(101)
        .says("fuzz/checks.rs does not compile in the target `lib`")
        .says("no field `lenth`");
    checks("\nfn idle(_: &stacked::Unused) {}")
        .exits(101)
        .says("fuzz/checks.rs:2: the check `idle` never runs");
    checks(
        "fn short<T>(stack: &stacked::Stack<T>) -> bool { stack.length < 900 }
         fn frugal(iteration: &fuzz_rt::Iteration) -> bool { iteration.allocated_bytes < 100 << 10 }",
    )
    .exits(0);

    let ran = package
        .run("unitfuzz run --time 2s --seed 1 --message-format json")
        .exits(100);
    let failures = ran.lines("finding").into_iter().map(|own| {
        let start = own["message"].as_str().unwrap().split(':').next().unwrap();
        format!("{} {start}", own["rank"].as_str().unwrap())
    });
    assert_eq!(
        Vec::from_iter(failures),
        [
            "bug the check `frugal` fails",
            "suspect the check `assert_valid` fails"
        ]
    );
}

#[test]
fn the_solver_turns_the_branches_of_a_check() {
    let _alone = exclusive();
    let package = Package::library(
        "metered",
        "pub struct Meter(pub u64);
        pub fn meter(reading: u32) -> Meter { Meter(u64::from(reading) * 7919 % 1_000_003) }
        #[test] fn reads() { let meter = meter(2); assert_eq!(meter.0, 15838); }",
    );
    package.write(
        "fuzz/checks.rs",
        "fn is_not_reserved(meter: &metered::Meter) -> bool { if meter.0 == 424_242 { return false } true }",
    );
    let ran = package
        .run("unitfuzz solve --time 20s --message-format json")
        .exits(100);
    assert_eq!(
        ran.rows("finding", &["kind", "function"]),
        ["check is_not_reserved"]
    );
}

const NARROWED: &str = "
use serde::{Deserialize, Deserializer, Serialize, Serializer};
#[derive(Debug, PartialEq)]
pub struct Port(u32);
impl Port { pub fn new(number: u32) -> Port { Port(number) } }
impl Serialize for Port {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> { to.serialize_u16(self.0 as u16) }
}
impl<'de> Deserialize<'de> for Port {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Port, D::Error> { u32::deserialize(from).map(Port) }
}
#[test] fn prints() { assert_eq!(serde_json::to_string(&Port::new(80)).unwrap(), \"80\"); }";

#[test]
fn a_value_that_serde_does_not_bring_back_is_a_suspect() {
    let _alone = exclusive();
    let package = Package::library("narrowed", NARROWED).with_api();
    let dependencies = "[dependencies]\nserde = \"1\"\n[dev-dependencies]\nserde_json = \"1\"\n";
    package.write("Cargo.toml", package.read("Cargo.toml") + dependencies);
    let ran = package
        .run("unitfuzz run --api --time 1s --seed 1 --message-format json")
        .exits(100);
    assert_eq!(ran.rows("finding", &["kind", "rank"]), ["law suspect"]);
}
