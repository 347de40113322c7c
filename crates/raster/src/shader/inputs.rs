//! The inputs of a fragment shader: built-ins, interpolated varyings and input attachments.

use std::ops::Range;

use glisten_base::Diagnostic;
use glisten_grammar::{BuiltIn, Dim};
use glisten_ir::*;

use super::code::{Code, Exchange, Word, rewrite_insts};
use super::fragment::{row, state};
use super::interface::{Interface, Key, Leaf};
use super::unsupported;
use crate::coverage::sample_positions;
use crate::state::StaticState;

/// A position within the pixel, from 0 to 1.
type Offset<'a, 'm> = [Word<'a, 'm>; 2];

pub struct Inputs<'i> {
    leaves: &'i [Leaf],
    positions: &'static [[u8; 2]],
    pub shades_samples: bool,
    /// Whether the pipeline has every input interpolated at the sample.
    moves_all: bool,
    pub varyings: Vec<Key>,
    /// Where each vertex's varyings are.
    pub rows: [Range<usize>; 3],
}

/// Whether the vertex shader gives an input, and if so whether it is interpolated.
fn varies(leaf: &Leaf) -> Option<bool> {
    match leaf.key {
        Key::BuiltIn(BuiltIn::ClipDistance | BuiltIn::CullDistance, _) => Some(true),
        Key::BuiltIn(BuiltIn::Layer | BuiltIn::ViewportIndex, _) => Some(false),
        Key::BuiltIn(..) => None,
        _ => Some(!leaf.qualifiers.flat && leaf.scalar.is_float() && leaf.scalar.bits() <= 32),
    }
}

impl<'i> Inputs<'i> {
    pub fn new(interface: &'i Interface, state: &StaticState) -> Self {
        let leaves = &interface.inputs[..];
        let keys = |kind| {
            leaves
                .iter()
                .filter(move |leaf| varies(leaf) == Some(kind))
                .flat_map(Leaf::keys)
        };
        let varyings: Vec<Key> = keys(true).chain(keys(false)).collect();
        let smooth = keys(true).count();
        let asks = |leaf: &Leaf| {
            leaf.qualifiers.sample
                || matches!(
                    leaf.key,
                    Key::BuiltIn(BuiltIn::SampleId | BuiltIn::SamplePosition, _)
                )
        };
        let second = row::END + varyings.len();
        Inputs {
            leaves,
            positions: sample_positions(state.samples),
            shades_samples: state.samples > 1 && (state.sample_shading || leaves.iter().any(asks)),
            moves_all: state.sample_shading,
            varyings,
            rows: [
                row::END..second,
                second..second + smooth,
                second + smooth..second + 2 * smooth,
            ],
        }
    }

    /// Gives every input its value.
    pub fn set(&self, code: &Code) -> Result<(), Diagnostic> {
        let sample = code.read(row::STATE) >> i64::from(state::SAMPLE_SHIFT) & 0xf;
        let own = if self.shades_samples {
            self.sample_offset(sample)
        } else {
            centre(code)
        };
        let centroid = if self.shades_samples {
            own
        } else {
            self.centroid(code)
        };
        let [usual, at_centroid, at_centre] =
            [own, centroid, centre(code)].map(|offset| Weights::at(code, offset));
        for leaf in self.leaves {
            let value = match leaf.key {
                Key::BuiltIn(BuiltIn::HelperInvocation, _) => continue,
                Key::BuiltIn(built_in, index) if varies(leaf).is_none() => {
                    match (built_in, index as usize) {
                        (BuiltIn::FragCoord, axis @ 0..2) => {
                            pixel(code)[axis].convert(Scalar::F32) + own[axis]
                        }
                        (BuiltIn::FragCoord, 2) => code.read_float(row::DEPTH),
                        (BuiltIn::FragCoord, _) => usual.inverse_w,
                        (BuiltIn::PointCoord, axis @ 0..2) => usual.perspective[axis],
                        (BuiltIn::SamplePosition, axis @ 0..2) => own[axis],
                        (BuiltIn::FrontFacing, _) => {
                            code.read(row::STATE) & i64::from(state::FRONT)
                        }
                        (BuiltIn::SampleId, _) => sample,
                        (BuiltIn::SampleMask, 0) => code.read(row::SAMPLE_MASK),
                        (BuiltIn::PrimitiveId, _) => code.read(row::PRIMITIVE),
                        (BuiltIn::SampleMask, _) => sample.like(0),
                        (BuiltIn::ViewIndex, _) => code.read(row::VIEW),
                        _ => {
                            return Err(unsupported(
                                leaf.span,
                                format_args!("the built-in {built_in:?}"),
                            ));
                        }
                    }
                }
                _ if leaf.qualifiers.sample || self.moves_all => self.varying(code, leaf, &usual),
                _ if leaf.qualifiers.centroid => self.varying(code, leaf, &at_centroid),
                _ => self.varying(code, leaf, &at_centre),
            };
            leaf.store(code, value);
        }
        Ok(())
    }

    /// Replaces the instructions that depend on where a fragment is.
    pub fn rewrite(&self, module: &mut Module, exchange: Exchange) {
        let interpolates = |op| {
            matches!(
                op,
                Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset
            )
        };
        rewrite_insts(
            module,
            exchange,
            |_, _, inst| interpolates(inst.op),
            |code, inst| Some(self.interpolate_at(code, &inst)),
        );
        let reads_attachment = |module: &Module, func: &Function, inst: &Inst| {
            inst.op == Op::ImageRead
                && module
                    .types
                    .as_image(module.type_of(func, inst.value(0)))
                    .is_some_and(|image| image.dim == Dim::SubpassData)
        };
        rewrite_insts(module, exchange, reads_attachment, |code, mut inst| {
            let relative = inst.value(1);
            let position = pixel(code);
            let moved = |axis: u32| {
                code.component(relative, axis).convert(Scalar::U32) + position[axis as usize]
            };
            let parts = [moved(0), moved(1), code.read(row::LAYER)].map(|word| word.part.value);
            inst.args[1] = code
                .b()
                .op(
                    Op::CompositeConstruct,
                    Shape::vector(Scalar::U32, 3).ty(),
                    &parts,
                )
                .into();
            Some(Value::Inst(code.b().push(inst)))
        });
    }

    /// Interpolates the whole variable into a copy, since the operand may index it in any way.
    fn interpolate_at(&self, code: &Code, inst: &Inst) -> Value {
        let offset = match inst.op {
            Op::InterpolateAtCentroid => self.centroid(code),
            Op::InterpolateAtSample => {
                self.sample_offset(code.word(inst.value(1)).convert(Scalar::U32))
            }
            _ => [0, 1].map(|axis| code.component(inst.value(1), axis).convert(Scalar::F32) + 0.5),
        };
        let mut root = inst.value(0);
        let mut indices = Vec::new();
        while let Some(link) = root
            .as_inst()
            .map(|id| code.b().func.insts[id].clone())
            .filter(|link| ops::is_chain(link.op))
        {
            indices.splice(..0, link.values().skip(1));
            root = link.value(0);
        }
        let weights = Weights::at(code, offset);
        let ty = code.b().pointee(root).1;
        let copy = code.b().local(ty, None);
        for leaf in self
            .leaves
            .iter()
            .filter(|leaf| Value::Global(leaf.global) == root)
        {
            let value = varies(leaf)
                .map_or_else(|| leaf.load(code), |_| self.varying(code, leaf, &weights));
            code.store(copy, &leaf.path, value.convert(leaf.scalar));
        }
        let mut b = code.b();
        let pointer = b.access(copy, &indices);
        b.load(pointer)
    }

    fn varying<'a, 'm>(
        &self,
        code: &'a Code<'m>,
        leaf: &Leaf,
        weights: &Weights<'a, 'm>,
    ) -> Word<'a, 'm> {
        let index = self
            .varyings
            .iter()
            .position(|&key| key == leaf.key)
            .expect("each varying is listed");
        let first = code.read(self.rows[0].start + index);
        if leaf.scalar.bits() == 64 {
            let upper = code
                .read(self.rows[0].start + index + 1)
                .convert(Scalar::U64);
            return (upper << 32 | first.convert(Scalar::U64)).bitcast(leaf.scalar);
        } else if varies(leaf) != Some(true) {
            return first.bitcast(leaf.carrier());
        }
        // In this form, a value that all vertices share comes out exactly.
        let first = first.bitcast(Scalar::F32);
        let weights = if leaf.qualifiers.linear {
            weights.linear
        } else {
            weights.perspective
        };
        let change = |vertex: usize| code.read_float(self.rows[vertex].start + index) - first;
        change(2).fma(weights[1], change(1).fma(weights[0], first))
    }

    fn sample_offset<'a, 'm>(&self, sample: Word<'a, 'm>) -> Offset<'a, 'm> {
        self.first_position(sample.emit, |index| sample.equals(index))
    }

    /// The centre if all samples are covered or none is, and else the first that is.
    fn centroid<'a, 'm>(&self, code: &'a Code<'m>) -> Offset<'a, 'm> {
        let covered = code.read(row::SAMPLE_MASK);
        let partly = covered
            .equals((1 << self.positions.len()) - 1)
            .select(covered.like(0), covered);
        self.first_position(code, |index| (partly >> index & 1).differs(0))
    }

    /// The position of the first sample that is `chosen`, or else the centre.
    fn first_position<'a, 'm>(
        &self,
        code: &'a Code<'m>,
        chosen: impl Fn(i64) -> Word<'a, 'm>,
    ) -> Offset<'a, 'm> {
        self.positions
            .iter()
            .enumerate()
            .rfold(centre(code), |later, (index, position)| {
                [0, 1].map(|axis| {
                    chosen(index as i64).select(
                        later[axis].like(f64::from(position[axis]) / 16.0),
                        later[axis],
                    )
                })
            })
    }
}

fn centre<'a, 'm>(code: &'a Code<'m>) -> Offset<'a, 'm> {
    [code.number(Scalar::F32, 0).like(0.5); 2]
}

/// The column and row of the fragment.
pub fn pixel<'a, 'm>(code: &'a Code<'m>) -> [Word<'a, 'm>; 2] {
    let both = code.read(row::PIXEL);
    [both & 0xffff, both >> 16]
}

/// The weights of a primitive's second and third vertex at one position.
struct Weights<'a, 'm> {
    inverse_w: Word<'a, 'm>,
    perspective: [Word<'a, 'm>; 2],
    linear: [Word<'a, 'm>; 2],
}

impl<'a, 'm> Weights<'a, 'm> {
    fn at(code: &'a Code<'m>, offset: Offset<'a, 'm>) -> Self {
        let position = pixel(code).map(|at| at.as_signed().convert(Scalar::F32));
        let [x, y] =
            [0, 1].map(|axis| position[axis] - code.read_float(row::ORIGIN + axis) + offset[axis]);
        let [inverse_w, over_w @ ..] = [0, 1, 2].map(|plane| {
            let [value, across, down] =
                [0, 1, 2].map(|part| code.read_float(row::PLANES + 3 * plane + part));
            down.fma(y, across.fma(x, value))
        });
        Weights {
            inverse_w,
            perspective: over_w.map(|weight| weight * (inverse_w.like(1) / inverse_w)),
            linear: [0, 1].map(|vertex| over_w[vertex] * code.read_float(row::W + vertex)),
        }
    }
}
