//! What `run` and `solve` are both told.

use super::generation::Generation;
use crate::campaign::coverage;
use crate::campaign::fuzzing::{Budget, Shard};
use crate::console;
use crate::store::project::Project;
use crate::store::summary::{Chosen, Summary};
use anyhow::{Result, ensure};
use std::num::NonZeroUsize;
use std::time::{Duration, SystemTime};

/// How long and where to search.
#[derive(clap::Args, Default)]
pub struct Scope {
    #[command(flatten)]
    pub generation: Generation,
    /// How long to search, builds apart
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse_time)]
    time: Duration,
    /// How many searches run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Seed for the random choices [default: a new one]
    #[arg(long)]
    seed: Option<u32>,
    /// Only this part of the cases, for one of N jobs
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Only the cases that reach what has changed since this git commit
    #[arg(long, value_name = "REF")]
    since: Option<String>,
}

fn parse_time(text: &str) -> Result<Duration> {
    let time = humantime::parse_duration(text)?;
    ensure!(
        (Duration::from_secs(1)..=Duration::from_secs(366 * 86400)).contains(&time),
        "give between 1s and a year"
    );
    Ok(time)
}

impl Scope {
    pub fn of_time(time: Duration) -> Scope {
        Scope {
            time,
            ..Scope::default()
        }
    }

    pub fn budget(&self, packages: usize) -> Result<Budget> {
        let share = Duration::from_millis(self.time.as_millis() as u64 / packages as u64);
        let workers = self
            .jobs
            .map_or_else(std::thread::available_parallelism, Ok)?;
        let new_seed = SystemTime::UNIX_EPOCH.elapsed()?.subsec_nanos();
        Ok(Budget {
            time: share.max(Duration::from_secs(1)),
            workers: workers.get(),
            seed: self.seed.unwrap_or(new_seed),
        })
    }

    /// It is empty if nothing that a case reaches has changed.
    pub fn choose<'a>(&self, project: &Project, summary: &'a Summary) -> Result<Vec<Chosen<'a>>> {
        let mut chosen = self.generation.choose(summary)?;
        if let Some(since) = &self.since {
            chosen = coverage::cases_reaching_changes(project, summary, chosen, since)?;
            if chosen.is_empty() {
                console::status(
                    "Finished",
                    format_args!("no case reaches what has changed since {since}"),
                );
            }
        }
        if let Some(shard) = self.shard {
            shard.narrow(&mut chosen);
        }
        Ok(chosen)
    }
}
