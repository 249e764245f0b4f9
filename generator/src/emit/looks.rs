//! Adds looks to a harness: the places at which a check or a comparison sees a value. Each has a
//! site, which is its name and starts with that of the function that was called.

use crate::model::code::exprs::{is_real_call, operator_method};
use crate::model::code::macros::MacroCall;
use crate::model::code::vocabulary::is_runtime_path;
use crate::model::code::{Runtime, Site, block, each_expr, identifier, last_name, peel, variables};
use crate::plan::{Call, is_inspection};
use std::collections::BTreeSet;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, Ident, LitStr, Stmt, parse_quote};

/// The macro that a target defines for them.
pub const LOOK: &str = "fuzz_look";
/// In a call of the public API.
pub const RESULT_SITE: &str = "the result";

/// Besides inspections, these only hand on what another call has made.
const HANDING_ON: &[&str] = &[
    "clone",
    "collect",
    "err_or_reject",
    "into",
    "into_iter",
    "iter",
    "or_reject",
    "to_owned",
    "to_string",
    "to_vec",
    "unwrap_err",
];

pub fn at_variable(site: &str, name: &Ident) -> Stmt {
    let look = identifier(LOOK);
    parse_quote!(#look!(#site, #name);)
}

pub fn at_result(site: &str, result: &str) -> String {
    format!("fuzz_rt::watch({result}, {LOOK}!({site:?}))")
}

/// Does nothing unless the statement observes a value.
fn add_at_result(stmt: &mut Stmt, site: impl FnOnce() -> String) {
    if let Some(Runtime::Observe(_)) = Runtime::of_stmt(stmt)
        && let Stmt::Expr(Expr::Call(observation), _) = stmt
    {
        let (look, site) = (identifier(LOOK), site());
        let mut watch: syn::ExprCall = parse_quote!(fuzz_rt::watch(result, #look!(#site)));
        std::mem::swap(&mut watch.args[0], &mut observation.args[0]);
        observation.args[0] = Expr::Call(watch);
    }
}

/// For calls in any order: the look after the start.
pub fn at_start(subject: &Ident) -> Stmt {
    at_variable("new at the start", subject)
}

/// One of those calls, with its looks.
pub fn in_order_call(call: &Call, subject: &Ident) -> Vec<Stmt> {
    let mut stmt = call.statement();
    let callee = callee(&stmt);
    add_at_result(&mut stmt, || format!("{callee} as {}", call.name));
    vec![
        stmt,
        at_variable(&format!("{callee} after {}", call.name), subject),
    ]
}

/// The site of a look at a result, and that result.
pub fn of_result(expr: &Expr) -> Option<(String, &Expr)> {
    let Expr::Call(call) = expr else { return None };
    match Vec::from_iter(&call.args)[..] {
        [result, Expr::Macro(look)] if look.mac.path.is_ident(LOOK) => {
            Some((look.mac.parse_body::<LitStr>().ok()?.value(), result))
        }
        _ => None,
    }
}

/// The site of a look at a variable, and that variable.
pub fn of_variable(stmt: &Stmt) -> Option<(String, Expr)> {
    let Stmt::Macro(look) = stmt else { return None };
    let parts = |input: syn::parse::ParseStream| {
        let site = input.parse::<LitStr>()?.value();
        input.parse::<syn::Token![,]>()?;
        Ok((site, input.parse()?))
    };
    look.mac
        .path
        .is_ident(LOOK)
        .then(|| look.mac.parse_body_with(parts).ok())?
}

/// At each value that the statements observe, and at each variable after a call has made or used it.
/// `helper` is the function that they are in, unless that is a harness.
pub fn add(statements: Vec<Stmt>, helper: Option<&Ident>) -> Vec<Stmt> {
    let mut body = block(statements);
    let mut adder = Adder {
        count: 0,
        suffix: helper.map_or(String::new(), |name| {
            format!(" in {}", variables::written(name))
        }),
    };
    adder.visit_block_mut(&mut body);
    body.stmts
}

struct Adder {
    count: usize,
    suffix: String,
}

impl Adder {
    fn site(&mut self, callee: &str) -> String {
        self.count += 1;
        format!("{callee} {}{}", self.count, self.suffix)
    }
}

impl VisitMut for Adder {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_block_mut(&mut self, block: &mut Block) {
        let length = block.stmts.len();
        for (mut stmt, number) in std::mem::take(&mut block.stmts).into_iter().zip(1..) {
            let is_value = number == length && matches!(stmt, Stmt::Expr(_, None));
            let (callee, variables) = (callee(&stmt), variables_after(&stmt));
            self.visit_stmt_mut(&mut stmt);
            add_at_result(&mut stmt, || self.site(&callee));
            block.stmts.push(stmt);
            for name in variables.iter().filter(|_| !is_value) {
                block
                    .stmts
                    .push(at_variable(&self.site(&callee), &identifier(name)));
            }
        }
    }
}

/// The name of the outermost function that does some work of its own.
fn callee(stmt: &Stmt) -> String {
    let mut names = Vec::new();
    each_expr(stmt, |expr| match expr {
        _ if MacroCall::of(expr).is_some() => {}
        Expr::MethodCall(call) => names.push(call.method.to_string()),
        Expr::Call(call) if is_real_call(expr) => match &*call.func {
            Expr::Path(own) if !is_runtime_path(&own.path) => {
                names.push(variables::written(&identifier(&last_name(&own.path))))
            }
            _ => {}
        },
        Expr::Binary(binary) => names.push(operator_method(binary.op)),
        _ => {}
    });
    names.retain(|name| name.starts_with(char::is_lowercase));
    let does_work = |name: &&String| !is_inspection(name) && !HANDING_ON.contains(&name.as_str());
    let name = names.iter().find(does_work).or(names.last());
    name.map_or("value".to_owned(), String::clone)
}

/// The written names of those that it declares, calls a method of, or lends for a change.
fn variables_after(stmt: &Stmt) -> BTreeSet<String> {
    let (expr, mut found) = match stmt {
        Stmt::Local(syn::Local {
            init: Some(init),
            pat,
            ..
        }) if Site::of(peel(&init.expr)).is_none() => {
            let declared = variables::declared(pat).into_iter();
            (
                &*init.expr,
                BTreeSet::from_iter(declared.map(|own| own.ident.clone())),
            )
        }
        // The statements of a loop or a branch get looks of their own.
        Stmt::Expr(expr, Some(_)) => (expr, BTreeSet::new()),
        _ => return BTreeSet::new(),
    };
    each_expr(expr, |part| {
        let used = match part {
            Expr::MethodCall(call) => Some(&*call.receiver),
            Expr::Reference(lent) => lent.mutability.map(|_| &*lent.expr),
            _ => crate::model::code::exprs::assigned(part),
        };
        found.extend(used.and_then(variables::of).cloned());
    });
    DeclaredInside(&mut found).visit_expr(expr);
    let written = found.iter().map(variables::written);
    written.filter(|name| !name.starts_with('_')).collect()
}

/// Removes the variables of closures and blocks.
struct DeclaredInside<'a>(&'a mut BTreeSet<Ident>);

impl Visit<'_> for DeclaredInside<'_> {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.0.remove(&binding.ident);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::code::print;

    #[test]
    fn each_call_is_followed_by_a_look_at_what_it_has_touched() {
        let mut function: syn::ItemFn = parse_quote! {
            fn f() {
                let mut set = Set::parse(text).or_reject()?;
                set.retain(|item| item.is_odd());
                fuzz_rt::observe(set.first().unwrap());
            }
        };
        variables::make_unique(&mut function.sig, &mut function.block);
        assert_eq!(
            print::statements(add(function.block.stmts, None)),
            "let mut set = Set::parse(text).or_reject()?;\n\
             fuzz_look!(\"parse 1\", set);\n\
             set.retain(|item| item.is_odd());\n\
             fuzz_look!(\"retain 2\", set);\n\
             fuzz_rt::observe(fuzz_rt::watch(set.first().unwrap(), fuzz_look!(\"first 3\")));\n\
             fuzz_look!(\"first 4\", set);"
        );
    }
}
