//! `unitfuzz findings`.

use super::{Common, Status};
use crate::config::Config;
use crate::console;
use crate::findings::{self, Finding};
use crate::project::Project;
use anyhow::{Result, bail};

#[derive(clap::Args)]
pub struct Arguments {
    /// Show this one, and the entry that accepts it
    id: Option<String>,
    /// Show expected findings too
    #[arg(long)]
    all: bool,
}

fn load(project: &Project) -> Result<Vec<Finding>> {
    let (config, mut all) = (Config::load(&project.fuzz_dir)?, findings::load_all(&project.fuzz_dir)?);
    all.iter_mut().for_each(|finding| finding.apply(&config));
    Ok(all)
}

/// The finding whose id starts with `id`.
pub fn find(project: &Project, id: &str) -> Result<Finding> {
    let mut matching: Vec<Finding> = load(project)?.into_iter().filter(|finding| finding.id.starts_with(id)).collect();
    match (matching.pop(), matching.is_empty()) {
        (Some(only), true) => Ok(only),
        (Some(_), false) => bail!("several findings start with `{id}`; give the whole id"),
        (None, _) => bail!("there is no finding `{id}`; `unitfuzz findings` lists them"),
    }
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<Status> {
    let project = common.project()?;
    let shown = match &arguments.id {
        Some(id) => {
            let finding = find(&project, id)?;
            findings::show(&project, &finding, common.wants_json());
            if finding.fixed {
                console::status("Fixed", "its input no longer fails");
            } else if !common.wants_json() && finding.fails_the_run() {
                console::data(format_args!(
                    "To accept it, add this to unitfuzz.toml:\n\n{}",
                    findings::accept_entry(&finding)
                ));
            }
            vec![finding]
        }
        None => {
            let all = load(&project)?;
            findings::report(&project, &all, common.wants_json(), arguments.all);
            all
        }
    };
    Ok(if shown.iter().any(Finding::fails_the_run) { Status::Findings } else { Status::Done })
}
