//! What the message of a problem tells.

/// Starts the message for a write inside the scratch folder, in a case whose test has none.
pub const UNEXPECTED_WRITE: &str = "tried to write a file";
/// Starts the message for a check, before its name.
pub const CHECK_FAILS: &str = "the check ";
/// How a check has failed, if it has not panicked.
pub const RETURNS_FALSE: &str = "it returns false";
pub const RETURNS_ERROR: &str = "it returns Err";
/// Stands for a payload that is not text, as `panic_any` allows.
pub const NO_MESSAGE: &str = "a panic with a value that is not text";

/// The sort of a panic, as far as its message tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Overflow,
    ZeroDivisor,
    Index,
    Unwrap,
    Unreachable,
    /// The message is the package's own.
    Deliberate,
}

impl Cause {
    pub fn of(message: &str) -> Cause {
        const PREFIXES: &[(&str, Cause)] = &[
            ("attempt to divide by zero", Cause::ZeroDivisor),
            (
                "attempt to calculate the remainder with a divisor",
                Cause::ZeroDivisor,
            ),
            ("capacity overflow", Cause::Overflow),
            ("overflow when ", Cause::Overflow),
            ("overflow in Duration", Cause::Overflow),
            ("index out of bounds: the len", Cause::Index),
            ("range start index", Cause::Index),
            ("range end index", Cause::Index),
            ("slice index starts at", Cause::Index),
            ("attempted to index ", Cause::Index),
            ("byte index ", Cause::Index),
            ("start byte index ", Cause::Index),
            ("end byte index ", Cause::Index),
            ("begin <= end (", Cause::Index),
            ("begin > end (", Cause::Index),
            ("mid > len", Cause::Index),
            ("copy_from_slice: ", Cause::Index),
            ("removal index (is", Cause::Index),
            ("swap_remove index (is", Cause::Index),
            ("insertion index (is", Cause::Index),
            // `borrow` unwraps what `try_borrow` gives.
            ("RefCell already ", Cause::Unwrap),
            ("already borrowed", Cause::Unwrap),
            ("already mutably borrowed", Cause::Unwrap),
            ("called `Option::unwrap", Cause::Unwrap),
            ("called `Result::unwrap", Cause::Unwrap),
            (
                "internal error: entered unreachable code",
                Cause::Unreachable,
            ),
        ];
        let known = PREFIXES
            .iter()
            .find(|(prefix, _)| message.starts_with(prefix));
        match known {
            Some((_, cause)) => *cause,
            None if message.starts_with("attempt to ") && message.ends_with(" with overflow") => {
                Cause::Overflow
            }
            None => Cause::Deliberate,
        }
    }
}

/// Whether a collection was asked to hold more than memory can.
pub fn is_capacity_overflow(message: &str) -> bool {
    message.ends_with("capacity overflow")
}

/// Whether it is from one of the checks for undefined behaviour that come with debug assertions.
pub fn is_undefined(message: &str) -> bool {
    const CHECKS: &[&str] = &[
        "unsafe precondition(s) violated",
        "misaligned pointer dereference",
        "null pointer dereference occurred",
        "trying to construct an enum from an invalid value",
        "attempted to leave type ",
        "attempted to zero-initialize type ",
        "attempted to instantiate uninhabited type ",
    ];
    CHECKS.iter().any(|start| message.starts_with(start))
}

/// The start of a message, before anything that an input could have put there.
pub fn stem(message: &str) -> &str {
    let line = message.lines().next().unwrap_or_default();
    if line.starts_with("assertion failed: ") {
        return line;
    }
    let line = line.split(": ").next().unwrap_or(line);
    let varies = |c: char| c.is_ascii_digit() || matches!(c, '"' | '\'');
    line[..line.find(varies).unwrap_or(line.len())].trim_end_matches([' ', '-'])
}

#[cfg(test)]
mod tests {
    use super::stem;

    #[test]
    fn a_stem_ends_where_the_input_may_start() {
        assert_eq!(stem("choice -250 is unknown"), "choice");
        assert_eq!(
            stem("called `Result::unwrap()` on an `Err` value: Full"),
            "called `Result::unwrap()` on an `Err` value"
        );
        assert_eq!(
            stem("Duration::days out of bounds"),
            "Duration::days out of bounds"
        );
    }
}
