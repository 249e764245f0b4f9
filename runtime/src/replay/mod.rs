//! A `main` that stands in for libFuzzer, so that unitfuzz can run single inputs without a C++
//! compiler or optimisation.
//!
//! A request on stdin is a little-endian `u32` length and an input. Its answer on stdout is
//! [`AnswerLine`]s, up to `End`. What harnesses print goes to stderr.

mod fatal;
pub mod showing;

use crate::judge::{self, Verdict};
use crate::report::{AnswerLine, Event, SIGHT_REQUEST};
use crate::symbolic::{self, Moment};
use crate::sys::{process, signals, stack, streams};
use crate::{Cases, Input, confine, harness, rejection, sanitizer, sight, waiting};
use std::ffi::{c_char, c_int};
use std::fs::File;
use std::io::{Read, Write};
use std::sync::OnceLock;

/// The same as libFuzzer's default limit, and room for thread stacks.
const MEMORY_LIMIT: u64 = 2560 << 20;

static ANSWER: OnceLock<fn(&[u8]) -> String> = OnceLock::new();
static OUTPUT: OnceLock<File> = OnceLock::new();

unsafe extern "C" {
    fn LLVMFuzzerInitialize(argc: *const c_int, argv: *const *const *const c_char) -> c_int;
}

pub fn register<C: Cases>() {
    ANSWER.get_or_init(|| answer::<C>);
}

#[unsafe(no_mangle)]
extern "C" fn LLVMFuzzerMutate(_data: *mut u8, size: usize, _max_size: usize) -> usize {
    size
}

#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
extern "C" fn main(argc: c_int, argv: *const *const c_char) -> c_int {
    // SAFETY: `fuzz_target!` defines it, and it ignores its arguments.
    unsafe { LLVMFuzzerInitialize(&argc, &argv) };
    match serve() {
        Err(error) if error.kind() != std::io::ErrorKind::UnexpectedEof => {
            eprintln!("error: {error}");
            1
        }
        _ => 0,
    }
}

fn serve() -> std::io::Result<()> {
    let (mut requests, output) = streams::take_stdin_and_stdout()?;
    let mut output = OUTPUT.get_or_init(|| output);
    signals::catch(fatal::on_signal);
    // The first call loads the unwinder, which a signal handler must not do.
    stack::addresses();
    // The sanitizer reserves terabytes of addresses.
    if !sanitizer::IS_ON {
        process::limit_memory(MEMORY_LIMIT);
    }
    waiting::watch(end_with);
    symbolic::reach(Moment::BeforeConfinement);
    let is_confined = confine::apply();
    loop {
        let mut length = [0; 4];
        requests.read_exact(&mut length)?;
        let mut text = match u32::from_le_bytes(length) {
            SIGHT_REQUEST => answer_on_sight(),
            length => {
                let mut input = vec![0; length as usize];
                requests.read_exact(&mut input)?;
                answer_in_time(&input)
            }
        };
        if !is_confined {
            AnswerLine::Unconfined.write(&mut text);
        }
        AnswerLine::End.write(&mut text);
        output.write_all(text.as_bytes())?;
    }
}

fn answer_on_sight() -> String {
    let event = match sight::check() {
        Ok(()) => Event::Sees,
        Err(why) => Event::Blind(why),
    };
    let mut text = String::new();
    AnswerLine::Event(event).write(&mut text);
    text
}

fn answer_in_time(input: &[u8]) -> String {
    let answer = ANSWER.get().expect("`fuzz_target!` calls `init` first");
    fatal::start_clock();
    let text = answer(input);
    signals::cancel_alarm();
    // SAFETY: the answer has dropped its input.
    unsafe { sanitizer::free_copies() };
    text
}

fn answer<C: Cases>(bytes: &[u8]) -> String {
    let mut text = String::new();
    symbolic::reach(Moment::BeforeDecoding);
    let Ok(input) = Input::<C>::decode(bytes) else {
        symbolic::reach(Moment::End);
        return text;
    };
    if !symbolic::IS_TRACED {
        AnswerLine::Decoded(format!("{input:?}")).write(&mut text);
    }
    let started = process::cpu_time();
    let verdict = judge::iteration(input.varies_only_data(), || {
        symbolic::reach(Moment::BeforeHarness);
        input.run()
    });
    symbolic::reach(Moment::End);
    let cost = AnswerLine::Cost {
        cpu_time: process::cpu_time() - started,
        peak_kb: process::peak_memory_kb(),
    };
    cost.write(&mut text);
    for (assertion, held) in judge::take_assertions() {
        let line = AnswerLine::Assertion {
            text: assertion.to_owned(),
            held,
        };
        line.write(&mut text);
    }
    write_verdict(&mut text, &verdict);
    text
}

fn write_verdict(text: &mut String, verdict: &Verdict) {
    *text += &rejection::take();
    showing::write(text);
    match verdict {
        Verdict::Done => AnswerLine::Done.write(text),
        Verdict::Rejected if harness::is_out_of_steps() => AnswerLine::OutOfSteps.write(text),
        Verdict::Rejected => {}
        Verdict::Problem(problem) => problem.write(text),
        Verdict::Poisoned => AnswerLine::Poisoned.write(text),
    }
}

/// The sanitizer calls this before it reports. What the ledger saw came first, and says more.
#[cfg(address_sanitizer)]
#[unsafe(no_mangle)]
extern "C" fn __asan_on_error() {
    signals::cancel_alarm();
    if let Some(unsound) = judge::noted_unsound() {
        end_with(&Verdict::Problem(unsound));
    }
    let mut problem = crate::report::Problem::new(crate::report::Kind::Sanitizer, "");
    crate::awkward::add_place_of_trick(&mut problem);
    let mut text = String::new();
    problem.write(&mut text);
    if let Some(mut output) = OUTPUT.get() {
        let _ = judge::aside(|| output.write_all(text.as_bytes()));
    }
}

/// Gives one line of the answer ahead of the rest.
pub fn send(line: AnswerLine) {
    let mut text = String::new();
    line.write(&mut text);
    if let Some(mut output) = OUTPUT.get() {
        let _ = judge::aside(|| output.write_all(text.as_bytes()));
    }
}

/// Gives the last answer of this process.
pub fn end_with(verdict: &Verdict) -> ! {
    let mut text = String::new();
    write_verdict(&mut text, verdict);
    AnswerLine::Fatal.write(&mut text);
    AnswerLine::End.write(&mut text);
    if let Some(mut output) = OUTPUT.get() {
        let _ = output.write_all(text.as_bytes());
    }
    process::exit_at_once(1)
}
