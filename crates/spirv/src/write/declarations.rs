//! Types, constants and globals, each written when it is first needed.

use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;

use super::Writer;
use crate::binary;

impl Writer<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: Type) -> u32 {
        match self.ids.types[ty] {
            0 => self.declare_type(ty),
            id => id,
        }
    }

    #[inline]
    pub(super) fn constant(&mut self, id: ConstId) -> u32 {
        match self.ids.consts[id] {
            0 => self.declare_constant(id),
            written => written,
        }
    }

    /// Appends the words of an operand that is not an instruction's result.
    pub(super) fn operand(&mut self, operand: Operand, words: &mut Vec<u32>) {
        let word = match operand {
            Operand::Value(Value::Const(id)) => self.constant(id),
            Operand::Value(Value::Global(id)) => self.global(id),
            Operand::Value(Value::Inst(_)) => unreachable!("only code refers to instructions"),
            Operand::Literal(word) => word,
            Operand::Type(ty) => self.ty(ty),
            Operand::Text(text) => return binary::encode_text(&self.module.names[text], words),
            Operand::String(text) => self.string(&self.module.names[text]),
            Operand::Func(id) => self.ids.functions[id],
        };
        words.push(word);
    }

    pub(super) fn operands(&mut self, operands: &[Operand], words: &mut Vec<u32>) {
        for &operand in operands {
            self.operand(operand, words);
        }
    }

    pub(super) fn decorate(&mut self, id: u32, member: Option<u32>, decorations: &Decorations) {
        let mut words = std::mem::take(&mut self.scratch);
        for Attribute { kind, args } in &decorations.0 {
            words.clear();
            words.push(id);
            words.extend(member);
            words.push(kind.0);
            self.operands(args, &mut words);
            let op = match (member, &args[..]) {
                (None, [Operand::Value(_), ..]) => Op::DecorateId,
                (None, [Operand::Text(_)]) => Op::DecorateString,
                (None, _) => Op::Decorate,
                (Some(_), [Operand::Value(_), ..]) => Op::MemberDecorateIdEXT,
                (Some(_), [Operand::Text(_)]) => Op::MemberDecorateString,
                (Some(_), _) => Op::MemberDecorate,
            };
            self.out.annotations.push(op, &words);
        }
        self.scratch = words;
    }

    /// Declares a type that is identified by its words.
    pub(super) fn unique_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        let mut words = [&[op.0], operands].concat();
        if let Some(&id) = self.ids.by_words.get(&words) {
            return id;
        }
        let id = self.fresh();
        self.ids.by_words.insert(words.clone(), id);
        words[0] = id;
        self.out.declarations.push(op, &words);
        id
    }

    fn new_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.fresh();
        self.out.declarations.push_both(op, &[id], operands);
        id
    }

    fn declare_type(&mut self, ty: Type) -> u32 {
        let types = &self.module.types;
        let id = match types.kind(ty) {
            TypeKind::Void => self.new_type(Op::TypeVoid, &[]),
            TypeKind::Numeric(shape) if shape.is_scalar() => self.scalar_type(shape.scalar),
            TypeKind::Numeric(shape) => {
                let operands = [self.ty(shape.element().ty()), shape.elements()];
                self.new_type(
                    if shape.is_matrix() {
                        Op::TypeMatrix
                    } else {
                        Op::TypeVector
                    },
                    &operands,
                )
            }
            TypeKind::Array {
                element,
                length,
                stride,
            } => {
                let element = self.ty(element);
                let length = length.map(|length| self.constant(length));
                // Declaring the element can lead back here through a pointer.
                if self.ids.types[ty] != 0 {
                    return self.ids.types[ty];
                }
                let id = match length {
                    Some(length) => self.new_type(Op::TypeArray, &[element, length]),
                    None => self.new_type(Op::TypeRuntimeArray, &[element]),
                };
                self.stride(id, stride)
            }
            TypeKind::Struct(id) => return self.struct_type(ty, &types.structs[id]),
            TypeKind::Pointer {
                class,
                pointee,
                stride,
            } => self.pointer_type(ty, class, pointee, stride),
            TypeKind::Image(Image {
                texel,
                dim,
                depth,
                arrayed,
                multisampled,
                storage,
                format,
            }) => {
                let texel = self.ty(Type::scalar(texel));
                let sampled = 1 + u32::from(storage);
                self.new_type(
                    Op::TypeImage,
                    &[
                        texel,
                        dim.0,
                        depth.into(),
                        arrayed.into(),
                        multisampled.into(),
                        sampled,
                        format.0,
                    ],
                )
            }
            TypeKind::Sampler => self.new_type(Op::TypeSampler, &[]),
            TypeKind::SampledImage(image) => {
                let image = self.ty(image);
                self.new_type(Op::TypeSampledImage, &[image])
            }
            TypeKind::Other(other) => {
                // What a decoration names by id must be declared before its target.
                for decoration in &types.others[other].decorations.0 {
                    self.operands(&decoration.args, &mut Vec::new());
                }
                let mut words = Vec::new();
                self.operands(&types.others[other].args, &mut words);
                let id = self.new_type(types.others[other].op, &words);
                self.decorate(id, None, &types.others[other].decorations);
                id
            }
        };
        self.ids.types[ty] = id;
        id
    }

    fn scalar_type(&mut self, scalar: Scalar) -> u32 {
        let bits = scalar.bits();
        match scalar {
            Scalar::Bool => self.new_type(Op::TypeBool, &[]),
            _ if scalar.is_float() => {
                let operands: SmallVec<[u32; 2]> = [bits]
                    .into_iter()
                    .chain(scalar.encoding().map(|encoding| encoding.0))
                    .collect();
                self.new_type(Op::TypeFloat, &operands)
            }
            _ => self.new_type(Op::TypeInt, &[bits, scalar.is_signed().into()]),
        }
    }

    fn stride(&mut self, id: u32, stride: Option<u32>) -> u32 {
        if let Some(stride) = stride {
            self.out
                .annotations
                .push(Op::Decorate, &[id, Decoration::ArrayStride.0, stride]);
        }
        id
    }

    /// A device address inside a struct is declared forward, which breaks any cycle of types.
    fn pointer_type(
        &mut self,
        ty: Type,
        class: StorageClass,
        pointee: Type,
        stride: Option<u32>,
    ) -> u32 {
        let to_struct =
            self.module.types.as_struct(pointee).is_some() && self.ids.types[pointee] == 0;
        if class == StorageClass::PhysicalStorageBuffer
            && to_struct
            && !self.ids.open_structs.is_empty()
        {
            let id = self.fresh();
            self.out
                .declarations
                .push(Op::TypeForwardPointer, &[id, class.0]);
            self.ids.forward.push(ty);
            return self.stride(id, stride);
        }
        let is_block = self
            .module
            .types
            .as_struct(pointee)
            .is_some_and(|block| block.decorations.has(Decoration::Block));
        let pointee = self.ty(pointee);
        if self.ids.types[ty] != 0 {
            return self.ids.types[ty];
        }
        // spirv-val takes the block's types for those of whatever holds its address, unless that is declared forward.
        if is_block && class == StorageClass::PhysicalStorageBuffer {
            let id = self.fresh();
            self.out
                .declarations
                .push(Op::TypeForwardPointer, &[id, class.0]);
            self.out
                .declarations
                .push(Op::TypePointer, &[id, class.0, pointee]);
            return self.stride(id, stride);
        }
        let id = self.new_type(Op::TypePointer, &[class.0, pointee]);
        self.stride(id, stride)
    }

    fn struct_type(&mut self, ty: Type, definition: &Struct) -> u32 {
        self.ids.open_structs.push(ty);
        let members: Vec<u32> = definition
            .members
            .iter()
            .map(|member| self.ty(member.ty))
            .collect();
        self.ids.open_structs.pop();
        // What a decoration names by id must be declared before its target.
        for offset in definition.members.iter().filter_map(|member| {
            member
                .decorations
                .get(glisten_grammar::Decoration::OffsetIdEXT)
        }) {
            self.operands(offset, &mut Vec::new());
        }
        let id = self.new_type(Op::TypeStruct, &members);
        self.ids.types[ty] = id;
        self.name(id, definition.name);
        self.decorate(id, None, &definition.decorations);
        for (index, member) in (0..).zip(&definition.members) {
            if let Some(name) = member.name
                && self.options.names
            {
                self.out
                    .names
                    .with_text(Op::MemberName, &[id, index], &self.module.names[name]);
            }
            self.decorate(id, Some(index), &member.decorations);
        }
        while let Some(pointer) = self
            .ids
            .forward
            .pop_if(|_| self.ids.open_structs.is_empty())
        {
            let (class, pointee) = self
                .module
                .types
                .as_pointer(pointer)
                .expect("a pointer was declared");
            let pointee = self.ty(pointee);
            self.out.declarations.push(
                Op::TypePointer,
                &[self.ids.types[pointer], class.0, pointee],
            );
        }
        id
    }

    fn declare_constant(&mut self, id: ConstId) -> u32 {
        let Const { ty, kind } = &self.module.consts[id];
        let type_id = self.ty(*ty);
        let mut words = std::mem::take(&mut self.scratch);
        words.clear();
        words.extend([type_id, 0]);
        let op = match kind {
            ConstKind::Scalar(bits) => number(
                *ty,
                *bits,
                [Op::ConstantFalse, Op::ConstantTrue, Op::Constant],
                &mut words,
            ),
            ConstKind::Spec { default, .. } => number(
                *ty,
                *default,
                [
                    Op::SpecConstantFalse,
                    Op::SpecConstantTrue,
                    Op::SpecConstant,
                ],
                &mut words,
            ),
            ConstKind::Composite(parts) | ConstKind::SpecComposite(parts) => {
                words.extend(parts.iter().map(|&part| self.constant(part)));
                if self.module.is_specialized(id) {
                    Op::SpecConstantComposite
                } else {
                    Op::ConstantComposite
                }
            }
            ConstKind::Null => Op::ConstantNull,
            ConstKind::Undef => Op::Undef,
            ConstKind::SpecOp(Op::UConvert, args) if self.version < 4 => {
                self.zero_extension(*ty, args[0], &mut words);
                Op::SpecConstantOp
            }
            ConstKind::SpecOp(op, args) => {
                words.push(op.opcode());
                self.operands(args, &mut words);
                Op::SpecConstantOp
            }
            ConstKind::Other(op, args) => {
                self.operands(args, &mut words);
                *op
            }
        };
        words[1] = self.fresh();
        self.out.declarations.push(op, &words);
        self.ids.consts[id] = words[1];
        if let ConstKind::Spec {
            id: Some(spec_id), ..
        } = *kind
        {
            self.out
                .annotations
                .push(Op::Decorate, &[words[1], Decoration::SpecId.0, spec_id]);
        }
        self.name(words[1], self.module.const_names.get(&id).copied());
        self.scratch = words;
        self.ids.consts[id]
    }

    /// Before SPIR-V 1.4 a specialization cannot extend with zeros, so it extends the sign and masks.
    /// Appends the op and the operands of that last step.
    fn zero_extension(&mut self, ty: Type, operand: Operand, words: &mut Vec<u32>) {
        let from = operand
            .as_value()
            .and_then(Value::as_const)
            .expect("the operand is a constant");
        let narrow = self.module.consts[from].ty.component().expect("an integer");
        let shape = ty.shape().expect("an integer");
        let type_id = self.ty(ty);
        let operand = self.constant(from);
        let extended = self.fresh();
        self.out.declarations.push(
            Op::SpecConstantOp,
            &[type_id, extended, Op::SConvert.opcode(), operand],
        );

        let mut mask = self.fresh();
        let mut literal = vec![self.ty(Type::scalar(shape.scalar)), mask];
        binary::encode_number(
            Number::new(shape.scalar, narrow.mask() & shape.scalar.mask()),
            &mut literal,
        );
        self.out.declarations.push(Op::Constant, &literal);
        if shape.is_vector() {
            let components = [mask; 4];
            mask = self.fresh();
            self.out.declarations.push_both(
                Op::ConstantComposite,
                &[type_id, mask],
                &components[..shape.rows.into()],
            );
        }
        words.extend([Op::BitwiseAnd.opcode(), extended, mask]);
    }

    pub(super) fn global(&mut self, id: GlobalId) -> u32 {
        if self.ids.globals[id] == 0 {
            let global = &self.module.globals[id];
            let ty = self.ty(global.ty);
            let initializer = global.initializer.map(|value| {
                if global.class != glisten_grammar::StorageClass::Workgroup {
                    return self.constant(value);
                }
                // Shared memory can start only as zero, and only in this spelling.
                let words = [self.ty(self.module.global_type(id)), self.fresh()];
                self.out.declarations.push(Op::ConstantNull, &words);
                words[1]
            });
            let result = self.fresh();

            let is_typed = self.module.types.as_pointer(global.ty).is_some();
            let op = if is_typed {
                Op::Variable
            } else {
                Op::UntypedVariableKHR
            };
            self.out.declarations.push_both(
                op,
                &[ty, result, global.class.0],
                initializer.as_slice(),
            );
            self.name(result, global.name);
            self.decorate(result, None, &global.decorations);
            self.ids.globals[id] = result;
        }
        self.ids.globals[id]
    }
}

/// Appends a scalar's literal words, and picks its op from those for false, true and numbers.
fn number(ty: Type, bits: u64, ops: [Op; 3], words: &mut Vec<u32>) -> Op {
    match ty.component().expect("a scalar type") {
        Scalar::Bool => ops[bits as usize],
        scalar => {
            binary::encode_number(Number::new(scalar, bits), words);
            ops[2]
        }
    }
}
