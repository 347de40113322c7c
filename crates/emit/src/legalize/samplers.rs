//! Gives textures and samplers the form that the language has.
//!
//! After: HLSL, MSL and WGSL have no combined samplers, and each lookup that filters takes a `SampledImage`
//! instruction. OpenGL has nothing but combined samplers. `Image` instructions are gone.

use glisten_base::HashMap;
use glisten_caps::Stage;
use glisten_grammar::StorageClass;
use glisten_ir::*;
use glisten_targets::languages::Language;
use glisten_targets::languages::images::Action;

use super::handles::lookup;
use crate::edit::*;
use crate::shader::{Handle, Shader, Usage};
use crate::slots::{Slots, element_count, needs_sampler};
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
        Op::FunctionCall => {
            let mut args: Operands = smallvec![inst.args[0]];
            for value in inst.values() {
                if let Some(both) = b.func.defined_by(value, Op::SampledImage) {
                    args.extend_from_slice(&both.args);
                } else {
                    args.push(value.into());
                    args.extend(twins.get(&value).map(|&twin| Operand::Value(twin)));
                }
            }
            b.func.insts[id].args = args;
        }
        _ => {
            let action = lookup(b.module, &b.func, &inst).and_then(|lookup| lookup.action);
            let filters = matches!(
                action,
                Some(Action::Sample | Action::Gather | Action::QueryLod)
            );
            if filters && let Some(twin) = twin {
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
    let mut combiner = Combiner {
        usage: &mut shader.usage,
        slots: &mut shader.slots,
        stage: shader.support.stage,
        pairs: Vec::new(),
    };
    for takes_sampler in [true, false] {
        rewrite_all(&mut shader.module, |b, id| {
            combiner.instruction(b, id, takes_sampler)?;
            Ok(Edit::Keep)
        })?;
    }
    Ok(())
}

/// A variable and the indices into it.
type Place = (Value, Vec<Value>);

struct Pair {
    texture: GlobalId,
    sampler: Option<Place>,
    combined: GlobalId,
}

struct Combiner<'a> {
    usage: &'a mut HashMap<Handle, Usage>,
    slots: &'a mut Slots,
    stage: Stage,
    pairs: Vec<Pair>,
}

impl Combiner<'_> {
    fn instruction(&mut self, b: &mut Builder, id: InstId, takes_sampler: bool) -> Legal {
        let inst = b.func.insts[id].clone();
        let Some(lookup) = lookup(b.module, &b.func, &inst) else {
            return Ok(());
        };
        let (image, sampler) = match b.func.defined_by(inst.value(0), Op::SampledImage) {
            Some(both) => (both.value(0), Some(place_of(&b.func, both.value(1)))),
            None if takes_sampler => return Ok(()),
            None => (inst.value(0), None),
        };
        let (Value::Global(texture), indices) = place_of(&b.func, image) else {
            return Ok(());
        };
        if lookup.image.storage
            || !matches!(b.module.types.kind(b.type_of(image)), TypeKind::Image(_))
        {
            return Ok(());
        }
        if let Some((_, indices)) = &sampler
            && indices.iter().any(|index| index.as_const().is_none())
        {
            return refuse(
                inst.span,
                "a sampler that is chosen at run time, apart from its texture",
            );
        }

        let combined = self.combined(b.module, texture, sampler);
        let usage = self.usage.entry(Handle::Global(combined)).or_default();
        let reads_texels = matches!(
            lookup.action,
            Some(Action::Sample | Action::Gather | Action::Fetch)
        );
        usage.compared |= lookup.compares;
        usage.filtered |= !lookup.compares && reads_texels;
        if usage.compared && usage.filtered {
            return refuse(
                inst.span,
                "a texture that is read both with and without comparison through one sampler",
            );
        }
        let pointer = b.access(Value::Global(combined), &indices);
        b.func.insts[id].args[0] = b.load(pointer).into();
        Ok(())
    }

    fn combined(
        &mut self,
        module: &mut Module,
        texture: GlobalId,
        sampler: Option<Place>,
    ) -> GlobalId {
        let serves = |pair: &&Pair| {
            pair.texture == texture && (sampler.is_none() || pair.sampler == sampler)
        };
        if let Some(pair) = self.pairs.iter().find(serves) {
            return pair.combined;
        }
        let element = module
            .types
            .intern(TypeKind::SampledImage(module.element_type(texture)));
        let ty = with_element(module, module.global_type(texture), element);
        let mut name = module.global_name(texture).to_string();
        let mut slot = self.slots.resources[texture];
        if self.pairs.iter().any(|pair| pair.texture == texture) {
            if let Some((Value::Global(sampler), _)) = sampler {
                name = format!("{name}_{}", module.global_name(sampler));
            }
            slot = slot.map(|slot| self.slots.claim_pair(slot, element_count(module, ty)));
        }
        if !matches!(self.stage, Stage::Fragment | Stage::Compute) {
            // OpenGL links uniforms by name.
            name = format!("{name}_{}", self.stage.name());
        }
        let combined = add_global(module, &name, StorageClass::UniformConstant, ty);
        module.globals[combined].decorations = module.globals[texture].decorations.clone();
        module.globals[combined].span = module.globals[texture].span;
        self.slots.resources[combined] = slot;
        self.pairs.push(Pair {
            texture,
            sampler,
            combined,
        });
        combined
    }
}

fn place_of(func: &Function, handle: Value) -> Place {
    let load = func.defined_by(handle, Op::Load);
    path(func, load.map_or(handle, |load| load.value(0)))
}
