//! Offers the search what a call has made, as input for other calls.

use crate::search::outputs::offer;
use std::panic::Location;

/// A result that is text or bytes, if it is no failure.
pub trait Data {
    fn bytes(&self) -> &[u8];
}

impl Data for String {
    fn bytes(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl Data for Vec<u8> {
    fn bytes(&self) -> &[u8] {
        self
    }
}

impl<T: Data> Data for Option<T> {
    fn bytes(&self) -> &[u8] {
        self.as_ref().map_or(&[], T::bytes)
    }
}

impl<T: Data, E> Data for Result<T, E> {
    fn bytes(&self) -> &[u8] {
        self.as_ref().map_or(&[], T::bytes)
    }
}

#[track_caller]
pub fn shared<T: Data>(result: T) -> T {
    offer(Location::caller(), result.bytes());
    result
}

/// For a buffer that a call has added to.
#[track_caller]
pub fn share_added<T: Data>(before: &T, after: &T) {
    let added = after.bytes().strip_prefix(before.bytes());
    offer(Location::caller(), added.unwrap_or(after.bytes()));
}
