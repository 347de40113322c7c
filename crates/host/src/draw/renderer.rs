//! Draws frames: first the passes, and then the picture.

use glisten_base::{Code, Diagnostic, Span};
use glisten_device::image::{CompareOp, Format, ImageInfo, ImageView};
use glisten_device::state::{ColorTarget, Depth, FrontFace, State};
use glisten_device::{
    ClearValue, Device, DispatchError, Draw, Framebuffer, GraphicsPipeline, Indices, Log, Memory,
    Options, ResolvePipeline, Shader, Viewport,
};

use super::camera::Camera;
use super::passes::{BACKBUFFER, Finished, Pass, Target};
use super::stages::Vertices;
use super::uniforms::Uniforms;
use super::{ClipSpace, Frame, Mesh, Moment, Row, Scene, Stages, mesh};
use crate::{Resources, pixels};

const DEPTH_FORMAT: Format = Format::D32_SFLOAT;

pub struct Renderer {
    scene: Scene,
    camera: Camera,
    passes: Vec<Pass>,
    pipeline: GraphicsPipeline,
    draw: Draw,
    framebuffer: Framebuffer,
    /// If a pixel has several samples: how they are resolved, and where to.
    resolve: Option<(ResolvePipeline, ImageView)>,
    /// If a sampler reads the last frame.
    backbuffer: Option<Finished>,
    first_row: Row,
    /// The structure that is bound knows it only by its address.
    _bottom_level: Option<Memory>,
}

impl Renderer {
    /// For these resources, which each frame is then given.
    pub fn compile(
        stages: Stages,
        scene: Scene,
        resources: &mut Resources,
        options: &Options,
    ) -> Result<Renderer, Diagnostic> {
        scene.check().map_err(refusal)?;
        let (mesh, camera) = match stages.vertices {
            Vertices::Bare => (None, Camera::new(&scene, stages.clip_space)),
            Vertices::OfMesh => (scene.mesh.clone(), Camera::new(&scene, stages.clip_space)),
            Vertices::OfSquare => (Some(Mesh::square()), Camera::NONE),
        };
        let bottom_level = bind_structure(&scene, &camera, resources).map_err(refusal)?;
        let mut targets = Vec::new();
        for pass in &stages.passes {
            let target = Target::connect(resources, &pass.name, scene.size, options);
            targets.push(target.map_err(refusal)?);
        }
        let backbuffer = connect_backbuffer(&scene, resources, options).map_err(refusal)?;

        let options = resources.options(options).map_err(refusal)?;
        let state = state(&stages, &scene);
        let mut draw = draw(&stages, &scene, mesh.as_ref(), resources.device());
        // A frame that the next one reads must be whole.
        if backbuffer.is_none()
            && let Some(pixel) = scene.only_fragment
        {
            draw.scissor = pixel
                .map(|at| at.min(glisten_device::MAX_SIZE - 1))
                .map(|at| at..at + 1);
        }
        let mut passes = Vec::new();
        for (pass, target) in stages.passes.into_iter().zip(targets) {
            passes.push(Pass::compile(pass, target, state.probe, &options)?);
        }
        let [vertex, fragment] = [stages.vertex, stages.fragment].map(|module| Shader {
            module,
            options: options.clone(),
        });
        let pipeline = GraphicsPipeline::compile(vertex, Some(fragment), state)?;

        let attachment = |format, samples| {
            let info = ImageInfo {
                samples,
                ..ImageInfo::flat(format, scene.size)
            };
            let image = resources.device().image(info);
            image.map(|image| image.whole()).map_err(refusal)
        };
        let depth = mesh.map(|_| attachment(DEPTH_FORMAT, scene.samples));
        let framebuffer = Framebuffer {
            size: scene.size,
            colors: vec![attachment(scene.format, scene.samples)?],
            depth_stencil: depth.transpose()?,
        };
        let resolve = match scene.samples {
            1 => None,
            samples => Some((
                ResolvePipeline::compile(scene.format, samples, &options)?,
                attachment(scene.format, 1)?,
            )),
        };
        Ok(Renderer {
            scene,
            camera,
            passes,
            pipeline,
            draw,
            framebuffer,
            resolve,
            backbuffer,
            first_row: stages.first_row,
            _bottom_level: bottom_level,
        })
    }

    /// Gives uniforms their values and draws, on the current rayon thread pool. What the shaders print
    /// and the sanitizer finds is added to `log`.
    pub fn frame(
        &self,
        resources: &mut Resources,
        moment: Moment,
        log: &mut Log,
    ) -> Result<Frame, DispatchError> {
        let scene = &self.scene;
        let uniforms = Uniforms {
            scene,
            camera: &self.camera,
            moment,
            size: scene.size,
            pass: None,
            face: 0,
        };
        for pass in &self.passes {
            pass.draw(resources, uniforms, log)?;
        }
        if scene.probe.is_some() && !self.passes.is_empty() {
            log.printed += "picture:\n";
        }
        uniforms.provide(resources).map_err(failure)?;
        let picture = self.draw_picture(resources, log)?;
        let texels = match self.first_row {
            Row::Bottom => pixels::flipped(&picture.memory().read(), scene.size[1] as usize),
            Row::Top => picture.memory().read().to_vec(),
        };
        if let Some(backbuffer) = &self.backbuffer {
            backbuffer.swap(picture, resources, log)?;
        }
        Ok(Frame {
            texels,
            size: scene.size.map(|length| length as usize),
            format: scene.format,
        })
    }

    fn draw_picture(
        &self,
        resources: &mut Resources,
        log: &mut Log,
    ) -> Result<&ImageView, DispatchError> {
        let mut commands = resources.begin(self.pipeline.resources())?;
        let mut picture = &self.framebuffer.colors[0];
        let depth = self
            .framebuffer
            .depth_stencil
            .iter()
            .map(|view| (view, ClearValue::DepthStencil(1.0, 0)));
        for (view, value) in depth.chain([(picture, ClearValue::Color(self.scene.background))]) {
            commands
                .clear(view, value)
                .map_err(|error| failure(error.message))?;
        }
        commands.set_framebuffer(&self.framebuffer);
        commands.draw(&self.pipeline, self.draw.clone());
        if let Some((pipeline, resolved)) = &self.resolve {
            commands.resolve(pipeline, picture, resolved);
            picture = resolved;
        }
        resources.run(&commands, log)?;
        Ok(picture)
    }
}

fn refusal(problem: String) -> Diagnostic {
    Code::Unsupported.refusal(Span::NONE, problem)
}

pub(super) fn failure(problem: String) -> DispatchError {
    DispatchError::Bindings(vec![problem])
}

/// Gives the bottom level, if a shader traces the mesh.
fn bind_structure(
    scene: &Scene,
    camera: &Camera,
    resources: &mut Resources,
) -> crate::Result<Option<Memory>> {
    if !resources.takes_structure() {
        return Ok(None);
    }
    let Some(mesh) = &scene.mesh else {
        return Ok(None);
    };
    let [top, bottom] = mesh.structures(resources.device(), camera.model)?;
    resources.bind_structure(&top);
    Ok(Some(bottom))
}

fn connect_backbuffer(
    scene: &Scene,
    resources: &mut Resources,
    options: &Options,
) -> crate::Result<Option<Finished>> {
    if resources.levels_read(BACKBUFFER).is_none() {
        return Ok(None);
    }
    let info = ImageInfo::flat(scene.format, scene.size);
    Finished::connect(
        resources,
        BACKBUFFER,
        info,
        "nearest,clamp_to_edge",
        options,
    )
    .map(Some)
}

fn state(stages: &Stages, scene: &Scene) -> State {
    let mut state = State {
        samples: scene.samples,
        depth: Depth {
            test: true,
            write: true,
            compare_op: CompareOp::LessOrEqual,
            ..Depth::default()
        },
        colors: vec![ColorTarget::new(0, scene.format)],
        probe: scene.probe.map(|[x, y]| match stages.first_row {
            Row::Top => [x, y],
            Row::Bottom => [x, scene.size[1] - 1 - y],
        }),
        ..State::default()
    };
    if stages.vertices != Vertices::Bare {
        state.attributes = mesh::attributes(&stages.vertex);
        state.depth_stencil_format = Some(DEPTH_FORMAT);
    }
    if stages.clip_space == ClipSpace::OpenGl {
        // The rasterizer sees the picture upside down.
        state.front_face = FrontFace::Clockwise;
        state.is_depth_signed = true;
    }
    state
}

fn draw(stages: &Stages, scene: &Scene, mesh: Option<&Mesh>, device: &Device) -> Draw {
    let mut draw = Draw::new(0..scene.vertices, Viewport::whole(scene.size));
    let Some(mesh) = mesh else { return draw };
    draw.vertices = 0..mesh.indices.len() as u32;
    draw.vertex_buffers = vec![device.adopt(mesh.vertex_bytes(stages.first_row))];
    draw.indices = Some(Indices {
        values: device.adopt(bytemuck::cast_slice(&mesh.indices).into()),
        restart: None,
        base_vertex: 0,
    });
    if (stages.first_row, stages.clip_space) == (Row::Bottom, ClipSpace::Vulkan) {
        draw.viewport.corner[1] = draw.viewport.size[1];
        draw.viewport.size[1] *= -1.0;
    }
    draw
}
