//! How a field of an input struct stands in for a literal of some type.

use crate::record::Type;
use crate::shared::wire::Value;
use serde::{Deserialize, Serialize};
use syn::{Expr, Ident, parse_quote};

/// The steps by which an input is given up when the compiler objects.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Freedom {
    #[default]
    AnyLength,
    SameLength,
    /// Borrowed for `'static`.
    Static,
    Literal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub field: Type,
    access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Access {
    Value,
    Borrow,
    Slice,
    Forever,
}

impl Binding {
    pub fn new(literal: &Type, freedom: Freedom) -> Option<Binding> {
        let any_length = freedom != Freedom::SameLength;
        let bytes = |item: &Type| Type::Ref(Box::new(Type::Slice(Box::new(item.clone()))));
        let (field, access) = match literal {
            _ if freedom == Freedom::Literal => return None,
            Type::Ref(inner) => match &**inner {
                Type::Str => (literal.clone(), Access::Value),
                Type::Array(..) if !any_length => ((**inner).clone(), Access::Borrow),
                Type::Slice(item) | Type::Array(item, _) if item.is_byte() => (bytes(item), Access::Value),
                Type::Slice(item) | Type::Array(item, _) => (Type::Vec(item.clone()), Access::Slice),
                other => (other.clone(), Access::Borrow),
            },
            Type::Array(item, _) if any_length => (Type::Vec(item.clone()), Access::Value),
            _ => (literal.clone(), Access::Value),
        };
        field.shape()?;
        match (freedom, &field, access) {
            (Freedom::Static, Type::Ref(_), Access::Value) => Some(Binding { field, access: Access::Forever }),
            (Freedom::Static, ..) => None,
            _ => Some(Binding { field, access }),
        }
    }

    /// Whether the expression for it borrows from the input.
    pub fn borrows(&self) -> bool {
        self.access != Access::Forever && (self.access != Access::Value || self.field.borrows())
    }

    /// The expression that takes the literal's place in a harness.
    pub fn read(&self, name: &Ident) -> Expr {
        match self.access {
            Access::Value if self.field.contains(&|ty| matches!(ty, Type::Vec(_) | Type::String)) => {
                parse_quote!(__input.#name.clone())
            }
            Access::Value => parse_quote!(__input.#name),
            Access::Borrow => parse_quote!(&__input.#name),
            Access::Slice => parse_quote!(__input.#name.as_slice()),
            Access::Forever => parse_quote!(fuzz_rt::forever(__input.#name)),
        }
    }

    /// The expression that takes its place in a plain test.
    pub fn literal(&self, value: &Value) -> Expr {
        let literal = self.field.literal(value);
        match (self.access, parse_quote!(#literal)) {
            (Access::Slice, Expr::MethodCall(syn::ExprMethodCall { receiver: array, .. })) => parse_quote!(&#array[..]),
            (Access::Borrow, literal) => parse_quote!(&#literal),
            (_, literal) => literal,
        }
    }
}

impl Freedom {
    /// The next step down for a literal of this type.
    pub fn reduced(self, literal: &Type, is_about_lifetimes: bool) -> Freedom {
        let is_array = matches!(literal, Type::Array(..))
            || matches!(literal, Type::Ref(inner) if matches!(**inner, Type::Array(..)));
        match self {
            Freedom::AnyLength if is_about_lifetimes => Freedom::Static,
            Freedom::AnyLength if is_array => Freedom::SameLength,
            _ => Freedom::Literal,
        }
    }
}
