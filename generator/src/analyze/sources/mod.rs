//! Reads the sources of one test binary: its modules, tests and helpers, and what its other
//! functions look like.

mod cfg;
mod constants;
mod docs;
mod expand;
mod exports;
mod frameworks;
mod index;
mod inline;
mod limits;
mod lower;
mod parse;
mod resolve;
mod scaffold;
mod spelling;
mod tables;
mod walk;

pub use cfg::Cfg;
pub use docs::Rustdoc;
pub use frameworks::{Property, is_test_attribute};
pub use index::{Effects, Index, Receiver, Signature, TypeDefinition, is_location_argument};
pub use inline::Reach;
pub use resolve::{Constant, Origin};
pub use spelling::spell;
pub use walk::{Root, Sibling, read, read_docs};

use crate::model::Place;
use crate::model::reason::Skip;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HelperId(usize);

/// A position in [`Crate::tests`].
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct TestId(pub usize);

#[derive(Default)]
pub struct Crate {
    modules: Vec<Module>,
    helpers: Vec<Function>,
    pub tests: Vec<Test>,
    pub index: Index,
    pub exports: exports::Exports,
    /// The root's inner attributes and `extern crate` items, which a stub must repeat.
    pub attributes: Vec<syn::Attribute>,
    pub extern_crates: Vec<syn::ItemExternCrate>,
    /// Every identifier in the sources, to tell which dependencies they use.
    pub words: BTreeSet<String>,
    /// The name that the package's library has from this crate.
    library: Option<String>,
    /// The names of the workspace's other libraries that are under test.
    siblings: BTreeSet<String>,
    dependencies: BTreeSet<String>,
    /// The names of the macros that test code defines.
    test_macros: BTreeSet<String>,
    /// In edition 2015 the path of a `use` starts at the root.
    imports_from_root: bool,
}

#[derive(Default)]
pub struct Module {
    pub path: Vec<String>,
    parent: Option<ModuleId>,
    place: Option<Place>,
    /// For one that has no place in a file to mount code at.
    substitute: Option<scaffold::Substitute>,
    /// All of it is test code.
    is_test: bool,
    /// It or a module inside it has a test.
    has_tests: bool,
    /// It and every module around it are `pub`.
    is_public: bool,
    /// A name can be both a module and a function.
    modules: HashMap<String, ModuleId>,
    definitions: HashMap<String, Definition>,
    pub imports: BTreeMap<String, Vec<String>>,
    pub globs: Vec<Vec<String>>,
    /// Why it may have tests that were not found, the likeliest first.
    unread: Vec<String>,
}

#[derive(Clone, Copy)]
enum Definition {
    Helper(HelperId),
    TestConstant(Constant),
    Other,
}

/// A test or helper, in the working form of [`crate::model::code`].
#[derive(Clone)]
pub struct Function {
    pub item: syn::ItemFn,
    pub module: ModuleId,
    pub place: Place,
    /// What to add to the lines of its spans.
    pub line_offset: usize,
    /// The helpers and constants declared in its body, or in the body that it is declared in.
    nested: HashMap<String, Definition>,
    /// The items of the body that it is declared in.
    pub surrounding: Rc<Vec<syn::Item>>,
    /// The limit that kept a part of it from being read.
    pub past_limit: Option<Skip>,
}

pub struct Test {
    /// As the test runner lists it.
    pub name: String,
    pub function: Function,
    pub property: Option<Property>,
    /// Why it cannot be converted, where its source says so.
    pub refusal: Option<Skip>,
    /// The edition that a doc test is tagged with, unless that is the package's.
    pub other_edition: Option<u16>,
    /// What a framework adds to the name of its function.
    suffix: Vec<frameworks::Segment>,
}

impl Function {
    pub fn has_attribute(&self, name: &str) -> bool {
        crate::model::code::has_attribute(&self.item.attrs, name)
    }
}

impl Crate {
    pub fn module(&self, id: ModuleId) -> &Module {
        &self.modules[id.0]
    }

    /// A module, and then those around it.
    fn ancestors(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(id), |id| self.module(*id).parent)
    }

    /// Gives the tests the names that the runner has for them: with its `r#`, and what frameworks add.
    pub fn take_names(&mut self, listed: &[String]) {
        frameworks::name_instances(&mut self.tests, listed);
        let spellings: HashMap<String, &String> = listed
            .iter()
            .map(|name| (name.replace("r#", ""), name))
            .collect();
        for test in &mut self.tests {
            if let Some(spelling) = spellings.get(&test.name.replace("r#", "")) {
                test.name.clone_from(spelling);
            }
        }
    }

    /// The nearest thing to a place for a test whose source was not found.
    pub fn place_of_module_of(&self, test: &str) -> Option<Place> {
        self.module_of(test)?.place.clone()
    }

    /// The innermost module that was read of those around a listed test.
    fn module_of(&self, test: &str) -> Option<&Module> {
        let path: Vec<String> = test
            .split("::")
            .map(|name| name.replace("r#", ""))
            .collect();
        self.modules
            .iter()
            .filter(|module| path.starts_with(&module.path))
            .max_by_key(|module| module.path.len())
    }

    pub fn helper(&self, id: HelperId) -> &Function {
        &self.helpers[id.0]
    }

    pub fn test(&self, id: TestId) -> &Test {
        &self.tests[id.0]
    }
}
