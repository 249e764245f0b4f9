//! The pipeline: discover, record, plan, emit, verify. It writes nothing of the user's.

use crate::config::Config;
use crate::console::{self, count};
use crate::discover::{Place, TestId};
use crate::emit::{Files, PlainTest};
use crate::options::Selection;
use crate::output::Record;
use crate::plan::{Case, Plan};
use crate::project::Project;
use crate::reason::{Reason, Skip};
use crate::scratch::Scratch;
use crate::shared::wire::Limit;
use crate::suite::{Binary, Suite};
use crate::summary::{CaseSummary, FieldSummary, Seed, Summary, TargetSummary, TestFate, TestKind};
use crate::{record, verify};
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

pub struct Generated {
    pub files: Files,
    pub summary: Summary,
}

/// Each test that the runner lists and the selection matches: its source, or why it is left out.
type Triage<'a> = Vec<(&'a String, Option<TestId>, Option<Skip>)>;

pub fn generate(
    project: &Project,
    selection: &Selection,
    previous: &Record,
    test_timeout: Duration,
) -> Result<Generated> {
    let config = Config::load(&project.fuzz_dir)?;
    let scratch = Scratch::create(project)?;
    console::status("Building", format_args!("the tests of {} v{}", project.package.name, project.package.version));
    let suite = Suite::build(project, selection, &scratch, previous, test_timeout)?;
    let doc_tests = suite.doc_tests(&scratch)?;
    if !selection.names_targets() {
        config.check_tests(suite.binaries.iter().flat_map(|binary| &binary.listed).chain(&doc_tests))?;
    }
    let triages: Vec<Triage> = suite.binaries.iter().map(|binary| triage(binary, selection, &config)).collect();
    let convertible =
        |triage: &Triage| triage.iter().filter(|(_, _, skip)| skip.is_none()).filter_map(|(_, id, _)| *id).collect();
    let wanted: Vec<Vec<TestId>> = triages.iter().map(convertible).collect();
    console::status("Recording", count(wanted.iter().map(Vec::len).sum(), "test"));
    let recordings = record::record(&suite, &wanted, &scratch)?;
    scratch.remove_litter()?;
    let verified = verify::verify(&suite, &recordings, &config, previous, &scratch)?;

    let mut summary = Summary::default();
    for ((binary, triage), plan) in suite.binaries.iter().zip(triages).zip(&verified.plans) {
        summary.tests.extend(fates(binary, triage, plan));
        let cases: Vec<CaseSummary> = plan.cases.iter().map(|case| summarize(binary, plan, case)).collect();
        let hidden = if binary.kind == TestKind::Lib { binary.krate.exports.hidden() } else { Default::default() };
        let target = TargetSummary {
            name: binary.name.clone(),
            kind: binary.kind,
            root: binary.relative_root.clone(),
            hidden,
            cases,
        };
        summary.targets.extend(Some(target).filter(|target| !target.cases.is_empty()));
    }
    summary.tests.extend(doc_tests.into_iter().filter(|name| selection.matches(name)).map(doc_test_fate));
    Ok(Generated { files: verified.files, summary })
}

fn triage<'a>(binary: &'a Binary, selection: &Selection, config: &Config) -> Triage<'a> {
    let krate = &binary.krate;
    let by_name: HashMap<String, TestId> =
        krate.tests.iter().enumerate().map(|(id, test)| (test.name.replace("r#", ""), TestId(id))).collect();
    let judge = |name: &'a String| {
        let id = by_name.get(&name.replace("r#", "")).copied();
        let reason = match id.map(|id| &krate.test(id).function) {
            _ if config.skips(name) => Some(Reason::Configured),
            Some(test) if test.has_attribute("ignore") => Some(Reason::Ignored),
            Some(test) if test.item.sig.asyncness.is_some() => Some(Reason::Async),
            Some(test) if test.too_large => Some(Reason::TooLarge),
            Some(test) if krate.module(test.module).mountable && test.item.sig.inputs.is_empty() => None,
            _ => Some(Reason::Generated),
        };
        (name, id, reason.map(Skip::from))
    };
    binary.listed.iter().filter(|name| selection.matches(name)).map(judge).collect()
}

fn fates(binary: &Binary, triage: Triage, plan: &Plan) -> Vec<TestFate> {
    let mut cases: BTreeMap<TestId, Vec<String>> = BTreeMap::new();
    for case in &plan.cases {
        for own in case.members.iter().map(|member| member.test) {
            let names = cases.entry(own).or_default();
            names.extend((names.last() != Some(&case.name)).then(|| case.name.clone()));
        }
    }
    let fate = |(name, id, skip): (&String, Option<TestId>, Option<Skip>)| TestFate {
        name: name.clone(),
        kind: binary.kind,
        target: binary.name.clone(),
        place: id
            .map(|id| binary.krate.test(id).function.place.clone())
            .or_else(|| binary.krate.place_of_module_of(name)),
        cases: skip
            .or_else(|| plan.skipped.get(&id?).cloned())
            .map_or_else(|| Ok(id.and_then(|id| cases.remove(&id)).unwrap_or_default()), Err),
    };
    triage.into_iter().map(fate).collect()
}

/// rustdoc names a test `src/lib.rs - item (line 7)`.
fn doc_test_fate(name: String) -> TestFate {
    let line = name.rsplit_once("(line ").and_then(|(_, rest)| rest.split(')').next()?.parse().ok());
    let place = name.split_once(" - ").zip(line).map(|((file, _), line)| Place { file: file.to_owned(), line });
    TestFate { name, kind: TestKind::Doc, target: "doc".to_owned(), place, cases: Err(Reason::DocTest.into()) }
}

fn summarize(binary: &Binary, plan: &Plan, case: &Case) -> CaseSummary {
    let in_words = |limit: Limit| match limit {
        Limit::Ints(low, high) => format!("in {low}..={high}"),
        Limit::Floats(low, high) => format!("in {low:?}..={high:?}"),
        Limit::Length(low, high) => format!("of length {low}..={high}"),
    };
    let fields = case.fields.iter().map(|field| FieldSummary {
        name: field.name.clone(),
        binding: field.binding.clone(),
        limit: field.limit.map(in_words),
    });
    let seeds = case.members.iter().flat_map(|member| {
        member
            .seeds
            .iter()
            .map(|seed| Seed { test: binary.krate.test(member.test).name.clone(), input: case.encode(seed) })
    });
    let laws: BTreeMap<String, Place> = case
        .laws(&plan.helpers)
        .collect::<Vec<_>>()
        .iter()
        .rev()
        .map(|law| (law.id.label.clone(), law.place.clone()))
        .collect();
    CaseSummary {
        id: case.id.0,
        name: case.name.clone(),
        module: binary.krate.module(case.module).path.clone(),
        fields: fields.collect(),
        seeds: seeds.collect(),
        laws: laws.into_iter().collect(),
        back_door: binary.krate.exports.back_door(&case.body),
        plain: PlainTest::new(&binary.krate, &plan.helpers, case),
    }
}
