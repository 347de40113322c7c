//! Sampling and gathering, step by step as in Vulkan's "Image Operations".

use glisten_grammar::Dim;
use glisten_ir::{Op, Scalar};

use super::anisotropy::Stretch;
use super::cube;
use super::operation::{Action, Operands, Operation, Role};
use super::texel::{Place, Record, Texel, View};
use crate::descriptor::field;
use crate::image::{AddressMode, BorderColor, CompareOp, Encoding, Filter, Reduction, SamplerKind};
use crate::lower::scalars::{Scalars, Word};

/// A weight that is this near to 0 or 1 is taken for that, as it is by the 8 bits that Vulkan asks of weights. The centre
/// of a texel then gives exactly that texel, in spite of the rounding in its coordinates.
const NEGLIGIBLE: f64 = 1.0 / 1024.0;

pub fn sample<'a, 'm>(
    operation: &Operation,
    view: View<'a, 'm>,
    (sampler, sampler_record): (SamplerKind, Record<'a, 'm>),
    operands: &Operands<'a, 'm>,
) -> Texel<'a, 'm> {
    let s = view.texels.emit;
    let format = view.kind.format;
    let mut sampling = Sampling {
        s,
        view,
        sampler,
        sampler_record,
        operands,
        point: operands[Role::Coordinates].to_vec(),
        gradients: operands[Role::Gradients].to_vec(),
        layer: s.u32(0),
        face: None,
        reference: operands.get(Role::Reference),
        is_unnormalized: false,
    };
    if format.components()[0].is_some_and(|channel| channel.encoding == Encoding::Unorm) {
        sampling.reference = sampling.reference.map(|reference| reference.clamp(0, 1));
    }
    let is_cube = operation.dim == Dim::Cube;
    if let Some(layer) = operands.get(Role::Layer) {
        let faces = if is_cube { 6 } else { 1 };
        let last = (view.geometry.record.word(field::LAYERS) / faces - 1).as_signed();
        let nearest = layer.unary(Op::RoundEven).convert(Scalar::I32);
        sampling.layer = nearest.clamp(0, last).as_unsigned() * faces;
    }
    if is_cube {
        sampling.choose_face();
    }
    if operation.action == Action::Gather {
        let texel = sampling.gather();
        return match view.geometry.min_lod() {
            Some(least) => texel.map(|part| least.lt(1).select(part, 0)),
            None => texel,
        };
    }
    let stretch = sampling.stretch();
    let [wanted, lod] = sampling.level_of_detail(stretch.as_ref());
    if operation.action == Action::QueryLod {
        let level = sampling.within_levels(lod);
        let level = match sampler.mip_filter {
            Filter::Linear => level,
            Filter::Nearest => nearest_level(level),
        };
        return [level, wanted, wanted, wanted];
    } else if sampling.reference.is_some() {
        return sampling.filter_footprint(lod, stretch);
    }
    // Filtering the integers of a normalized format leaves one division where there were up to eight.
    sampling.is_unnormalized = format
        .channels()
        .iter()
        .all(|channel| channel.encoding == Encoding::Unorm);
    let mut texel = sampling.filter_footprint(lod, stretch);
    if sampling.is_unnormalized {
        texel = [0, 1, 2, 3].map(|part| texel[part] / sampling.one(part));
    }
    view.swizzled(texel)
}

/// One operation, for one kind of view and one of sampler.
struct Sampling<'o, 'a, 'm> {
    s: &'a Scalars<'m>,
    view: View<'a, 'm>,
    sampler: SamplerKind,
    sampler_record: Record<'a, 'm>,
    operands: &'o Operands<'a, 'm>,
    /// One coordinate for each axis of a layer.
    point: Vec<Word<'a, 'm>>,
    gradients: Vec<Word<'a, 'm>>,
    /// For a cube, the layer of its first face.
    layer: Word<'a, 'm>,
    face: Option<Word<'a, 'm>>,
    reference: Option<Word<'a, 'm>>,
    /// Whether taps give the integers that a normalized format stores.
    is_unnormalized: bool,
}

impl<'a, 'm> Sampling<'_, 'a, 'm> {
    /// Whether a texel can be infinite or not a number.
    fn is_unbounded(&self) -> bool {
        self.reference.is_none() && self.view.kind.format.has(Encoding::Float)
    }

    /// What stands for 1 in a component of a tap.
    fn one(&self, component: usize) -> f64 {
        match self.view.kind.format.components()[component] {
            Some(channel) if self.is_unnormalized => channel.greatest(),
            _ => 1.0,
        }
    }

    fn last_level(&self) -> Word<'a, 'm> {
        self.view.geometry.record.word(field::LEVELS).max(1) - 1
    }

    fn within_levels(&self, lod: Word<'a, 'm>) -> Word<'a, 'm> {
        let least = self.view.geometry.min_lod().unwrap_or_else(|| lod.like(0));
        lod.clamp(least, self.last_level().as_signed().convert(Scalar::F32))
    }

    /// Turns the direction and its gradients into those of a point on a face.
    fn choose_face(&mut self) {
        let direction = [0, 1, 2].map(|axis| self.point[axis]);
        let face = cube::face(direction);
        let [s, t, normal] = cube::onto_face(face, direction);
        let on_face = |&gradient: &[Word<'a, 'm>; 3]| {
            let [ds, dt, dn] = cube::onto_face(face, gradient);
            [(s, ds), (t, dt)]
                .map(|(part, change)| (normal * change - part * dn) / (normal * normal * 2))
        };
        self.gradients = self
            .gradients
            .as_chunks()
            .0
            .iter()
            .flat_map(on_face)
            .collect();
        self.point = cube::coordinates(face, direction).into();
        self.face = Some(face);
    }

    /// Those of the gradients across and down, in texels of the first level.
    fn squared_lengths(&self) -> [Word<'a, 'm>; 2] {
        let zero = self.s.number(Scalar::F32, 0);
        let extent = self.float_extent(self.s.u32(0));
        let (across, down) = self.gradients.split_at(self.gradients.len() / 2);
        [across, down].map(|gradient| {
            let in_texels = gradient
                .iter()
                .zip(extent)
                .map(|(&part, length)| part * length);
            in_texels.fold(zero, |sum, part| part.fma(part, sum))
        })
    }

    /// `None` for an isotropic filter. A cube always has one, since its probes could leave their face.
    fn stretch(&self) -> Option<Stretch<'a, 'm>> {
        let applies = self.sampler.is_anisotropic
            && !self.gradients.is_empty()
            && self.face.is_none()
            && !self.view.kind.format.is_integer();
        applies.then(|| {
            let most = self.sampler_record.float(field::MAX_ANISOTROPY);
            Stretch::of(&self.gradients, self.squared_lengths(), most)
        })
    }

    /// Before and after it is clamped.
    fn level_of_detail(&self, stretch: Option<&Stretch<'a, 'm>>) -> [Word<'a, 'm>; 2] {
        let base = self.operands.get(Role::Lod).unwrap_or_else(|| {
            let [across, down] = self.squared_lengths();
            let mut square = across.like(0).max(across).max(down);
            if let Some(stretch) = stretch {
                square = square / (stretch.ratio * stretch.ratio);
            }
            square.unary(Op::Log2) * 0.5
        });
        let mut wanted = base + self.sampler_record.float(field::LOD_BIAS);
        if let Some(bias) = self.operands.get(Role::Bias) {
            wanted = wanted + bias;
        }
        let mut least = self.sampler_record.float(field::MIN_LOD);
        if let Some(lod) = self.operands.get(Role::MinLod) {
            least = least.max(lod);
        }
        [
            wanted,
            wanted.clamp(least, self.sampler_record.float(field::MAX_LOD)),
        ]
    }

    fn filter_footprint(
        &self,
        lod: Word<'a, 'm>,
        stretch: Option<Stretch<'a, 'm>>,
    ) -> Texel<'a, 'm> {
        let Some(stretch) = stretch else {
            return self.filter_levels(lod);
        };
        stretch.average(&self.point, |point| {
            let gradients = Vec::new();
            Sampling {
                point,
                gradients,
                ..*self
            }
            .filter_levels(lod)
        })
    }

    /// The face of a cube that is filtered across its edges.
    fn seamless_face(&self) -> Option<Word<'a, 'm>> {
        if self.sampler.non_seamless_cube {
            None
        } else {
            self.face
        }
    }

    /// In the units of a tap.
    fn border(&self, component: usize, like: Word<'a, 'm>) -> Word<'a, 'm> {
        let bits = || {
            self.sampler_record
                .word(field::CUSTOM_BORDER + 4 * component)
        };
        let is_one = match self.sampler.border_color {
            BorderColor::FloatTransparentBlack | BorderColor::IntTransparentBlack => false,
            BorderColor::FloatOpaqueBlack | BorderColor::IntOpaqueBlack => component == 3,
            BorderColor::FloatOpaqueWhite | BorderColor::IntOpaqueWhite => true,
            BorderColor::IntCustom => return bits().convert(like.scalar()),
            BorderColor::FloatCustom => {
                let given = bits().bitcast(Scalar::F32);
                let held = match self.view.kind.format.components()[component]
                    .map(|channel| channel.encoding)
                {
                    Some(Encoding::Unorm | Encoding::Srgb) => given.clamp(0, 1),
                    Some(Encoding::Snorm) => given.clamp(-1, 1),
                    _ => given,
                };
                return (held * self.one(component)).convert(like.scalar());
            }
        };
        like.like(i64::from(is_one) * self.one(component) as i64)
    }

    fn filter_levels(&self, lod: Word<'a, 'm>) -> Texel<'a, 'm> {
        let sampler = self.sampler;
        let is_float = !self.view.kind.format.is_integer();
        let [magnifies, minifies, blends] =
            [sampler.mag_filter, sampler.min_filter, sampler.mip_filter]
                .map(|filter| filter == Filter::Linear && is_float);
        let boolean = |value: bool| self.s.number(Scalar::Bool, value.into());
        let is_linear = (magnifies || minifies)
            .then(|| lod.le(0).select(boolean(magnifies), boolean(minifies)));
        if !self.view.kind.has_levels {
            return self.filter(self.s.u32(0), is_linear);
        }
        let last = self.last_level();
        let lod = self.within_levels(lod);
        let level = if blends {
            lod.floor()
        } else {
            nearest_level(lod)
        };
        let index = level.convert(Scalar::I32).as_unsigned();
        let first = self.filter(index, is_linear);
        if !blends {
            return first;
        }
        self.s.only_if(level.lt(lod), first, || {
            let second = self.filter((index + 1).min(last), is_linear);
            mix(self, first, second, lod - level)
        })
    }

    fn float_extent(&self, level: Word<'a, 'm>) -> [Word<'a, 'm>; 3] {
        let extent = self.view.geometry.extent(level);
        extent.map(|length| length.as_signed().convert(Scalar::F32))
    }

    /// The point in texels of a level.
    fn scaled(&self, level: Word<'a, 'm>) -> Vec<Word<'a, 'm>> {
        if self.sampler.unnormalized {
            return self.point.clone();
        }
        let axes = self.point.iter().zip(self.float_extent(level));
        axes.map(|(&at, length)| at * length).collect()
    }

    /// Without `is_linear` the filter is always the nearest texel.
    fn filter(&self, level: Word<'a, 'm>, is_linear: Option<Word<'a, 'm>>) -> Texel<'a, 'm> {
        let mut corner = Vec::new();
        let mut weights = Vec::new();
        for (axis, at) in self.scaled(level).into_iter().enumerate() {
            let at = is_linear.map_or(at, |is_linear| is_linear.select(at - 0.5, at.floor()));
            let first = if is_linear.is_some() {
                at + NEGLIGIBLE
            } else {
                at
            }
            .floor();
            corner.push(first.convert(Scalar::I32) + self.operands.offset(self.s, axis));
            let weight = at - first;
            weights.push(weight.ge(NEGLIGIBLE).select(weight, 0));
        }
        if is_linear.is_none() {
            return self.tap(level, &corner, 0, false);
        }
        if self.face.is_some() || self.view.kind.has_levels {
            return self.blend(self.footprint(level, &corner), &weights);
        }
        // A pass over a whole picture mostly samples the centres of its texels, and then needs only one of each footprint.
        let nearest = self.tap(level, &corner, 0, false);
        let total = weights[1..]
            .iter()
            .fold(weights[0], |sum, &weight| sum + weight);
        self.s.only_if(total.gt(0), nearest, || {
            let others = (1..1 << corner.len()).map(|steps| self.tap(level, &corner, steps, false));
            self.blend([nearest].into_iter().chain(others).collect(), &weights)
        })
    }

    /// Mixes the texels of a footprint, by one weight for each axis.
    fn blend(&self, mut texels: Vec<Texel<'a, 'm>>, weights: &[Word<'a, 'm>]) -> Texel<'a, 'm> {
        for &weight in weights {
            let (pairs, _) = texels.as_chunks();
            texels = pairs
                .iter()
                .map(|&[low, high]| mix(self, low, high, weight))
                .collect();
        }
        texels[0]
    }

    fn gather(&self) -> Texel<'a, 'm> {
        let level = self.s.u32(0);
        let component = self.operands.get(Role::Component);
        let point = self.scaled(level);
        let has_four_offsets = self.operands[Role::Offsets].len() > 2;
        std::array::from_fn(|index| {
            let (first_offset, position) = if has_four_offsets {
                (2 * index, 0)
            } else {
                (0, [2, 3, 1, 0][index])
            };
            let corner = [0, 1].map(|axis| {
                (point[axis] - 0.5).floor().convert(Scalar::I32)
                    + self.operands.offset(self.s, first_offset + axis)
            });
            let texel = match self.seamless_face() {
                Some(_) => self.footprint(level, &corner)[position],
                None => self.tap(level, &corner, position, true),
            };
            let Some(component) = component else {
                return texel[0];
            };
            let texel = self.view.swizzled(texel);
            (1..4).fold(texel[0], |picked, index| {
                component.equals(index as i64).select(texel[index], picked)
            })
        })
    }

    /// The texels of a square or cube of two a side, with x changing fastest.
    fn footprint(&self, level: Word<'a, 'm>, corner: &[Word<'a, 'm>]) -> Vec<Texel<'a, 'm>> {
        let texels: Vec<_> = (0..1 << corner.len())
            .map(|index| self.tap(level, corner, index, true))
            .collect();
        if self.seamless_face().is_none() || !texels[0][0].scalar().is_float() {
            return texels;
        }
        // Where three faces meet there is no fourth texel, so the mean of the others stands for it.
        let size = self.view.geometry.extent(level)[0];
        let fill = |index: usize| {
            let [x, y] = [0, 1].map(|axis| step(corner, index)[axis].as_unsigned().ge(size));
            let mean = |part: usize| {
                (texels[index ^ 1][part] + texels[index ^ 2][part] + texels[index ^ 3][part]) / 3
            };
            [0, 1, 2, 3].map(|part| (x & y).select(mean(part), texels[index][part]))
        };
        (0..4).map(fill).collect()
    }

    /// One texel, after wrapping, border replacement and depth comparison. It is one step from the signed
    /// `corner` along each axis whose bit is set in `steps`.
    fn tap(
        &self,
        level: Word<'a, 'm>,
        corner: &[Word<'a, 'm>],
        steps: usize,
        is_seamless: bool,
    ) -> Texel<'a, 'm> {
        let Sampling {
            view,
            sampler,
            layer,
            face,
            ..
        } = *self;
        let zero = self.s.u32(0);
        let extent = view.geometry.extent(level).map(Word::as_signed);
        let mut place = Place {
            position: [zero; 3],
            layer: face.map_or(layer, |face| layer + face),
            level,
            sample: zero,
        };
        let modes = match self.seamless_face() {
            Some(_) => [AddressMode::ClampToEdge; 3],
            None => sampler.address_modes,
        };
        for (axis, &at) in corner.iter().enumerate() {
            let step = (steps >> axis & 1) as i64;
            place.position[axis] = wrap(
                modes[axis],
                at,
                step,
                extent[axis],
                view.kind.is_power_of_two,
            )
            .as_unsigned();
        }
        if is_seamless && let Some(face) = self.seamless_face() {
            let position = step(corner, steps);
            let (face, [x, y]) = cube::across_edges(face, [position[0], position[1]], extent[0]);
            place.layer = layer + face;
            place.position = [x.as_unsigned(), y.as_unsigned(), zero];
        }
        let location = view.geometry.locate(place);
        let mut texel = if self.is_unnormalized {
            view.read_unnormalized(location.unchecked, location.in_block)
        } else {
            view.read(location.unchecked, location.in_block)
        };
        if modes.contains(&AddressMode::ClampToBorder) {
            for part in (0..4).filter(|&part| view.kind.format.components()[part].is_some()) {
                texel[part] = location
                    .exists
                    .select(texel[part], self.border(part, texel[part]));
            }
        }
        if let Some(reference) = self.reference {
            let passes = compare(sampler.compare_op, reference, texel[0].convert(Scalar::F32));
            texel = [passes.convert(Scalar::F32); 4];
        }
        texel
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
    std::array::from_fn(|part| {
        let [low, high] = [low[part], high[part]];
        let mixed = match sampling.sampler.reduction {
            Reduction::Min => low.min(high),
            Reduction::Max => low.max(high),
            Reduction::WeightedAverage if sampling.is_unbounded() => {
                high.fma(weight, low * (weight.like(1) - weight))
            }
            Reduction::WeightedAverage => return (high - low).fma(weight, low),
        };
        weight.equals(0).select(low, mixed)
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
