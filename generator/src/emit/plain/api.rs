//! The plain form of calls of the public API: those that a replay saw, with a variable for each
//! result that is used again.

use super::runtime::Purpose;
use crate::emit::api::code;
use crate::emit::looks::{self, LOOK, RESULT_SITE};
use crate::model::api::AWKWARD;
use crate::model::code::identifier;
use crate::model::shared::report::{Trace, Trick};
use crate::model::shared::wire::{Limit, Shape, Value};
use crate::model::text::unique;
use crate::model::types::Type;
use crate::model::values::{magnitude, new_leaves};
use crate::plan::api::{Access, Call, Group, Input, MadeCall, VIEW, made_calls};
use anyhow::Result;
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use syn::{Block, Expr, Pat};

/// The groups of one case, in the order of its variants.
#[derive(Serialize, Deserialize)]
pub struct Template(pub Vec<Group>);

/// A call that was made, with the values of its inputs.
pub struct Step<'a> {
    pub call: &'a Call,
    values: Vec<Value>,
    made: MadeCall,
}

/// The position of the call that made a value, and the name of its type.
type Origin<'a> = (usize, &'a str);

#[derive(Default)]
struct Writer<'a> {
    text: String,
    /// The results that are used again, and whether each is changed.
    used: BTreeMap<Origin<'a>, bool>,
    variables: BTreeMap<Origin<'a>, String>,
    taken: BTreeSet<String>,
    /// Innermost last.
    open_views: Vec<Origin<'a>>,
    /// The results that need no `drop`.
    inert: BTreeSet<Origin<'a>>,
}

impl Template {
    pub fn steps(&self, values: &[Value], trace: &[Trace]) -> Vec<Step<'_>> {
        let needs_view = |position| {
            self.call_at(values, position)
                .is_some_and(|(call, _)| call.view.is_some())
        };
        let step = |made: MadeCall| {
            let (call, fields) = self.call_at(values, made.position)?;
            let values = call.inputs.iter().zip(&fields[call.picks.len()..]);
            Some(Step {
                call,
                values: values.map(|(input, value)| limited(input, value)).collect(),
                made,
            })
        };
        made_calls(trace, &needs_view)
            .into_iter()
            .filter_map(step)
            .collect()
    }

    fn call_at<'v>(&self, values: &'v [Value], position: usize) -> Option<(&Call, &'v [Value])> {
        let (_, call, fields) = self.call_of(items(values.first()?)?.get(position)?)?;
        Some((call, fields))
    }

    /// For an item of an input's list, with the values of its fields.
    pub(super) fn call_of<'v>(&self, item: &'v Value) -> Option<(&Group, &Call, &'v [Value])> {
        let Value::Variant(group, call) = item else {
            return None;
        };
        let [Value::Variant(call, fields)] = items(call)? else {
            return None;
        };
        let group = &self.0[*group];
        Some((group, &group.calls[*call], items(fields)?))
    }

    pub(super) fn block(
        &self,
        values: &[Value],
        trace: &[Trace],
        purpose: Purpose,
        site: Option<&str>,
    ) -> Result<Block> {
        let steps = self.steps(values, trace);
        let mut writer = Writer::default();
        for step in &steps {
            writer.used.extend(step.view().map(|origin| (origin, true)));
            for (pick, origin) in step.call.picks.iter().zip(step.picks()) {
                *writer.used.entry(origin).or_default() |= pick.access == Access::Exclusive;
            }
        }
        for (position, step) in steps.iter().enumerate() {
            // Shrinking leaves such a call, because the ages of other values count it.
            let is_used = |name: &String| writer.used.contains_key(&(step.made.position, name));
            let only_makes_spare = step.call.needs().next().is_none()
                && !step.made.products.is_empty()
                && !step.made.products.iter().any(is_used);
            if !only_makes_spare || position + 1 == steps.len() {
                let is_watched = position + 1 == steps.len() && site == Some(RESULT_SITE);
                writer.add(step, purpose, is_watched);
            }
        }
        if let Some(site) = site {
            writer.look_at(site, &steps);
        }
        code::parse(&writer.text)
    }
}

fn items(value: &Value) -> Option<&[Value]> {
    match value {
        Value::Items(items) => Some(items),
        _ => None,
    }
}

/// The value as the harness reads it.
fn limited(input: &Input, value: &Value) -> Value {
    let mut value = value.clone();
    if let Some((low, high)) = input.bounds {
        input.shape().fit(&mut value, Limit::Ints(low, high));
    } else if input.is_path {
        input.shape().fit(&mut value, Limit::RelativePaths);
    }
    value
}

impl<'a> Step<'a> {
    fn view(&self) -> Option<Origin<'a>> {
        Some((self.made.view_from?, &self.call.view.as_ref()?.name))
    }

    fn picks(&self) -> impl Iterator<Item = Origin<'a>> {
        let pools = self.call.picks.iter().map(|pick| pick.pool.as_str());
        self.made.picks_from.iter().copied().zip(pools)
    }

    /// In the input's list.
    pub fn position(&self) -> usize {
        self.made.position
    }

    pub fn tricks(&self) -> &[Trick] {
        &self.made.tricks
    }

    pub fn is_made_on(&self, other: &Step) -> bool {
        self.made.view_from == Some(other.made.position)
    }

    /// The numbers, text and bytes that it is given, apart from zeros and what is empty.
    pub fn leaves(&self) -> Vec<(Shape, Value)> {
        self.leaves_of(&|_| true)
    }

    /// Of the inputs that have a `usize` in them.
    pub fn largest_position(&self) -> f64 {
        let positions = self.leaves_of(&|input| input.binding.field.contains(&Type::is_usize));
        let magnitudes = positions
            .iter()
            .filter_map(|(shape, leaf)| magnitude(shape, leaf));
        magnitudes.fold(0.0, f64::max)
    }

    fn leaves_of(&self, counts: &dyn Fn(&Input) -> bool) -> Vec<(Shape, Value)> {
        let inputs = self.call.inputs.iter().zip(&self.values);
        let of_input = |(input, value): (&Input, &Value)| {
            let shape = input.shape();
            let zero = shape.zero();
            new_leaves(&[shape], std::slice::from_ref(value), &[zero])
        };
        inputs
            .filter(|(input, _)| counts(input))
            .flat_map(of_input)
            .collect()
    }
}

impl<'a> Writer<'a> {
    fn close_views_inside(&mut self, kept: Option<Origin>) {
        while let Some(ended) = self.open_views.pop_if(|open| Some(*open) != kept) {
            if !self.inert.contains(&ended) {
                self.text += &format!("drop({});", self.variables[&ended]);
            }
        }
    }

    /// At the argument of this name, of the last call that has one.
    fn look_at(&mut self, site: &str, steps: &[Step<'a>]) {
        let found = steps.iter().rev().find_map(|step| {
            let mut picks = step.call.picks.iter().zip(step.picks());
            let picked = picks
                .find(|(pick, _)| pick.name == site)
                .map(|(_, origin)| origin);
            Some((step, picked.or(step.view().filter(|_| site == VIEW))?))
        });
        if let Some((step, origin)) = found
            && let Some(variable) = self.variables.get(&origin).cloned()
        {
            self.close_views_inside(step.view());
            self.text += &format!("{LOOK}!({site:?}, {variable});");
        }
    }

    fn add(&mut self, step: &Step<'a>, purpose: Purpose, is_watched: bool) {
        let call = step.call;
        self.close_views_inside(step.view());
        if call.view.as_ref().is_some_and(|view| view.is_consumed) {
            self.open_views.pop();
        }
        let mut fillings = self.arguments(step, purpose);
        for (name, value) in &call.locals {
            let variable = unique(name, "_", &mut self.taken);
            self.text += &format!(
                "let mut {variable} = {};",
                value.fill(&|own| fillings[own].clone())
            );
            fillings.insert(name, variable);
        }
        let mut result = call.code.fill(&|name| fillings[name].clone());
        if is_watched {
            result = looks::at_result(RESULT_SITE, &result);
        }
        self.text.extend(step.tricks().iter().map(arming));
        if step.made.has_panicked {
            self.text += &format!("{AWKWARD}::caught(|| {{ let _ = {result}; }});");
        } else if !self.bind(step, &result) {
            let start = if purpose == Purpose::Running {
                "let _ ="
            } else {
                ""
            };
            self.text += &format!("{start} ({result});");
        }
    }

    fn arguments(&mut self, step: &Step<'a>, purpose: Purpose) -> BTreeMap<&'a str, String> {
        let variable = |origin: Origin| {
            self.variables
                .get(&origin)
                .cloned()
                .unwrap_or(origin.1.to_owned())
        };
        let mut fillings = BTreeMap::from_iter(step.view().map(|origin| (VIEW, variable(origin))));
        let mut origins = step.picks();
        for pick in &step.call.picks {
            // A clone may have panicked before the other picks were taken.
            let variable = origins.next().map_or("todo!()".to_owned(), variable);
            let code = match pick.access {
                // The harness clones before the trick counts.
                Access::Cloned if !step.tricks().is_empty() => {
                    let clone = unique(&pick.name, "_", &mut self.taken);
                    self.text += &format!("let {clone} = {variable}.clone();");
                    clone
                }
                Access::Cloned => format!("{variable}.clone()"),
                Access::Shared if !pick.is_receiver => format!("&{variable}"),
                Access::Exclusive if !pick.is_receiver => format!("&mut {variable}"),
                _ => variable,
            };
            fillings.insert(&pick.name, code);
        }
        let may_keep_borrow =
            step.call.view.is_some() || step.call.products().any(|own| own.is_view);
        for (input, value) in step.call.inputs.iter().zip(&step.values) {
            let literal = match purpose {
                Purpose::Running => input.binding.literal(value),
                Purpose::Reading => input.binding.shown(value),
            };
            let mut code = literal.to_token_stream().to_string();
            if may_keep_borrow && borrows_temporary(input, &literal) {
                let variable = unique(&input.name, "_", &mut self.taken);
                self.text += &format!("let {variable} = {code};");
                code = variable;
            }
            fillings.insert(&input.name, code);
        }
        fillings
    }

    /// Gives variables to the products that are used again. Returns whether there are any.
    fn bind(&mut self, step: &Step<'a>, result: &str) -> bool {
        let position = step.made.position;
        let is_used = |name: &str| self.used.contains_key(&(position, name));
        let mut arms = step.call.arms.iter();
        let Some(arm) = arms.find(|arm| arm.products.iter().any(|own| is_used(&own.name))) else {
            return false;
        };
        let mut bindings = BTreeMap::new();
        let mut extractions = String::new();
        for product in &arm.products {
            let origin = (position, product.name.as_str());
            let Some(&is_changed) = self.used.get(&origin) else {
                continue;
            };
            let prefix = step.call.awkward.as_ref().map(|own| own.element.prefix());
            let name = product.name.trim_start_matches(prefix.unwrap_or_default());
            let variable = identifier(&unique(name, "_", &mut self.taken)).to_string();
            let binding = if is_changed {
                format!("mut {variable}")
            } else {
                variable.clone()
            };
            let extracted = product.extraction.code(&variable);
            if extracted == variable {
                bindings.insert(origin.1, binding);
            } else {
                let pattern = if product.extraction.is_optional() {
                    format!("Some({binding})")
                } else {
                    binding
                };
                extractions += &declaration(&pattern, &extracted);
                bindings.insert(origin.1, variable.clone());
            }
            self.open_views.extend(product.is_view.then_some(origin));
            self.inert.extend(product.is_inert.then_some(origin));
            self.variables.insert(origin, variable);
        }
        let pattern = arm
            .pattern
            .fill_pattern(&|name| bindings.get(name).cloned().unwrap_or("_".to_owned()));
        self.text += &(declaration(&pattern, result) + &extractions);
        true
    }
}

/// The compiler lets a borrowed constant live for ever, and nothing that has to be built.
fn borrows_temporary(input: &Input, literal: &Expr) -> bool {
    let is_built = |ty: &Type| matches!(ty, Type::String | Type::Vec(_) | Type::Named(_));
    matches!(literal, Expr::Reference(_)) && input.binding.field.contains(&is_built)
}

/// The test passes if the package no longer gives the value.
fn declaration(pattern: &str, value: &str) -> String {
    let parsed = syn::parse::Parser::parse_str(Pat::parse_single, pattern);
    if parsed.is_ok_and(|pattern| always_matches(&pattern)) {
        format!("let {pattern} = {value};")
    } else {
        format!("let {pattern} = ({value}) else {{ return }};")
    }
}

fn always_matches(pattern: &Pat) -> bool {
    match pattern {
        Pat::Tuple(tuple) => tuple.elems.iter().all(always_matches),
        _ => matches!(pattern, Pat::Ident(_) | Pat::Wild(_)),
    }
}

/// The statement that makes a trick happen in the next call.
pub fn arming(trick: &Trick) -> String {
    let deed = if trick.is_lie { "LIES" } else { "PANICS" };
    let hook = trick.hook.name().to_uppercase();
    format!("{AWKWARD}::{hook}_{deed}_AT.set({});", trick.nth)
}
