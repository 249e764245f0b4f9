//! Lists the tests of each built binary, and reads its sources.

use super::manifest::{DOC_BINARY, add_doc_binary, has_harness};
use super::{Binary, DOC_TARGET, Suite, fuzz_target_name};
use crate::analyze::sources::{self, Cfg, Crate, Index, Root, Rustdoc, Sibling};
use crate::driver::runner::listed_tests;
use crate::driver::scratch::Scratch;
use crate::model::shared::source::normalize;
use crate::model::text::unique;
use crate::model::{TestKind, is_library, relative};
use crate::store::project::read_toml;
use crate::sys::process;
use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Edition, Package, Target, TargetKind};
use std::collections::BTreeSet;
use std::path::Path;

/// Reads the crates of one package.
struct Reader<'a> {
    package: &'a Package,
    scratch: &'a Scratch,
    cfg: &'a Cfg,
    siblings: Vec<Sibling>,
    dependencies: BTreeSet<String>,
    /// The name and index of the package's library, once that is read.
    library: Option<(&'a str, Index)>,
}

impl Reader<'_> {
    fn read(&self, target: &Target) -> Result<Crate> {
        let mut targets = self.package.targets.iter();
        let own = targets.find(|own| own.name == target.name && own.kind == target.kind);
        let file = self
            .scratch
            .copy_of(own.unwrap_or(target).src_path.as_std_path());
        let mut root = self.root(&file, target);
        if target.is_custom_build() {
            root.library = None;
            root.siblings = &[];
        }
        sources::read(root)
    }

    fn root<'r>(&'r self, file: &'r Path, target: &Target) -> Root<'r> {
        Root {
            file,
            package_dir: &self.scratch.package_dir,
            cfg: self.cfg,
            only_tests: target.is_test() || target.is_bench(),
            is_2015: target.edition == Edition::E2015,
            library: self.library.as_ref().map(|(name, index)| (*name, index)),
            siblings: &self.siblings,
            dependencies: self.dependencies.clone(),
        }
    }
}

impl Suite<'_> {
    pub(super) fn read(&mut self, tests: &[&Artifact], cfg: &Cfg, scratch: &Scratch) -> Result<()> {
        let package = &self.project.package;
        let dependencies = package.dependencies.iter();
        let mut reader = Reader {
            package,
            scratch,
            cfg,
            siblings: self.read_siblings(cfg, scratch)?,
            dependencies: dependencies
                .map(|dependency| self.crate_name(dependency))
                .collect(),
            library: None,
        };
        let mut library = Crate::default();
        if let Some(target) = self.project.library() {
            library = reader.read(target)?;
            self.library_index = library.index.clone();
            reader.library = Some((&target.name, library.index.clone()));
        }
        self.read_binaries(tests, library, &reader)?;
        self.read_doc_tests(&reader)?;
        if let Some(target) = package
            .targets
            .iter()
            .find(|target| target.is_custom_build())
        {
            self.build_script = Some(reader.read(target)?);
        }
        Ok(())
    }

    fn read_binaries(
        &mut self,
        tests: &[&Artifact],
        mut library: Crate,
        reader: &Reader,
    ) -> Result<()> {
        let manifest = read_toml(reader.package.manifest_path.as_std_path())?;
        let mut names = BTreeSet::new();
        let mut tests = tests.to_vec();
        tests.sort_by_key(|artifact| (TestKind::of(&artifact.target), &artifact.target.name));
        for artifact in tests {
            let target = &artifact.target;
            if !has_harness(&manifest, target) {
                self.without_harness.push(target.name.clone());
                continue;
            }
            let kind = TestKind::of(target);
            let mut krate = match kind {
                TestKind::Lib => std::mem::take(&mut library),
                _ => reader.read(target)?,
            };
            let executable = artifact
                .executable
                .as_ref()
                .context("cargo named no test binary")?;
            let root = normalize(target.src_path.as_std_path());
            let key = self.notebook.key_of_tests(&root, "the list");
            let list = || self.runner.list(executable.as_std_path());
            let listed = self.notebook.recall_or(&key, list)?;
            krate.take_names(&listed);
            self.binaries.push(Binary {
                name: unique(&fuzz_target_name(target), "_", &mut names),
                kind,
                target: target.clone(),
                relative_root: relative(&root, &reader.scratch.package_dir),
                root,
                krate,
                listed,
            });
        }
        Ok(())
    }

    /// Makes the library's doc tests one more binary.
    fn read_doc_tests(&mut self, reader: &Reader) -> Result<()> {
        let scratch = reader.scratch;
        let Some(library) = self.project.library() else {
            return Ok(());
        };
        let listed = self.doc_tests(scratch)?;
        if listed.is_empty() {
            return Ok(());
        }
        let root = scratch.folder("doc").join("main.rs");
        let source = Root {
            only_tests: true,
            ..reader.root(&root, library)
        };
        let triple = self.project.cargo.rustc(&["--print", "host-tuple"])?;
        let rustdoc = Rustdoc {
            listed: &listed,
            workspace_dir: &scratch.workspace_dir,
            target: triple.trim(),
            edition: library.edition.as_str().parse()?,
        };
        let krate = sources::read_docs(source, &rustdoc)?;
        add_doc_binary(&krate, &root, library.edition, scratch)?;
        let mut target = library.clone();
        target.src_path = root.clone().try_into()?;
        target.name = DOC_BINARY.to_owned();
        target.kind = vec![TargetKind::Test];
        self.binaries.push(Binary {
            name: DOC_TARGET.to_owned(),
            kind: TestKind::Doc,
            target,
            root,
            relative_root: relative(library.src_path.as_std_path(), &self.project.dir),
            krate,
            listed,
        });
        Ok(())
    }

    /// Leaves out those that were not built: they are optional, or for another platform.
    fn read_siblings(&self, cfg: &Cfg, scratch: &Scratch) -> Result<Vec<Sibling>> {
        let mut siblings = Vec::new();
        for member in &self.project.siblings {
            let manifest = scratch.copy_of(member.manifest_path.as_std_path());
            let is_its_library = |artifact: &&Artifact| {
                artifact.manifest_path == manifest && is_library(&artifact.target)
            };
            // A build script may have had a second build of it, with fewer features.
            let builds = self.artifacts.iter().filter(is_its_library);
            let Some(built) = builds.max_by_key(|artifact| artifact.features.len()) else {
                continue;
            };
            let library = sources::read(Root {
                file: &normalize(built.target.src_path.as_std_path()),
                package_dir: &scratch.package_dir,
                cfg: &cfg.for_features(&built.features),
                only_tests: false,
                is_2015: built.target.edition == Edition::E2015,
                library: None,
                siblings: &[],
                dependencies: BTreeSet::new(),
            })?;
            let dependencies = &self.project.package.dependencies;
            let name = match dependencies
                .iter()
                .find(|dependency| crate::store::siblings::is_on(dependency, member))
            {
                Some(dependency) => self.crate_name(dependency),
                None => built.target.name.clone(),
            };
            siblings.push(Sibling {
                name,
                index: library.index,
            });
        }
        Ok(siblings)
    }

    fn doc_tests(&self, scratch: &Scratch) -> Result<Vec<String>> {
        if !self.selection.includes_docs()
            || !self
                .project
                .library()
                .is_some_and(|library| library.doctest)
        {
            return Ok(Vec::new());
        }
        let key = self.notebook.key("the list of doc tests");
        self.notebook.recall_or(&key, || {
            let mut list = self.cargo("test", scratch);
            let output = process::capture(list.args(["--doc", "--", "--list"]), None)?;
            Ok(listed_tests(&output.stdout))
        })
    }
}
