//! `unitfuzz repro`.

use super::{Common, Status};
use crate::campaign::findings::{Examiner, Recheck, Triage};
use crate::campaign::sanitizer::{Choice, Sanitized};
use crate::console;
use crate::driver::replay;
use crate::model::config::Config;
use crate::model::finding::{Finding, sanitized_test};
use crate::model::shared::report::Kind;
use crate::model::shared::source;
use crate::store::findings;
use crate::store::project::Project;
use anyhow::{Context, Result, ensure};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;

#[derive(clap::Args)]
pub struct Arguments {
    /// The finding, or the start of its id
    id: String,
    /// Print it as a plain test, and do not replay it
    #[arg(long, conflicts_with = "write")]
    print: bool,
    /// Add that test to the module of the test that it came from
    #[arg(long)]
    write: bool,
}

pub fn run(common: &Common, arguments: &Arguments) -> Result<Status> {
    let (project, finding) = super::findings::find(common, &arguments.id)?;
    if arguments.print {
        let module = if finding.module.is_empty() {
            "the root".to_owned()
        } else {
            format!("`{}`", finding.module.join("::"))
        };
        let place = if !finding.has_test_module() {
            "a file of its own in tests/".to_owned()
        } else {
            format!("{module} of {}", finding.root)
        };
        console::status("Printing", format_args!("a test for {place}"));
        console::verbatim(finding.reproducer.trim_end());
    } else if arguments.write && !finding.has_test_module() {
        write_test_file(&project, &finding)?;
    } else if arguments.write {
        write_test(&project, &finding)?;
    } else {
        return replay(common, &project, &finding);
    }
    match finding.kind {
        Kind::Effect => console::warn(
            "`cargo test` has no confinement: this test will do what was found, and may pass",
        ),
        Kind::Sanitizer => console::warn(format_args!(
            "plain `cargo test` may pass this test; to see the error, run\n    {}",
            sanitized_test(&finding.id)
        )),
        _ => {}
    }
    Ok(Status::Done)
}

fn replay(common: &Common, project: &Project, finding: &Finding) -> Result<Status> {
    ensure!(
        finding.kind != Kind::Changed,
        "only `unitfuzz diff` runs both revisions; `unitfuzz repro {} --print` gives the old behaviour as a test",
        finding.id
    );
    let _lock = project.lock()?;
    let summary = crate::api::generation::Generation::default().refresh(project)?;
    // That may have migrated it.
    let stored = crate::api::stored::findings(project)?;
    let finding = stored
        .iter()
        .find(|stored| stored.id == finding.id)
        .unwrap_or(finding);
    let input = finding.input_bytes()?;
    let target = summary.target(&finding.target).filter(|target| target.case_of(&input).is_some()).with_context(|| {
        format!("the test behind {0} has changed, so its input cannot be run; `unitfuzz repro {0} --print` still gives its calls", finding.id)
    })?;
    let folder = project.temp_dir()?;
    let sanitized = match finding.kind {
        Kind::Sanitizer => Sanitized::build(project, &[&target.name], folder.path())?,
        Kind::Unsound => Choice::default().build(project, &[&target.name], folder.path())?,
        _ => Vec::new(),
    };
    let program = replay::build_programs(project, &[&target.name], folder.path())?.remove(0);
    let examiner = Examiner {
        target,
        program,
        sanitized: sanitized.into_iter().next(),
    };
    let config = Config::load(&project.fuzz_dir)?;
    let mut triage = Triage::new(project, &config);
    let is_gone = triage.recheck(&examiner, finding)? == Recheck::Gone;
    if !triage.printed.is_empty() {
        console::line(crate::model::text::quoted(triage.printed.trim_end()));
    }
    findings::save(
        &project.fuzz_dir,
        &Finding {
            fixed: is_gone,
            ..finding.clone()
        },
    )?;
    let Some(current) = triage.findings.values().next() else {
        console::status(
            "Fixed",
            format_args!("the input of {} no longer fails", finding.id),
        );
        return Ok(Status::Done);
    };
    let mut current = current.clone();
    if !is_gone {
        current.cause.clone_from(&finding.cause);
        current.seconds = finding.seconds;
    }
    let current = &current;
    findings::save(&project.fuzz_dir, current)?;
    crate::report::findings::show(project, current, common.wants_json());
    Ok(if current.fails_the_run() {
        Status::Findings
    } else {
        Status::Done
    })
}

fn write_test_file(project: &Project, finding: &Finding) -> Result<()> {
    let name = finding.test_name();
    let path = project.dir.join("tests").join(&name).with_extension("rs");
    ensure!(
        !path.exists(),
        "{} is there already",
        project.shown(&path).display()
    );
    crate::store::files::write_if_changed(&path, finding.reproducer.as_bytes())?;
    console::status(
        "Added",
        format_args!(
            "{}; run it with `cargo test --test {name}`",
            project.shown(&path).display()
        ),
    );
    Ok(())
}

/// The one place where unitfuzz changes a file of the user's, and only because they asked.
fn write_test(project: &Project, finding: &Finding) -> Result<()> {
    let files = source::walk(&project.dir.join(&finding.root), false)?;
    let ends = files.iter().flat_map(|file| {
        file.module_ends
            .iter()
            .map(move |(module, end)| (file, module, *end))
    });
    // `cfg` can give a module several bodies. The one with the test is the one that is compiled.
    let test_name = finding.test.rsplit("::").next().unwrap_or_default();
    let (file, _, end) = ends
        .filter(|(_, module, _)| **module == finding.module)
        .max_by_key(|(file, ..)| file.text.contains(test_name))
        .with_context(|| {
            format!(
                "the module of `{}` is gone; `unitfuzz repro {} --print` prints the test",
                finding.test, finding.id
            )
        })?;
    let name = finding.test_name();
    let shown = project.shown(&file.path);
    ensure!(
        !file.text.contains(&format!("fn {name}(")),
        "{} already has the test `{name}`",
        shown.display()
    );
    let mut text = fs_err::read_to_string(&file.path)?;
    let is_inline = end < file.text.len();
    // Offsets do not count a byte order mark.
    let end = end + text.len() - file.text.len();
    let before = text[..end].trim_end_matches([' ', '\t']);
    let indent = if is_inline {
        format!("{}    ", &text[before.len()..end])
    } else {
        String::new()
    };
    let lines = indented(&finding.reproducer, &indent)
        .with_context(|| format!("the reproducer in the finding {} is not Rust", finding.id))?;
    let test = format!(
        "{}\n{}",
        if before.ends_with('\n') { "" } else { "\n" },
        lines
    );
    text.insert_str(
        before.len(),
        &if text.contains("\r\n") {
            test.replace('\n', "\r\n")
        } else {
            test
        },
    );
    fs_err::write(&file.path, text)?;
    console::status(
        "Added",
        format_args!(
            "`{name}` to {}; run it with `cargo test {name}`",
            shown.display()
        ),
    );
    Ok(())
}

/// A line that starts inside a string stays as it is. `None` if the code does not lex.
fn indented(code: &str, indent: &str) -> Option<String> {
    let inside = lines_inside_literals(code.parse().ok()?);
    let line = |(number, text): (usize, &str)| {
        if inside.contains(&number) || text.is_empty() {
            format!("{text}\n")
        } else {
            format!("{indent}{text}\n")
        }
    };
    Some((1..).zip(code.lines()).map(line).collect())
}

fn lines_inside_literals(tokens: TokenStream) -> BTreeSet<usize> {
    let mut lines = BTreeSet::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) => lines.extend(lines_inside_literals(group.stream())),
            TokenTree::Literal(literal) => {
                lines.extend(literal.span().start().line + 1..=literal.span().end().line)
            }
            _ => {}
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_inside_of_a_string_is_not_indented() {
        let code = "fn t() {\n    f(\"a\nb\", '\"');\n    m!(br#\"\"\n c\"#);\n}\n";
        let expected = "\tfn t() {\n\t    f(\"a\nb\", '\"');\n\t    m!(br#\"\"\n c\"#);\n\t}\n";
        assert_eq!(super::indented(code, "\t").unwrap(), expected);
    }
}
