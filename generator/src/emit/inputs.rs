//! The input structs. They have a crate of their own, where the package's edition, `no_std` and
//! imports cannot disturb `derive(Arbitrary)`.

use super::{ApiTarget, NOTICE, Target};
use crate::model::API_TARGET;
use crate::model::code::{identifier, print};
use crate::model::shared::wire::Limit;
use crate::model::types::{Named, Type, Variant};
use crate::plan::Field;
use proc_macro2::Literal;
use quote::quote;
use std::collections::BTreeMap;
use syn::parse_quote;

pub const FILE: &str = "inputs/src/lib.rs";

/// Where a struct's `Arbitrary` comes from. Both read the same fields in the same order.
#[derive(Clone, Copy)]
pub enum Decoding {
    Derived,
    /// For the rounds of verification, where what the derive adds would take most of the time.
    SpeltOut,
}

pub fn file(targets: &[&Target], api: Option<ApiTarget>, decoding: Decoding) -> String {
    let mut root = format!(
        "//! What each case takes in place of its test's literals.\n\
         //! {NOTICE}\n\
         #![allow(nonstandard_style, clippy::type_complexity)]\n"
    );
    for target in targets {
        root += &module(target.name, &of_target(target, decoding));
    }
    if let Some(ApiTarget { plan, .. }) = api {
        let inputs: Vec<Field> = plan.cases.iter().map(|case| plan.input_of(case)).collect();
        let names = plan.cases.iter().map(|case| case.name.as_str());
        let enums: Vec<Type> = plan
            .groups
            .iter()
            .map(|group| Type::Named(group.enum_of_calls().into()))
            .collect();
        let structs = Vec::from_iter(names.zip(inputs.chunks(1)));
        root += &module(API_TARGET, &declarations(&structs, &enums, decoding));
    }
    root
}

fn module(name: &str, items: &str) -> String {
    let indented = |line: &str| format!("    {line}").trim_end().to_owned() + "\n";
    format!(
        "\npub mod {name} {{\n{}}}\n",
        items.lines().map(indented).collect::<String>()
    )
}

/// The items of one target's module.
pub fn of_target(target: &Target, decoding: Decoding) -> String {
    let cases = target.plan.cases.iter();
    let structs: Vec<_> = cases
        .map(|case| (case.name.as_str(), &case.inputs[..]))
        .collect();
    declarations(&structs, &[], decoding)
}

/// `structs` are the name and the inputs of each case.
fn declarations(structs: &[(&str, &[Field])], more_types: &[Type], decoding: Decoding) -> String {
    let mut text = "use arbitrary::Arbitrary;\nuse fuzz_rt::field;\n".to_owned();
    for (name, inputs) in structs {
        let lifetime = if borrows(inputs) { "<'a>" } else { "" };
        let name = format!("{name}{lifetime}");
        text += &match decoding {
            Decoding::Derived => derived_struct(&name, inputs),
            Decoding::SpeltOut => spelt_out_struct(&name, inputs),
        };
    }
    let inputs = structs.iter().flat_map(|(_, inputs)| *inputs);
    text + &types_module(inputs.map(|input| &input.binding.field).chain(more_types))
}

/// Whether the input struct has a lifetime.
pub fn borrows(inputs: &[Field]) -> bool {
    inputs.iter().any(|input| input.binding.field.borrows())
}

fn derived_struct(name: &str, inputs: &[Field]) -> String {
    let mut text = format!("\n#[derive(Arbitrary, Debug)]\npub struct {name} {{\n");
    for field in inputs {
        text += &format!("    #[arbitrary(with = {})]\n", decoder(field));
        text += &format!("    {}\n", declaration(field));
    }
    text + "}\n"
}

fn spelt_out_struct(name: &str, inputs: &[Field]) -> String {
    let fields: String = inputs.iter().map(declaration).collect();
    let value = |field: &Field| {
        format!(
            "{}: ({})(&mut *u)?,",
            identifier(&field.name),
            decoder(field)
        )
    };
    let values: String = inputs.iter().map(value).collect();
    format!(
        "#[derive(Debug)]
        pub struct {name} {{ {fields} }}
        impl<'a> Arbitrary<'a> for {name} {{
            fn arbitrary(u: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {{
                Ok(Self {{ {values} }})
            }}
        }}\n"
    )
}

fn declaration(field: &Field) -> String {
    let ty = field.binding.field.tokens();
    let ty = print::type_name(&parse_quote!(#ty));
    format!("pub {}: {ty},", identifier(&field.name))
}

fn decoder(field: &Field) -> String {
    match field.limit {
        None => "field::any".to_owned(),
        Some(Limit::Ints(low, high)) => format!("|u| field::ints(u, {low}, {high})"),
        Some(Limit::Floats(low, high)) => format!("|u| field::floats(u, {low:?}, {high:?})"),
        Some(Limit::Length(low, high)) => format!("|u| field::length(u, {low}, {high})"),
        Some(Limit::RelativePaths) => "field::relative_paths".to_owned(),
    }
}

/// Copies of the package's enums and structs that the cases take, and the enums of calls.
fn types_module<'a>(types: impl Iterator<Item = &'a Type>) -> String {
    let mut by_name = BTreeMap::new();
    for ty in types {
        for part in ty.parts() {
            if let Type::Named(named) = part {
                by_name.insert(&named.name, named);
            }
        }
    }
    if by_name.is_empty() {
        return String::new();
    }
    let enums: String = by_name.values().map(|named| choice(named)).collect();
    format!(
        "\n/// Stand-ins for types of the package, and for calls.\npub mod types {{\n{enums}}}\n"
    )
}

fn choice(named: &Named) -> String {
    let name = identifier(&named.name);
    let lifetime = named.borrows().then(|| quote!(<'a>));
    let variants = named.variants.iter().map(variant);
    let declaration = print::item(parse_quote!(pub enum #name #lifetime { #(#variants),* }));
    let mut text = "    fuzz_rt::choice! {\n".to_owned();
    // It is inside the module that the paths name.
    for line in declaration.replace("types::", "").lines() {
        text += &format!("        {line}\n");
    }
    text + "    }\n"
}

fn variant(variant: &Variant) -> syn::Variant {
    let name = identifier(&variant.name);
    let fields = variant.around(variant.fields.iter().map(Type::tokens));
    let mut declared: syn::Variant = parse_quote!(#name #fields);
    for (field, bounds) in declared.fields.iter_mut().zip(&variant.bounds) {
        if let Some((low, high)) = *bounds {
            let low = Literal::i128_unsuffixed(low);
            let high = Literal::i128_unsuffixed(high);
            field.attrs.push(parse_quote!(#[within(#low, #high)]));
        }
    }
    declared
}
