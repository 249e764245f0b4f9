//! What `gen` found out, in the form that the other commands work from. It is cached in the work
//! folder, and is no part of the output.

use crate::emit::PlainTest;
use crate::model::reason::Skip;
use crate::model::shared::wire::{self, CaseId, Shape, Value};
use crate::model::{Place, TestKind};
use crate::plan::Binding;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub tests: Vec<TestFate>,
    pub targets: Vec<TargetSummary>,
    /// The library's public functions, unless the API is left out.
    pub functions: Vec<FunctionFate>,
    /// The features that the tests were built with.
    pub features: Vec<String>,
    /// The test binaries that have `harness = false`.
    pub without_harness: Vec<String>,
    /// The library's functions that may look public and that users cannot reach, by file and name.
    pub hidden: std::collections::BTreeSet<(String, String)>,
}

/// A target and those of its cases that the command line chose.
pub type Chosen<'a> = (&'a TargetSummary, Vec<CaseId>);

pub fn names<'a>(chosen: &[Chosen<'a>]) -> Vec<&'a str> {
    chosen
        .iter()
        .map(|(target, _)| target.name.as_str())
        .collect()
}

#[derive(Serialize, Deserialize)]
pub struct TestFate {
    pub name: String,
    pub kind: TestKind,
    pub target: String,
    pub place: Option<Place>,
    /// The names of its cases, or why it has none.
    pub cases: Result<Vec<String>, Skip>,
}

#[derive(Serialize, Deserialize)]
pub struct FunctionFate {
    pub path: String,
    pub place: Place,
    /// Why no case of the API calls it.
    pub skip: Option<Skip>,
}

#[derive(Serialize, Deserialize)]
pub struct TargetSummary {
    pub name: String,
    pub kind: TestKind,
    /// Relative to the package.
    pub root: String,
    /// The `extern crate` items that a reproducer needs, if it is a file of its own.
    pub head: String,
    /// Functions that may look public and that users cannot reach, by file and name.
    pub hidden: std::collections::BTreeSet<(String, String)>,
    pub cases: Vec<CaseSummary>,
}

#[derive(Serialize, Deserialize)]
pub struct CaseSummary {
    pub id: u64,
    pub name: String,
    pub module: Vec<String>,
    pub fields: Vec<FieldSummary>,
    pub seeds: Vec<Seed>,
    pub assertions: Vec<(String, Place)>,
    /// The labels of those that stand for a whole property test.
    pub properties: Vec<String>,
    /// A private function or struct that gets an input.
    pub private_entry: Option<String>,
    /// Its code may change files, or use hosts or programs.
    pub has_effects: bool,
    pub plain: PlainTest,
    /// Those of `fields`. A list of calls has hundreds of variants, too many to go through for each input.
    #[serde(skip)]
    pub known_shapes: OnceLock<Vec<Shape>>,
}

#[derive(Serialize, Deserialize)]
pub struct FieldSummary {
    pub name: String,
    pub binding: Binding,
    /// Its bounds, in words.
    pub limit: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Seed {
    pub test: String,
    pub input: Vec<u8>,
}

impl Summary {
    pub fn target(&self, name: &str) -> Option<&TargetSummary> {
        self.targets.iter().find(|target| target.name == name)
    }
}

impl TargetSummary {
    pub fn seeds(&self) -> impl Iterator<Item = &[u8]> {
        self.cases
            .iter()
            .flat_map(|case| &case.seeds)
            .map(|seed| &seed.input[..])
    }

    /// The case that an input belongs to.
    pub fn case_of(&self, input: &[u8]) -> Option<&CaseSummary> {
        let (id, _) = wire::split(input)?;
        self.cases.iter().find(|case| case.id == id.0)
    }
}

impl CaseSummary {
    pub fn shapes(&self) -> &[Shape] {
        self.known_shapes.get_or_init(|| {
            let types = self.fields.iter().map(|field| &field.binding.field);
            types.filter_map(|own| own.shape()).collect()
        })
    }

    pub fn decode(&self, input: &[u8]) -> Vec<Value> {
        wire::decode(
            wire::split(input).map_or(&[], |(_, fields)| fields),
            self.shapes(),
        )
    }

    pub fn encode(&self, values: &[Value]) -> Vec<u8> {
        wire::encode(CaseId(self.id), self.shapes().iter().zip(values))
    }
}

impl FieldSummary {
    pub fn type_name(&self) -> String {
        let tokens = self.binding.field.tokens();
        crate::model::code::print::type_name(&syn::parse_quote!(#tokens))
            .replace("'a ", "")
            .replace("<'a>", "")
            .replace("types::", "")
    }
}
