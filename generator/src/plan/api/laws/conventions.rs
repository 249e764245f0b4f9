//! Round trips through text, serde and conversions, and operators against their assigning forms.

use super::{Subject, shared, success};
use crate::model::api::{Bound, Form, Function, Ty};
use crate::model::law::Law;
use crate::plan::api::{Call, Sort};

const OPERATORS: &[(&str, &str)] = &[
    ("Add", "+"),
    ("Sub", "-"),
    ("Mul", "*"),
    ("Div", "/"),
    ("Rem", "%"),
    ("BitAnd", "&"),
    ("BitOr", "|"),
    ("BitXor", "^"),
];

pub fn call(subject: &Subject) -> Option<Call> {
    let owner = &subject.owner;
    if !subject.world.api.is_own(owner) || !subject.implements(owner, &["cmp::PartialEq"]) {
        return None;
    }
    match subject.method() {
        Some(("FromStr", "from_str")) => {
            let ty = subject.world.api.spell(owner)?;
            display(subject, &format!("text.parse::<{ty}>()"))
        }
        Some(("Deserialize", "deserialize")) => serde(subject),
        Some(("Serialize", "serialize")) if !subject.has_written("deserialize") => serde(subject),
        Some(("TryFrom", "try_from")) => conversion(subject),
        Some((name, _)) => assignment(subject, name.strip_suffix("Assign")?),
        None if is_parser(subject) => {
            let path = subject.world.api.spell_owner(owner)?;
            display(subject, &format!("{path}::{}(text)", subject.function.name))
        }
        None => None,
    }
}

/// A constructor from text that can fail, where there is no `FromStr`.
fn is_parser(subject: &Subject) -> bool {
    let function = subject.function;
    let output = subject.concrete(&function.output);
    function.form == Form::Inherent
        && ["parse", "new", "from_str"].contains(&function.name.as_str())
        && matches!(&function.inputs[..], [(_, text)] if *text == shared(&Ty::primitive("str")))
        && output != subject.owner
        && *success(&output).0 == subject.owner
        && !subject.implements(&subject.owner, &["str::FromStr"])
}

/// Anybody can then make a value that no function of the package would.
pub fn has_public_fields(subject: &Subject, ty: &Ty) -> bool {
    let api = subject.world.api;
    let is_field = |own: &Function| {
        let owner = own.owner.as_ref().and_then(Ty::as_named);
        own.form == Form::WriteField && owner.map(|own| own.0) == ty.as_named().map(|own| own.0)
    };
    let mut variants = api
        .definition_of(ty)
        .into_iter()
        .flat_map(|own| &own.variants);
    let holds_such = |(_, field): &(String, Ty)| {
        field.has(&|part| {
            api.definition_of(part)
                .is_some_and(|own| own.is_open && !own.is_enum)
        })
    };
    api.functions.iter().any(is_field) || variants.any(|own| own.fields.iter().any(holds_such))
}

/// Its options are then likely to be no part of its text.
fn has_builder(subject: &Subject) -> bool {
    let builds_it = |own: &Function| {
        let maker = own.owner.as_ref().and_then(Ty::as_named);
        maker.is_some_and(|(path, _)| path.ends_with("Builder"))
            && *success(&own.output).0 == subject.owner
    };
    subject.world.api.functions.iter().any(builds_it)
}

fn display(subject: &Subject, parse: &str) -> Option<Call> {
    let owner = &subject.owner;
    if owner.borrows() || !subject.implements(owner, &["fmt::Display"]) {
        return None;
    }
    let parse = success(&subject.function.output).1(parse);
    let (name, start) = if has_public_fields(subject, owner) || has_builder(subject) {
        ("display_of_parsed", Ty::primitive("str"))
    } else {
        ("display", owner.clone())
    };
    subject.call(Law::Display, name, None, |arguments, function| {
        let start = arguments.value(&shared(&start), "value")?;
        Some(format!("{function}({start}, |text| {parse})"))
    })
}

/// serde has no format of its own, so this needs the package to use serde_json.
fn serde(subject: &Subject) -> Option<Call> {
    let (world, owner) = (subject.world, &subject.owner);
    let traits = ["serde::ser::Serialize", "serde::de::Deserialize"];
    let can_go_both_ways = world.api.dependencies.contains("serde_json")
        && traits.iter().all(|own| world.traits.is(owner, own));
    if !can_go_both_ways || owner.borrows() || has_public_fields(subject, owner) {
        return None;
    }
    subject.call(Law::Serde, "deserialized", None, |arguments, function| {
        let value = arguments.value(&shared(owner), "value")?;
        Some(format!(
            "serde_json::to_value({value}).ok()\
             .map(|json| {function}({value}, serde_json::from_value(json).ok().as_ref()))"
        ))
    })
}

fn conversion(subject: &Subject) -> Option<Call> {
    let (world, owner, other) = (subject.world, &subject.owner, subject.other_type());
    let from_owner = Bound {
        arguments: vec![owner.clone()],
        ..Bound::of("std::convert::From")
    };
    let can_go_both_ways = world.traits.holds(&other, &from_owner) && world.is_clone(owner);
    if !can_go_both_ways || other.borrows() || has_public_fields(subject, owner) {
        return None;
    }
    let other = world.api.spell(&other)?;
    subject.call(
        Law::TryFrom,
        "converted_back",
        subject.view(),
        |arguments, function| {
            let value = arguments.value(&shared(owner), "value")?;
            let there = format!("<{other}>::from(Clone::clone({value}))");
            Some(format!(
                "{function}({value}, std::convert::TryFrom::try_from({there}).ok().as_ref())"
            ))
        },
    )
}

/// Only between two values of one type, since numbers come with hundreds of other forms.
fn assignment(subject: &Subject, name: &str) -> Option<Call> {
    let (world, owner, right) = (subject.world, &subject.owner, subject.other_type());
    let (_, sign) = OPERATORS.iter().find(|(own, _)| *own == name)?;
    if right.without_references() != owner || !world.is_clone(owner) {
        return None;
    }
    let operator = Bound {
        arguments: vec![right.clone()],
        associated: vec![("Output".to_owned(), owner.clone())],
        path: format!("std::ops::{name}"),
    };
    let forms = [(owner.clone(), "left.clone()"), (shared(owner), "left")];
    let (_, left) = forms
        .iter()
        .find(|(ty, _)| world.traits.holds(ty, &operator))?;
    let call = subject.call(Law::Assign, "assignment", None, |arguments, function| {
        let values = [arguments.value(&shared(owner), "a")?, arguments.value(&right, "b")?].join(", ");
        Some(format!(
            "{function}({values}, |left, right| {left} {sign} right, |left, right| *left {sign}= right)"
        ))
    })?;
    Some(Call {
        name: format!("LawOf{name}Assign"),
        sort: Some(Sort::Operator),
        ..call
    })
}
