//! The contracts of iterators. Most need the same iterator several times: a clone, or else the
//! result of the same call.

use super::{Subject, shared};
use crate::model::api::{LAWS, Ty};
use crate::model::law::Law;
use crate::plan::api::arguments::Arguments;
use crate::plan::api::call::{Access, Call, Code};
use heck::ToUpperCamelCase;

/// A method that has to agree with single steps.
struct Shortcut {
    method: &'static str,
    /// The runtime's function, and its inputs after the iterator.
    law: &'static str,
    inputs: &'static [&'static str],
    /// What follows the iterator, to make the method the one that the law checks.
    adapter: &'static str,
}

const fn shortcut(
    method: &'static str,
    law: &'static str,
    inputs: &'static [&'static str],
    adapter: &'static str,
) -> Shortcut {
    Shortcut {
        method,
        law,
        inputs,
        adapter,
    }
}

const SHORTCUTS: &[Shortcut] = &[
    shortcut("nth", "nth", &["earlier_steps", "nth"], ""),
    shortcut("nth_back", "nth", &["earlier_steps", "nth"], ".rev()"),
    shortcut("fold", "fold", &["earlier_steps"], ""),
    shortcut("rfold", "fold", &["earlier_steps"], ".rev()"),
    shortcut("count", "count", &["earlier_steps"], ""),
    shortcut("last", "last", &["earlier_steps"], ""),
    shortcut("next_back", "both_ends", &["ends"], ""),
];

impl Shortcut {
    fn of(method: &str) -> Option<&'static Shortcut> {
        SHORTCUTS.iter().find(|own| own.method == method)
    }

    fn code(&self, iterator: &str, arguments: &mut Arguments) -> Option<String> {
        let inputs = self.inputs.iter().map(|name| arguments.scalar("u8", name));
        let inputs = inputs.collect::<Option<Vec<_>>>()?.join(", ");
        let Shortcut { law, adapter, .. } = self;
        Some(format!("{LAWS}::{law}(|| ({iterator}){adapter}, {inputs})"))
    }
}

fn has_comparable_items(subject: &Subject, iterator: &Ty) -> bool {
    subject.world.traits.item_of(iterator).is_some_and(|item| {
        let is_error = |part: &Ty| matches!(part.as_named(), Some(("std::io::Error", _)));
        !item.has(&is_error) && subject.implements(&item, &["cmp::PartialEq"])
    })
}

/// For a method of an iterator.
pub fn of_method(subject: &Subject) -> Vec<Call> {
    let Some(("Iterator" | "DoubleEndedIterator" | "ExactSizeIterator", method)) = subject.method()
    else {
        return Vec::new();
    };
    let (iterator, view) = (&subject.owner, subject.view());
    let is_exact = subject.implements(iterator, &["iter::ExactSizeIterator"]);
    let has_hint = subject.has_written("size_hint");
    let (name, has_ends) = match method {
        "size_hint" if is_exact => (Some("exact_size"), false),
        "size_hint" => (Some("size_hint"), false),
        "next" if is_exact && !has_hint => (Some("exact_size"), false),
        "next_back" if has_hint => (Some("size_hint_at_both_ends"), true),
        _ => (None, false),
    };
    let of_size = name.and_then(|name| {
        subject.call(Law::Iterator, name, view, |arguments, function| {
            let mut values = vec![arguments.value(iterator, "self")?];
            values.extend(has_ends.then(|| arguments.scalar("u8", "ends")).flatten());
            Some(format!("{function}({})", values.join(", ")))
        })
    });
    let can_compare = subject.world.is_clone(iterator) && has_comparable_items(subject, iterator);
    let of_clones = Shortcut::of(method)
        .filter(|_| can_compare)
        .and_then(|shortcut| {
            subject.call(Law::Iterator, method, view, |arguments, _| {
                let original = arguments.value(&shared(iterator), "self")?;
                shortcut.code(&format!("Clone::clone({original})"), arguments)
            })
        });
    of_size.into_iter().chain(of_clones).collect()
}

/// For a function that makes an iterator which has no clones.
pub fn of_maker(subject: &Subject, plain: &[Call]) -> Vec<Call> {
    let world = subject.world;
    let iterator = subject.concrete(&subject.function.output);
    if !world.api.is_own(&iterator)
        || world.is_clone(&iterator)
        || !has_comparable_items(subject, &iterator)
    {
        return Vec::new();
    }
    let Some(maker) = plain.first().and_then(|call| repeatable(subject, call)) else {
        return Vec::new();
    };
    let call = |method: &crate::model::api::Function| {
        let mut arguments = Arguments::new(world, None);
        let shortcut = Shortcut::of(&method.name)?;
        let mut call = Call {
            name: format!("law of {} of {}", method.name, maker.name).to_upper_camel_case(),
            path: method.path.clone(),
            place: method.place.clone(),
            key: format!("{} of {}", method.name, maker.key),
            code: Code(shortcut.code(&maker.code.0, &mut arguments)?),
            law: Some(Law::Iterator),
            ..maker.clone()
        };
        call.inputs.extend(arguments.inputs);
        Some(call)
    };
    subject.written_for(&iterator).filter_map(call).collect()
}

/// The call without its products, and with a clone for each value that it would use up.
fn repeatable(subject: &Subject, call: &Call) -> Option<Call> {
    let mut call = Call {
        arms: Vec::new(),
        ..call.clone()
    };
    if call.view.is_some() || call.code.0.contains("&mut ") || !call.locals.is_empty() {
        return None;
    }
    for pick in call
        .picks
        .iter_mut()
        .filter(|own| own.access != Access::Shared)
    {
        let ty = subject.world.type_named(&pick.pool)?;
        if pick.access == Access::Exclusive || !subject.world.is_clone(&ty) {
            return None;
        }
        call.code = call
            .code
            .with(&pick.name, &format!("Clone::clone(${})", pick.name));
        pick.access = Access::Shared;
        pick.is_receiver = false;
    }
    Some(call)
}
