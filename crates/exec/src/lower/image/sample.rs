//! Sampling and gathering, step by step as in Vulkan's "Image Operations".

use glisten_grammar::{Dim, ImageOperands};
use glisten_ir::*;

use super::handles::{Field, View};
use super::texel::{Place, Texel};
use super::{axes, cube};
use crate::image::{AddressMode, BorderColor, CompareOp, Encoding, Filter, Sampler};
use crate::lower::scalars::Word;
use crate::lower::{Lowered, Lowering};

/// One instruction, for one format and one sampler.
struct Sampling<'v, 'a, 'm> {
    view: &'v View<'a, 'm>,
    sampler: Sampler,
    /// One coordinate for each axis of a layer.
    point: Vec<Word<'a, 'm>>,
    /// For a cube, the layer of its first face.
    layer: Word<'a, 'm>,
    face: Option<Word<'a, 'm>>,
    reference: Option<Word<'a, 'm>>,
    /// What stands for 1 in each component of the view.
    units: [f64; 4],
}

impl Sampling<'_, '_, '_> {
    /// Whether a texel can be infinite or not a number.
    fn is_unbounded(&self) -> bool {
        self.reference.is_none()
            && self
                .view
                .format
                .channels()
                .iter()
                .any(|channel| channel.encoding == Encoding::Float)
    }
}

impl<'a, 'm> Lowering<'a, 'm> {
    pub(super) fn sample(
        &mut self,
        inst: &Inst,
        image: Image,
        view: &View<'a, 'm>,
        sampler: Sampler,
    ) -> Lowered<Texel<'a, 'm>> {
        let zero = self.s.u32(0);
        let is_cube = image.dim == Dim::Cube;
        let given: Vec<Word> = self
            .words(inst.value(1))?
            .iter()
            .map(|word| word.convert(Scalar::F32))
            .collect();
        let (coordinates, rest) = given.split_at(if is_cube { 3 } else { axes(image) });
        let projects = (Op::ImageSampleProjImplicitLod..=Op::ImageSampleProjDrefExplicitLod)
            .contains(&inst.op);
        let project = |word: Word<'a, 'm>| {
            rest.first()
                .filter(|_| projects)
                .map_or(word, |&divisor| word / divisor)
        };
        let mut sampling = Sampling {
            view,
            sampler,
            point: coordinates.iter().copied().map(project).collect(),
            layer: zero,
            face: None,
            reference: None,
            units: [1.0; 4],
        };
        if matches!(
            inst.op,
            Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleDrefExplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSampleProjDrefExplicitLod
                | Op::ImageDrefGather
        ) {
            let reference = project(self.word(inst.value(2))?.convert(Scalar::F32));
            let is_unorm = view.format.components()[0]
                .is_some_and(|channel| channel.encoding == Encoding::Unorm);
            sampling.reference = Some(if is_unorm {
                reference.clamp(0, 1)
            } else {
                reference
            });
        }
        if let Some(layer) = rest.first().filter(|_| image.arrayed) {
            let faces = if is_cube { 6 } else { 1 };
            let last = (self.field(view.handle, Field::Layers, zero)? / faces - 1).as_signed();
            sampling.layer = layer
                .unary(Op::RoundEven)
                .convert(Scalar::I32)
                .clamp(0, last)
                .as_unsigned()
                * faces;
        }
        let mut gradients: Vec<Word> = self
            .image_operand(inst, ImageOperands::Grad)?
            .iter()
            .map(|word| word.convert(Scalar::F32))
            .collect();
        if gradients.is_empty() {
            gradients = self.gradients(&sampling.point);
        }
        if let (true, &[x, y, z]) = (is_cube, coordinates) {
            let face = cube::face([x, y, z]);
            let [s, t, normal] = cube::onto_face(face, [x, y, z]);
            let on_face = |&gradient: &[Word<'a, 'm>; 3]| {
                let [ds, dt, dn] = cube::onto_face(face, gradient);
                [(s, ds), (t, dt)]
                    .map(|(part, change)| (normal * change - part * dn) / (normal * normal * 2))
            };
            gradients = gradients.as_chunks().0.iter().flat_map(on_face).collect();
            (sampling.face, sampling.point) =
                (Some(face), cube::coordinates(face, [x, y, z]).into());
        }
        if matches!(inst.op, Op::ImageGather | Op::ImageDrefGather) {
            return self.gather(inst, &sampling);
        }
        let [wanted, lod] = self.level_of_detail(inst, &sampling, &gradients)?;
        if inst.op == Op::ImageQueryLod {
            let last = self.field(view.handle, Field::Levels, zero)?.max(1) - 1;
            let level = lod.clamp(0, last.convert(Scalar::F32));
            let level = if sampler.mip_filter == Filter::Linear {
                level
            } else {
                nearest_level(level)
            };
            return Ok([level, wanted, wanted, wanted]);
        }
        // Filtering the integers of a normalized format leaves one division where there were up to eight.
        let Some(format) = view
            .format
            .unnormalized()
            .filter(|_| sampling.reference.is_none())
        else {
            return self.filter_levels(inst, &sampling, lod);
        };
        let units = view
            .format
            .components()
            .map(|channel| channel.map_or(1.0, |channel| channel.greatest()));
        let texel = self.filter_levels(
            inst,
            &Sampling {
                view: &View {
                    format,
                    ..view.clone()
                },
                units,
                ..sampling
            },
            lod,
        )?;
        Ok([0, 1, 2, 3].map(|part| texel[part] / units[part]))
    }

    /// Before and after it is clamped.
    fn level_of_detail(
        &mut self,
        inst: &Inst,
        sampling: &Sampling<'_, 'a, 'm>,
        gradients: &[Word<'a, 'm>],
    ) -> Lowered<[Word<'a, 'm>; 2]> {
        let Sampler {
            lod_bias,
            min_lod,
            max_lod,
            ..
        } = sampling.sampler;
        let zero = self.s.number(Scalar::F32, 0);
        let extent = self
            .extent(sampling.view.handle, self.s.u32(0))?
            .map(|length| length.convert(Scalar::F32));
        let squared_length = |gradient: &[Word<'a, 'm>]| {
            gradient
                .iter()
                .zip(extent)
                .map(|(&part, length)| part * length)
                .fold(zero, |sum, part| sum + part * part)
        };
        let base = match self.image_operand(inst, ImageOperands::Lod)?.first() {
            Some(lod) => lod.convert(Scalar::F32),
            None => {
                gradients
                    .chunks(sampling.point.len())
                    .map(squared_length)
                    .fold(zero, Word::max)
                    .unary(Op::Log2)
                    * 0.5
            }
        };
        let least = self
            .image_operand(inst, ImageOperands::MinLod)?
            .iter()
            .fold(zero.like(f64::from(min_lod)), |least, lod| {
                least.max(lod.convert(Scalar::F32))
            });
        let biases = self.image_operand(inst, ImageOperands::Bias)?;
        let wanted = biases.iter().fold(base + f64::from(lod_bias), |sum, bias| {
            sum + bias.convert(Scalar::F32)
        });
        Ok([wanted, wanted.clamp(least, f64::from(max_lod))])
    }

    fn filter_levels(
        &mut self,
        inst: &Inst,
        sampling: &Sampling<'_, 'a, 'm>,
        lod: Word<'a, 'm>,
    ) -> Lowered<Texel<'a, 'm>> {
        let Sampling { view, sampler, .. } = sampling;
        let zero = self.s.u32(0);
        let is_float = !view
            .format
            .channels()
            .iter()
            .all(|channel| matches!(channel.encoding, Encoding::Uint | Encoding::Sint));
        let [magnifies, minifies, blends] =
            [sampler.mag_filter, sampler.min_filter, sampler.mip_filter]
                .map(|filter| filter == Filter::Linear && is_float);
        let is_linear = (magnifies || minifies).then(|| {
            lod.le(0).select(
                self.s.number(Scalar::Bool, magnifies.into()),
                self.s.number(Scalar::Bool, minifies.into()),
            )
        });
        let last = self.field(view.handle, Field::Levels, zero)?.max(1) - 1;
        if self.s.module().as_u32(last.part.value) == Some(0) {
            return self.filter(inst, sampling, zero, is_linear);
        }
        let lod = lod.clamp(0, last.convert(Scalar::F32));
        let level = if blends {
            lod.floor()
        } else {
            nearest_level(lod)
        };
        let index = level.convert(Scalar::I32).as_unsigned();
        let first = self.filter(inst, sampling, index, is_linear)?;
        if !blends {
            return Ok(first);
        }
        self.s.only_if(level.lt(lod), first, || {
            let second = self.filter(inst, sampling, (index + 1).min(last), is_linear)?;
            Ok(mix(sampling, first, second, lod - level))
        })
    }

    /// The point in texels of a level.
    fn scaled(
        &mut self,
        sampling: &Sampling<'_, 'a, 'm>,
        level: Word<'a, 'm>,
    ) -> Lowered<Vec<Word<'a, 'm>>> {
        let extent = self.extent(sampling.view.handle, level)?;
        let scale = |(&at, length): (&Word<'a, 'm>, Word<'a, 'm>)| {
            if sampling.sampler.unnormalized {
                at
            } else {
                at * length.as_signed().convert(Scalar::F32)
            }
        };
        Ok(sampling.point.iter().zip(extent).map(scale).collect())
    }

    /// Without `is_linear` the filter is always the nearest texel.
    fn filter(
        &mut self,
        inst: &Inst,
        sampling: &Sampling<'_, 'a, 'm>,
        level: Word<'a, 'm>,
        is_linear: Option<Word<'a, 'm>>,
    ) -> Lowered<Texel<'a, 'm>> {
        let mut corner = Vec::new();
        let mut weights = Vec::new();
        for (axis, at) in self.scaled(sampling, level)?.into_iter().enumerate() {
            let at = is_linear.map_or(at, |is_linear| is_linear.select(at - 0.5, at.floor()));
            corner.push(at.floor().convert(Scalar::I32) + self.offset(inst, axis)?);
            weights.push(at - at.floor());
        }
        if is_linear.is_none() {
            return self.tap(sampling, level, &corner, 0, false);
        }
        let mut texels = self.footprint(sampling, level, &corner)?;
        for weight in weights {
            texels = texels
                .as_chunks()
                .0
                .iter()
                .map(|&[low, high]| mix(sampling, low, high, weight))
                .collect();
        }
        Ok(texels[0])
    }

    fn gather(&mut self, inst: &Inst, sampling: &Sampling<'_, 'a, 'm>) -> Lowered<Texel<'a, 'm>> {
        let level = self.s.u32(0);
        let mut gathered = [self.s.u32(0); 4];
        let component = if inst.op == Op::ImageGather {
            self.word(inst.value(2))?
        } else {
            level
        };
        let &[u, v] = &self.scaled(sampling, level)?[..] else {
            return Err(self.unsupported("gathering from an image that is not 2D"));
        };
        let [i, j] = [u, v].map(|at| (at - 0.5).floor().convert(Scalar::I32));
        let has_four = !self
            .image_operand(
                inst,
                ImageOperands(ImageOperands::ConstOffsets.0 | ImageOperands::Offsets.0),
            )?
            .is_empty();
        for (index, slot) in gathered.iter_mut().enumerate() {
            let (first, position) = if has_four {
                (2 * index, 0)
            } else {
                (0, [2, 3, 1, 0][index])
            };
            let corner = [
                i + self.offset(inst, first)?,
                j + self.offset(inst, first + 1)?,
            ];
            let texel = match sampling.face {
                Some(_) => self.footprint(sampling, level, &corner)?[position],
                None => self.tap(sampling, level, &corner, position, true)?,
            };
            *slot = (1..4).fold(texel[0], |picked, index| {
                component.equals(index as i64).select(texel[index], picked)
            });
        }
        Ok(gathered)
    }

    /// The texels of a square or cube of two a side, with x changing fastest.
    fn footprint(
        &mut self,
        sampling: &Sampling<'_, 'a, 'm>,
        level: Word<'a, 'm>,
        corner: &[Word<'a, 'm>],
    ) -> Lowered<Vec<Texel<'a, 'm>>> {
        let taps =
            (0..1 << corner.len()).map(|index| self.tap(sampling, level, corner, index, true));
        let texels = taps.collect::<Lowered<Vec<_>>>()?;
        if sampling.face.is_none() || !texels[0][0].scalar().is_float() {
            return Ok(texels);
        }
        // Where three faces meet there is no fourth texel, so the mean of the others stands for it.
        let size = self.extent(sampling.view.handle, level)?[0];
        let fill = |index: usize| {
            let [x, y] = [0, 1].map(|axis| step(corner, index)[axis].as_unsigned().ge(size));
            let mean = |part: usize| {
                (texels[index ^ 1][part] + texels[index ^ 2][part] + texels[index ^ 3][part]) / 3
            };
            [0, 1, 2, 3].map(|part| (x & y).select(mean(part), texels[index][part]))
        };
        Ok((0..4).map(fill).collect())
    }

    /// One texel, after wrapping, border replacement and depth comparison. It is one step from the signed
    /// `corner` along each axis whose bit is set in `steps`.
    fn tap(
        &mut self,
        sampling: &Sampling<'_, 'a, 'm>,
        level: Word<'a, 'm>,
        corner: &[Word<'a, 'm>],
        steps: usize,
        is_seamless: bool,
    ) -> Lowered<Texel<'a, 'm>> {
        let &Sampling {
            view,
            sampler,
            layer,
            face,
            reference,
            ..
        } = sampling;
        let zero = self.s.u32(0);
        let extent = self.extent(view.handle, level)?.map(Word::as_signed);
        let mut place = Place {
            position: [zero; 3],
            layer: face.map_or(layer, |face| layer + face),
            level,
            sample: zero,
        };
        let modes = if face.is_some() {
            [AddressMode::ClampToEdge; 3]
        } else {
            sampler.address_modes
        };
        // A power of two stays one in every level.
        let first_level = self
            .extent(view.handle, zero)?
            .map(|length| self.s.module().as_u32(length.part.value));
        for (axis, &at) in corner.iter().enumerate() {
            let step = (steps >> axis & 1) as i64;
            let is_power = first_level[axis].is_some_and(u32::is_power_of_two);
            place.position[axis] =
                wrap(modes[axis], at, step, extent[axis], is_power).as_unsigned();
        }
        if let Some(face) = face.filter(|_| is_seamless) {
            let position = step(corner, steps);
            let (face, [x, y]) = cube::across_edges(face, [position[0], position[1]], extent[0]);
            (place.layer, place.position) =
                (layer + face, [x.as_unsigned(), y.as_unsigned(), zero]);
        }
        let (index, inside) = self.index_of(view.handle, place)?;
        let mut texel = self.read_texel(view, index)?;
        if modes.contains(&AddressMode::ClampToBorder) {
            let border = match sampler.border_color {
                BorderColor::FloatTransparentBlack | BorderColor::IntTransparentBlack => [0; 4],
                BorderColor::FloatOpaqueBlack | BorderColor::IntOpaqueBlack => [0, 0, 0, 1],
                BorderColor::FloatOpaqueWhite | BorderColor::IntOpaqueWhite => [1; 4],
            };
            for part in (0..4).filter(|&part| view.format.components()[part].is_some()) {
                texel[part] =
                    inside.select(texel[part], border[part] * sampling.units[part] as i64);
            }
        }
        if let Some(reference) = reference {
            texel = [compare(sampler.compare_op, reference, texel[0].convert(Scalar::F32))
                .convert(Scalar::F32); 4];
        }
        Ok(texel)
    }
}

/// A tie goes to the larger level.
fn nearest_level<'a, 'm>(lod: Word<'a, 'm>) -> Word<'a, 'm> {
    (lod + 0.5).unary(Op::Ceil) - 1
}

/// A position moved by one along each axis whose bit is set in `index`.
fn step<'a, 'm>(corner: &[Word<'a, 'm>], index: usize) -> Vec<Word<'a, 'm>> {
    corner
        .iter()
        .enumerate()
        .map(|(axis, &at)| at + (index >> axis & 1) as i64)
        .collect()
}

/// A texel without weight has no effect, even if it is not finite.
fn mix<'a, 'm>(
    sampling: &Sampling,
    low: Texel<'a, 'm>,
    high: Texel<'a, 'm>,
    weight: Word<'a, 'm>,
) -> Texel<'a, 'm> {
    [0, 1, 2, 3].map(|part| match sampling.is_unbounded() {
        true => weight.equals(0).select(
            low[part],
            low[part] * (weight.like(1) - weight) + high[part] * weight,
        ),
        false => (high[part] - low[part]).fma(weight, low[part]),
    })
}

/// Wraps `at + step`. The step is 0 or 1, and is added late so that both share most of the work.
fn wrap<'a, 'm>(
    mode: AddressMode,
    at: Word<'a, 'm>,
    step: i64,
    size: Word<'a, 'm>,
    is_power: bool,
) -> Word<'a, 'm> {
    let modulo = |period: Word<'a, 'm>| {
        if is_power {
            return (at + step) & (period - 1);
        }
        // The quotient of floats is off by at most one, for any coordinate that a float holds exactly.
        let turns = (at.convert(Scalar::F32) / period.convert(Scalar::F32))
            .floor()
            .convert(Scalar::I32);
        let rest = at - turns * period;
        let next = (rest + (rest >> 31 & period)).clamp(0, period - 1) + step;
        if step == 0 {
            next
        } else {
            next.lt(period).select(next, 0)
        }
    };
    let mirror = |at: Word<'a, 'm>| at ^ at >> 31;
    match mode {
        AddressMode::Repeat => modulo(size),
        AddressMode::MirroredRepeat => size - 1 - mirror(modulo(size * 2) - size),
        AddressMode::ClampToEdge => (at + step).clamp(0, size - 1),
        AddressMode::ClampToBorder => at + step,
        AddressMode::MirroredClampToEdge => mirror(at + step).min(size - 1),
    }
}

fn compare<'a, 'm>(op: CompareOp, reference: Word<'a, 'm>, depth: Word<'a, 'm>) -> Word<'a, 'm> {
    match op {
        CompareOp::Never | CompareOp::Always => reference
            .emit
            .number(Scalar::Bool, (op == CompareOp::Always).into()),
        CompareOp::Less => reference.lt(depth),
        CompareOp::Equal => reference.equals(depth),
        CompareOp::LessOrEqual => reference.le(depth),
        CompareOp::Greater => reference.gt(depth),
        CompareOp::NotEqual => reference.differs(depth),
        CompareOp::GreaterOrEqual => reference.ge(depth),
    }
}
