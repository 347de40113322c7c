//! What each feature use needs in SPIR-V.
//!
//! Ops and enumerants state their needs in the grammar. The rules here are those that depend on a type,
//! a storage class or the stage, from the SPIR-V and Vulkan specifications.

use glisten_caps::{Atom, Feature, Need, Stage};
use glisten_grammar::{
    Availability, BuiltIn, Capability as Cap, Decoration, Dim, ExecutionMode, Extension,
    GroupOperation, ImageFormat, ImageOperands, Kind, StorageClass,
};

use super::{FeatureUse, Usage};
use glisten_ir::{Descriptor, Image, Op, Scalar, ops};

/// Calls `add` with each need of a feature use. Together they are what a module must declare for it.
#[inline]
pub fn needs(used: FeatureUse, stage: Stage, add: &mut dyn FnMut(Need)) {
    let mut out = Needs(add);
    match used {
        FeatureUse::Op(Op::FDot2MixAcc32VALVE, Some(Scalar::F16)) => {
            out.capability(Cap::DotProductFloat16AccFloat32VALVE)
        }
        FeatureUse::Op(Op::FDot2MixAcc32VALVE, Some(Scalar::BF16)) => {
            out.capability(Cap::DotProductBFloat16AccVALVE)
        }
        FeatureUse::Op(op, _) | FeatureUse::Type(op) => out.op(op),
        FeatureUse::Model(model) => out.enumerant(Kind::ExecutionModel, model.0),
        // The grammar lists one stage's capability for modes that several stages share.
        FeatureUse::Mode(
            ExecutionMode::OutputVertices | ExecutionMode::OutputPoints | ExecutionMode::Triangles,
        ) => {}
        FeatureUse::Mode(mode) => out.enumerant(Kind::ExecutionMode, mode.0),
        FeatureUse::MemoryModel(model) => out.enumerant(Kind::MemoryModel, model.0),
        FeatureUse::Scalar(scalar, usage) => out.scalar(scalar, usage),
        FeatureUse::Image(image) => out.image(image),
        FeatureUse::Descriptors { sized: false, .. } => out.capability(Cap::RuntimeDescriptorArray),
        FeatureUse::NonUniform(kind) => {
            out.feature(Feature::non_uniform);
            if let Some(capability) = kind.and_then(non_uniform_indexing) {
                out.capability(capability);
            }
        }
        FeatureUse::BuiltIn(built_in, _) => out.built_in(built_in, stage),
        FeatureUse::Decoration(decoration) => out.enumerant(Kind::Decoration, decoration.0),
        FeatureUse::ImageOp(op, image, operands) => out.image_op(op, image, operands),
        FeatureUse::AtomicOp(op, scalar, _) => out.atomic_op(op, scalar),
        FeatureUse::GroupOp(op, operation, _) => out.group_op(op, operation),
        FeatureUse::Enumerant(kind, value) => out.enumerant(kind, value),
        FeatureUse::Variant(need) => (out.0)(need),
        _ => {}
    }
}

/// The commonest of the ops that need nothing beside their types, told without a look at the grammar.
#[inline]
pub(crate) fn is_free(op: Op) -> bool {
    const RANGES: [(Op, Op); 6] = [
        (Op::FNegate, Op::All),
        (Op::VectorExtractDynamic, Op::CompositeInsert),
        (Op::Round, Op::UnpackUnorm4x8),
        (Op::LogicalEqual, Op::BitCount),
        (Op::ConvertFToU, Op::FConvert),
        (Op::Length, Op::FindUMsb),
    ];
    RANGES
        .iter()
        .any(|&(first, last)| (first..=last).contains(&op))
        && op != Op::PackDouble2x32
}

/// The same for decorations.
#[inline]
pub(crate) fn is_free_decoration(decoration: Decoration) -> bool {
    use Decoration as D;
    matches!(
        decoration,
        D::RelaxedPrecision
            | D::RowMajor
            | D::ColMajor
            | D::MatrixStride
            | D::Flat
            | D::NonWritable
            | D::NonReadable
            | D::Location
            | D::Binding
            | D::DescriptorSet
            | D::Offset
    )
}

struct Needs<'a>(&'a mut dyn FnMut(Need));

impl Needs<'_> {
    fn capability(&mut self, capability: Cap) {
        (self.0)(Need::capability(capability));
    }

    fn feature(&mut self, feature: Feature) {
        (self.0)(Need::Feature(feature));
    }

    #[inline]
    fn op(&mut self, op: Op) {
        if let Some(need) = ops::need(op) {
            (self.0)(need);
        }
    }

    fn enumerant(&mut self, kind: Kind, word: u32) {
        for entry in kind.enumerants_in(word) {
            if let Some(need) = Need::of_entry(entry.availability) {
                (self.0)(need);
            }
        }
    }

    fn built_in(&mut self, built_in: BuiltIn, stage: Stage) {
        use Stage::*;
        const fn either(capabilities: &'static [Cap]) -> Availability {
            Availability {
                since: Some(0),
                capabilities,
                extensions: &[],
            }
        }
        static LAYER: Availability = either(&[Cap::ShaderLayer, Cap::ShaderViewportIndexLayerEXT]);
        static VIEWPORT: Availability =
            either(&[Cap::ShaderViewportIndex, Cap::ShaderViewportIndexLayerEXT]);
        match (built_in, stage) {
            (BuiltIn::Layer, Vertex | TessControl | TessEvaluation) => {
                (self.0)(Need::Grammar(&LAYER))
            }
            (BuiltIn::ViewportIndex, Vertex | TessControl | TessEvaluation) => {
                (self.0)(Need::Grammar(&VIEWPORT))
            }
            (BuiltIn::Layer | BuiltIn::PrimitiveId, Fragment) => self.capability(Cap::Geometry),
            (BuiltIn::ViewportIndex, Geometry | Fragment) => self.capability(Cap::MultiViewport),
            (BuiltIn::PointSize, Geometry) => self.capability(Cap::GeometryPointSize),
            (BuiltIn::PointSize, TessControl | TessEvaluation) => {
                self.capability(Cap::TessellationPointSize)
            }
            _ => self.enumerant(Kind::BuiltIn, built_in.0),
        }
    }

    fn scalar(&mut self, scalar: Scalar, usage: Usage) {
        let arithmetic = match scalar {
            Scalar::I64 | Scalar::U64 => return self.feature(Feature::int64),
            Scalar::F64 => return self.feature(Feature::float64),
            Scalar::I8 | Scalar::U8 => Feature::int8,
            Scalar::I16 | Scalar::U16 => Feature::int16,
            Scalar::F16 => Feature::float16,
            _ => {
                if let Some(encoding) = scalar.encoding() {
                    self.enumerant(Kind::FPEncoding, encoding.0);
                }
                return;
            }
        };
        match usage {
            Usage::Moved => {}
            Usage::Computed => self.feature(arithmetic),
            Usage::Stored(class) => match storage_capability(class, scalar.bits()) {
                Some(capability) => self.capability(capability),
                None => self.feature(arithmetic),
            },
        }
    }

    fn image(&mut self, image: Image) {
        let by_use = match image.dim {
            Dim::D1 => Some([Cap::Sampled1D, Cap::Image1D]),
            Dim::Rect => Some([Cap::SampledRect, Cap::ImageRect]),
            Dim::Buffer => Some([Cap::SampledBuffer, Cap::ImageBuffer]),
            Dim::Cube if image.arrayed => Some([Cap::SampledCubeArray, Cap::ImageCubeArray]),
            _ => None,
        };
        match by_use {
            Some(capabilities) => self.capability(capabilities[usize::from(image.storage)]),
            None => self.enumerant(Kind::Dim, image.dim.0),
        }
        if image.storage && image.multisampled && image.dim == Dim::D2 {
            self.capability(Cap::StorageImageMultisample);
            if image.arrayed {
                self.capability(Cap::ImageMSArray);
            }
        }
        if image.texel.bits() == 64 {
            self.capability(Cap::Int64ImageEXT);
        } else if image.texel == Scalar::F16 {
            self.capability(Cap::Float16ImageAMD);
        }
        self.enumerant(Kind::ImageFormat, image.format.0);
    }

    fn image_op(&mut self, op: Op, image: Image, operands: ImageOperands) {
        self.op(op);
        self.enumerant(Kind::ImageOperands, operands.0);
        let (by_level, formatless) = match op {
            Op::ImageRead | Op::ImageSparseRead => (
                Cap::ImageReadWriteLodAMD,
                Some(Cap::StorageImageReadWithoutFormat),
            ),
            Op::ImageWrite => (
                Cap::ImageReadWriteLodAMD,
                Some(Cap::StorageImageWriteWithoutFormat),
            ),
            Op::ImageGather | Op::ImageSparseGather => (Cap::ImageGatherBiasLodAMD, None),
            _ => return,
        };
        if operands.0 & (ImageOperands::Bias.0 | ImageOperands::Lod.0) != 0 {
            self.capability(by_level);
        }
        if image.format == ImageFormat::Unknown
            && image.dim != Dim::SubpassData
            && let Some(capability) = formatless
        {
            self.capability(capability);
        }
    }

    fn atomic_op(&mut self, op: Op, scalar: Scalar) {
        self.op(op);
        match (op, scalar) {
            (_, Scalar::I64 | Scalar::U64) => self.feature(Feature::atomic_int64),
            (Op::AtomicFAddEXT, Scalar::F16) => self.feature(Feature::atomic_float16_add),
            (Op::AtomicFAddEXT, Scalar::F32) => self.capability(Cap::AtomicFloat32AddEXT),
            (Op::AtomicFAddEXT, _) => self.capability(Cap::AtomicFloat64AddEXT),
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, Scalar::F16) => {
                self.capability(Cap::AtomicFloat16MinMaxEXT)
            }
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, Scalar::F32) => {
                self.capability(Cap::AtomicFloat32MinMaxEXT)
            }
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, _) => {
                self.capability(Cap::AtomicFloat64MinMaxEXT)
            }
            _ => {}
        }
    }

    fn group_op(&mut self, op: Op, operation: GroupOperation) {
        self.op(op);
        // Vulkan has the capability of these only through AMD's extension.
        if (Op::GroupIAdd..=Op::GroupSMax).contains(&op) {
            (self.0)(Need::Atom(Atom::extension(
                Extension::SPV_AMD_shader_ballot,
            )));
        }
        match operation {
            // Only the ops that can also work in clusters leave their capability to the operation.
            _ if op.info().is_none_or(|info| info.inputs().len() != 4) => {}
            GroupOperation::ClusteredReduce => self.feature(Feature::subgroup_clustered),
            _ if operation < GroupOperation::ClusteredReduce => {
                self.feature(Feature::subgroup_arithmetic)
            }
            _ => self.enumerant(Kind::GroupOperation, operation.0),
        }
    }
}

fn non_uniform_indexing(kind: Descriptor) -> Option<Cap> {
    Some(match kind {
        Descriptor::Sampler | Descriptor::SampledImage | Descriptor::CombinedImageSampler => {
            Cap::SampledImageArrayNonUniformIndexing
        }
        Descriptor::StorageImage => Cap::StorageImageArrayNonUniformIndexing,
        Descriptor::UniformTexelBuffer => Cap::UniformTexelBufferArrayNonUniformIndexing,
        Descriptor::StorageTexelBuffer => Cap::StorageTexelBufferArrayNonUniformIndexing,
        Descriptor::UniformBuffer => Cap::UniformBufferArrayNonUniformIndexing,
        Descriptor::StorageBuffer => Cap::StorageBufferArrayNonUniformIndexing,
        Descriptor::InputAttachment => Cap::InputAttachmentArrayNonUniformIndexing,
        Descriptor::Tensor => Cap::StorageTensorArrayNonUniformIndexingARM,
        Descriptor::AccelerationStructure => return None,
    })
}

/// The capability that lets a storage class hold 8- or 16-bit values without arithmetic on them.
pub(crate) fn storage_capability(class: StorageClass, bits: u32) -> Option<Cap> {
    let [narrow, half] = match class {
        StorageClass::StorageBuffer | StorageClass::ShaderRecordBufferKHR => {
            [Cap::StorageBuffer8BitAccess, Cap::StorageBuffer16BitAccess]
        }
        StorageClass::Uniform => [
            Cap::UniformAndStorageBuffer8BitAccess,
            Cap::UniformAndStorageBuffer16BitAccess,
        ],
        StorageClass::PushConstant => [Cap::StoragePushConstant8, Cap::StoragePushConstant16],
        StorageClass::Workgroup => [
            Cap::WorkgroupMemoryExplicitLayout8BitAccessKHR,
            Cap::WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ],
        StorageClass::Input | StorageClass::Output if bits == 16 => {
            return Some(Cap::StorageInputOutput16);
        }
        _ => return None,
    };
    Some(if bits == 8 { narrow } else { half })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_passed_over_needs_nothing() {
        for info in glisten_grammar::INSTRUCTIONS
            .iter()
            .filter(|info| is_free(info.op))
        {
            assert_eq!(ops::need(info.op), None, "{}", info.name);
        }
        for entry in Kind::Decoration
            .enumerants()
            .iter()
            .filter(|entry| is_free_decoration(Decoration(entry.value)))
        {
            assert_eq!(Need::of_entry(entry.availability), None, "{}", entry.name);
        }
    }
}
