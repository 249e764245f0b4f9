//! The harness files: one for each test module, to be mounted inside it.

mod calls;
mod guards;
mod straight;

use super::helpers::{self, Names};
use super::watching::Watching;
use super::{NOTICE, Target, looks};
use crate::analyze::sources::{Crate, HelperId, ModuleId};
use crate::model::code::{Outcome, Placeholder, Runtime, block, print, variables, words};
use crate::model::{Files, TestKind, relative};
use crate::plan::{self, Body, CallId, Case, Origin, VersionId};
use quote::{format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use syn::{Block, Ident, Stmt, parse_quote};

/// The folder, among a target's harnesses, of those that the user has taken over.
pub const OWN: &str = "own";

/// Where a piece of generated code is, so that a compile error can be traced to it.
pub struct Placed {
    pub owner: Owner,
    pub file: PathBuf,
    pub lines: Range<usize>,
}

pub enum Owner {
    Case(PlacedCase),
    Helper(HelperId),
    /// The items of a substitute module, or the lines that declare some.
    Module(ModuleId),
}

pub struct PlacedCase {
    /// Among the plan's cases.
    pub position: usize,
    /// What the harness calls its parameter.
    pub input: &'static str,
    /// For calls in any order, the lines of the file that are about each.
    pub arms: Vec<(CallId, Range<usize>)>,
}

pub fn own_file(target: &str, case: &str) -> PathBuf {
    folder_of(target).join(OWN).join(format!("{case}.rs"))
}

/// What stands in a generated file in place of such a harness.
pub fn include_of_own(file: &Path, target: &str, case: &str) -> String {
    let path = relative(&own_file(target, case), file.parent().unwrap_or(file));
    format!("include!({path:?});\n")
}

fn folder_of(target: &str) -> PathBuf {
    Path::new("harnesses").join(target)
}

pub fn add(target: &Target, adopted: &Files, watching: Watching, files: &mut Files) -> Vec<Placed> {
    let krate = target.source;
    let plan = target.plan;
    let used = plan.cases.iter().flat_map(|case| case.body.helpers());
    let names = helpers::names(krate, &plan.helpers, used, "");
    let mut writer = Writer {
        target,
        names: &names,
        has_looks: watching.has_looks(),
        internal: match target.kind {
            TestKind::Lib => krate.exports.internal_functions(),
            _ => BTreeSet::new(),
        },
        files,
        line_counts: BTreeMap::new(),
        placed: Vec::new(),
    };
    let of_cases = plan.cases.iter().map(|case| case.module);
    let of_helpers = names
        .keys()
        .map(|id| krate.helper(plan.helpers.get(*id).helper).module);
    for (module, scaffold) in krate.scaffolds(of_cases.chain(of_helpers)) {
        if !scaffold.head.is_empty() {
            writer.append(module, &scaffold.head, |_| Owner::Module(module));
        }
    }
    for (position, case) in plan.cases.iter().enumerate() {
        let is_adopted = adopted.contains_key(&own_file(target.name, &case.name));
        writer.add_case(position, case, is_adopted);
    }
    for (id, name) in &names {
        writer.add_helper(*id, name);
    }
    writer.placed
}

/// Adds to the files of one target, and keeps track of whose each line is.
struct Writer<'a> {
    target: &'a Target<'a>,
    names: &'a Names,
    has_looks: bool,
    /// The functions that have callers in the package and none outside.
    internal: BTreeSet<String>,
    files: &'a mut Files,
    line_counts: BTreeMap<ModuleId, usize>,
    placed: Vec<Placed>,
}

impl Writer<'_> {
    fn file_of(&self, module: ModuleId) -> PathBuf {
        folder_of(self.target.name).join(self.target.source.scaffold_file(module))
    }

    /// `owner` is told which lines the code got.
    fn append(&mut self, module: ModuleId, code: &str, owner: impl FnOnce(&Range<usize>) -> Owner) {
        let file = self.file_of(module);
        let text = self.files.entry(file.clone()).or_insert_with(|| {
            let imports = "use crate::fuzz_target::{FuzzHarness, FuzzHelpers, OrReject as _};";
            format!("// {NOTICE}\n\n{imports}\n")
        });
        let count = self.line_counts.entry(module);
        let count = count.or_insert_with(|| text.lines().count());
        text.extend(["\n", code]);
        let first = *count + 2;
        let lines = first..first + code.lines().count();
        *count = lines.end - 1;
        let owner = owner(&lines);
        self.placed.push(Placed { owner, file, lines });
    }

    fn add_case(&mut self, position: usize, case: &Case, is_adopted: bool) {
        let input = parameter_name(&case.body.statements());
        let code = if is_adopted {
            include_of_own(&self.file_of(case.module), self.target.name, &case.name)
        } else {
            print::item_with_input(self.harness(case), input)
        };
        self.append(case.module, &code, |lines| {
            let arms = match &case.body {
                Body::Calls(body) if !is_adopted => calls::arm_lines(body, &code, lines),
                _ => Vec::new(),
            };
            Owner::Case(PlacedCase {
                position,
                input,
                arms,
            })
        });
    }

    fn harness(&self, case: &Case) -> syn::Item {
        let module = format_ident!("{}", self.target.name);
        let name = format_ident!("{}", case.name);
        let lifetime = super::inputs::borrows(&case.inputs).then(|| quote!(<'_>));
        let input_type = quote!(fuzz_inputs::#module::#name #lifetime);
        let types = quote!(fuzz_inputs::#module::types);
        let input = Placeholder::Input;
        let outcome = Outcome(None);
        let mut run: syn::ImplItemFn = parse_quote!(fn run(#input: &Self) -> #outcome {});
        run.block = match &case.body {
            Body::Straight(body) => {
                straight::block(body, &case.inputs, &input_type, &types, self.has_looks)
            }
            Body::Calls(body) => complete(calls::statements(body, &types, self.has_looks), 0),
        };
        run.block
            .stmts
            .splice(0..0, self.notice_of_private_code(case));
        self.finish(&mut run.block);
        let origin = describe_origin(self.target.source, &case.origin);
        let mut harness: syn::ItemImpl =
            parse_quote!(#[doc = #origin] impl FuzzHarness for #input_type {});
        harness.items.push(syn::ImplItem::Fn(run));
        syn::Item::Impl(harness)
    }

    fn add_helper(&mut self, id: VersionId, name: &Ident) {
        let version = self.target.plan.helpers.get(id);
        let Some(function) = version.rewritten.clone() else {
            return;
        };
        let mut method: syn::ImplItemFn = parse_quote!(
            pub(crate) fn helper() {}
        );
        method.block = *function.block;
        if self.has_looks {
            method.block.stmts = looks::add(method.block.stmts, Some(&function.sig.ident));
        }
        method.sig = function.sig;
        method.sig.ident = name.clone();
        self.finish(&mut method.block);
        let mut holder: syn::ItemImpl = parse_quote!(impl FuzzHelpers {});
        holder.items.push(syn::ImplItem::Fn(method));
        let module = self.target.source.helper(version.helper).module;
        let code = print::item(syn::Item::Impl(holder));
        self.append(module, &code, |_| Owner::Helper(version.helper));
    }

    fn notice_of_private_code(&self, case: &Case) -> Option<Stmt> {
        if self.target.kind != TestKind::Lib {
            return None;
        }
        let krate = self.target.source;
        let body = case.body.statements();
        if let Some(name) = krate.exports.built_privately(&body, &self.internal) {
            return Some(Runtime::GivesPrivate(name).stmt());
        }
        let mut named = words(quote!(#(#body)*));
        for id in case.body.helpers() {
            named.extend(words(&self.target.plan.helpers.get(*id).rewritten));
        }
        let called = Vec::from_iter(&named & &self.internal);
        (!called.is_empty()).then(|| Runtime::CallsPrivate(called).stmt())
    }

    fn finish(&self, block: &mut Block) {
        guards::add(block, self.target.source);
        let holder = format_ident!("FuzzHelpers");
        helpers::link(&mut block.stmts, self.names, Some(&holder));
    }
}

/// Makes a block with an outcome of statements, the last `teardown_length` of which always run.
fn complete(statements: Vec<Stmt>, teardown_length: usize) -> Block {
    let teardown_start = statements.len() - teardown_length;
    block(plan::guard(statements, teardown_start))
}

/// One that hides no name of the test's.
fn parameter_name(body: &[Stmt]) -> &'static str {
    let mut taken = words(quote!(#(#body)*));
    taken.extend(variables::mentioned(body).iter().map(variables::written));
    ["input", "fuzzed"]
        .into_iter()
        .find(|name| !taken.contains(*name))
        .unwrap_or("unitfuzz_input")
}

/// The doc comment of a harness.
fn describe_origin(krate: &Crate, origin: &Origin) -> String {
    let members = match origin {
        Origin::Tests(members) => members,
        Origin::Order { type_path, .. } => {
            let name = plan::type_name(type_path);
            return format!(" The calls that the tests make on a `{name}`, in any order.");
        }
    };
    let first = members[0].test;
    // A line in the name of a doc test would make every edit above it a change here.
    let name = &krate.test(first).name;
    let name = name.split_once("(line ").map_or(&**name, |(name, _)| name);
    let name = name.trim_end_matches([' ', '-']);
    // So would a word of the other tests of this shape, for a new one.
    format!(" From `{name}`.")
}
