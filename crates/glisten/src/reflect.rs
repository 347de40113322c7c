//! A shader's interface, as the most used part of what `glisten reflect` prints.

use serde_json::Value as Json;

use crate::session::session;
use crate::source::Code;
use crate::{Environment, Error, Options, Source, Stage};

/// What a shader has to be given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reflection {
    /// GLSL has one.
    pub entry_points: Vec<EntryPoint>,
    /// Buffers, images and samplers, by set and binding.
    pub resources: Vec<Variable>,
    /// Blocks of push constants.
    pub push_constants: Vec<Variable>,
    /// All that `glisten reflect` prints, specialization constants and requirements included.
    pub json: String,
    /// Those of compiling the shader.
    pub warnings: Vec<crate::Diagnostic>,
}

/// An entry point of a shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntryPoint {
    /// What a pipeline calls it.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// In a stage with workgroups, before specialization.
    pub workgroup_size: Option<[u32; 3]>,
    /// Built-in ones included.
    pub inputs: Vec<Variable>,
    /// Built-in ones included.
    pub outputs: Vec<Variable>,
}

/// A resource, an input, an output, or a member of one. What does not apply is `None` or empty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    /// Empty for a block without an instance name.
    pub name: String,
    /// Without arrays: a GLSL type such as `vec3`, the name of a struct or block, `image`, `sampler` or
    /// `sampled_image`.
    pub type_name: String,
    /// The lengths of its arrays, outermost first. One that is set at run time is `None`.
    pub array: Vec<Option<u32>>,
    /// A resource's type of descriptor, such as `uniform_buffer` or `combined_image_sampler`.
    pub kind: Option<String>,
    /// Of a resource.
    pub set: Option<u32>,
    /// Of a resource.
    pub binding: Option<u32>,
    /// Of an input or output that is not built in.
    pub location: Option<u32>,
    /// Of a member in memory, in bytes.
    pub offset: Option<u32>,
    /// Of a block or a member in memory, in bytes. A run-time array counts as empty.
    pub size: Option<u64>,
    /// Of a struct or block.
    pub members: Vec<Variable>,
}

/// Describes the interface of GLSL or SPIR-V.
///
/// ```
/// let source = glisten::Source::new("a.comp", "#version 450
///     layout(local_size_x = 64) in;
///     layout(set = 1, binding = 2) buffer Points { uint count; vec4 at[]; } points;
///     void main() {}");
/// let reflection = glisten::reflect(&source, &Default::default())?;
/// assert_eq!(reflection.entry_points[0].workgroup_size, Some([64, 1, 1]));
/// let points = &reflection.resources[0];
/// assert_eq!((points.set, points.binding, points.members[1].offset), (Some(1), Some(2), Some(16)));
/// # Ok::<(), glisten::Error>(())
/// ```
pub fn reflect(source: &Source, options: &Options) -> Result<Reflection, Error> {
    let described = session(options, Environment::Vulkan1_3, |session| {
        let module = session.module(source, None)?;
        let version = match &source.code {
            Code::Spirv(bytes) => {
                glisten_compiler::version_of(&session.report(glisten_spirv::words(bytes))?)
            }
            Code::Glsl(_) => session.options.spirv_version(),
        };
        session.report(glisten_compiler::reflect(&module, version))
    });
    let crate::Output {
        code: json,
        warnings,
        ..
    } = described?;
    Ok(Reflection {
        entry_points: items(&json["entry_points"])
            .map(entry_point)
            .collect::<Result<_, _>>()?,
        resources: variables(&json["resources"]),
        push_constants: variables(&json["push_constants"]),
        json: format!("{json:#}"),
        warnings,
    })
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

fn text(json: &Json) -> String {
    json.as_str().unwrap_or_default().into()
}

fn number(json: &Json) -> Option<u32> {
    json.as_u64()?.try_into().ok()
}

fn entry_point(json: &Json) -> Result<EntryPoint, Error> {
    Ok(EntryPoint {
        name: text(&json["name"]),
        stage: text(&json["stage"]).parse()?,
        workgroup_size: items(&json["workgroup_size"])
            .filter_map(number)
            .collect::<Vec<_>>()
            .try_into()
            .ok(),
        inputs: variables(&json["inputs"]),
        outputs: variables(&json["outputs"]),
    })
}

fn variables(json: &Json) -> Vec<Variable> {
    let variable = |json: &Json| Variable {
        name: text(&json["name"]),
        type_name: text(&json["type"]),
        array: items(&json["array"])
            .map(|dimension| number(&dimension["length"]))
            .collect(),
        kind: json.get("kind").map(text),
        set: number(&json["set"]),
        binding: number(&json["binding"]),
        location: number(&json["location"]),
        offset: number(&json["offset"]),
        size: json["size"].as_u64(),
        members: variables(&json["members"]),
    };
    items(json).map(variable).collect()
}
