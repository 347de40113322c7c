//! The macros that the language defines.

use glisten_base::Span;
use glisten_caps::{Client, GlslExtension, Stage};

use super::Preprocessor;
use super::directives::NAMED_LINES;
use crate::Profile;

pub(super) enum Predefined {
    Number(u32),
    String(String),
}

pub(super) fn may_be_predefined(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        [b'G', b'L', b'_', ..] | [b'_', b'_', ..] | b"VULKAN"
    )
}

impl Preprocessor<'_, '_> {
    /// The value of a predefined macro that is used `at` a place.
    pub(super) fn predefined(&self, name: &str, at: Span) -> Option<Predefined> {
        if !may_be_predefined(name) {
            return None;
        }
        let dialect = &self.dialect;
        let version = self.dialect.version;
        let place = || self.session.sources.locate(at);
        let number = match name {
            "__LINE__" => Some(place().map_or(0, |place| place.line)),
            "__FILE__" => match place().map(|place| (place.name.parse(), place.name)) {
                Some((Ok(number), _)) => Some(number),
                Some((_, name)) if dialect.allows(&NAMED_LINES) => {
                    return Some(Predefined::String(name.into()));
                }
                _ => Some(0),
            },
            "__VERSION__" => Some(version.number.into()),
            "VULKAN" => dialect.is_vulkan().then_some(100),
            "GL_SPIRV" => (dialect.client == Some(Client::OpenGl)).then_some(100),
            "GL_ES" => version.is_es().then_some(1),
            "GL_es_profile" => (version.is_es() && version.number >= 300).then_some(1),
            "GL_FRAGMENT_PRECISION_HIGH" => (version.is_es() || version.number >= 130).then_some(1),
            "GL_core_profile" => (!version.is_es() && version.number >= 150).then_some(1),
            "GL_compatibility_profile" => {
                (version.profile == Profile::Compatibility && version.number >= 150).then_some(1)
            }
            _ if name == stage_macro(dialect.stage) => (!version.is_es()).then_some(1),
            _ => GlslExtension::from_name(name)
                .filter(|&extension| dialect.offers(extension))
                .map(|_| 1),
        };
        number.map(Predefined::Number)
    }
}

/// No specification has these, but shaders written for glslang test them.
fn stage_macro(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "GL_VERTEX_SHADER",
        Stage::TessControl => "GL_TESSELLATION_CONTROL_SHADER",
        Stage::TessEvaluation => "GL_TESSELLATION_EVALUATION_SHADER",
        Stage::Geometry => "GL_GEOMETRY_SHADER",
        Stage::Task => "GL_TASK_SHADER_NV",
        Stage::Mesh => "GL_MESH_SHADER_NV",
        Stage::Fragment => "GL_FRAGMENT_SHADER",
        Stage::Compute => "GL_COMPUTE_SHADER",
        Stage::Raygen => "GL_RAY_GENERATION_SHADER_EXT",
        Stage::Intersection => "GL_INTERSECTION_SHADER_EXT",
        Stage::AnyHit => "GL_ANY_HIT_SHADER_EXT",
        Stage::ClosestHit => "GL_CLOSEST_HIT_SHADER_EXT",
        Stage::Miss => "GL_MISS_SHADER_EXT",
        Stage::Callable => "GL_CALLABLE_SHADER_EXT",
    }
}
