//! `unitfuzz corpus`.

use super::generate::Generation;
use super::{Common, Status};
use crate::console::{self, count};
use crate::hunt;
use crate::output::{self, Record};
use crate::project::Project;
use crate::{corpus, findings};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Remove the inputs that add no coverage. Seeds stay
    Shrink(Generation),
    /// Add the corpus and findings of other copies of the fuzz folder, such as those of shards
    Merge {
        #[arg(required = true, value_name = "FUZZ_DIR")]
        folders: Vec<PathBuf>,
    },
}

pub fn run(common: &Common, action: &Action) -> Result<Status> {
    match action {
        Action::Shrink(generation) => {
            common.for_each_package(|project, all| shrink(project, &generation.among(project, all)))
        }
        Action::Merge { folders } => {
            let [project] = &common.projects()?[..] else { anyhow::bail!("name the package to merge into with -p") };
            let _lock = project.lock()?;
            folders.iter().try_for_each(|folder| merge(project, folder)).map(|()| Status::Done)
        }
    }
}

fn shrink(project: &Project, generation: &Generation) -> Result<Status> {
    let _lock = project.lock()?;
    let (summary, folder) = (generation.refresh(project)?, project.temp_dir()?);
    let (chosen, fuzzers) = hunt::build(project, generation.choose(&summary)?, "none", folder.path())?;
    for ((target, _), fuzzer) in chosen.iter().zip(fuzzers) {
        let seeds: BTreeSet<&[u8]> = target.seeds().collect();
        let (files, needed) = (corpus::files(project, &target.name)?, fuzzer.needed_beside(&seeds)?);
        let mut kept = BTreeSet::new();
        // Seeds keep the names that the record has for them, so those come first among equal files.
        let mut ordered: Vec<_> = files.iter().collect();
        ordered.sort_by_key(|(path, input)| !path.ends_with(output::sha1(input)));
        for (path, input) in ordered {
            let is_wanted = needed.contains(input) || seeds.contains(&input[..]) || target.case_of(input).is_none();
            if !(is_wanted && kept.insert(input)) {
                fs_err::remove_file(path)?;
            }
        }
        console::status(
            "Shrunk",
            format_args!("{} from {} to {}", target.name, count(files.len(), "input"), kept.len()),
        );
    }
    Ok(Status::Done)
}

fn merge(project: &Project, folder: &Path) -> Result<()> {
    ensure!(
        folder.join("corpus").is_dir(),
        "{} has no corpus; give the folder that holds corpus/ and findings/",
        folder.display()
    );
    ensure!(output::is_ours(&project.fuzz_dir), "there is no fuzz crate to merge into; run `unitfuzz gen`");
    // Loading them refuses a newer format before anything is copied.
    let (record, theirs) = (Record::load(&project.fuzz_dir)?, findings::load_all(folder)?);
    let targets: BTreeSet<String> =
        Record::load(folder)?.live_cases().chain(record.live_cases()).map(|(target, _)| target).collect();
    let mut new = Vec::new();
    for target in targets {
        for (_, input) in corpus::files_in(&folder.join("corpus").join(&target))? {
            new.extend(
                Some((corpus::dir(project, &target).join(output::sha1(&input)), input))
                    .filter(|(own, _)| !own.exists()),
            );
        }
    }
    new.iter().try_for_each(|(path, input)| output::write_if_changed(path, input))?;
    let own = findings::load_all(&project.fuzz_dir)?;
    let is_news = |finding: &&findings::Finding| {
        !own.iter().any(|known| known.id == finding.id && (finding.fixed || !known.fixed))
    };
    let found: Vec<_> = theirs.iter().filter(is_news).collect();
    found.iter().try_for_each(|finding| findings::save(&project.fuzz_dir, finding))?;
    console::status(
        "Merged",
        format_args!(
            "{} and {} from {}",
            count(new.len(), "new input"),
            count(found.len(), "finding"),
            folder.display()
        ),
    );
    Ok(())
}
