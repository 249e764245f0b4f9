//! Finds the checks that fit a value. A harness does not name the types of its values, so the
//! compiler's search for a method chooses.

use super::Verdict;
use crate::api;
use crate::report::Trace;
use std::marker::PhantomData;
use std::ops::Deref;

/// The place of a value in a harness.
#[derive(Clone, Copy)]
pub struct Site {
    name: &'static str,
    /// How many options, results and lists are around the value.
    depth: usize,
}

impl Site {
    pub fn named(name: &'static str) -> Site {
        Site { name, depth: 0 }
    }

    pub fn run<V: Verdict>(self, name: &'static str, check: impl FnOnce() -> V) {
        if !super::run(name, check) {
            api::trace(|| Trace::FailsCheck(self.name.to_owned(), self.depth));
        }
    }
}

/// A type that the check called `Name` takes, or one that holds such values.
pub trait Invariant<Name> {
    fn check(&self, site: Site);
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<Name, T: Invariant<Name> + ?Sized> Invariant<Name> for $pointer {
            fn check(&self, site: Site) {
                T::check(self, site);
            }
        }
    )*};
}
pointers!(&T, &mut T, Box<T>, std::rc::Rc<T>, std::sync::Arc<T>);

macro_rules! containers {
    ($($container:ident<T $(, $other:ident)?>),*) => {$(
        impl<Name, T: Invariant<Name> $(, $other)?> Invariant<Name> for $container<T $(, $other)?> {
            fn check(&self, site: Site) {
                let depth = site.depth + 1;
                self.iter().for_each(|inner| inner.check(Site { depth, ..site }));
            }
        }
    )*};
}
containers!(Option<T>, Result<T, E>, Vec<T>);

pub struct Probe<'a, Name, T: ?Sized>(&'a T, PhantomData<Name>);

impl<'a, Name, T: ?Sized> Probe<'a, Name, T> {
    pub fn new(value: &'a T) -> Self {
        Probe(value, PhantomData)
    }
}

impl<Name, T: Invariant<Name> + ?Sized> Probe<'_, Name, T> {
    pub fn check(&self, site: Site) {
        self.0.check(site);
    }
}

/// What the search finds where the value has no such check or method.
pub struct Absent;

impl<Name, T: ?Sized> Deref for Probe<'_, Name, T> {
    type Target = Absent;
    fn deref(&self) -> &Absent {
        &Absent
    }
}

impl Absent {
    pub fn check(&self, _: Site) {}
}

impl Verdict for Absent {
    const IS_ABSENT: bool = true;
    fn failure(self) -> Option<String> {
        None
    }
}
