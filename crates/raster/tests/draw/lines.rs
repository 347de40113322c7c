//! Bresenham's lines, stipples and smoothing.

use glisten_caps::Stage;
use glisten_device::state::{LineMode, Stipple, Topology};

use crate::Canvas;

const SIDE: u32 = 16;

fn canvas(topology: Topology, mode: LineMode) -> Canvas {
    let mut canvas = Canvas::new(SIDE, topology);
    canvas.state.line_mode = mode;
    canvas.fixed.smooths_lines = mode == LineMode::Smooth;
    canvas
}

/// `point` is a formula of the index `i`, in pixels.
fn draw(canvas: &Canvas, point: &str, count: u32) -> Vec<[f32; 4]> {
    let vertex = format!(
        "void main() {{ int i = gl_VertexIndex; gl_Position = vec4({point} / 8 - 1, 0, 1); }}"
    );
    let fragment = "layout(location = 0) out vec4 color; void main() { color = vec4(1); }";
    let (texels, _) = canvas.draw(
        &[(Stage::Vertex, &vertex), (Stage::Fragment, fragment)],
        count,
    );
    texels
}

fn row(texels: &[[f32; 4]], y: usize) -> String {
    let pixels = &texels[y * SIDE as usize..][..SIDE as usize];
    pixels
        .iter()
        .map(|texel| if texel[0] > 0.0 { '#' } else { '.' })
        .collect()
}

#[test]
fn a_bresenham_line_has_the_pixels_whose_diamonds_it_leaves() {
    let canvas = canvas(Topology::LineList, LineMode::Bresenham);
    let texels = draw(
        &canvas,
        "vec2(float[](2.5, 6.5, 6.5, 2.5, 2.8, 6.8)[i], i / 2 + 0.5)",
        6,
    );
    assert_eq!(row(&texels, 0), "..####..........");
    assert_eq!(row(&texels, 1), "...####.........");
    assert_eq!(row(&texels, 2), "..####..........");
}

#[test]
fn a_stipple_goes_on_through_a_strip_and_starts_anew_in_a_list() {
    let stipple = Some(Stipple {
        factor: 2,
        pattern: 0b1111_1111_1100_1101,
    });
    for mode in [LineMode::Rectangular, LineMode::Bresenham, LineMode::Smooth] {
        // The strip has several shares.
        let mut strip = canvas(Topology::LineStrip, mode);
        strip.state.line_stipple = stipple;
        let texels = draw(&strip, "vec2(0.25 + i / 256.0, 0.5)", 4097);
        assert_eq!(row(&texels, 0), "##..####....####", "{mode:?}");

        let mut list = canvas(Topology::LineList, mode);
        list.state.line_stipple = stipple;
        let texels = draw(&list, "vec2(0.25 + float[](0, 5, 5, 16)[i], 0.5)", 4);
        assert_eq!(row(&texels, 0), "##..###..####...", "{mode:?}");
    }
}

#[test]
fn the_alphas_of_a_smooth_line_add_up_to_its_area() {
    let mut canvas = canvas(Topology::LineList, LineMode::Smooth);
    canvas.state.line_width = 1.5;
    let texels = draw(&canvas, "vec2(3 + 8 * i, 4 + 6 * i)", 2);
    let alphas: Vec<f32> = texels.iter().map(|texel| texel[3]).collect();
    let sum: f32 = alphas.iter().sum();
    assert!((sum - 15.0).abs() < 0.3, "{sum}");
    assert!(alphas.iter().any(|&alpha| 0.1 < alpha && alpha < 0.9));
}
