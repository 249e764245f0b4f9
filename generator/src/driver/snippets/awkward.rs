//! The rules of docs/memory.md, on snippets that rustdoc reads.

use super::api::planned;
use crate::emit::{PlainTest, templates};
use crate::model::shared::report::{Hook, Trace, Trick};
use crate::model::shared::wire::Value;
use std::process::Command;

const STACK: &str = "
    pub struct Stack<T>(Vec<T>);
    pub struct Drain<'a, T>(&'a mut Stack<T>);
    impl<T> Stack<T> {
        pub fn new() -> Self { Stack(Vec::new()) }
        pub fn push(&mut self, item: T) { self.0.push(item) }
        pub fn add_all(&mut self, items: impl ExactSizeIterator<Item = T>) {}
        pub fn load(&mut self, from: impl std::io::Read) {}
        pub fn drain(&mut self) -> Drain<'_, T> { Drain(self) }
        pub fn top<'a>(&self) -> &'a T { unsafe { &*self.0.as_ptr() } }
        pub fn clear(&mut self) {
            unsafe { std::ptr::drop_in_place(&mut self.0[..]); self.0.set_len(0) }
        }
    }
    impl<T> Drop for Drain<'_, T> { fn drop(&mut self) {} }";

#[test]
fn generic_code_with_unsafe_gets_awkward_types() {
    let planned = planned(STACK);
    for element in ["i32", "awkward::Item", "awkward::Empty", "awkward::Aligned"] {
        planned.assert_calls(&format!("Stack::<{element}>::new"));
    }
    planned.assert_calls("add_all(awkward::Items::new(");
    planned.assert_calls("load(awkward::Reader::new(");
    planned.assert_calls("std::mem::forget(this)");
    planned.assert_calls("let held = owner.top(); drop(owner);");
    assert!(!planned.calls().concat().contains("owner.drain()"));
}

#[test]
fn safe_code_gets_none() {
    let calls = planned(&STACK.replace("unsafe", "")).calls().concat();
    assert!(calls.contains("Stack::<i32>::new") && !calls.contains("awkward"));
}

#[test]
fn a_reference_from_unsafe_code_is_read() {
    let planned = planned(
        "pub fn tail(text: &str) -> &str { unsafe { text.get_unchecked(1..) } }
         pub fn head(text: &str) -> &str { &text[..1] }",
    );
    assert_eq!(
        planned.calls(),
        ["format!(\"{:?}\", demo::tail(text))", "demo::head(text)"]
    );
}

/// With each element, the `drop` of the first item panics in `clear`.
#[test]
fn a_reproducer_spells_out_its_types_and_fails_as_a_plain_test() {
    let plan = planned(STACK).plan;
    let mut tested = Vec::new();
    for case in &plan.cases {
        let groups: Vec<_> = case
            .groups
            .iter()
            .map(|&at| plan.groups[at].clone())
            .collect();
        if !groups[0].is_awkward() {
            continue;
        }
        let step = |name: &str| {
            let calls = &groups[0].calls;
            let call = calls.iter().position(|call| call.name == name).unwrap();
            let fields = vec![Value::Int(0); calls[call].variant().fields.len()];
            let call = Value::Variant(call, Value::Items(fields).into());
            Value::Variant(0, Value::Items(vec![call]).into())
        };
        let values = [Value::Items(["New", "Push", "Clear"].map(step).to_vec())];
        let trick = Trick {
            hook: Hook::Drop,
            nth: 1,
            is_lie: false,
        };
        let trace = [
            vec![Trace::Starts(0), Trace::Made(groups[0].name.clone())],
            vec![Trace::Starts(1), Trace::Uses(0)],
            vec![
                Trace::Starts(2),
                Trace::Uses(0),
                Trace::Trick(trick),
                Trace::Panicked,
            ],
        ];
        let test = PlainTest::of_api(groups).test("finding", &values, &trace.concat(), None);
        tested.push(test.unwrap());
    }
    insta::assert_snapshot!(tested[0]);
    assert_eq!(tested.len(), 3);
    for test in tested {
        assert!(
            printed_by(&test).contains("an element is dropped twice"),
            "{test}"
        );
    }
}

fn printed_by(test: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let source = format!("#[allow(unused)] mod demo {{ {STACK} }}\n{test}");
    fs_err::write(folder.path().join("test.rs"), source).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--test", "test.rs", "--edition=2021", "-Dwarnings"]);
    assert!(rustc.current_dir(&folder).status().unwrap().success());
    let output = Command::new(folder.path().join("test")).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_part_of_the_spelt_out_types_compiles() {
    let template = include_str!("../../../../templates/awkward.rs.j2");
    let hooks = Hook::ALL.map(|(_, name)| name);
    let module = |element: &str| {
        let values = minijinja::context! {
            element,
            traits => ["Borrow", "BufRead", "Clone", "Debug", "Default", "Display", "Eq", "Hash", "Ord", "Seek"],
            names => ["caught", "called", "Items", "Reader", "Text"],
            panicking => hooks,
            lying => hooks,
        };
        let text = templates::environment().render_str(template, values);
        format!(
            "mod with_{} {{ {} }}",
            element.to_lowercase(),
            text.unwrap()
        )
    };
    let modules = ["Item", "Empty", "Aligned"].map(module).concat();
    assert!(printed_by(&modules).contains("running 0 tests"));
}
