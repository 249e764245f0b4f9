//! Follows `mod` from a root file, and notes where things are in each file.

use super::cfg::is_for_tests;
use super::checks::Checks;
use super::function::{self, Function, Owner};
use super::signature::Signature;
use super::tokens::{self, group, is_punct, is_word, lines};
use super::{ModuleDir, docs, normalize};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// What is nested deeper is not read, as a build script has a small stack.
const MAX_DEPTH: usize = 256;

#[derive(Default)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    /// Each module that ends in this file, and the offset of its end.
    pub module_ends: Vec<(Vec<String>, usize)>,
    pub inner_attributes: Vec<Range<usize>>,
    /// Top-level `extern crate` items: the crate's name, and the item with its attributes.
    pub extern_crates: Vec<(String, Range<usize>)>,
    /// The words `deny` and `forbid` in attributes.
    pub strict_lints: Vec<Range<usize>>,
    /// Each `#[test]`, with the name of its function.
    pub test_attributes: Vec<(String, Range<usize>)>,
    /// `#[proc_macro]` and its like, which only a procedural macro crate may have.
    pub macro_attributes: Vec<Range<usize>>,
    /// The inside of each `Drop::drop` of the test code.
    pub test_drops: Vec<Range<usize>>,
    /// Where the statements start in each function of the test code that calls itself.
    pub test_recursions: Vec<usize>,
    pub test_lines: Vec<RangeInclusive<usize>>,
    pub functions: Vec<Function>,
    /// The name of each type or trait whose docs speak of panics, and what they say.
    pub panic_docs: Vec<(String, String)>,
    /// The `pub` types and traits that have no docs.
    pub undocumented: Vec<String>,
    /// Every name that is called like a function.
    pub called: BTreeSet<String>,
    pub literals: Vec<Literal>,
}

pub struct Literal {
    /// As the source has it.
    pub code: String,
    pub is_in_test: bool,
}

impl SourceFile {
    /// The files that its literals name from a folder further up, as `include_str!("../a.txt")` does.
    pub fn named_above(&self) -> impl Iterator<Item = PathBuf> {
        let upwards = self
            .literals
            .iter()
            .map(|literal| text_of(&literal.code))
            .filter(|text| text.starts_with("../"));
        upwards
            .map(|text| normalize(&self.path.with_file_name(text)))
            .filter(|path| path.is_file())
    }
}

#[derive(Clone)]
struct Scope {
    module: Vec<String>,
    dir: ModuleDir,
    is_test: bool,
    /// The file is `include!`d, so its end is not its module's.
    included: bool,
    /// How many brackets and files it is inside.
    depth: usize,
    owner: Owner,
}

/// What a run of tokens is the inside of.
#[derive(Clone, Copy, PartialEq)]
enum Inside {
    File,
    Module,
    Trait,
    /// A function or a macro definition: modules here cannot be named from outside.
    Code,
}

/// The files of a crate, its root first. `cfg` is not evaluated, so a module may have no file.
pub fn walk(root: &Path, only_tests: bool) -> io::Result<Vec<SourceFile>> {
    let root = normalize(root);
    let scope = Scope {
        module: Vec::new(),
        dir: ModuleDir::beside(&root),
        is_test: only_tests,
        included: false,
        depth: 0,
        owner: Owner::default(),
    };
    let mut pending = vec![(root, scope)];
    let mut files: Vec<SourceFile> = Vec::new();
    while let Some((path, scope)) = pending.pop() {
        if files.iter().any(|file| file.path == path) {
            continue;
        }
        let text = match fs::read_to_string(&path) {
            Ok(text) => text.trim_start_matches('\u{feff}').to_owned(),
            Err(error) if files.is_empty() => {
                return Err(io::Error::other(format!(
                    "cannot read {}: {error}",
                    path.display()
                )));
            }
            Err(_) => continue,
        };
        let text = if text.starts_with("#!/") {
            text.replacen("#!", "//", 1)
        } else {
            text
        };
        // rustc explains a lexical error better than this could.
        let tokens = text.parse().unwrap_or_default();
        let mut reader = Reader {
            file: SourceFile {
                path,
                text,
                ..SourceFile::default()
            },
            pending: &mut pending,
        };
        if scope.is_test {
            reader.file.test_lines.push(1..=u32::MAX as usize);
        }
        reader.items(tokens, &scope, Inside::File);
        if !scope.included {
            reader
                .file
                .module_ends
                .push((scope.module, reader.file.text.len()));
        }
        files.push(reader.file);
    }
    Ok(files)
}

struct Reader<'a> {
    file: SourceFile,
    pending: &'a mut Vec<(PathBuf, Scope)>,
}

/// An item or statement: its outer attributes, and its tokens up to a `;` or a closing brace.
struct Item<'a> {
    attributes: Vec<(&'a Group, Range<usize>)>,
    tokens: &'a [TokenTree],
}

impl Item<'_> {
    /// The name after a keyword, without `r#`.
    fn name_after(&self, keyword: &str) -> Option<String> {
        let mut rest = self
            .tokens
            .iter()
            .skip_while(|token| !is_word(token, keyword))
            .skip(1);
        match rest.find(|token| !is_punct(token, '$'))? {
            TokenTree::Ident(name) => Some(name.to_string().trim_start_matches("r#").to_owned()),
            _ => None,
        }
    }

    fn has_word(&self, word: &str) -> bool {
        self.tokens.iter().any(|token| is_word(token, word))
    }

    fn body(&self) -> Option<&Group> {
        self.tokens
            .last()
            .and_then(|last| group(last, Delimiter::Brace))
    }

    fn docs(&self) -> Vec<String> {
        let attributes = self.attributes.iter();
        docs::paragraphs(attributes.map(|(attribute, _)| attribute.stream()))
    }

    /// A macro may pass them on.
    fn has_docs(&self) -> bool {
        let mut texts = self.attribute_texts();
        texts.any(|text| text.contains("doc=") || text.starts_with('$'))
    }

    fn attribute_texts(&self) -> impl Iterator<Item = String> {
        self.attributes
            .iter()
            .map(|(attribute, _)| attribute.stream().to_string().replace(' ', ""))
    }

    /// Every `path = "…"`, also inside `cfg_attr`.
    fn path_attributes(&self) -> Vec<Option<String>> {
        let mut paths: Vec<_> = self
            .attributes
            .iter()
            .flat_map(|(attribute, _)| paths_in(attribute.stream()))
            .map(Some)
            .collect();
        if !self.attribute_texts().any(|text| text.starts_with("path=")) {
            paths.push(None);
        }
        paths
    }
}

impl Reader<'_> {
    fn items(&mut self, tokens: TokenStream, scope: &Scope, inside: Inside) {
        if scope.depth >= MAX_DEPTH {
            return;
        }
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut scope = Scope {
            depth: scope.depth + 1,
            ..scope.clone()
        };
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            let mut attributes = Vec::new();
            while let Some((attribute, length)) = leading_attribute(rest) {
                let range = rest[0].span().byte_range().start..attribute.span().byte_range().end;
                self.find_strict_lints(attribute.stream());
                self.find_included_docs(attribute.stream());
                if length == 2 {
                    attributes.push((attribute, range));
                } else {
                    if inside == Inside::File {
                        self.file.inner_attributes.push(range);
                    }
                    if is_for_tests(attribute.stream()) {
                        scope.is_test = true;
                        self.file.test_lines.push(lines(&tokens));
                    }
                }
                rest = &rest[length..];
            }
            let end = rest
                .iter()
                .position(|token| is_punct(token, ';') || group(token, Delimiter::Brace).is_some());
            let (item, after) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
            if !item.is_empty() {
                self.item(
                    &Item {
                        attributes,
                        tokens: item,
                    },
                    &scope,
                    inside,
                );
            }
            rest = after;
        }
    }

    fn item(&mut self, item: &Item, scope: &Scope, inside: Inside) {
        let is_test = item
            .attributes
            .iter()
            .any(|(attribute, _)| is_for_tests(attribute.stream()));
        // A field, variant or match arm ends at a comma, so what follows it would be counted too.
        let is_whole = ["fn", "mod", "impl", "trait", "macro_rules"]
            .iter()
            .any(|keyword| item.has_word(keyword));
        if is_test
            && !scope.is_test
            && (is_whole || !item.tokens.iter().any(|token| is_punct(token, ',')))
        {
            self.file.test_lines.push(lines(item.tokens));
        }
        let scope = &Scope {
            is_test: scope.is_test || is_test,
            ..scope.clone()
        };
        if let (Some(name), true) = (item.name_after("mod"), inside != Inside::Code) {
            return self.module(&name, item, scope);
        }
        if let (Some(name), Inside::File, true) =
            (item.name_after("crate"), inside, item.has_word("extern"))
        {
            let start = item
                .attributes
                .first()
                .map_or(item.tokens[0].span().byte_range().start, |(_, range)| {
                    range.start
                });
            self.file.extern_crates.push((
                name,
                start..item.tokens[item.tokens.len() - 1].span().byte_range().end,
            ));
        }
        let function = item.name_after("fn");
        let nested = match function {
            None if item.has_word("trait") || (item.has_word("impl") && item.has_word("for")) => {
                Inside::Trait
            }
            None if inside != Inside::Code && !item.has_word("macro_rules") => Inside::Module,
            _ => Inside::Code,
        };
        if let Some(name) = function {
            let is_tests_drop = name == "drop" && scope.is_test && inside == Inside::Trait;
            if let (true, Some(body)) = (is_tests_drop, item.body()) {
                let statements =
                    body.span_open().byte_range().end..body.span_close().byte_range().start;
                self.file.test_drops.push(statements);
            }
            self.function(name, item, scope, inside);
        }
        let scope = &Scope {
            owner: self.owner_within(item),
            ..scope.clone()
        };
        for (index, token) in item.tokens.iter().enumerate() {
            match (&item.tokens[..index], token) {
                ([.., word, bang], TokenTree::Group(argument))
                    if is_word(word, "include") && is_punct(bang, '!') =>
                {
                    let path = normalize(
                        &self
                            .file
                            .path
                            .with_file_name(text_of(&argument.stream().to_string())),
                    );
                    self.pending.push((
                        path.clone(),
                        Scope {
                            dir: ModuleDir::beside(&path),
                            included: true,
                            ..scope.clone()
                        },
                    ));
                }
                (before, TokenTree::Group(inner)) => {
                    if let ([.., TokenTree::Ident(name)], Inside::Code, None) =
                        (before, inside, item.name_after("fn"))
                    {
                        self.file.called.insert(name.to_string());
                    }
                    self.items(inner.stream(), scope, nested);
                }
                (_, TokenTree::Literal(literal)) => self.file.literals.push(Literal {
                    code: literal.to_string(),
                    is_in_test: scope.is_test,
                }),
                _ => {}
            }
        }
    }

    /// Also notes what the docs of a type or trait say of panics.
    fn owner_within(&mut self, item: &Item) -> Owner {
        if item.has_word("fn") {
            return Owner::default();
        }
        let panic_docs = docs::about_panics(&item.docs());
        let mut keywords = ["struct", "enum", "trait"].into_iter();
        let name = keywords.find_map(|keyword| item.name_after(keyword));
        if item.has_word("pub") && !item.has_docs() {
            self.file.undocumented.extend(name.clone());
        }
        if let (Some(name), false) = (name, panic_docs.is_empty()) {
            self.file.panic_docs.push((name, panic_docs.clone()));
        }
        Owner::read(item.tokens, panic_docs).unwrap_or_default()
    }

    fn module(&mut self, name: &str, item: &Item, scope: &Scope) {
        let module = [&scope.module[..], &[name.to_owned()]].concat();
        let child = |dir| Scope {
            module: module.clone(),
            dir,
            included: false,
            ..scope.clone()
        };
        let paths = item.path_attributes();
        if let Some(body) = item.body() {
            self.file
                .module_ends
                .push((module.clone(), body.span_close().byte_range().start));
            return self.items(
                body.stream(),
                &child(scope.dir.inline(name, paths[0].as_deref())),
                Inside::Module,
            );
        }
        for path in paths {
            let (file, dir) = scope.dir.file(name, path.as_deref());
            self.pending.push((file, child(dir)));
        }
    }

    fn function(&mut self, name: String, item: &Item, scope: &Scope, inside: Inside) {
        let test = item
            .attributes
            .iter()
            .find(|(attribute, _)| attribute.stream().to_string() == "test");
        self.file
            .test_attributes
            .extend(test.map(|(_, range)| (name.clone(), range.clone())));
        for (attribute, range) in &item.attributes {
            let name = attribute
                .stream()
                .into_iter()
                .next()
                .map(|first| first.to_string())
                .unwrap_or_default();
            if ["proc_macro", "proc_macro_derive", "proc_macro_attribute"].contains(&name.as_str())
            {
                self.file.macro_attributes.push(range.clone());
            }
        }
        let is_restricted = item
            .tokens
            .get(1)
            .is_some_and(|token| group(token, Delimiter::Parenthesis).is_some());
        let body = item.body().map(tokens::inside).unwrap_or_default();
        let head = &item.tokens[..item.tokens.len() - 1];
        let signature = Signature::read(head).unwrap_or_default();
        let may_get_statement = !signature.is_const && name != "drop";
        if scope.is_test && may_get_statement && function::calls_itself(&name, &body) {
            let start = body.first().filter(|first| !is_punct(first, '#'));
            let start = start.map(|first| first.span().byte_range().start);
            self.file.test_recursions.extend(start);
        }
        let docs = item.docs();
        self.file.functions.push(Function {
            lines: lines(item.tokens),
            in_trait: inside == Inside::Trait,
            public: inside == Inside::Trait || (is_word(&item.tokens[0], "pub") && !is_restricted),
            owner: scope.owner.clone(),
            has_made_name: head
                .windows(2)
                .any(|pair| is_word(&pair[0], "fn") && is_punct(&pair[1], '$')),
            is_test: scope.is_test,
            has_docs: item.has_docs(),
            types_in_head: function::type_names(head),
            types_in_body: function::type_names(&body),
            panic_docs: docs::about_panics(&docs),
            demands: docs::demands(&docs),
            panics_on_purpose: function::panics_on_purpose(&body),
            checks: if scope.is_test {
                Checks::default()
            } else {
                Checks::read(&name, &signature, &body)
            },
            signature,
            name,
        });
    }

    /// `#[doc = include_str!("…")]` names a file too.
    fn find_included_docs(&mut self, attribute: TokenStream) {
        if let [.., name, _bang, TokenTree::Group(path)] =
            &attribute.into_iter().collect::<Vec<_>>()[..]
        {
            let is_literal = matches!(
                &path.stream().into_iter().collect::<Vec<_>>()[..],
                [TokenTree::Literal(_)]
            );
            if is_literal && is_word(name, "include_str") {
                self.file.literals.push(Literal {
                    code: path.stream().to_string(),
                    is_in_test: true,
                });
            }
        }
    }

    fn find_strict_lints(&mut self, attribute: TokenStream) {
        let tokens: Vec<TokenTree> = attribute.into_iter().collect();
        for pair in tokens.windows(2) {
            if let Some(arguments) = group(&pair[1], Delimiter::Parenthesis) {
                if is_word(&pair[0], "deny") || is_word(&pair[0], "forbid") {
                    self.file.strict_lints.push(pair[0].span().byte_range());
                } else if is_word(&pair[0], "cfg_attr") {
                    self.find_strict_lints(arguments.stream());
                }
            }
        }
    }
}

/// `#[…]` is two tokens long and `#![…]` three.
fn leading_attribute(tokens: &[TokenTree]) -> Option<(&Group, usize)> {
    let length = if is_punct(tokens.get(1)?, '!') { 3 } else { 2 };
    let attribute = group(tokens.get(length - 1)?, Delimiter::Bracket)?;
    is_punct(&tokens[0], '#').then_some((attribute, length))
}

fn paths_in(attribute: TokenStream) -> Vec<String> {
    let tokens: Vec<TokenTree> = attribute.into_iter().collect();
    let of_part = |part: &[TokenTree]| match part {
        [name, _equals, TokenTree::Literal(path)] if is_word(name, "path") => {
            vec![text_of(&path.to_string())]
        }
        [name, TokenTree::Group(inner)] if is_word(name, "cfg_attr") => paths_in(inner.stream()),
        _ => Vec::new(),
    };
    tokens
        .split(|token| is_punct(token, ','))
        .flat_map(of_part)
        .collect()
}

/// The value of a string literal, as far as paths have escapes.
fn text_of(literal: &str) -> String {
    let inside = literal
        .split_once('"')
        .and_then(|(_, rest)| rest.rsplit_once('"'))
        .map_or("", |(inside, _)| inside);
    if literal.starts_with('r') {
        inside.to_owned()
    } else {
        inside.replace("\\\"", "\"").replace("\\\\", "\\")
    }
}
