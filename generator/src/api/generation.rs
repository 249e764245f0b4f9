//! Bringing the generated crate up to date, for every command that needs it so.

use super::progress;
use crate::driver::cache;
use crate::driver::features;
use crate::driver::fingerprint::Fingerprint;
use crate::driver::generate::generate;
use crate::driver::notebook::Recall;
use crate::driver::suite::Request;
use crate::model::TestKind;
use crate::model::selection::Selection;
use crate::model::shared::wire::CaseId;
use crate::store::location;
use crate::store::output::{self, CasesFile, Generated, Update};
use crate::store::project::Project;
use crate::store::summary::{CaseSummary, Chosen, Summary};
use anyhow::{Result, bail, ensure};
use std::time::{Duration, Instant};

const TEST_TIMEOUT: Duration = Duration::from_secs(20);

/// The error for a package that is sound, and has no test that can be or was chosen to be fuzzed.
#[derive(Debug)]
pub struct NothingToFuzz(pub String);

impl std::fmt::Display for NothingToFuzz {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for NothingToFuzz {}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Write,
    /// Runs the tests again, and overwrites generated files that were edited.
    Force,
    /// Writes nothing.
    Check,
}

pub struct Updated {
    pub summary: Summary,
    /// Only a check leaves it so.
    pub is_stale: bool,
}

#[derive(clap::Args)]
pub struct Generation {
    #[command(flatten)]
    pub selection: Selection,
    /// How long one test may run while it is recorded
    #[arg(long, value_name = "TIME", default_value = humantime::format_duration(TEST_TIMEOUT).to_string(), value_parser = humantime::parse_duration)]
    pub test_timeout: Duration,
}

impl Default for Generation {
    fn default() -> Self {
        Generation {
            selection: Selection::default(),
            test_timeout: TEST_TIMEOUT,
        }
    }
}

impl Generation {
    /// What it asks of one of several packages.
    pub fn among(&self, project: &Project, all: &[Project]) -> Generation {
        let others: Vec<_> = all
            .iter()
            .map(|other| &other.package)
            .filter(|other| **other != project.package)
            .collect();
        Generation {
            selection: self.selection.for_package(&project.package, &others),
            test_timeout: self.test_timeout,
        }
    }

    /// What `gen` was last asked for. Features given now replace those, but a choice of tests only
    /// narrows what is shown or run, unless there is no output yet and it names targets.
    pub fn standing_selection(&self, project: &Project) -> Result<Selection> {
        let recorded = CasesFile::load(&project.fuzz_dir)?.selection;
        let tests = if location::is_ours(&project.fuzz_dir) {
            recorded.clone()
        } else {
            Selection {
                filter: None,
                ..self.selection.clone()
            }
        };
        let features = if self.selection.names_features() {
            &self.selection
        } else {
            &recorded
        };
        Ok(Selection {
            locked: self.selection.locked,
            ..features.with_tests_of(&tests)
        })
    }

    /// The summary of an output that is up to date, after generating one if need be.
    pub fn refresh(&self, project: &Project) -> Result<Summary> {
        let selection = self.standing_selection(project)?;
        let sources = Fingerprint::of_sources(project, &selection)?;
        let Some(summary) = cache::load(project, &sources)? else {
            return Ok(self
                .update(project, &selection, Mode::Write, |_| ())?
                .summary);
        };
        features::warn_of_hidden(project, &selection, &summary.features)?;
        output::unpack(&project.fuzz_dir)?;
        output::migrate_arrivals(&project.fuzz_dir)?;
        Ok(summary)
    }

    /// The summary that such an output would have. Nothing is written.
    pub fn summary(&self, project: &Project) -> Result<Summary> {
        self.with_request(project, |request| {
            match cache::load(project, request.sources)? {
                Some(summary) => Ok(summary),
                None => Ok(generate(request)?.summary),
            }
        })
    }

    /// For work that generates as the last `gen` did, and writes no output.
    pub fn with_request<T>(
        &self,
        project: &Project,
        work: impl FnOnce(Request) -> Result<T>,
    ) -> Result<T> {
        let selection = self.standing_selection(project)?;
        work(Request {
            project,
            selection: &selection,
            sources: &Fingerprint::of_sources(project, &selection)?,
            previous: &CasesFile::load(&project.fuzz_dir)?,
            test_timeout: self.test_timeout,
            recall: self.recall(&selection, Mode::Check),
        })
    }

    fn recall(&self, selection: &Selection, mode: Mode) -> Recall {
        if mode == Mode::Force || selection.locked || self.test_timeout != TEST_TIMEOUT {
            Recall::Forbidden
        } else {
            Recall::Allowed
        }
    }

    /// The cases that the filter and the choice of targets leave.
    pub fn choose<'a>(&self, summary: &'a Summary) -> Result<Vec<Chosen<'a>>> {
        let selection = &self.selection;
        let is_chosen = |case: &&CaseSummary| {
            let is_of_chosen_test = case.seeds.iter().any(|seed| selection.matches(&seed.test));
            let calls_chosen_function = case
                .plain
                .api_functions()
                .any(|path| selection.matches(path));
            is_of_chosen_test
                || (selection.api && calls_chosen_function)
                || selection.matches(&case.name)
        };
        let mut chosen = Vec::new();
        for target in &summary.targets {
            let cases = target.cases.iter().filter(is_chosen);
            let ids: Vec<CaseId> = cases.map(|case| CaseId(case.id)).collect();
            let is_left_out = target.kind == TestKind::Api && !selection.includes_api();
            if selection.includes_fuzz_target(&target.name) && !is_left_out && !ids.is_empty() {
                chosen.push((target, ids));
            }
        }
        ensure!(
            !chosen.is_empty(),
            NothingToFuzz("no fuzzed test matches; `unitfuzz list` shows them all".to_owned())
        );
        Ok(chosen)
    }

    /// `show` gets the summary first, also when there is nothing to write.
    pub fn update(
        &self,
        project: &Project,
        selection: &Selection,
        mode: Mode,
        show: impl Fn(&Summary),
    ) -> Result<Updated> {
        let started = Instant::now();
        if mode != Mode::Check {
            output::check_writable(&project.fuzz_dir)?;
        }
        let previous = CasesFile::load(&project.fuzz_dir)?;
        let sources = Fingerprint::of_sources(project, selection)?;
        let recall = self.recall(selection, mode);
        let generated = match cache::load(project, &sources)? {
            Some(summary) if recall == Recall::Allowed => Generated {
                files: previous.read_files(&project.fuzz_dir)?,
                summary,
            },
            _ => generate(Request {
                project,
                selection,
                sources: &sources,
                previous: &previous,
                test_timeout: self.test_timeout,
                recall,
            })?,
        };
        let summary = &generated.summary;
        show(summary);
        progress::skipped(summary, selection.api);
        features::warn_of_hidden(project, selection, &summary.features)?;
        refuse_if_empty(project, summary)?;

        if mode != Mode::Check {
            output::unpack(&project.fuzz_dir)?;
        }
        let update = Update::plan(&project.fuzz_dir, &generated, selection, &previous)?;
        let stale = update.stale(&project.workspace_dir);
        let is_stale = mode == Mode::Check && !stale.is_empty();
        if is_stale {
            progress::stale(project, &stale);
        } else {
            let has_changed = mode != Mode::Check && update.apply(mode == Mode::Force)?;
            cache::store(project, &sources, summary)?;
            progress::generated(project, summary, has_changed, started.elapsed());
            output::warn_if_ignored(project)?;
        }
        Ok(Updated {
            summary: generated.summary,
            is_stale,
        })
    }
}

pub fn refuse_if_empty(project: &Project, summary: &Summary) -> Result<()> {
    if !summary.targets.is_empty() {
        return Ok(());
    }
    let name = &project.package.name;
    bail!(NothingToFuzz(if project.is_proc_macro() {
        format!(
            "{name} is a procedural macro, and its code runs only inside the compiler; \
             move the logic to a library and fuzz that"
        )
    } else if summary.tests.is_empty() && !summary.functions.is_empty() {
        format!(
            "{name} has no tests, and none of its public functions can be called; \
             `unitfuzz list` gives each function's reason"
        )
    } else if summary.tests.is_empty() {
        format!(
            "{name} has no tests that match; unitfuzz starts from tests, \
             so write a #[test] that calls the code with a value"
        )
    } else {
        format!(
            "no test of {name} can be fuzzed, so nothing was written; \
             `unitfuzz list` gives each test's reason"
        )
    }))
}
