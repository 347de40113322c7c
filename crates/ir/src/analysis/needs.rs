//! Finds everything that a module asks of its target, and where.
//!
//! Ops and enumerants state their needs in their rows. The rules here are those that depend on an
//! operand's type or storage class, from the SPIR-V and Vulkan specifications.

use glisten_base::{SideTable, Span};
use glisten_caps::{Feature, Need};
use glisten_grammar::{
    Capability as Cap, Category, Decoration, Dim, ExecutionMode, GroupOperation, ImageFormat, ImageOperands,
    Kind, MemoryModel, OperandKinds, Quantifier, Scope, StorageClass,
};

use crate::*;

/// The first place in a function, or outside all functions, that has a need.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub need: Need,
    pub function: Option<FuncId>,
    pub span: Span,
}

/// The needs of `functions`, of the globals that they use or that are kept, and of the entry points.
pub fn needs(module: &Module, functions: &[FuncId]) -> Vec<Use> {
    let mut scan = Scan {
        module,
        uses: Vec::new(),
        first_here: 0,
        function: None,
        span: Span::NONE,
        seen: SideTable::new([None; 3]),
        used_globals: module.globals.table(false),
        stored_narrow: Vec::new(),
        moved_narrow: Vec::new(),
    };
    for &id in functions {
        (scan.function, scan.first_here) = (Some(id), scan.uses.len());
        scan.function_body(&module.functions[id]);
    }
    (scan.function, scan.first_here) = (None, scan.uses.len());
    for (id, global) in module.globals.iter() {
        if global.kept || scan.used_globals[id] {
            scan.global(id);
        }
    }
    scan.header();
    // A storage capability allows loading, storing and converting its types. Without one, even
    // that takes the arithmetic capability.
    for (scalar, moved) in std::mem::take(&mut scan.moved_narrow) {
        if !scan.stored_narrow.contains(&scalar.bits()) {
            scan.uses.push(moved);
        }
    }
    scan.uses
}

/// What is done with a value, which decides what its 8- and 16-bit parts need.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Computed,
    Moved,
    Stored(StorageClass),
}

type Visit = (Option<FuncId>, Usage);

struct Scan<'a> {
    module: &'a Module,
    uses: Vec<Use>,
    first_here: usize,
    function: Option<FuncId>,
    span: Span,
    /// For each type and kind of usage: the last function and usage that it was scanned for.
    seen: SideTable<Type, [Option<Visit>; 3]>,
    used_globals: SideTable<GlobalId, bool>,
    stored_narrow: Vec<u32>,
    moved_narrow: Vec<(Scalar, Use)>,
}

impl Scan<'_> {
    fn add(&mut self, need: Need) {
        if self.uses[self.first_here..].iter().all(|known| known.need != need) {
            self.uses.push(Use { need, function: self.function, span: self.span });
        }
    }

    fn capability(&mut self, capability: Cap) {
        self.add(Need::capability(capability));
    }

    fn enumerant(&mut self, kind: Kind, word: u32) {
        kind.enumerants_in(word)
            .filter_map(|row| Need::of_row(row.availability))
            .for_each(|need| self.add(need));
    }

    /// The enumerants among `args`, whose grammar is `operands`.
    fn enumerants(&mut self, operands: &'static [(Kind, Quantifier)], args: &[Operand]) {
        let mut kinds = OperandKinds::new(operands);
        for &arg in args {
            match (kinds.next(), arg) {
                (Some(kind), Operand::Literal(word))
                    if matches!(kind.category(), Category::BitEnum | Category::ValueEnum) =>
                {
                    kinds.saw(kind, word);
                    match kind {
                        Kind::GroupOperation => {}
                        _ => self.enumerant(kind, word),
                    }
                }
                (Some(Kind::IdScope), Operand::Value(scope))
                    if self.module.header.memory_model == Some(MemoryModel::Vulkan)
                        && self.module.as_u32(scope) == Some(Scope::Device.0) =>
                {
                    self.capability(Cap::VulkanMemoryModelDeviceScope);
                }
                _ => {}
            }
        }
    }

    fn decorations(&mut self, decorations: &Decorations) {
        for Attribute { kind, args } in &decorations.0 {
            if *kind == Decoration::BuiltIn && self.staged_built_in(decorations) {
                continue;
            }
            self.enumerant(Kind::Decoration, kind.0);
            self.enumerants(kind.info().map_or(&[], |row| row.parameters), args);
        }
    }

    /// The built-ins whose need depends on the stage; false for the others.
    fn staged_built_in(&mut self, decorations: &Decorations) -> bool {
        use glisten_caps::Stage::*;
        use glisten_grammar::{Availability, BuiltIn};
        const fn either(capabilities: &'static [Cap]) -> Availability {
            Availability { since: Some(0), capabilities, extensions: &[] }
        }
        static LAYER: Availability = either(&[Cap::ShaderLayer, Cap::ShaderViewportIndexLayerEXT]);
        static VIEWPORT: Availability = either(&[Cap::ShaderViewportIndex, Cap::ShaderViewportIndexLayerEXT]);
        let built_in = decorations.literal(Decoration::BuiltIn).map(BuiltIn);
        let Some((built_in, entry)) = built_in.zip(self.module.entry_points.first()) else { return false };
        self.add(match (built_in, entry.stage) {
            (BuiltIn::Layer, Vertex | TessControl | TessEvaluation) => Need::Grammar(&LAYER),
            (BuiltIn::ViewportIndex, Vertex | TessControl | TessEvaluation) => Need::Grammar(&VIEWPORT),
            (BuiltIn::Layer | BuiltIn::PrimitiveId, Fragment) => Need::capability(Cap::Geometry),
            (BuiltIn::ViewportIndex, Geometry | Fragment) => Need::capability(Cap::MultiViewport),
            (BuiltIn::PointSize, Geometry) => Need::capability(Cap::GeometryPointSize),
            (BuiltIn::PointSize, TessControl | TessEvaluation) => {
                Need::capability(Cap::TessellationPointSize)
            }
            _ => return false,
        });
        true
    }

    fn header(&mut self) {
        let module = self.module;
        self.span = Span::NONE;
        module.header.declared.iter().for_each(|atom| self.add(Need::Atom(atom)));
        module.header.memory_model.into_iter().for_each(|model| self.enumerant(Kind::MemoryModel, model.0));
        module.kept_consts.iter().for_each(|&id| self.ty(module.consts[id].ty, Usage::Computed));
        for entry in &module.entry_points {
            self.span = module.functions[entry.function].span;
            self.enumerant(Kind::ExecutionModel, entry.model.0);
            // The grammar lists one stage's capability for modes that several stages share.
            let shared =
                [ExecutionMode::OutputVertices, ExecutionMode::OutputPoints, ExecutionMode::Triangles];
            for mode in entry.modes.0.iter().filter(|mode| !shared.contains(&mode.kind)) {
                self.enumerant(Kind::ExecutionMode, mode.kind.0);
            }
        }
    }

    fn global(&mut self, id: GlobalId) {
        let (global, ty) = (&self.module.globals[id], self.module.global_type(id));
        self.span = global.span;
        self.enumerant(Kind::StorageClass, global.class.0);
        self.decorations(&global.decorations);
        let class = self.module.effective_class(id);
        let block = self.module.types.as_struct(self.module.types.without_arrays(ty));
        match class {
            StorageClass::Workgroup
                if block.is_some_and(|block| block.decorations.has(Decoration::Block)) =>
            {
                self.capability(Cap::WorkgroupMemoryExplicitLayoutKHR);
                self.ty(ty, Usage::Stored(class));
            }
            StorageClass::Workgroup => self.ty(ty, Usage::Computed),
            _ => self.ty(ty, Usage::Stored(class)),
        }
        let unsized_array = matches!(self.module.types.kind(ty), TypeKind::Array { length: None, .. });
        if unsized_array && global.set_and_binding().is_some() {
            self.capability(Cap::RuntimeDescriptorArray);
        }
    }

    #[inline]
    fn ty(&mut self, ty: Type, usage: Usage) {
        if ty != Type::VOID && !ty.component().is_some_and(|scalar| matches!(scalar.bits(), 1 | 32)) {
            self.unusual_type(ty, usage);
        }
    }

    fn unusual_type(&mut self, ty: Type, usage: Usage) {
        let slot =
            &mut self.seen[ty][usize::from(usage != Usage::Computed) + usize::from(usage == Usage::Moved)];
        if slot.replace((self.function, usage)) == Some((self.function, usage)) {
            return;
        }
        let types = &self.module.types;
        match types.kind(ty) {
            TypeKind::Numeric(shape) => self.scalar(shape.scalar, usage),
            TypeKind::Array { element: inner, .. } | TypeKind::SampledImage(inner) => self.ty(inner, usage),
            TypeKind::Struct(id) => {
                for member in &types.structs[id].members {
                    // A block of built-ins lists them all; only those that are accessed are needed.
                    if !member.decorations.has(Decoration::BuiltIn) {
                        self.decorations(&member.decorations);
                    }
                    self.ty(member.ty, usage);
                }
            }
            TypeKind::Pointer { class: class @ StorageClass::PhysicalStorageBuffer, pointee, .. } => {
                self.enumerant(Kind::StorageClass, class.0);
                self.ty(pointee, Usage::Stored(StorageClass::StorageBuffer));
            }
            TypeKind::Pointer { class: StorageClass::Function, pointee, .. } => {
                self.ty(pointee, Usage::Computed)
            }
            TypeKind::Image(image) => self.image(image),
            TypeKind::Other(id) => {
                let other = &types.others[id];
                self.decorations(&other.decorations);
                ops::need(other.op).into_iter().for_each(|need| self.add(need));
                match (other.op, types.part(ty, 0).and_then(Type::as_scalar)) {
                    (Op::TypeVector, _) => self.capability(Cap::LongVectorEXT),
                    (Op::TypeCooperativeMatrixKHR, Some(Scalar::BF16)) => {
                        self.capability(Cap::BFloat16CooperativeMatrixKHR)
                    }
                    (Op::TypeCooperativeMatrixKHR, Some(Scalar::E4M3 | Scalar::E5M2)) => {
                        self.capability(Cap::Float8CooperativeMatrixEXT)
                    }
                    _ => {}
                }
                let is_vector = matches!(other.op, Op::TypeVector | Op::TypeVectorIdEXT);
                for arg in &other.args {
                    if let Operand::Type(inner) = *arg {
                        self.ty(inner, if is_vector { usage } else { Usage::Computed });
                    }
                }
            }
            TypeKind::Void | TypeKind::Sampler | TypeKind::Pointer { .. } => {}
        }
    }

    fn scalar(&mut self, scalar: Scalar, usage: Usage) {
        let arithmetic = match scalar {
            Scalar::Bool | Scalar::I32 | Scalar::U32 | Scalar::F32 => return,
            Scalar::I64 | Scalar::U64 => return self.add(Need::Feature(Feature::int64)),
            Scalar::F64 => return self.add(Need::Feature(Feature::float64)),
            Scalar::I8 | Scalar::U8 => Need::Feature(Feature::int8),
            Scalar::I16 | Scalar::U16 => Need::Feature(Feature::int16),
            Scalar::F16 => Need::Feature(Feature::float16),
            _ => return scalar.encoding().into_iter().for_each(|it| self.enumerant(Kind::FPEncoding, it.0)),
        };
        let storage =
            if let Usage::Stored(class) = usage { storage_capability(class, scalar.bits()) } else { None };
        if let Some(capability) = storage {
            self.capability(capability);
            self.stored_narrow.push(scalar.bits());
        }
        if storage.is_none() && usage != Usage::Moved {
            self.add(arithmetic);
        } else if usage == Usage::Moved {
            self.moved_narrow
                .push((scalar, Use { need: arithmetic, function: self.function, span: self.span }));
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
        self.scalar(image.texel, Usage::Computed);
        self.enumerant(Kind::ImageFormat, image.format.0);
    }

    fn function_body(&mut self, func: &Function) {
        self.span = func.span;
        self.decorations(&func.decorations);
        self.ty(func.result, Usage::Computed);
        func.inst_decorations.iter().for_each(|(_, decorations)| self.decorations(decorations));
        for &id in func.params().iter().chain(&func.locals) {
            self.ty(func.insts[id].ty, Usage::Computed);
        }
        for region in func.live_regions() {
            func.insts_in(region).for_each(|id| self.inst(func, &func.insts[id]));
            for &value in &func.regions[region].exit.args {
                self.operand(func, value, Usage::Computed);
            }
        }
    }

    #[inline]
    fn operand(&mut self, func: &Function, value: Value, usage: Usage) {
        match value {
            Value::Global(global) => self.used_globals[global] = true,
            Value::Const(id) => self.ty(self.module.consts[id].ty, Usage::Computed),
            Value::Inst(id) => self.ty(func.insts[id].ty, usage),
        }
    }

    fn inst(&mut self, func: &Function, inst: &Inst) {
        self.span = inst.span;
        let moves = matches!(
            inst.op,
            Op::Load | Op::Store | Op::CopyObject | Op::UConvert | Op::SConvert | Op::FConvert
        );
        let usage = if moves { Usage::Moved } else { Usage::Computed };
        self.ty(inst.ty, usage);
        let mut has_literal = false;
        for &arg in &inst.args {
            match arg {
                Operand::Value(value) => self.operand(func, value, usage),
                Operand::Type(ty) => self.ty(ty, Usage::Computed),
                _ => has_literal = true,
            }
        }
        if inst.flags.has(Flags::NON_UNIFORM) {
            self.non_uniform(func, inst);
        }
        let Some(info) = inst.op.info() else { return };
        // One capability offers all atomics on vectors, without their scalar extensions.
        if !matches!(inst.op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
            || inst.ty.as_scalar().is_some()
        {
            ops::need(inst.op).into_iter().for_each(|need| self.add(need));
        }
        if has_literal || self.module.header.memory_model.is_some() {
            self.enumerants(info.inputs(), &inst.args);
        }
        match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => self.built_in_member(func, inst),
            Op::ImageRead | Op::ImageSparseRead => {
                self.storage_access(func, inst, Cap::StorageImageReadWithoutFormat)
            }
            Op::ImageWrite => self.storage_access(func, inst, Cap::StorageImageWriteWithoutFormat),
            Op::ImageGather | Op::ImageSparseGather if picks_level(inst) => {
                self.capability(Cap::ImageGatherBiasLodAMD)
            }
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
                let layout = inst.value(1 + usize::from(inst.op == Op::CooperativeMatrixStoreKHR)).as_const();
                let layout = layout.and_then(|layout| self.module.default_number(layout));

                if layout.is_some_and(|layout| layout.bits > 1) {
                    self.capability(Cap::CooperativeMatrixLayoutsARM);
                }
            }
            Op::Dot if inst.ty == Type::BF16 => self.capability(Cap::BFloat16DotProductKHR),
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => self
                .capability(match self.module.type_of(func, inst.value(0)).shape() {
                    Some(Shape { rows: 1, .. }) => Cap::DotProductInput4x8BitPacked,
                    Some(Shape { rows: 4, scalar: Scalar::I8 | Scalar::U8, .. }) => {
                        Cap::DotProductInput4x8Bit
                    }
                    _ => Cap::DotProductInputAll,
                }),
            op if (Op::ConvertFToU..=Op::FConvert).contains(&op) && inst.ty.shape().is_none() => {
                if self.matrix_use(inst.ty) != self.matrix_use(self.module.type_of(func, inst.value(0))) {
                    ops::need(Op::CooperativeMatrixConvertUseEXT).into_iter().for_each(|need| self.add(need));
                }
            }
            _ => match info.inputs() {
                [(Kind::IdRef, _), (Kind::IdScope, _), (Kind::IdMemorySemantics, _), ..] => {
                    self.atomic(func, inst)
                }
                [(Kind::IdScope, _), (Kind::GroupOperation, _), _, _] => self.group_operation(inst),
                _ => {}
            },
        }
    }

    fn built_in_member(&mut self, func: &Function, chain: &Inst) {
        let types = &self.module.types;
        let Some((StorageClass::Input | StorageClass::Output, mut ty)) =
            types.as_pointer(self.module.type_of(func, chain.value(0)))
        else {
            return;
        };
        for index in chain.values().skip(1).map(|index| self.module.as_u32(index).unwrap_or(0)) {
            if let Some(member) = types.as_struct(ty).and_then(|block| block.members.get(index as usize)) {
                return self.decorations(&member.decorations);
            }
            ty = types.part(ty, index).unwrap_or(ty);
        }
    }

    fn matrix_use(&self, ty: Type) -> Option<Operand> {
        let TypeKind::Other(id) = self.module.types.kind(ty) else { return None };
        self.module.types.others[id].args.get(4).copied()
    }

    /// A read or write of a storage image, which needs `capability` if the image has no format.
    fn storage_access(&mut self, func: &Function, inst: &Inst, capability: Cap) {
        if picks_level(inst) {
            self.capability(Cap::ImageReadWriteLodAMD);
        }
        let image = self.module.types.as_image(self.module.type_of(func, inst.value(0)));
        if image.is_some_and(|image| image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData) {
            self.capability(capability);
        }
    }

    fn group_operation(&mut self, inst: &Inst) {
        match GroupOperation(inst.literal(1)) {
            GroupOperation::ClusteredReduce => self.add(Need::Feature(Feature::subgroup_clustered)),
            operation if operation < GroupOperation::ClusteredReduce => {
                self.add(Need::Feature(Feature::subgroup_arithmetic))
            }
            operation => self.enumerant(Kind::GroupOperation, operation.0),
        }
    }

    fn atomic(&mut self, func: &Function, inst: &Inst) {
        let pointer = self.module.types.as_pointer(self.module.type_of(func, inst.value(0)));
        let Some(shape) = pointer.and_then(|(_, pointee)| pointee.shape()) else { return };
        let capability = match (inst.op, shape.scalar) {
            (_, Scalar::I64 | Scalar::U64) => return self.add(Need::Feature(Feature::atomic_int64)),
            _ if shape.is_vector() => Cap::AtomicFloat16VectorNV,
            (Op::AtomicFAddEXT, Scalar::F16) => return self.add(Need::Feature(Feature::atomic_float16_add)),
            (Op::AtomicFAddEXT, Scalar::F32) => Cap::AtomicFloat32AddEXT,
            (Op::AtomicFAddEXT, _) => Cap::AtomicFloat64AddEXT,
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, Scalar::F16) => Cap::AtomicFloat16MinMaxEXT,
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, Scalar::F32) => Cap::AtomicFloat32MinMaxEXT,
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, _) => Cap::AtomicFloat64MinMaxEXT,
            _ => return,
        };
        self.capability(capability);
    }

    /// A decorated pointer into an array of descriptors needs that kind's indexing capability.
    fn non_uniform(&mut self, func: &Function, inst: &Inst) {
        self.add(Need::Feature(Feature::non_uniform));
        let module = self.module;
        let Some(source) = inst.values().next().filter(|_| module.types.is_handle(inst.ty)) else { return };
        let Value::Global(global) = func.root_pointer(source) else { return };
        let ty = module.global_type(global);
        if !matches!(module.types.kind(ty), TypeKind::Array { .. }) {
            return;
        }
        let element = module.types.without_arrays(ty);
        self.capability(match (module.effective_class(global), module.types.as_image(element)) {
            (StorageClass::Uniform, _) => Cap::UniformBufferArrayNonUniformIndexing,
            (StorageClass::StorageBuffer, _) => Cap::StorageBufferArrayNonUniformIndexing,
            (_, Some(Image { dim: Dim::SubpassData, .. })) => Cap::InputAttachmentArrayNonUniformIndexing,
            (_, Some(Image { dim: Dim::Buffer, storage: true, .. })) => {
                Cap::StorageTexelBufferArrayNonUniformIndexing
            }
            (_, Some(Image { dim: Dim::Buffer, .. })) => Cap::UniformTexelBufferArrayNonUniformIndexing,
            (_, Some(Image { storage: true, .. })) => Cap::StorageImageArrayNonUniformIndexing,
            _ if matches!(module.types.kind(element), TypeKind::Other(id) if module.types.others[id].op == Op::TypeTensorARM) => {
                Cap::StorageTensorArrayNonUniformIndexingARM
            }
            (_, image) if image.is_some() || module.types.kind(element) == TypeKind::Sampler => {
                Cap::SampledImageArrayNonUniformIndexing
            }
            _ => return,
        });
    }
}

fn picks_level(image_access: &Inst) -> bool {
    image_access
        .literals()
        .next()
        .is_some_and(|mask| mask & (ImageOperands::Bias.0 | ImageOperands::Lod.0) != 0)
}

/// The capability that lets a storage class hold 8- or 16-bit values without arithmetic on them.
fn storage_capability(class: StorageClass, bits: u32) -> Option<Cap> {
    let [narrow, half] = match class {
        StorageClass::StorageBuffer | StorageClass::ShaderRecordBufferKHR => {
            [Cap::StorageBuffer8BitAccess, Cap::StorageBuffer16BitAccess]
        }
        StorageClass::Uniform => {
            [Cap::UniformAndStorageBuffer8BitAccess, Cap::UniformAndStorageBuffer16BitAccess]
        }
        StorageClass::PushConstant => [Cap::StoragePushConstant8, Cap::StoragePushConstant16],
        StorageClass::Workgroup => [
            Cap::WorkgroupMemoryExplicitLayout8BitAccessKHR,
            Cap::WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ],
        StorageClass::Input | StorageClass::Output if bits == 16 => return Some(Cap::StorageInputOutput16),
        _ => return None,
    };
    Some(if bits == 8 { narrow } else { half })
}
