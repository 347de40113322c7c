//! The feature uses in globals, types and decorations.

use glisten_caps::Need;
use glisten_grammar::{BuiltIn, Capability, Decoration, StorageClass};

use super::{Ask, Detail, Scan, Seen, Site, is_common};
use crate::{FeatureUse, Usage, spirv};
use glisten_ir::*;

impl<F: FnMut(Ask, Site)> Scan<'_, F> {
    #[inline]
    pub(super) fn decorations(&mut self, decorations: &Decorations, class: StorageClass) {
        for attribute in &decorations.0 {
            if self.detail == Detail::Full || !spirv::is_free_decoration(attribute.kind) {
                self.decoration(attribute, class);
            }
        }
    }

    fn decoration(
        &mut self,
        Attribute { kind, args }: &Attribute<Decoration>,
        class: StorageClass,
    ) {
        if let (Decoration::BuiltIn, &[Operand::Literal(built_in)]) = (*kind, &args[..]) {
            self.feature(FeatureUse::BuiltIn(BuiltIn(built_in), class));
        } else {
            self.feature(FeatureUse::Decoration(*kind));
            self.enumerants(kind.info().map_or(&[], |entry| entry.parameters), args);
        }
    }

    #[inline(never)]
    pub(super) fn global(&mut self, id: GlobalId) {
        self.seen.globals[id] = true;
        self.seen.ever[id] = true;
        self.site.global = Some(id);
        let module = self.module;
        let global = &module.globals[id];
        let ty = module.global_type(id);
        if self.detail == Detail::Spirv
            && is_common(ty)
            && matches!(
                global.class,
                StorageClass::Input | StorageClass::Output | StorageClass::Private
            )
        {
            self.decorations(&global.decorations, global.class);
            self.site.global = None;
            return;
        }
        let class = module.effective_class(id);
        let block = module.types.as_struct(module.types.without_arrays(ty));
        self.has_built_in_block |=
            block.is_some() && matches!(class, StorageClass::Input | StorageClass::Output);
        if let Some(block) = block
            && matches!(class, StorageClass::Input | StorageClass::Output)
        {
            self.listed_built_ins(block);
        }
        let first_member = block
            .and_then(|block| block.members.first())
            .map(|member| &member.decorations);
        if !first_member
            .into_iter()
            .chain([&global.decorations])
            .any(|of| of.has(Decoration::BuiltIn))
        {
            self.feature(FeatureUse::Storage(class));
        }
        self.storage_class(global.class);
        for id in global
            .initializer
            .into_iter()
            .filter(|&id| module.is_specialized(id))
        {
            self.constant(id);
        }
        self.decorations(&global.decorations, class);
        match class {
            StorageClass::Workgroup
                if block.is_some_and(|block| block.decorations.has(Decoration::Block)) =>
            {
                self.variant(Capability::WorkgroupMemoryExplicitLayoutKHR);
                self.ty(ty, Usage::Stored(class));
            }
            StorageClass::Workgroup => self.ty(ty, Usage::Computed),
            _ => self.ty(ty, Usage::Stored(class)),
        }
        if let (TypeKind::Array { length, .. }, Some(_)) =
            (module.types.kind(ty), global.set_and_binding())
        {
            match module.descriptor_kind(id) {
                Some(kind) => self.feature(FeatureUse::Descriptors {
                    kind,
                    sized: length.is_some(),
                }),
                None if length.is_none() => self.variant(Capability::RuntimeDescriptorArray),
                None => {}
            }
        }
        self.site.global = None;
    }

    /// SPIR-V lets a block list the four members of `gl_PerVertex` without their capabilities, but
    /// no other built-in.
    fn listed_built_ins(&mut self, block: &Struct) {
        use BuiltIn as B;
        for member in &block.members {
            let built_in = member.decorations.literal(Decoration::BuiltIn).map(BuiltIn);
            match built_in {
                None | Some(B::Position | B::PointSize | B::ClipDistance | B::CullDistance) => {}
                Some(other) => {
                    if let Some(need) = other
                        .info()
                        .and_then(|row| Need::of_entry(row.availability))
                    {
                        self.spirv(need);
                    }
                }
            }
        }
    }

    fn storage_class(&mut self, class: StorageClass) {
        // The classes of SPIR-V 1.0's shaders come first, and need nothing.
        if class <= StorageClass::Function || class == StorageClass::PushConstant {
            return;
        }
        if let Some(need) = class
            .info()
            .and_then(|entry| Need::of_entry(entry.availability))
        {
            self.spirv(need);
        }
    }

    #[inline(always)]
    pub(super) fn ty(&mut self, ty: Type, usage: Usage) {
        if self.seen.types[ty] & Seen::bit(usage) == 0 {
            self.new_type(ty, usage);
        }
    }

    #[inline(never)]
    fn new_type(&mut self, ty: Type, usage: Usage) {
        if is_common(ty) {
            self.seen.types[ty] = Seen::EVERY_USAGE;
        } else {
            if !matches!(usage, Usage::Stored(_)) {
                self.seen.types[ty] |= Seen::bit(usage);
            }
            self.unusual_type(ty, usage);
        }
    }

    /// Its type, and the types that specialization computes with on the way to it.
    #[inline(always)]
    pub(super) fn constant(&mut self, id: ConstId) {
        if !self.seen.consts[id] {
            self.new_constant(id);
        }
    }

    #[inline(never)]
    fn new_constant(&mut self, id: ConstId) {
        let module = self.module;
        let mut next = Some(id);
        let mut work = Vec::new();
        while let Some(id) = next.take().or_else(|| work.pop()) {
            if std::mem::replace(&mut self.seen.consts[id], true) {
                continue;
            }
            self.ty(module.consts[id].ty, Usage::Computed);
            match &module.consts[id].kind {
                ConstKind::SpecComposite(parts) => work.extend(parts),
                ConstKind::SpecOp(_, args) => {
                    work.extend(args.iter().filter_map(|arg| arg.as_value()?.as_const()))
                }
                _ => {}
            }
        }
    }

    #[inline(never)]
    fn unusual_type(&mut self, ty: Type, usage: Usage) {
        let types = &self.module.types;
        match types.kind(ty) {
            TypeKind::Numeric(shape) => {
                self.scalar(shape.scalar, usage);
                if shape.is_matrix() {
                    self.feature(FeatureUse::Matrix(shape.scalar));
                }
            }
            TypeKind::Array {
                element, length, ..
            } => {
                self.ty(element, usage);
                if let Some(length) = length {
                    self.constant(length);
                }
            }
            TypeKind::SampledImage(image) => self.ty(image, usage),
            TypeKind::Struct(id) => {
                if let Usage::Stored(class) = usage
                    && self.seen.stored[id].replace(class) == Some(class)
                {
                    return;
                }
                for member in &types.structs[id].members {
                    // A block of built-ins lists them all; only those that are accessed are needed.
                    if !member
                        .decorations
                        .0
                        .iter()
                        .any(|it| it.kind == Decoration::BuiltIn)
                    {
                        self.decorations(&member.decorations, StorageClass::Generic);
                    }
                    self.ty(member.ty, usage);
                }
            }
            TypeKind::Pointer {
                class: class @ StorageClass::PhysicalStorageBuffer,
                pointee,
                ..
            } => {
                self.feature(FeatureUse::Storage(class));
                self.storage_class(class);
                self.ty(pointee, Usage::Stored(StorageClass::StorageBuffer));
            }
            TypeKind::Pointer {
                class: StorageClass::Function,
                pointee,
                ..
            } => self.ty(pointee, Usage::Computed),
            TypeKind::Image(image) => {
                self.feature(FeatureUse::Image(image));
                self.ty(Type::scalar(image.texel), Usage::Computed);
            }
            TypeKind::Other(id) => self.other_type(&types.others[id], usage),
            TypeKind::Void | TypeKind::Sampler | TypeKind::Pointer { .. } => {}
        }
    }

    fn other_type(&mut self, other: &OtherType, usage: Usage) {
        self.feature(FeatureUse::Type(other.op));
        self.decorations(&other.decorations, StorageClass::Generic);
        let inner = || {
            other.args.iter().filter_map(|arg| {
                if let Operand::Type(ty) = arg {
                    Some(*ty)
                } else {
                    None
                }
            })
        };
        match (other.op, inner().next().and_then(Type::as_scalar)) {
            (Op::TypeVector, _) => self.variant(Capability::LongVectorEXT),
            (Op::TypeCooperativeMatrixKHR, Some(Scalar::BF16)) => {
                self.variant(Capability::BFloat16CooperativeMatrixKHR)
            }
            (Op::TypeCooperativeMatrixKHR, Some(Scalar::E4M3 | Scalar::E5M2)) => {
                self.variant(Capability::Float8CooperativeMatrixEXT)
            }
            _ => {}
        }
        for id in other
            .args
            .iter()
            .filter_map(|arg| arg.as_value()?.as_const())
        {
            self.constant(id);
        }
        let is_vector = matches!(other.op, Op::TypeVector | Op::TypeVectorIdEXT);
        for ty in inner() {
            self.ty(ty, if is_vector { usage } else { Usage::Computed });
        }
    }

    fn scalar(&mut self, scalar: Scalar, usage: Usage) {
        let is_storable = scalar == Scalar::F16 || (scalar.is_integer() && scalar.bits() < 32);
        match usage {
            Usage::Moved if is_storable => return self.moved_narrow.push((scalar, self.site)),
            Usage::Stored(class)
                if is_storable && spirv::storage_capability(class, scalar.bits()).is_some() =>
            {
                self.stored_narrow |= 1 << scalar.bits();
            }
            _ => {}
        }
        self.feature(FeatureUse::Scalar(scalar, usage));
    }
}
