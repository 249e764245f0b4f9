//! The laws of a reproducer: those of the runtime's functions that its calls need.

use crate::model::api::LAWS;
use crate::model::code::{each_expr, last_name, words};
use anyhow::Result;
use std::collections::BTreeSet;
use syn::spanned::Spanned;
use syn::{Block, Expr, Item};

const SOURCES: [&str; 3] = [
    include_str!("../../../../runtime/src/laws/values.rs"),
    include_str!("../../../../runtime/src/laws/iterators.rs"),
    include_str!("../../../../runtime/src/laws/conventions.rs"),
];

const REQUIRE: &str = r#"fn require<T: ?Sized>(holds: bool, law: &str, seen: std::fmt::Arguments) {
    assert!(holds, "{}\nfor `{}`: {}", law, std::any::type_name::<T>(), seen);
}"#;

/// The module that the calls need, if they check a law.
pub fn module_for(calls: &Block) -> Result<String> {
    let mut needed = BTreeSet::new();
    each_expr(&calls.stmts[..], |expr| match expr {
        Expr::Path(own) if own.path.segments.len() == 2 && own.path.segments[0].ident == LAWS => {
            needed.insert(last_name(&own.path));
        }
        _ => {}
    });
    if needed.is_empty() {
        return Ok(String::new());
    }
    let mut all = Vec::new();
    for source in SOURCES {
        let with_text = |item: Item| (&source[item.span().byte_range()], item);
        all.extend(syn::parse_file(source)?.items.into_iter().map(with_text));
    }
    let mut items = Vec::new();
    let mut names = BTreeSet::new();
    while let Some(position) = all
        .iter()
        .position(|(_, item)| name_of(item).is_some_and(|own| needed.contains(&own)))
    {
        let (text, item) = all.remove(position);
        needed.extend(items_named_in(&item));
        names.extend(words(&item));
        items.push(text);
    }
    // `Write` is used without its name.
    names.extend(names.contains("write").then(|| "Write".to_owned()));
    let imports = all.iter().filter(|(_, item)| {
        let mut types = words(item)
            .into_iter()
            .filter(|own| own.starts_with(char::is_uppercase));
        matches!(item, Item::Use(_)) && types.any(|own| names.contains(&own))
    });
    let imports: String = imports.map(|(text, _)| format!("{text}\n")).collect();
    let text = format!("{imports}\n{}\n\n{REQUIRE}", items.join("\n\n"));
    let indented = text
        .trim_start()
        .lines()
        .map(|line| format!("    {line}").trim_end().to_owned() + "\n");
    Ok(format!(
        "\n#[allow(unused)]\nmod {LAWS} {{\n{}}}\n",
        indented.collect::<String>()
    ))
}

fn name_of(item: &Item) -> Option<String> {
    match item {
        Item::Fn(function) => Some(function.sig.ident.to_string()),
        Item::Const(constant) => Some(constant.ident.to_string()),
        _ => None,
    }
}

/// A method may have the name of a law, so only paths count.
fn items_named_in(item: &Item) -> Vec<String> {
    let mut names = Vec::new();
    if let Item::Fn(function) = item {
        each_expr(&function.block.stmts[..], |expr| match expr {
            Expr::Path(own) if own.path.segments.len() == 1 => names.push(last_name(&own.path)),
            _ => {}
        });
    }
    names
}
