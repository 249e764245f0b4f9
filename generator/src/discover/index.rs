//! What is known of a crate's functions by name: their parameters, and what they may touch.
//! Without types, a method name stands for every method of that name, which errs towards caution.

use super::Cfg;
use crate::syntax::{is_punct, is_word, last_name, words};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeSet, HashMap};
use syn::{ImplItem, Item, TraitItem};

/// What code touches besides its arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effects {
    /// Mutable statics or the environment.
    pub state: bool,
    pub files: bool,
    /// Sockets or other programs.
    pub hosts: bool,
}

impl Effects {
    pub fn add(&mut self, other: Effects) {
        *self = Effects {
            state: self.state | other.state,
            files: self.files | other.files,
            hosts: self.hosts | other.hosts,
        };
    }

    pub fn any(self) -> bool {
        self != Effects::default()
    }

    pub fn leave_the_process(self) -> bool {
        self.files || self.hosts
    }
}

#[derive(Clone)]
pub struct Signature {
    owner: Option<String>,
    pub has_receiver: bool,
    /// It can be called on a type that is not the package's.
    extends: bool,
    pub is_test_code: bool,
    pub has_unsafe: bool,
    pub parameters: Vec<Parameter>,
    pub effects: Effects,
    body: Body,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: String,
    pub takes_range: bool,
    /// A path, host, command or name of an environment variable.
    pub is_location: bool,
}

#[derive(Clone, Default)]
struct Body {
    words: BTreeSet<String>,
    calls: Vec<Call>,
    /// The words of each `let` statement.
    bindings: Vec<(String, BTreeSet<String>)>,
}

#[derive(Clone)]
struct Call {
    owner: Option<String>,
    name: String,
    is_method: bool,
    arguments: Vec<BTreeSet<String>>,
}

#[derive(Clone, Default)]
pub struct Index {
    functions: HashMap<String, Vec<Signature>>,
    /// Types, traits, modules and constants.
    names: BTreeSet<String>,
    macros: BTreeSet<String>,
    /// A macro inside an `impl` may have defined methods.
    has_unseen_methods: bool,
    mutable_statics: BTreeSet<String>,
}

impl Index {
    pub fn defines(&self, name: &str) -> bool {
        self.names.contains(name) || self.macros.contains(name) || self.functions.contains_key(name)
    }

    pub fn defines_macro(&self, name: &str) -> bool {
        self.macros.contains(name)
    }

    pub fn has_unseen_methods(&self) -> bool {
        self.has_unseen_methods
    }

    pub fn is_state(&self, name: &str) -> bool {
        self.mutable_statics.contains(name)
    }

    pub fn methods(&self, name: &str) -> impl Iterator<Item = &Signature> {
        self.functions.get(name).into_iter().flatten().filter(|signature| signature.has_receiver)
    }

    pub fn has_method(&self, name: &str) -> bool {
        self.methods(name).next().is_some()
    }

    /// Whether a trait of the package adds this function to foreign types.
    pub fn extends_with(&self, name: &str) -> bool {
        self.functions.get(name).is_some_and(|all| all.iter().any(|signature| signature.extends))
    }

    /// The functions that `owner::name` may be.
    pub fn functions(&self, owner: Option<&str>, name: &str) -> Vec<&Signature> {
        let all = self.functions.get(name).into_iter().flatten();
        let owner = owner.filter(|owner| owner.starts_with(char::is_uppercase));
        let exact: Vec<_> = all.clone().filter(|signature| signature.owner.as_deref() == owner).collect();
        let may_be_alias = owner.is_some_and(|owner| owner == "Self" || self.names.contains(owner));
        if exact.is_empty() { all.filter(|signature| may_be_alias || signature.extends).collect() } else { exact }
    }

    /// What some code may touch, itself or through what it calls.
    pub fn effects(&self, code: impl ToTokens) -> Effects {
        self.effects_of(&Body::scan(code.into_token_stream()))
    }

    pub(super) fn without_tests(&self) -> Index {
        let mut index = self.clone();
        index.functions.retain(|_, all| {
            all.retain(|signature| !signature.is_test_code);
            !all.is_empty()
        });
        index
    }

    pub(super) fn add(&mut self, item: &Item, is_test_code: bool, cfg: &Cfg) {
        let mut function = |owner: Option<String>, extends, signature: &syn::Signature, body: TokenStream| {
            let entry = Signature::new(owner, extends, is_test_code, signature, body);
            self.functions.entry(signature.ident.to_string()).or_default().push(entry);
        };
        let name = match item {
            Item::Fn(item) => return function(None, false, &item.sig, item.block.to_token_stream()),
            Item::Impl(block) => {
                let owner =
                    if let syn::Type::Path(path) = &*block.self_ty { last_name(&path.path) } else { String::new() };
                self.has_unseen_methods |= block.items.iter().any(|member| matches!(member, ImplItem::Macro(_)));
                for member in &block.items {
                    if let ImplItem::Fn(member) = member
                        && cfg.apply(&mut member.attrs.clone()).is_some()
                    {
                        function(Some(owner.clone()), false, &member.sig, member.block.to_token_stream());
                    }
                }
                return;
            }
            Item::Trait(item) => {
                for member in &item.items {
                    if let TraitItem::Fn(member) = member {
                        function(
                            Some(item.ident.to_string()),
                            !is_test_code,
                            &member.sig,
                            member.default.to_token_stream(),
                        );
                    }
                }
                &item.ident
            }
            Item::Static(item) => {
                let is_shared_mutably = |word: &String| {
                    ["Atomic", "Mutex", "Lock", "Cell", "Once", "Lazy"].iter().any(|part| word.contains(part))
                };
                if matches!(item.mutability, syn::StaticMutability::Mut(_))
                    || words(&item.ty).iter().any(is_shared_mutably)
                {
                    self.mutable_statics.insert(item.ident.to_string());
                }
                &item.ident
            }
            Item::Macro(item) if ["thread_local", "lazy_static"].contains(&last_name(&item.mac.path).as_str()) => {
                let is_static_name = |word: &String| word.len() > 1 && !word.contains(char::is_lowercase);
                return self.mutable_statics.extend(words(&item.mac.tokens).into_iter().filter(is_static_name));
            }
            Item::Macro(syn::ItemMacro { ident: Some(name), .. }) if !is_test_code => {
                return self.macros.extend([name.to_string()]);
            }
            Item::Struct(item) => &item.ident,
            Item::Enum(item) => &item.ident,
            Item::Type(item) => &item.ident,
            Item::Const(item) => &item.ident,
            Item::Mod(item) => &item.ident,
            _ => return,
        };
        self.names.insert(name.to_string());
    }

    /// Passes effects and locations from callees to their callers, until nothing changes.
    pub(super) fn finish(&mut self) {
        loop {
            let leaves_process =
                self.functions.values().flatten().any(|signature| signature.effects.leave_the_process());
            let mut changes = Vec::new();
            for (name, all) in &self.functions {
                for (position, signature) in all.iter().enumerate() {
                    let effects = self.effects_of(&signature.body);
                    let is_location = |parameter: &Parameter| {
                        parameter.is_location
                            || (leaves_process && is_location_name(&parameter.name))
                            || (effects.any() && self.locates(&signature.body, &parameter.name))
                    };
                    let locations: Vec<bool> = signature.parameters.iter().map(is_location).collect();
                    if effects != signature.effects
                        || signature.parameters.iter().zip(&locations).any(|(old, new)| old.is_location != *new)
                    {
                        changes.push((name.clone(), position, effects, locations));
                    }
                }
            }
            if changes.is_empty() {
                return;
            }
            for (name, position, effects, locations) in changes {
                let Some(signature) = self.functions.get_mut(&name).map(|all| &mut all[position]) else { continue };
                signature.effects = effects;
                signature.parameters.iter_mut().zip(locations).for_each(|(parameter, new)| parameter.is_location = new);
            }
        }
    }

    fn callees(&self, call: &Call) -> Vec<&Signature> {
        if call.is_method {
            self.methods(&call.name).collect()
        } else {
            self.functions(call.owner.as_deref(), &call.name)
        }
    }

    fn effects_of(&self, body: &Body) -> Effects {
        let uses = |names: &[&str]| names.iter().any(|name| body.words.contains(*name) && !self.defines(name));
        let mut effects = Effects {
            state: uses(&["set_var", "remove_var"]) || body.words.iter().any(|word| self.is_state(word)),
            files: uses(&[
                "fs",
                "File",
                "OpenOptions",
                "temp_dir",
                "tempdir",
                "tempfile",
                "TempDir",
                "NamedTempFile",
                "set_current_dir",
                "read_dir",
            ]),
            hosts: uses(&[
                "TcpStream",
                "TcpListener",
                "UdpSocket",
                "UnixStream",
                "UnixListener",
                "to_socket_addrs",
                "Command",
            ]),
        };
        body.calls.iter().flat_map(|call| self.callees(call)).for_each(|callee| effects.add(callee.effects));
        effects
    }

    /// Whether a parameter, or a variable made from it, is passed where a location goes.
    fn locates(&self, body: &Body, parameter: &str) -> bool {
        let mut derived = BTreeSet::from([parameter.to_owned()]);
        for (name, words) in &body.bindings {
            derived.extend((!derived.is_disjoint(words)).then(|| name.clone()));
        }
        body.calls.iter().any(|call| {
            let mut passed = call.arguments.iter().enumerate().filter(|(_, words)| !derived.is_disjoint(words));
            passed.any(|(position, _)| {
                let takes_location = |callee: &&Signature| {
                    callee.parameters.get(position).is_some_and(|parameter| parameter.is_location)
                };
                is_location_argument(call.owner.as_deref(), &call.name, position)
                    || self.callees(call).iter().any(takes_location)
            })
        })
    }
}

/// Whether an argument of a function of std names a file, host, program or environment variable.
/// Methods have no `owner`.
pub fn is_location_argument(owner: Option<&str>, name: &str, position: usize) -> bool {
    match owner {
        Some("fs") => position == 0 || name != "write",
        Some("env") => position == 0,
        Some(
            "File" | "Path" | "PathBuf" | "Command" | "TcpStream" | "TcpListener" | "UdpSocket" | "UnixStream"
            | "UnixListener",
        ) => true,
        Some(_) => false,
        None => matches!(
            name,
            "open"
                | "join"
                | "with_extension"
                | "with_file_name"
                | "arg"
                | "args"
                | "current_dir"
                | "connect"
                | "send_to"
        ),
    }
}

fn is_location_name(name: &str) -> bool {
    const NAMES: &[&str] =
        &["path", "dir", "directory", "folder", "file", "filename", "host", "hostname", "addr", "address", "program"];
    name.rsplit('_').next().is_some_and(|last| NAMES.contains(&last)) || name == "file_name"
}

impl Signature {
    fn new(
        owner: Option<String>,
        extends: bool,
        is_test_code: bool,
        signature: &syn::Signature,
        body: TokenStream,
    ) -> Signature {
        let generics = &signature.generics;
        let bounds = generics
            .params
            .iter()
            .map(words)
            .chain(generics.where_clause.iter().flat_map(|clause| &clause.predicates).map(words));
        let bounds: Vec<BTreeSet<String>> = bounds.collect();
        let parameter = |parameter: &syn::FnArg| {
            let syn::FnArg::Typed(parameter) = parameter else { return None };
            let mut types = words(&parameter.ty);
            let is_about_it = |bound: &&BTreeSet<String>| {
                generics
                    .type_params()
                    .any(|generic| [&types, *bound].iter().all(|set| set.contains(&generic.ident.to_string())))
            };
            let bounded: Vec<String> = bounds.iter().filter(is_about_it).flatten().cloned().collect();
            types.extend(bounded);
            Some(Parameter {
                name: if let syn::Pat::Ident(name) = &*parameter.pat {
                    syn::ext::IdentExt::unraw(&name.ident).to_string()
                } else {
                    String::new()
                },
                takes_range: types.iter().any(|word| word.contains("Range")),
                is_location: ["Path", "PathBuf", "ToSocketAddrs"].iter().any(|name| types.contains(*name)),
            })
        };
        let body = Body::scan(body);
        Signature {
            owner,
            has_receiver: signature.receiver().is_some(),
            extends,
            is_test_code,
            has_unsafe: body.words.contains("unsafe"),
            parameters: signature.inputs.iter().filter_map(parameter).collect(),
            effects: Effects::default(),
            body,
        }
    }
}

impl Body {
    fn scan(tokens: TokenStream) -> Body {
        let mut body = Body { words: words(&tokens), ..Body::default() };
        body.find_calls(tokens);
        body
    }

    fn find_calls(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let words_of = |tokens: &[TokenTree]| words(tokens.iter().cloned().collect::<TokenStream>());
        for (index, token) in tokens.iter().enumerate() {
            if is_word(token, "let") {
                let statement = tokens[index + 1..].split(|token| is_punct(token, ';')).next().unwrap_or_default();
                let name = statement.iter().find(|token| !is_word(token, "mut"));
                self.bindings.extend(name.map(|name| (name.to_string(), words_of(statement))));
            }
            let TokenTree::Group(group) = token else { continue };
            if let ([before @ .., TokenTree::Ident(name)], Delimiter::Parenthesis) =
                (&tokens[..index], group.delimiter())
            {
                let arguments: Vec<TokenTree> = group.stream().into_iter().collect();
                self.calls.push(Call {
                    owner: if let [.., TokenTree::Ident(owner), _, colon] = before
                        && is_punct(colon, ':')
                    {
                        Some(owner.to_string())
                    } else {
                        None
                    },
                    name: name.to_string(),
                    is_method: before.last().is_some_and(|dot| is_punct(dot, '.')),
                    arguments: arguments.split(|token| is_punct(token, ',')).map(words_of).collect(),
                });
            }
            self.find_calls(group.stream());
        }
    }
}
