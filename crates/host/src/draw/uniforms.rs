//! The uniforms that get their values by name.

use super::camera::Camera;
use super::{Moment, Scene};
use crate::{Resources, Result};

/// Gives each member of a uniform or push constant block its value, unless the caller has.
pub fn provide(resources: &mut Resources, scene: &Scene, moment: Moment) -> Result {
    let camera = Camera::new(scene);
    let [width, height] = scene.size.map(f64::from);
    let channels = (0..4).map(|index| {
        resources
            .extent(&format!("iChannel{index}"))
            .unwrap_or_default()
    });
    let channels: Vec<f64> = channels.flatten().map(f64::from).collect();
    resources.provide(|name| {
        Some(match &*plain_name(name) {
            "resolution" => vec![width, height, 1.0],
            "time" => vec![moment.seconds],
            "timedelta" => vec![moment.frames_per_second.recip()],
            "framerate" => vec![moment.frames_per_second],
            "frame" => vec![moment.frame.into()],
            "mouse" => scene.mouse.into(),
            "date" => vec![0.0, 0.0, 0.0, moment.seconds],
            "samplerate" => vec![44100.0],
            "channeltime" => vec![moment.seconds; 4],
            "channelresolution" => channels.clone(),
            "eye" | "cameraposition" => [&scene.eye[..], &[1.0]].concat(),
            other => camera
                .matrix(other.trim_end_matches("matrix"))?
                .as_flattened()
                .into(),
        })
    })
}

/// `iTime`, `u_time`, `uTime` and `time` are one name.
pub fn plain_name(name: &str) -> String {
    let is_prefix = |rest: &&str| rest.starts_with(|c: char| c == '_' || c.is_uppercase());
    let rest = ["in", "i", "u", "a"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix).filter(is_prefix));
    rest.unwrap_or(name).replace('_', "").to_lowercase()
}
