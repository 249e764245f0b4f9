//! The user's grammars and dictionaries as tables, and the places that have them.

use crate::model::format::Format;
use crate::model::shared::grammar::Node;
use crate::plan::formats::TextInput;
use minijinja::{Value, context};
use proc_macro2::Literal;
use std::collections::BTreeSet;

pub const FILE: &str = "formats.rs";

fn name(index: usize) -> String {
    format!("FORMAT_{}", index + 1)
}

pub fn tables(formats: &[Format]) -> Value {
    let table = |(index, format): (usize, &Format)| {
        context! {
            name => name(index),
            nodes => Vec::from_iter(format.nodes.iter().map(code)),
            words => Vec::from_iter(format.words.iter().map(|word| Literal::byte_string(word).to_string())),
        }
    };
    context!(formats => Vec::from_iter(formats.iter().enumerate().map(table)))
}

fn code(node: &Node) -> String {
    match node {
        Node::Chars(ranges) => format!("Chars(&{ranges:?})"),
        Node::All(parts) => format!("All(&{parts:?})"),
        Node::FirstOf(choices) => format!("FirstOf(&{choices:?})"),
        _ => format!("{node:?}"),
    }
}

/// Each format that some of a target's inputs have, with their cases, routes and names.
pub fn places(formats: &[Format], inputs: &[TextInput]) -> Vec<Value> {
    let of_format = |(index, format): (usize, &Format)| {
        let own = inputs.iter().filter(|input| input.has(format));
        let places = BTreeSet::from_iter(
            own.map(|own| (own.case.to_string(), format!("{:?}", own.route), own.name)),
        );
        (!places.is_empty()).then(|| Value::from_serialize((name(index), places)))
    };
    Vec::from_iter(formats.iter().enumerate().filter_map(of_format))
}
