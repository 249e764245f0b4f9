//! Equality, hashes, order and clones.

use super::require;
use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::hash_map::DefaultHasher;
use std::hash::{Hash, Hasher};

/// A value that differs from itself holds a NaN, of which nothing is promised.
pub(super) fn has_nan<T: PartialEq + ?Sized>(values: &[&T]) -> bool {
    values.iter().any(|value| !T::eq(value, value))
}

fn hash_of<T: Hash + ?Sized>(value: &T) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub fn equality<T: PartialEq + ?Sized>(a: &T, b: &T, c: &T) {
    if has_nan(&[a, b, c]) {
        return;
    }
    let is_equal = a == b;
    require::<T>(
        is_equal == (b == a),
        "equality must be symmetric",
        format_args!("a == b is {is_equal}, and b == a is not"),
    );
    require::<T>(
        is_equal != (a != b),
        "`!=` must be the opposite of `==`",
        format_args!("both are {is_equal}"),
    );
    require::<T>(
        !(is_equal && b == c) || a == c,
        "equality must be transitive",
        format_args!("a == b and b == c, but a != c"),
    );
}

pub fn hash<T: Eq + Hash + ?Sized>(a: &T, b: &T) {
    require::<T>(
        a != b || hash_of(a) == hash_of(b),
        "equal values must have equal hashes",
        format_args!("a == b, and their hashes differ"),
    );
}

pub fn borrowed_hash<T: Borrow<Q> + Eq + Hash + ?Sized, Q: Eq + Hash + ?Sized>(a: &T, b: &T) {
    let (lent_a, lent_b): (&Q, &Q) = (a.borrow(), b.borrow());
    require::<T>(
        hash_of(a) == hash_of(lent_a) && (a == b) == (lent_a == lent_b),
        "what `Borrow` lends must hash and compare as its owner does",
        format_args!("a map with such keys can miss a borrowed one"),
    );
}

pub fn borrowed_order<T: Borrow<Q> + Ord + ?Sized, Q: Ord + ?Sized>(a: &T, b: &T) {
    let (owned, lent) = (T::cmp(a, b), Q::cmp(a.borrow(), b.borrow()));
    require::<T>(
        owned == lent,
        "what `Borrow` lends must be in the order of its owners",
        format_args!("`cmp` gives {owned:?}, and {lent:?} for what they lend"),
    );
}

pub fn partial_order<T: PartialOrd + ?Sized>(a: &T, b: &T, c: &T) {
    if has_nan(&[a, b, c]) {
        return;
    }
    let (order, opposite) = (a.partial_cmp(b), b.partial_cmp(a));
    require::<T>(
        (a == b) == (order == Some(Ordering::Equal)),
        "`partial_cmp` must give `Equal` exactly for equal values",
        format_args!("a == b is {}, and it gives {order:?}", a == b),
    );
    require::<T>(
        order == opposite.map(Ordering::reverse),
        "an order must be antisymmetric",
        format_args!("a to b is {order:?}, and b to a is {opposite:?}"),
    );
    let tests = [
        Ordering::is_lt,
        Ordering::is_le,
        Ordering::is_gt,
        Ordering::is_ge,
    ];
    require::<T>(
        [a < b, a <= b, a > b, a >= b] == tests.map(|test| order.is_some_and(test)),
        "`<`, `<=`, `>` and `>=` must agree with `partial_cmp`",
        format_args!("it gives {order:?}, and one of them says otherwise"),
    );
    require::<T>(
        !(a <= b && b <= c) || (a <= c && (a < c) == (a < b || b < c)),
        "an order must be transitive",
        format_args!(
            "a to b is {order:?} and b to c is {:?}, but a to c is {:?}",
            b.partial_cmp(c),
            a.partial_cmp(c)
        ),
    );
}

pub fn total_order<T: Ord + ?Sized>(a: &T, b: &T) {
    let (total, partial) = (T::cmp(a, b), a.partial_cmp(b));
    require::<T>(
        partial == Some(total) || has_nan(&[a, b]),
        "`partial_cmp` must agree with `cmp`",
        format_args!("they give {partial:?} and {total:?}"),
    );
}

pub fn clone<T: Clone + PartialEq>(original: &T) {
    require::<T>(
        original.clone() == *original || has_nan(&[original]),
        "a clone must equal its original",
        format_args!("that of `clone` does not"),
    );
}

pub fn clone_from<T: Clone + PartialEq>(target: &T, original: &T) {
    let mut target = target.clone();
    target.clone_from(original);
    require::<T>(
        target == *original || has_nan(&[original]),
        "a clone must equal its original",
        format_args!("that of `clone_from` does not"),
    );
}
