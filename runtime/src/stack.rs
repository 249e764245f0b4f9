//! The call stack, in terms of the package's sources.

use crate::report::Frame;
use crate::settings::Settings;
use crate::sources::{Function, Owner, Sources};
use std::backtrace::Backtrace;

/// Deep recursion repeats itself, so this much of each end of a backtrace says enough.
const LINES_READ: usize = 1024;
const SUM_FILE: &str = "iter/traits/accum.rs";

/// The package's frames above the innermost test code.
#[derive(Default)]
pub struct Stack {
    pub frames: Vec<Frame>,
    /// The functions that they are in, innermost first. A closure counts as part of its function.
    pub functions: Vec<&'static Function>,
    /// The panic names a line of the package, and not one of std or a dependency.
    pub is_raised_by_package: bool,
    /// `resume_unwind` is among the frames.
    pub is_resumed: bool,
    /// The test has called `sum` or `product` on an iterator of the package's, and std is adding.
    pub is_in_tests_sum: bool,
    /// It waits for a `Mutex` or an `RwLock`.
    pub is_locking: bool,
    /// How many frames of test code there are.
    pub test_depth: usize,
    /// It has over a thousand frames, of whatever crate.
    pub is_very_deep: bool,
    /// False where the build has no debug information.
    has_lines: bool,
}

/// Which frames are read.
#[derive(PartialEq)]
enum Start {
    Innermost,
    InPackage,
}

impl Stack {
    /// Whether the test got here without going through the package.
    pub fn is_the_tests_own(&self) -> bool {
        self.frames.is_empty() && self.has_lines
    }

    /// The function that the test called.
    pub fn entry(&self) -> Option<&'static Function> {
        self.functions.last().copied()
    }

    /// Adds a frame that the optimiser has lost.
    pub fn add_innermost(&mut self, frame: Frame, function: Option<&'static Function>) {
        self.frames.insert(0, frame);
        self.functions.splice(0..0, function);
        self.functions.dedup_by(|a, b| std::ptr::eq(*a, *b));
    }

    pub fn capture(sources: &Sources) -> Stack {
        if cfg!(feature = "replay") && Settings::current().skips_stacks {
            return Stack {
                has_lines: true,
                ..Stack::default()
            };
        }
        Stack::read(&Backtrace::force_capture(), sources, Start::Innermost)
    }

    /// Also from inside a closure of the harness's that the package has called.
    pub fn of_callback(backtrace: &Backtrace, sources: &Sources) -> Stack {
        Stack::read(backtrace, sources, Start::InPackage)
    }

    fn read(backtrace: &Backtrace, sources: &Sources, start: Start) -> Stack {
        // The alternate form keeps paths absolute.
        Stack::parse(&format!("{backtrace:#}"), sources, start)
    }

    fn parse(text: &str, sources: &Sources, start: Start) -> Stack {
        let mut stack = Stack {
            is_resumed: text.contains("::resume_unwind"),
            is_locking: text.contains("_contended"),
            ..Stack::default()
        };
        let mut lines: Vec<&str> = text.lines().chain([""]).collect();
        // A hook of the package's may have called ours, and is not where the panic is.
        let hooks = lines
            .iter()
            .take(LINES_READ)
            .position(|line| line.contains("panic_with_hook"));
        lines.drain(..hooks.unwrap_or(0));
        stack.is_very_deep = lines.len() > 2 * LINES_READ;
        if stack.is_very_deep {
            lines.splice(LINES_READ..lines.len() - LINES_READ, [""]);
        }
        stack.has_lines = lines.iter().any(|line| place(line).is_some());
        // How many of the package's frames are inside each frame of std's `Sum` and `Product`.
        let mut sums = Vec::new();
        // The file outside std that the frames read so far were entered through.
        let mut callee = "";
        for pair in lines.windows(2).filter(|pair| place(pair[0]).is_none()) {
            let owner = match place(pair[1]) {
                Some((path, line, column)) if line > 0 => sources.owner(path, line, column),
                // The optimiser drops the line where it merges two calls.
                _ => sources.owner_of_symbol(pair[0]),
            };
            match owner {
                Owner::Test if start == Start::InPackage && stack.frames.is_empty() => {}
                Owner::Test => stack.test_depth += 1,
                _ if stack.test_depth > 0 => {}
                // The package cannot name that crate, so the test has passed its code in.
                Owner::Package(..)
                    if start == Start::Innermost
                        && stack.frames.is_empty()
                        && sources.is_of_test_dependency(callee) =>
                {
                    stack.test_depth += 1;
                }
                Owner::Package(frame, function) => {
                    stack.functions.extend(function);
                    stack.frames.push(frame);
                }
                Owner::Other if pair[1].contains(SUM_FILE) => sums.push(stack.frames.len()),
                Owner::Other => {
                    let path = place(pair[1]).map(|(path, ..)| path);
                    callee = path
                        .filter(|own| !own.starts_with("/rustc/"))
                        .unwrap_or(callee);
                }
            }
        }
        // A sum of the package's own would have a second frame inside: the one that starts it.
        stack.is_in_tests_sum = matches!(sums[..], [0, outer] if outer == stack.frames.len());
        stack.functions.dedup_by(|a, b| std::ptr::eq(*a, *b));
        stack
    }
}

/// Reads `at path:line:column`, where the column may be missing.
fn place(text: &str) -> Option<(&str, u32, u32)> {
    let (rest, last) = text.trim_start().strip_prefix("at ")?.rsplit_once(':')?;
    let last = last.parse().ok()?;
    let with_column = rest
        .rsplit_once(':')
        .and_then(|(path, line)| Some((path, line.parse().ok()?, last)));
    Some(with_column.unwrap_or((rest, last, 0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources::Folder;

    const SOURCES: Sources = Sources {
        package_dir: "/p",
        env: &[],
        files: &[],
        folders: &[Folder {
            compiled_path: "/p/src",
            path: Some("src"),
        }],
        package_names: &["p"],
        test_dependencies: &["tracker"],
        canaries: [|| {}; 2],
        words: &[],
        test_words: &[],
        numbers: &[],
    };

    /// The folders are innermost first.
    fn is_the_tests_own(folders: &[&str]) -> bool {
        let frame = |folder| format!("0: f\n  at {folder}/src/lib.rs:1:1\n");
        let text: String = folders.iter().map(frame).collect();
        Stack::parse(&text, &SOURCES, Start::Innermost).is_the_tests_own()
    }

    #[test]
    fn code_of_a_test_dependency_that_the_package_calls_is_the_tests() {
        assert!(is_the_tests_own(&["/r/tracker-0.1.3", "/rustc/0", "/p"]));
        assert!(!is_the_tests_own(&[
            "/r/tracker-0.1.3",
            "/r/other-1.0.0",
            "/p"
        ]));
        assert!(!is_the_tests_own(&["/r/tracker-core-0.1.3", "/p"]));
        assert!(!is_the_tests_own(&["/p", "/r/tracker-0.1.3"]));
    }
}
