//! Which findings one fix would mend, as far as their places and messages tell.

use super::finding::Finding;
use super::shared::report::{Cause, Kind, stem};

/// Functions of one name that are further apart belong to different types.
const LONGEST_FUNCTION: u32 = 80;
/// The length of the two lines with which a change shows short values.
const SHORT_VALUES: usize = 40;

/// Gives each finding the least id among those that share its cause.
pub fn assign(findings: &mut [Finding]) {
    let mut causes: Vec<String> = findings.iter().map(|own| own.id.clone()).collect();
    for later in 0..findings.len() {
        for earlier in 0..later {
            if causes[earlier] != causes[later] && are_related(&findings[earlier], &findings[later])
            {
                let mut both = [causes[earlier].clone(), causes[later].clone()];
                both.sort();
                let [kept, merged] = both;
                for cause in causes.iter_mut().filter(|cause| **cause == merged) {
                    cause.clone_from(&kept);
                }
            }
        }
    }
    for (finding, cause) in findings.iter_mut().zip(causes) {
        finding.cause = cause;
    }
}

fn are_related(a: &Finding, b: &Finding) -> bool {
    if a.kind == Kind::Changed
        && b.kind == Kind::Changed
        && a.rank == b.rank
        && shows_same_values(a, b)
    {
        return true;
    }
    if (a.rank, a.fixed, &a.file) != (b.rank, b.fixed, &b.file) {
        return false;
    }
    let is_one_function = !a.function.is_empty()
        && a.function == b.function
        && a.line.abs_diff(b.line) < LONGEST_FUNCTION;
    match (a.kind, b.kind) {
        (Kind::Panic, Kind::Panic) => {
            let cuts_a_character = |own: &Finding| own.message.contains("is not a char boundary");
            let is_same_message = stem(&a.message) == stem(&b.message);
            let sort = Cause::of(first_line(a));
            let is_same_sort =
                sort == Cause::of(first_line(b)) && (sort != Cause::Deliberate || is_same_message);
            (cuts_a_character(a) && cuts_a_character(b))
                || (is_one_function && is_same_sort)
                || (is_same_message && pattern(&a.code) == pattern(&b.code))
        }
        // Where a cycle of calls is cut is a matter of chance.
        (Kind::StackOverflow, Kind::StackOverflow) => true,
        (one, other) if one.is_undefined_behaviour() => {
            other.is_undefined_behaviour() && is_one_function
        }
        (one, other) => one == other && is_one_function,
    }
}

/// Short values, such as `true` and `false`, are the same by chance.
fn shows_same_values(a: &Finding, b: &Finding) -> bool {
    let [a, b] = [a, b].map(|own| own.message.split_once('\n').unwrap_or_default().1);
    a == b && a.len() > SHORT_VALUES
}

fn first_line(finding: &Finding) -> &str {
    finding.message.lines().next().unwrap_or_default()
}

/// A line without its numbers and constants, which is all that copies of it differ in.
fn pattern(code: &str) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = code.trim().split_inclusive(|c| !is_in_word(c));
    let blanked = pieces.map(|piece| {
        let is_constant =
            piece.starts_with(|c: char| c.is_ascii_digit()) || !piece.contains(char::is_lowercase);
        if is_constant {
            piece.trim_start_matches(is_in_word)
        } else {
            piece
        }
    });
    blanked.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OVERFLOW: &str = "attempt to multiply with overflow";
    const INDEX: &str = "index out of bounds: the len is 0";

    /// Each is a function, the text of its line and a message. Its id is its position.
    fn causes(all: &[(&str, &str, &str)]) -> Vec<String> {
        let stored = include_str!("../../tests/fixtures/released/fuzz/findings/039bfd.json");
        let finding = |(id, &(function, code, message)): (usize, &(&str, &str, &str))| Finding {
            id: id.to_string(),
            function: function.to_owned(),
            code: code.to_owned(),
            message: message.to_owned(),
            ..serde_json::from_str(stored).unwrap()
        };
        let mut findings: Vec<Finding> = all.iter().enumerate().map(finding).collect();
        assign(&mut findings);
        findings.into_iter().map(|own| own.cause).collect()
    }

    #[test]
    fn copies_of_a_line_have_one_cause() {
        let all = [
            ("kb", "size * KB", OVERFLOW),
            ("mib", "size * MIB", OVERFLOW),
            ("area", "width * height", OVERFLOW),
        ];
        assert_eq!(causes(&all), ["0", "0", "2"]);
    }

    #[test]
    fn one_function_has_a_cause_for_each_sort_of_panic() {
        let all = [
            ("header", "bytes[0]", INDEX),
            ("header", "length * 4", OVERFLOW),
            ("header", "&bytes[4..8]", "range end index 8 out of range"),
        ];
        assert_eq!(causes(&all), ["0", "1", "0"]);
    }

    #[test]
    fn slicing_text_by_bytes_is_one_cause_in_a_file() {
        let all = [
            (
                "date",
                "&text[..4]",
                "end byte index 4 is not a char boundary",
            ),
            (
                "time",
                "&rest[2..]",
                "start byte index 2 is not a char boundary",
            ),
        ];
        assert_eq!(causes(&all), ["0", "0"]);
    }
}
