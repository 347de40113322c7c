//! VkScript: sections in square brackets, of which `[test]` holds the commands.

use glisten_base::HashMap;
use glisten_caps::Stage;
use glisten_device::state::Rate;
use glisten_ir::layout::Packing;
use glisten_ir::{Scalar, Shape};

use super::Result;
use super::buffer::{self, encode, size_of};
use super::cursor::Cursor;
use super::vkscript_state::Settings;
use crate::format::{Datum, Element, Format};
use crate::script::*;
use crate::state::*;

const STAGES: [(&str, Stage); 6] = [
    ("compute", Stage::Compute),
    ("vertex", Stage::Vertex),
    ("fragment", Stage::Fragment),
    ("geometry", Stage::Geometry),
    ("tessellation control", Stage::TessControl),
    ("tessellation evaluation", Stage::TessEvaluation),
];

pub(super) fn parse(text: &str) -> Result<Script> {
    let mut script = Script::default();
    let format = Format::of_texel("B8G8R8A8_UNORM").unwrap_or_default();
    let framebuffer = script.buffers.push(new_buffer("framebuffer", format));
    let colors = vec![ColorTarget {
        image: framebuffer,
        location: 0,
        level: 0,
    }];
    let (pipeline, bound, tolerances, settings, clearing) = Default::default();
    let state = GraphicsState {
        colors,
        ..GraphicsState::initial()
    };
    let mut parser = Parser {
        cursor: Cursor::new(text),
        script,
        framebuffer,
        pipeline,
        state,
        settings,
        clearing,
        bound,
        tolerances,
    };
    while parser.cursor.find_word() {
        parser.section()?;
    }
    for id in [framebuffer].into_iter().chain(parser.state.depth_stencil) {
        let image = &mut parser.script.buffers[id];
        let [width, height] = parser.state.framebuffer_size;
        image.extent = Some([width, height, 1]);
        image.bytes = vec![0; size_of(&parser.cursor, &image.format, &[width, height])?];
    }
    Ok(parser.script)
}

fn new_buffer(name: &str, format: Format) -> Buffer {
    Buffer {
        name: name.into(),
        format,
        samples: 1,
        mip_levels: 1,
        ..Buffer::default()
    }
}

/// A GLSL type, such as `uint8_t`, `dmat2x3` or `i64vec2`.
fn glsl_type(name: &str) -> Option<Shape> {
    let Some(at) = name.find("vec").or(name.find("mat")) else {
        let sized = if matches!(name, "int" | "uint") {
            format!("{name}32")
        } else {
            name.trim_end_matches("_t").into()
        };
        return Some(Shape::vector(buffer::scalar(&sized)?, 1));
    };
    let prefix = match &name[..at] {
        "" => "f32",
        "d" => "f64",
        "i" => "i32",
        "u" => "u32",
        sized => sized,
    };
    buffer::shape(
        *Scalar::ALL.iter().find(|scalar| scalar.name() == prefix)?,
        &name[at..],
    )
}

fn glsl_format(name: &str, packing: Packing) -> Option<Format> {
    glsl_type(name).map(|shape| Element::numeric(shape, packing, None).format(Some(shape)))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    script: Script,
    framebuffer: BufferId,
    /// The shaders and bindings so far. Each command that runs gets a copy.
    pipeline: Pipeline,
    state: GraphicsState,
    settings: Settings,
    /// The one pipeline that all commands about clearing name, so that they share its values.
    clearing: Option<PipelineId>,
    /// By set and binding.
    bound: HashMap<(u32, u32), BufferId>,
    tolerances: Vec<Tolerance>,
}

impl Parser<'_> {
    fn section(&mut self) -> Result {
        let start = self
            .cursor
            .read("`#!amber` or a section", |word| word.strip_prefix('['))?;
        let mut title = String::new();
        let span = self.cursor.span;
        title += start;
        while !title.ends_with(']') {
            title = format!("{title} {}", self.cursor.word("`]`")?);
        }
        self.cursor.span = span.to(self.cursor.span);
        let title = title.trim_end_matches(']');
        let line: fn(&mut Self) -> Result = match title {
            "test" => Self::command,
            "require" => Self::requirement,
            "indices" => Self::indices,
            "vertex data" => return self.vertex_data(),
            _ => return self.shader(title),
        };
        while self.in_section() {
            line(self)?;
            self.cursor.end_statement()?;
        }
        Ok(())
    }

    fn in_section(&mut self) -> bool {
        self.cursor.find_word() && !self.cursor.peek().starts_with('[')
    }

    fn shader(&mut self, title: &str) -> Result {
        let span = self.cursor.span;
        let text = self.cursor.raw_lines(|line| line.starts_with('['));
        let (name, language) = title.split_once(" shader").unwrap_or_default();
        let (stage, code) = match (STAGES.iter().find(|row| row.0 == name), language) {
            _ if title == "comment" => return Ok(()),
            (Some(&(_, stage)), "") => (stage, Code::Glsl(Text::Inline(text))),
            (Some(&(_, stage)), " spirv") => (stage, Code::Assembly(Text::Inline(text))),
            (Some(&(_, stage)), " passthrough") => (stage, Code::Passthrough),
            (Some(&(_, stage)), " spirv hex") => (
                stage,
                super::amber::hexadecimal(&self.cursor, self.cursor.text(text))?,
            ),
            _ => return Err(self.cursor.expected("a known section")),
        };
        let shader = self.script.shaders.push(Shader {
            stage,
            code,
            target: None,
            span,
        });
        self.pipeline.shaders.push(Attachment {
            shader,
            entry_point: "main".into(),
            specializations: Vec::new(),
        });
        Ok(())
    }

    fn requirement(&mut self) -> Result {
        match self.cursor.next() {
            "framebuffer" => {
                self.script.buffers[self.framebuffer].format =
                    self.cursor.read("a format", Format::of_texel)?
            }
            "depthstencil" => {
                let format = self.cursor.read("a format", Format::of_texel)?;
                self.state.depth_stencil =
                    Some(self.script.buffers.push(new_buffer("depthstencil", format)));
            }
            "fbsize" => self.state.framebuffer_size = self.cursor.array()?,
            "fence_timeout" => _ = self.cursor.count::<u32>()?,
            // A feature or an extension. What a shader needs is taken from the shader itself.
            _ => {}
        }
        Ok(())
    }

    fn indices(&mut self) -> Result {
        let format = glsl_format("uint", Packing::Std430).unwrap_or_default();
        let bytes = format.encode(self.cursor.values()?.into_iter());
        let id = *self
            .state
            .indices
            .get_or_insert_with(|| self.script.buffers.push(new_buffer("indices", format)));
        self.script.buffers[id].bytes.extend(bytes);
        Ok(())
    }

    fn vertex_data(&mut self) -> Result {
        let first = self.state.attributes.len();
        self.cursor.find_word();
        while self.cursor.has_more() {
            let (location, format) =
                self.cursor
                    .read("a location and a format, as in `0/R8G8_SNORM`", |word| {
                        let (location, name) = word.split_once('/')?;
                        let format = Format::of_texel(name)
                            .or_else(|| glsl_format(name.rsplit('/').next()?, Packing::Scalar));
                        location.parse().ok().zip(format)
                    })?;
            let buffer = self
                .script
                .buffers
                .push(new_buffer("vertex data", format.clone()));
            self.state.attributes.push(Attribute {
                buffer,
                location,
                stride: format.stride,
                format,
                offset: 0,
                rate: Rate::Vertex,
            });
        }
        while self.in_section() {
            for Attribute { buffer, format, .. } in &self.state.attributes[first..] {
                let values = format
                    .slots
                    .iter()
                    .map(|_| self.cursor.parse("a number"))
                    .collect::<Result<Vec<Datum>>>()?;
                self.script.buffers[*buffer]
                    .bytes
                    .extend(format.encode(values.into_iter()));
            }
            self.cursor.end_statement()?;
        }
        Ok(())
    }

    /// The pipeline as it is now, for dispatching or for drawing.
    fn snapshot(&mut self, graphics: Option<GraphicsState>) -> PipelineId {
        let mut pipeline = Pipeline {
            graphics,
            ..self.pipeline.clone()
        };
        let computes = pipeline.graphics.is_none();
        pipeline
            .shaders
            .retain(|each| (self.script.shaders[each.shader].stage == Stage::Compute) == computes);
        self.script.pipelines.push(pipeline)
    }

    fn graphics(&mut self) -> PipelineId {
        self.snapshot(Some(self.settings.applied_to(&self.state)))
    }

    fn clearing(&mut self) -> PipelineId {
        let id = self.clearing.unwrap_or_else(|| self.graphics());
        *self.clearing.insert(id)
    }

    fn command(&mut self) -> Result {
        let word = self.cursor.next();
        let start = self.cursor.span;
        let action = match word {
            "compute" if self.cursor.peek() != "entrypoint" => {
                Action::Dispatch(self.snapshot(None), self.cursor.array()?)
            }
            "ssbo" => {
                let buffer = self.bound_buffer()?;
                if !self.cursor.eat("subdata") {
                    let size = self.cursor.count()?;
                    return self.grow(buffer, size);
                }
                self.write(buffer, Packing::Std430)?
            }
            "uniform" if self.cursor.eat("ubo") => self
                .bound_buffer()
                .and_then(|buffer| self.write(buffer, Packing::Std140))?,
            "uniform" => {
                let new = || {
                    self.script
                        .buffers
                        .push(new_buffer("push constants", Format::default()))
                };
                let buffer = *self.pipeline.push_constants.get_or_insert_with(new);
                self.write(buffer, Packing::Std430)?
            }
            "probe" if self.cursor.eat("ssbo") => self.probe_buffer()?,
            "probe" => self.probe_pixels([1.0; 2])?,
            "relative" => self
                .cursor
                .expect("probe")
                .and_then(|()| self.probe_pixels(self.state.framebuffer_size.map(f64::from)))?,
            "clear" if self.cursor.eat("color") => {
                Action::SetClearColor(self.clearing(), self.cursor.array()?)
            }
            "clear" if self.cursor.eat("depth") => {
                Action::SetClearDepth(self.clearing(), self.cursor.parse("a number")?)
            }
            "clear" if self.cursor.eat("stencil") => {
                Action::SetClearStencil(self.clearing(), self.cursor.count()?)
            }
            "clear" => Action::Clear(self.clearing()),
            "draw" => Action::Draw(self.graphics(), self.draw()?),
            _ => return self.setting(word),
        };
        self.script.commands.push(Command {
            action,
            span: start.to(self.cursor.span),
        });
        Ok(())
    }

    fn setting(&mut self, word: &str) -> Result {
        let cursor = &mut self.cursor;
        match word {
            "tolerance" => self.tolerances = cursor.tolerances()?,
            "patch" => {
                cursor
                    .expect("parameter")
                    .and_then(|()| cursor.expect("vertices"))?;
                self.state.patch_size = cursor.count()?;
            }
            _ if self.settings.read(word, cursor, &mut self.state)? => {}
            _ => {
                let name = if word == "tessellation" {
                    format!("{word} {}", cursor.next())
                } else {
                    word.into()
                };
                let row = STAGES.iter().find(|row| row.0 == name);
                let &(_, stage) =
                    row.ok_or_else(|| cursor.unsupported(format_args!("the command `{name}`")))?;
                let () = cursor.expect("entrypoint")?;
                let entry_point = cursor.word("a name")?;
                let attached = self
                    .pipeline
                    .shaders
                    .iter_mut()
                    .filter(|each| self.script.shaders[each.shader].stage == stage);
                for each in attached {
                    each.entry_point = entry_point.into();
                }
            }
        }
        Ok(())
    }

    /// The buffer at `set:binding`, which is made on its first mention.
    fn bound_buffer(&mut self) -> Result<BufferId> {
        let (set, binding) = self.cursor.read("a binding, as in `0:1`", |word| {
            let (set, binding) = word.split_once(':').unwrap_or(("0", word));
            set.parse().ok().zip(binding.parse().ok())
        })?;
        Ok(*self.bound.entry((set, binding)).or_insert_with(|| {
            let buffer = self
                .script
                .buffers
                .push(new_buffer(&format!("{set}:{binding}"), Format::default()));
            let resource = Resource::Buffer {
                buffer,
                offset: 0,
                range: None,
            };
            self.pipeline.descriptors.push(Descriptor {
                slot: glisten_device::Slot { set, binding },
                resource,
            });
            buffer
        }))
    }

    /// A buffer has, from the start, the greatest size that any command gives it.
    fn grow(&mut self, id: BufferId, size: usize) -> Result {
        let Buffer { bytes, format, .. } = &mut self.script.buffers[id];
        bytes.resize(
            size_of(&self.cursor, format, &[size.try_into().unwrap_or(u32::MAX)])?.max(bytes.len()),
            0,
        );
        Ok(())
    }

    fn write(&mut self, buffer: BufferId, packing: Packing) -> Result<Action> {
        let format = self
            .cursor
            .read("a type", |name| glsl_format(name, packing))?;
        let offset = self.cursor.count::<usize>()?;
        let values = self.cursor.values()?;
        let (last, scalar) = format.slot(values.len() - 1);
        let mut bytes = encode(&self.cursor, &format, values)?;
        self.grow(buffer, offset + bytes.len())?;
        // What follows the last value may belong to another member.
        bytes.truncate(last + scalar.bytes() as usize);
        Ok(Action::Write {
            buffer,
            offset,
            bytes,
        })
    }

    fn probe_buffer(&mut self) -> Result<Action> {
        let format = self
            .cursor
            .read("a type", |name| glsl_format(name, Packing::Std430))?;
        let buffer = self.bound_buffer()?;
        let offset = self.cursor.count()?;
        let (relation, tolerances) = if self.cursor.eat("~=") {
            (Relation::Equal, self.tolerances.clone())
        } else {
            let relation = self.cursor.read("a comparison", |word| {
                Relation::from_words(["==", "!=", "<", "<=", ">", ">="], word)
            })?;
            (relation, Vec::new())
        };
        Ok(Action::Expect(
            buffer,
            Expectation::Values {
                offset,
                format,
                relation,
                tolerances,
                values: self.cursor.values()?,
            },
        ))
    }

    /// `scale` turns the probe's coordinates into pixels.
    fn probe_pixels(&mut self, scale: [f64; 2]) -> Result<Action> {
        let cursor = &mut self.cursor;
        let is_all = cursor.eat("all");
        let is_rectangle = cursor.eat("rect");
        let channels = cursor.read("`rgb` or `rgba`", |word| {
            matches!(word, "rgb" | "rgba").then_some(word.len())
        })?;
        let mut pair = || {
            cursor
                .array()
                .map(|pair: [f64; 2]| [0, 1].map(|axis| (pair[axis] * scale[axis]) as u32))
        };
        let (origin, size) = if is_all {
            ([0; 2], self.state.framebuffer_size)
        } else {
            (pair()?, if is_rectangle { pair()? } else { [1; 2] })
        };
        let color = (0..channels)
            .map(|_| cursor.parse("a number"))
            .collect::<Result<_>>()?;
        Ok(Action::Expect(
            self.framebuffer,
            Expectation::Pixels {
                origin,
                size,
                color,
                tolerances: self.tolerances.clone(),
            },
        ))
    }

    fn draw(&mut self) -> Result<Draw> {
        let cursor = &mut self.cursor;
        if cursor.eat("rect") {
            let mut is_patch = cursor.eat("patch");
            let in_pixels = cursor.eat("ortho");
            is_patch |= cursor.eat("patch");
            let half = self
                .state
                .framebuffer_size
                .map(|length| length as f32 / 2.0);
            let scaled = |pair: [f32; 2], shift| {
                if in_pixels {
                    pair
                } else {
                    [0, 1].map(|axis| (pair[axis] + shift) * half[axis])
                }
            };
            return Ok(Draw::Grid {
                corner: scaled(cursor.array()?, 1.0),
                size: scaled(cursor.array()?, 0.0),
                cells: [1; 2],
                is_patch,
            });
        }
        let () = cursor.expect("arrays")?;
        let indexed = cursor.eat("indexed");
        let instanced = cursor.eat("instanced");
        let topology = cursor.topology()?;
        let first = cursor.count()?;
        let count = Some(cursor.count()?);
        let instances = if instanced { cursor.count()? } else { 1 };
        Ok(Draw::Vertices {
            topology,
            indexed,
            first,
            count,
            first_instance: 0,
            instances,
        })
    }
}
