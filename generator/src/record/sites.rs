//! Finds the expressions of a test that could be inputs.

use crate::discover::{Crate, Function, Origin};
use crate::syntax::macros::MacroCall;
use crate::syntax::{Site, last_name, peel, variables};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Stmt};

#[derive(Clone)]
pub struct Candidate {
    /// What the test wrote.
    pub expr: Expr,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Literal,
    /// A literal that the test may write to, so its length stays.
    Buffer,
    /// A constant of the test code. All its uses are one site.
    Constant,
    /// A variable of a `for` loop: each turn is a seed.
    Row,
}

/// A test's body with markers in place of its candidates.
#[derive(Clone)]
pub struct Marked {
    pub body: Vec<Stmt>,
    candidates: Vec<Candidate>,
}

impl Marked {
    pub fn new(krate: &Crate, test: &Function) -> Marked {
        let mut marker = Marker { krate, test, candidates: Vec::new(), is_argument: false, is_mutable: false };
        let mut body = test.item.block.stmts.clone();
        for stmt in &mut body {
            marker.visit_stmt_mut(stmt);
            if let Stmt::Expr(Expr::ForLoop(each), _) = stmt {
                let names = variables::declared(&each.pat).into_iter().map(|binding| &binding.ident);
                let rows: Vec<Stmt> =
                    names.map(|name| marker.add(syn::parse_quote!(#name), Kind::Row).row_marker(name)).collect();
                each.body.stmts.splice(0..0, rows);
            }
        }
        Marked { body, candidates: marker.candidates }
    }

    pub fn candidate(&self, site: Site) -> &Candidate {
        &self.candidates[site.0]
    }

    pub fn candidates(&self) -> impl Iterator<Item = (Site, &Candidate)> {
        self.candidates.iter().enumerate().map(|(number, candidate)| (Site(number), candidate))
    }

    /// Puts back what the test wrote, at every marker that is left.
    pub fn restore(&self, stmts: &mut [Stmt]) {
        crate::syntax::replace_exprs(stmts, |expr| Some(self.candidate(Site::of(expr)?).expr.clone()));
    }
}

struct Marker<'a> {
    krate: &'a Crate,
    test: &'a Function,
    candidates: Vec<Candidate>,
    /// The expression about to be visited is an argument of a call.
    is_argument: bool,
    /// It is bound by `let mut` or borrowed by `&mut`.
    is_mutable: bool,
}

impl Marker<'_> {
    fn add(&mut self, expr: Expr, kind: Kind) -> Site {
        let known =
            (kind == Kind::Constant).then(|| self.candidates.iter().position(|candidate| candidate.expr == expr));
        Site(known.flatten().unwrap_or_else(|| {
            self.candidates.push(Candidate { expr, kind });
            self.candidates.len() - 1
        }))
    }

    fn is_constant(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Path(path) if path.qself.is_none() && self.krate.origin(&path.path, self.test) == Origin::TestConstant)
    }
}

impl VisitMut for Marker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let (is_argument, is_mutable) = (std::mem::take(&mut self.is_argument), std::mem::take(&mut self.is_mutable));
        // An empty vector in a variable is there to be filled.
        if is_whole_value(expr) && (is_argument || !is_empty_list(expr)) {
            let is_array = matches!(expr, Expr::Array(_));
            *expr = self.add(expr.clone(), if is_mutable && is_array { Kind::Buffer } else { Kind::Literal }).marker();
        } else if self.is_constant(expr) {
            *expr = self.add(expr.clone(), Kind::Constant).marker();
        } else {
            let is_buffer = |value: &Expr| is_mutable && quote::quote!(#value).to_string().starts_with('0');
            let skipped = match MacroCall::of(expr) {
                Some(call) if call.repeats() && call.arguments().next().is_some_and(is_buffer) => return,
                Some(_) => 1,
                None => 0,
            };
            match expr {
                Expr::Repeat(repeat) if is_buffer(&repeat.expr) => {}
                Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
                Expr::Const(_) => {}
                Expr::Reference(reference) => {
                    (self.is_argument, self.is_mutable) = (is_argument, reference.mutability.is_some());
                    self.visit_expr_mut(&mut reference.expr);
                }
                Expr::Call(syn::ExprCall { func: callee, args, .. })
                | Expr::MethodCall(syn::ExprMethodCall { receiver: callee, args, .. }) => {
                    self.visit_expr_mut(callee);
                    for argument in args.iter_mut().skip(skipped) {
                        self.is_argument = true;
                        self.visit_expr_mut(argument);
                    }
                }
                _ => visit_mut::visit_expr_mut(self, expr),
            }
        }
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        self.is_mutable =
            local.init.is_some() && variables::declared(&local.pat).iter().any(|binding| binding.mutability.is_some());
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}

/// A tuple or option outside a list is several inputs, each with a name of its own.
fn is_whole_value(expr: &Expr) -> bool {
    match peel(expr) {
        Expr::Tuple(_) | Expr::Repeat(_) => false,
        Expr::Call(_) => MacroCall::of(peel(expr)).is_some() && is_literal(expr),
        Expr::Path(path) => !path.path.is_ident("None") && is_literal(expr),
        _ => is_literal(expr),
    }
}

fn is_empty_list(expr: &Expr) -> bool {
    matches!(peel(expr), Expr::Array(array) if array.elems.is_empty())
        || MacroCall::of(peel(expr)).is_some_and(|call| call.arguments().next().is_none())
}

fn is_literal(expr: &Expr) -> bool {
    if let Some(call) = MacroCall::of(expr) {
        return call.name == "vec" && !call.repeats() && call.arguments().all(is_literal);
    }
    match expr {
        Expr::Lit(literal) => !matches!(literal.lit, syn::Lit::CStr(_) | syn::Lit::Verbatim(_)),
        Expr::Unary(unary) => !matches!(unary.op, syn::UnOp::Deref(_)) && is_number(&unary.expr),
        Expr::Paren(paren) => is_literal(&paren.expr),
        // A probe around a borrowed `vec!` would end the temporary's life early.
        Expr::Reference(reference) => {
            reference.mutability.is_none()
                && is_literal(&reference.expr)
                && !crate::syntax::any_expr(expr, |inner| MacroCall::of(inner).is_some())
        }
        Expr::Cast(cast) => {
            is_number(&cast.expr) && matches!(&*cast.ty, syn::Type::Path(ty) if is_primitive(&last_name(&ty.path)))
        }
        Expr::Binary(binary) => is_number(&binary.left) && is_number(&binary.right),
        Expr::Array(array) => array.elems.iter().all(is_literal),
        Expr::Repeat(repeat) => is_literal(&repeat.expr),
        Expr::Tuple(tuple) => !tuple.elems.is_empty() && tuple.elems.iter().all(is_literal),
        Expr::Call(call) => {
            crate::syntax::single_name(&call.func).is_some_and(|name| name == "Some")
                && call.args.iter().all(is_literal)
        }
        Expr::Macro(mac) => ["concat", "include_str", "include_bytes"].contains(&last_name(&mac.mac.path).as_str()),
        Expr::Path(path) => {
            let segments: Vec<String> = path.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
            let is_limit = |name: &String| {
                ["MAX", "MIN", "NAN", "INFINITY", "NEG_INFINITY", "EPSILON", "MIN_POSITIVE"].contains(&name.as_str())
            };
            segments == ["None"] || matches!(&segments[..], [.., ty, name] if is_primitive(ty) && is_limit(name))
        }
        _ => false,
    }
}

fn is_number(expr: &Expr) -> bool {
    is_literal(expr)
        && !matches!(expr, Expr::Reference(_) | Expr::Array(_) | Expr::Tuple(_) | Expr::Call(_) | Expr::Macro(_))
}

fn is_primitive(name: &str) -> bool {
    matches!(super::Type::parse(name), Some(super::Type::Scalar(_)))
}
