//! Gives textures and samplers the form that the language has.
//!
//! After: HLSL, MSL and WGSL have no combined samplers, and each lookup that filters takes a `SampledImage`
//! instruction. OpenGL has nothing but combined samplers. `Image` instructions are gone.

use glisten_base::HashMap;
use glisten_grammar::StorageClass;
use glisten_ir::*;
use glisten_targets::languages::Language;
use glisten_targets::languages::images::Action;

use super::handles::lookup;
use crate::edit::*;
use crate::shader::{Handle, Shader};
use crate::slots::{element_count, needs_sampler};
use crate::support::{Legal, refuse};

pub fn split_or_combine(shader: &mut Shader) -> Legal {
    rewrite_all(&mut shader.module, |b, id| {
        let inst = &b.func.insts[id];
        let source = |whole| {
            b.func
                .defined_by(whole, Op::SampledImage)
                .map_or(whole, |both| both.value(0))
        };
        Ok(if inst.op == Op::Image {
            Edit::Replace(source(inst.value(0)))
        } else {
            Edit::Keep
        })
    })?;
    match shader.language() {
        Language::Glsl if shader.support.is_vulkan() => Ok(()),
        Language::Glsl => combine(shader),
        _ => split(shader),
    }
}

/// The types of the image and of any sampler that stand for a combined sampler, or a pointer to or array of them.
fn halves(module: &mut Module, ty: Type) -> Option<(Type, Option<Type>)> {
    let held = pointee(module, ty);
    let element = module.types.without_arrays(held);
    let TypeKind::SampledImage(image) = module.types.kind(element) else {
        return None;
    };
    let sampler = needs_sampler(module, element).then(|| module.types.intern(TypeKind::Sampler));
    let mut wrap = |element| {
        let held = with_element(module, held, element);
        module
            .types
            .as_pointer(ty)
            .map_or(held, |(class, _)| module.types.pointer(class, held))
    };
    Some((wrap(image), sampler.map(wrap)))
}

fn split(shader: &mut Shader) -> Legal {
    let Shader {
        module,
        usage,
        slots,
        ..
    } = shader;
    let sampler_name = |module: &mut Module, name: Option<glisten_base::Symbol>| {
        name.map(|name| format!("{}_sampler", &module.names[name]))
            .map(|name| module.names.intern(&name))
    };
    let mut global_twins = HashMap::default();
    for id in module.globals.ids() {
        let Some((image, sampler)) = halves(module, module.globals[id].ty) else {
            continue;
        };
        module.globals[id].ty = image;
        if let Some(ty) = sampler {
            let name = sampler_name(module, module.globals[id].name);
            let twin = module.globals.push(Global {
                name,
                ty,
                ..module.globals[id].clone()
            });
            slots.resources[twin] = slots.samplers[id];
            usage.insert(Handle::Global(twin), usage[&Handle::Global(id)]);
            global_twins.insert(Value::Global(id), Value::Global(twin));
        }
    }
    for id in module.live_functions() {
        let mut twins = global_twins.clone();
        module.with_function(id, |module, func| {
            let body = func.body();
            for param in std::mem::take(&mut func.regions[body].params) {
                func.regions[body].params.push(param);
                let Some((image, sampler)) = halves(module, func.insts[param].ty) else {
                    continue;
                };
                func.insts[param].ty = image;
                if let Some(ty) = sampler {
                    let twin = func.add_param(Target::Enter(body), ty, None);
                    func.insts[twin].name = sampler_name(module, func.insts[param].name);
                    usage.insert(
                        Handle::Param(id, twin),
                        usage
                            .get(&Handle::Param(id, param))
                            .copied()
                            .unwrap_or_default(),
                    );
                    twins.insert(Value::Inst(param), Value::Inst(twin));
                }
            }
        });
        rewrite(module, id, |b, id| Ok(split_instruction(b, id, &mut twins)))?;
    }
    Ok(())
}

/// `twins` has the sampler that goes with each value that was a combined sampler and is now its image.
fn split_instruction(b: &mut Builder, id: InstId, twins: &mut HashMap<Value, Value>) -> Edit {
    let mut inst = b.func.insts[id].clone();
    let twin = inst
        .values()
        .next()
        .and_then(|first| twins.get(&first).copied());
    match inst.op {
        Op::Load | Op::AccessChain => {
            if let Some((image, sampler)) = halves(b.module, inst.ty) {
                b.func.insts[id].ty = image;
                if let Some((ty, twin)) = sampler.zip(twin) {
                    inst.args[0] = twin.into();
                    twins.insert(Value::Inst(id), Value::Inst(b.push(Inst { ty, ..inst })));
                }
            }
        }
        Op::FunctionCall | ops::INTRINSIC => {
            let with_twin = |arg: &Operand| match arg.as_value() {
                Some(value) => match b.func.defined_by(value, Op::SampledImage) {
                    Some(both) => both.args.clone(),
                    None => [value]
                        .into_iter()
                        .chain(twins.get(&value).copied())
                        .map(Operand::Value)
                        .collect(),
                },
                None => smallvec![*arg],
            };
            if inst.op == Op::FunctionCall {
                b.func.insts[id].args = inst.args.iter().flat_map(with_twin).collect();
            }
        }
        _ => {
            let action = lookup(b.module, &b.func, &inst).and_then(|lookup| lookup.action);
            if let Some(twin) = twin.filter(|_| {
                matches!(
                    action,
                    Some(Action::Sample | Action::Gather | Action::QueryLod)
                )
            }) {
                let ty = b
                    .module
                    .types
                    .intern(TypeKind::SampledImage(b.type_of(inst.value(0))));
                b.func.insts[id].args[0] =
                    b.op(Op::SampledImage, ty, &[inst.value(0), twin]).into();
            }
        }
    }
    Edit::Keep
}

/// Makes one combined sampler for each texture and sampler that are used together. A texture's first keeps
/// its name and slot, and serves the lookups that take no sampler.
fn combine(shader: &mut Shader) -> Legal {
    let Shader {
        module,
        usage,
        slots,
        ..
    } = shader;
    // A sampler is a variable and its indices.
    type Sampler = Option<(Value, Vec<Value>)>;
    let mut pairs: Vec<(GlobalId, Sampler, GlobalId)> = Vec::new();
    for takes_sampler in [true, false] {
        rewrite_all(module, |b, id| {
            let inst = b.func.insts[id].clone();
            let Some(lookup) =
                lookup(b.module, &b.func, &inst).filter(|lookup| !lookup.image.storage)
            else {
                return Ok(Edit::Keep);
            };
            let place = |handle| {
                path(
                    &b.func,
                    b.func
                        .defined_by(handle, Op::Load)
                        .map_or(handle, |load| load.value(0)),
                )
            };
            let (texture, sampler) = match b.func.defined_by(inst.value(0), Op::SampledImage) {
                Some(both) => (both.value(0), Some(place(both.value(1)))),
                None if takes_sampler => return Ok(Edit::Keep),
                None => (inst.value(0), None),
            };
            let (image, (Value::Global(texture), indices)) = (b.type_of(texture), place(texture))
            else {
                return Ok(Edit::Keep);
            };
            if !matches!(b.module.types.kind(image), TypeKind::Image(_)) {
                return Ok(Edit::Keep);
            } else if sampler
                .iter()
                .flat_map(|sampler| &sampler.1)
                .any(|index| index.as_const().is_none())
            {
                return refuse(
                    inst.span,
                    "a sampler that is chosen at run time, apart from its texture",
                );
            }
            let known = pairs
                .iter()
                .find(|pair| pair.0 == texture && (sampler.is_none() || pair.1 == sampler));
            let combined = known.map(|pair| pair.2).unwrap_or_else(|| {
                let is_first = pairs.iter().all(|pair| pair.0 != texture);
                let mut name = b.module.global_name(texture).to_string();
                if let (false, Some((Value::Global(sampler), _))) = (is_first, &sampler) {
                    name = format!("{name}_{}", b.module.global_name(*sampler));
                }
                let element = b.module.types.intern(TypeKind::SampledImage(image));
                let ty = with_element(b.module, b.module.global_type(texture), element);
                let combined = add_global(b.module, &name, StorageClass::UniformConstant, ty);
                b.module.globals[combined].decorations =
                    b.module.globals[texture].decorations.clone();
                let count = element_count(b.module, ty);
                slots.resources[combined] = slots.resources[texture].map(|slot| {
                    if is_first {
                        slot
                    } else {
                        slots.claim(slot, count)
                    }
                });
                pairs.push((texture, sampler, combined));
                combined
            });
            let usage = usage.entry(Handle::Global(combined)).or_default();
            usage.compared |= lookup.compares;
            usage.filtered |= !lookup.compares
                && matches!(
                    lookup.action,
                    Some(Action::Sample | Action::Gather | Action::Fetch)
                );
            if usage.compared && usage.filtered {
                return refuse(
                    inst.span,
                    "a texture that is read both with and without comparison through one sampler",
                );
            }
            let pointer = b.access(Value::Global(combined), &indices);
            b.func.insts[id].args[0] = b.load(pointer).into();
            Ok(Edit::Keep)
        })?;
    }
    Ok(())
}
