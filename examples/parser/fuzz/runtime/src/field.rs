//! Decoders for `#[arbitrary(with = …)]`. They keep the meaning of a corpus file
//! independent of the layout that a release of `arbitrary` happens to use.

use crate::wire::{IntType, Limit, Reader, Shape};
use arbitrary::{Error, Result, Unstructured};
use std::cell::RefCell;

/// A type that an input struct can hold.
pub trait Field<'a>: Sized {
    fn shape() -> Shape;
    fn read(reader: &mut Reader<'a>) -> Self;
    /// Brings the numbers inside within the limit.
    fn fit(&mut self, _limit: Limit) {}
    fn length(&self) -> usize {
        0
    }
}

/// What the mutator knows of a field.
#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Shape,
    pub limit: Option<Limit>,
}

thread_local! {
    static DESCRIBED: RefCell<Option<Vec<Layout>>> = const { RefCell::new(None) };
}

/// Lists the fields that `decode` reads, so that a struct is the only statement of its layout.
pub(crate) fn describe(decode: impl FnOnce(&mut Unstructured<'static>)) -> Vec<Layout> {
    DESCRIBED.set(Some(Vec::new()));
    decode(&mut Unstructured::new(&[]));
    DESCRIBED.take().unwrap_or_default()
}

// One copy for each type, not for each field: that keeps large targets quick to build.
#[inline(never)]
fn read<'a, T: Field<'a>>(u: &mut Unstructured<'a>, limit: Option<Limit>) -> Result<T> {
    let describing = u.is_empty()
        && DESCRIBED.with_borrow_mut(|layouts| {
            layouts.as_mut().map(|all| all.push(Layout { shape: T::shape(), limit })).is_some()
        });
    let mut reader = Reader::new(u.peek_bytes(u.len()).unwrap_or_default());
    let mut value = T::read(&mut reader);
    u.bytes(u.len() - reader.remaining())?;
    if let (Some(limit), false) = (limit, describing) {
        if !limit.allows_length(value.length()) {
            return Err(Error::IncorrectFormat);
        }
        value.fit(limit);
    }
    Ok(value)
}

/// Any value of the field's type.
pub fn any<'a, T: Field<'a>>(u: &mut Unstructured<'a>) -> Result<T> {
    read(u, None)
}

/// A value whose integers are all in `low..=high`.
pub fn ints<'a, T: Field<'a>>(u: &mut Unstructured<'a>, low: i128, high: i128) -> Result<T> {
    read(u, Some(Limit::Ints(low, high)))
}

/// A value whose floats are all in `low..=high`.
pub fn floats<'a, T: Field<'a>>(u: &mut Unstructured<'a>, low: f64, high: f64) -> Result<T> {
    read(u, Some(Limit::Floats(low, high)))
}

/// Text or a list whose length is in `low..=high`.
pub fn length<'a, T: Field<'a>>(u: &mut Unstructured<'a>, low: usize, high: usize) -> Result<T> {
    read(u, Some(Limit::Length(low, high)))
}

macro_rules! integers {
    ($($int:ty: $bytes:literal),*) => {$(
        impl Field<'_> for $int {
            fn shape() -> Shape {
                Shape::Int(IntType { bytes: $bytes, signed: <$int>::MIN != 0 })
            }
            fn read(reader: &mut Reader) -> Self {
                reader.bits($bytes) as $int
            }
            fn fit(&mut self, limit: Limit) {
                *self = limit.fit_int(*self as i128) as $int;
            }
        }
    )*};
}
integers!(u8: 1, u16: 2, u32: 4, u64: 8, u128: 16, usize: 8);
integers!(i8: 1, i16: 2, i32: 4, i64: 8, i128: 16, isize: 8);

macro_rules! floats {
    ($($float:ty: $bits:ty, $shape:expr;)*) => {$(
        impl Field<'_> for $float {
            fn shape() -> Shape {
                $shape
            }
            fn read(reader: &mut Reader) -> Self {
                <$float>::from_bits(reader.bits(size_of::<$bits>()) as $bits)
            }
            fn fit(&mut self, limit: Limit) {
                *self = limit.fit_float(f64::from(*self)) as $float;
            }
        }
    )*};
}
floats!(f32: u32, Shape::F32; f64: u64, Shape::F64;);

macro_rules! leaves {
    ($($leaf:ty: $shape:expr, $read:ident $(, $len:ident)?;)*) => {$(
        impl<'a> Field<'a> for $leaf {
            fn shape() -> Shape {
                $shape
            }
            fn read(reader: &mut Reader<'a>) -> Self {
                reader.$read().into()
            }
            $(fn length(&self) -> usize {
                self.$len()
            })?
        }
    )*};
}
leaves! {
    bool: Shape::Bool, flag;
    char: Shape::Char, character;
    &'a str: Shape::Text, text, len;
    String: Shape::Text, text, len;
    &'a [u8]: Shape::Bytes, bytes, len;
}

impl<'a, T: Field<'a>> Field<'a> for Vec<T> {
    fn shape() -> Shape {
        Shape::list_of(T::shape())
    }
    fn read(reader: &mut Reader<'a>) -> Self {
        (0..reader.count()).map(|_| T::read(reader)).collect()
    }
    fn fit(&mut self, limit: Limit) {
        self.iter_mut().for_each(|item| item.fit(limit));
    }
    fn length(&self) -> usize {
        self.len()
    }
}

impl<'a, T: Field<'a>, const N: usize> Field<'a> for [T; N] {
    fn shape() -> Shape {
        Shape::Array(Box::new(T::shape()), N)
    }
    fn read(reader: &mut Reader<'a>) -> Self {
        std::array::from_fn(|_| T::read(reader))
    }
    fn fit(&mut self, limit: Limit) {
        self.iter_mut().for_each(|item| item.fit(limit));
    }
}

impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    fn shape() -> Shape {
        Shape::Option(Box::new(T::shape()))
    }
    fn read(reader: &mut Reader<'a>) -> Self {
        reader.flag().then(|| T::read(reader))
    }
    fn fit(&mut self, limit: Limit) {
        self.iter_mut().for_each(|item| item.fit(limit));
    }
}

macro_rules! tuples {
    ($(($($item:ident $index:tt),*))*) => {$(
        impl<'a, $($item: Field<'a>),*> Field<'a> for ($($item,)*) {
            fn shape() -> Shape {
                Shape::Tuple(vec![$($item::shape()),*])
            }
            fn read(reader: &mut Reader<'a>) -> Self {
                ($($item::read(reader),)*)
            }
            fn fit(&mut self, limit: Limit) {
                $(self.$index.fit(limit);)*
            }
        }
    )*};
}
tuples! {
    (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5)
}
