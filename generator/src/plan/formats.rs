//! Which inputs get the user's grammars and dictionaries.

use super::{Plan, api};
use crate::analyze::sources::Crate;
use crate::model::config::matches;
use crate::model::format::Format;
use crate::model::shared::wire::{CaseId, Shape};

/// An input of a test, or a parameter of a public function, that has text or bytes in it.
pub struct TextInput<'a> {
    pub owner: Owner<'a>,
    pub name: &'a str,
    pub case: CaseId,
    /// The field, and then each variant and each field of that.
    pub route: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Test(&'a str),
    Function(&'a str),
}

fn has_text(shape: &Shape) -> bool {
    shape.has(&|part| matches!(part, Shape::Text | Shape::Bytes))
}

impl Owner<'_> {
    pub fn is_named_by(self, format: &Format) -> bool {
        let (pattern, name) = match self {
            Owner::Test(name) => (&format.test, name),
            Owner::Function(path) => (&format.function, path),
        };
        pattern.as_ref().is_some_and(|own| matches(own, name))
    }
}

impl<'a> TextInput<'a> {
    pub fn of_tests(krate: &'a Crate, plan: &'a Plan) -> Vec<Self> {
        let mut all = Vec::new();
        for case in &plan.cases {
            let fields = case.inputs.iter().enumerate();
            for (position, field) in fields.filter(|(_, own)| has_text(&own.shape)) {
                all.extend(case.members().iter().map(|member| TextInput {
                    owner: Owner::Test(&krate.test(member.test).name),
                    name: &field.name,
                    case: case.id,
                    route: vec![position],
                }));
            }
        }
        all
    }

    pub fn of_api(plan: &'a api::Plan) -> Vec<Self> {
        let mut all = Vec::new();
        for case in &plan.cases {
            for (step, &group) in case.groups.iter().enumerate() {
                for (variant, call) in plan.groups[group].calls.iter().enumerate() {
                    let fields = (call.picks.len()..).zip(&call.inputs);
                    let texts = fields.filter(|(_, own)| has_text(&own.shape()));
                    all.extend(texts.map(|(field, input)| TextInput {
                        owner: Owner::Function(&call.path),
                        name: input.name.trim_start_matches("r#"),
                        case: case.id,
                        route: vec![0, step, 0, variant, field],
                    }));
                }
            }
        }
        all
    }

    pub fn has(&self, format: &Format) -> bool {
        self.owner.is_named_by(format) && format.input.as_ref().is_none_or(|own| own == self.name)
    }
}
