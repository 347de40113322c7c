//! Calls of the shader's functions and of built-in ones.

use glisten_grammar::{MemorySemantics, StorageClass};
use glisten_ir::{Op, Operand, Operands, SmallVec, Target, Type, Value, ops};

use super::place::Place;
use super::{Lowering, builtin};
use crate::tree::signature::{Arg, Form};
use crate::tree::*;

/// A call of a built-in function whose arguments have been evaluated.
pub struct Call<'a> {
    pub row: &'a Builtin,
    pub op: Op,
    pub result: Type,
    pub args: &'a [ExprId],
    pub types: &'a [Ty],
    /// A pointer for each argument that is not passed by value.
    pub values: &'a [Value],
}

/// An `out` argument, and the variable that stands in for it during the call.
struct CopyOut {
    place: Place,
    ty: Ty,
    variable: Value,
    is_non_uniform: bool,
}

impl Lowering<'_, '_> {
    /// Evaluates an `out` or `inout` argument. The callee gets a variable of its own, so that it
    /// cannot see two parameters, or a parameter and a global, change together.
    fn stand_in(&mut self, arg: ExprId, ty: Ty, passing: Passing) -> CopyOut {
        let place = self.place(arg);
        let plain = self.plain(ty);
        let place = self.settle(place);
        let variable = self.b.local(plain, None);
        if passing == Passing::InOut {
            let value = self.read(&place, ty);
            self.b.store(variable, value);
        } else if let Some(zero) = self.shared.implied_value(self.b.module, ty) {
            self.b.store(variable, zero.into());
        }
        CopyOut {
            place,
            ty: self.program.exprs[arg].ty,
            variable,
            is_non_uniform: false,
        }
    }

    fn copy_out(&mut self, copies: Vec<CopyOut>) {
        for CopyOut {
            place,
            ty,
            variable,
            is_non_uniform,
        } in copies
        {
            let value = self.b.load(variable);
            let value = if is_non_uniform {
                self.non_uniform(value)
            } else {
                value
            };
            let value = self.convert(value, ty);
            self.write(&place, value);
        }
    }

    /// A pointer to an opaque argument. One that is constructed gets a variable.
    fn handle(&mut self, arg: ExprId) -> Value {
        if self.program.root(arg).is_some() {
            self.shared.needs_inlining |= !super::handles::can_be_passed(self.program, arg);
            return self.pointer(arg);
        }
        let value = self.value(arg);
        let variable = self.b.local(self.b.type_of(value), None);
        self.b.store(variable, value);
        variable
    }

    pub(super) fn call(&mut self, id: FunctionId, args: &[ExprId]) -> Option<Value> {
        let function = &self.program.functions[id];
        if let Some(instruction) = function.qualifiers.spirv().instruction {
            return self.intrinsic(function, instruction, args);
        }
        if self.b.module.capabilities.is_some() {
            return self.call_for_any_target(id, args);
        }
        self.call_definition(function, Definition::Body(id), args)
    }

    /// A call of a body, or of a template that stands for one.
    pub(super) fn call_definition(
        &mut self,
        function: &Function,
        definition: Definition,
        args: &[ExprId],
    ) -> Option<Value> {
        let mut operands = Operands::new();
        let mut handles = SmallVec::<[Type; 2]>::new();
        let mut copies = Vec::new();
        for (&arg, param) in args.iter().zip(
            function
                .params
                .iter()
                .map(|&param| &self.program.vars[param]),
        ) {
            operands.push(Operand::Value(match param.qualifiers.storage {
                _ if self.program.types.has_opaque(param.ty)
                    && matches!(definition, Definition::Body(_)) =>
                {
                    let pointer = self.handle(arg);
                    handles.push(self.b.type_of(pointer));
                    pointer
                }
                storage @ (Storage::Out | Storage::InOut) => {
                    let copy = self.stand_in(
                        arg,
                        param.ty,
                        if storage == Storage::Out {
                            Passing::Out
                        } else {
                            Passing::InOut
                        },
                    );
                    let variable = copy.variable;
                    copies.push(CopyOut {
                        is_non_uniform: param.qualifiers.has(Flag::NonUniform),
                        ..copy
                    });
                    variable
                }
                _ => self.value(arg),
            }));
        }
        let (op, callee) = match definition {
            Definition::Template(text) => (ops::INTRINSIC, Operand::Text(text)),
            Definition::Body(body) => (
                Op::FunctionCall,
                Operand::Func(self.shared.function(self.b.module, body, &handles)),
            ),
            Definition::Case(_) | Definition::Opcode(_) => {
                unreachable!("{definition:?} is not called")
            }
        };
        operands.insert(0, callee);
        let ty = self.plain(function.result);
        let result = self.b.inst(op, ty, operands);
        self.copy_out(copies);
        (ty != Type::VOID).then(|| {
            if function.qualifiers.has(Flag::NonUniform) {
                self.non_uniform(result)
            } else {
                result
            }
        })
    }

    pub(super) fn builtin(&mut self, row: &Builtin, args: &[ExprId], result: Ty) -> Option<Value> {
        let types: SmallVec<[Ty; 4]> = args.iter().map(|&arg| self.program.exprs[arg].ty).collect();
        let mut copies = Vec::new();
        let constructs = self.b.func.constructs.len();
        let evaluate = |&arg: &ExprId| match self.program.exprs[arg] {
            Expr {
                kind: ExprKind::Passed(Passing::Reference, place),
                ..
            } => self.pointer(place),
            Expr {
                kind: ExprKind::Passed(passing, place),
                ty,
                ..
            } => {
                copies.push(self.stand_in(place, ty, passing));
                copies[copies.len() - 1].variable
            }
            _ => self.value(arg),
        };
        let mut values: SmallVec<[Value; 4]> = args.iter().map(evaluate).collect();
        if self.b.func.constructs.len() > constructs {
            for value in &mut values {
                *value = self.in_this_block(*value);
            }
        }
        let op = self.preferred(row.op_for(&self.program.types, &types));
        let call = Call {
            row,
            op,
            result: self.plain(result),
            args,
            types: &types,
            values: &values,
        };
        let value = match row.form {
            Form::Plain => Some(self.apply(op, call.result, &values)),
            Form::Operands(listed) => {
                let operands = listed
                    .iter()
                    .map(|&arg| self.operand(arg, &values))
                    .collect();
                Some(self.b.inst(op, call.result, operands))
            }
            Form::Pair(destinations) => self.pair(&call, destinations),
            Form::IntoLast => values.split_last().and_then(|(&last, inputs)| {
                let value = self.b.op(op, self.b.pointee(last).1, inputs);
                self.b.store(last, value);
                None
            }),
            Form::Lookup(lookup) => Some(builtin::lookup(self, lookup, &call)),
            Form::Custom(custom) => builtin::custom(self, custom, &call),
        };
        self.copy_out(copies);
        if ops::row(op).effect == ops::Effect::Ends {
            self.b.exit(Target::Unreachable, &[]);
        }
        if result == Ty::Void { None } else { value }
    }

    /// SPIR-V wants a sampled image made in the block that uses it.
    fn in_this_block(&mut self, value: Value) -> Value {
        self.b
            .func
            .defined_by(value, Op::SampledImage)
            .cloned()
            .map_or(value, |inst| Value::Inst(self.b.push(inst)))
    }

    fn preferred(&self, op: Op) -> Op {
        match op {
            _ if !self.program.nan_clamp => op,
            Op::FMin => Op::NMin,
            Op::FMax => Op::NMax,
            Op::FClamp => Op::NClamp,
            _ => op,
        }
    }

    pub(super) fn operand(&mut self, arg: Arg, values: &[Value]) -> Operand {
        Operand::Value(match arg {
            Arg::Given(index) => values[index],
            Arg::Const(value) => self.u32(value),
            Arg::Literal(word) => return Operand::Literal(word),
            Arg::DeviceScope => self.device_scope(),
            Arg::Semantics(index) => self.semantics(values[index], values[index + 1]),
            Arg::AllMemory => {
                let counters = self
                    .b
                    .module
                    .globals
                    .values()
                    .any(|global| global.class == StorageClass::AtomicCounter);
                let kinds = [
                    MemorySemantics::UniformMemory,
                    MemorySemantics::WorkgroupMemory,
                    MemorySemantics::ImageMemory,
                ];
                let kinds = kinds
                    .into_iter()
                    .chain(counters.then_some(MemorySemantics::AtomicCounterMemory));
                self.u32(kinds.fold(MemorySemantics::AcquireRelease.0, |all, kind| all | kind.0))
            }
        })
    }

    fn pair(&mut self, call: &Call, destinations: [Option<usize>; 2]) -> Option<Value> {
        let mut halves =
            destinations.map(|at| at.map_or(call.result, |at| self.b.pointee(call.values[at]).1));
        if call.op == Op::FrexpStruct {
            halves[1] = self.retyped(halves[1], glisten_ir::Scalar::I32);
        }
        let ty = self.b.module.types.tuple(&halves);
        let inputs = call.args.len() - destinations.iter().flatten().count();
        let both = self.b.op(call.op, ty, &call.values[..inputs]);
        let mut result = None;
        for (index, destination) in (0..).zip(destinations) {
            let half = self.b.extract(both, index);
            match destination {
                Some(at) => {
                    let half = self.convert(half, call.types[at]);
                    self.b.store(call.values[at], half);
                }
                None => result = Some(half),
            }
        }
        result
    }
}
