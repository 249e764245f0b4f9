//! The places in the user's code that a later stage fills in.
//!
//! A syn tree has no node for them, so each is written as a name or a call that no user would
//! write. Only this module knows that spelling. Case ids hash it, so it must not change.

use super::{Arguments, call, map_words, single_name, words};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{Expr, Ident, Macro, Stmt, parse_quote};

/// A place in a test whose value could be an input. Numbered within the test.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Site(pub usize);

/// An expression that stands for something else.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hole<'a> {
    /// The value of a site.
    Site(Site),
    /// The same, for a value of one of the package's types.
    DataSite(Site),
    /// An expression that may turn out to be a site. The sites inside it stay in sight.
    Around(Site, &'a Expr),
    /// Says that the values which a loop variable takes are the site's.
    Row(Site, &'a Ident),
    /// A sample value of a property's parameter.
    Parameter(&'a Expr),
    Placeholder(Placeholder),
}

/// A hole that is one word, and so can also stand among the tokens of a macro. It can be
/// interpolated by `quote!`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// The harness's parameter.
    Input,
    /// The value on which calls are made in any order.
    Subject,
    /// Where an argument was taken out of a macro invocation.
    MacroArgument,
    /// Code that is nested too deeply to be read.
    TooDeep,
}

/// The holes that are written as calls.
#[derive(Clone, Copy)]
enum Marker {
    Site,
    Around,
    Row,
    Parameter,
    Macro,
}

impl Marker {
    const ALL: [Marker; 5] = [
        Marker::Site,
        Marker::Around,
        Marker::Row,
        Marker::Parameter,
        Marker::Macro,
    ];

    fn spelling(self) -> &'static str {
        match self {
            Marker::Site => "__site",
            Marker::Around => "__around",
            Marker::Row => "__row",
            Marker::Parameter => "__parameter",
            Marker::Macro => "__macro",
        }
    }

    fn call(self, arguments: impl IntoIterator<Item = Expr>) -> Expr {
        let name = Ident::new(self.spelling(), Span::call_site());
        call(parse_quote!(#name), arguments)
    }

    fn of(expr: &Expr) -> Option<(Marker, &Arguments)> {
        let Expr::Call(call) = expr else { return None };
        let name = single_name(&call.func)?;
        let marker = Marker::ALL
            .into_iter()
            .find(|marker| name == marker.spelling())?;
        Some((marker, &call.args))
    }
}

impl<'a> Hole<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let Some((marker, arguments)) = Marker::of(expr) else {
            return Placeholder::of(expr).map(Hole::Placeholder);
        };
        let site = || Site::from_number(&arguments[0]);
        match (marker, arguments.len()) {
            (Marker::Site, 1) => Some(Hole::Site(site()?)),
            (Marker::Site, 2) => Some(Hole::DataSite(site()?)),
            (Marker::Around, 2) => Some(Hole::Around(site()?, &arguments[1])),
            (Marker::Row, 2) => Some(Hole::Row(site()?, single_name(&arguments[1])?)),
            (Marker::Parameter, 1) => Some(Hole::Parameter(&arguments[0])),
            _ => None,
        }
    }

    pub fn expr(self) -> Expr {
        match self {
            Hole::Site(site) => Marker::Site.call([site.number()]),
            Hole::DataSite(site) => Marker::Site.call([site.number(), parse_quote!(0)]),
            Hole::Around(site, inner) => Marker::Around.call([site.number(), inner.clone()]),
            Hole::Row(site, variable) => Marker::Row.call([site.number(), parse_quote!(#variable)]),
            Hole::Parameter(sample) => Marker::Parameter.call([sample.clone()]),
            Hole::Placeholder(placeholder) => placeholder.expr(),
        }
    }
}

impl Placeholder {
    const ALL: [Placeholder; 4] = [
        Placeholder::Input,
        Placeholder::Subject,
        Placeholder::MacroArgument,
        Placeholder::TooDeep,
    ];

    fn spelling(self) -> &'static str {
        match self {
            Placeholder::Input => "__input",
            Placeholder::Subject => "__subject",
            Placeholder::MacroArgument => "__hole",
            Placeholder::TooDeep => "__unitfuzz_too_deep",
        }
    }

    pub fn of(expr: &Expr) -> Option<Self> {
        Self::named(single_name(expr)?)
    }

    pub fn named(name: &Ident) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|placeholder| name == placeholder.spelling())
    }

    pub fn ident(self) -> Ident {
        Ident::new(self.spelling(), Span::call_site())
    }

    pub fn expr(self) -> Expr {
        parse_quote!(#self)
    }

    /// Whether it is anywhere in some code, inside macros too.
    pub fn occurs_in(self, code: impl ToTokens) -> bool {
        words(code).contains(self.spelling())
    }

    /// The same code, with `replacement` wherever this was.
    pub fn replace_in(self, code: impl ToTokens, replacement: impl ToTokens) -> TokenStream {
        map_words(code.into_token_stream(), &mut |word| {
            (word == self.spelling()).then(|| replacement.to_token_stream())
        })
    }
}

impl ToTokens for Placeholder {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.ident().to_tokens(tokens);
    }
}

/// Short forms of [`Hole`] for those who only ask about sites.
impl Site {
    /// The site that an expression stands for, whatever its type.
    pub fn of(expr: &Expr) -> Option<Site> {
        match Hole::of(expr)? {
            Hole::Site(site) | Hole::DataSite(site) => Some(site),
            _ => None,
        }
    }

    pub fn marker(self) -> Expr {
        Hole::Site(self).expr()
    }

    pub fn data_marker(self) -> Expr {
        Hole::DataSite(self).expr()
    }

    /// Wraps an expression in [`Hole::Around`].
    pub fn surround(self, expr: &mut Expr) {
        *expr = Hole::Around(self, expr).expr();
    }

    pub fn around(expr: &Expr) -> Option<(Site, &Expr)> {
        match Hole::of(expr)? {
            Hole::Around(site, inner) => Some((site, inner)),
            _ => None,
        }
    }

    /// [`Hole::Row`] as a statement.
    pub fn row_marker(self, variable: &Ident) -> Stmt {
        super::statement(Hole::Row(self, variable).expr())
    }

    pub fn of_row(stmt: &Stmt) -> Option<(Site, &Ident)> {
        let Stmt::Expr(expr, _) = stmt else {
            return None;
        };
        match Hole::of(expr)? {
            Hole::Row(site, variable) => Some((site, variable)),
            _ => None,
        }
    }

    fn number(self) -> Expr {
        let number = syn::Index::from(self.0);
        parse_quote!(#number)
    }

    fn from_number(expr: &Expr) -> Option<Site> {
        let Expr::Lit(literal) = expr else {
            return None;
        };
        let syn::Lit::Int(number) = &literal.lit else {
            return None;
        };
        number.base10_parse().ok().map(Site)
    }
}

/// Writes a macro invocation as a call, whose first argument is the invocation's template.
pub(super) fn macro_call(template: Macro, arguments: Vec<Expr>) -> Expr {
    let template = Expr::Macro(syn::ExprMacro {
        attrs: Vec::new(),
        mac: template,
    });
    Marker::Macro.call(std::iter::once(template).chain(arguments))
}

/// The template of a call that [`macro_call`] made, and all of its arguments, the template included.
pub(super) fn macro_call_parts(expr: &Expr) -> Option<(&Macro, &Arguments)> {
    let (Marker::Macro, arguments) = Marker::of(expr)? else {
        return None;
    };
    match arguments.first()? {
        Expr::Macro(template) => Some((&template.mac, arguments)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_keep_the_spelling_that_case_ids_hash() {
        let inner: Expr = parse_quote!(1 + 2);
        let variable: Ident = parse_quote!(row);
        let spellings = [
            (Hole::Site(Site(3)), "__site (3)"),
            (Hole::DataSite(Site(3)), "__site (3 , 0)"),
            (Hole::Around(Site(3), &inner), "__around (3 , 1 + 2)"),
            (Hole::Row(Site(3), &variable), "__row (3 , row)"),
            (Hole::Parameter(&inner), "__parameter (1 + 2)"),
            (Hole::Placeholder(Placeholder::Input), "__input"),
            (Hole::Placeholder(Placeholder::Subject), "__subject"),
            (Hole::Placeholder(Placeholder::MacroArgument), "__hole"),
        ];
        for (hole, spelling) in spellings {
            let expr = hole.expr();
            assert_eq!(expr.to_token_stream().to_string(), spelling);
            assert_eq!(Hole::of(&expr), Some(hole));
        }
    }

    #[test]
    fn similar_code_is_no_hole() {
        let similar = [
            "__site()",
            "__site(x)",
            "__site(1, 0, 0)",
            "__sites(1)",
            "other::__site(1)",
            "__around(1)",
            "__row(1, a.b)",
            "__input_length",
            "__input()",
        ];
        for text in similar {
            let expr = syn::parse_str(text).unwrap();
            assert_eq!(Hole::of(&expr), None, "{text}");
        }
    }

    #[test]
    fn placeholders_are_found_and_replaced_inside_macros() {
        let input = Placeholder::Input;
        let code = quote::quote!(vec![(#input).len()]);
        assert!(input.occurs_in(&code));
        assert!(!Placeholder::Subject.occurs_in(&code));
        let replaced = input.replace_in(code, quote::quote!(text));
        assert_eq!(replaced.to_string(), "vec ! [(text) . len ()]");
    }
}
