//! Takes one input of `glisten compile` to its product.

use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input, NoStage, Options, with_real_names};
use glisten_glsl::Includer;
use glisten_ir::Module;

use super::flags::{Args, Product};
use crate::report::{Failure, Outcome};

/// One input, and the units that are linked with it.
pub struct Job<'a> {
    pub args: &'a Args,
    pub options: &'a Options,
    pub units: Vec<Input>,
    /// Of the first unit, which may be SPIR-V.
    pub bytes: Vec<u8>,
    pub stage: Option<Stage>,
    pub includer: &'a dyn Includer,
}

impl Job<'_> {
    /// `None` if the shader is at fault.
    pub fn product(&self, compilation: &mut Compilation) -> Outcome<Option<Vec<u8>>> {
        let options = self.options;
        if self.args.product >= Product::Preprocessed {
            return Ok(self.listing(compilation));
        }
        let module = if self.is_spirv() {
            let Some(words) = self.words(compilation)? else {
                return Ok(None);
            };
            if options.source_language().is_none() {
                return self.encode(compilation.rewrite(words, options));
            }
            compilation.spirv_to_ir(&words, options)
        } else {
            self.source(compilation)?
        };
        let Some(module) = module else {
            return Ok(None);
        };
        if options.source_language().is_some() {
            Ok(compilation
                .ir_to_source(module, options)
                .map(String::into_bytes))
        } else {
            self.encode(compilation.ir_to_spirv(module, options))
        }
    }

    /// Whether the first unit is a module, as a binary or in assembly.
    pub fn is_spirv(&self) -> bool {
        glisten_spirv::is_spirv(&self.bytes) || self.units[0].name.ends_with(".spvasm")
    }

    /// That module. `None` if it is at fault.
    fn words(&self, compilation: &mut Compilation) -> Outcome<Option<Vec<u32>>> {
        let words = if glisten_spirv::is_spirv(&self.bytes) {
            compilation.report(glisten_spirv::words(&self.bytes))
        } else {
            compilation.assemble(&self.units[0], self.options)
        };
        if self.units.len() > 1 {
            return Err(Failure::other("--link joins only SPIR-V to SPIR-V"));
        }
        Ok(words)
    }

    fn source(&self, compilation: &mut Compilation) -> Outcome<Option<Module>> {
        let unit = &self.units[0];
        let stage = match self.stage {
            Some(stage) => Some(stage),
            None => {
                let found = compilation.only_stage(unit, self.options, self.includer);
                found_stage(found, unit, self.options)?
            }
        };
        let read =
            |stage| compilation.source_to_ir(&self.units, stage, self.options, self.includer);
        Ok(stage.and_then(read))
    }

    /// `None` if the shader is at fault.
    pub fn module(&self, compilation: &mut Compilation) -> Outcome<Option<Module>> {
        if !self.is_spirv() {
            return self.source(compilation);
        }
        let words = self.words(compilation)?;
        Ok(words.and_then(|words| compilation.spirv_stage_to_ir(&words, self.options)))
    }

    /// For a shader that has compiled, and so has nothing more to report.
    pub fn reflection(&self) -> Outcome<Option<String>> {
        let Some(module) = self.module(&mut Compilation::default())? else {
            return Ok(None);
        };
        let version = self.options.version_to_reflect([&module]);
        let reflection = glisten_compiler::reflect(&module, version, &self.options.slots);
        Ok(Some(
            reflection
                .map_err(|error| Failure::Other(error.message))?
                .to_json(),
        ))
    }

    fn listing(&self, compilation: &mut Compilation) -> Option<Vec<u8>> {
        let stage = self
            .stage
            .or(Stage::from_file_name(&self.units[0].name))
            .unwrap_or(Stage::Vertex);
        let mut text = String::new();
        for unit in &self.units {
            text += &compilation
                .preprocess(unit, stage, &self.args.options, self.includer)?
                .text;
        }
        Some(with_real_names(&text).into_owned())
    }

    fn encode(&self, words: Option<Vec<u32>>) -> Outcome<Option<Vec<u8>>> {
        let format = self.args.format();
        words.map(|words| format.encode(&words)).transpose()
    }
}

/// What a search for a unit's stage has found. `None` if the shader is at fault.
pub fn found_stage<T>(
    found: Result<T, NoStage>,
    unit: &Input,
    options: &Options,
) -> Outcome<Option<T>> {
    let advice = if unit.is_hlsl(options) {
        "use an ending such as .frag.hlsl, [shader] on the entry point, or -fshader-stage before the file"
    } else {
        "use an ending such as .frag, #pragma shader_stage, or -fshader-stage before the file"
    };
    match found {
        Ok(found) => Ok(Some(found)),
        Err(NoStage::Reported) => Ok(None),
        Err(NoStage::Unstated) => Err(Failure::other(format!(
            "'{}': the stage is unknown: {advice}",
            unit.name
        ))),
    }
}
