//! From SPIR-V to IR, and from IR to SPIR-V.

use glisten_base::{Code, Span};
use glisten_caps::{Atom, Profile, Vocabulary};
use glisten_grammar::{Extension, StorageClass};
use glisten_ir::{Module, passes};
use glisten_spirv::{Forms, WriteOptions};

use crate::declared::declared_profile;
use crate::target::{first_stage, spirv_version};
use crate::{Compilation, Input, Options};

impl Compilation {
    /// [`Self::spirv_to_ir`] for the bytes of a file.
    pub fn spirv_file_to_ir(&mut self, bytes: &[u8], options: &Options) -> Option<Module> {
        self.report(glisten_spirv::words(bytes))
            .and_then(|words| self.spirv_to_ir(&words, options))
    }

    /// Reads a module, and checks it against the profile.
    pub fn spirv_to_ir(&mut self, words: &[u32], options: &Options) -> Option<Module> {
        let read = options.runner.time("read", || {
            glisten_spirv::read_to_run(words, &mut self.sources, options.marks)
        });
        let mut module = self.report(read)?;
        options.runner.inspect("read", &module);
        if !options.libraries.is_empty() {
            let forms = Forms {
                version: version_of(words),
                discard_terminates: true,
            };
            glisten_spirv::use_storage_buffers(&mut module);
            self.link_libraries(&mut module, options)?;
            self.report(glisten_spirv::legalize(&mut module, forms))?;
        }
        self.specialize(&mut module, options)?;
        self.shift_bindings(&mut module, options)?;
        self.lint(&mut module, &[], options);
        if options.invert_y {
            options
                .runner
                .run("invert_y", &mut module, passes::invert_y);
        }
        if !options.is_plain() {
            let goal = self.goal(options, Vocabulary::BUILT_IN)?;
            self.diagnostics
                .extend(goal.fit(&mut module, Some(version_of(words)), &self.sources));
        }
        self.unless_failed(module)
    }

    /// The same for a stage of a pipeline, which keeps its own version of SPIR-V.
    pub fn spirv_stage_to_ir(&mut self, words: &[u32], options: &Options) -> Option<Module> {
        let mut module = self.spirv_to_ir(words, options)?;
        let own = Profile::spirv(version_of(words)).atoms;
        module.header.profile.get_or_insert(own);
        Some(module)
    }

    fn shift_bindings(&mut self, module: &mut Module, options: &Options) -> Option<()> {
        let numbering = &options.glsl.numbering;
        if numbering.shifts.is_empty() {
            return Some(());
        }
        let stage = first_stage(module);
        let bound = module
            .globals
            .iter()
            .filter(|(_, global)| global.set_and_binding().is_some());
        let resources = bound
            .map(|(global, _)| passes::Resource {
                global,
                is_live: true,
            })
            .collect();
        self.report(options.runner.try_run("number_bindings", module, |module| {
            passes::number_bindings(module, resources, numbering, stage, options.client())
        }))
    }

    pub(crate) fn link_libraries(&mut self, module: &mut Module, options: &Options) -> Option<()> {
        if options.libraries.is_empty() {
            return Some(());
        }
        let mut libraries = Vec::new();
        for words in &options.libraries {
            if version_of(words) > options.spirv_version() {
                let message = format!(
                    "a library is SPIR-V 1.{} but the shader is 1.{}: compile both for one --target-env",
                    version_of(words),
                    options.spirv_version()
                );
                return self.report(Err(Code::Link.error(Span::NONE, message)));
            }
            let library = glisten_spirv::read_words(words, Some(&mut self.sources));
            let mut library = self.report(library)?;
            glisten_spirv::use_storage_buffers(&mut library);
            libraries.push(library);
        }
        let linked = options.runner.try_run("link", module, |module| {
            glisten_ir::link(module, &libraries)
        });
        self.report(linked)
    }

    pub fn assemble(&mut self, input: &Input, options: &Options) -> Option<Vec<u32>> {
        // The assembler's spans are those of a first file.
        self.sources
            .add(input.name.clone(), input.text.clone(), Span::NONE);
        self.report(glisten_spirv::assemble(
            &input.text,
            options.spirv_version(),
        ))
    }

    /// SPIR-V in its own version, after what the options ask to be done to it. If that is nothing, it is untouched.
    pub fn rewrite(&mut self, words: Vec<u32>, options: &Options) -> Option<Vec<u32>> {
        let is_changed = options.optimize
            || options.strip
            || options.strips_non_semantic
            || !options.specialization.is_idle()
            || options.invert_y
            || options.auto_non_uniform
            || !options.is_plain()
            || !options.libraries.is_empty()
            || options.slots.changes(crate::SlotApi::Vulkan)
            || !options.glsl.numbering.shifts.is_empty();
        if !is_changed {
            return Some(words);
        }
        let mut options = options.clone();
        options.spirv_version = Some(version_of(&words));
        if !options.strip {
            let own = glisten_spirv::Debugging::of(&words);
            options.debug |= own.has_lines;
            if !options.strips_non_semantic {
                options.debug_info = options.debug_info.or(own.info);
            }
        }
        let mut module = self.spirv_to_ir(&words, &options)?;
        for global in module.globals.values_mut() {
            global.kept |=
                global.set_and_binding().is_some() || global.class == StorageClass::PushConstant;
        }
        self.ir_to_spirv(module, &options)
    }

    pub fn ir_to_spirv(&mut self, mut module: Module, options: &Options) -> Option<Vec<u32>> {
        self.rebind(std::slice::from_mut(&mut module), options)?;
        self.write_spirv(module, options)
    }

    pub(crate) fn write_spirv(
        &mut self,
        mut module: Module,
        options: &Options,
    ) -> Option<Vec<u32>> {
        if options.strips_non_semantic {
            options.runner.run(
                "strip_non_semantic",
                &mut module,
                passes::strip_non_semantic,
            );
        }
        if options.optimize {
            passes::optimize(&mut module, &options.runner);
            if options.drops_value_names && !options.is_debugging() {
                drop_value_names(&mut module);
            }
            if options.drops_unused_resources {
                release(&mut module, |global| global.set_and_binding().is_some());
            }
            if options.drops_unused_inputs {
                release(&mut module, |global| {
                    matches!(
                        global.class,
                        StorageClass::Input | StorageClass::PushConstant
                    )
                });
            }
        }
        let version = module
            .header
            .profile
            .and_then(spirv_version)
            .unwrap_or(options.spirv_version());
        if options.debug_info.is_some() && version < 6 {
            module
                .header
                .declared
                .insert(Atom::extension(Extension::SPV_KHR_non_semantic_info));
        }
        let profile = self.report(declared_profile(&module, version))?;
        let sources = options.is_debugging().then_some(&self.sources);
        let writing = WriteOptions {
            profile: &profile,
            names: !options.strip,
            debug_info: options.debug_info,
            sources,
        };
        let written = options
            .runner
            .time("write", || glisten_spirv::write(&module, &writing));
        self.report(written)
    }
}

/// Has some globals written only if code uses them.
fn release(module: &mut Module, is_chosen: fn(&glisten_ir::Global) -> bool) {
    for global in module.globals.values_mut() {
        global.kept &= !is_chosen(global);
    }
    for entry in &mut module.entry_points {
        entry
            .interface
            .retain(|&id| !is_chosen(&module.globals[id]));
    }
}

/// Variables and the parameters of functions keep theirs.
fn drop_value_names(module: &mut Module) {
    passes::for_each_function(module, |_, func| {
        for id in func.insts.ids() {
            if func.insts[id].op != glisten_ir::Op::Variable && !func.params().contains(&id) {
                func.insts[id].name = None;
            }
        }
    });
}

/// The minor version in a module's header.
pub fn version_of(words: &[u32]) -> u8 {
    words.get(1).map_or(0, |word| (word >> 8) as u8).min(6)
}
