//! One way to call a function: its code, where its arguments come from, and what becomes of its result.

use super::awkward::Element;
use crate::model::Place;
use crate::model::law::Law;
use crate::model::shared::wire::Shape;
use crate::model::types::{Type, Variant};
use crate::plan::binding::Binding;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What the code of a call names the borrowed result that it is made on.
pub const VIEW: &str = "this";

/// Rust in which `$name` stands for an input, a pick, a local, the view or a product.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code(pub String);

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    /// Of its variant among the inputs.
    pub name: String,
    /// Its position in the API.
    pub function: usize,
    pub path: String,
    pub place: Place,
    /// The docs leave it out.
    pub is_hidden: bool,
    /// Tells it from the function's other calls, from one plan to the next.
    #[serde(skip)]
    pub key: String,
    pub code: Code,
    pub inputs: Vec<Input>,
    pub picks: Vec<Pick>,
    pub view: Option<View>,
    /// Arguments that a result borrows from, each with its name.
    pub locals: Vec<(String, Code)>,
    pub arms: Vec<Arm>,
    pub sort: Option<Sort>,
    pub positions: Vec<Position>,
    pub reaches_unsafe: bool,
    /// Its result is a `String` or a `Vec<u8>`, unless it fails.
    pub returns_data: bool,
    /// For a call of a case with awkward types, where it may panic.
    pub awkward: Option<Awkwardness>,
    /// It does not just call the function, but checks this of it.
    pub law: Option<Law>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Awkwardness {
    pub element: Element,
    /// It does something that neither the ordinary call does, nor that for an earlier element.
    pub is_novel: bool,
    /// The name of the input that says which use of an awkward value misbehaves.
    pub trick: Option<String>,
    /// The names of the traits that its types are asked for.
    pub bounds: BTreeSet<String>,
}

/// An argument, or a part of one, that the fuzzer makes up.
#[derive(Clone, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub binding: Binding,
    pub bounds: Option<(i128, i128)>,
    /// It names a file, and has to stay inside the working folder.
    pub is_path: bool,
    /// It says how an awkward value misbehaves. With zero, that behaves.
    pub is_script: bool,
}

/// An argument that an earlier call has made.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pick {
    pub name: String,
    pub pool: String,
    pub access: Access,
    /// It stands before a dot, where the compiler borrows it by itself.
    pub is_receiver: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Access {
    Shared,
    Exclusive,
    Moved,
    Cloned,
}

/// A result that borrows, and so is kept only for the calls that follow it at once.
#[derive(Clone, Serialize, Deserialize)]
pub struct View {
    pub name: String,
    /// No call on it can follow.
    pub is_consumed: bool,
    /// The call borrows it for as long as it borrows itself, as `&'a mut View<'a>` does.
    pub is_pinned: bool,
}

/// One form of a result that has something to keep.
#[derive(Clone, Serialize, Deserialize)]
pub struct Arm {
    pub pattern: Code,
    pub products: Vec<Product>,
    pub is_failure: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Product {
    /// The name of its pool or view, and of its variable in the pattern.
    pub name: String,
    pub is_view: bool,
    /// It is `Copy` or a reference, so that dropping it does nothing.
    pub is_inert: bool,
    pub extraction: Extraction,
}

/// The way from what the pattern binds to the value that is kept.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Extraction {
    Itself,
    Cloned,
    LastItem,
    LastItemCloned,
}

/// What decides whether a panic is a refusal. The runtime has the rules.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Sort {
    Operator,
    Bounded,
    Parser,
}

/// Inputs, by name, that may leave a value pointing at nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Position {
    /// For a single offset, the start and the end are one input.
    Into {
        whole: String,
        start: String,
        end: String,
    },
    Cursor(String),
    /// A number for a field, a setter or a constructor.
    Length(String),
}

impl Code {
    /// `filling` gives the expression for a name. What is more than a word gets parentheses.
    pub fn fill(&self, filling: &dyn Fn(&str) -> String) -> String {
        self.fill_pattern(&|name| match filling(name) {
            word if word.trim_start_matches('$').chars().all(is_word) => word,
            code => format!("({code})"),
        })
    }

    pub fn fill_pattern(&self, filling: &dyn Fn(&str) -> String) -> String {
        let mut pieces = self.0.split('$');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_at(piece.find(|c| !is_word(c)).unwrap_or(piece.len()));
            filled += &filling(name);
            filled += rest;
        }
        filled
    }

    pub fn lends_mutably(&self, name: &str) -> bool {
        self.0
            .split("&mut $")
            .skip(1)
            .any(|rest| rest.split(|c| !is_word(c)).next() == Some(name))
    }

    /// Fills one name, and leaves the others.
    pub fn with(&self, name: &str, code: &str) -> Code {
        Code(self.fill(&|own| {
            if own == name {
                code.to_owned()
            } else {
                format!("${own}")
            }
        }))
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '#')
}

impl Extraction {
    pub fn is_optional(self) -> bool {
        matches!(self, Extraction::LastItem | Extraction::LastItemCloned)
    }

    pub fn code(self, variable: &str) -> String {
        match self {
            Extraction::Itself => variable.to_owned(),
            Extraction::Cloned => format!("Clone::clone({variable})"),
            Extraction::LastItem => format!("{variable}.into_iter().last()"),
            Extraction::LastItemCloned => format!("{variable}.last().cloned()"),
        }
    }
}

impl Input {
    pub fn shape(&self) -> Shape {
        let shape = self.binding.field.shape();
        shape.expect("only a type with a shape gets a binding")
    }
}

impl Call {
    pub fn products(&self) -> impl Iterator<Item = &Product> {
        self.arms.iter().flat_map(|arm| &arm.products)
    }

    /// The pools and the view that have to hold something.
    pub fn needs(&self) -> impl Iterator<Item = &String> {
        let pools = self.picks.iter().map(|pick| &pick.pool);
        pools.chain(self.view.iter().map(|view| &view.name))
    }

    pub fn has_made_up_arguments(&self) -> bool {
        self.inputs.iter().any(|input| !input.is_script)
    }

    pub fn takes_data(&self) -> bool {
        let is_data = |shape: &Shape| matches!(shape, Shape::Text | Shape::Bytes);
        self.inputs.iter().any(|input| input.shape().has(&is_data))
    }

    /// Each `String` or `Vec<u8>` that it may write to: the input, and the local that is a copy of that.
    pub fn buffers(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_lent_on = self.products().any(|product| product.is_view);
        let locals = self
            .locals
            .iter()
            .filter(move |(name, _)| !is_lent_on && self.code.lends_mutably(name));
        locals.filter_map(|(name, value)| {
            let input = self
                .inputs
                .iter()
                .find(|own| value.0 == format!("${}", own.name))?;
            let is_buffer = match &input.binding.field {
                Type::Vec(item) => item.is_byte(),
                other => *other == Type::String,
            };
            let is_hidden = self
                .products()
                .any(|own| [name, &input.name].contains(&&own.name));
            (is_buffer && !is_hidden).then_some((&*input.name, &**name))
        })
    }

    /// A local needs a name only if the result borrows from it.
    pub(super) fn inline_locals(&mut self) {
        if self.products().any(|product| product.is_view) {
            return;
        }
        // An input itself cannot be lent for a change.
        let is_changed_input = |(name, value): &(String, Code)| {
            self.inputs
                .iter()
                .any(|input| value.0 == format!("${}", input.name))
                && self.code.lends_mutably(name)
        };
        if self.locals.iter().any(is_changed_input) {
            return;
        }
        while let Some((name, value)) = self.locals.pop() {
            self.code = self.code.with(&name, &value.0);
        }
    }

    /// Its fields are the age of each pick, and then the inputs.
    pub fn variant(&self) -> Variant {
        let ages = self
            .picks
            .iter()
            .map(|pick| (&pick.name, Type::Scalar("u8".to_owned()), None));
        let inputs = self
            .inputs
            .iter()
            .map(|input| (&input.name, input.binding.field.clone(), input.bounds));
        let mut variant = Variant {
            name: self.name.clone(),
            field_names: None,
            fields: Vec::new(),
            bounds: Vec::new(),
        };
        for (name, ty, bounds) in ages.chain(inputs) {
            let name = name.trim_start_matches("r#").to_owned();
            variant.field_names.get_or_insert_default().push(name);
            variant.fields.push(ty);
            variant.bounds.push(bounds);
        }
        variant
    }
}
