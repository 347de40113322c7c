//! Takes apart the arrays of resources that a language lacks: of buffers in MSL, and all in WGSL.
//!
//! After: each element is a global with a slot of its own. An access at a run-time index is a switch
//! over the elements. So it is too in the older versions of GLSL and HLSL, whose arrays stay but take only
//! constant indices.

use glisten_base::{HashMap, limits};
use glisten_caps::{Stage, formula};
use glisten_grammar::StorageClass;
use glisten_ir::*;
use glisten_targets::languages::{Language, present};

use crate::Slot;
use crate::edit::*;
use crate::shader::{Handle, Shader};
use crate::slots::element_count;
use crate::support::{Legal, refuse};

pub fn split_arrays(shader: &mut Shader) -> Legal {
    use StorageClass as C;
    let support = &shader.support;
    let is_strict = support.is_es() && support.stage == Stage::Fragment;
    let classes: Vec<StorageClass> = match shader.language() {
        Language::Msl => vec![C::Uniform, C::StorageBuffer],
        Language::Wgsl => {
            vec![C::Uniform, C::StorageBuffer, C::UniformConstant]
        }
        _ => {
            let is_old = !support.has(formula![glsl_400 | essl_320 | sm_5_1]);
            let limited = [
                (is_old, C::Uniform),
                (is_old, C::UniformConstant),
                (is_old || support.is_es(), C::StorageBuffer),
                (is_strict, C::Output),
            ];
            present(limited).collect()
        }
    };
    let keeps_arrays = matches!(shader.language(), Language::Glsl | Language::Hlsl);
    // Metal has an array without a size as a buffer of descriptors.
    let mut whole: Vec<GlobalId> = shader.module.globals.ids().collect();
    whole.retain(|&id| {
        shader.is_by_address(id)
            || shader.language() == Language::Msl && is_unbounded(&shader.module, id)
    });
    let mut splitter = Splitter {
        whole,
        classes,
        keeps_arrays,
        elements: HashMap::default(),
        made: Vec::new(),
    };
    rewrite_all(&mut shader.module, |b, id| {
        let inst = b.func.insts[id].clone();
        if b.module.types.is_handle(inst.ty)
            || inst
                .values()
                .all(|value| splitter.choice(b, value).is_none())
        {
            return Ok(Edit::Keep);
        }
        Ok(Edit::Replace(splitter.access(b, inst)?))
    })?;
    for (array, index, element) in splitter.made {
        let count = element_count(&shader.module, shader.module.global_type(element));
        let slot = shader.slots.resources[array];
        shader.slots.resources[element] = slot.map(|slot| Slot {
            index: slot.index + index * count,
            ..slot
        });
        shader.usage.insert(
            Handle::Global(element),
            shader.usage_of(Handle::Global(array)),
        );
    }
    Ok(())
}

struct Splitter {
    classes: Vec<StorageClass>,
    /// The arrays of those classes that stay as they are.
    whole: Vec<GlobalId>,
    keeps_arrays: bool,
    elements: HashMap<(GlobalId, u32), GlobalId>,
    /// The same, in order of making.
    made: Vec<(GlobalId, u32, GlobalId)>,
}

impl Splitter {
    fn array(&self, module: &Module, value: Value) -> Option<GlobalId> {
        let Value::Global(id) = value else {
            return None;
        };
        let class = module.globals[id].class;
        let ty = module.global_type(id);
        let is_resource = class != StorageClass::UniformConstant || module.types.is_handle(ty);
        // ESSL limits the indexing of a vector output too.
        let has_elements = is_array(module, ty)
            || class == StorageClass::Output && module.part_count(ty).is_some();
        (self.classes.contains(&class) && has_elements && is_resource && !self.whole.contains(&id))
            .then_some(id)
    }

    /// An array that a pointer or handle is derived from, and the index into it.
    fn choice(&self, b: &Builder, value: Value) -> Option<(GlobalId, Value)> {
        let inst = &b.func.insts[value.as_inst()?];
        if !b.module.types.is_handle(inst.ty) {
            return None;
        }
        match self.array(b.module, inst.values().next()?) {
            Some(array) if inst.op == Op::AccessChain => {
                let index = inst.value(1);
                let is_legal = self.keeps_arrays && b.module.as_u32(index).is_some();
                (!is_legal).then_some((array, index))
            }
            _ => inst.values().find_map(|operand| self.choice(b, operand)),
        }
    }

    /// Builds an instruction, once for each element that its operands may name.
    fn access(&mut self, b: &mut Builder, inst: Inst) -> Legal<Value> {
        let Some((array, index)) = inst.values().find_map(|value| self.choice(b, value)) else {
            return Ok(Value::Inst(b.push(Inst { name: None, ..inst })));
        };
        let count = default_count(b.module, b.module.global_type(array)).unwrap_or(u32::MAX);
        if let Some(at) = b.module.as_u32(index) {
            let inst = self.assume(b, &inst, index, at.min(count - 1));
            return self.access(b, inst);
        } else if !limits::INDEXED_RESOURCES.allows(count) {
            return refuse(
                inst.span,
                format!(
                    "a run-time index into {count} resources: the limit is {}",
                    limits::INDEXED_RESOURCES.most
                ),
            );
        }
        let cases = (0..count).map(|at| Case {
            values: (at + 1 < count).then_some(at.into()).into_iter().collect(),
            is_default: at + 1 == count,
        });
        let after = Target::After(b.open(ConstructKind::Switch(index, cases.collect())));
        for at in 0..count {
            b.enter(at as usize);
            let one = self.assume(b, &inst, index, at);
            let value = self.access(b, one)?;
            b.exit(after, (inst.ty != Type::VOID).then_some(value).as_slice());
        }
        b.close();
        Ok(if inst.ty == Type::VOID {
            index
        } else {
            Value::Inst(b.func.add_param(after, inst.ty, None))
        })
    }

    /// An instruction with its pointers and handles derived anew, for the case that `index` is `at`.
    fn assume(&mut self, b: &mut Builder, inst: &Inst, index: Value, at: u32) -> Inst {
        let mut copy = inst.clone();
        for arg in &mut copy.args {
            let Some(id) = arg
                .as_value()
                .filter(|&value| self.choice(b, value).is_some())
                .and_then(Value::as_inst)
            else {
                continue;
            };
            let source = b.func.insts[id].clone();
            *arg = Operand::Value(match self.array(b.module, source.value(0)) {
                Some(array) if source.value(1) == index && self.keeps_arrays => {
                    let indices: Vec<Value> = [b.uint(at)]
                        .into_iter()
                        .chain(source.values().skip(2))
                        .collect();
                    b.access(Value::Global(array), &indices)
                }
                Some(array) if source.value(1) == index => {
                    let element = self.element(b.module, array, at);
                    b.access(
                        Value::Global(element),
                        &source.values().skip(2).collect::<Vec<_>>(),
                    )
                }
                _ => {
                    let source = self.assume(b, &source, index, at);
                    Value::Inst(b.push(source))
                }
            });
        }
        copy
    }

    fn element(&mut self, module: &mut Module, array: GlobalId, at: u32) -> GlobalId {
        *self.elements.entry((array, at)).or_insert_with(|| {
            let name = format!("{}_{at}", module.global_name(array));
            let held = module
                .types
                .part(module.global_type(array), 0)
                .expect("it is an array");
            let name = Some(module.names.intern(&name));
            let ty = module.types.pointer(module.globals[array].class, held);
            let element = module.globals.push(Global {
                name,
                ty,
                ..module.globals[array].clone()
            });
            self.made.push((array, at, element));
            element
        })
    }
}
