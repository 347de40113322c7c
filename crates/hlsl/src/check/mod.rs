//! Gives the syntax tree its meaning, and writes the IR.
//!
//! Declarations are visited in order. Bodies wait in a queue: first those that an entry point reaches, under the rules
//! of its stage, and then the rest, which are checked and dropped. An expression yields a [`Term`], which is a value or
//! a place with its type. An error gives up the statement or declaration that holds it, and a name whose declaration
//! was given up draws no further message.

mod access;
mod attributes;
mod bodies;
mod call;
mod convert;
mod declaration;
mod expression;
mod function;
mod generic_types;
mod globals;
mod initializer;
mod lookup;
mod marks;
mod operators;
mod overload;
mod record;
mod resources;
mod slang;
mod statement;
mod structs;
mod template;
mod term;
mod type_syntax;
mod values;

pub(crate) use convert::Cast;
pub(crate) use function::{Direction, Passing};
use glisten_base::{Arena, Code, Diagnostic, HashSet, Interner, Sources, Span, Symbol};
use glisten_caps::Stage;
use glisten_grammar::SourceLanguage;
use glisten_index::Index;
use glisten_ir::{self as ir, Builder, Module};
pub(crate) use slang::{Capacities, DeclId, NodeId};
pub use slang::{is_capability, platform_atoms};
pub(crate) use term::{Form, Term, Texel};

use crate::interface::Interface;
use crate::layout::Layouts;
use crate::scope::{Position, ScopeId, Scopes, VariableId};
use crate::syntax::Tree;
use crate::types::{Ty, Types};
use crate::{Checked, Options, Places, Reported};

/// What a walk over a program has found.
pub(crate) struct Outcome {
    pub diagnostics: Vec<Diagnostic>,
    /// Where a value was too large for its interface. The walk must be made again, with the capacities that it has left.
    pub outgrown: Option<Span>,
}

/// Where a walk leaves what an editor asks about.
pub(crate) struct Editor<'e> {
    pub index: &'e mut Index,
    pub places: &'e mut Places,
    pub sources: &'e Sources,
}

pub(crate) fn check<'a>(
    tree: &'a Tree,
    names: &'a Interner,
    options: &'a Options,
    module: &'a mut Module,
    capacities: &mut Capacities,
    editor: Option<Editor>,
) -> Outcome {
    let version = u32::from(options.model.major) * 100 + u32::from(options.model.minor) * 10;
    module.header.language = Some(if options.slang.is_some() {
        (SourceLanguage::Slang, 1)
    } else {
        (SourceLanguage::HLSL, version)
    });
    let mut scopes = Scopes::default();
    let root = scopes.open(None);
    let mut checker = Checker {
        tree,
        names,
        options,
        b: Builder::new(module, ir::Function::default()),
        messages: Messages::default(),
        types: Types::default(),
        layouts: Layouts::default(),
        scopes,
        root,
        variables: Arena::default(),
        functions: Default::default(),
        templates: Default::default(),
        globals: Default::default(),
        resources: Default::default(),
        interface: Interface::default(),
        at: Context {
            scope: root,
            horizon: 0,
            instantiation: None,
        },
        frame: Default::default(),
        statics: Vec::new(),
        reach: Reach::Unreached,
        slang: Default::default(),
        record: editor.is_some().then(Default::default),
    };
    checker.layouts.offsets = editor.is_some().then(Vec::new);
    checker.slang.existentials.capacities = std::mem::take(capacities);
    checker.layouts.follows_slang = checker.is_slang();
    let entries = if checker.is_slang() {
        checker.check_slang()
    } else {
        checker.namespace_members(&tree.declarations);
        checker.finish_loose_uniforms();
        let entries = checker.lower_entry_points();
        checker.check_unreached_functions();
        entries
    };
    let entries = checker.accounted_for(entries, Span::NONE);
    if entries.is_ok() && !checker.messages.has_errors {
        checker.bind_resources();
        checker.forbid_contraction();
        checker.mark_statics();
    }
    let outcome = Outcome {
        diagnostics: std::mem::take(&mut checker.messages.list),
        outgrown: checker.slang.existentials.outgrown,
    };
    if let Some(editor) = editor {
        *editor.places = checker.fill_index(editor.index, editor.sources);
    }
    *capacities = checker.slang.existentials.capacities;
    outcome
}

pub(crate) struct Checker<'a> {
    pub tree: &'a Tree,
    pub names: &'a Interner,
    pub options: &'a Options,
    /// At the end of the code of the function that is being checked.
    pub b: Builder<'a>,
    pub messages: Messages,
    pub types: Types<'a>,
    pub layouts: Layouts,
    pub scopes: Scopes,
    pub root: ScopeId,
    /// What each use of a variable or a constant yields.
    pub variables: Arena<VariableId, Term>,
    pub functions: function::Functions<'a>,
    pub templates: template::Templates<'a>,
    pub globals: globals::Globals<'a>,
    pub resources: resources::Resources,
    pub interface: Interface,
    pub at: Context,
    pub frame: function::Frame,
    /// Those that are to be marked.
    statics: Vec<(crate::syntax::Name, ir::Value)>,
    pub reach: Reach,
    pub slang: slang::Slang<'a>,
    pub record: Option<Box<record::Record<'a>>>,
}

/// From where names are seen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context {
    pub scope: ScopeId,
    /// What is declared after this is hidden.
    pub horizon: Position,
    pub instantiation: Option<template::InstantiationId>,
}

/// What calls the code that is being checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Entry(Stage),
    Export,
    Unreached,
}

#[derive(Default)]
pub(crate) struct Messages {
    list: Vec<Diagnostic>,
    /// A body may be visited several times, but says each thing once.
    seen: HashSet<(Span, Code)>,
    pub has_errors: bool,
    /// An error only rules out a template.
    is_muted: bool,
    muted_errors: u32,
}

impl<'a> Checker<'a> {
    pub fn report(&mut self, mut diagnostic: Diagnostic) -> Reported {
        self.messages.muted_errors += u32::from(self.messages.is_muted);
        if !self.messages.is_muted
            && self
                .messages
                .seen
                .insert((diagnostic.span, diagnostic.code))
        {
            diagnostic.notes.extend(self.instantiation_notes());
            self.messages.has_errors |= diagnostic.severity > glisten_base::Severity::Warning;
            self.messages.list.push(diagnostic);
        }
        Reported
    }

    pub fn fail<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(code.error(span, message)))
    }

    /// Gives up on something that may be right, but that glisten or Vulkan lacks.
    pub fn refuse<T>(&mut self, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Code::Unsupported.refusal(span, message)))
    }

    pub fn text(&self, symbol: Symbol) -> &'a str {
        &self.names[symbol]
    }

    pub fn spell(&self, ty: Ty) -> String {
        self.types.spell(ty, &self.b.module.names)
    }

    pub fn lower(&mut self, ty: Ty) -> ir::Type {
        self.types.lower(self.b.module, ty)
    }

    pub fn within<T>(&mut self, context: Context, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.at, context);
        let result = check(self);
        self.at = outer;
        result
    }

    pub fn in_scope<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.at.scope, scope);
        let result = check(self);
        self.at.scope = outer;
        result
    }

    fn muted<T>(&mut self, is_muted: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.messages.is_muted, is_muted);
        let result = check(self);
        self.messages.is_muted = outer;
        result
    }

    /// Checks something for its type or its constant value, and drops its code.
    pub fn without_code<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let region = self.b.move_to(None);
        let span = self.b.span;
        let result = check(self);
        self.b.move_to(region);
        self.b.span = span;
        result
    }

    pub fn stage(&self) -> Option<Stage> {
        if let Reach::Entry(stage) = self.reach {
            Some(stage)
        } else {
            None
        }
    }

    /// Fails if an entry point of another stage reaches the code.
    pub fn require_stage(&mut self, stages: &[Stage], what: &str, span: Span) -> Checked<()> {
        match self.stage() {
            Some(stage) if !stages.contains(&stage) => {
                let message = format!(
                    "{what} cannot be used in a {} shader",
                    crate::options::stage_name(stage)
                );
                self.fail(Code::Unavailable, span, message)
            }
            _ => Ok(()),
        }
    }
}
