//! The state of everything that `gen` reads.

use crate::driver::inputs;
use crate::driver::surroundings::Surroundings;
use crate::model::selection::Selection;
use crate::model::shared::settings::Settings;
use crate::model::{API_TARGET, is_rust, relative};
use crate::store::project::Project;
use crate::store::runtime_home;
use crate::sys::files;
use anyhow::Result;
use proc_macro2::{TokenStream, TokenTree};
use sha1_smol::Sha1;
use std::collections::BTreeMap;
use std::path::Path;

/// For each source file, relative to the package: the line of each of its tokens.
pub type TokenLines = BTreeMap<String, Vec<u32>>;

pub struct Fingerprint {
    exact: Sha1,
    /// The package's sources count by their tokens, so that comments and spacing do not.
    pub meaning: Sha1,
    /// Of everything but the files that `lines` names.
    pub besides_sources: Sha1,
    pub lines: TokenLines,
}

impl Fingerprint {
    /// Take it before generating, so that an edit made meanwhile counts as a change.
    pub fn of_sources(project: &Project, selection: &Selection) -> Result<Fingerprint> {
        let surroundings = Surroundings::of(project)?;
        let settings = serde_json::to_string(&(
            selection,
            surroundings.describe(),
            api_is_switched_off(),
            runtime_home::borrowed(project),
            project.cargo.rustc(&["-V"])?,
        ))?;
        let mut fingerprint = Fingerprint {
            exact: Sha1::from(&settings),
            meaning: Sha1::from(&settings),
            besides_sources: Sha1::from(&settings),
            lines: TokenLines::new(),
        };
        let mut paths = inputs::of(project, surroundings.config_files());
        paths.insert(std::env::current_exe()?);
        // Code counts by its content, so that a checkout changes nothing. Other files can be huge.
        let (code, others): (Vec<_>, Vec<_>) = paths.iter().partition(|own| inputs::is_code(own));
        for path in others {
            let stamp = format!("{path:?} {:?}\n", files::stamp(path));
            fingerprint.exact.update(stamp.as_bytes());
            fingerprint.besides_sources.update(stamp.as_bytes());
        }
        let texts = Vec::from_iter(
            code.iter()
                .map(|own| std::fs::read_to_string(own).unwrap_or_default()),
        );
        // A test may read a file that it names as text. A manifest names only targets.
        let sources = code.iter().zip(&texts).filter(|(path, _)| is_rust(path));
        let quoted = sources.flat_map(|(_, text)| text.split('"'));
        let names = quoted.filter(|own| own.ends_with(".rs"));
        let named = Vec::from_iter(names.filter_map(|own| Path::new(own).file_name()));
        for (path, text) in code.into_iter().zip(&texts) {
            add_content(&mut fingerprint.exact, path);
            let is_source = is_rust(path)
                && path.starts_with(&project.dir)
                && !path.file_name().is_some_and(|name| named.contains(&name));
            match is_source.then(|| text.parse().ok()).flatten() {
                Some(tokens) if !text.is_empty() => {
                    fingerprint.add_tokens(relative(path, &project.dir), tokens)
                }
                _ => add_content(&mut fingerprint.besides_sources, path),
            }
        }
        let rest = fingerprint.besides_sources.hexdigest();
        fingerprint.meaning.update(rest.as_bytes());
        Ok(fingerprint)
    }

    /// It changes with every byte.
    pub fn digest(&self) -> String {
        self.exact.hexdigest()
    }

    fn add_tokens(&mut self, file: String, tokens: TokenStream) {
        let text = tokens.to_string();
        let head = format!("{file:?} {}\n", text.len());
        self.meaning.update((head + &text).as_bytes());
        let mut lines = Vec::new();
        let mut open = vec![tokens.into_iter()];
        while let Some(innermost) = open.last_mut() {
            let token = innermost.next();
            lines.extend(token.iter().map(|own| own.span().start().line as u32));
            match token {
                Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
                Some(_) => {}
                None => drop(open.pop()),
            }
        }
        self.lines.insert(file, lines);
    }
}

/// By `UNITFUZZ_WITHOUT=api`.
pub fn api_is_switched_off() -> bool {
    let without = Settings::current().without.iter();
    without
        .flat_map(|names| names.split(','))
        .any(|name| name == API_TARGET)
}

pub fn add_content(hash: &mut Sha1, path: &Path) {
    let content = std::fs::read(path).ok();
    hash.update(format!("{path:?} {:?}\n", content.as_ref().map(Vec::len)).as_bytes());
    hash.update(&content.unwrap_or_default());
}
