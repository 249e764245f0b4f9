//! Writes the call of a function whose type parameters have been chosen.

use super::arguments::{Arguments, serves};
use super::call::{Call, Code, Sort};
use super::laws;
use super::results::{self, MOST_ITEMS};
use super::soundness::{self, Manner};
use super::world::{Held, World};
use crate::model::api::{Bound, Form, Function, Substitution, Ty, last_name};
use crate::model::shared::wire::Shape;
use crate::plan::limits::SIZE_CAP;
use crate::plan::uses::{is_size_name, is_sizing_function};
use heck::ToUpperCamelCase;

/// The traits that every edition has in its prelude.
const PRELUDE: &[&str] = &[
    "AsMut",
    "AsRef",
    "Clone",
    "Default",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "Extend",
    "From",
    "Into",
    "IntoIterator",
    "Iterator",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "ToOwned",
    "ToString",
];

/// Each formatting trait, with what asks for it and for its other forms.
const FORMATS: &[(&str, &str)] = &[
    ("std::fmt::Display", "{0} {0:#} {0:>+12.3}"),
    ("std::fmt::Debug", "{0:?} {0:#?}"),
    ("std::fmt::Binary", "{0:b} {0:#b}"),
    ("std::fmt::Octal", "{0:o} {0:#o}"),
    ("std::fmt::LowerHex", "{0:x} {0:#x}"),
    ("std::fmt::UpperHex", "{0:X} {0:#X}"),
    ("std::fmt::LowerExp", "{0:e} {0:.3e}"),
    ("std::fmt::UpperExp", "{0:E} {0:.3E}"),
    ("std::fmt::Pointer", "{0:p}"),
];

/// A formatter is the one serializer that serde itself has. It takes single values, and fails for the rest.
const SERIALIZED: &str = "
    struct Serialized<T>(T);
    impl<T: serde::Serialize> std::fmt::Display for Serialized<T> {
        fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result { self.0.serialize(formatter) }
    }";

fn is_serialization(function: &Function) -> bool {
    function
        .of_trait()
        .is_some_and(|bound| bound.path == "serde::ser::Serialize")
}

/// Why a function has no call.
#[derive(Clone)]
pub enum Lack {
    Value(Ty),
    /// A type parameter, and its bounds.
    Type(String, Vec<Bound>),
    /// Its type or trait has no path that another crate can use.
    Name,
    /// Every call that was tried did not compile.
    Compiling,
}

struct Instance<'a> {
    world: &'a World<'a>,
    position: usize,
    function: &'a Function,
    known: &'a Substitution,
    inputs: Vec<(&'a str, Ty)>,
    manner: Manner,
}

/// One call, or one for each view that it can be made on and each manner.
pub fn calls_of(world: &World, position: usize, known: &Substitution) -> Result<Vec<Call>, Lack> {
    let mut calls = calls_in(Manner::Plain, world, position, known)?;
    if let Some(manner) = Manner::besides_plain(world, &world.api.functions[position]) {
        calls.extend(calls_in(manner, world, position, known).unwrap_or_default());
    }
    calls.extend(laws::calls(world, position, known, &calls));
    Ok(calls)
}

fn calls_in(
    manner: Manner,
    world: &World,
    position: usize,
    known: &Substitution,
) -> Result<Vec<Call>, Lack> {
    let function = &world.api.functions[position];
    let mut instance = Instance {
        world,
        position,
        function,
        known,
        inputs: Vec::new(),
        manner,
    };
    instance.inputs = function
        .inputs
        .iter()
        .map(|(name, ty)| (name.as_str(), instance.concrete(ty)))
        .collect();
    let views_for = |(_, ty): &(&str, Ty)| {
        let views = world
            .held
            .iter()
            .filter(|held| held.ty.borrows() && serves(&held.ty, ty));
        Some(views.map(Some).collect::<Vec<_>>()).filter(|views| !views.is_empty())
    };
    let with = |views: Vec<_>| -> Result<Vec<Call>, Lack> {
        views.into_iter().map(|view| instance.call(view)).collect()
    };
    let mut choices = instance.inputs.iter().filter_map(views_for);
    let first = choices.next().unwrap_or(vec![None]);
    // As in `section.data(&file)`, a later argument may be the view that the first comes from.
    let is_source = |later: &Vec<Option<&Held>>| {
        let source = later[0].map(|held| held.ty.without_references());
        source != first[0].map(|held| held.ty.without_references())
    };
    let on_source = choices.rfind(is_source).and_then(|views| with(views).ok());
    match (with(first), on_source) {
        (Ok(calls), others) => Ok(calls
            .into_iter()
            .chain(others.into_iter().flatten())
            .collect()),
        (Err(lack), others) => others.ok_or(lack),
    }
}

impl<'a> Instance<'a> {
    fn concrete(&self, ty: &Ty) -> Ty {
        self.world.traits.resolve(&ty.substitute(self.known))
    }

    fn call(&self, view: Option<&'a Held>) -> Result<Call, Lack> {
        let key = format!(
            "{}{:?} {} {:?} {:?}",
            self.world.prefix(),
            self.manner,
            self.position,
            self.known,
            view.map(|held| &held.ty)
        );
        let adjustments = self.world.adjustments;
        let is_too_late = adjustments
            .last_tried
            .as_ref()
            .is_some_and(|tried| !tried.contains(&key));
        if adjustments.broken_calls.contains(&key)
            || (is_too_late && adjustments.complaints.contains_key(&self.position))
        {
            return Err(Lack::Compiling);
        }
        let mut arguments = Arguments::new(self.world, view);
        let mut code = self.code(&mut arguments)?;
        let mut output = self.concrete(&self.function.output);
        let is_fallible = matches!(output.as_named(), Some(("Result" | "Option", _)));
        if self.function.is_async {
            let context = "&mut std::task::Context::from_waker(std::task::Waker::noop())";
            code = format!("std::future::Future::poll(Box::pin({code}).as_mut(), {context})");
            output = Ty::named("std::task::Poll", [output]);
        }
        let reaches_unsafe = super::effects::reaches_unsafe(self.world.index, self.function);
        let receiver = self.inputs.first().and_then(|(_, ty)| results::lender(ty));
        let mut returns_data = false;
        let arms = match (&self.function.form, &output) {
            (Form::Match(variant), Ty::Tuple(fields)) => {
                Vec::from_iter(results::arm_of_variant(self.world, fields, &|fields| {
                    variant.around(fields)
                }))
            }
            _ if self.format().is_some() || is_serialization(self.function) => Vec::new(),
            _ if self.manner != Manner::Plain => Vec::new(),
            _ => {
                (code, output) = results::forced(self.world, code, output);
                let arms = results::arms(self.world, &output, receiver);
                let read = (arms.is_empty() && reaches_unsafe)
                    .then(|| soundness::read_through(self.world, &code, &output));
                match read.flatten() {
                    Some(read) => code = read,
                    None => returns_data = results::is_data(&output),
                }
                arms
            }
        };
        let awkward =
            soundness::awkwardness(&mut arguments, self.function, self.known, self.manner);
        let mut call = Call {
            name: self.name(),
            function: self.position,
            path: self.function.path.clone(),
            place: self.function.place.clone(),
            is_hidden: self.function.is_hidden,
            key,
            code: Code(code),
            inputs: arguments.inputs,
            picks: arguments.picks,
            view: arguments.view,
            locals: arguments.locals,
            arms,
            sort: None,
            positions: Vec::new(),
            reaches_unsafe,
            returns_data,
            awkward,
            law: None,
        };
        if let Some(view) = &mut call.view {
            view.is_pinned = adjustments.pinning_calls.contains(&call.key);
            view.is_consumed |= view.is_pinned;
        }
        self.limit_inputs(&mut call);
        if call.awkward.is_none() {
            call.positions = super::positions::of(self.function, &call.inputs, is_fallible);
            call.sort = self.sort(arguments.is_bounded, is_fallible && call.takes_data());
        }
        call.inline_locals();
        Ok(call)
    }

    fn format(&self) -> Option<&'static str> {
        let bound = self.function.of_trait()?;
        let (_, format) = FORMATS.iter().find(|(path, _)| *path == bound.path)?;
        Some(format)
    }

    fn code(&self, arguments: &mut Arguments) -> Result<String, Lack> {
        let function = self.function;
        let name = &function.name;
        let lack = |ty: &Ty| Lack::Value(ty.without_references().clone());
        let values = |arguments: &mut Arguments, inputs: &[(&str, Ty)]| {
            let each = inputs
                .iter()
                .map(|(name, ty)| arguments.value(ty, name).ok_or_else(|| lack(ty)));
            each.collect::<Result<Vec<String>, Lack>>()
        };
        if let Some(format) = self.format() {
            let (_, shown) = &self.inputs[0];
            let shown = arguments.receiver(shown).ok_or_else(|| lack(shown))?;
            return Ok(format!("format!({format:?}, {shown})"));
        }
        if is_serialization(function) {
            let value = values(arguments, &self.inputs[..1])?.concat();
            return Ok(format!(
                "{{ {SERIALIZED} std::fmt::write(&mut String::new(), format_args!(\"{{}}\", Serialized({value}))) }}"
            ));
        }
        let owner = function.owner.as_ref().map(|owner| self.concrete(owner));
        if function
            .of_trait()
            .is_some_and(|bound| bound.path == "std::ops::Drop")
        {
            let dropped = [("self", owner.ok_or(Lack::Name)?)];
            let end = if self.manner == Manner::Forgotten {
                "std::mem::forget"
            } else {
                "drop"
            };
            return Ok(format!("{end}({})", values(arguments, &dropped)?[0]));
        }
        if self.manner == Manner::Outlived {
            let owner = [("self", owner.ok_or(Lack::Name)?)];
            let owner = values(arguments, &owner)?.concat();
            let rest = values(arguments, &self.inputs[1..])?.join(", ");
            let call = format!("{name}{}({rest})", self.turbofish());
            let output = self.concrete(&function.output);
            return soundness::outlived(self.world, &owner, &call, &output).ok_or(Lack::Compiling);
        }
        if let [(_, ty), rest @ ..] = &self.inputs[..]
            && self.is_called_with_dot(owner.as_ref())
        {
            let receiver = arguments.receiver(ty).ok_or_else(|| lack(ty))?;
            let rest = values(arguments, rest)?.join(", ");
            return Ok(match function.form {
                Form::ReadField => format!("&{receiver}.{name}"),
                Form::WriteField => format!("{receiver}.{name} = {rest}"),
                Form::Iterate => format!("{receiver}.by_ref().take({MOST_ITEMS}).last()"),
                _ => format!("{receiver}.{name}{}({rest})", self.turbofish()),
            });
        }
        let values = values(arguments, &self.inputs)?;
        let path = match (&function.form, owner) {
            (Form::Constant(path), _) => return Ok(path.clone()),
            (Form::Literal(variant), Some(owner)) if owner.parts().is_empty() => {
                return Ok(variant.around(&values));
            }
            (Form::Literal(variant), Some(owner)) => {
                let spelt = self.world.api.spell(&owner).ok_or(Lack::Name)?;
                return Ok(format!(
                    "std::convert::identity::<{spelt}>({})",
                    variant.around(&values)
                ));
            }
            (Form::Match(_), _) => return Ok(values.concat()),
            (Form::Free(path), _) => Some(path.clone()),
            (Form::OfTrait(bound), Some(owner)) => self
                .qualifier(&owner, bound)
                .map(|own| format!("{own}::{name}")),
            (_, owner) => owner
                .and_then(|owner| self.world.api.spell_owner(&owner))
                .map(|own| format!("{own}::{name}")),
        };
        Ok(format!(
            "{}{}({})",
            path.ok_or(Lack::Name)?,
            self.turbofish(),
            values.join(", ")
        ))
    }

    fn is_called_with_dot(&self, owner: Option<&Ty>) -> bool {
        let is_plain_self =
            self.function.is_method() && owner == Some(self.inputs[0].1.without_references());
        match &self.function.form {
            Form::ReadField | Form::WriteField | Form::Iterate => true,
            Form::Inherent => is_plain_self,
            Form::OfTrait(bound) => is_plain_self && bound.path == "std::clone::Clone",
            _ => false,
        }
    }

    /// What stands before the name of a trait's function: the trait alone, if the arguments say the rest.
    fn qualifier(&self, owner: &Ty, bound: &Bound) -> Option<String> {
        let mut bound = bound.map(&mut |ty| self.concrete(ty));
        if bound.path.starts_with("std::") && PRELUDE.contains(&bound.name()) {
            bound.path = bound.name().to_owned();
        }
        let is_passed = |ty: &Ty| {
            self.inputs
                .iter()
                .any(|(_, own)| own == ty || results::lender(own) == Some(ty))
        };
        if self.function.is_method() && bound.arguments.iter().all(is_passed) {
            return self.world.api.can_name(&bound.path).then_some(bound.path);
        }
        Some(format!(
            "<{} as {}>",
            self.world.api.spell(owner)?,
            self.world.api.spell_trait(&bound)?
        ))
    }

    /// Only for the parameters that no argument decides.
    fn turbofish(&self) -> String {
        let generics = &self.function.generics;
        let mut needs_any = false;
        let mut arguments = Vec::new();
        for parameter in generics.parameters.iter().filter(|own| own.is_in_turbofish) {
            let is_passed = self
                .function
                .inputs
                .iter()
                .any(|(_, ty)| ty.mentions(&parameter.name));
            let spelt = self
                .known
                .get(&parameter.name)
                .filter(|_| !is_passed)
                .and_then(|ty| self.world.api.spell(ty));
            needs_any |= spelt.is_some();
            arguments.push(spelt.unwrap_or_else(|| "_".to_owned()));
        }
        if needs_any {
            format!("::<{}>", arguments.join(", "))
        } else {
            String::new()
        }
    }

    /// It does not depend on the function's namesakes, so that a new one renames nothing.
    fn name(&self) -> String {
        let function = self.function;
        let mut words = match &function.form {
            _ if self.manner == Manner::Forgotten => "forget".to_owned(),
            _ if self.manner == Manner::Outlived => format!("hold {} past drop", function.name),
            Form::OfTrait(bound) if self.format().is_some() => bound.name().to_owned(),
            Form::Literal(variant) => format!("build {}", last_name(&variant.path)),
            Form::Match(variant) => format!("match {}", last_name(&variant.path)),
            Form::ReadField => format!("read {}", function.name),
            Form::WriteField => format!("write {}", function.name),
            _ => function.name.trim_start_matches("r#").to_owned(),
        };
        let api = self.world.api;
        let of_trait = function
            .of_trait()
            .into_iter()
            .flat_map(|bound| &bound.arguments);
        let other_owner = function.owner.iter().filter(|owner| !api.is_own(owner));
        let has_own_trait = |ty: &&Ty| {
            let mut predicates = function.generics.predicates.iter();
            predicates
                .any(|(subject, bound)| subject == *ty && api.traits.contains_key(&bound.path))
        };
        let chosen = function
            .inputs
            .iter()
            .map(|(_, ty)| ty.without_references())
            .find(has_own_trait);
        for ty in other_owner
            .chain(of_trait)
            .chain(chosen.filter(|ty| Some(*ty) != function.owner.as_ref()))
        {
            words += &format!(" {}", self.concrete(ty).label());
        }
        match words.to_upper_camel_case() {
            name if name.starts_with(char::is_alphabetic) && name != "Self" => name,
            name => format!("Call{name}"),
        }
    }

    fn sort(&self, is_bounded: bool, is_parser: bool) -> Option<Sort> {
        let is_operator = self.function.of_trait().is_some_and(|bound| {
            let is_arithmetic = bound.path.starts_with("std::ops::")
                && !matches!(bound.name(), "Drop" | "Deref" | "DerefMut");
            is_arithmetic || matches!(bound.name(), "Sum" | "Product")
        });
        if is_operator {
            Some(Sort::Operator)
        } else if is_bounded {
            Some(Sort::Bounded)
        } else {
            is_parser.then_some(Sort::Parser)
        }
    }

    /// Caps what is named as a size, and keeps paths inside the working folder.
    fn limit_inputs(&self, call: &mut Call) {
        let uses_files = self.world.index.package_effects.files;
        let signatures = super::effects::signatures(self.world.index, self.function);
        for input in &mut call.inputs {
            let is_wide =
                matches!(input.shape(), Shape::Int(int) if int.max() > SIZE_CAP && !int.signed);
            let is_element = self
                .function
                .inputs
                .iter()
                .any(|(name, ty)| *name == input.name && ty.is_generic());
            if is_wide
                && !is_element
                && (is_size_name(&input.name) || is_sizing_function(&self.function.name))
            {
                input.bounds = Some((0, SIZE_CAP));
            }
            let mut parameters = signatures
                .iter()
                .flat_map(|signature| &signature.parameters);
            let is_location =
                parameters.any(|own| own.name == input.name && (own.is_location || own.is_path));
            input.is_path = uses_files
                && is_location
                && input.binding.field.borrows()
                && input.shape() == Shape::Text;
        }
    }
}
