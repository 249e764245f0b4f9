//! What `cargo metadata` does not say of test targets, and one more of them.

use crate::analyze::sources::Crate;
use crate::driver::scratch::Scratch;
use crate::model::is_library;
use anyhow::Result;
use cargo_metadata::{Edition, Target};
use std::path::Path;

pub const DOC_BINARY: &str = "unitfuzz_doc";

pub fn has_harness(manifest: &toml::Table, target: &Target) -> bool {
    let is_named = |section: &&toml::Value| {
        section.get("name").and_then(toml::Value::as_str) == Some(&target.name)
    };
    let section = match manifest.get(&if is_library(target) {
        "lib".to_owned()
    } else {
        target.kind[0].to_string()
    }) {
        Some(toml::Value::Array(sections)) => sections.iter().find(is_named),
        section => section,
    };
    section
        .and_then(|section| section.get("harness")?.as_bool())
        .unwrap_or(true)
}

/// Makes the doc tests one more test binary of the scratch copy. Their probed copies are mounted in its root.
pub fn add_doc_binary(
    krate: &Crate,
    root: &Path,
    edition: Edition,
    scratch: &Scratch,
) -> Result<()> {
    crate::store::files::write_if_changed(
        root,
        format!("#![allow(warnings)]\n{}", crate::emit::head(krate)).as_bytes(),
    )?;
    add_test(DOC_BINARY, root, edition, scratch)
}

/// Returns its name.
pub fn add_empty_test(edition: Edition, scratch: &Scratch) -> Result<&'static str> {
    const NAME: &str = "unitfuzz_empty";
    let root = scratch.folder("empty").join("main.rs");
    crate::store::files::write_if_changed(&root, b"")?;
    add_test(NAME, &root, edition, scratch)?;
    Ok(NAME)
}

pub fn remove_dev_dependencies(scratch: &Scratch) -> Result<()> {
    scratch.edit_manifest(|manifest| {
        manifest.remove("dev-dependencies");
        let platforms = manifest
            .get_mut("target")
            .and_then(toml::Value::as_table_mut);
        for (_, platform) in platforms.into_iter().flatten() {
            platform
                .as_table_mut()
                .map(|own| own.remove("dev-dependencies"));
        }
    })
}

pub fn add_test(name: &str, root: &Path, edition: Edition, scratch: &Scratch) -> Result<()> {
    let path = root.to_string_lossy().into_owned();
    scratch.edit_manifest(|manifest| {
        // In this edition, the first `[[test]]` would switch off the search for others.
        if let (Edition::E2015, false, Some(toml::Value::Table(package))) = (
            edition,
            manifest.contains_key("test"),
            manifest.get_mut("package"),
        ) {
            package.entry("autotests").or_insert(true.into());
        }
        if let toml::Value::Array(tests) = manifest
            .entry("test")
            .or_insert(toml::Value::Array(Vec::new()))
        {
            tests.push(toml::toml! { name = name path = path }.into());
        }
    })
}
