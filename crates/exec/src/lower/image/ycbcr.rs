//! Samples an image of luma and chroma: each plane by itself, which Vulkan calls implicit reconstruction, and then
//! the conversion to red, green and blue.

use glisten_ir::Scalar;

use super::operation::{Operands, Role};
use super::texel::{ChromaPlane, Geometry, Texel, View};
use crate::descriptor::field;
use crate::image::{ViewKind, YcbcrConversion, YcbcrModel};
use crate::lower::scalars::Word;

/// `sample_plane` samples an ordinary view.
pub fn sample<'a, 'm>(
    conversion: YcbcrConversion,
    view: View<'a, 'm>,
    operands: &Operands<'a, 'm>,
    sample_plane: impl Fn(View<'a, 'm>, &Operands<'a, 'm>) -> Texel<'a, 'm>,
) -> Texel<'a, 'm> {
    let chroma = conversion.chroma;
    let size = [0, 1].map(|axis| view.geometry.record.word(field::EXTENT + 4 * axis));
    let plane = |format, chroma_plane| {
        let kind = ViewKind {
            format,
            swizzle: Default::default(),
            conversion: None,
            ..view.kind
        };
        let geometry = Geometry {
            kind: Some(kind),
            chroma_plane,
            ..view.geometry
        };
        View {
            geometry,
            kind,
            ..view
        }
    };
    let luma = sample_plane(plane(view.kind.format, None), operands)[0];

    let mut shifted = operands.clone();
    for (axis, at) in shifted[Role::Coordinates].iter_mut().enumerate().take(2) {
        if chroma.is_halved[axis] && conversion.is_cosited[axis] {
            *at = *at + at.like(0.5) / size[axis].as_signed().convert(Scalar::F32);
        }
    }
    let sample_chroma = |start| {
        let is_halved = chroma.is_halved;
        sample_plane(
            plane(chroma.format, Some(ChromaPlane { is_halved, start })),
            &shifted,
        )
    };
    let area = size[0] * size[1];
    let [blue, red] = if chroma.plane_count() == 2 {
        let both = sample_chroma(area / 2);
        [both[0], both[1]]
    } else {
        let halvings: i64 = chroma.is_halved.into_iter().map(i64::from).sum();
        [area, area + (area >> halvings)].map(|start| sample_chroma(start)[0])
    };

    let [red, luma, blue, alpha] = view.swizzled([red, luma, blue, luma.like(1)]);
    let bits = view.kind.format.channels()[0].bits;
    let [red, green, blue] = to_rgb(conversion, bits, [red, luma, blue]);
    [red, green, blue, alpha]
}

fn to_rgb<'a, 'm>(
    conversion: YcbcrConversion,
    bits: u32,
    stored @ [red, luma, blue]: [Word<'a, 'm>; 3],
) -> [Word<'a, 'm>; 3] {
    if conversion.model == YcbcrModel::RgbIdentity {
        return stored;
    }
    // What one step of eight bits comes to, once a channel is normalized.
    let step = f64::from(1 << (bits - 8)) / f64::from((1 << bits) - 1);
    let mut luma = luma;
    let mut differences = [red, blue].map(|chroma| chroma - 128.0 * step);
    if conversion.is_narrow {
        luma = (luma - 16.0 * step) / (219.0 * step);
        differences = differences.map(|chroma| chroma / (224.0 * step));
    }
    let Some([of_red, of_blue]) = conversion.model.weights() else {
        return [differences[0], luma, differences[1]];
    };
    let red = differences[0] * (2.0 - 2.0 * of_red);
    let blue = differences[1] * (2.0 - 2.0 * of_blue);
    let green = (red * of_red + blue * of_blue) / (of_red + of_blue - 1.0);
    [luma + red, luma + green, luma + blue]
}
