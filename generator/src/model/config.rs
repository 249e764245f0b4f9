//! unitfuzz.toml: the user's choices.

use crate::model::format::Format;
use crate::model::law::Law;
use crate::model::shared::wire::{Limit, Shape};
use anyhow::{Context, Result, bail};
use serde::Deserialize;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

pub const FILE: &str = "unitfuzz.toml";
/// How the reason starts that a target gives for not stopping at an accepted finding.
pub const ACCEPTED: &str = "unitfuzz.toml accepts it";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    pub allow_unconfined: bool,
    /// No case makes calls in an order that no test has.
    pub keep_call_order: bool,
    /// By a test's name, or by the start of several names and `*`.
    tests: BTreeMap<String, Settings>,
    pub accept: Vec<Accept>,
    pub api: ApiSettings,
    pub laws: LawSettings,
    #[serde(rename = "format")]
    pub formats: Vec<Format>,
    #[serde(skip)]
    usage: Rc<RefCell<Usage>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    skip: bool,
    setup_once: bool,
    pin: Vec<String>,
    range: BTreeMap<String, [Number; 2]>,
    keep: Vec<String>,
    drop: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApiSettings {
    skip: Option<Skipped>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "true, false or a list of functions")]
enum Skipped {
    All(bool),
    /// Each is a path, or the start of several and `*`.
    Functions(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct LawSettings(BTreeMap<Law, bool>);

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "a number")]
enum Number {
    Int(i64),
    Float(f64),
}

/// A finding that the user has seen and does not want to hear of again.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    #[serde(default)]
    pub file: String,
    #[serde(default)]
    pub function: String,
    /// A part of the message.
    pub message: String,
    /// The text of the line, to tell it from others in the function.
    pub code: Option<String>,
    pub reason: Option<String>,
}

/// What planning made of the settings, by pattern, so that a misspelt one can be named.
#[derive(Default)]
struct Usage {
    inputs: BTreeMap<String, BTreeSet<String>>,
    assertions: BTreeSet<String>,
    misfits: BTreeSet<String>,
}

/// The assertions that are forced in or out, for one test.
#[derive(Default)]
pub struct Forced {
    assertions: Vec<(String, bool)>,
    usage: Rc<RefCell<Usage>>,
}

pub fn matches(pattern: &str, test: &str) -> bool {
    pattern
        .strip_suffix('*')
        .map_or(pattern == test, |start| test.starts_with(start))
}

impl Config {
    pub fn load(fuzz_dir: &Path) -> Result<Config> {
        let path = fuzz_dir.join(FILE);
        if !path.exists() {
            return Ok(Config::default());
        }
        toml::from_str(&fs_err::read_to_string(&path)?)
            .with_context(|| format!("{} is not valid", path.display()))
    }

    /// Also reads the grammars and dictionaries that it names.
    pub fn load_whole(fuzz_dir: &Path) -> Result<Config> {
        let mut config = Config::load(fuzz_dir)?;
        for (number, format) in (1..).zip(&mut config.formats) {
            format
                .read_files(fuzz_dir)
                .with_context(|| format!("format {number} of {FILE} cannot be used"))?;
        }
        Ok(config)
    }

    fn settings(&self, test: &str) -> impl Iterator<Item = (&String, &Settings)> {
        self.tests
            .iter()
            .filter(move |(pattern, _)| matches(pattern, test))
    }

    pub fn skips(&self, test: &str) -> bool {
        self.settings(test).any(|(_, settings)| settings.skip)
    }

    pub fn sets_up_once(&self, test: &str) -> bool {
        self.settings(test).any(|(_, settings)| settings.setup_once)
    }

    pub fn inputs_named(&self, test: &str) -> impl Iterator<Item = &String> {
        self.settings(test)
            .flat_map(|(_, settings)| settings.pin.iter().chain(settings.range.keys()))
    }

    /// Those of a test's inputs that stay as written.
    pub fn pins<'a>(
        &self,
        test: &str,
        inputs: impl Iterator<Item = &'a str> + Clone,
    ) -> BTreeSet<String> {
        let mut pins = BTreeSet::new();
        for (pattern, settings) in self.settings(test) {
            self.usage
                .borrow_mut()
                .inputs
                .entry(pattern.clone())
                .or_default()
                .extend(inputs.clone().map(str::to_owned));
            pins.extend(
                settings
                    .pin
                    .iter()
                    .filter(|pin| inputs.clone().any(|input| input == *pin))
                    .cloned(),
            );
        }
        pins
    }

    pub fn range(&self, test: &str, input: &str, shape: &Shape) -> Option<Limit> {
        let (pattern, bounds) = self
            .settings(test)
            .find_map(|(pattern, settings)| Some((pattern, *settings.range.get(input)?)))?;
        let mut usage = self.usage.borrow_mut();
        usage
            .inputs
            .entry(pattern.clone())
            .or_default()
            .insert(input.to_owned());
        let limit = limit_within(bounds, shape);
        if limit.is_none() {
            usage.misfits.insert(format!(
                "the range of `{input}` in `{pattern}` does not fit its type, {shape}; write [least, most]"
            ));
        }
        limit
    }

    pub fn forced_in(&self, test: &str) -> Forced {
        self.forced(self.settings(test).map(|(_, settings)| settings))
    }

    /// Helpers are shared, so a choice made for any test holds in them.
    pub fn forced_anywhere(&self) -> Forced {
        self.forced(self.tests.values())
    }

    fn forced<'a>(&self, settings: impl Iterator<Item = &'a Settings>) -> Forced {
        let both = |settings: &'a Settings| {
            settings
                .drop
                .iter()
                .map(|text| (text.clone(), false))
                .chain(settings.keep.iter().map(|text| (text.clone(), true)))
        };
        Forced {
            assertions: settings.flat_map(both).collect(),
            usage: self.usage.clone(),
        }
    }

    pub fn check_tests<'a>(&self, known: impl Iterator<Item = &'a String> + Clone) -> Result<()> {
        match self
            .tests
            .keys()
            .find(|pattern| !known.clone().any(|test| matches(pattern, test)))
        {
            Some(pattern) => {
                bail!(
                    "{FILE} names the test `{pattern}`, and there is none; `cargo test -- --list` gives the names"
                )
            }
            None => Ok(()),
        }
    }

    /// Call after planning. A test that was skipped for another reason has nothing to check against.
    pub fn check_usage(&self) -> Result<()> {
        let usage = self.usage.borrow();
        if let Some(misfit) = usage.misfits.first() {
            bail!("{FILE}: {misfit}");
        }
        for (pattern, inputs) in &usage.inputs {
            let settings = &self.tests[pattern];
            if let Some(unknown) = settings
                .pin
                .iter()
                .chain(settings.range.keys())
                .find(|name| !inputs.contains(*name))
            {
                let known = inputs.iter().cloned().collect::<Vec<_>>().join(", ");
                bail!(
                    "{FILE} names the input `{unknown}` of `{pattern}`, and there is none; its inputs are: {known}"
                );
            }
            if let Some(unknown) = settings
                .keep
                .iter()
                .chain(&settings.drop)
                .find(|text| !usage.assertions.contains(*text))
            {
                bail!(
                    "{FILE} names the assertion `{unknown}` of `{pattern}`, and none has that text; copy a part of it from the test"
                );
            }
        }
        Ok(())
    }
}

/// `None` if the bounds do not fit the shape.
fn limit_within(bounds: [Number; 2], shape: &Shape) -> Option<Limit> {
    if matches!(shape, Shape::F32 | Shape::F64) {
        let [low, high] = bounds.map(|number| match number {
            Number::Int(number) => number as f64,
            Number::Float(number) => number,
        });
        return (low <= high && (high - low).is_finite()).then_some(Limit::Floats(low, high));
    }
    let [Number::Int(low), Number::Int(high)] = bounds else {
        return None;
    };
    match shape {
        _ if low > high => None,
        Shape::Int(int) => {
            let fits = |bound: i64| int.wrap(bound.into()) == i128::from(bound);
            (fits(low) && fits(high)).then_some(Limit::Ints(low.into(), high.into()))
        }
        Shape::Text | Shape::Bytes | Shape::List(_) if low >= 0 => {
            Some(Limit::Length(low as usize, high as usize))
        }
        _ => None,
    }
}

impl ApiSettings {
    pub fn skips_all(&self) -> bool {
        matches!(self.skip, Some(Skipped::All(true)))
    }

    fn patterns(&self) -> &[String] {
        match &self.skip {
            Some(Skipped::Functions(patterns)) => patterns,
            _ => &[],
        }
    }

    pub fn skips(&self, function: &str) -> bool {
        self.patterns()
            .iter()
            .any(|pattern| matches(pattern, function))
    }

    pub fn check_functions<'a>(
        &self,
        known: impl Iterator<Item = &'a String> + Clone,
    ) -> Result<()> {
        for pattern in self.patterns() {
            if !known.clone().any(|function| matches(pattern, function)) {
                bail!(
                    "{FILE} names the function `{pattern}`, and there is none; `unitfuzz list --api` gives the paths"
                );
            }
        }
        Ok(())
    }
}

impl LawSettings {
    pub fn skips(&self, law: Law) -> bool {
        self.0.get(&law) == Some(&false)
    }
}

impl Accept {
    pub fn because(&self) -> String {
        self.reason.as_ref().map_or(ACCEPTED.to_owned(), |reason| {
            format!("{ACCEPTED}: {reason}")
        })
    }
}

impl Forced {
    pub fn is_empty(&self) -> bool {
        self.assertions.is_empty()
    }

    /// Whether an assertion with any of these spellings is kept, if the user has said.
    pub fn verdict(&self, spellings: &[&str]) -> Option<bool> {
        let dense = |text: &str| text.split_whitespace().collect::<String>();
        let applies = |(text, _): &&(String, bool)| {
            spellings
                .iter()
                .any(|spelling| dense(spelling).contains(dense(text).trim_end_matches(';')))
        };
        let applying: Vec<_> = self.assertions.iter().filter(applies).collect();
        self.usage
            .borrow_mut()
            .assertions
            .extend(applying.iter().map(|(text, _)| text.clone()));
        applying.first().map(|(_, is_kept)| *is_kept)
    }
}
