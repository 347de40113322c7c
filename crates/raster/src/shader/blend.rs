//! Merges a fragment's colour with the texel that is there: blending, logic ops and the write mask.

use glisten_exec::image::Encoding;
use glisten_ir::Scalar;

use super::advanced_blend;
use super::code::Word;
use crate::exchange::uniform;
use crate::state::{Blend, BlendFactor, BlendOp, ColorTarget, LogicOp, StaticState};

pub type Color<'a, 'm> = [Word<'a, 'm>; 4];

fn encoding(target: &ColorTarget) -> Encoding {
    target
        .format
        .components()
        .into_iter()
        .flatten()
        .next()
        .map_or(Encoding::Unorm, |channel| channel.encoding)
}

fn blend_of(target: &ColorTarget, state: &StaticState) -> Option<[Blend; 2]> {
    if state.logic_op.is_some() || target.format.is_integer() {
        return None;
    }
    target.blend
}

fn logic_op_of(target: &ColorTarget, state: &StaticState) -> Option<LogicOp> {
    match encoding(target) {
        Encoding::Float | Encoding::Srgb => None,
        _ => state.logic_op,
    }
}

/// The bits of one word of a texel that are not to be written.
fn kept_bits(target: &ColorTarget, word: usize) -> u32 {
    let channels = target
        .format
        .components()
        .into_iter()
        .zip(target.write_mask);
    let kept = channels.filter_map(|(channel, written)| if written { None } else { channel });
    kept.fold(0, |bits, channel| {
        let is_kept = |bit: &u32| {
            (channel.shift..channel.shift + channel.bits).contains(&(32 * word as u32 + bit))
        };
        (0..32)
            .filter(is_kept)
            .fold(bits, |bits, bit| bits | 1 << bit)
    })
}

pub fn reads_destination(target: &ColorTarget, state: &StaticState) -> bool {
    blend_of(target, state).is_some()
        || logic_op_of(target, state).is_some()
        || target.write_mask.contains(&false)
}

/// The words of the new texel. `sources` are the shader's first and second colour.
pub fn merge<'a, 'm>(
    target: &ColorTarget,
    state: &StaticState,
    sources: [Color<'a, 'm>; 2],
    old: &[Word<'a, 'm>],
) -> Vec<Word<'a, 'm>> {
    let color = blend_of(target, state).map_or(sources[0], |blends| {
        let in_range = |color: Color<'a, 'm>| {
            color
                .map(|word| word.convert(Scalar::F32))
                .map(|word| match encoding(target) {
                    Encoding::Unorm | Encoding::Srgb => word.clamp(0, 1),
                    Encoding::Snorm => word.clamp(-1, 1),
                    _ => word,
                })
        };
        let [source, second] = sources.map(in_range);
        let code = source[0].emit;
        let constant = |part| {
            code.read_uniform(uniform::BLEND_CONSTANTS + part)
                .bitcast(Scalar::F32)
        };
        let constant = in_range([0, 1, 2, 3].map(constant));
        let destination = target
            .format
            .unpack(old, Scalar::U32)
            .map(|word| word.convert(Scalar::F32));
        if let Some(advanced) = target.advanced_blend {
            return advanced_blend::blend(advanced, source, destination);
        }
        let operands = Operands {
            source,
            second,
            destination,
            constant,
        };
        [0, 1, 2, 3].map(|index| operands.blend(blends[index / 3], index))
    });
    let words = target
        .format
        .pack(&color, Scalar::U32)
        .into_iter()
        .zip(old)
        .enumerate();
    let merge = |(index, (new, &old)): (usize, (Word<'a, 'm>, &Word<'a, 'm>))| {
        let new = logic_op_of(target, state).map_or(new, |op| apply(op, new, old));
        let kept = kept_bits(target, index);
        new & i64::from(!kept) | old & i64::from(kept)
    };
    words.map(merge).collect()
}

/// An op's number is its truth table.
fn apply<'a, 'm>(op: LogicOp, new: Word<'a, 'm>, old: Word<'a, 'm>) -> Word<'a, 'm> {
    let cases = [new & old, new & !old, !new & old, !new & !old]
        .into_iter()
        .enumerate();
    cases
        .filter(|(bit, _)| op as u32 >> bit & 1 != 0)
        .fold(new.like(0), |all, (_, case)| all | case)
}

struct Operands<'a, 'm> {
    source: Color<'a, 'm>,
    second: Color<'a, 'm>,
    destination: Color<'a, 'm>,
    constant: Color<'a, 'm>,
}

impl<'a, 'm> Operands<'a, 'm> {
    fn blend(&self, blend: Blend, index: usize) -> Word<'a, 'm> {
        let source = self.source[index];
        let destination = self.destination[index];
        let [new, old] =
            [(source, blend.source), (destination, blend.destination)].map(|(value, factor)| {
                match factor {
                    // Not a product, so that a value that is not finite has no effect either.
                    BlendFactor::Zero => value.like(0),
                    _ => value * self.factor(factor, index),
                }
            });
        match blend.op {
            BlendOp::Add => new + old,
            BlendOp::Subtract => new - old,
            BlendOp::ReverseSubtract => old - new,
            BlendOp::Min => source.min(destination),
            BlendOp::Max => source.max(destination),
        }
    }

    fn factor(&self, factor: BlendFactor, index: usize) -> Word<'a, 'm> {
        use BlendFactor::*;
        let Operands {
            source,
            second,
            destination,
            constant,
        } = self;
        let one = self.source[0].like(1);
        match factor {
            Zero => one.like(0),
            SrcAlphaSaturate if index < 3 => source[3].min(one - destination[3]),
            One | SrcAlphaSaturate => one,
            SrcColor => source[index],
            SrcAlpha => source[3],
            DstColor => destination[index],
            DstAlpha => destination[3],
            ConstantColor => constant[index],
            ConstantAlpha => constant[3],
            Src1Color => second[index],
            Src1Alpha => second[3],
            OneMinusSrcColor => one - source[index],
            OneMinusSrcAlpha => one - source[3],
            OneMinusDstColor => one - destination[index],
            OneMinusDstAlpha => one - destination[3],
            OneMinusConstantColor => one - constant[index],
            OneMinusConstantAlpha => one - constant[3],
            OneMinusSrc1Color => one - second[index],
            OneMinusSrc1Alpha => one - second[3],
        }
    }
}
