//! What is known of a crate's functions: their signatures, and what they may touch.
//! Without types, a method name stands for every method of that name, which errs towards caution.

mod body;
mod effects;
mod functions;
mod invariants;
mod propagation;
mod signature;
mod types;

pub use effects::{Effects, is_location_argument};
pub use signature::{Receiver, Signature};
pub use types::TypeDefinition;

use super::Cfg;
use crate::model::code::{last_name, words};
use functions::Functions;
use quote::ToTokens;
use std::collections::{BTreeSet, HashMap};
use syn::{ImplItem, Item, TraitItem};

#[derive(Clone, Default)]
pub struct Index {
    functions: Functions,
    /// Types, traits, modules and constants.
    names: BTreeSet<String>,
    implemented: BTreeSet<String>,
    macros: BTreeSet<String>,
    macros_with_unsafe: BTreeSet<String>,
    /// A macro inside an `impl` may have defined methods.
    has_unseen_methods: bool,
    mutable_statics: BTreeSet<String>,
    types: HashMap<String, Vec<TypeDefinition>>,
    /// What the package's own functions touch, all together.
    pub package_effects: Effects,
    pub package_reads_environment: bool,
}

impl Index {
    pub fn defines(&self, name: &str) -> bool {
        self.names.contains(name)
            || self.macros.contains(name)
            || self.functions.named(name).next().is_some()
    }

    /// Whether the package gives a type of this name methods of its own.
    pub fn has_impl_for(&self, name: &str) -> bool {
        self.implemented.contains(name)
    }

    pub fn defines_macro(&self, name: &str) -> bool {
        self.macros.contains(name)
    }

    /// Whether there is `unsafe` code outside the tests.
    pub fn has_unsafe(&self) -> bool {
        let is_it = |own: &Signature| own.has_unsafe && !own.is_test_code;
        !self.macros_with_unsafe.is_empty() || self.functions.iter().any(is_it)
    }

    pub fn has_unseen_methods(&self) -> bool {
        self.has_unseen_methods
    }

    pub fn types(&self, name: &str) -> &[TypeDefinition] {
        self.types.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn is_state(&self, name: &str) -> bool {
        self.mutable_statics.contains(name)
    }

    pub fn methods(&self, name: &str) -> impl Iterator<Item = &Signature> {
        self.functions
            .named(name)
            .filter(|signature| signature.has_receiver())
    }

    /// `None` for a method that the type has from elsewhere.
    pub fn receiver_of(&self, owner: &str, name: &str) -> Option<Receiver> {
        self.functions
            .get(Some(owner), name)
            .find_map(|signature| signature.receiver)
    }

    pub fn has_method(&self, name: &str) -> bool {
        self.methods(name).next().is_some()
    }

    /// Whether a trait of the package adds this function to foreign types.
    pub fn extends_with(&self, name: &str) -> bool {
        self.functions
            .named(name)
            .any(|signature| signature.extends)
    }

    /// The functions that `owner::name` may be.
    pub fn functions(&self, owner: Option<&str>, name: &str) -> Vec<&Signature> {
        let owner = owner.filter(|owner| owner.starts_with(char::is_uppercase));
        let exact: Vec<_> = self.functions.get(owner, name).collect();
        if !exact.is_empty() {
            return exact;
        }
        let may_be_alias = owner.is_some_and(|owner| owner == "Self" || self.names.contains(owner));
        let namesakes = self.functions.named(name);
        namesakes
            .filter(|signature| may_be_alias || signature.extends)
            .collect()
    }

    /// The index of a library, as a crate sees it that links to it under `name`.
    pub(super) fn seen_from_outside(&self, name: &str) -> Index {
        let mut index = self.clone();
        index.functions = Functions::default();
        for signature in self.functions.iter().filter(|own| !own.is_test_code) {
            index.functions.add(signature.clone());
        }
        for all in index.types.values_mut() {
            all.retain(|definition| !definition.is_test_code);
            for definition in all {
                definition.library.get_or_insert_with(|| name.to_owned());
            }
        }
        index
    }

    /// Adds what another library has. It goes after any namesakes, as the first of those names an input.
    pub(super) fn link(&mut self, name: &str, library: &Index) {
        let library = library.seen_from_outside(name);
        for signature in library.functions.iter() {
            self.functions.add(signature.clone());
        }
        for (name, definitions) in library.types {
            self.types.entry(name).or_default().extend(definitions);
        }
        self.names.extend(library.names);
        self.implemented.extend(library.implemented);
        self.macros.extend(library.macros);
        self.mutable_statics.extend(library.mutable_statics);
        self.has_unseen_methods |= library.has_unseen_methods;
    }

    pub(super) fn add(&mut self, item: &Item, module: &[String], is_test_code: bool, cfg: &Cfg) {
        if let Some(definition) = TypeDefinition::of(item, module, is_test_code, cfg) {
            self.types
                .entry(definition.name.clone())
                .or_default()
                .push(definition);
        }
        let name = match item {
            Item::Fn(item) => {
                let body = item.block.to_token_stream();
                let signature = Signature::new(None, is_test_code, &item.sig, body);
                return self.functions.add_unless_repeated(signature);
            }
            Item::Impl(block) => return self.add_impl(block, is_test_code, cfg),
            Item::Trait(item) => {
                self.add_trait(item, is_test_code);
                &item.ident
            }
            Item::Static(item) => {
                if matches!(item.mutability, syn::StaticMutability::Mut(_))
                    || is_shared_mutably(&item.ty)
                {
                    self.mutable_statics.insert(item.ident.to_string());
                }
                &item.ident
            }
            Item::Macro(item)
                if ["thread_local", "lazy_static"]
                    .contains(&last_name(&item.mac.path).as_str())
                    && is_shared_mutably(&item.mac.tokens) =>
            {
                let is_static_name =
                    |word: &String| word.len() > 1 && !word.contains(char::is_lowercase);
                return self
                    .mutable_statics
                    .extend(words(&item.mac.tokens).into_iter().filter(is_static_name));
            }
            Item::Macro(syn::ItemMacro {
                ident: Some(name),
                mac,
                ..
            }) if !is_test_code => {
                if words(&mac.tokens).contains("unsafe") {
                    self.macros_with_unsafe.insert(name.to_string());
                }
                return self.macros.extend([name.to_string()]);
            }
            Item::Struct(item) => &item.ident,
            Item::Enum(item) => &item.ident,
            Item::Type(item) => &item.ident,
            Item::Const(item) => &item.ident,
            Item::Mod(item) => &item.ident,
            _ => return,
        };
        self.names.insert(name.to_string());
    }

    fn add_impl(&mut self, block: &syn::ItemImpl, is_test_code: bool, cfg: &Cfg) {
        let owner = match &*block.self_ty {
            syn::Type::Path(path) => last_name(&path.path),
            _ => String::new(),
        };
        if !is_test_code && block.trait_.is_none() {
            self.implemented.insert(owner.clone());
        }
        for member in &block.items {
            match member {
                ImplItem::Macro(_) => self.has_unseen_methods = true,
                ImplItem::Fn(method) if cfg.apply(&mut method.attrs.clone()).is_some() => {
                    let body = method.block.to_token_stream();
                    let signature =
                        Signature::new(Some(owner.clone()), is_test_code, &method.sig, body);
                    self.functions.add_unless_repeated(signature);
                }
                _ => {}
            }
        }
    }

    fn add_trait(&mut self, item: &syn::ItemTrait, is_test_code: bool) {
        for member in &item.items {
            let TraitItem::Fn(method) = member else {
                continue;
            };
            let owner = Some(item.ident.to_string());
            let body = method.default.to_token_stream();
            let mut signature = Signature::new(owner, is_test_code, &method.sig, body);
            signature.extends = !is_test_code;
            self.functions.add_unless_repeated(signature);
        }
    }
}

/// A table that is filled on first use does not count: it is the same for every test.
fn is_shared_mutably(ty: impl ToTokens) -> bool {
    words(ty).iter().any(|word| {
        word.starts_with("Atomic")
            || ["Mutex", "RwLock", "Cell", "RefCell", "UnsafeCell"].contains(&word.as_str())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse_quote;

    fn index() -> Index {
        let file: syn::File = parse_quote! {
            struct Queue;
            impl Stack { fn pop(&mut self) -> Option<u8> {} }
            impl Heap { fn pop(self) -> u8 {} }
            fn pop() {}
        };
        let mut index = Index::default();
        for item in &file.items {
            index.add(item, &[], false, &Cfg::default());
        }
        index
    }

    #[test]
    fn an_owner_tells_namesakes_apart() {
        let index = index();
        let returns = |owner| -> Vec<syn::ReturnType> {
            let found = index.functions(owner, "pop");
            found
                .iter()
                .map(|signature| signature.returns.clone())
                .collect()
        };
        assert_eq!(returns(Some("Stack")), [parse_quote!(-> Option<u8>)]);
        assert_eq!(returns(Some("Heap")), [parse_quote!(-> u8)]);
        assert_eq!(returns(None), [syn::ReturnType::Default]);
        assert_eq!(returns(Some("Vec")), []);
    }

    #[test]
    fn without_a_known_owner_a_name_gives_all_in_the_order_of_the_source() {
        let index = index();
        let owners: Vec<_> = index
            .methods("pop")
            .map(|method| method.owner.as_deref())
            .collect();
        assert_eq!(owners, [Some("Stack"), Some("Heap")]);
        assert_eq!(index.functions(Some("Queue"), "pop").len(), 3);
    }
}
