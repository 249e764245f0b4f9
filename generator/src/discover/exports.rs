//! Which functions a library's users can reach. `pub` alone does not say: the module may be private.

use crate::syntax::{last_name, words};
use std::collections::BTreeSet;
use syn::{ImplItem, Item, Visibility};

#[derive(Default)]
pub struct Exports {
    /// Public functions and types: the name, and the module's name unless that is public too.
    public: Vec<(String, Option<String>)>,
    /// The words of each `pub use`, and of those among them with a glob.
    reexported: BTreeSet<String>,
    globbed: BTreeSet<String>,
    types: BTreeSet<String>,
    /// File, name, and the type that it belongs to.
    functions: Vec<(String, String, Option<String>)>,
}

impl Exports {
    pub fn add(&mut self, item: &Item, module: &[String], module_is_public: bool, file: &str) {
        let (visibility, name) = match item {
            Item::Use(import) if matches!(import.vis, Visibility::Public(_)) => {
                let has_glob = quote::ToTokens::to_token_stream(&import.tree).to_string().contains('*');
                self.globbed.extend(words(&import.tree).into_iter().filter(|_| has_glob));
                return self.reexported.extend(words(&import.tree));
            }
            Item::Impl(block) => {
                let owner =
                    if let syn::Type::Path(path) = &*block.self_ty { last_name(&path.path) } else { String::new() };
                let methods = block.items.iter().filter_map(|member| {
                    if let ImplItem::Fn(method) = member { Some(method.sig.ident.to_string()) } else { None }
                });
                return self.functions.extend(methods.map(|name| (file.to_owned(), name, Some(owner.clone()))));
            }
            Item::Fn(item) => (&item.vis, &item.sig.ident),
            Item::Struct(item) => (&item.vis, &item.ident),
            Item::Enum(item) => (&item.vis, &item.ident),
            _ => return,
        };
        if matches!(item, Item::Fn(_)) {
            self.functions.push((file.to_owned(), name.to_string(), None));
        } else {
            self.types.insert(name.to_string());
        }
        if matches!(visibility, Visibility::Public(_)) {
            self.public.push((name.to_string(), module.last().filter(|_| !module_is_public).cloned()));
        }
    }

    /// By file and name. A name that a file has twice is hidden only if both are.
    pub fn hidden(&self) -> BTreeSet<(String, String)> {
        let is_reachable = |(name, module): &&(String, Option<String>)| {
            module.as_ref().is_none_or(|module| self.reexported.contains(name) || self.globbed.contains(module))
        };
        let reachable: BTreeSet<&String> = self.public.iter().filter(is_reachable).map(|(name, _)| name).collect();
        let (visible, hidden): (Vec<_>, Vec<_>) = self.functions.iter().partition(|(_, name, owner)| match owner {
            Some(owner) => reachable.contains(owner) || !self.types.contains(owner),
            None => reachable.contains(name),
        });
        let places = |functions: Vec<&(String, String, Option<String>)>| {
            functions.into_iter().map(|(file, name, _)| (file.clone(), name.clone())).collect::<BTreeSet<_>>()
        };
        &places(hidden) - &places(visible)
    }
}
