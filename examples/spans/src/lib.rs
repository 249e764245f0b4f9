//! A set of numbers, kept as sorted spans. It has two bugs, and neither makes it panic.

use std::hash::{Hash, Hasher};

#[derive(Clone, Debug, Default)]
pub struct Spans {
    /// The first and the last number of each. They are sorted, and none overlaps another.
    spans: Vec<(u8, u8)>,
    insertions: u8,
}

impl Spans {
    pub fn insert(&mut self, first: u8, last: u8) {
        let (mut first, mut last) = (first.min(last), first.max(last));
        // Only one of the spans that overlap is merged.
        let overlaps = |span: &(u8, u8)| span.0 <= last && first <= span.1;
        if let Some(position) = self.spans.iter().position(overlaps) {
            let old = self.spans.remove(position);
            (first, last) = (first.min(old.0), last.max(old.1));
        }
        let position = self.spans.partition_point(|span| span.0 < first);
        self.spans.insert(position, (first, last));
        self.insertions = self.insertions.saturating_add(1);
    }

    pub fn contains(&self, number: u8) -> bool {
        let mut spans = self.spans.iter();
        spans.any(|span| (span.0..=span.1).contains(&number))
    }

    pub fn spans(&self) -> &[(u8, u8)] {
        &self.spans
    }
}

impl PartialEq for Spans {
    fn eq(&self, other: &Spans) -> bool {
        self.spans == other.spans
    }
}

impl Eq for Spans {}

impl Hash for Spans {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Equality does not look at the second of these.
        self.spans.hash(state);
        self.insertions.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn has_what_was_inserted() {
        let mut set = Spans::default();
        set.insert(1, 3);
        set.insert(8, 9);
        set.insert(2, 5);
        assert!(set.contains(4));
        assert!(!set.contains(6));
    }
}
