//! Builds a target with the tracer's hooks in it.
//!
//! With fat LTO, rustc makes one module of the whole program, std included. Told that the linker
//! reads bitcode, it hands that module over as it is. The linker is unitfuzz.

use super::instrument;
use crate::driver::replay::{self, Program};
use crate::driver::surroundings::Surroundings;
use crate::store::files::write_if_changed;
use crate::store::project::Project;
use crate::sys::cargo::{Build, Cargo};
use crate::sys::process;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

/// Holds the path of LLVM's library, and makes unitfuzz a linker.
const LINKER_VAR: &str = "UNITFUZZ_LINK_WITH";
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

macro_rules! sources {
    ($($file:literal)*) => { &[$(($file, include_str!(concat!("../../../../runtime/tracer/", $file)))),*] };
}
const TRACER: &[(&str, &str)] = sources!("lib.rs" "bounds.rs" "compound.rs" "files.rs" "format.rs" "graph.rs" "memory.rs" "run.rs" "simplify.rs" "tables.rs");

/// A toolchain that can build for tracing.
pub struct Toolchain {
    pub llvm: PathBuf,
}

impl Toolchain {
    pub fn find(cargo: &Cargo) -> Result<Toolchain> {
        ensure!(
            cfg!(all(
                target_os = "linux",
                target_env = "gnu",
                any(target_arch = "x86_64", target_arch = "aarch64")
            )),
            "solving needs Linux with glibc, on x86-64 or AArch64; use a container, or `unitfuzz run` without --solve"
        );
        let folder = Path::new(cargo.rustc(&["--print=sysroot"])?.trim_end()).join("lib");
        let files = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        let named =
            files.filter(|file| file.file_name().as_encoded_bytes().starts_with(b"libLLVM"));
        // The others are linker scripts.
        let largest = named
            .map(|file| file.path())
            .max_by_key(|path| path.metadata().map_or(0, |file| file.len()));
        let llvm = largest.with_context(|| {
            format!(
                "solving needs the toolchain's libLLVM, and {} has none; use a toolchain from rustup",
                folder.display()
            )
        })?;
        Ok(Toolchain { llvm })
    }

    /// Its path changes with unitfuzz and with rustc, which makes cargo link again.
    pub fn build_tracer(&self, cargo: &Cargo, work_dir: &Path) -> Result<PathBuf> {
        let versions = format!(
            "{:?} {}",
            std::env::current_exe()?.metadata()?.modified()?,
            cargo.rustc(&["-V"])?
        );
        let folder = work_dir
            .join("tracer")
            .join(&crate::model::sha1(versions.as_bytes())[..12]);
        let root = folder.join("lib.rs");
        let unfinished = folder.join("unfinished.so");
        let library = folder.join("libtracer.so");
        if !library.exists() {
            for (file, text) in TRACER {
                write_if_changed(&folder.join(file), text.as_bytes())?;
            }
            let flags = [
                "--crate-name=tracer",
                "--crate-type=cdylib",
                "--edition=2024",
                "-O",
                "-Cpanic=abort",
                "--cap-lints=allow",
            ];
            let mut rustc = cargo.rustc_command();
            rustc.args(flags).arg(root).arg("-o").arg(&unfinished);
            let output = process::capture(&mut rustc, None)?;
            ensure!(
                output.succeeded(),
                "the tracer does not build; it needs Rust 1.89 or later\n\n{}",
                output.stderr
            );
            fs_err::rename(unfinished, &library)?;
        }
        Ok(library)
    }

    /// Copies the program into `folder`.
    pub fn build(
        &self,
        project: &Project,
        target: &str,
        folder: &Path,
        limit: Option<Duration>,
    ) -> Result<Program> {
        let _lock = project.lock_work_dir()?;
        let joined =
            |flag: &str, path: PathBuf| OsString::from_iter([flag.into(), path.into_os_string()]);
        let mut command = Surroundings::of(project)?.for_replay(
            "rustc",
            &project.fuzz_dir,
            &project.work_dir.join("build"),
        )?;
        command.args([
            "--bin",
            target,
            "--no-default-features",
            "--features=unitfuzz-replay,fuzz_rt/trace",
        ]);
        command.args([
            "--message-format=json",
            "--",
            "-Clinker-flavor=gcc",
            "-Clinker-plugin-lto",
        ]);
        command.args([
            joined("-Clinker=", std::env::current_exe()?),
            joined(
                "-Clink-arg=",
                self.build_tracer(&project.cargo, &project.work_dir)?,
            ),
        ]);
        let build = Build::read(process::capture(
            command
                .env("CARGO_PROFILE_DEV_LTO", "fat")
                .env(LINKER_VAR, &self.llvm),
            limit,
        )?)?;
        let built = replay::executable(&build, target).with_context(|| {
            format!(
                "the target `{target}` does not build for solving\n\n{}",
                build.failure()
            )
        })?;
        let executable = folder.join(format!("traced-{target}"));
        fs_err::copy(built, &executable)?;
        Program::of(project, executable, folder.join("tmp"))
    }
}

/// Does all the work of this process, if rustc has started it as its linker.
pub fn link_if_asked() -> Option<ExitCode> {
    let llvm = std::env::var_os(LINKER_VAR)?;
    match link(Path::new(&llvm)) {
        Ok(()) => Some(ExitCode::SUCCESS),
        Err(error) => {
            eprintln!("error: {error:#}");
            Some(ExitCode::FAILURE)
        }
    }
}

/// `None` for any other argument of the linker.
fn read_bitcode(argument: &Path) -> Result<Option<Vec<u8>>> {
    if argument.extension() != Some("o".as_ref()) {
        return Ok(None);
    }
    let bytes = fs_err::read(argument)?;
    Ok(bytes.starts_with(BITCODE_MAGIC).then_some(bytes))
}

fn link(llvm: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut linker = Command::new("cc");
    for (index, argument) in std::env::args_os().enumerate().skip(1) {
        if let Some(bitcode) = read_bitcode(Path::new(&argument))? {
            let compiled = folder.path().join(format!("{index}.o"));
            // SAFETY: `Toolchain::build` names the library of the rustc that passes these objects.
            unsafe { instrument::compile(llvm, &bitcode, &compiled) }?;
            linker.arg(compiled);
        } else if !argument.to_string_lossy().contains("-plugin-opt") {
            linker.arg(argument);
        }
    }
    ensure!(
        linker.status().context("could not run `cc`")?.success(),
        "`cc` could not link"
    );
    Ok(())
}
