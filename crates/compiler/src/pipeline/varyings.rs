//! Holds a stage's inputs to the outputs of the stage before it, by Vulkan's rules of interface matching.

use glisten_base::{Code, Diagnostic, SideTable};
use glisten_caps::Stage;
use glisten_glsl::spell_numeric;
use glisten_grammar::{Decoration, ExecutionMode, StorageClass};
use glisten_ir::interface::{INTERPOLATION, Varying, varyings};
use glisten_ir::{GlobalId, Module, passes};

use super::entry;
use crate::fit::global_name;

fn used(module: &Module) -> SideTable<GlobalId, bool> {
    module.globals_used_by(module.live_functions())
}

/// Reports the inputs that are read and get no fitting value. Those that are not read, and would get none, leave the
/// reader's interface.
pub(super) fn connect(writer: &Module, reader: &mut Module) -> Vec<Diagnostic> {
    let outputs = varyings(writer, entry(writer), StorageClass::Output);
    let is_written = used(writer);
    let is_read = used(reader);
    let mut found = Vec::new();
    let mut blamed = Vec::new();
    for input in varyings(reader, entry(reader), StorageClass::Input) {
        let output = outputs.iter().find(|output| output.overlaps(&input));
        let Some(fault) = compare(writer, output, reader, &input, &is_written) else {
            continue;
        };
        if !is_read[input.global] {
            if fault.severity != glisten_base::Severity::Warning {
                unlist(reader, input.global);
            }
        } else if !blamed.contains(&(input.global, fault.severity)) {
            blamed.push((input.global, fault.severity));
            found.push(fault);
        }
    }
    found
}

fn unlist(module: &mut Module, id: GlobalId) {
    module.globals[id].kept = false;
    module.entry_points[0]
        .interface
        .retain(|&other| other != id);
}

/// An error for what Vulkan forbids, and a warning for what it allows but other APIs do not.
fn compare(
    writer: &Module,
    output: Option<&Varying>,
    reader: &Module,
    input: &Varying,
    is_written: &SideTable<GlobalId, bool>,
) -> Option<Diagnostic> {
    let code = Code::InterfaceMismatch;
    let span = reader.globals[input.global].span;
    let before = entry(writer).stage.name();
    let subject = format!(
        "{}, at location {},",
        global_name(reader, input.global),
        input.location
    );
    let Some(output) = output else {
        return Some(code.error(
            span,
            format!("{subject} is read, but the {before} stage has no output there"),
        ));
    };
    let [ours, theirs] = [input.shape, output.shape].map(spell_numeric);
    let types = format!("{subject} is a `{ours}`, but the {before} stage writes a `{theirs}`");
    let differs = |kind: Decoration| input.decorations.has(kind) != output.decorations.has(kind);
    let diagnostic =
        if input.shape.scalar != output.shape.scalar || input.shape.rows > output.shape.rows {
            code.error(span, types)
        } else if input.component != output.component {
            let [ours, theirs] = [input.component, output.component];
            code.error(
            span,
            format!(
                "{subject} starts at component {ours}, but the {before} stage's output at {theirs}"
            ),
        )
        } else if differs(Decoration::Patch) || differs(Decoration::PerPrimitiveEXT) {
            code.error(
                span,
                format!("{subject} is per patch or per primitive in only one of the two stages"),
            )
        } else if !is_written[output.global] {
            code.warning(
                span,
                format!("{subject} is read, but the {before} stage never writes it"),
            )
        } else if input.shape.rows < output.shape.rows {
            code.warning(span, types + ", which needs `maintenance4`")
        } else if entry(reader).stage == Stage::Fragment
            && input.shape.scalar.is_float()
            && INTERPOLATION.into_iter().any(differs)
        {
            code.warning(
            span,
            format!(
                "{subject} is not interpolated as the {before} stage says; this declaration decides"
            ),
        )
        } else {
            return None;
        };
    let note = format!(
        "the output {} is declared here",
        global_name(writer, output.global)
    );
    Some(diagnostic.note(writer.globals[output.global].span, note))
}

/// Takes the varyings that the reader's code does not use out of both stages.
pub(super) fn drop_unread(writer: &mut Module, reader: &mut Module) {
    let is_read = used(reader);
    let mut inputs = varyings(reader, entry(reader), StorageClass::Input);
    for input in inputs.iter().filter(|input| !is_read[input.global]) {
        unlist(reader, input.global);
    }
    inputs.retain(|input| is_read[input.global]);
    // Transform feedback reads outputs too.
    if entry(writer).modes.has(ExecutionMode::Xfb) {
        return;
    }
    let outputs = varyings(writer, entry(writer), StorageClass::Output);
    let mut is_wanted = writer.globals.table(false);
    for output in &outputs {
        is_wanted[output.global] |= inputs.iter().any(|input| input.overlaps(output));
    }
    let mut unread: Vec<GlobalId> = outputs.iter().map(|output| output.global).collect();
    unread.dedup();
    unread.retain(|&id| !is_wanted[id]);
    passes::drop_outputs(writer, &unread);
}
