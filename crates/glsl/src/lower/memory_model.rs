//! What the Vulkan memory model puts on each access, where the GLSL model decorates the variable.

use glisten_grammar::{ImageOperands, MemoryAccess, MemoryModel, Scope, StorageClass};
use glisten_ir::{ConstKind, Op, Operand, Operands, Type, Value};

use super::Lowering;
use crate::tree::*;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Coherence {
    /// Among which writes are made available and visible.
    pub scope: Option<Scope>,
    pub is_volatile: bool,
    pub is_non_private: bool,
    pub is_non_temporal: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

/// The widest first.
const SCOPES: [(Flag, Scope); 7] = [
    (Flag::DeviceCoherent, Scope::Device),
    (Flag::Coherent, Scope::QueueFamily),
    (Flag::Volatile, Scope::QueueFamily),
    (Flag::QueueFamilyCoherent, Scope::QueueFamily),
    (Flag::WorkgroupCoherent, Scope::Workgroup),
    (Flag::SubgroupCoherent, Scope::Subgroup),
    (Flag::ShaderCallCoherent, Scope::ShaderCallKHR),
];

impl Lowering<'_, '_> {
    pub(super) fn has_vulkan_model(&self) -> bool {
        self.b.module.header.memory_model == Some(MemoryModel::Vulkan)
    }

    pub(super) fn device_scope(&mut self) -> Value {
        self.u32(
            if self.has_vulkan_model() {
                Scope::QueueFamily
            } else {
                Scope::Device
            }
            .0,
        )
    }

    /// The union of two constant masks.
    pub(super) fn semantics(&mut self, storage: Value, ordering: Value) -> Value {
        let module = &mut *self.b.module;
        match module.as_u32(storage).zip(module.as_u32(ordering)) {
            Some((storage, ordering)) => self.u32(storage | ordering),
            None => module
                .constant(
                    Type::I32,
                    ConstKind::SpecOp(Op::BitwiseOr, [storage.into(), ordering.into()].into()),
                )
                .into(),
        }
    }

    #[inline]
    pub(super) fn coherence(&self, mut id: ExprId) -> Coherence {
        let has_hints = self
            .program
            .extensions_used
            .contains(glisten_caps::GlslExtension::EXT_nontemporal_keyword);
        if !has_hints && !self.has_vulkan_model() {
            return Coherence::default();
        }
        if let ExprKind::Passed(_, place) = self.program.exprs[id].kind {
            id = place;
        }
        let mut all = Qualifiers::default();
        for qualifiers in self.program.qualifiers_of(id) {
            all.flags |= qualifiers.flags;
        }
        let has = |flag| all.has(flag);
        let is_non_temporal = has(Flag::NonTemporal);
        if !self.has_vulkan_model() {
            return Coherence {
                is_non_temporal,
                ..Coherence::default()
            };
        }
        let is_shared = self
            .program
            .qualifiers_of(id)
            .any(|qualifiers| qualifiers.storage == Storage::Shared);
        let scope = SCOPES
            .iter()
            .find(|row| has(row.0))
            .map(|row| row.1)
            .or(is_shared.then_some(Scope::Workgroup));
        Coherence {
            scope,
            is_volatile: has(Flag::Volatile),
            is_non_private: scope.is_some() || has(Flag::NonPrivate),
            is_non_temporal,
        }
    }

    /// The memory operands of an access through `pointer`; none if it needs none.
    #[inline]
    pub(super) fn memory_operands(
        &mut self,
        pointer: Value,
        mut coherence: Coherence,
        align: u64,
        direction: Direction,
    ) -> Operands {
        let (class, pointee) = self.b.pointee(pointer);
        let is_address = class == StorageClass::PhysicalStorageBuffer;
        if !is_address
            && !matches!(
                class,
                StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::Workgroup
            )
        {
            coherence = Coherence::default();
        }
        let publish = if direction == Direction::Read {
            MemoryAccess::MakePointerVisible
        } else {
            MemoryAccess::MakePointerAvailable
        };
        let bits = [
            (coherence.is_volatile, MemoryAccess::Volatile),
            (is_address, MemoryAccess::Aligned),
            (coherence.is_non_temporal, MemoryAccess::Nontemporal),
            (coherence.scope.is_some(), publish),
            (coherence.is_non_private, MemoryAccess::NonPrivatePointer),
        ];
        let mask = bits
            .iter()
            .filter(|bit| bit.0)
            .fold(0, |mask, bit| mask | bit.1.0);
        if mask == 0 {
            return Operands::new();
        }
        let align = is_address.then(|| align.max(self.widest_scalar(pointee)) as u32);
        let scope = coherence.scope.map(|scope| self.u32(scope.0).into());
        [mask]
            .into_iter()
            .chain(align)
            .map(Operand::Literal)
            .chain(scope)
            .collect()
    }

    fn widest_scalar(&self, ty: Type) -> u64 {
        let ty = self.b.module.types.without_arrays(ty);
        self.component(ty).map_or_else(
            || {
                glisten_ir::layout::Placed::new(ty)
                    .layout(self.b.module)
                    .align
            },
            |scalar| scalar.bytes().into(),
        )
    }

    /// The image operands for an access to the texels of `image`, and the scope that one of them takes.
    pub(super) fn texel_operands(
        &mut self,
        image: ExprId,
        direction: Direction,
    ) -> (u32, Option<Value>) {
        let coherence = self.coherence(image);
        let publish = if direction == Direction::Read {
            ImageOperands::MakeTexelVisible
        } else {
            ImageOperands::MakeTexelAvailable
        };
        let bits = [
            (coherence.scope.is_some(), publish),
            (coherence.is_non_private, ImageOperands::NonPrivateTexel),
            (coherence.is_volatile, ImageOperands::VolatileTexel),
            (coherence.is_non_temporal, ImageOperands::Nontemporal),
        ];
        (
            bits.iter()
                .filter(|bit| bit.0)
                .fold(0, |mask, bit| mask | bit.1.0),
            coherence.scope.map(|scope| self.u32(scope.0)),
        )
    }
}
