//! Measures unitfuzz on published crates. docs/benchmarks.md has the method and the figures.

mod api;
mod baseline;
mod conversion;
mod cost;
mod coverage;
mod diff;
mod engines;
mod findings;
mod hard_bugs;
mod history;
mod known_panics;
mod laws;
mod layouts;
mod memory;
#[allow(dead_code)]
#[path = "../../runtime/src/search/neighbours.rs"]
mod neighbours;
mod ranks;
mod rivals;
mod scale;
mod search;
mod solve;
#[allow(dead_code, unused_imports)]
#[path = "../../runtime/mirror/source/mod.rs"]
mod source;
mod subject;
mod techniques;
mod throughput;
#[allow(dead_code, unused_imports)]
#[path = "../../runtime/src/wire/mod.rs"]
mod wire;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

const SEEDS: [u64; 3] = [1, 2, 3];

#[derive(Parser)]
struct Cli {
    table: Table,
    /// Only these crates, each as `name` or `name@version`
    crates: Vec<String>,
    /// Seconds of fuzzing for each crate
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// How many crates are fuzzed at once, each on one core
    #[arg(long, default_value_t = 1)]
    parallel: usize,
    /// Which rows of crates.tsv: plain, hard or all. For ranks, gen and solve, also those of other-crates.tsv: other, unseen, large or guarded. Of memory-bugs.tsv: published, fixed, current or deepsurf
    #[arg(long, default_value = "plain")]
    set: String,
    /// For known-panics: do not fuzz the fixed versions, which halves the time
    #[arg(long)]
    without_fixed: bool,
    /// Measure this executable, and not a release build of the checkout
    #[arg(long)]
    unitfuzz: Option<PathBuf>,
    /// Where crates are unpacked and built
    #[arg(long, default_value_os_t = std::env::temp_dir().join("unitfuzz-bench"))]
    work_dir: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Table {
    /// How many tests become cases, and whether those do what the tests did
    Conversion,
    /// What `gen` costs
    Gen,
    /// How that grows with the number of tests
    Scale,
    /// Whether `run` finds the panics of known-panics.tsv
    KnownPanics,
    /// The same for those of hard-bugs.tsv, which no test comes near
    HardBugs,
    /// Whether it finds the undefined behaviour of memory-bugs.tsv, and no other
    MemoryBugs,
    /// Whether it finds the broken contracts and round trips of law-bugs.tsv
    LawBugs,
    /// Which laws it finds broken in current crates
    Laws,
    /// The same, and what checking them costs
    LawCost,
    /// What the user's own checks cost, on json, semver and slab
    CheckCost,
    /// Whether `diff` finds nothing between a revision and itself
    SelfDiff,
    /// What it finds between neighbouring releases
    Releases,
    /// How many of the mutants that the tests miss it catches
    Mutants,
    /// What AddressSanitizer costs there, and whether replaying under it would do
    Sanitizer,
    /// How much of the public API runs, what that adds, and what is found
    Api,
    /// Whether it finds the panic in each project of layouts/
    Layouts,
    /// What `run` reports on current crates, and whether it reproduces
    Findings,
    /// How well their ranks agree with labels.tsv. With `--seconds 0`, those of the last run
    Ranks,
    /// Calls a second, against conventional targets
    Speed,
    /// Coverage, against the same
    Search,
    /// Coverage, against the targets that crates ship, with seeds and a dictionary
    Rivals,
    /// Coverage without each technique of the search
    Techniques,
    /// Ten releases of one crate in one repository
    History,
    /// How well `solve` aims, what it costs, and what it adds to `run`
    Solve,
    /// When each of examples/puzzles falls
    Puzzles,
}

#[derive(Clone)]
pub struct Bench {
    unitfuzz: PathBuf,
    work_dir: PathBuf,
    crates: Vec<String>,
    set: String,
    seconds: u64,
    parallel: usize,
    without_fixed: bool,
    /// Otherwise the table is about the tests' cases alone.
    with_api: bool,
}

impl Bench {
    fn wants(&self, name: &str) -> bool {
        self.crates.is_empty() || self.crates.iter().any(|own| own == name)
    }

    /// The chosen rows of a list, whose first column is the crate.
    fn rows(&self, list: &'static str) -> Vec<Vec<&'static str>> {
        let rows = list
            .lines()
            .skip(1)
            .map(|line| line.split('\t').collect::<Vec<_>>());
        let is_named = |row: &Vec<&str>| {
            let spellings = [row[0].to_owned(), row[..2].join("@")];
            self.crates.iter().any(|name| spellings.contains(name))
        };
        rows.filter(|row| self.crates.is_empty() || is_named(row))
            .collect()
    }

    fn listed_crates(&self) -> Vec<Vec<&'static str>> {
        self.rows(include_str!("../crates.tsv"))
            .into_iter()
            .filter(|row| row[6] == self.set || self.set == "all" || !self.crates.is_empty())
            .collect()
    }

    fn other_crates(&self) -> Vec<Vec<&'static str>> {
        let mut rows = self.rows(include_str!("../other-crates.tsv"));
        rows.retain(|row| row[3] == self.set || !self.crates.is_empty());
        rows
    }

    fn listed_and_other_crates(&self) -> Vec<Vec<&'static str>> {
        [self.listed_crates(), self.other_crates()].concat()
    }

    /// Prints the lines that `measure` makes of each item. A failure is a row too.
    fn in_parallel<T: Send>(&self, items: Vec<T>, measure: impl Fn(T) -> Result<String> + Sync) {
        let items = Mutex::new(items.into_iter());
        let next = || items.lock().ok()?.next();
        let work = |lane: usize| {
            subject::LANE.set(lane);
            std::iter::from_fn(next).for_each(|item| {
                println!(
                    "{}",
                    measure(item).unwrap_or_else(|error| format!("| failed: {error:#} |"))
                )
            })
        };
        std::thread::scope(|scope| {
            (0..self.parallel).for_each(|lane| drop(scope.spawn(move || work(lane))))
        });
    }
}

fn heading(columns: &[&str]) {
    println!(
        "| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}

/// Of one measurement for each seed.
fn median<T: PartialOrd + Copy>(mut measure: impl FnMut(u64) -> Result<T>) -> Result<T> {
    let mut values = SEEDS
        .iter()
        .map(|seed| measure(*seed))
        .collect::<Result<Vec<T>>>()?;
    values.sort_by(|a, b| a.partial_cmp(b).expect("a figure is a number"));
    Ok(values[values.len() / 2])
}

fn yes_or_no(answer: bool) -> &'static str {
    if answer { "yes" } else { "NO" }
}

fn build_unitfuzz(work_dir: &Path) -> Result<PathBuf> {
    let mut install = Command::new("cargo");
    install
        .args([
            "install",
            "--quiet",
            "--locked",
            "--force",
            "--path",
            concat!(env!("CARGO_MANIFEST_DIR"), "/.."),
            "--root",
        ])
        .arg(work_dir);
    ensure!(install.status()?.success(), "unitfuzz does not build");
    Ok(work_dir.join("bin/unitfuzz"))
}

fn main() -> Result<()> {
    let Cli {
        table,
        crates,
        seconds,
        without_fixed,
        parallel,
        set,
        unitfuzz,
        work_dir,
    } = Cli::parse();
    let work_dir = std::path::absolute(work_dir)?;
    let unitfuzz = unitfuzz.map_or_else(
        || build_unitfuzz(&work_dir),
        |path| Ok(std::path::absolute(path)?),
    )?;
    let bench = Bench {
        unitfuzz,
        work_dir,
        crates,
        set,
        seconds,
        without_fixed,
        parallel,
        with_api: matches!(
            table,
            Table::KnownPanics
                | Table::HardBugs
                | Table::MemoryBugs
                | Table::LawBugs
                | Table::Laws
                | Table::LawCost
                | Table::CheckCost
                | Table::SelfDiff
                | Table::Releases
                | Table::Mutants
                | Table::Sanitizer
                | Table::Api
                | Table::Layouts
                | Table::Findings
                | Table::Ranks
                | Table::Gen
                | Table::Rivals
                | Table::Solve
                | Table::Techniques
        ),
    };
    match table {
        Table::Conversion => conversion::table(&bench),
        Table::Gen => cost::table(&bench)?,
        Table::Scale => scale::table(&bench)?,
        Table::KnownPanics => known_panics::table(&bench),
        Table::HardBugs => hard_bugs::table(&bench),
        Table::MemoryBugs => memory::table(&bench),
        Table::LawBugs => laws::published_bugs(&bench),
        Table::Laws => laws::current_crates(&bench, false),
        Table::LawCost => laws::current_crates(&bench, true),
        Table::CheckCost => laws::cost_of_checks(&bench),
        Table::SelfDiff => diff::with_itself(&bench),
        Table::Releases => diff::releases(&bench)?,
        Table::Mutants => diff::mutants(&bench),
        Table::Sanitizer => memory::sanitizer(&bench),
        Table::Api => api::table(&bench),
        Table::Layouts => layouts::table(&bench),
        Table::Speed => search::speed(&bench),
        Table::Search => search::table(&bench),
        Table::Rivals => rivals::table(&bench),
        Table::Techniques => techniques::table(&bench),
        Table::History => history::table(&bench)?,
        Table::Solve => solve::table(&bench),
        Table::Puzzles => solve::puzzles(&bench)?,
        Table::Ranks => ranks::table(&bench),
        Table::Findings => findings::table(&bench),
    }
    Ok(())
}
