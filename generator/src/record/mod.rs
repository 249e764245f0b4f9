//! Learns from one run of the tests which pass, and each candidate input's type and values.

pub mod debug_text;
mod probes;
mod runner;
mod sites;
mod types;

pub use runner::{Runner, listed_tests};
pub use sites::{Kind, Marked};
pub use types::Type;

use crate::discover::TestId;
use crate::reason::{Reason, Skip};
use crate::scratch::Scratch;
use crate::suite::{Binary, Suite};
use crate::syntax::Site;
use anyhow::{Result, bail};
use probes::Twins;
use runner::Ending;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

const MAX_ROUNDS: usize = 5;

/// What a probe logged.
pub struct Seen {
    pub ty: Type,
    /// `Debug` text: one for a literal, one a turn for a loop variable.
    pub values: Vec<String>,
}

pub struct Recording {
    pub marked: Marked,
    pub seen: HashMap<Site, Seen>,
}

/// Each test's recording, or why there is none.
pub type Recordings = BTreeMap<TestId, Result<Recording, Skip>>;

/// Records the `wanted` tests of each binary of the suite.
pub fn record(suite: &Suite, wanted: &[Vec<TestId>], scratch: &Scratch) -> Result<Vec<Recordings>> {
    let mark = |(binary, tests): (&Binary, &Vec<TestId>)| {
        tests.iter().map(|&id| (id, Marked::new(&binary.krate, &binary.krate.test(id).function))).collect()
    };
    let marked: Vec<BTreeMap<TestId, Marked>> = suite.binaries.iter().zip(wanted).map(mark).collect();
    let mut twins = Vec::new();
    for (binary, marked) in suite.binaries.iter().zip(&marked) {
        let probed = marked.iter().filter(|(_, marked)| marked.candidates().next().is_some());
        twins.push(Twins::new(
            &binary.krate,
            scratch.folder("twins").join(&binary.name),
            probed.map(|(id, marked)| (*id, marked)),
        ));
    }
    let mut all: Vec<Recordings> = marked.iter().map(|_| Recordings::new()).collect();
    let mut pending: Vec<usize> = (0..twins.len()).filter(|&index| !wanted[index].is_empty()).collect();
    while !pending.is_empty() {
        for (index, executable) in build_some(suite, &mut twins, &mut pending, scratch)? {
            let krate = &suite.binaries[index].krate;
            let twin = |id: TestId| {
                (probes::twin_name(krate, id), krate.index.effects(&krate.test(id).function.item.block).any())
            };
            let built: Vec<TestId> = twins[index].built().collect();
            let runs = suite.runner.run_all(&executable, &built.iter().copied().map(twin).collect::<Vec<_>>())?;
            let mut runs: HashMap<TestId, _> = built.into_iter().zip(runs).collect();
            for (&id, marked) in &marked[index] {
                let recording = match (runs.remove(&id), twins[index].failed.remove(&id)) {
                    (Some((ending, log)), _) => failure(ending, &krate.test(id).name, &executable, &suite.runner)?
                        .map_or_else(|| Ok(Recording { marked: marked.clone(), seen: read_log(&log) }), Err),
                    (None, Some(error)) => Err(Reason::DoesNotCompile.because(error)),
                    (None, None) => Err(Reason::NoInputs.into()),
                };
                all[index].insert(id, recording);
            }
        }
    }
    Ok(all)
}

/// Builds as many of the pending binaries at once as need no different edits to one file.
fn build_some(
    suite: &Suite,
    twins: &mut [Twins],
    pending: &mut Vec<usize>,
    scratch: &Scratch,
) -> Result<Vec<(usize, PathBuf)>> {
    let mut edits: BTreeMap<PathBuf, String> = BTreeMap::new();
    let mut batch = BTreeSet::new();
    for &index in pending.iter() {
        let own = twins[index].mount(&suite.binaries[index].root)?;
        if own.iter().all(|(path, text)| edits.get(path).is_none_or(|other| other == text)) {
            edits.extend(own);
            batch.insert(index);
        }
    }
    pending.retain(|index| !batch.contains(index));
    let _restored_on_drop = scratch.edit(edits)?;
    for round in 1.. {
        batch.iter().try_for_each(|&index| twins[index].write())?;
        let build = suite.rebuild(scratch)?;
        let executable = |&index: &usize| Some((index, suite.binaries[index].executable_in(&build)?));
        if let Some(executables) = batch.iter().map(executable).collect() {
            return Ok(executables);
        }
        let backed_off: Vec<bool> =
            batch.iter().map(|&index| twins[index].back_off(&build.errors, round >= MAX_ROUNDS)).collect();
        if !backed_off.contains(&true) {
            bail!(
                "the tests build, but not with unitfuzz's probes; this is a fault in unitfuzz\n\n{}",
                build.explain(scratch)
            );
        }
    }
    unreachable!("each round takes out a probe or a twin")
}

/// If a twin fails, the test itself shows whose fault that is.
fn failure(ending: Ending, test: &str, executable: &std::path::Path, runner: &Runner) -> Result<Option<Skip>> {
    Ok(match ending {
        Ending::Passed => None,
        Ending::TimedOut => {
            Some(Reason::Timeout.because(format!("it ran for over {}", humantime::format_duration(runner.timeout))))
        }
        Ending::Failed(why) => Some(match runner.run(executable, test)?.0 {
            Ending::Passed => Reason::NotRepeatable.because(why),
            Ending::Failed(why) => Reason::Fails.because(why),
            Ending::TimedOut => Reason::Fails.because(why),
        }),
    })
}

fn read_log(log: &str) -> HashMap<Site, Seen> {
    let mut seen: HashMap<Site, Seen> = HashMap::new();
    for line in log.lines() {
        let [site, ty, value] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
        let Ok(site) = site.parse().map(Site) else { continue };
        match seen.get_mut(&site) {
            Some(known) => known.values.push(value.to_owned()),
            None => seen.extend(Type::parse(ty).map(|ty| (site, Seen { ty, values: vec![value.to_owned()] }))),
        }
    }
    seen
}
