//! What callers expect, though no trait promises it. `back` is `None` if the way back has failed.

use super::require;
use super::values::has_nan;
use std::fmt::{Display, Write};

fn round_trip<T: PartialEq + ?Sized>(value: &T, back: Option<&T>, law: &'static str, way: &str) {
    let ending = if back.is_some() {
        "gives another value"
    } else {
        "fails"
    };
    require::<T>(
        back == Some(value) || has_nan(&[value]),
        law,
        format_args!("{way} {ending}"),
    );
}

pub fn display<T: Display + PartialEq>(value: &T, parse: impl Fn(&str) -> Option<T>) {
    let mut text = String::new();
    if write!(text, "{value}").is_ok() {
        let law = "what `Display` prints should parse as the same value";
        round_trip(
            value,
            parse(&text).as_ref(),
            law,
            &format!("parsing {text:?}"),
        );
    }
}

pub fn display_of_parsed<T: Display + PartialEq>(text: &str, parse: impl Fn(&str) -> Option<T>) {
    if let Some(value) = parse(text) {
        display(&value, parse);
    }
}

pub fn deserialized<T: PartialEq>(value: &T, back: Option<&T>) {
    round_trip(
        value,
        back,
        "what is serialized should deserialize as the same value",
        "deserializing",
    );
}

pub fn converted_back<T: PartialEq>(value: &T, back: Option<&T>) {
    round_trip(
        value,
        back,
        "`TryFrom` should undo `From`",
        "converting back",
    );
}

pub fn decoded<T: PartialEq + ?Sized>(value: &T, back: Option<&T>) {
    round_trip(
        value,
        back,
        "what is encoded should decode as the same value",
        "decoding",
    );
}

pub fn assignment<T: Clone + PartialEq, R: Clone>(
    left: &T,
    right: R,
    operator: impl Fn(&T, R) -> T,
    assign: impl Fn(&mut T, R),
) {
    let result = operator(left, right.clone());
    let mut assigned = left.clone();
    assign(&mut assigned, right);
    require::<T>(
        assigned == result || has_nan(&[&result]),
        "an operator and its assigning form should agree",
        format_args!("they give different values"),
    );
}
