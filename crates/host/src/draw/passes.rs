//! The passes that are drawn before a picture, and whose results last from frame to frame: Shadertoy's buffers and
//! cube, and the buffers of glslViewer.
//!
//! A pass has two images, as on Shadertoy. Samplers read one while it draws to the other, and then the two trade
//! places. So a pass sees this frame of those before it, and the last frame of itself and those after it.

use glisten_base::Diagnostic;
use glisten_compiler::Input;
use glisten_device::image::{Filter, Format, Image, ImageInfo, ImageView, ViewInfo};
use glisten_device::state::{ColorTarget, FrontFace, State};
use glisten_device::{
    Aspect, Blit, CommandList, Converters, DispatchError, Draw, Framebuffer, GraphicsPipeline, Log,
    Options, Shader, Viewport,
};
use glisten_grammar::Dim;

use super::renderer::failure;
use super::stages::PassStages;
use super::uniforms::{Uniforms, plain_name};
use crate::{Resources, Result, parse_sampler};

pub const BUFFERS: [&str; 4] = ["A", "B", "C", "D"];
pub const CUBE: &str = "Cube";
/// The picture of the last frame, as GLSL Sandbox calls it.
pub const BACKBUFFER: &str = "backbuffer";

const CUBE_SIDE: u32 = 1024;
/// How many of each kind of buffer glslViewer's shaders are searched for.
const VIEWER_BUFFERS: u32 = 16;

/// The pass that a sampler reads if nothing is bound to it.
pub fn usual_pass(sampler: &str, dim: Dim) -> Option<&str> {
    let channel = sampler.rsplit_once("iChannel").map(|(_, number)| number);
    match (dim, channel) {
        (Dim::Cube, _) => Some(CUBE),
        (Dim::D2, Some(number)) => BUFFERS.get(number.parse::<usize>().ok()?).copied(),
        (Dim::D2, None) if plain_name(sampler) == BACKBUFFER => Some(BACKBUFFER),
        (Dim::D2, None) => Some(sampler),
        _ => None,
    }
}

/// In glslViewer, a buffer is drawn by the picture's own source, with one more macro.
pub struct ViewerBuffer {
    /// That of the sampler which reads it.
    pub name: String,
    pub macro_name: String,
    pub units: Vec<Input>,
}

pub fn viewer_buffers(units: &[Input]) -> Vec<ViewerBuffer> {
    let words: glisten_base::HashSet<&str> = units[0]
        .text
        .split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .collect();
    let mut buffers = Vec::new();
    for (sampler, condition) in [
        ("u_buffer", "BUFFER_"),
        ("u_doubleBuffer", "DOUBLE_BUFFER_"),
    ] {
        for number in 0..VIEWER_BUFFERS {
            let name = format!("{sampler}{number}");
            let macro_name = format!("{condition}{number}");
            if words.contains(&*name) && words.contains(&*macro_name) {
                buffers.push(ViewerBuffer {
                    name,
                    macro_name,
                    units: units.into(),
                });
            }
        }
    }
    buffers
}

/// What the readers of a pass see.
pub struct Finished {
    image: Image,
    /// The commands that make each level from the one above.
    reduce: CommandList,
}

impl Finished {
    /// It starts as zeros. `sampler` has the words for a reader without a sampler of its own.
    pub fn connect(
        resources: &mut Resources,
        pass: &str,
        first_level: ImageInfo,
        sampler: &str,
        options: &Options,
    ) -> Result<Finished> {
        let [width, height, _] = first_level.extent;
        let most = width.max(height).ilog2() + 1;
        let image = resources.device().image(ImageInfo {
            levels: resources.levels_read(pass).unwrap_or(1).min(most),
            ..first_level
        })?;
        resources.connect(pass, &image, parse_sampler(sampler)?)?;
        let reduce = reduction(&image, &Converters::new(resources.device(), options))?;
        Ok(Finished { image, reduce })
    }

    /// Trades its texels for those of an image that has just been drawn.
    pub fn swap(
        &self,
        drawn: &ImageView,
        resources: &mut Resources,
        log: &mut Log,
    ) -> std::result::Result<(), DispatchError> {
        let first_level = self.image.memory().slice(0..drawn.memory().size());
        first_level
            .write()
            .swap_with_slice(&mut drawn.memory().write());
        resources.run(&self.reduce, log)
    }
}

fn reduction(image: &Image, converters: &Converters) -> Result<CommandList> {
    let info = image.info();
    let view = |level: u32| {
        image.view(&ViewInfo {
            levels: level..level + 1,
            ..ViewInfo::whole(info)
        })
    };
    let corners = |level: u32| {
        let [width, height, _] = info.level_extent(level);
        [[0; 3], [width, height, info.layers]]
    };
    let mut commands = CommandList::default();
    for level in 1..info.levels {
        let blit = Blit {
            from: view(level - 1)?,
            to: view(level)?,
            from_corners: corners(level - 1),
            to_corners: corners(level),
            filter: Filter::Linear,
            aspect: Aspect::Whole,
        };
        converters.blit(&mut commands, &blit)?;
    }
    Ok(commands)
}

/// The images of a pass, which are bound before any pipeline is compiled for what is bound.
pub struct Target {
    finished: Finished,
    drawn: Image,
}

impl Target {
    pub fn connect(
        resources: &mut Resources,
        pass: &str,
        size: [u32; 2],
        options: &Options,
    ) -> Result<Target> {
        let info = if pass == CUBE {
            ImageInfo {
                layers: 6,
                ..ImageInfo::flat(Format::R16G16B16A16_SFLOAT, [CUBE_SIDE; 2])
            }
        } else {
            ImageInfo::flat(Format::R32G32B32A32_SFLOAT, size)
        };
        Ok(Target {
            finished: Finished::connect(resources, pass, info, "clamp_to_edge", options)?,
            drawn: resources.device().image(info)?,
        })
    }
}

pub struct Pass {
    name: String,
    pipeline: GraphicsPipeline,
    target: Target,
}

impl Pass {
    pub fn compile(
        stages: PassStages,
        target: Target,
        probe: Option<[u32; 2]>,
        options: &Options,
    ) -> std::result::Result<Pass, Diagnostic> {
        let state = State {
            front_face: FrontFace::Clockwise,
            is_depth_signed: true,
            colors: vec![ColorTarget::new(0, target.drawn.info().format)],
            probe,
            ..State::default()
        };
        let [vertex, fragment] = [stages.vertex, stages.fragment].map(|module| Shader {
            module,
            options: options.clone(),
        });
        Ok(Pass {
            name: stages.name,
            pipeline: GraphicsPipeline::compile(vertex, Some(fragment), state)?,
            target,
        })
    }

    /// Nothing is cleared, so a fragment that is discarded keeps what was drawn two frames ago.
    pub fn draw(
        &self,
        resources: &mut Resources,
        uniforms: Uniforms,
        log: &mut Log,
    ) -> std::result::Result<(), DispatchError> {
        let Target { finished, drawn } = &self.target;
        let [width, height, _] = drawn.info().extent;
        let size = [width, height];
        if uniforms.scene.probe.is_some() {
            log.printed += &format!("pass {}:\n", self.name);
        }
        for face in 0..drawn.info().layers {
            let uniforms = Uniforms {
                size,
                pass: Some(&self.name),
                face,
                ..uniforms
            };
            uniforms.provide(resources).map_err(failure)?;
            let view = drawn.view(&ViewInfo {
                layers: face..face + 1,
                ..ViewInfo::whole(drawn.info())
            });
            let mut commands = resources.begin(self.pipeline.resources())?;
            commands.set_note(format!("in pass {}", self.name));
            commands.set_framebuffer(&Framebuffer {
                size,
                colors: vec![view.map_err(failure)?],
                depth_stencil: None,
            });
            commands.draw(&self.pipeline, Draw::new(0..3, Viewport::whole(size)));
            resources.run(&commands, log)?;
        }
        finished.swap(&drawn.whole(), resources, log)
    }
}
