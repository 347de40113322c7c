//! The functions of the namespace `vk`, and those that `vk::ext_instruction` declares.

use glisten_grammar::{ExecutionMode, StorageClass};
use glisten_ir::Operand;

use super::Class::*;
use super::*;
use crate::check::{Cast, Direction, Form};
use crate::layout::Rules;
use crate::scope::FunctionId;

pub(super) static TABLE: &[Intrinsic] = &[
    whole("ReadClock", "u", Any, |c, call| {
        c.literal_word(&Term::value(Ty::UINT, call.values[0], call.span))?;
        call.scalar(
            Base::Uint64,
            c.b.op(Op::ReadClockKHR, ir::Type::U64, &call.values),
        )
    }),
    whole("RawBufferLoad", "T?u", Only(Base::Uint64), |c, call| {
        let ty = c.stated_type(call.given)?.unwrap_or(Ty::UINT);
        let place = c.at_address(call.values[0], ty, call.span)?;
        c.loaded(&place)
    }),
    whole("RawBufferStore", "T*?u", Only(Base::Uint64), |c, call| {
        let value = &call.given.terms[1];
        let ty = c.stated_type(call.given)?.unwrap_or(c.concrete_type(value));
        let place = c.at_address(call.values[0], ty, call.span)?;
        c.assign(&place, value)?;
        call.void()
    }),
    whole("static_pointer_cast", "*", Any, pointer_cast),
    whole("reinterpret_pointer_cast", "*", Any, pointer_cast),
    whole("ext_execution_mode", "u+", Any, |c, call| {
        execution_mode(c, call, false)
    }),
    whole("ext_execution_mode_id", "u+", Any, |c, call| {
        execution_mode(c, call, true)
    }),
];

fn pointer_cast(c: &mut Checker, call: &Call) -> Checked<Term> {
    let pointer = &call.given.terms[0];
    let (Some(instance), Some(pointee)) =
        (c.types.as_object(pointer.ty), c.stated_type(call.given)?)
    else {
        return c.no_overload(call.given);
    };
    if instance.class.kind != ObjectKind::Pointer {
        return c.no_overload(call.given);
    }
    let alignment = if let Some(&TemplateArgument::Value(number)) = call.given.stated.get(1) {
        number as u32
    } else {
        0
    };
    Ok(Term::value(
        c.types.object(instance.class, pointee, alignment),
        c.load(pointer)?,
        call.span,
    ))
}

fn execution_mode(c: &mut Checker, call: &Call, takes_ids: bool) -> Checked<Term> {
    let mut args = ir::Operands::new();
    for term in call.given.terms {
        let term = c.converted(term, Ty::UINT)?;
        args.push(match term.as_const() {
            Some(constant) if takes_ids && !args.is_empty() => constant.into(),
            _ => Operand::Literal(c.literal_word(&term)?),
        });
    }
    let kind = ExecutionMode(args.remove(0).as_literal().expect("the mode is a literal"));
    c.interface.needs.modes.push(ir::Attribute { kind, args });
    call.void()
}

impl Checker<'_> {
    pub fn at_address(&mut self, address: Value, ty: Ty, span: Span) -> Checked<Term> {
        let major = if self.is_slang() {
            self.major_in_slang(ty, self.default_major())
        } else {
            crate::syntax::Major::Column
        };
        self.require_layout(ty, major, span)?;
        // Only a member of a struct can say how its matrices are laid out.
        let rules = if self.is_slang() {
            Rules::Scalar
        } else {
            Rules::for_storage(self.options.packing)
        };
        let mut member = self.layouts.member(
            &mut self.types,
            self.b.module,
            &Member {
                major,
                ..Member::plain(None, ty)
            },
            rules,
        );
        let is_wrapped = !member.decorations.0.is_empty();
        let mut stored = member.ty;
        if is_wrapped {
            member
                .decorations
                .add(glisten_grammar::Decoration::Offset, &[0]);
            stored = self.b.module.types.add_struct(ir::Struct {
                members: vec![member],
                ..Default::default()
            });
        }
        let pointer_type = self
            .b
            .module
            .types
            .pointer(StorageClass::PhysicalStorageBuffer, stored);
        let mut pointer = self.b.op(Op::ConvertUToPtr, pointer_type, &[address]);
        if is_wrapped {
            let first = self.uint(0);
            pointer = self.b.access(pointer, &[first]);
        }
        Ok(Term::variable(ty, pointer, span))
    }

    pub fn inline_instruction(
        &mut self,
        id: FunctionId,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Term> {
        let function = &self.functions.all[id];
        let syntax = function.syntax;
        let result = function.result;
        let context = function.context;
        let parameters = function.parameters.clone();
        let attribute = self
            .attribute(&syntax.attributes, "vk::ext_instruction")
            .expect("the function has the attribute");
        let (number, set) = self.within(context, |this| {
            this.note_extensions(&syntax.attributes)?;
            let first = this.attribute_argument(attribute, 0)?;
            let set = attribute
                .arguments
                .get(1)
                .map(|&set| this.evaluate_string(set))
                .transpose()?;
            Ok((this.evaluate_u32(first)?, set.unwrap_or_default()))
        })?;
        let mut operands = ir::Operands::new();
        let op = if set.is_empty() {
            Op(number & 0xffff)
        } else {
            Op::extended(set, number).unwrap_or_else(|| {
                operands.extend([
                    Operand::String(self.b.module.names.intern(set)),
                    Operand::Literal(number),
                ]);
                Op::ExtInst
            })
        };
        for ((parameter, declared), given) in parameters.iter().zip(&syntax.parameters).zip(0..) {
            let argument = match (arguments.get(given), parameter.default) {
                (Some(argument), _) => argument.clone(),
                (None, default) => self.within(context, |this| {
                    this.default_argument(
                        parameter.ty,
                        default.expect("the call has enough arguments"),
                    )
                })?,
            };
            let is_reference = self
                .attribute(&declared.attributes, "vk::ext_reference")
                .is_some()
                || parameter.direction != Direction::In;
            operands.push(match argument.form {
                _ if self.types.as_resource(argument.ty).is_some() => if is_reference {
                    self.descriptor(&argument)?
                } else {
                    self.load_descriptor(&argument)?
                }
                .into(),
                Form::Pointer(pointer) if is_reference => pointer.into(),
                _ if is_reference => {
                    return self.fail(
                        Code::Argument,
                        argument.span,
                        "this argument is passed by reference, and so must be a variable",
                    );
                }
                _ => {
                    let value = self.convert(&argument, parameter.ty, Cast::Implicit)?;
                    match self.attribute(&declared.attributes, "vk::ext_literal") {
                        Some(_) => Operand::Literal(self.literal_word(&Term::value(
                            parameter.ty,
                            value,
                            argument.span,
                        ))?),
                        None => value.into(),
                    }
                }
            });
        }
        let inst = ir::Inst::new(op, self.lower(result), operands, span);
        if !ir::is_well_typed(self.b.module, &self.b.func, &inst) {
            return self.fail(
                Code::Argument,
                span,
                format!("these are not the operands and the result of `Op{op:?}`"),
            );
        }
        let decorations =
            self.within(context, |this| this.inline_decorations(&syntax.attributes))?;
        let made = self.b.push(inst);
        if !decorations.0.is_empty() {
            self.b.func.inst_decorations.push((made, decorations));
        }
        if ir::ops::row(op).effect == ir::ops::Effect::Ends {
            self.b.exit(ir::Target::Unreachable, &[]);
        }
        Ok(if result == Ty::Void {
            Term::void(span)
        } else {
            Term::value(result, Value::Inst(made), span)
        })
    }
}
