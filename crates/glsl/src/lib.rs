//! The GLSL front end. Internal to glisten: not a stable API.
//!
//! [`parse`] has the text preprocessed into tokens, and then parses and checks them in one pass into a
//! [`Program`]: a flat, typed tree that nothing transforms. [`link`] joins the units of a stage, and
//! [`lower`] makes IR. The crate knows no version of SPIR-V and no target language.

mod builtins;
mod check;
mod dialect;
mod gates;
mod index;
mod interface;
mod limits;
mod link;
mod lower;
mod memory_layout;
mod numeric;
mod options;
mod preprocess;
mod spelling;
mod tree;

pub use dialect::{Profile, Version};
use glisten_base::{Diagnostic, FileId, Sources};
use glisten_caps::Stage;
pub use glisten_ir::{Numbering, ResourceClass, Shift};
pub use glisten_preprocess::{Include, IncludeKind, Includer, TokenCache};
pub use interface::unify_gathered_blocks;
pub use limits::Limits;
pub use link::{check_stages, drop_unread_varyings, link};
pub use lower::{LowerOptions, Roots, lower, lower_last};
pub use options::{Backing, Options, RelaxedVulkan, WebGl};
pub use preprocess::{Listing, list};
pub use spelling::nearest;
pub use tree::numeric_types::spell_numeric;
pub use tree::{Callable, LintPragma, Parameter, Program};

/// What every step reads from and reports to.
pub struct Session<'a> {
    pub options: &'a Options,
    pub includer: &'a dyn Includer,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

/// Parses and checks the compilation units of one stage. The result is whole only without errors.
pub fn parse(session: &mut Session, stage: Stage, units: &[FileId]) -> Program {
    let mut program = Program::new(stage, session.options);
    for &file in units {
        let index = program.index.as_mut().map(|record| &mut record.macros);
        let unit = preprocess::preprocess(session, &mut program.module.names, index, stage, file);
        program.units.push(tree::UnitFacts {
            version: unit.version,
            first_struct: program.types.structs.len(),
            end: unit
                .tokens
                .last()
                .map_or(glisten_base::Span::NONE, |token| token.span),
        });
        // What the missing text would have declared is no fault of the rest.
        let kept = if unit.is_incomplete {
            session.diagnostics.len()
        } else {
            usize::MAX
        };
        check::check_unit(session, &mut program, unit);
        session.diagnostics.truncate(kept);
    }
    program
}
