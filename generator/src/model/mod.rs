//! What the stages hand to each other. Data only.

pub mod api;
pub mod causes;
pub mod checks;
pub mod code;
pub mod config;
mod files;
pub mod finding;
pub mod format;
pub mod law;
pub mod reason;
pub mod runs;
pub mod selection;
pub mod shared;
mod targets;
pub mod text;
pub mod types;
pub mod values;

pub use files::{Files, Place, is_rust, relative, sha1};
pub use targets::{API_TARGET, DOC_TARGET, TestKind, is_library};
