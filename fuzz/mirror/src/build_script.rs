//! Runs the package's own build script on behalf of its mirrors.

use crate::Package;
use std::env;
use std::process::{Command, ExitCode, Stdio};

const AS_PACKAGE: &str = "UNITFUZZ_AS_PACKAGE";

impl Package {
    /// Runs `script` in a child process with the package's folder and variables, and passes on
    /// those of its instructions that apply here.
    pub fn run_build_script(&self, script: fn() -> ExitCode) {
        if env::var_os(AS_PACKAGE).is_some() {
            std::process::exit(i32::from(script() != ExitCode::SUCCESS));
        }
        let dir = self.absolute_dir();
        let feature_variable =
            |feature: &&str| (format!("CARGO_FEATURE_{}", feature.to_uppercase().replace('-', "_")), "1");
        let output = Command::new(env::current_exe().expect("a build script has a path"))
            .current_dir(&dir)
            .env(AS_PACKAGE, "1")
            .env("CARGO_MANIFEST_DIR", &dir)
            .env("CARGO_MANIFEST_PATH", dir.join("Cargo.toml"))
            .env("CARGO_CFG_FEATURE", self.features.join(","))
            .env_remove("CARGO_FEATURE_DEFAULT")
            .envs(self.env.iter().copied())
            .envs(self.features.iter().map(feature_variable))
            .stderr(Stdio::inherit())
            .output()
            .expect("a build script can run itself");
        assert!(output.status.success(), "the package's build script failed");
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            let instruction = line.strip_prefix("cargo:").map(|rest| rest.trim_start_matches(':'));
            match instruction.and_then(|instruction| instruction.split_once('=')) {
                Some(("rerun-if-changed", path)) => println!("cargo:rerun-if-changed={}", dir.join(path).display()),
                Some(("rustc-link-search", search)) => {
                    let (kind, path) = search.split_once('=').unwrap_or(("all", search));
                    println!("cargo:rustc-link-search={kind}={}", dir.join(path).display());
                }
                Some(("rustc-link-arg-tests", argument)) => println!("cargo:rustc-link-arg={argument}"),
                // These are for targets that the fuzz crate does not have.
                Some((key, _)) if key.starts_with("rustc-link-arg-") || key == "rustc-cdylib-link-arg" => {}
                _ => println!("{line}"),
            }
        }
    }
}
