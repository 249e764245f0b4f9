//! A library's public API: what another crate can name and call.

mod spelling;
mod ty;

pub use spelling::Lifetimes;
pub use ty::{Borrow, Bound, Substitution, Ty, last_name};

use super::Place;
use std::collections::{BTreeMap, BTreeSet};

/// The module of the awkward types, in a harness and in a reproducer.
pub const AWKWARD: &str = "awkward";
/// The module of the laws, in both.
pub const LAWS: &str = "laws";

#[derive(Default)]
pub struct Api {
    /// The name of the library.
    pub name: String,
    /// The crates whose items the generated crate can name, besides std's.
    pub dependencies: BTreeSet<String>,
    /// In the order of the sources.
    pub functions: Vec<Function>,
    /// The library's own, by path.
    pub types: BTreeMap<String, Definition>,
    pub traits: BTreeMap<String, Trait>,
    /// By the path of the trait.
    pub impls: BTreeMap<String, Vec<Impl>>,
}

/// A function, or something else that makes a value from others.
#[derive(Clone)]
pub struct Function {
    /// For people: `Slab::insert`, `quirks::host` or `<Url as FromStr>::from_str`.
    pub path: String,
    pub name: String,
    pub place: Place,
    pub form: Form,
    /// The type of its `impl`.
    pub owner: Option<Ty>,
    /// Those of its `impl` too.
    pub generics: Generics,
    /// The first is called `self` in a method.
    pub inputs: Vec<(String, Ty)>,
    pub output: Ty,
    pub is_unsafe: bool,
    pub is_async: bool,
    /// Its result has a lifetime, and that is not the one for which it borrows `self`.
    pub outlives_receiver: bool,
    /// It, or something on the way to it, is `#[doc(hidden)]`.
    pub is_hidden: bool,
    /// It is a function that somebody wrote, and so is listed.
    pub is_written: bool,
}

#[derive(Clone, PartialEq)]
pub enum Form {
    /// With its path.
    Free(String),
    Inherent,
    OfTrait(Bound),
    /// With its path.
    Constant(String),
    /// A struct or variant, from its fields.
    Literal(Variant),
    /// Takes the fields out of a variant.
    Match(Variant),
    ReadField,
    WriteField,
    /// Takes the items of an iterator.
    Iterate,
}

#[derive(Clone, Default)]
pub struct Generics {
    pub parameters: Vec<Parameter>,
    pub predicates: Vec<(Ty, Bound)>,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub default: Option<Ty>,
    /// The type of a const parameter.
    pub constant: Option<Ty>,
    /// It can be given between the brackets after a function's name.
    pub is_in_turbofish: bool,
}

/// A struct or an enum.
#[derive(Default)]
pub struct Definition {
    pub is_public: bool,
    pub is_enum: bool,
    pub lifetimes: usize,
    pub parameters: Vec<Parameter>,
    /// Those that another crate can build. A struct has one at most.
    pub variants: Vec<Variant>,
    /// Every value can be built from those.
    pub is_open: bool,
    /// For a type that is named only as the iterator of another: that one, and itself there.
    pub iterates: Option<(Ty, Ty)>,
}

#[derive(Clone, PartialEq)]
pub struct Variant {
    pub path: String,
    pub has_field_names: bool,
    pub fields: Vec<(String, Ty)>,
}

pub struct Trait {
    pub is_public: bool,
    pub supertraits: Vec<Bound>,
}

pub struct Impl {
    pub generics: Generics,
    pub implementor: Ty,
    /// With the associated types that it sets.
    pub bound: Bound,
}

impl Api {
    pub fn definition_of(&self, ty: &Ty) -> Option<&Definition> {
        self.types.get(ty.as_named()?.0)
    }

    pub fn is_own(&self, ty: &Ty) -> bool {
        self.definition_of(ty).is_some()
    }

    pub fn impls_of(&self, trait_path: &str) -> &[Impl] {
        self.impls.get(trait_path).map_or(&[], Vec::as_slice)
    }
}

impl Function {
    pub fn is_method(&self) -> bool {
        self.inputs.first().is_some_and(|(name, _)| name == "self")
    }

    pub fn of_trait(&self) -> Option<&Bound> {
        match &self.form {
            Form::OfTrait(bound) => Some(bound),
            _ => None,
        }
    }
}

impl Generics {
    pub fn joined(&self, inner: Generics) -> Generics {
        let mut all = self.clone();
        all.parameters.extend(inner.parameters);
        all.predicates.extend(inner.predicates);
        all
    }
}

impl Definition {
    /// What its parameters stand for in one of its instances.
    pub fn substitution(&self, arguments: &[Ty]) -> Substitution {
        let names = self.parameters.iter().map(|own| own.name.clone());
        names.zip(arguments.iter().cloned()).collect()
    }
}

impl Variant {
    /// An expression or a pattern, with this code for the fields.
    pub fn around(&self, fields: &[String]) -> String {
        let path = &self.path;
        if self.has_field_names {
            let pairs = self.fields.iter().zip(fields);
            let named: Vec<_> = pairs
                .map(|((name, _), code)| format!("{name}: {code}"))
                .collect();
            format!("{path} {{ {} }}", named.join(", "))
        } else if fields.is_empty() {
            path.clone()
        } else {
            format!("{path}({})", fields.join(", "))
        }
    }
}
