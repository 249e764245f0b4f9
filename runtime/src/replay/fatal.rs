//! Turns a crash or a hang into the last answer of a replay.

use super::end_with;
use crate::judge::{self, Verdict};
use crate::report::{Frame, HARNESS, Kind, Problem};
use crate::settings::Settings;
use crate::stack::Stack;
use crate::symbolic::{self, Moment};
use crate::sys::signals::{self, Signal};
use crate::sys::stack::{self, object_of};
use crate::{awkward, excuse, sys, target, waiting};
use std::ffi::c_int;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

const HANG_SAMPLES: usize = 8;
const SAMPLE_INTERVAL: Duration = Duration::from_micros(300);
/// A frame that is on the stack more often than this is in a runaway recursion.
const MOST_REPEATS: usize = 16;
/// So is test code with more frames than this.
const DEEPEST_TEST: usize = 64;
const MOST_EXTENSIONS: usize = 4;

/// The processor time that the process had used when the input started, in microseconds.
static USED_BEFORE: AtomicU64 = AtomicU64::new(0);
static EXTENSIONS: AtomicUsize = AtomicUsize::new(0);

fn time_limit() -> Duration {
    Settings::current().timeout.unwrap_or_default()
}

pub fn start_clock() {
    USED_BEFORE.store(sys::process::cpu_time().as_micros() as u64, Relaxed);
    EXTENSIONS.store(0, Relaxed);
    signals::set_alarm(time_limit());
}

fn time_used() -> Duration {
    sys::process::cpu_time() - Duration::from_micros(USED_BEFORE.load(Relaxed))
}

/// On a busy machine the alarm comes before the input has had its time.
fn is_owed_time() -> bool {
    !has_only_waited()
        && time_used() < time_limit() * 3 / 4
        && EXTENSIONS.fetch_add(1, Relaxed) < MOST_EXTENSIONS
}

/// A thread that wakes now and then keeps the process from ever standing quite still.
fn has_only_waited() -> bool {
    time_used() < time_limit() / 50
}

/// Not async-signal-safe. The process is lost anyway, and unitfuzz ends one that gets stuck here.
pub extern "C" fn on_signal(number: c_int) {
    if Signal::numbered(number) == Signal::Alarm && is_owed_time() {
        return signals::set_alarm(time_limit() - time_used().min(time_limit() / 2));
    }
    symbolic::reach(Moment::End);
    sys::process::limit_memory(u64::MAX);
    if let Some(unsound) = judge::noted_unsound() {
        end_with(&Verdict::Problem(unsound));
    }
    let signal = Signal::numbered(number);
    let mut problem = if signal == Signal::Alarm && has_only_waited() {
        waiting::problem()
    } else if signal == Signal::Alarm {
        let Some(frames) = hanging_frames() else {
            return signals::set_alarm(SAMPLE_INTERVAL);
        };
        Problem {
            frames,
            ..Problem::new(Kind::Hang, "the call does not return")
        }
    } else {
        signals::cancel_alarm();
        crash(number, Stack::capture(target::current().sources))
    };
    let is_memory_error = signal == Signal::InvalidAccess && problem.kind == Kind::Abort;
    if awkward::is_on() && !is_memory_error {
        problem.excuse = Some("with awkward types, only memory unsafety counts".to_owned());
    } else if !is_memory_error {
        problem.excuse = problem.excuse.or(excuse::of_private(&problem.frames));
    }
    end_with(&Verdict::Problem(problem.into()))
}

fn crash(number: c_int, stack: Stack) -> Problem {
    let frames = stack.frames;
    let message = match (Signal::numbered(number), recursive_frame(&frames)) {
        (Signal::InvalidAccess, Some(recursive)) => {
            let entry = &frames[frames.len() - 1];
            return Problem {
                frames: vec![recursive.clone(), entry.clone()],
                ..Problem::new(Kind::StackOverflow, "stack overflow")
            };
        }
        (Signal::InvalidAccess, None) if stack.test_depth > DEEPEST_TEST => {
            return Problem {
                excuse: Some(format!("{HARNESS}: the test's own code recurses")),
                ..Problem::new(Kind::StackOverflow, "stack overflow")
            };
        }
        // A dependency recurses, or std does as it drops a long chain.
        (Signal::InvalidAccess, None) if stack.is_very_deep => {
            return Problem {
                frames,
                ..Problem::new(Kind::StackOverflow, "stack overflow")
            };
        }
        (Signal::InvalidAccess, None) => "invalid memory access".to_owned(),
        (Signal::Abort, _) => "the process aborted".to_owned(),
        _ => format!("the process received signal {number}"),
    };
    Problem {
        frames,
        ..Problem::new(Kind::Abort, message)
    }
}

/// The same frame for one cycle, wherever in it the stack ran out.
fn recursive_frame(frames: &[Frame]) -> Option<&Frame> {
    let repeats = |frame: &Frame| frames.iter().filter(|other| *other == frame).count();
    frames
        .iter()
        .filter(|frame| repeats(frame) > MOST_REPEATS)
        .min_by_key(|frame| (&frame.file, frame.line))
}

/// Samples the stack. Once there are enough samples, returns the frames that they all share:
/// the innermost of those is the function with the loop.
#[inline(never)]
fn hanging_frames() -> Option<Vec<Frame>> {
    static TRIES: AtomicUsize = AtomicUsize::new(0);
    static SAMPLES: Mutex<Vec<Vec<Frame>>> = Mutex::new(Vec::new());

    // Sampling allocates, so wait for a moment in the harness and outside libc. A thread that
    // sleeps never leaves it.
    let addresses = stack::addresses();
    let outside = addresses[..8]
        .iter()
        .filter(|&&address| object_of(address) != object_of(addresses[0]))
        .count();
    if (outside > 1 || !judge::running()) && TRIES.fetch_add(1, Relaxed) < 300 {
        return None;
    }
    let mut samples = SAMPLES.try_lock().ok()?;
    samples.push(Stack::capture(target::current().sources).frames);
    if samples.len() < HANG_SAMPLES {
        return None;
    }
    // A sample may fall between two calls, or on a function's first byte, which reads as the one before it.
    samples.retain(|sample| !sample.is_empty());
    if samples.is_empty() {
        return Some(Vec::new());
    }
    let function_at = |sample: &[Frame], depth: usize| {
        sample
            .iter()
            .nth_back(depth)
            .map(|frame| frame.function.clone())
    };
    let is_shared = |&depth: &usize| {
        samples
            .iter()
            .all(|sample| function_at(sample, depth) == function_at(&samples[0], depth))
    };
    let shared = (0..samples[0].len()).take_while(is_shared).count();
    let outer = samples
        .iter()
        .map(|sample| sample[sample.len() - shared..].to_vec());
    outer.min_by_key(|frames| frames.first().map(|frame| frame.line))
}
