//! Compiles the shaders of a picture, and supplies what their authors left out.

use glisten_base::{Code, Span};
use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input, Options, Sketch, Tab};
use glisten_glsl::Includer;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::{Global, Module, Op};

use super::passes::{self, BACKBUFFER, CUBE};
use super::{ClipSpace, Row, matching};
use crate::{Interface, Resources, Result};

const SCREEN: &str = include_str!("screen.vert");
const CANVAS: &str = include_str!("canvas.vert");
const MESH: &str = include_str!("mesh.vert");
const PANORAMA: &str = include_str!("panorama.frag");

pub enum Source {
    /// The units of one stage.
    Glsl(Vec<Input>),
    Module(Box<Module>),
}

pub struct Shaders {
    pub vertex: Option<Source>,
    pub fragment: Source,
    /// Shadertoy's tabs that are drawn before the image, in order. Each has one of [`super::BUFFERS`] or
    /// [`CUBE`] for its name.
    pub passes: Vec<(&'static str, Input)>,
}

/// What the picture's vertex shader is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Vertices {
    /// Only their indices. A mesh that is not drawn may still be traced.
    Bare,
    OfMesh,
    /// Those of a square that fills the picture.
    OfSquare,
}

pub(super) struct PassStages {
    pub name: String,
    pub vertex: Module,
    pub fragment: Module,
}

pub struct Stages {
    pub(super) vertex: Module,
    pub(super) fragment: Module,
    pub(super) passes: Vec<PassStages>,
    pub(super) first_row: Row,
    pub(super) clip_space: ClipSpace,
    pub(super) vertices: Vertices,
}

impl Stages {
    /// GLSL may be written as for OpenGL: without bindings, locations or blocks.
    pub fn compile(
        compilation: &mut Compilation,
        mut shaders: Shaders,
        has_mesh: bool,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Stages> {
        let mut reader = Reader {
            compilation,
            options: options.clone(),
            includer,
            unnumbered: Vec::new(),
        };
        // A sketch may be drawn beside a stage that has sets of its own.
        reader.options.loose_set = Some(glisten_compiler::LOOSE_SET);
        reader.options.allow_sketches();
        let [vertex_sketch, sketch] = reader.sketches(&mut shaders)?;
        let first_row = match vertex_sketch.or(sketch) {
            Some(_) => Row::Bottom,
            None => Row::Top,
        };
        let clip_space = match (&shaders.vertex, vertex_sketch, first_row) {
            (Some(_), None, _) | (_, _, Row::Top) => ClipSpace::Vulkan,
            _ => ClipSpace::OpenGl,
        };
        let viewer_buffers = match (&shaders.fragment, sketch) {
            (Source::Glsl(units), Some(Sketch::WebGl(_))) => passes::viewer_buffers(units),
            _ => Vec::new(),
        };

        let mut stages = Vec::new();
        stages.extend(
            shaders
                .vertex
                .map(|source| (source, Stage::Vertex, vertex_sketch)),
        );
        stages.push((shaders.fragment, Stage::Fragment, sketch));
        let mut modules = reader.read(stages)?;
        let mut fragment = modules.pop()?;
        let own_vertex = modules.pop();

        let mut passes = Vec::new();
        for (name, unit) in shaders.passes {
            let tab = if name == CUBE { Tab::Cube } else { Tab::Buffer };
            passes.push(reader.pass(name.into(), vec![unit], Sketch::Shadertoy(tab))?);
        }
        for buffer in viewer_buffers {
            reader
                .options
                .glsl
                .macros
                .push((buffer.macro_name, Some("1".into())));
            passes.push(reader.pass(buffer.name, buffer.units, Sketch::WebGl(Stage::Fragment))?);
            reader.options.glsl.macros.pop();
        }

        let vertices = match &own_vertex {
            Some(_) if has_mesh => Vertices::OfMesh,
            Some(vertex) if vertex_sketch.is_some() && has_inputs(vertex) => Vertices::OfSquare,
            None if has_mesh && !only_traces(&fragment) => Vertices::OfMesh,
            _ => Vertices::Bare,
        };
        let shares_resources = own_vertex.is_some() || first_row == Row::Bottom;
        let mut vertex = reader.vertex_shader(own_vertex, &mut fragment, vertices, clip_space)?;
        if shares_resources {
            let mut modules = vec![&mut vertex, &mut fragment];
            for (pass, index) in passes.iter_mut().zip(0..) {
                matching::set_apart(&mut pass.fragment, &pass.name, index);
                modules.push(&mut pass.fragment);
            }
            matching::match_resources(modules, &reader.unnumbered);
        }
        Some(Stages {
            vertex,
            fragment,
            passes,
            first_row,
            clip_space,
            vertices,
        })
    }

    /// All but the vertex shaders of the passes, which are glisten's own.
    pub fn modules(&mut self) -> impl Iterator<Item = &mut Module> {
        let passes = self.passes.iter_mut().map(|pass| &mut pass.fragment);
        passes.chain([&mut self.vertex, &mut self.fragment])
    }

    pub fn interface(&self) -> Interface {
        let mut interface = Interface::of(&self.fragment);
        interface.add(&self.vertex);
        for pass in &self.passes {
            interface.add(&pass.vertex);
            interface.add(&pass.fragment);
        }
        interface
    }

    /// None is bound yet. A picture that is sampled gets all its levels.
    pub fn resources<'a>(&self, interface: &'a Interface) -> Resources<'a> {
        let mut resources = Resources::new(interface);
        resources.flips_pictures = self.first_row == Row::Bottom;
        resources.default_levels = Some(glisten_device::image::MAX_LEVELS);
        resources.passes = self.passes.iter().map(|pass| pass.name.clone()).collect();
        if self.first_row == Row::Bottom {
            resources.passes.push(BACKBUFFER.into());
        }
        resources
    }

    /// Comes after all images are bound. In WebGL, a sampler without one reads its usual pass, or else is black.
    pub fn complete(&self, resources: &mut Resources) -> Result {
        if self.first_row == Row::Top {
            return Ok(());
        }
        for (name, dim) in resources.unbound_samplers() {
            match passes::usual_pass(name, dim) {
                Some(pass) if resources.has_pass(pass) => resources.bind_pass(name, pass)?,
                _ => resources.bind_black(name)?,
            }
        }
        Ok(())
    }
}

struct Reader<'a> {
    compilation: &'a mut Compilation,
    options: Options,
    includer: &'a dyn Includer,
    /// The declarations that have been numbered automatically.
    unnumbered: Vec<Span>,
}

impl Reader<'_> {
    /// What the vertex and the fragment shader were written for. A Cube tab that is given as the latter becomes a
    /// pass, and the picture shows that cube.
    fn sketches(&mut self, shaders: &mut Shaders) -> Option<[Option<Sketch>; 2]> {
        let sketch_of = |source: &Source| match source {
            Source::Glsl(units) => units[0].sketch(&self.options, self.includer),
            Source::Module(_) => None,
        };
        let mut vertex = shaders.vertex.as_ref().and_then(sketch_of);
        let mut fragment = sketch_of(&shaders.fragment);
        let has_tabs = !shaders.passes.is_empty() || self.options.common_tab.is_some();
        let has_cube = shaders.passes.iter().any(|pass| pass.0 == CUBE);
        match (fragment, &mut shaders.fragment) {
            (Some(Sketch::Shadertoy(Tab::Cube)), Source::Glsl(units)) if !has_cube => {
                let unit = std::mem::replace(&mut units[0], built_in("<panorama>", PANORAMA));
                shaders.passes.push((CUBE, unit));
                fragment = Some(Sketch::WebGl(Stage::Fragment));
            }
            (Some(Sketch::Shadertoy(Tab::Image)), _) => {}
            _ if has_tabs => {
                let message =
                    "beside Shadertoy's other tabs, this must have `mainImage` and no `main`";
                return self
                    .compilation
                    .report(Err(Code::Usage.refusal(Span::NONE, message)));
            }
            _ => {}
        }
        // A stage that gives no hint is in the language of the other.
        let is_open = |source: &Source| matches!(source, Source::Glsl(units) if !units[0].has_version() && !units[0].is_hlsl(&self.options));
        match (vertex, fragment) {
            (None, Some(Sketch::WebGl(_))) if shaders.vertex.as_ref().is_some_and(is_open) => {
                vertex = Some(Sketch::WebGl(Stage::Vertex));
            }
            (Some(_), None) if is_open(&shaders.fragment) => {
                fragment = Some(Sketch::WebGl(Stage::Fragment));
            }
            _ => {}
        }
        Some([vertex, fragment])
    }

    /// The stages of one pipeline, which are held to one another.
    fn read(&mut self, stages: Vec<(Source, Stage, Option<Sketch>)>) -> Option<Vec<Module>> {
        let Reader {
            compilation,
            options,
            includer,
            unnumbered,
        } = self;
        let mut programs = Vec::new();
        let mut modules = Vec::new();
        for (source, stage, sketch) in stages {
            modules.push(match source {
                Source::Module(module) => Some(*module),
                Source::Glsl(units) if units[0].is_hlsl(options) => {
                    Some(compilation.source_to_ir(&units, stage, options, *includer)?)
                }
                Source::Glsl(units) => {
                    let mut options = options.clone();
                    if let Some(sketch) = sketch {
                        // Its warning is for a shader that is only checked.
                        _ = options.allow(sketch, &units[0], *includer);
                    }
                    programs.push(compilation.parse(&units, stage, &options, *includer)?);
                    None
                }
            });
        }
        let spans = programs.iter().flat_map(|program| program.unnumbered());
        unnumbered.extend(spans.filter(|span| !span.is_none()));
        compilation.link(&mut programs, options)?;
        let mut programs = programs.iter();
        modules
            .into_iter()
            .map(|module| module.or_else(|| compilation.lower(programs.next()?, options)))
            .collect()
    }

    fn pass(&mut self, name: String, units: Vec<Input>, sketch: Sketch) -> Option<PassStages> {
        let stage = (Source::Glsl(units), Stage::Fragment, Some(sketch));
        let mut fragment = self.read(vec![stage])?.pop()?;
        let vertex = self.vertex_shader(None, &mut fragment, Vertices::Bare, ClipSpace::OpenGl)?;
        Some(PassStages {
            name,
            vertex,
            fragment,
        })
    }

    /// The user's own, or else one of ours. The fragment shader's inputs are matched with its outputs.
    fn vertex_shader(
        &mut self,
        own: Option<Module>,
        fragment: &mut Module,
        vertices: Vertices,
        clip_space: ClipSpace,
    ) -> Option<Module> {
        if let Some(vertex) = own {
            matching::match_varyings(&vertex, fragment, &self.unnumbered, false);
            return Some(vertex);
        }
        let has_attributes = vertices == Vertices::OfMesh;
        if clip_space == ClipSpace::OpenGl && !has_attributes {
            matching::match_canvas(fragment, &self.unnumbered);
            return self.built_in_vertex_shader(CANVAS);
        }
        let vertex = self.built_in_vertex_shader(if has_attributes { MESH } else { SCREEN })?;
        matching::match_varyings(&vertex, fragment, &self.unnumbered, has_attributes);
        Some(vertex)
    }

    fn built_in_vertex_shader(&mut self, text: &str) -> Option<Module> {
        let mut plain = Options::default();
        plain.glsl.client = self.options.glsl.client;
        let units = [built_in("<vertex shader>", text)];
        self.compilation
            .source_to_ir(&units, Stage::Vertex, &plain, self.includer)
    }
}

fn built_in(name: &str, text: &str) -> Input {
    Input {
        name: name.into(),
        text: text.into(),
    }
}

fn is_input(global: &Global) -> bool {
    global.class == StorageClass::Input && !global.decorations.has(Decoration::BuiltIn)
}

fn has_inputs(module: &Module) -> bool {
    module.globals.values().any(is_input)
}

/// Whether a fragment shader has an acceleration structure, and takes nothing that only a mesh's surface could give it.
fn only_traces(fragment: &Module) -> bool {
    let globals = || fragment.globals.iter();
    let is_structure = |(id, _)| {
        fragment.types.other_op(fragment.element_type(id)) == Some(Op::TypeAccelerationStructureKHR)
    };
    let is_of_surface = |(id, global): (_, &Global)| {
        is_input(global) && fragment.leaf_count(fragment.global_type(id)) > 2
    };
    globals().any(is_structure) && !globals().any(is_of_surface)
}
