//! The contracts of `PartialEq`, `Hash`, `Borrow`, `PartialOrd`, `Ord` and `Clone`. One that ties two
//! traits belongs to the later of them, unless that is derived.

use super::{Subject, shared};
use crate::model::law::Law;
use crate::plan::api::Call;
use crate::plan::api::arguments::Arguments;

const HASHED: &[&str] = &["cmp::Eq", "hash::Hash"];
const PARTLY_ORDERED: &[&str] = &["cmp::PartialOrd"];
const ORDERED: &[&str] = &["cmp::Ord"];
const COMPARED: &[&str] = &["cmp::PartialEq"];

/// The law, the runtime's function, the traits that it needs, and the names of its values.
type Contract = (
    Law,
    &'static str,
    &'static [&'static str],
    &'static [&'static str],
);

const EQUALITY: Contract = (Law::Equality, "equality", COMPARED, &["a", "b", "c"]);
const HASH: Contract = (Law::Hash, "hash", HASHED, &["a", "b"]);
const BORROWED_HASH: Contract = (Law::Borrow, "borrowed_hash", HASHED, &["a", "b"]);
const BORROWED_ORDER: Contract = (Law::Borrow, "borrowed_order", ORDERED, &["a", "b"]);
const PARTIAL_ORDER: Contract = (
    Law::Order,
    "partial_order",
    PARTLY_ORDERED,
    &["a", "b", "c"],
);
const TOTAL_ORDER: Contract = (Law::Order, "total_order", ORDERED, &["a", "b"]);
const CLONE: Contract = (Law::Clone, "clone", COMPARED, &["original"]);
const CLONE_FROM: Contract = (Law::Clone, "clone_from", COMPARED, &["target", "original"]);

pub fn calls(subject: &Subject) -> Vec<Call> {
    let unless_written = |method, contract| (!subject.has_written(method)).then_some(contract);
    let contracts = match subject.method() {
        Some(("Borrow", "borrow")) => vec![Some(BORROWED_HASH), Some(BORROWED_ORDER)],
        _ if subject.other_type() != subject.owner => Vec::new(),
        Some(("PartialEq", "eq")) => vec![
            Some(EQUALITY),
            unless_written("hash", HASH),
            unless_written("partial_cmp", PARTIAL_ORDER),
        ],
        Some(("Hash", "hash")) => vec![Some(HASH)],
        Some(("PartialOrd", "partial_cmp")) => {
            vec![Some(PARTIAL_ORDER), unless_written("cmp", TOTAL_ORDER)]
        }
        Some(("Ord", "cmp")) => vec![Some(TOTAL_ORDER)],
        Some(("Clone", "clone")) => vec![Some(CLONE)],
        Some(("Clone", "clone_from")) => vec![Some(CLONE_FROM)],
        _ => Vec::new(),
    };
    let contracts = contracts.into_iter().flatten();
    contracts.filter_map(|own| call(subject, own)).collect()
}

fn call(subject: &Subject, (law, name, traits, values): Contract) -> Option<Call> {
    let (owner, other) = (&subject.owner, subject.other_type());
    if !subject.implements(owner, traits) || !subject.implements(&other, traits) {
        return None;
    }
    let types = match law {
        Law::Borrow => format!("::<_, {}>", subject.world.api.spell(&other)?),
        _ => String::new(),
    };
    let write = |arguments: &mut Arguments, function| {
        let values = values
            .iter()
            .map(|name| arguments.value(&shared(owner), name));
        let values = values.collect::<Option<Vec<_>>>()?.join(", ");
        Some(format!("{function}{types}({values})"))
    };
    // A call has one view, and that would be compared with itself.
    let view = subject.view().filter(|_| values.len() == 1);
    subject.call(law, name, view, write)
}
