//! Anisotropic filtering, by the scheme that Vulkan's "Texel Anisotropic Filtering" suggests.
//!
//! A pixel's footprint in the image is taken for an ellipse. Its short axis gives the level, and isotropic probes are
//! spread along the long one and averaged.

use glisten_ir::{Op, Scalar};

use super::texel::Texel;
use crate::lower::scalars::Word;

pub struct Stretch<'a, 'm> {
    /// How many times as long as wide the footprint is taken to be.
    pub ratio: Word<'a, 'm>,
    /// A whole number, from 1 up.
    probes: Word<'a, 'm>,
    /// The longer gradient.
    axis: Vec<Word<'a, 'm>>,
}

impl<'a, 'm> Stretch<'a, 'm> {
    /// `squares` are the squared lengths of the two gradients, in texels.
    pub fn of(gradients: &[Word<'a, 'm>], squares: [Word<'a, 'm>; 2], most: Word<'a, 'm>) -> Self {
        let (across, down) = gradients.split_at(gradients.len() / 2);
        let is_across = squares[0].ge(squares[1]);
        let long = squares[0].max(squares[1]).sqrt();
        let short = squares[0].min(squares[1]).sqrt();
        // A comparison with NaN fails, so gradients of zero or infinity give a ratio too.
        let ratio = long
            .gt(short * most)
            .select(most, long.gt(short).select(long / short, 1));
        // Probes less than a texel apart would add nothing.
        let probes = long.gt(1).select(ratio.min(long), 1).unary(Op::Ceil);
        let longer = |(&across, &down): (&Word<'a, 'm>, &Word<'a, 'm>)| {
            probes.gt(1).select(is_across.select(across, down), 0)
        };
        Stretch {
            ratio,
            probes,
            axis: across.iter().zip(down).map(longer).collect(),
        }
    }

    /// The mean of what `probe` gives at points around `centre`.
    pub fn average(
        &self,
        centre: &[Word<'a, 'm>],
        probe: impl FnOnce(Vec<Word<'a, 'm>>) -> Texel<'a, 'm>,
    ) -> Texel<'a, 'm> {
        let s = self.probes.emit;
        let count = self.probes.convert(Scalar::I32);
        let sum = s.repeat(count, [self.probes.like(0); 4], |index, sum| {
            let along = (index + 1).convert(Scalar::F32) / (self.probes + 1) - 0.5;
            let axes = centre.iter().zip(&self.axis);
            let texel = probe(axes.map(|(&at, &step)| step.fma(along, at)).collect());
            [0, 1, 2, 3].map(|part| sum[part] + texel[part].convert(Scalar::F32))
        });
        sum.map(|part| part / self.probes)
    }
}
