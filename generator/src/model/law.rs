//! The laws that the public API is checked against, by their names in unitfuzz.toml.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Law {
    Equality,
    Hash,
    Borrow,
    Order,
    Clone,
    Iterator,
    Display,
    Serde,
    TryFrom,
    Assign,
    Pairs,
}

impl Law {
    /// No trait promises it, so it is checked only where the tests' values keep it.
    pub fn is_convention(self) -> bool {
        matches!(
            self,
            Law::Display | Law::Serde | Law::TryFrom | Law::Assign | Law::Pairs
        )
    }
}
