//! The grammars and dictionaries that the user gives to inputs.

mod afl;
mod pest;

use crate::model::shared::grammar::Node;
use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use std::path::{Path, PathBuf};

const LARGEST_FILE: u64 = 256 << 10;

/// One `[[format]]` of unitfuzz.toml. Its files are relative to that.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format {
    /// Each is a name, or the start of several and `*`.
    pub test: Option<String>,
    pub function: Option<String>,
    /// Without it, all text and bytes have the format.
    #[serde(alias = "parameter")]
    pub input: Option<String>,
    pub grammar: Option<PathBuf>,
    pub rule: Option<String>,
    dictionary: Option<PathBuf>,
    /// These two are empty until the files are read.
    #[serde(skip)]
    pub nodes: Vec<Node>,
    #[serde(skip)]
    pub words: Vec<Vec<u8>>,
}

impl Format {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.grammar.iter().chain(&self.dictionary)
    }

    pub fn read_files(&mut self, fuzz_dir: &Path) -> Result<()> {
        ensure!(
            self.test.is_some() || self.function.is_some(),
            "it needs a `test` or a `function`"
        );
        match (&self.grammar, &self.rule, &self.dictionary) {
            (Some(file), Some(rule), _) => {
                let text = read(&fuzz_dir.join(file))?;
                self.nodes = pest::lower(&text, &file.to_string_lossy(), rule)?;
            }
            (None, None, Some(_)) => {}
            (None, None, None) => bail!("it needs a `grammar` or a `dictionary`"),
            _ => bail!(
                "`grammar` and `rule` go together: the rule is the one that matches a whole input"
            ),
        }
        if let Some(file) = &self.dictionary {
            self.words = afl::words(&read(&fuzz_dir.join(file))?, &file.to_string_lossy())?;
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<String> {
    ensure!(
        fs_err::metadata(path)?.len() <= LARGEST_FILE,
        "{} is larger than {} KiB",
        path.display(),
        LARGEST_FILE >> 10
    );
    Ok(fs_err::read_to_string(path)?)
}
