//! The contracts of std's traits, and conventions such as round trips. A reproducer gets a copy of
//! the functions that it calls, so these use only std, in a way that every edition takes.

mod conventions;
mod iterators;
mod values;

pub use conventions::*;
pub use iterators::*;
pub use values::*;

use crate::report::Kind;
use crate::stack::Stack;
use crate::{api, judge};
use std::fmt::Arguments;

/// In a reproducer this is an `assert!`. `seen` says what `T` does instead.
fn require<T: ?Sized>(holds: bool, law: &'static str, seen: Arguments) {
    judge::assertion_met(holds, law);
    if !holds {
        api::stop_calls();
        let message = format!("{law}\nfor `{}`: {seen}", std::any::type_name::<T>());
        judge::note(Kind::Law, message, Stack::default);
    }
}
