//! What each thing needs in GLSL, HLSL, MSL and WGSL.

use glisten_caps::{Need, Requirement, formula};

use super::Thing;
use crate::{Scalar, ops};

/// The ways in which the source languages can express a thing. A language that has no way lacks it.
///
/// Ways for the `spirv` target are ignored, so a row may name a portable alias.
pub fn requirement(thing: Thing) -> Requirement {
    let all = formula![glsl | hlsl | metal | wgsl];
    let formula = match thing {
        Thing::Scalar(Scalar::F64, _) => formula![float64],
        Thing::Op(op, _) | Thing::GroupOp(op, ..) => match ops::need(op) {
            Some(Need::Feature(feature)) => feature.formula(),
            _ => all,
        },
        _ => all,
    };
    formula.requirement()
}
