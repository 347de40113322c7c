//! Bridges the conventions in which the APIs draw differently.
//!
//! After: in HLSL, the indices of the vertex and the instance count from the draw's first, as they do in Vulkan.
//! In HLSL and WGSL, whose points are one pixel wide, no output sets their size.

use glisten_caps::Stage;
use glisten_grammar::BuiltIn;
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, refuse_with};

pub fn bridge_conventions(shader: &mut Shader) -> Legal {
    if shader.language() == Language::Hlsl && shader.support.stage == Stage::Vertex {
        count_from_first(shader)?;
    }
    if matches!(shader.language(), Language::Hlsl | Language::Wgsl) {
        drop_point_size(shader)?;
    }
    Ok(())
}

fn count_from_first(shader: &mut Shader) -> Legal {
    rewrite_all(&mut shader.module, |b, id| {
        let inst = b.func.insts[id].clone();
        let (Op::Load, Some(Value::Global(variable))) = (inst.op, inst.values().next()) else {
            return Ok(Edit::Keep);
        };
        let base = match built_in(&b.module.globals[variable].decorations) {
            Some(BuiltIn::VertexIndex | BuiltIn::VertexId) => BuiltIn::BaseVertex,
            Some(BuiltIn::InstanceIndex) => BuiltIn::BaseInstance,
            _ => return Ok(Edit::Keep),
        };
        let base = built_in_input(b.module, base, inst.ty);
        let parts = [variable, base].map(|input| b.load(Value::Global(input)));
        Ok(Edit::Replace(b.op(Op::IAdd, inst.ty, &parts)))
    })
}

fn drop_point_size(shader: &mut Shader) -> Legal {
    if shader.used_built_in(BuiltIn::PointSize).is_none() {
        return Ok(());
    }
    let one = Value::Const(shader.module.number(Number::float(Scalar::F32, 1.0)));
    rewrite_all(&mut shader.module, |b, id| {
        let inst = &b.func.insts[id];
        let is_size = |value: Value| match b.func.root_pointer(value) {
            Value::Global(id) => {
                built_in(&b.module.globals[id].decorations) == Some(BuiltIn::PointSize)
            }
            _ => false,
        };
        if inst.op == Op::AccessChain || !inst.values().any(is_size) {
            return Ok(Edit::Keep);
        }
        match inst.op {
            Op::Load if inst.ty == Type::F32 => Ok(Edit::Replace(one)),
            Op::Store if inst.value(1) == one => Ok(Edit::Remove),
            _ => refuse_with(
                inst.span,
                "a `gl_PointSize` other than 1",
                "draw each point as an instanced quad",
            ),
        }
    })
}
