//! What the targets share: the way from a module to each output, with the checks along it.

pub mod words;

use glisten_base::{Diagnostic, Sources};
use glisten_caps::{Atom, Client};
use glisten_compiler::{Compilation, DebugInfo, Options};
use glisten_glsl::{Include, IncludeKind, Includer};
use glisten_ir::Module;

/// Turns bits of an input into options, so that the fuzzer explores those too.
pub fn options(bits: u8) -> Options {
    let mut options = Options {
        optimize: bits & 1 != 0,
        ..Options::default()
    };
    options.glsl.client = Some(match bits >> 1 & 3 {
        0 => Client::Vulkan { minor: 3 },
        1 => Client::Vulkan { minor: 0 },
        2 => Client::Vulkan { minor: 1 },
        _ => Client::OpenGl,
    });
    (
        options.glsl.numbering.auto_bindings,
        options.glsl.numbering.auto_locations,
    ) = (true, true);
    match bits >> 3 & 7 {
        0 => {}
        1 => options.debug = true,
        2 => options.debug_info = Some(DebugInfo::WithText),
        3 => (options.lints, options.auto_non_uniform) = (options.lints.on_by_default(), true),
        language => {
            options.language =
                Some([Atom::glsl, Atom::hlsl, Atom::metal, Atom::wgsl][language as usize - 4]);
        }
    }
    options
}

/// Checks a module and writes it as `options` say. What is written as SPIR-V must disassemble.
pub fn write(compilation: &mut Compilation, module: Module, options: &Options) {
    assert_eq!(glisten_ir::validate(&module), Vec::<String>::new());
    _ = glisten_compiler::reflect(&module, options.spirv_version(), &options.slots);
    if options.language.is_some() {
        compilation.ir_to_source(module, options);
    } else if let Some(words) = compilation.ir_to_spirv(module, options) {
        glisten_spirv::disassemble(&words).expect("our own module is well formed");
    }
}

/// Looks up the places of diagnostics, as whatever shows them does.
pub fn locate(sources: &Sources, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        for span in diagnostic
            .all_notes(sources)
            .map(|note| note.span)
            .chain([diagnostic.span])
        {
            std::hint::black_box((sources.locate(span), sources.text(span)));
        }
    }
}

/// Gives each included file its own name as its text, with `;` for line ends.
pub struct Names;

impl Includer for Names {
    fn include(&self, name: &str, _: IncludeKind, _: &str) -> Result<Include, String> {
        Ok(Include {
            name: name.into(),
            identity: name.into(),
            text: name.replace(';', "\n").into(),
        })
    }
}
