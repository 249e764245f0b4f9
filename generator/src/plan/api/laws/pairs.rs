//! Two functions whose names say that one undoes the other, and whose types allow that.

use super::conventions::has_public_fields;
use super::{Subject, shared, success};
use crate::model::api::{Borrow, Form, Function, Ty};
use crate::model::law::Law;
use crate::plan::api::{Call, effects};
use heck::ToUpperCamelCase;

/// A word of the function that undoes, and the words that the other may have in its place.
const OPPOSITES: &[(&str, &[&str])] = &[
    ("decode", &["encode"]),
    ("decompress", &["compress"]),
    ("deserialize", &["serialize"]),
    ("from", &["to", "into"]),
    ("inflate", &["deflate"]),
    ("unescape", &["escape"]),
    ("unpack", &["pack"]),
    ("unquote", &["quote"]),
];

/// The call belongs to the function that undoes.
pub fn call(subject: &Subject) -> Option<Call> {
    let decoder = subject.function;
    let names = opposite_names(&decoder.name);
    let is_beside = |other: &&Function| {
        let (before, _) = decoder
            .path
            .split_at(decoder.path.len() - decoder.name.len());
        other
            .path
            .strip_prefix(before)
            .is_some_and(|rest| names.iter().any(|own| own == rest))
    };
    let world = subject.world;
    let encoder = world.api.functions.iter().find(is_beside)?;
    let ([(_, given)], [(_, read)]) = (&encoder.inputs[..], &decoder.inputs[..]) else {
        return None;
    };
    if encoder.is_async || effects::refusal(world.index, world.config, encoder).is_some() {
        return None;
    }
    let outputs = [encoder, decoder].map(|own| subject.concrete(&own.output));
    let [(encoded, encoding), (decoded, decoding)] = outputs.each_ref().map(success);
    let original = contents(decoded);
    if !subject.implements(&original, &["cmp::PartialEq"]) || has_public_fields(subject, &original)
    {
        return None;
    }
    let (encode, decode) = (path_of(subject, encoder)?, path_of(subject, decoder)?);
    let call = subject.call(Law::Pairs, "decoded", None, |arguments, function| {
        let value = arguments.value(&shared(&original), "value")?;
        let given = passing(subject, encoder, given, &original, &value)?;
        let lent = if contents(encoded) == *encoded {
            "&encoded"
        } else {
            "&encoded[..]"
        };
        let read = passing(subject, decoder, read, &contents(encoded), lent)?;
        let (there, back) = (
            encoding(&format!("{encode}({given})")),
            decoding(&format!("{decode}({read})")),
        );
        let lending = if original == *decoded {
            "as_ref"
        } else {
            "as_deref"
        };
        Some(format!(
            "{there}.map(|encoded| {function}({value}, {back}.{lending}()))"
        ))
    })?;
    Some(Call {
        name: format!("law of {}", decoder.name).to_upper_camel_case(),
        ..call
    })
}

fn opposite_names(name: &str) -> Vec<String> {
    let words = Vec::from_iter(name.split('_'));
    let mut names = Vec::new();
    for (word, opposites) in OPPOSITES {
        // Only a name such as `from_bytes` says what it converts.
        if let Some(at) = words.iter().position(|own| own == word)
            && name != "from"
        {
            let replaced = |opposite| {
                [&words[..at], &[opposite], &words[at + 1..]]
                    .concat()
                    .join("_")
            };
            names.extend(opposites.iter().copied().map(replaced));
        }
    }
    names
}

/// `str` or `[u8]` for what holds those, and else the type itself.
fn contents(ty: &Ty) -> Ty {
    match ty.without_references().as_named() {
        Some(("String", _)) => Ty::primitive("str"),
        Some(("Vec", [item, ..])) => item.clone().slice(),
        Some(("std::borrow::Cow", [inner])) => inner.clone(),
        _ => ty.without_references().clone(),
    }
}

fn path_of(subject: &Subject, function: &Function) -> Option<String> {
    match &function.form {
        Form::Free(path) => Some(path.clone()),
        Form::Inherent => {
            let owner = subject.world.api.spell_owner(&subject.owner)?;
            Some(format!("{owner}::{}", function.name))
        }
        _ => None,
    }
}

/// The argument for a parameter, from code that lends a value of the type `lent`.
fn passing(
    subject: &Subject,
    function: &Function,
    parameter: &Ty,
    lent: &Ty,
    code: &str,
) -> Option<String> {
    let bytes = Ty::primitive("u8").slice();
    let is_text = lent.is_primitive("str");
    let takes_reference = function.generics.predicates.iter().any(|(ty, bound)| {
        let fits = |target: &Ty| target == lent || (is_text && *target == bytes);
        ty == parameter.without_references()
            && bound.name() == "AsRef"
            && bound.arguments.iter().all(fits)
    });
    match subject.concrete(parameter) {
        _ if takes_reference => Some(code.to_owned()),
        Ty::Ref(Borrow::Shared, to) if *to == *lent => Some(code.to_owned()),
        Ty::Ref(Borrow::Shared, to) if *to == bytes && is_text => {
            Some(format!("({code}).as_bytes()"))
        }
        Ty::Ref(..) => None,
        owned if contents(&owned) == *lent && subject.world.is_clone(&owned) => {
            Some(format!("ToOwned::to_owned({code})"))
        }
        _ => None,
    }
}
