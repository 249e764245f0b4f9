//! `unitfuzz run`.

use super::generate::Generation;
use super::{Common, NothingToFuzz, Status};
use crate::config::Config;
use crate::console::{self, count};
use crate::findings::{self, Candidate, Examiner, Finding, Triage};
use crate::hunt::cargo_fuzz::CargoFuzz;
use crate::hunt::{self, Figures, Fuzzer, Search};
use crate::process::{self, Interrupted};
use crate::project::Project;
use crate::replay;
use crate::shared::report::Kind;
use crate::shared::wire::CaseId;
use crate::summary::{CaseSummary, Chosen, Summary};
use anyhow::{Result, bail, ensure};
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, SystemTime};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    generation: Generation,
    /// How long to search, builds apart
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse_time)]
    time: Duration,
    /// How many fuzzers run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Seed for the random choices [default: a new one]
    #[arg(long)]
    seed: Option<u32>,
    /// Also look for inputs that take far more time or memory for their size than the tests' own
    #[arg(long)]
    cost: bool,
    /// [default: address where the toolchain has it, otherwise none]
    #[arg(short, long, value_parser = ["address", "none"])]
    sanitizer: Option<String>,
}

fn parse_time(text: &str) -> Result<Duration> {
    let time = humantime::parse_duration(text)?;
    ensure!((Duration::from_secs(1)..=Duration::from_secs(366 * 86400)).contains(&time), "give between 1s and a year");
    Ok(time)
}

pub fn run(common: &Common, arguments: &Arguments, project: &Project, all: &[Project]) -> Result<Status> {
    let generation = arguments.generation.among(project, all);
    let time = Duration::from_secs(1).max(Duration::from_millis(arguments.time.as_millis() as u64 / all.len() as u64));
    let _lock = project.lock()?;
    let has_sanitizers = project.cargo.has_sanitizers()?;
    let sanitizer = arguments.sanitizer.as_deref().unwrap_or(if has_sanitizers { "address" } else { "none" });
    ensure!(
        has_sanitizers || sanitizer == "none",
        "AddressSanitizer needs a nightly toolchain; run `rustup run nightly unitfuzz run`, or leave out --sanitizer"
    );
    let earlier = findings::load_all(&project.fuzz_dir)?;
    let summary = generation.refresh(project)?;
    let config = Config::load(&project.fuzz_dir)?;
    fs_err::create_dir_all(project.work_file(""))?;
    let folder = tempfile::tempdir_in(project.work_file(""))?;
    let (chosen, mut fuzzers) = build(project, choose(&summary, &generation)?, sanitizer, folder.path())?;
    fuzzers.iter_mut().for_each(|fuzzer| fuzzer.weighs_cost = arguments.cost);
    let programs = replay::build_programs(
        project,
        &chosen.iter().map(|(target, _)| target.name.as_str()).collect::<Vec<_>>(),
        folder.path(),
    )?;

    let workers = arguments.jobs.map_or_else(std::thread::available_parallelism, Ok)?.get();
    let started = SystemTime::now();
    let seed = arguments.seed.unwrap_or(started.duration_since(SystemTime::UNIX_EPOCH)?.subsec_nanos());
    let (cases, shown_time) =
        (count(chosen.iter().map(|(_, cases)| cases.len()).sum(), "case"), humantime::format_duration(time));
    console::status(
        "Fuzzing",
        format_args!(
            "{cases} in {} for {shown_time} (-j {workers} --seed {seed} --sanitizer {sanitizer})",
            count(chosen.len(), "target")
        ),
    );
    let search = Search {
        fuzzers: &fuzzers,
        cases: chosen.iter().map(|(_, cases)| cases.clone()).collect(),
        time,
        workers,
        seed,
    };
    let was_interrupted = match search.run() {
        Err(error) if error.is::<Interrupted>() => process::take_interrupt(),
        other => {
            let history = other?;
            history
                .last()
                .filter(|_| common.wants_json())
                .into_iter()
                .for_each(|last| print_search_json(project, last));
            crate::timeline::extend(project, &history)?;
            false
        }
    };
    if was_interrupted {
        console::status("Interrupted", "keeping what was found; press Ctrl-C again to leave that to the next run");
    }

    let mut triage = Triage::new(project, &config);
    triage.shrinks = !was_interrupted;
    for (((target, cases), fuzzer), program) in chosen.iter().zip(&fuzzers).zip(programs) {
        let examiner = Examiner { target, program, sanitized: Some(fuzzer).filter(|_| sanitizer != "none") };
        let is_chosen = |finding: &&Finding| {
            finding.target == target.name
                && finding
                    .input_bytes()
                    .is_ok_and(|input| target.case_of(&input).is_some_and(|case| cases.contains(&CaseId(case.id))))
        };
        earlier.iter().filter(is_chosen).try_for_each(|finding| recheck(project, &mut triage, &examiner, finding))?;
        confirm_pending(project, &mut triage, &examiner, fuzzer, started)?;
    }
    let mut found: Vec<Finding> = triage.findings.into_values().collect();
    found.iter().try_for_each(|finding| findings::save(&project.fuzz_dir, finding))?;
    // Only now is everything that they held safe elsewhere.
    fuzzers
        .iter()
        .filter(|fuzzer| fuzzer.pending_dir.exists())
        .try_for_each(|fuzzer| fs_err::remove_dir_all(&fuzzer.pending_dir))?;
    found.sort_by(Finding::by_severity);
    findings::report(project, &found, common.wants_json(), false);
    Ok(match (was_interrupted, found.iter().any(Finding::fails_the_run)) {
        (true, _) => Status::Interrupted,
        (_, true) => Status::Findings,
        _ => Status::Done,
    })
}

fn print_search_json(project: &Project, figures: &Figures) {
    let (seconds, package) = (figures.elapsed.as_secs_f64(), &project.package.name);
    console::data(serde_json::json!({
        "reason": "search", "seconds": seconds, "runs": figures.executions, "edges": figures.edges, "package": package,
    }));
}

fn choose<'a>(summary: &'a Summary, generation: &Generation) -> Result<Vec<Chosen<'a>>> {
    let selection = &generation.selection;
    let is_chosen = |case: &&CaseSummary| {
        selection.matches(&case.name) || case.seeds.iter().any(|seed| selection.matches(&seed.test))
    };
    let targets = summary.targets.iter().filter(|target| selection.includes_fuzz_target(&target.name));
    let chosen = targets
        .map(|target| (target, target.cases.iter().filter(is_chosen).map(|case| CaseId(case.id)).collect::<Vec<_>>()));
    let chosen: Vec<Chosen> = chosen.filter(|(_, cases)| !cases.is_empty()).collect();
    ensure!(!chosen.is_empty(), NothingToFuzz("no fuzzed test matches; `unitfuzz list` shows them all".to_owned()));
    Ok(chosen)
}

/// Returns the targets that built. Their executables are copied, as the target folder may be shared.
pub fn build<'a>(
    project: &Project,
    chosen: Vec<Chosen<'a>>,
    sanitizer: &str,
    folder: &Path,
) -> Result<(Vec<Chosen<'a>>, Vec<Fuzzer>)> {
    let cargo_fuzz = CargoFuzz::find_or_install(project)?;
    console::status("Building", format_args!("{} with cargo-fuzz", count(chosen.len(), "target")));
    let _lock = project.lock_work_dir()?;
    let all_built = chosen.len() > 1 && cargo_fuzz.build(None, sanitizer)?.is_ok();
    let (mut built, mut fuzzers, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for (target, cases) in chosen {
        if !all_built && let Err(errors) = cargo_fuzz.build(Some(&target.name), sanitizer)? {
            failures.push(format!("cargo-fuzz cannot build `{}`\n\n{errors}", target.name));
            continue;
        }
        let executable = folder.join(format!("fuzz-{}", target.name));
        fs_err::copy(cargo_fuzz.executable(&target.name), &executable)?;
        fuzzers.push(Fuzzer {
            executable,
            working_dir: project.dir.clone(),
            temp_dir: folder.join("tmp"),
            corpus_dir: crate::corpus::dir(project, &target.name),
            pending_dir: project.work_file("pending").join(&target.name),
            largest_seed: target
                .cases
                .iter()
                .flat_map(|case| &case.seeds)
                .map(|seed| seed.input.len())
                .max()
                .unwrap_or(0),
            weighs_cost: false,
        });
        built.push((target, cases));
    }
    if built.is_empty() {
        bail!("{}\n\nlibFuzzer needs a C++ compiler; if there is none, install one", failures[0]);
    }
    failures.iter().for_each(console::warn);
    Ok((built, fuzzers))
}

/// Keeps an earlier finding in the list if its input still fails, and marks it fixed if not.
fn recheck(project: &Project, triage: &mut Triage, examiner: &Examiner, finding: &Finding) -> Result<()> {
    if finding.kind == Kind::Sanitizer.name() && examiner.sanitized.is_none() {
        return Ok(());
    }
    let candidate = Candidate { seconds: 0.0, ..Candidate::again(finding)? };
    let shrinks = std::mem::replace(&mut triage.shrinks, false);
    let id = triage.add(examiner, &candidate)?;
    triage.shrinks = shrinks;
    if id.is_none() && finding.fails_the_run() {
        console::status("Fixed", format_args!("{} at {}:{}", finding.id, finding.file, finding.line));
    }
    if id.as_ref() != Some(&finding.id) {
        findings::save(&project.fuzz_dir, &Finding { fixed: true, ..finding.clone() })?;
    }
    Ok(())
}

fn confirm_pending(
    project: &Project,
    triage: &mut Triage,
    examiner: &Examiner,
    fuzzer: &Fuzzer,
    started: SystemTime,
) -> Result<()> {
    for path in fuzzer.pending() {
        let candidate = hunt::read_candidate(&path, started)?;
        let is_excused = candidate.seen.as_ref().is_some_and(|seen| seen.excuse.is_some() || seen.kind == Kind::Cost);
        if triage.add(examiner, &candidate)?.is_none() && !is_excused {
            let kept = project
                .fuzz_dir
                .join("artifacts")
                .join(&examiner.target.name)
                .join(format!("unconfirmed-{}", crate::output::sha1(&candidate.input)));
            crate::output::write_if_changed(&kept, &candidate.input)?;
            let case = examiner.target.case_of(&candidate.input).map_or("?", |case| &case.name);
            console::status(
                "Dismissed",
                format_args!(
                    "an input of {case} that does not fail in a fresh process; it is kept as {}",
                    project.shown(&kept).display()
                ),
            );
        }
    }
    Ok(())
}
