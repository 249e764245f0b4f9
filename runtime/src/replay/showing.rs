//! Puts a harness's values into words, for `unitfuzz diff`. A harness does not name their types, so
//! the compiler's search for a method finds out what each offers.

use crate::api::{self, sort};
use crate::report::{AnswerLine, Shown};
use std::fmt::{self, Debug, Display, Write};
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

/// A value may print for ever, and a loop show any number.
const LONGEST_TEXT: usize = 2048;
const MOST_VALUES: usize = 512;

static SHOWN: Mutex<Vec<Shown>> = Mutex::new(Vec::new());

/// Notes the value of an expression at a site.
#[macro_export]
macro_rules! show {
    ($site:expr, $value:expr) => {{
        use $crate::showing::{Offers, Plain, Wrapper, note};
        match Wrapper(Plain(&$value)).open() {
            (variant, ::core::result::Result::Ok(inner)) => note(
                $site,
                variant,
                Offers(inner).debug(),
                Offers(inner).display(),
            ),
            (variant, ::core::result::Result::Err(inner)) => note(
                $site,
                variant,
                Offers(inner).debug(),
                Offers(inner).display(),
            ),
        }
    }};
}

/// The name of a variant, or none, and one of two sorts of contents.
type Opened<'a, T, E> = (&'static str, Result<&'a T, &'a E>);

pub struct Plain<'a, T: ?Sized>(pub &'a T);
pub struct Wrapper<'a, T: ?Sized>(pub Plain<'a, T>);

impl<'a, T: ?Sized> Plain<'a, T> {
    pub fn open(&self) -> Opened<'a, T, ()> {
        ("", Ok(self.0))
    }
}

impl<'a, T> Wrapper<'a, Option<T>> {
    pub fn open(&self) -> Opened<'a, T, ()> {
        let option = self.0.0;
        (
            if option.is_some() { "Some" } else { "None" },
            option.as_ref().ok_or(&()),
        )
    }
}

impl<'a, T, E> Wrapper<'a, Result<T, E>> {
    pub fn open(&self) -> Opened<'a, T, E> {
        let result = self.0.0;
        (if result.is_ok() { "Ok" } else { "Err" }, result.as_ref())
    }
}

impl<'a, T: ?Sized> Deref for Wrapper<'a, T> {
    type Target = Plain<'a, T>;
    fn deref(&self) -> &Plain<'a, T> {
        &self.0
    }
}

pub struct Offers<'a, T: ?Sized>(pub &'a T);
pub struct OffersNothing;

impl<T: Debug + ?Sized> Offers<'_, T> {
    pub fn debug(&self) -> Option<String> {
        text_of(format_args!("{:?}", self.0))
    }
}

impl<T: Display + ?Sized> Offers<'_, T> {
    pub fn display(&self) -> Option<String> {
        text_of(format_args!("{}", self.0))
    }
}

impl<T: ?Sized> Deref for Offers<'_, T> {
    type Target = OffersNothing;
    fn deref(&self) -> &OffersNothing {
        &OffersNothing
    }
}

impl OffersNothing {
    pub fn debug(&self) -> Option<String> {
        None
    }

    pub fn display(&self) -> Option<String> {
        None
    }
}

struct Limited(String);

impl Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > LONGEST_TEXT {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}

/// `None` if it is too long, or printing fails.
fn text_of(value: fmt::Arguments) -> Option<String> {
    let mut text = Limited(String::new());
    catch_unwind(AssertUnwindSafe(|| text.write_fmt(value)))
        .ok()?
        .ok()?;
    Some(text.0)
}

pub fn note(site: &str, variant: &str, debug: Option<String>, display: Option<String>) {
    let mut all = SHOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if all.len() < MOST_VALUES {
        all.push(Shown {
            site: site.to_owned(),
            call: if sort::is_in_call() {
                api::calls_made()
            } else {
                0
            },
            variant: variant.to_owned(),
            debug,
            display,
        });
    }
}

/// Those since the last call. A signal may have come in the middle of `note`.
pub(super) fn write(text: &mut String) {
    if let Ok(mut all) = SHOWN.try_lock() {
        all.drain(..)
            .for_each(|own| AnswerLine::Shown(own).write(text));
    }
}
