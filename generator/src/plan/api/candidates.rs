//! Types that a type parameter might stand for, the most sensible first.

use super::traits::{
    CURSOR, DESERIALIZER, OWNING_ITERATOR, SLICE_ITERATOR, bytes, is_closure_trait,
    is_of_bytes_crate,
};
use super::world::World;
use super::{awkward, typenum};
use crate::model::api::{Api, Borrow, Bound, Impl, Substitution, Ty, last_name};
use quote::ToTokens;
use std::cell::RefCell;
use std::collections::BTreeMap;

const MOST_DEMANDED: usize = 2;

/// A parameter of one of the library's types: its path, and the position among its arguments.
pub type Position = (String, usize);

/// What is known of the arguments that the library's generic types should get.
#[derive(Default)]
pub struct Preferences {
    /// What the tests use.
    tested: BTreeMap<Position, Vec<Ty>>,
    /// The bounds that some of the type's functions have.
    wished: BTreeMap<Position, Vec<Bound>>,
    /// What some of the type's impls are written for.
    demanded: BTreeMap<Position, Vec<Ty>>,
    /// They hold until another type can be made.
    answers: RefCell<BTreeMap<(Position, usize), Vec<Ty>>>,
}

impl Preferences {
    /// `tested_types` are spelt as by `type_name`.
    pub fn new(api: &Api, tested_types: &[String]) -> Preferences {
        let mut preferences = Preferences::default();
        for written in tested_types {
            let ty = syn::parse_str(written).map_or(Ty::Unknown, |ty| lower(api, &ty));
            let Some((path, arguments)) = ty.without_references().as_named() else {
                continue;
            };
            for (position, argument) in arguments.iter().enumerate() {
                if !argument.has(&|part| *part == Ty::Unknown) && *argument != Ty::UNIT {
                    preferences
                        .tested
                        .entry((path.to_owned(), position))
                        .or_default()
                        .push(argument.clone());
                }
            }
        }
        for function in &api.functions {
            let owner = function
                .owner
                .as_ref()
                .and_then(|owner| owner.without_references().as_named());
            let Some((path, arguments)) = owner else {
                continue;
            };
            for (position, argument) in arguments
                .iter()
                .enumerate()
                .filter(|_| function.is_method())
            {
                let demanded = preferences
                    .demanded
                    .entry((path.to_owned(), position))
                    .or_default();
                let is_special = !matches!(argument, Ty::Parameter(_)) && !argument.borrows();
                if is_special && !demanded.contains(argument) {
                    demanded.push(argument.clone());
                }
            }
            for (subject, bound) in &function.generics.predicates {
                if let Some(position) = arguments.iter().position(|argument| argument == subject) {
                    let wished = preferences
                        .wished
                        .entry((path.to_owned(), position))
                        .or_default();
                    if !wished.contains(bound) {
                        wished.push(bound.clone());
                    }
                }
            }
        }
        preferences
    }

    pub fn demanded_at(&self, world: &World, place: &Position) -> Vec<Ty> {
        let all = self.demanded.get(place).into_iter().flatten();
        let mut filled: Vec<Ty> = all.map(|ty| filled(world, ty)).collect();
        filled.retain(|ty| world.awkward.is_none() || ty.has(&awkward::is_awkward));
        filled.truncate(MOST_DEMANDED);
        filled
    }

    /// An instance that is already made comes first, so that all functions meet on one. After
    /// that, the type that lets the most functions be called.
    pub fn at(&self, world: &World, place: &Position) -> Vec<Ty> {
        let mut answers = self.answers.borrow_mut();
        let answer = answers.entry((place.clone(), world.held.len()));
        answer.or_insert_with(|| self.ranked(world, place)).clone()
    }

    fn ranked(&self, world: &World, place: &Position) -> Vec<Ty> {
        let (path, position) = place;
        let instances = world.held.iter().filter_map(|held| held.ty.as_named());
        let own = instances.filter(|(own, _)| own == path);
        let mut made: Vec<Ty> = own
            .filter_map(|(_, arguments)| arguments.get(*position).cloned())
            .collect();

        let declared = world.api.types[path].parameters.get(*position);
        let mut others: Vec<Ty> = declared
            .and_then(|own| own.default.clone())
            .into_iter()
            .collect();
        others.retain(|default| !default.is_generic() && !typenum::is_length(default));
        made.append(&mut others);
        let tested = self.tested.get(place).into_iter().flatten();
        if world.awkward.is_some() {
            let element = world.element();
            others.extend(tested.clone().map(|ty| awkward::with_element(ty, &element)));
        }
        others.extend(tested.cloned());
        if declared.is_some_and(|own| own.constant.is_none()) {
            let wished = self.wished.get(place).map_or(&[][..], Vec::as_slice);
            others.extend(for_bounds(world, wished));
            others.retain(|ty| !ty.is_generic());
            let unmet = |ty: &Ty| {
                wished
                    .iter()
                    .filter(|bound| !world.traits.holds(ty, bound))
                    .count()
            };
            others
                .sort_by_cached_key(|ty| (ty.borrows(), !ty.has(&awkward::is_awkward), unmet(ty)));
        }
        made.extend(others);
        made
    }
}

/// With a choice for each parameter in it.
fn filled(world: &World, ty: &Ty) -> Ty {
    match ty {
        Ty::Parameter(_) => world.element(),
        Ty::Array(item, length) if length.is_generic() => {
            let length = constants(&Ty::primitive("usize")).remove(0);
            Ty::Array(filled(world, item).into(), length.into())
        }
        _ => ty.map(&mut |part| filled(world, part)),
    }
}

/// A test's text becomes a `String`, which borrows nothing.
fn lower(api: &Api, ty: &syn::Type) -> Ty {
    match ty {
        syn::Type::Reference(reference) => match lower(api, &reference.elem) {
            text if text.is_primitive("str") => Ty::named("String", []),
            other => other,
        },
        syn::Type::Tuple(tuple) => {
            Ty::Tuple(tuple.elems.iter().map(|item| lower(api, item)).collect())
        }
        syn::Type::Array(array) => {
            let length = Ty::Constant(array.len.to_token_stream().to_string());
            Ty::Array(lower(api, &array.elem).into(), length.into())
        }
        syn::Type::Path(syn::TypePath { path, .. }) => {
            let name = crate::model::code::last_name(path);
            let is_own = path.segments[0].ident == api.name;
            let own = api
                .types
                .iter()
                .find(|(path, own)| own.is_public && last_name(path) == name);
            let path_of_type = match (name.as_str(), own) {
                (_, Some((path, _))) if is_own => path,
                ("String" | "Vec" | "Option" | "Box", _) => &name,
                _ if path.segments.len() == 1 => return Ty::Primitive(name),
                _ => return Ty::Unknown,
            };
            Ty::named(path_of_type, arguments(api, path))
        }
        _ => Ty::Unknown,
    }
}

/// A large capacity would keep the search from ever filling a value.
fn arguments(api: &Api, path: &syn::Path) -> Vec<Ty> {
    const LARGEST: u64 = 16;
    let Some(syn::PathArguments::AngleBracketed(brackets)) =
        path.segments.last().map(|last| &last.arguments)
    else {
        return Vec::new();
    };
    let lowered = |argument: &syn::GenericArgument| match argument {
        syn::GenericArgument::Type(ty) => Some(lower(api, ty)),
        syn::GenericArgument::Const(value) => {
            Some(match value.to_token_stream().to_string().parse() {
                Ok(number @ 3..=LARGEST) => Ty::Constant(number.to_string()),
                _ => Ty::Unknown,
            })
        }
        _ => None,
    };
    brackets.args.iter().filter_map(lowered).collect()
}

pub fn constants(ty: &Ty) -> Vec<Ty> {
    let values: &[&str] = if ty.is_primitive("bool") {
        &["true", "false"]
    } else {
        &["4", "1", "64"]
    };
    values
        .iter()
        .map(|value| Ty::Constant((*value).to_owned()))
        .collect()
}

fn text() -> Ty {
    Ty::primitive("str").borrowed(Borrow::Shared)
}

/// Some of them may not meet the bounds.
pub fn for_bounds(world: &World, bounds: &[Bound]) -> Vec<Ty> {
    let suggested_by = |bound| suggested_by(world, bound);
    let mut candidates: Vec<Ty> = bounds.iter().flat_map(suggested_by).collect();
    let plain = [
        world.element(),
        Ty::primitive("i32"),
        Ty::named("String", []),
        Ty::primitive("f64"),
        Ty::primitive("usize"),
        Ty::primitive("u8"),
        bytes(),
        text(),
    ];
    let own_traits: Vec<&Bound> = bounds
        .iter()
        .filter(|bound| world.api.traits.contains_key(&bound.path))
        .collect();
    candidates.extend_from_slice(if own_traits.is_empty() {
        &plain
    } else {
        &plain[..1]
    });
    let mut impls: Vec<&Impl> = own_traits
        .iter()
        .flat_map(|bound| world.api.impls_of(&bound.path))
        .filter(|listed| !typenum::is_length(&listed.implementor))
        .collect();
    impls.sort_by_key(|listed| distance_from_handy_length(&listed.implementor));
    for listed in impls {
        if matches!(listed.implementor, Ty::Parameter(_)) {
            let required = listed.generics.predicates.iter();
            candidates.extend(required.flat_map(|(_, bound)| suggested_by(bound)));
        } else if !listed.implementor.is_generic()
            || !listed.implementor.has(&|part| world.api.is_own(part))
        {
            let filled = listed.generics.parameters.iter().map(|parameter| {
                let value = parameter
                    .constant
                    .as_ref()
                    .map_or(world.element(), |ty| constants(ty).remove(0));
                (parameter.name.clone(), value)
            });
            candidates.push(
                listed
                    .implementor
                    .substitute(&filled.collect::<Substitution>()),
            );
        }
    }
    candidates.extend(world.implementors(own_traits.first().map(|bound| bound.path.as_str())));
    candidates.extend(plain);
    candidates
}

/// A trait is often implemented for arrays of each length, from zero up.
fn distance_from_handy_length(ty: &Ty) -> u64 {
    const HANDY: u64 = 6;
    match ty {
        Ty::Array(_, length) => length.label().parse().map_or(0, |own| HANDY.abs_diff(own)),
        _ => 0,
    }
}

/// The types that are made for a trait.
pub fn suggested_by(world: &World, bound: &Bound) -> Vec<Ty> {
    let mut types = Vec::new();
    if world.awkward.is_some() {
        types.extend(awkward::suggested_by(bound, world.element()));
    }
    types.extend(ordinary_for(world, bound));
    types
}

fn ordinary_for(world: &World, bound: &Bound) -> Vec<Ty> {
    let first = bound.types().next().cloned();
    let item = bound.associated("Item").cloned().unwrap_or(world.element());
    let path = |path: &str| vec![Ty::named(path, [])];
    match (bound.name(), first) {
        _ if is_closure_trait(bound) => vec![Ty::Closure(bound.clone().into())],
        _ if typenum::asks_for_length(world.api, bound) => {
            Vec::from_iter(typenum::small_length(world.api))
        }
        ("IntoIterator" | "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator", _) => {
            let owning = if bound.name() == "IntoIterator" {
                "Vec"
            } else {
                OWNING_ITERATOR
            };
            let mut lists = vec![Ty::named(owning, [item.clone()])];
            if let Ty::Ref(Borrow::Shared, lent) = item {
                let iterator = Ty::Named {
                    path: SLICE_ITERATOR.to_owned(),
                    lifetimes: 1,
                    arguments: vec![*lent],
                };
                lists.insert(0, iterator);
            }
            lists
        }
        ("Extend" | "FromIterator", Some(item)) => vec![Ty::named("Vec", [item])],
        ("AsRef" | "AsMut" | "Deref" | "DerefMut", Some(Ty::Slice(item))) => {
            let array = Ty::Array(item.clone(), Ty::Constant("8".to_owned()).into());
            vec![Ty::named("Vec", [*item]), array]
        }
        ("AsRef" | "Deref", Some(other)) => vec![text(), Ty::named("String", []), other],
        ("Into" | "TryInto" | "Borrow" | "BorrowMut" | "From", Some(other)) => vec![other, text()],
        ("RangeBounds", Some(item)) => {
            let end = Ty::named("std::ops::Bound", [item.clone()]);
            vec![
                Ty::Tuple(vec![end.clone(), end]),
                Ty::named("std::ops::Range", [item]),
            ]
        }
        ("Write", _) if bound.path == "std::fmt::Write" => path("String"),
        ("Write" | "AsyncWrite", _) => vec![bytes()],
        ("Read" | "BufRead" | "Seek" | "AsyncRead", _) => vec![Ty::named(CURSOR, [bytes()])],
        ("Buf", _) if is_of_bytes_crate(bound) => vec![Ty::named(CURSOR, [bytes()])],
        ("BufMut" | "IntoBuf", _) if is_of_bytes_crate(bound) => vec![bytes()],
        ("Deserializer", _) => {
            let sources = [
                text(),
                Ty::primitive("u64"),
                Ty::named("Vec", [Ty::primitive("i32")]),
            ];
            sources
                .map(|source| Ty::named(DESERIALIZER, [source]))
                .to_vec()
        }
        ("Serializer", _) => path("serde::ser::Serializer"),
        ("Hasher", _) => path("std::hash::DefaultHasher"),
        ("BuildHasher", _) => path("std::hash::RandomState"),
        ("Error", _) => path("std::io::Error"),
        _ => Vec::new(),
    }
}
