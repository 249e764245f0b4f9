//! Why a test is not fuzzed, and what to do about it.

use serde::{Deserialize, Serialize};

macro_rules! reasons {
    ($($variant:ident $name:literal: $summary:literal, $advice:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Reason {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Reason {
            pub const ALL: &[Reason] = &[$(Reason::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Reason::$variant => $name,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Reason::$variant => $summary,)* }
            }

            pub fn advice(self) -> &'static str {
                match self { $(Reason::$variant => $advice,)* }
            }
        }
    };
}

reasons! {
    NoInputs "no-inputs": "no literal of the test reaches the package",
        "Its literals, if it has any, are expected values or are used only by std and dependencies. \
         Nothing is wrong with such a test. To fuzz that code, add a test that passes it a value.";
    FixedInputs "fixed-inputs": "its only inputs are paths, hosts, commands or delays, or are pinned",
        "Varying those would exercise your machine and not your code. Add a test that passes the \
         contents, such as the text of the file, or remove the `pin` from unitfuzz.toml.";
    UnsafeInputs "unsafe-inputs": "its only inputs reach an `unsafe` block of the test",
        "The test's values uphold that block's contract and others would not, so any crash would be the \
         harness's fault. Add a test that reaches the same code through a safe function.";
    UnsupportedInputs "unsupported-inputs": "its inputs have types that cannot vary, or never ran",
        "Inputs can be numbers, bool, char, text, bytes, and lists, tuples and options of those. A value that \
         must be a constant, or is over 1 MiB, stays as written. Add a test that passes one of these types.";
    Fails "fails": "the test fails as it stands",
        "Its values may not be valid ones, so they make no seeds. Mend the test and run `unitfuzz gen` again.";
    Timeout "timeout": "the test did not end in time",
        "If it hangs, mend it. If it is only slow, allow it more with `--test-timeout`, or add a quicker \
         test of the same code: a fuzzer needs thousands of runs a second.";
    Ignored "ignored": "the test is marked #[ignore]",
        "unitfuzz runs what `cargo test` runs. Remove the attribute to have it fuzzed.";
    Configured "configured": "unitfuzz.toml skips it",
        "Remove `skip = true` from its entry to have it fuzzed.";
    DocTest "doc-test": "doc tests are not converted",
        "Copy the example into a #[test] function to have it fuzzed.";
    Async "async": "async tests are not converted",
        "Write a #[test] function that calls the synchronous part, or that blocks on the future itself.";
    Generated "generated": "its source is out of sight: a macro made it or its module, or it cannot be parsed",
        "unitfuzz expands the crate's own `macro_rules!` macros, but no procedural macro and none of another \
         crate, and it cannot add code to a module that a macro made. Brackets may nest 256 deep. \
         Add a plain #[test] function that makes the same calls.";
    TooLarge "too-large": "a macro in it expands past the limits",
        "Expansions may nest 128 deep and make a million tokens for each test. Split the test.";
    NotRepeatable "not-repeatable": "the test does not do the same when it runs again",
        "A fuzzer runs it millions of times in one process, under another name. Have it undo what it does \
         to statics and the environment, and not depend on its own name, the clock or chance.";
    DoesNotCompile "does-not-compile": "no harness for it compiles",
        "`unitfuzz list` shows the compiler's message. Code that needs its literals to be constants is the \
         usual cause. Add a simpler test of the same calls, and please report the test to unitfuzz.";
    MirrorFails "mirror-fails": "its test binary does not compile as a fuzz target",
        "Harnesses reach private items through a copy of the crate that is built with `cfg(test)` and \
         `cfg(fuzzing)`. `unitfuzz list` shows the compiler's message. Mend code under `cfg(fuzzing)` if that \
         is the cause, and otherwise please report it to unitfuzz.";
    SeedFails "seed-fails": "its harness does not pass with the test's own values",
        "It needs something that a harness is denied, such as a socket, a program or a write outside the \
         temporary folder, or it ends the process. Add a test of the same code that works in memory.";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    pub reason: Reason,
    pub detail: Option<String>,
}

impl Reason {
    pub fn because(self, detail: impl Into<String>) -> Skip {
        Skip { reason: self, detail: Some(detail.into()) }
    }

    /// Whether the user should hear of each such test, and not only how many there are.
    pub fn needs_attention(self) -> bool {
        use Reason::*;
        matches!(self, Fails | Timeout | TooLarge | NotRepeatable | DoesNotCompile | MirrorFails | SeedFails)
    }
}

impl From<Reason> for Skip {
    fn from(reason: Reason) -> Skip {
        Skip { reason, detail: None }
    }
}

impl std::fmt::Display for Skip {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} [{}]", self.reason.summary(), self.reason.name())?;
        self.detail.iter().try_for_each(|detail| {
            write!(f, ": {}", crate::console::printable(detail.lines().next().unwrap_or_default()))
        })
    }
}
