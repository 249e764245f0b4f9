//! What a target is told through its environment, by unitfuzz or by its own earlier process.

use super::wire::CaseId;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

// Users set these three.
const CASES: &str = "UNITFUZZ_CASES";
const COST: &str = "UNITFUZZ_COST";
const WITHOUT: &str = "UNITFUZZ_WITHOUT";

const BEGAN: &str = "UNITFUZZ_BEGAN";
const FINDINGS: &str = "UNITFUZZ_FINDINGS";
const HISTORY: &str = "UNITFUZZ_HISTORY";
const SAMPLES: &str = "UNITFUZZ_SAMPLES";
const SEES: &str = "UNITFUZZ_SEES";
const TIMEOUT: &str = "UNITFUZZ_TIMEOUT_MS";
const UNEXAMINED: &str = "UNITFUZZ_UNEXAMINED";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// The only cases to run.
    pub cases: Option<Vec<CaseId>>,
    /// Inputs are kept for their cost too.
    pub weighs_cost: bool,
    /// Comma-separated techniques that the search does without, for the benchmark.
    pub without: Option<String>,
    /// When the search began. Corpus files from before then are never replaced.
    pub began: Option<SystemTime>,
    /// With a folder for findings, a target reports each place once and goes on.
    pub findings_dir: Option<PathBuf>,
    /// Some of the inputs are written to that folder too.
    pub takes_samples: bool,
    pub history: History,
    /// Another process of this target has proved that it notices panics.
    pub has_proved_sight: bool,
    /// How long one replayed input may take.
    pub timeout: Option<Duration>,
    /// A replay reads no stacks: problems then have no frames, and cost little.
    pub skips_stacks: bool,
}

/// What the earlier processes of a search have learnt.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// In seconds since 1970, if libFuzzer has a time limit.
    pub deadline: Option<u64>,
    /// The cases that have left state behind.
    pub cases: BTreeSet<CaseId>,
    /// The hashes of the corpus files that have, or that have killed a process.
    pub stored_inputs: BTreeSet<u64>,
    /// The hashes of the public functions, and of the tricks in them, that keep killing processes.
    pub avoided_calls: BTreeSet<u64>,
}

impl Settings {
    /// Those of this process. They are read once, as harnesses may change the environment.
    pub fn current() -> &'static Settings {
        static CURRENT: OnceLock<Settings> = OnceLock::new();
        CURRENT.get_or_init(|| Settings::read(|name| std::env::var_os(name)))
    }

    fn read(variable: impl Fn(&str) -> Option<OsString>) -> Settings {
        let text = |name| variable(name)?.into_string().ok();
        let seconds = text(BEGAN).and_then(|seconds| seconds.parse().ok());
        let millis = text(TIMEOUT).and_then(|millis| millis.parse().ok());
        Settings {
            cases: text(CASES).map(|ids| case_ids(&ids)),
            weighs_cost: variable(COST).is_some(),
            without: text(WITHOUT),
            began: seconds.map(|seconds| UNIX_EPOCH + Duration::from_secs_f64(seconds)),
            findings_dir: variable(FINDINGS).map(PathBuf::from),
            takes_samples: variable(SAMPLES).is_some(),
            history: History::from_text(&text(HISTORY).unwrap_or_default()),
            has_proved_sight: variable(SEES).is_some(),
            timeout: millis.map(Duration::from_millis),
            skips_stacks: variable(UNEXAMINED).is_some(),
        }
    }

    /// The variables that give a new process these settings. A default needs none.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        let mut variables = Vec::new();
        let mut set = |name, value: OsString| variables.push((name, value));
        if let Some(cases) = &self.cases {
            let ids: Vec<String> = cases.iter().map(CaseId::to_string).collect();
            set(CASES, ids.join(",").into());
        }
        if self.weighs_cost {
            set(COST, "1".into());
        }
        if let Some(techniques) = &self.without {
            set(WITHOUT, techniques.into());
        }
        if let Some(began) = self.began {
            let since_1970 = began.duration_since(UNIX_EPOCH).unwrap_or_default();
            set(BEGAN, since_1970.as_secs_f64().to_string().into());
        }
        if let Some(dir) = &self.findings_dir {
            set(FINDINGS, dir.into());
        }
        if self.takes_samples {
            set(SAMPLES, "1".into());
        }
        if self.history != History::default() {
            set(HISTORY, self.history.to_text().into());
        }
        if self.has_proved_sight {
            set(SEES, "1".into());
        }
        if let Some(timeout) = self.timeout {
            set(TIMEOUT, timeout.as_millis().to_string().into());
        }
        if self.skips_stacks {
            set(UNEXAMINED, "1".into());
        }
        variables
    }
}

/// People write this list too, so anything may separate the ids.
fn case_ids(list: &str) -> Vec<CaseId> {
    list.split(|c: char| !c.is_ascii_hexdigit())
        .filter_map(|id| id.parse().ok())
        .collect()
}

impl History {
    /// FNV-1a, which unitfuzz and a target agree on whatever compiled them.
    pub fn hash_of(input: &[u8]) -> u64 {
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        input.iter().fold(0xcbf2_9ce4_8422_2325, step)
    }

    pub fn hash_of_trick(function: &str) -> u64 {
        !History::hash_of(function.as_bytes())
    }

    fn to_text(&self) -> String {
        let mut entries = Vec::new();
        if let Some(seconds) = self.deadline {
            entries.push(format!("deadline={seconds}"));
        }
        entries.extend(self.cases.iter().map(|id| format!("case={id}")));
        entries.extend(
            self.stored_inputs
                .iter()
                .map(|hash| format!("input={hash}")),
        );
        entries.extend(self.avoided_calls.iter().map(|hash| format!("call={hash}")));
        entries.join(" ")
    }

    fn from_text(text: &str) -> History {
        let mut history = History::default();
        for entry in text.split(' ').filter_map(|entry| entry.split_once('=')) {
            match entry {
                ("deadline", seconds) => history.deadline = seconds.parse().ok(),
                ("case", id) => history.cases.extend(id.parse::<CaseId>()),
                ("input", hash) => history.stored_inputs.extend(hash.parse::<u64>()),
                ("call", hash) => history.avoided_calls.extend(hash.parse::<u64>()),
                _ => {}
            }
        }
        history
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn settings_survive_as_variables() {
        let full = Settings {
            cases: Some(vec![CaseId(1), CaseId(u64::MAX)]),
            weighs_cost: true,
            without: Some("grammar,sharing".into()),
            began: Some(UNIX_EPOCH + Duration::from_millis(1500)),
            findings_dir: Some("/a folder".into()),
            takes_samples: true,
            history: History {
                deadline: Some(7),
                cases: [CaseId(1), CaseId(0xff)].into(),
                stored_inputs: [9].into(),
                avoided_calls: [4].into(),
            },
            has_proved_sight: true,
            timeout: Some(Duration::from_millis(250)),
            skips_stacks: true,
        };
        for settings in [full, Settings::default()] {
            let variables = BTreeMap::from_iter(settings.variables());
            assert_eq!(
                Settings::read(|name| variables.get(name).cloned()),
                settings
            );
        }
    }

    #[test]
    fn defaults_leave_the_users_variables_alone() {
        assert_eq!(Settings::default().variables(), []);
    }
}
