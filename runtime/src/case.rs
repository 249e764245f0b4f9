//! From the bytes of an input to one of a target's cases.

use crate::checks::iteration;
use crate::wire::{self, CaseId, Layout, Shape};
use crate::{Outcome, field};
use arbitrary::{Arbitrary, Error, Result, Unstructured};
use std::fmt;
use std::sync::OnceLock;

/// The cases of one target. [`cases!`](crate::cases) implements it.
pub trait Cases {
    type Case<'a>: fmt::Debug;
    /// Each case's id and name. A position here is the `index` elsewhere.
    const ALL: &'static [(CaseId, &'static str)];
    fn decode<'a>(id: CaseId, fields: &mut Unstructured<'a>) -> Result<Self::Case<'a>>;
    fn run(case: &Self::Case<'_>) -> Outcome;
}

/// Lists a target's cases as `id => InputStruct`, and declares the `FuzzHarness` trait that the
/// harness files implement from inside the test modules.
#[macro_export]
macro_rules! cases {
    ($target:ident; $($id:literal => $name:ident $(<$lifetime:lifetime>)?,)*) => {
        pub use $crate::OrReject;

        pub trait FuzzHarness {
            fn run(input: &Self) -> $crate::Outcome;
        }

        /// Holds the rewritten test helpers, which makes them reachable from every module.
        pub struct FuzzHelpers;

        pub enum Case<'a> {
            $($name(::fuzz_inputs::$target::$name $(<$lifetime>)?),)*
            #[doc(hidden)]
            __Borrows(&'a core::convert::Infallible),
        }

        impl core::fmt::Debug for Case<'_> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                match self {
                    $(Case::$name(input) => core::fmt::Debug::fmt(input, f),)*
                    Case::__Borrows(never) => match **never {},
                }
            }
        }

        pub struct All;

        impl $crate::Cases for All {
            type Case<'a> = Case<'a>;

            const ALL: &'static [($crate::wire::CaseId, &'static str)] =
                &[$(($crate::wire::CaseId($id), stringify!($name))),*];

            fn decode<'a>(
                id: $crate::wire::CaseId,
                fields: &mut $crate::arbitrary::Unstructured<'a>,
            ) -> $crate::arbitrary::Result<Case<'a>> {
                match id.0 {
                    $($id => $crate::arbitrary::Arbitrary::arbitrary(fields).map(Case::$name),)*
                    _ => Err($crate::arbitrary::Error::IncorrectFormat),
                }
            }

            fn run(case: &Case<'_>) -> $crate::Outcome {
                // Inlined, two cases would share the code of one panic, which then has no callers.
                #[inline(never)]
                fn apart(input: &impl FuzzHarness) -> $crate::Outcome {
                    FuzzHarness::run(input)
                }
                match case {
                    $(Case::$name(input) => apart(input),)*
                    Case::__Borrows(never) => match **never {},
                }
            }
        }
    };
}

/// The cases that vary nothing but text and bytes, in order.
static DATA_CASES: OnceLock<Vec<CaseId>> = OnceLock::new();

pub(crate) fn layouts<C: Cases>(id: CaseId) -> Vec<Layout> {
    field::describe(|fields| drop(C::decode(id, fields)))
}

pub(crate) fn register<C: Cases>() {
    let is_data = |field: &Layout| matches!(field.shape, Shape::Text | Shape::Bytes);
    let all = C::ALL.iter().map(|(id, _)| *id);
    let mut ids: Vec<CaseId> = all
        .filter(|id| layouts::<C>(*id).iter().all(is_data))
        .collect();
    ids.sort();
    DATA_CASES.get_or_init(|| ids);
}

/// A decoded input. It prints as its case's struct.
pub struct Input<'a, C: Cases> {
    pub(crate) bytes: &'a [u8],
    pub(crate) id: CaseId,
    pub(crate) case: C::Case<'a>,
}

impl<'a, C: Cases> Input<'a, C> {
    pub(crate) fn decode(bytes: &'a [u8]) -> Result<Self> {
        let (id, fields) = wire::split(bytes).ok_or(Error::IncorrectFormat)?;
        let case = C::decode(id, &mut Unstructured::new(fields))?;
        Ok(Input { bytes, id, case })
    }

    pub(crate) fn run(&self) -> Outcome {
        let name = || {
            C::ALL
                .iter()
                .find(|(id, _)| *id == self.id)
                .map_or("", |(_, name)| name)
        };
        iteration::checked(name, self.bytes.len(), || C::run(&self.case))
    }

    pub(crate) fn varies_only_data(&self) -> bool {
        DATA_CASES
            .get()
            .is_some_and(|ids| ids.binary_search(&self.id).is_ok())
    }
}

impl<'a, C: Cases> Arbitrary<'a> for Input<'a, C> {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        let bytes = u.bytes(u.len())?;
        Input::decode(bytes).inspect_err(|_| crate::engine::undecodable(bytes, C::ALL))
    }
}

impl<C: Cases> fmt::Debug for Input<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Always on one line: `{:#?}` would give each byte of a buffer a line of its own.
        write!(f, "{:?}", self.case)
    }
}
