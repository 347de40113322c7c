//! The way through HLSL: glisten writes a program in it, and reads that back.

use glisten_caps::Atom;
use glisten_hlsl::Packing;

use crate::paths::{Reference, compile, read};
use crate::program::Specialized;

impl Reference<'_> {
    /// The program in HLSL, with its constants set. For every other seed it is optimized first.
    pub fn hlsl(&self) -> Result<String, String> {
        let optimize = self.program.seed.is_multiple_of(2);
        let text = compile(optimize, |compilation, options| {
            options.language = Some(Atom::hlsl);
            let module = read(compilation, "program.comp", &self.program.source, options)?;
            compilation.ir_to_source(module, options)
        })?;
        let constants: String = self.program.specialization.iter().map(define).collect();
        Ok(constants + &text)
    }

    /// That HLSL as SPIR-V. The ending of the file's `name` says whether it is read as HLSL or as Slang.
    pub(crate) fn read_back(&self, name: &str) -> Result<Vec<u32>, String> {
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
