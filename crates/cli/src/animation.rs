//! Encodes frames as one animated picture, which repeats without end.

use std::path::Path;

use crate::report::{Failure, Outcome};

/// Browsers take a GIF's delay of less than two hundredths of a second as ten.
const FASTEST_GIF: u32 = 50;
/// How coarsely a GIF's colours are chosen, from 1 to 30. The encoder advises this.
const GIF_SPEED: i32 = 10;

#[derive(Clone, Copy)]
pub enum Kind {
    Apng,
    Gif,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Kind> {
        match &*path.extension()?.to_str()?.to_lowercase() {
            "apng" => Some(Kind::Apng),
            "gif" => Some(Kind::Gif),
            _ => None,
        }
    }
}

pub enum Animation<'a> {
    Apng(Box<png::Writer<&'a mut Vec<u8>>>),
    Gif {
        encoder: gif::Encoder<&'a mut Vec<u8>>,
        size: [u16; 2],
        frames_per_second: u32,
        frames_added: u64,
    },
}

impl<'a> Animation<'a> {
    pub fn start(
        kind: Kind,
        file: &'a mut Vec<u8>,
        [width, height]: [u32; 2],
        frames: u32,
        frames_per_second: u32,
    ) -> Outcome<Self> {
        let too_fast = |most: u32| {
            Failure::other(format!(
                "this kind of file holds up to {most} frames in a second"
            ))
        };
        match kind {
            Kind::Apng => {
                let rate =
                    u16::try_from(frames_per_second).map_err(|_| too_fast(u16::MAX.into()))?;
                let mut encoder = png::Encoder::new(file, width, height);
                encoder.set_color(png::ColorType::Rgba);
                encoder.set_animated(frames, 0).map_err(Failure::other)?;
                encoder.set_frame_delay(1, rate).map_err(Failure::other)?;
                let writer = encoder.write_header().map_err(Failure::other)?;
                Ok(Animation::Apng(Box::new(writer)))
            }
            Kind::Gif if frames_per_second > FASTEST_GIF => Err(too_fast(FASTEST_GIF)),
            Kind::Gif => {
                let width = u16::try_from(width).map_err(Failure::other)?;
                let height = u16::try_from(height).map_err(Failure::other)?;
                let mut encoder =
                    gif::Encoder::new(file, width, height, &[]).map_err(Failure::other)?;
                encoder
                    .set_repeat(gif::Repeat::Infinite)
                    .map_err(Failure::other)?;
                Ok(Animation::Gif {
                    encoder,
                    size: [width, height],
                    frames_per_second,
                    frames_added: 0,
                })
            }
        }
    }

    /// `pixels` has rows of red, green, blue and alpha.
    pub fn add(&mut self, mut pixels: Vec<u8>) -> Outcome {
        match self {
            Animation::Apng(writer) => writer.write_image_data(&pixels).map_err(Failure::other),
            Animation::Gif {
                encoder,
                size: [width, height],
                frames_per_second,
                frames_added,
            } => {
                // Delays are whole hundredths, so each frame starts at the last one before its time.
                let start = |frame: u64| 100 * frame / u64::from(*frames_per_second);
                let mut frame =
                    gif::Frame::from_rgba_speed(*width, *height, &mut pixels, GIF_SPEED);
                frame.delay = (start(*frames_added + 1) - start(*frames_added)) as u16;
                frame.dispose = gif::DisposalMethod::Background;
                *frames_added += 1;
                encoder.write_frame(&frame).map_err(Failure::other)
            }
        }
    }

    pub fn finish(self) -> Outcome {
        match self {
            Animation::Apng(writer) => writer.finish().map_err(Failure::other),
            Animation::Gif { encoder, .. } => {
                encoder.into_inner().map(drop).map_err(Failure::other)
            }
        }
    }
}
