//! Blits and resolves, which decode and encode texels. They are kernels, so they know every format that shaders do.

use std::collections::hash_map::Entry;
use std::sync::Mutex;

use glisten_base::{HashMap, unpoisoned};
use glisten_exec::image::{AddressMode, Filter, Format, ImageView, Sampler};
use glisten_ir::Class;

use crate::commands::Command;
use crate::transfer::Transfer;
use crate::{
    Aspect, CommandList, ComputePipeline, Descriptor, Device, Options, PipelineLayout,
    ResolvePipeline, SetLayout, Texels, crop,
};

const BLIT_SHADER: &str = include_str!("blit.spvasm");
const BLIT_WORKGROUP: [u32; 3] = [32, 2, 1];

/// Stretches a box of one image over a box of another.
pub struct Blit {
    /// Of each view, the first level. The third axis counts the slices of a volume, and else the layers.
    pub from: ImageView,
    pub to: ImageView,
    /// Two opposite corners in each. The picture is turned over along an axis on which their orders differ.
    pub from_corners: [[u32; 3]; 2],
    pub to_corners: [[u32; 3]; 2],
    pub filter: Filter,
    /// Depth and stencil need one format in both images, and take the nearest texel.
    pub aspect: Aspect,
}

/// The kernels that have been needed so far.
pub struct Converters {
    device: Device,
    options: Options,
    /// By the scalar type of the texels, and whether the source is a volume.
    blits: Mutex<HashMap<(&'static str, bool), ComputePipeline>>,
    resolves: Mutex<HashMap<(Format, u32), ResolvePipeline>>,
}

impl Converters {
    pub fn new(device: &Device, options: &Options) -> Converters {
        Converters {
            device: device.clone(),
            options: Options {
                backend: options.backend,
                ..Options::default()
            },
            blits: Mutex::default(),
            resolves: Mutex::default(),
        }
    }

    /// Records the resolve of all of a view.
    pub fn resolve(
        &self,
        commands: &mut CommandList,
        from: &ImageView,
        to: &ImageView,
    ) -> Result<(), String> {
        let key = (from.info().format, from.info().samples);
        let mut known = unpoisoned(self.resolves.lock());
        let pipeline = match known.entry(key) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let pipeline = ResolvePipeline::compile(key.0, key.1, &self.options);
                entry.insert(pipeline.map_err(|error| error.message)?)
            }
        };
        commands.resolve(pipeline, from, to);
        Ok(())
    }

    pub fn blit(&self, commands: &mut CommandList, blit: &Blit) -> Result<(), String> {
        let [near, far] = blit.to_corners;
        let written = [0, 1, 2].map(|axis| near[axis].min(far[axis])..near[axis].max(far[axis]));
        if written.iter().any(|range| range.is_empty()) {
            return Ok(());
        }
        // Where the centre of the first written texel lies in the source, and the distance to the next.
        let mut origin = [0.0; 3];
        let mut step = [0.0; 3];
        for axis in 0..3 {
            let [from, to] = [blit.from_corners, blit.to_corners]
                .map(|ends| ends.map(|end| f64::from(end[axis])));
            step[axis] = (from[1] - from[0]) / (to[1] - to[0]);
            origin[axis] = from[0] + (f64::from(written[axis].start) + 0.5 - to[0]) * step[axis];
        }
        let source = blit.from.info();
        if source
            .format
            .channel('D')
            .or(source.format.channel('S'))
            .is_some()
        {
            let size = [
                source.extent[0],
                source.extent[1],
                source.extent[2] * source.layers,
            ];
            let sources = [0, 1, 2].map(|axis| {
                let nearest = |at: usize| {
                    ((origin[axis] + at as f64 * step[axis]) as u32).min(size[axis] - 1)
                };
                (0..written[axis].len())
                    .map(|at| nearest(at) as usize)
                    .collect()
            });
            let from = Texels::of_image(&blit.from, blit.aspect, [0; 3]);
            let to = Texels::of_image(&blit.to, blit.aspect, written.map(|range| range.start));
            commands.transfer(Transfer::pick(from, to, sources)?);
            return Ok(());
        }

        let is_volume = source.extent[2] > 1;
        if !is_volume {
            // A layer's coordinate is rounded to the nearest.
            origin[2] -= 0.5;
        }
        let format = blit.to.info().format;
        let pipeline = self.blit_pipeline(class_of(format), is_volume)?;
        let sampler = Sampler {
            mag_filter: blit.filter,
            min_filter: blit.filter,
            address_modes: [AddressMode::ClampToEdge; 3],
            unnormalized: true,
            ..Sampler::default()
        };
        let set = self
            .device
            .descriptor_set(&pipeline.kernel().layout().sets()[0].1);
        set.write(
            0,
            0,
            Descriptor::CombinedImageSampler(blit.from.clone(), sampler),
        )?;
        set.write(1, 0, Descriptor::Image(crop(&blit.to, &written)?))?;
        let mut constants = Vec::new();
        for [x, y, z] in [origin, step] {
            constants.extend([x, y, z, 0.0].map(|part| (part as f32).to_bits()));
        }
        constants.extend(integer_bounds(format).as_flattened());

        let mut own = CommandList::default();
        own.bind_set(0, &set);
        own.push_constants(
            &constants
                .into_iter()
                .flat_map(u32::to_le_bytes)
                .collect::<Vec<_>>(),
        );
        own.dispatch(
            &pipeline,
            [0, 1, 2].map(|axis| (written[axis].len() as u32).div_ceil(BLIT_WORKGROUP[axis])),
        );
        commands.commands.push(Command::Convert(Box::new(own)));
        Ok(())
    }

    fn blit_pipeline(&self, class: Class, is_volume: bool) -> Result<ComputePipeline, String> {
        let (scalar, fit) = match class {
            Class::Signed => ("%int", "OpExtInst %Texel %glsl SClamp %texel %least %most"),
            Class::Unsigned => ("%uint", "OpExtInst %Texel %glsl UClamp %texel %least %most"),
            _ => ("%float", "OpCopyObject %Texel %texel"),
        };
        let mut known = unpoisoned(self.blits.lock());
        if let Some(pipeline) = known.get(&(scalar, is_volume)) {
            return Ok(pipeline.clone());
        }
        let text = BLIT_SHADER
            .replace("@scalar", scalar)
            .replace("@shape", if is_volume { "3D 0 0" } else { "2D 0 1" })
            .replace("@fit", fit);
        let options = Options {
            layout: PipelineLayout::new([(0, SetLayout::new([(0, 1), (1, 1)])?)])?,
            ..self.options.clone()
        };
        let pipeline = glisten_spirv::assemble(&text, 0)
            .and_then(|words| glisten_spirv::read_words(&words, None))
            .and_then(|module| ComputePipeline::compile(module, &options))
            .map_err(|error| error.message)?;
        known.insert((scalar, is_volume), pipeline.clone());
        Ok(pipeline)
    }
}

/// As shaders see its texels.
fn class_of(format: Format) -> Class {
    if format.is_integer() {
        format.channels()[0].class()
    } else {
        Class::Float
    }
}

/// The least and the greatest integer that each component holds.
fn integer_bounds(format: Format) -> [[u32; 4]; 2] {
    let most = format
        .components()
        .map(|channel| channel.map_or(0, |channel| channel.greatest() as u32));
    match class_of(format) {
        Class::Signed => [most.map(|most| !most), most],
        _ => [[0; 4], most],
    }
}
