//! The checks and decisions that need the whole stage: the entry point, bodies, recursion, array sizes.

mod earlier;
mod matching;
mod reach;
mod stages;
mod units;
mod unread;
mod variants;

use glisten_base::{Code, Diagnostic, Span};
pub use stages::check_stages;
pub use unread::drop_unread_varyings;

use crate::Options;
use crate::tree::*;

/// Links a program that was checked without errors.
pub fn link(program: &mut Program, options: &Options, diagnostics: &mut Vec<Diagnostic>) {
    units::join(program, diagnostics);
    variants::gather(program);
    let main = options.entry_function();
    let is_main =
        |function: &Function| program.name(function.name) == main && function.body.is_some();
    let entry = program
        .functions
        .iter()
        .find(|(_, function)| !options.is_library && is_main(function))
        .map(|(id, _)| id);
    if entry.is_none() && !options.is_library {
        diagnostics.push(Code::Link.error(
            program.units.last().map_or(Span::NONE, |unit| unit.end),
            format!("there is no function `{main}`"),
        ));
    }
    let mut visits = program.functions.table(Visit::Unseen);
    let roots = entry
        .into_iter()
        .chain(program.initializer_calls.iter().map(|call| call.0));
    check_calls(
        program,
        roots,
        !options.has_imports,
        &mut visits,
        diagnostics,
    );
    let others = program
        .functions
        .iter()
        .filter(|(_, function)| function.body.is_some())
        .map(|(id, _)| id);
    check_calls(
        program,
        others,
        options.keep_uncalled && !options.is_library,
        &mut visits,
        diagnostics,
    );
    program.entry = entry;
    crate::interface::finish(program, options, diagnostics);
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    Open,
    Done,
}

/// Reports the functions reached from `roots` that call themselves, or that need a body and have none.
fn check_calls(
    program: &Program,
    roots: impl Iterator<Item = FunctionId>,
    need_bodies: bool,
    visits: &mut glisten_base::SideTable<FunctionId, Visit>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let roots: Vec<_> = roots.map(|id| (id, program.functions[id].span)).collect();
    let mut stack = vec![(None, roots.iter())];
    while let Some((caller, calls)) = stack.last_mut() {
        let Some(&(id, span)) = calls.next() else {
            for &caller in caller.iter() {
                visits[caller] = Visit::Done;
            }
            stack.pop();
            continue;
        };
        let callee = &program.functions[id];
        let name = program.name(callee.name);
        match visits[id] {
            Visit::Done => {}
            Visit::Open => diagnostics.push(Code::Recursion.error(
                span,
                format!("`{name}` calls itself, and GLSL has no recursion"),
            )),
            Visit::Unseen => {
                let is_abstract = callee.qualifiers.spirv().instruction.is_some()
                    || callee.qualifiers.has(Flag::Subroutine)
                    || program.capabilities.choice_of.contains_key(&id);
                if need_bodies && callee.body.is_none() && !is_abstract {
                    diagnostics.push(
                        Code::Link
                            .error(span, format!("`{name}` has no body"))
                            .note(callee.span, "it is declared here"),
                    );
                }
                visits[id] = Visit::Open;
                stack.push((Some(id), callee.calls.iter()));
            }
        }
    }
}
