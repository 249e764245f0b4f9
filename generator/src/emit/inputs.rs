//! The input structs. They have a crate of their own, where the package's edition, `no_std` and
//! imports cannot disturb `derive(Arbitrary)`.

use super::{Files, NOTICE, Target};
use crate::plan::{Case, Field};
use crate::shared::wire::Limit;
use crate::syntax::{identifier, print};
use proc_macro2::TokenStream;
use quote::quote;

pub fn add(targets: &[Target], files: &mut Files) {
    let mut root = format!(
        "//! What each case takes in place of its test's literals.\n//! {NOTICE}\n#![allow(non_snake_case, clippy::type_complexity)]\n\n"
    );
    for Target { binary, plan } in targets {
        root += &format!("#[path = \"inputs_{0}.rs\"]\npub mod {0};\n", binary.name);
        let mut text = format!("//! {NOTICE}\n\nuse arbitrary::Arbitrary;\nuse fuzz_rt::field;\n");
        plan.cases.iter().for_each(|case| text += &declaration(case));
        files.insert(format!("inputs/src/inputs_{}.rs", binary.name).into(), text);
    }
    files.insert("inputs/src/lib.rs".into(), root);
}

pub fn borrows(case: &Case) -> bool {
    case.fields.iter().any(|field| field.binding.field.borrows())
}

fn declaration(case: &Case) -> String {
    let mut text = format!(
        "\n#[derive(Arbitrary, Debug)]\npub struct {}{} {{\n",
        case.name,
        if borrows(case) { "<'a>" } else { "" }
    );
    for field in &case.fields {
        let ty: TokenStream = field.binding.field.tokens();
        let ty = print::type_name(&syn::parse_quote!(#ty));
        let name = identifier(&field.name);
        text += &format!("    #[arbitrary(with = {})]\n    pub {}: {ty},\n", decoder(field), quote!(#name));
    }
    text + "}\n"
}

fn decoder(field: &Field) -> String {
    match field.limit {
        None => "field::any".to_owned(),
        Some(Limit::Ints(low, high)) => format!("|u| field::ints(u, {low}, {high})"),
        Some(Limit::Floats(low, high)) => format!("|u| field::floats(u, {low:?}, {high:?})"),
        Some(Limit::Length(low, high)) => format!("|u| field::length(u, {low}, {high})"),
    }
}
