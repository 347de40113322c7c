//! `shaderc_compile_options_*`. Each `no_mangle` is sound because nothing else in a program has these names.

use std::ffi::{c_char, c_int, c_uint, c_void};

use glisten_caps::Client;
use glisten_compiler::Warnings;
use glisten_glsl::{Shift, Version};

use crate::foreign::{self, Callbacks, Release, Resolve};
use crate::names::{self, Kind};

const PROFILES: [Option<&str>; 4] = [None, Some("core"), Some("compatibility"), Some("es")];

#[derive(Clone, Default)]
pub struct Options {
    pub inner: glisten_compiler::Options,
    pub warnings: Warnings,
    pub callbacks: Option<Callbacks>,
    pub max_id_bound: Option<u32>,
    pub preserves_bindings: bool,
    /// What is wrong with the target and the version. A setter cannot fail, so compiles do.
    pub faults: [Option<String>; 2],
}

#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_initialize() -> Box<Options> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_clone(options: Option<&Options>) -> Box<Options> {
    Box::new(options.cloned().unwrap_or_default())
}

#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_release(_: Option<Box<Options>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_options_add_macro_definition(
    options: Option<&mut Options>,
    name: *const c_char,
    name_length: usize,
    value: *const c_char,
    value_length: usize,
) {
    // SAFETY: the caller gives each string with its length.
    let (name, value) = unsafe {
        (
            foreign::text(name, name_length),
            foreign::text(value, value_length),
        )
    };
    if let Some(macros) = options.map(|options| &mut options.inner.glsl.macros) {
        macros.retain(|(other, _)| **other != *name);
        macros.push((name.to_string(), Some(value.to_string())));
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_options_set_hlsl_register_set_and_binding(
    options: Option<&mut Options>,
    register: *const c_char,
    set: *const c_char,
    binding: *const c_char,
) {
    // SAFETY: the caller's promise is passed on. A kind that is no stage stands for all.
    unsafe {
        shaderc_compile_options_set_hlsl_register_set_and_binding_for_stage(
            options, -1, register, set, binding,
        )
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_options_set_hlsl_register_set_and_binding_for_stage(
    options: Option<&mut Options>,
    kind: c_int,
    register: *const c_char,
    set: *const c_char,
    binding: *const c_char,
) {
    // SAFETY: the caller gives strings that end in a zero.
    let words =
        [register, set, binding].map(|word| unsafe { foreign::name(word) }.unwrap_or_default());
    let (Kind::Forced(stage) | Kind::Default(Some(stage))) = names::kind(kind) else {
        return move_register(options, None, &words);
    };
    move_register(options, Some(stage), &words);
}

fn move_register(
    options: Option<&mut Options>,
    stage: Option<glisten_caps::Stage>,
    words: &[std::sync::Arc<str>; 3],
) {
    if let Some(options) = options {
        options
            .inner
            .hlsl
            .bindings
            .moved
            .extend(glisten_hlsl::Moved::parse(
                stage,
                words.each_ref().map(|word| &**word),
            ));
    }
}

/// Each does nothing to options that are null.
macro_rules! setters {
    ($($name:ident($options:pat_param $(, $parameter:tt: $type:ty)*) => $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(options: Option<&mut Options> $(, $parameter: $type)*) {
            if let Some($options) = options {
                $body;
            }
        }
    )*};
}

setters! {
    shaderc_compile_options_set_source_language(o, language: c_int) =>
        o.inner.reads_hlsl = language != 0;
    shaderc_compile_options_set_generate_debug_info(o) => o.inner.debug = true;
    shaderc_compile_options_set_optimization_level(o, level: c_int) => o.inner.optimize = matches!(level, 1 | 2);
    shaderc_compile_options_set_forced_version_profile(o, number: c_int, profile: c_int) => o.force(number, profile);
    shaderc_compile_options_set_include_callbacks(o, resolve: Option<Resolve>, release: Option<Release>, user_data: *mut c_void) =>
        o.callbacks = resolve.map(|resolve| Callbacks { resolve, release, user_data });
    shaderc_compile_options_set_suppress_warnings(o) => o.warnings = Warnings::Hidden;
    shaderc_compile_options_set_warnings_as_errors(o) => o.warnings = o.warnings.max(Warnings::Fatal);
    shaderc_compile_options_set_target_env(o, target: c_int, version: u32) => o.aim_at(target, version);
    shaderc_compile_options_set_target_spirv(o, version: c_uint) =>
        o.inner.spirv_version = Some((version >> 8) as u8).filter(|&minor| version >> 16 == 1 && minor <= 6);
    shaderc_compile_options_set_limit(o, limit: c_int, value: c_int) =>
        names::limit(limit).and_then(|name| o.inner.glsl.resource_limits.apply(&format!("{name} {value}")).ok());
    shaderc_compile_options_set_auto_bind_uniforms(o, on: bool) => o.inner.glsl.numbering.auto_bindings = on;
    shaderc_compile_options_set_auto_map_locations(o, on: bool) => o.inner.glsl.numbering.auto_locations = on;
    shaderc_compile_options_set_auto_combined_image_sampler(o, on: bool) => o.inner.glsl.combine_samplers = on;
    shaderc_compile_options_set_hlsl_offsets(o, on: bool) => o.inner.glsl.hlsl_offsets = on;
    shaderc_compile_options_set_binding_base(o, class: c_int, base: u32) => o.shift(Kind::Default(None), class, base);
    shaderc_compile_options_set_binding_base_for_stage(o, kind: c_int, class: c_int, base: u32) => o.shift(names::kind(kind), class, base);
    shaderc_compile_options_set_max_id_bound(o, bound: u32) => o.max_id_bound = Some(bound);
    shaderc_compile_options_set_vulkan_rules_relaxed(o, on: bool) => o.inner.glsl.relaxed_vulkan = on.then(Default::default);
    shaderc_compile_options_set_invert_y(o, on: bool) => o.inner.invert_y = on;
    shaderc_compile_options_set_nan_clamp(o, on: bool) => o.inner.glsl.nan_clamp = on;

    shaderc_compile_options_set_preserve_bindings(o, on: bool) => o.preserves_bindings = on;

    // These are about HLSL.
    shaderc_compile_options_set_hlsl_io_mapping(_, _: bool) => {};
    shaderc_compile_options_set_hlsl_functionality1(o, on: bool) => o.inner.hlsl.reflects = on;
    shaderc_compile_options_set_hlsl_16bit_types(o, on: bool) => o.inner.hlsl.has_16_bit_types = on;
}

impl Options {
    fn force(&mut self, number: c_int, profile: c_int) {
        let profile = PROFILES.get(profile as usize).copied().flatten();
        let profile = if number == 100 { None } else { profile };
        let version = Version::new(number.try_into().unwrap_or(0), profile);
        self.faults[1] = version.clone().err();
        self.inner.glsl.forced_version = version.ok();
    }

    fn aim_at(&mut self, target: c_int, version: u32) {
        let client = match (target, version >> 12) {
            (0, 0) => Some(Client::Vulkan { minor: 0 }),
            (0, number @ 0x400..=0x404) => Some(Client::Vulkan {
                minor: number as u8,
            }),
            (1, _) => Some(Client::OpenGl),
            _ => None,
        };
        self.faults[0] = client
            .is_none()
            .then(|| "the target environment must be Vulkan 1.0 to 1.4, or OpenGL".into());
        self.inner.glsl.client = client;
    }

    fn shift(&mut self, kind: Kind, class: c_int, amount: u32) {
        let stage = if let Kind::Forced(stage) = kind {
            Some(stage)
        } else {
            None
        };
        self.inner
            .glsl
            .numbering
            .shifts
            .extend(names::class(class).map(|class| Shift {
                class,
                stage,
                set: None,
                amount,
            }));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn shaderc_get_spv_version(
    version: Option<&mut c_uint>,
    revision: Option<&mut c_uint>,
) {
    if let Some(version) = version {
        *version = 0x1_0600;
    }
    if let Some(revision) = revision {
        *revision = 1;
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_parse_version_profile(
    text: *const c_char,
    number: Option<&mut c_int>,
    profile: Option<&mut c_int>,
) -> bool {
    // SAFETY: the caller gives a string that ends in a zero.
    let text = unsafe { foreign::name(text) }.unwrap_or_default();
    let (digits, word) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let exists = |&number: &u16| {
        [None, Some("es")]
            .into_iter()
            .any(|profile| Version::new(number, profile).is_ok())
    };
    let parsed = digits
        .parse()
        .ok()
        .filter(exists)
        .zip(PROFILES.iter().position(|name| name.unwrap_or("") == word));
    if let (Some(parsed), Some(number), Some(profile)) = (parsed, number, profile) {
        *number = parsed.0.into();
        *profile = parsed.1 as c_int;
    }
    parsed.is_some()
}
