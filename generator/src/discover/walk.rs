//! Follows `mod`, `#[path]`, `include!` and item macros from a crate root.

use super::expand::{MAX_DEPTH, MAX_TOKENS, Rules};
use super::lower::{Lowering, TestMacros};
use super::{Cfg, Crate, Definition, Function, HelperId, Index, Module, ModuleId, Place, Test, parse};
use crate::shared::source::{ModuleDir, normalize};
use crate::syntax::{last_name, words};
use anyhow::Result;
use proc_macro2::TokenStream;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use syn::ext::IdentExt;
use syn::{Attribute, Item, UseTree};

/// Where a crate starts, and how it was built.
pub struct Root<'a> {
    pub file: &'a Path,
    pub package_dir: &'a Path,
    pub cfg: &'a Cfg,
    pub only_tests: bool,
    pub is_2015: bool,
    /// The package's library, if this crate links to it: its name and its functions.
    pub library: Option<(&'a str, &'a Index)>,
    pub dependencies: BTreeSet<String>,
}

pub fn read(root: Root) -> Result<Crate> {
    let (krate, exported) = read_with(&root, TestMacros::new())?;
    // An exported macro can be used before its definition.
    if exported.is_empty() { Ok(krate) } else { Ok(read_with(&root, exported)?.0) }
}

/// Also returns the exported test macros.
fn read_with(root: &Root, test_macros: TestMacros) -> Result<(Crate, TestMacros)> {
    let krate = Crate {
        modules: vec![Module { mountable: true, is_public: true, ..Module::default() }],
        index: root.library.map(|(_, index)| index.without_tests()).unwrap_or_default(),
        library: root.library.map(|(name, _)| name.to_owned()),
        dependencies: root.dependencies.clone(),
        imports_from_root: root.is_2015,
        ..Crate::default()
    };
    let mut walker =
        Walker { krate, root, macros: test_macros.clone(), test_macros, exported: TestMacros::new(), budget: 0 };
    let file = root.file.to_owned();
    let scope = Scope {
        module: ModuleId(0),
        dir: ModuleDir::beside(&file),
        file,
        is_test: root.only_tests,
        expansions: 0,
        depth: 0,
    };
    walker.krate.attributes = walker.file(scope)?;
    walker.krate.index.finish();
    Ok((walker.krate, walker.exported))
}

struct Walker<'a> {
    krate: Crate,
    root: &'a Root<'a>,
    macros: TestMacros,
    /// Those that belong to test code or assert. The others are code under test.
    test_macros: TestMacros,
    exported: TestMacros,
    budget: usize,
}

#[derive(Clone)]
struct Scope {
    module: ModuleId,
    file: PathBuf,
    dir: ModuleDir,
    is_test: bool,
    /// How many macro expansions, and how many files, this is inside.
    expansions: usize,
    depth: usize,
}

impl Walker<'_> {
    /// Returns the file's inner attributes.
    fn file(&mut self, mut scope: Scope) -> Result<Vec<Attribute>> {
        let text = fs_err::read_to_string(&scope.file)?.replace("\r\n", "\n");
        let text = if text.starts_with("#!/") { text.replacen("#!", "//", 1) } else { text };
        let (mut attributes, items) = parse::items(text.parse().unwrap_or_default());
        self.krate.words.extend(text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned));
        let place = self.place(&scope, 1);
        self.krate.modules[scope.module.0].place.get_or_insert(place);
        if let (Some(only_in_tests), true) = (self.root.cfg.apply(&mut attributes), scope.depth < MAX_DEPTH) {
            scope.is_test |= only_in_tests;
            scope.depth += 1;
            self.items(items, &scope)?;
        }
        Ok(attributes)
    }

    fn items(&mut self, items: Vec<Item>, scope: &Scope) -> Result<()> {
        for mut item in items {
            let Some(only_in_tests) = attributes(&mut item).and_then(|attributes| self.root.cfg.apply(attributes))
            else {
                continue;
            };
            let scope = &Scope { is_test: scope.is_test || only_in_tests, ..scope.clone() };
            let is_test_function = matches!(&item, Item::Fn(function) if function.attrs.iter().any(marks_a_test));
            if !is_test_function {
                self.krate.index.add(&item, scope.is_test, self.root.cfg);
            }
            if !scope.is_test {
                let (module, file) = (&self.krate.modules[scope.module.0], self.place(scope, 0).file);
                self.krate.exports.add(&item, &module.path, module.is_public, &file);
            }
            match item {
                Item::Mod(module) => self.module(module, scope)?,
                Item::Macro(item) => self.macro_item(item, scope)?,
                Item::Use(import) => self.import(&import.tree, Vec::new(), scope.module),
                Item::ExternCrate(item) => {
                    let name = item.rename.as_ref().map_or(&item.ident, |(_, rename)| rename).to_string();
                    self.krate.modules[scope.module.0]
                        .imports
                        .insert(name, vec![String::new(), item.ident.to_string()]);
                    if scope.depth == 1 && scope.module.0 == 0 && scope.expansions == 0 {
                        self.krate.extern_crates.push(item);
                    }
                }
                Item::Fn(item) if is_test_function => {
                    let name =
                        [&self.krate.module(scope.module).path[..], &[item.sig.ident.to_string()]].concat().join("::");
                    let function = self.function(item, scope, &HashMap::new());
                    self.krate.tests.push(Test { name, function });
                }
                item => {
                    let Some(name) = defined_name(&item) else { continue };
                    let definition = self.define(item, scope, &HashMap::new());
                    self.krate.modules[scope.module.0].definitions.insert(name, definition);
                }
            }
        }
        Ok(())
    }

    fn place(&self, scope: &Scope, line: usize) -> Place {
        Place { file: crate::emit::relative(&scope.file, self.root.package_dir), line }
    }

    fn define(&mut self, item: Item, scope: &Scope, outer: &HashMap<String, Definition>) -> Definition {
        match item {
            Item::Fn(item) if scope.is_test => {
                let helper = self.function(item, scope, outer);
                self.krate.helpers.push(helper);
                Definition::Helper(HelperId(self.krate.helpers.len() - 1))
            }
            Item::Const(_) if scope.is_test => Definition::TestConstant,
            Item::Static(item) if scope.is_test && !self.krate.index.is_state(&item.ident.to_string()) => {
                Definition::TestConstant
            }
            _ => Definition::Other,
        }
    }

    fn function(&mut self, mut item: syn::ItemFn, scope: &Scope, outer: &HashMap<String, Definition>) -> Function {
        let place = self.place(scope, item.sig.ident.span().start().line);
        let folder = place.file.rsplit_once('/').map_or("", |(folder, _)| folder);
        let Lowering { items, too_large, .. } = Lowering::run(&mut item, self.root.cfg, &self.test_macros, folder);
        let scope = &Scope { is_test: true, ..scope.clone() };
        let mut nested = outer.clone();
        for inner in items {
            self.krate.index.add(&inner, true, self.root.cfg);
            if let Item::Use(import) = &inner {
                self.import(&import.tree, Vec::new(), scope.module);
            } else if let Some(name) = defined_name(&inner) {
                let definition = self.define(inner, scope, &nested);
                nested.insert(name, definition);
            }
        }
        Function { item, module: scope.module, place, nested, too_large }
    }

    fn module(&mut self, item: syn::ItemMod, scope: &Scope) -> Result<()> {
        let name = item.ident.unraw().to_string();
        let id = ModuleId(self.krate.modules.len());
        let parent = &mut self.krate.modules[scope.module.0];
        parent.modules.insert(name.clone(), id);
        let path = [&parent.path[..], std::slice::from_ref(&name)].concat();
        let is_public = parent.is_public && matches!(item.vis, syn::Visibility::Public(_));
        let mountable = parent.mountable && scope.expansions == 0;
        let place = item.content.as_ref().map(|_| self.place(scope, item.ident.span().start().line));
        self.krate.modules.push(Module {
            path,
            parent: Some(scope.module),
            place,
            mountable,
            is_public,
            ..Module::default()
        });
        let path = item.attrs.iter().find_map(path_attribute);
        match item.content {
            Some((_, items)) => {
                self.items(items, &Scope { module: id, dir: scope.dir.inline(&name, path.as_deref()), ..scope.clone() })
            }
            None => {
                let (file, dir) = scope.dir.file(&name, path.as_deref());
                self.file_if_present(Scope { module: id, file, dir, ..scope.clone() })
            }
        }
    }

    /// A `cfg` that only the user's rustflags set can make a module look active that has no file.
    fn file_if_present(&mut self, scope: Scope) -> Result<()> {
        if scope.file.is_file() { self.file(scope).map(drop) } else { Ok(()) }
    }

    fn macro_item(&mut self, item: syn::ItemMacro, scope: &Scope) -> Result<()> {
        let name = last_name(&item.mac.path);
        if let Some(defined) = &item.ident {
            let rules = Rc::new(Rules::parse(item.mac.tokens.clone()));
            let asserts = defined.to_string().starts_with("assert")
                && words(&item.mac.tokens).iter().any(|word| word.starts_with("assert"));
            if scope.is_test || asserts {
                self.test_macros.insert(defined.to_string(), rules.clone());
                if item.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export")) {
                    self.exported.insert(defined.to_string(), rules.clone());
                }
            }
            self.macros.insert(defined.to_string(), rules);
        } else if let (true, Ok(path)) = (name == "include", item.mac.parse_body::<syn::LitStr>()) {
            let file = normalize(&scope.file.with_file_name(path.value()));
            self.file_if_present(Scope { dir: ModuleDir::beside(&file), file, ..scope.clone() })?;
        } else if let Some(expanded) = self.expand(&name, &item.mac.tokens, scope) {
            self.items(parse::items(expanded).1, &Scope { expansions: scope.expansions + 1, ..scope.clone() })?;
        }
        Ok(())
    }

    fn expand(&mut self, name: &str, arguments: &TokenStream, scope: &Scope) -> Option<TokenStream> {
        if scope.expansions == 0 {
            self.budget = MAX_TOKENS;
        }
        let rules = self.macros.get(name).filter(|_| scope.expansions < MAX_DEPTH)?;
        rules.expand(arguments, &words(arguments), &mut self.budget)
    }

    fn import(&mut self, tree: &UseTree, mut path: Vec<String>, into: ModuleId) {
        let (imported, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.unraw().to_string());
                return self.import(&step.tree, path, into);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(tree, path.clone(), into)),
            UseTree::Glob(_) => return self.krate.modules[into.0].globs.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((imported != "self").then(|| imported.unraw().to_string()));
        let name = name.or(path.last().cloned()).unwrap_or_default();
        self.krate.modules[into.0].imports.entry(name).or_insert(path);
    }
}

/// `#[test]`, and attributes of other crates that make tests, such as `#[tokio::test]`.
fn marks_a_test(attribute: &Attribute) -> bool {
    matches!(last_name(attribute.path()).as_str(), "test" | "bench" | "rstest" | "test_case" | "quickcheck")
}

fn path_attribute(attribute: &Attribute) -> Option<String> {
    let pair = attribute.meta.require_name_value().ok().filter(|pair| pair.path.is_ident("path"))?;
    let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) = &pair.value else { return None };
    Some(path.value())
}

fn defined_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Fn(item) => &item.sig.ident,
        Item::Const(item) => &item.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Union(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.unraw().to_string())
}

fn attributes(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    Some(match item {
        Item::Const(item) => &mut item.attrs,
        Item::Enum(item) => &mut item.attrs,
        Item::ExternCrate(item) => &mut item.attrs,
        Item::Fn(item) => &mut item.attrs,
        Item::Impl(item) => &mut item.attrs,
        Item::Macro(item) => &mut item.attrs,
        Item::Mod(item) => &mut item.attrs,
        Item::Static(item) => &mut item.attrs,
        Item::Struct(item) => &mut item.attrs,
        Item::Trait(item) => &mut item.attrs,
        Item::Type(item) => &mut item.attrs,
        Item::Union(item) => &mut item.attrs,
        Item::Use(item) => &mut item.attrs,
        _ => return None,
    })
}
