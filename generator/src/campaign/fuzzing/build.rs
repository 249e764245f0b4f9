//! From chosen targets to fuzzers that are ready to start.

use super::cargo_fuzz::CargoFuzz;
use super::fuzzer::Fuzzer;
use super::head_start::HeadStart;
use crate::campaign::sanitizer::{Choice, Sanitizer};
use crate::console;
use crate::driver::surroundings::{Environment, Settings};
use crate::model::text::count;
use crate::store::project::Project;
use crate::store::summary::{Chosen, TargetSummary};
use crate::sys::process;
use anyhow::{Result, bail, ensure};
use std::path::Path;

pub struct Built<'a> {
    pub sanitizer: Sanitizer,
    /// The targets that built, and a fuzzer for each.
    pub chosen: Vec<Chosen<'a>>,
    pub fuzzers: Vec<Fuzzer>,
}

/// Goes on without the sanitizer if a target does not work with it.
pub fn build_as_chosen<'a>(
    project: &Project,
    wanted: Vec<Chosen<'a>>,
    choice: Choice,
    folder: &Path,
    head_start: &mut HeadStart,
) -> Result<Built<'a>> {
    if choice.settle(project)? == Sanitizer::Address {
        let built = build(
            project,
            wanted.clone(),
            Sanitizer::Address,
            folder,
            Some(head_start),
        );
        process::check_interrupt()?;
        let failure = match built {
            Ok(built) => match built.fuzzers[0].failure_to_start()? {
                None if built.chosen.len() == wanted.len() => return Ok(built),
                None => "a target does not build with it".to_owned(),
                Some(printed) => format!("a target does not start with it\n{}", printed.trim_end()),
            },
            Err(error) => format!("{error:#}"),
        };
        choice.give_up(failure)?;
    }
    build(project, wanted, Sanitizer::None, folder, Some(head_start))
}

/// The executables are copied, as the target folder may be shared.
pub fn build<'a>(
    project: &Project,
    chosen: Vec<Chosen<'a>>,
    sanitizer: Sanitizer,
    folder: &Path,
    head_start: Option<&mut HeadStart>,
) -> Result<Built<'a>> {
    let cargo_fuzz = CargoFuzz::find_or_install(project, sanitizer)?;
    console::status(
        "Building",
        format_args!("{} with cargo-fuzz", count(chosen.len(), "target")),
    );
    if let Some(note) = Settings::of_crate(&project.fuzz_dir)?.cfg_fuzzing.note() {
        console::warn(note);
    }
    let environment = Environment::load(project)?.with_libraries_in(&cargo_fuzz.profile_dir())?;
    let _lock = project.lock_work_dir()?;
    let weighs_cost = head_start.as_ref().is_some_and(|own| own.weighs_cost);
    let fuzzer = |target: &TargetSummary, prefix: &str| Fuzzer {
        weighs_cost,
        ..Fuzzer::of(
            project,
            target,
            folder.join(format!("{prefix}-{}", target.name)),
            environment.clone(),
        )
    };
    let all_built = match head_start {
        _ if chosen.len() == 1 => false,
        Some(head_start) if head_start.workers > 0 => {
            let early = Vec::from_iter(chosen.iter().map(|(own, _)| fuzzer(own, "early")));
            build_all_with_head_start(&cargo_fuzz, &chosen, &early, head_start)?
        }
        _ => cargo_fuzz.build(None)?.is_ok(),
    };
    let mut built = Vec::new();
    let mut fuzzers = Vec::new();
    let mut failures = Vec::new();
    for (target, cases) in chosen {
        if !all_built && let Err(errors) = cargo_fuzz.build(Some(&target.name))? {
            failures.push(format!(
                "cargo-fuzz cannot build `{}`\n\n{errors}",
                target.name
            ));
            continue;
        }
        let own = fuzzer(target, "fuzz");
        fs_err::copy(cargo_fuzz.profile_dir().join(&target.name), &own.executable)?;
        fuzzers.push(own);
        built.push((target, cases));
    }
    if built.is_empty() {
        let is_about_libfuzzer = failures[0].contains("custom build command for `libfuzzer-sys");
        let advice = if is_about_libfuzzer {
            "\n\nlibFuzzer needs a C++ compiler; if there is none, install one"
        } else {
            ""
        };
        bail!("{}{advice}", failures[0]);
    }
    failures.iter().for_each(console::warn);
    Ok(Built {
        sanitizer,
        chosen: built,
        fuzzers,
    })
}

/// A fuzzer for each, without the sanitizer. Those that are in the folder already are not built again.
pub fn build_missing(project: &Project, chosen: &[Chosen], folder: &Path) -> Result<Vec<Fuzzer>> {
    let executable = |target: &TargetSummary| folder.join(format!("fuzz-{}", target.name));
    let missing = Vec::from_iter(
        chosen
            .iter()
            .filter(|(own, _)| !executable(own).exists())
            .cloned(),
    );
    if !missing.is_empty() {
        fs_err::create_dir_all(folder)?;
        let wanted = missing.len();
        let built = build(project, missing, Sanitizer::None, folder, None)?;
        ensure!(
            built.fuzzers.len() == wanted,
            "cargo-fuzz cannot build every target"
        );
    }
    let profile_dir = CargoFuzz::find_or_install(project, Sanitizer::None)?.profile_dir();
    let environment = Environment::load(project)?.with_libraries_in(&profile_dir)?;
    let fuzzer =
        |(target, _): &Chosen| Fuzzer::of(project, target, executable(target), environment.clone());
    Ok(chosen.iter().map(fuzzer).collect())
}

/// Returns whether all of the targets built.
fn build_all_with_head_start(
    cargo_fuzz: &CargoFuzz,
    chosen: &[Chosen],
    fuzzers: &[Fuzzer],
    head_start: &mut HeadStart,
) -> Result<bool> {
    let profile_dir = cargo_fuzz.profile_dir();
    // cargo puts each back as soon as it is up to date.
    for fuzzer in fuzzers {
        let _ = std::fs::remove_file(profile_dir.join(&fuzzer.name));
    }
    let mut command = cargo_fuzz.build_command(None)?;
    let cases = Vec::from_iter(chosen.iter().map(|(_, cases)| &cases[..]));
    std::thread::scope(|scope| {
        let build = scope.spawn(move || process::capture(&mut command, None));
        head_start.search_while(|| !build.is_finished(), fuzzers, &cases, &profile_dir)?;
        let output = build.join().expect("running cargo does not panic")?;
        Ok(output.succeeded())
    })
}
