//! Wave and quad operations. A wave is a subgroup.

use glisten_grammar::GroupOperation;
use glisten_ir::Operand;

use super::Class::*;
use super::*;

pub(super) const SUM: [Op; 3] = [
    Op::GroupNonUniformFAdd,
    Op::GroupNonUniformIAdd,
    Op::GroupNonUniformIAdd,
];
pub(super) const PRODUCT: [Op; 3] = [
    Op::GroupNonUniformFMul,
    Op::GroupNonUniformIMul,
    Op::GroupNonUniformIMul,
];
pub(super) const MIN: [Op; 3] = [
    Op::GroupNonUniformFMin,
    Op::GroupNonUniformSMin,
    Op::GroupNonUniformUMin,
];
pub(super) const MAX: [Op; 3] = [
    Op::GroupNonUniformFMax,
    Op::GroupNonUniformSMax,
    Op::GroupNonUniformUMax,
];
pub(super) const AND: [Op; 3] = [Op::GroupNonUniformBitwiseAnd; 3];
pub(super) const OR: [Op; 3] = [Op::GroupNonUniformBitwiseOr; 3];
pub(super) const XOR: [Op; 3] = [Op::GroupNonUniformBitwiseXor; 3];

const REDUCE: GroupOperation = GroupOperation::Reduce;
pub(super) const PREFIX: GroupOperation = GroupOperation::ExclusiveScan;
/// These stay within the lanes of a mask.
pub(super) const PARTITIONED: GroupOperation = GroupOperation(6);
pub(super) const PARTITIONED_INCLUSIVE: GroupOperation = GroupOperation(7);
pub(super) const PARTITIONED_PREFIX: GroupOperation = GroupOperation(8);

const MASK: Numeric = Base::Uint.shaped(Shape::Vector(4));

pub(super) static TABLE: &[Intrinsic] = &[
    built_in(
        "WaveGetLaneCount",
        BuiltIn::SubgroupSize,
        Base::Uint,
        Shape::Scalar,
    ),
    built_in(
        "WaveGetLaneIndex",
        BuiltIn::SubgroupLocalInvocationId,
        Base::Uint,
        Shape::Scalar,
    ),
    whole("WaveIsFirstLane", "", Any, |c, call| {
        vote(c, call, Op::GroupNonUniformElect)
    }),
    whole("WaveActiveAnyTrue", "b", Any, |c, call| {
        vote(c, call, Op::GroupNonUniformAny)
    }),
    whole("WaveActiveAllTrue", "b", Any, |c, call| {
        vote(c, call, Op::GroupNonUniformAll)
    }),
    whole("WaveActiveBallot", "b", Any, |c, call| {
        call.result(
            MASK,
            group(c, Op::GroupNonUniformBallot, MASK.row(), None, &call.values),
        )
    }),
    whole("WaveActiveCountBits", "b", Any, |c, call| {
        count(c, call, REDUCE)
    }),
    whole("WavePrefixCountBits", "b", Any, |c, call| {
        count(c, call, PREFIX)
    }),
    whole("WaveMultiPrefixCountBits", "b*", Any, |c, call| {
        count(c, call, PREFIX)
    }),
    rows_of("WaveActiveAllEqual", "T", Any, Base::Bool, |c, x| {
        let mut answers = c.parts(x[0]);
        for answer in &mut answers {
            *answer = group(
                c,
                Op::GroupNonUniformAllEqual,
                ir::Type::BOOL,
                None,
                &[*answer],
            );
        }
        c.vector(&answers)
    }),
    whole("WaveActiveSum", "T", Number, |c, call| {
        combine(c, call, SUM, REDUCE)
    }),
    whole("WaveActiveProduct", "T", Number, |c, call| {
        combine(c, call, PRODUCT, REDUCE)
    }),
    whole("WaveActiveMin", "T", Number, |c, call| {
        combine(c, call, MIN, REDUCE)
    }),
    whole("WaveActiveMax", "T", Number, |c, call| {
        combine(c, call, MAX, REDUCE)
    }),
    whole("WaveActiveBitAnd", "T", Integer, |c, call| {
        combine(c, call, AND, REDUCE)
    }),
    whole("WaveActiveBitOr", "T", Integer, |c, call| {
        combine(c, call, OR, REDUCE)
    }),
    whole("WaveActiveBitXor", "T", Integer, |c, call| {
        combine(c, call, XOR, REDUCE)
    }),
    whole("WavePrefixSum", "T", Number, |c, call| {
        combine(c, call, SUM, PREFIX)
    }),
    whole("WavePrefixProduct", "T", Number, |c, call| {
        combine(c, call, PRODUCT, PREFIX)
    }),
    whole("WaveMultiPrefixSum", "T*", Number, |c, call| {
        combine(c, call, SUM, PARTITIONED_PREFIX)
    }),
    whole("WaveMultiPrefixProduct", "T*", Number, |c, call| {
        combine(c, call, PRODUCT, PARTITIONED_PREFIX)
    }),
    whole("WaveMultiPrefixBitAnd", "T*", Integer, |c, call| {
        combine(c, call, AND, PARTITIONED_PREFIX)
    }),
    whole("WaveMultiPrefixBitOr", "T*", Integer, |c, call| {
        combine(c, call, OR, PARTITIONED_PREFIX)
    }),
    whole("WaveMultiPrefixBitXor", "T*", Integer, |c, call| {
        combine(c, call, XOR, PARTITIONED_PREFIX)
    }),
    whole("WaveMatch", "T", Any, |c, call| {
        let mut masks = c.scalars(call.values[0]);
        for mask in &mut masks {
            *mask = c.b.op(PARTITION, MASK.row(), &[*mask]);
        }
        let always = c.b.module.bool(true).into();
        let active = group(c, Op::GroupNonUniformBallot, MASK.row(), None, &[always]);
        call.result(
            MASK,
            masks
                .into_iter()
                .fold(active, |a, b| c.alike(Op::BitwiseAnd, &[a, b])),
        )
    }),
    whole("WaveReadLaneFirst", "*", Any, |c, call| {
        exchange(c, call, Op::GroupNonUniformBroadcastFirst, None)
    }),
    whole("WaveReadLaneAt", "*u", Any, |c, call| {
        exchange(c, call, Op::GroupNonUniformShuffle, Some(call.values[0]))
    }),
    whole("QuadReadLaneAt", "*u", Any, read_in_quad),
    whole("QuadReadAcrossX", "*", Any, |c, call| swap(c, call, 0)),
    whole("QuadReadAcrossY", "*", Any, |c, call| swap(c, call, 1)),
    whole("QuadReadAcrossDiagonal", "*", Any, |c, call| {
        swap(c, call, 2)
    }),
    whole("QuadAny", "b", Any, |c, call| {
        vote_in_quad(c, call, Op::LogicalOr)
    }),
    whole("QuadAll", "b", Any, |c, call| {
        vote_in_quad(c, call, Op::LogicalAnd)
    }),
];

/// `OpGroupNonUniformPartitionNV`
const PARTITION: Op = Op(5296);

fn group(
    c: &mut Checker,
    op: Op,
    ty: ir::Type,
    operation: Option<GroupOperation>,
    values: &[Value],
) -> Value {
    let mut args = ir::operands(&[c.uint(glisten_grammar::Scope::Subgroup.0)]);
    args.extend(operation.map(|operation| Operand::Literal(operation.0)));
    args.extend(ir::operands(values));
    c.b.inst(op, ty, args)
}

fn vote(c: &mut Checker, call: &Call, op: Op) -> Checked<Term> {
    call.scalar(Base::Bool, group(c, op, ir::Type::BOOL, None, &call.values))
}

fn mask(c: &mut Checker, call: &Call) -> Checked<Option<Value>> {
    call.given
        .terms
        .get(1)
        .map(|term| c.implicit(term, MASK))
        .transpose()
}

fn count(c: &mut Checker, call: &Call, operation: GroupOperation) -> Checked<Term> {
    let mut ballot = group(c, Op::GroupNonUniformBallot, MASK.row(), None, &call.values);
    if let Some(mask) = mask(c, call)? {
        ballot = c.alike(Op::BitwiseAnd, &[ballot, mask]);
    }
    call.scalar(
        Base::Uint,
        group(
            c,
            Op::GroupNonUniformBallotBitCount,
            ir::Type::U32,
            Some(operation),
            &[ballot],
        ),
    )
}

pub(super) fn combine(
    c: &mut Checker,
    call: &Call,
    ops: [Op; 3],
    operation: GroupOperation,
) -> Checked<Term> {
    let mask = mask(c, call)?;
    let value = c.by_rows(call.ty, &call.values, |c, x| {
        group(
            c,
            op_for(ops, call.ty.base),
            call.ty.row(),
            Some(operation),
            &[x, mask.as_slice()].concat(),
        )
    });
    call.result(call.ty, value)
}

/// Takes a value of any type from another lane.
fn exchange(c: &mut Checker, call: &Call, op: Op, lane: Option<Value>) -> Checked<Term> {
    fn each_vector(c: &mut Checker, value: Value, op: Op, lane: Option<Value>) -> Value {
        let ty = c.b.type_of(value);
        if ty.shape().is_some_and(|shape| !shape.is_matrix()) {
            return group(c, op, ty, None, &[&[value], lane.as_slice()].concat());
        }
        let parts: Vec<Value> = c
            .parts(value)
            .into_iter()
            .map(|part| each_vector(c, part, op, lane))
            .collect();
        c.construct(ty, &parts)
    }
    let term = c.concrete(&call.given.terms[0])?;
    c.require_data(term.ty, term.span)?;
    let value = c.load(&term)?;
    Ok(Term::value(
        term.ty,
        each_vector(c, value, op, lane),
        call.span,
    ))
}

fn swap(c: &mut Checker, call: &Call, direction: u32) -> Checked<Term> {
    let direction = c.uint(direction);
    exchange(c, call, Op::GroupNonUniformQuadSwap, Some(direction))
}

fn read_in_quad(c: &mut Checker, call: &Call) -> Checked<Term> {
    let index = call.values[0];
    if c.b.module.as_u32(index).is_some() {
        return exchange(c, call, Op::GroupNonUniformQuadBroadcast, Some(index));
    }
    // The index of a broadcast must be constant, or at least uniform.
    let own = c.read_built_in(BuiltIn::SubgroupLocalInvocationId, Base::Uint.vector(1));
    let first = c.with_number(Op::BitwiseAnd, own, (!3u32).into());
    let lane = c.alike(Op::IAdd, &[first, index]);
    exchange(c, call, Op::GroupNonUniformShuffle, Some(lane))
}

fn vote_in_quad(c: &mut Checker, call: &Call, op: Op) -> Checked<Term> {
    let mut answer = call.values[0];
    for direction in [0, 1] {
        let direction = c.uint(direction);
        let other = group(
            c,
            Op::GroupNonUniformQuadSwap,
            ir::Type::BOOL,
            None,
            &[answer, direction],
        );
        answer = c.alike(op, &[answer, other]);
    }
    call.scalar(Base::Bool, answer)
}
