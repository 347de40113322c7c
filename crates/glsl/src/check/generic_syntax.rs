//! The parameters of types such as `coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA>`.

use glisten_base::Code;
use glisten_caps::Atom;
use glisten_grammar::{Capability, MemoryModel};
use glisten_ir::{Class, Op, Operand, Scalar, SmallVec};

use super::{Checker, Parsed};

use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    /// `spirv_type(id = 4472, operands...)`
    fn spirv_type(&mut self) -> Parsed<Ty> {
        let span = self.advance().span;
        self.expect(Punct::LeftParen)?;
        let mut set = None;
        let mut id = None;
        let mut operands = Vec::new();
        self.separated(Punct::RightParen, |this| {
            if let Some(key) = this.peek().word()
                && this.peek_ahead(1).is(Punct::Assign)
            {
                return this.named_argument(key, &mut set, &mut id);
            }
            if this.at_type() && !this.at_constructor() {
                let ty = this.nested(Self::type_specifier)?;
                operands.push(Operand::Type(this.program.plain(ty)));
                return Ok(());
            }
            let as_id = this
                .peek()
                .word()
                .is_some_and(|word| this.name(word) == "spirv_id");
            if as_id {
                this.advance();
            }
            let mut args = Default::default();
            this.operand(as_id, &mut args)?;
            operands.extend(args);
            Ok(())
        })?;
        let (Some(id), None) = (id, set) else {
            self.error(
                Code::Declaration,
                span,
                "`spirv_type` needs the `id` of a core instruction",
            );
            return Ok(Ty::Error);
        };
        // A number is the same type as its GLSL name.
        let class = match (Op(id), &operands[..]) {
            (Op::TypeFloat, [_]) => Some(Class::Float),
            (Op::TypeInt, &[_, Operand::Literal(is_signed)]) => Some(if is_signed == 0 {
                Class::Unsigned
            } else {
                Class::Signed
            }),
            _ => None,
        };
        if let Some(scalar) = class.and_then(|class| Scalar::of(class, operands[0].as_literal()?)) {
            return Ok(Ty::scalar(scalar));
        }
        Ok(Ty::Spirv(
            self.program.module.types.other(Op(id & 0xffff), operands),
        ))
    }
    /// From the template's name to its closing bracket.
    pub(super) fn generic_type(&mut self, template: Template) -> Parsed<Ty> {
        if template == Template::Spirv {
            return self.spirv_type();
        }
        let start = self.advance().span;
        self.expect(Punct::Less)?;
        let mut component = None;
        let mut args = SmallVec::new();
        let mut is_faulty = false;
        self.separated(Punct::Greater, |this| {
            let span = this.peek().span;
            let problem = if this.at_type() && !this.at_constructor() {
                let ty = this.nested(Self::type_specifier)?;
                let is_first = component.is_none() && args.is_empty();
                component = ty
                    .shape()
                    .filter(|shape| shape.is_scalar() && is_first)
                    .map(|shape| shape.scalar);
                component.is_none().then_some((
                    ty,
                    "only the first parameter can be a type, and it must be a scalar",
                ))
            } else {
                // A comparison would take the closing bracket for its own.
                let arg =
                    this.nested(|this| this.binary_chain(Punct::Shl.precedence().unwrap_or(1)))?;
                let fits = this.ty(arg).is_integer_scalar() || this.ty(arg) == Ty::BOOL;
                let constant = if fits { this.constant(arg) } else { None };
                args.extend(constant);
                constant.is_none().then_some((
                    this.ty(arg),
                    "a type's parameter must be a constant integer expression",
                ))
            };
            is_faulty |= problem.is_some();
            if let Some(problem) = problem.filter(|problem| problem.0 != Ty::Error) {
                this.error(Code::Declaration, span, problem.1);
            }
            Ok(())
        })?;
        let class = match template {
            Template::FloatMatrixNv => Some(Class::Float),
            Template::SignedMatrixNv => Some(Class::Signed),
            Template::UnsignedMatrixNv => Some(Class::Unsigned),
            _ => None,
        };
        if let Some(class) = class
            && !args.is_empty()
        {
            component = self
                .program
                .module
                .as_u32(args.remove(0))
                .and_then(|bits| Scalar::of(class, bits));
        }
        // Both kinds of vector are one SPIR-V type, which either capability provides.
        if let Template::CooperativeVector | Template::LongVector = template {
            let capability = if template == Template::LongVector {
                Capability::LongVectorEXT
            } else {
                Capability::CooperativeVectorNV
            };
            self.program
                .module
                .header
                .preferred
                .insert(Atom::capability(capability));
        }
        // Cooperative operations are defined in the Vulkan memory model only.
        if class.is_some() || matches!(template, Template::Matrix | Template::CooperativeVector) {
            self.program.module.header.memory_model = Some(MemoryModel::Vulkan);
        }
        self.program.use_storage_buffer |= template != Template::LongVector;
        Ok(match self.program.instantiate(template, component, args) {
            _ if is_faulty => Ty::Error,
            Ok(ty) => ty,
            Err(problem) => {
                self.error(
                    Code::Declaration,
                    self.since(start),
                    format!("this type {problem}"),
                );
                Ty::Error
            }
        })
    }
}
