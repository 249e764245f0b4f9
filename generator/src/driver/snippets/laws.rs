//! The rules of docs/laws.md.

use super::api::planned;

/// The code of each call that checks a law.
fn laws(source: &str) -> Vec<String> {
    let mut calls = planned(source).calls();
    calls.retain(|code| code.contains("laws::"));
    calls.sort();
    calls
}

#[test]
fn derived_impls_have_no_laws() {
    let source =
        "#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)] pub struct Id(u8);
        impl Id { pub fn bump(&mut self) {} }";
    assert_eq!(laws(source), [""; 0]);
}

#[test]
fn a_written_impl_is_held_against_the_derived_ones() {
    let source = "#[derive(Default, Eq, PartialOrd, Hash)] pub struct Id(u8);
        impl PartialEq for Id { fn eq(&self, _: &Id) -> bool { true } }
        impl PartialEq<u8> for Id { fn eq(&self, _: &u8) -> bool { true } }";
    assert_eq!(
        laws(source),
        [
            "laws::equality(a, b, c)",
            "laws::hash(a, b)",
            "laws::partial_order(a, b, c)"
        ]
    );
}

#[test]
fn an_iterator_without_clones_is_made_again() {
    let source = "#[derive(Default)] pub struct List(u8);
        pub struct Iter<'a>(&'a List);
        impl List { pub fn iter(&self) -> Iter<'_> { Iter(self) } }
        impl Iterator for Iter<'_> {
            type Item = u8;
            fn next(&mut self) -> Option<u8> { None }
            fn size_hint(&self) -> (usize, Option<usize>) { (0, None) }
            fn count(self) -> usize { 0 }
        }";
    assert_eq!(
        laws(source),
        [
            "laws::count(|| (list.iter()), earlier_steps)",
            "laws::size_hint(this)"
        ]
    );
}

#[test]
fn a_type_with_public_fields_is_printed_only_after_parsing() {
    let source = "#[derive(PartialEq)] pub struct Date { pub month: u8 }
        impl std::str::FromStr for Date { type Err = (); fn from_str(_: &str) -> Result<Date, ()> { Err(()) } }
        impl std::fmt::Display for Date { fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result { Ok(()) } }";
    assert_eq!(
        laws(source),
        ["laws::display_of_parsed(value, |text| text.parse::<demo::Date>().ok())"]
    );
}

#[test]
fn so_is_one_that_a_builder_gives_options() {
    let source = "#[derive(PartialEq)] pub struct Rule(bool);
        #[derive(Default)] pub struct RuleBuilder(bool);
        impl RuleBuilder { pub fn build(&self) -> Rule { Rule(self.0) } }
        impl Rule { pub fn new(_: &str) -> Option<Rule> { None } }
        impl std::fmt::Display for Rule { fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result { Ok(()) } }";
    assert_eq!(
        laws(source),
        ["laws::display_of_parsed(value, |text| demo::Rule::new(text))"]
    );
}

#[test]
fn a_pair_needs_types_that_fit() {
    let source = "pub fn encode(bytes: impl AsRef<[u8]>) -> String { todo!() }
        pub fn decode(text: &str) -> Result<Vec<u8>, ()> { todo!() }
        pub fn pack(number: u32) -> String { todo!() }
        pub fn unpack(text: &str) -> u64 { todo!() }";
    assert_eq!(
        laws(source),
        [
            "Some(demo::encode(value)).map(|encoded| laws::decoded(value, demo::decode(&encoded[..]).ok().as_deref()))"
        ]
    );
}

#[test]
fn operators_and_conversions_are_held_against_their_other_forms() {
    let source = "#[derive(Clone, Default, PartialEq)] pub struct Sum(u8);
        impl std::ops::Add for Sum { type Output = Sum; fn add(self, _: Sum) -> Sum { self } }
        impl std::ops::AddAssign for Sum { fn add_assign(&mut self, _: Sum) {} }
        impl From<Sum> for u32 { fn from(_: Sum) -> u32 { 0 } }
        impl TryFrom<u32> for Sum { type Error = (); fn try_from(_: u32) -> Result<Sum, ()> { Err(()) } }";
    assert_eq!(
        laws(source),
        [
            "laws::assignment(a, b, |left, right| left.clone() + right, |left, right| *left += right)",
            "laws::converted_back(value, std::convert::TryFrom::try_from(<u32>::from(Clone::clone(value))).ok().as_ref())"
        ]
    );
}
