//! A case as an ordinary test, with literal values and no dependency on unitfuzz.

mod api;
mod awkward;
mod calls;
mod claim;
mod draft;
mod laws;
mod runtime;
mod straight;
mod tidy;

pub use api::Step as ApiStep;
pub use claim::{Assertion, Claim, Passing, Returns};
pub use draft::{DROPPED_VAR, Draft, REACHED};

use crate::analyze::sources::Crate;
use crate::model::code::{block, finish_with, identifier, print, replace_exprs};
use crate::model::shared::report::Trace;
use crate::model::shared::wire::Value;
use crate::plan::api::{Call, Group};
use crate::plan::{Body, Case, Helpers};
use anyhow::Result;
use quote::{ToTokens, quote};
use runtime::Purpose;
use serde::{Deserialize, Serialize};
use syn::{Block, Expr, Stmt, parse_quote};

/// It is stored, so that a finding can be written out without reading the tests again.
#[derive(Serialize, Deserialize)]
pub struct PlainTest {
    code: Template,
    /// The attribute of an async test.
    executor: Option<String>,
    /// The items of each substitute module around it, innermost first.
    modules: Vec<String>,
}

#[derive(Serialize, Deserialize)]
enum Template {
    #[serde(rename = "Fixed")]
    Straight(straight::Template),
    #[serde(rename = "Pooled")]
    Calls(calls::Template),
    Api(api::Template),
}

impl PlainTest {
    pub fn new(krate: &Crate, helpers: &Helpers, case: &Case) -> PlainTest {
        let code = match &case.body {
            Body::Straight(body) => {
                Template::Straight(straight::Template::new(krate, helpers, case, body))
            }
            Body::Calls(body) => Template::Calls(calls::Template::new(body)),
        };
        let executor = match &case.body {
            Body::Straight(body) => body.executor.as_ref(),
            Body::Calls(_) => None,
        };
        let items_of = |module| {
            let items = krate.items_of_substitute(module);
            items.into_iter().map(print::item).collect()
        };
        PlainTest {
            code,
            executor: executor.map(|executor| executor.test.to_token_stream().to_string()),
            modules: krate
                .substitutes_around(case.module)
                .map(items_of)
                .collect(),
        }
    }

    /// `groups` are those of a case of the public API.
    pub fn of_api(groups: Vec<Group>) -> PlainTest {
        PlainTest {
            code: Template::Api(api::Template(groups)),
            executor: None,
            modules: Vec::new(),
        }
    }

    /// The calls of the public API that a replay saw. Other cases have none.
    pub fn api_steps(&self, values: &[Value], trace: &[Trace]) -> Vec<ApiStep<'_>> {
        match &self.code {
            Template::Api(template) => template.steps(values, trace),
            _ => Vec::new(),
        }
    }

    /// The path of each public function that it may call.
    pub fn api_functions(&self) -> impl Iterator<Item = &String> {
        let groups = match &self.code {
            Template::Api(api::Template(groups)) => &groups[..1],
            _ => &[],
        };
        groups
            .iter()
            .flat_map(|group| &group.calls)
            .map(|call| &call.path)
    }

    /// Takes from the values of a case of the public API the calls that are not wanted.
    pub fn retain_api_calls(
        &self,
        values: &mut [Value],
        is_wanted: impl Fn(&Group, &Call) -> bool,
    ) {
        if let (Template::Api(template), [Value::Items(calls)]) = (&self.code, values) {
            calls.retain(|own| {
                template
                    .call_of(own)
                    .is_some_and(|(group, call, _)| is_wanted(group, call))
            });
        }
    }

    /// Whether its types panic and lie.
    pub fn is_awkward(&self) -> bool {
        matches!(&self.code, Template::Api(api::Template(groups)) if groups[0].is_awkward())
    }

    /// Whether its inputs choose which calls are made.
    pub fn is_call_order(&self) -> bool {
        matches!(self.code, Template::Calls(_))
    }

    /// Whether its plain form has each call that is made, and no loop.
    fn is_unrolled(&self) -> bool {
        !matches!(self.code, Template::Straight(_))
    }

    /// The calls that some values lead to, for people to read.
    pub fn calls(
        &self,
        values: &[Value],
        trace: &[Trace],
        claim: Option<&Claim>,
    ) -> Result<String> {
        let site = claim.and_then(Claim::site);
        let mut block = match &self.code {
            Template::Straight(template) => template.for_reading(values)?,
            Template::Calls(template) => template.for_reading(values)?,
            Template::Api(template) => template.block(values, trace, Purpose::Reading, site)?,
        };
        claim::resolve(&mut block, claim, self.is_unrolled())?;
        Ok(print::statements(block.stmts))
    }

    /// A test that makes those calls.
    pub fn test(
        &self,
        name: &str,
        values: &[Value],
        trace: &[Trace],
        claim: Option<&Claim>,
    ) -> Result<String> {
        let site = claim.and_then(Claim::site);
        let name = identifier(name);
        let mut function: syn::ItemFn = match &self.executor {
            Some(attribute) => syn::parse_str(&format!(
                "{attribute} #[allow(unused)] async fn {name}() {{}}"
            ))?,
            None => parse_quote!(#[test] #[allow(unused)] fn #name() {}),
        };
        *function.block = match &self.code {
            Template::Straight(template) => template.for_running(values)?,
            Template::Calls(template) => template.for_running(values)?,
            Template::Api(template) => template.block(values, trace, Purpose::Running, site)?,
        };
        claim::resolve(&mut function.block, claim, self.is_unrolled())?;
        if let Some(claim) = claim {
            claim.complete(&mut function, self.is_unrolled());
        }
        let awkward_types = awkward::complete(&mut function.block, &self.api_steps(values, trace))?;
        let laws = laws::module_for(&function.block)?;
        allow_only_what_may_warn(&mut function);
        let mut item = syn::Item::Fn(function);
        for items in &self.modules {
            let mut module: syn::ItemMod =
                syn::parse_str(&format!("#[allow(unused)] mod {name} {{ {items} }}"))?;
            if let Some((_, content)) = &mut module.content {
                content.push(item);
            }
            item = syn::Item::Mod(module);
        }
        Ok(print::item(item) + &awkward_types + &laws)
    }
}

/// Only variables and items can be unused.
fn allow_only_what_may_warn(test: &mut syn::ItemFn) {
    let is_plain = |stmt: &Stmt| match stmt {
        Stmt::Local(local) => matches!(local.pat, syn::Pat::Wild(_)),
        Stmt::Macro(_) | Stmt::Expr(Expr::Call(_) | Expr::MethodCall(_), Some(_)) => true,
        _ => false,
    };
    if test.block.stmts.iter().all(is_plain) {
        test.attrs.retain(|own| !own.path().is_ident("allow"));
    }
}

/// The calls much as the test wrote them.
fn readable(mut stmts: Vec<Stmt>) -> Block {
    stmts.retain(|stmt| !matches!(stmt, Stmt::Item(_)));
    replace_exprs(&mut stmts, |expr| match expr {
        Expr::Try(attempt) if matches!(&*attempt.expr, Expr::Call(_)) => {
            Some((*attempt.expr).clone())
        }
        _ => None,
    });
    super::helpers::link_to_originals(&mut stmts);
    let mut calls = block(stmts);
    runtime::remove(&mut calls, Purpose::Reading);
    calls
}

/// Gives statements that can reject their input a function to return from.
fn rejectable(stmts: Vec<Stmt>, is_async: bool) -> Block {
    let mut body = block(stmts);
    if !tidy::returns_an_option(&body.stmts) {
        return body;
    }
    finish_with(&mut body.stmts, parse_quote!(Some(())));
    let asyncness = is_async.then(|| quote!(async));
    let awaited = is_async.then(|| quote!(.await));
    parse_quote!({
        /// `None` means that the input was turned down, which is no failure.
        #asyncness fn calls() -> Option<()> #body
        calls() #awaited;
    })
}

/// Undoes [`rejectable`].
fn without_calls_function(mut body: Vec<Stmt>) -> Vec<Stmt> {
    if let [.., Stmt::Item(syn::Item::Fn(function)), _] = &mut body[..]
        && function.sig.ident == "calls"
    {
        let mut inner = std::mem::take(&mut function.block.stmts);
        inner.pop();
        body.splice(body.len() - 2.., inner);
    }
    body
}
