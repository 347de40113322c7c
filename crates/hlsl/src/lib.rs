//! The HLSL front end. Internal to glisten: not a stable API.
//!
//! [`compile`] takes a file to IR, and [`list`] to preprocessed text. The crate knows no version of SPIR-V and no
//! other front end.
//!
//! The parser makes a syntax tree that holds no types. The checker declares everything in it, and then visits the body
//! of each function, checking it and writing its IR in one walk. A template is instantiated by visiting its syntax
//! again in a scope that binds its parameters, so the IR sees no generics. Constant expressions are those that the
//! IR's folder reduces on the way. Layouts, bindings and locations are those of DXC.

mod bindings;
mod check;
mod interface;
mod intrinsics;
mod layout;
mod legalize;
mod options;
mod parse;
mod predeclared;
mod preprocess;
mod scope;
mod syntax;
mod types;

use glisten_base::{Diagnostic, FileId, Interner, Sources, has_errors};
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
    let tree = runner.time("parse", || {
        let unit = preprocess::preprocess(session, &mut names, file)?;
        let parsed = parse::parse(&unit, &mut names);
        parsed
            .map_err(|error| session.diagnostics.push(*error))
            .ok()
    })?;
    let mut module = Module {
        names: names.clone(),
        ..Module::default()
    };
    let found = runner.time("lower", || {
        check::check(&tree, &names, session.options, &mut module)
    });
    session.diagnostics.extend(found);
    if has_errors(session.diagnostics) {
        return None;
    }
    runner.inspect("lower", &module);
    match legalize::legalize(&mut module, runner) {
        Ok(()) => Some(module),
        Err(error) => {
            session.diagnostics.push(error);
            None
        }
    }
}

/// The stage that the entry point's attributes tell, if the file can be parsed. Its errors are left for the compile.
pub fn stated_stage(session: &mut Session, file: FileId) -> Option<glisten_caps::Stage> {
    let mut names = Interner::default();
    let unit = preprocess::preprocess(session, &mut names, file)?;
    let tree = parse::parse(&unit, &mut names).ok()?;
    let entry = names.get(session.options.entry.as_deref().unwrap_or("main"))?;
    tree.declarations
        .iter()
        .find_map(|declaration| match declaration {
            syntax::Declaration::Function(function) if function.path.last.name.symbol == entry => {
                interface::stated_stage(function, &tree, &names)
            }
            _ => None,
        })
}

/// A problem has been reported, so whatever depends on the construct is given up in silence.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Checked<T> = Result<T, Reported>;
