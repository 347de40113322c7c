//! ETC2 and EAC, by the chapter "ETC2 Compressed Texture Image Formats" of the Khronos Data Format Specification.
//!
//! A block is one big-endian word of 64 bits. Each function gives its 16 texels row by row.

type Rgb = [i32; 3];
type Rgba = [u8; 4];

const TRANSPARENT: Rgba = [0; 4];
/// The small and the large step from a half's base colour.
const MODIFIERS: [[i32; 2]; 8] = [
    [2, 8],
    [5, 17],
    [9, 29],
    [13, 42],
    [18, 60],
    [24, 80],
    [33, 106],
    [47, 183],
];
/// Those of the T and H modes.
const DISTANCES: [i32; 8] = [3, 6, 11, 16, 23, 32, 41, 64];
/// EAC's four steps down. Each step up is one less.
#[rustfmt::skip]
const STEPS: [[i32; 4]; 16] = [
    [3, 6, 9, 15], [3, 7, 10, 13], [2, 5, 8, 13], [2, 4, 6, 13], [3, 6, 8, 12], [3, 7, 9, 11], [4, 7, 8, 11], [3, 5, 8, 11],
    [2, 6, 8, 10], [2, 5, 8, 10], [2, 4, 8, 10], [2, 5, 7, 10], [3, 4, 7, 10], [1, 2, 3, 10], [4, 6, 8, 9], [3, 5, 7, 9],
];

pub fn opaque_colors(block: &[u8]) -> [Rgba; 16] {
    let block = Block::new(block);
    if block.bit(33) == 0 {
        let base =
            |high: u32| [high, high - 8, high - 16].map(|high| widen(block.bits(high, 4), 4));
        return block.halves([base(63), base(59)], Opacity::Opaque);
    }
    block.differential(Opacity::Opaque)
}

/// The bit that elsewhere chooses the differential mode says here whether the block is opaque.
pub fn punch_through_colors(block: &[u8]) -> [Rgba; 16] {
    let block = Block::new(block);
    block.differential(match block.bit(33) {
        0 => Opacity::Punched,
        _ => Opacity::Opaque,
    })
}

pub fn colors_with_alpha(colors: &[u8], alpha: &[u8]) -> [Rgba; 16] {
    let alpha = Block::new(alpha);
    let mut colors = opaque_colors(colors);
    for (color, step) in colors.iter_mut().zip(alpha.steps()) {
        color[3] = (alpha.bits(63, 8) + step * alpha.bits(55, 4)).clamp(0, 255) as u8;
    }
    colors
}

pub fn unsigned_values(block: &[u8]) -> [u16; 16] {
    let block = Block::new(block);
    block.steps().map(|step| {
        let value = (8 * block.bits(63, 8) + 4 + step * block.fine_multiplier()).clamp(0, 2047);
        (value << 5 | value >> 6) as u16
    })
}

pub fn signed_values(block: &[u8]) -> [i16; 16] {
    let block = Block::new(block);
    let base = i32::from(block.bits(63, 8) as i8).max(-127);
    block.steps().map(|step| {
        let value = (8 * base + step * block.fine_multiplier()).clamp(-1023, 1023);
        (value.signum() * (value.abs() << 5 | value.abs() >> 5)) as i16
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Opacity {
    Opaque,
    /// The texels with index 2 are transparent.
    Punched,
}

#[derive(Clone, Copy)]
struct Block(u64);

impl Block {
    fn new(bytes: &[u8]) -> Block {
        Block(u64::from_be_bytes(
            bytes.try_into().expect("a block has eight bytes"),
        ))
    }

    /// So many bits, from bit `high` down.
    fn bits(self, high: u32, count: u32) -> i32 {
        (self.0 >> (high + 1 - count)) as i32 & ((1 << count) - 1)
    }

    fn bit(self, position: u32) -> i32 {
        self.bits(position, 1)
    }

    /// A second base colour that leaves its range selects one of the modes that ETC2 added.
    fn differential(self, opacity: Opacity) -> [Rgba; 16] {
        let first = [63, 55, 47].map(|high| self.bits(high, 5));
        let second =
            [63, 55, 47].map(|high| self.bits(high, 5) + (self.bits(high - 5, 3) << 29 >> 29));
        match second.map(|channel| (0..32).contains(&channel)) {
            [false, _, _] => self.painted(self.t_paints(), opacity),
            [_, false, _] => self.painted(self.h_paints(), opacity),
            [_, _, false] => self.planar(),
            _ => self.halves(
                [first, second].map(|base| base.map(|channel| widen(channel, 5))),
                opacity,
            ),
        }
    }

    /// Two halves, each with a base colour and steps of brightness.
    fn halves(self, bases: [Rgb; 2], opacity: Opacity) -> [Rgba; 16] {
        each_texel(|x, y| {
            let half = if self.bit(32) == 0 { x / 2 } else { y / 2 };
            let [small, large] = MODIFIERS[self.bits(39 - 3 * half, 3) as usize];
            let step = match (self.index(x, y), opacity) {
                (0, Opacity::Punched) => 0,
                (2, Opacity::Punched) => return TRANSPARENT,
                (index, _) => [small, large, -small, -large][index],
            };
            opaque(shifted(bases[half as usize], step))
        })
    }

    fn t_paints(self) -> [Rgb; 4] {
        let first = [
            self.bits(60, 2) << 2 | self.bits(57, 2),
            self.bits(55, 4),
            self.bits(51, 4),
        ];
        let second = [47, 43, 39].map(|high| self.bits(high, 4));
        let [first, second] = [first, second].map(|base| base.map(|channel| widen(channel, 4)));
        let distance = DISTANCES[(self.bits(35, 2) << 1 | self.bit(32)) as usize];
        [
            first,
            shifted(second, distance),
            second,
            shifted(second, -distance),
        ]
    }

    fn h_paints(self) -> [Rgb; 4] {
        let first = [
            self.bits(62, 4),
            self.bits(58, 3) << 1 | self.bit(52),
            self.bit(51) << 3 | self.bits(49, 3),
        ];
        let second = [46, 42, 38].map(|high| self.bits(high, 4));
        // The order of the two colours holds the last bit.
        let distance = DISTANCES
            [(self.bit(34) << 2 | self.bit(32) << 1 | i32::from(first >= second)) as usize];
        let [first, second] = [first, second].map(|base| base.map(|channel| widen(channel, 4)));
        [
            shifted(first, distance),
            shifted(first, -distance),
            shifted(second, distance),
            shifted(second, -distance),
        ]
    }

    fn painted(self, paints: [Rgb; 4], opacity: Opacity) -> [Rgba; 16] {
        each_texel(|x, y| match (self.index(x, y), opacity) {
            (2, Opacity::Punched) => TRANSPARENT,
            (index, _) => opaque(paints[index]),
        })
    }

    /// A plane through three colours: at the origin, four texels across, and four down.
    fn planar(self) -> [Rgba; 16] {
        let origin = [
            self.bits(62, 6),
            self.bit(56) << 6 | self.bits(54, 6),
            self.bit(48) << 5 | self.bits(44, 2) << 3 | self.bits(41, 3),
        ];
        let across = [
            self.bits(38, 5) << 1 | self.bit(32),
            self.bits(31, 7),
            self.bits(24, 6),
        ];
        let down = [self.bits(18, 6), self.bits(12, 7), self.bits(5, 6)];
        let [origin, across, down] = [origin, across, down]
            .map(|[red, green, blue]| [widen(red, 6), widen(green, 7), widen(blue, 6)]);
        each_texel(|x, y| {
            opaque(std::array::from_fn(|channel| {
                let base = origin[channel];
                (x as i32 * (across[channel] - base)
                    + y as i32 * (down[channel] - base)
                    + 4 * base
                    + 2)
                    >> 2
            }))
        })
    }

    /// Indices are stored column by column.
    fn index(self, x: u32, y: u32) -> usize {
        let position = 4 * x + y;
        (self.bit(16 + position) << 1 | self.bit(position)) as usize
    }

    /// EAC's step for each texel, before the multiplier.
    fn steps(self) -> [i32; 16] {
        let steps = STEPS[self.bits(51, 4) as usize];
        each_texel(|x, y| match self.bits(47 - 3 * (4 * x + y), 3) as usize {
            down @ 0..4 => -steps[down],
            up => steps[up - 4] - 1,
        })
    }

    /// For values of 11 bits.
    fn fine_multiplier(self) -> i32 {
        (8 * self.bits(55, 4)).max(1)
    }
}

fn each_texel<T>(texel: impl Fn(u32, u32) -> T) -> [T; 16] {
    std::array::from_fn(|index| texel(index as u32 % 4, index as u32 / 4))
}

/// To eight bits, by repeating the highest.
fn widen(value: i32, bits: u32) -> i32 {
    value << (8 - bits) | value >> (2 * bits - 8)
}

fn shifted(color: Rgb, step: i32) -> Rgb {
    color.map(|channel| channel + step)
}

fn opaque(color: Rgb) -> Rgba {
    let [red, green, blue] = color.map(|channel| channel.clamp(0, 255) as u8);
    [red, green, blue, 255]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_have_their_own_colours_and_steps() {
        // Red of 8 and of 4, the first and the last table, and a large step down in the last texel.
        let texels = opaque_colors(&[0x84, 0, 0, 0b0001_1100, 0x80, 0, 0x80, 0]);
        assert_eq!(texels[0], [0x88 + 2, 2, 2, 255]);
        assert_eq!(texels[2], [0x44 + 47, 47, 47, 255]);
        assert_eq!(texels[15], [0, 0, 0, 255]);
    }

    #[test]
    fn a_punched_block_has_holes_and_no_small_step() {
        let texels = punch_through_colors(&[0x80, 0, 0, 0, 0, 1, 0, 0]);
        assert_eq!(texels[..2], [TRANSPARENT, [0x84, 0, 0, 255]]);
    }

    #[test]
    fn values_reach_both_ends_of_their_range() {
        let highest = [0xff, 0xf0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff];
        assert_eq!(unsigned_values(&highest), [u16::MAX; 16]);
        assert_eq!(
            signed_values(&[0x80, 0xf0, 0, 0, 0, 0, 0, 0]),
            [-i16::MAX; 16]
        );
    }
}
