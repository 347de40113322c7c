//! Decodes a two-dimensional ASTC block in the low dynamic range profile, step by step as in the chapter on ASTC of the
//! Khronos Data Format Specification.
//!
//! A block holds a grid of weights from its top bit down, and pairs of endpoint colours from its bottom up. Both are
//! *integer sequences*. A hash of a texel's position chooses its pair.

const ERROR_COLOR: [u8; 4] = [255, 0, 255, 255];

/// Gives each texel, row by row, its four bytes.
pub fn decode(block: u128, extent: [u32; 2], is_srgb: bool, texels: &mut [u64]) {
    let texels = &mut texels[..(extent[0] * extent[1]) as usize];
    let pack = |color: [u8; 4]| u64::from(u32::from_le_bytes(color));
    if field(block, 0, 9) == 0x1fc {
        return texels.fill(pack(void_extent(block, is_srgb).unwrap_or(ERROR_COLOR)));
    }
    let Some(block) = Block::read(block, extent) else {
        return texels.fill(pack(ERROR_COLOR));
    };
    for (index, texel) in (0..).zip(texels) {
        *texel = pack(
            block
                .texel([index % extent[0], index / extent[0]], is_srgb)
                .unwrap_or(ERROR_COLOR),
        );
    }
}

fn field(bits: u128, first: u32, count: u32) -> u32 {
    bits.unbounded_shr(first) as u32 & ((1 << count) - 1)
}

/// From 16 bits.
fn to_byte(value: u32, is_srgb: bool) -> u8 {
    if is_srgb {
        (value >> 8) as u8
    } else {
        ((value * 255 + 32767) / 65535) as u8
    }
}

/// A block of one colour.
fn void_extent(block: u128, is_srgb: bool) -> Option<[u8; 4]> {
    let bounds @ [left, right, top, bottom] = [12, 25, 38, 51].map(|first| field(block, first, 13));
    let is_legal =
        field(block, 9, 3) == 0b110 && (bounds == [0x1fff; 4] || (left < right && top < bottom));
    is_legal.then(|| [64, 80, 96, 112].map(|first| to_byte(field(block, first, 16), is_srgb)))
}

/// The values of a sequence. Each is a digit in base 1, 3 or 5, above some plain bits.
#[derive(Clone, Copy)]
struct Range {
    base: u32,
    bits: u32,
}

impl Range {
    /// They have 2, 3, 4, 5, 6, 8, 10, 12, 16 and so on up to 256 values.
    fn numbered(number: u32) -> Range {
        let (base, bits) = match number % 3 {
            _ if number == 0 => (1, 1),
            0 => (5, number / 3 - 1),
            1 => (3, number / 3),
            _ => (1, number / 3 + 2),
        };
        Range { base, bits }
    }

    fn sequence_bits(self, count: u32) -> u32 {
        let digits = match self.base {
            3 => (8 * count).div_ceil(5),
            5 => (7 * count).div_ceil(3),
            _ => 0,
        };
        count * self.bits + digits
    }

    /// The digits of a group share a code, whose pieces follow the plain bits of each value.
    fn read(self, bits: u128, values: &mut [u32], unquantize: fn(Range, u32, u32) -> u32) {
        let bits = bits & !u128::MAX.unbounded_shl(self.sequence_bits(values.len() as u32));
        let pieces: &[u32] = match self.base {
            3 => &[2, 2, 1, 2, 1],
            5 => &[3, 2, 2],
            _ => &[0],
        };
        let mut next = 0;
        for group in values.chunks_mut(pieces.len()) {
            let mut plain = [0; 5];
            let mut code = 0;
            let mut filled = 0;
            for (plain, &piece) in plain.iter_mut().zip(pieces) {
                *plain = field(bits, next, self.bits);
                code |= field(bits, next + self.bits, piece) << filled;
                filled += piece;
                next += self.bits + piece;
            }
            let digits = if self.base == 5 {
                quints(code)
            } else {
                trits(code)
            };
            for (index, value) in group.iter_mut().enumerate() {
                *value = unquantize(self, digits[index], plain[index]);
            }
        }
    }

    /// Repeats the plain bits until they fill so many.
    fn replicate(self, plain: u32, width: u32) -> u32 {
        let copies = width.div_ceil(self.bits);
        (0..copies).fold(0, |all, _| all << self.bits | plain) >> (copies * self.bits - width)
    }

    /// From 0 to 255. `spread` is the specification's B, and `step` its C.
    fn color(self, digit: u32, plain: u32) -> u32 {
        let upper = plain >> 1;
        let (spread, step) = match (self.base, self.bits) {
            (1, _) => return self.replicate(plain, 8),
            (3, 1) => (0, 204),
            (3, 2) => (upper * 0b1_0001_0110, 93),
            (3, 3) => (upper * 0b1000_0101, 44),
            (3, 4) => (upper * 0b100_0001, 22),
            (3, 5) => (upper << 5 | upper >> 2, 11),
            (3, _) => (upper << 4 | upper >> 4, 5),
            (_, 1) => (0, 113),
            (_, 2) => (upper * 0b1_0000_1100, 54),
            (_, 3) => (upper << 7 | upper << 1 | upper >> 1, 26),
            (_, 4) => (upper << 6 | upper >> 1, 13),
            _ => (upper << 5 | upper >> 3, 6),
        };
        let flip = (plain & 1) * 0x1ff;
        flip & 0x80 | ((digit * step + spread) ^ flip) >> 2
    }

    /// From 0 to 64.
    fn weight(self, digit: u32, plain: u32) -> u32 {
        let upper = plain >> 1;
        let flip = (plain & 1) * 0x7f;
        let mixed = |spread: u32, step: u32| flip & 0x20 | ((digit * step + spread) ^ flip) >> 2;
        let weight = match (self.base, self.bits) {
            (1, _) => self.replicate(plain, 6),
            (base, 0) => return digit * 64 / (base - 1),
            (3, 1) => mixed(0, 50),
            (3, 2) => mixed(upper * 0b100_0101, 23),
            (3, _) => mixed(upper * 0b10_0001, 11),
            (_, 1) => mixed(0, 28),
            _ => mixed(upper * 0b100_0010, 13),
        };
        weight + u32::from(weight > 32)
    }
}

fn trits(code: u32) -> [u32; 5] {
    let (rest, fourth, fifth) = match (code >> 2 & 7, code >> 5 & 3) {
        (7, _) => (code >> 5 << 2 | code & 3, 2, 2),
        (_, 3) => (code & 31, code >> 7, 2),
        (_, fourth) => (code & 31, fourth, code >> 7),
    };
    let at_most_two = |pair: u32| pair.min(2);
    let [first, second, third] = match (rest & 3, rest >> 2 & 3) {
        (3, middle) => [at_most_two(middle), rest >> 4, 2],
        (low, 3) => [low, 2, 2],
        (low, middle) => [low, middle, rest >> 4],
    };
    [first, second, third, fourth, fifth]
}

fn quints(code: u32) -> [u32; 5] {
    let (rest, third) = match (code >> 1 & 3, code >> 5) {
        (3, 0) => return [4, 4, if code & 1 != 0 { 4 } else { code >> 3 }, 0, 0],
        (3, upper) => (code & 0b1_1001 | (!upper & 3) << 1, 4),
        (_, upper) => (code & 31, upper),
    };
    match rest & 7 {
        5 => [rest >> 3, 4, third, 0, 0],
        first => [first, rest >> 3, third, 0, 0],
    }
}

struct Block {
    extent: [u32; 2],
    grid: [u32; 2],
    /// The component that has a plane of weights to itself.
    second_plane: Option<usize>,
    weights: [u32; 64],
    partitions: u32,
    seed: u32,
    /// `None` for a partition of high dynamic range.
    endpoints: [Option<[[i32; 4]; 2]>; 4],
}

/// The size of the grid, the range of its weights, and whether it has two planes.
fn block_mode(mode: u32) -> Option<([u32; 2], Range, bool)> {
    let a = mode >> 5 & 3;
    let b = mode >> 7 & 3;
    let mut flags = mode >> 9;
    let (precision, grid) = if mode & 3 != 0 {
        let grid = match mode >> 2 & 3 {
            0 => [b + 4, a + 2],
            1 => [b + 8, a + 2],
            2 => [a + 2, b + 8],
            _ if b < 2 => [a + 2, b + 6],
            _ => [b, a + 2],
        };
        (mode & 3, grid)
    } else {
        let grid = match (b, a) {
            (0, _) => [12, a + 2],
            (1, _) => [a + 2, 12],
            (2, _) => [a + 6, std::mem::take(&mut flags) + 6],
            (_, 0) => [6, 10],
            (_, 1) => [10, 6],
            _ => return None,
        };
        (mode >> 2 & 3, grid)
    };
    let number = (precision << 1 | mode >> 4 & 1).checked_sub(2)? + 6 * (flags & 1);
    Some((grid, Range::numbered(number), flags & 2 != 0))
}

impl Block {
    /// `None` if it is illegal.
    fn read(bits: u128, extent: [u32; 2]) -> Option<Block> {
        let (grid, weight_range, has_two_planes) = block_mode(field(bits, 0, 11))?;
        let partitions = field(bits, 11, 2) + 1;
        let weight_count = (grid[0] * grid[1]) << u32::from(has_two_planes);
        let weight_bits = weight_range.sequence_bits(weight_count);
        let fits = grid[0] <= extent[0] && grid[1] <= extent[1] && weight_count <= 64;
        if !fits || !(24..=96).contains(&weight_bits) || (has_two_planes && partitions == 4) {
            return None;
        }
        let mut weights = [0; 64];
        weight_range.read(
            bits.reverse_bits(),
            &mut weights[..weight_count as usize],
            Range::weight,
        );

        // What does not fit the low fields lies below the weights.
        let mut end = 128 - weight_bits;
        let (start, modes) = match (partitions, field(bits, 23, 2)) {
            (1, _) => (17, [field(bits, 13, 4); 4]),
            (_, 0) => (29, [field(bits, 25, 4); 4]),
            (_, class) => {
                end -= 3 * partitions - 4;
                let code = field(bits, 25, 4) | field(bits, end, 3 * partitions - 4) << 4;
                let mode = |index: u32| {
                    (class - 1 + (code >> index & 1)) << 2 | code >> (partitions + 2 * index) & 3
                };
                (29, [0, 1, 2, 3].map(mode))
            }
        };
        let mut second_plane = None;
        if has_two_planes {
            end -= 2;
            second_plane = Some(field(bits, end, 2) as usize);
        }
        let modes = &modes[..partitions as usize];
        let value_count = |mode: u32| 2 * (mode / 4 + 1);
        let count: u32 = modes.iter().copied().map(value_count).sum();
        let mut ranges = (4..=20).rev().map(Range::numbered);
        let range = ranges.find(|range| start + range.sequence_bits(count) <= end)?;
        let mut values = [0; 18];
        range.read(
            bits >> start,
            values.get_mut(..count as usize)?,
            Range::color,
        );

        let mut endpoints = [None; 4];
        let mut rest = values.into_iter();
        for (pair, &mode) in endpoints.iter_mut().zip(modes) {
            let mut own = [0; 8];
            for (place, value) in own[..value_count(mode) as usize].iter_mut().zip(&mut rest) {
                *place = value as i32;
            }
            *pair = endpoint_pair(mode, own)
                .map(|pair| pair.map(|color| color.map(|part| part.clamp(0, 255))));
        }
        Some(Block {
            extent,
            grid,
            second_plane,
            weights,
            partitions,
            seed: field(bits, 13, 10),
            endpoints,
        })
    }

    fn texel(&self, position: [u32; 2], is_srgb: bool) -> Option<[u8; 4]> {
        let [low, high] = self.endpoints[self.partition(position)]?;
        let widen = |part: i32| (part as u32) << 8 | if is_srgb { 0x80 } else { part as u32 };
        Some([0, 1, 2, 3].map(|part| {
            let weight = self.weight(position, u32::from(self.second_plane == Some(part)));
            to_byte(
                (widen(low[part]) * (64 - weight) + widen(high[part]) * weight + 32) >> 6,
                is_srgb,
            )
        }))
    }

    /// Between the four nearest of the grid, in sixteenths.
    fn weight(&self, position: [u32; 2], plane: u32) -> u32 {
        let [x, y] = [0, 1].map(|axis| {
            let scale = (1024 + self.extent[axis] / 2) / (self.extent[axis] - 1);
            (scale * position[axis] * (self.grid[axis] - 1) + 32) >> 6
        });
        let [across, down] = [x % 16, y % 16];
        let both = (across * down + 8) >> 4;
        let first = y / 16 * self.grid[0] + x / 16;
        let at = |step: u32| {
            let index = ((first + step) << u32::from(self.second_plane.is_some())) + plane;
            self.weights.get(index as usize).copied().unwrap_or(0)
        };
        let upper = at(0) * (16 + both - across - down) + at(1) * (across - both);
        (upper + at(self.grid[0]) * (down - both) + at(self.grid[0] + 1) * both + 8) >> 4
    }

    /// Each partition has a sawtooth over the block, and the highest wins.
    fn partition(&self, position: [u32; 2]) -> usize {
        let [x, y] = position.map(|at| at << u32::from(self.extent[0] * self.extent[1] < 31));
        let random = hash(self.seed + 1024 * (self.partitions - 1));
        let mut shifts = [
            if self.seed & 2 != 0 { 4 } else { 5 },
            if self.partitions == 3 { 6 } else { 5 },
        ];
        if self.seed & 1 == 0 {
            shifts.reverse();
        }
        let height = |partition: &u32| {
            let slope = |axis: usize| {
                (random >> (8 * partition + 4 * axis as u32) & 15).pow(2) >> shifts[axis]
            };
            (slope(0) * x + slope(1) * y + (random >> (14 - 4 * partition))) & 63
        };
        // Of equal ones, the first.
        (0..self.partitions).rev().max_by_key(height).unwrap_or(0) as usize
    }
}

fn hash(mut p: u32) -> u32 {
    p ^= p >> 15;
    p = p.wrapping_mul(0xeede_0891);
    p ^= p >> 5;
    p = p.wrapping_add(p << 16);
    p ^= p >> 7;
    p ^= p >> 3;
    p ^= p << 6;
    p ^ p >> 17
}

/// The two colours of an endpoint mode, before they are clamped.
fn endpoint_pair(mode: u32, v: [i32; 8]) -> Option<[[i32; 4]; 2]> {
    let grey = |light: i32, alpha: i32| [light, light, light, alpha];
    let has_alpha = mode >= 12;
    // A base of 8 bits, and that plus a signed offset of 6.
    let with_offset = |index: usize| {
        let base = v[2 * index] >> 1 | v[2 * index + 1] & 0x80;
        [base, base + (v[2 * index + 1] << 25 >> 26)]
    };
    let from_parts = |part: &dyn Fn(usize) -> [i32; 2]| {
        let pair = [0, 1].map(|end| {
            [0, 1, 2, 3].map(|index| {
                if index < 3 || has_alpha {
                    part(index)[end]
                } else {
                    255
                }
            })
        });
        let [first, second] = pair.map(|[red, green, blue, _]| red + green + blue);
        // The wrong order says that both are contracted toward blue.
        let contract = |[red, green, blue, alpha]: [i32; 4]| {
            [(red + blue) >> 1, (green + blue) >> 1, blue, alpha]
        };
        if second >= first {
            pair
        } else {
            [contract(pair[1]), contract(pair[0])]
        }
    };
    let scaled = |[low, high]: [i32; 2]| {
        let [red, green, blue] = [0, 1, 2].map(|index| (v[index] * v[3]) >> 8);
        [[red, green, blue, low], [v[0], v[1], v[2], high]]
    };
    Some(match mode {
        0 => [grey(v[0], 255), grey(v[1], 255)],
        1 => {
            let base = v[0] >> 2 | v[1] & 0xc0;
            [grey(base, 255), grey(base + (v[1] & 0x3f), 255)]
        }
        4 => [grey(v[0], v[2]), grey(v[1], v[3])],
        5 => [0, 1].map(|end| grey(with_offset(0)[end], with_offset(1)[end])),
        6 => scaled([255; 2]),
        10 => scaled([v[4], v[5]]),
        8 | 12 => from_parts(&|index| [v[2 * index], v[2 * index + 1]]),
        9 | 13 => from_parts(&with_offset),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_codes_give_every_group_of_digits() {
        assert_eq!((0..256).map(trits).collect::<BTreeSet<_>>().len(), 243);
        assert_eq!((0..128).map(quints).collect::<BTreeSet<_>>().len(), 125);
    }

    #[test]
    fn each_range_spreads_evenly_from_zero_to_its_greatest() {
        let check = |number, unquantize: fn(Range, u32, u32) -> u32, greatest: u32| {
            let range = Range::numbered(number);
            let count = range.base << range.bits;
            let values = (0..count)
                .map(|value| unquantize(range, value >> range.bits, value % (1 << range.bits)));
            for (index, value) in (0..).zip(values.collect::<BTreeSet<_>>()) {
                let even = f64::from(index * greatest) / f64::from(count - 1);
                assert!(
                    (f64::from(value) - even).abs() < 1.6,
                    "range {number}: {value} for {even}"
                );
            }
        };
        for number in 4..=20 {
            check(number, Range::color, 255);
        }
        for number in 0..12 {
            check(number, Range::weight, 64);
        }
    }
}
