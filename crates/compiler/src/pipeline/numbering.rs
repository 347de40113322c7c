//! HLSL and Slang get bindings and locations automatically, for one stage at a time. This finds where the numbers
//! of two stages then mean different things.

use glisten_base::{Code, Diagnostic, Sources};
use glisten_grammar::{Decoration, SourceLanguage};
use glisten_ir::{GlobalId, Module};

use super::span_of;

fn is_hlsl_or_slang(module: &Module) -> bool {
    matches!(
        module.header.language,
        Some((SourceLanguage::HLSL | SourceLanguage::Slang, _))
    )
}

/// Resources of one file on one binding, of which each stage knows only its own.
pub(super) fn shared_bindings(modules: &[Module], sources: &Sources) -> Vec<Diagnostic> {
    let file_of = |module| sources.locate(span_of(module)).map(|place| place.name);
    let mut found = Vec::new();
    for (index, later) in modules.iter().enumerate() {
        for earlier in &modules[..index] {
            if !is_hlsl_or_slang(later)
                || file_of(later).is_none()
                || file_of(later) != file_of(earlier)
            {
                continue;
            }
            let others = own_resources(earlier, later, sources);
            for (id, slot) in own_resources(later, earlier, sources) {
                if let Some(&(other, _)) = others.iter().find(|other| other.1 == slot) {
                    let message = format!(
                        "`{}` and another stage's `{}` would both have binding {} of set {}; give each a binding of its own",
                        later.global_name(id),
                        earlier.global_name(other),
                        slot.1,
                        slot.0
                    );
                    found.push(Code::Link.error(later.globals[id].span, message));
                }
            }
        }
    }
    found
}

/// Those of a module that the other does not declare, with their sets and bindings.
fn own_resources(
    module: &Module,
    other: &Module,
    sources: &Sources,
) -> Vec<(GlobalId, (u32, u32))> {
    let identity = |module: &Module, id: GlobalId| {
        let place = sources.locate(module.globals[id].span);
        let place = place.map(|place| (place.line, place.column));
        (module.global_name(id).to_string(), place)
    };
    let known: glisten_base::HashSet<_> =
        other.globals.ids().map(|id| identity(other, id)).collect();
    let mut own = Vec::new();
    for (id, global) in module.globals.iter() {
        if let Some(slot) = global.set_and_binding()
            && !known.contains(&identity(module, id))
        {
            own.push((id, slot));
        }
    }
    own
}

/// Inputs whose semantic the stage before writes at another location.
pub(super) fn crossed_semantics(writer: &Module, reader: &Module) -> Vec<Diagnostic> {
    let outputs = semantics(writer, "out.var.");
    let mut found = Vec::new();
    for (id, semantic, location) in semantics(reader, "in.var.") {
        let is_same = |output: &&(GlobalId, &str, u32)| output.1.eq_ignore_ascii_case(semantic);
        if let Some(&(_, _, written)) = outputs.iter().find(is_same)
            && written != location
        {
            let message = format!(
                "`{semantic}` is read at location {location}, but the stage before writes it at {written}; \
                 declare the same members in the same order in both, or use [[vk::location]]"
            );
            found.push(Code::Link.error(reader.globals[id].span, message));
        }
    }
    found
}

/// With their locations. HLSL's variables are named after their semantics, as DXC's are.
fn semantics<'a>(module: &'a Module, prefix: &str) -> Vec<(GlobalId, &'a str, u32)> {
    let mut found = Vec::new();
    for (id, global) in module.globals.iter() {
        if let Some(semantic) = module.global_name(id).strip_prefix(prefix)
            && let Some(location) = global.decorations.literal(Decoration::Location)
        {
            found.push((id, semantic, location));
        }
    }
    found
}
