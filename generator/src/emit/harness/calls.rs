//! The harness of a body that makes calls in any order: one `match` for the start, and one in a
//! loop for the calls.

use crate::emit::looks;
use crate::model::code::exprs::slice_without_copy;
use crate::model::code::{
    Placeholder, Runtime, Site, block, block_expr, identifier, replace_exprs, single_name,
};
use crate::plan::{Call, CallId, Calls};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, Ident, Stmt, parse_quote};

/// `types` is the module of the inputs' enums.
pub fn statements(body: &Calls, types: &TokenStream, has_looks: bool) -> Vec<Stmt> {
    let subject = identifier(&body.subject);
    let mut start_arms = TokenStream::new();
    let mut call_arms = TokenStream::new();
    for id in arm_order(body) {
        let call = body.get(id);
        match id {
            CallId::Start(_) => {
                let arm = arm(call, Stmt::Expr(call.expr.clone(), None), &subject, types);
                start_arms.extend(quote!(FuzzStart::#arm));
            }
            CallId::Call(_) => {
                let mut code = call.statement();
                if has_looks {
                    let statements = looks::in_order_call(call, &subject);
                    code = Stmt::Expr(block_expr(block(statements)), None);
                }
                let arm = arm(call, code, &subject, types);
                call_arms.extend(quote!(FuzzCall::#arm));
            }
        }
    }
    let start_enum = identifier(&body.start_enum);
    let start_lifetime = lifetime(&body.starts);
    let call_enum = identifier(&body.call_enum);
    let call_lifetime = lifetime(&body.calls);
    let any_order = Runtime::AnyOrder;
    let input = Placeholder::Input;
    let look = has_looks.then(|| looks::at_start(&subject));
    // Aliases, because in edition 2015 a `use` does not see other crates.
    parse_quote! {
        type FuzzStart #start_lifetime = #types::#start_enum #start_lifetime;
        type FuzzCall #call_lifetime = #types::#call_enum #call_lifetime;
        #any_order;
        let mut #subject = match &#input.start { #start_arms };
        #look
        for fuzz_call in &#input.calls {
            match fuzz_call { #call_arms }
        }
    }
}

/// The compiler has to meet the typing call before any that needs the types.
fn arm_order(body: &Calls) -> impl Iterator<Item = CallId> {
    let starts = (0..body.starts.len()).map(CallId::Start);
    let others = (0..body.calls.len()).filter(|&position| Some(position) != body.typing_call);
    let calls = body.typing_call.into_iter().chain(others);
    starts.chain(calls.map(CallId::Call))
}

fn lifetime(calls: &[Call]) -> Option<TokenStream> {
    let mut bindings = calls.iter().flat_map(Call::bindings);
    let borrows = bindings.any(|binding| binding.field.borrows());
    borrows.then(|| quote!(<'a>))
}

/// `Variant { parameters } => code,`
fn arm(call: &Call, code: Stmt, subject: &Ident, types: &TokenStream) -> TokenStream {
    let parameters = call.parameters.iter();
    let names: Vec<Ident> = parameters.map(|own| identifier(&own.name)).collect();
    let mut code = [code];
    replace_exprs(&mut code, |expr| {
        let Some(Site(index)) = Site::of(expr) else {
            return without_copy(expr, &names);
        };
        let name = &names[index];
        let binding = &call.parameters[index].binding;
        Some(binding.read_at(&parse_quote!(*#name), types))
    });
    let [Stmt::Expr(code, _)] = code else {
        unreachable!("a call is an expression")
    };
    let code = Placeholder::Subject.replace_in(code, subject);
    let variant = format_ident!("{}", call.name);
    let fields = (!names.is_empty()).then(|| quote!({ #(#names),* }));
    quote!(#variant #fields => #code,)
}

/// A slice of a parameter needs no copy of it.
fn without_copy(expr: &Expr, parameters: &[Ident]) -> Option<Expr> {
    let is_parameter = |list: &Expr| single_name(list).is_some_and(|own| parameters.contains(own));
    match expr {
        Expr::Reference(reference) if reference.mutability.is_none() => {
            let slice = slice_without_copy(&reference.expr, is_parameter)?;
            Some(parse_quote!(&#slice))
        }
        _ => None,
    }
}

/// Where each arm is, once the harness has become `code` on these `lines`. Each range reaches to
/// the next arm.
///
/// The formatter does not say where it puts things, so the positions come from syn. Which call an
/// arm makes is known from its place in the order alone.
pub fn arm_lines(body: &Calls, code: &str, lines: &Range<usize>) -> Vec<(CallId, Range<usize>)> {
    struct OuterArms(Vec<usize>);
    impl Visit<'_> for OuterArms {
        fn visit_arm(&mut self, arm: &syn::Arm) {
            self.0.push(arm.pat.span().start().line);
        }
    }
    let mut arms = OuterArms(Vec::new());
    // Without arms, an error costs the whole case and not one call.
    let Ok(harness) = syn::parse_str(code) else {
        return Vec::new();
    };
    arms.visit_item(&harness);
    let mut bounds: Vec<usize> = arms.0.iter().map(|line| lines.start + line - 1).collect();
    bounds.push(lines.end);
    let ranges = bounds.windows(2).map(|pair| pair[0]..pair[1]);
    arm_order(body).zip(ranges).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::code::print;

    fn call(name: &str, expr: Expr) -> Call {
        Call {
            name: name.to_owned(),
            expr,
            parameters: Vec::new(),
            is_retyped: false,
        }
    }

    #[test]
    fn each_line_of_an_arm_belongs_to_its_call() {
        let subject = Placeholder::Subject;
        let nested = parse_quote!(#subject.pop(match side() {
            Side::Left => left(),
            Side::Right => right(),
        }));
        let body = Calls {
            subject: "stack".to_owned(),
            start_enum: "StackStart".to_owned(),
            call_enum: "StackCall".to_owned(),
            starts: vec![call("New", parse_quote!(Stack::new()))],
            calls: vec![
                call("Pop", nested),
                call("Push", parse_quote!(#subject.push(1))),
                call("Swap", parse_quote!(#subject.swap())),
            ],
            typing_call: Some(1),
        };
        let statements = statements(&body, &quote!(types), false);
        let code = print::item(parse_quote!(fn run() { #(#statements)* }));
        let lines = 10..10 + code.lines().count();
        let arms = arm_lines(&body, &code, &lines);
        let call_at = |text: &str| {
            let line = lines.start + code.lines().position(|line| line.contains(text))?;
            let (id, _) = arms.iter().find(|(_, range)| range.contains(&line))?;
            Some(body.get(*id).name.as_str())
        };
        assert_eq!(call_at("any_order"), None);
        assert_eq!(call_at("Stack::new()"), Some("New"));
        assert_eq!(call_at("push(1)"), Some("Push"));
        assert_eq!(call_at("right()"), Some("Pop"));
        assert_eq!(call_at("swap()"), Some("Swap"));
    }
}
