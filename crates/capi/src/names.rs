//! What the numbers of the header's enums stand for.

use std::ffi::c_int;

use glisten_caps::Stage::{self, *};
use glisten_glsl::ResourceClass;

const HEADER: &str = include_str!("../include/shaderc/shaderc.h");

const CLASSIC: [Stage; 6] = [
    Vertex,
    Fragment,
    Compute,
    Geometry,
    TessControl,
    TessEvaluation,
];
const TRACING: [Stage; 6] = [Raygen, AnyHit, ClosestHit, Miss, Intersection, Callable];
const MESHING: [Stage; 2] = [Task, Mesh];

/// What a `shaderc_shader_kind` says of the stage.
#[derive(Clone, Copy)]
pub enum Kind {
    Forced(Stage),
    /// `#pragma shader_stage` goes before it.
    Default(Option<Stage>),
}

pub fn kind(number: c_int) -> Kind {
    let at = |first: c_int| (number - first) as usize;
    match number {
        0..=5 => Kind::Forced(CLASSIC[at(0)]),
        7..=12 => Kind::Default(Some(CLASSIC[at(7)])),
        14..20 => Kind::Forced(TRACING[at(14)]),
        20..26 => Kind::Default(Some(TRACING[at(20)])),
        26..28 => Kind::Forced(MESHING[at(26)]),
        28..30 => Kind::Default(Some(MESHING[at(28)])),
        _ => Kind::Default(None),
    }
}

pub fn class(number: c_int) -> Option<ResourceClass> {
    use ResourceClass::*;
    [Image, Sampler, Texture, UniformBuffer, StorageBuffer, Uav]
        .get(usize::try_from(number).ok()?)
        .copied()
}

/// A limit's name in a glslang configuration file. The header has the same names, with underscores.
pub fn limit(number: c_int) -> Option<String> {
    let constant = HEADER
        .split("shaderc_limit_")
        .skip(1)
        .nth(usize::try_from(number).ok()?)?
        .split(',')
        .next()?;
    let wanted = constant.replace('_', "");
    let all = glisten_glsl::Limits::default().to_string();
    all.split_whitespace()
        .find(|name| name.replace('_', "").eq_ignore_ascii_case(&wanted))
        .map(String::from)
}
