//! What a reproducer asserts, where its calls do not panic by themselves.

use crate::emit::looks;
use crate::model::code::{identifier, print, replace_exprs};
use anyhow::Result;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Stmt, parse_quote};

pub enum Claim {
    /// About the value at a site. Without a `hit`, it holds each time that the site is reached.
    At {
        site: String,
        hit: Option<usize>,
        assertion: Assertion,
    },
    /// The site is reached so often.
    Hits {
        site: String,
        count: usize,
    },
    /// Whether the calls run to their end, and turn nothing down.
    Accepts(bool),
    Panics,
}

pub enum Assertion {
    Passes(Passing),
    IsVariant(String),
    /// With `variant`, it is about the value inside that.
    Prints {
        variant: String,
        format: &'static str,
        text: String,
    },
}

/// A value passes a check.
pub struct Passing {
    pub name: String,
    /// The check and what it needs. A method has none.
    pub items: Vec<Stmt>,
    pub returns: Returns,
    /// How many options, results and lists are around the value.
    pub depth: usize,
}

#[derive(Clone, Copy)]
pub enum Returns {
    Nothing,
    Bool,
    Result,
}

impl Claim {
    pub(super) fn site(&self) -> Option<&str> {
        match self {
            Claim::At { site, .. } | Claim::Hits { site, .. } => Some(site),
            Claim::Accepts(_) | Claim::Panics => None,
        }
    }

    /// Adds what the assertions at the site need, or the one that has no site.
    pub(super) fn complete(&self, test: &mut syn::ItemFn, is_unrolled: bool) {
        let stmts = &mut test.block.stmts;
        let counter = parse_quote! {
            static HITS: ::std::sync::atomic::AtomicUsize = ::std::sync::atomic::AtomicUsize::new(0);
        };
        match self {
            Claim::At {
                assertion: Assertion::Passes(passing),
                ..
            } => drop(stmts.splice(0..0, passing.items.clone())),
            Claim::At { hit: Some(_), .. } if !is_unrolled => stmts.insert(0, counter),
            Claim::At { .. } => {}
            Claim::Hits { count, .. } => {
                let count = proc_macro2::Literal::usize_unsuffixed(*count);
                stmts.insert(0, counter);
                stmts.push(parse_quote!(assert_eq!(HITS.load(std::sync::atomic::Ordering::SeqCst), #count);));
            }
            Claim::Accepts(accepts) => {
                if let [.., Stmt::Item(syn::Item::Fn(inner)), last] = &mut stmts[..]
                    && inner.sig.ident == "calls"
                    && let Stmt::Expr(call, _) = last.clone()
                {
                    *last = parse_quote!(assert_eq!(#call.is_some(), #accepts););
                }
            }
            Claim::Panics => test.attrs.insert(1, parse_quote!(#[should_panic])),
        }
    }
}

impl Assertion {
    fn about(&self, value: &Expr) -> Stmt {
        match self {
            Assertion::Passes(passing) => passing.about(value, passing.depth),
            Assertion::IsVariant(variant) if variant == "None" => {
                parse_quote!(assert!(matches!(#value, None));)
            }
            Assertion::IsVariant(variant) => {
                let variant = identifier(variant);
                parse_quote!(assert!(matches!(#value, #variant(_)));)
            }
            Assertion::Prints {
                variant,
                format,
                text,
            } if variant.is_empty() => {
                parse_quote!(assert_eq!(format!(#format, #value), #text);)
            }
            Assertion::Prints {
                variant,
                format,
                text,
            } => {
                let (variant, value) = (identifier(variant), operand(value));
                parse_quote!(assert_eq!(match &#value { #variant(value) => format!(#format, value), _ => String::new() }, #text);)
            }
        }
    }
}

impl Passing {
    fn about(&self, value: &Expr, depth: usize) -> Stmt {
        let (name, value) = (identifier(&self.name), operand(value));
        if depth > 0 {
            let inner = self.about(&parse_quote!(value), depth - 1);
            return parse_quote!(for value in #value.iter() { #inner });
        }
        let call = if self.items.is_empty() {
            quote!(#value.#name())
        } else {
            quote!(#name(&#value))
        };
        match self.returns {
            Returns::Nothing => parse_quote!(let _ = #call;),
            Returns::Bool => parse_quote!(assert!(#call);),
            Returns::Result => parse_quote!(#call.unwrap();),
        }
    }
}

fn operand(value: &Expr) -> Expr {
    match value {
        Expr::Path(_) | Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_) => value.clone(),
        _ => parse_quote!((#value)),
    }
}

/// Turns the looks of the claim's site into assertions, and removes the others. In code that
/// `is_unrolled`, each look is reached once.
pub fn resolve(block: &mut Block, claim: Option<&Claim>, is_unrolled: bool) -> Result<()> {
    let mut resolver = Resolver {
        claim,
        is_unrolled,
        met: 0,
        failure: None,
    };
    resolver.visit_block_mut(block);
    replace_exprs(&mut block.stmts, |expr| {
        Some(looks::of_result(expr)?.1.clone())
    });
    resolver.failure.map_or(Ok(()), |error| Err(error.into()))
}

struct Resolver<'a> {
    claim: Option<&'a Claim>,
    is_unrolled: bool,
    /// How many looks have had the claim's site.
    met: usize,
    failure: Option<syn::Error>,
}

impl Resolver<'_> {
    /// `otherwise` is the statement without its look.
    fn statements(&mut self, value: &Expr, otherwise: Option<Stmt>) -> syn::Result<Vec<Stmt>> {
        // Inside an assertion's macro, the working form would stay as it is.
        let mut plain = [Stmt::Expr(value.clone(), None)];
        replace_exprs(&mut plain, |expr| Some(looks::of_result(expr)?.1.clone()));
        let value: Expr = syn::parse_str(&print::statements(plain.into()))?;
        let count = quote!(HITS.fetch_add(1, std::sync::atomic::Ordering::SeqCst));
        self.met += 1;
        Ok(match self.claim {
            Some(Claim::At {
                hit: Some(hit),
                assertion,
                ..
            }) if !self.is_unrolled => {
                let (hit, assertion) = (
                    proc_macro2::Literal::usize_unsuffixed(*hit),
                    assertion.about(&value),
                );
                let otherwise = otherwise.map(|own| quote!(else { #own }));
                vec![parse_quote!(if #count == #hit { #assertion } #otherwise)]
            }
            Some(Claim::At { hit, assertion, .. }) if hit.is_none_or(|own| own + 1 == self.met) => {
                vec![assertion.about(&value)]
            }
            Some(Claim::Hits { .. }) => otherwise
                .into_iter()
                .chain([parse_quote!(#count;)])
                .collect(),
            _ => Vec::from_iter(otherwise),
        })
    }
}

impl VisitMut for Resolver<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        for stmt in std::mem::take(&mut block.stmts) {
            let result = match &stmt {
                Stmt::Local(local) => local
                    .init
                    .as_ref()
                    .and_then(|init| looks::of_result(&init.expr)),
                Stmt::Expr(expr, _) => looks::of_result(expr),
                _ => None,
            };
            let (look, otherwise) = match looks::of_variable(&stmt) {
                Some(look) => (Some(look), None),
                None => (
                    result.map(|(site, value)| (site, value.clone())),
                    Some(stmt),
                ),
            };
            match look.filter(|(site, _)| self.claim.and_then(Claim::site) == Some(site)) {
                Some((_, value)) => match self.statements(&value, otherwise) {
                    Ok(statements) => block.stmts.extend(statements),
                    Err(error) => self.failure = Some(error),
                },
                None => block.stmts.extend(otherwise),
            }
        }
    }
}
