//! Converts the depth of a position between OpenGL's range and the other APIs'.
//!
//! After: if that was asked for, it is done wherever a vertex is handed on.

use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, StorageClass};
use glisten_ir::*;

use crate::DepthRange;
use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, refuse};

pub fn convert_depth(shader: &mut Shader) -> Legal {
    let Some(range) = shader.depth else {
        return Ok(());
    };
    let is_position = |&id: &GlobalId| {
        let global = &shader.module.globals[id];
        global.class == StorageClass::Output
            && built_in(&global.decorations) == Some(BuiltIn::Position)
    };
    let Some(position) = shader.used_globals().into_iter().find(is_position) else {
        return Ok(());
    };
    let entry = shader.entry().function;
    let module = &mut shader.module;
    match shader.support.stage {
        Stage::Vertex | Stage::TessEvaluation => {
            build(module, entry, |b| {
                before_returns(b, |b, _| convert(b, position, range))
            });
            Ok(())
        }
        Stage::Geometry => rewrite_all(module, |b, id| {
            if matches!(b.func.insts[id].op, Op::EmitVertex | Op::EmitStreamVertex) {
                convert(b, position, range);
            }
            Ok(Edit::Keep)
        }),
        Stage::Mesh => refuse(
            module.globals[position].span,
            "another range of depth in a mesh shader",
        ),
        _ => Ok(()),
    }
}

fn convert(b: &mut Builder, position: GlobalId, range: DepthRange) {
    let [z_pointer, w_pointer] = [2, 3].map(|index| b.part_pointer(Value::Global(position), index));
    let [z, w] = [z_pointer, w_pointer].map(|pointer| b.load(pointer));
    let [half, two] =
        [0.5, 2.0].map(|value| b.module.number(Number::float(Scalar::F32, value)).into());
    let depth = match range {
        DepthRange::ZeroToOne => {
            let sum = b.op(Op::FAdd, Type::F32, &[z, w]);
            b.op(Op::FMul, Type::F32, &[sum, half])
        }
        DepthRange::MinusOneToOne => {
            let doubled = b.op(Op::FMul, Type::F32, &[z, two]);
            b.op(Op::FSub, Type::F32, &[doubled, w])
        }
    };
    b.store(z_pointer, depth);
}
