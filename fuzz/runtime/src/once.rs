//! Setup that unitfuzz.toml says to run only once.

use crate::Outcome;
use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::BTreeMap;

thread_local! {
    /// By the type of the closure, which no two harnesses share.
    static MADE: RefCell<BTreeMap<TypeId, &'static dyn Any>> = const { RefCell::new(BTreeMap::new()) };
}

/// What `setup` made the first time. It is never dropped.
pub fn once<T: 'static, F: FnOnce() -> Outcome<T> + 'static>(setup: F) -> Outcome<&'static T> {
    let key = TypeId::of::<F>();
    if let Some(made) = MADE.with_borrow(|all| all.get(&key).copied()).and_then(<dyn Any>::downcast_ref) {
        return Ok(made);
    }
    let made: &'static T = Box::leak(Box::new(setup()?));
    MADE.with_borrow_mut(|all| all.insert(key, made));
    Ok(made)
}
