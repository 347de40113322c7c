//! The checks and decisions that need the whole stage: the entry point, bodies, recursion, array sizes.

use glisten_base::{Diagnostic, Span};

use crate::Options;
use crate::tree::*;

/// Links a program that was checked without errors.
pub fn link(program: &mut Program, options: &Options, diagnostics: &mut Vec<Diagnostic>) {
    let main = options.entry_function();
    let is_main = |function: &Function| program.name(function.name) == main && function.body.is_some();
    let entry = program.functions.iter().find(|(_, function)| is_main(function)).map(|(id, _)| id);
    match entry {
        Some(_) => check_calls(
            program,
            entry.into_iter().chain(program.initializer_calls.iter().map(|call| call.0)),
            diagnostics,
        ),
        None => diagnostics.push(Diagnostic::error(Span::NONE, format!("there is no function `{main}`"))),
    }
    program.entry = entry;
    size_arrays(program);
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    Open,
    Done,
}

/// Reports reachable functions that have no body or that call themselves.
fn check_calls(
    program: &Program,
    roots: impl Iterator<Item = FunctionId>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut visits = program.functions.table(Visit::Unseen);
    let roots: Vec<_> = roots.map(|id| (id, program.functions[id].span)).collect();
    let mut stack = vec![(None, roots.iter())];
    while let Some((caller, calls)) = stack.last_mut() {
        let Some(&(id, span)) = calls.next() else {
            caller.iter().for_each(|&caller| visits[caller] = Visit::Done);
            stack.pop();
            continue;
        };
        let callee = &program.functions[id];
        let name = program.name(callee.name);
        match visits[id] {
            Visit::Done => {}
            Visit::Open => diagnostics
                .push(Diagnostic::error(span, format!("`{name}` calls itself, and GLSL has no recursion"))),
            Visit::Unseen => {
                if callee.body.is_none() {
                    diagnostics.push(
                        Diagnostic::error(span, format!("`{name}` has no body"))
                            .note(callee.span, "it is declared here"),
                    );
                }
                visits[id] = Visit::Open;
                stack.push((Some(id), callee.calls.iter()));
            }
        }
    }
}

/// An array declared without a size is as long as its constant indices need.
fn size_arrays(program: &mut Program) {
    for var in program.vars.values_mut() {
        if let Some(Array { element, length: None }) = program.types.as_array(var.ty)
            && !matches!(var.qualifiers.storage, Storage::Uniform | Storage::Buffer)
        {
            var.ty = program.types.array(element, Some(program.module.u32(var.implicit_length.max(1))));
        }
    }
}
