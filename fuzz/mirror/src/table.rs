//! Prints the `fuzz_rt::sources::Sources` of a target.

use crate::source::SourceFile;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const MAX_WORD_SOURCE_LENGTH: usize = 32;
const MAX_LITERALS: usize = 4096;

pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| std::path::Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

pub fn render<'a>(package_dir: &Path, copy_dir: &Path, files: impl Iterator<Item = &'a SourceFile> + Clone) -> String {
    // An impl seldom repeats the documentation of its trait.
    let index_docs = "panics if the index is out of bounds";
    let mut trait_docs = BTreeMap::from([("index", index_docs), ("index_mut", index_docs)]);
    let documented = files
        .clone()
        .flat_map(|file| &file.functions)
        .filter(|function| function.in_trait && !function.panic_docs.is_empty());
    trait_docs.extend(documented.map(|function| (function.name.as_str(), function.panic_docs.as_str())));

    let literals: BTreeSet<&String> = files.clone().flat_map(|file| &file.literals).collect();
    let words = list(literals.iter().filter_map(|literal| word(literal)).take(MAX_LITERALS));
    let numbers: BTreeSet<i128> = literals.iter().filter_map(|literal| number(literal)).collect();
    let numbers = list(numbers.iter().take(MAX_LITERALS).map(i128::to_string));
    let files = list(files.map(|file| render_file(file, package_dir, &trait_docs)));
    let fuzz_dir = crate::cargo_path("CARGO_MANIFEST_DIR");
    format!(
        "fuzz_rt::sources::Sources {{ package_dir: {package_dir:?}, copy_dir: {copy_dir:?}, fuzz_dir: {fuzz_dir:?},\n\
         files: {files},\nwords: {words},\nnumbers: {numbers} }}"
    )
}

fn render_file(file: &SourceFile, package_dir: &Path, trait_docs: &BTreeMap<&str, &str>) -> String {
    let functions = list(file.functions.iter().map(|function| {
        let inherited = trait_docs.get(function.name.as_str()).filter(|_| function.in_trait && function.panic_docs.is_empty());
        format!(
            "fuzz_rt::sources::Function {{ name: {:?}, lines: {:?}, public: {}, panic_docs: {:?}, panics_on_purpose: {} }}",
            function.name,
            function.lines,
            function.public,
            inherited.copied().unwrap_or(&function.panic_docs),
            function.panics_on_purpose
        )
    }));
    let path = relative(&file.path, package_dir);
    format!("fuzz_rt::sources::File {{ path: {path:?}, test_lines: &{:?}, functions: {functions} }}", file.test_lines)
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("&[{}]", items.collect::<Vec<_>>().join(",\n"))
}

/// An expression for the bytes of a text literal. The compiler does the unescaping.
fn word(literal: &str) -> Option<String> {
    let has_suffix = !literal.ends_with(['"', '\'', '#']);
    match literal.as_bytes() {
        _ if literal.len() > MAX_WORD_SOURCE_LENGTH || has_suffix => None,
        [b'"' | b'r', ..] => Some(format!("{literal}.as_bytes()")),
        [b'\'', ..] => Some(format!("concat!({literal}).as_bytes()")),
        [b'b', b'\'', ..] => Some(format!("&[{literal}]")),
        [b'b', ..] => Some(literal.to_owned()),
        _ => None,
    }
}

fn number(literal: &str) -> Option<i128> {
    let digits = literal.split(['u', 'i']).next()?.replace('_', "");
    let radixes = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)];
    let (digits, radix) = radixes.iter().find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, *radix)))?;
    i128::from_str_radix(digits, radix).ok()
}
