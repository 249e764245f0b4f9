//! Which functions a library's users can reach. `pub` alone does not say: the module may be private.

use crate::model::code::{each_expr, last_name, sites_in, words};
use std::collections::{BTreeMap, BTreeSet};
use syn::{Expr, ImplItem, Item, Stmt, Visibility};

#[derive(Default)]
pub struct Exports {
    /// Public functions, types and traits: the name, and the module's name unless that is public too.
    public: Vec<(String, Option<String>)>,
    /// The words of each `pub use`, and of those among them with a glob.
    reexported: BTreeSet<String>,
    globbed: BTreeSet<String>,
    types: BTreeSet<String>,
    traits: BTreeSet<String>,
    /// Users can call these through another trait, even if they cannot name them.
    supertraits: BTreeSet<String>,
    /// Structs with a private field.
    sealed: BTreeSet<String>,
    /// Whether any function of each name is public.
    is_public: BTreeMap<String, bool>,
    functions: Vec<Function>,
    /// The words in functions, traits and macros, apart from a function's own name.
    used: BTreeSet<String>,
    /// Its public functions are procedural macros, which no case can call.
    is_macro_crate: bool,
}

struct Function {
    file: String,
    name: String,
    /// The type that it belongs to.
    owner: Option<String>,
    trait_name: Option<String>,
}

fn is_pub(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

impl Exports {
    pub fn add(&mut self, item: &Item, module: &[String], module_is_public: bool, file: &str) {
        match item {
            Item::Fn(function) => {
                let mut names = function.attrs.iter().map(|own| last_name(own.path()));
                self.is_macro_crate |= names.clone().any(|name| name.starts_with("proc_macro"));
                if !names.any(|name| name == "test") {
                    self.add_uses(&function.sig, &function.block);
                }
            }
            Item::Trait(_) | Item::Macro(_) => self.used.extend(words(item)),
            _ => {}
        }
        let (visibility, name) = match item {
            Item::Use(import) if is_pub(&import.vis) => return self.add_reexport(&import.tree),
            Item::Impl(block) => return self.add_methods(block, file),
            Item::Fn(item) => (&item.vis, &item.sig.ident),
            Item::Struct(item) => {
                if item.fields.iter().any(|field| !is_pub(&field.vis)) {
                    self.sealed.insert(item.ident.to_string());
                }
                (&item.vis, &item.ident)
            }
            Item::Enum(item) => (&item.vis, &item.ident),
            Item::Trait(item) => {
                self.traits.insert(item.ident.to_string());
                self.supertraits.extend(words(&item.supertraits));
                (&item.vis, &item.ident)
            }
            _ => return,
        };
        if matches!(item, Item::Fn(_)) {
            *self.is_public.entry(name.to_string()).or_default() |= is_pub(visibility);
            self.functions.push(Function {
                file: file.to_owned(),
                name: name.to_string(),
                owner: None,
                trait_name: None,
            });
        } else if !matches!(item, Item::Trait(_)) {
            self.types.insert(name.to_string());
        }
        if is_pub(visibility) {
            let private_module = if module_is_public {
                None
            } else {
                module.last().cloned()
            };
            self.public.push((name.to_string(), private_module));
        }
    }

    fn add_uses(&mut self, signature: &syn::Signature, body: &syn::Block) {
        let others = words(body)
            .into_iter()
            .filter(|word| signature.ident != word);
        self.used.extend(others);
    }

    fn add_reexport(&mut self, tree: &syn::UseTree) {
        if quote::quote!(#tree).to_string().contains('*') {
            self.globbed.extend(words(tree));
        }
        self.reexported.extend(words(tree));
    }

    fn add_methods(&mut self, block: &syn::ItemImpl, file: &str) {
        let owner = match &*block.self_ty {
            syn::Type::Path(path) => last_name(&path.path),
            _ => String::new(),
        };
        for member in &block.items {
            let ImplItem::Fn(method) = member else {
                continue;
            };
            self.add_uses(&method.sig, &method.block);
            let name = method.sig.ident.to_string();
            let is_public = block.trait_.is_some() || is_pub(&method.vis);
            *self.is_public.entry(name.clone()).or_default() |= is_public;
            self.functions.push(Function {
                file: file.to_owned(),
                name,
                owner: Some(owner.clone()),
                trait_name: block.trait_.as_ref().map(|(path, _)| last_name(path)),
            });
        }
    }

    pub fn is_private(&self, function: &str) -> bool {
        self.is_public.get(function) == Some(&false)
    }

    /// A private function or struct that some code gives an input to. What it then holds may be
    /// nothing that users could make.
    pub fn private_entry(&self, body: &[Stmt]) -> Option<String> {
        let mut found = None;
        each_expr(body, |expr| {
            let (name, given): (_, Vec<&Expr>) = match expr {
                Expr::Struct(literal) => (last_name(&literal.path), vec![expr]),
                Expr::MethodCall(call) => (call.method.to_string(), call.args.iter().collect()),
                Expr::Call(call) => match &*call.func {
                    Expr::Path(path) => (last_name(&path.path), call.args.iter().collect()),
                    _ => return,
                },
                _ => return,
            };
            let is_private = self.sealed.contains(&name) || self.is_private(&name);
            if is_private && given.iter().any(|part| !sites_in(*part).is_empty()) {
                found.get_or_insert(name);
            }
        });
        found
    }

    /// The names that only functions have which users cannot call, and which the package does call.
    pub fn internal_functions(&self) -> BTreeSet<String> {
        if self.is_macro_crate {
            return BTreeSet::new();
        }
        let hidden = self.hidden();
        let (internal, visible): (Vec<_>, Vec<_>) =
            self.functions
                .iter()
                .partition(|Function { file, name, .. }| {
                    self.is_private(name) || hidden.contains(&(file.clone(), name.clone()))
                });
        let names =
            |all: Vec<&Function>| BTreeSet::from_iter(all.into_iter().map(|own| own.name.clone()));
        &(&names(internal) - &names(visible)) & &self.used
    }

    /// A type that some code builds from an input, through private fields or an `internal` function.
    pub fn built_privately(&self, body: &[Stmt], internal: &BTreeSet<String>) -> Option<String> {
        let mut found = None;
        each_expr(body, |expr| {
            let name = match expr {
                Expr::Struct(literal) => {
                    Some(last_name(&literal.path)).filter(|name| self.sealed.contains(name))
                }
                Expr::Call(call) => self.private_constructor(&call.func, internal),
                _ => None,
            };
            if found.is_none() && name.is_some() && !sites_in(expr).is_empty() {
                found = name;
            }
        });
        found
    }

    fn private_constructor(&self, function: &Expr, internal: &BTreeSet<String>) -> Option<String> {
        let Expr::Path(syn::ExprPath { path, .. }) = function else {
            return None;
        };
        let name = last_name(path);
        if self.sealed.contains(&name) {
            return Some(name);
        }
        let owner = path.segments.iter().nth_back(1)?.ident.to_string();
        (self.types.contains(&owner) && internal.contains(&name))
            .then(|| format!("{owner}::{name}"))
    }

    /// By file and name. A name that a file has twice is hidden only if both are.
    pub fn hidden(&self) -> BTreeSet<(String, String)> {
        let is_reachable = |(name, module): &&(String, Option<String>)| {
            module.as_ref().is_none_or(|module| {
                self.reexported.contains(name) || self.globbed.contains(module)
            })
        };
        let reachable: BTreeSet<&String> = self
            .public
            .iter()
            .filter(is_reachable)
            .map(|(name, _)| name)
            .collect();
        let is_hidden_trait = |name: &String| {
            self.traits.contains(name)
                && !reachable.contains(name)
                && !self.supertraits.contains(name)
        };
        let is_visible = |function: &&Function| match &function.owner {
            _ if function.trait_name.as_ref().is_some_and(is_hidden_trait) => false,
            Some(owner) => reachable.contains(owner) || !self.types.contains(owner),
            None => reachable.contains(&function.name),
        };
        let (visible, hidden): (Vec<_>, Vec<_>) = self.functions.iter().partition(is_visible);
        let places = |functions: Vec<&Function>| {
            functions
                .into_iter()
                .map(|own| (own.file.clone(), own.name.clone()))
                .collect::<BTreeSet<_>>()
        };
        &places(hidden) - &places(visible)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `private` is the content of a private module.
    fn hidden(root: &str, private: &str) -> Vec<String> {
        let mut exports = Exports::default();
        for (source, module) in [(root, Vec::new()), (private, vec!["inner".to_owned()])] {
            for item in syn::parse_file(source).unwrap().items {
                exports.add(&item, &module, module.is_empty(), "lib.rs");
            }
        }
        Vec::from_iter(exports.hidden().into_iter().map(|(_, name)| name))
    }

    #[test]
    fn the_impls_of_a_trait_that_users_cannot_reach_are_hidden() {
        let helper = "pub trait Position { fn parent(self); }
            impl Position for usize { fn parent(self) {} }";
        assert_eq!(hidden("", helper), ["parent"]);
        for root in ["pub use inner::Position;", "pub trait Key: Position {}"] {
            assert_eq!(hidden(root, helper), [""; 0], "{root}");
        }
    }
}
