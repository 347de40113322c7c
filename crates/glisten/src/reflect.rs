//! A shader's interface, as the most used part of what `glisten reflect` prints.

use glisten_compiler::reflect as inner;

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
    /// The blocks that buffer references point to.
    pub references: Vec<Variable>,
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
    /// In a pipeline, of a resource or of push constants: the stages whose code uses it.
    pub stages: Vec<Stage>,
    /// Of an input or output that is not built in.
    pub location: Option<u32>,
    /// Of a member in memory, in bytes.
    pub offset: Option<u32>,
    /// Of a block or a member in memory, in bytes. A run-time array counts as empty.
    pub size: Option<u64>,
    /// Of a struct or block.
    pub members: Vec<Variable>,
    /// Of a buffer reference: the index of its block in [`Reflection::references`].
    pub reference: Option<usize>,
}

/// Describes the interface of source or SPIR-V.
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
        session.report(glisten_compiler::reflect(
            &module,
            version,
            &session.options.slots,
        ))
    });
    Reflection::of(described?)
}

impl Reflection {
    pub(crate) fn of(described: crate::Output<inner::Reflection>) -> Result<Reflection, Error> {
        let crate::Output {
            code: reflection,
            warnings,
            ..
        } = described;
        Ok(Reflection {
            entry_points: reflection
                .entry_points
                .iter()
                .map(entry_point)
                .collect::<Result<_, _>>()?,
            resources: variables(&reflection.resources),
            push_constants: variables(&reflection.push_constants),
            references: variables(&reflection.references),
            json: reflection.to_json(),
            warnings,
        })
    }
}

fn entry_point(entry: &inner::EntryPoint) -> Result<EntryPoint, Error> {
    Ok(EntryPoint {
        name: entry.name.clone(),
        stage: entry.stage.name().parse()?,
        workgroup_size: entry
            .workgroup_size
            .and_then(|[x, y, z]| Some([x?, y?, z?])),
        inputs: variables(&entry.inputs),
        outputs: variables(&entry.outputs),
    })
}

fn variables(all: &[inner::Variable]) -> Vec<Variable> {
    let convert = |variable: &inner::Variable| Variable {
        name: variable.name.clone().unwrap_or_default(),
        type_name: variable.type_name.clone(),
        array: variable
            .array
            .iter()
            .map(|dimension| dimension.length)
            .collect(),
        kind: variable.kind.map(String::from),
        set: variable.set,
        binding: variable.binding,
        stages: variable
            .stages
            .iter()
            .flatten()
            .filter_map(|name| name.parse().ok())
            .collect(),
        location: variable.location,
        offset: variable.offset,
        size: variable.size,
        members: variables(variable.members.as_deref().unwrap_or_default()),
        reference: variable.reference,
    };
    all.iter().map(convert).collect()
}
