//! The front end for HLSL and Slang. Internal to glisten: not a stable API.
//!
//! [`compile`] takes a file to IR, and [`list`] to preprocessed text. The crate knows no version of SPIR-V and no
//! other front end.
//!
//! The parser makes a syntax tree that holds no types. The checker declares everything in it, and then visits the body
//! of each function, checking it and writing its IR in one walk. A template is instantiated by visiting its syntax
//! again in a scope that binds its parameters, so the IR sees no generics. Constant expressions are those that the
//! IR's folder reduces on the way. Layouts, bindings and locations are those of DXC. The header of `check/slang` says how Slang differs.

mod bindings;
mod check;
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
use glisten_base::{Code, Diagnostic, FileId, Interner, Sources, has_errors};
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
}

/// The module of a file, unless an error was reported.
pub fn compile(session: &mut Session, file: FileId) -> Option<Module> {
    let runner = session.runner;
    let mut names = Interner::default();
    let tree = runner.time("parse", || read(session, &mut names, file))?;
    let mut module = runner.time("lower", || lower(session, &tree, &names));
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
    parse::parse(&unit, names)
        .map_err(|error| session.diagnostics.push(*error))
        .ok()
}

/// A value of one interface may hold one of another, so each walk may find that more need room.
const MOST_WALKS: usize = 16;

fn lower(session: &mut Session, tree: &syntax::Tree, names: &Interner) -> Module {
    // Slang's layouts are strict unless a flag chooses others.
    let mut options = session.options.clone();
    if options.slang.is_some() && options.packing == Packing::Relaxed {
        options.packing = Packing::OpenGl;
    }
    options.raw_matrices_are_row_major |= options.slang.is_some() && options.is_row_major;
    let mut capacities = check::Capacities::default();
    for walk in 1.. {
        let mut module = Module {
            names: names.clone(),
            ..Module::default()
        };
        let mut outcome = check::check(tree, names, &options, &mut module, &mut capacities);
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
                if modules::is_in_prelude(func.span, session.sources) {
                    glisten_ir::marks::remove_marks(func, |_| true);
                }
            }
            glisten_ir::marks::mark_calls(&mut module);
        }
        return module;
    }
    unreachable!("the last walk returns")
}

/// The stage that the entry point's attributes tell, if the file can be parsed. Its errors are left for the compile.
pub fn stated_stage(session: &mut Session, file: FileId) -> Option<glisten_caps::Stage> {
    let mut names = Interner::default();
    let tree = read(session, &mut names, file)?;
    let mut functions: Vec<&syntax::Function> = Vec::new();
    for declaration in &tree.declarations {
        if let syntax::Declaration::Function(function) = declaration {
            functions.push(function);
        }
    }
    for item in tree
        .program
        .modules
        .first()
        .into_iter()
        .flat_map(|module| &module.items)
    {
        if let syntax::slang::ItemKind::Function(function, _) = &item.kind {
            functions.push(function);
        }
    }
    // Slang's entry points may have any name.
    let wanted = session.options.entry.as_deref().or(session
        .options
        .slang
        .is_none()
        .then_some("main"));
    functions.retain(|function| {
        wanted.is_none_or(|wanted| &names[function.path.last.name.symbol] == wanted)
    });
    functions
        .into_iter()
        .find_map(|function| interface::stated_stage(function, &tree, &names))
}

/// A problem has been reported, so whatever depends on the construct is given up in silence.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Checked<T> = Result<T, Reported>;
