//! Tells the code that only one test binary has from the code that any of them may depend on.

use crate::driver::fingerprint::{Fingerprint, add_content};
use crate::driver::scratch::Scratch;
use crate::model::is_library;
use crate::model::shared::source::{self, SourceFile, normalize};
use crate::store::lockfile::LOCKFILE;
use crate::store::project::Project;
use sha1_smol::Sha1;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub struct Digests {
    /// Of everything but test code.
    pub shared: String,
    /// Of all the files of each cargo target, by its root in the copy.
    pub by_root: BTreeMap<PathBuf, String>,
}

impl Digests {
    pub fn of(project: &Project, sources: &Fingerprint, scratch: &Scratch) -> Digests {
        let mut shared = sources.besides_sources.clone();
        add_content(&mut shared, &scratch.workspace_dir.join(LOCKFILE));
        let in_copy = |file: &String| scratch.package_dir.join(file);
        let mut unclaimed: BTreeSet<PathBuf> = sources.lines.keys().map(in_copy).collect();
        let mut by_root = BTreeMap::new();
        for target in &project.package.targets {
            let root = normalize(&scratch.copy_of(target.src_path.as_std_path()));
            let serves_others = is_library(target) || target.is_bin() || target.is_custom_build();
            let mut own = Sha1::new();
            shared.update(root.as_os_str().as_encoded_bytes());
            for file in source::walk(&root, false).unwrap_or_default() {
                add_content(&mut own, &file.path);
                // A test may run an example.
                if serves_others || target.is_example() {
                    shared.update(outside_tests(&file).as_bytes());
                }
                unclaimed.remove(&file.path);
            }
            by_root.insert(root, own.hexdigest());
        }
        for path in unclaimed {
            add_content(&mut shared, &path);
        }
        Digests {
            shared: shared.hexdigest(),
            by_root,
        }
    }
}

/// The lines have their numbers, since what is learnt names places.
fn outside_tests(file: &SourceFile) -> String {
    let is_outside = |(number, line): &(usize, &str)| {
        let is_inside = |lines: &std::ops::RangeInclusive<usize>| {
            // Other code may share a line with the test code.
            lines.contains(number) && !(lines.start() == number && has_other_code(line))
        };
        !line.trim().is_empty() && !file.test_lines.iter().any(is_inside)
    };
    let lines = (1..).zip(file.text.lines()).filter(is_outside);
    lines
        .map(|(number, line)| format!("{number} {line}\n"))
        .collect()
}

/// For the first line of an item of test code, which is its attribute or its head in formatted code.
fn has_other_code(line: &str) -> bool {
    line.contains([';', '}'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared_part(text: &str) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();
        outside_tests(&source::walk(file.path(), false).unwrap()[0])
    }

    #[test]
    fn only_what_is_outside_tests_is_shared() {
        let with_test = |body: &str| {
            shared_part(&format!(
                "fn real() {{}}\n#[cfg(test)]\nmod tests {{\n{body}\n}}\n"
            ))
        };
        assert_eq!(with_test("fn a() {}"), with_test("fn b() {\n}\nfn c() {}"));
        assert!(with_test("").starts_with("1 fn real() {}\n"));
        let either = "#[cfg(any(test, unix))]\nfn either() {}\n";
        assert!(shared_part(either).contains("either"));
        assert!(shared_part("fn real() {} #[test] fn t() {}").contains("real"));
    }
}
