//! The inputs of a fragment shader: built-ins, interpolated varyings and input attachments.

use glisten_base::Diagnostic;
use glisten_grammar::{BuiltIn, Dim};
use glisten_ir::*;

use super::code::{Code, Exchange, Word, rewrite_insts};
use super::fragment::row;
use super::interface::{Interface, Key, Leaf, chain_indices};
use super::triangle::{TriangleReader, word};
use crate::exchange::{Table, uniform};
use crate::state::StaticState;

/// A position within the pixel, from 0 to 1.
type Offset<'a, 'm> = [Word<'a, 'm>; 2];

pub struct Inputs<'i> {
    leaves: &'i [Leaf],
    positions: &'i [[u8; 2]],
    pub shades_samples: bool,
    /// Whether the pipeline has every input interpolated at the sample.
    moves_all: bool,
    /// First so many fours that are read of each vertex, then those that only the provoking vertex gives.
    pub varyings: Vec<Key>,
    pub smooth_fours: usize,
}

/// Whether the stage before gives an input, and if so whether that of each vertex is needed.
fn varies(leaf: &Leaf) -> Option<bool> {
    match leaf.key {
        _ if leaf.qualifiers.per_vertex => Some(true),
        _ if leaf.qualifiers.per_primitive && leaf.built_in().is_none() => Some(false),
        Key::BuiltIn(BuiltIn::ClipDistance | BuiltIn::CullDistance, _) => Some(true),
        Key::BuiltIn(BuiltIn::Layer | BuiltIn::ViewportIndex, _) => Some(false),
        Key::BuiltIn(..) => None,
        _ => Some(!leaf.qualifiers.flat && leaf.scalar.is_float() && leaf.scalar.bits() <= 32),
    }
}

fn is_barycentric(leaf: &Leaf) -> bool {
    matches!(
        leaf.built_in(),
        Some(BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR)
    )
}

impl<'i> Inputs<'i> {
    pub fn new(interface: &'i Interface, state: &'i StaticState) -> Self {
        let leaves = &interface.inputs[..];
        let keys = |kind| {
            leaves
                .iter()
                .filter(move |leaf| varies(leaf) == Some(kind))
                .flat_map(Leaf::keys)
        };
        let mut varyings: Vec<Key> = keys(true).collect();
        Key::pad_to_fours(&mut varyings);
        let smooth_fours = varyings.len() / 4;
        varyings.extend(keys(false));
        Key::pad_to_fours(&mut varyings);
        let asks = |leaf: &Leaf| {
            leaf.qualifiers.sample
                || matches!(
                    leaf.key,
                    Key::BuiltIn(BuiltIn::SampleId | BuiltIn::SamplePosition, _)
                )
        };
        Inputs {
            leaves,
            positions: state.positions(),
            shades_samples: state.samples > 1 && (state.sample_shading || leaves.iter().any(asks)),
            moves_all: state.sample_shading,
            smooth_fours,
            varyings,
        }
    }

    /// Those of a triangle's record.
    pub fn record_words(&self) -> usize {
        word::VARYINGS + self.varyings.len() + 2 * 4 * self.smooth_fours
    }

    /// Gives every input its value.
    pub fn set(&self, triangle: &TriangleReader) -> Result<(), Diagnostic> {
        let code = triangle.code;
        let sample = code.read(row::QUAD) >> i64::from(row::SAMPLE_SHIFT);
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
            [own, centroid, centre(code)].map(|offset| Weights::at(triangle, offset));
        for leaf in self.leaves {
            let value = match leaf.key {
                Key::BuiltIn(BuiltIn::HelperInvocation, _) => continue,
                _ if leaf.qualifiers.per_vertex => {
                    self.set_at_vertices(triangle, leaf);
                    continue;
                }
                Key::BuiltIn(built_in, index)
                    if varies(leaf).is_none() && !is_barycentric(leaf) =>
                {
                    match (built_in, index as usize) {
                        (BuiltIn::FragCoord, axis @ 0..2) => {
                            pixel(code)[axis].convert(Scalar::F32) + own[axis]
                        }
                        (BuiltIn::FragCoord, 2) => code.read_float(row::DEPTH),
                        (BuiltIn::FragCoord, _) => usual.inverse_w,
                        (BuiltIn::PointCoord, axis @ 0..2) => usual.perspective[axis],
                        (BuiltIn::SamplePosition, axis @ 0..2) => own[axis],
                        (BuiltIn::FrontFacing, _) => triangle.word(word::IS_FRONT),
                        (BuiltIn::SampleId, _) => sample,
                        (BuiltIn::SampleMask, 0) => code.read(row::SAMPLES) >> 16,
                        (BuiltIn::PrimitiveId, _) => triangle.word(word::PRIMITIVE),
                        (BuiltIn::SampleMask, _) => sample.like(0),
                        (BuiltIn::ViewIndex, _) => code.read_uniform(uniform::VIEW),
                        (BuiltIn::FullyCoveredEXT, _) => code.read_float(row::AREA).ge(1),
                        _ => return Err(leaf.refusal()),
                    }
                }
                _ if leaf.qualifiers.sample || self.moves_all => {
                    self.varying(triangle, leaf, &usual)
                }
                _ if leaf.qualifiers.centroid => self.varying(triangle, leaf, &at_centroid),
                _ => self.varying(triangle, leaf, &at_centre),
            };
            leaf.store(code, value);
        }
        Ok(())
    }

    /// For an input that has an element for each vertex.
    fn set_at_vertices(&self, triangle: &TriangleReader, leaf: &Leaf) {
        let code = triangle.code;
        let ty = code.b().module.global_type(leaf.global);
        let elements = code.b().module.part_count(ty).unwrap_or(0);
        for vertex in 0..elements.min(3) {
            let value =
                leaf.join(|half| triangle.word(self.position_of(leaf, half, vertex as usize)));
            let path: Vec<u32> = [vertex].into_iter().chain(leaf.path.clone()).collect();
            code.store(
                Value::Global(leaf.global),
                &path,
                value.convert(leaf.scalar),
            );
        }
    }

    /// Where a triangle's record has a word of a scalar. The vertex counts only if each has its own.
    fn position_of(&self, leaf: &Leaf, half: usize, vertex: usize) -> usize {
        let first = self.varyings.iter().position(|&key| key == leaf.key);
        let index = first.expect("each varying is listed") + half;
        let fours_before = match index / 4 {
            four if four < self.smooth_fours => 3 * four + vertex,
            four => 2 * self.smooth_fours + four,
        };
        word::VARYINGS + 4 * fours_before + index % 4
    }

    /// Replaces the instructions that depend on where a fragment is.
    pub fn rewrite(&self, module: &mut Module, exchange: Exchange, triangles: Table) {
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
            |code, inst| Some(self.interpolate_at(&TriangleReader::new(code, triangles), &inst)),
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
            let parts =
                [moved(0), moved(1), code.read_uniform(uniform::LAYER)].map(|word| word.part.value);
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
    fn interpolate_at(&self, triangle: &TriangleReader, inst: &Inst) -> Value {
        let code = triangle.code;
        let offset = match inst.op {
            Op::InterpolateAtCentroid => self.centroid(code),
            Op::InterpolateAtSample => {
                self.sample_offset(code.word(inst.value(1)).convert(Scalar::U32))
            }
            _ => [0, 1].map(|axis| code.component(inst.value(1), axis).convert(Scalar::F32) + 0.5),
        };
        let root = code.b().func.root_pointer(inst.value(0));
        let indices = chain_indices(&code.b().func, inst.value(0));
        let weights = Weights::at(triangle, offset);
        let ty = code.b().pointee(root).1;
        let copy = code.b().local(ty, None);
        for leaf in self
            .leaves
            .iter()
            .filter(|leaf| Value::Global(leaf.global) == root)
        {
            let value = if varies(leaf).is_some() || is_barycentric(leaf) {
                self.varying(triangle, leaf, &weights)
            } else {
                leaf.load(code)
            };
            code.store(copy, &leaf.path, value.convert(leaf.scalar));
        }
        let mut b = code.b();
        let pointer = b.access(copy, &indices);
        b.load(pointer)
    }

    fn varying<'a, 'm>(
        &self,
        triangle: &TriangleReader<'a, 'm>,
        leaf: &Leaf,
        weights: &Weights<'a, 'm>,
    ) -> Word<'a, 'm> {
        if let Key::BuiltIn(built_in, vertex) = leaf.key
            && is_barycentric(leaf)
        {
            return weights.barycentric(triangle, built_in)[vertex.min(2) as usize];
        }
        if varies(leaf) != Some(true) {
            return leaf.join(|half| triangle.word(self.position_of(leaf, half, 0)));
        }
        // In this form, a value that all vertices share comes out exactly.
        let at = |vertex: usize| triangle.float(self.position_of(leaf, 0, vertex));
        let first = at(0);
        let weights = if leaf.qualifiers.linear {
            weights.linear
        } else {
            weights.perspective
        };
        let change = |vertex: usize| at(vertex) - first;
        change(2).fma(weights[1], change(1).fma(weights[0], first))
    }

    fn sample_offset<'a, 'm>(&self, sample: Word<'a, 'm>) -> Offset<'a, 'm> {
        self.first_position(sample.emit, |index| sample.equals(index))
    }

    /// The centre if all samples are covered or none is, and else the first that is.
    fn centroid<'a, 'm>(&self, code: &'a Code<'m>) -> Offset<'a, 'm> {
        let covered = code.read(row::SAMPLES) >> 16;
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
    fn at(triangle: &TriangleReader<'a, 'm>, offset: Offset<'a, 'm>) -> Self {
        let position = pixel(triangle.code).map(|at| at.as_signed().convert(Scalar::F32));
        let [x, y] =
            [0, 1].map(|axis| position[axis] - triangle.float(word::ORIGIN[axis]) + offset[axis]);
        let [inverse_w, over_w @ ..] = [1, 2, 3].map(|plane| {
            let [value, across, down] = [0, 1, 2].map(|part| triangle.float(4 * part + plane));
            down.fma(y, across.fma(x, value))
        });
        Weights {
            inverse_w,
            perspective: over_w.map(|weight| weight * (inverse_w.like(1) / inverse_w)),
            linear: [0, 1].map(|vertex| over_w[vertex] * triangle.float(word::W + vertex)),
        }
    }

    /// The weights of all three vertices. A point's own hold its coordinates instead.
    fn barycentric(
        &self,
        triangle: &TriangleReader<'a, 'm>,
        built_in: BuiltIn,
    ) -> [Word<'a, 'm>; 3] {
        let has_extent = triangle.word(word::CORNERS).differs(1);
        let weights = match built_in {
            BuiltIn::BaryCoordKHR => self.perspective,
            _ => self.linear,
        };
        let [second, third] = weights.map(|weight| has_extent.select(weight, 0));
        [second.like(1) - second - third, second, third]
    }
}
