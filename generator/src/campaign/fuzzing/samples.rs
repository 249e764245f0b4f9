//! Fuzzes for a while, only to have inputs.

use super::fuzzer::Fuzzer;
use crate::model::shared::report::{NOVEL_SAMPLES, OTHER_SAMPLES};
use crate::model::shared::settings::History;
use crate::model::shared::wire::CaseId;
use crate::store::pending::Pending;
use crate::sys::process;
use anyhow::Result;
use std::time::{Duration, Instant, SystemTime};

const TICK: Duration = Duration::from_millis(10);
/// The time counts from when the corpus has run, unless that takes longer than this.
const LONGEST_START: Duration = Duration::from_secs(5);

impl Fuzzer {
    /// Those that fail come first, and then those that bring coverage.
    pub fn samples(&self, cases: &[CaseId], seed: u32, time: Duration) -> Result<Vec<Vec<u8>>> {
        fs_err::create_dir_all(&self.temp_dir)?;
        let folder = tempfile::tempdir_in(&self.temp_dir)?;
        let fuzzer = Fuzzer {
            pending: Pending {
                dir: folder.path().to_owned(),
            },
            takes_samples: true,
            ..self.clone()
        };
        // libFuzzer takes 0 to mean any seed.
        let mut running = fuzzer.start(
            cases,
            (seed >> 1) + 1,
            SystemTime::now(),
            true,
            &History::default(),
        )?;
        let has_mutated = || {
            folder
                .path()
                .join(OTHER_SAMPLES)
                .metadata()
                .is_ok_and(|own| own.len() > 0)
        };
        let started = Instant::now();
        while !running.has_ended()?
            && started.elapsed() < if has_mutated() { time } else { LONGEST_START }
        {
            process::check_interrupt()?;
            std::thread::sleep(TICK);
        }
        running.stop()?;
        let failing = fuzzer.pending.inputs().into_iter();
        let mut inputs = failing.map(fs_err::read).collect::<Result<Vec<_>, _>>()?;
        for name in [NOVEL_SAMPLES, OTHER_SAMPLES] {
            let bytes = std::fs::read(folder.path().join(name)).unwrap_or_default();
            let mut rest = &bytes[..];
            while let Some((length, after)) = rest.split_first_chunk()
                && let Some((input, after)) =
                    after.split_at_checked(u32::from_le_bytes(*length) as usize)
            {
                inputs.push(input.to_vec());
                rest = after;
            }
        }
        Ok(inputs)
    }
}
