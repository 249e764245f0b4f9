//! The crate roots and build scripts, from templates.

use super::package::{Package, library_of};
use super::{ApiTarget, Crate, NOTICE, Target, formats, templates, watching};
use crate::analyze::sources;
use crate::model::code::{last_name, print, words};
use crate::model::{API_TARGET, Files, TestKind, relative};
use crate::plan::formats::TextInput;
use anyhow::Result;
use minijinja::{Value, context};

const TARGET: &str = include_str!("../../../templates/target.rs.j2");
const FORMATS: &str = include_str!("../../../templates/formats.rs.j2");
const BUILD_SCRIPT: &str = include_str!("../../../templates/build.rs.j2");
const PACKAGE_BUILD: &str = include_str!("../../../templates/package_build.rs.j2");

/// Attributes of a root that are about the package as a product, or about lints.
const NOT_REPEATED: &[&str] = &[
    "doc",
    "deny",
    "forbid",
    "warn",
    "expect",
    "crate_name",
    "crate_type",
    "no_main",
    "windows_subsystem",
];

pub fn add(krate: &Crate, files: &mut Files) -> Result<()> {
    let mut templates = templates::environment();
    // Text from the user's files enters code only as a string literal.
    templates.add_filter("literal", |text: &str| format!("{text:?}"));
    templates.add_global("notice", NOTICE);
    let mut write = |path: &str, template: &str, values: Value| -> Result<()> {
        files.insert(path.into(), templates.render_str(template, values)?);
        Ok(())
    };
    for target in &krate.targets {
        let path = format!("fuzz_targets/{}.rs", target.name);
        write(&path, TARGET, target_values(krate, target)?)?;
    }
    if let Some(api) = krate.api {
        write(
            &format!("fuzz_targets/{API_TARGET}.rs"),
            TARGET,
            api_values(krate, api)?,
        )?;
    }
    if !krate.config.formats.is_empty() {
        write(
            formats::FILE,
            FORMATS,
            formats::tables(&krate.config.formats),
        )?;
    }
    write("build.rs", BUILD_SCRIPT, build_script_values(krate, ""))?;
    if krate.rebuilds_library() {
        let values = build_script_values(krate, "package_lib");
        write("package_lib/build.rs", BUILD_SCRIPT, values)?;
    }
    if let Some(script) = krate.package.build_script {
        let values = build_script_values(krate, "package_build");
        write("package_build/build.rs", BUILD_SCRIPT, values)?;
        let values = context!(head => head(script));
        write("package_build/lib.rs", PACKAGE_BUILD, values)?;
    }
    Ok(())
}

fn target_values(krate: &Crate, target: &Target) -> Result<Value> {
    let cases = target.plan.cases.iter().map(|case| {
        context! {
            id => case.id.to_string(),
            name => case.name,
            borrows => super::inputs::borrows(&case.inputs),
        }
    });
    let mut head = head(target.source);
    // cargo gives it to procedural macro crates alone.
    let library = krate.package.library();
    let mut declared = target.source.extern_crates.iter();
    if library.is_some_and(cargo_metadata::Target::is_proc_macro)
        && !declared.any(|item| item.ident == "proc_macro" && item.rename.is_none())
    {
        head += "extern crate proc_macro;\n";
    }
    Ok(context! {
        name => target.name,
        looks => watching::root_items(krate, target.kind, &head)?,
        checks_iterations => krate.watching.checks_iterations(),
        head,
        cases => cases.collect::<Vec<_>>(),
        known => known_problems(krate),
        formats => formats::places(&krate.config.formats, &TextInput::of_tests(target.source, target.plan)),
        is_doc => target.kind == TestKind::Doc,
        allow_unconfined => krate.config.allow_unconfined,
    })
}

fn api_values(krate: &Crate, ApiTarget { plan, .. }: ApiTarget) -> Result<Value> {
    let cases = plan.cases.iter().map(|case| {
        context! {
            id => case.id.to_string(),
            name => case.name,
            borrows => case.input_type(&plan.groups).borrows(),
        }
    });
    Ok(context! {
        name => API_TARGET,
        looks => watching::root_items(krate, TestKind::Api, "")?,
        checks_iterations => krate.watching.checks_iterations(),
        head => "",
        cases => cases.collect::<Vec<_>>(),
        known => known_problems(krate),
        formats => formats::places(&krate.config.formats, &TextInput::of_api(plan)),
        is_doc => true,
        allow_unconfined => krate.config.allow_unconfined,
    })
}

/// Those that the user accepts, and then those that the tests have too.
fn known_problems(krate: &Crate) -> Vec<Value> {
    let accepted = krate.config.accept.iter().map(|accept| {
        let because = accept.because();
        let ways_in: [&str; 0] = [];
        Value::from_serialize((
            &accept.file,
            &accept.function,
            &accept.message,
            ways_in,
            &because,
        ))
    });
    let of_tests = krate.known.iter().map(|known| {
        Value::from_serialize((
            &known.file,
            &known.function,
            &known.message,
            &known.ways_in,
            &known.because,
        ))
    });
    accepted.chain(of_tests).collect()
}

/// For the build script in a folder of the generated crate.
fn build_script_values(krate: &Crate, folder: &str) -> Value {
    let package = krate.package;
    let mirrors = krate.targets.iter().map(|target| {
        context! {
            name => target.name,
            root => (target.kind != TestKind::Doc).then_some(target.root),
            only_tests => target.kind == TestKind::Integration,
        }
    });
    let of_api = krate
        .api
        .map(|_| context!(name => API_TARGET, root => (), only_tests => false));
    let mirrors = mirrors.chain(of_api);
    let siblings = package.siblings.iter().filter_map(|sibling| {
        let root = package.root_of(library_of(sibling)?);
        Some((sibling.name.as_str(), root))
    });
    let mut targets = package.metadata.targets.iter();
    let script = targets.find(|target| target.is_custom_build());
    context! {
        name => package.metadata.name.as_str(),
        upset_by_cfg_fuzzing => krate.settings.upset_by_cfg_fuzzing,
        dir => krate.path_to(package.dir, folder),
        workspace_dir => relative(package.workspace.dir, package.dir),
        library => package.library().map(|library| package.root_of(library)),
        features => package.features,
        cfgs => package.configured_cfgs,
        env => variables(package),
        test_dependencies => package.test_dependencies(),
        siblings => siblings.collect::<Vec<_>>(),
        mirrors => mirrors.collect::<Vec<_>>(),
        script => script.map(|script| package.root_of(script)),
        folder,
    }
}

/// The variables that cargo sets when it builds the package's tests, and not for our crate.
fn variables(package: &Package) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    for &(name, value) in &package.variables {
        let mut sources = package.sources.iter();
        let is_mentioned = sources.any(|source| source.words.contains(name));
        // A macro of a dependency can read these without the package naming them. The generated
        // crate has the same version, and empty values for the rest.
        let differs = !value.is_empty() && !name.starts_with("CARGO_PKG_VERSION_");
        if is_mentioned || differs {
            variables.push((name.clone(), value.clone()));
        }
    }
    if let Some(links) = &package.metadata.links {
        variables.push(("CARGO_MANIFEST_LINKS".to_owned(), links.clone()));
    }
    let mut words = package.words();
    if words.any(|word| word.starts_with("CARGO_BIN_EXE_")) {
        let targets = package.metadata.targets.iter();
        for binary in targets.filter(|target| target.is_bin()) {
            let name = format!("CARGO_BIN_EXE_{}", binary.name);
            variables.push((name, binary.name.clone()));
        }
    }
    variables
}

/// What a stub has to repeat of the root that it includes.
pub fn head(source: &sources::Crate) -> String {
    let mut file: syn::File = syn::parse_quote!();
    file.attrs = repeated(&source.attributes);
    let mut text = prettyplease::unparse(&file);
    for item in &source.extern_crates {
        text += &print::item(syn::Item::ExternCrate(syn::ItemExternCrate {
            attrs: repeated(&item.attrs),
            ..item.clone()
        }));
    }
    text
}

fn repeated(attributes: &[syn::Attribute]) -> Vec<syn::Attribute> {
    let is_repeated = |attribute: &&syn::Attribute| {
        let name = last_name(attribute.path());
        let is_for_clippy = name == "allow" && words(attribute).contains("clippy");
        !is_for_clippy && !NOT_REPEATED.contains(&name.as_str())
    };
    attributes.iter().filter(is_repeated).cloned().collect()
}
