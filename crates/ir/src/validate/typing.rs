//! The types that SPIR-V demands of operands and results. An op without a rule may have any.

use glisten_grammar::{Dim, ImageOperands, StorageClass};

use super::signatures::{Pattern, is_int, signature, vector};
use crate::*;

/// `types` has one entry for each id among `args`, whose count and kinds fit the grammar.
pub(super) fn holds(
    module: &Module,
    op: Op,
    result: Type,
    args: &[Operand],
    types: &[Type],
) -> bool {
    let is_other = |&ty: &Type| matches!(module.types.kind(ty), TypeKind::Other(_));
    // Extensions let their types, such as cooperative matrices, into the core's instructions.
    let extended = || is_other(&result) || types.iter().any(is_other);
    match signature(op) {
        Some((wanted, operands)) => {
            let fits = |pattern: &Pattern, ty| pattern.fits(ty, result, types[0]);
            let rest = operands.last().into_iter().cycle();
            (fits(&wanted, result)
                && operands
                    .iter()
                    .chain(rest)
                    .zip(types)
                    .all(|(p, &ty)| fits(p, ty)))
                || extended()
        }
        None => {
            Rules {
                module,
                result,
                args,
                types,
            }
            .check(op)
            .is_some()
                || extended()
        }
    }
}

/// Whether a composite of type `ty` is made of such parts.
pub(super) fn are_parts(
    module: &Module,
    ty: Type,
    parts: impl ExactSizeIterator<Item = Type>,
) -> bool {
    module
        .part_count(ty)
        .map_or(module.types.part(ty, 0).is_some(), |count| {
            count as usize == parts.len()
        })
        && (0..)
            .zip(parts)
            .all(|(index, part)| module.types.part(ty, index) == Some(part))
}

/// The rules that a signature cannot state. Each yields `None` if it is broken.
struct Rules<'a> {
    module: &'a Module,
    result: Type,
    args: &'a [Operand],
    types: &'a [Type],
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

impl Rules<'_> {
    fn shape(&self, index: usize) -> Option<Shape> {
        self.types[index].shape()
    }

    fn pointee(&self, index: usize) -> Option<Type> {
        Some(self.module.types.as_pointer(self.types[index])?.1)
    }

    fn literals(&self) -> impl Iterator<Item = u32> {
        self.args.iter().filter_map(|arg| arg.as_literal())
    }

    /// The members of a result that is a struct of two.
    fn pair(&self) -> Option<(Type, Type)> {
        let [first, second] = &self.module.types.as_struct(self.result)?.members[..] else {
            return None;
        };
        Some((first.ty, second.ty))
    }

    fn check(&self, op: Op) -> Option<()> {
        let Rules {
            module,
            result,
            types,
            ..
        } = *self;
        let is_address = |ty| {
            module
                .types
                .as_pointer(ty)
                .is_some_and(|(class, _)| class == StorageClass::PhysicalStorageBuffer)
        };
        let with_exponent = |exponent| {
            Pattern::Floats.fits(types[0], exponent, exponent)
                && Pattern::Ints.fits(exponent, exponent, exponent)
        };
        let is_float = |ty| Pattern::Floats.fits(ty, ty, ty);
        require(match op {
            Op::Select => {
                let condition =
                    types[0] == Type::BOOL || Pattern::Bools.fits(types[0], result, result);
                condition && types[1] == result && types[2] == result
            }
            Op::Bitcast => {
                let bits = |ty| match vector(ty) {
                    Some(shape) if shape.scalar == Scalar::Bool => None,
                    Some(shape) => Some(shape.components() * shape.scalar.bits()),
                    None => is_address(ty).then_some(64),
                };
                bits(result)? == bits(types[0])?
            }
            Op::Cross => is_float(result) && vector(result)?.rows == 3 && types == [result; 2],
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                vector(types[0])?.scalar.is_integer()
                    && types[0] == types[1]
                    && self.pair()? == (types[0], types[0])
            }
            Op::ModfStruct => is_float(types[0]) && self.pair()? == (types[0], types[0]),
            Op::Modf => is_float(result) && types[0] == result && self.pointee(1)? == result,
            Op::FrexpStruct => self.pair()?.0 == types[0] && with_exponent(self.pair()?.1),
            Op::Frexp => types[0] == result && with_exponent(self.pointee(1)?),
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                let alike = types[..2]
                    .iter()
                    .all(|&ty| Pattern::IntsLikeFirst.fits(ty, result, types[0]));
                is_int(result) && alike && types[2..].iter().all(|&ty| ty == result)
            }
            Op::MatrixTimesScalar
            | Op::MatrixTimesVector
            | Op::VectorTimesMatrix
            | Op::MatrixTimesMatrix
            | Op::OuterProduct
            | Op::Transpose
            | Op::Determinant
            | Op::MatrixInverse => self.linear(op)?,

            Op::CopyObject => types[0] == result,
            Op::CopyLogical => self.match_logically(types[0], result),
            Op::CompositeExtract => self.part(types[0])? == result,
            Op::CompositeInsert => self.part(result)? == types[0] && types[1] == result,
            Op::CompositeConstruct => match vector(result) {
                Some(shape) => {
                    let rows = |&ty| {
                        vector(ty)
                            .filter(|part| part.scalar == shape.scalar)
                            .map(Shape::components)
                    };
                    shape.is_vector()
                        && types.iter().map(rows).sum::<Option<u32>>()? == shape.components()
                }
                None => are_parts(module, result, types.iter().copied()),
            },
            Op::VectorShuffle => {
                let [shape, first, second] =
                    [vector(result)?, vector(types[0])?, vector(types[1])?];
                [shape, first, second]
                    .iter()
                    .all(|each| each.is_vector() && each.scalar == shape.scalar)
                    && self.literals().count() == shape.rows.into()
                    && self
                        .literals()
                        .all(|at| at == u32::MAX || at < (first.rows + second.rows).into())
            }

            Op::Load => self.pointee(0)? == result,
            Op::Store => self.pointee(0)? == types[1],
            Op::CopyMemory => self.pointee(0)? == self.pointee(1)?,
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(1)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => is_int(types[1]) && self.chain(2)?,
            Op::ArrayLength => {
                let member = module
                    .types
                    .as_struct(self.pointee(0)?)?
                    .members
                    .get(self.literals().next()? as usize)?;
                is_int(result)
                    && matches!(
                        module.types.kind(member.ty),
                        TypeKind::Array { length: None, .. }
                    )
            }
            Op::ConvertPtrToU => is_int(result) && is_address(types[0]),
            Op::ConvertUToPtr => is_address(result) && is_int(types[0]),
            Op::PtrEqual | Op::PtrNotEqual => {
                result == Type::BOOL && self.pointee(0).and(self.pointee(1)).is_some()
            }
            Op::PtrDiff => is_int(result) && self.pointee(0)? == self.pointee(1)?,
            Op::ControlBarrier | Op::MemoryBarrier => types.iter().all(|&ty| is_int(ty)),
            Op::AtomicStore => self.atomic(3, types[3])?,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                is_int(result) && self.atomic(4, result)?
            }
            Op::AtomicLoad | Op::AtomicExchange => self.atomic(3, result)?,
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
                is_float(result) && self.atomic(3, result)?
            }
            _ if (Op::AtomicIIncrement..=Op::AtomicXor).contains(&op) => {
                is_int(result) && self.atomic(3, result)?
            }

            Op::FunctionCall => {
                let Operand::Func(id) = self.args[0] else {
                    return None;
                };
                let callee = &module.functions[id];
                let params = callee
                    .regions
                    .values()
                    .next()?
                    .params
                    .iter()
                    .map(|&param| callee.insts[param].ty);
                callee.result == result && params.eq(types[1..].iter().copied())
            }
            Op::SampledImage => {
                let TypeKind::Image(image) = module.types.kind(types[0]) else {
                    return None;
                };
                let TypeKind::SampledImage(_) = module.types.kind(result) else {
                    return None;
                };
                let depth = image.depth;
                Image {
                    depth,
                    ..module.types.as_image(result)?
                } == image
                    && module.types.kind(types[1]) == TypeKind::Sampler
            }
            Op::Image => module.types.kind(types[0]) == TypeKind::SampledImage(result),
            Op::ImageTexelPointer => {
                let image = module.types.as_image(self.pointee(0)?)?;
                vector(module.types.as_pointer(result)?.1)?;
                self.addresses(image, false)? && is_int(types[2])
            }
            _ if (Op::ImageSampleImplicitLod..=Op::ImageQuerySamples).contains(&op) => {
                self.image(op)?
            }
            _ => true,
        })
    }

    fn linear(&self, op: Op) -> Option<bool> {
        let result = self.result.shape()?;
        let a = self.shape(0)?;
        let b = self.shape(self.types.len() - 1)?;
        let of = |rows, columns| {
            result
                == Shape {
                    scalar: a.scalar,
                    rows,
                    columns,
                }
        };
        require(a.scalar.is_float() && a.scalar == b.scalar)?;
        Some(match op {
            Op::MatrixTimesScalar => a.is_matrix() && b.is_scalar() && result == a,
            Op::MatrixTimesVector => b.is_vector() && a.columns == b.rows && of(a.rows, 1),
            Op::VectorTimesMatrix => {
                a.is_vector() && b.is_matrix() && a.rows == b.rows && of(b.columns, 1)
            }
            Op::MatrixTimesMatrix => b.is_matrix() && a.columns == b.rows && of(a.rows, b.columns),
            Op::OuterProduct => a.is_vector() && b.is_vector() && of(a.rows, b.rows),
            Op::Transpose => a.is_matrix() && of(a.columns, a.rows),
            Op::Determinant => a.is_matrix() && a.rows == a.columns && of(1, 1),
            _ => a.is_matrix() && a.rows == a.columns && result == a,
        })
    }

    /// The part of a composite that the literal operands select.
    fn part(&self, composite: Type) -> Option<Type> {
        self.literals().try_fold(composite, |ty, index| {
            require(self.module.part_count(ty).is_none_or(|count| index < count))?;
            self.module.types.part(ty, index)
        })
    }

    fn match_logically(&self, a: Type, b: Type) -> bool {
        let types = &self.module.types;
        match (types.kind(a), types.kind(b)) {
            _ if a == b => true,
            (TypeKind::Array { element: x, .. }, TypeKind::Array { element: y, .. }) => {
                self.module.part_count(a) == self.module.part_count(b) && self.match_logically(x, y)
            }
            (TypeKind::Struct(a), TypeKind::Struct(b)) => {
                let a = &types.structs[a].members;
                let b = &types.structs[b].members;
                a.len() == b.len()
                    && a.iter()
                        .zip(b)
                        .all(|(a, b)| self.match_logically(a.ty, b.ty))
            }
            _ => false,
        }
    }

    fn chain(&self, first_index: usize) -> Option<bool> {
        let types = &self.module.types;
        let (class, mut ty) = types.as_pointer(self.types[0])?;
        for (index, &index_type) in self.args.iter().zip(self.types).skip(first_index) {
            require(is_int(index_type))?;
            let member = if types.as_struct(ty).is_some() {
                self.module.as_u32(index.as_value()?)?
            } else {
                0
            };
            ty = types.part(ty, member)?;
        }
        Some(types.as_pointer(self.result)? == (class, ty))
    }

    /// A pointer, then a scope and semantics up to `first_value`, then values.
    fn atomic(&self, first_value: usize, ty: Type) -> Option<bool> {
        let (controls, values) = self.types[1..].split_at(first_value - 1);
        require(self.pointee(0)? == ty && vector(ty)?.scalar != Scalar::Bool)?;
        Some(
            controls.iter().all(|&control| is_int(control))
                && values.iter().all(|&value| value == ty),
        )
    }

    /// Whether the second operand is long enough to be a place in the image.
    fn addresses(&self, image: Image, sampled: bool) -> Option<bool> {
        let layer = u8::from(image.arrayed);
        let needed = match image.dim {
            Dim::D1 | Dim::Buffer => 1 + layer,
            Dim::D3 => 3,
            Dim::Cube => 3 + if sampled { layer } else { 0 },
            _ => 2 + layer,
        };
        let coordinate = vector(self.types[1])?;
        Some(coordinate.rows >= needed && coordinate.scalar.is_float() == sampled)
    }

    fn image(&self, op: Op) -> Option<bool> {
        let image = self.module.types.as_image(self.types[0])?;
        let sampled = matches!(
            self.module.types.kind(self.types[0]),
            TypeKind::SampledImage(_)
        );
        let numeric = |&ty: &Type| vector(self.module.types.without_arrays(ty)).is_some();
        require(
            self.types[1..].iter().all(numeric)
                && (op == Op::ImageWrite || vector(self.result).is_some()),
        )?;
        match op {
            Op::ImageFetch | Op::ImageRead | Op::ImageWrite => {
                let has_sample = self
                    .literals()
                    .any(|mask| mask & ImageOperands::Sample.0 != 0);
                Some(!sampled && self.addresses(image, false)? && has_sample == image.multisampled)
            }
            Op::ImageQueryLod => Some(sampled),
            _ if op >= Op::ImageQueryFormat => {
                Some(!sampled && self.result.component()?.is_integer())
            }
            _ => Some(sampled && self.addresses(image, true)? && !image.multisampled),
        }
    }
}
