//! The types that inputs can have.

mod named;
mod repeated;

pub use named::{Named, Variant};

use crate::model::code::{identifier, last_name, type_arguments};
use crate::model::shared::wire::{IntType, Shape, Value};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use serde::{Deserialize, Serialize};

pub const MAX_ARRAY: usize = 4096;
pub const MAX_TUPLE: usize = 6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    /// A number, `bool` or `char`, by name.
    Scalar(String),
    Str,
    String,
    Ref(Box<Type>),
    Slice(Box<Type>),
    Array(Box<Type>, usize),
    Vec(Box<Type>),
    Tuple(Vec<Type>),
    Option(Box<Type>),
    Named(Box<Named>),
}

impl Type {
    /// Reads what `std::any::type_name` printed.
    pub fn parse(name: &str) -> Option<Type> {
        Type::of(&syn::parse_str(name).ok()?, &|_| None)
    }

    /// `named` knows the types that are not std's.
    pub fn of(ty: &syn::Type, named: &dyn Fn(&syn::Path) -> Option<Named>) -> Option<Type> {
        let boxed = |inner| Type::of(inner, named).map(Box::new);
        Some(match ty {
            syn::Type::Reference(reference) if reference.mutability.is_none() => {
                Type::Ref(boxed(&reference.elem)?)
            }
            syn::Type::Slice(slice) => Type::Slice(boxed(&slice.elem)?),
            syn::Type::Array(syn::TypeArray { elem, len, .. }) => {
                Type::Array(boxed(elem)?, quote!(#len).to_string().parse().ok()?)
            }
            syn::Type::Tuple(tuple) => Type::Tuple(
                tuple
                    .elems
                    .iter()
                    .map(|item| Type::of(item, named))
                    .collect::<Option<_>>()?,
            ),
            syn::Type::Path(syn::TypePath { path, .. }) => {
                let argument = || boxed(type_arguments(path).next()?);
                let is_std = path.segments.len() == 1
                    || ["std", "core", "alloc"]
                        .iter()
                        .any(|name| path.segments[0].ident == name);
                match last_name(path).as_str() {
                    "str" if is_std => Type::Str,
                    "String" if is_std => Type::String,
                    "Vec" if is_std => Type::Vec(argument()?),
                    "Option" if is_std => Type::Option(argument()?),
                    name if is_std && scalar_shape(name).is_some() => Type::Scalar(name.to_owned()),
                    _ => Type::Named(named(path)?.into()),
                }
            }
            _ => return None,
        })
    }

    pub fn is_byte(&self) -> bool {
        matches!(self, Type::Scalar(name) if name == "u8")
    }

    pub fn is_usize(&self) -> bool {
        matches!(self, Type::Scalar(name) if name == "usize")
    }

    /// Its layout, if a field of an input struct can have this type.
    pub fn shape(&self) -> Option<Shape> {
        Some(match self {
            Type::Scalar(name) => scalar_shape(name)?,
            Type::String => Shape::Text,
            Type::Ref(inner) => match &**inner {
                Type::Str => Shape::Text,
                // Items that are converted would need an owner besides the input.
                Type::Slice(item) if !item.is_converted() => Shape::list_of(item.shape()?),
                _ => return None,
            },
            Type::Vec(item) => Shape::list_of(item.shape()?),
            Type::Array(item, length @ 1..=MAX_ARRAY) => {
                Shape::Array(Box::new(item.shape()?), *length)
            }
            Type::Tuple(items) if (1..=MAX_TUPLE).contains(&items.len()) => {
                Shape::Tuple(items.iter().map(Type::shape).collect::<Option<_>>()?)
            }
            Type::Option(item) => Shape::Option(Box::new(item.shape()?)),
            Type::Named(named) => named.shape()?,
            _ => return None,
        })
    }

    /// Itself, and every type inside it.
    pub fn parts(&self) -> Vec<&Type> {
        let inside: Vec<&Type> = match self {
            Type::Ref(inner)
            | Type::Slice(inner)
            | Type::Array(inner, _)
            | Type::Vec(inner)
            | Type::Option(inner) => {
                vec![inner]
            }
            Type::Tuple(items) => items.iter().collect(),
            Type::Named(named) => named
                .variants
                .iter()
                .flat_map(|variant| &variant.fields)
                .collect(),
            _ => Vec::new(),
        };
        std::iter::once(self)
            .chain(inside.into_iter().flat_map(Type::parts))
            .collect()
    }

    /// The same with the second of each pair wherever it has the first.
    pub fn replacing(&self, pairs: &[(Type, Type)]) -> Type {
        let inner = |ty: &Type| Box::new(ty.replacing(pairs));
        match (pairs.iter().find(|(old, _)| old == self), self) {
            (Some((_, new)), _) => new.clone(),
            (_, Type::Array(item, length)) => Type::Array(inner(item), *length),
            (_, Type::Vec(item)) => Type::Vec(inner(item)),
            (_, Type::Option(item)) => Type::Option(inner(item)),
            (_, Type::Tuple(items)) => {
                Type::Tuple(items.iter().map(|item| item.replacing(pairs)).collect())
            }
            _ => self.clone(),
        }
    }

    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        self.parts().into_iter().any(test)
    }

    /// Whether it has a type of the package in it.
    pub fn is_named(&self) -> bool {
        self.contains(&|ty| matches!(ty, Type::Named(_)))
    }

    /// The item of a slice that an input holds as a `Vec`, and lends. Bytes need no such copy.
    pub fn lent_item(&self) -> Option<&Type> {
        let Type::Ref(inner) = self else { return None };
        match &**inner {
            Type::Slice(item) if !item.is_byte() => Some(item),
            _ => None,
        }
    }

    /// Whether it has such a slice in it.
    pub fn lends(&self) -> bool {
        self.contains(&|ty| ty.lent_item().is_some())
    }

    /// Whether an input holds another type in its place.
    pub fn is_converted(&self) -> bool {
        self.is_named() || self.lends()
    }

    /// Whether the field for it borrows from the fuzzer's bytes.
    pub fn borrows(&self) -> bool {
        self.contains(&|ty| matches!(ty, Type::Ref(_)) && ty.lent_item().is_none())
    }

    /// As a test would write it, for a message.
    pub fn written(&self) -> String {
        match self {
            Type::Scalar(name) => name.clone(),
            Type::Str => "str".to_owned(),
            Type::String => "String".to_owned(),
            Type::Ref(inner) => format!("&{}", inner.written()),
            Type::Slice(item) => format!("[{}]", item.written()),
            Type::Array(item, length) => format!("[{}; {length}]", item.written()),
            Type::Vec(item) => format!("Vec<{}>", item.written()),
            Type::Tuple(items) => format!(
                "({})",
                items
                    .iter()
                    .map(Type::written)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Type::Option(item) => format!("Option<{}>", item.written()),
            Type::Named(named) => named.name.clone(),
        }
    }

    /// As a field's type, borrowing for `'a`.
    pub fn tokens(&self) -> TokenStream {
        if let Some(item) = self.lent_item() {
            return Type::Vec(item.clone().into()).tokens();
        }
        match self {
            Type::Scalar(name) => quote::ToTokens::into_token_stream(format_ident!("{name}")),
            Type::Str => quote!(str),
            Type::String => quote!(String),
            Type::Ref(inner) => [quote!(&'a), inner.tokens()].into_iter().collect(),
            Type::Tuple(items) => tuple(items.iter().map(Type::tokens).collect()),
            Type::Named(named) => {
                let name = identifier(&named.name);
                let lifetime = named.borrows().then(|| quote!(<'a>));
                quote!(types::#name #lifetime)
            }
            Type::Slice(item) | Type::Array(item, _) | Type::Vec(item) | Type::Option(item) => {
                let item = item.tokens();
                match self {
                    Type::Slice(_) => quote!([#item]),
                    Type::Array(_, length) => {
                        let length = Literal::usize_unsuffixed(*length);
                        quote!([#item; #length])
                    }
                    Type::Vec(_) => quote!(Vec<#item>),
                    _ => quote!(Option<#item>),
                }
            }
        }
    }

    /// An expression of this field type that has the value.
    pub fn literal(&self, value: &Value) -> TokenStream {
        if let (Some(item), Value::Items(items)) = (self.lent_item(), value) {
            let array = Type::Array(item.clone().into(), items.len()).literal(value);
            return quote!(&#array[..]);
        }
        let owned = match value {
            Value::Text(text) => repeated::text(text),
            Value::Bytes(bytes) => repeated::bytes(bytes),
            _ => None,
        };
        match (owned, self) {
            (Some(owned), Type::String | Type::Vec(_)) => return owned,
            // Like the literal that it stands for, it has to outlive its statement.
            (Some(owned), _) => return quote!(&*#owned.leak()),
            (None, _) => {}
        }
        let each = |item: &Type, items: &[Value]| {
            items
                .iter()
                .map(|value| item.literal(value))
                .collect::<Vec<_>>()
        };
        match (self, value) {
            (Type::Scalar(name), Value::Int(number)) if name == "u128" => {
                source(&format!("{}_u128", *number as u128))
            }
            (Type::Scalar(name), Value::Int(number)) => source(&format!("{number}_{name}")),
            (Type::Scalar(name), Value::Float(bits)) => {
                let text = if name == "f32" {
                    format!("{:?}", f32::from_bits(*bits as u32))
                } else {
                    format!("{:?}", f64::from_bits(*bits))
                };
                source(&match text.as_str() {
                    "NaN" => format!("{name}::from_bits({bits:#x})"),
                    "inf" => format!("{name}::INFINITY"),
                    "-inf" => format!("{name}::NEG_INFINITY"),
                    _ => format!("{text}_{name}"),
                })
            }
            (_, Value::Bool(flag)) => quote!(#flag),
            (_, Value::Char(character)) => quote!(#character),
            (Type::String, Value::Text(text)) => quote!(#text.to_string()),
            (_, Value::Text(text)) => quote!(#text),
            (_, Value::Bytes(bytes)) => {
                let bytes = Literal::byte_string(bytes);
                if matches!(self, Type::Vec(_)) {
                    quote!(#bytes.to_vec())
                } else {
                    quote!(&#bytes[..])
                }
            }
            (Type::Tuple(types), Value::Items(items)) => tuple(
                types
                    .iter()
                    .zip(items)
                    .map(|(ty, item)| ty.literal(item))
                    .collect(),
            ),
            (Type::Option(item), Value::Items(items)) => each(item, items)
                .pop()
                .map_or(quote!(None), |item| quote!(Some(#item))),
            (Type::Vec(item) | Type::Array(item, _), Value::Items(items)) => {
                let zero = item.shape().map(|shape| item.literal(&shape.zero()));
                let items = each(item, items);
                // An empty array still has to say its type.
                let array = if items.is_empty() {
                    quote!([#zero; 0])
                } else {
                    quote!([#(#items),*])
                };
                match self {
                    // The package's type need not be `Clone`.
                    Type::Vec(_) if self.is_named() => quote!(Vec::from(#array)),
                    Type::Vec(_) => quote!(#array.to_vec()),
                    _ => array,
                }
            }
            (Type::Named(named), Value::Variant(index, fields)) => {
                let variant = &named.variants[*index];
                let values = match &**fields {
                    Value::Items(all) => &all[..],
                    _ => &[],
                };
                let fields = variant.fields.iter().zip(values);
                named.build(variant, fields.map(|(ty, value)| ty.literal(value)))
            }
            _ => unreachable!("{value:?} was not decoded as a {self:?}"),
        }
    }
}

fn source(text: &str) -> TokenStream {
    text.parse().expect("numbers print as valid tokens")
}

fn tuple(items: Vec<TokenStream>) -> TokenStream {
    let comma = (items.len() == 1).then(|| quote!(,));
    quote!((#(#items),* #comma))
}

fn scalar_shape(name: &str) -> Option<Shape> {
    Some(match name {
        "bool" => Shape::Bool,
        "char" => Shape::Char,
        "f32" => Shape::F32,
        "f64" => Shape::F64,
        _ => {
            let bytes = match name.strip_prefix(['i', 'u'])? {
                "size" => 8,
                bits @ ("8" | "16" | "32" | "64" | "128") => bits.parse::<usize>().ok()? / 8,
                _ => return None,
            };
            Shape::Int(IntType {
                bytes,
                signed: name.starts_with('i'),
            })
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_written_with_repeat() {
        let written = |ty, value| {
            Type::parse(ty)
                .unwrap()
                .literal(&value)
                .to_string()
                .replace(' ', "")
        };
        assert_eq!(
            written("&str", Value::Text("[".repeat(5000))),
            r#"&*"[".repeat(5000).leak()"#
        );
        let bytes = Value::Bytes([&b"ab".repeat(900)[..], b"!"].concat());
        assert_eq!(
            written("Vec<u8>", bytes),
            r#"[&b"ab".repeat(900)[..],b"!"].concat()"#
        );
    }

    #[test]
    fn a_slice_inside_a_row_is_held_as_a_vector_and_written_as_a_slice() {
        let row = Type::parse("(bool, &[i8])").unwrap();
        assert_eq!(
            row.tokens().to_string(),
            quote!((bool, Vec<i8>)).to_string()
        );
        assert!(!row.borrows());
        let slice = Value::Items(vec![Value::Int(1), Value::Int(2)]);
        let value = Value::Items(vec![Value::Bool(true), slice]);
        assert_eq!(
            row.literal(&value).to_string().replace(' ', ""),
            "(true,&[1_i8,2_i8][..])"
        );
    }
}
