//! `unitfuzz corpus`.

use super::{Common, Status};
use crate::api::generation::Generation;
use crate::campaign::findings::Audit;
use crate::campaign::fuzzing::{self, Fuzzer, Worth};
use crate::campaign::sanitizer::{Choice, Sanitizer};
use crate::console;
use crate::model::finding::{Finding, Rank};
use crate::model::shared::saved::FOLDER;
use crate::model::text::count;
use crate::store::files::write_if_changed;
use crate::store::output::{self, CasesFile, SavedCorpus};
use crate::store::project::Project;
use crate::store::summary::TargetSummary;
use crate::store::{corpus, findings, location};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Remove the inputs that add no coverage. Seeds and inputs that fail stay
    Shrink {
        #[command(flatten)]
        generation: Generation,
        #[command(flatten)]
        sanitizer: Choice,
    },
    /// Add the corpus and findings of other copies of the fuzz folder, such as those of shards
    Merge {
        #[arg(required = true, value_name = "FUZZ_DIR")]
        folders: Vec<PathBuf>,
    },
}

pub fn run(common: &Common, action: &Action) -> Result<Status> {
    match action {
        Action::Shrink {
            generation,
            sanitizer,
        } => common.for_each_package(|project, all| {
            shrink(common, project, &generation.among(project, all), *sanitizer)
        }),
        Action::Merge { folders } => {
            let [project] = &common.projects()?[..] else {
                anyhow::bail!("name the package to merge into with -p")
            };
            let _lock = project.lock()?;
            folders
                .iter()
                .try_for_each(|folder| merge(project, folder))
                .map(|()| Status::Done)
        }
    }
}

fn shrink(
    common: &Common,
    project: &Project,
    generation: &Generation,
    sanitizer: Choice,
) -> Result<Status> {
    let _lock = project.lock()?;
    let summary = generation.refresh(project)?;
    let chosen = generation.choose(&summary)?;
    let audit = Audit::run(project, &chosen, sanitizer)?;
    if !audit.found.is_empty() {
        crate::report::findings::report(project, &audit.found, &common.showing());
    }
    let folder = project.temp_dir()?;
    let built = fuzzing::build(project, chosen, Sanitizer::None, folder.path(), None)?;
    for ((target, _), fuzzer) in built.chosen.iter().zip(&built.fuzzers) {
        thin(project, target, fuzzer, &audit.passing)?;
    }
    fuzzing::save_new_edges(project, &built.chosen, &built.fuzzers)?;
    Ok(Status::of_findings(&audit.found, Rank::Suspect))
}

/// Removes only files among `passing`: second copies, and those that libFuzzer has no use for.
fn thin(
    project: &Project,
    target: &TargetSummary,
    fuzzer: &Fuzzer,
    passing: &BTreeSet<Vec<u8>>,
) -> Result<()> {
    let mut files = corpus::files(project, &target.name)?;
    let before = files.len();
    files.retain(|(_, input)| passing.contains(input));
    // Seeds keep the names that the record has for them, so those come first among equal files.
    files.sort_by_cached_key(|(path, input)| !path.ends_with(crate::model::sha1(input)));

    let seeds: BTreeSet<&[u8]> = target.seeds().collect();
    let others = files
        .iter()
        .map(|(_, input)| &input[..])
        .filter(|input| !seeds.contains(input))
        .collect();
    let weighing = fuzzer.weigh(&seeds, &others, Worth::Features)?;
    if weighing.unweighed > 0 {
        console::warn(format_args!(
            "libFuzzer died on {} of `{}` that a replay passes, which will stay; `unitfuzz run` may show why",
            count(weighing.unweighed, "input"),
            target.name
        ));
    }
    let record = CasesFile::load(&project.fuzz_dir)?;
    let mut saved = SavedCorpus::load(&project.fuzz_dir, &record)?;
    saved
        .of(&target.name)
        .retain(|input| !weighing.needless.contains(&input[..]));
    saved.save(&project.fuzz_dir, &record)?;
    let mut seen = BTreeSet::new();
    let mut removed = 0;
    for (path, input) in &files {
        let is_copy = !seen.insert(input);
        if is_copy || weighing.needless.contains(&input[..]) {
            fs_err::remove_file(path)?;
            removed += 1;
        }
    }
    console::status(
        "Shrunk",
        format_args!(
            "{} from {} to {}",
            target.name,
            count(before, "input"),
            before - removed
        ),
    );
    Ok(())
}

fn merge(project: &Project, folder: &Path) -> Result<()> {
    ensure!(
        folder.join("corpus").is_dir() || folder.join(FOLDER).is_dir(),
        "{} has no corpus; give the folder that holds {FOLDER}/ or corpus/, and findings/",
        folder.display()
    );
    ensure!(
        location::is_ours(&project.fuzz_dir),
        "there is no fuzz crate to merge into; run `unitfuzz gen`"
    );
    // Loading them refuses a newer format or a damaged file before anything is copied.
    let own_record = CasesFile::load(&project.fuzz_dir)?;
    let their_record = CasesFile::load(folder)?;
    let own_findings = findings::load_all(&project.fuzz_dir)?;
    let their_findings = findings::load_all(folder)?;

    let mut own_saved = SavedCorpus::load(&project.fuzz_dir, &own_record)?;
    let mut their_saved = SavedCorpus::load(folder, &their_record)?;
    output::unpack(&project.fuzz_dir)?;

    let targets: BTreeSet<&str> = own_record
        .target_names()
        .chain(their_record.target_names())
        .collect();
    let mut new_inputs = 0;
    for target in targets {
        let loose = corpus::files_in(&folder.join("corpus").join(target))?;
        let saved = their_saved.of(target);
        for input in loose.iter().map(|(_, input)| input).chain(saved.iter()) {
            let name = Path::new(target).join(crate::model::sha1(input));
            let [in_corpus, migrated] =
                ["corpus", output::RETIRED].map(|own| project.fuzz_dir.join(own).join(&name));
            if migrated.exists() {
                continue;
            }
            if !in_corpus.exists() {
                write_if_changed(&in_corpus, input)?;
                new_inputs += 1;
            }
            if saved.contains(input) {
                own_saved.of(target).insert(input.clone());
            }
        }
    }
    own_saved.save(&project.fuzz_dir, &own_record)?;
    let is_news = |finding: &&Finding| {
        !own_findings
            .iter()
            .any(|known| known.id == finding.id && (finding.fixed || !known.fixed))
    };
    let found: Vec<_> = their_findings.iter().filter(is_news).collect();
    found
        .iter()
        .try_for_each(|finding| findings::save(&project.fuzz_dir, finding))?;
    console::status(
        "Merged",
        format_args!(
            "{} and {} from {}",
            count(new_inputs, "new input"),
            count(found.len(), "finding"),
            folder.display()
        ),
    );
    output::migrate_merged(&project.fuzz_dir, &their_record, folder)
}
