//! What tests of a framework refer to by name, wherever in the crate it is declared.

use crate::syntax::{has_attribute, last_name, map_words, type_arguments, words};
use quote::ToTokens;
use std::collections::HashMap;
use syn::{Expr, ImplItem, Item, ItemFn, Stmt};

#[derive(Clone, Default)]
pub struct Declarations {
    /// rstest's fixtures and templates.
    functions: HashMap<String, ItemFn>,
    /// By the function that returns it, or the type whose `Arbitrary` it is, with that type's parameters.
    strategies: HashMap<String, (Vec<String>, Expr)>,
}

fn only_expression(block: &syn::Block) -> Option<Expr> {
    if let [Stmt::Expr(only, None)] = &block.stmts[..] { Some(only.clone()) } else { None }
}

impl Declarations {
    pub fn add(&mut self, item: &Item) {
        match item {
            Item::Fn(function) if ["fixture", "template"].iter().any(|mark| has_attribute(&function.attrs, mark)) => {
                self.functions.insert(function.sig.ident.to_string(), function.clone());
            }
            Item::Fn(function)
                if function.sig.inputs.is_empty()
                    && words(&function.sig.output).iter().any(|word| word.ends_with("Strategy")) =>
            {
                self.strategies.extend(
                    only_expression(&function.block).map(|body| (function.sig.ident.to_string(), (Vec::new(), body))),
                );
            }
            Item::Impl(block) => {
                let syn::Type::Path(ty) = &*block.self_ty else { return };
                let body = block.items.iter().find_map(|member| match member {
                    ImplItem::Fn(method) if method.sig.ident == "arbitrary_with" => only_expression(&method.block),
                    _ => None,
                });
                let parameters =
                    || type_arguments(&ty.path).map(|parameter| parameter.to_token_stream().to_string()).collect();
                self.strategies.extend(body.map(|body| (last_name(&ty.path), (parameters(), body))));
            }
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty() && self.strategies.is_empty()
    }

    pub(super) fn function(&self, name: &str) -> Option<&ItemFn> {
        self.functions.get(name)
    }

    /// The strategy that a function or type stands for, with the path's own type arguments.
    pub(super) fn strategy(&self, path: &syn::Path) -> Option<Expr> {
        let (parameters, body) = self.strategies.get(&last_name(path))?;
        let arguments: HashMap<&String, _> = parameters.iter().zip(type_arguments(path)).collect();
        let bare = crate::syntax::identifier(&last_name(path));
        let substitute = &mut |word: &syn::Ident| match arguments.get(&word.to_string()) {
            Some(argument) => Some(argument.to_token_stream()),
            None => (word == "Self").then(|| bare.to_token_stream()),
        };
        syn::parse2(map_words(body.to_token_stream(), substitute)).ok()
    }
}
