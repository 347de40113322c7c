//! `spirv_asm`: instructions that go into the IR as they are.

use glisten_caps::Atom;
use glisten_grammar::{
    BuiltIn, Capability, Decoration, ExecutionMode, Extension, Kind, OperandKinds,
};
use glisten_ir::{Operand, Operands};

use super::*;
use crate::syntax::slang::{AssemblyOperand, Instruction};

type Ids = HashMap<Symbol, Operand>;

impl<'a> Checker<'a> {
    /// The value is that of `result`. The first walk only needs its type, which is the one that its place asks for.
    pub(super) fn assembly(
        &mut self,
        instructions: &'a [Instruction],
        wanted: Ty,
        span: Span,
    ) -> Checked<Term> {
        let mut ids = Ids::default();
        let mut result = Term::void(span);
        for instruction in instructions {
            let mut ty = wanted;
            if let Some(&AssemblyOperand::Expr(first)) = instruction.operands.first()
                && let Some(stated) = self.without_code(|this| this.expression(first))?.as_type()
            {
                ty = stated;
            }
            let is_result = match instruction.operands.get(1) {
                Some(AssemblyOperand::Id(name)) => self.text(name.symbol) == "result",
                _ => false,
            };
            if self.slang.is_checking {
                if is_result {
                    result = self.unknown(ty, span);
                }
            } else if let Some(value) = self.assemble_instruction(instruction, &mut ids)?
                && is_result
            {
                if self.b.type_of(value) != self.lower(ty) {
                    return self.fail(
                        Code::TypeMismatch,
                        span,
                        format!("`result` is not a `{}`", self.spell(ty)),
                    );
                }
                result = Term::value(ty, value, span);
            }
        }
        Ok(result)
    }

    fn assemble_instruction(
        &mut self,
        instruction: &'a Instruction,
        ids: &mut Ids,
    ) -> Checked<Option<Value>> {
        let Name { symbol, span } = instruction.opcode;
        let name = self.text(symbol);
        if name == "__truncate" {
            return self.truncate(instruction, ids).map(Some);
        }
        let Some(mut op) = Op::from_name(name).or(name.strip_prefix("Op").and_then(Op::from_name))
        else {
            return self.fail(
                Code::Assembly,
                span,
                format!("`{name}` is not an instruction of SPIR-V"),
            );
        };
        if matches!(
            op,
            Op::Label
                | Op::Branch
                | Op::BranchConditional
                | Op::Phi
                | Op::Switch
                | Op::SelectionMerge
                | Op::LoopMerge
                | Op::Variable
                | Op::Function
        ) {
            return self.refuse(
                span,
                format!("`{name}` is not supported in `spirv_asm`; write that part in Slang"),
            );
        }
        let info = op.info().expect("the grammar has the instruction");
        let mut rest = &instruction.operands[..];
        let mut ty = ir::Type::VOID;
        if info.has_type()
            && let [first, later @ ..] = rest
        {
            let Operand::Type(stated) = self.assembly_operand(first, Kind::IdRef, ids)? else {
                return self.fail(Code::Assembly, span, "the first operand must be a type");
            };
            ty = stated;
            rest = later;
        }
        let mut id = None;
        if info.has_result() {
            let [AssemblyOperand::Id(own), later @ ..] = rest else {
                return self.fail(
                    Code::Assembly,
                    span,
                    format!("`{name}` needs an id for its result"),
                );
            };
            id = Some(own.symbol);
            rest = later;
        }
        match (op, rest) {
            (
                Op::ExtInst,
                [
                    AssemblyOperand::Words(_),
                    AssemblyOperand::Words(words),
                    later @ ..,
                ],
            ) => {
                let text = self.text(words[0].symbol);
                let Some(extended) = (1..=81)
                    .filter_map(|number| Op::extended("GLSL.std.450", number))
                    .find(|op| op.info().is_some_and(|info| info.name == text))
                else {
                    return self.fail(
                        Code::Assembly,
                        span,
                        format!("`{text}` is not in GLSL.std.450"),
                    );
                };
                op = extended;
                rest = later;
            }
            (Op::ExecutionMode, [_, later @ ..]) => rest = later,
            _ => {}
        }
        let args = self.assembly_operands(op, instruction.opcode, rest, ids)?;
        let made = self.add_instruction(ir::Inst::new(op, ty, args, span))?;
        ids.extend(id.zip(made));
        Ok(made.and_then(|made| {
            if let Operand::Value(value) = made {
                Some(value)
            } else {
                None
            }
        }))
    }

    /// The operands that follow an instruction's type and result.
    fn assembly_operands(
        &mut self,
        op: Op,
        opcode: Name,
        operands: &'a [AssemblyOperand],
        ids: &mut Ids,
    ) -> Checked<Operands> {
        let name = self.text(opcode.symbol);
        let mut inputs = op.info().map_or(&[][..], |info| info.inputs());
        if op == Op::ExecutionMode {
            inputs = &inputs[1..];
        }
        let mut kinds = OperandKinds::new(inputs);
        let mut args = Operands::new();
        for operand in operands {
            let Some(kind) = kinds.next() else {
                let message = format!("`{name}` has too many operands");
                return self.fail(Code::Assembly, opcode.span, message);
            };
            let arg = self.assembly_operand(operand, kind, ids)?;
            if let Some(word) = arg.as_literal() {
                kinds.saw(kind, word);
            }
            args.push(arg);
        }
        if !kinds.may_end() {
            let message = format!("`{name}` has too few operands");
            return self.fail(Code::Assembly, opcode.span, message);
        }
        Ok(args)
    }

    /// `__truncate Type %id SourceType source` keeps the first components of a vector.
    fn truncate(&mut self, instruction: &'a Instruction, ids: &mut Ids) -> Checked<Value> {
        if let [ty, AssemblyOperand::Id(id), _, source] = &instruction.operands[..]
            && let Operand::Type(ty) = self.assembly_operand(ty, Kind::IdRef, ids)?
            && let Operand::Value(source) = self.assembly_operand(source, Kind::IdRef, ids)?
        {
            let parts = self.parts(source);
            let count = self.b.module.part_count(ty).unwrap_or(1) as usize;
            if let Some(kept) = parts.get(..count)
                && Some(self.b.type_of(kept[0])) == ty.component().map(ir::Type::scalar)
            {
                let value = self.construct(ty, kept);
                ids.insert(id.symbol, value.into());
                return Ok(value);
            }
        }
        self.fail(
            Code::Assembly,
            instruction.opcode.span,
            "these are not the operands of `__truncate`",
        )
    }

    fn add_instruction(&mut self, inst: ir::Inst) -> Checked<Option<Operand>> {
        let header = &mut self.b.module.header;
        match (inst.op, &inst.args[..]) {
            (Op::Capability, &[Operand::Literal(number)]) => {
                header.declared.insert(Atom::capability(Capability(number)))
            }
            (Op::Extension, &[Operand::Text(name)]) => {
                match Extension::from_name(self.text(name)) {
                    Some(extension) => self
                        .b
                        .module
                        .header
                        .declared
                        .insert(Atom::extension(extension)),
                    None => self.b.module.header.foreign_extensions.push(name),
                }
            }
            (Op::ExecutionMode, [Operand::Literal(mode), args @ ..]) => {
                self.interface.needs.modes.push(ir::Attribute {
                    kind: ExecutionMode(*mode),
                    args: args.into(),
                })
            }
            (Op::Decorate, &[Operand::Value(value), Operand::Literal(kind)])
                if Decoration(kind) == Decoration::NonUniform =>
            {
                self.b.flag(value, ir::Flags::NON_UNIFORM)
            }
            (Op::Decorate, &[Operand::Value(value), Operand::Literal(kind)])
                if Decoration(kind) == Decoration::NoContraction =>
            {
                self.b.flag(value, ir::Flags::NO_CONTRACTION)
            }
            (Op::Constant, &[Operand::Literal(bits)]) if inst.ty.as_scalar().is_some() => {
                let scalar = inst.ty.as_scalar().expect("it was just seen");
                return Ok(Some(
                    self.b
                        .module
                        .number(ir::Number::new(scalar, bits.into()))
                        .into(),
                ));
            }
            (Op::Name | Op::MemberName, _) => {}
            (Op::Undef, []) => return Ok(Some(self.b.module.undef(inst.ty).into())),
            (Op::ConstantNull, []) => return Ok(Some(self.b.module.zero(inst.ty).into())),
            (Op::TypeStruct, members) => {
                let types: Vec<ir::Type> = members
                    .iter()
                    .filter_map(|member| {
                        if let &Operand::Type(ty) = member {
                            Some(ty)
                        } else {
                            None
                        }
                    })
                    .collect();
                return Ok(Some(Operand::Type(self.b.module.types.tuple(&types))));
            }
            (op, args) if (Op::TypeVoid..=Op::TypeForwardPointer).contains(&op) => {
                return Ok(Some(Operand::Type(
                    self.type_of_instruction(op, args.to_vec()),
                )));
            }
            (op, _)
                if op == Op::Decorate || !ir::is_well_typed(self.b.module, &self.b.func, &inst) =>
            {
                return self.fail(
                    Code::Assembly,
                    inst.span,
                    format!("these are not the operands and the result of `Op{op:?}`"),
                );
            }
            (op, _) => {
                let made = self.b.push(inst);
                if ir::ops::row(op).effect == ir::ops::Effect::Ends {
                    self.b.exit(ir::Target::Unreachable, &[]);
                }
                return Ok(Some(Value::Inst(made).into()));
            }
        }
        Ok(None)
    }

    fn assembly_operand(
        &mut self,
        operand: &'a AssemblyOperand,
        kind: Kind,
        ids: &Ids,
    ) -> Checked<Operand> {
        let is_id = matches!(kind, Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics);
        match operand {
            AssemblyOperand::Id(name) => match ids.get(&name.symbol) {
                Some(&known) => Ok(known),
                None => self.fail(
                    Code::Assembly,
                    name.span,
                    format!("`%{}` is not defined before this", self.text(name.symbol)),
                ),
            },
            &AssemblyOperand::Expr(id) | &AssemblyOperand::Literal(id) => {
                let term = self.expression(id)?;
                Ok(match (term.as_type(), &term.form) {
                    (Some(ty), _) => Operand::Type(self.lower(ty)),
                    (_, &Form::Text(text)) if is_id => Operand::String(text),
                    (_, &Form::Text(text)) => Operand::Text(text),
                    _ if !is_id => Operand::Literal(self.literal_word(&term)?),
                    _ if self.types.as_resource(term.ty).is_some() => {
                        self.load_whole_descriptor(&term)?.into()
                    }
                    _ => self.load(&term)?.into(),
                })
            }
            &AssemblyOperand::Address(id) => match self.expression(id)? {
                Term {
                    form: Form::Pointer(pointer),
                    ..
                } => Ok(pointer.into()),
                term if self.types.as_resource(term.ty).is_some() => {
                    Ok(self.descriptor(&term)?.into())
                }
                term => self.fail(
                    Code::Assembly,
                    term.span,
                    "this is not in memory, and so has no address",
                ),
            },
            AssemblyOperand::Words(words) => {
                let named = match kind {
                    Kind::IdScope => Kind::Scope,
                    Kind::IdMemorySemantics => Kind::MemorySemantics,
                    other => other,
                };
                let mut bits = 0;
                for &word in words {
                    bits |= self.enumerant(named, word)?;
                }
                Ok(if is_id {
                    self.uint(bits).into()
                } else {
                    Operand::Literal(bits)
                })
            }
            &AssemblyOperand::BuiltIn(name, ty) => {
                let built_in = BuiltIn(self.enumerant(Kind::BuiltIn, name)?);
                let ty = self.declared_type(ty)?;
                let lowered = self.lower(ty);
                Ok(Value::Global(self.built_in_variable(
                    built_in,
                    glisten_grammar::StorageClass::Input,
                    lowered,
                ))
                .into())
            }
        }
    }

    fn enumerant(&mut self, kind: Kind, name: Name) -> Checked<u32> {
        let text = self.text(name.symbol);
        if let Some((number, "")) = glisten_preprocess::parse_integer(text) {
            return Ok(number as u32);
        }
        // With the name of its kind before it, an enumerant may stand for any number.
        let kinds = [
            kind,
            Kind::MemorySemantics,
            Kind::Scope,
            Kind::StorageClass,
            Kind::ImageOperands,
        ];
        let prefixed = |kind: Kind| kind.enumerant_named(text.strip_prefix(&format!("{kind:?}"))?);
        match kind
            .enumerant_named(text)
            .or_else(|| kinds.into_iter().find_map(prefixed))
        {
            Some(entry) => Ok(entry.value),
            None => self.fail(
                Code::Assembly,
                name.span,
                format!("`{text}` is not a {kind:?}"),
            ),
        }
    }
}
