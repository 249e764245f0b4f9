//! checks.rs: the user's own checks.

use super::code::{last_name, words};
use super::{TestKind, is_library};
use anyhow::{Context, Result, bail};
use std::path::Path;
use syn::{FnArg, Item, ItemFn, Type};

pub const FILE: &str = "checks.rs";
const ITERATION: &str = "Iteration";

#[derive(Default)]
pub struct Checks {
    pub all: Vec<Check>,
    /// The rest of the file: imports and helpers.
    pub support: Vec<Item>,
}

pub struct Check {
    pub function: ItemFn,
    /// What its parameter refers to.
    pub subject: Type,
}

impl Check {
    pub fn name(&self) -> String {
        self.function.sig.ident.to_string()
    }

    pub fn line(&self) -> usize {
        self.function.sig.ident.span().start().line
    }

    pub fn is_around_iteration(&self) -> bool {
        let Type::Path(ty) = &self.subject else {
            return false;
        };
        ty.path.segments[0].ident == "fuzz_rt" && last_name(&ty.path) == ITERATION
    }
}

impl Checks {
    pub fn load(fuzz_dir: &Path) -> Result<Checks> {
        let path = fuzz_dir.join(FILE);
        if !path.exists() {
            return Ok(Checks::default());
        }
        Checks::read(&fs_err::read_to_string(&path)?)
            .with_context(|| format!("{} is not valid", path.display()))
    }

    /// A function that the rest of the file does not name is a check.
    fn read(text: &str) -> Result<Checks> {
        let file = match syn::parse_file(text) {
            Ok(file) => file,
            Err(error) => bail!("line {}: {error}", error.span().start().line),
        };
        if !file.attrs.is_empty() {
            bail!("it is included in a module, so it cannot start with `//!` or `#![…]`");
        }
        let is_imported = |item: &Item| {
            let names = words(item);
            matches!(item, Item::Use(_)) && names.contains("fuzz_rt") && names.contains(ITERATION)
        };
        let imports_iteration = file.items.iter().any(is_imported);
        let mut checks = Checks::default();
        for item in &file.items {
            let mut others = file.items.iter().filter(|other| *other != item);
            match item {
                Item::Fn(function) if !others.any(|other| calls(other, function)) => {
                    let mut subject = subject_of(function)?;
                    if imports_iteration && subject == syn::parse_str(ITERATION)? {
                        subject = syn::parse_quote!(fuzz_rt::Iteration);
                    }
                    let function = function.clone();
                    checks.all.push(Check { function, subject });
                }
                _ => checks.support.push(item.clone()),
            }
        }
        Ok(checks)
    }

    pub fn named(&self, name: &str) -> Option<&Check> {
        self.all.iter().find(|own| own.name() == name)
    }

    pub fn count_allocations(&self) -> bool {
        self.read_of_iteration(&["allocations", "allocated_bytes"])
    }

    pub fn measure_time(&self) -> bool {
        self.read_of_iteration(&["time"])
    }

    /// What is costly to measure is measured only if the file names it.
    fn read_of_iteration(&self, fields: &[&str]) -> bool {
        let of_checks = self.all.iter().map(|own| words(&own.function));
        let mut all = of_checks.chain(self.support.iter().map(words));
        self.all.iter().any(Check::is_around_iteration)
            && all.any(|own| fields.iter().any(|field| own.contains(*field)))
    }
}

/// The name by which the checks know the package, in a target that is compiled from its sources.
pub fn own_name(package: &cargo_metadata::Package, kind: TestKind) -> Option<String> {
    let name = match (kind, package.targets.iter().find(|own| is_library(own))) {
        (TestKind::Lib, Some(library)) => library.name.as_str(),
        (TestKind::Bin, None) => package.name.as_str(),
        _ => return None,
    };
    Some(name.replace('-', "_"))
}

/// A method or field may have the function's name.
fn calls(item: &Item, function: &ItemFn) -> bool {
    let name = function.sig.ident.to_string();
    let text = quote::quote!(#item).to_string();
    let pieces = Vec::from_iter(
        text.split([' ', '(', ')', '[', ']', '{', '}'])
            .filter(|own| !own.is_empty()),
    );
    pieces
        .windows(2)
        .any(|pair| pair[1] == name && pair[0] != "." && pair[0] != "::")
}

fn subject_of(function: &ItemFn) -> Result<Type> {
    let name = &function.sig.ident;
    match Vec::from_iter(&function.sig.inputs)[..] {
        [FnArg::Typed(only)] => match &*only.ty {
            Type::Reference(lent) if lent.mutability.is_none() => Some((*lent.elem).clone()),
            _ => None,
        },
        _ => None,
    }
    .with_context(|| {
        format!(
            "line {}: `{name}` would never run; a check takes one shared reference, \
             to a type of the package or to `fuzz_rt::Iteration`",
            name.span().start().line
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_that_another_calls_is_a_helper() {
        let checks = Checks::read(
            "use fuzz_rt::Iteration;
             fn sorted(set: &Set) -> bool { set.sorted() && all(set, 2) }
             fn all(set: &Set, step: usize) -> bool { set.sorted() }
             fn quick(iteration: &Iteration) {}",
        )
        .unwrap();
        let sorts = checks
            .all
            .iter()
            .map(|own| (own.name(), own.is_around_iteration()));
        assert_eq!(
            Vec::from_iter(sorts),
            [("sorted".to_owned(), false), ("quick".to_owned(), true)]
        );
        assert!(!checks.count_allocations());
    }

    #[test]
    fn a_function_that_cannot_be_a_check_is_named() {
        let error = Checks::read("\nfn drain(set: &mut Set) {}").err().unwrap();
        assert!(
            error
                .to_string()
                .starts_with("line 2: `drain` would never run")
        );
    }
}
