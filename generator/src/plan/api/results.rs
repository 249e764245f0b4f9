//! Finds the parts of a result that later calls can use.

use super::call::{Arm, Code, Extraction, Product};
use super::traits::is_list;
use super::world::World;
use crate::model::api::{Borrow, Ty};
use std::collections::BTreeSet;

/// An iterator may be endless.
pub const MOST_ITEMS: usize = 64;
const MOST_NESTED: usize = 5;
const MOST_INSTANCES: usize = 4;
const POINTERS: &[&str] = &["Box", "std::rc::Rc", "std::sync::Arc"];

/// Makes a result do its work, if it is lazy and cannot get calls of its own. Returns the new
/// code and type.
pub fn forced(world: &World, code: String, ty: Ty) -> (String, Ty) {
    if let Some((wrapper @ ("Result" | "Option"), [inner, rest @ ..])) = ty.as_named()
        && let Some((forcing, inner)) = forcing(world, "lazy", inner)
    {
        let arguments = [inner].into_iter().chain(rest.iter().cloned());
        return (
            format!("{code}.map(|lazy| {forcing})"),
            Ty::named(wrapper, arguments),
        );
    }
    forcing(world, &code, &ty).unwrap_or((code, ty))
}

fn forcing(world: &World, code: &str, ty: &Ty) -> Option<(String, Ty)> {
    if can_hold(world, ty) || matches!(ty, Ty::Ref(..) | Ty::Unknown | Ty::Associated { .. }) {
        return None;
    }
    if let Some(item) = world.traits.item_of(ty) {
        return Some((
            format!("{code}.take({MOST_ITEMS}).last()"),
            Ty::named("Option", [item]),
        ));
    }
    let is_only_shown = matches!(ty, Ty::Opaque(_)) && world.traits.is(ty, "std::fmt::Display");
    is_only_shown.then(|| (format!("{code}.to_string()"), Ty::named("String", [])))
}

/// Whether it is a `String` or a `Vec<u8>`, perhaps in an `Option` or a `Result`.
pub fn is_data(ty: &Ty) -> bool {
    match ty.as_named() {
        Some(("Option" | "Result", [value, ..])) => is_data(value),
        Some(("String", [])) => true,
        _ => *ty == super::traits::bytes(),
    }
}

fn can_hold(world: &World, ty: &Ty) -> bool {
    if world.find(ty).is_some() {
        return true;
    }
    let api = world.api;
    let Some((path, arguments)) = ty.without_references().as_named() else {
        return false;
    };
    let is_of_use = match (ty, arguments) {
        (Ty::Ref(_, to), _) => world.holds_references && api.is_own(to) && world.find(to).is_none(),
        (_, [inner]) if POINTERS.contains(&path) => api.is_own(inner),
        _ => {
            api.is_own(ty)
                || (world.wanted.contains(path)
                    && path.contains("::")
                    && !path.starts_with("std::"))
        }
    };
    let is_instance =
        |held: &&super::world::Held| held.ty.as_named().is_some_and(|(own, _)| own == path);
    let instances = world.held.iter().filter(is_instance).count();
    let holds_borrowed_data = arguments
        .iter()
        .any(|own| own.borrows() && world.data_type(own).is_some());
    is_of_use
        && instances
            < if holds_borrowed_data {
                1
            } else {
                MOST_INSTANCES
            }
        && !world.adjustments.keeps_nothing
        && !world.adjustments.broken_types.contains(ty)
        && ty.depth() <= MOST_NESTED
        && world.data_type(ty.without_references()).is_none()
        && api.spell(ty).is_some()
}

/// `receiver` is the type that the call is made on: a reference to that is nothing new.
pub fn arms(world: &World, ty: &Ty, receiver: Option<&Ty>) -> Vec<Arm> {
    let mut finder = Finder {
        world,
        receiver,
        found: BTreeSet::new(),
    };
    finder.arms(ty)
}

struct Finder<'a> {
    world: &'a World<'a>,
    receiver: Option<&'a Ty>,
    /// A call has one product of a type, so that a name says which is meant.
    found: BTreeSet<String>,
}

impl Finder<'_> {
    fn arms(&mut self, ty: &Ty) -> Vec<Arm> {
        match (ty, ty.as_named()) {
            (_, Some(("Option", [inner]))) => self.inside("Some", inner),
            (_, Some(("std::task::Poll", [inner]))) => self.inside("std::task::Poll::Ready", inner),
            (_, Some(("Result", [value, rest @ ..]))) => {
                let mut arms = self.inside("Ok", value);
                for error in rest {
                    let failures = self.inside("Err", error).into_iter();
                    arms.extend(failures.map(|arm| Arm {
                        is_failure: true,
                        ..arm
                    }));
                }
                arms
            }
            (Ty::Tuple(items), _) => {
                let around = |patterns: &[String]| format!("({},)", patterns.join(", "));
                self.fields(items, &around).into_iter().collect()
            }
            _ => self.product(ty).into_iter().collect(),
        }
    }

    fn inside(&mut self, variant: &str, inner: &Ty) -> Vec<Arm> {
        let wrapped = |arm: Arm| Arm {
            pattern: Code(format!("{variant}({})", arm.pattern.0)),
            ..arm
        };
        self.arms(inner).into_iter().map(wrapped).collect()
    }

    fn fields(&mut self, types: &[Ty], around: &dyn Fn(&[String]) -> String) -> Option<Arm> {
        let mut patterns = Vec::new();
        let mut products: Vec<Product> = Vec::new();
        for ty in types {
            let has_view = products.iter().any(|product| product.is_view);
            match self.arms(ty).into_iter().next() {
                // The calls that follow are on one view.
                Some(arm) if !(has_view && arm.products.iter().any(|own| own.is_view)) => {
                    patterns.push(arm.pattern.0);
                    products.extend(arm.products);
                }
                _ => patterns.push("_".to_owned()),
            }
        }
        // A view takes the calls that follow, so whatever else there is has to be kept first.
        products.sort_by_key(|product| product.is_view);
        (!products.is_empty()).then(|| Arm {
            pattern: Code(around(&patterns)),
            products,
            is_failure: false,
        })
    }

    fn product(&mut self, ty: &Ty) -> Option<Arm> {
        let world = self.world;
        let is_worth_a_clone = |ty: &Ty| !ty.borrows() && can_hold(world, ty) && world.is_clone(ty);
        let (kept, extraction) = match (ty, ty.as_named()) {
            (Ty::Ref(_, to), _) if self.receiver == Some(to) => return None,
            (Ty::Ref(_, to), _) if is_worth_a_clone(to) => (&**to, Extraction::Cloned),
            (Ty::Ref(_, list), _) if is_list(list) => (
                list.parts().pop().filter(|item| is_worth_a_clone(item))?,
                Extraction::LastItemCloned,
            ),
            (_, Some(("Vec", [item]))) if can_hold(world, item) => (item, Extraction::LastItem),
            _ if can_hold(world, ty) => (ty, Extraction::Itself),
            _ => return None,
        };
        let name = world.name_of(kept);
        self.found.insert(name.clone()).then(|| Arm {
            pattern: Code(format!("${name}")),
            products: vec![Product {
                name,
                is_view: kept.borrows(),
                is_inert: matches!(kept, Ty::Ref(..)) || world.is_copy(kept),
                extraction,
            }],
            is_failure: false,
        })
    }
}

/// The arm for one variant of an enum. `around` spells its pattern.
pub fn arm_of_variant(
    world: &World,
    fields: &[Ty],
    around: &dyn Fn(&[String]) -> String,
) -> Option<Arm> {
    Finder {
        world,
        receiver: None,
        found: BTreeSet::new(),
    }
    .fields(fields, around)
}

/// The type that a `&self` or `&mut self` points at.
pub fn lender(receiver: &Ty) -> Option<&Ty> {
    match receiver {
        Ty::Ref(Borrow::Shared | Borrow::Mutable, to) => Some(to),
        _ => None,
    }
}
