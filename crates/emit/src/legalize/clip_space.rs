//! Converts the depth of a vertex shader's position between OpenGL's range and the other APIs'.
//!
//! After: if that was asked for, it is done before each return from the entry point.

use glisten_grammar::BuiltIn;
use glisten_ir::*;

use crate::DepthRange;
use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn convert_depth(shader: &mut Shader) -> Legal {
    let Some((range, position)) = shader.depth.zip(shader.used_built_in(BuiltIn::Position)) else {
        return Ok(());
    };
    let entry = shader.entry().function;
    build(&mut shader.module, entry, |b| {
        before_returns(b, |b, _| {
            let [z_pointer, w_pointer] =
                [2, 3].map(|index| b.part_pointer(Value::Global(position), index));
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
        });
    });
    Ok(())
}
