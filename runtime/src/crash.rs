//! How a target tells of a problem: to unitfuzz by a file, or else as a crash.

use crate::report::{self, Frame, Kind, Problem};
use crate::{Cases, Input, libfuzzer, sys};
use std::path::Path;

/// libFuzzer's own, unless it is given another.
const CRASH_STATUS: i32 = 77;

/// With a folder for findings, the search goes on. `identity` is the same for the same problem.
pub fn report<C: Cases>(
    findings_dir: Option<&Path>,
    identity: u64,
    problem: &Problem,
    input: &Input<'_, C>,
) {
    let Some(dir) = findings_dir else {
        eprintln!("\n{}input: {input:?}\n", describe(problem));
        // A crash file for a costly input would not crash again.
        if problem.kind != Kind::Cost {
            std::process::abort();
        }
        return;
    };
    let name = format!("{}-{identity:x}", std::process::id());
    save_or_abort(&dir.join(name), problem, input.bytes);
}

pub fn save_or_abort(path: &Path, problem: &Problem, input: &[u8]) {
    if let Err(error) = save(path, problem, input) {
        eprintln!(
            "error: could not save a finding as {}: {error}",
            path.display()
        );
        eprintln!("{}", describe(problem));
        std::process::abort();
    }
}

/// Ends as libFuzzer does after a crash. That would save the input which it has run last.
pub fn end_with_other_input(problem: &Problem, input: &[u8]) -> ! {
    let prefix: String = libfuzzer::flag("-artifact_prefix").unwrap_or_default();
    let path = libfuzzer::flag("-exact_artifact_path")
        .unwrap_or_else(|| format!("{prefix}crash-{}", sha1_smol::Sha1::from(input).digest()));
    eprintln!("\n{}", describe(problem));
    match std::fs::write(&path, input) {
        Ok(()) => eprintln!("artifact_prefix='{prefix}'; Test unit written to {path}"),
        Err(error) => eprintln!("error: could not save the input as {path}: {error}"),
    }
    sys::process::exit_at_once(libfuzzer::flag("-error_exitcode").unwrap_or(CRASH_STATUS))
}

fn save(path: &Path, problem: &Problem, input: &[u8]) -> std::io::Result<()> {
    // A process keeps its id when it restarts, and then meets the same problems again.
    if path.with_extension("input").exists() {
        return Ok(());
    }
    let mut text = String::new();
    problem.write(&mut text);
    std::fs::write(path.with_extension("report"), text)?;
    // The input comes last and whole, because unitfuzz watches for it.
    let unfinished = path.with_extension(std::process::id().to_string());
    std::fs::write(&unfinished, input)?;
    std::fs::rename(unfinished, path.with_extension("input"))
}

pub fn describe(problem: &Problem) -> String {
    let place = |frame: &Frame| format!("{}:{}:{}", frame.file, frame.line, frame.column);
    let verb = if matches!(problem.kind, Kind::Panic | Kind::Abort) {
        "panicked"
    } else {
        "failed"
    };
    let at = problem
        .frames
        .first()
        .map(|frame| format!(" at {}", place(frame)))
        .unwrap_or_default();
    let mut text = format!("{verb}{at}:\n{}\n", problem.message);
    for frame in problem.frames.iter().take(12) {
        text += &format!("  in {} at {}\n", frame.function, place(frame));
    }
    text + &signature(problem)
}

/// The stack has unwound by now, so this line is all that ClusterFuzz can tell crashes apart by. It
/// reads only this older form of std's message.
fn signature(problem: &Problem) -> String {
    if problem.kind == Kind::Cost {
        return String::new();
    }
    let frame = problem.frames.first().cloned().unwrap_or_default();
    let file = frame.file.rsplit('/').next().unwrap_or_default();
    let summary = format!(
        "{} {file}: {}",
        frame.function,
        report::stem(&problem.message)
    );
    format!(
        "thread 'fuzzer' panicked at '{}'\n",
        summary.trim().replace('\'', "`")
    )
}

/// Ends the process with an error that is no crash.
pub fn refuse(why: &str) -> ! {
    eprintln!("error: {why}");
    sys::process::exit_at_once(2)
}
