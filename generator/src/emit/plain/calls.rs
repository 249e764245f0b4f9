//! The plain form of calls in any order: an input's calls, written out one after the other.

use super::runtime::{self, Purpose};
use crate::emit::{helpers, looks};
use crate::model::code::{Placeholder, Site, block, identifier, replace_exprs};
use crate::model::shared::wire::{Limit, Value};
use crate::plan::{Binding, Call, Calls};
use anyhow::{Result, bail};
use quote::quote;
use serde::{Deserialize, Serialize};
use syn::{Block, Ident, Stmt, parse_quote};

#[derive(Serialize, Deserialize)]
pub struct Template {
    starts: Vec<CallTemplate>,
    calls: Vec<CallTemplate>,
    typing_call: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct CallTemplate {
    /// A block of one call and its looks in the working form, stored as tokens, with a site for each
    /// parameter.
    code: String,
    /// Each with its bounds.
    parameters: Vec<(Binding, Option<(i128, i128)>)>,
}

impl Template {
    pub fn new(body: &Calls) -> Template {
        let subject = identifier(&body.subject);
        let start = |call: &Call| {
            let value = &call.expr;
            let code = vec![
                parse_quote!(let mut #subject = #value;),
                looks::at_start(&subject),
            ];
            CallTemplate::new(call, code, &subject)
        };
        let call =
            |call: &Call| CallTemplate::new(call, looks::in_order_call(call, &subject), &subject);
        Template {
            starts: body.starts.iter().map(start).collect(),
            calls: body.calls.iter().map(call).collect(),
            typing_call: body.typing_call,
        }
    }

    pub fn for_reading(&self, values: &[Value]) -> Result<Block> {
        Ok(super::readable(self.statements(values, Purpose::Reading)?))
    }

    pub fn for_running(&self, values: &[Value]) -> Result<Block> {
        let mut block = super::rejectable(self.statements(values, Purpose::Running)?, false);
        runtime::remove(&mut block, Purpose::Running);
        Ok(block)
    }

    fn statements(&self, values: &[Value], purpose: Purpose) -> Result<Vec<Stmt>> {
        let [Value::Variant(start, fields), Value::Items(calls)] = values else {
            bail!("a call order case has a start and calls")
        };
        let mut statements = self.starts[*start].fill(fields, purpose)?;
        if purpose == Purpose::Running
            && let Some(typing) = self.typing_call
        {
            let mut call = block(self.calls[typing].fill(&Value::Items(Vec::new()), purpose)?);
            super::claim::resolve(&mut call, None, true)?;
            statements.push(parse_quote!(if false #call));
        }
        for call in calls {
            if let Value::Variant(index, fields) = call {
                statements.extend(self.calls[*index].fill(fields, purpose)?);
            }
        }
        Ok(statements)
    }
}

impl CallTemplate {
    fn new(call: &Call, mut code: Vec<Stmt>, subject: &Ident) -> CallTemplate {
        helpers::link_to_originals(&mut code);
        let block = Placeholder::Subject.replace_in(quote!({ #(#code)* }), subject);
        let parameters = call.parameters.iter();
        let parameters = parameters.map(|own| (own.binding.clone(), own.bounds));
        CallTemplate {
            code: block.to_string(),
            parameters: parameters.collect(),
        }
    }

    /// A parameter that has no value gets zero.
    fn fill(&self, values: &Value, purpose: Purpose) -> Result<Vec<Stmt>> {
        let Value::Items(values) = values else {
            bail!("the fields of a variant are a tuple")
        };
        let mut code = syn::parse_str::<Block>(&self.code)?.stmts;
        replace_exprs(&mut code, |expr| {
            let Site(index) = Site::of(expr)?;
            let (binding, bounds) = &self.parameters[index];
            let shape = binding.field.shape()?;
            let mut value = values.get(index).cloned().unwrap_or_else(|| shape.zero());
            if let Some((low, high)) = *bounds {
                shape.fit(&mut value, Limit::Ints(low, high));
            }
            Some(match purpose {
                Purpose::Running => binding.literal(&value),
                Purpose::Reading => binding.shown(&value),
            })
        });
        Ok(code)
    }
}
