//! An iterator's other methods, against plain `next`. `make` gives the same iterator each time.

use super::require;

/// An iterator may be endless.
const MOST_ITEMS: usize = 256;
/// Two iterators over few items in a random order can agree by chance.
const TRIES: usize = 16;

/// `None` if there are too many.
fn items<I: Iterator>(iterator: I) -> Option<Vec<I::Item>> {
    let mut items = Vec::new();
    for item in iterator {
        if items.len() == MOST_ITEMS {
            return None;
        }
        items.push(item);
    }
    Some(items)
}

/// What `ask` says before each step, with the number of items that were then left.
fn answers<I: Iterator, A>(
    mut iterator: I,
    ask: impl Fn(&I) -> A,
    step: impl Fn(&mut I, usize) -> Option<I::Item>,
) -> Vec<(usize, A)> {
    let mut answers = Vec::new();
    for number in 0..MOST_ITEMS {
        answers.push(ask(&iterator));
        if step(&mut iterator, number).is_none() {
            return answers.into_iter().rev().enumerate().collect();
        }
    }
    Vec::new()
}

/// The bits of `ends` say which end each step takes from.
fn from_either_end<I: DoubleEndedIterator>(
    iterator: &mut I,
    ends: u8,
    number: usize,
) -> Option<I::Item> {
    if (ends >> (number % 8)) & 1 == 1 {
        iterator.next()
    } else {
        iterator.next_back()
    }
}

fn require_hints<I>(hints: Vec<(usize, (usize, Option<usize>))>) {
    for (left, (least, most)) in hints.into_iter().rev() {
        require::<I>(
            least <= left && most.unwrap_or(left) >= left,
            "`size_hint` must bound the number of items that are left",
            format_args!("it gives {:?}, with {left} left", (least, most)),
        );
    }
}

pub fn size_hint<I: Iterator>(iterator: I) {
    require_hints::<I>(answers(iterator, I::size_hint, |iterator, _| {
        iterator.next()
    }));
}

pub fn size_hint_at_both_ends<I: DoubleEndedIterator>(iterator: I, ends: u8) {
    let step = |iterator: &mut I, number| from_either_end(iterator, ends, number);
    require_hints::<I>(answers(iterator, I::size_hint, step));
}

pub fn exact_size<I: ExactSizeIterator>(iterator: I) {
    // std's own `len` panics for a hint that is not exact.
    let ask = |iterator: &I| match iterator.size_hint() {
        (least, most) if most == Some(least) => ((least, most), Some(iterator.len())),
        hint => (hint, None),
    };
    for (left, (hint, length)) in answers(iterator, ask, |iterator, _| iterator.next())
        .into_iter()
        .rev()
    {
        require::<I>(
            length.is_some(),
            "the `size_hint` of an `ExactSizeIterator` must be exact",
            format_args!("it gives {hint:?}, with {left} left"),
        );
        require::<I>(
            length == Some(left),
            "`len` must be the number of items that are left",
            format_args!("it gives {}, with {left} left", length.unwrap_or(0)),
        );
    }
}

/// `agrees` gets the iterator after a few steps, and the items that `next` then gives.
fn compare<I: Iterator>(
    make: impl Fn() -> I,
    steps: u8,
    law: &'static str,
    agrees: impl Fn(I, Vec<I::Item>) -> bool,
) where
    I::Item: PartialEq,
{
    let start = || {
        let mut iterator = make();
        (0..steps % 4)
            .all(|_| iterator.next().is_some())
            .then_some(iterator)
    };
    let mut left = 0;
    for _ in 0..TRIES {
        let (Some(plain), Some(iterator)) = (start().and_then(items), start()) else {
            return;
        };
        left = plain.len();
        let is_repeatable = start().and_then(items).as_ref() == Some(&plain);
        if !is_repeatable || agrees(iterator, plain) {
            return;
        }
    }
    require::<I>(
        false,
        law,
        format_args!("it does not after {} steps, with {left} left", steps % 4),
    );
}

pub fn nth<I: Iterator>(make: impl Fn() -> I, steps: u8, n: u8)
where
    I::Item: PartialEq,
{
    let law = "`nth` and `nth_back` must skip as single steps do";
    compare(make, steps, law, |mut iterator, plain| {
        let mut plain = plain.into_iter();
        let expected = plain.nth(n.into());
        iterator.nth(n.into()) == expected
            && (expected.is_none() || items(iterator) == Some(plain.collect()))
    });
}

pub fn fold<I: Iterator>(make: impl Fn() -> I, steps: u8)
where
    I::Item: PartialEq,
{
    let law = "`fold` and `rfold` must meet the items that single steps give";
    compare(make, steps, law, |iterator, plain| {
        let add = |mut met: Vec<I::Item>, item| {
            met.push(item);
            met
        };
        iterator.fold(Vec::new(), add) == plain
    });
}

pub fn count<I: Iterator>(make: impl Fn() -> I, steps: u8)
where
    I::Item: PartialEq,
{
    let law = "`count` must be the number of items that `next` gives";
    compare(make, steps, law, |iterator, plain| {
        iterator.count() == plain.len()
    });
}

pub fn last<I: Iterator>(make: impl Fn() -> I, steps: u8)
where
    I::Item: PartialEq,
{
    let law = "`last` must be the last item that `next` gives";
    compare(make, steps, law, |iterator, mut plain| {
        iterator.last() == plain.pop()
    });
}

pub fn both_ends<I: DoubleEndedIterator>(make: impl Fn() -> I, ends: u8)
where
    I::Item: PartialEq,
{
    let law = "both ends of an iterator must take from the same items, and meet";
    compare(make, 0, law, |mut iterator, plain| {
        let mut plain = plain.into_iter();
        (0..=plain.len()).all(|number| {
            from_either_end(&mut iterator, ends, number)
                == from_either_end(&mut plain, ends, number)
        })
    });
}
