//! Calls of functions that `spirv_instruction` declares.

use glisten_base::Code;
use glisten_ir::{Op, Operand, Operands, Type, Value};

use super::Lowering;
use crate::tree::*;

impl Lowering<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        function: &Function,
        instruction: Instruction,
        args: &[ExprId],
    ) -> Option<Value> {
        let mut operands = Operands::new();
        let op = match instruction
            .set
            .filter(|&set| !self.program.name(set).is_empty())
        {
            None => Op(instruction.id & 0xffff),
            Some(set) => {
                Op::extended(self.program.name(set), instruction.id).unwrap_or_else(|| {
                    operands.extend([Operand::String(set), Operand::Literal(instruction.id)]);
                    Op::ExtInst
                })
            }
        };
        self.opcode(function, op, operands, args)
    }

    /// An instruction that has the arguments of a call after `operands`.
    pub(super) fn opcode(
        &mut self,
        function: &Function,
        op: Op,
        mut operands: Operands,
        args: &[ExprId],
    ) -> Option<Value> {
        for (&arg, param) in args.iter().zip(
            function
                .params
                .iter()
                .map(|&param| &self.program.vars[param]),
        ) {
            if let ExprKind::String(text) = self.program.exprs[arg].kind {
                operands.push(Operand::String(text));
                continue;
            }
            let by_reference = param.qualifiers.has(Flag::ByReference)
                || matches!(param.qualifiers.storage, Storage::Out | Storage::InOut);
            let value = if by_reference {
                self.pointer(arg)
            } else {
                self.value(arg)
            };
            operands.push(match self.b.module.as_number(value) {
                Some(number) if param.qualifiers.has(Flag::Literal) => {
                    Operand::Literal(number.bits as u32)
                }
                _ => value.into(),
            });
        }
        let ty = self.plain(function.result);
        let value = match op.info() {
            Some(info) if !fits(info, &operands) || (ty != Type::VOID && !info.has_type()) => {
                let message = format!(
                    "the parameters of `{}` are not the operands of `Op{}`",
                    self.program.name(function.name),
                    info.name
                );
                self.report(Code::Argument.error(self.b.span, message));
                self.b.module.undef(ty).into()
            }
            _ => self.b.inst(op, ty, operands),
        };
        if glisten_ir::ops::row(op).effect == glisten_ir::ops::Effect::Ends {
            self.b.exit(glisten_ir::Target::Unreachable, &[]);
        }
        (ty != Type::VOID).then_some(value)
    }
}

/// Whether there are enough operands, with ids and literals where the grammar has them.
fn fits(info: &glisten_grammar::Instruction, operands: &[Operand]) -> bool {
    let mut kinds = glisten_grammar::OperandKinds::new(info.inputs());
    let each = operands.iter().all(|operand| {
        let Some(kind) = kinds.next() else {
            return false;
        };
        if let Some(word) = operand.as_literal() {
            kinds.saw(kind, word);
        }
        (kind.category() == glisten_grammar::Category::Id) != operand.as_literal().is_some()
    });
    each && kinds.may_end()
}
