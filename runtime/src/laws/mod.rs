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
    #[cfg(test)]
    tests::BROKEN.with_borrow_mut(|broken| broken.extend((!holds).then_some(law)));
    judge::assertion_met(holds, law);
    if !holds && judge::running() {
        api::stop_calls();
        let message = format!("{law}\nfor `{}`: {seen}", std::any::type_name::<T>());
        judge::note(Kind::Law, message, Stack::default);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;

    thread_local! {
        pub static BROKEN: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
    }

    /// The first word of each law that the check finds broken.
    fn broken(check: impl FnOnce()) -> Vec<&'static str> {
        check();
        let mut laws = BROKEN.take();
        laws.dedup();
        laws.iter()
            .filter_map(|law| law.split(' ').next())
            .collect()
    }

    /// Its hint is too low, it skips one item too few, and its ends pass each other.
    struct Sloppy(std::ops::Range<u8>, std::ops::Range<u8>);

    impl Iterator for Sloppy {
        type Item = u8;
        fn next(&mut self) -> Option<u8> {
            self.0.next()
        }
        fn size_hint(&self) -> (usize, Option<usize>) {
            (0, Some(1))
        }
        fn nth(&mut self, n: usize) -> Option<u8> {
            self.0.nth(n.saturating_sub(1))
        }
    }

    impl DoubleEndedIterator for Sloppy {
        fn next_back(&mut self) -> Option<u8> {
            self.1.next_back()
        }
    }

    #[test]
    fn a_sloppy_iterator_breaks_each_law() {
        let make = || Sloppy(0..5, 0..5);
        assert_eq!(broken(|| size_hint(make())), ["`size_hint`"]);
        assert_eq!(broken(|| nth(make, 1, 2)), ["`nth`"]);
        assert_eq!(broken(|| both_ends(make, 0b0101)), ["both"]);
    }

    #[test]
    fn std_keeps_them_all_also_where_it_is_endless_or_random() {
        let random = || std::collections::HashSet::from([1, 2]).into_iter();
        let all = || {
            for number in 0..=u8::MAX {
                exact_size(0..number);
                size_hint_at_both_ends((0..number).filter(|own| own % 3 == 0), number);
                both_ends(|| 0..number / 8, number);
                nth(|| 0..9, number, number / 16);
                last(|| 0_u64.., number);
                fold(random, number);
            }
        };
        assert_eq!(broken(all), [""; 0]);
    }

    #[test]
    fn nan_breaks_nothing() {
        let all = || {
            equality(&f64::NAN, &1.0, &f64::NAN);
            partial_order(&0.0, &-0.0, &f64::NAN);
            clone(&f64::NAN);
            display(&f64::NAN, |text| text.parse().ok());
            count(|| [f64::NAN].into_iter(), 0);
        };
        assert_eq!(broken(all), [""; 0]);
        assert_eq!(broken(|| display(&1.5, |_| Some(1.0))), ["what"]);
    }
}
