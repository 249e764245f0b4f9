//! The place and the assertion of a check that has failed.

use crate::emit::{Assertion, Claim, Passing, Returns};
use crate::model::checks::{self, Check, Checks};
use crate::model::code::{identifier, words};
use crate::model::shared::report::{
    CHECK_FAILS, Frame, Problem, RETURNS_ERROR, RETURNS_FALSE, Trace,
};
use crate::model::{TestKind, relative};
use crate::store::project::Project;
use anyhow::Result;
use syn::{Item, Stmt, parse_quote};

pub struct FailedCheck<'a> {
    project: &'a Project,
    checks: Checks,
    name: &'a str,
    /// What it said.
    failure: &'a str,
}

impl<'a> FailedCheck<'a> {
    pub fn of(project: &'a Project, problem: &'a Problem) -> Result<Option<Self>> {
        let rest = problem.message.strip_prefix(CHECK_FAILS);
        let Some((name, failure)) = rest.and_then(|own| own.split_once(" fails: ")) else {
            return Ok(None);
        };
        Ok(Some(FailedCheck {
            project,
            checks: Checks::load(&project.fuzz_dir)?,
            name: name.trim_matches('`'),
            failure,
        }))
    }

    /// `None` for an invariant method.
    pub fn of_user(&self) -> Option<&Check> {
        self.checks.named(self.name)
    }

    pub fn place(&self) -> Option<Frame> {
        Some(Frame {
            file: relative(&self.project.fuzz_dir.join(checks::FILE), &self.project.dir),
            line: self.of_user()?.line() as u32,
            function: self.name.to_owned(),
            ..Frame::default()
        })
    }

    /// A check around an iteration has none: only a target measures those.
    pub fn claim(&self, kind: TestKind, trace: &[Trace]) -> Option<Claim> {
        let (site, depth) = trace.iter().find_map(|event| match event {
            Trace::FailsCheck(site, depth) => Some((site.clone(), *depth)),
            _ => None,
        })?;
        let returns = match self.failure {
            RETURNS_FALSE => Returns::Bool,
            error if error.starts_with(RETURNS_ERROR) => Returns::Result,
            _ => Returns::Nothing,
        };
        let passing = Passing {
            name: self.name.to_owned(),
            items: self
                .of_user()
                .map_or(Vec::new(), |own| self.items_for(own, kind)),
            returns,
            depth,
        };
        Some(Claim::At {
            site,
            hit: None,
            assertion: Assertion::Passes(passing),
        })
    }

    fn items_for(&self, check: &Check, kind: TestKind) -> Vec<Stmt> {
        let alias = checks::own_name(&self.project.package, kind).map(|name| identifier(&name));
        let alias: Option<Item> = alias.map(|name| parse_quote!(use crate as #name;));
        let is_plain = |item: &&Item| {
            words(*item).is_disjoint(&["fuzz_rt", "Iteration"].map(str::to_owned).into())
        };
        let support = self.checks.support.iter().filter(is_plain).cloned();
        let items = alias
            .into_iter()
            .chain(support)
            .chain([Item::Fn(check.function.clone())]);
        items.map(Stmt::Item).collect()
    }
}
