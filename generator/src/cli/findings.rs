//! `unitfuzz findings`.

use super::reports::{Reported, Reports};
use super::{Common, Status, unconfirmed};
use crate::api::stored;
use crate::console;
use crate::model::finding::Finding;
use crate::report::{self, findings::Showing};
use crate::store::findings;
use crate::store::output::CasesFile;
use crate::store::project::Project;
use anyhow::{Context, Result, ensure};

#[derive(clap::Args)]
pub struct Arguments {
    /// Show this one, and the entry that accepts it
    #[arg(conflicts_with_all = ["sarif", "junit"])]
    id: Option<String>,
    /// Show expected findings too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    reports: Reports,
}

/// The finding whose id starts with `id`, and its package.
pub fn find(common: &Common, id: &str) -> Result<(Project, Finding)> {
    let mut matching = Vec::new();
    for project in common.projects()? {
        let mut own: Vec<Finding> = stored::findings(&project)?
            .into_iter()
            .chain(findings::load_all(&findings::home_of_changes(&project))?)
            .filter(|finding| finding.id.starts_with(id))
            .collect();
        ensure!(
            own.len() + matching.len() < 2,
            "several findings start with `{id}`; give the whole id, and its package with -p"
        );
        matching.extend(own.pop().map(|finding| (project, finding)));
    }
    matching
        .pop()
        .with_context(|| format!("there is no finding `{id}`; `unitfuzz findings` lists them"))
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<Status> {
    let Some(id) = &arguments.id else {
        return arguments.reports.around(common, |project, _| {
            let record = CasesFile::load(&project.fuzz_dir)?;
            let has_unconfirmed = unconfirmed::settle(project, &record)?;
            let all = stored::findings(project)?;
            // "0 bugs" would be false while failing inputs wait.
            if !has_unconfirmed || all.iter().any(|finding| !finding.fixed) {
                let showing = Showing {
                    with_expected: arguments.all,
                    ..common.showing()
                };
                report::findings::report(project, &all, &showing);
            }
            let status = if has_unconfirmed {
                Status::Findings
            } else {
                arguments.reports.status_of(&all)
            };
            Ok(Reported::of_cases(
                project,
                record.live_cases().collect(),
                all,
                status,
            ))
        });
    };
    let (project, finding) = find(common, id)?;
    report::findings::show(&project, &finding, common.wants_json());
    if finding.fixed {
        console::status("Fixed", "its input no longer fails");
    } else if !common.wants_json()
        && finding.fails_the_run()
        && let Some(entry) = report::accept::entries(&finding, None)
    {
        console::verbatim(format_args!(
            "To accept it, add this to unitfuzz.toml:\n\n{entry}"
        ));
    }
    Ok(arguments.reports.status_of(&[finding]))
}
