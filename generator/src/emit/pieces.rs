//! Says which lines of a generated crate can go, and what is lost with them.

use super::api::calls::function_name;
use super::watched::{Lost, Piece};
use super::{ApiTarget, Owner, Part, Placed, PlacedPart, Target};
use crate::plan::api::Group;

pub fn of_target(target: &Target, placed: &[Placed]) -> Vec<Piece> {
    let case_of = |own: &Placed| match &own.owner {
        Owner::Case(case) => Some(Lost::Case {
            target: target.name.to_owned(),
            name: target.plan.cases[case.position].name.clone(),
        }),
        Owner::Helper(_) | Owner::Module(_) => None,
    };
    let piece = |own: &Placed| {
        // A substitute module is of no use without its items.
        let is_whole_file = matches!(own.owner, Owner::Module(_));
        let inside = placed
            .iter()
            .filter(|other| other.file == own.file && (is_whole_file || other.lines == own.lines));
        let end = inside.clone().map(|other| other.lines.end).max();
        Piece {
            file: own.file.clone(),
            lines: own.lines.start..end.unwrap_or(own.lines.end),
            replacement: String::new(),
            holds: inside.filter_map(case_of).collect(),
        }
    };
    placed.iter().map(piece).collect()
}

pub fn of_api(ApiTarget { plan, .. }: ApiTarget, placed: &[PlacedPart]) -> Vec<Piece> {
    let lost = |group: &Group, call: usize| Lost::Call {
        group: group.name.clone(),
        name: group.calls[call].name.clone(),
        path: group.calls[call].path.clone(),
    };
    let piece = |PlacedPart { part, file, lines }: &PlacedPart| {
        let (lines, replacement, holds) = match part {
            Part::Call(group, call) => {
                let group = &plan.groups[*group];
                let (calls, name) = (group.enum_of_calls().name, &group.calls[*call].name);
                let empty_arm = format!("fuzz_types::{calls}::{name} {{ .. }} => {{}}");
                (lines.clone(), empty_arm, vec![lost(group, *call)])
            }
            Part::Type(ty) => {
                let name = &plan.held.iter().find(|held| held.ty == *ty)?.name;
                match plan
                    .groups
                    .iter()
                    .find(|own| own.is_view && own.name == *name)
                {
                    None => (lines.clone(), format!("{name}: Pool<()>,"), Vec::new()),
                    Some(view) => (
                        1..usize::MAX,
                        format!(
                            "fn {}<V>(_: V, _: &Values, _: &Steps<Call>) -> Called {{ Ok(()) }}",
                            function_name(name)
                        ),
                        (0..view.calls.len()).map(|call| lost(view, call)).collect(),
                    ),
                }
            }
        };
        Some(Piece {
            file: file.clone(),
            lines,
            replacement,
            holds,
        })
    };
    placed.iter().filter_map(piece).collect()
}
