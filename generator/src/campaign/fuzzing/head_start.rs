//! Searches the targets that are built while cargo is still at work on the others, which leaves
//! cores idle. That time is on top of what was asked for.

use super::failures::Failures;
use super::fuzzer::{Fuzzer, Running};
use crate::console;
use crate::model::shared::settings::History;
use crate::model::shared::wire::{self, CaseId};
use anyhow::Result;
use std::path::Path;
use std::time::{Duration, SystemTime};

const TICK: Duration = Duration::from_millis(50);

pub struct HeadStart {
    /// How many processes it may have.
    pub workers: usize,
    pub seed: u32,
    pub weighs_cost: bool,
    /// When its first process started, if one did.
    pub began: Option<SystemTime>,
}

impl HeadStart {
    /// Each executable shows up in `profile_dir`. `cases` has a list for each fuzzer.
    pub(super) fn search_while(
        &mut self,
        is_building: impl Fn() -> bool,
        fuzzers: &[Fuzzer],
        cases: &[&[CaseId]],
        profile_dir: &Path,
    ) -> Result<()> {
        let mut failures = Failures::new(fuzzers);
        let mut waiting = Vec::from_iter(fuzzers.iter().zip(cases));
        let mut running: Vec<Running> = Vec::new();
        while is_building() {
            std::thread::sleep(TICK);
            let is_built = |(own, _): &(&Fuzzer, _)| profile_dir.join(&own.name).exists();
            // With nothing left to wait for, the search itself is about to start.
            if running.len() < self.workers
                && !waiting.iter().all(is_built)
                && let Some(position) = waiting.iter().position(is_built)
            {
                let (fuzzer, cases) = waiting.remove(position);
                fs_err::copy(profile_dir.join(&fuzzer.name), &fuzzer.executable)?;
                running.push(self.start(fuzzer, cases)?);
            }
        }
        for own in running {
            if let Some(artifact) = own.stop()?.artifact
                && let Some((case, _)) = wire::split(&fs_err::read(&artifact)?)
            {
                failures.add_death(case, &artifact)?;
            }
        }
        Ok(())
    }

    fn start(&mut self, fuzzer: &Fuzzer, cases: &[CaseId]) -> Result<Running> {
        let name = &fuzzer.name;
        console::status("Searching", format_args!("`{name}` while the others build"));
        let began = *self.began.get_or_insert_with(SystemTime::now);
        // libFuzzer takes 0 to mean any seed.
        fuzzer.start(cases, self.seed.max(1), began, false, &History::default())
    }
}
