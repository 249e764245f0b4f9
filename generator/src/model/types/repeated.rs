//! Expressions for text and bytes that would fill pages as literals.

use crate::model::runs::{Run, fold};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

/// A `String`, if the text has long runs.
pub fn text(text: &str) -> Option<TokenStream> {
    let runs = fold(&Vec::from_iter(text.chars()))?;
    Some(joined(&runs, |piece| {
        Literal::string(&String::from_iter(piece))
    }))
}

/// A `Vec<u8>`, likewise.
pub fn bytes(bytes: &[u8]) -> Option<TokenStream> {
    Some(joined(&fold(bytes)?, Literal::byte_string))
}

fn joined<T>(runs: &[Run<T>], literal: impl Fn(&[T]) -> Literal) -> TokenStream {
    let part = |run: &Run<T>| {
        let (piece, times) = (literal(&run.piece), Literal::usize_unsuffixed(run.times));
        match run.times {
            1 => quote!(#piece),
            _ => quote!(#piece.repeat(#times)),
        }
    };
    let [first, others @ ..] = runs else {
        unreachable!("an empty value has no runs")
    };
    let first = part(first);
    if others.is_empty() {
        return first;
    }
    // The first part gives the array its type.
    let lent = |run: &Run<T>| {
        let (ampersand, part) = ((run.times > 1).then(|| quote!(&)), part(run));
        quote!(#ampersand #part)
    };
    let others = others.iter().map(lent);
    quote!([&#first[..], #(#others),*].concat())
}
