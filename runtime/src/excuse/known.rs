//! Problems that the user has accepted, or that a test has too.

use crate::report::Problem;

/// A problem that is no reason to stop. It names no line, so edits do not outdate it.
/// An empty part fits anything.
pub struct Known {
    pub file: &'static str,
    pub function: &'static str,
    /// A part of the message.
    pub message: &'static str,
    /// The functions that the test goes through. A call of any other is another matter.
    pub ways_in: &'static [&'static str],
    pub because: &'static str,
}

pub fn known(all: &[Known], problem: &Problem) -> Option<String> {
    let fits = |wanted: &str, actual: &str| wanted.is_empty() || wanted == actual;
    let applies = |known: &&Known| {
        // With `#[track_caller]` an optimised build can put the caller first.
        let mut innermost = problem.frames.iter().take(2);
        let is_there = (known.file.is_empty() && known.function.is_empty())
            || problem.kind.is_wrong_answer()
            || innermost.any(|frame| {
                fits(known.file, &frame.file) && fits(known.function, &frame.function)
            });
        let entry = problem.frames.last().filter(|_| !known.ways_in.is_empty());
        let is_same_way = entry.is_none_or(|own| known.ways_in.contains(&&*own.function));
        is_there && is_same_way && problem.message.contains(known.message)
    };
    all.iter()
        .find(applies)
        .map(|known| known.because.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Frame, Kind};

    fn is_known(functions: &[&str]) -> bool {
        let all = [Known {
            file: "",
            function: "overfull",
            message: "full",
            ways_in: &["overfull", "extend"],
            because: "expected",
        }];
        let frame = |name: &&str| Frame {
            function: (*name).to_owned(),
            ..Frame::default()
        };
        let mut problem = Problem::new(Kind::Panic, "full");
        problem.frames = functions.iter().map(frame).collect();
        known(&all, &problem).is_some()
    }

    #[test]
    fn a_known_panic_is_recognised_behind_the_caller_that_it_tracks() {
        assert!(is_known(&["extend", "overfull"]));
        assert!(!is_known(&["extend"]));
    }

    #[test]
    fn another_way_to_the_place_is_not_known() {
        assert!(is_known(&["overfull", "extend"]));
        assert!(!is_known(&["overfull", "extend", "parse"]));
    }
}
