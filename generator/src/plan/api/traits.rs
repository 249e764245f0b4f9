//! Which types implement which traits. rustdoc lists the library's impls; those of std are
//! approximated here. In doubt the answer is yes, and the compiler has the last word.

use super::{awkward, typenum};
use crate::model::api::{Api, Borrow, Bound, Impl, Substitution, Ty, last_name};
use std::cell::RefCell;
use std::collections::HashMap;

const MOST_NESTED: usize = 8;
/// It stands for whichever of serde's deserializers its one argument turns into.
pub const DESERIALIZER: &str = "serde::de::value::Deserializer";
pub const CURSOR: &str = "std::io::Cursor";
pub const OWNING_ITERATOR: &str = "std::vec::IntoIter";
pub const SLICE_ITERATOR: &str = "std::slice::Iter";

pub struct Traits<'a> {
    api: &'a Api,
    answers: RefCell<HashMap<(Ty, Bound), Vec<Bound>>>,
}

pub fn is_closure_trait(bound: &Bound) -> bool {
    matches!(bound.name(), "Fn" | "FnMut" | "FnOnce")
}

pub fn is_of_bytes_crate(bound: &Bound) -> bool {
    bound.path.starts_with("bytes::")
}

pub fn is_number(ty: &Ty) -> bool {
    matches!(ty, Ty::Primitive(name) if name.starts_with(['i', 'u', 'f']))
}

/// Whether `wanted` can be `actual`, and if so what that makes of its parameters.
pub fn bound_matches(wanted: &Bound, actual: &Bound, known: &mut Substitution) -> bool {
    let mut arguments = wanted.arguments.iter().zip(&actual.arguments);
    arguments.all(|(wanted, actual)| wanted.matches(actual, known))
        && wanted.associated.iter().all(|(name, wanted)| {
            actual
                .associated(name)
                .is_none_or(|actual| wanted.matches(actual, known))
        })
}

impl<'a> Traits<'a> {
    pub fn new(api: &'a Api) -> Self {
        Traits {
            api,
            answers: RefCell::default(),
        }
    }

    pub fn holds(&self, ty: &Ty, bound: &Bound) -> bool {
        !self.solutions(ty, bound).is_empty()
    }

    pub fn is(&self, ty: &Ty, trait_path: &str) -> bool {
        self.holds(ty, &Bound::of(trait_path))
    }

    /// Each way in which the type implements the trait, with its arguments and associated types.
    pub fn solutions(&self, ty: &Ty, bound: &Bound) -> Vec<Bound> {
        self.solve(ty, bound, 0)
    }

    /// Replaces each associated type by what it is, where that is known.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        self.resolve_within(ty, 0)
    }

    pub fn item_of(&self, iterator: &Ty) -> Option<Ty> {
        let solutions = self.solutions(iterator, &Bound::of("std::iter::Iterator"));
        Some(
            solutions
                .first()?
                .associated("Item")
                .cloned()
                .unwrap_or(Ty::Unknown),
        )
    }

    fn resolve_within(&self, ty: &Ty, depth: usize) -> Ty {
        let ty = ty.map(&mut |part| self.resolve_within(part, depth));
        let Ty::Associated { of, bound, name } = &ty else {
            return ty;
        };
        if of.is_generic() {
            return ty;
        }
        let solutions = self.solve(of, bound, depth + 1);
        let found = solutions
            .iter()
            .find_map(|solution| solution.associated(name));
        found.cloned().unwrap_or(Ty::Unknown)
    }

    fn solve(&self, ty: &Ty, bound: &Bound, depth: usize) -> Vec<Bound> {
        let is_unknown = matches!(ty, Ty::Parameter(_) | Ty::Associated { .. } | Ty::Unknown);
        if is_unknown || depth > MOST_NESTED {
            return vec![Bound::of(&bound.path)];
        }
        if typenum::asks_for_length(self.api, bound) {
            return Vec::from_iter(typenum::is_length(ty).then(|| bound.clone()));
        }
        let question = (ty.clone(), bound.clone());
        if let Some(answer) = self.answers.borrow().get(&question) {
            return answer.clone();
        }
        let impls = self.api.impls_of(&bound.path).iter();
        let mut found: Vec<Bound> = impls
            .filter_map(|own| self.apply(own, ty, bound, depth))
            .collect();
        if awkward::is_awkward(ty) {
            found.extend(awkward::implementation(ty, bound));
        }
        found.extend(self.without_listed_impl(ty, bound, depth + 1));
        for actual in &mut found {
            actual
                .associated
                .extend(self.inherited(ty, bound, depth + 1));
        }
        found.retain(|actual| bound_matches(bound, actual, &mut Substitution::new()));
        self.answers.borrow_mut().insert(question, found.clone());
        found
    }

    /// The associated types of a trait's supertraits, which a bound on it may set too.
    fn inherited(&self, ty: &Ty, bound: &Bound, depth: usize) -> Vec<(String, Ty)> {
        let supertraits = self
            .api
            .traits
            .get(&bound.path)
            .into_iter()
            .flat_map(|own| &own.supertraits);
        let solutions = supertraits.filter_map(|own| {
            self.solve(ty, &Bound::of(&own.path), depth)
                .into_iter()
                .next()
        });
        let mut associated: Vec<_> = solutions.flat_map(|solution| solution.associated).collect();
        associated.sort();
        associated.dedup();
        associated
    }

    fn apply(&self, listed: &Impl, ty: &Ty, bound: &Bound, depth: usize) -> Option<Bound> {
        let mut known = Substitution::new();
        let mut arguments = listed.bound.arguments.iter().zip(&bound.arguments);
        let fits = listed.implementor.matches(ty, &mut known)
            && arguments.all(|(own, wanted)| own.matches(wanted, &mut known));
        if !fits {
            return None;
        }
        let concrete =
            |ty: &Ty, known: &Substitution| self.resolve_within(&ty.substitute(known), depth + 1);
        for (subject, required) in &listed.generics.predicates {
            let required = required.map(&mut |ty| concrete(ty, &known));
            let solutions = self.solve(&concrete(subject, &known), &required, depth + 1);
            bound_matches(&required, solutions.first()?, &mut known);
        }
        Some(listed.bound.map(&mut |ty| concrete(ty, &known)))
    }

    fn without_listed_impl(&self, ty: &Ty, bound: &Bound, depth: usize) -> Option<Bound> {
        let plain = Bound::of(&bound.path);
        let is_own_trait = bound.path.split("::").next() == Some(&self.api.name);
        if let Ty::Opaque(bounds) | Ty::Dyn(bounds) = ty {
            let is_iterator =
                |own: &Bound| own.name().ends_with("Iterator") && own.name() != "IntoIterator";
            let fits = |own: &&Bound| {
                own.path == bound.path || (bound.name() == "Iterator" && is_iterator(own))
            };
            return bounds.iter().find(fits).cloned();
        }
        if is_own_trait {
            // rustdoc leaves out the impls of a private trait.
            return (!self.api.traits.contains_key(&bound.path)).then_some(plain);
        }
        if let Some(related) = self.by_related_trait(ty, bound, depth) {
            return related;
        }
        let holds = match (ty, bound.name()) {
            (_, "Send" | "Sync" | "Unpin" | "Any" | "UnwindSafe" | "RefUnwindSafe") => true,
            (_, "Sized") => !(ty.is_primitive("str") || matches!(ty, Ty::Slice(_))),
            (Ty::Closure(_), name) => is_closure_trait(bound) || matches!(name, "Clone" | "Copy"),
            (Ty::Ref(borrow, _), "Clone" | "Copy") => *borrow != Borrow::Mutable,
            _ if self.api.is_own(ty) || awkward::is_awkward(ty) => false,
            _ => return self.of_foreign_type(ty, bound, depth),
        };
        holds.then_some(plain)
    }

    /// std's blanket impls. The outer `None` means that there is none for this trait.
    fn by_related_trait(&self, ty: &Ty, bound: &Bound, depth: usize) -> Option<Option<Bound>> {
        let with = |path: &str, argument: &Ty| Bound {
            arguments: vec![argument.clone()],
            ..Bound::of(path)
        };
        let holds = |ty: &Ty, bound: Bound| !self.solve(ty, &bound, depth).is_empty();
        let identity = with(&bound.path, ty);
        let same = Some(bound.clone());
        Some(match (bound.name(), &bound.arguments[..]) {
            ("Into" | "From" | "TryInto" | "TryFrom" | "Borrow" | "BorrowMut", [other])
                if other.matches(ty, &mut Substitution::new()) =>
            {
                Some(identity)
            }
            ("Into", [other]) if holds(other, with("std::convert::From", ty)) => same,
            ("TryInto", [other]) if holds(other, with("std::convert::TryFrom", ty)) => same,
            ("TryFrom", [other]) if holds(ty, with("std::convert::From", other)) => same,
            ("From" | "TryFrom", [other]) if is_widening(other, ty) => same,
            ("Into" | "From" | "TryInto" | "TryFrom" | "Borrow" | "BorrowMut", _) => None,
            ("ToString", _) if holds(ty, Bound::of("std::fmt::Display")) => same,
            ("ToOwned", _) if holds(ty, Bound::of("std::clone::Clone")) => Some(Bound {
                associated: vec![("Owned".to_owned(), ty.clone())],
                ..bound.clone()
            }),
            ("IntoIterator", _) => {
                let iterator = into_iterator(ty);
                let as_iterator = self.solve(&iterator, &Bound::of("std::iter::Iterator"), depth);
                as_iterator.into_iter().next().map(|mut found| {
                    found.associated.push(("IntoIter".to_owned(), iterator));
                    found
                })
            }
            _ => return None,
        })
    }

    fn of_foreign_type(&self, ty: &Ty, bound: &Bound, depth: usize) -> Option<Bound> {
        let (path, arguments) = ty.as_named().unwrap_or(("", &[]));
        let name = last_name(path);
        let giving = |name: &str, ty: Ty| {
            Some(Bound {
                associated: vec![(name.to_owned(), ty)],
                ..bound.clone()
            })
        };
        let parts_hold = || {
            ty.parts().into_iter().all(|part| {
                matches!(part, Ty::Constant(_))
                    || !self.solve(part, &Bound::of(&bound.path), depth).is_empty()
            })
        };
        let is_float = matches!(ty, Ty::Primitive(name) if name.starts_with('f'));
        let is_text = name == "String" || ty.without_references().is_primitive("str");
        let holds = match bound.name() {
            "Iterator" | "DoubleEndedIterator" | "ExactSizeIterator" | "FusedIterator" => {
                return match (ty, path, arguments) {
                    (_, OWNING_ITERATOR, [item]) => giving("Item", item.clone()),
                    (_, SLICE_ITERATOR, [item]) => {
                        giving("Item", item.clone().borrowed(Borrow::Shared))
                    }
                    (_, "Box", [inner]) => self.solve(inner, bound, depth).pop(),
                    (Ty::Ref(Borrow::Mutable, inner), ..) => self.solve(inner, bound, depth).pop(),
                    _ if path.starts_with("std::iter::") => giving("Item", Ty::Unknown),
                    _ => None,
                };
            }
            "Eq" | "Ord" | "Hash" => !is_float && parts_hold(),
            "Copy" => (path.is_empty() || path == "Option") && parts_hold(),
            "PartialEq" | "PartialOrd" if matches!(ty, Ty::Primitive(_)) => {
                let mut others = bound.arguments.iter();
                others.all(|other| other.matches(ty, &mut Substitution::new()))
            }
            "Clone" | "Debug" | "PartialEq" | "PartialOrd" | "Default" => parts_hold(),
            "Display" => {
                matches!(ty, Ty::Primitive(_))
                    || is_text
                    || (matches!(ty, Ty::Ref(..)) && parts_hold())
            }
            "FromStr" => is_number(ty) || name == "String",
            "AsRef" | "AsMut" | "Deref" | "DerefMut" => lends(ty.without_references(), bound),
            "Write" if bound.path == "std::fmt::Write" => name == "String",
            "Read" | "BufRead" | "Seek" | "Write" | "AsyncRead" | "AsyncWrite" => {
                path == CURSOR || (*ty == bytes() && bound.name().ends_with("Write"))
            }
            "Buf" if is_of_bytes_crate(bound) => path == CURSOR || path.starts_with("bytes::"),
            "Hasher" | "BuildHasher" if !bound.path.starts_with("std::") => {
                path.split("::").next() == bound.path.split("::").next()
            }
            "Hasher" | "BuildHasher" => name.contains("Hash") || name.contains("State"),
            "Error" => name == "Error",
            "RangeBounds" => name.starts_with("Range") || matches!(ty, Ty::Tuple(_)),
            "Extend" | "FromIterator" => name == "Vec",
            "Serializer" | "Deserializer" | "Future" => name.ends_with(bound.name()),
            "Fn" | "FnMut" | "FnOnce" => false,
            "SliceIndex" => ty.is_primitive("usize"),
            "Index" | "IndexMut" => {
                return match (name, arguments, bound.arguments.first()) {
                    ("Vec", [item], Some(Ty::Named { .. })) => {
                        giving("Output", item.clone().slice())
                    }
                    ("Vec", [item], _) => giving("Output", item.clone()),
                    _ => None,
                };
            }
            _ if bound.path.starts_with("std::") && is_number(ty) => {
                return giving("Output", ty.clone());
            }
            _ => !bound.path.starts_with("std::"),
        };
        holds.then(|| bound.clone())
    }
}

pub fn bytes() -> Ty {
    Ty::named("Vec", [Ty::primitive("u8")])
}

pub fn is_list(ty: &Ty) -> bool {
    matches!(ty, Ty::Slice(_)) || matches!(ty.as_named(), Some(("Vec", [_])))
}

fn into_iterator(ty: &Ty) -> Ty {
    match (ty, ty.as_named()) {
        (_, Some(("Vec", [item, ..]))) => Ty::named(OWNING_ITERATOR, [item.clone()]),
        (Ty::Ref(Borrow::Shared, list), _) if is_list(list) => Ty::Named {
            path: SLICE_ITERATOR.to_owned(),
            lifetimes: 1,
            arguments: list.parts().into_iter().cloned().collect(),
        },
        _ => ty.clone(),
    }
}

fn is_widening(from: &Ty, to: &Ty) -> bool {
    let is_owned_text = matches!(to.as_named(), Some(("String" | "std::borrow::Cow", _)));
    (from.is_primitive("u8") && is_number(to))
        || (from.without_references().is_primitive("str") && is_owned_text)
}

/// Whether text or a list can stand for what an `AsRef` or the like asks for.
fn lends(ty: &Ty, bound: &Bound) -> bool {
    let is_text = ty.is_primitive("str") || matches!(ty.as_named(), Some(("String", _)));
    let is_list = is_list(ty) || matches!(ty, Ty::Array(..));
    match bound.types().next() {
        Some(Ty::Slice(item)) if is_list => item.matches(ty.parts()[0], &mut Substitution::new()),
        Some(Ty::Slice(item)) => is_text && item.is_primitive("u8") && bound.name() == "AsRef",
        Some(other) => {
            is_text
                && (other.is_primitive("str")
                    || other
                        .as_named()
                        .is_some_and(|(path, _)| path.starts_with("std::")))
        }
        None => is_text || is_list,
    }
}
