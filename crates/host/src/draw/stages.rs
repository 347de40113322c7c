//! Compiles the two shaders of a picture, and supplies what their authors left out.

use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input, Options};
use glisten_glsl::Includer;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::{Global, Module, Op};

use super::matching;
use crate::{Contents, Interface, Resources, Result};

const SCREEN: &str = include_str!("screen.vert");
const MESH: &str = include_str!("mesh.vert");
const CHANNELS: [&str; 4] = ["iChannel0", "iChannel1", "iChannel2", "iChannel3"];

pub enum Source {
    /// The units of one stage.
    Glsl(Vec<Input>),
    Module(Box<Module>),
}

pub struct Stages {
    pub(super) vertex: Module,
    pub(super) fragment: Module,
    /// Shadertoy counts rows from the bottom, of the picture and of its channels. Both are stored so.
    pub(super) is_shadertoy: bool,
    /// A mesh that is not drawn may still be traced.
    pub(super) draws_mesh: bool,
}

impl Stages {
    /// GLSL may be written as for OpenGL: without bindings, locations or blocks.
    pub fn compile(
        compilation: &mut Compilation,
        (vertex, fragment): (Option<Source>, Source),
        has_mesh: bool,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Stages> {
        let mut options = options.clone();
        options.allow_sketches();
        let is_shadertoy =
            matches!(&fragment, Source::Glsl(units) if units[0].is_shadertoy(&options, includer));
        let has_own_vertex = vertex.is_some();
        let sources = vertex.map(|vertex| (vertex, Stage::Vertex));
        let mut programs = Vec::new();
        let mut modules = Vec::new();
        for (source, stage) in sources.into_iter().chain([(fragment, Stage::Fragment)]) {
            if is_shadertoy && stage == Stage::Fragment {
                options.add_shadertoy();
            }
            modules.push(match source {
                Source::Module(module) => Some(*module),
                Source::Glsl(units) if units[0].is_hlsl(&options) => {
                    Some(compilation.source_to_ir(&units, stage, &options, includer)?)
                }
                Source::Glsl(units) => {
                    programs.push(compilation.parse(&units, stage, &options, includer)?);
                    None
                }
            });
        }
        let unnumbered: Vec<_> = programs
            .iter()
            .flat_map(|program| program.unnumbered())
            .filter(|span| !span.is_none())
            .collect();
        compilation.link(&mut programs, &options)?;
        let mut programs = programs.iter();
        let mut modules = modules
            .into_iter()
            .map(|module| module.or_else(|| compilation.lower(programs.next()?, &options)));
        let vertex = if has_own_vertex {
            modules.next()?
        } else {
            None
        };
        let mut fragment = modules.next()??;
        let draws_mesh = has_mesh && (has_own_vertex || !only_traces(&fragment));
        let mut vertex = match vertex {
            Some(given) => given,
            None if has_own_vertex => return None,
            None => {
                let input = Input {
                    name: "<vertex shader>".into(),
                    text: if draws_mesh { MESH } else { SCREEN }.into(),
                };
                let mut plain = Options::default();
                plain.glsl.client = options.glsl.client;
                compilation.source_to_ir(&[input], Stage::Vertex, &plain, includer)?
            }
        };
        if has_own_vertex {
            matching::match_resources([&mut vertex, &mut fragment], &unnumbered);
        }
        matching::match_varyings(
            &vertex,
            &mut fragment,
            &unnumbered,
            draws_mesh && !has_own_vertex,
        );
        Some(Stages {
            vertex,
            fragment,
            is_shadertoy,
            draws_mesh,
        })
    }

    pub fn interface(&self) -> Interface {
        let mut interface = Interface::of(&self.fragment);
        interface.add(&self.vertex);
        interface
    }

    /// None is bound yet. A picture that is sampled gets all its levels.
    pub fn resources<'a>(&self, interface: &'a Interface) -> Resources<'a> {
        let mut resources = Resources::new(interface);
        resources.flips_pictures = self.is_shadertoy;
        resources.default_levels = Some(glisten_device::image::MAX_LEVELS);
        resources
    }

    /// Comes after all images are bound. A channel without one is black.
    pub fn complete(&self, resources: &mut Resources) -> Result {
        for name in CHANNELS {
            if self.is_shadertoy && resources.extent(name).is_none() {
                resources.bind(name, Contents::Zeros(vec![1, 1]))?;
            }
        }
        Ok(())
    }
}

/// Whether a fragment shader has an acceleration structure, and takes nothing that only a mesh's surface could give it.
fn only_traces(fragment: &Module) -> bool {
    let globals = || fragment.globals.iter();
    let is_structure = |(id, _)| {
        fragment.types.other_op(fragment.element_type(id)) == Some(Op::TypeAccelerationStructureKHR)
    };
    let is_of_surface = |(id, global): (_, &Global)| {
        global.class == StorageClass::Input
            && !global.decorations.has(Decoration::BuiltIn)
            && fragment.leaf_count(fragment.global_type(id)) > 2
    };
    globals().any(is_structure) && !globals().any(is_of_surface)
}
