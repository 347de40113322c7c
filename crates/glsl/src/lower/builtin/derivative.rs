//! Derivatives and interpolation, which Vulkan has for 32-bit floats alone.

use glisten_caps::{GlslExtension, Stages};

use super::*;

pub fn derivative(this: &mut Lowering, call: &Call) -> Option<Value> {
    let program = this.program;
    // `GL_NV_compute_shader_derivatives` defines them as zero in a workgroup that is not grouped.
    let is_ungrouped = Stages::WORKGROUP.contains(program.stage())
        && program
            .extensions_used
            .contains(GlslExtension::NV_compute_shader_derivatives)
        && !program.has_derivatives();
    if is_ungrouped {
        return zero(this, call);
    }
    let floats = this.retyped(call.result, Scalar::F32);
    let value = this.convert_to(call.values[0], floats);
    let slope = this.b.op(call.op, floats, &[value]);
    Some(this.convert_to(slope, call.result))
}

pub fn interpolate(this: &mut Lowering, call: &Call) -> Option<Value> {
    match call.result.component()? {
        // An input of this type is flat, and so has one value everywhere.
        Scalar::F64 => return Some(this.b.load(call.values[0])),
        // The instruction reads the input itself, so there is nothing to widen.
        Scalar::F16 => {
            let name = this.b.module.names.intern("SPV_AMD_gpu_shader_half_float");
            this.remark(glisten_ir::Remark::DeclaresForeign(name));
        }
        _ => {}
    }
    Some(this.b.op(call.op, call.result, call.values))
}
