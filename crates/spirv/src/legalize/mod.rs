//! Gives a module the forms of one version of SPIR-V.
//!
//! Before: valid IR as a front end makes it, which says what the program means in the newest form that
//! has one: buffers are in the class `StorageBuffer`, layouts are changed by `CopyLogical`, every hint is
//! there, and `discard` is [`ops::DISCARD`].
//! After: valid IR without what the version lacks or forbids, as far as another spelling exists. What
//! has none is left for [`check_version`] and for the capability check to report.

mod buffers;
mod copies;
mod discard;
mod floors;

use glisten_base::Diagnostic;
use glisten_grammar::{BuiltIn, Decoration, ImageOperands, Kind, LoopControl};
use glisten_ir::*;

pub use buffers::use_storage_buffers;
pub use floors::check_version;

#[derive(Clone, Copy, Debug)]
pub struct Forms {
    /// The minor version.
    pub version: u8,
    /// `discard` ends the invocation even where it could demote it.
    pub discard_terminates: bool,
}

pub fn legalize(module: &mut Module, forms: Forms) -> Result<(), Diagnostic> {
    let version = forms.version;
    if version < 3 {
        buffers::use_buffer_blocks(module);
    }
    if version >= 6 {
        buffers::drop_texel_buffer_samplers(module);
        make_helper_invocation_volatile(module);
    }
    let mut outcome = Ok(());
    for id in module.functions.ids() {
        let mut has_copies = false;
        let mut has_discards = false;
        for inst in module.functions[id].insts.values_mut() {
            match inst.op {
                Op::CopyLogical => has_copies = true,
                ops::DISCARD => has_discards = true,
                _ if version < 6 => drop_nontemporal_hint(inst),
                _ => {}
            }
        }
        if has_copies && version < 4 {
            let copied = module.with_function(id, copies::copy_by_parts);
            outcome = outcome.and(copied);
        }
        if has_discards {
            discard::replace(&mut module.functions[id], forms);
        }
        for construct in module.functions[id].constructs.values_mut() {
            if matches!(construct.kind, ConstructKind::Loop) && !construct.control.is_empty() {
                construct.control = loop_hints_within(&construct.control, version);
            }
        }
    }
    outcome
}

/// An invocation can become a helper by demotion, which SPIR-V 1.6 has in its core.
fn make_helper_invocation_volatile(module: &mut Module) {
    if module.header.memory_model.is_some() {
        return;
    }
    for global in module.globals.values_mut() {
        if global.decorations.literal(Decoration::BuiltIn) == Some(BuiltIn::HelperInvocation.0) {
            global.decorations.add(Decoration::Volatile, &[]);
        }
    }
}

fn drop_nontemporal_hint(inst: &mut Inst) {
    let is_access = (Op::ImageSampleImplicitLod..=Op::ImageWrite).contains(&inst.op)
        || (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseRead).contains(&inst.op);
    if !is_access
        || inst.op.info().is_none_or(|info| {
            info.inputs()
                .iter()
                .all(|input| input.0 != Kind::ImageOperands)
        })
    {
        return;
    }
    let Some(at) = inst.args.iter().position(|arg| arg.as_literal().is_some()) else {
        return;
    };
    match inst.literal(at) & !ImageOperands::Nontemporal.0 {
        0 => inst.args.truncate(at),
        mask => inst.args[at] = Operand::Literal(mask),
    }
}

/// A loop's control mask and its parameters, without the hints that came after `version`.
fn loop_hints_within(control: &[u32], version: u8) -> SmallVec<[u32; 2]> {
    let mut parameters = control[1..].iter().copied();
    let mut kept: SmallVec<[u32; 2]> = smallvec![0];
    for bit in glisten_base::set_bits(control[0].into()) {
        let Some(row) = LoopControl(1 << bit).info() else {
            continue;
        };
        let values: SmallVec<[u32; 2]> = parameters.by_ref().take(row.parameters.len()).collect();
        if row.availability.since <= Some(version) {
            kept[0] |= 1 << bit;
            kept.extend(values);
        }
    }
    kept
}
