//! Compiles the two shaders of a picture, and supplies what their authors left out.

use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input, Options};
use glisten_glsl::Includer;
use glisten_ir::Module;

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
        let vertex = match vertex {
            Some(given) => given,
            None => {
                let input = Input {
                    name: "<vertex shader>".into(),
                    text: if has_mesh { MESH } else { SCREEN }.into(),
                };
                let mut plain = Options::default();
                plain.glsl.client = options.glsl.client;
                Source::Module(Box::new(compilation.source_to_ir(
                    &[input],
                    Stage::Vertex,
                    &plain,
                    includer,
                )?))
            }
        };
        let mut programs = Vec::new();
        let mut modules = Vec::new();
        for (source, stage) in [(vertex, Stage::Vertex), (fragment, Stage::Fragment)] {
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
        let mut vertex = modules.next()??;
        let mut fragment = modules.next()??;
        if has_own_vertex {
            matching::match_resources([&mut vertex, &mut fragment], &unnumbered);
        }
        matching::match_varyings(
            &vertex,
            &mut fragment,
            &unnumbered,
            has_mesh && !has_own_vertex,
        );
        Some(Stages {
            vertex,
            fragment,
            is_shadertoy,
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
