//! AmberScript: statements, shaders and samplers.

use std::path::Path;

use glisten_base::{HashMap, Span, decode};
use glisten_caps::Stage;
use glisten_device::image::Sampler;

use super::Result;
use super::buffer::Struct;
use super::cursor::Cursor;
use crate::rays::StructureId;
use crate::script::*;

pub(super) fn parse(text: &str, folder: &Path) -> Result<Script> {
    let (script, shaders, buffers, pipelines, samplers, structs) = Default::default();
    let mut parser = Parser {
        cursor: Cursor::new(text),
        folder,
        script,
        shaders,
        buffers,
        pipelines,
        samplers,
        structs,
        structures: Default::default(),
    };
    while parser.cursor.find_word() {
        parser.statement()?;
        parser.cursor.end_statement()?;
    }
    Ok(parser.script)
}

/// A binary shader that is written out byte by byte.
pub(super) fn hexadecimal(cursor: &Cursor, text: &str) -> Result<Code> {
    let byte = |word: &str| u8::from_str_radix(word.trim_start_matches("0x"), 16).ok();
    let bytes = text.split_whitespace().map(byte).collect::<Option<_>>();
    bytes
        .map(Code::Binary)
        .ok_or_else(|| cursor.error("the shader must be hexadecimal bytes"))
}

/// The things of one kind that a script has named.
pub(super) struct Names<'a, T>(HashMap<&'a str, T>);

impl<T> Default for Names<'_, T> {
    fn default() -> Self {
        Names(HashMap::default())
    }
}

impl<'a, T> Names<'a, T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.get(name)
    }

    pub fn read_new(&self, cursor: &mut Cursor<'a>) -> Result<&'a str> {
        cursor.read("a new name", |name| {
            Some(name).filter(|name| !name.is_empty() && self.get(name).is_none())
        })
    }

    pub fn read(&self, cursor: &mut Cursor<'a>, what: &str) -> Result<T>
    where
        T: Copy,
    {
        cursor.read(&format!("the name of {what}"), |name| {
            self.get(name).copied()
        })
    }

    pub fn add(&mut self, name: &'a str, thing: T) {
        self.0.insert(name, thing);
    }
}

pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    folder: &'a Path,
    pub script: Script,
    pub shaders: Names<'a, ShaderId>,
    pub buffers: Names<'a, BufferId>,
    pub pipelines: Names<'a, PipelineId>,
    pub samplers: Names<'a, Sampler>,
    pub structs: Names<'a, Struct>,
    /// Those of the bottom level, and those of the top.
    pub structures: [Names<'a, StructureId>; 2],
}

impl<'a> Parser<'a> {
    fn statement(&mut self) -> Result {
        match self.cursor.next() {
            // What a shader needs is taken from the shader itself.
            "DEVICE_FEATURE" | "DEVICE_EXTENSION" | "DEVICE_PROPERTY" | "INSTANCE_EXTENSION" => {
                _ = self.cursor.word("a name")?
            }
            "SET" => {
                _ = (
                    self.cursor.expect("ENGINE_DATA")?,
                    self.cursor.word("a name")?,
                    self.cursor.word("a value")?,
                )
            }
            "VIRTUAL_FILE" => {
                let name = self.cursor.word("a file name")?.trim_matches('"');
                let span = self.text_block()?;
                self.script
                    .virtual_files
                    .push((name.into(), self.cursor.text(span).into()));
            }
            "SHADER" => self.shader()?,
            "SAMPLER" => self.sampler()?,
            "STRUCT" => self.structure()?,
            "BUFFER" | "IMAGE" => self.buffer()?,
            "PIPELINE" => self.pipeline()?,
            "DERIVE_PIPELINE" => self.derived_pipeline()?,
            "ACCELERATION_STRUCTURE" => self.acceleration_structure()?,
            word => {
                let command = self.command(word, 0)?;
                self.script.commands.push(command);
            }
        }
        Ok(())
    }

    pub fn read_buffer(&mut self) -> Result<BufferId> {
        self.buffers.read(&mut self.cursor, "a buffer")
    }

    pub fn read_file(&mut self) -> Result<(String, Vec<u8>)> {
        let path = self
            .folder
            .join(self.cursor.word("a file name")?.trim_matches('"'));
        let name = path.display().to_string();
        let bytes = std::fs::read(&path)
            .map_err(|error| self.cursor.error(format!("cannot read {name}: {error}")))?;
        Ok((name, bytes))
    }

    /// The lines up to `END`.
    pub fn text_block(&mut self) -> Result<Span> {
        self.cursor.end_statement()?;
        let text = self
            .cursor
            .raw_lines(|line| Cursor::new(line).next() == "END");
        self.cursor.expect("END").map(|()| text)
    }

    fn shader(&mut self) -> Result {
        let start = self.cursor.span;
        let stage = match self.cursor.next() {
            "tessellation_control" => Stage::TessControl,
            "tessellation_evaluation" => Stage::TessEvaluation,
            "ray_generation" => Stage::Raygen,
            "multi" => return Err(self.cursor.unsupported("a shader of type `multi`")),
            word => *Stage::ALL
                .iter()
                .find(|stage| stage.name() == word)
                .ok_or_else(|| self.cursor.expected("a stage"))?,
        };
        let name = self.shaders.read_new(&mut self.cursor)?;
        let language = self.cursor.next();
        match language {
            "GLSL" | "HLSL" | "SLANG" | "SPIRV-ASM" | "SPIRV-HEX" | "SPIRV-BIN" | "PASSTHROUGH" => {
            }
            "OPENCL-C" => return Err(self.cursor.unsupported(language)),
            _ => return Err(self.cursor.expected("a shader language")),
        }
        let target = self
            .cursor
            .eat("TARGET_ENV")
            .then(|| self.cursor.parse("a target environment"))
            .transpose()?;
        let span = start.to(self.cursor.span);
        let code = match language {
            "GLSL" => Code::Glsl(self.shader_text()?),
            "HLSL" => Code::Hlsl(self.shader_text()?),
            "SLANG" => Code::Slang(self.shader_text()?),
            "SPIRV-ASM" => Code::Assembly(self.shader_text()?),
            "SPIRV-BIN" => Code::Binary(
                self.cursor
                    .expect("FILE")
                    .and_then(|()| self.read_file())?
                    .1,
            ),
            "SPIRV-HEX" => {
                let text = self.shader_text()?;
                let text = match &text {
                    Text::Inline(span) => self.cursor.text(*span),
                    Text::File { text, .. } => text,
                };
                hexadecimal(&self.cursor, text)?
            }
            _ => Code::Passthrough,
        };
        self.shaders.add(
            name,
            self.script.shaders.push(Shader {
                stage,
                code,
                target,
                span,
            }),
        );
        Ok(())
    }

    fn shader_text(&mut self) -> Result<Text> {
        if self.cursor.eat("FILE") {
            return self.read_file().map(|(name, bytes)| Text::File {
                name,
                text: decode(&bytes),
            });
        }
        if !self.cursor.eat("VIRTUAL_FILE") {
            return self.text_block().map(Text::Inline);
        }
        let find = |name: &str| {
            self.script
                .virtual_files
                .iter()
                .find(|file| file.0 == name.trim_matches('"'))
                .cloned()
        };
        self.cursor
            .read("the name of a virtual file", find)
            .map(|(name, text)| Text::File { name, text })
    }

    fn sampler(&mut self) -> Result {
        let cursor = &mut self.cursor;
        let mut sampler = Sampler {
            max_lod: 1.0,
            ..Sampler::default()
        };
        let name = self.samplers.read_new(cursor)?;
        while cursor.has_more() {
            match cursor.next() {
                "MAG_FILTER" => sampler.mag_filter = cursor.parse("a filter")?,
                "MIN_FILTER" => sampler.min_filter = cursor.parse("a filter")?,
                "ADDRESS_MODE_U" => sampler.address_modes[0] = cursor.parse("an address mode")?,
                "ADDRESS_MODE_V" => sampler.address_modes[1] = cursor.parse("an address mode")?,
                "ADDRESS_MODE_W" => sampler.address_modes[2] = cursor.parse("an address mode")?,
                "BORDER_COLOR" => sampler.border_color = cursor.parse("a border colour")?,
                "MIN_LOD" => sampler.min_lod = cursor.parse("a number")?,
                "MAX_LOD" => sampler.max_lod = cursor.parse("a number")?,
                "NORMALIZED_COORDS" => sampler.unnormalized = false,
                "UNNORMALIZED_COORDS" => {
                    sampler.unnormalized = true;
                    sampler.min_lod = 0.0;
                    sampler.max_lod = 0.0;
                }
                // The instruction says whether to compare.
                "COMPARE" => _ = cursor.switch()?,
                "COMPARE_OP" => sampler.compare_op = cursor.parse("a comparison")?,
                _ => return Err(cursor.expected("an option of a sampler")),
            }
        }
        self.samplers.add(name, sampler);
        Ok(())
    }
}
