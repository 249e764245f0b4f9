//! The harness of the public API: a root with the pools and the cases, and a file for each group of calls.

pub(super) mod calls;
pub(super) mod code;

use super::NOTICE;
use super::watching::Watching;
use crate::analyze::sources::Effects;
use crate::model::api::{Api, Ty};
use crate::model::shared::source::file_for;
use crate::model::{API_TARGET, Files};
use crate::plan::api::{Case, Group, Plan};
use anyhow::Result;
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub struct ApiTarget<'a> {
    pub api: &'a Api,
    pub plan: &'a Plan,
}

/// Where a piece of the harness is, so that a compile error can be traced to it.
pub struct PlacedPart {
    pub part: Part,
    pub file: PathBuf,
    pub lines: Range<usize>,
}

pub enum Part {
    /// The positions of its group and of itself.
    Call(usize, usize),
    /// The spelling of a pool's or a view's type.
    Type(Ty),
}

impl ApiTarget<'_> {
    /// Also says which lines are whose.
    pub fn harness_files(
        self,
        is_2015: bool,
        watching: Watching,
    ) -> Result<(Files, Vec<PlacedPart>)> {
        let folder = Path::new("harnesses").join(API_TARGET);
        let mut files = Files::new();
        let mut placed = Vec::new();
        let root_file = folder.join(file_for(&[]));
        let mut root = format!("// {NOTICE}\n\n");
        if is_2015 {
            root += "extern crate fuzz_inputs;\nextern crate fuzz_rt;\n\n";
        }
        root += "use crate::fuzz_target::FuzzHarness;\nuse fuzz_inputs::api::types as fuzz_types;\n\
                 use fuzz_rt::api::{Called, Pool, Steps};\n";
        if self.plan.groups.iter().any(Group::is_awkward) {
            root += "use fuzz_rt::awkward;\n";
        }
        let mut calls = self.plan.groups.iter().flat_map(|group| &group.calls);
        if calls.any(|call| call.law.is_some()) {
            root += "use fuzz_rt::laws;\n";
        }
        root += "\n";
        self.write_pools(&mut root, &root_file, &mut placed);
        root += &self.dispatch();

        for (position, group) in self.plan.groups.iter().enumerate() {
            let name = format!("{}.rs", calls::function_name(&group.name));
            root += &format!("include!({name:?});\n");
            let file = folder.join(name);
            let held = self.plan.held.iter().find(|held| held.name == group.name);
            let view = held.filter(|_| group.is_view);
            let mut text = format!("// {NOTICE}\n\n");
            let arms = calls::write(self.api, group, view, watching, &mut text)?;
            let head = view.map(|held| (Part::Type(held.ty.clone()), 1..arms[0].start));
            let arms = arms
                .into_iter()
                .enumerate()
                .map(|(call, lines)| (Part::Call(position, call), lines));
            placed.extend(arms.chain(head).map(|(part, lines)| PlacedPart {
                part,
                file: file.clone(),
                lines,
            }));
            files.insert(file, text);
        }
        for case in &self.plan.cases {
            root += &self.case(case);
        }
        files.insert(root_file, root);
        Ok((files, placed))
    }

    fn write_pools(self, root: &mut String, file: &Path, placed: &mut Vec<PlacedPart>) {
        *root += "/// The results of earlier calls.\nstruct Values {\n";
        let mut made = String::new();
        let pools = self.plan.held.iter().filter(|held| !held.ty.borrows());
        for (held, line) in pools.zip(root.lines().count() + 1..) {
            let name = &held.name;
            *root += &format!(
                "    {name}: Pool<{}>,\n",
                self.api.spell(&held.ty).unwrap_or_default()
            );
            made += &format!("            {name}: Pool::new({name:?}),\n");
            placed.push(PlacedPart {
                part: Part::Type(held.ty.clone()),
                file: file.to_owned(),
                lines: line..line + 1,
            });
        }
        *root += &format!(
            "}}\n\nimpl Values {{\n    fn new() -> Values {{\n        Values {{\n{made}        }}\n    }}\n}}\n\n"
        );
    }

    fn dispatch(self) -> String {
        let mut variants = String::new();
        let mut arms = String::new();
        for group in &self.plan.groups {
            let variant = group.variant_name();
            variants += &format!("    {variant}(&'a {}),\n", calls::enum_type(group));
            if !group.is_view {
                let function = calls::function_name(&group.name);
                arms += &format!(
                    "            Call::{variant}(call) => {function}(call, &values, &steps),\n"
                );
            }
        }
        format!(
            "#[derive(Clone, Copy)]\nenum Call<'a> {{\n{variants}}}\n\n\
             fn make_calls<'a>(calls: impl Iterator<Item = Call<'a>>) -> fuzz_rt::Outcome {{\n    \
             let steps = Steps::new(calls);\n    let values = Values::new();\n    \
             while let Some(call) = steps.start_next() {{\n        let _ = match call {{\n{arms}            \
             // A call on a borrowed result has to follow the call that makes it.\n            \
             _ => Ok(()),\n        }};\n    }}\n    fuzz_rt::DONE\n}}\n\n"
        )
    }

    fn case(self, case: &Case) -> String {
        let name = &case.name;
        let steps = case.enum_of_steps(&self.plan.groups);
        let lifetime = if steps.borrows() { "<'_>" } else { "" };
        let mut effects = Effects::default();
        let mut arms = String::new();
        for (variant, &group) in steps.variants.iter().zip(&case.groups) {
            effects.add(self.plan.effects[group]);
            arms += &format!(
                "            fuzz_types::{0}::{1}(call) => Call::{1}(call),\n",
                steps.name, variant.name
            );
        }
        let folder = match (effects.files, effects.writes) {
            (_, true) => "        let _folder = fuzz_rt::writable_folder()?;\n",
            (true, false) => "        let _folder = fuzz_rt::scratch_folder()?;\n",
            (false, false) => "",
        };
        let mode = if self.plan.groups[case.groups[0]].is_awkward() {
            "        awkward::begin();\n"
        } else {
            ""
        };
        format!(
            "\nimpl FuzzHarness for fuzz_inputs::api::{name}{lifetime} {{\n    \
             fn run(input: &Self) -> fuzz_rt::Outcome {{\n{folder}{mode}        \
             make_calls(input.calls.iter().map(|step| match step {{\n{arms}        }}))\n    }}\n}}\n"
        )
    }
}
