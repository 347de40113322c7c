//! What the package asks for. `web/package/src/types.ts` documents the fields.

use std::collections::BTreeMap;

use glisten::{Error, Language, Slots};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::files;
use crate::response::{self, Failure};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    Compile(Source, Options),
    Translate(Source, Target, Options),
    Check(Source, String, Options),
    Reflect(Source, Options),
    CompilePipeline(Vec<Source>, Options),
    TranslatePipeline(Vec<Source>, Target, Options),
    CheckPipeline(Vec<Source>, String, Options),
    ReflectPipeline(Vec<Source>, Options),
    IsWebgl(Source, Options),
    Disassemble((Vec<u32>,)),
}

pub fn answer(request: &[u8]) -> Result<Value, Failure> {
    // By way of a value, so that a message names no line and column of JSON that the caller never saw.
    let request: Value = serde_json::from_slice(request)?;
    Ok(match serde_json::from_value(request)? {
        Request::Compile(source, options) => {
            response::output(glisten::compile(&source.read()?, &options.read()?)?)
        }
        Request::Translate(source, target, options) => {
            let text = glisten::translate(&source.read()?, target.language(), &options.read()?);
            response::output(text?)
        }
        Request::Check(source, profile, options) => response::diagnostics(&glisten::check(
            &source.read()?,
            &profile,
            &options.read()?,
        )?),
        Request::Reflect(source, options) => {
            serde_json::from_str(&glisten::reflect(&source.read()?, &options.read()?)?.json)?
        }
        Request::CompilePipeline(stages, options) => {
            response::output(glisten::compile_pipeline(&read(stages)?, &options.read()?)?)
        }
        Request::TranslatePipeline(stages, target, options) => {
            let texts =
                glisten::translate_pipeline(&read(stages)?, target.language(), &options.read()?);
            response::output(texts?)
        }
        Request::CheckPipeline(stages, profile, options) => {
            let warnings = glisten::check_pipeline(&read(stages)?, &profile, &options.read()?);
            response::diagnostics(&warnings?)
        }
        Request::ReflectPipeline(stages, options) => serde_json::from_str(
            &glisten::reflect_pipeline(&read(stages)?, &options.read()?)?.json,
        )?,
        Request::IsWebgl(source, options) => {
            json!(glisten::is_webgl(&source.read()?, &options.read()?)?)
        }
        Request::Disassemble((words,)) => json!(glisten::disassemble(&words)?),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Target {
    Glsl,
    Hlsl,
    Msl,
    Wgsl,
}

impl Target {
    fn language(self) -> Language {
        match self {
            Target::Glsl => Language::Glsl,
            Target::Hlsl => Language::Hlsl,
            Target::Msl => Language::Msl,
            Target::Wgsl => Language::Wgsl,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a name and code")]
struct Source {
    name: String,
    code: Code,
    stage: Option<String>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`code` must be a string, a Uint8Array or a Uint32Array"
)]
enum Code {
    Text(String),
    Bytes(Vec<u8>),
}

impl Source {
    fn read(self) -> Result<glisten::Source, Error> {
        let source = match &self.code {
            Code::Text(text) => glisten::Source::new(&self.name, text),
            Code::Bytes(bytes) => glisten::Source::from_bytes(&self.name, bytes),
        };
        Ok(match self.stage {
            Some(stage) => source.with_stage(stage.parse()?),
            None => source,
        })
    }
}

fn read(stages: Vec<Source>) -> Result<Vec<glisten::Source>, Error> {
    stages.into_iter().map(Source::read).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    defines: BTreeMap<String, String>,
    files: BTreeMap<String, String>,
    include_folders: Vec<String>,
    environment: Option<String>,
    profile: Option<String>,
    strict_profile: bool,
    entry_point: Option<String>,
    optimize: bool,
    debug: bool,
    auto_numbering: bool,
    webgl: bool,
    slots: Option<Value>,
    patch_size: Option<u32>,
    auto_nonuniform: bool,
    lints: bool,
    warnings_are_errors: bool,
}

impl Options {
    fn read(self) -> Result<glisten::Options, Error> {
        let mut options = glisten::Options::default();
        options.defines = self.defines.into_iter().collect();
        options.resolver = Some(files::resolver(self.files, self.include_folders));
        options.environment = self.environment.map(|name| name.parse()).transpose()?;
        options.profile = self.profile;
        options.strict_profile = self.strict_profile;
        options.entry_point = self.entry_point;
        options.optimize = self.optimize;
        options.debug = self.debug;
        options.auto_numbering = self.auto_numbering;
        options.webgl = self.webgl;
        if let Some(map) = self.slots {
            options.slots = Slots::from_json(&map.to_string())?;
        }
        options.patch_size = self.patch_size;
        options.auto_nonuniform = self.auto_nonuniform;
        options.lints = self.lints;
        options.warnings_are_errors = self.warnings_are_errors;
        Ok(options)
    }
}
