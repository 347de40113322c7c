//! Finds the tables of constants.
//!
//! After: a private global that is never written is marked `NonWritable`, which makes it a constant. In
//! HLSL, whose arrays and structs have no constructors, every such constant in code is one of those.

use glisten_base::{HashMap, HashSet};
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn hoist_tables(shader: &mut Shader) -> Legal {
    let is_hlsl = shader.language() == Language::Hlsl;
    let module = &mut shader.module;
    let mut written = HashSet::default();
    let mut tables = HashMap::default();
    for id in module.live_functions() {
        let mut hoisted = Vec::new();
        module.with_function(id, |module, func| {
            for inst in func
                .live_insts()
                .map(|id| &func.insts[id])
                .filter(|inst| !matches!(inst.op, Op::Load | Op::AccessChain))
            {
                written.extend(inst.values().map(|value| func.root_pointer(value)));
            }
            func.for_each_use(|value| {
                let is_table = |&id: &ConstId| {
                    let Const { ty, ref kind } = module.consts[id];
                    is_hlsl
                        && is_aggregate(module, ty)
                        && (matches!(kind, ConstKind::Composite(_) | ConstKind::SpecComposite(_))
                            || is_array(module, ty))
                };
                hoisted.extend(value.as_const().filter(is_table));
            });
        });
        hoisted.sort();
        hoisted.dedup();
        build(module, id, |b| {
            let mut loads = HashMap::default();
            for constant in hoisted {
                let table = *tables.entry(constant).or_insert_with(|| {
                    let table = add_global(
                        b.module,
                        "",
                        StorageClass::Private,
                        b.module.consts[constant].ty,
                    );
                    b.module.globals[table].initializer = Some(constant);
                    table
                });
                loads.insert(Value::Const(constant), b.load(Value::Global(table)));
            }
            insert_built(b, b.func.body(), 0);
            b.func
                .map_uses(|value| loads.get(&value).copied().unwrap_or(value));
        });
    }
    for id in module
        .globals
        .ids()
        .filter(|&id| !written.contains(&Value::Global(id)))
    {
        let global = &mut module.globals[id];
        if global.class == StorageClass::Private && global.initializer.is_some() {
            global.decorations.add(Decoration::NonWritable, &[]);
        }
    }
    Ok(())
}
