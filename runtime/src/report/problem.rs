//! What went wrong in the package, and where.

/// A line of the package's own, non-test source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: String,
    pub public: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Panic,
    /// A kept assertion did not hold.
    Assertion,
    /// An attempt to write outside the scratch folder, open a socket or start a program.
    Effect,
    StackOverflow,
    Hang,
    Memory,
    /// An abort or a fatal signal.
    Abort,
    Sanitizer,
    /// Far more time or memory for its size than the seeds take.
    Cost,
    /// The ledger of awkward elements, or a check of std's, has seen undefined behaviour.
    Unsound,
    /// A contract of one of std's traits, or a convention, does not hold.
    Law,
    /// A check of the user's has failed.
    Check,
    /// Another revision behaves otherwise.
    Changed,
}

impl Kind {
    const NAMES: [(Kind, &str); 13] = [
        (Kind::Panic, "panic"),
        (Kind::Assertion, "assertion"),
        (Kind::Effect, "effect"),
        (Kind::StackOverflow, "stack-overflow"),
        (Kind::Hang, "hang"),
        (Kind::Memory, "memory"),
        (Kind::Abort, "abort"),
        (Kind::Sanitizer, "sanitizer"),
        (Kind::Cost, "cost"),
        (Kind::Unsound, "unsound"),
        (Kind::Law, "law"),
        (Kind::Check, "check"),
        (Kind::Changed, "changed"),
    ];

    pub fn is_undefined_behaviour(self) -> bool {
        matches!(self, Kind::Sanitizer | Kind::Unsound)
    }

    /// Nothing has panicked, so there are no frames, and the message tells one from another.
    pub fn is_wrong_answer(self) -> bool {
        matches!(
            self,
            Kind::Assertion | Kind::Law | Kind::Check | Kind::Changed
        )
    }

    pub fn name(self) -> &'static str {
        Kind::NAMES[self as usize].1
    }

    pub fn named(name: &str) -> Option<Kind> {
        Kind::NAMES
            .iter()
            .find(|(_, known)| *known == name)
            .map(|(kind, _)| *kind)
    }
}

/// Something that went wrong in the package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub kind: Kind,
    pub message: String,
    /// Innermost first. The last is the function that the test called.
    pub frames: Vec<Frame>,
    /// Why this is no reason to stop, if it is not.
    pub excuse: Option<String>,
}

impl Problem {
    /// One without a place or an excuse.
    pub fn new(kind: Kind, message: impl Into<String>) -> Problem {
        Problem {
            kind,
            message: message.into(),
            frames: Vec::new(),
            excuse: None,
        }
    }

    pub fn has_excuse(&self, start: &str) -> bool {
        self.excuse
            .as_ref()
            .is_some_and(|own| own.starts_with(start))
    }

    /// Says in the message where something happened, if that was in the package. The first such
    /// place becomes the problem's own.
    pub fn add_place(&mut self, event: &str, frames: Vec<Frame>) {
        let Some(frame) = frames.first() else { return };
        self.message += &format!("\n{event} at {}:{}", frame.file, frame.line);
        if !frame.function.is_empty() {
            self.message += &format!(", in `{}`", frame.function);
        }
        if self.frames.is_empty() {
            self.frames = frames;
        }
    }
}
