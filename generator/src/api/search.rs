//! Fuzzing or solving one package, from its sources to its findings.

use super::scope::Scope;
use crate::campaign::findings::{Examiner, Review};
use crate::campaign::fuzzing::{self, Budget, Built, Figures, Fuzzer, HeadStart, Search};
use crate::campaign::sanitizer::{Choice, Sanitized, Sanitizer};
use crate::campaign::solving::{Prerequisites, Solving, Tally};
use crate::console;
use crate::driver::replay::{self, Program};
use crate::model::TestKind;
use crate::model::finding::Finding;
use crate::model::text::count;
use crate::store::pending::read_candidate;
use crate::store::project::Project;
use crate::store::summary::{self, Chosen, Summary};
use crate::store::{findings, timeline};
use crate::sys::process::{self, Interrupted};
use anyhow::{Result, ensure};
use std::time::SystemTime;

#[derive(clap::Args, Default)]
pub struct FuzzOptions {
    #[command(flatten)]
    pub scope: Scope,
    /// Also look for inputs that take far more time or memory for their size than the tests' own
    #[arg(long)]
    pub cost: bool,
    /// Build for the solver before the search, and fail without Z3
    #[arg(long)]
    pub solve: bool,
    /// Do not turn to the solver when coverage stalls
    #[arg(long, conflicts_with = "solve")]
    pub no_solve: bool,
    #[command(flatten)]
    pub sanitizer: Choice,
}

/// What came of a search.
#[derive(Default)]
pub struct Outcome {
    /// The target and name of each case that was searched. `None` if there was no search.
    pub cases: Option<Vec<(String, String)>>,
    pub findings: Vec<Finding>,
    pub figures: Option<Figures>,
    pub tally: Option<Tally>,
    pub was_interrupted: bool,
    /// Why it would mean little, if nothing was found.
    doubts: Vec<String>,
}

/// `all` are the packages that share the time.
pub fn fuzz(options: &FuzzOptions, project: &Project, all: &[Project]) -> Result<Outcome> {
    let Budget {
        time,
        workers,
        seed,
    } = options.scope.budget(all.len())?;
    let _lock = project.lock()?;
    let prerequisites = if options.solve {
        Some(Prerequisites::check(project)?)
    } else if options.no_solve {
        None
    } else {
        Prerequisites::check(project).ok()
    };
    let summary = refresh(&options.scope, project, all)?;
    let folder = project.temp_dir()?;
    let wanted = options.scope.choose(project, &summary)?;
    let mut outcome = Outcome::default();
    if wanted.is_empty() {
        return Ok(outcome);
    }

    let wanted_names = summary::names(&wanted);
    let mut head_start = HeadStart {
        // The build needs a core too.
        workers: workers - 1,
        seed,
        weighs_cost: options.cost,
        began: None,
    };
    let Built {
        sanitizer,
        chosen,
        fuzzers,
    } = fuzzing::build_as_chosen(
        project,
        wanted,
        options.sanitizer,
        folder.path(),
        &mut head_start,
    )?;
    let built_names = summary::names(&chosen);
    for name in wanted_names
        .iter()
        .filter(|name| !built_names.contains(name))
    {
        outcome
            .doubts
            .push(format!("the target `{name}` does not build"));
    }
    let programs = replay::build_programs(project, &built_names, folder.path())?;
    let solved = solvable(&chosen, &options.scope);
    let prepare = |met| {
        Solving::new(
            met,
            project,
            &chosen[..solved],
            &programs[..solved],
            folder.path(),
            (workers, seed),
        )
    };
    let mut solving = prerequisites.map(prepare);
    if let Some(solving) = solving.as_mut().filter(|_| options.solve) {
        solving.build_all()?;
    }

    let scale = format!(
        "{} in {}",
        count_cases(&chosen),
        count(chosen.len(), "target")
    );
    let settings = format!("-j {workers} --seed {seed} --sanitizer {sanitizer}");
    console::status(
        "Fuzzing",
        format_args!(
            "{scale} for {} ({settings})",
            humantime::format_duration(time)
        ),
    );
    let started = head_start.began.unwrap_or_else(SystemTime::now);
    let cases = chosen.iter().map(|(_, cases)| cases.clone()).collect();
    let search = Search {
        fuzzers: &fuzzers,
        cases,
        time,
        workers,
        seed,
        began: started,
        solving: solving.as_mut(),
    };
    if let Some(searched) = outcome.unless_interrupted(search.run())? {
        outcome.figures = searched.history.last().copied();
        outcome.doubts.extend(searched.doubts);
        timeline::extend(
            project,
            searched.history.iter().map(Figures::point).collect(),
        )?;
    }
    if let Some(solving) = solving.as_ref().filter(|own| own.can_work()) {
        outcome.note_tally(solving);
    }
    if !outcome.was_interrupted {
        let saving = fuzzing::save_new_edges(project, &chosen, &fuzzers);
        // What was found matters more.
        if let Err(error) = outcome.unless_interrupted(saving) {
            console::warn(format_args!("{error:#}"));
        }
    }
    let mut sanitized = Vec::new();
    if sanitizer == Sanitizer::Address && has_failures(project, &fuzzers)? {
        sanitized = options
            .sanitizer
            .build(project, &built_names, folder.path())?;
    }
    outcome.conclude(project, &chosen, programs, sanitized, started)
}

pub fn solve(scope: &Scope, project: &Project, all: &[Project]) -> Result<Outcome> {
    let Budget {
        time,
        workers,
        seed,
    } = scope.budget(all.len())?;
    let _lock = project.lock()?;
    let prerequisites = Prerequisites::check(project)?;
    let summary = refresh(scope, project, all)?;
    let folder = project.temp_dir()?;
    let mut chosen = scope.choose(project, &summary)?;
    chosen.truncate(solvable(&chosen, scope));
    let mut outcome = Outcome::default();
    if chosen.is_empty() {
        return Ok(outcome);
    }
    let programs = replay::build_programs(project, &summary::names(&chosen), folder.path())?;
    let mut solving = Solving::new(
        prerequisites,
        project,
        &chosen,
        &programs,
        folder.path(),
        (workers, seed),
    );
    solving.build_all()?;

    let limit = humantime::format_duration(time);
    console::status(
        "Solving",
        format_args!(
            "{} for {limit} at most (-j {workers} --seed {seed})",
            count_cases(&chosen)
        ),
    );
    let started = SystemTime::now();
    let has_work_left = outcome.unless_interrupted(solving.work(time))?;
    if has_work_left == Some(false) {
        let took = started.elapsed().unwrap_or_default();
        console::status(
            "Finished",
            format_args!("after {took:.0?}: no branch is left to try"),
        );
    }
    outcome.note_tally(&solving);
    solving.save_new_inputs(project)?;
    outcome.conclude(project, &chosen, programs, Vec::new(), started)
}

/// How many of the targets the solver gets. That of the public API comes last, and has so many
/// branches of its own that it is left out unless it is asked for or alone.
fn solvable(chosen: &[Chosen], scope: &Scope) -> usize {
    match chosen {
        [_, .., (last, _)] if last.kind == TestKind::Api && !scope.generation.selection.api => {
            chosen.len() - 1
        }
        _ => chosen.len(),
    }
}

/// Whether there is anything for a replay to confirm.
fn has_failures(project: &Project, fuzzers: &[Fuzzer]) -> Result<bool> {
    for path in fuzzers.iter().flat_map(|fuzzer| fuzzer.pending.inputs()) {
        if !read_candidate(&path, SystemTime::now())?.is_harmless() {
            return Ok(true);
        }
    }
    let earlier = findings::load_all(&project.fuzz_dir)?;
    Ok(earlier.iter().any(|own| own.kind.is_undefined_behaviour()))
}

fn refresh(scope: &Scope, project: &Project, all: &[Project]) -> Result<Summary> {
    // Findings that cannot be read stop it now, and not after the search.
    findings::load_all(&project.fuzz_dir)?;
    scope.generation.among(project, all).refresh(project)
}

fn count_cases(chosen: &[Chosen]) -> String {
    count(chosen.iter().map(|(_, cases)| cases.len()).sum(), "case")
}

/// The target and name of each.
pub fn case_names(chosen: &[Chosen]) -> Vec<(String, String)> {
    let mut names = Vec::new();
    for (target, ids) in chosen {
        let cases = target
            .cases
            .iter()
            .filter(|case| ids.iter().any(|id| id.0 == case.id));
        names.extend(cases.map(|case| (target.name.clone(), case.name.clone())));
    }
    names
}

impl Outcome {
    /// Ctrl-C ends a search, and what it found still becomes findings.
    fn unless_interrupted<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.is::<Interrupted>() => {
                self.was_interrupted = process::take_interrupt();
                self.doubts.clear();
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    fn note_tally(&mut self, solving: &Solving) {
        console::status("Solved", solving.tally());
        self.tally = Some(solving.tally());
    }

    /// `programs` has one for each chosen target, and so has `sanitized` unless it is empty.
    fn conclude(
        mut self,
        project: &Project,
        chosen: &[Chosen],
        programs: Vec<Program>,
        sanitized: Vec<Sanitized>,
        started: SystemTime,
    ) -> Result<Outcome> {
        if self.was_interrupted {
            console::status(
                "Interrupted",
                "keeping what was found; press Ctrl-C again to leave that to the next run",
            );
        }
        let mut targets = Vec::new();
        let mut sanitized = sanitized.into_iter();
        for ((target, cases), program) in chosen.iter().zip(programs) {
            let examiner = Examiner {
                target,
                program,
                sanitized: sanitized.next(),
            };
            targets.push((examiner, &cases[..]));
        }
        let review = Review {
            project,
            targets,
            started,
            shrinks: !self.was_interrupted,
        };
        self.findings = review.conclude()?;
        self.cases = Some(case_names(chosen));

        if !self.doubts.is_empty() {
            let doubts = self.doubts.join("\n");
            ensure!(
                self.findings.iter().any(Finding::fails_the_run),
                "the search found nothing, but it cannot be trusted: {doubts}"
            );
            console::warn(format_args!("there may be more to find: {doubts}"));
        }
        Ok(self)
    }
}
