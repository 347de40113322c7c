//! Finds the qualifiers whose promise a language cannot keep.
//!
//! After: the profile has `precise` if the shader uses it, or else that is a loss. So is `coherent` where the
//! language cannot say it.

use glisten_base::Span;
use glisten_caps::formula;
use glisten_grammar::{Decoration, MemoryAccess, Scope, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::{live_instructions, path};
use crate::shader::Shader;
use crate::support::{Legal, Loss};

pub fn check_promises(shader: &mut Shader) -> Legal {
    let uses = Uses::of(&shader.module);
    let support = &mut shader.support;
    match (uses.precise, support.language) {
        (Some(span), Language::Glsl) => support.require(
            formula![glsl_400 | essl_320 | (GL EXT_gpu_shader5) & essl_310],
            span,
            "`precise`",
        )?,
        (Some(span), Language::Wgsl) => support.losses.push(Loss {
            what: "`precise`".into(),
            span,
            advice: "WGSL may always reorder and fuse arithmetic; remove the qualifier if the result can bear that",
            changes_results: true,
        }),
        _ => {}
    }
    let lost =
        support
            .language
            .pick([None, uses.coherent_by_address, uses.coherent, uses.coherent]);
    if let Some(span) = lost {
        // Without an atomic for the signal and a fence for the data, workgroups cannot hand each other anything.
        let hands_over = uses.has_buffer_atomic && uses.has_device_fence && uses.writes_coherent;
        support.losses.push(Loss {
            what: "`coherent`".into(),
            span,
            advice: "after a barrier, a workgroup sees its own writes; what another workgroup must see takes an \
                     atomic or a second dispatch",
            changes_results: hands_over && uses.reads_coherent,
        });
    }
    Ok(())
}

#[derive(Default)]
struct Uses {
    /// The first operation that is `precise`.
    precise: Option<Span>,
    /// The first access to coherent memory that is not atomic.
    coherent: Option<Span>,
    /// The first such through a buffer reference.
    coherent_by_address: Option<Span>,
    reads_coherent: bool,
    writes_coherent: bool,
    has_buffer_atomic: bool,
    has_device_fence: bool,
}

impl Uses {
    fn of(module: &Module) -> Uses {
        let mut uses = Uses::default();
        for (func, inst) in live_instructions(module) {
            uses.add(module, func, inst);
        }
        uses
    }

    fn add(&mut self, module: &Module, func: &Function, inst: &Inst) {
        if inst.flags.has(Flags::NO_CONTRACTION)
            && inst.ty.component().is_some_and(Scalar::is_float)
        {
            self.precise.get_or_insert(inst.span);
        }
        let is_device = |at: usize| {
            let scope = module.as_u32(inst.value(at)).map(Scope);
            matches!(scope, Some(Scope::Device | Scope::QueueFamily))
        };
        match inst.op {
            Op::MemoryBarrier => self.has_device_fence |= is_device(0),
            Op::ControlBarrier => self.has_device_fence |= is_device(1),
            Op::Load | Op::Store | Op::ImageRead | Op::ImageWrite
                if is_coherent(module, func, inst) =>
            {
                self.coherent.get_or_insert(inst.span);
                let pointer = module.types.as_pointer(module.type_of(func, inst.value(0)));
                if matches!(pointer, Some((StorageClass::PhysicalStorageBuffer, _))) {
                    self.coherent_by_address.get_or_insert(inst.span);
                }
                self.reads_coherent |= matches!(inst.op, Op::Load | Op::ImageRead);
                self.writes_coherent |= matches!(inst.op, Op::Store | Op::ImageWrite);
            }
            op if ops::is_atomic(op) => {
                let pointer = module.types.as_pointer(module.type_of(func, inst.value(0)));
                self.has_buffer_atomic |= !matches!(pointer, Some((StorageClass::Workgroup, _)));
                let has_order = module.as_u32(inst.value(2)) != Some(0);
                self.has_device_fence |= is_device(1) && has_order;
            }
            _ => {}
        }
    }
}

/// Whether a load or store is of a buffer or image that is coherent.
fn is_coherent(module: &Module, func: &Function, access: &Inst) -> bool {
    let is_texel = matches!(access.op, Op::ImageRead | Op::ImageWrite);
    let pointer = match func.defined_by(access.value(0), Op::Load) {
        Some(handle) if is_texel => handle.value(0),
        _ => access.value(0),
    };
    let root = path(func, pointer).0;
    let (variable, held) = match (root, module.types.as_pointer(module.type_of(func, root))) {
        (Value::Global(id), _)
            if is_texel || module.effective_class(id) == StorageClass::StorageBuffer =>
        {
            (Some(&module.globals[id]), module.element_type(id))
        }
        (_, Some((StorageClass::PhysicalStorageBuffer, held))) => (None, held),
        _ => return false,
    };
    // The Vulkan memory model says at each access what the others say of the variable.
    let publishes = MemoryAccess::MakePointerAvailable.0
        | MemoryAccess::MakePointerVisible.0
        | MemoryAccess::NonPrivatePointer.0;
    if !is_texel
        && access
            .literals()
            .next()
            .is_some_and(|mask| mask & publishes != 0)
    {
        return true;
    }
    let says_so = |of: &Decorations| of.has(Decoration::Coherent) || of.has(Decoration::Volatile);
    let block = module.types.as_struct(held);
    variable.is_some_and(|global| says_so(&global.decorations))
        || block.is_some_and(|block| {
            block
                .members
                .iter()
                .any(|member| says_so(&member.decorations))
        })
}
