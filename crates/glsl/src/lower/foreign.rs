//! Pieces of SPIR-V that are newer than the grammar tables, and so state their own capabilities.

use glisten_caps::GlslExtension::*;
use glisten_grammar::Capability;
use glisten_ir::{Module, Op, Scalar};

use crate::dialect::Extensions;
use crate::tree::*;

/// A capability's number, and the extension that has it.
#[derive(Clone, Copy)]
pub(super) struct Feature(u32, &'static str);

const MICROSCALING: &str = "SPV_EXT_ocp_microscaling_types";

pub(super) const BITCAST_EXTRACT: Op = Op(4195);
pub(super) const IMAGE_GATHER: Op = Op(4545);
pub(super) const BIT_EXTRACTION: Feature = Feature(4232, MICROSCALING);
pub(super) const LINEAR_GATHER: Feature = Feature(4543, "SPV_QCOM_image_processing3");
pub(super) const PATTERN_GATHER: Feature = Feature(4544, "SPV_QCOM_image_processing3");
pub(super) const VECTOR_DECODER: Feature = Feature(5447, "SPV_NV_cooperative_matrix_decode_vector");

const TYPES: [(Scalar, Feature); 4] = [
    (Scalar::E2M3, Feature(4228, MICROSCALING)),
    (Scalar::E3M2, Feature(4228, MICROSCALING)),
    (Scalar::E2M1, Feature(4229, MICROSCALING)),
    (Scalar::UE8M0, Feature(4230, MICROSCALING)),
];

impl Feature {
    pub(super) fn declare(self, module: &mut Module) {
        let (capability, extension, header) =
            (Capability(self.0), module.names.intern(self.1), &mut module.header);
        if !header.foreign_capabilities.contains(&capability) {
            header.foreign_capabilities.push(capability);
        }
        if !header.foreign_extensions.contains(&extension) {
            header.foreign_extensions.push(extension);
        }
    }
}

pub(super) fn declare_types(program: &Program, module: &mut Module) {
    if !program.extensions_used.intersects(
        &const { Extensions::of(&[EXT_float_e2m1, EXT_float_e2m3, EXT_float_e3m2, EXT_float_ue8m0]) },
    ) {
        return;
    }
    for (scalar, feature) in TYPES {
        let mut all =
            program.vars.values().map(|var| var.ty).chain(program.exprs.values().map(|expr| expr.ty));
        if all.any(|ty| program.types.contains(ty, &|ty| program.types.component(ty) == Some(scalar))) {
            feature.declare(module);
        }
    }
}
