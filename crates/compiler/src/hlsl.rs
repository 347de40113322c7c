//! From HLSL or Slang to IR.

use glisten_base::{Code, FileId, Span, limits};
use glisten_caps::{Atom, Profile, Stage};
use glisten_glsl::Includer;
use glisten_grammar::{Decoration, StorageClass};
use glisten_hlsl::{self as hlsl, Session, Shift};
use glisten_index::Index;
use glisten_ir::{Module, ResourceClass, TypeKind};
use glisten_targets::uses::{Ask, Detail, scan};

use crate::stage::several_entries;
use crate::target::{first_stage, spirv_version};
use crate::{Compilation, Input, Options};

impl Input {
    /// Whether HLSL's front end reads it, as it does Slang.
    pub fn is_hlsl(&self, options: &Options) -> bool {
        options.reads_as_hlsl(&self.name)
    }

    pub fn is_slang(&self, options: &Options) -> bool {
        options.hlsl.slang.is_some() || (!options.reads_hlsl && self.name.ends_with(".slang"))
    }
}

impl Options {
    pub fn reads_as_hlsl(&self, name: &str) -> bool {
        self.reads_hlsl
            || self.hlsl.slang.is_some()
            || name.ends_with(".hlsl")
            || name.ends_with(".slang")
    }

    /// The front end's options for a unit, with Slang's defaults if its name alone says that it is Slang.
    pub(crate) fn for_unit(&self, unit: &Input) -> hlsl::Options {
        let mut own = self.hlsl.clone();
        own.entry = own
            .entry
            .or(self.glsl.entry_function.clone())
            .or(self.entry_name.clone());
        if unit.is_slang(self) {
            let slang = own.slang.get_or_insert_default();
            slang.renames_entry = true;
            slang.entries.extend(
                own.entry
                    .clone()
                    .map(|name| hlsl::EntryRequest { name, stage: None }),
            );
        }
        own
    }

    /// The same for one stage, with the options that HLSL shares with GLSL.
    pub(crate) fn for_stage(&self, unit: &Input, stage: Stage) -> hlsl::Options {
        let mut own = hlsl::Options {
            stage: Some(stage),
            entry_name: self.entry_name.clone(),
            finds_entry: true,
            keeps_resources: true,
            keeps_varyings: true,
            debug: self.is_debugging(),
            marks: self.marks,
            ..self.for_unit(unit)
        };
        own.bindings
            .moved
            .retain(|moved| moved.stage.is_none_or(|only| only == stage));
        own.bindings.default_space = self.glsl.numbering.default_set(stage);
        for shift in &self.glsl.numbering.shifts {
            let class = match shift.class {
                ResourceClass::UniformBuffer => 'b',
                ResourceClass::Sampler => 's',
                ResourceClass::Texture => 't',
                ResourceClass::Uav => 'u',
                _ => continue,
            };
            if shift.stage.is_none_or(|only| only == stage) {
                own.bindings.shifts.push(Shift {
                    class,
                    space: shift.set,
                    amount: shift.amount,
                });
            }
        }
        own
    }
}

impl Compilation {
    pub(crate) fn in_hlsl_session<T>(
        &mut self,
        unit: &Input,
        own: &hlsl::Options,
        options: &Options,
        includer: &dyn Includer,
        index: Option<&mut Index>,
        step: impl FnOnce(&mut Session, FileId) -> Option<T>,
    ) -> Option<T> {
        let file = self
            .sources
            .add(unit.name.clone(), unit.text.clone(), Span::NONE);
        let file = self
            .report(file.ok_or_else(|| Code::TooLarge.error(Span::NONE, limits::SOURCE_BYTES)))?;
        let known = self.diagnostics.len();
        let Compilation {
            sources,
            diagnostics,
            ..
        } = self;
        let mut session = Session {
            options: own,
            macros: &options.glsl.macros,
            includer,
            runner: &options.runner,
            sources,
            diagnostics,
            index,
        };
        let result = step(&mut session, file);
        // Bodies are checked in the order in which they are called.
        diagnostics[known..]
            .sort_by_cached_key(|diagnostic| sources.reading_order(diagnostic.span));
        result
    }

    pub fn preprocess_hlsl(
        &mut self,
        unit: &Input,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<String> {
        let text = self.in_hlsl_session(
            unit,
            &options.for_unit(unit),
            options,
            includer,
            None,
            |session, file| Some(hlsl::list(session, file)),
        )?;
        self.unless_failed(text)
    }

    /// The module for any target, under HLSL's own options alone.
    pub fn read_hlsl(
        &mut self,
        unit: &Input,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Module> {
        self.in_hlsl_session(unit, &options.hlsl, options, includer, None, hlsl::compile)
    }

    /// The same for one stage, under the options that HLSL shares with GLSL too.
    pub(crate) fn lower_hlsl(
        &mut self,
        units: &[Input],
        stage: Stage,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Module> {
        let [unit] = units else {
            return self.report(Err(Code::Unsupported.refusal(
                Span::NONE,
                "HLSL and Slang cannot be linked with other units; use `#include` or `import`",
            )));
        };
        let own = options.for_stage(unit, stage);
        let module = self.in_hlsl_session(unit, &own, options, includer, None, hlsl::compile)?;
        if module.entry_points.len() > 1 {
            let entries = module.entry_points.iter();
            let names = entries.map(|entry| &module.names[entry.name]);
            return self.report(Err(several_entries(names)));
        }
        Some(module)
    }

    /// DXC and slangc keep the older spelling of storage buffers for one version longer than glslang, and never give it
    /// to a shader record. Programs that reflect on their modules may know only that.
    pub fn spell_buffers_as_dxc(&mut self, module: &mut Module, options: &Options) -> Option<()> {
        let raised = module.header.profile.and_then(spirv_version);
        if raised.unwrap_or(options.spirv_version()) == 3 {
            self.report(glisten_spirv::legalize(
                module,
                glisten_spirv::Forms {
                    version: 2,
                    discard_terminates: true,
                },
            ))?;
        }
        for id in module.globals.ids() {
            if let (StorageClass::ShaderRecordBufferKHR, TypeKind::Struct(block)) = (
                module.globals[id].class,
                module.types.kind(module.global_type(id)),
            ) {
                let decorations = &mut module.types.structs[block].decorations;
                decorations.remove(Decoration::BufferBlock);
                decorations.add(Decoration::Block, &[]);
            }
        }
        Some(())
    }

    /// Reports the first use of each extension that is not allowed, as `-fspv-extension` asks.
    pub fn forbid_extensions(
        &mut self,
        module: &Module,
        options: &Options,
        is_allowed: impl Fn(&str) -> bool,
    ) -> Option<()> {
        let stage = first_stage(module);
        let mut seen = Vec::new();
        scan(
            module,
            &module.roots().collect::<Vec<_>>(),
            Detail::Spirv,
            |ask, site| {
                let mut check = |need| {
                    if seen.contains(&need) {
                        return;
                    }
                    seen.push(need);
                    let mut profile = Profile::spirv(options.spirv_version());
                    // What no profile can meet is reported when the module is written.
                    _ = profile.raise(&[need], stage, &[&module.header.preferred]);
                    for extension in profile.named.iter().filter_map(Atom::as_extension) {
                        if !is_allowed(extension.name()) {
                            let message = format!(
                                "this needs {}, which no `-fspv-extension` allows",
                                extension.name()
                            );
                            let span = site
                                .global
                                .map_or(site.span, |global| module.globals[global].span);
                            self.diagnostics.push(Code::Capability.error(span, message));
                        }
                    }
                };
                match ask {
                    Ask::Feature(feature) => {
                        glisten_targets::spirv::needs(feature, stage, &mut check)
                    }
                    Ask::Spirv(need) => check(need),
                }
            },
        );
        self.unless_failed(())
    }
}
