//! Tells whose a path is. An approximation of rustc's rules: the compiler checks the result.

use super::{Crate, Definition, Function, HelperId, ModuleId, TypeDefinition};
use crate::syntax::{identifier, words};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Stmt, parse_quote};

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Helper(HelperId),
    TestConstant(Constant),
    /// The package's, or a type that the tests define and that may wrap it.
    Package,
    /// Of std or a dependency, with imports spelt out.
    Foreign(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Plain,
    /// Its type is one of the package's.
    Data,
}

enum Found {
    Module(ModuleId),
    Origin(Origin),
}

const PRELUDE: &[&str] = &[
    "std",
    "core",
    "alloc",
    "Some",
    "None",
    "Ok",
    "Err",
    "Option",
    "Result",
    "String",
    "Vec",
    "Box",
    "drop",
    "Default",
    "From",
    "Into",
    "TryFrom",
    "Iterator",
    "IntoIterator",
    "ToString",
    "Clone",
    "Send",
    "Sync",
    "size_of",
    "bool",
    "char",
    "str",
    "f32",
    "f64",
    "u8",
    "u16",
    "u32",
    "u64",
    "u128",
    "usize",
    "i8",
    "i16",
    "i32",
    "i64",
    "i128",
    "isize",
];

/// Imports can form cycles.
const MAX_HOPS: usize = 8;

impl Crate {
    pub fn origin(&self, path: &syn::Path, within: &Function) -> Origin {
        let mut segments: Vec<String> = path.segments.iter().map(|segment| segment.ident.unraw().to_string()).collect();
        if let Some(definition) = within.nested.get(&segments[0]) {
            return origin_of(*definition);
        }
        if path.leading_colon.is_some() && !self.imports_from_root {
            segments.insert(0, String::new());
        }
        let start = if path.leading_colon.is_some() { ModuleId(0) } else { within.module };
        match self.find(&segments, start, MAX_HOPS) {
            Some(Found::Origin(origin)) => origin,
            _ if self.index.defines(&segments[0]) || !self.has_foreign_glob(within.module) => Origin::Package,
            _ => Origin::Foreign(segments),
        }
    }

    /// A `use` path of `module`, as it reads from any module of the crate.
    pub fn absolute(&self, path: &[String], module: ModuleId) -> Vec<String> {
        let is_relative =
            matches!(path[0].as_str(), "self" | "super") || self.module(module).modules.contains_key(&path[0]);
        if !is_relative {
            let needs_root = self.imports_from_root && !matches!(path[0].as_str(), "crate" | "");
            return needs_root.then(|| "crate".to_owned()).into_iter().chain(path.iter().cloned()).collect();
        }
        let up = path.iter().take_while(|segment| *segment == "super").count();
        let base = &self.compiled_path(module);
        let rest = path.iter().skip(up).filter(|segment| *segment != "self");
        ["crate".to_owned()].iter().chain(&base[..base.len().saturating_sub(up)]).chain(rest).cloned().collect()
    }

    /// What code of the module `home` needs in order to read the same in another.
    pub fn imports_for(&self, home: ModuleId, code: impl ToTokens) -> Vec<Stmt> {
        let (module, used) = (self.module(home), words(code));
        let path = |segments: &[String]| spell(&self.absolute(segments, home));
        let named =
            module.imports.iter().filter(|(name, _)| used.contains(*name) || name.starts_with(char::is_uppercase));
        let named = named.map(|(name, import)| {
            let (rename, path) =
                (import.last().filter(|last| *last != name).map(|_| identifier(name)).into_iter(), path(import));
            parse_quote!(use #path #(as #rename)*;)
        });
        let own = vec!["self".to_owned()];
        let globs = module.globs.iter().chain([&own]).map(|glob| path(glob)).map(|path| parse_quote!(use #path::*;));
        named.chain(globs).collect()
    }

    /// Of the types with this name, the one that is defined nearest to a module.
    pub fn nearest_type(
        &self,
        name: &str,
        module: &[String],
        fits: impl Fn(&TypeDefinition) -> bool,
    ) -> Option<&TypeDefinition> {
        let nearness = |definition: &&TypeDefinition| {
            let shared = definition.module.iter().zip(module).take_while(|(a, b)| a == b).count();
            // Another test module's type is less likely than any of the package.
            (!definition.is_test_code || shared == definition.module.len(), shared)
        };
        self.index.types(name).iter().filter(|definition| fits(definition)).max_by_key(nearness)
    }

    /// A way to name a type from a test that does not. The compiler checks the guess.
    pub fn path_to_type(&self, definition: &TypeDefinition, within: &Function) -> TokenStream {
        let name = std::slice::from_ref(&definition.name);
        let is_in_scope =
            within.nested.contains_key(&definition.name) || self.find(name, within.module, MAX_HOPS).is_some();
        match &self.library {
            _ if is_in_scope => spell(name),
            Some(library) if definition.is_linked => spell(&[library.clone(), definition.name.clone()]),
            _ => spell(&[&["crate".to_owned()], &definition.module[..], name].concat()),
        }
    }

    /// The enums that an import may have brought a variant's bare name from, each as a path.
    pub fn enums_in_scope(&self, variant: &str, module: ModuleId) -> Vec<Vec<String>> {
        let inherited = |id: &ModuleId| self.module(*id).globs.iter().any(|glob| *glob == ["super"]);
        let visible = self.ancestors(module).take_while(inherited).filter_map(|id| self.module(id).parent);
        let in_module = |id: ModuleId| {
            let imported = self.module(id).imports.get(variant).and_then(|path| Some(path.split_last()?.1));
            let paths = imported.into_iter().chain(self.module(id).globs.iter().map(Vec::as_slice));
            paths.filter(|path| !path.is_empty()).map(move |path| self.absolute(path, id))
        };
        [module].into_iter().chain(visible).flat_map(in_module).collect()
    }

    fn has_foreign_glob(&self, module: ModuleId) -> bool {
        self.module(module)
            .globs
            .iter()
            .any(|glob| matches!(self.follow(glob, module, MAX_HOPS), Some(Found::Origin(Origin::Foreign(_)))))
    }

    fn follow(&self, import: &[String], module: ModuleId, hops: usize) -> Option<Found> {
        let from_root = self.imports_from_root && !matches!(import.first()?.as_str(), "self" | "super");
        self.find(import, if from_root { ModuleId(0) } else { module }, hops.checked_sub(1)?)
    }

    fn find(&self, path: &[String], module: ModuleId, hops: usize) -> Option<Found> {
        let (first, mut rest) = path.split_first()?;
        let mut found = match first.as_str() {
            "" => {
                let (name, after) = rest.split_first()?;
                rest = after;
                self.external(name)?
            }
            "crate" => Found::Module(ModuleId(0)),
            _ => self.member(first, module, rest.is_empty(), hops).or_else(|| self.external(first))?,
        };
        for (index, segment) in rest.iter().enumerate() {
            found = match found {
                Found::Module(module) => self.member(segment, module, index + 1 == rest.len(), hops)?,
                Found::Origin(Origin::Foreign(path)) => {
                    Found::Origin(Origin::Foreign([path, vec![segment.clone()]].concat()))
                }
                Found::Origin(_) => Found::Origin(Origin::Package),
            };
        }
        Some(found)
    }

    fn external(&self, name: &str) -> Option<Found> {
        if self.library.as_deref() == Some(name) || name == "self" {
            return Some(Found::Origin(Origin::Package));
        }
        (PRELUDE.contains(&name) || self.dependencies.contains(name))
            .then(|| Found::Origin(Origin::Foreign(vec![name.to_owned()])))
    }

    fn member(&self, name: &str, id: ModuleId, is_last: bool, hops: usize) -> Option<Found> {
        let module = self.module(id);
        let defined = module.definitions.get(name).map(|definition| Found::Origin(origin_of(*definition)));
        let child = module.modules.get(name).copied().map(Found::Module);
        match name {
            "self" => return Some(Found::Module(id)),
            "super" => return module.parent.map(Found::Module),
            _ => {}
        }
        let through_glob = |glob: &Vec<String>| match self.follow(glob, id, hops.min(4))? {
            Found::Module(other) if other != id => self.member(name, other, is_last, hops.min(4) - 1),
            _ => None,
        };
        let imported = || self.follow(module.imports.get(name).filter(|import| import[..] != [name])?, id, hops);
        let is_function = matches!(defined, Some(Found::Origin(Origin::Helper(_))));
        let here = if is_last { defined.or(child) } else { child.or(defined.filter(|_| !is_function)) };
        here.or_else(imported).or_else(|| module.globs.iter().find_map(through_glob))
    }
}

pub fn spell(path: &[String]) -> TokenStream {
    let segments = path.iter().filter(|segment| !segment.is_empty());
    let segments = segments.map(|segment| match segment.as_str() {
        "crate" | "self" | "super" => quote::format_ident!("{segment}"),
        other => identifier(other.trim_start_matches("r#")),
    });
    quote!(#(#segments)::*)
}

fn origin_of(definition: Definition) -> Origin {
    match definition {
        Definition::Helper(helper) => Origin::Helper(helper),
        Definition::TestConstant(constant) => Origin::TestConstant(constant),
        Definition::Other => Origin::Package,
    }
}
