//! Loads, stores and arithmetic of cooperative matrices, each of which is an array in every invocation.
//!
//! For a product, a subgroup widens both factors into a *staging* memory, column by column. Each invocation then keeps
//! a block of its sums in registers while it runs along the inner dimension. Where invocations have a row each, a step
//! is one vector load from the left factor, and a broadcast from the right one for each multiply-add.

use glisten_base::{Code, HashMap};
use glisten_grammar::{CooperativeMatrixLayout, CooperativeMatrixOperands as Signs};
use glisten_ir::expand::{self, expand};
use glisten_ir::layout::Placed;
use glisten_ir::*;

use super::pointer::{Pointer, Space};
use super::scalars::Word;
use super::{Leaves, Lowered, Lowering, leaves_of};
use crate::matrix::Matrix;

/// The sums that are in flight at once: enough to hide the latency of a multiply-add.
const BLOCK: usize = 8;
/// The steps along the inner dimension in one iteration.
const UNROLLED: u32 = 4;

/// A row or a column: a part that depends on the invocation, and a constant.
#[derive(Clone, Copy)]
struct Coordinate<'a, 'm> {
    of_lane: Word<'a, 'm>,
    constant: u32,
}

impl<'a, 'm> Coordinate<'a, 'm> {
    fn whole(self) -> Word<'a, 'm> {
        self.of_lane + i64::from(self.constant)
    }
}

impl<'a, 'm> Lowering<'a, 'm> {
    /// `None` for an instruction that treats any matrices as the arrays that they are.
    pub(super) fn matrix_op(&mut self, inst: &Inst) -> Lowered<Option<Leaves>> {
        if inst.op == Op::CooperativeMatrixStoreKHR {
            let elements = self.leaves(inst.value(1))?;
            let matrix = self.matrix(self.type_of(inst.value(1)))?;
            for (pointer, element) in self.element_pointers(inst, matrix, 2)?.iter().zip(elements) {
                self.store(pointer, &[element])?;
            }
            return Ok(Some(Leaves::new()));
        }
        let Some(&matrix) = self.matrices.get(&inst.ty) else {
            return Ok(None);
        };
        Ok(Some(match inst.op {
            Op::CooperativeMatrixLoadKHR => {
                let mut elements = Leaves::new();
                for pointer in self.element_pointers(inst, matrix, 1)? {
                    elements.extend(self.load(&pointer)?);
                }
                elements
            }
            Op::CooperativeMatrixMulAddKHR => self.multiply_add(inst, matrix)?,
            Op::CompositeConstruct => {
                smallvec![self.word(inst.value(0))?.part.value; matrix.length as usize]
            }
            Op::Select => return Ok(None),
            op if op == Op::Bitcast || ops::row(op).componentwise => {
                self.elementwise(inst, matrix)?
            }
            _ => return Ok(None),
        }))
    }

    fn matrix(&self, ty: Type) -> Lowered<Matrix> {
        let matrix = self.matrices.get(&ty).copied();
        matrix.ok_or_else(|| self.s.unsupported(crate::matrix::UNSUPPORTED))
    }

    /// The row and the column of an invocation's element.
    fn position(&self, matrix: Matrix, element: u32) -> [Coordinate<'a, 'm>; 2] {
        let size = self.invocation.subgroup_size;
        let lane = self.invocation.lane();
        let rows = i64::from(matrix.rows);
        let (row, column) = if matrix.rows >= size {
            (lane, self.s.u32(0))
        } else {
            (lane % rows, lane / rows)
        };
        let first = element * size;
        [(row, first % matrix.rows), (column, first / matrix.rows)]
            .map(|(of_lane, constant)| Coordinate { of_lane, constant })
    }

    /// For a load or a store that has its layout at operand `at`, and then its stride.
    fn element_pointers(
        &mut self,
        inst: &Inst,
        matrix: Matrix,
        at: usize,
    ) -> Lowered<Vec<Pointer>> {
        let start = self.pointer(inst.value(0))?;
        let unit = self.stride(inst.value(0), &start).min(u32::MAX.into()) as u32;
        let layout = self
            .s
            .module()
            .as_u32(inst.value(at))
            .map(CooperativeMatrixLayout);
        let is_row_major = match layout {
            Some(CooperativeMatrixLayout::RowMajorKHR) => true,
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => false,
            _ => return Err(self.s.unsupported("this layout of a cooperative matrix")),
        };
        let stride = match inst.args.get(at + 1).and_then(|arg| arg.as_value()) {
            Some(stride) => Self::as_index(self.word(stride)?),
            None => self.s.u32(0),
        };
        let bytes = matrix.component.bytes();
        let pointer = |element| {
            let [row, column] = self.position(matrix, element);
            let [major, minor] = if is_row_major {
                [row, column]
            } else {
                [column, row]
            };
            let mut pointer = Pointer {
                placed: Placed::new(Type::scalar(matrix.component)),
                ..start.clone()
            };
            pointer.advance(major.whole() * stride, unit);
            pointer.advance(minor.of_lane, bytes);
            pointer.advance(self.s.u32(minor.constant), bytes);
            pointer
        };
        Ok((0..matrix.length).map(pointer).collect())
    }

    fn elementwise(&mut self, inst: &Inst, matrix: Matrix) -> Lowered<Leaves> {
        let args: Vec<_> = inst
            .values()
            .map(|value| self.words(value))
            .collect::<Lowered<_>>()?;
        let element = |index: usize| {
            let operand = |words: &super::Words| {
                let word = words.get(if words.len() == 1 { 0 } else { index })?;
                Some(expand::Operand::scalar(word.part))
            };
            let operands: Vec<_> = args.iter().map(operand).collect::<Option<_>>()?;
            let parts = expand(
                self.s,
                inst.op,
                Shape::vector(matrix.component, 1),
                &operands,
            )?;
            Some(parts.first()?.value)
        };
        let elements: Option<Leaves> = (0..matrix.length as usize).map(element).collect();
        elements.ok_or_else(|| {
            self.s
                .unsupported(format_args!("Op{:?} on these matrices", inst.op))
        })
    }

    fn multiply_add(&mut self, inst: &Inst, result: Matrix) -> Lowered<Leaves> {
        let shape = |index| self.matrix(self.type_of(inst.value(index)));
        let [a, b, c] = [shape(0)?, shape(1)?, shape(2)?];
        let sides = [result.rows, result.columns];
        if [a.rows, b.columns] != sides || [c.rows, c.columns] != sides || a.columns != b.rows {
            return Err(
                Code::InvalidSpirv.error(inst.span, "the sides of these matrices do not match")
            );
        }
        let mask = inst.literals().next().unwrap_or(0);
        let has = |flag: Signs| mask & flag.0 != 0;
        let signed = |word: Word<'a, 'm>, flag| {
            if !word.scalar().is_integer() {
                word
            } else if has(flag) {
                word.as_signed()
            } else {
                word.as_unsigned()
            }
        };
        let class = match result.component.class() {
            Class::Float => Class::Float,
            _ if has(Signs::MatrixResultSignedComponentsKHR) => Class::Signed,
            _ => Class::Unsigned,
        };
        let of_bits = |bits| Scalar::of(class, bits).unwrap_or(result.component);
        let sum_type = of_bits(result.component.bits().max(32));
        let mut operand = |index, flag| -> Lowered<Vec<Word<'a, 'm>>> {
            let words = self.words(inst.value(index))?.into_iter();
            Ok(words
                .map(|word| signed(word, flag).convert(sum_type))
                .collect())
        };
        let left = operand(0, Signs::MatrixASignedComponentsKHR)?;
        let right = operand(1, Signs::MatrixBSignedComponentsKHR)?;
        let addends = operand(2, Signs::MatrixCSignedComponentsKHR)?;
        let factors = self.stage([&left, &right], sum_type)?;

        let saturates = has(Signs::SaturatingAccumulationKHR) && class != Class::Float;
        let mut sums = Vec::new();
        for (first, block) in (0..).step_by(BLOCK).zip(addends.chunks(BLOCK)) {
            let element = |at: usize| at.min(block.len() - 1);
            let positions =
                std::array::from_fn(|at| self.position(result, first + element(at) as u32));
            let initial = std::array::from_fn(|at| {
                if saturates {
                    block[0].like(0)
                } else {
                    block[element(at)]
                }
            });
            let products = self.accumulate(&factors, a, positions, initial);
            for (&addend, sum) in block.iter().zip(products) {
                sums.push(if saturates {
                    saturated(sum.saturating_add(addend), result.component.bits())
                } else {
                    sum
                });
            }
        }
        Ok(leaves_of(
            sums.into_iter().map(|sum| sum.convert(result.component)),
        ))
    }

    /// Stores the elements of both factors, and gives the start of each.
    fn stage(&mut self, factors: [&[Word<'a, 'm>]; 2], scalar: Scalar) -> Lowered<[Pointer; 2]> {
        let s = self.s;
        let size = self.invocation.subgroup_size;
        let column_bytes = size * scalar.bytes();
        let subgroup_bytes = (factors[0].len() + factors[1].len()) as u32 * column_bytes;
        let memory = self.variables.staging(s, subgroup_bytes, size)?;
        let index = s.word(
            Scalar::U32,
            s.inst(ops::INDEX_IN_STEP, Type::U32, Operands::new()),
        );
        let starts = [0, factors[0].len() as u32 * column_bytes].map(|offset| {
            let terms = [(index / i64::from(size), subgroup_bytes)];
            Pointer::to_scalar(Space::Shared, s.u32(memory), offset, &terms, scalar)
        });
        for (start, elements) in starts.iter().zip(factors) {
            for (at, element) in (0..).zip(elements) {
                let mut pointer = start.clone();
                pointer.advance(self.invocation.lane(), scalar.bytes());
                pointer.advance(s.u32(at), column_bytes);
                self.store(&pointer, &[element.part.value])?;
            }
        }
        Ok(starts)
    }

    /// Adds to each sum the products along its row and its column, in order.
    fn accumulate(
        &self,
        factors: &[Pointer; 2],
        left: Matrix,
        positions: [[Coordinate<'a, 'm>; 2]; BLOCK],
        initial: [Word<'a, 'm>; BLOCK],
    ) -> [Word<'a, 'm>; BLOCK] {
        let s = self.s;
        let scalar = initial[0].scalar();
        let bytes = scalar.bytes();
        let steps = UNROLLED.min(left.columns);
        let iterations = left.columns / steps;
        // For each factor, the bytes from one step to the next, and from one row or column of the result to the next.
        let strides = [[left.rows * bytes, bytes], [bytes, left.columns * bytes]];
        s.repeat(s.u32(iterations), initial, |iteration, mut sums| {
            // The mask changes nothing, but shows that no load needs a check.
            let iteration = iteration & i64::from(iterations - 1);
            for step in 0..steps {
                let mut loaded = HashMap::default();
                for (sum, position) in sums.iter_mut().zip(positions) {
                    let [a, b] = [0, 1].map(|side| {
                        let [along, across] = strides[side];
                        *loaded
                            .entry((side, position[side].constant))
                            .or_insert_with(|| {
                                let mut pointer = factors[side].clone();
                                pointer.advance(iteration, steps * along);
                                pointer.advance(s.u32(step), along);
                                pointer.advance(position[side].of_lane, across);
                                pointer.advance(s.u32(position[side].constant), across);
                                self.load_scalar(&pointer, scalar)
                                    .expect("it is no built-in")
                            })
                    });
                    *sum = if scalar.is_float() {
                        a.fma(b, *sum)
                    } else {
                        *sum + a * b
                    };
                }
            }
            sums
        })
    }
}

/// The nearest integer that so many bits can hold.
fn saturated<'a, 'm>(x: Word<'a, 'm>, bits: u32) -> Word<'a, 'm> {
    let most = (u64::MAX >> (64 - bits + u32::from(x.scalar().is_signed()))) as i64;
    if x.scalar().is_signed() {
        x.clamp(!most, most)
    } else {
        x.min(most)
    }
}
