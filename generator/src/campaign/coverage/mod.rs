//! Which lines of the package's non-test source the tests reach, and which the corpus does.

mod changes;
mod line_set;
mod llvm;
mod meter;

pub use changes::cases_reaching_changes;
pub use line_set::LineSet;

use super::sources::{function_at, unsafe_code};
use crate::console;
use crate::model::finding::Finding;
use crate::model::selection::Selection;
use crate::model::shared::source::SourceFile;
use crate::model::text::count;
use crate::store::project::Project;
use crate::store::summary::{Summary, TargetSummary};
use crate::store::{corpus, findings};
use anyhow::Result;
use meter::Meter;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::RangeInclusive;

pub struct Coverage {
    pub files: Vec<File>,
    /// The public functions that no case reaches.
    pub unreached: Vec<Function>,
    /// All that are compiled.
    pub unsafe_blocks: Vec<UnsafeBlock>,
}

/// The body of an `unsafe fn` counts as one.
#[derive(Serialize)]
pub struct UnsafeBlock {
    pub file: String,
    pub line: usize,
    pub function: String,
    /// By an input of the corpus.
    pub entered: bool,
    pub tested: bool,
}

pub struct File {
    /// Relative to the package.
    pub path: String,
    pub text: String,
    /// Those that have code.
    pub lines: BTreeMap<u32, Reach>,
}

/// How often a line ran.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub tests: u64,
    pub corpus: u64,
}

#[derive(Serialize)]
pub struct Function {
    pub name: String,
    /// With its type or module, where the public API was read.
    pub path: String,
    pub file: String,
    pub line: usize,
    /// A test calls it, but with nothing that a case varies.
    pub tested: bool,
    /// Why the public API's target does not call it.
    pub why: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub lines: usize,
    pub tests: usize,
    pub corpus: usize,
    pub either: usize,
}

impl Totals {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a File>) -> Totals {
        files.into_iter().flat_map(|file| file.lines.values()).fold(
            Totals::default(),
            |sum, reach| Totals {
                lines: sum.lines + 1,
                tests: sum.tests + usize::from(reach.tests > 0),
                corpus: sum.corpus + usize::from(reach.corpus > 0),
                either: sum.either + usize::from(reach.tests > 0 || reach.corpus > 0),
            },
        )
    }

    /// The lines that only the corpus reaches.
    pub fn gain(self) -> usize {
        self.either - self.tests
    }
}

impl Coverage {
    /// Only the corpora of the `chosen` targets count.
    pub fn measure(
        project: &Project,
        summary: &Summary,
        selection: &Selection,
        chosen: &[&TargetSummary],
    ) -> Result<Coverage> {
        let meter = Meter::new(project)?;
        let by_tests = meter.tests(selection)?;
        let targets: Vec<&str> = chosen.iter().map(|target| target.name.as_str()).collect();
        let found = findings::load_all(&project.fuzz_dir)?;
        let inputs = chosen
            .iter()
            .map(|target| stored_inputs(project, target, &found))
            .collect::<Result<Vec<_>>>()?;
        let total = count(inputs.iter().map(Vec::len).sum(), "input");
        console::status("Measuring", format_args!("what the corpus's {total} reach"));
        let programs = meter.build(&targets)?;
        let by_corpus = meter.inputs(programs.iter().zip(inputs.iter().map(Vec::as_slice)))?;

        let mut files = Vec::new();
        let mut unreached = Vec::new();
        let mut unsafe_blocks = Vec::new();
        for (path, source) in meter.sources.0 {
            let mut lines: BTreeMap<u32, Reach> = BTreeMap::new();
            for (line, count) in by_tests.get(&path).into_iter().flatten() {
                lines.entry(*line).or_default().tests = *count;
            }
            for (line, count) in by_corpus.get(&path).into_iter().flatten() {
                lines.entry(*line).or_default().corpus = *count;
            }
            if lines.is_empty() {
                continue;
            }
            unreached.extend(unreached_functions(&path, &source, &lines, summary));
            unsafe_blocks.extend(unsafe_blocks_of(&path, &source, &lines));
            files.push(File {
                path,
                text: source.text,
                lines,
            });
        }
        Ok(Coverage {
            files,
            unreached,
            unsafe_blocks,
        })
    }

    pub fn unentered(&self) -> impl Iterator<Item = &UnsafeBlock> {
        self.unsafe_blocks.iter().filter(|block| !block.entered)
    }

    /// The tests and the corpus are two test names, which lcov's tools add up.
    pub fn lcov(&self, project: &Project) -> String {
        self.lcov_records(project, "tests", |reach| reach.tests)
            + &self.lcov_records(project, "corpus", |reach| reach.corpus)
    }

    fn lcov_records(&self, project: &Project, name: &str, count: fn(&Reach) -> u64) -> String {
        let from_root = project.paths_from_root();
        let mut text = String::new();
        for file in &self.files {
            let _ = writeln!(text, "TN:{name}\nSF:{}", from_root(file.path.as_ref()));
            for (line, reach) in &file.lines {
                let _ = writeln!(text, "DA:{line},{}", count(reach));
            }
            let hit = file.lines.values().filter(|reach| count(reach) > 0).count();
            let _ = writeln!(text, "LF:{}\nLH:{hit}\nend_of_record", file.lines.len());
        }
        text
    }
}

/// A target's corpus, and the inputs of its findings.
fn stored_inputs(
    project: &Project,
    target: &TargetSummary,
    found: &[Finding],
) -> Result<Vec<Vec<u8>>> {
    let mut inputs = corpus::inputs(project, target)?;
    for finding in found.iter().filter(|finding| finding.target == target.name) {
        inputs.push(finding.input_bytes()?);
    }
    Ok(inputs)
}

fn unsafe_blocks_of(
    path: &str,
    source: &SourceFile,
    lines: &BTreeMap<u32, Reach>,
) -> Vec<UnsafeBlock> {
    let block = |span: RangeInclusive<usize>| {
        let own: Vec<_> = lines
            .range(*span.start() as u32..=*span.end() as u32)
            .collect();
        // Its first line may run although the block does not.
        let (_, first_inside) = own
            .iter()
            .find(|(line, _)| **line as usize > *span.start())
            .or(own.first())?;
        Some(UnsafeBlock {
            file: path.to_owned(),
            line: *span.start(),
            function: function_at(source, *span.start())
                .map(|own| own.name.clone())
                .unwrap_or_default(),
            entered: first_inside.corpus > 0,
            tested: first_inside.tests > 0,
        })
    };
    unsafe_code(source).into_iter().filter_map(block).collect()
}

fn unreached_functions(
    path: &str,
    source: &SourceFile,
    lines: &BTreeMap<u32, Reach>,
    summary: &Summary,
) -> Vec<Function> {
    let mut unreached = Vec::new();
    for function in &source.functions {
        let is_hidden = summary
            .hidden
            .contains(&(path.to_owned(), function.name.clone()));
        if !function.public || is_hidden {
            continue;
        }
        let range = *function.lines.start() as u32..=*function.lines.end() as u32;
        let own: Vec<&Reach> = lines.range(range).map(|(_, reach)| reach).collect();
        if !own.is_empty() && own.iter().all(|reach| reach.corpus == 0) {
            let fate = summary.functions.iter().find(|own| {
                own.place.file == path
                    && function.lines.contains(&own.place.line)
                    && own.path.ends_with(&function.name)
            });
            unreached.push(Function {
                name: function.name.clone(),
                path: fate.map_or(&function.name, |fate| &fate.path).clone(),
                why: fate
                    .and_then(|fate| fate.skip.as_ref())
                    .map(ToString::to_string),
                file: path.to_owned(),
                line: *function.lines.start(),
                tested: own.iter().any(|reach| reach.tests > 0),
            });
        }
    }
    unreached
}
