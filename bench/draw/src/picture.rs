//! An attachment's colours, for comparing and for looking at.

use std::fs::File;
use std::path::Path;

use crate::Result;
use crate::scene::Scene;

/// Vulkan lets blending and filtering be as coarse as the format, and errors add up over draws.
const STEPS_ALLOWED: f64 = 4.5;

pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[f64; 4]>,
    tolerance: [f64; 4],
}

impl Picture {
    /// From what a renderer reads.
    pub fn all(scene: &Scene, attachments: &[Vec<u8>]) -> Vec<Picture> {
        let picture = |(index, texels): (usize, &Vec<u8>)| {
            let Some(format) = scene.colors.get(index).map(|format| format.ours()) else {
                let pixels = texels
                    .iter()
                    .map(|&stencil| f64::from(stencil) / 255.0)
                    .map(|grey| [grey, grey, grey, 1.0]);
                return Picture {
                    size: scene.size,
                    pixels: pixels.collect(),
                    tolerance: [0.0; 4],
                };
            };
            let pixels = texels
                .chunks(format.bytes() as usize)
                .map(|texel| format.decode(texel).map(|part| part.unwrap_or(1.0)));
            let tolerance = format.components().map(|channel| {
                STEPS_ALLOWED / channel.map_or(1.0, |channel| channel.greatest().min(255.0))
            });
            Picture {
                size: scene.size,
                pixels: pixels.collect(),
                tolerance,
            }
        };
        attachments.iter().enumerate().map(picture).collect()
    }

    pub fn share_unlike(&self, other: &Picture) -> f64 {
        let is_alike = |(a, b): &(&[f64; 4], &[f64; 4])| {
            (0..4).all(|part| {
                (a[part] - b[part]).abs() <= self.tolerance[part] * a[part].abs().max(1.0)
            })
        };
        1.0 - self
            .pixels
            .iter()
            .zip(&other.pixels)
            .filter(is_alike)
            .count() as f64
            / self.pixels.len() as f64
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut encoder = png::Encoder::new(File::create(path)?, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let bytes = self
            .pixels
            .iter()
            .flat_map(|pixel| &pixel[..3])
            .map(|part| (part * 255.0).round() as u8);
        Ok(encoder
            .write_header()?
            .write_image_data(&bytes.collect::<Vec<_>>())?)
    }
}
