//! Status goes to stderr in cargo's style, and data to stdout.

use anstyle::{AnsiColor, Style};
use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Verbosity {
    Quiet,
    #[default]
    Normal,
    Verbose,
}

static VERBOSITY: OnceLock<Verbosity> = OnceLock::new();

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn set_verbosity(verbosity: Verbosity) {
    VERBOSITY.get_or_init(|| verbosity);
}

pub fn verbosity() -> Verbosity {
    VERBOSITY.get().copied().unwrap_or_default()
}

/// A line for people, unless they asked for quiet. A closed pipe is no reason to stop working.
pub fn line(text: impl Display) {
    if verbosity() > Verbosity::Quiet {
        let _ = writeln!(anstream::stderr(), "{text}");
    }
}

pub fn status(verb: &str, text: impl Display) {
    line(format_args!("{GOOD}{verb:>12}{GOOD:#} {text}"));
}

pub fn detail(verb: &str, text: impl Display) {
    if verbosity() == Verbosity::Verbose {
        status(verb, text);
    }
}

pub fn warn(text: impl Display) {
    line(format_args!("{DOUBTFUL}warning{DOUBTFUL:#}: {text}"));
}

pub fn error(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{BAD}error{BAD:#}: {text}");
}

pub fn data(text: impl Display) {
    let _ = writeln!(anstream::stdout(), "{text}");
}

/// `3 tests`, `1 test`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Text that a test or the fuzzer made, with nothing left in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    let is_hidden = |c: char| c.is_control() || (!c.is_ascii() && !is_shown_by_debug(c));
    text.chars()
        .map(|c| if is_hidden(c) && c != '\n' { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// std knows which characters have no glyph, such as those that reverse the direction of text.
fn is_shown_by_debug(c: char) -> bool {
    // Only at the start of a string would it escape an accent.
    format!(" {c}").escape_debug().count() == 2
}
