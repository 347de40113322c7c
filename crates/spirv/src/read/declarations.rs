//! Types, constants and globals.

use glisten_base::{Code, Span};
use glisten_grammar::{BuiltIn, Decoration, Dim, ImageFormat, StorageClass};
use glisten_ir::*;

use super::{Entity, Reader, unsupported};
use crate::binary::{self, Instruction, Result, invalid};

impl Reader<'_> {
    pub(super) fn declaration(
        &mut self,
        module: &mut Module,
        inst: &Instruction,
        span: Span,
    ) -> Result<()> {
        let name = ops::name(inst.op).unwrap_or("");
        let operand = match inst.op {
            Op::TypeFunction => return self.define(inst.result, Entity::Dropped),
            Op::TypeForwardPointer => return self.forward_pointer(module, inst.words),
            Op::TypePointer if self.entity(inst.result) != Entity::Undefined => return Ok(()),
            Op::UntypedVariableKHR if inst.words.len() > 1 => {
                return Err(unsupported("an untyped variable with a data type"));
            }
            Op::Variable | Op::UntypedVariableKHR => {
                Value::Global(self.global(module, inst, span)?).into()
            }
            Op::Undef => module.undef(self.data_type(inst.ty)?).into(),
            _ if name.starts_with("Type") && inst.result != 0 => {
                Operand::Type(self.new_type(module, inst)?)
            }
            _ if name.contains("Constant") && inst.ty != 0 => {
                self.new_constant(module, inst)?.into()
            }
            _ => return Err(invalid("this instruction cannot be outside a function")),
        };
        self.define(inst.result, Entity::Operand(operand))
    }

    /// A type that has values.
    pub(super) fn data_type(&self, id: u32) -> Result<Type> {
        Some(self.ty(id)?)
            .filter(|&ty| ty != Type::VOID)
            .ok_or_else(|| invalid("void has no values"))
    }

    fn forward_pointer(&mut self, module: &mut Module, words: &[u32]) -> Result<()> {
        let &id = self
            .pointees
            .get(&words[0])
            .ok_or_else(|| invalid("the pointer is never declared"))?;
        let pointee = self.ty(id).unwrap_or_else(|_| {
            let id = *self
                .forward_structs
                .entry(id)
                .or_insert_with(|| module.types.structs.push(Struct::default()));
            module.types.intern(TypeKind::Struct(id))
        });
        let stride = self.annotations.literal(words[0], Decoration::ArrayStride);
        let pointer = module.types.intern(TypeKind::Pointer {
            class: StorageClass(words[1]),
            pointee,
            stride,
        });
        self.define(words[0], Entity::Operand(Operand::Type(pointer)))
    }

    fn new_type(&mut self, module: &mut Module, inst: &Instruction) -> Result<Type> {
        let id = inst.result;
        let words = inst.words;
        if inst.op != Op::TypeStruct && self.forward_structs.contains_key(&id) {
            return Err(unsupported("a forward pointer to what is not a struct"));
        }
        let stride = self.annotations.literal(id, Decoration::ArrayStride);
        let kind = match inst.op {
            Op::TypeVoid => TypeKind::Void,
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => {
                return inst.scalar().map(Type::scalar).ok_or_else(|| {
                    unsupported(format_args!("a {}-bit number of this kind", words[0]))
                });
            }
            Op::TypeVector if words[1] > 4 => {
                let args = vec![
                    Operand::Type(self.data_type(words[0])?),
                    Operand::Literal(words[1]),
                ];
                return Ok(module.types.other(inst.op, args));
            }
            Op::TypeVector | Op::TypeMatrix if !(2..=4).contains(&words[1]) => {
                return Err(unsupported(format_args!("a length of {}", words[1])));
            }
            Op::TypeVector | Op::TypeMatrix => {
                TypeKind::Numeric(match (inst.op, self.ty(words[0])?.shape()) {
                    (Op::TypeVector, Some(part)) if part.is_scalar() => Shape {
                        rows: words[1] as u8,
                        ..part
                    },
                    (Op::TypeMatrix, Some(part)) if part.is_vector() => Shape {
                        columns: words[1] as u8,
                        ..part
                    },
                    _ => return Err(invalid("the component type is wrong")),
                })
            }
            Op::TypeArray => {
                let length = self.constant(words[1])?;
                let is_integer = module.consts[length]
                    .ty
                    .as_scalar()
                    .is_some_and(Scalar::is_integer);
                let is_positive = module
                    .as_number(length)
                    .is_some_and(|count| count.as_i128() > 0);
                if !is_integer || !(is_positive || module.is_specialized(length)) {
                    return Err(invalid("an array's length must be a positive integer"));
                }
                TypeKind::Array {
                    element: self.data_type(words[0])?,
                    length: Some(length),
                    stride,
                }
            }
            Op::TypeRuntimeArray => TypeKind::Array {
                element: self.data_type(words[0])?,
                length: None,
                stride,
            },
            Op::TypeStruct => TypeKind::Struct(self.new_struct(module, inst)?),
            Op::TypePointer => TypeKind::Pointer {
                class: StorageClass(words[0]),
                pointee: self.ty(words[1])?,
                stride,
            },
            Op::TypeImage => TypeKind::Image(Image {
                texel: self
                    .ty(words[0])?
                    .as_scalar()
                    .ok_or_else(|| invalid("the sampled type must be a scalar"))?,
                dim: Dim(words[1]),
                depth: words[2].min(2) as u8,
                arrayed: words[3] != 0,
                multisampled: words[4] != 0,
                storage: words[5] == 2,
                format: ImageFormat(words[6]),
            }),
            Op::TypeSampler => TypeKind::Sampler,
            Op::TypeSampledImage => match self.ty(words[0])? {
                image if matches!(module.types.kind(image), TypeKind::Image(_)) => {
                    TypeKind::SampledImage(image)
                }
                _ => return Err(invalid("the operand must be an image type")),
            },
            op => {
                let args = self.operands(module, binary::inputs(op), words)?.into_vec();
                let decorations = self.decorations(module, id, None)?;
                TypeKind::Other(module.types.others.intern(OtherType {
                    op,
                    args,
                    decorations,
                }))
            }
        };
        let ty = module.types.intern(kind);
        module
            .types
            .passed_limit(ty)
            .map_or(Ok(ty), |limit| Err(Code::TooLarge.error(Span::NONE, limit)))
    }

    fn new_struct(&mut self, module: &mut Module, inst: &Instruction) -> Result<StructId> {
        let id = inst.result;
        let member = |(index, &ty)| {
            let name = self.annotations.name(module, id, Some(index));
            let ty = self.data_type(ty)?;
            Ok(Member {
                name,
                ty,
                decorations: self.decorations(module, id, Some(index))?,
            })
        };
        let members = (0..).zip(inst.words).map(member).collect::<Result<_>>()?;
        let name = self.annotations.name(module, id, None);
        let decorations = self.decorations(module, id, None)?;
        let slot = self
            .forward_structs
            .remove(&id)
            .unwrap_or_else(|| module.types.structs.push(Struct::default()));
        module.types.structs[slot] = Struct {
            name,
            members,
            decorations,
        };
        Ok(slot)
    }

    fn new_constant(&mut self, module: &mut Module, inst: &Instruction) -> Result<ConstId> {
        let ty = self.data_type(inst.ty)?;
        let words = inst.words;
        let number = || match (inst.op, ty.as_scalar()) {
            (Op::Constant | Op::SpecConstant, Some(scalar)) if scalar != Scalar::Bool => {
                Ok(Number::new(scalar, binary::bits(words)))
            }
            (Op::ConstantTrue | Op::SpecConstantTrue, Some(Scalar::Bool)) => {
                Ok(Number::new(Scalar::Bool, 1))
            }
            (Op::ConstantFalse | Op::SpecConstantFalse, Some(Scalar::Bool)) => {
                Ok(Number::new(Scalar::Bool, 0))
            }
            _ => Err(invalid("the constant does not fit its type")),
        };
        let id = match inst.op {
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => module.number(number()?),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let id = module.spec_constant(
                    self.annotations.literal(inst.result, Decoration::SpecId),
                    number()?,
                );
                module.kept_consts.push(id);
                id
            }
            Op::ConstantNull => module.zero(ty),
            Op::ConstantComposite | Op::SpecConstantComposite => module.composite(
                ty,
                &words
                    .iter()
                    .map(|&part| self.constant(part))
                    .collect::<Result<Vec<_>>>()?,
            ),
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT
                if replicas(module, ty).is_some() =>
            {
                module.composite(
                    ty,
                    &vec![self.constant(words[0])?; replicas(module, ty).unwrap_or(0)],
                )
            }
            Op::SpecConstantOp => {
                let op = Some(Op(words[0])).filter(|op| {
                    op.set().is_none() && op.info().is_some_and(|info| info.has_type())
                });
                let op = op.ok_or_else(|| {
                    invalid(format_args!("opcode {} makes no constant", words[0]))
                })?;
                let args = self.operands(module, binary::inputs(op), &words[1..])?;
                module.constant(ty, ConstKind::SpecOp(op, args[..].into()))
            }
            op => {
                let args = self.operands(module, binary::inputs(op), words)?;
                module.constant(ty, ConstKind::Other(op, args[..].into()))
            }
        };
        // Equal constants are one in the IR, so a plain one has no name of its own.
        if module.is_specialized(id)
            && let Some(name) = self.annotations.name(module, inst.result, None)
        {
            module.const_names.insert(id, name);
        }
        if self.annotations.literal(inst.result, Decoration::BuiltIn)
            == Some(BuiltIn::WorkgroupSize.0)
        {
            self.workgroup_size = Some(id);
        }
        Ok(id)
    }

    fn global(&self, module: &mut Module, inst: &Instruction, span: Span) -> Result<GlobalId> {
        let class = StorageClass(inst.words[0]);
        if class == StorageClass::Function {
            return Err(invalid(
                "a variable of class Function must be in a function",
            ));
        }
        let initializer = match inst.words.get(1).map(|&id| self.operand(id)).transpose()? {
            Some(Operand::Value(Value::Global(_))) => {
                return Err(unsupported("a global initialized with a pointer"));
            }
            _ => inst.words.get(1).map(|&id| self.constant(id)).transpose()?,
        };
        let name = self.annotations.name(module, inst.result, None);
        let ty = self.ty(inst.ty)?;
        let decorations = Decorations::default();
        Ok(module.globals.push(Global {
            name,
            ty,
            class,
            initializer,
            decorations,
            span,
            kept: false,
        }))
    }
}

/// How many parts a replicated composite has, if they are few enough to spell out.
pub(super) fn replicas(module: &Module, ty: Type) -> Option<usize> {
    module
        .part_count(ty)
        .map(|count| count as usize)
        .filter(|&count| count < 0xfff0)
}
