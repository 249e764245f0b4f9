//! Decides which literals of a call sequence vary, and gives them names, limits and seeds.

use super::binding::{Binding, Freedom};
use super::facts::Source;
use super::roles::{Fixed, Role, Roles};
use super::{Field, TestConcessions};
use crate::record::{Kind, Recording, Type, debug_text};
use crate::shared::wire::{Shape, Value};
use crate::syntax::{Site, sites_in};
use std::collections::{BTreeSet, HashMap};
use syn::Stmt;

/// A range has no interesting rows, so a few are enough.
const MAX_RANGE_SEEDS: usize = 8;
const MAX_TABLE_SEEDS: usize = 512;

pub struct Input {
    pub site: Site,
    pub field: Field,
    /// One for a literal, and one a row for a loop variable.
    pub values: Vec<Value>,
    pub reaches_package: bool,
}

#[derive(Default)]
pub struct Inputs {
    pub varied: Vec<Input>,
    /// Sites that are the length of a varied one.
    pub lengths: HashMap<Site, Site>,
    /// Why values that reach the package do not vary.
    pub fixed: Vec<Fixed>,
    pub has_unsupported: bool,
    /// A loop variable cannot be an input, so its loop has to stay.
    pub needs_loop: bool,
}

pub fn choose(body: &[Stmt], roles: &Roles, recording: &Recording, concessions: &TestConcessions) -> Inputs {
    let mut inputs = Inputs::default();
    let mut names = BTreeSet::new();
    let no_role = Role::default();
    for site in sites_in(body) {
        let (role, candidate) = (roles.get(&Source::Site(site)).unwrap_or(&no_role), recording.marked.candidate(site));
        let is_row = candidate.kind == Kind::Row;
        if !role.reaches_package && !is_row {
            continue;
        }
        let widest = if candidate.kind == Kind::Buffer { Freedom::SameLength } else { Freedom::AnyLength };
        let bound = recording.seen.get(&site).and_then(|seen| {
            let binding = Binding::new(&seen.ty, concessions.freedoms.get(&site).copied().unwrap_or(widest))?;
            let shape = binding.field.shape()?;
            let values = seen
                .values
                .iter()
                .take(MAX_TABLE_SEEDS)
                .map(|text| debug_text::value(text, &shape))
                .collect::<Option<Vec<_>>>()?;
            Some((binding, shape, values))
        });
        // A number cannot lead anywhere that confinement allows, and may be what triggers an effect.
        let is_text = recording.seen.get(&site).is_none_or(|seen| {
            seen.ty.contains(&|ty| matches!(ty, Type::Str | Type::String | Type::Slice(_) | Type::Array(..)))
        });
        let is_port = role.name.as_deref().is_some_and(|name| name.ends_with("port"));
        match (role.fixed.filter(|why| *why != Fixed::Location || is_text || is_port), bound) {
            (None, Some((binding, shape, values))) => {
                let constant = crate::syntax::single_name(&candidate.expr).filter(|_| candidate.kind == Kind::Constant);
                let name = unique_name(constant.map(|name| name.to_string().to_lowercase()), role, &shape, &mut names);
                let is_size = role.is_size || concessions.caps.contains_key(&site);
                let field = Field { name, binding, shape, is_size, limit: None };
                inputs.varied.push(Input { site, field, values, reaches_package: role.reaches_package });
            }
            (fixed, _) => {
                inputs.fixed.extend(fixed);
                inputs.has_unsupported |= fixed.is_none();
                inputs.needs_loop |= is_row;
            }
        }
    }
    inputs.follow_lengths(roles);
    inputs
}

fn unique_name(constant: Option<String>, role: &Role, shape: &Shape, taken: &mut BTreeSet<String>) -> String {
    let by_type = match shape {
        Shape::Text => "text",
        Shape::Bytes => "bytes",
        Shape::Bool => "flag",
        Shape::List(_) | Shape::Array(..) => "items",
        _ => "value",
    };
    let base = match (constant.as_ref().or(role.name.as_ref()), role.suffix) {
        (Some(name), "") => name.clone(),
        (Some(name), suffix) => format!("{name}_{suffix}"),
        (None, "") => by_type.to_owned(),
        (None, suffix) => suffix.to_owned(),
    };
    super::names::unique(&base, "_", taken)
}

impl Inputs {
    /// An integer that is passed as a length, and equals that of a buffer next to it, is that length.
    fn follow_lengths(&mut self, roles: &Roles) {
        let length = |input: &Input| match &input.values[..] {
            [Value::Text(text)] => Some(text.len()),
            [Value::Bytes(bytes)] => Some(bytes.len()),
            [Value::Items(items)] if matches!(input.field.shape, Shape::List(_)) => Some(items.len()),
            _ => None,
        };
        for input in &self.varied {
            let siblings = roles.get(&Source::Site(input.site)).map_or(&[][..], |role| &role.length_of);
            let is_buffer = |other: &&Input| {
                siblings.contains(&Source::Site(other.site))
                    && length(other).is_some_and(|length| input.values == [Value::Int(length as i128)])
            };
            self.lengths.extend(self.varied.iter().find(is_buffer).map(|buffer| (input.site, buffer.site)));
        }
        self.varied.retain(|input| !self.lengths.contains_key(&input.site));
    }

    /// The recorded values, a row of them for each seed.
    pub fn seeds(&self) -> Vec<Vec<Value>> {
        let rows = self.varied.iter().map(|input| input.values.len()).max().unwrap_or(0);
        let counts_up = |input: &Input| {
            input
                .values
                .windows(2)
                .all(|pair| matches!(pair, [Value::Int(a), Value::Int(b)] if a.checked_add(1) == Some(*b)))
        };
        let stride = if self.varied.iter().all(counts_up) { rows.div_ceil(MAX_RANGE_SEEDS) } else { 1 };
        let row = |row: usize| {
            self.varied.iter().map(|input| input.values[row.min(input.values.len() - 1)].clone()).collect()
        };
        (0..rows).step_by(stride.max(1)).map(row).collect()
    }
}
