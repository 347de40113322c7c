//! The paths through source: glisten writes a program in a language, and reads that back.

use glisten_caps::Atom;
use glisten_hlsl::Packing;

use crate::paths::{Reference, compile, read};
use crate::program::Specialized;

impl Reference<'_> {
    /// For every other seed, the program is optimized first.
    fn translated(&self, language: Atom) -> Result<String, String> {
        let optimize = self.program.seed.is_multiple_of(2);
        compile(optimize, |compilation, options| {
            options.language = Some(language);
            let module = read(compilation, "program.comp", &self.program.source, options)?;
            compilation.ir_to_source(module, options)
        })
    }

    /// The SPIR-V of the GLSL that glisten writes for the program.
    pub(crate) fn through_glsl(&self) -> Result<Vec<u32>, String> {
        let text = self.translated(Atom::glsl)?;
        compile(false, |compilation, options| {
            let module = read(compilation, "program.comp", &text, options)?;
            compilation.ir_to_spirv(module, options)
        })
    }

    /// The program in HLSL, with its constants set.
    pub fn hlsl(&self) -> Result<String, String> {
        let constants: String = self.program.specialization.iter().map(define).collect();
        Ok(constants + &self.translated(Atom::hlsl)?)
    }

    /// That HLSL as SPIR-V. The ending of the file's `name` says whether it is read as HLSL or as Slang.
    pub(crate) fn through_hlsl(&self, name: &str) -> Result<Vec<u32>, String> {
        let text = self.hlsl()?;
        compile(false, |compilation, options| {
            options.hlsl.has_16_bit_types = true;
            options.hlsl.packing = Packing::Direct3d;
            let module = read(compilation, name, &text, options)?;
            compilation.ir_to_spirv(module, options)
        })
    }
}

fn define(constant: &Specialized) -> String {
    let value = match constant.scalar.float(constant.bits) {
        Some(float) => format!("{float:?}"),
        None => format!("{}ull", constant.bits),
    };
    format!("#define SPEC_CONSTANT_{} ({value})\n", constant.id)
}
