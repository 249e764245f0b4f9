//! A derived `Debug` shows private fields, which a refactoring is free to change.

use crate::driver::revision::Revision;
use crate::model::is_rust;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::visit::Visit;
use syn::{Fields, Visibility};

/// The names of the structs with private parts, and of the variants of private enums, that only one
/// revision defines in that way.
pub fn changed_names(revision: &Revision) -> BTreeSet<String> {
    let (mut before, mut after) = (Definitions::default(), Definitions::default());
    for (path, earlier) in revision.differing.iter().filter(|(path, _)| is_rust(path)) {
        before.add_file(earlier.as_deref().unwrap_or_default());
        after.add_file(&std::fs::read(path).unwrap_or_default());
    }
    before.changed_in(&after)
}

/// Each name, with its fields.
#[derive(Default)]
struct Definitions(BTreeSet<(String, String)>);

impl Definitions {
    fn add_file(&mut self, source: &[u8]) {
        if let Ok(file) = syn::parse_file(&String::from_utf8_lossy(source)) {
            self.visit_file(&file);
        }
    }

    fn add(&mut self, name: &syn::Ident, fields: &Fields) {
        let shown = fields.iter().map(|own| {
            format!(
                "{}: {},",
                own.ident.to_token_stream(),
                own.ty.to_token_stream()
            )
        });
        self.0.insert((name.to_string(), shown.collect()));
    }

    fn changed_in(&self, other: &Definitions) -> BTreeSet<String> {
        let changed = self
            .0
            .symmetric_difference(&other.0)
            .map(|(name, _)| name.clone());
        changed
            .filter(|name| !["Some", "None", "Ok", "Err"].contains(&name.as_str()))
            .collect()
    }
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

impl Visit<'_> for Definitions {
    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        if !is_public(&item.vis) || !item.fields.iter().all(|own| is_public(&own.vis)) {
            self.add(&item.ident, &item.fields);
        }
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        for variant in item.variants.iter().filter(|_| !is_public(&item.vis)) {
            self.add(&variant.ident, &variant.fields);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_private_parts_may_change_unseen() {
        let read = |source: &str| {
            let mut definitions = Definitions::default();
            definitions.add_file(source.as_bytes());
            definitions
        };
        let before = read(
            "pub struct Set { all: Vec<u8> } pub struct Point { pub x: u8 } struct Same(u8); enum State { Idle }",
        );
        let after = read(
            "pub struct Set { items: Vec<u8> } pub struct Point { pub y: u8 }
             /// With docs.
             struct Same(u8); enum State { Idle, Busy } pub enum Error { New }",
        );
        assert_eq!(Vec::from_iter(before.changed_in(&after)), ["Busy", "Set"]);
    }
}
