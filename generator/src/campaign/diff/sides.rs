//! Builds the cases of the working tree from both revisions, in a copy of the workspace. What depends
//! only on the working tree is kept until that changes.

use crate::console;
use crate::driver::generate::generate_for_comparing;
use crate::driver::replay::Program;
use crate::driver::revision::Revision;
use crate::driver::scratch::Scratch;
use crate::driver::stage;
use crate::driver::suite::Request;
use crate::driver::surroundings::{Environment, Surroundings};
use crate::driver::watched::{Builder, Failures};
use crate::emit::{Lost, Sacrifice, Watched};
use crate::model::text::count;
use crate::model::{Files, sha1};
use crate::store::files::write_if_changed;
use crate::store::output::{self, SavedCorpus};
use crate::store::project::Project;
use crate::store::summary::{self, Chosen, Summary};
use crate::store::{cache, corpus, runtime_home};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;

const FOLDER: &str = "diff";
const GENERATED: &str = "diff/generated.json";
const WATCHED: &str = "diff/watched.json";

/// The working tree's cases, which are written nowhere in the package.
#[derive(Serialize, Deserialize)]
pub struct Cases {
    pub summary: Summary,
    files: Files,
    watched: Watched,
}

pub struct WorkingTree<'a> {
    pub project: &'a Project,
    pub(super) scratch: Scratch,
    /// The package in the scratch copy. It has the generated crate, and a copy of the corpus.
    pub copy: Project,
    generated: &'a Cases,
    /// It changes with the working tree.
    pub(super) key: String,
}

pub struct Built {
    pub failures: Failures,
    /// What only the other revision has lost.
    pub lost: BTreeSet<Lost>,
}

impl Cases {
    /// Also gives a key that changes with the working tree.
    pub fn recall_or_run(request: Request) -> Result<(Cases, String)> {
        let project = request.project;
        let settings =
            std::fs::read(project.fuzz_dir.join(crate::model::config::FILE)).unwrap_or_default();
        let record = std::fs::read(project.fuzz_dir.join(crate::store::location::CASES_FILE))
            .unwrap_or_default();
        let key = format!(
            "{} {}",
            request.sources.digest(),
            sha1(&[settings, record].concat())
        );
        if let Some(known) = cache::read(project, GENERATED, &key) {
            return Ok((known, key));
        }
        let _ = std::fs::remove_dir_all(project.work_file(FOLDER));
        let (output::Generated { files, summary }, watched) = generate_for_comparing(request)?;
        let generated = Cases {
            summary,
            files,
            watched,
        };
        cache::write(project, GENERATED, &key, &generated)?;
        Ok((generated, key))
    }
}

impl<'a> WorkingTree<'a> {
    pub fn new(project: &'a Project, generated: &'a Cases, key: String) -> Result<Self> {
        // cargo would take these builds for those of the user's own generated crate.
        let work_dir = project.work_dir.join(FOLDER);
        let scratch = Scratch::create_in(project, &work_dir.join("copy"))?;
        if let Some(runtime) = runtime_home::borrowed(project) {
            scratch.link(&runtime)?;
        }
        let copy = project.of_copy(
            &scratch.package_dir,
            scratch.copy_of(&project.fuzz_dir),
            work_dir,
        )?;
        Environment::load(project)?.store(&copy, str::to_owned)?;
        stage::write(&generated.files, &copy.fuzz_dir)?;
        let mut saved = SavedCorpus::of_text(&project.fuzz_dir)?;
        for target in &generated.summary.targets {
            let mut inputs = corpus::inputs(project, target)?;
            inputs.extend(target.seeds().map(<[u8]>::to_vec));
            inputs.extend(saved.of(&target.name).iter().cloned());
            for input in inputs {
                write_if_changed(&corpus::dir(&copy, &target.name).join(sha1(&input)), &input)?;
            }
        }
        Ok(WorkingTree {
            project,
            scratch,
            copy,
            generated,
            key,
        })
    }

    /// For what is kept as long as the working tree stays as it is.
    pub(super) fn folder(&self, name: &str) -> PathBuf {
        self.project.work_file(FOLDER).join(name)
    }

    pub(super) fn build_both(&self, chosen: &[Chosen], revision: &Revision) -> Result<Built> {
        let builder = Builder {
            surroundings: &Surroundings::of(self.project)?,
            scratch: &self.scratch,
            stage: &self.copy.fuzz_dir,
            target_dir: &self.copy.work_dir.join("build"),
        };
        let mut targets = summary::names(chosen);
        let known = cache::read(self.project, WATCHED, &self.key);
        let mut watched: Watched = known.unwrap_or_else(|| self.generated.watched.clone());
        let folder = self.folder("after");
        let missing = Vec::from_iter(
            targets
                .iter()
                .copied()
                .filter(|own| !folder.join(own).exists()),
        );
        if !missing.is_empty() {
            console::status(
                "Building",
                format_args!("{} from the working tree", count(missing.len(), "target")),
            );
        }
        let mut failures = builder.build(&mut watched, &missing, Sacrifice::AllLooks, &folder)?;
        cache::write(self.project, WATCHED, &self.key, &watched)?;

        targets.retain(|own| !failures.contains_key(*own));
        console::status(
            "Building",
            format_args!("{} from the other revision", count(targets.len(), "target")),
        );
        watched.lost.clear();
        let edits = revision.put_in(&self.scratch, &self.generated.summary.features)?;
        failures.extend(builder.build(
            &mut watched,
            &targets,
            Sacrifice::Code,
            &self.scratch.folder("before"),
        )?);
        drop(edits);
        stage::write(&self.generated.files, &self.copy.fuzz_dir)?;
        Ok(Built {
            failures,
            lost: watched.lost,
        })
    }
}

impl Built {
    /// Before and after. Both run in the working tree's copy, and so read the same files.
    pub fn programs(&self, tree: &WorkingTree, target: &str) -> Result<[Program; 2]> {
        let program = |folder: PathBuf| {
            Program::of(&tree.copy, folder.join(target), tree.scratch.folder("tmp"))
        };
        Ok([
            program(tree.scratch.folder("before"))?,
            program(tree.folder("after"))?,
        ])
    }
}
