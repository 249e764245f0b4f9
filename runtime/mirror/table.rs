//! Prints the `fuzz_rt::sources::Sources` of a target.

use crate::compiled::Remapping;
use crate::functions::Functions;
use crate::source::{SourceFile, normalize};
use crate::{Mirror, Package};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

const MAX_WORD_SOURCE_LENGTH: usize = 32;
const MAX_LITERALS: usize = 4096;

pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path
        .components()
        .zip(base.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = base
        .components()
        .skip(shared)
        .map(|_| std::path::Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// Each panics in its own way. The target raises them to prove that it sees the package's panics.
const CANARIES: &str = r#"[
    || std::panic!("a canary"),
    || { std::hint::black_box(std::char::from_digit(0, std::hint::black_box(99))); },
]"#;
const CANARY_FILE: &str = "unitfuzz_canary.rs";

pub struct Table<'a> {
    pub package: &'a Package,
    pub mirror: &'a Mirror,
    /// The package's folder in the mirror's copy.
    pub copy_dir: PathBuf,
    pub files: Vec<&'a SourceFile>,
}

impl Table<'_> {
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let package_dir = self.package.absolute_dir();
        let remapping = Remapping::of_this_build(vec![
            crate::cargo_path("CARGO_MANIFEST_DIR"),
            package_dir.clone(),
        ]);
        let canary = SourceFile {
            path: package_dir.join(CANARY_FILE),
            ..SourceFile::default()
        };
        let canary_copy = self.copy_dir.join(CANARY_FILE);
        fs::create_dir_all(&self.copy_dir)?;
        // The copy has links to the user's files, and nothing may be written through one.
        let _ = fs::remove_file(&canary_copy);
        fs::write(&canary_copy, CANARIES)?;

        let literals = || self.files.iter().flat_map(|file| &file.literals);
        let mut seen = BTreeSet::new();
        let [words, test_words] = [false, true].map(|is_in_test| {
            let own =
                literals().filter(|own| own.is_in_test == is_in_test && seen.insert(&own.code));
            list(own.filter_map(|own| word(&own.code)).take(MAX_LITERALS))
        });
        let numbers: BTreeSet<i128> = literals().filter_map(|own| number(&own.code)).collect();
        let numbers = list(numbers.iter().take(MAX_LITERALS).map(i128::to_string));
        let functions = Functions::of(&self.files);
        let files = self.files.iter().copied().chain([&canary]);
        let files = list(files.map(|file| self.render_file(file, &remapping, &functions)));
        let folders = self.render_folders(&remapping);
        let names: Vec<&str> = self
            .package
            .siblings
            .iter()
            .map(|(name, _)| *name)
            .chain([self.package.name])
            .collect();
        let env = self.package.variables();
        let test_dependencies = self.package.test_dependencies;
        let table = format!(
            "fuzz_rt::sources::Sources {{ package_dir: {package_dir:?}, env: &{env:?}, package_names: &{names:?},\n\
             test_dependencies: &{test_dependencies:?},\n\
             canaries: include!({canary_copy:?}),\nfiles: {files},\nfolders: {folders},\nwords: {words},\ntest_words: {test_words},\nnumbers: {numbers} }}"
        );
        fs::write(path, table)
    }

    fn render_file(&self, file: &SourceFile, remapping: &Remapping, all: &Functions) -> String {
        let functions = list(file.functions.iter().map(|function| all.render(function)));
        let path = relative(&file.path, &self.package.absolute_dir());
        let mut compiled_paths = remapping.names(&normalize(&self.copy_dir.join(&path)));
        compiled_paths.extend(remapping.names(&file.path));
        format!(
            "fuzz_rt::sources::File {{ path: {path:?}, compiled_paths: &{compiled_paths:?}, test_lines: &{:?}, functions: {functions} }}",
            file.test_lines
        )
    }

    /// Whose the files are that following `mod` does not find.
    fn render_folders(&self, remapping: &Remapping) -> String {
        let package_dir = self.package.absolute_dir();
        let fuzz_dir = crate::cargo_path("CARGO_MANIFEST_DIR");
        let is_test_code = self.mirror.only_tests || self.mirror.root.is_none();
        let of_mirror = |path: &str| (!is_test_code).then(|| PathBuf::from(path));
        let mut folders = vec![
            (fuzz_dir.join("harnesses"), None),
            (self.copy_dir.clone(), of_mirror("")),
            (crate::out_dir(), None),
            (crate::cargo_path("OUT_DIR"), of_mirror("OUT_DIR")),
        ];
        for root in self
            .package
            .siblings
            .iter()
            .map(|(_, root)| *root)
            .chain(self.package.library)
        {
            let folder = Path::new(root).with_file_name("");
            let absolute = normalize(&package_dir.join(&folder));
            if !fuzz_dir.starts_with(&absolute) {
                folders.push((absolute, Some(folder)));
            }
        }
        let mut rendered = Vec::new();
        for (folder, path) in folders {
            for name in remapping.names(&folder) {
                rendered.push(format!(
                    "fuzz_rt::sources::Folder {{ compiled_path: {name:?}, path: {path:?} }}"
                ));
            }
        }
        list(rendered.into_iter())
    }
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
    let (digits, radix) = radixes
        .iter()
        .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, *radix)))?;
    i128::from_str_radix(digits, radix).ok()
}
