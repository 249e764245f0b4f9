//! `unitfuzz diff`.

use super::reports::{Reported, Reports};
use super::{Common, Status};
use crate::api::diff::{self, Compared};
use crate::api::search::FuzzOptions;
use crate::campaign::diff::{Comparison, LeftOut};
use crate::model::text::count;
use crate::store::project::Project;
use crate::{console, report};
use anyhow::Result;
use serde_json::json;

const MOST_NAMED: usize = 12;

#[derive(clap::Args)]
pub struct Arguments {
    /// The git commit to compare the working tree with
    #[arg(value_name = "REF")]
    revision: String,
    #[command(flatten)]
    options: FuzzOptions,
    #[command(flatten)]
    reports: Reports,
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<Status> {
    let Arguments {
        revision,
        options,
        reports,
    } = arguments;
    if options.cost || options.solve {
        console::warn("`diff` compares only values and endings, so --cost and --solve add nothing");
    }
    reports.around(common, |project, all| {
        let Some(Compared { comparison, cases }) =
            diff::compare(&options.scope, revision, project, all)?
        else {
            return Ok(Reported::of_cases(
                project,
                Vec::new(),
                Vec::new(),
                Status::Done,
            ));
        };
        show_left_out(project, &comparison.left_out, revision);
        if common.wants_json() {
            print_json(project, &comparison);
        }
        let Comparison {
            findings,
            inputs,
            was_interrupted,
            ..
        } = comparison;
        report::findings::report_changes(project, &findings, &common.showing(), inputs, revision);
        let status = if was_interrupted {
            Status::Interrupted
        } else {
            reports.status_of(&findings)
        };
        Ok(Reported::of_cases(project, cases, findings, status))
    })
}

fn show_left_out(project: &Project, left_out: &[LeftOut], revision: &str) {
    let mut names = Vec::new();
    for part in left_out {
        match part {
            LeftOut::Target(name, why) => console::warn(format_args!(
                "the target `{name}` of {} does not build on both revisions, and is not compared\n\n{why}\n",
                project.package.name
            )),
            LeftOut::Case { name, .. } | LeftOut::Function(name) => names.push(name.as_str()),
        }
    }
    if !names.is_empty() {
        let (shown, rest) = names.split_at(names.len().min(MOST_NAMED));
        let more = if rest.is_empty() {
            String::new()
        } else {
            format!(" and {}", count(rest.len(), "other"))
        };
        console::status(
            "Skipped",
            format_args!(
                "what does not build on {revision}: {}{more}",
                shown.join(", ")
            ),
        );
    }
}

fn print_json(project: &Project, comparison: &Comparison) {
    let package = &project.package.name;
    for part in &comparison.left_out {
        let (target, case, function) = match part {
            LeftOut::Target(target, _) => (target.as_str(), None, None),
            LeftOut::Case { target, name } => (target.as_str(), Some(name), None),
            LeftOut::Function(path) => (crate::model::API_TARGET, None, Some(path)),
        };
        console::data(json!({
            "reason": "not-compared", "target": target, "case": case, "function": function, "package": package,
        }));
    }
    console::data(json!({ "reason": "diff", "inputs": comparison.inputs, "package": package }));
}
