//! Checks the stages of one pipeline against each other.

use std::ops::Range;

use glisten_base::{Code, Diagnostic, Span};
use glisten_caps::Stage;

use super::matching::{Comparison, Declared, Strictness};
use super::reach::reached_variables;
use crate::Options;
use crate::tree::*;

/// Takes programs that were checked without errors and are not yet linked.
pub fn check_stages(programs: &[Program], options: &Options, diagnostics: &mut Vec<Diagnostic>) {
    let mut programs: Vec<&Program> = programs.iter().collect();
    programs.sort_by_key(|program| program.dialect.stage);
    let versioned = || {
        let dialects = programs.iter().map(|program| program.dialect);
        dialects.filter(|dialect| !dialect.is_lenient())
    };
    if versioned().any(|dialect| dialect.version.is_es())
        && versioned().any(|dialect| !dialect.version.is_es())
    {
        return diagnostics.push(Code::InterfaceMismatch.error(
            Span::NONE,
            "stages in ESSL cannot be linked with stages in desktop GLSL",
        ));
    }
    for (index, &later) in programs.iter().enumerate() {
        for earlier in &programs[..index] {
            check_resources(earlier, later, diagnostics);
        }
        if index > 0
            && later.dialect.stage <= Stage::Fragment
            && programs[index - 1].dialect.stage != Stage::Task
        {
            check_inputs(programs[index - 1], later, options, diagnostics);
        }
    }
}

fn globals(program: &Program, storage: Storage) -> impl Iterator<Item = Declared<'_>> {
    let all = program.globals.iter().map(|&id| Declared {
        program,
        var: &program.vars[id],
    });
    all.filter(move |global| {
        global.qualifiers().storage == storage && !global.name().starts_with("gl_")
    })
}

fn is_namesake(a: Declared, b: Declared) -> bool {
    a.name() == b.name() && a.block().is_some() == b.block().is_some()
}

/// Uniforms and buffers of one name are one resource.
fn check_resources(left: &Program, right: &Program, diagnostics: &mut Vec<Diagnostic>) {
    let comparison = Comparison {
        left,
        right,
        strictness: Strictness::Same,
    };
    for storage in [Storage::Uniform, Storage::Buffer] {
        for later in globals(right, storage) {
            if !later.qualifiers().has(Flag::Subroutine)
                && let Some(earlier) =
                    globals(left, storage).find(|&earlier| is_namesake(earlier, later))
                && let Err(difference) = comparison.variables(earlier.var, later.var)
            {
                diagnostics.push(later.mismatch(earlier, &difference));
            }
        }
    }
}

fn check_inputs(
    left: &Program,
    right: &Program,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let comparison = Comparison {
        left,
        right,
        strictness: Strictness::Connected,
    };
    let reached = if options.inputs_need_outputs {
        reached_variables(right, options.entry_function())
    } else {
        Vec::new()
    };
    for input in globals(right, Storage::In) {
        let location = |global: Declared| global.qualifiers().layout(Layout::Location);
        let is_apart = |output: Declared| {
            location(output)
                .zip(location(input))
                .is_some_and(|(a, b)| a != b)
        };
        if let Some(output) = globals(left, Storage::Out)
            .find(|&output| is_namesake(output, input) && !is_apart(output))
        {
            let compared = comparison.variables(output.var, input.var);
            diagnostics.extend(
                compared
                    .err()
                    .map(|difference| input.mismatch(output, &difference)),
            );
        } else if let Some(span) = first_use(input, &reached)
            && !is_fed(left, input)
        {
            let message = format!(
                "the {} stage has no output for `{}`",
                left.dialect.stage.name(),
                input.name()
            );

            diagnostics.push(
                Code::InterfaceMismatch
                    .error(span, message)
                    .note(input.var.span, "the input"),
            );
        }
    }
}

/// Whether outputs of another name or form supply some of an input: by location, or by a member's name.
fn is_fed(left: &Program, input: Declared) -> bool {
    globals(left, Storage::Out).any(|output| feeds(output, input))
}

pub(super) fn feeds(output: Declared, input: Declared) -> bool {
    pieces(input).any(|(name, locations)| {
        pieces(output).any(|(other, theirs)| match (&locations, theirs) {
            (Some(ours), Some(theirs)) => ours.start < theirs.end && theirs.start < ours.end,
            _ => name == other,
        })
    })
}

/// The names of a variable and of a block's members, each with its locations if it has them.
fn pieces(global: Declared<'_>) -> impl Iterator<Item = (&str, Option<Range<u32>>)> {
    let program = global.program;
    let locations = |qualifiers: &Qualifiers, ty| {
        qualifiers
            .layout(Layout::Location)
            .map(|first| first..first.saturating_add(program.location_count(ty, false)))
    };
    let whole = (
        global.name(),
        locations(global.qualifiers(), program.per_vertex_type(global.var)),
    );
    let fields = global.block().into_iter().flat_map(|block| &block.fields);
    [whole].into_iter().chain(fields.map(move |field| {
        (
            program.name(field.name),
            locations(&field.qualifiers, field.ty),
        )
    }))
}

fn first_use(global: Declared, reached: &[(VarId, Span)]) -> Option<Span> {
    let uses = reached
        .iter()
        .filter(|(id, _)| std::ptr::eq(&global.program.vars[*id], global.var));
    uses.map(|&(_, span)| span).min_by_key(|span| span.start)
}
