//! The passes that leave only what a language has. Each says what holds after it.

mod arguments;
mod ballots;
mod barriers;
mod built_in_blocks;
mod clip_space;
mod composites;
mod conditionals;
mod constants;
mod descriptor_arrays;
mod draw_conventions;
mod endless_loops;
mod exits;
mod formulas;
mod handles;
mod inlining;
mod interface;
mod late_errors;
mod memory;
mod non_uniform;
mod normalize;
mod old_glsl;
mod open_arrays;
mod plain_types;
mod precision;
mod promises;
mod samplers;
mod signs;
mod slot_limits;
mod spell;
mod subpass_inputs;
mod swizzled_stores;
mod tables;
mod tidy;
mod variables;

use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::Module;

use crate::edit::remove_dead_code;
use crate::shader::Shader;
use crate::support::{Legal, Support};
use crate::{Options, Slots};

const PASSES: &[fn(&mut Shader) -> Legal] = &[
    // These see the module much as the front end left it, so the IR's own passes and analyses still apply.
    promises::check_promises,
    normalize::normalize,
    non_uniform::mark_indices,
    inlining::inline_where_needed,
    ballots::bound_ballots,
    barriers::prove_uniformity,
    // Constants, resources and memory get the language's forms.
    constants::declare_constants,
    open_arrays::store_by_loops,
    built_in_blocks::split_built_in_blocks,
    draw_conventions::bridge_conventions,
    subpass_inputs::fetch_subpass_inputs,
    handles::find_usage,
    samplers::split_or_combine,
    descriptor_arrays::split_arrays,
    plain_types::strip_layouts,
    memory::lay_out_memory,
    // So do calls, exits and the entry point.
    tidy::tidy,
    arguments::simplify_arguments,
    endless_loops::bound_endless_loops,
    exits::legalize_exits,
    clip_space::convert_depth,
    interface::build_interface,
    slot_limits::check_slots,
    // What is left becomes expressions and statements.
    tables::hoist_tables,
    swizzled_stores::merge_stores,
    precision::pin_precision,
    old_glsl::check_versions,
    late_errors::defer_to_run_time,
    spell::spell,
    conditionals::fold_conditionals,
    variables::demote_parameters,
];

pub fn legalize(mut module: Module, options: &Options) -> Legal<Shader> {
    let slots = Slots::assign(&module, options.language, &options.profile);
    let mut entry = module.entry_points.swap_remove(options.entry);
    entry.interface.retain(|&id| {
        matches!(
            module.globals[id].class,
            StorageClass::Input | StorageClass::Output
        )
    });
    let support = Support::new(options.language, entry.stage, options.profile);
    module.entry_points = vec![entry];
    for func in module.functions.values_mut() {
        func.decorations.remove(Decoration::LinkageAttributes);
    }
    let mut shader = Shader {
        module,
        natives: Default::default(),
        support,
        slots,
        depth: options.depth,
        source_api: options.source_api,
        usage: Default::default(),
        constants: Vec::new(),
        lengths: Default::default(),
        derived: Vec::new(),
        definitions: None,
        temporaries: Default::default(),
        guarded: Default::default(),
        out_params: Default::default(),
    };
    for pass in PASSES {
        pass(&mut shader)?;
        remove_dead_code(&mut shader.module);
    }
    Ok(shader)
}
