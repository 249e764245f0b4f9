//! Adds a probed twin of each test to the scratch copy, and gets the twins to compile.

use super::sites::{Kind, Marked};
use crate::cargo::CompileError;
use crate::discover::{Crate, TestId};
use crate::shared::source::{self, Rewrite};
use crate::syntax::{Site, print, replace_exprs};
use anyhow::Result;
use quote::format_ident;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use syn::{Expr, Stmt, parse_quote};

const PROBE_MODULE: &str = include_str!("../../../templates/probe.rs");

/// The twins of one test binary.
pub struct Twins<'a> {
    krate: &'a Crate,
    dir: PathBuf,
    /// One for each module with twins.
    files: BTreeSet<PathBuf>,
    tests: BTreeMap<TestId, Twin<'a>>,
    /// Why the others do not compile.
    pub failed: BTreeMap<TestId, String>,
}

struct Twin<'a> {
    marked: &'a Marked,
    /// Sites where a probe does not compile.
    unprobed: BTreeSet<Site>,
    file: PathBuf,
    lines: Range<usize>,
}

/// What the test runner calls a test's twin.
pub fn twin_name(krate: &Crate, id: TestId) -> String {
    let module = &krate.module(krate.test(id).function.module).path;
    [&module[..], &[format!("unitfuzz_twin_{}", id.0)]].concat().join("::")
}

impl<'a> Twins<'a> {
    pub fn new(krate: &'a Crate, dir: PathBuf, tests: impl Iterator<Item = (TestId, &'a Marked)>) -> Self {
        let twin = |(id, marked): (TestId, &'a Marked)| {
            let file = dir.join(source::file_for(&krate.module(krate.test(id).function.module).path));
            (id, Twin { marked, unprobed: BTreeSet::new(), file, lines: 0..0 })
        };
        Twins {
            krate,
            tests: tests.map(twin).collect(),
            dir: dir.clone(),
            files: BTreeSet::new(),
            failed: BTreeMap::new(),
        }
    }

    /// The files of the crate at `root`, with the twins mounted in them.
    pub fn mount(&mut self, root: &Path) -> Result<Vec<(PathBuf, String)>> {
        let mut edits = Vec::new();
        fs_err::create_dir_all(&self.dir)?;
        fs_err::write(self.dir.join("probe.rs"), PROBE_MODULE)?;
        self.files =
            self.tests.values().map(|twin| twin.file.clone()).chain([self.dir.join(source::file_for(&[]))]).collect();
        for file in source::walk(root, false)? {
            let mut rewrite = Rewrite::relaxing_lints(&file);
            let twins = |module: &[String]| self.files.get(&self.dir.join(source::file_for(module)));
            rewrite.mount(|module| twins(module).map(|twins| format!("#[cfg(test)] include!({twins:?});")));
            edits.push((file.path.clone(), rewrite.finish()));
        }
        Ok(edits)
    }

    pub fn built(&self) -> impl Iterator<Item = TestId> {
        self.tests.keys().copied()
    }

    pub fn write(&mut self) -> Result<()> {
        let probe = self.dir.join("probe.rs");
        let mut texts: BTreeMap<PathBuf, String> =
            self.files.iter().map(|file| (file.clone(), String::new())).collect();
        texts.insert(
            self.dir.join(source::file_for(&[])),
            format!("#[allow(warnings)] pub(crate) mod unitfuzz_probe {{ include!({probe:?}); }}\n"),
        );
        let mut line_counts: BTreeMap<PathBuf, usize> =
            texts.iter().map(|(file, text)| (file.clone(), text.lines().count())).collect();
        for (id, twin) in &mut self.tests {
            let code = print::item(syn::Item::Fn(twin.function(self.krate, *id)));
            let count = line_counts.entry(twin.file.clone()).or_default();
            twin.lines = *count + 1..*count + 1 + code.lines().count();
            *count = twin.lines.end - 1;
            texts.entry(twin.file.clone()).or_default().push_str(&code);
        }
        texts.iter().try_for_each(|(file, text)| Ok(crate::output::write_if_changed(file, text.as_bytes())?))
    }

    /// Takes out the probes that errors point at, or else the twin. Returns whether any error was ours.
    pub fn back_off(&mut self, errors: &[CompileError], last_round: bool) -> bool {
        let blamed = |twin: &Twin, error: &&CompileError| error.spans_in(&twin.file, &twin.lines).next().is_some();
        let mut changed = false;
        self.tests.retain(|id, twin| {
            let errors: Vec<&CompileError> = errors.iter().filter(|error| blamed(twin, error)).collect();
            let before = twin.unprobed.len();
            for error in &errors {
                let sites = error.mentions(&twin.file, &twin.lines, &["see(", ".log("]);
                let sites: Vec<Site> = sites.iter().filter_map(|number| number.parse().ok().map(Site)).collect();
                let compound = twin
                    .marked
                    .candidates()
                    .filter(|(_, candidate)| sites.is_empty() && !matches!(candidate.expr, Expr::Lit(_)));
                twin.unprobed.extend(compound.map(|(site, _)| site).chain(sites.iter().copied()));
            }
            changed |= !errors.is_empty();
            let gives_up = !errors.is_empty() && (last_round || twin.unprobed.len() == before);
            self.failed.extend(gives_up.then(|| (*id, errors[0].message.clone())));
            !gives_up
        });
        changed
    }
}

impl Twin<'_> {
    fn function(&self, krate: &Crate, id: TestId) -> syn::ItemFn {
        let probed = |site: &Site| !self.unprobed.contains(site);
        let log = |site: Site| -> Stmt {
            let (value, number) = (&self.marked.candidate(site).expr, syn::Index::from(site.0));
            parse_quote!(crate::unitfuzz_probe::Row(&#value).log(#number);)
        };
        let mut body = self.marked.body.clone();
        for stmt in &mut body {
            if let Stmt::Expr(Expr::ForLoop(each), _) = stmt {
                each.body.stmts.retain(|stmt| Site::of_row(stmt).is_none_or(|(site, _)| probed(&site)));
                each.body.stmts.iter_mut().for_each(|stmt| {
                    Site::of_row(stmt).map(|(site, _)| log(site)).into_iter().for_each(|log| *stmt = log)
                });
            }
        }
        replace_exprs(&mut body, |expr| {
            let site =
                Site::of(expr).filter(|site| probed(site) && self.marked.candidate(*site).kind != Kind::Constant)?;
            let (value, number) = (&self.marked.candidate(site).expr, syn::Index::from(site.0));
            Some(parse_quote!(crate::unitfuzz_probe::see(#number, #value)))
        });
        self.marked.restore(&mut body);
        let constants =
            self.marked.candidates().filter(|(site, candidate)| candidate.kind == Kind::Constant && probed(site));
        let mut function = krate.test(id).function.item.clone();
        function.block.stmts = constants.map(|(site, _)| log(site)).chain(body).collect();
        function.sig.ident = format_ident!("unitfuzz_twin_{}", id.0);
        function
            .attrs
            .push(parse_quote!(#[allow(warnings, unconditional_panic, arithmetic_overflow, overflowing_literals)]));
        function
    }
}
