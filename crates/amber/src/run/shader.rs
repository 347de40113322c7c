//! Turns a script's shader into IR.

use std::sync::Arc;

use glisten_base::{Diagnostic, Sources, Span};
use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input};
use glisten_glsl::{Include, IncludeKind, Includer};
use glisten_ir::Module;

use super::locate;
use crate::script::*;

const PASSTHROUGH: &str = "#version 450
layout(location = 0) in vec4 position;
void main() { gl_Position = position; }
";

pub(super) fn compile(
    compilation: &mut Compilation,
    script: &Script,
    attachment: &Attachment,
    options: &super::Options,
) -> Option<Module> {
    let marks = options.executor.observer.is_some();
    let mut module = translate(compilation, script, attachment, options.target, marks)?;
    options.executor.adopt(&mut module, &compilation.sources);
    Some(module)
}

fn translate(
    compilation: &mut Compilation,
    script: &Script,
    attachment: &Attachment,
    default: Target,
    marks: bool,
) -> Option<Module> {
    let shader = &script.shaders[attachment.shader];
    // As in Amber, the stages of ray tracing get the first version that has them.
    let least = match shader.stage {
        Stage::Raygen
        | Stage::Intersection
        | Stage::AnyHit
        | Stage::ClosestHit
        | Stage::Miss
        | Stage::Callable => 4,
        _ => 0,
    };
    let default = if default.spirv < least {
        Target {
            vulkan: default.vulkan.max(1),
            spirv: least,
        }
    } else {
        default
    };
    let Target { vulkan, spirv } = shader.target.unwrap_or(default);
    let input = match &shader.code {
        Code::Glsl(text) | Code::Hlsl(text) | Code::Slang(text) | Code::Assembly(text) => {
            input(&compilation.sources, text)
        }
        Code::Passthrough => Input {
            name: "<passthrough>".into(),
            text: PASSTHROUGH.into(),
        },
        Code::Binary(bytes) => {
            return read(compilation, glisten_spirv::words(bytes), shader.span, marks);
        }
    };
    let file = compilation.sources.files.next_id();
    let module = if let Code::Assembly(_) = shader.code {
        let base = compilation
            .sources
            .add(input.name, input.text.clone(), Span::NONE)
            .map(|id| compilation.sources.files[id].start - 1);
        let moved = |span: Span| {
            base.map_or(Span::NONE, |base| Span {
                start: span.start + base,
                end: span.end + base,
            })
        };
        let words = glisten_spirv::assemble(&input.text, spirv).map_err(|error| Diagnostic {
            span: moved(error.span),
            ..error
        });
        read(compilation, words, shader.span, marks)
    } else {
        let mut options = glisten_compiler::Options::default();
        (options.glsl.client, options.spirv_version) =
            (Some(Client::Vulkan { minor: vulkan }), Some(spirv));
        options.reads_hlsl = matches!(shader.code, Code::Hlsl(_));
        options.hlsl.slang = matches!(shader.code, Code::Slang(_)).then(Default::default);
        options.marks = marks;
        options.entry_name = Some(attachment.entry_point.clone());
        compilation.source_to_ir(&[input], shader.stage, &options, &VirtualFiles(script))
    };
    // Lines of an inline shader are numbered as in the script.
    let sources = &mut compilation.sources;
    if let Code::Glsl(Text::Inline(span))
    | Code::Hlsl(Text::Inline(span))
    | Code::Slang(Text::Inline(span))
    | Code::Assembly(Text::Inline(span)) = shader.code
        && file < sources.files.next_id()
        && !sources.files[file].text.contains("#line")
        && let Some(line) = sources.locate(span).map(|place| place.line)
    {
        sources.renumber(file, sources.files[file].start, line, None);
    }
    module
}

fn input(sources: &Sources, text: &Text) -> Input {
    match text {
        Text::Inline(span) => Input {
            name: sources.locate(*span).map_or("", |place| place.name).into(),
            text: sources.text(*span).into(),
        },
        Text::File { name, text } => Input {
            name: name.as_str().into(),
            text: text.clone(),
        },
    }
}

fn read(
    compilation: &mut Compilation,
    words: Result<Vec<u32>, Diagnostic>,
    span: Span,
    marks: bool,
) -> Option<Module> {
    let module =
        words.and_then(|words| glisten_spirv::read_to_run(&words, &mut compilation.sources, marks));
    compilation.report(module.map_err(|error| locate(error, span)))
}

/// The script's own files, then those on disk.
struct VirtualFiles<'a>(&'a Script);

impl Includer for VirtualFiles<'_> {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        let beside = from
            .rsplit_once('/')
            .map(|(folder, _)| format!("{folder}/{name}"));
        let find = |name: &str| self.0.virtual_files.iter().find(|file| file.0 == name);
        let Some((name, text)) = beside.as_deref().and_then(find).or_else(|| find(name)) else {
            return FileIncluder::default().include(name, kind, from);
        };
        let name: Arc<str> = name.as_str().into();
        Ok(Include {
            identity: name.clone(),
            name,
            text: text.clone(),
        })
    }
}
