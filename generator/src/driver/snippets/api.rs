//! The rules of docs/api.md. rustdoc reads each snippet, and nothing is compiled.

use super::snippet::read;
use crate::analyze::{self, usage::Usage};
use crate::emit::{ApiTarget, PlainTest, Watching};
use crate::model::api::Api;
use crate::model::config::Config;
use crate::model::shared::report::Trace;
use crate::model::shared::wire::Value;
use crate::plan::Previous;
use crate::plan::api::{self, Adjustments, Library, Plan};
use std::process::Command;

pub struct Planned {
    api: Api,
    pub plan: Plan,
}

/// It stands in for the crate bytes, where a snippet names that.
const BYTES: &str = "pub trait Buf {} pub trait BufMut {}";

fn public_api(source: &str) -> Api {
    let folder = tempfile::tempdir().unwrap();
    fs_err::write(folder.path().join("demo.rs"), source).unwrap();
    let mut rustdoc = Command::new("rustdoc");
    rustdoc.args(["demo.rs", "--edition=2021", "--crate-type=lib"]);
    if source.contains(" bytes::") {
        fs_err::write(folder.path().join("bytes.rs"), BYTES).unwrap();
        let mut rustc = Command::new("rustc");
        rustc.args(["bytes.rs", "--crate-type=lib", "--emit=metadata"]);
        assert!(rustc.current_dir(&folder).status().unwrap().success());
        rustdoc.arg("--extern=bytes=libbytes.rmeta");
    }
    rustdoc
        .args(crate::driver::api::AS_JSON)
        .env("RUSTC_BOOTSTRAP", "1");
    assert!(rustdoc.current_dir(&folder).status().unwrap().success());
    let json = fs_err::read(folder.path().join("doc/demo.json")).unwrap();
    analyze::api::read(
        &serde_json::from_slice(&json).unwrap(),
        Default::default(),
        &str::to_owned,
    )
    .unwrap()
}

fn planned_with(source: &str, tested_types: &[&str], previous: &Previous) -> Planned {
    let api = public_api(source);
    let mut usage = Usage::default();
    usage.types = tested_types.iter().map(|name| (*name).to_owned()).collect();
    let library = Library {
        api: &api,
        index: &read(source, &[]).index,
        usage: &usage,
        config: &Config::default(),
    };
    let plan = api::plan(library, &Adjustments::default(), previous);
    Planned { api, plan }
}

pub fn planned(source: &str) -> Planned {
    planned_with(source, &[], &Previous::default())
}

impl Planned {
    /// The code of each call.
    pub fn calls(&self) -> Vec<String> {
        let calls = self.plan.groups.iter().flat_map(|group| &group.calls);
        calls.map(|call| call.code.fill(&str::to_owned)).collect()
    }

    #[track_caller]
    pub fn assert_calls(&self, code: &str) {
        assert!(
            self.calls().iter().any(|own| own.contains(code)),
            "no `{code}` in {:#?}",
            self.calls()
        );
    }

    fn skipped(&self) -> Vec<String> {
        let skipped = self
            .plan
            .skipped
            .iter()
            .map(|(position, skip)| (&self.api.functions[*position], skip));
        let written = skipped.filter(|(function, _)| function.is_written);
        written
            .map(|(function, skip)| format!("{} {}", function.path, skip.reason.name()))
            .collect()
    }

    fn as_previous(&self) -> Previous {
        let cases = self.plan.cases.iter();
        Previous {
            names: cases
                .clone()
                .map(|case| (case.id, case.name.clone()))
                .collect(),
            layouts: cases
                .map(|case| (case.id, vec![case.shape(&self.plan.groups)]))
                .collect(),
        }
    }
}

const MAP: &str = "
    pub struct Map(u8);
    pub struct Slot<'a>(&'a mut Map);
    pub enum Entry<'a> { Taken(Slot<'a>), Free }
    impl Map {
        pub fn parse(text: &str) -> Result<Map, String> { todo!() }
        pub fn entry(&mut self, key: &String) -> Entry<'_> { todo!() }
        pub fn merge(&mut self, other: Map) {}
    }
    impl Slot<'_> { pub fn remove(self) {} }";

#[test]
fn results_feed_later_calls_and_those_that_borrow_get_calls_of_their_own() {
    let Planned { api, plan } = planned(MAP);
    let (files, _) = ApiTarget {
        api: &api,
        plan: &plan,
    }
    .harness_files(false, Watching::Nothing)
    .unwrap();
    insta::assert_snapshot!(files.into_values().collect::<String>());
}

#[test]
fn a_reproducer_has_the_calls_that_were_made_and_no_others() {
    let Planned { plan, .. } = planned(MAP);
    let groups: Vec<_> = plan.cases[0]
        .groups
        .iter()
        .map(|&group| plan.groups[group].clone())
        .collect();
    let step = |name: &str, fields: Vec<Value>| {
        let has_it = |group: &api::Group| group.calls.iter().position(|call| call.name == name);
        let (group, call) = groups
            .iter()
            .enumerate()
            .find_map(|(at, group)| Some((at, has_it(group)?)))
            .unwrap();
        Value::Variant(
            group,
            Value::Items(vec![Value::Variant(call, Value::Items(fields).into())]).into(),
        )
    };
    let steps = vec![
        step("Parse", vec![Value::Text("a\n".into())]),
        step("Merge", vec![Value::Int(0), Value::Int(0)]),
        step("Remove", vec![]),
        step("Entry", vec![Value::Int(0), Value::Text("k".into())]),
        step("MatchTaken", vec![]),
        step("Remove", vec![]),
    ];
    let made = |name: &str| Trace::Made(name.to_owned());
    let trace = [
        vec![Trace::Starts(0), made("map")],
        vec![Trace::Starts(1), Trace::Uses(0), Trace::Skipped],
        vec![Trace::Starts(2)],
        vec![Trace::Starts(3), Trace::Uses(0), made("entry")],
        vec![Trace::Starts(4), Trace::Within(3), made("slot")],
        vec![Trace::Starts(5), Trace::Within(4)],
    ];
    let test =
        PlainTest::of_api(groups).test("finding", &[Value::Items(steps)], &trace.concat(), None);
    insta::assert_snapshot!(test.unwrap());
}

#[test]
fn items_are_found_through_re_exports_macros_and_hidden_modules() {
    let planned = planned(
        "mod private { pub fn shown(x: u8) {} pub fn unreachable(x: u8) {} }
         pub use private::shown as renamed;
         macro_rules! make { ($name:ident) => { pub fn $name(x: u8) {} } }
         make!(made);
         #[doc(hidden)] pub mod quirks { pub fn odd(x: u8) {} }
         #[doc(hidden)] pub mod __macro_support { pub fn helper(x: u8) {} }",
    );
    assert_eq!(
        planned.calls(),
        ["demo::renamed(x)", "demo::made(x)", "demo::quirks::odd(x)"]
    );
}

#[test]
fn a_type_gets_the_arguments_of_its_tests_or_those_that_suit_most_of_its_functions() {
    let source = "pub struct Bag<T>(T);
        impl<T> Bag<T> { pub fn new(item: T) -> Self { todo!() } }
        pub struct Source<R>(R);
        impl<R> Source<R> { pub fn new(inner: R) -> Self { todo!() } }
        impl<R: std::io::Read> Source<R> { pub fn next(&mut self) {} }";
    let untested = planned(source);
    untested.assert_calls("Bag::<i32>::new");
    untested.assert_calls("Source::<std::io::Cursor<Vec<u8>>>::new");
    planned_with(source, &["demo::Bag<&str>"], &Previous::default())
        .assert_calls("Bag::<String>::new");
}

#[test]
fn a_buffer_of_the_crate_bytes_is_a_cursor_or_a_list() {
    let planned = planned(
        "pub fn decode<B: bytes::Buf>(from: &mut B) {}
         pub fn encode<B: bytes::BufMut>(to: &mut B) {}",
    );
    planned.assert_calls("decode(&mut (std::io::Cursor::new(from)))");
    planned.assert_calls("encode(&mut to_value)");
}

#[test]
fn an_array_that_may_not_fit_on_the_stack_is_left_out() {
    let planned = planned(
        "pub trait Size { fn size(&self) -> usize; }
         impl Size for [u8; 8] { fn size(&self) -> usize { 8 } }
         impl Size for [u8; 1048576] { fn size(&self) -> usize { 0 } }",
    );
    assert_eq!(planned.calls().len(), 1);
    assert_eq!(planned.skipped().len(), 1);
}

#[test]
fn makers_that_need_each_others_results_are_given_up() {
    let makers = |made: &str, taken: &str| {
        let maker = |n| format!("pub fn from{n}(other: {taken}<'a>) -> Self {{ todo!() }}");
        let all: String = (0..16).map(maker).collect();
        format!("pub struct {made}<'a>(&'a u8); impl<'a> {made}<'a> {{ {all} }}")
    };
    let planned = planned(&(makers("Hen", "Egg") + &makers("Egg", "Hen")));
    assert_eq!(planned.skipped().len(), 32);
}

#[test]
fn each_impl_of_a_trait_is_called() {
    let planned = planned(
        "pub trait Size { fn size(&self) -> usize; fn twice(&self) -> usize { 0 } }
         impl Size for u8 { fn size(&self) -> usize { 1 } }
         impl<T: Size> Size for Option<T> { fn size(&self) -> usize { 2 } }
         pub fn default_size<T: Size>() -> usize { 0 }",
    );
    let names: Vec<&str> = planned
        .plan
        .groups
        .iter()
        .flat_map(|group| &group.calls)
        .map(|call| &*call.name)
        .collect();
    for name in ["SizeU8", "SizeOptionU8", "TwiceU8"] {
        assert!(names.contains(&name), "{names:?}");
    }
    planned.assert_calls("default_size::<u8>()");
}

#[test]
fn a_closure_uses_no_more_of_a_buffer_than_there_is() {
    let planned = planned("pub fn fill(writer: impl FnOnce(&mut [u8]) -> usize) {}");
    planned.assert_calls("|buffer|");
    planned.assert_calls("buffer.len().min(");
}

#[test]
fn closures_iterators_writers_and_futures_are_supplied() {
    let planned = planned(
        "pub fn keep(filter: impl FnMut(&u8) -> bool) {}
         pub fn sum<I: Iterator<Item = u16>>(items: I) {}
         pub fn words<I: IntoIterator>(all: I) where I::Item: AsRef<str> {}
         pub fn dump(out: &mut dyn std::io::Write) {}
         pub fn lazy() -> impl Iterator<Item = u8> { 0.. }
         pub async fn later(x: u8) {}",
    );
    assert_eq!(planned.skipped(), [""; 0]);
    planned.assert_calls("move |_|");
    planned.assert_calls("sum(items.into_iter())");
    planned.assert_calls("lazy().take(64).last()");
    planned.assert_calls("Future::poll(Box::pin(demo::later(x))");
}

#[test]
fn what_is_not_called_has_a_reason() {
    let planned = planned(
        "pub struct Token(u8);
         pub trait Plugin {}
         pub unsafe fn raw(x: u8) {}
         pub fn connect(host: &str) { std::net::TcpStream::connect(host); }
         pub fn nap(time: std::time::Duration) { std::thread::sleep(time) }
         pub fn spend(token: Token) {}
         pub fn install<P: Plugin>(plugin: P) {}",
    );
    assert_eq!(
        planned.skipped(),
        [
            "raw unsafe",
            "connect effects",
            "nap waits",
            "spend no-value",
            "install no-type"
        ]
    );
}

#[test]
fn a_new_method_changes_the_meaning_of_no_input() {
    let first = planned(MAP);
    let grown = MAP.replace("impl Map {", "impl Map { pub fn clear(&mut self) {}");
    let second = planned_with(&grown, &[], &first.as_previous());
    assert_eq!(second.plan.cases[0].id, first.plan.cases[0].id);
    let map = &second.plan.groups[second.plan.cases[0].groups[0]];
    let names: Vec<&str> = map.calls.iter().map(|call| &*call.name).collect();
    assert_eq!(names, ["Parse", "Entry", "Merge", "Clear"]);

    let changed = planned_with(
        &MAP.replace("key: &String", "key: u16"),
        &[],
        &first.as_previous(),
    );
    assert_ne!(changed.plan.cases[0].id, first.plan.cases[0].id);
}

#[test]
fn a_constant_may_come_before_a_type() {
    let source = "pub struct Ring<const N: usize, T>([T; N]);
        impl<const N: usize, T> Ring<N, T> { pub fn new() -> Self { todo!() } }";
    planned_with(source, &["demo::Ring<5, u16>"], &Previous::default())
        .assert_calls("Ring::<5, u16>::new");
}

#[test]
fn a_second_value_that_borrows_comes_from_the_first() {
    let planned = planned(
        "pub struct File<'a>(&'a [u8]);
         pub struct Section<'a>(&'a [u8]);
         impl<'a> File<'a> {
             pub fn new(bytes: &'a [u8]) -> File<'a> { File(bytes) }
             pub fn section(&self, index: u8) -> Option<Section<'a>> { None }
         }
         impl<'a> Section<'a> { pub fn size(&self, file: &File<'a>) {} }",
    );
    planned.assert_calls("(demo::File::section(&this, index).unwrap()).size(&this)");
}

#[test]
fn an_iterator_without_a_public_name_gets_calls() {
    let planned = planned(
        "mod list {
             #[derive(Default)] pub struct List(u8);
             #[derive(Clone)] pub struct Items(u8);
             impl Iterator for Items { type Item = u8; fn next(&mut self) -> Option<u8> { None } }
             impl IntoIterator for List {
                 type Item = u8;
                 type IntoIter = Items;
                 fn into_iter(self) -> Items { Items(0) }
             }
         }
         pub use list::List;",
    );
    planned.assert_calls("Iterator::next(items)");
    planned.assert_calls("items.clone()");
}

#[test]
fn positions_that_a_value_may_keep_are_declared() {
    let planned = planned(
        "pub struct Stream(String, usize);
        impl Stream {
            pub fn over(text: &str, part: std::ops::Range<usize>) -> Self { Stream(text.into(), part.start) }
            pub fn advance(&mut self, n: usize) { self.1 += n }
            pub fn insert(&mut self, pos: usize, text: &str) { self.0.insert_str(pos, text) }
            pub fn set_line(&mut self, line: usize) {}
            pub fn skip(&mut self, n: usize) -> Option<()> { None }
        }",
    );
    let calls = planned.plan.groups.iter().flat_map(|group| &group.calls);
    let positions: Vec<_> = calls.flat_map(|call| call.positions.clone()).collect();
    let part = api::Position::Into {
        whole: "text".into(),
        start: "part_start".into(),
        end: "part_end".into(),
    };
    assert_eq!(positions.len(), 3);
    assert!(positions.contains(&api::Position::Length("line".into())));
    assert!(positions.contains(&part) && positions.contains(&api::Position::Cursor("n".into())));
}
