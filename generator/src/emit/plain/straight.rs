//! The plain form of a body that runs from top to bottom.

use super::runtime::{self, Purpose};
use crate::analyze::sources::Crate;
use crate::emit::{helpers, looks};
use crate::model::code::{Site, print, replace_exprs};
use crate::model::shared::wire::Value;
use crate::plan::{Binding, Case, Helpers, Step, Straight};
use anyhow::Result;
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use syn::{Block, Expr, Item, Stmt};

/// What the names of rewritten helpers start with.
pub const HELPER_PREFIX: &str = "try_";

/// Two blocks in the working form, stored as tokens, with a site for each input.
#[derive(Serialize, Deserialize)]
pub struct Template {
    /// The calls much as the test wrote them, for people to read.
    calls: String,
    /// The body of a test that passes if the input is turned down.
    body: String,
    fields: Vec<Binding>,
}

impl Template {
    pub fn new(krate: &Crate, helpers: &Helpers, case: &Case, body: &Straight) -> Template {
        let calls = super::readable(with_looks(body));
        let test = with_helpers(krate, helpers, case, body);
        let inputs = case.inputs.iter();
        Template {
            calls: calls.into_token_stream().to_string(),
            body: test.into_token_stream().to_string(),
            fields: inputs.map(|input| input.binding.clone()).collect(),
        }
    }

    pub fn for_reading(&self, values: &[Value]) -> Result<Block> {
        self.fill(&self.calls, values, print::without_suffixes)
    }

    pub fn for_running(&self, values: &[Value]) -> Result<Block> {
        self.fill(&self.body, values, std::convert::identity)
    }

    fn fill(&self, tokens: &str, values: &[Value], finish: fn(Expr) -> Expr) -> Result<Block> {
        let mut block: Block = syn::parse_str(tokens)?;
        replace_exprs(&mut block.stmts, |expr| {
            let Site(position) = Site::of(expr)?;
            Some(finish(self.fields[position].literal(&values[position])))
        });
        Ok(block)
    }
}

/// They have the sites that they have in the harness, and a claim may turn one into an assertion.
fn with_looks(body: &Straight) -> Vec<Stmt> {
    let steps = looks::add(body.steps.iter().map(Step::statement).collect(), None);
    [body.setup_statements(), &steps, &body.teardown].concat()
}

/// The body, with the rewritten helpers that it calls declared inside it.
fn with_helpers(krate: &Crate, helpers: &Helpers, case: &Case, body: &Straight) -> Block {
    let names = helpers::names(krate, helpers, &body.helpers, HELPER_PREFIX);
    let mut statements = with_looks(body);
    helpers::link(&mut statements, &names, None);
    let mut block = super::rejectable(statements, body.executor.is_some());
    for (id, name) in names.iter().rev() {
        let version = helpers.get(*id);
        let Some(mut function) = version.rewritten.clone() else {
            continue;
        };
        function.block.stmts = looks::add(function.block.stmts, Some(&function.sig.ident));
        helpers::link(&mut function.block.stmts, &names, None);
        function.vis = syn::Visibility::Inherited;
        function.sig.ident = name.clone();
        // The signature needs the imports too, so they go around the function.
        let home = krate.helper(version.helper).module;
        let mut items = Vec::new();
        if home != case.module {
            items = krate.imports_for(home, &function);
            items.retain(|import| !block.stmts.contains(import));
        }
        items.push(Stmt::Item(Item::Fn(function)));
        block.stmts.splice(0..0, items);
    }
    runtime::remove(&mut block, Purpose::Running);
    let is_import = |stmt: &Stmt| matches!(stmt, Stmt::Item(Item::Use(_)));
    block.stmts.sort_by_key(|stmt| !is_import(stmt));
    block
}
