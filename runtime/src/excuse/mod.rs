//! Why a problem may be no reason to stop. That depends on how its place was reached.

mod docs;
mod known;
mod panic;
mod private;

pub use known::{Known, known};
pub use panic::{Occasion, of_panic};
pub use private::{
    calls_private, forget_private, gives_private, is_about_private_code, of_private,
};
