//! The passes that leave only what a language has. Each says what holds after it.

mod api_limits;
mod arguments;
mod atomic_order;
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
mod heaps;
mod hull;
mod inlining;
pub mod interface;
mod late_errors;
mod memory;
mod mesh_counts;
mod mesh_outputs;
mod non_uniform;
mod normalize;
mod old_glsl;
mod open_arrays;
mod payloads;
mod plain_types;
mod precision;
mod promises;
mod references;
mod samplers;
mod shared_blocks;
mod signs;
mod spell;
mod subpass_inputs;
mod swizzled_stores;
mod tables;
mod tidy;
mod variables;
pub mod verbatim;

use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::Module;

use crate::edit::remove_dead_code;
use crate::pipeline::Neighbours;
use crate::shader::Shader;
use crate::support::{Legal, Support};
use crate::{Options, SlotApi, Slots};

type Pass = (&'static str, fn(&mut Shader) -> Legal);

/// These leave valid IR, so its own passes and analyses still apply.
const EARLY_PASSES: &[Pass] = &[
    ("check_promises", promises::check_promises),
    ("view_heaps", heaps::view_heaps),
    ("check_verbatim", verbatim::check_verbatim),
    ("normalize", normalize::normalize),
    ("fence_atomics", atomic_order::fence_atomics),
    ("check_locations", api_limits::check_locations),
    (
        "split_built_in_blocks",
        built_in_blocks::split_built_in_blocks,
    ),
    ("bridge_conventions", draw_conventions::bridge_conventions),
    ("split_hull", hull::split_hull),
    ("mark_indices", non_uniform::mark_indices),
    ("inline_where_needed", inlining::inline_where_needed),
    ("hoist_mesh_counts", mesh_counts::hoist_mesh_counts),
    ("gather_mesh_outputs", mesh_outputs::gather_mesh_outputs),
    ("check_workgroup", api_limits::check_workgroup),
    ("bound_ballots", ballots::bound_ballots),
    ("prove_uniformity", barriers::prove_uniformity),
];

/// These break the IR's rules for types and operands where the language's differ.
const LATE_PASSES: &[Pass] = &[
    // Constants, resources and memory get the language's forms.
    ("pass_payloads", payloads::pass_payloads),
    ("index_by_address", references::index_by_address),
    ("declare_constants", constants::declare_constants),
    ("store_by_loops", open_arrays::store_by_loops),
    ("fetch_subpass_inputs", subpass_inputs::fetch_subpass_inputs),
    ("find_usage", handles::find_usage),
    ("split_or_combine", samplers::split_or_combine),
    ("split_arrays", descriptor_arrays::split_arrays),
    ("mark_shared_blocks", shared_blocks::mark_shared_blocks),
    ("strip_layouts", plain_types::strip_layouts),
    ("lay_out_memory", memory::lay_out_memory),
    // So do calls, exits and the entry point.
    ("tidy", tidy::tidy),
    ("simplify_arguments", arguments::simplify_arguments),
    ("bound_endless_loops", endless_loops::bound_endless_loops),
    ("legalize_exits", exits::legalize_exits),
    ("convert_depth", clip_space::convert_depth),
    ("build_interface", interface::build_interface),
    ("check_slots", api_limits::check_slots),
    // What is left becomes expressions and statements.
    ("hoist_tables", tables::hoist_tables),
    ("merge_stores", swizzled_stores::merge_stores),
    ("pin_precision", precision::pin_precision),
    ("check_versions", old_glsl::check_versions),
    ("defer_to_run_time", late_errors::defer_to_run_time),
    ("spell", spell::spell),
    ("fold_conditionals", conditionals::fold_conditionals),
    ("demote_parameters", variables::demote_parameters),
];

pub fn legalize(
    mut module: Module,
    slots: Slots,
    neighbours: Neighbours,
    options: &Options,
) -> Legal<Shader> {
    if slots.api == SlotApi::Vulkan && options.slots.changes(slots.api) {
        slots.rebind(&mut module);
    }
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
        neighbours,
        slot_map: options.slots.clone(),
        patch_size: options.patch_size,
        patch_function: None,
        signatures: Default::default(),
        subscripts: Default::default(),
        usage: Default::default(),
        constants: Vec::new(),
        lengths: Default::default(),
        derived: Vec::new(),
        definitions: None,
        temporaries: Default::default(),
        guarded: Default::default(),
        out_params: Default::default(),
        intrinsics: Vec::new(),
        shared_blocks: Default::default(),
    };
    let runner = &options.runner;
    for &(name, pass) in EARLY_PASSES {
        runner.time(name, || run(pass, &mut shader))?;
        runner.inspect(name, &shader.module);
    }
    for &(name, pass) in LATE_PASSES {
        runner.time(name, || run(pass, &mut shader))?;
        runner.inspect_flow(name, &shader.module);
    }
    Ok(shader)
}

fn run(pass: fn(&mut Shader) -> Legal, shader: &mut Shader) -> Legal {
    pass(shader)?;
    remove_dead_code(&mut shader.module);
    Ok(())
}
