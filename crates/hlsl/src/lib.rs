//! The front end for HLSL and Slang. Internal to glisten: not a stable API.
//!
//! [`compile`] takes a file to IR, [`draft`] does so for an editor, and [`list`] takes it to preprocessed text. The crate
//! knows no version of SPIR-V and no other front end.
//!
//! The parser makes a syntax tree that holds no types. The checker declares everything in it, and then visits the body
//! of each function, checking it and writing its IR in one walk. A template is instantiated by visiting its syntax
//! again in a scope that binds its parameters, so the IR sees no generics. Constant expressions are those that the
//! IR's folder reduces on the way. Layouts, bindings and locations are those of DXC. The header of `check/slang`
//! says how Slang differs.

mod bindings;
mod check;
mod editing;
mod entries;
mod interface;
mod intrinsics;
mod layout;
mod legalize;
mod modules;
mod options;
mod parse;
mod predeclared;
mod preprocess;
mod scope;
mod syntax;
mod types;

pub use check::{is_capability, platform_atoms};
pub use editing::Places;
pub use entries::stated_entries;
use glisten_base::{Code, Diagnostic, FileId, Interner, Sources, has_errors};
use glisten_index::Index;
use glisten_ir::Module;
use glisten_ir::passes::Runner;
use glisten_preprocess::Includer;
pub use options::*;
pub use preprocess::list;

/// What a compile reads from and reports to.
pub struct Session<'a> {
    pub options: &'a Options,
    /// Names with their definitions; `None` undefines.
    pub macros: &'a [(String, Option<String>)],
    pub includer: &'a dyn Includer,
    pub runner: &'a Runner,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    /// For [`draft`]. With one, errors stop nothing that an editor needs.
    pub index: Option<&'a mut Index>,
}

/// The module of a file, unless an error was reported.
pub fn compile(session: &mut Session, file: FileId) -> Option<Module> {
    let runner = session.runner;
    let mut names = Interner::default();
    let tree = runner.time("parse", || read(session, &mut names, file))?;
    let mut options = session.options.clone();
    if options.finds_entry && options.slang.is_none() && options.entry.is_none() {
        options.entry = entries::only_of_stage(&options, &tree, &names);
    }
    let (module, _) = runner.time("lower", || lower(session, options, &tree, &names));
    finish(session, module)
}

/// The same for an editor: fills the session's index, whatever the errors. Where the options name no entry point, the
/// file's only one is taken, and a file with none or several is a library.
pub fn draft(session: &mut Session, file: FileId) -> (Option<Module>, Places) {
    let mut names = Interner::default();
    let Some(tree) = read(session, &mut names, file) else {
        return (None, Places::default());
    };
    let mut options = session.options.clone();
    if options.slang.is_none() && options.entry.is_none() && !options.is_library {
        entries::guess_entry(&mut options, &tree, &names);
    }
    let known = session.diagnostics.len();
    let (module, places) = lower(session, options, &tree, &names);
    // What the checker says of a tree that the parser has patched would mislead.
    if let Some(fault) = tree.notes.and_then(|notes| notes.fault) {
        session.diagnostics.truncate(known);
        session.diagnostics.push(fault);
    }
    (finish(session, module), places)
}

fn finish(session: &mut Session, mut module: Module) -> Option<Module> {
    let runner = session.runner;
    if has_errors(session.diagnostics) {
        return None;
    }
    runner.inspect("lower", &module);
    if session.options.slang.is_some() {
        runner.run("narrow_exits", &mut module, |module| {
            glisten_ir::passes::for_each_function(module, glisten_ir::passes::narrow_exits)
        });
    }
    match legalize::legalize(&mut module, runner) {
        Ok(()) => Some(module),
        Err(error) => {
            session.diagnostics.push(error);
            None
        }
    }
}

fn read(session: &mut Session, names: &mut Interner, file: FileId) -> Option<syntax::Tree> {
    if session.options.slang.is_some() {
        return modules::load(session, names, file);
    }
    let unit = preprocess::preprocess(session, names, file)?;
    parse::parse(&unit, names, syntax::Tree::new(session.index.is_some()))
        .map_err(|error| session.diagnostics.push(*error))
        .ok()
}

/// A value of one interface may hold one of another, so each walk may find that more need room.
const MOST_WALKS: usize = 16;

fn lower(
    session: &mut Session,
    mut options: Options,
    tree: &syntax::Tree,
    names: &Interner,
) -> (Module, Places) {
    // Slang's layouts are strict unless a flag chooses others.
    if options.slang.is_some() && options.packing == Packing::Relaxed {
        options.packing = Packing::OpenGl;
    }
    options.raw_matrices_are_row_major |= options.slang.is_some() && options.is_row_major;
    let mut capacities = check::Capacities::default();
    let mut places = Places::default();
    for walk in 1.. {
        let mut module = Module {
            names: names.clone(),
            ..Module::default()
        };
        // Later walks meet the same names.
        let index = if walk == 1 {
            session.index.as_deref_mut()
        } else {
            None
        };
        let editor = index.map(|index| check::Editor {
            index,
            places: &mut places,
            sources: session.sources,
        });
        let mut outcome = check::check(tree, names, &options, &mut module, &mut capacities, editor);
        match outcome.outgrown {
            Some(_) if has_errors(&outcome.diagnostics) => {}
            Some(_) if walk < MOST_WALKS => continue,
            Some(span) => outcome.diagnostics.push(Code::Recursion.error(
                span,
                "this type holds a value of an interface that may hold this type",
            )),
            None => {}
        }
        for diagnostic in outcome.diagnostics {
            session
                .diagnostics
                .push(modules::outside_prelude(diagnostic, session.sources));
        }
        if options.marks {
            for func in module.functions.values_mut() {
                let is_own = |span| modules::is_in_prelude(span, session.sources);
                let is_all_own = is_own(func.span);
                glisten_ir::marks::remove_marks(func, |mark| is_all_own || is_own(mark.span));
            }
            glisten_ir::marks::mark_calls(&mut module);
        }
        return (module, places);
    }
    unreachable!("the last walk returns")
}

/// A problem has been reported, so whatever depends on the construct is given up in silence.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Checked<T> = Result<T, Reported>;
