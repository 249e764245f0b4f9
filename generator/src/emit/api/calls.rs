//! The file of one group: a function with an arm for each call.

use super::code;
use crate::emit::looks::{self, LOOK, RESULT_SITE};
use crate::emit::watching::Watching;
use crate::model::api::{AWKWARD, Api, Lifetimes};
use crate::model::code::identifier;
use crate::plan::api::{
    Access, Call, Extraction, Group, Held, Input, Pick, Position, Product, Sort, VIEW,
};
use anyhow::Result;
use quote::{ToTokens, quote};
use std::cell::Cell;
use std::ops::Range;

const SHARED_PARAMETERS: &str = "    values: &Values,\n    steps: &Steps<Call<'a>>,\n";

pub fn function_name(group: &str) -> String {
    format!("{group}_calls")
}

/// With its lifetime, if it has one.
pub fn enum_type(group: &Group) -> String {
    let calls = group.enum_of_calls();
    let lifetime = if calls.borrows() { "<'a>" } else { "" };
    format!("fuzz_types::{}{lifetime}", calls.name)
}

/// Adds to `text`, and returns the lines of each call. `view` is the type of a view's group.
pub fn write(
    api: &Api,
    group: &Group,
    view: Option<&Held>,
    watching: Watching,
    text: &mut String,
) -> Result<Vec<Range<usize>>> {
    let name = function_name(&group.name);
    let depth = if let Some(Held { ty, outlives, .. }) = view {
        let count = Cell::new(0);
        let ty = api
            .spell_with(ty, Lifetimes::Numbered(&count))
            .unwrap_or_default();
        let lifetimes: Vec<String> = (0..count.get())
            .map(|number| format!("'l{number}"))
            .collect();
        let declared = lifetimes.iter().enumerate().map(|(number, name)| {
            let shorter = outlives.iter().filter(|(longer, _)| *longer == number);
            let shorter: Vec<String> = shorter.map(|(_, other)| format!("'l{other}")).collect();
            if shorter.is_empty() {
                name.clone()
            } else {
                format!("{name}: {}", shorter.join(" + "))
            }
        });
        *text += &format!(
            "fn {name}<{}, 'a: {}>(\n    mut {VIEW}: {ty},\n{SHARED_PARAMETERS}) -> Called {{\n    \
             let scope = steps.scope({:?});\n    \
             while let Some(Call::{}(call)) = scope.peek() {{\n        scope.start();\n        match call {{\n",
            declared.collect::<Vec<_>>().join(", "),
            lifetimes.join(" + "),
            group.name,
            group.variant_name(),
        );
        3
    } else {
        let ty = enum_type(group);
        *text += &format!(
            "fn {name}<'a>(\n    call: &'a {ty},\n{SHARED_PARAMETERS}) -> Called {{\n    match call {{\n"
        );
        2
    };
    let indent = "    ".repeat(depth);
    let enum_name = group.enum_of_calls().name;
    let mut next_line = text.lines().count() + 1;
    let mut lines = Vec::new();
    for call in &group.calls {
        let body = code::formatted(&statements(call, watching), depth + 1)?;
        // The formatter takes the star in a look for a product's.
        let body = body.replace("\", * ", "\", *");
        let arm = format!(
            "{indent}fuzz_types::{enum_name}::{} => {{\n{body}{indent}}}\n",
            pattern(call)
        );
        let first = next_line;
        next_line += arm.lines().count();
        lines.push(first..next_line);
        *text += &arm;
    }
    for level in (1..depth).rev() {
        *text += &format!("{}}}\n", "    ".repeat(level));
    }
    *text += "    Ok(())\n}\n";
    Ok(lines)
}

fn pattern(call: &Call) -> String {
    let picks = call.picks.iter().map(|pick| pick.name.as_str());
    let fields: Vec<&str> = picks
        .chain(call.inputs.iter().map(|input| input.name.as_str()))
        .collect();
    if fields.is_empty() {
        call.name.clone()
    } else {
        format!("{} {{ {} }}", call.name, fields.join(", "))
    }
}

fn statements(call: &Call, watching: Watching) -> String {
    let filling = |name: &str| {
        let input = call.inputs.iter().find(|input| input.name == name);
        input.map_or(name.to_owned(), read)
    };
    let mut text: String = call.picks.iter().map(|pick| take(call, pick)).collect();
    if call.view.as_ref().is_some_and(|view| view.is_pinned) {
        text += &format!("let mut {VIEW} = {VIEW};");
    }
    for (name, value) in &call.locals {
        text += &format!("let mut {name} = {};", value.fill(&filling));
    }
    text += match call.sort {
        Some(Sort::Operator) => "fuzz_rt::api::operator();",
        Some(Sort::Bounded) => "fuzz_rt::api::bounded();",
        Some(Sort::Parser) => "fuzz_rt::api::parser();",
        None => "",
    };
    text.extend(call.positions.iter().map(declare));
    if call.reaches_unsafe {
        text += &format!("fuzz_rt::api::reaches_unsafe({:?})?;", call.path);
    }
    let mut result = format!("({})", call.code.fill(&filling));
    let is_plain = call.awkward.is_none() && call.law.is_none();
    if is_plain && call.returns_data {
        result = format!("fuzz_rt::api::shared({result})");
    }
    let has_looks = watching.has_looks() && is_plain;
    if has_looks {
        result = looks::at_result(RESULT_SITE, &result);
    }
    text += &match &call.awkward {
        Some(awkward) => {
            let trick = awkward.trick.as_deref().map_or("0".to_owned(), filling);
            attempted(call, &trick, &result)
        }
        None => with_result(call, &result),
    };
    for (input, buffer) in call.buffers().filter(|_| is_plain) {
        text += &format!("fuzz_rt::api::share_added({input}, &{buffer});");
    }
    if has_looks {
        text.extend(looks_after(call, watching));
    }
    if call.view.as_ref().is_some_and(|view| view.is_consumed) {
        text += "break;";
    }
    text
}

/// Each value is the site of its own name. What cannot have changed is worth a check, and no comparison.
fn looks_after(call: &Call, watching: Watching) -> impl Iterator<Item = String> {
    let is_for_checks = matches!(watching, Watching::Invariants(..));
    let picks = call.picks.iter().filter(move |pick| {
        pick.access == Access::Exclusive || (is_for_checks && pick.access == Access::Shared)
    });
    let view = call
        .view
        .iter()
        .filter(move |view| is_for_checks && !view.is_consumed);
    // A product of the same name has hidden the pick by then.
    let picks = picks.filter(|pick| call.products().all(|own| own.name != pick.name));
    let of_picks = picks.map(|Pick { name, .. }| format!("{LOOK}!({name:?}, *{name});"));
    of_picks.chain(view.map(|_| format!("{LOOK}!({VIEW:?}, {VIEW});")))
}

fn declare(position: &Position) -> String {
    match position {
        Position::Into { whole, start, end } => {
            format!("fuzz_rt::api::points_into(&{whole}[..], *{start}..*{end});")
        }
        Position::Cursor(amount) => format!("fuzz_rt::api::moves_cursor(*{amount});"),
        Position::Length(length) => format!("fuzz_rt::api::keeps_length(*{length});"),
    }
}

fn read(input: &Input) -> String {
    let name = identifier(input.name.trim_start_matches("r#"));
    let value = input
        .binding
        .read_at(&syn::parse_quote!(*#name), &quote!(fuzz_types));
    if input.is_path {
        quote!(fuzz_rt::api::relative_path(#value)).to_string()
    } else {
        value.to_token_stream().to_string()
    }
}

fn take(
    call: &Call,
    Pick {
        name, pool, access, ..
    }: &Pick,
) -> String {
    let binding = if call.code.lends_mutably(name) {
        format!("mut {name}")
    } else {
        name.clone()
    };
    match access {
        Access::Shared => format!("let {binding} = &*values.{pool}.get(*{name})?;"),
        Access::Exclusive => format!("let {binding} = &mut *values.{pool}.get_mut(*{name})?;"),
        Access::Moved => format!("let {binding} = values.{pool}.take(*{name})?;"),
        Access::Cloned => format!("let {binding} = Clone::clone(&*values.{pool}.get(*{name})?);"),
    }
}

/// Each pattern of the result, and what is done with it.
fn arms(call: &Call) -> Vec<(String, String)> {
    let patterns = call.arms.iter().map(|arm| arm.pattern.fill(&str::to_owned));
    let bodies = call.arms.iter().map(|arm| {
        arm.products
            .iter()
            .map(|own| keep(own, &own.name))
            .collect()
    });
    patterns.zip(bodies).collect()
}

/// The call may panic, and then has no result.
fn attempted(call: &Call, trick: &str, result: &str) -> String {
    if call.arms.is_empty() {
        return format!("{AWKWARD}::attempt({trick}, || fuzz_rt::observe({result}));");
    }
    let arm = |(pattern, body)| format!("Some({pattern}) => {{ {body} }}");
    let arms: String = arms(call).into_iter().map(arm).collect();
    format!("match {AWKWARD}::attempt({trick}, || {result}) {{ {arms} _ => {{}} }};")
}

fn with_result(call: &Call, result: &str) -> String {
    let arms = arms(call);
    match (&arms[..], call.products().next()) {
        ([], _) => format!("fuzz_rt::observe({result});"),
        // A value that is kept borrows from no temporary of the call.
        ([(pattern, body)], Some(only))
            if *pattern == only.name && only.extraction == Extraction::Itself =>
        {
            format!("let {pattern} = {result}; {body}")
        }
        ([(pattern, _)], Some(only)) if *pattern == only.name => keep(only, result),
        // An `if let` would be formatted as the block's last expression, whose temporaries outlive the picks.
        ([(pattern, body)], _) if call.picks.is_empty() && call.locals.is_empty() => {
            format!("if let {pattern} = {result} {{ {body} }}")
        }
        _ => {
            let arms = arms
                .iter()
                .map(|(pattern, body)| format!("{pattern} => {{ {body} }}"));
            format!(
                "match {result} {{ {} _ => {{}} }};",
                arms.collect::<String>()
            )
        }
    }
}

fn keep(product: &Product, value: &str) -> String {
    let name = &product.name;
    let value = product.extraction.code(value);
    let calls = function_name(name);
    match (product.is_view, product.extraction.is_optional()) {
        (false, false) => format!("values.{name}.keep({value});"),
        (false, true) => format!("values.{name}.keep_any({value});"),
        (true, false) => format!("let _ = {calls}({value}, values, steps);"),
        (true, true) => {
            format!(
                "match {value} {{ Some(last) => drop({calls}(last, values, steps)), None => {{}} }};"
            )
        }
    }
}
