//! Several stages as one pipeline: what only a driver would otherwise find, and outputs that fit together.

mod numbering;
mod resources;
mod varyings;

use glisten_base::{Code, Diagnostic, Severity, Span};
use glisten_caps::{Stage, Vocabulary};
use glisten_emit::{SlotApi, Slots};
use glisten_ir::{EntryPoint, Module, passes};

use crate::fit::Goal;
use crate::{Compilation, Options};

/// Modules of one entry point each that have been held to one another, in the order of their stages.
#[derive(Clone)]
pub struct Pipeline {
    pub modules: Vec<Module>,
    /// For each, its position among the modules that were given.
    pub positions: Vec<usize>,
}

fn entry(module: &Module) -> &EntryPoint {
    &module.entry_points[0]
}

fn span_of(module: &Module) -> Span {
    module.functions[entry(module).function].span
}

impl Options {
    /// The options under which each stage of a pipeline is read. Only one of them hands positions on.
    pub fn for_stage_of_pipeline(&self) -> Options {
        Options {
            invert_y: false,
            ..self.clone()
        }
    }
}

impl Pipeline {
    /// The last stage before the rasterizer.
    fn last_with_positions(&self) -> Option<usize> {
        self.modules
            .iter()
            .rposition(|it| entry(it).stage < Stage::Fragment)
    }

    /// Puts results back into the order in which the modules were given.
    fn in_given_order<T>(positions: &[usize], results: Vec<T>) -> Vec<T> {
        let mut pairs: Vec<_> = positions.iter().zip(results).collect();
        pairs.sort_by_key(|pair| pair.0);
        pairs.into_iter().map(|pair| pair.1).collect()
    }
}

impl Compilation {
    /// Holds stages to one another. The modules' spans are all of this compilation's sources.
    pub fn pipeline(&mut self, modules: Vec<Module>, options: &Options) -> Option<Pipeline> {
        if modules.is_empty() || modules.iter().any(|it| it.entry_points.len() != 1) {
            let message = "a pipeline takes modules that have one entry point each";
            return self.report(Err(Code::Usage.refusal(Span::NONE, message)));
        }
        let mut numbered: Vec<_> = modules.into_iter().enumerate().collect();
        numbered.sort_by_key(|(_, module)| entry(module).stage);
        let (positions, mut modules): (Vec<_>, Vec<_>) = numbered.into_iter().unzip();
        self.report(check_stages(&modules))?;
        let mut found = resources::check(&modules);
        found.extend(numbering::shared_bindings(&modules, &self.sources));
        for index in 1..modules.len() {
            let [writer, reader] = modules
                .get_disjoint_mut([index - 1, index])
                .expect("the two differ");
            if entry(reader).stage <= Stage::Fragment {
                found.extend(numbering::crossed_semantics(writer, reader));
                found.extend(varyings::connect(writer, reader));
            }
        }
        // What is legal in Vulkan is mended in the output, so only a check speaks of it.
        if !options.lints.is_checking() {
            found.retain(|diagnostic| diagnostic.severity != Severity::Warning);
        }
        let is_whole = found.iter().all(|it| it.severity == Severity::Warning);
        self.diagnostics.extend(found);
        is_whole.then_some(Pipeline { modules, positions })
    }

    /// Does what the options ask of the pipeline as a whole.
    fn prepare(&mut self, pipeline: &mut Pipeline, options: &Options) -> Option<()> {
        if let Some(platform) = &options.platform
            && let Some(limits) = &platform.limits
        {
            let severity = if options.strict {
                Severity::Error
            } else {
                Severity::Warning
            };
            let excesses = resources::excesses(&pipeline.modules, limits, &platform.name, severity);
            self.diagnostics.extend(excesses);
        }
        if options.invert_y
            && let Some(last) = pipeline.last_with_positions()
        {
            let module = &mut pipeline.modules[last];
            options.runner.run("invert_y", module, passes::invert_y);
        }
        if options.optimize {
            // From the last stage back, since an output that goes may leave an input unread.
            for index in (1..pipeline.modules.len()).rev() {
                let [writer, reader] = pipeline
                    .modules
                    .get_disjoint_mut([index - 1, index])
                    .expect("the two differ");
                if entry(reader).stage <= Stage::Fragment {
                    passes::optimize(reader, &options.runner);
                    options.runner.run("drop_outputs", writer, |writer| {
                        varyings::drop_unread(writer, reader)
                    });
                }
            }
        }
        self.unless_failed(())
    }

    /// Gives modules for Vulkan the sets and bindings of the options' map.
    pub(crate) fn rebind(&mut self, modules: &mut [Module], options: &Options) -> Option<()> {
        if !options.slots.changes(SlotApi::Vulkan) {
            return Some(());
        }
        let all = Slots::assign(
            &modules.iter().collect::<Vec<_>>(),
            SlotApi::Vulkan,
            &options.slots,
        );
        let all = self.report(all.map_err(|refusal| crate::source::refused("Vulkan", &refusal)))?;
        for (module, slots) in modules.iter_mut().zip(all) {
            slots.rebind(module);
        }
        Some(())
    }

    /// In the order in which the modules were given.
    pub fn pipeline_to_spirv(
        &mut self,
        mut pipeline: Pipeline,
        options: &Options,
    ) -> Option<Vec<Vec<u32>>> {
        self.prepare(&mut pipeline, options)?;
        self.rebind(&mut pipeline.modules, options)?;
        let mut all = Vec::new();
        for module in pipeline.modules {
            all.push(self.write_spirv(module, options)?);
        }
        Some(Pipeline::in_given_order(&pipeline.positions, all))
    }

    /// In the order in which the modules were given.
    pub fn pipeline_to_source(
        &mut self,
        mut pipeline: Pipeline,
        options: &Options,
    ) -> Option<Vec<String>> {
        self.prepare(&mut pipeline, options)?;
        let last = pipeline.last_with_positions();
        let modules: Vec<Module> = pipeline
            .modules
            .into_iter()
            .map(|it| options.optimized(it))
            .collect();
        let mut each = Vec::new();
        for (index, module) in modules.iter().enumerate() {
            let mut own = options.for_emitting(module, 0)?;
            if last != Some(index) {
                own.depth = None;
            }
            each.push(own);
        }
        let goal = self.report(Goal::of(options, Vocabulary::BUILT_IN))?;
        let outputs = match glisten_emit::emit_pipeline(modules.clone(), &each) {
            Ok(outputs) => outputs,
            Err(refusal) => {
                let error = crate::source::refused(&goal.name, &refusal);
                let traced = modules
                    .iter()
                    .map(|it| crate::source::trace(it, 0, error.clone()));
                return self.report(Err(traced.max_by_key(|it| it.notes.len())?));
            }
        };
        let mut texts = Vec::new();
        for (module, output) in modules.iter().zip(outputs) {
            texts.push(goal.text_of(module, 0, output, &mut self.diagnostics));
        }
        self.unless_failed(Pipeline::in_given_order(&pipeline.positions, texts))
    }
}

/// Takes the modules in the order of their stages.
fn check_stages(modules: &[Module]) -> Result<(), Diagnostic> {
    let has = |stage: Stage| modules.iter().any(|module| entry(module).stage == stage);
    let family = |stage: Stage| match stage {
        Stage::Task | Stage::Mesh => Some(Stage::Mesh),
        Stage::Fragment => None,
        Stage::Compute => Some(Stage::Compute),
        _ if stage < Stage::Task => Some(Stage::Vertex),
        _ => Some(Stage::Raygen),
    };
    for pair in modules.windows(2) {
        let [first, second] = [entry(&pair[0]).stage, entry(&pair[1]).stage];
        let message = if first == second && first < Stage::Raygen {
            format!("a pipeline has only one {} stage", first.name())
        } else if second != Stage::Fragment && family(first) != family(second) {
            format!(
                "no pipeline has both a {} and a {} stage",
                first.name(),
                second.name()
            )
        } else {
            continue;
        };
        let error = Code::InterfaceMismatch.error(span_of(&pair[1]), message);
        return Err(error.note(span_of(&pair[0]), "the other stage"));
    }
    for module in modules {
        let needed = match entry(module).stage {
            Stage::TessControl => Stage::TessEvaluation,
            Stage::TessEvaluation => Stage::TessControl,
            Stage::Task => Stage::Mesh,
            _ => continue,
        };
        if !has(needed) {
            let own = entry(module).stage.name();
            let message = format!(
                "a pipeline with a {own} stage needs a {} stage too",
                needed.name()
            );
            return Err(Code::InterfaceMismatch.error(span_of(module), message));
        }
    }
    Ok(())
}
