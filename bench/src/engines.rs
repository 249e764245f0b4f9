//! The conventional targets at their strongest: with the tests' inputs, a dictionary, and feedback from comparisons.

use crate::baseline::{self, Baseline};
use crate::subject::{Subject, succeed};
use crate::{neighbours, source};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Where Debian's `afl++` has its libraries.
const AFL: &str = "/usr/lib/afl";
/// Both engines pass over a longer one.
const LONGEST_WORD: usize = 32;

#[derive(Clone, Copy)]
pub enum Engine {
    LibFuzzer,
    Afl,
}

pub struct Rival<'a> {
    subject: &'a Subject<'a>,
    baseline: &'a Baseline<'a>,
    seeds: BTreeSet<Vec<u8>>,
    dictionary: PathBuf,
}

pub fn has_afl() -> bool {
    Path::new(AFL).exists()
}

/// The text and bytes among a library's literals, in AFL's format.
fn dictionary(root: &Path) -> Result<String> {
    let literals = source::walk(root, false)?
        .into_iter()
        .flat_map(|file| file.literals);
    let words = literals.filter(|own| !own.is_in_test).filter_map(|own| {
        match syn::parse_str(&own.code).ok()? {
            syn::Lit::Str(text) => Some(text.value().into_bytes()),
            syn::Lit::ByteStr(bytes) => Some(bytes.value()),
            syn::Lit::Char(character) => Some(character.value().to_string().into_bytes()),
            syn::Lit::Byte(byte) => Some(vec![byte.value()]),
            _ => None,
        }
    });
    let line = |word: Vec<u8>| {
        let escaped = Vec::from_iter(word.iter().map(|byte| format!("\\x{byte:02x}")));
        format!("\"{}\"\n", escaped.concat())
    };
    let usable = BTreeSet::from_iter(words.filter(|word| (1..=LONGEST_WORD).contains(&word.len())));
    Ok(usable.into_iter().map(line).collect())
}

impl<'a> Rival<'a> {
    /// Call it while the subject's corpus has only its seeds.
    pub fn prepare(subject: &'a Subject, baseline: &'a Baseline) -> Result<Self> {
        let inputs = subject.corpus()?.into_values();
        let rival = Rival {
            subject,
            baseline,
            seeds: inputs
                .flat_map(|input| neighbours::strings(&input))
                .chain([vec![0]])
                .collect(),
            dictionary: subject.beside("dict"),
        };
        fs_err::write(
            &rival.dictionary,
            dictionary(&subject.dir.join("src/lib.rs"))?,
        )?;
        if has_afl() {
            rival.build_for_afl()?;
        }
        Ok(rival)
    }

    fn build_for_afl(&self) -> Result<()> {
        let built = self.subject.target_dir().join("afl");
        let host = succeed(self.subject.command("rustc").arg("--print=host-tuple"))?;
        let flags = format!(
            "--cfg fuzzing -Cdebug-assertions -Ccodegen-units=1 -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
             -Cllvm-args=-sanitizer-coverage-trace-pc-guard -Cllvm-args=-sanitizer-coverage-trace-compares \
             -Clink-arg={AFL}/afl-compiler-rt.o"
        );
        for target in &self.baseline.targets {
            let mut build = self.subject.command("cargo");
            build
                .args([
                    "build",
                    "--release",
                    "--bin",
                    target,
                    "--target",
                    host.trim_end(),
                ])
                .current_dir(baseline::DIR)
                .env("CARGO_TARGET_DIR", &built)
                .env("CUSTOM_LIBFUZZER_PATH", format!("{AFL}/libAFLDriver.a"))
                .env("RUSTFLAGS", &flags);
            succeed(&mut build)?;
            let executable = built.join(host.trim_end()).join("release").join(target);
            fs_err::copy(
                executable,
                self.baseline.executable(&format!("{target}-afl")),
            )?;
        }
        Ok(())
    }

    /// The targets share the time equally, and leave their inputs where the baseline looks for them.
    pub fn fuzz(&self, engine: Engine, seconds: u64, seed: u64) -> Result<()> {
        let share = Duration::from_secs(seconds) / self.baseline.targets.len() as u32;
        for target in &self.baseline.targets {
            let corpus = self.baseline.corpus(target);
            let _ = std::fs::remove_dir_all(&corpus);
            fs_err::create_dir(&corpus)?;
            for (number, input) in self.seeds.iter().enumerate() {
                fs_err::write(corpus.join(number.to_string()), input)?;
            }
            match engine {
                Engine::LibFuzzer => self.run_libfuzzer(target, share, seed)?,
                Engine::Afl => self.run_afl(target, share, seed)?,
            }
        }
        Ok(())
    }

    /// It starts again after each death.
    fn run_libfuzzer(&self, target: &str, time: Duration, mut seed: u64) -> Result<()> {
        let end = Instant::now() + time;
        while let Some(left) = end
            .checked_duration_since(Instant::now())
            .filter(|own| own.as_millis() > 0)
        {
            let corpus = self.baseline.corpus(target);
            self.subject
                .isolated_for(left, self.baseline.executable(target))
                .args([
                    "-use_value_profile=1",
                    "-timeout=1",
                    &format!("-seed={seed}"),
                ])
                .arg(format!("-dict={}", self.dictionary.display()))
                .arg(&corpus)
                .current_dir(corpus.with_file_name(""))
                .output()?;
            seed += 100;
        }
        Ok(())
    }

    fn run_afl(&self, target: &str, time: Duration, seed: u64) -> Result<()> {
        let corpus = self.baseline.corpus(target);
        let output = corpus.with_extension("afl");
        let _ = std::fs::remove_dir_all(&output);
        let mut command = self.subject.isolated("afl-fuzz");
        command
            .args([
                "-c",
                "0",
                "-s",
                &seed.to_string(),
                "-V",
                &time.as_secs().max(1).to_string(),
            ])
            .args([
                "-i".as_ref(),
                corpus.as_path(),
                "-o".as_ref(),
                &output,
                "-x".as_ref(),
                &self.dictionary,
            ])
            .arg(self.baseline.executable(&format!("{target}-afl")));
        for setting in [
            "NO_UI",
            "NO_AFFINITY",
            "SKIP_CPUFREQ",
            "FAST_CAL",
            "I_DONT_CARE_ABOUT_MISSING_CRASHES",
        ] {
            command.env(format!("AFL_{setting}"), "1");
        }
        succeed(&mut command)?;
        let queue = output.join("default/queue");
        fs_err::remove_dir_all(queue.join(".state"))?;
        fs_err::remove_dir_all(&corpus)?;
        Ok(fs_err::rename(queue, corpus)?)
    }
}
