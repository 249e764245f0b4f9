//! What the build script saw in the live sources.

use crate::report::Frame;
use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};

pub const CANARY_FILE: &str = "unitfuzz_canary.rs";

/// The sources of one target. The build script writes this table.
pub struct Sources {
    /// Where the package was at build time.
    pub package_dir: &'static str,
    /// What cargo tells the package's tests of it, such as `CARGO_PKG_NAME`.
    pub env: &'static [(&'static str, &'static str)],
    pub files: &'static [File],
    /// For the files that are not among those, as when a macro or a build script brings them in.
    /// The first that fits counts.
    pub folders: &'static [Folder],
    /// The package and the other members of the workspace that are under test.
    pub package_names: &'static [&'static str],
    /// The packages that only the tests depend on.
    pub test_dependencies: &'static [&'static str],
    /// Each panics in the file [`CANARY_FILE`], which is compiled among the package's.
    pub canaries: [fn(); 2],
    /// Literals for the mutator, in the order of the source.
    pub words: &'static [&'static [u8]],
    pub test_words: &'static [&'static [u8]],
    pub numbers: &'static [i128],
}

pub struct File {
    /// Relative to the package.
    pub path: &'static str,
    /// What panics and stacks may call it: it has a copy, and `--remap-path-prefix` changes both.
    pub compiled_paths: &'static [&'static str],
    pub test_lines: Lines,
    pub functions: &'static [Function],
}

pub struct Folder {
    pub compiled_path: &'static str,
    /// Relative to the package. `None` for a folder of test code.
    pub path: Option<&'static str>,
}

pub struct Function {
    pub name: &'static str,
    pub lines: RangeInclusive<u32>,
    /// Declared `pub`, or part of a trait.
    pub public: bool,
    /// Of a type that the package uses itself, does not document, and hands to nobody.
    pub is_internal: bool,
    /// What its documentation says of panics, in lower case.
    pub panic_docs: &'static str,
    /// What that of its type and trait says, and what its own demands of the arguments.
    pub nearby_docs: &'static str,
    /// Its body has `panic!`, `assert!` or the like.
    pub panics_on_purpose: bool,
    /// It can turn an input down without a panic.
    pub is_fallible: bool,
    /// An operator, an index, a function that only indexes or scales, or one that the integers have too.
    pub is_like_std: bool,
    /// It is given text or bytes, or belongs to a parser that was.
    pub reads_data: bool,
    pub takes_range: bool,
    /// It has a parameter that is neither `self` nor text or bytes.
    pub takes_settings: bool,
    /// Its body is one expression without arithmetic.
    pub only_delegates: bool,
    /// A method that takes a position.
    pub is_accessor: bool,
    /// A deliberate panic there refuses an argument, or the state that it is called in.
    pub refusals: Lines,
    /// They are reached for one odd value, or state an invariant.
    pub traps: Lines,
    /// They use a buffer, range or offset among its parameters.
    pub fittings: Lines,
    /// They use a parameter that is named as an index.
    pub lookups: Lines,
}

pub type Lines = &'static [RangeInclusive<u32>];

impl Function {
    /// The table states only what differs from this.
    pub const PLAIN: Function = Function {
        name: "",
        lines: 0..=0,
        public: false,
        is_internal: false,
        panic_docs: "",
        nearby_docs: "",
        panics_on_purpose: false,
        is_fallible: false,
        is_like_std: false,
        reads_data: false,
        takes_range: false,
        takes_settings: false,
        only_delegates: false,
        is_accessor: false,
        refusals: &[],
        traps: &[],
        fittings: &[],
        lookups: &[],
    };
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
        let is_it = |file: &&File| {
            file.compiled_paths
                .iter()
                .any(|path| Path::new(path) == compiled)
        };
        if let Some(file) = self.files.iter().find(is_it) {
            return file.owner(line, column);
        }
        let in_package = |path: PathBuf| {
            let file = path.to_string_lossy().into_owned();
            Owner::Package(
                Frame {
                    file,
                    line,
                    column,
                    function: String::new(),
                    public: true,
                },
                None,
            )
        };
        for folder in self.folders {
            if let Ok(rest) = compiled.strip_prefix(folder.compiled_path) {
                return folder
                    .path
                    .map_or(Owner::Test, |path| in_package(Path::new(path).join(rest)));
            }
        }
        self.in_out_dir(&compiled).map_or(Owner::Other, in_package)
    }

    /// cargo unpacks a dependency into `<package>-<version>`.
    pub(crate) fn is_of_test_dependency(&self, compiled_path: &str) -> bool {
        let is_its_folder = |folder: &str| {
            let mut names = self.test_dependencies.iter();
            names.any(|name| {
                let version = folder
                    .strip_prefix(name)
                    .and_then(|rest| rest.strip_prefix('-'));
                version.is_some_and(|own| own.starts_with(char::is_numeric) && own.contains('.'))
            })
        };
        compiled_path.split('/').any(is_its_folder)
    }

    /// cargo puts what a library's build script writes in `<package>-<hash>/out`.
    fn in_out_dir(&self, compiled: &Path) -> Option<PathBuf> {
        let out_dir = compiled
            .ancestors()
            .find(|folder| folder.ends_with("out"))?;
        let (package, _hash) = out_dir.parent()?.file_name()?.to_str()?.rsplit_once('-')?;
        let rest = compiled.strip_prefix(out_dir).ok()?;
        self.package_names
            .contains(&package)
            .then(|| Path::new("OUT_DIR").join(rest))
    }

    /// For a frame that has only a name, such as `12: 0x55d0 - cache::Cache::put::h3f9a`.
    pub(crate) fn owner_of_symbol(&self, frame: &str) -> Owner {
        let symbol = frame
            .rsplit(" - ")
            .next()
            .unwrap_or(frame)
            .trim_start_matches([' ', '<']);
        if symbol.contains("::FuzzH") {
            return Owner::Test;
        }
        let is_std = ["core", "std", "alloc", "fuzz_rt"]
            .iter()
            .any(|name| symbol.split([':', '[']).next() == Some(name));
        let is_hash = |segment: &&str| segment.len() == 17 && segment.starts_with('h');
        let name = symbol
            .rsplit("::")
            .find(|segment| !is_hash(segment) && !segment.starts_with('{'))
            .filter(|_| !is_std && symbol.contains("::"));
        let named = |file: &'static File| {
            Some(
                file.owner(
                    *file
                        .functions
                        .iter()
                        .find(|function| Some(function.name) == name)?
                        .lines
                        .start(),
                    0,
                ),
            )
        };
        self.files.iter().find_map(named).unwrap_or(Owner::Other)
    }
}

impl File {
    fn owner(&'static self, line: u32, column: u32) -> Owner {
        if self.test_lines.iter().any(|lines| lines.contains(&line)) {
            return Owner::Test;
        }
        let around = self
            .functions
            .iter()
            .filter(|function| function.lines.contains(&line));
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
    for component in path
        .components()
        .filter(|component| *component != Component::CurDir)
    {
        if component != Component::ParentDir || !normal.pop() {
            normal.push(component);
        }
    }
    normal
}
