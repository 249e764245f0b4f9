//! What tests of a framework refer to by name, wherever in the crate it is declared.

use crate::syntax::{has_attribute, last_name, map_words, replace_exprs, single_name, type_arguments, words};
use quote::{ToTokens, format_ident, quote};
use std::collections::HashMap;
use syn::{Expr, ImplItem, Item, ItemFn, Stmt, parse_quote};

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

/// quickcheck's `Point(i8::arbitrary(g), u8::arbitrary(g))`, as proptest would put it.
fn as_strategy(body: Expr) -> Option<Expr> {
    let (mut body, mut types, mut generator) = ([Stmt::Expr(body, None)], Vec::new(), String::new());
    replace_exprs(&mut body, |expr| {
        let Expr::Call(call) = expr else { return None };
        let Expr::Path(syn::ExprPath { qself: None, path, .. }) = &*call.func else { return None };
        let owner: Vec<_> = path.segments.iter().take(path.segments.len() - 1).collect();
        (last_name(path) == "arbitrary" && !owner.is_empty()).then_some(())?;
        generator = single_name(call.args.first()?)?.to_string();
        types.push(quote!(#(#owner)::*));
        Some(Expr::Verbatim(format_ident!("part_{}", types.len()).into_token_stream()))
    });
    let (parts, [body]) = ((1..=types.len()).map(|number| format_ident!("part_{number}")), body);
    (!types.is_empty() && !words(&body).contains(&generator))
        .then(|| parse_quote!((#(any::<#types>(),)*).prop_map(|(#(#parts,)*)| #body)))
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
                    ImplItem::Fn(method) if method.sig.ident == "arbitrary" => {
                        as_strategy(only_expression(&method.block)?)
                    }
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
