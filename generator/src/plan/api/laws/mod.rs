//! Calls that check a law. Each belongs to a function that the package has written by hand, and is
//! a call of one of the runtime's `laws`.

mod conventions;
mod iterators;
mod pairs;
mod values;

use super::arguments::Arguments;
use super::call::{Call, Code};
use super::world::{Held, World};
use crate::model::api::{Borrow, Function, LAWS, Substitution, Ty};
use crate::model::law::Law;
use heck::ToUpperCamelCase;

/// A function whose type parameters have been chosen.
struct Subject<'a> {
    world: &'a World<'a>,
    position: usize,
    function: &'a Function,
    known: &'a Substitution,
    /// The type of its `impl`.
    owner: Ty,
}

/// `plain` are the function's own calls.
pub fn calls(world: &World, position: usize, known: &Substitution, plain: &[Call]) -> Vec<Call> {
    let function = &world.api.functions[position];
    if world.awkward.is_some() || !function.is_written || function.is_async {
        return Vec::new();
    }
    let mut subject = Subject {
        world,
        position,
        function,
        known,
        owner: Ty::UNIT,
    };
    subject.owner = subject.concrete(function.owner.as_ref().unwrap_or(&Ty::UNIT));
    let mut calls = values::calls(&subject);
    calls.extend(iterators::of_method(&subject));
    calls.extend(iterators::of_maker(&subject, plain));
    calls.extend(conventions::call(&subject));
    calls.extend(pairs::call(&subject));
    calls.retain(|call| {
        !world.adjustments.broken_calls.contains(&call.key)
            && !call.law.is_some_and(|law| world.config.laws.skips(law))
    });
    calls
}

fn shared(ty: &Ty) -> Ty {
    ty.clone().borrowed(Borrow::Shared)
}

/// What a function gives if it succeeds, and the code that makes an `Option` of its result.
fn success(output: &Ty) -> (&Ty, fn(&str) -> String) {
    match output.as_named() {
        Some(("Result", [value, ..])) => (value, |call| format!("{call}.ok()")),
        Some(("Option", [value])) => (value, str::to_owned),
        _ => (output, |call| format!("Some({call})")),
    }
}

impl<'a> Subject<'a> {
    fn concrete(&self, ty: &Ty) -> Ty {
        self.world.traits.resolve(&ty.substitute(self.known))
    }

    /// The names of its trait and of itself, if the trait is not the package's.
    fn method(&self) -> Option<(&'a str, &'a str)> {
        let bound = self.function.of_trait()?;
        let is_foreign = !self.world.api.traits.contains_key(&bound.path);
        (is_foreign && self.world.api.is_own(&self.owner))
            .then_some((bound.name(), &self.function.name))
    }

    /// The argument of its trait, which is the owner unless another is named.
    fn other_type(&self) -> Ty {
        let named = self
            .function
            .of_trait()
            .and_then(|own| own.arguments.first());
        named.map_or(self.owner.clone(), |ty| self.concrete(ty))
    }

    /// The traits are named from below `std`.
    fn implements(&self, ty: &Ty, traits: &[&str]) -> bool {
        let is = |name: &&str| self.world.traits.is(ty, &format!("std::{name}"));
        traits.iter().all(is)
    }

    /// The methods of traits that the package has written by hand for a type.
    fn written_for(&self, ty: &Ty) -> impl Iterator<Item = &'a Function> {
        let is_its =
            |own: &Ty| own.as_named().is_some() && own.matches(ty, &mut Substitution::new());
        let all = self.world.api.functions.iter();
        all.filter(move |own| {
            own.is_written && own.of_trait().is_some() && own.owner.as_ref().is_some_and(is_its)
        })
    }

    fn has_written(&self, method: &str) -> bool {
        let is_about_itself = |own: &Function| {
            let mut arguments = own
                .of_trait()
                .into_iter()
                .flat_map(|bound| &bound.arguments);
            arguments.all(|other| Some(other) == own.owner.as_ref())
        };
        self.written_for(&self.owner)
            .any(|own| own.name == method && is_about_itself(own))
    }

    /// The view that a value of the owner is, if it is one.
    fn view(&self) -> Option<&'a Held> {
        let mut views = self.world.held.iter().filter(|held| held.ty.borrows());
        views.find(|held| *held.ty.without_references() == self.owner)
    }

    /// `write` gives the code, for which the runtime's function is called `name`.
    fn call(
        &self,
        law: Law,
        name: &str,
        view: Option<&'a Held>,
        write: impl FnOnce(&mut Arguments, String) -> Option<String>,
    ) -> Option<Call> {
        let mut arguments = Arguments::new(self.world, view);
        let code = write(&mut arguments, format!("{LAWS}::{name}"))?;
        let mut call = Call {
            name: format!("law of {name}").to_upper_camel_case(),
            function: self.position,
            path: self.function.path.clone(),
            place: self.function.place.clone(),
            is_hidden: self.function.is_hidden,
            key: format!("{name} {} {:?}", self.position, self.known),
            code: Code(code),
            inputs: arguments.inputs,
            picks: arguments.picks,
            view: arguments.view,
            locals: arguments.locals,
            arms: Vec::new(),
            sort: None,
            positions: Vec::new(),
            reaches_unsafe: false,
            awkward: None,
            returns_data: false,
            law: Some(law),
        };
        call.inline_locals();
        Some(call)
    }
}
