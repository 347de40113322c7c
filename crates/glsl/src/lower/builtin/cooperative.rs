//! Cooperative matrices and vectors, and tensors.

use glisten_grammar::{
    CooperativeMatrixOperands as Signs, TensorAddressingOperands as Addressing, TensorOperands,
};

use super::*;
use crate::lower::memory_model::Direction;

/// The loads and stores of tensors and vectors demand this alignment.
const BLOCK_ALIGNMENT: u64 = 16;

/// The mask that tells which operands have signed components.
fn signs(this: &Lowering, types: &[(Ty, Signs)]) -> u32 {
    let is_signed = |ty| {
        this.program
            .types
            .component(ty)
            .is_some_and(Scalar::is_signed)
    };
    types
        .iter()
        .filter(|pair| is_signed(pair.0))
        .fold(0, |mask, pair| mask | pair.1.0)
}

pub fn multiply_add(this: &mut Lowering, call: &Call) -> Option<Value> {
    let [a, b, c] = [0, 1, 2].map(|index| call.types[index]);
    let roles = [
        (a, Signs::MatrixASignedComponentsKHR),
        (b, Signs::MatrixBSignedComponentsKHR),
        (c, Signs::MatrixCSignedComponentsKHR),
        (c, Signs::MatrixResultSignedComponentsKHR),
    ];
    let mask = signs(this, &roles)
        | call
            .values
            .get(3)
            .and_then(|&given| this.b.module.as_u32(given))
            .unwrap_or(0);
    let mut args = operands(&call.values[..3]);
    args.extend((mask != 0).then_some(Operand::Literal(mask)));
    Some(this.b.inst(call.op, call.result, args))
}

pub fn transpose_matrix(this: &mut Lowering, call: &Call) -> Option<Value> {
    let transposed = this
        .b
        .op(call.op, this.b.pointee(call.values[0]).1, &call.values[1..]);
    store_decorated(
        this,
        call.values[0],
        transposed,
        Decoration::CooperativeMatrixTransposeEXT,
    )
}

/// The functions whose first argument is the value that they store, or the variable for their result.
pub fn cooperative(this: &mut Lowering, call: &Call) -> Option<Value> {
    let first = call.values[0];
    let mut args = Operands::new();
    for (&arg, &value) in call.args.iter().zip(call.values).skip(1) {
        args.push(match this.program.exprs[arg].kind {
            ExprKind::Function(id) => Operand::Func(this.shared.function(this.b.module, id, &[])),
            _ => value.into(),
        });
    }
    let has_result = matches!(this.program.exprs[call.args[0]].kind, ExprKind::Passed(..));
    let memory = |this: &mut Lowering, pointer, align| {
        let direction = if has_result {
            Direction::Read
        } else {
            Direction::Write
        };
        this.memory_operands(pointer, this.coherence(call.args[1]), align, direction)
    };
    let literal =
        |this: &Lowering, value| Operand::Literal(this.b.module.as_u32(value).unwrap_or(0));
    match call.op {
        Op::CooperativeMatrixLoadKHR
        | Op::CooperativeMatrixStoreKHR
        | Op::CooperativeMatrixLoadNV
        | Op::CooperativeMatrixStoreNV => {
            let pointer = this.b.access(call.values[1], &call.values[2..3]);
            let has_layout_first = matches!(
                call.op,
                Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR
            );
            let shape = if has_layout_first {
                [args[3], args[2]]
            } else {
                [args[2], args[3]]
            };
            args = [pointer.into()]
                .into_iter()
                .chain((!has_result).then_some(first.into()))
                .chain(shape)
                .chain(memory(this, pointer, 1))
                .collect();
        }
        Op::CooperativeMatrixLoadTensorNV | Op::CooperativeMatrixStoreTensorNV => {
            let pointer = this.b.access(call.values[1], &call.values[2..3]);
            let object = if has_result {
                this.b.load(first)
            } else {
                first
            };
            let access = memory(this, pointer, BLOCK_ALIGNMENT);
            let functions = call.types.iter().filter(|&&ty| ty == Ty::Function).count();
            let has_view = args.len() > 3 + functions;

            // The bit of the vector decoder follows that of the scalar one.
            let mask = (((1 << functions) - 1) * Addressing::DecodeFunc.0)
                | (u32::from(has_view) * Addressing::TensorView.0);
            let access = if access.is_empty() {
                [Operand::Literal(0)][..].into()
            } else {
                access
            };
            args = [pointer.into(), object.into(), args[2]]
                .into_iter()
                .chain(access)
                .chain([Operand::Literal(mask)])
                .chain(args[3..].iter().copied())
                .collect();
        }
        Op::CooperativeMatrixReduceEXT => args[1] = literal(this, call.values[2]),
        Op::CooperativeVectorLoadNV | Op::CooperativeVectorStoreNV => args.extend(
            (!has_result)
                .then_some(first.into())
                .into_iter()
                .chain(memory(this, call.values[1], BLOCK_ALIGNMENT)),
        ),
        Op::CooperativeVectorReduceSumAccumulateNV => args.push(first.into()),
        Op::CooperativeVectorOuterProductAccumulateNV => {
            args = operands(&[2, 3, 0, 1, 5, 6, 4].map(|index| call.values[index]))
        }
        Op::CooperativeVectorMatrixMulNV | Op::CooperativeVectorMatrixMulAddNV => {
            let roles = [
                (call.types[1], Signs::MatrixBSignedComponentsKHR),
                (call.types[0], Signs::MatrixResultSignedComponentsKHR),
            ];
            args.extend(
                Some(signs(this, &roles))
                    .filter(|&mask| mask != 0)
                    .map(Operand::Literal),
            );
        }
        _ => {}
    }
    let value = this.b.inst(
        call.op,
        if has_result {
            this.b.pointee(first).1
        } else {
            Type::VOID
        },
        args,
    );
    if has_result {
        this.b.store(first, value);
    }
    None
}

pub fn tensor_transfer(this: &mut Lowering, call: &Call) -> Option<Value> {
    let reads = call.op == Op::TensorReadARM;
    let mut args = operands(&call.values[..if reads { 2 } else { 3 }]);
    let coherence = this.coherence(call.args[0]);
    let publish = if reads {
        TensorOperands::MakeElementVisibleARM
    } else {
        TensorOperands::MakeElementAvailableARM
    };
    let mask = call
        .values
        .get(3)
        .and_then(|&given| this.b.module.as_u32(given))
        .unwrap_or(0)
        | coherence.scope.map_or(0, |_| publish.0)
        | if coherence.is_non_private {
            TensorOperands::NonPrivateElementARM.0
        } else {
            0
        };
    if mask != 0 {
        let scope = coherence.scope.map(|scope| this.u32(scope.0));
        args.extend(
            [Operand::Literal(mask)].into_iter().chain(
                call.values
                    .get(4)
                    .copied()
                    .into_iter()
                    .chain(scope)
                    .map(Operand::Value),
            ),
        );
    }
    let value = this.b.inst(
        call.op,
        if reads {
            this.b.pointee(call.values[2]).1
        } else {
            Type::VOID
        },
        args,
    );
    if reads {
        this.b.store(call.values[2], value);
    }
    None
}
