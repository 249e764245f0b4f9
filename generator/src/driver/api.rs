//! Gathers what the public API is planned from: rustdoc's account of it, and the package's own use of it.

use super::fingerprint::api_is_switched_off;
use super::scratch::Scratch;
use super::suite::Suite;
use crate::analyze;
use crate::analyze::recording::Recordings;
use crate::analyze::usage::Usage;
use crate::console;
use crate::model::api::Api;
use crate::model::config::Config;
use crate::model::selection::Selection;
use crate::model::shared::source::{self, normalize};
use crate::model::{is_rust, relative};
use crate::store::files::write_if_changed;
use crate::store::project::Project;
use crate::sys::{files, process};
use anyhow::{Context, Result, ensure};
use cargo_metadata::{DependencyKind, Target};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use walkdir::WalkDir;

/// The variable is for rustdoc alone: some build scripts turn on nightly features when they see it.
const RUSTDOC: &str = "#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec \"$UNITFUZZ_RUSTDOC\" \"$@\"\n";
pub const AS_JSON: [&str; 4] = [
    "-Zunstable-options",
    "--output-format=json",
    "--document-hidden-items",
    "--cap-lints=allow",
];
const EXAMPLE_FOLDERS: [&str; 5] = ["tests", "examples", "benches", "testdata", "fixtures"];
const MOST_FILES: usize = 200;
const LARGEST_DATA_FILE: u64 = 32 << 10;

/// Whether the generated crate should have the target, and can link to the library.
pub fn is_wanted(project: &Project, selection: &Selection, config: &Config) -> bool {
    let can_be_linked = project
        .library()
        .is_some_and(|own| own.is_lib() || own.is_rlib() || own.is_dylib());
    can_be_linked && selection.includes_api() && !config.api.skips_all() && !api_is_switched_off()
}

/// Goes on without the API if something has failed. Its corpus and findings stay where they are.
pub fn or_warn<T>(result: Result<T>) -> Result<Option<T>> {
    process::check_interrupt()?;
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) => {
            console::warn(format_args!(
                "only what the tests call is fuzzed, and not the public API: {error:#}"
            ));
            Ok(None)
        }
    }
}

/// Its JSON.
fn ask_rustdoc(suite: &Suite, library: &Target, scratch: &Scratch) -> Result<String> {
    let wrapper = scratch.folder("rustdoc");
    write_if_changed(&wrapper, RUSTDOC.as_bytes())?;
    files::make_executable(&wrapper)?;

    let name = format!("{}.json", library.name.replace('-', "_"));
    let folders = [
        scratch.target_dir.clone(),
        scratch.target_dir.join(&suite.surroundings.host),
    ];
    let outputs = folders.map(|folder| folder.join("doc").join(&name));
    for earlier in outputs.iter().filter(|path| path.exists()) {
        fs_err::remove_file(earlier)?;
    }
    let mut rustdoc = suite.cargo("rustdoc", scratch);
    rustdoc
        .args(["--lib", "--"])
        .args(AS_JSON)
        .env("RUSTDOC", &wrapper);
    rustdoc.env("UNITFUZZ_RUSTDOC", suite.surroundings.rustdoc());
    rustdoc.args(
        suite
            .configured_cfgs
            .iter()
            .map(|cfg| format!("--cfg={cfg}")),
    );
    let output = process::capture(&mut rustdoc, None)?;
    ensure!(
        output.succeeded(),
        "rustdoc fails\n{}",
        scratch.in_terms_of_original(output.stderr.trim_end())
    );

    let written = outputs
        .iter()
        .find(|path| path.exists())
        .context("rustdoc wrote no JSON")?;
    Ok(fs_err::read_to_string(written)?)
}

pub fn read(suite: &Suite, scratch: &Scratch) -> Result<Api> {
    let (project, notebook) = (suite.project, &suite.notebook);
    let library = project.library().context("the package has no library")?;
    let key = notebook.key("rustdoc's account");
    let text = notebook.recall_or(&key, || ask_rustdoc(suite, library, scratch))?;
    let json = serde_json::from_str(&text).context("rustdoc's JSON cannot be read")?;
    let linked = project
        .package
        .dependencies
        .iter()
        // The law of serde needs a format, and the tests' will do.
        .filter(|own| own.kind == DependencyKind::Normal || own.name == "serde_json");
    let in_package = |file: &str| match normalize(&scratch.workspace_dir.join(file)) {
        path if path.starts_with(&scratch.workspace_dir) => relative(&path, &scratch.package_dir),
        // A build script or another crate's macro wrote it.
        _ => relative(library.src_path.as_std_path(), &project.dir),
    };
    analyze::api::read(
        &json,
        linked.map(|own| suite.crate_name(own)).collect(),
        &in_package,
    )
    .context("this toolchain's rustdoc writes a format that unitfuzz does not know")
}

pub fn usage(project: &Project, recordings: &[Recordings]) -> Usage {
    let mut usage = Usage::default();
    let library = project
        .library()
        .map(|own| source::walk(own.src_path.as_std_path(), false));
    for file in library.into_iter().flatten().flatten() {
        usage.add_source(&file.text, &|line| {
            file.test_lines.iter().any(|lines| lines.contains(&line))
        });
    }
    for folder in EXAMPLE_FOLDERS {
        add_folder(&mut usage, &project.dir.join(folder));
    }
    if let Some(Ok(text)) = project.package.readme().map(std::fs::read_to_string) {
        usage.add_markdown(&text);
    }
    usage.types = types_by_frequency(recordings);
    usage
}

fn add_folder(usage: &mut Usage, folder: &Path) {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let is_source = |entry: &walkdir::DirEntry| {
        !entry.file_name().to_string_lossy().starts_with('.')
            && !entry.path().join("CACHEDIR.TAG").exists()
    };
    let files = entries
        .filter_entry(is_source)
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    for entry in files.take(MOST_FILES) {
        if is_rust(entry.path()) {
            usage.add_source(
                &std::fs::read_to_string(entry.path()).unwrap_or_default(),
                &|_| true,
            );
        } else if entry
            .metadata()
            .is_ok_and(|metadata| metadata.len() <= LARGEST_DATA_FILE)
        {
            usage.add_data(std::fs::read(entry.path()).unwrap_or_default());
        }
    }
}

fn types_by_frequency(recordings: &[Recordings]) -> Vec<String> {
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    for recording in recordings.iter().flat_map(Recordings::values).flatten() {
        let own: BTreeSet<&String> = recording
            .variables
            .values()
            .map(|variable| &variable.type_name)
            .collect();
        for name in own {
            *counts.entry(name).or_default() += 1;
        }
    }
    let mut types: Vec<&String> = counts.keys().copied().collect();
    types.sort_by_key(|name| Reverse(counts[name]));
    types.into_iter().cloned().collect()
}
