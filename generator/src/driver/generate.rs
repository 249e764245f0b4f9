//! The pipeline: analyze, record, plan, emit, verify. It writes nothing of the user's.

use crate::analyze::recording::Recordings;
use crate::analyze::sources::TestId;
use crate::console;
use crate::driver::fates::Listed;
use crate::driver::scratch::Scratch;
use crate::driver::suite::{Binary, Request, Suite};
use crate::driver::verify::{self, Purpose};
use crate::driver::{api, api_summary, formats, recording};
use crate::emit::{PlainTest, Watched};
use crate::model::config::Config;
use crate::model::reason::Reason;
use crate::model::shared::wire::Limit;
use crate::model::{Place, TestKind};
use crate::plan::api::Library;
use crate::plan::formats::TextInput;
use crate::plan::{self, Body, Case, Plan};
use crate::store::output::Generated;
use crate::store::summary::{CaseSummary, FieldSummary, Seed, Summary, TargetSummary};
use anyhow::Result;
use std::collections::BTreeMap;

pub fn generate(request: Request) -> Result<Generated> {
    Ok(generate_for(Purpose::Fuzzing, request)?.0)
}

/// Also gives the form of the crate that shows its values.
pub fn generate_for_comparing(request: Request) -> Result<(Generated, Watched)> {
    let (generated, watched) = generate_for(Purpose::Comparing, request)?;
    Ok((
        generated,
        watched.expect("verifying for that purpose gives one"),
    ))
}

fn generate_for(purpose: Purpose, request: Request) -> Result<(Generated, Option<Watched>)> {
    let Request {
        project,
        selection,
        previous,
        ..
    } = request;
    let config = Config::load_whole(&project.fuzz_dir)?;
    let scratch = Scratch::create(project)?;
    console::status(
        "Building",
        format_args!(
            "the tests of {} v{}",
            project.package.name, project.package.version
        ),
    );
    let has_api = api::is_wanted(project, selection, &config);
    let mut suite = Suite::build(request, &scratch, has_api)?;
    if !selection.names_targets() {
        config.check_tests(suite.binaries.iter().flat_map(|binary| &binary.listed))?;
    }
    let list = |binary| Listed::of(project, binary, selection, &config);
    let listed: Vec<Listed> = suite.binaries.iter().map(list).collect();
    let wanted: Vec<Vec<TestId>> = listed.iter().map(Listed::to_record).collect();
    let recordings = record_with_helpers(&mut suite, &wanted, &config, &scratch)?;
    scratch.remove_litter()?;
    let mut public_api = None;
    if has_api {
        public_api = api::or_warn(api::read(&suite, &scratch))?;
    }
    let public_api = public_api.map(|own| (own, api::usage(project, &recordings)));
    let library = public_api.as_ref().map(|(api, usage)| Library {
        api,
        usage,
        index: &suite.library_index,
        config: &config,
    });
    if let Some(library) = library {
        config
            .api
            .check_functions(library.api.functions.iter().map(|function| &function.path))?;
    }
    let verified = verify::verify(
        &suite,
        &recordings,
        library,
        &config,
        previous,
        &scratch,
        purpose,
    )?;

    let mut summary = Summary {
        without_harness: suite.without_harness.clone(),
        ..Summary::default()
    };
    summary.features.clone_from(&suite.features);
    for ((binary, tests), plan) in suite.binaries.iter().zip(listed).zip(&verified.plans) {
        summary.tests.extend(tests.fates(project, binary, plan));
        let target = summarize_target(binary, plan);
        summary.hidden.extend(target.hidden.iter().cloned());
        if !target.cases.is_empty() {
            summary.targets.push(target);
        }
    }
    if let Some((library, verified)) = library.zip(verified.api.as_ref()) {
        summary.functions = api_summary::functions(library.api, &verified.plan);
        summary
            .targets
            .extend(api_summary::target(project, verified));
    }
    let of_tests = suite.binaries.iter().zip(&verified.plans);
    let mut inputs = Vec::from_iter(
        of_tests.flat_map(|(binary, plan)| TextInput::of_tests(&binary.krate, plan)),
    );
    inputs.extend(
        verified
            .api
            .iter()
            .flat_map(|own| TextInput::of_api(&own.plan)),
    );
    let is_whole =
        !selection.names_targets() && selection.filter.is_none() && library.is_some() == has_api;
    formats::check(&config.formats, &inputs, &summary, is_whole)?;
    if !summary.targets.is_empty() {
        suite.notebook.close()?;
    }
    let files = verified.files;
    Ok((Generated { files, summary }, verified.watched))
}

/// Records the tests with the literals of their helpers brought in, or as written where that fails.
fn record_with_helpers(
    suite: &mut Suite,
    wanted: &[Vec<TestId>],
    config: &Config,
    scratch: &Scratch,
) -> Result<Vec<Recordings>> {
    let mut originals = Vec::new();
    for (index, (binary, tests)) in suite.binaries.iter_mut().zip(wanted).enumerate() {
        for &id in tests {
            if let Some(original) = plan::bring_in_literals(&mut binary.krate, id, config) {
                originals.push((index, id, original));
            }
        }
    }
    let mut recordings = recording::record(suite, wanted, scratch)?;
    let mut again = vec![Vec::new(); wanted.len()];
    for (index, id, original) in originals {
        if recordings[index][&id].as_ref().is_err_and(|skip| {
            matches!(skip.reason, Reason::DoesNotCompile | Reason::NotRepeatable)
        }) {
            suite.binaries[index].krate.tests[id.0].function = original;
            again[index].push(id);
        }
    }
    let second_tries = recording::record(suite, &again, scratch)?;
    for (all, second) in recordings.iter_mut().zip(second_tries) {
        all.extend(second);
    }
    Ok(recordings)
}

fn summarize_target(binary: &Binary, plan: &Plan) -> TargetSummary {
    let cases = plan.cases.iter().map(|case| summarize(binary, plan, case));
    let mut target = TargetSummary {
        name: binary.name.clone(),
        kind: binary.kind,
        root: binary.relative_root.clone(),
        head: String::new(),
        hidden: Default::default(),
        cases: cases.collect(),
    };
    match binary.kind {
        TestKind::Lib => target.hidden = binary.krate.exports.hidden(),
        TestKind::Doc => target.head = crate::emit::head(&binary.krate),
        TestKind::Bin | TestKind::Integration | TestKind::Api => {}
    }
    target
}

fn summarize(binary: &Binary, plan: &Plan, case: &Case) -> CaseSummary {
    let in_words = |limit: Limit| match limit {
        Limit::Ints(low, high) => format!("in {low}..={high}"),
        Limit::Floats(low, high) => format!("in {low:?}..={high:?}"),
        Limit::Length(low, high) => format!("of length {low}..={high}"),
        Limit::RelativePaths => "as relative paths".to_owned(),
    };
    let fields = case.inputs.iter().map(|field| FieldSummary {
        name: field.name.clone(),
        binding: field.binding.clone(),
        limit: field.limit.map(in_words),
    });
    let seeds = case
        .seeds(&binary.krate)
        .into_iter()
        .map(|(test, values)| Seed {
            test: test.clone(),
            input: case.encode(values),
        });
    let mut assertions: BTreeMap<String, Place> = BTreeMap::new();
    let mut properties = Vec::new();
    for assertion in case.assertions(&plan.helpers) {
        let label = assertion.id.label.clone();
        if assertion.is_property {
            properties.push(label.clone());
        }
        assertions.entry(label).or_insert(assertion.place.clone());
    }
    CaseSummary {
        id: case.id.0,
        name: case.name.clone(),
        module: binary
            .krate
            .module(binary.krate.mount_point(case.module))
            .path
            .clone(),
        fields: fields.collect(),
        known_shapes: Default::default(),
        seeds: seeds.collect(),
        assertions: assertions.into_iter().collect(),
        properties,
        private_entry: binary.krate.exports.private_entry(&case.body.statements()),
        has_effects: match &case.body {
            Body::Straight(body) => body.writes || body.effects.may_do_harm(),
            Body::Calls(_) => binary.krate.index.package_effects.may_do_harm(),
        },
        plain: PlainTest::new(&binary.krate, &plan.helpers, case),
    }
}
