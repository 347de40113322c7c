//! Draws through `device`, as all users of the rasterizer do.

mod fragments;
mod lines;
mod stages;
mod triangles;

use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input};
use glisten_device::image::{Format, ImageInfo};
use glisten_device::state::*;
use glisten_device::*;

const PRELUDE: &str = "#version 460
#extension GL_EXT_debug_printf : require
";

fn shader(stage: Stage, text: &str, options: &Options) -> Shader {
    let mut compilation = Compilation::default();
    let mut compiler_options = glisten_compiler::Options::default();
    compiler_options.glsl.client = Some(Client::Vulkan { minor: 3 });
    let input = Input {
        name: "test".into(),
        text: format!("{PRELUDE}{text}").into(),
    };
    let module =
        compilation.source_to_ir(&[input], stage, &compiler_options, &FileIncluder::default());
    Shader {
        module: module.unwrap_or_else(|| panic!("{:?}", compilation.diagnostics)),
        options: options.clone(),
    }
}

/// Draws to a square of four floats for each sample, which starts as zeros.
struct Canvas {
    device: Device,
    side: u32,
    options: Options,
    fixed: StaticState,
    state: DynamicState,
    /// For binding 0 of set 0.
    descriptor: Option<Descriptor>,
}

impl Canvas {
    const FORMAT: Format = Format::R32G32B32A32_SFLOAT;

    fn new(side: u32, topology: Topology) -> Canvas {
        Canvas {
            device: Device::default(),
            side,
            options: Options::default(),
            fixed: StaticState {
                colors: vec![Some(ColorTarget::new(0, Self::FORMAT))],
                ..StaticState::default()
            },
            state: DynamicState {
                topology,
                patch_size: 1,
                viewports: vec![(Viewport::whole([side; 2]), [0..side, 0..side])],
                line_width: 1.0,
                sample_mask: u32::MAX,
                ..DynamicState::default()
            },
            descriptor: None,
        }
    }

    /// So many vertices, or else one workgroup.
    fn draw(&self, sources: &[(Stage, &str)], count: u32) -> (Vec<[f32; 4]>, Log) {
        let slot = Slot { set: 0, binding: 0 };
        let descriptors = self.descriptor.clone().map(|descriptor| (slot, descriptor));
        let sets = FittedSets::new(&self.device, descriptors).unwrap();
        let options = sets.options(&self.options);
        let shaders = sources
            .iter()
            .map(|&(stage, text)| (stage, shader(stage, text, &options)));
        let program = GraphicsProgram::compile(shaders.collect(), self.fixed.clone()).unwrap();
        let info = ImageInfo {
            samples: self.fixed.samples,
            ..ImageInfo::flat(Self::FORMAT, [self.side; 2])
        };
        let target = self.device.image(info).unwrap();
        let mut commands = CommandList::default();
        sets.bind(&mut commands);
        commands.set_framebuffer(&Framebuffer {
            size: [self.side; 2],
            colors: vec![target.whole()],
            depth_stencil: None,
        });
        commands.set_dynamic_state(self.state.clone());
        if program.draws_meshes() {
            commands.draw_meshes(&program, [1; 3]);
        } else {
            let range = DrawRange {
                count,
                instances: 1,
                ..DrawRange::default()
            };
            commands.draw_range(&program, range);
        }
        let mut log = Log::default();
        self.device.queue().run(&commands, &mut log).unwrap();
        let bytes = target.memory().read();
        (
            bytes.chunks(16).map(bytemuck::pod_read_unaligned).collect(),
            log,
        )
    }
}
