//! What the other commands need to know of the public API's target.

use super::verify::VerifiedApi;
use crate::emit::PlainTest;
use crate::model::api::Api;
use crate::model::{API_TARGET, TestKind, relative};
use crate::plan::api::{Case, Plan};
use crate::store::project::Project;
use crate::store::summary::{CaseSummary, FieldSummary, FunctionFate, Seed, TargetSummary};

pub fn functions(api: &Api, plan: &Plan) -> Vec<FunctionFate> {
    let written = api
        .functions
        .iter()
        .enumerate()
        .filter(|(_, function)| function.is_written);
    let mut fates: Vec<FunctionFate> = written
        .map(|(position, function)| FunctionFate {
            path: function.path.clone(),
            place: function.place.clone(),
            skip: plan.skipped.get(&position).cloned(),
        })
        .collect();
    fates.sort_by(|a, b| (&a.place.file, a.place.line).cmp(&(&b.place.file, b.place.line)));
    fates
}

/// `None` if no function can be called.
pub fn target(project: &Project, verified: &VerifiedApi) -> Option<TargetSummary> {
    let library = project.library()?;
    let cases = verified.plan.cases.iter().enumerate();
    let cases: Vec<CaseSummary> = cases
        .map(|(position, own)| case(verified, position, own))
        .collect();
    (!cases.is_empty()).then(|| TargetSummary {
        name: API_TARGET.to_owned(),
        kind: TestKind::Api,
        root: relative(library.src_path.as_std_path(), &project.dir),
        head: String::new(),
        hidden: Default::default(),
        cases,
    })
}

fn case(VerifiedApi { plan, seeds }: &VerifiedApi, position: usize, case: &Case) -> CaseSummary {
    let input = plan.input_of(case);
    let own_seeds = seeds.iter().filter(|seed| seed.case == position);
    let mut seeds: Vec<Seed> = own_seeds
        .map(|seed| Seed {
            test: seed.function.clone(),
            input: seed.input.clone(),
        })
        .collect();
    // Inputs of an earlier layout find their new case through a seed.
    if seeds.is_empty() {
        let input =
            crate::model::shared::wire::encode(case.id, [(&input.shape, &input.shape.zero())]);
        seeds.push(Seed {
            test: case.name.clone(),
            input,
        });
    }
    CaseSummary {
        id: case.id.0,
        name: case.name.clone(),
        module: Vec::new(),
        fields: vec![FieldSummary {
            name: input.name,
            binding: input.binding,
            limit: None,
        }],
        known_shapes: Default::default(),
        seeds,
        assertions: Vec::new(),
        properties: Vec::new(),
        private_entry: None,
        has_effects: true,
        plain: PlainTest::of_api(
            case.groups
                .iter()
                .map(|&group| plan.groups[group].clone())
                .collect(),
        ),
    }
}
