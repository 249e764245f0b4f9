//! The lines with which a replay answers a request.

use super::{Event, Frame, Hook, Kind, Problem, Trick, words};
use std::path::PathBuf;
use std::time::Duration;

/// A request of this length has no input, and asks whether the target notices panics.
pub const SIGHT_REQUEST: u32 = u32::MAX;

/// An answer without `Done`, `OutOfSteps`, `Poisoned` or `Problem` is a rejection.
#[derive(Clone, Debug, PartialEq)]
pub enum AnswerLine {
    /// The `Debug` text of the input's struct.
    Decoded(String),
    Cost {
        cpu_time: Duration,
        peak_kb: u64,
    },
    /// An assertion that the harness keeps, and whether it held each time.
    Assertion {
        text: String,
        held: bool,
    },
    Rejection(Rejection),
    Trace(Trace),
    Shown(Shown),
    /// The kernel does not confine this process, so it may have left the case out.
    Unconfined,
    Done,
    /// The test's own loops went on for too long.
    OutOfSteps,
    /// An earlier input has poisoned a lock.
    Poisoned,
    /// Its frames follow.
    Problem {
        kind: Kind,
        message: String,
        excuse: Option<String>,
    },
    Frame(Frame),
    /// The answer to [`SIGHT_REQUEST`].
    Event(Event),
    /// The process ends after this answer.
    Fatal,
    End,
}

/// Something that led to the rejection of an input.
#[derive(Clone, Debug, PartialEq)]
pub enum Rejection {
    /// A file and line of a harness.
    At(PathBuf, usize),
    Because(String),
}

/// What happens in a list of calls of the public API. A number is a position in that list.
#[derive(Clone, Debug, PartialEq)]
pub enum Trace {
    Starts(usize),
    /// The call is made on the borrowed result of that one.
    Within(usize),
    /// Its next argument from a pool is a result of that call.
    Uses(usize),
    /// It lacks an argument, and is not made.
    Skipped,
    /// It has made a value of the type with this name.
    Made(String),
    Trick(Trick),
    /// It has panicked, and the calls go on.
    Panicked,
    /// The ledger has seen an element misused there.
    Misuses(Hook),
    /// In any case: a check has failed at this site, for a value inside so many containers.
    FailsCheck(String, usize),
}

/// A value of a harness, in words.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    pub site: String,
    /// The position of the latest call of the public API.
    pub call: usize,
    /// For an `Option` or a `Result`, whose contents the texts then are.
    pub variant: String,
    pub debug: Option<String>,
    pub display: Option<String>,
}

impl AnswerLine {
    pub fn write(&self, out: &mut String) {
        *out += &match self {
            AnswerLine::Decoded(text) => words::join(&[&"decoded", text]),
            AnswerLine::Cost { cpu_time, peak_kb } => {
                words::join(&[&"cost", &cpu_time.as_micros(), peak_kb])
            }
            AnswerLine::Assertion { text, held } => words::join(&[&"law", text, held]),
            AnswerLine::Rejection(Rejection::At(file, line)) => {
                words::join(&[&"rejected-at", &file.display(), line])
            }
            AnswerLine::Rejection(Rejection::Because(why)) => {
                words::join(&[&"rejected-because", why])
            }
            AnswerLine::Trace(Trace::Starts(call)) => words::join(&[&"starts", call]),
            AnswerLine::Trace(Trace::Within(call)) => words::join(&[&"within", call]),
            AnswerLine::Trace(Trace::Uses(call)) => words::join(&[&"uses", call]),
            AnswerLine::Trace(Trace::Skipped) => words::join(&[&"skipped"]),
            AnswerLine::Trace(Trace::Made(name)) => words::join(&[&"made", name]),
            AnswerLine::Trace(Trace::Trick(trick)) => {
                words::join(&[&"trick", &trick.hook.name(), &trick.nth, &trick.is_lie])
            }
            AnswerLine::Trace(Trace::Panicked) => words::join(&[&"panicked"]),
            AnswerLine::Trace(Trace::Misuses(hook)) => words::join(&[&"misuses", &hook.name()]),
            AnswerLine::Trace(Trace::FailsCheck(site, depth)) => {
                words::join(&[&"fails-check", site, depth])
            }
            AnswerLine::Shown(shown) => {
                let marked = |text: &Option<String>| {
                    text.as_ref().map_or(String::new(), |own| format!("={own}"))
                };
                let (debug, display) = (marked(&shown.debug), marked(&shown.display));
                words::join(&[
                    &"shown",
                    &shown.site,
                    &shown.call,
                    &shown.variant,
                    &debug,
                    &display,
                ])
            }
            AnswerLine::Unconfined => words::join(&[&"unconfined"]),
            AnswerLine::Done => words::join(&[&"done"]),
            AnswerLine::OutOfSteps => words::join(&[&"out-of-steps"]),
            AnswerLine::Poisoned => words::join(&[&"poisoned"]),
            AnswerLine::Problem {
                kind,
                message,
                excuse,
            } => {
                let excuse = excuse.as_deref().unwrap_or_default();
                words::join(&[&"problem", &kind.name(), message, &excuse])
            }
            AnswerLine::Frame(frame) => words::join(&[
                &"frame",
                &frame.file,
                &frame.line,
                &frame.column,
                &frame.function,
                &frame.public,
            ]),
            AnswerLine::Event(event) => event.line(),
            AnswerLine::Fatal => words::join(&[&"fatal"]),
            AnswerLine::End => words::join(&[&"end"]),
        };
    }

    pub fn read(line: &str) -> Option<AnswerLine> {
        let words = words::split(line);
        Some(match (words[0].as_str(), &words[1..]) {
            ("decoded", [text]) => AnswerLine::Decoded(text.clone()),
            ("cost", [micros, peak_kb]) => AnswerLine::Cost {
                cpu_time: Duration::from_micros(micros.parse().ok()?),
                peak_kb: peak_kb.parse().ok()?,
            },
            ("law", [text, held]) => AnswerLine::Assertion {
                text: text.clone(),
                held: held.parse().ok()?,
            },
            ("rejected-at", [file, line]) => {
                AnswerLine::Rejection(Rejection::At(file.into(), line.parse().ok()?))
            }
            ("rejected-because", [why]) => AnswerLine::Rejection(Rejection::Because(why.clone())),
            ("starts", [call]) => AnswerLine::Trace(Trace::Starts(call.parse().ok()?)),
            ("within", [call]) => AnswerLine::Trace(Trace::Within(call.parse().ok()?)),
            ("uses", [call]) => AnswerLine::Trace(Trace::Uses(call.parse().ok()?)),
            ("skipped", []) => AnswerLine::Trace(Trace::Skipped),
            ("made", [name]) => AnswerLine::Trace(Trace::Made(name.clone())),
            ("trick", [hook, nth, is_lie]) => AnswerLine::Trace(Trace::Trick(Trick {
                hook: Hook::named(hook)?,
                nth: nth.parse().ok()?,
                is_lie: is_lie.parse().ok()?,
            })),
            ("panicked", []) => AnswerLine::Trace(Trace::Panicked),
            ("misuses", [hook]) => AnswerLine::Trace(Trace::Misuses(Hook::named(hook)?)),
            ("fails-check", [site, depth]) => {
                AnswerLine::Trace(Trace::FailsCheck(site.clone(), depth.parse().ok()?))
            }
            ("shown", [site, call, variant, debug, display]) => AnswerLine::Shown(Shown {
                site: site.clone(),
                call: call.parse().ok()?,
                variant: variant.clone(),
                debug: debug.strip_prefix('=').map(str::to_owned),
                display: display.strip_prefix('=').map(str::to_owned),
            }),
            ("unconfined", []) => AnswerLine::Unconfined,
            ("done", []) => AnswerLine::Done,
            ("out-of-steps", []) => AnswerLine::OutOfSteps,
            ("poisoned", []) => AnswerLine::Poisoned,
            ("problem", [kind, message, excuse]) => AnswerLine::Problem {
                kind: Kind::named(kind)?,
                message: message.clone(),
                excuse: (!excuse.is_empty()).then(|| excuse.clone()),
            },
            ("frame", [file, line, column, function, public]) => AnswerLine::Frame(Frame {
                file: file.clone(),
                line: line.parse().ok()?,
                column: column.parse().ok()?,
                function: function.clone(),
                public: public.parse().ok()?,
            }),
            ("fatal", []) => AnswerLine::Fatal,
            ("end", []) => AnswerLine::End,
            _ => AnswerLine::Event(Event::read(line)?),
        })
    }
}

/// A fuzzing target writes a problem in the same lines, to a file or to stderr.
impl Problem {
    pub fn write(&self, out: &mut String) {
        let heading = AnswerLine::Problem {
            kind: self.kind,
            message: self.message.clone(),
            excuse: self.excuse.clone(),
        };
        heading.write(out);
        for frame in &self.frames {
            AnswerLine::Frame(frame.clone()).write(out);
        }
    }

    /// Finds the first problem in a text that may have other lines.
    pub fn read(text: &str) -> Option<Problem> {
        let lines: Vec<AnswerLine> = text.lines().filter_map(AnswerLine::read).collect();
        Problem::first_among(&lines)
    }

    pub fn first_among(lines: &[AnswerLine]) -> Option<Problem> {
        let mut lines = lines.iter();
        let mut problem = lines.find_map(|line| match line {
            AnswerLine::Problem {
                kind,
                message,
                excuse,
            } => Some(Problem {
                excuse: excuse.clone(),
                ..Problem::new(*kind, message)
            }),
            _ => None,
        })?;
        while let Some(AnswerLine::Frame(frame)) = lines.next() {
            problem.frames.push(frame.clone());
        }
        Some(problem)
    }
}

#[cfg(test)]
mod tests {
    use super::super::Warning;
    use super::*;

    const AWKWARD: &str = "a\ttab, a\r\nbreak and %09";

    #[test]
    fn each_line_reads_back() {
        let lines = [
            AnswerLine::Decoded(AWKWARD.into()),
            AnswerLine::Cost {
                cpu_time: Duration::from_micros(12),
                peak_kb: 34,
            },
            AnswerLine::Assertion {
                text: AWKWARD.into(),
                held: false,
            },
            AnswerLine::Rejection(Rejection::At("a b.rs".into(), 7)),
            AnswerLine::Rejection(Rejection::Because(AWKWARD.into())),
            AnswerLine::Trace(Trace::Trick(Trick {
                hook: Hook::Read,
                nth: 2,
                is_lie: true,
            })),
            AnswerLine::Trace(Trace::Misuses(Hook::Clone)),
            AnswerLine::Trace(Trace::FailsCheck("push 2".into(), 1)),
            AnswerLine::Shown(Shown {
                site: "parse 1".into(),
                call: 3,
                variant: "Ok".into(),
                debug: Some(String::new()),
                display: None,
            }),
            AnswerLine::Unconfined,
            AnswerLine::Done,
            AnswerLine::OutOfSteps,
            AnswerLine::Poisoned,
            AnswerLine::Event(Event::Blind(AWKWARD.into())),
            AnswerLine::Event(Event::Runs(5)),
            AnswerLine::Event(Event::Warns(Warning::Unconfined(AWKWARD.into()))),
            AnswerLine::Event(Event::Warns(Warning::InputNotRun(AWKWARD.into()))),
            AnswerLine::Fatal,
            AnswerLine::End,
        ];
        let mut text = String::new();
        for line in &lines {
            line.write(&mut text);
        }
        let read: Vec<_> = text.lines().filter_map(AnswerLine::read).collect();
        assert_eq!(read, lines);
    }

    #[test]
    fn a_stored_problem_keeps_its_format() {
        let stored = "problem\tpanic\ttoo%0abig\t\nframe\tsrc/lib.rs\t3\t9\tparse\ttrue\n";
        let problem = Problem::read(&format!("noise\n{stored}more noise\n")).unwrap();
        assert_eq!(problem.message, "too\nbig");
        assert_eq!(problem.excuse, None);
        let mut written = String::new();
        problem.write(&mut written);
        assert_eq!(written, stored);
    }
}
