//! The work of a generated crate's build script: lays a copy of the package's live sources out in
//! `OUT_DIR`, with each harness file mounted in the test module that it came from. That is how
//! harnesses reach private items while the package's files stay as they are.

mod build_script;
mod exit;
pub mod search;
mod source;
mod table;
mod tree;

use source::{Rewrite, SourceFile};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The fuzzed package. Paths are relative to its folder unless said otherwise.
pub struct Package {
    /// Relative to the crate whose build script this is.
    pub dir: &'static str,
    pub workspace_dir: &'static str,
    pub library: Option<&'static str>,
    pub features: &'static [&'static str],
    /// The `--cfg` options among the rustflags of cargo's configuration, which cargo-fuzz hides.
    pub cfgs: &'static [&'static str],
    /// What cargo would have told the package's code, such as `CARGO_PKG_NAME`.
    pub env: &'static [(&'static str, &'static str)],
}

/// One of the package's test binaries.
pub struct Mirror {
    pub target: &'static str,
    /// Doc tests have none: their harness files are the whole crate.
    pub root: Option<&'static str>,
    /// An integration test: all of it is test code.
    pub only_tests: bool,
}

impl Package {
    fn absolute_dir(&self) -> PathBuf {
        source::normalize(&cargo_path("CARGO_MANIFEST_DIR").join(self.dir))
    }

    /// Lays out every mirror. One that fails does not keep the others from building.
    pub fn lay_out(&self, mirrors: &[Mirror]) {
        self.set_environment();
        exit::redirect();
        search::redirect_hooks();
        println!("cargo:rustc-cfg=test");
        println!("cargo:rustc-cfg=fuzzing");
        println!("cargo:rustc-env=CARGO_TARGET_TMPDIR=target");
        println!("cargo:rerun-if-changed=harnesses");
        let library = self.library.map(|root| self.outline(root, false)).transpose();
        let library = library.ok().flatten().unwrap_or_default();
        for mirror in mirrors {
            let stub = format!("fuzz_targets/{}.rs", mirror.target);
            self.include_or_explain(mirror.target, || {
                let (files, copy_dir) = match mirror.root {
                    Some(root) => {
                        let files = self.outline(root, mirror.only_tests)?;
                        let copy_dir = self.copy(mirror.target, &files, &stub)?;
                        (files, copy_dir)
                    }
                    None => (Vec::new(), harness_dir(mirror.target)),
                };
                let linked = if self.library == mirror.root { &[][..] } else { &library };
                let table = table::render(&self.absolute_dir(), &copy_dir, files.iter().chain(linked));
                fs::write(out_dir().join(format!("{}.sources.rs", mirror.target)), table)?;
                Ok(copy_dir.join(mirror.root.unwrap_or(&source::file_for(&[]))))
            });
        }
    }

    /// Lays out the package's build script, for the crate that makes it callable.
    pub fn lay_out_build_script(&self, root: &str) {
        self.set_environment();
        self.include_or_explain("build_script", || {
            Ok(self.copy("build_script", &self.outline(root, false)?, "lib.rs")?.join(root))
        });
    }

    /// Gives the crate that is being built the package's variables, options and features.
    pub fn set_environment(&self) {
        println!("cargo:rustc-env=CARGO_MANIFEST_DIR={}", self.absolute_dir().display());
        for (name, value) in self.env {
            println!("cargo:rustc-env={name}={}", value.replace('\n', " "));
        }
        for cfg in self.cfgs {
            println!("cargo:rustc-cfg={cfg}");
        }
        for feature in self.features {
            println!("cargo:rustc-cfg=feature=\"{feature}\"");
        }
    }

    fn outline(&self, root: &str, only_tests: bool) -> io::Result<Vec<SourceFile>> {
        let dir = self.absolute_dir();
        // Relative too, so that a copy of the package which shares a target folder is noticed.
        println!("cargo:rerun-if-changed={}/{root}", self.dir);
        let files = source::walk(&dir.join(root), only_tests)?;
        for file in &files {
            println!("cargo:rerun-if-changed={}", file.path.display());
            println!("cargo:rerun-if-changed={}/{}", self.dir, table::relative(&file.path, &dir).display());
        }
        Ok(files)
    }

    /// Writes `<name>.rs`, which a stub includes: the way to the copied root, or why there is none.
    fn include_or_explain(&self, name: &str, lay_out: impl FnOnce() -> io::Result<PathBuf>) {
        fs::create_dir_all(out_dir()).expect("OUT_DIR is writable");
        let code = match lay_out() {
            Ok(root) => format!("include!({root:?});"),
            Err(error) => format!(
                "compile_error!({:?});",
                format!("{error}; run `unitfuzz gen` to bring the harnesses up to date")
            ),
        };
        fs::write(out_dir().join(format!("{name}.rs")), code).expect("OUT_DIR is writable");
    }

    /// Copies the files with their edits, and returns the package's folder in the copy.
    fn copy(&self, name: &str, files: &[SourceFile], stub: &str) -> io::Result<PathBuf> {
        let stub = fs::read_to_string(cargo_path("CARGO_MANIFEST_DIR").join(stub))?;
        let harnesses = fs::read_dir(harness_dir(name)).into_iter().flatten().flatten();
        let harnesses: BTreeSet<PathBuf> =
            harnesses.map(|entry| entry.path()).filter(|path| path.extension() == Some("rs".as_ref())).collect();
        let mut unmounted = harnesses.clone();
        let mut edited = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let mut rewrite = Rewrite::relaxing_lints(file);
            rewrite.keep_called_tests();
            rewrite.guard_test_drops();
            if index == 0 {
                rewrite.remove_what_is_in(&stub);
            }
            rewrite.mount(|module| {
                let harness = harnesses.iter().find(|path| path.ends_with(source::file_for(module)))?;
                unmounted.remove(harness);
                Some(format!("include!({harness:?});"))
            });
            edited.push((file.path.as_path(), rewrite.finish()));
        }
        if let Some(harness) = unmounted.first() {
            return Err(io::Error::other(format!("the module of {} is gone", harness.display())));
        }
        let dir = self.absolute_dir();
        let workspace = source::normalize(&dir.join(self.workspace_dir));
        let holds_all = |folder: &&Path| files.iter().all(|file| file.path.starts_with(folder));
        let top = workspace.ancestors().find(holds_all).unwrap_or(&workspace);
        let copy = out_dir().join(name);
        tree::overlay(top, &copy, &edited)?;
        Ok(copy.join(table::relative(&dir, top)))
    }
}

fn cargo_path(variable: &str) -> PathBuf {
    env::var_os(variable).expect("cargo runs build scripts").into()
}

fn harness_dir(target: &str) -> PathBuf {
    cargo_path("CARGO_MANIFEST_DIR").join("harnesses").join(target)
}

fn out_dir() -> PathBuf {
    cargo_path("OUT_DIR").join("unitfuzz")
}
