//! The answers that one executable has given, so that the next `gen` need not ask for them again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// By a digest of the request, in the order given. A request may be repeated to see past noise.
pub type Answers = BTreeMap<String, Vec<String>>;

#[derive(Clone, Default)]
pub struct Journal(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    earlier: Answers,
    now: Answers,
}

impl Journal {
    pub fn after(earlier: Answers) -> Journal {
        let now = Answers::new();
        Journal(Arc::new(Mutex::new(Entries { earlier, now })))
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The answer that the request had at this point of the earlier `gen`.
    pub fn recall(&self, request: &str) -> Option<String> {
        let entries = self.entries();
        let asked = entries.now.get(request).map_or(0, Vec::len);
        entries.earlier.get(request)?.get(asked).cloned()
    }

    pub fn add(&self, request: String, answer: String) {
        self.entries().now.entry(request).or_default().push(answer);
    }

    pub fn answers(&self) -> Answers {
        self.entries().now.clone()
    }
}
