//! AmberScript: pipelines.

use glisten_device::Slot;
use glisten_device::Viewport;
use glisten_device::state::{Blend, Depth, DepthBias, Rate, Stencil};

use super::Result;
use super::amber::Parser;
use super::buffer::{scalar, size_of};
use super::cursor::Cursor;
use crate::format::Datum;
use crate::script::*;
use crate::state::*;

impl Parser<'_> {
    pub(super) fn pipeline(&mut self) -> Result {
        let mut pipeline = Pipeline::default();
        match self.cursor.next() {
            "compute" => {}
            "graphics" => pipeline.graphics = Some(GraphicsState::initial()),
            "raytracing" => pipeline.rays = Some(Default::default()),
            _ => {
                return Err(self
                    .cursor
                    .expected("`compute`, `graphics` or `raytracing`"));
            }
        }
        let name = self.pipelines.read_new(&mut self.cursor)?;
        let id = self.pipeline_body(pipeline)?;
        self.pipelines.add(name, id);
        Ok(())
    }

    pub(super) fn derived_pipeline(&mut self) -> Result {
        let name = self.pipelines.read_new(&mut self.cursor)?;
        let () = self.cursor.expect("FROM")?;
        let parent = self.pipelines.read(&mut self.cursor, "a pipeline")?;
        let id = self.pipeline_body(self.script.pipelines[parent].clone())?;
        self.pipelines.add(name, id);
        Ok(())
    }

    fn pipeline_body(&mut self, mut pipeline: Pipeline) -> Result<PipelineId> {
        // Amber lets a compute pipeline have graphics state too, whose only effect is to size images.
        let mut state = pipeline
            .graphics
            .clone()
            .unwrap_or_else(GraphicsState::initial);
        while let Some(word) = self.cursor.next_in_block()? {
            match word {
                "ATTACH" => self.attach(&mut pipeline)?,
                "BIND" => self.bind(&mut pipeline, &mut state)?,
                "SUBGROUP" => self.subgroup(&mut pipeline)?,
                // These are flags for other tools, and only one changes what a shader computes.
                "SHADER_OPTIMIZATION" | "COMPILE_OPTIONS" => {
                    self.shaders.read(&mut self.cursor, "a shader")?;
                    let flags = self.text_block()?;
                    pipeline.clamps_indices |=
                        self.cursor.text(flags).contains("--graphics-robust-access");
                }
                _ if self.ray_state(word, &mut pipeline)? => {}
                _ => self.graphics_state(word, &mut state)?,
            }
        }
        let colors = state.colors.iter().map(|color| (color.image, color.level));
        for (id, level) in colors.chain(
            state
                .resolves
                .iter()
                .chain(&state.depth_stencil)
                .map(|&id| (id, 0)),
        ) {
            let buffer = &mut self.script.buffers[id];
            let [width, height] = state
                .framebuffer_size
                .map(|length| length.saturating_mul(1 << level.min(31)));
            // As in Amber, an attachment takes the framebuffer's size, whatever it was declared with.
            let extent = *buffer.extent.insert([width, height, 1]);
            buffer
                .bytes
                .resize(size_of(&self.cursor, &buffer.format, &extent)?, 0);
        }
        pipeline.graphics = pipeline.graphics.and(Some(state));
        Ok(self.script.pipelines.push(pipeline))
    }

    fn attach(&mut self, pipeline: &mut Pipeline) -> Result {
        let cursor = &mut self.cursor;
        let shaders = &self.script.shaders;
        let shader = self.shaders.read(cursor, "a shader")?;
        let mut attachment = Attachment::of(shader);
        while cursor.has_more() {
            match cursor.next() {
                "TYPE" => _ = cursor.word("a stage")?,
                "ENTRY_POINT" => attachment.entry_point = cursor.word("a name")?.into(),
                "SPECIALIZE" => {
                    let id = cursor.count()?;
                    let () = cursor.expect("AS")?;
                    let scalar = cursor.read("a scalar type", scalar)?;
                    attachment
                        .specializations
                        .push((id, cursor.parse::<Datum>("a number")?.to(scalar)));
                }
                _ => return Err(cursor.expected("`ENTRY_POINT` or `SPECIALIZE`")),
            }
        }
        // A ray tracing pipeline may have many shaders of a stage, and its groups know their places.
        let is_replaced = |other: &&mut Attachment| match pipeline.rays {
            Some(_) => other.shader == shader,
            None => shaders[other.shader].stage == shaders[shader].stage,
        };
        match pipeline.shaders.iter_mut().find(is_replaced) {
            Some(other) => *other = attachment,
            None => pipeline.shaders.push(attachment),
        }
        Ok(())
    }

    fn subgroup(&mut self, pipeline: &mut Pipeline) -> Result {
        let cursor = &mut self.cursor;
        self.shaders.read(cursor, "a shader")?;
        while let Some(word) = cursor.next_in_block()? {
            match word {
                // Subgroups are always filled in order, and never vary in size.
                "FULLY_POPULATED" | "VARYING_SIZE" => _ = cursor.switch()?,
                "REQUIRED_SIZE" if cursor.eat("MIN") => pipeline.subgroup_size = Some(4),
                "REQUIRED_SIZE" if cursor.eat("MAX") => pipeline.subgroup_size = Some(64),
                "REQUIRED_SIZE" => pipeline.subgroup_size = Some(cursor.count()?),
                _ => return Err(cursor.expected("an option of subgroups")),
            }
        }
        Ok(())
    }

    fn bind(&mut self, pipeline: &mut Pipeline, state: &mut GraphicsState) -> Result {
        let mut resources = Vec::new();
        let mut buffers = Vec::new();
        match self.cursor.next() {
            "SAMPLER" | "SAMPLER_ARRAY" => {
                while resources.is_empty() || self.cursor.peek() != "DESCRIPTOR_SET" {
                    resources.push(Resource::Sampler(
                        self.samplers.read(&mut self.cursor, "a sampler")?,
                    ));
                }
            }
            "ACCELERATION_STRUCTURE" => resources.push(Resource::Structure(self.read_top_level()?)),
            "BUFFER" | "BUFFER_ARRAY" => {
                while buffers.is_empty() || !self.cursor.eat("AS") {
                    buffers.push(self.read_buffer()?);
                }
                let resource: fn(BufferId) -> Resource = match self.cursor.next() {
                    "push_constant" => {
                        pipeline.push_constants = Some(buffers[0]);
                        return Ok(());
                    }
                    role @ ("color" | "depth_stencil" | "resolve") => {
                        return draw_to(&mut self.cursor, role, buffers[0], state);
                    }
                    "uniform" | "storage" | "uniform_dynamic" | "storage_dynamic" => {
                        |buffer| Resource::Buffer {
                            buffer,
                            offset: 0,
                            range: None,
                        }
                    }
                    "uniform_texel_buffer" | "storage_texel_buffer" => Resource::TexelBuffer,
                    "storage_image" | "sampled_image" | "combined_image_sampler" => {
                        |image| Resource::Image {
                            image,
                            base_level: 0,
                            sampler: None,
                        }
                    }
                    _ => return Err(self.cursor.expected("a use of a buffer")),
                };
                resources.extend(buffers.into_iter().map(resource));
            }
            _ => {
                return Err(self
                    .cursor
                    .expected("`BUFFER`, `SAMPLER` or `ACCELERATION_STRUCTURE`"));
            }
        }
        let mut set = 0;
        let mut binding = None;
        while self.cursor.has_more() {
            match self.cursor.next() {
                "DESCRIPTOR_SET" => set = self.cursor.count()?,
                "BINDING" => binding = Some(self.cursor.count()?),
                option => self.binding_option(option, &mut resources)?,
            }
        }
        let slot = Slot {
            set,
            binding: binding.ok_or_else(|| self.cursor.error("expected `BINDING` after this"))?,
        };
        pipeline.descriptors.retain(|other| other.slot != slot);
        pipeline.descriptors.extend(
            resources
                .into_iter()
                .map(|resource| Descriptor { slot, resource }),
        );
        Ok(())
    }

    /// An option of images has one value; one of buffers has a value for each.
    fn binding_option(&mut self, option: &str, resources: &mut [Resource]) -> Result {
        let start = self.cursor.clone();
        for resource in resources {
            if matches!(resource, Resource::Image { .. }) {
                self.cursor = start.clone();
            }
            let cursor = &mut self.cursor;
            match (option, resource) {
                ("SAMPLER", Resource::Image { sampler, .. }) => {
                    *sampler = Some(self.samplers.read(cursor, "a sampler")?)
                }
                ("BASE_MIP_LEVEL", Resource::Image { base_level, .. }) => {
                    *base_level = cursor.count()?
                }
                ("OFFSET" | "DESCRIPTOR_OFFSET", Resource::Buffer { offset, .. }) => {
                    *offset += cursor.count::<usize>()?
                }
                ("DESCRIPTOR_RANGE", Resource::Buffer { range, .. }) => {
                    *range = if cursor.eat("-1") {
                        None
                    } else {
                        Some(cursor.count()?)
                    };
                }
                _ => return Err(cursor.expected("an option of this binding")),
            }
        }
        Ok(())
    }

    fn graphics_state(&mut self, word: &str, state: &mut GraphicsState) -> Result {
        let cursor = &mut self.cursor;
        match word {
            "FRAMEBUFFER_SIZE" => state.framebuffer_size = cursor.array()?,
            "POLYGON_MODE" => state.fixed.polygon_mode = cursor.parse("a polygon mode")?,
            "PATCH_CONTROL_POINTS" => state.patch_size = cursor.count()?,
            "VIEWPORT" => {
                let corner = cursor.array()?;
                let () = cursor.expect("SIZE")?;
                let size = cursor.array()?;
                let mut depth = |word, default| {
                    if cursor.eat(word) {
                        cursor.parse("a number")
                    } else {
                        Ok(default)
                    }
                };
                let depth = [depth("MIN_DEPTH", 0.0)?, depth("MAX_DEPTH", 1.0)?];
                state.viewport = Some(Viewport {
                    corner,
                    size,
                    depth,
                });
            }
            "DEPTH" => depth(cursor, &mut state.fixed.depth)?,
            "STENCIL" => stencil(cursor, &mut state.fixed.stencil)?,
            "BLEND" => (state.blends, state.blend) = (true, blend(cursor)?),
            "INDEX_DATA" => state.indices = Some(self.read_buffer()?),
            "VERTEX_DATA" => {
                let attribute = self.attribute()?;
                state
                    .attributes
                    .retain(|other| other.location != attribute.location);
                state.attributes.push(attribute);
            }
            _ => return Err(cursor.expected("a part of a pipeline")),
        }
        Ok(())
    }

    fn attribute(&mut self) -> Result<Attribute> {
        let buffer = self.read_buffer()?;
        let () = self.cursor.expect("LOCATION")?;
        let location = self.cursor.count()?;
        let mut format = self.script.buffers[buffer].format.clone();
        let mut offset = 0;
        let mut stride = None;
        let mut rate = Rate::Vertex;
        while self.cursor.has_more() {
            match self.cursor.next() {
                "FORMAT" => format = self.format()?,
                "OFFSET" => offset = self.cursor.count()?,
                "STRIDE" => stride = Some(self.cursor.count()?),
                "RATE" => rate = self.cursor.parse("`vertex` or `instance`")?,
                _ => return Err(self.cursor.expected("an option of vertex data")),
            }
        }
        Ok(Attribute {
            buffer,
            location,
            stride: stride.unwrap_or(format.stride),
            format,
            offset,
            rate,
        })
    }
}

fn draw_to(cursor: &mut Cursor, role: &str, image: BufferId, state: &mut GraphicsState) -> Result {
    match role {
        "depth_stencil" => state.depth_stencil = Some(image),
        "resolve" => state.resolves.push(image),
        _ => {
            let () = cursor.expect("LOCATION")?;
            let location = cursor.count()?;
            state.colors.retain(|other| other.location != location);
            state.colors.push(ColorTarget {
                image,
                location,
                level: cursor.count_after("BASE_MIP_LEVEL")?.unwrap_or(0),
            });
        }
    }
    Ok(())
}

fn depth(cursor: &mut Cursor, depth: &mut Depth) -> Result {
    let after =
        |cursor: &mut Cursor, word| cursor.expect(word).and_then(|()| cursor.parse("a number"));
    while let Some(word) = cursor.next_in_block()? {
        match word {
            "TEST" => depth.test = cursor.switch()?,
            "WRITE" => depth.write = cursor.switch()?,
            "CLAMP" => depth.clamp = cursor.switch()?,
            "COMPARE_OP" => depth.compare_op = cursor.parse("a comparison")?,
            // Amber takes the bounds, but has no word that turns their test on.
            "BOUNDS" => _ = [after(cursor, "min")?, after(cursor, "max")?],
            "BIAS" => {
                let constant = after(cursor, "constant")?;
                let clamp = after(cursor, "clamp")?;
                depth.bias = Some(DepthBias {
                    constant,
                    clamp,
                    slope: after(cursor, "slope")?,
                    ..DepthBias::default()
                })
            }
            _ => return Err(cursor.expected("an option of the depth test")),
        }
    }
    Ok(())
}

fn stencil(cursor: &mut Cursor, faces: &mut [Stencil; 2]) -> Result {
    let faces = match cursor.next() {
        "front" => &mut faces[..1],
        "back" => &mut faces[1..],
        "front_and_back" => faces,
        _ => return Err(cursor.expected("`front`, `back` or `front_and_back`")),
    };
    let mut face = faces[0];
    while let Some(word) = cursor.next_in_block()? {
        match word {
            "TEST" => face.test = cursor.switch()?,
            "FAIL_OP" => face.fail_op = cursor.parse("a stencil operation")?,
            "PASS_OP" => face.pass_op = cursor.parse("a stencil operation")?,
            "DEPTH_FAIL_OP" => face.depth_fail_op = cursor.parse("a stencil operation")?,
            "COMPARE_OP" => face.compare_op = cursor.parse("a comparison")?,
            "COMPARE_MASK" => face.compare_mask = cursor.count()?,
            "WRITE_MASK" => face.write_mask = cursor.count()?,
            "REFERENCE" => face.reference = cursor.count()?,
            _ => return Err(cursor.expected("an option of the stencil test")),
        }
    }
    faces.fill(face);
    Ok(())
}

fn blend(cursor: &mut Cursor) -> Result<[Blend; 2]> {
    let mut both = [Blend::default(); 2];
    while let Some(word) = cursor.next_in_block()? {
        let blend = &mut both[usize::from(word.contains("ALPHA"))];
        match word {
            "SRC_COLOR_FACTOR" | "SRC_ALPHA_FACTOR" => {
                blend.source = cursor.parse("a blend factor")?
            }
            "DST_COLOR_FACTOR" | "DST_ALPHA_FACTOR" => {
                blend.destination = cursor.parse("a blend factor")?
            }
            "COLOR_OP" | "ALPHA_OP" => blend.op = cursor.parse("a blend operation")?,
            _ => return Err(cursor.expected("an option of blending")),
        }
    }
    Ok(both)
}
