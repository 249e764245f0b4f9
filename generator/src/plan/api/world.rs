//! What is known while calls are sought: the API, and the types that calls so far can make.

use super::Adjustments;
use super::awkward::Element;
use super::traits::Traits;
use crate::analyze::sources::Index;
use crate::model::api::{Api, Borrow, Definition, Form, Function, Ty, last_name};
use crate::model::code::identifier;
use crate::model::config::Config;
use crate::model::text::unique;
use crate::model::types::{MAX_ARRAY, Named, Type, Variant};
use heck::{ToSnakeCase, ToUpperCamelCase};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// The harness's own variables.
pub const RESERVED: &[&str] = &["call", "scope", "steps", "this", "values"];
const MOST_NESTED_DATA: usize = 5;
const MOST_CANDIDATES: usize = 24;
const MOST_VARIANTS: usize = 256;

pub struct World<'a> {
    pub api: &'a Api,
    pub index: &'a Index,
    pub config: &'a Config,
    pub adjustments: &'a Adjustments,
    pub traits: Traits<'a>,
    /// The element, where the calls are those with awkward types.
    pub awkward: Option<Element>,
    /// In the order that they were found.
    pub held: Vec<Held>,
    /// A reference to a type that nothing makes is a view of its own.
    pub holds_references: bool,
    /// The paths of the types that some function takes.
    pub wanted: BTreeSet<&'a str>,
    /// The paths of the types that have methods which change them.
    stateful: BTreeSet<&'a str>,
    /// The paths of the types that the library's functions return, and whose public fields hold
    /// positions. Made-up ones would fit nothing.
    computed: BTreeSet<&'a str>,
    names: RefCell<Names>,
    /// By the path of a trait: how many of the held types were examined, and those that have it.
    implementors: RefCell<BTreeMap<String, (usize, Vec<Ty>)>>,
}

/// A type whose values are kept for later calls: in a pool, or as a view if it borrows.
#[derive(Clone)]
pub struct Held {
    pub name: String,
    pub ty: Ty,
    /// How many calls it takes at least to make one.
    pub distance: usize,
    /// Positions among its lifetimes, of which the first lasts as long as the second at least.
    pub outlives: BTreeSet<(usize, usize)>,
}

#[derive(Default)]
struct Names {
    of_type: BTreeMap<Ty, String>,
    taken: BTreeSet<String>,
}

impl<'a> World<'a> {
    pub fn new(
        api: &'a Api,
        index: &'a Index,
        config: &'a Config,
        adjustments: &'a Adjustments,
        awkward: Option<Element>,
    ) -> Self {
        let mut wanted = BTreeSet::new();
        let mut stateful = BTreeSet::new();
        for function in &api.functions {
            let mut pending: Vec<&Ty> = function.inputs.iter().map(|(_, ty)| ty).collect();
            while let Some(ty) = pending.pop() {
                wanted.extend(ty.as_named().map(|(path, _)| path));
                pending.extend(ty.parts());
            }
            if let Some((_, Ty::Ref(Borrow::Mutable, owner))) = function.inputs.first()
                && function.is_method()
                && function.form != Form::WriteField
            {
                stateful.extend(owner.as_named().map(|(path, _)| path));
            }
        }
        World {
            api,
            index,
            config,
            adjustments,
            traits: Traits::new(api),
            awkward,
            held: Vec::new(),
            holds_references: false,
            wanted,
            stateful,
            computed: computed_types(api),
            names: RefCell::default(),
            implementors: RefCell::default(),
        }
    }

    /// What a type parameter stands for if any type will do.
    pub fn element(&self) -> Ty {
        self.awkward.map_or(Ty::primitive("i32"), Element::ty)
    }

    pub fn prefix(&self) -> &'static str {
        self.awkward.map_or("", Element::prefix)
    }

    pub fn find(&self, ty: &Ty) -> Option<&Held> {
        self.held.iter().find(|held| held.ty == *ty)
    }

    pub fn pool_of(&self, ty: &Ty) -> Option<&Held> {
        self.find(ty).filter(|held| !held.ty.borrows())
    }

    /// The types that can be made, and references to them, that implement a trait. Without a trait,
    /// the first few that borrow nothing.
    pub fn implementors(&self, trait_path: Option<&str>) -> Vec<Ty> {
        let Some(trait_path) = trait_path else {
            let owned = self.held.iter().filter(|held| !held.ty.borrows());
            return owned
                .take(MOST_CANDIDATES)
                .map(|held| held.ty.clone())
                .collect();
        };
        let mut known = self.implementors.borrow_mut();
        let (examined, found) = known.entry(trait_path.to_owned()).or_default();
        for held in self.held.iter().skip(*examined) {
            let borrowed =
                [Borrow::Shared, Borrow::Mutable].map(|borrow| held.ty.clone().borrowed(borrow));
            let forms = [held.ty.clone()].into_iter().chain(borrowed);
            found.extend(forms.filter(|ty| self.traits.is(ty, trait_path)).take(2));
        }
        *examined = self.held.len();
        found.iter().take(MOST_CANDIDATES).cloned().collect()
    }

    pub fn may_make_up(&self, ty: &Ty) -> bool {
        ty.as_named()
            .is_none_or(|(path, _)| !self.computed.contains(path))
    }

    pub fn is_clone(&self, ty: &Ty) -> bool {
        self.traits.is(ty, "std::clone::Clone")
    }

    pub fn is_copy(&self, ty: &Ty) -> bool {
        self.traits.is(ty, "std::marker::Copy")
    }

    /// A name in snake case that no other type has. The first instance of a type gets the plain one.
    pub fn name_of(&self, ty: &Ty) -> String {
        let names = &mut *self.names.borrow_mut();
        if let Some(name) = names.of_type.get(ty) {
            return name.clone();
        }
        let mut words = match ty.as_named() {
            Some((path, _)) => self.words_for(path),
            None => ty.label(),
        };
        words.insert_str(0, self.prefix());
        let plain = words.to_snake_case();
        if let Some((first, _)) = names.of_type.iter().find(|(_, name)| **name == plain) {
            let differing = ty
                .parts()
                .into_iter()
                .zip(first.parts())
                .filter(|(own, other)| own != other);
            words.extend(
                differing
                    .take(2)
                    .map(|(own, _)| format!(" {}", own.label())),
            );
        }
        let mut name = words.to_snake_case();
        if RESERVED.contains(&name.as_str()) || identifier(&name) != name {
            name += "_value";
        }
        let name = unique(&name, "_", &mut names.taken);
        names.of_type.insert(ty.clone(), name.clone());
        name
    }

    pub fn type_named(&self, name: &str) -> Option<Ty> {
        let names = self.names.borrow();
        let (ty, _) = names.of_type.iter().find(|(_, own)| *own == name)?;
        Some(ty.clone())
    }

    /// With its module, where another type has the same name.
    fn words_for(&self, path: &str) -> String {
        let name = last_name(path);
        let mut namesakes = self
            .api
            .types
            .iter()
            .filter(|(other, own)| own.is_public && last_name(other) == name);
        match path.split_once("::") {
            Some((_, in_crate)) if namesakes.any(|(other, _)| other != path) => in_crate.to_owned(),
            _ => name.to_owned(),
        }
    }

    /// The type of an input that can hold any value of this one.
    pub fn data_type(&self, ty: &Ty) -> Option<Type> {
        self.nested_data(ty, 0)
            .filter(|data| data.shape().is_some())
    }

    fn nested_data(&self, ty: &Ty, depth: usize) -> Option<Type> {
        let inner = |ty: &Ty| self.nested_data(ty, depth + 1);
        let boxed = |ty: &Ty| inner(ty).map(Box::new);
        if depth > MOST_NESTED_DATA || self.adjustments.broken_types.contains(ty) {
            return None;
        }
        Some(match (ty, ty.as_named()) {
            (Ty::Primitive(name), _) if name == "str" => Type::Str,
            (Ty::Primitive(name), _) => Type::Scalar(name.clone()),
            (Ty::Ref(Borrow::Shared, to), _) => Type::Ref(boxed(to)?),
            (Ty::Slice(item), _) => Type::Slice(boxed(item)?),
            (Ty::Array(item, length), _) => {
                let Ty::Constant(length) = &**length else {
                    return None;
                };
                Type::Array(
                    boxed(item)?,
                    length.parse().ok().filter(|length| *length <= MAX_ARRAY)?,
                )
            }
            (Ty::Tuple(items), _) => Type::Tuple(items.iter().map(inner).collect::<Option<_>>()?),
            (_, Some(("String", _))) => Type::String,
            (_, Some(("Vec", [item]))) => Type::Vec(boxed(item)?),
            (_, Some(("Option", [item]))) => Type::Option(boxed(item)?),
            (_, Some((path, []))) if !self.stateful.contains(path) && self.may_make_up(ty) => {
                Type::Named(
                    self.stand_in(path, self.api.types.get(path)?, depth)?
                        .into(),
                )
            }
            _ => return None,
        })
    }

    fn stand_in(&self, path: &str, definition: &Definition, depth: usize) -> Option<Named> {
        if !definition.is_open
            || definition.lifetimes > 0
            || definition.variants.len() > MOST_VARIANTS
        {
            return None;
        }
        let mut variants = Vec::new();
        for variant in &definition.variants {
            let fields = variant
                .fields
                .iter()
                .map(|(_, ty)| self.nested_data(ty, depth + 1));
            let names = variant
                .fields
                .iter()
                .map(|(name, _)| name.trim_start_matches("r#").to_owned());
            variants.push(Variant {
                name: last_name(&variant.path).trim_start_matches("r#").to_owned(),
                field_names: variant.has_field_names.then(|| names.collect()),
                fields: fields.collect::<Option<_>>()?,
                bounds: Vec::new(),
            });
        }
        Some(Named {
            name: format!("Any{}", self.words_for(path).to_upper_camel_case()),
            path: path.to_owned(),
            is_enum: definition.is_enum,
            has_lifetime: false,
            variants,
        })
    }
}

fn computed_types(api: &Api) -> BTreeSet<&str> {
    let is_computed = |path: &str, definition: &Definition| {
        let is_it = |ty: &Ty| ty.as_named().is_some_and(|(own, _)| own == path);
        let mut fields = definition
            .variants
            .iter()
            .flat_map(|variant| &variant.fields);
        let is_error = api
            .impls_of("std::error::Error")
            .iter()
            .any(|own| is_it(&own.implementor));
        let returns_it = |function: &&Function| function.is_written && function.output.has(&is_it);
        let is_of_other_type = |function: &Function| !function.owner.as_ref().is_some_and(is_it);
        fields.any(|(_, ty)| ty.has(&|part| part.is_primitive("usize")))
            && !is_error
            && api
                .functions
                .iter()
                .filter(returns_it)
                .any(is_of_other_type)
    };
    let computed = api
        .types
        .iter()
        .filter(|(path, definition)| is_computed(path, definition));
    computed.map(|(path, _)| path.as_str()).collect()
}
