//! The feature uses in functions.

use glisten_grammar::{Capability, GroupOperation, ImageOperands, Instruction, Kind, StorageClass};

use super::{Ask, Detail, Scan, Seen, Site};
use crate::{FeatureUse, Usage, spirv};
use glisten_ir::*;

/// What an op does with its operands and its result.
#[inline(always)]
fn usage(op: Op) -> Usage {
    match op {
        Op::Load | Op::Store | Op::CopyObject | Op::UConvert | Op::SConvert | Op::FConvert => {
            Usage::Moved
        }
        _ => Usage::Computed,
    }
}

impl<F: FnMut(Ask, Site)> Scan<'_, F> {
    pub(super) fn function(&mut self, func: &Function) {
        self.site.span = func.span;
        self.decorations(&func.decorations, StorageClass::Function);
        for (_, of) in &func.inst_decorations {
            self.decorations(of, StorageClass::Function);
        }
        if func.regions.is_empty() {
            return;
        }
        // Instructions come first, since a type is best blamed on its first use.
        self.region(func, func.body());
        self.site.span = func.span;
        self.ty(func.result, Usage::Computed);
        for &id in func.params().iter().chain(&func.locals) {
            self.ty(func.insts[id].ty, Usage::Computed);
        }
    }

    fn region(&mut self, func: &Function, id: RegionId) {
        for &node in &func.regions[id].nodes {
            match node {
                Node::Inst(inst) if self.is_settled(func, &func.insts[inst]) => {}
                Node::Inst(inst) => self.inst(func, &func.insts[inst]),
                Node::Construct(inner) => {
                    if let ConstructKind::Switch(selector, _) = func.constructs[inner].kind {
                        self.operand(func, selector, Usage::Computed);
                    }
                    for &arm in &func.constructs[inner].arms {
                        self.region(func, arm);
                    }
                }
            }
        }
        for &value in &func.regions[id].exit.args {
            self.operand(func, value, Usage::Computed);
        }
    }

    /// Whether an instruction is routine, and handles only what has been scanned. Nearly all are like that.
    #[inline(always)]
    fn is_settled(&self, func: &Function, inst: &Inst) -> bool {
        let seen = &self.seen;
        let bit = Seen::bit(usage(inst.op));
        let is_seen = |arg: &Operand| match *arg {
            Operand::Value(Value::Inst(id)) => seen.types[func.insts[id].ty] & bit != 0,
            Operand::Value(Value::Const(id)) => seen.consts[id],
            Operand::Value(Value::Global(id)) => seen.globals[id],
            other => matches!(other, Operand::Literal(_)),
        };
        self.is_routine(inst) && seen.types[inst.ty] & bit != 0 && inst.args.iter().all(is_seen)
    }

    /// Whether an operation itself can add nothing to what a SPIR-V module declares.
    #[inline(always)]
    fn is_routine(&self, inst: &Inst) -> bool {
        if self.detail != Detail::Spirv || inst.flags.has(Flags::NON_UNIFORM) {
            return false;
        }
        match inst.op {
            Op::Load => inst.args.len() == 1,
            Op::Store => inst.args.len() == 2,
            Op::FunctionCall => true,
            Op::AccessChain if !self.has_built_in_block => true,
            Op::AccessChain => !matches!(
                self.module.types.as_pointer(inst.ty),
                Some((StorageClass::Input | StorageClass::Output, _))
            ),
            op => {
                spirv::is_free(op)
                    && inst
                        .ty
                        .component()
                        .is_some_and(|scalar| scalar != Scalar::BF16)
            }
        }
    }

    #[inline(always)]
    fn operand(&mut self, func: &Function, value: Value, usage: Usage) {
        match value {
            Value::Global(id) if !self.seen.globals[id] => self.global(id),
            Value::Global(_) => {}
            Value::Const(id) => self.constant(id),
            Value::Inst(id) => self.ty(func.insts[id].ty, usage),
        }
    }

    #[inline(never)]
    fn inst(&mut self, func: &Function, inst: &Inst) {
        self.site.span = inst.span;
        let usage = usage(inst.op);
        let mut has_literal = false;
        for &arg in &inst.args {
            match arg {
                Operand::Value(value) => self.operand(func, value, usage),
                Operand::Type(ty) => self.ty(ty, Usage::Computed),
                Operand::Func(callee) => self.queue(callee),
                _ => has_literal = true,
            }
        }
        // The callee answers for its result.
        if inst.op != Op::FunctionCall {
            self.ty(inst.ty, usage);
        }
        if !self.is_routine(inst) {
            self.operation(func, inst, has_literal);
        }
    }

    /// What an instruction asks for beside its types and operands.
    #[inline(never)]
    pub(super) fn operation(&mut self, func: &Function, inst: &Inst, has_literal: bool) {
        if inst.flags.has(Flags::NON_UNIFORM) {
            self.non_uniform(func, inst);
        }
        let first = inst
            .args
            .first()
            .and_then(|arg| arg.as_value())
            .map_or(Type::VOID, |value| self.module.type_of(func, value));
        match inst.op.info() {
            Some(_) if self.detail == Detail::Spirv && inst.op == Op::AccessChain => {
                self.variants(func, inst, first)
            }
            Some(info) => {
                if has_literal || self.module.header.memory_model.is_some() {
                    self.enumerants(info.inputs(), &inst.args);
                }
                self.op(inst, info, first);
                self.variants(func, inst, first);
            }
            None if inst.op == ops::INTRINSIC => {}
            None => self.feature(FeatureUse::Op(inst.op, None)),
        }
    }

    /// `first` is the type of the first operand.
    #[inline]
    fn op(&mut self, inst: &Inst, info: &Instruction, first: Type) {
        let op = inst.op;
        let types = &self.module.types;
        let pointee = || types.as_pointer(first);
        let used = match (info.inputs(), inst.ty.component()) {
            ([(Kind::IdScope, _), (Kind::GroupOperation, _), ..], scalar) => FeatureUse::GroupOp(
                op,
                GroupOperation(inst.literal(1)),
                scalar.unwrap_or(Scalar::U32),
            ),
            (
                [
                    (Kind::IdRef, _),
                    (Kind::IdScope, _),
                    (Kind::IdMemorySemantics, _),
                    ..,
                ],
                scalar,
            ) => {
                match pointee().and_then(|(class, ty)| Some((class, ty.shape()?))) {
                    // One capability offers all atomics on vectors, without their scalar extensions.
                    Some((_, shape)) if shape.is_vector() => {
                        return self.variant(Capability::AtomicFloat16VectorNV);
                    }
                    Some((class, shape)) => FeatureUse::AtomicOp(op, shape.scalar, class),
                    None => FeatureUse::Op(op, scalar),
                }
            }
            (inputs, scalar) => {
                let holder = if op == Op::ImageTexelPointer {
                    pointee().map_or(first, |(_, ty)| ty)
                } else {
                    first
                };
                match types.as_image(holder) {
                    Some(image) if op != Op::CopyObject => {
                        let takes_mask =
                            inputs.iter().any(|&(kind, _)| kind == Kind::ImageOperands);
                        let mask = if takes_mask {
                            inst.literals().next()
                        } else {
                            None
                        };
                        FeatureUse::ImageOp(op, image, ImageOperands(mask.unwrap_or(0)))
                    }
                    _ => FeatureUse::Op(op, first.component().or(scalar)),
                }
            }
        };
        self.feature(used);
    }

    /// The rules that look at more of an instruction than its feature use holds.
    #[inline]
    fn variants(&mut self, func: &Function, inst: &Inst, first: Type) {
        match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => self.built_in_member(inst, first),
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
                let layout = inst
                    .value(1 + usize::from(inst.op == Op::CooperativeMatrixStoreKHR))
                    .as_const();
                if layout
                    .and_then(|layout| self.module.default_number(layout))
                    .is_some_and(|layout| layout.bits > 1)
                {
                    self.variant(Capability::CooperativeMatrixLayoutsARM);
                }
            }
            Op::Dot if inst.ty == Type::BF16 => self.variant(Capability::BFloat16DotProductKHR),
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.spirv(glisten_caps::Need::capability(
                    match self.module.type_of(func, inst.value(0)).shape() {
                        Some(Shape { rows: 1, .. }) => Capability::DotProductInput4x8BitPacked,
                        Some(Shape {
                            rows: 4,
                            scalar: Scalar::I8 | Scalar::U8,
                            ..
                        }) => Capability::DotProductInput4x8Bit,
                        _ => Capability::DotProductInputAll,
                    },
                ));
            }
            op if (Op::ConvertFToU..=Op::FConvert).contains(&op)
                && self.matrix_use(inst.ty) != self.matrix_use(first) =>
            {
                self.feature(FeatureUse::Op(Op::CooperativeMatrixConvertUseEXT, None));
            }
            _ => {}
        }
    }

    fn built_in_member(&mut self, chain: &Inst, base: Type) {
        let types = &self.module.types;
        let Some((class @ (StorageClass::Input | StorageClass::Output), mut ty)) =
            types.as_pointer(base)
        else {
            return;
        };
        for index in chain
            .values()
            .skip(1)
            .map(|index| self.module.as_u32(index).unwrap_or(0))
        {
            if let Some(member) = types
                .as_struct(ty)
                .and_then(|block| block.members.get(index as usize))
            {
                return self.decorations(&member.decorations, class);
            }
            ty = types.part(ty, index).unwrap_or(ty);
        }
    }

    fn matrix_use(&self, ty: Type) -> Option<Operand> {
        let TypeKind::Other(id) = self.module.types.kind(ty) else {
            return None;
        };
        self.module.types.others[id].args.get(4).copied()
    }

    fn non_uniform(&mut self, func: &Function, inst: &Inst) {
        self.feature(FeatureUse::NonUniform(self.chosen_descriptor(func, inst)));
    }

    /// The kind of descriptor that an instruction takes from an array of them.
    fn chosen_descriptor(&self, func: &Function, inst: &Inst) -> Option<Descriptor> {
        let module = self.module;
        if !module.types.is_handle(inst.ty) {
            return None;
        }
        let root = func.root_pointer(inst.values().next()?);
        let (mut class, ty) = module.types.as_pointer(module.type_of(func, root))?;
        if let Value::Global(id) = root {
            class = module.effective_class(id);
        }
        match module.types.kind(ty) {
            TypeKind::Array { .. } => module.descriptor_in(class, ty),
            _ => None,
        }
    }
}
