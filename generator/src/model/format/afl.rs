//! Dictionaries as AFL and libFuzzer read them: a quoted word on each line, perhaps after a name.

use anyhow::{Context, Result, bail, ensure};

pub fn words(text: &str, file: &str) -> Result<Vec<Vec<u8>>> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let words = (1..)
        .zip(lines)
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let read = |(number, line)| word(line).with_context(|| format!("{file}:{number} is not valid"));
    let words: Vec<_> = words.map(read).collect::<Result<_>>()?;
    ensure!(!words.is_empty(), "{file} has no word");
    Ok(words)
}

fn word(line: &str) -> Result<Vec<u8>> {
    let quoted = line
        .split_once('"')
        .and_then(|(_, rest)| rest.strip_suffix('"'));
    let mut rest = quoted
        .context("a word stands in double quotes, which end its line")?
        .as_bytes();
    let mut word = Vec::new();
    loop {
        rest = match rest {
            [] => return Ok(word),
            [b'\\', b'x', high, low, rest @ ..] => {
                word.extend(
                    hex::decode([*high, *low]).context("`\\x` takes two hexadecimal digits")?,
                );
                rest
            }
            [b'\\', byte @ (b'\\' | b'"'), rest @ ..] => {
                word.push(*byte);
                rest
            }
            [b'\\', ..] => bail!(r#"the only escapes are `\\`, `\"` and `\xNN`"#),
            [byte, rest @ ..] => {
                word.push(*byte);
                rest
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_levels_and_comments_are_passed_over() {
        let text = "# Keywords\r\n\r\nkw@1=\"if\"\r\n  \"\\x00\\\"\\\\é\"\n";
        assert_eq!(
            words(text, "a.dict").unwrap(),
            [b"if", "\0\"\\é".as_bytes()]
        );
    }

    #[test]
    fn a_bad_line_is_named() {
        for (line, cause) in [
            ("if", "double quotes"),
            (r#""\n""#, "only escapes"),
            (r#""\xzz""#, "hexadecimal"),
        ] {
            let error = format!(
                "{:#}",
                words(&format!("\"a\"\n{line}"), "a.dict").unwrap_err()
            );
            assert!(
                error.starts_with("a.dict:2 ") && error.contains(cause),
                "{error}"
            );
        }
    }
}
