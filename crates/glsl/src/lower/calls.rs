//! Calls of the shader's functions and of built-in ones.

use glisten_ir::{Op, Operand, Operands, SmallVec, Type, Value};

use super::Lowering;
use super::place::Place;
use crate::builtins::{Arg, Builtin, Form, Mode};
use crate::tree::*;

/// A call of a built-in function whose arguments have been evaluated.
pub struct Call<'a> {
    pub op: Op,
    pub result: Type,
    pub args: &'a [ExprId],
    /// A pointer for each argument that is not passed by value.
    pub values: &'a [Value],
}

/// An `out` argument, and the variable that stands in for it during the call.
type CopyOut = (Place, Ty, Value);

impl Lowering<'_, '_> {
    /// Evaluates an `out` or `inout` argument. The callee gets a variable of its own, so that it
    /// cannot see two parameters, or a parameter and a global, change together.
    fn stand_in(&mut self, arg: ExprId, ty: Ty, mode: Mode, copies: &mut Vec<CopyOut>) -> Value {
        let (place, plain) = (self.place(arg), self.plain(ty));
        let (place, variable) = (self.settle(place), self.b.local(plain, None));
        if mode == Mode::InOut {
            let value = self.read(&place, ty);
            self.b.store(variable, value);
        }
        copies.push((place, self.program.exprs[arg].ty, variable));
        variable
    }

    fn copy_out(&mut self, copies: Vec<CopyOut>) {
        for (place, ty, variable) in copies {
            let value = self.b.load(variable);
            let value = self.convert(value, ty);
            self.write(&place, value);
        }
    }

    pub(super) fn call(&mut self, id: FunctionId, args: &[ExprId]) -> Option<Value> {
        let function = &self.program.functions[id];
        let (mut operands, mut handles, mut copies) =
            (Operands::new(), SmallVec::<[Type; 2]>::new(), Vec::new());
        for (&arg, param) in args.iter().zip(function.params.iter().map(|&param| &self.program.vars[param])) {
            operands.push(Operand::Value(match param.qualifiers.storage {
                _ if self.program.types.has_opaque(param.ty) => {
                    let pointer = self.pointer(arg);
                    handles.push(self.b.type_of(pointer));
                    pointer
                }
                Storage::Out => self.stand_in(arg, param.ty, Mode::Out, &mut copies),
                Storage::InOut => self.stand_in(arg, param.ty, Mode::InOut, &mut copies),
                _ => self.value(arg),
            }));
        }
        operands.insert(0, Operand::Func(self.shared.function(self.b.module, id, &handles)));
        let ty = self.plain(function.result);
        let result = self.b.inst(Op::FunctionCall, ty, operands);
        self.copy_out(copies);
        (ty != Type::VOID).then_some(result)
    }

    pub(super) fn builtin(&mut self, row: &Builtin, args: &[ExprId], result: Ty) -> Option<Value> {
        let types: SmallVec<[Ty; 4]> = args.iter().map(|&arg| self.program.exprs[arg].ty).collect();
        let (generic, mut copies) = (row.infer(&types), Vec::new());
        let evaluate = |(index, &arg): (usize, &ExprId)| match row.params[index].mode {
            Mode::In | Mode::Constant => self.value(arg),
            Mode::Memory => self.pointer(arg),
            mode => self.stand_in(
                arg,
                row.params[index].instantiate(generic).unwrap_or(types[index]),
                mode,
                &mut copies,
            ),
        };
        let values: SmallVec<[Value; 4]> = args.iter().enumerate().map(evaluate).collect();
        let call = Call { op: row.op_for(&types), result: self.plain(result), args, values: &values };
        let value = match row.form {
            Form::Plain => Some(self.apply(call.op, call.result, &values)),
            Form::Operands(listed) => {
                let operand = |arg: &Arg| match *arg {
                    Arg::Given(index) => values[index].into(),
                    Arg::Const(value) => self.u32(value).into(),
                    Arg::Literal(word) => Operand::Literal(word),
                };
                let operands = listed.iter().map(operand).collect();
                Some(self.b.inst(call.op, call.result, operands))
            }
            Form::Pair(destinations) => self.pair(&call, destinations),
            Form::Custom(lower) => lower(self, &call),
        };
        self.copy_out(copies);
        value.filter(|_| result != Ty::Void)
    }

    fn pair(&mut self, call: &Call, destinations: [Option<usize>; 2]) -> Option<Value> {
        let halves = destinations.map(|at| at.map_or(call.result, |at| self.b.pointee(call.values[at]).1));
        let (ty, inputs) =
            (self.b.module.types.tuple(&halves), call.args.len() - destinations.iter().flatten().count());
        let both = self.b.op(call.op, ty, &call.values[..inputs]);
        let mut result = None;
        for (index, destination) in (0..).zip(destinations) {
            let half = self.b.extract(both, index);
            match destination {
                Some(at) => self.b.store(call.values[at], half),
                None => result = Some(half),
            }
        }
        result
    }
}
