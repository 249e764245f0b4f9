//! A generated crate with looks, from which the looks and the code that do not compile can be taken
//! out. Every line stays where it is.

use super::looks::LOOK;
use crate::model::Files;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Stands where a look was a statement.
const GONE: &str = "/* no look */";

#[derive(Clone, Serialize, Deserialize)]
pub struct Watched {
    pub files: Files,
    pub(super) pieces: Vec<Piece>,
    pub lost: BTreeSet<Lost>,
}

/// Code that the rest can do without.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Piece {
    pub file: PathBuf,
    pub lines: Range<usize>,
    /// One line.
    pub replacement: String,
    pub holds: Vec<Lost>,
}

/// Something that was taken out.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Lost {
    Case {
        target: String,
        name: String,
    },
    /// The names of a group of the public API and of a call in it, and the function's path.
    Call {
        group: String,
        name: String,
        path: String,
    },
    Look {
        target: String,
        site: String,
    },
}

/// What an error that points at no look costs.
#[derive(Clone, Copy, PartialEq)]
pub enum Sacrifice {
    /// The code compiles without its looks, so one of those has misled the compiler.
    AllLooks,
    /// The package is another revision.
    Code,
}

/// A file of the crate, and a line.
pub type Line = (PathBuf, usize);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Look {
    file: PathBuf,
    first_byte: usize,
    end: usize,
    first_line: usize,
}

impl Watched {
    /// Each error is the lines that it points at. Returns whether anything was taken out.
    pub fn mend(&mut self, errors: &[Vec<Line>], sacrifice: Sacrifice) -> bool {
        let mut looks = BTreeSet::new();
        let mut pieces = BTreeSet::new();
        for lines in errors {
            let on_line = |(file, line): &Line| self.looks_in(file, &(*line..line + 1));
            // The later lines only explain, as by saying where a value was moved.
            let pointed_at = lines
                .iter()
                .map(on_line)
                .find(|own| !own.is_empty())
                .unwrap_or_default();
            if pointed_at.is_empty() {
                pieces.extend(lines.iter().find_map(|line| self.piece_at(line)));
            }
            looks.extend(pointed_at);
        }
        // The error may go with the looks.
        pieces.retain(|&at| {
            let Piece { file, lines, .. } = &self.pieces[at];
            !looks
                .iter()
                .any(|look| look.file == *file && lines.contains(&look.first_line))
        });
        if sacrifice == Sacrifice::AllLooks {
            for at in std::mem::take(&mut pieces) {
                looks.extend(self.looks_in(&self.pieces[at].file, &self.pieces[at].lines));
            }
        }
        let has_mended = !looks.is_empty() || !pieces.is_empty();
        looks.iter().rev().for_each(|look| self.remove_look(look));
        pieces
            .into_iter()
            .rev()
            .for_each(|at| self.remove_piece(at));
        has_mended
    }

    /// For a harness file whose module the package lacks.
    pub fn remove_file(&mut self, file: &Path) -> bool {
        while let Some(at) = self.pieces.iter().position(|own| own.file == file) {
            self.remove_piece(at);
        }
        self.files.remove(file).is_some()
    }

    /// The files with looks, as they are to be committed.
    pub fn harnesses(&self) -> impl Iterator<Item = (PathBuf, String)> {
        let harnesses = self
            .files
            .iter()
            .filter(|(path, _)| path.starts_with("harnesses"));
        harnesses.map(|(path, text)| {
            let lines = text
                .split_inclusive('\n')
                .filter(|line| line.trim() != GONE);
            (path.clone(), lines.collect())
        })
    }

    /// The smallest one around the line.
    fn piece_at(&self, (file, line): &Line) -> Option<usize> {
        let in_file = (0..self.pieces.len()).filter(|&at| self.pieces[at].file == *file);
        let around = in_file.filter(|&at| self.pieces[at].lines.contains(line));
        around.min_by_key(|&at| self.pieces[at].lines.len())
    }

    fn looks_in(&self, file: &Path, lines: &Range<usize>) -> Vec<Look> {
        let text = self
            .files
            .get(file)
            .filter(|_| file.starts_with("harnesses"));
        let Some(text) = text else { return Vec::new() };
        let start = format!("{LOOK}!(");
        let mut looks = Vec::new();
        let mut offset = 0;
        for (line, first_line) in text.split_inclusive('\n').zip(1..lines.end) {
            for (column, _) in line.match_indices(&start) {
                let first_byte = offset + column;
                let end = first_byte + text[first_byte..].find(')').map_or(0, |own| own + 1);
                if first_line + text[first_byte..end].matches('\n').count() >= lines.start {
                    looks.push(Look {
                        file: file.to_owned(),
                        first_byte,
                        end,
                        first_line,
                    });
                }
            }
            offset += line.len();
        }
        looks
    }

    fn remove_look(&mut self, look: &Look) {
        let Some(text) = self.files.get_mut(&look.file) else {
            return;
        };
        let code = &text[look.first_byte..look.end];
        self.lost.insert(Lost::Look {
            target: target_of(&look.file),
            site: code.split('"').nth(1).unwrap_or_default().to_owned(),
        });
        let rest = format!("\n{GONE}").repeat(code.matches('\n').count());
        if code.contains(',') {
            text.replace_range(look.first_byte..=look.end, &format!("{GONE}{rest}"));
        } else {
            text.replace_range(look.first_byte..look.end, &format!("|_| (){rest}"));
        }
    }

    fn remove_piece(&mut self, position: usize) {
        let piece = self.pieces.remove(position);
        self.edit_lines(&piece.file, |number, line| match number {
            _ if number == piece.lines.start => piece.replacement.clone(),
            _ if piece.lines.contains(&number) => String::new(),
            _ => line.to_owned(),
        });
        for lost in &piece.holds {
            if let Lost::Case { target, name } = lost {
                let is_listed = |line: &str| {
                    line.contains(&format!("=> {name},")) || line.contains(&format!("=> {name}<"))
                };
                let root = Path::new("fuzz_targets").join(format!("{target}.rs"));
                self.edit_lines(&root, |_, line| {
                    if is_listed(line) {
                        String::new()
                    } else {
                        line.to_owned()
                    }
                });
            }
        }
        self.lost.extend(piece.holds);
    }

    fn edit_lines(&mut self, file: &Path, edit: impl Fn(usize, &str) -> String) {
        if let Some(text) = self.files.get_mut(file) {
            *text = (1..)
                .zip(text.lines())
                .map(|(number, line)| edit(number, line) + "\n")
                .collect();
        }
    }
}

fn target_of(harness: &Path) -> String {
    let folder = harness.iter().nth(1).unwrap_or_default();
    folder.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "harnesses/lib/tests.rs";
    const CODE: &str = "fn run() {\n    let all = watch(list(), fuzz_look!(\"list 1\"));\n    fuzz_look!(\"list 2\", all);\n}\n";

    fn mended(line: usize, sacrifice: Sacrifice) -> String {
        let mut watched = Watched {
            files: Files::from([(FILE.into(), CODE.to_owned())]),
            pieces: vec![Piece {
                file: FILE.into(),
                lines: 1..5,
                replacement: "// Gone.".to_owned(),
                holds: Vec::new(),
            }],
            lost: BTreeSet::new(),
        };
        assert!(watched.mend(&[vec![(FILE.into(), line)]], sacrifice));
        watched.harnesses().map(|(_, text)| text).collect()
    }

    #[test]
    fn an_error_costs_the_look_that_it_points_at() {
        let expected = "fn run() {\n    let all = watch(list(), fuzz_look!(\"list 1\"));\n}\n";
        assert_eq!(mended(3, Sacrifice::Code), expected);
    }

    #[test]
    fn any_other_error_costs_all_looks_or_the_code() {
        let expected = "fn run() {\n    let all = watch(list(), |_| ());\n}\n";
        assert_eq!(mended(1, Sacrifice::AllLooks), expected);
        assert_eq!(mended(1, Sacrifice::Code), "// Gone.\n\n\n\n");
    }
}
