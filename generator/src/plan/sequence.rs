//! From one recorded test to its call sequences.

use super::facts::{Callee, Facts};
use super::helpers::Helpers;
use super::inputs::{self, Inputs};
use super::laws::Law;
use super::rewrite::Rewriter;
use super::roles::{self, Fixed};
use super::{Context, Fidelity, TestConcessions, assertions, prune, slice, teardown};
use crate::discover::{Effects, TestId};
use crate::reason::{Reason, Skip};
use crate::record::{Kind, Recording};
use crate::syntax::{Site, any_expr, each_expr, last_name, replace_exprs};
use syn::{Expr, Stmt, parse_quote};

pub struct Sequence {
    /// Only the sites that vary, or follow one that does, are still markers.
    pub body: Vec<Stmt>,
    pub teardown_start: usize,
    pub inputs: Inputs,
    pub laws: Vec<Law>,
    pub effects: Effects,
    /// The first function of the package or helper that gets an input.
    pub subject: Option<String>,
}

pub fn of_test(
    context: &Context,
    helpers: &mut Helpers,
    id: TestId,
    recording: &Recording,
) -> Result<Vec<Sequence>, Skip> {
    let default = TestConcessions::default();
    let concessions = context.concessions.tests.get(&id).unwrap_or(&default);
    if let Some(skip) = &concessions.skip {
        return Err(skip.clone());
    }
    let mut sequences = attempt(context, helpers, id, recording, concessions, true);
    if sequences.iter().any(|sequence| sequence.inputs.needs_loop) {
        sequences = attempt(context, helpers, id, recording, concessions, false);
    }
    let all = || sequences.iter().map(|sequence| &sequence.inputs);
    let reason = match all().flat_map(|inputs| &inputs.fixed).next() {
        Some(Fixed::Unsafe) => Reason::UnsafeInputs,
        Some(Fixed::Location | Fixed::Delay) => Reason::FixedInputs,
        None if all().any(|inputs| inputs.has_unsupported) => Reason::UnsupportedInputs,
        None => Reason::NoInputs,
    };
    sequences.retain(|sequence| sequence.inputs.varied.iter().any(|input| input.reaches_package));
    if sequences.is_empty() { Err(reason.into()) } else { Ok(sequences) }
}

fn attempt(
    context: &Context,
    helpers: &mut Helpers,
    id: TestId,
    recording: &Recording,
    concessions: &TestConcessions,
    may_lift: bool,
) -> Vec<Sequence> {
    let (test, marked) = (context.krate.test(id), &recording.marked);
    let facts = Facts::new(context.krate, &test.function, &context.returns, &marked.body, &[]);
    let effects = context.krate.index.effects(&test.function.item.block);
    let mut original = marked.body.clone();
    if let Some(Stmt::Expr(last, semicolon @ None)) = original.last_mut() {
        *semicolon = Some(Default::default());
        if *last == parse_quote!(Ok(())) {
            original.pop();
        }
    }
    let stays_whole = concessions.stays_whole || effects.any() || slice::is_entangled(&original);
    let body = if may_lift && !stays_whole && concessions.fidelity != Fidelity::Verbatim {
        slice::lift_loops(&facts, &original)
    } else {
        original.clone()
    };

    let forced = &context.config.forced_in(&test.name);
    let fidelity = concessions.fidelity;
    let mut rewriter = Rewriter {
        context,
        helpers,
        facts: &facts,
        recording: Some(recording),
        forced,
        fidelity,
        can_reject: true,
        rejects: false,
        laws: Vec::new(),
    };
    let mut body = rewriter.body(body);
    let laws = rewriter.laws;
    prune::unused_expectations(&facts, &original, &mut body);

    let bodies = if stays_whole { vec![body] } else { slice::cut(&facts, &body) };
    let sequence = |mut body: Vec<Stmt>| {
        let teardown_start = teardown::find(&facts, marked, &mut body);
        let teardown_length = body.len() - teardown_start;
        if teardown_length == 0 && fidelity == Fidelity::Essentials {
            prune::idle_ending(&mut body);
        }
        let roles = roles::assign(&facts, helpers, &body);
        let mut inputs = inputs::choose(&body, &roles, recording, concessions);
        let subject = subject(&facts, &body);
        let pins = context.config.pins(&test.name, inputs.varied.iter().map(|input| input.field.name.as_str()));
        inputs.needs_loop |= inputs
            .varied
            .iter()
            .any(|input| pins.contains(&input.field.name) && marked.candidate(input.site).kind == Kind::Row);
        inputs.fixed.extend(pins.iter().map(|_| Fixed::Location));
        inputs.varied.retain(|input| !pins.contains(&input.field.name));
        let varies = |site: &Site| inputs.varied.iter().any(|input| input.site == *site);
        let lengths = std::mem::take(&mut inputs.lengths);
        let lengths: std::collections::HashMap<Site, Site> =
            lengths.into_iter().filter(|(_, buffer)| varies(buffer)).collect();
        replace_exprs(&mut body, |expr| {
            Site::of(expr)
                .filter(|site| !varies(site) && !lengths.contains_key(site))
                .map(|site| marked.candidate(site).expr.clone())
        });
        inputs.lengths = lengths;
        prune::unused_items(&mut body, helpers);
        let is_checked_here = |law: &&Law| any_expr(&body[..], |expr| checks(expr, law));
        let laws = laws.iter().filter(is_checked_here).cloned().collect();
        Sequence { teardown_start: body.len() - teardown_length, body, inputs, laws, effects, subject }
    };
    bodies.into_iter().map(sequence).collect()
}

fn checks(expr: &Expr, law: &Law) -> bool {
    let label = &law.id.label;
    assertions::argument_of(expr, "law").is_some()
        && matches!(expr, Expr::Call(call) if call.args[1] == parse_quote!(#label))
}

fn subject(facts: &Facts, body: &[Stmt]) -> Option<String> {
    let mut names = Vec::new();
    each_expr(body, |expr| match expr {
        Expr::Call(call)
            if Site::of(expr).is_none() && matches!(facts.callee(call), Callee::Package | Callee::Helper(_)) =>
        {
            let Expr::Path(path) = &*call.func else { return };
            let owner = path
                .path
                .segments
                .iter()
                .nth_back(1)
                .map(|owner| owner.ident.to_string())
                .filter(|owner| owner.starts_with(char::is_uppercase));
            names.extend(
                (!last_name(&path.path).starts_with("__"))
                    .then(|| format!("{}_{}", owner.unwrap_or_default(), last_name(&path.path))),
            );
        }
        Expr::MethodCall(call) if facts.krate.index.has_method(&call.method.to_string()) => {
            names.push(call.method.to_string())
        }
        _ => {}
    });
    names.reverse();
    (1..=2).contains(&names.len()).then(|| names.join("_"))
}
