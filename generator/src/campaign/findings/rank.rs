//! How much a problem should worry the maintainer, and why.

use crate::model::config::ACCEPTED;
use crate::model::finding::Rank;
use crate::model::shared::report::{Cause, HARNESS, Kind, NO_MESSAGE, Problem};

/// What a rank depends on, besides the problem itself.
#[derive(Default)]
pub struct Circumstances<'a> {
    /// The source line of the innermost frame.
    pub code: &'a str,
    /// The function or type that gets the input, if users cannot reach it.
    pub private_entry: Option<&'a str>,
    /// A public function that was called, and that the docs leave out.
    pub hidden_call: Option<&'a str>,
    /// The case has `unsafe` code of the test's.
    pub has_unsafe: bool,
    /// The check that failed is the whole of a property test.
    pub is_property: bool,
    /// The law or check that failed is neither a contract nor the user's own, and is only assumed.
    pub is_assumed: bool,
}

pub struct Ranking {
    pub rank: Rank,
    pub why: String,
    /// The message is std's or a dependency's, so no input changes how it starts.
    pub has_foreign_message: bool,
    /// It is a `panic!` or `assert!` of the package's.
    pub is_deliberate: bool,
}

/// What the package did that made it panic.
#[derive(Clone, Copy, PartialEq)]
enum Panic {
    Overflow,
    ZeroDivisor,
    Index,
    Unwrap,
    Unreachable,
    Expect,
    Deliberate,
    InCallee,
}

/// The most severe rank that a problem can have. What its input needs may lower that.
pub fn rank(problem: &Problem, circumstances: &Circumstances) -> Ranking {
    if let Some(excuse) = excuse(problem) {
        return Ranking {
            rank: Rank::Expected,
            why: excuse.to_owned(),
            has_foreign_message: false,
            is_deliberate: false,
        };
    }
    let panic = Panic::of(problem, circumstances.code);
    let (rank, why) = match problem.kind {
        Kind::Panic => panic.rank(),
        Kind::Assertion if circumstances.is_property => {
            (Rank::Suspect, "the property does not hold for this input")
        }
        Kind::Assertion => (
            Rank::Suspect,
            "the test's assertion holds for nearby inputs, but not for this one",
        ),
        Kind::Law if circumstances.is_assumed => (
            Rank::Suspect,
            "no trait promises this, but it holds for the tests' own values",
        ),
        Kind::Law => (Rank::Bug, "std's docs require this of every impl"),
        Kind::Check if circumstances.is_assumed => (
            Rank::Suspect,
            "the tests call this method, and it is named like an invariant",
        ),
        Kind::Check => (Rank::Bug, "it is one of your own checks"),
        Kind::Changed => (Rank::Suspect, "each revision does the same every time"),
        Kind::Hang => (Rank::Bug, "a few bytes keep the call from ending"),
        Kind::Memory => (Rank::Bug, "a few bytes make it allocate gigabytes"),
        Kind::Cost => (
            Rank::Suspect,
            "the cost may grow faster than the input does",
        ),
        Kind::Effect => (
            Rank::Bug,
            "the test that it comes from does nothing of the sort",
        ),
        Kind::StackOverflow => (Rank::Bug, "the input decides how deep it recurses"),
        Kind::Abort => (Rank::Bug, "it takes the whole process down"),
        Kind::Sanitizer | Kind::Unsound if circumstances.has_unsafe => (
            Rank::Suspect,
            "this is undefined behaviour, but the test's own `unsafe` may be to blame",
        ),
        Kind::Sanitizer | Kind::Unsound => {
            (Rank::Bug, "this is undefined behaviour from safe code")
        }
    };
    let is_in_callee = problem.kind == Kind::Panic && panic == Panic::InCallee;
    let has_foreign_message = is_in_callee || Cause::of(&problem.message) != Cause::Deliberate;
    let private = circumstances.private_entry.map(|private| {
        format!("`{private}` is private, and the package may never give it these values")
    });
    let hidden = circumstances
        .hidden_call
        .map(|hidden| format!("`{hidden}` is hidden from the docs"));
    let (rank, why) = match private.or(hidden) {
        Some(doubt) => (Rank::Suspect, format!("{why}; but {doubt}")),
        None => (rank, why.to_owned()),
    };
    Ranking {
        rank,
        why,
        has_foreign_message,
        is_deliberate: problem.kind == Kind::Panic && panic == Panic::Deliberate,
    }
}

/// Why the problem is no fault of the package.
fn excuse(problem: &Problem) -> Option<&str> {
    // A target accepts by less than the settings say: it does not know the text of the line.
    problem
        .excuse
        .as_deref()
        .filter(|_| !problem.has_excuse(ACCEPTED))
}

/// Whether the test's own code is the cause, as when it collects an endless iterator.
pub fn is_of_harness(problem: &Problem) -> bool {
    problem.has_excuse(HARNESS) || (problem.kind == Kind::Memory && problem.frames.is_empty())
}

impl Panic {
    fn of(problem: &Problem, code: &str) -> Panic {
        let is_explicit =
            invokes_macro(code) || code.contains("panic_any(") || problem.message == NO_MESSAGE;
        match Cause::of(&problem.message) {
            Cause::Overflow => Panic::Overflow,
            Cause::ZeroDivisor => Panic::ZeroDivisor,
            Cause::Index => Panic::Index,
            Cause::Unwrap if problem.message.contains(" borrowed") => Panic::InCallee,
            Cause::Unwrap => Panic::Unwrap,
            Cause::Unreachable => Panic::Unreachable,
            Cause::Deliberate if code.contains(".expect(") || code.contains("expect_err(") => {
                Panic::Expect
            }
            Cause::Deliberate if is_explicit => Panic::Deliberate,
            Cause::Deliberate => Panic::InCallee,
        }
    }

    fn rank(self) -> (Rank, &'static str) {
        match self {
            Panic::Overflow => (Rank::Bug, "arithmetic overflows"),
            Panic::ZeroDivisor => (Rank::Bug, "a divisor is not checked"),
            Panic::Index => (Rank::Bug, "an index is not checked"),
            Panic::Unwrap => (Rank::Bug, "an `unwrap` fails"),
            Panic::Unreachable => (Rank::Bug, "code that is marked unreachable is reached"),
            Panic::Expect => (Rank::Bug, "an `expect` fails"),
            Panic::Deliberate => (
                Rank::Bug,
                "text or bytes make it panic, and the function that was called does not document that",
            ),
            Panic::InCallee => (
                Rank::Bug,
                "it passes std or a dependency a value that makes that panic",
            ),
        }
    }
}

fn invokes_macro(code: &str) -> bool {
    code.match_indices('!').any(|(at, _)| {
        code[..at].ends_with(char::is_alphanumeric) && code[at + 1..].starts_with(['(', '[', '{'])
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::shared::report::Frame;

    fn problem(kind: Kind, function: &str, message: &str) -> Problem {
        let frame = Frame {
            function: function.to_owned(),
            ..Frame::default()
        };
        Problem {
            kind,
            message: message.to_owned(),
            frames: vec![frame],
            excuse: None,
        }
    }

    fn of_panic(function: &str, code: &str, message: &str) -> Ranking {
        let circumstances = Circumstances {
            code,
            ..Circumstances::default()
        };
        rank(&problem(Kind::Panic, function, message), &circumstances)
    }

    fn plainly(problem: &Problem) -> Ranking {
        rank(problem, &Circumstances::default())
    }

    #[test]
    fn a_panic_that_nobody_wrote_is_a_bug() {
        for (message, why) in [
            ("attempt to add with overflow", "arithmetic overflows"),
            ("attempt to divide by zero", "a divisor is not checked"),
            (
                "index out of bounds: the len is 0",
                "an index is not checked",
            ),
            (
                "RefCell already borrowed",
                "it passes std or a dependency a value that makes that panic",
            ),
            (
                "called `Option::unwrap()` on a `None` value",
                "an `unwrap` fails",
            ),
        ] {
            let ranking = of_panic("parse", "assert!(check(text));", message);
            assert_eq!(ranking.rank, Rank::Bug);
            assert_eq!(ranking.why, why);
            assert!(ranking.has_foreign_message);
        }
    }

    #[test]
    fn the_line_tells_whose_message_it_is() {
        for (code, is_deliberate, is_foreign) in [
            ("assert!(size > 0, \"no size\");", true, false),
            ("size.expect(\"no size\")", false, false),
            ("bytes.chunks(size)", false, true),
            ("if !(a || b) { bytes.chunks(size) }", false, true),
        ] {
            let ranking = of_panic("split", code, "no size");
            assert_eq!(ranking.is_deliberate, is_deliberate, "{code}");
            assert_eq!(ranking.has_foreign_message, is_foreign, "{code}");
        }
    }

    #[test]
    fn a_private_entry_lowers_a_bug() {
        let circumstances = Circumstances {
            private_entry: Some("descend"),
            ..Circumstances::default()
        };
        let overflow = problem(Kind::StackOverflow, "descend", "");
        assert_eq!(plainly(&overflow).rank, Rank::Bug);
        let ranking = rank(&overflow, &circumstances);
        assert_eq!(ranking.rank, Rank::Suspect);
        assert!(ranking.why.contains("`descend` is private"));
    }

    #[test]
    fn an_excuse_holds_unless_it_is_for_the_settings_to_give() {
        let mut abort = problem(Kind::Abort, "parse", "");
        abort.excuse = Some("it is documented".to_owned());
        assert_eq!(plainly(&abort).rank, Rank::Expected);
        abort.excuse = Some(format!("{ACCEPTED}: known"));
        assert_eq!(plainly(&abort).rank, Rank::Bug);
    }

    #[test]
    fn memory_that_the_test_allocates_is_no_finding() {
        let mut allocation = problem(Kind::Memory, "reserve", "");
        assert!(!is_of_harness(&allocation));
        allocation.frames.clear();
        assert!(is_of_harness(&allocation));
    }
}
