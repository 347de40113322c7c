//! The blend operations of `VK_EXT_blend_operation_advanced` that OpenGL has too, by Vulkan's table of them.

use super::blend::Color;
use super::code::Word;
use crate::state::{AdvancedBlend, AdvancedBlendOp, Overlap};

type Rgb<'a, 'm> = [Word<'a, 'm>; 3];

pub fn blend<'a, 'm>(
    blend: AdvancedBlend,
    source: Color<'a, 'm>,
    destination: Color<'a, 'm>,
) -> Color<'a, 'm> {
    let [new_alpha, old_alpha] = [source[3], destination[3]];
    let one = new_alpha.like(1);
    let new = base_color(source, blend.is_source_premultiplied);
    let old = base_color(destination, blend.is_destination_premultiplied);
    // The shares of the pixel that both cover, that only the source covers, and that only the destination covers.
    let [both, only_new, only_old] = match blend.overlap {
        Overlap::Uncorrelated => [
            new_alpha * old_alpha,
            new_alpha * (one - old_alpha),
            old_alpha * (one - new_alpha),
        ],
        Overlap::Conjoint => [
            new_alpha.min(old_alpha),
            (new_alpha - old_alpha).max(0),
            (old_alpha - new_alpha).max(0),
        ],
        Overlap::Disjoint => [
            (new_alpha + old_alpha - one).max(0),
            new_alpha.min(one - old_alpha),
            old_alpha.min(one - new_alpha),
        ],
    };
    let mixed = mix(blend.op, new, old);
    let alpha = both + only_new + only_old;
    let [red, green, blue] =
        [0, 1, 2].map(|at| mixed[at] * both + new[at] * only_new + old[at] * only_old);
    let [red, green, blue] = base_color(
        [red, green, blue, alpha],
        !blend.is_destination_premultiplied,
    );
    [red, green, blue, alpha]
}

fn base_color<'a, 'm>([red, green, blue, alpha]: Color<'a, 'm>, divides: bool) -> Rgb<'a, 'm> {
    if !divides {
        return [red, green, blue];
    }
    [red, green, blue].map(|part| alpha.equals(0).select(part.like(0), part / alpha))
}

fn mix<'a, 'm>(op: AdvancedBlendOp, new: Rgb<'a, 'm>, old: Rgb<'a, 'm>) -> Rgb<'a, 'm> {
    use AdvancedBlendOp::*;
    let one = new[0].like(1);
    let each = |mix: &dyn Fn(Word<'a, 'm>, Word<'a, 'm>) -> Word<'a, 'm>| {
        [0, 1, 2].map(|at| mix(new[at], old[at]))
    };
    let hard_light = |top: Word<'a, 'm>, bottom: Word<'a, 'm>| {
        let light = one - (one - top) * (one - bottom) * 2;
        top.le(0.5).select(top * bottom * 2, light)
    };
    match op {
        Multiply => each(&|new, old| new * old),
        Screen => each(&|new, old| new + old - new * old),
        Overlay => each(&|new, old| hard_light(old, new)),
        Darken => each(&|new, old| new.min(old)),
        Lighten => each(&|new, old| new.max(old)),
        ColorDodge => each(&|new, old| {
            let brightened = new.lt(1).select((old / (one - new)).min(1), 1);
            old.gt(0).select(brightened, 0)
        }),
        ColorBurn => each(&|new, old| {
            let darkened = new.gt(0).select(one - ((one - old) / new).min(1), 0);
            old.lt(1).select(darkened, 1)
        }),
        HardLight => each(&hard_light),
        SoftLight => each(&|new, old| {
            let near_black = old * ((old * 16 - 12) * old + 3);
            let lighter = old.le(0.25).select(near_black, old.sqrt() - old);
            old + (new * 2 - 1) * new.le(0.5).select(old * (one - old), lighter)
        }),
        Difference => each(&|new, old| (old - new).abs()),
        Exclusion => each(&|new, old| new + old - new * old * 2),
        HslHue => with_luminosity(with_saturation(new, old), old),
        HslSaturation => with_luminosity(with_saturation(old, new), old),
        HslColor => with_luminosity(new, old),
        HslLuminosity => with_luminosity(old, new),
    }
}

/// The least and the greatest component.
fn extremes<'a, 'm>([red, green, blue]: Rgb<'a, 'm>) -> [Word<'a, 'm>; 2] {
    [red.min(green).min(blue), red.max(green).max(blue)]
}

fn luminosity<'a, 'm>([red, green, blue]: Rgb<'a, 'm>) -> Word<'a, 'm> {
    red * 0.30 + green * 0.59 + blue * 0.11
}

fn with_saturation<'a, 'm>(color: Rgb<'a, 'm>, model: Rgb<'a, 'm>) -> Rgb<'a, 'm> {
    let [least, most] = extremes(color);
    let [model_least, model_most] = extremes(model);
    let scaled = |part: Word<'a, 'm>| (part - least) * (model_most - model_least) / (most - least);
    color.map(|part| most.gt(least).select(scaled(part), 0))
}

/// A colour that would leave the unit cube moves towards grey until it fits.
fn with_luminosity<'a, 'm>(color: Rgb<'a, 'm>, model: Rgb<'a, 'm>) -> Rgb<'a, 'm> {
    let shift = luminosity(model) - luminosity(color);
    let color = color.map(|part| part + shift);
    let grey = luminosity(color);
    let [least, most] = extremes(color);
    color.map(|part| {
        let raised = grey + (part - grey) * grey / (grey - least);
        let part = least.lt(0).select(raised, part);
        let lowered = grey + (part - grey) * (grey.like(1) - grey) / (most - grey);
        most.gt(1).select(lowered, part)
    })
}
