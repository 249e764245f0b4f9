//! What a replay says of the calls that an input made.

use crate::model::shared::report::{Trace, Trick};

/// A call that was made. Numbers are positions in the input's list.
#[derive(Default)]
pub struct MadeCall {
    pub position: usize,
    /// The call whose borrowed result it was made on.
    pub view_from: Option<usize>,
    /// The call that made each of its picks.
    pub picks_from: Vec<usize>,
    /// The names of its products.
    pub products: Vec<String>,
    pub tricks: Vec<Trick>,
    pub has_panicked: bool,
}

/// `needs_view` says of a position whether that call is one on a view.
pub fn made_calls(trace: &[Trace], needs_view: &dyn Fn(usize) -> bool) -> Vec<MadeCall> {
    let mut calls: Vec<MadeCall> = Vec::new();
    for event in trace {
        match (event, calls.last_mut()) {
            (Trace::Starts(position), _) => calls.push(MadeCall {
                position: *position,
                ..MadeCall::default()
            }),
            (Trace::Within(origin), Some(call)) => call.view_from = Some(*origin),
            (Trace::Uses(origin), Some(call)) => call.picks_from.push(*origin),
            (Trace::Made(name), Some(call)) => call.products.push(name.clone()),
            (Trace::Skipped, _) => drop(calls.pop()),
            (Trace::Trick(trick), Some(call)) => call.tricks.push(*trick),
            (Trace::Panicked, Some(call)) => call.has_panicked = true,
            (Trace::Misuses(_) | Trace::FailsCheck(..), _) | (_, None) => {}
        }
    }
    calls.retain(|call| call.view_from.is_some() || !needs_view(call.position));
    calls
}
