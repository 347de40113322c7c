//! The instances of the predeclared templates: vectors, matrices, objects and the types of inline SPIR-V.

use glisten_base::{Code, Span};
use glisten_ir::{self as ir, Op, Operand};

use super::Checker;
use crate::Checked;
use crate::predeclared::{Generic, Object, ObjectKind};
use crate::syntax::Argument;
use crate::types::*;

impl<'a> Checker<'a> {
    pub(super) fn generic_type(
        &mut self,
        generic: Generic,
        syntax: &'a [Argument],
        span: Span,
    ) -> Checked<Ty> {
        let arguments = self.template_arguments(syntax)?;
        if let (
            Generic::Object(class),
            &[TemplateArgument::Type(element)],
            [Argument::Type(syntax)],
        ) = (generic, &arguments[..], syntax)
            && matches!(
                class.kind,
                ObjectKind::Structured(_) | ObjectKind::Append | ObjectKind::Consume
            )
            && matches!(
                self.types.without_arrays(element),
                Ty::Numeric(Numeric {
                    shape: Shape::Matrix(..),
                    ..
                })
            )
        {
            let (_, stated) = self.base_type(syntax)?;
            return Ok(self.types.object(
                class,
                element,
                self.major_or_default(stated, syntax) as u32,
            ));
        }
        self.predeclared_type(generic, &arguments, span)
    }

    pub(super) fn predeclared_type(
        &mut self,
        generic: Generic,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Ty> {
        use TemplateArgument::{Type, Value};
        let base = |ty| {
            if let Ty::Numeric(Numeric {
                base,
                shape: Shape::Scalar,
            }) = ty
            {
                Some(base)
            } else {
                None
            }
        };
        let ty = match (generic, arguments) {
            (Generic::Vector, []) => Some(Base::Float.vector(4).ty()),
            (Generic::Vector, &[Type(ty)]) => base(ty).map(|base| base.vector(4).ty()),
            (Generic::Vector, &[Type(ty), Value(count @ 1..=4)]) => {
                base(ty).map(|base| base.shaped(Shape::Vector(count as u8)).ty())
            }
            (Generic::Matrix, []) => Some(Base::Float.shaped(Shape::Matrix(4, 4)).ty()),
            (Generic::Matrix, &[Type(ty)]) => {
                base(ty).map(|base| base.shaped(Shape::Matrix(4, 4)).ty())
            }
            (Generic::Matrix, &[Type(ty), Value(rows @ 1..=4), Value(columns @ 1..=4)]) => {
                base(ty).map(|base| base.shaped(Shape::Matrix(rows as u8, columns as u8)).ty())
            }
            (Generic::ResultId, &[Type(ty)]) => Some(ty),
            (Generic::SpirvOpaqueType, [Value(opcode), operands @ ..])
            | (Generic::SpirvType, [Value(opcode), Value(_), Value(_), operands @ ..]) => {
                Some(self.spirv_type(Op(*opcode as u16 as u32), operands, span)?)
            }
            (Generic::Object(class), _) => self.object_type(class, arguments, span)?,
            _ => None,
        };
        match ty {
            Some(ty) => Ok(ty),
            None => {
                let message = format!(
                    "this type does not take the arguments `{}`",
                    self.types.spell_arguments(arguments, &self.b.module.names)
                );
                self.fail(Code::Argument, span, message)
            }
        }
    }

    fn object_type(
        &mut self,
        class: &'static Object,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Option<Ty>> {
        use ObjectKind::*;
        use TemplateArgument::{Type, Value};
        let (element, number) = match (class.kind, arguments) {
            (Texture(_), []) => (Base::Float.vector(4).ty(), 0),
            (Texture(texture), &[Type(ty)] | &[Type(ty), Value(_)])
                if texture.is_multisampled || arguments.len() == 1 =>
            {
                self.check_texel_type(ty, texture, span)?;
                (ty, 0)
            }
            (Sampler | ComparisonSampler | Bytes(_) | AccelerationStructure, []) => (Ty::Void, 0),
            (ConstantBuffer | TextureBuffer, &[Type(ty @ Ty::Struct(_))])
            | (Structured(_) | Append | Consume | Stream(_), &[Type(ty)]) => {
                self.require_data(ty, span)?;
                (ty, 0)
            }
            (InputPatch | OutputPatch, &[Type(ty), Value(count @ 1..=32)]) => {
                self.require_data(ty, span)?;
                (ty, count as u32)
            }
            (RayQuery, &[Value(flags)] | &[Value(flags), Value(_)]) => (Ty::Void, flags as u32),
            (HitObject, []) => (Ty::Void, self.reordering_op("TypeHitObject").0),
            (Pointer, &[Type(ty)]) => (ty, 0),
            (Pointer | Constant, &[Type(ty), Value(number)]) => (ty, number as u32),
            (Literal, &[Type(ty)]) => (ty, 0),
            _ => return Ok(None),
        };
        Ok(Some(self.types.object(class, element, number)))
    }

    fn spirv_type(&mut self, op: Op, arguments: &[TemplateArgument], span: Span) -> Checked<Ty> {
        let mut operands = Vec::new();
        for argument in arguments {
            let TemplateArgument::Type(ty) = *argument else {
                return self.fail(
                    Code::Argument,
                    span,
                    "the operands of a SPIR-V type are types, `vk::integral_constant` or `vk::Literal`",
                );
            };
            operands.push(match self.types.as_object(ty) {
                Some(literal) if literal.class.kind == ObjectKind::Literal => {
                    match self.types.as_object(literal.element) {
                        Some(constant) if constant.class.kind == ObjectKind::Constant => {
                            Operand::Literal(constant.number)
                        }
                        _ => {
                            return self.fail(
                                Code::Argument,
                                span,
                                "the argument of `vk::Literal` must be a `vk::integral_constant`",
                            );
                        }
                    }
                }
                Some(constant) if constant.class.kind == ObjectKind::Constant => {
                    let scalar = self
                        .lower(constant.element)
                        .as_scalar()
                        .unwrap_or(ir::Scalar::U32);
                    self.b
                        .module
                        .number(ir::Number::new(scalar, constant.number.into()))
                        .into()
                }
                _ => Operand::Type(self.lower(ty)),
            });
        }
        Ok(Ty::Spirv(self.type_of_instruction(op, operands)))
    }

    pub(super) fn type_of_instruction(&mut self, op: Op, operands: Vec<Operand>) -> ir::Type {
        let types = &mut self.b.module.types;
        let known = match (op, &operands[..]) {
            (Op::TypeInt, &[Operand::Literal(bits), Operand::Literal(sign)]) => ir::Scalar::of(
                if sign == 0 {
                    ir::Class::Unsigned
                } else {
                    ir::Class::Signed
                },
                bits,
            )
            .map(ir::Type::scalar),
            (Op::TypeFloat, &[Operand::Literal(bits)]) => {
                ir::Scalar::of(ir::Class::Float, bits).map(ir::Type::scalar)
            }
            (Op::TypeVector, &[Operand::Type(ty), Operand::Literal(count @ 2..=4)]) => ty
                .as_scalar()
                .map(|scalar| ir::Type::vector(scalar, count as u8)),
            (Op::TypeArray, &[Operand::Type(element), Operand::Value(length)]) => {
                Some(types.intern(ir::TypeKind::Array {
                    element,
                    length: length.as_const(),
                    stride: None,
                }))
            }
            (Op::TypePointer, &[Operand::Literal(class), Operand::Type(pointee)]) => {
                Some(types.pointer(glisten_grammar::StorageClass(class), pointee))
            }
            _ => None,
        };
        known.unwrap_or_else(|| types.other(op, operands))
    }
}
