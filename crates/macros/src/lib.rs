//! Compiles shaders to SPIR-V as a Rust program is built. The program itself links none of the compiler.
#![deny(missing_docs)]

use std::path::{Path, PathBuf};

use glisten::{Options, Source};
use proc_macro::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, LitStr, Token};

/// The SPIR-V of a GLSL, HLSL or Slang file, as a `&'static [u32]`.
///
/// Paths are relative to the Rust file, as for [`include_bytes!`]. The shader's errors and warnings are the
/// compiler's, with the shader's lines, and the crate is built again when the shader or an include changes.
///
/// ```
/// use glisten_macros::include_spirv;
///
/// const PLAIN: &[u32] = include_spirv!("../tests/shaders/tint.frag");
/// const SMALL: &[u32] = include_spirv!("../tests/shaders/tint.frag", optimize, define = "TINT=0.5");
/// assert!(SMALL.len() < PLAIN.len());
/// ```
///
/// | Option | Meaning |
/// | --- | --- |
/// | `define = "NAME"`, `define = "NAME=VALUE"` | A macro; may repeat |
/// | `include = "folder"` | Where includes are looked for; may repeat |
/// | `stage = "fragment"` | For a file whose ending names no stage |
/// | `entry_point = "name"` | For HLSL and Slang; by default `main` |
/// | `environment = "vulkan1.2"` | `vulkan1.0` (the default) to `vulkan1.4`, or `opengl` |
/// | `profile = "vulkan1.1+float64"` | Fails unless the shader runs there |
/// | `optimize`, `debug`, `auto_numbering`, `auto_nonuniform`, `lints`, `warnings_are_errors` | As in [`Options`] |
#[proc_macro]
pub fn include_spirv(input: TokenStream) -> TokenStream {
    expand.parse(input).unwrap_or_else(|error| {
        let errors = error.into_compile_error();
        quote!({ #errors; &[0u32] as &[u32] }).into()
    })
}

fn expand(input: ParseStream) -> syn::Result<TokenStream> {
    let name: LitStr = input.parse()?;
    let folder = folder_of(&name);
    let span = name.span();
    let path = folder.join(name.value());
    let mut options = Options::default();
    let mut source = Source::read(&path).map_err(|error| failure(&name, &error))?;
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        source = read_option(input, &folder, source, &mut options)?;
    }
    let compiled = glisten::compile(&source, &options).map_err(|error| failure(&name, &error))?;
    // Only its own macros tell the compiler of a dependency, and only a deprecation gives a warning.
    let files = [path]
        .into_iter()
        .chain(compiled.includes.iter().map(PathBuf::from));
    let files = files
        .filter_map(|path| std::path::absolute(path).ok())
        .map(|path| path.to_string_lossy().into_owned());
    let warnings = compiled.warnings.iter().map(ToString::to_string);
    let warnings = warnings.map(|note| quote_spanned!(span=> { #[deprecated(note = #note)] const SHADER_WARNING: () = (); SHADER_WARNING }));
    let words = compiled.code;
    Ok(quote!({ #(const _: &[u8] = ::core::include_bytes!(#files);)* #(const _: () = #warnings;)* &[#(#words),*] as &'static [u32] }).into())
}

/// An editor may expand the macro without a file. The crate's sources are then the best guess.
fn folder_of(name: &LitStr) -> PathBuf {
    let beside = name
        .span()
        .unwrap()
        .local_file()
        .and_then(|file| Some(file.parent()?.to_owned()));
    beside.unwrap_or_else(|| {
        Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("src")
    })
}

fn read_option(
    input: ParseStream,
    folder: &Path,
    source: Source,
    options: &mut Options,
) -> syn::Result<Source> {
    let key: Ident = input.parse()?;
    let text = || {
        input
            .parse::<Token![=]>()
            .and_then(|_| input.parse::<LitStr>())
    };
    fn parsed<T: std::str::FromStr<Err = glisten::Error>>(text: LitStr) -> syn::Result<T> {
        text.value().parse().map_err(|error| failure(&text, &error))
    }
    match &*key.to_string() {
        "define" => {
            let definition = text()?.value();
            let (name, value) = definition.split_once('=').unwrap_or((&definition, ""));
            options.defines.push((name.into(), value.into()));
        }
        "include" => options.include_folders.push(folder.join(text()?.value())),
        "stage" => return Ok(source.with_stage(parsed(text()?)?)),
        "environment" => options.environment = Some(parsed(text()?)?),
        "profile" => {
            let profile = text()?.value();
            let profile = if profile.contains(".json") {
                folder.join(profile).to_string_lossy().into()
            } else {
                profile
            };
            options.profile = Some(profile);
            options.strict_profile = true;
        }
        "entry_point" => options.entry_point = Some(text()?.value()),
        "optimize" => options.optimize = true,
        "debug" => options.debug = true,
        "auto_numbering" => options.auto_numbering = true,
        "auto_nonuniform" => options.auto_nonuniform = true,
        "lints" => options.lints = true,
        "warnings_are_errors" => options.warnings_are_errors = true,
        other => {
            return Err(Error::new(
                key.span(),
                format!("`include_spirv!` has no option `{other}`"),
            ));
        }
    }
    Ok(source)
}

/// One compiler error for each of glisten's.
fn failure(at: &LitStr, error: &glisten::Error) -> Error {
    let errors = error
        .diagnostics
        .iter()
        .filter(|each| each.severity == glisten::Severity::Error);
    let mut errors =
        errors.map(|each| Error::new(at.span(), each.to_string().replacen("error: ", "", 1)));
    let mut first = errors
        .next()
        .unwrap_or_else(|| Error::new(at.span(), error));
    first.extend(errors);
    first
}
