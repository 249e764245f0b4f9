//! `unitfuzz check`.

use super::generate::Generation;
use super::reports::{Reported, Reports};
use super::{Common, Status};
use crate::config::Config;
use crate::console::{self, count};
use crate::findings::{self, Candidate, Examiner, Finding, Triage};
use crate::output::Record;
use crate::project::Project;
use crate::replay::{self, Outcome};
use crate::shared::wire::{self, CaseId};
use crate::summary::{Summary, TargetSummary};
use crate::{corpus, output};
use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    generation: Generation,
    #[command(flatten)]
    reports: Reports,
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<Status> {
    arguments.reports.around(common, |project, all| check(common, &arguments.generation.among(project, all), project))
}

fn check(common: &Common, generation: &Generation, project: &Project) -> Result<Reported> {
    ensure!(
        output::is_ours(&project.fuzz_dir),
        super::NothingToFuzz(format!("{} has no corpus yet; run `unitfuzz gen`", project.package.name))
    );
    let (_lock, earlier) = (project.lock()?, findings::load_all(&project.fuzz_dir)?);
    let summary = generation.summary(project)?;
    if !has_same_cases(&Record::load(&project.fuzz_dir)?, &summary) {
        console::error(
            "the tests have changed since the fuzz crate was generated, so nothing was replayed; run `unitfuzz gen`",
        );
        return Ok(Reported::new(project, &[], Vec::new(), Status::Findings));
    }
    let (chosen, config, folder) =
        (generation.choose(&summary)?, Config::load(&project.fuzz_dir)?, project.temp_dir()?);
    let names = crate::summary::names(&chosen);
    let (mut triage, mut replayed) = (Triage::new(project, &config), 0);
    triage.shrinks = false;
    for ((target, cases), program) in chosen.iter().zip(replay::build_programs(project, &names, folder.path())?) {
        let examiner = Examiner { target, program, sanitized: None };
        for finding in earlier.iter().filter(|finding| finding.is_of(target, cases)) {
            replayed += 1;
            if triage.recheck(&examiner, finding)? == Some(true) && finding.fixed {
                console::warn(format_args!("{} was fixed, and fails again", finding.id));
            }
        }
        replayed += replay_corpus(project, &mut triage, &examiner, cases)?;
    }
    console::status("Replayed", count(replayed, "input"));
    let found = triage.finish();
    // What is new is stored, so that `repro` can be asked for it. Otherwise nothing is written.
    let is_news =
        |finding: &&Finding| finding.fails_the_run() && !earlier.iter().any(|old| old.id == finding.id && !old.fixed);
    found.iter().filter(is_news).try_for_each(|finding| findings::save(&project.fuzz_dir, finding))?;
    findings::report(project, &found, common.wants_json(), false);
    let status = Status::of_findings(&found);
    Ok(Reported::new(project, &chosen, found, status))
}

fn has_same_cases(record: &Record, summary: &Summary) -> bool {
    let is_recorded = |target: &TargetSummary| {
        let recorded = record.previous(&target.name).names;
        target.cases.iter().all(|case| recorded.contains_key(&CaseId(case.id)))
    };
    summary.targets.iter().all(is_recorded)
        && record.live_cases().count() == summary.targets.iter().map(|target| target.cases.len()).sum::<usize>()
}

/// Returns how many inputs it ran.
fn replay_corpus(project: &Project, triage: &mut Triage, examiner: &Examiner, cases: &[CaseId]) -> Result<usize> {
    let (mut replayer, mut replayed, mut strays) = (examiner.program.start(findings::HANG)?, 0, 0);
    for (_, input) in corpus::files(project, &examiner.target.name)? {
        strays += usize::from(examiner.target.case_of(&input).is_none());
        if wire::split(&input).is_some_and(|(id, _)| cases.contains(&id)) {
            replayed += 1;
            if let Outcome::Problem(problem) = replayer.run(&input)?.outcome {
                triage.add(examiner, &Candidate { input, seen: Some(problem), kind: None, seconds: 0.0 })?;
            }
        }
    }
    if strays > 0 {
        console::warn(format_args!(
            "no case of `{}` takes {} of its corpus, which were not run",
            examiner.target.name,
            count(strays, "file")
        ));
    }
    Ok(replayed)
}
