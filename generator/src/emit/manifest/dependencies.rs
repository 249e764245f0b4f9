//! Repeats the package's dependencies in a manifest of ours.

use super::table;
use crate::emit::Crate;
use crate::model::law::Law;
use cargo_metadata::{Dependency, DependencyKind};
use std::collections::BTreeSet;
use toml::Table;

/// Adds the needed dependencies of these kinds to the manifest in `folder`, as normal ones.
pub fn add(krate: &Crate, kinds: &[DependencyKind], folder: &str, manifest: &mut Table) {
    for dependency in &krate.package.metadata.dependencies {
        if kinds.contains(&dependency.kind) && is_needed(krate, dependency) {
            add_one(krate, dependency, folder, manifest);
        }
    }
}

fn key_of(dependency: &Dependency) -> &str {
    dependency.rename.as_deref().unwrap_or(&dependency.name)
}

/// What the package's active features say, such as `dep:serde` and `serde/std`.
fn feature_values<'a>(krate: &Crate<'a>) -> impl Iterator<Item = &'a str> {
    let declared = &krate.package.metadata.features;
    let active = krate.package.features.iter();
    active
        .filter_map(|feature| declared.get(feature))
        .flatten()
        .map(String::as_str)
}

/// The optional dependency that a feature's value switches on.
fn enabled_by(value: &str) -> Option<&str> {
    let with_feature = value.split_once('/').map(|(name, _)| name);
    value.strip_prefix("dep:").or(with_feature)
}

fn is_needed(krate: &Crate, dependency: &Dependency) -> bool {
    let key = key_of(dependency);
    if dependency.kind != DependencyKind::Development {
        return !dependency.optional
            || feature_values(krate).any(|value| enabled_by(value) == Some(key));
    }
    let package = krate.package.metadata;
    if dependency.name == package.name.as_str() {
        return false;
    }
    // Benchmark frameworks and their like are slow to build.
    let name = &krate.package.crate_names[dependency];
    let mut targets = krate.targets.iter();
    let is_named = targets.any(|target| target.source.words.contains(name));
    let adds_features = package.dependencies.iter().any(|other| {
        other.kind == DependencyKind::Normal && key_of(other) == key && is_needed(krate, other)
    });
    let serves_a_law = name == "serde_json" && checks_serde(krate);
    is_named || adds_features || serves_a_law || krate.all_dev_dependencies
}

fn checks_serde(krate: &Crate) -> bool {
    let groups = krate.api.iter().flat_map(|api| &api.plan.groups);
    let mut calls = groups.flat_map(|group| &group.calls);
    calls.any(|call| call.law == Some(Law::Serde))
}

/// Adds a dependency, or unites it with the one of the same name.
fn add_one(krate: &Crate, dependency: &Dependency, folder: &str, manifest: &mut Table) {
    let parent = match &dependency.target {
        Some(platform) => table(table(manifest, "target"), &platform.to_string()),
        None => manifest,
    };
    let entry = table(table(parent, "dependencies"), key_of(dependency));
    let had_defaults = !entry.is_empty() && !entry.contains_key("default-features");
    let mut features = features_of(krate, dependency);
    if let Some(toml::Value::Array(earlier)) = entry.remove("features") {
        let earlier = earlier.iter().filter_map(toml::Value::as_str);
        features.extend(earlier.map(str::to_owned));
    }
    if dependency.rename.is_some() {
        entry.insert("package".into(), dependency.name.clone().into());
    }
    for (key, value) in source_of(krate, dependency, folder) {
        entry.insert(key.into(), value.into());
    }
    entry.remove("default-features");
    if !dependency.uses_default_features && !had_defaults {
        entry.insert("default-features".into(), false.into());
    }
    if !features.is_empty() {
        entry.insert("features".into(), Vec::from_iter(features).into());
    }
}

/// Those that it is declared with, and those that the package's features switch on.
fn features_of(krate: &Crate, dependency: &Dependency) -> BTreeSet<String> {
    feature_values(krate)
        .filter_map(|value| value.split_once('/'))
        .filter(|(name, _)| name.trim_end_matches('?') == key_of(dependency))
        .map(|(_, feature)| feature.to_owned())
        .chain(dependency.features.clone())
        .collect()
}

/// The keys that say where a dependency comes from.
fn source_of<'a>(
    krate: &Crate,
    dependency: &'a Dependency,
    folder: &str,
) -> Vec<(&'a str, String)> {
    if let Some(path) = &dependency.path {
        return vec![("path", krate.path_to(path.as_std_path(), folder))];
    }
    if let Some(source) = &dependency.source
        && let Some(git) = source.repr.strip_prefix("git+")
    {
        let (url, reference) = git.split_once('?').unwrap_or((git, ""));
        let mut keys = vec![("git", url.to_owned())];
        if let Some((kind, name)) = reference.split_once('=') {
            keys.push((kind, name.replace("%2F", "/")));
        }
        return keys;
    }
    let requirement = dependency.req.to_string();
    let mut keys = vec![("version", requirement.trim_start_matches('^').to_owned())];
    if let Some(index) = &dependency.registry {
        keys.push(("registry-index", index.clone()));
    }
    keys
}
