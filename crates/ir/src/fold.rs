//! Evaluates instructions whose operands are constants.

use glisten_grammar::Op;

use crate::expand::{Emit, Operand as Spread, Part, expand};
use crate::*;

/// The constant that an instruction yields, if its operands decide that now.
#[inline]
pub fn fold_constant(module: &mut Module, op: Op, ty: Type, args: &[Operand]) -> Option<ConstId> {
    let is_variable =
        |arg: &Operand| matches!(arg, Operand::Value(Value::Inst(_) | Value::Global(_)));
    if args.iter().any(is_variable) {
        None
    } else {
        fold(module, op, ty, args)
    }
}

fn fold(module: &mut Module, op: Op, ty: Type, args: &[Operand]) -> Option<ConstId> {
    let mut consts = SmallVec::<[ConstId; 4]>::new();
    for value in args.iter().filter_map(|arg| arg.as_value()) {
        consts.push(value.as_const()?);
    }
    let mut literals = args.iter().filter_map(|arg| arg.as_literal());
    match op {
        Op::CopyObject => consts.first().copied(),
        Op::CompositeExtract => literals.try_fold(*consts.first()?, |whole, index| {
            module.const_part(whole, index)
        }),
        Op::CompositeInsert => insert(
            module,
            *consts.get(1)?,
            &literals.collect::<Vec<_>>(),
            consts[0],
        ),
        Op::CompositeConstruct => {
            if ty.shape().is_some_and(|shape| shape.is_vector()) {
                consts = components(module, &consts)?;
            }
            (module.part_count(ty)? as usize == consts.len()).then(|| module.composite(ty, &consts))
        }
        Op::VectorShuffle => {
            let all = components(module, &consts)?;
            let picked: SmallVec<[ConstId; 4]> = literals
                .map(|i| *all.get(i as usize).unwrap_or(&all[0]))
                .collect();
            Some(module.composite(ty, &picked))
        }
        Op::Select if module.as_number(*consts.first()?).is_some() => consts
            .get(if module.as_number(consts[0])?.bits != 0 {
                1
            } else {
                2
            })
            .copied(),
        _ => fold_numeric(module, op, ty, &consts),
    }
}

fn fold_numeric(module: &mut Module, op: Op, ty: Type, consts: &[ConstId]) -> Option<ConstId> {
    let row = ops::row(op);
    if row.effect != ops::Effect::Pure || consts.is_empty() {
        return None;
    }
    // Most of what is folded is one primitive on one or two scalars.
    if let (Some(eval), Some(result), [first @ last] | [first, last]) =
        (row.eval, ty.as_scalar(), consts)
        && let (Some(first), Some(last)) = (module.as_number(*first), module.as_number(*last))
        && (op != Op::Bitcast || first.scalar.bits() == result.bits())
    {
        return Some(module.number(Number::new(
            result,
            eval(&[first, last][..consts.len()], result),
        )));
    }
    if consts.iter().any(|&id| module.is_specialized(id)) {
        return None;
    }
    let mut spread = SmallVec::<[Spread<Number>; 3]>::new();
    for &id in consts {
        let mut parts = SmallVec::new();
        numbers(module, id, &mut parts)?;
        spread.push(Spread {
            shape: module.consts[id].ty.shape()?,
            parts,
        });
    }
    let first = ty.shape().or_else(|| module.types.part(ty, 0)?.shape())?;
    let results = expand(&Evaluator, op, first, &spread)?;
    assemble(module, ty, &mut results.into_iter().map(|part| part.value))
}

fn numbers(module: &Module, id: ConstId, out: &mut SmallVec<[Part<Number>; 4]>) -> Option<()> {
    if let ConstKind::Composite(parts) = &module.consts[id].kind {
        for &part in parts {
            numbers(module, part, out)?;
        }
        return Some(());
    }
    let number = module.as_number(id)?;
    out.push(Part {
        scalar: number.scalar,
        value: number,
    });
    Some(())
}

fn assemble(
    module: &mut Module,
    ty: Type,
    numbers: &mut impl Iterator<Item = Number>,
) -> Option<ConstId> {
    if let Some(scalar) = ty.as_scalar() {
        return Some(module.number(Number::new(scalar, numbers.next()?.bits)));
    }
    let mut parts = SmallVec::<[ConstId; 4]>::new();
    for index in 0..module.part_count(ty)? {
        parts.push(assemble(module, module.types.part(ty, index)?, numbers)?);
    }
    Some(module.composite(ty, &parts))
}

/// The components of scalars and vectors, in one list.
fn components(module: &mut Module, consts: &[ConstId]) -> Option<SmallVec<[ConstId; 4]>> {
    let mut all = SmallVec::new();
    for &id in consts {
        match module.part_count(module.consts[id].ty) {
            Some(count) => {
                for index in 0..count {
                    module.const_part(id, index).map(|part| all.push(part))?;
                }
            }
            None => all.push(id),
        }
    }
    Some(all)
}

fn insert(module: &mut Module, whole: ConstId, path: &[u32], part: ConstId) -> Option<ConstId> {
    /// Filling a long array one element at a time would make a constant for every step.
    const LONGEST: u32 = 64;
    let Some((&index, rest)) = path.split_first() else {
        return Some(part);
    };
    let ty = module.consts[whole].ty;
    let count = module.part_count(ty).filter(|&count| count <= LONGEST)?;
    let mut parts: Vec<ConstId> = (0..count)
        .map(|i| module.const_part(whole, i))
        .collect::<Option<_>>()?;
    *parts.get_mut(index as usize)? = insert(module, *parts.get(index as usize)?, rest, part)?;
    Some(module.composite(ty, &parts))
}

/// Computes a formula at once.
pub struct Evaluator;

impl Emit for Evaluator {
    type Value = Number;

    fn constant(&self, number: Number) -> Number {
        number
    }

    fn primitive(&self, op: Op, result: Scalar, args: &[Part<Number>]) -> Number {
        let numbers: SmallVec<[Number; 3]> = args
            .iter()
            .map(|arg| Number::new(arg.scalar, arg.value.bits))
            .collect();
        Number::new(
            result,
            ops::row(op).eval.expect("a primitive op can be evaluated")(&numbers, result),
        )
    }
}

/// By constant and component.
type Defaults = glisten_base::HashMap<(ConstId, Option<u32>), Number>;

/// The scalar at `path` within a constant, with specialization constants at their defaults. `known` has what
/// operations have yielded, since many paths may lead to one.
pub(crate) fn default_number(
    module: &Module,
    id: ConstId,
    path: &[u32],
    known: &mut Defaults,
) -> Option<Number> {
    let Const { ty, kind } = &module.consts[id];
    let operand = |arg: &Operand| arg.as_value()?.as_const();
    match kind {
        ConstKind::Scalar(bits) | ConstKind::Spec { default: bits, .. } => {
            Some(Number::new(ty.as_scalar()?, *bits))
        }
        ConstKind::Composite(parts) | ConstKind::SpecComposite(parts) => default_number(
            module,
            *parts.get(*path.first()? as usize)?,
            &path[1..],
            known,
        ),
        ConstKind::SpecOp(Op::CompositeExtract, args) => {
            let path: Vec<u32> = args
                .iter()
                .filter_map(|arg| arg.as_literal())
                .chain(path.iter().copied())
                .collect();
            default_number(module, operand(args.first()?)?, &path, known)
        }
        ConstKind::SpecOp(Op::VectorShuffle, args) => {
            let index = args.get(2 + *path.first()? as usize)?.as_literal()?;
            let first = operand(&args[0])?;
            match index.checked_sub(module.part_count(module.consts[first].ty)?) {
                Some(index) => default_number(module, operand(&args[1])?, &[index], known),
                None => default_number(module, first, &[index], known),
            }
        }
        ConstKind::SpecOp(op, args) if ops::row(*op).componentwise => {
            let key = (id, path.first().copied());
            if let Some(&number) = known.get(&key) {
                return Some(number);
            }
            let spread = args.iter().map(|arg| {
                let id = operand(arg)?;
                let value = default_number(
                    module,
                    id,
                    if module.consts[id].ty.as_scalar().is_some() {
                        &[]
                    } else {
                        path
                    },
                    known,
                )?;
                Some(Spread::scalar(Part {
                    scalar: value.scalar,
                    value,
                }))
            });
            let result = Shape::vector(ty.component()?, 1);
            let parts = expand(
                &Evaluator,
                *op,
                result,
                &spread.collect::<Option<Vec<_>>>()?,
            )?;
            Some(
                *known
                    .entry(key)
                    .or_insert(Number::new(result.scalar, parts[0].value.bits)),
            )
        }
        _ => None,
    }
}
