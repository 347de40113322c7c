//! The passes that leave only what a language has. Each says what holds after it.

mod arguments;
mod built_in_blocks;
mod clip_space;
mod composites;
mod conditionals;
mod constants;
mod descriptor_arrays;
mod exits;
mod formulas;
mod handles;
mod images;
mod inlining;
mod interface;
mod late_errors;
mod memory;
mod non_uniform;
mod normalize;
mod old_glsl;
mod plain_types;
mod precision;
mod samplers;
mod signs;
mod spell;
mod subpass_inputs;
mod swizzled_stores;
mod tables;
mod tidy;
mod variables;
mod varyings;
mod zero_fills;

use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::Module;

use crate::edit::remove_dead_code;
use crate::shader::Shader;
use crate::support::{Legal, Support};
use crate::{Options, Slots};

const PASSES: &[fn(&mut Shader) -> Legal] = &[
    normalize::normalize,
    non_uniform::mark_indices,
    inlining::inline_where_needed,
    constants::declare_constants,
    zero_fills::fill_by_loops,
    built_in_blocks::split_built_in_blocks,
    subpass_inputs::fetch_subpass_inputs,
    handles::find_usage,
    samplers::split_or_combine,
    descriptor_arrays::split_arrays,
    plain_types::strip_layouts,
    memory::lay_out_memory,
    tidy::tidy,
    arguments::simplify_arguments,
    exits::legalize_exits,
    clip_space::convert_depth,
    interface::build_interface,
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
    let &Options {
        language, profile, ..
    } = options;
    let mut entry = module.entry_points.swap_remove(options.entry);
    entry.interface.retain(|&id| {
        matches!(
            module.globals[id].class,
            StorageClass::Input | StorageClass::Output
        )
    });
    let support = Support {
        language,
        stage: entry.stage,
        atoms: profile,
        upgrades: Vec::new(),
    };
    module.entry_points = vec![entry];
    for func in module.functions.values_mut() {
        func.decorations.remove(Decoration::LinkageAttributes);
    }
    let mut shader = Shader {
        slots: Slots::assign(&module, language, &profile),
        module,
        support,
        depth: options.depth,
        usage: Default::default(),
        constants: Vec::new(),
        lengths: Default::default(),
        derived: Vec::new(), definitions: None, natives: Default::default(),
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
