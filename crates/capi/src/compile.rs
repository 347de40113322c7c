//! The compiler handle and its four compiles. Each `no_mangle` is sound because nothing else in a program has
//! these names.

use std::ffi::{c_char, c_int};

use glisten_base::{Code, Span};
use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input};
use glisten_glsl::Includer;

use crate::foreign::{self, Includes};
use crate::names::{self, Kind};
use crate::options::Options;
use crate::result::{CompilationResult, Status};
use crate::stack::on_deep_stack;

/// There is nothing to set up, so the handle has no state.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compiler_initialize() -> Box<u8> {
    Box::new(0)
}

#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compiler_release(_: Option<Box<u8>>) {}

#[derive(Clone, Copy, PartialEq)]
enum Product {
    Binary,
    Assembly,
    Preprocessed,
}

macro_rules! compiles {
    ($($name:ident $product:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            _: Option<&u8>,
            source: *const c_char,
            size: usize,
            kind: c_int,
            file_name: *const c_char,
            entry_point: *const c_char,
            options: Option<&Options>,
        ) -> Box<CompilationResult> {
            // SAFETY: the caller gives the source with its size, and names that end in a zero.
            let (text, name, entry) = unsafe { (foreign::text(source, size), foreign::name(file_name), foreign::name(entry_point)) };
            let input = Input { name: name.unwrap_or_default(), text };
            guarded(&input, options, |compilation, options, includer| {
                let mut options = std::borrow::Cow::Borrowed(options);
                if input.is_hlsl(&options.inner) {
                    options.to_mut().inner.hlsl.entry = entry.as_deref().map(String::from);
                }
                compile(compilation, &input, names::kind(kind), &options, includer, Product::$product)
            })
        }
    )*};
}

compiles! {
    shaderc_compile_into_spv Binary;
    shaderc_compile_into_spv_assembly Assembly;
    shaderc_compile_into_preprocessed_text Preprocessed;
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_assemble_into_spv(
    _: Option<&u8>,
    source: *const c_char,
    size: usize,
    options: Option<&Options>,
) -> Box<CompilationResult> {
    let input = Input {
        name: "assembly".into(),
        // SAFETY: the caller gives the source with its size.
        text: unsafe { foreign::text(source, size) },
    };
    guarded(&input, options, |compilation, options, _| {
        compilation
            .assemble(&input, &options.inner)
            .map(|words| bytes(&words))
            .ok_or(Status::InvalidAssembly)
    })
}

/// Runs `work` on a deep stack, and lets no panic out. Its includer calls the options' callbacks.
pub(crate) fn guarded(
    input: &Input,
    options: Option<&Options>,
    work: impl FnOnce(&mut Compilation, &Options, &dyn Includer) -> Result<Vec<u8>, Status>,
) -> Box<CompilationResult> {
    let run = |includer: &dyn Includer| {
        let mut compilation = Compilation::default();
        let mut options = options.cloned().unwrap_or_default();
        options
            .inner
            .strip_if_optimizing(options.preserves_bindings);
        compilation.diagnostics.extend(
            options
                .faults
                .iter()
                .flatten()
                .map(|fault| Code::Usage.error(Span::NONE, fault)),
        );
        let output = if compilation.diagnostics.is_empty() {
            work(&mut compilation, &options, includer)
        } else {
            Err(Status::ConfigurationError)
        };
        options.warnings.apply(&mut compilation.diagnostics);
        CompilationResult::new(output, &input.name, &compilation)
    };
    let includes = Includes::new(options.and_then(|options| options.callbacks));
    let ran = on_deep_stack(&includes, run);
    Box::new(ran.unwrap_or_else(|problem| {
        let diagnostics = vec![Code::Internal.error(Span::NONE, problem)];
        CompilationResult::new(
            Err(Status::InternalError),
            &input.name,
            &Compilation {
                diagnostics,
                ..Compilation::default()
            },
        )
    }))
}

fn compile(
    compilation: &mut Compilation,
    input: &Input,
    kind: Kind,
    options: &Options,
    includer: &dyn Includer,
    product: Product,
) -> Result<Vec<u8>, Status> {
    let inner = &options.inner;
    let stage = match kind {
        Kind::Forced(stage) => Some(stage),
        Kind::Default(default) => glisten_compiler::named_stage(input, inner, includer).or(default),
    };
    if product == Product::Preprocessed {
        let listing =
            compilation.preprocess(input, stage.unwrap_or(Stage::Vertex), inner, includer);
        return listing
            .map(|listing| listing.text.into_bytes())
            .ok_or(Status::CompilationError);
    }
    let unknown = || {
        Code::Usage.error(
            Span::NONE,
            "the stage is unknown: give a shader kind, or use #pragma shader_stage",
        )
    };
    let stage = compilation
        .report(stage.ok_or_else(unknown))
        .ok_or(Status::InvalidStage)?;
    let module = compilation.source_to_ir(std::slice::from_ref(input), stage, inner, includer);
    let words = module
        .and_then(|module| compilation.ir_to_spirv(module, inner))
        .ok_or(Status::CompilationError)?;
    if let Some(bound) = options.max_id_bound.filter(|&bound| words[3] > bound) {
        compilation.diagnostics.push(Code::TooLarge.error(
            Span::NONE,
            format!("the module needs ids past the bound of {bound}"),
        ));
    }
    match product {
        Product::Assembly => compilation
            .report(glisten_spirv::disassemble(&words))
            .map(String::into_bytes)
            .ok_or(Status::InternalError),
        _ => Ok(bytes(&words)),
    }
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}
