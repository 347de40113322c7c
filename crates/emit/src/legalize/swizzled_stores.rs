//! Joins the stores that SPIR-V makes of an assignment to a swizzle.
//!
//! After: in the languages that have such assignments, consecutive stores from one vector to the components of
//! another are one. Memory that invocations share is left alone, where the rest of a vector may be another's.

use glisten_grammar::StorageClass;
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::native::Role;
use crate::shader::Shader;
use crate::support::Legal;

/// `target[to] = source[from]`, where the target is a variable and indices.
struct Copy {
    store: InstId,
    target: (Value, Vec<Value>),
    to: u32,
    source: Value,
    from: u32,
}

pub fn merge_stores(shader: &mut Shader) -> Legal {
    if shader.language() == Language::Wgsl {
        return Ok(());
    }
    for id in shader.module.live_functions() {
        let runs = runs(&shader.module, &shader.module.functions[id]);
        let run_of: glisten_base::HashMap<InstId, &Vec<Copy>> = runs
            .iter()
            .flat_map(|run| run.iter().map(move |copy| (copy.store, run)))
            .collect();
        rewrite(&mut shader.module, id, |b, id| {
            let Some(&run) = run_of.get(&id) else {
                return Ok(Edit::Keep);
            };
            if let Some(last) = run.last().filter(|last| last.store == id) {
                let place = b.access(last.target.0, &last.target.1);
                let value = b.swizzle(last.source, run.iter().map(|copy| copy.from));
                let letters: String = run
                    .iter()
                    .map(|copy| char::from(b"xyzw"[copy.to as usize]))
                    .collect();
                let template = format!("$0.{letters} = $1");
                shader
                    .natives
                    .build(b, Role::Store, Type::VOID, &template, &[place, value]);
            }
            Ok(Edit::Remove)
        })?;
    }
    Ok(())
}

fn runs(module: &Module, func: &Function) -> Vec<Vec<Copy>> {
    let mut runs: Vec<Vec<Copy>> = Vec::new();
    for region in func.live_regions() {
        let mut is_open = false;
        for &node in &func.regions[region].nodes {
            let Node::Inst(id) = node else {
                is_open = false;
                continue;
            };
            let Some(copy) = as_copy(module, func, id) else {
                is_open &= matches!(func.insts[id].op, Op::AccessChain | Op::CompositeExtract)
                    && func.insts[id].name.is_none();
                continue;
            };
            let continues = |run: &&mut Vec<Copy>| {
                is_open
                    && run.iter().all(|other| {
                        (&other.target, other.source) == (&copy.target, copy.source)
                            && other.to != copy.to
                    })
            };
            match runs.last_mut().filter(continues) {
                Some(run) => run.push(copy),
                None => runs.push(vec![copy]),
            }
            is_open = true;
        }
    }
    runs.retain(|run| run.len() > 1);
    runs
}

fn as_copy(module: &Module, func: &Function, store: InstId) -> Option<Copy> {
    let inst = &func.insts[store];
    if inst.op != Op::Store {
        return None;
    }
    let extract = func.defined_by(inst.value(1), Op::CompositeExtract)?;
    let (variable, mut indices) = path(func, inst.value(0));
    let to = module.as_u32(indices.pop()?)?;
    let (class, whole) = module.types.as_pointer(module.type_of(func, variable))?;
    let vector = indices.iter().try_fold(whole, |ty, &index| {
        module.types.part(ty, module.as_u32(index).unwrap_or(0))
    })?;
    let is_vector = |ty: Type| ty.shape().is_some_and(Shape::is_vector);
    let is_own = matches!(
        class,
        StorageClass::Function | StorageClass::Private | StorageClass::Output
    );
    (is_own && to < 4 && is_vector(vector) && is_vector(module.type_of(func, extract.value(0))))
        .then(|| Copy {
            store,
            target: (variable, indices),
            to,
            source: extract.value(0),
            from: extract.literal(1),
        })
}
