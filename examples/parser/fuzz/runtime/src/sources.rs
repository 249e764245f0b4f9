//! What the build script saw in the live sources.

use crate::report::Frame;
use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};

/// The sources of one target. The build script writes this table.
pub struct Sources {
    /// Where the package was at build time.
    pub package_dir: &'static str,
    /// Where its copy was compiled.
    pub copy_dir: &'static str,
    pub fuzz_dir: &'static str,
    pub files: &'static [File],
    /// Literals of the package and its tests, for the mutator.
    pub words: &'static [&'static [u8]],
    pub numbers: &'static [i128],
}

pub struct File {
    /// Relative to the package.
    pub path: &'static str,
    pub test_lines: &'static [RangeInclusive<u32>],
    pub functions: &'static [Function],
}

pub struct Function {
    pub name: &'static str,
    pub lines: RangeInclusive<u32>,
    /// Declared `pub`, or part of a trait.
    pub public: bool,
    /// What its documentation says of panics, in lower case.
    pub panic_docs: &'static str,
    /// Its body has `panic!`, `assert!` or the like.
    pub panics_on_purpose: bool,
}

/// Whose code a line is.
pub(crate) enum Owner {
    Package(Frame, Option<&'static Function>),
    Test,
    /// The standard library, a dependency or this runtime.
    Other,
}

impl Sources {
    pub(crate) fn owner(&self, compiled_path: &str, line: u32, column: u32) -> Owner {
        if compiled_path.starts_with("/rustc/") {
            return Owner::Other;
        }
        let compiled = normalize(Path::new(compiled_path));
        if compiled.starts_with(Path::new(self.fuzz_dir).join("harnesses")) {
            return Owner::Test;
        }
        let is_at = |dir: &str, file: &File| {
            compiled.file_name() == Path::new(file.path).file_name()
                && compiled == normalize(&Path::new(dir).join(file.path))
        };
        let Some(file) = self.files.iter().find(|file| is_at(self.copy_dir, file) || is_at(self.package_dir, file))
        else {
            return Owner::Other;
        };
        file.owner(line, column)
    }

    /// For a frame that has only a name, such as `12: 0x55d0 - cache::Cache::put::h3f9a`.
    pub(crate) fn owner_of_symbol(&self, frame: &str) -> Owner {
        let symbol = frame.rsplit(" - ").next().unwrap_or(frame).trim_start_matches([' ', '<']);
        if symbol.contains("::FuzzH") {
            return Owner::Test;
        }
        let is_std =
            ["core", "std", "alloc", "fuzz_rt"].iter().any(|name| symbol.split([':', '[']).next() == Some(name));
        let is_hash = |segment: &&str| segment.len() == 17 && segment.starts_with('h');
        let name = symbol
            .rsplit("::")
            .find(|segment| !is_hash(segment) && !segment.starts_with('{'))
            .filter(|_| !is_std && symbol.contains("::"));
        let named = |file: &'static File| {
            Some(file.owner(*file.functions.iter().find(|function| Some(function.name) == name)?.lines.start(), 0))
        };
        self.files.iter().find_map(named).unwrap_or(Owner::Other)
    }
}

impl File {
    fn owner(&'static self, line: u32, column: u32) -> Owner {
        if self.test_lines.iter().any(|lines| lines.contains(&line)) {
            return Owner::Test;
        }
        let around = self.functions.iter().filter(|function| function.lines.contains(&line));
        let function = around.max_by_key(|function| function.lines.start());
        let frame = Frame {
            file: self.path.to_owned(),
            line,
            column,
            function: function.map_or("", |function| function.name).to_owned(),
            public: function.is_none_or(|function| function.public),
        };
        Owner::Package(frame, function)
    }
}

fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component != Component::ParentDir || !normal.pop() {
            normal.push(component);
        }
    }
    normal
}
