//! Converts between a texel's bits and its components, as formulas for any emitter.
//!
//! The bits are *units*: integers of one width, lowest first, each held in a `u32`.

use glisten_ir::expand::{Emit, Term};
use glisten_ir::{Class, Op, Scalar};

use super::{Channel, Encoding, Format};

/// A minimax fit of `(1 + t)^0.8`, lowest power first, for the curved part of sRGB. It is within 3e-6.
const FOUR_FIFTHS: [f64; 7] = [
    1.0,
    7.998224863e-01,
    -8.406944653e-02,
    9.631867586e-04,
    -1.238541187e-01,
    -1.608090593e-01,
    -1.207887255e-01,
];

impl Format {
    /// Red, green, blue and alpha, of one type. Those that the format lacks are 0, or 1 for alpha.
    pub fn unpack<'a, E: Emit>(self, units: &[Term<'a, E>], unit: Scalar) -> [Term<'a, E>; 4] {
        self.unpack_channels(self.components(), units, unit)
    }

    /// Like [`Self::unpack`], but each channel is the integer that it stores, as a float.
    pub(crate) fn unpack_unnormalized<'a, E: Emit>(
        self,
        units: &[Term<'a, E>],
        unit: Scalar,
    ) -> [Term<'a, E>; 4] {
        let mut channels = self.components();
        for channel in channels.iter_mut().flatten() {
            channel.encoding = Encoding::Uscaled;
        }
        self.unpack_channels(channels, units, unit)
    }

    fn unpack_channels<'a, E: Emit>(
        self,
        channels: [Option<Channel>; 4],
        units: &[Term<'a, E>],
        unit: Scalar,
    ) -> [Term<'a, E>; 4] {
        let zero = units[0].like(0);
        let raw = |channel: Channel| {
            let zero = zero.convert(if channel.bits > 32 {
                Scalar::U64
            } else {
                Scalar::U32
            });
            let pieces = overlaps(channel, unit)
                .map(|(index, count)| shift_left(units[index].convert(zero.scalar()), count));
            pieces.fold(zero, |all, piece| all | piece) & channel.mask() as i64
        };
        let components = channels.map(|channel| {
            channel.map(|channel| match self.channel('E') {
                Some(exponent) => {
                    raw(channel).convert(Scalar::F32)
                        * ((raw(exponent) + (127 - 24)) << 23).bitcast(Scalar::F32)
                }
                None => decode(channel, raw(channel)),
            })
        });
        let any = components.into_iter().flatten().next().unwrap_or(zero);
        [0, 1, 2, 3].map(|index| {
            components[index].map_or(any.like(i64::from(index == 3)), |word| {
                word.convert(any.scalar())
            })
        })
    }

    /// The format must have no shared exponent.
    pub fn pack<'a, E: Emit>(self, components: &[Term<'a, E>], unit: Scalar) -> Vec<Term<'a, E>> {
        let zero = components[0].like(0).convert(Scalar::U32);
        let mut units = vec![zero; self.bytes().div_ceil(unit.bytes()) as usize];
        for (channel, &component) in self.components().into_iter().zip(components) {
            let Some(channel) = channel else { continue };
            let raw = encode(channel, component) & channel.mask() as i64;
            for (index, count) in overlaps(channel, unit) {
                units[index] = units[index] | shift_left(raw, -count).convert(Scalar::U32);
            }
        }
        units
    }
}

/// Each unit that holds bits of a channel, and how far above the channel's lowest bit the unit starts.
fn overlaps(channel: Channel, unit: Scalar) -> impl Iterator<Item = (usize, i64)> {
    let indices = channel.shift / unit.bits()..(channel.shift + channel.bits).div_ceil(unit.bits());
    indices.map(move |index| {
        (
            index as usize,
            i64::from(index * unit.bits()) - i64::from(channel.shift),
        )
    })
}

fn shift_left<'a, E: Emit>(word: Term<'a, E>, count: i64) -> Term<'a, E> {
    if count < 0 {
        word >> -count
    } else {
        word << count
    }
}

/// `raw` is a `u32`, or a `u64` if the channel needs one.
fn decode<'a, E: Emit>(channel: Channel, raw: Term<'a, E>) -> Term<'a, E> {
    let spare = i64::from(raw.scalar().bits() - channel.bits);
    let integer = if channel.class() == Class::Signed {
        raw.as_signed() << spare >> spare
    } else {
        raw
    };
    // CPUs convert signed integers faster.
    let float = || {
        if spare > 0 {
            integer.as_signed()
        } else {
            integer
        }
        .convert(Scalar::F32)
    };
    let normalized = || float() / channel.greatest();
    match (channel.encoding, channel.bits) {
        (Encoding::Uint | Encoding::Sint, _) => integer,
        (Encoding::Uscaled | Encoding::Sscaled, _) => float(),
        (Encoding::Unorm, _) => normalized(),
        (Encoding::Snorm, _) => normalized().max(-1),
        (Encoding::Srgb, _) => {
            let x = float();
            let greatest = channel.greatest();
            let y = (x - greatest).fma(1.0 / (1.055 * greatest), 1);
            let t = y.sqrt() - 1;
            let power = FOUR_FIFTHS
                .iter()
                .rfold(t.like(0), |sum, &coefficient| sum.fma(t, coefficient));
            x.le(0.04045 * greatest)
                .select(x * (1.0 / (12.92 * greatest)), y * y * power)
        }
        (Encoding::Float, 64) => raw.bitcast(Scalar::F64),
        (Encoding::Float, 32) => raw.bitcast(Scalar::F32),
        // An unsigned float is the upper part of a half without its sign.
        (Encoding::Float, bits) => (raw << i64::from(15 - bits.min(15)))
            .convert(Scalar::U16)
            .bitcast(Scalar::F16)
            .convert(Scalar::F32),
    }
}

fn encode<'a, E: Emit>(channel: Channel, component: Term<'a, E>) -> Term<'a, E> {
    let bits = if channel.bits > 32 {
        Scalar::U64
    } else {
        Scalar::U32
    };
    let x = component.convert(Scalar::F32);
    let quantize = |x: Term<'a, E>, least| {
        let scaled = x.max(least).min(1) * channel.greatest();
        if channel.bits > 22 {
            return scaled
                .unary(Op::RoundEven)
                .convert(Scalar::I32)
                .convert(bits);
        }
        // Adding this leaves the nearest integer in the low bits. NaN gives zero.
        x.equals(x).select(scaled + 12_582_912.0, 0).bitcast(bits)
    };
    let half = |x: Term<'a, E>| x.convert(Scalar::F16).as_unsigned().convert(bits);
    match (channel.encoding, channel.bits) {
        (Encoding::Uint | Encoding::Sint, _) => component.convert(bits),
        (Encoding::Uscaled | Encoding::Sscaled, _) => x.convert(Scalar::I32).convert(bits),
        (Encoding::Unorm, _) => quantize(x, 0),
        (Encoding::Snorm, _) => quantize(x, -1),
        (Encoding::Srgb, _) => quantize(
            x.le(0.003_130_8)
                .select(x * 12.92, x.binary(Op::Pow, 1.0 / 2.4) * 1.055 - 0.055),
            0,
        ),
        (Encoding::Float, 64) => component.convert(Scalar::F64).as_unsigned(),
        (Encoding::Float, 32) => x.as_unsigned(),
        (Encoding::Float, 16) => half(x),
        (Encoding::Float, bits) => half(x.max(0)) >> i64::from(15 - bits),
    }
}
