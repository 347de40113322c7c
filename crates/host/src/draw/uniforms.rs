//! The uniforms that get their values by name.

use super::camera::Camera;
use super::{Moment, Scene};
use crate::{Resources, Result};

/// What one draw's uniforms tell.
#[derive(Clone, Copy)]
pub struct Uniforms<'a> {
    pub scene: &'a Scene,
    pub camera: &'a Camera,
    pub moment: Moment,
    /// Of what is drawn to.
    pub size: [u32; 2],
    /// `None` for the picture itself.
    pub pass: Option<&'a str>,
    /// Of a cube.
    pub face: u32,
}

impl Uniforms<'_> {
    /// Gives each member of a uniform or push constant block its value, unless the caller has.
    pub fn provide(&self, resources: &mut Resources) -> Result {
        let extents = resources.extents();
        resources.provide(|name| self.value(&plain_name(name), &extents))
    }

    fn value(&self, name: &str, extents: &[(&str, [u32; 3])]) -> Option<Vec<f64>> {
        let Uniforms { scene, moment, .. } = *self;
        let [width, height] = self.size.map(f64::from);
        Some(match name {
            "resolution" => vec![width, height, 1.0],
            "surfacesize" => vec![width / height, 1.0],
            "time" | "globaltime" => vec![moment.seconds],
            "timedelta" | "delta" | "globaldelta" => vec![moment.frames_per_second.recip()],
            "framerate" => vec![moment.frames_per_second],
            "frame" | "globalframe" => vec![moment.frame.into()],
            "mouse" => scene.mouse.into(),
            "date" => vec![0.0, 0.0, 0.0, moment.seconds],
            "samplerate" => vec![44100.0],
            "channeltime" => vec![moment.seconds; 4],
            "channelresolution" => self.channel_resolutions(extents),
            "shadertoyface" => vec![self.face.into(), width],
            "eye" | "cameraposition" => [&scene.eye[..], &[1.0]].concat(),
            _ if name.ends_with("resolution") => {
                let image = name.strip_suffix("resolution")?;
                let (_, extent) = extents.iter().find(|each| plain_name(each.0) == image)?;
                extent.map(f64::from).into()
            }
            _ => self
                .camera
                .matrix(name.trim_end_matches("matrix"))?
                .as_flattened()
                .into(),
        })
    }

    fn channel_resolutions(&self, extents: &[(&str, [u32; 3])]) -> Vec<f64> {
        let extent = |index: u32| {
            let name = match self.pass {
                Some(pass) => format!("{pass}.iChannel{index}"),
                None => format!("iChannel{index}"),
            };
            let found = extents.iter().find(|each| each.0 == name);
            found.map_or([0; 3], |each| each.1)
        };
        (0..4).flat_map(extent).map(f64::from).collect()
    }
}

/// `iTime`, `u_time`, `uTime` and `time` are one name.
pub fn plain_name(name: &str) -> String {
    let is_prefix = |rest: &&str| rest.starts_with(|c: char| c == '_' || c.is_uppercase());
    let rest = ["in", "i", "u", "a"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix).filter(is_prefix));
    rest.unwrap_or(name).replace('_', "").to_lowercase()
}
