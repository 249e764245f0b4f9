//! Remembers the last summary, for as long as neither the package's code nor the output changes.

use super::fingerprint::{Fingerprint, TokenLines, add_content};
use crate::model::checks;
use crate::model::config::{self, Config};
use crate::model::format::Format;
use crate::store::cache::{read, write};
use crate::store::output::{self, CasesFile};
use crate::store::project::Project;
use crate::store::summary::Summary;
use anyhow::Result;
use serde_json::Value;
use std::collections::HashMap;

const FILE: &str = "summary.json";

fn key(project: &Project, sources: &Fingerprint) -> Result<String> {
    let mut whole = sources.meaning.clone();
    let record = CasesFile::load(&project.fuzz_dir)?;
    let formats = Config::load(&project.fuzz_dir)?.formats;
    let own = output::adopted::read_all(&project.fuzz_dir)?
        .into_keys()
        .chain([config::FILE.into(), checks::FILE.into()])
        .chain(formats.iter().flat_map(Format::files).cloned());
    for path in record.paths().chain(own) {
        add_content(&mut whole, &project.fuzz_dir.join(path));
    }
    whole.update(format!("{:?}", record.seeds(|_, _| true)).as_bytes());
    Ok(whole.hexdigest())
}

pub fn load(project: &Project, sources: &Fingerprint) -> Result<Option<Summary>> {
    let Some((lines, mut summary)) =
        read::<(TokenLines, Value)>(project, FILE, &key(project, sources)?)
    else {
        return Ok(None);
    };
    let moves = Moves {
        then: &lines,
        now: &sources.lines,
    };
    let tests = summary["tests"].as_array().into_iter().flatten();
    let names = tests.filter_map(|test| moves.of_doc_test(test)).collect();
    moves.follow(&mut summary, &names);
    Ok(serde_json::from_value(summary).ok())
}

pub fn store(project: &Project, sources: &Fingerprint, summary: &Summary) -> Result<()> {
    write(
        project,
        FILE,
        &key(project, sources)?,
        &(&sources.lines, summary),
    )
}

/// Where comments and spacing have moved the lines of the same tokens.
struct Moves<'a> {
    then: &'a TokenLines,
    now: &'a TokenLines,
}

impl Moves<'_> {
    /// The line that the first token of an old line has now.
    fn of_line(&self, file: &Value, line: u64) -> Option<u32> {
        let file = file.as_str()?;
        let token = self
            .then
            .get(file)?
            .iter()
            .position(|own| u64::from(*own) == line)?;
        self.now.get(file)?.get(token).copied()
    }

    /// Its old name and its new one, which have its line in them.
    fn of_doc_test(&self, test: &Value) -> Option<(String, String)> {
        let name = test["name"].as_str()?;
        let (start, rest) = name.rsplit_once("(line ")?;
        let (line, end) = rest.split_once(')')?;
        let line = self.of_line(&test["place"]["file"], line.parse().ok()?)?;
        Some((name.to_owned(), format!("{start}(line {line}){end}")))
    }

    /// Brings each place and each of the `names` in a value up to date.
    fn follow(&self, value: &mut Value, names: &HashMap<String, String>) {
        let line = value["line"].as_u64();
        if let Some(line) = line.and_then(|line| self.of_line(&value["file"], line)) {
            value["line"] = line.into();
        }
        match value {
            Value::Array(items) => items.iter_mut().for_each(|own| self.follow(own, names)),
            Value::Object(fields) => fields.values_mut().for_each(|own| self.follow(own, names)),
            Value::String(text) => {
                if let Some(name) = names.get(text) {
                    text.clone_from(name);
                }
            }
            _ => {}
        }
    }
}
