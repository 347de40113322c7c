//! Reads a file of Slang with the modules that it imports, and the parts of the standard library that they name.

use std::sync::Arc;

use glisten_base::{Code, Diagnostic, FileId, HashMap, Interner, Span, limits};
use glisten_preprocess::{Include, IncludeKind};

use crate::syntax::slang::{Import, Item, ItemKind, Link, SourceModule};
use crate::syntax::{Modifier, Tree};
use crate::{Session, parse, preprocess};

/// What the files of the standard library are called in messages.
pub(crate) const PRELUDE_FOLDER: &str = "<slang>/";

macro_rules! parts { ($($name:literal),*) => { &[$(($name, include_str!(concat!("../prelude/", $name)))),*] }; }

/// A part is read if any source has one of the words after `// For:` in its first lines. It may name later parts.
pub(crate) static PRELUDE: &[(&str, &str)] = parts![
    "memory.slang",
    "masks.slang",
    "traits.slang",
    "rays.slang",
    "atomics.slang",
    "descriptors.slang",
    "functions.slang",
    "math.slang",
    "packing.slang",
    "stages.slang",
    "tuples.slang",
    "texels.slang",
    "numbers.slang",
    "arrays.slang",
    "interfaces.slang",
    "dynamic.slang",
    "optional.slang"
];

pub(crate) fn load(session: &mut Session, names: &mut Interner, file: FileId) -> Option<Tree> {
    let mut loader = Loader {
        tree: Tree::new(session.index.is_some()),
        session,
        names,
        known: HashMap::default(),
        open: Vec::new(),
    };
    loader.module(file)?;
    let options = loader.session.options.slang.as_ref()?;
    for path in &options.modules {
        let found = loader
            .session
            .includer
            .include(path, IncludeKind::Quoted, "");
        let found = loader.report(found.map_err(|why| Code::Include.refusal(Span::NONE, why)))?;
        loader.import(found, Span::NONE)?;
    }
    loader.conformances(&options.conformances)?;
    loader.prelude()?;
    Some(loader.tree)
}

pub(crate) fn is_in_prelude(span: Span, sources: &glisten_base::Sources) -> bool {
    sources
        .locate(span)
        .is_some_and(|place| place.name.starts_with(PRELUDE_FOLDER))
}

/// Moves a message about the standard library's text to the place that uses that.
pub(crate) fn outside_prelude(
    mut diagnostic: Diagnostic,
    sources: &glisten_base::Sources,
) -> Diagnostic {
    let is_own = |span| is_in_prelude(span, sources);
    diagnostic.notes.retain(|note| !is_own(note.span));
    if is_own(diagnostic.span) && !diagnostic.notes.is_empty() {
        diagnostic.span = diagnostic.notes.remove(0).span;
    }
    diagnostic
}

struct Loader<'s, 'a> {
    session: &'s mut Session<'a>,
    names: &'s mut Interner,
    tree: Tree,
    /// The module of each file that has been read, by its identity.
    known: HashMap<Arc<str>, usize>,
    /// The modules that are being read, each of which imports the next.
    open: Vec<usize>,
}

impl Loader<'_, '_> {
    fn report<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result
            .map_err(|error| self.session.diagnostics.push(error))
            .ok()
    }

    /// After a file that is missing.
    fn go_on_for_editor(&self) -> Option<()> {
        self.session.index.is_some().then_some(())
    }

    fn add_file(&mut self, name: Arc<str>, text: Arc<str>, at: Span) -> Option<FileId> {
        let file = self.session.sources.add(name, text, at);
        self.report(file.ok_or_else(|| Code::TooLarge.error(at, limits::SOURCE_BYTES)))
    }

    /// The items of a file, and the version of its language.
    fn parse(&mut self, file: FileId) -> Option<(Vec<Item>, u32)> {
        let unit = preprocess::preprocess(self.session, self.names, file)?;
        let parsed = parse::parse_slang(&unit, self.names, &mut self.tree);
        Some((
            self.report(parsed.map_err(|error| *error))?,
            unit.slang_version?,
        ))
    }

    /// Parses text of our own making, to which the user's macros do not apply.
    fn parse_own(&mut self, name: &str, text: &str) -> Option<Vec<Item>> {
        let file = self.add_file(
            format!("{PRELUDE_FOLDER}{name}").into(),
            text.into(),
            Span::NONE,
        )?;
        let macros = std::mem::take(&mut self.session.macros);
        let parsed = self.parse(file);
        self.session.macros = macros;
        parsed.map(|(items, _)| items)
    }

    fn module(&mut self, file: FileId) -> Option<usize> {
        let index = self.tree.program.modules.len();
        self.tree.program.modules.push(SourceModule::default());
        self.open.push(index);
        if !limits::INCLUDE_DEPTH.allows(self.open.len()) {
            let import = self.session.sources.files[file].included_at;
            return self.report(Err(Code::TooLarge.error(import, limits::INCLUDE_DEPTH)));
        }
        let mut module = SourceModule::default();
        // Each file of the module, with the place that includes it.
        let mut pending = vec![(file, None)];
        let mut own_name = None;
        while let Some((file, included_at)) = pending.pop() {
            let (items, version) = self.parse(file)?;
            module.version = module.version.max(version);
            module.controls_access |= version >= 2025 || states_visibility(&items);
            let from = self.session.sources.files[file].name.clone();
            let implemented = items.iter().find_map(|item| match &item.kind {
                ItemKind::Link(Link::Implementing, path) => {
                    Some((module_name(path), item.name.span))
                }
                _ => None,
            });
            match (implemented, included_at) {
                (Some((_, span)), None) if index > 0 => {
                    return self.report(Err(Code::Include.error(
                        span,
                        "this file implements a part of a module, and so cannot be imported",
                    )));
                }
                (None, Some(span)) => {
                    return self.report(Err(Code::Include.error(
                        span,
                        "a file that `__include` names must start with `implementing`",
                    )));
                }
                (Some((name, _)), Some(span))
                    if own_name.as_ref().is_some_and(|own| *own != name) =>
                {
                    return self.report(Err(Code::Include.error(
                        span,
                        format!("this file implements another module, `{name}`"),
                    )));
                }
                _ => {}
            }
            for item in items {
                let ItemKind::Link(link, path) = &item.kind else {
                    module.items.push(item);
                    continue;
                };
                let span = item.name.span;
                module.controls_access |= *link != Link::Import;
                match link {
                    Link::Module => {
                        own_name = (!path.is_empty()).then(|| module_name(path));
                        module.attributes = item.attributes;
                    }
                    Link::Implementing => {}
                    Link::Import => {
                        let Some(found) = self.find(path, &from, span) else {
                            self.go_on_for_editor()?;
                            continue;
                        };
                        module.imports.push(Import {
                            module: self.import(found, span)?,
                            is_exported: item.modifiers.has(Modifier::Exported),
                        });
                    }
                    Link::Include => {
                        let Some(found) = self.find(path, &from, span) else {
                            self.go_on_for_editor()?;
                            continue;
                        };
                        if found.name != self.session.sources.files[file].name
                            && self.known.insert(found.identity, index).is_none()
                        {
                            pending.insert(
                                0,
                                (self.add_file(found.name, found.text, span)?, Some(span)),
                            );
                        }
                    }
                }
            }
        }
        self.open.pop();
        self.tree.program.modules[index] = module;
        Some(index)
    }

    fn import(&mut self, found: Include, span: Span) -> Option<usize> {
        if let Some(&known) = self.known.get(&found.identity) {
            if self.open.contains(&known) {
                return self.report(Err(Code::Include.error(
                    span,
                    format!("`{}` imports itself, by way of this", found.name),
                )));
            }
            return Some(known);
        }
        self.known
            .insert(found.identity, self.tree.program.modules.len());
        let file = self.add_file(found.name, found.text, span)?;
        self.module(file)
    }

    /// `a.b_c` is `a/b_c.slang` or `a/b-c.slang`.
    fn find(&mut self, path: &str, from: &str, span: Span) -> Option<Include> {
        let stem = path.strip_suffix(".slang").unwrap_or(path);
        let include = |stem: &str| {
            self.session
                .includer
                .include(&format!("{stem}.slang"), IncludeKind::Quoted, from)
        };
        let found = include(stem).or_else(|why| include(&stem.replace('_', "-")).or(Err(why)));
        self.report(found.map_err(|why| match stem {
            "glsl" => Code::Unsupported.refusal(
                span,
                "Slang's module `glsl` is not supported; compile the shader as GLSL",
            ),
            _ => Code::Include.error(span, why),
        }))
    }

    /// Each `Type:Interface=id` becomes an assertion at the end of the first module, which records it.
    fn conformances(&mut self, conformances: &[String]) -> Option<()> {
        for text in conformances {
            let (types, id) = text
                .trim_matches('"')
                .split_once('=')
                .unwrap_or((text.trim_matches('"'), "-1"));
            let types = types.replace("::", ".").replacen(':', ", ", 1);
            let items = self.parse_own(
                "-conformance",
                &format!("static_assert(__conformance<{types}>({id}));"),
            )?;
            self.tree.program.modules[0].items.extend(items);
        }
        Some(())
    }

    /// A word that ends in `*` stands for all that start as it does.
    fn is_mentioned(&self, word: &str) -> bool {
        let Some(start) = word.strip_suffix('*') else {
            return self.names.get(word).is_some();
        };
        self.tree
            .exprs
            .values()
            .any(|expr| matches!(&expr.kind, crate::syntax::ExprKind::Path(path) if self.names[path.last.name.symbol].starts_with(start)))
    }

    fn prelude(&mut self) -> Option<()> {
        let has_tuples = self.tree.exprs.values().any(|expr| {
            matches!(
                expr.kind,
                crate::syntax::ExprKind::Slang(crate::syntax::slang::Operation::Tuple(_))
            )
        });
        if has_tuples {
            self.names.intern("Tuple");
        }
        for (name, text) in PRELUDE {
            if triggers(text).any(|word| self.is_mentioned(word)) {
                let items = self.parse_own(name, text)?;
                self.tree.program.prelude.extend(items);
            }
        }
        Some(())
    }
}

/// The words that have a part of the standard library read.
pub(crate) fn triggers(text: &str) -> impl Iterator<Item = &str> {
    let headers = text.lines().map_while(|line| line.strip_prefix("// For:"));
    headers.flat_map(str::split_whitespace)
}

/// What `module` and `implementing` must agree on.
fn module_name(path: &str) -> String {
    let file = path.rsplit('/').next().unwrap_or(path);
    file.trim_end_matches(".slang")
        .replace('-', "_")
        .to_lowercase()
}

fn states_visibility(items: &[Item]) -> bool {
    items.iter().any(|item| {
        let members = match &item.kind {
            ItemKind::Struct(aggregate)
            | ItemKind::Interface(aggregate)
            | ItemKind::Extension(_, aggregate) => &aggregate.members[..],
            ItemKind::Namespace(members) => members,
            _ => &[],
        };
        [Modifier::Public, Modifier::Internal, Modifier::Private]
            .into_iter()
            .any(|modifier| item.modifiers.has(modifier))
            || states_visibility(members)
    })
}
