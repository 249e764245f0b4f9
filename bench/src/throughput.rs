//! Calls a second: one case against the conventional target that makes the same call.

use crate::baseline::Baseline;
use crate::subject::{Subject, json_lines, succeed, text};
use anyhow::{Context, Result};
use std::path::Path;
use std::time::Instant;

const INPUTS_TIMED: usize = 6;
const RUNS_TIMED: u32 = 300_000;
/// What a process with so few takes is its start, and is not counted.
const RUNS_OF_A_START: u32 = 10;
const MUTATING_SECONDS: u32 = 3;
/// The format, the case's id, and the length of its only field.
const HEADER: usize = 13;

/// A target of ours, its case, and the baseline's target.
pub type Pair = (&'static str, &'static str, &'static str);

pub struct Race<'a> {
    subject: &'a Subject<'a>,
    /// How many our target has.
    pub cases: usize,
    case_id: String,
    seeds: Vec<Vec<u8>>,
    ours: std::path::PathBuf,
    theirs: std::path::PathBuf,
    theirs_unmutated: std::path::PathBuf,
}

impl<'a> Race<'a> {
    pub fn prepare(
        subject: &'a Subject,
        baseline: &Baseline,
        (target, case, conventional): Pair,
    ) -> Result<Self> {
        let listed = json_lines(&succeed(&mut subject.unitfuzz("list"))?)?;
        let line = listed.iter().find(|line| {
            line["reason"] == "case" && line["target"] == target && line["name"] == case
        });
        let case_id = text(
            line.with_context(|| format!("there is no case {case}"))?,
            "id",
        )
        .to_owned();
        let header = [&[1][..], &u64::from_str_radix(&case_id, 16)?.to_be_bytes()].concat();
        let in_target = subject
            .corpus()?
            .into_iter()
            .filter(|(path, _)| path.parent().is_some_and(|folder| folder.ends_with(target)));
        let seeds = in_target
            .map(|(_, seed)| seed)
            .filter(|seed| seed.starts_with(&header) && seed.len() > HEADER)
            .collect();
        let ours = baseline.executable("ours");
        fs_err::copy(subject.build_target(target)?, &ours)?;
        let theirs_unmutated =
            baseline.build_one(conventional, &["--features=same-inputs"], "unmutated")?;
        Ok(Race {
            subject,
            cases: listed
                .iter()
                .filter(|line| line["reason"] == "case" && line["target"] == target)
                .count(),
            case_id,
            seeds,
            ours,
            theirs: baseline.build_one(conventional, &[], conventional)?,
            theirs_unmutated,
        })
    }

    /// Returns the runs and the seconds that they took.
    fn run(
        &self,
        executable: &Path,
        seeds: &[Vec<u8>],
        without: &str,
        flags: &[String],
    ) -> Result<(f64, f64)> {
        let corpus = self.ours.with_file_name("race");
        let _ = std::fs::remove_dir_all(&corpus);
        fs_err::create_dir(&corpus)?;
        for (index, seed) in seeds.iter().enumerate() {
            fs_err::write(
                corpus.join(index.to_string()),
                &seed[if executable == self.ours { 0 } else { HEADER }..],
            )?;
        }
        let mut command = self.subject.isolated(executable);
        command
            .arg(&corpus)
            .args(flags)
            .env("UNITFUZZ_CASES", &self.case_id)
            .env("UNITFUZZ_WITHOUT", without);
        let started = Instant::now();
        let printed =
            String::from_utf8_lossy(&command.current_dir(&corpus).output()?.stderr).into_owned();
        let runs = printed
            .rsplit_once("\nDone ")
            .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        Ok((
            runs.with_context(|| format!("a timed run did not finish:\n{printed}"))?,
            started.elapsed().as_secs_f64(),
        ))
    }

    /// Our speed over theirs. Each input runs over and over, in libFuzzer's whole loop.
    pub fn on_same_inputs(&self) -> Result<f64> {
        let mut seconds = [0.0; 2];
        for seed in self
            .seeds
            .chunks(1)
            .step_by(self.seeds.len().div_ceil(INPUTS_TIMED))
        {
            for (total, executable) in seconds.iter_mut().zip([&self.ours, &self.theirs_unmutated])
            {
                let time =
                    |runs| self.run(executable, seed, "mutation", &[format!("-runs={runs}")]);
                *total += time(RUNS_TIMED)?.1 - time(RUNS_OF_A_START)?.1;
            }
        }
        Ok(seconds[1] / seconds[0])
    }

    /// The same while both fuzz, from the case's seeds.
    pub fn with_mutation(&self, seed: u64) -> Result<f64> {
        let flags = [
            format!("-max_total_time={MUTATING_SECONDS}"),
            format!("-seed={seed}"),
        ];
        let speed = |executable| {
            self.run(executable, &self.seeds, "", &flags)
                .map(|(runs, seconds)| runs / seconds)
        };
        Ok(speed(&self.ours)? / speed(&self.theirs)?)
    }
}
