//! The harness of a body that runs from top to bottom.

use crate::emit::looks;
use crate::model::code::exprs::slice_without_copy;
use crate::model::code::{
    Outcome, Placeholder, Runtime, Site, finish_with, identifier, replace_exprs, variables,
};
use crate::plan::{Executor, Field, Setup, Sharing, Step, Straight};
use proc_macro2::TokenStream;
use syn::{Block, Expr, PatIdent, Stmt, parse_quote};

/// Methods that only look at a list, which then needs no copy.
const LOOKING: [&str; 3] = ["iter", "len", "to_vec"];

/// `types` is the module of the inputs' enums.
pub fn block(
    body: &Straight,
    inputs: &[Field],
    input_type: &TokenStream,
    types: &TokenStream,
    has_looks: bool,
) -> Block {
    let mut statements: Vec<Stmt> = body.steps.iter().map(Step::statement).collect();
    if has_looks {
        statements = looks::add(statements, None);
    }
    statements.extend_from_slice(&body.teardown);
    read_inputs(&mut statements, inputs, types);
    if let Some(setup) = &body.setup {
        let once = run_once(setup, &statements);
        statements.splice(0..0, once);
    }
    let mut block = super::complete(statements, body.teardown.len());
    if let Some(executor) = &body.executor {
        block = run_async(block, executor, input_type);
    }
    if let Some(folder) = folder(body) {
        block.stmts.insert(0, parse_quote!(let _folder = #folder?;));
    }
    block
}

fn folder(body: &Straight) -> Option<Runtime<'static>> {
    if body.writes {
        Some(Runtime::WritableFolder)
    } else if body.effects.leave_the_process() {
        Some(Runtime::ScratchFolder)
    } else {
        None
    }
}

fn run_async(block: Block, executor: &Executor, input_type: &TokenStream) -> Block {
    let Some(main) = &executor.main else {
        let block_on = &executor.block_on;
        return parse_quote!({ #block_on(async #block) });
    };
    let input = Placeholder::Input;
    let outcome = Outcome(None);
    let mut calls: syn::ItemFn =
        parse_quote!(#main async fn calls(#input: &#input_type) -> #outcome {});
    *calls.block = block;
    let mut outer: Block = parse_quote!({ calls(#input) });
    outer.stmts.insert(0, Stmt::Item(syn::Item::Fn(calls)));
    outer
}

/// The statements that run a setup once, and bind what it made for the `rest`.
fn run_once(setup: &Setup, rest: &[Stmt]) -> Vec<Stmt> {
    let is_item = |stmt: &Stmt| matches!(stmt, Stmt::Item(_));
    let (mut statements, mut work): (Vec<Stmt>, Vec<Stmt>) =
        setup.statements.iter().cloned().partition(is_item);
    let bindings = visible_bindings(&work);
    let names: Vec<_> = bindings.iter().map(|binding| &binding.ident).collect();
    let all: Expr = match names[..] {
        [only] => parse_quote!(#only),
        _ => parse_quote!((#(#names),*)),
    };
    finish_with(&mut work, Runtime::Succeed(&all).expr());
    let once = Runtime::Once(&parse_quote!(|| { #(#work)* })).expr();
    statements.push(parse_quote!(let #all = #once?;));
    if setup.sharing == Sharing::Cloned {
        let used = variables::mentioned(rest);
        for binding in bindings.iter().filter(|own| used.contains(&own.ident)) {
            let name = &binding.ident;
            statements.push(parse_quote!(let #binding = Clone::clone(#name);));
        }
    }
    statements
}

/// The variables that some statements declare and do not shadow.
fn visible_bindings(statements: &[Stmt]) -> Vec<PatIdent> {
    let mut bindings: Vec<PatIdent> = Vec::new();
    for stmt in statements {
        let Stmt::Local(local) = stmt else { continue };
        for binding in variables::declared(&local.pat) {
            let name = variables::written(&binding.ident);
            bindings.retain(|earlier| variables::written(&earlier.ident) != name);
            bindings.push(binding.clone());
        }
    }
    bindings
}

/// Fills each site with the field of the harness's parameter.
fn read_inputs(statements: &mut [Stmt], inputs: &[Field], types: &TokenStream) {
    replace_exprs(statements, |expr| {
        let Some(Site(position)) = Site::of(expr) else {
            return without_copy(expr);
        };
        let input = &inputs[position];
        Some(input.binding.read(&identifier(&input.name), types))
    });
}

/// The same expression without its copy of an input, if it only looks at that.
fn without_copy(expr: &Expr) -> Option<Expr> {
    match expr {
        Expr::MethodCall(call) if LOOKING.iter().any(|method| call.method == method) => {
            let receiver = Box::new(cloned_input(&call.receiver)?);
            Some(Expr::MethodCall(syn::ExprMethodCall {
                receiver,
                ..call.clone()
            }))
        }
        Expr::Reference(reference) if reference.mutability.is_none() => {
            let lent = &reference.expr;
            let lent = cloned_input(lent).or_else(|| slice_without_copy(lent, is_input))?;
            Some(Expr::Reference(syn::ExprReference {
                expr: Box::new(lent),
                ..reference.clone()
            }))
        }
        _ => None,
    }
}

fn cloned_input(expr: &Expr) -> Option<Expr> {
    let Expr::MethodCall(call) = expr else {
        return None;
    };
    (is_input(&call.receiver) && call.method == "clone").then(|| (*call.receiver).clone())
}

fn is_input(expr: &Expr) -> bool {
    matches!(expr, Expr::Field(field) if Placeholder::of(&field.base) == Some(Placeholder::Input))
}
