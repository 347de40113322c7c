//! Declares buffers so that every byte is where SPIR-V has it.
//!
//! A buffer gets a type of the language with the same layout where `fit` finds one. Otherwise, and for
//! HLSL's storage buffers, it is a run of words.
//!
//! After: no type has a layout beyond the language's own and the offsets of a block's members. A buffer's
//! class says what kind it is, and its qualifiers are on the variable. In WGSL, what atomics work on has
//! an atomic type. `ArrayLength` takes the array.

mod fit;
mod forms;
mod rules;
mod words;

use fit::{Fitter, Laid};
use forms::Form;
use glisten_base::HashMap;
use glisten_caps::{Stage, formula};
use glisten_grammar::{Decoration, MemoryModel, StorageClass};
use glisten_ir::layout::{Packing, Placed};
use glisten_ir::*;
use glisten_targets::languages::Language;
use rules::Rules;

use super::plain_types::{PlainTypes, is_buffer};
use crate::edit::*;
use crate::shader::{Handle, Shader};
use crate::slots::is_wholly;
use crate::support::{Legal, refuse};

/// How the block of one variable is declared.
struct Plan {
    /// SPIR-V's type for the block.
    block: Type,
    /// How many indices choose a block from an array of them.
    dimensions: usize,
    /// `None` for words.
    form: Option<Form>,
}

pub fn lay_out_memory(shader: &mut Shader) -> Legal {
    let mut atomics = find_accesses(shader);
    let mut plain = PlainTypes::new(&shader.module);
    let mut plans = HashMap::default();
    let mut blocks = HashMap::default();
    for id in shader.used_globals() {
        let paths = atomics.remove(&id).unwrap_or_default();
        let whole = shader.module.global_type(id);
        let Global { class, span, .. } = shader.module.globals[id];
        if is_buffer(class) {
            plans.insert(
                id,
                declare_buffer(shader, id, &paths, &mut plain, &mut blocks)?,
            );
        } else if class == StorageClass::Workgroup && !paths.is_empty() {
            let (ty, form) = forms::with_atomics(&mut shader.module, whole, &paths);
            retype_global(&mut shader.module, id, class, ty);
            plans.insert(
                id,
                Plan {
                    block: whole,
                    dimensions: 0,
                    form: Some(form),
                },
            );
        } else if class == StorageClass::UniformConstant && !shader.module.types.is_handle(whole) {
            shader
                .support
                .require(formula![glsl & opengl], span, "a uniform outside a block")?;
        }
        let is_block = shader
            .module
            .types
            .as_struct(whole)
            .is_some_and(|block| block.decorations.has(Decoration::Block));
        if class == StorageClass::Workgroup
            && (is_block
                || shader.module.globals[id]
                    .decorations
                    .has(Decoration::Aliased))
        {
            return refuse(span, "shared memory with an explicit layout");
        }
    }
    let mut sizes = None;
    let Shader {
        module,
        support,
        slots, natives,
        ..
    } = shader;
    rewrite_all(module, |b, id| {
        let inst = b.func.insts[id].clone();
        let Some((Value::Global(global), mut indices)) =
            inst.values().next().map(|first| path(&b.func, first))
        else {
            return Ok(Edit::Keep);
        };
        let Some(plan) = plans.get(&global).filter(|_| inst.op != Op::AccessChain) else {
            return Ok(Edit::Keep);
        };
        if indices.len() < plan.dimensions {
            return refuse(inst.span, "a copy of a whole array of buffers");
        }
        let rest = indices.split_off(plan.dimensions);
        let block = b.access(Value::Global(global), &indices);
        if inst.op == Op::ArrayLength {
            let member = inst.literal(1);
            let (array, offset) = Placed::new(plan.block)
                .part(b.module, member)
                .expect("the block has the member");
            let stride = array.elements(b.module).expect("the member is an array").1;
            let bytes = match (support.language, &plan.form) {
                (Language::Msl, _) => {
                    let sizes = *sizes.get_or_insert_with(|| buffer_sizes(b.module, slots));
                    let entry = b.part_pointer(Value::Global(sizes), 0);
                    let entry =
                        b.part_pointer(entry, slots.resources[global].map_or(0, |slot| slot.index));
                    b.load(entry)
                }
                (_, Some(form)) => {
                    let array = b.part_pointer(block, form.position(member));
                    return Ok(Edit::Replace(b.op(Op::ArrayLength, inst.ty, &[array])));
                }
                (_, None) => words::size(b, block),
            };
            let [offset, stride] = [offset, stride].map(|bytes| b.uint(bytes as u32));
            let room = if b.module.as_u32(offset) == Some(0) {
                bytes
            } else {
                b.op(Op::ISub, Type::U32, &[bytes, offset])
            };
            return Ok(Edit::Replace(b.op(Op::UDiv, Type::U32, &[room, stride])));
        }
        match &plan.form {
            Some(form) => {
                let ty = plain.of(b.module, plan.block);
                Ok(forms::access(b, id, block, ty, form, &rest))
            }
            None => words::access(b, support, natives, id, block, plan.block, &rest),
        }
    })
}

/// Notes which buffers are written. In WGSL, returns the paths that atomics take, with zero for any element.
fn find_accesses(shader: &mut Shader) -> HashMap<GlobalId, Vec<Vec<u32>>> {
    let module = &shader.module;
    let mut atomics = HashMap::<_, Vec<_>>::default();
    for func in module
        .live_functions()
        .into_iter()
        .map(|id| &module.functions[id])
    {
        for inst in func
            .live_insts()
            .map(|id| &func.insts[id])
            .filter(|inst| ops::row(inst.op).effect == ops::Effect::Writes)
        {
            let Some((Value::Global(global), indices)) =
                inst.values().next().map(|first| path(func, first))
            else {
                continue;
            };
            if module.globals[global].class == StorageClass::UniformConstant {
                continue;
            }
            shader
                .usage
                .entry(Handle::Global(global))
                .or_default()
                .written = true;
            if shader.support.language == Language::Wgsl && ops::is_atomic(inst.op) {
                let mut ty = module.global_type(global);
                let step = |index: Value| {
                    let member = module
                        .types
                        .as_struct(ty)
                        .and(module.as_u32(index))
                        .unwrap_or(0);
                    ty = module
                        .types
                        .part(ty, member)
                        .expect("the index names a part");
                    member
                };
                atomics
                    .entry(global)
                    .or_default()
                    .push(indices.into_iter().map(step).collect());
            }
        }
    }
    atomics
}

type Fitted = Option<(Type, Form)>;

/// `blocks` has the types that were made so far, so that the elements of a split array share one.
fn declare_buffer(
    shader: &mut Shader,
    id: GlobalId,
    atomics: &[Vec<u32>],
    plain: &mut PlainTypes,
    blocks: &mut HashMap<(Type, Vec<Vec<u32>>), Fitted>,
) -> Legal<Plan> {
    let is_written = shader.usage_of(Handle::Global(id)).written;
    let Shader {
        module, support, ..
    } = shader;
    let whole = module.global_type(id);
    let span = module.globals[id].span;
    let mut class = module.effective_class(id);
    let block = module.types.without_arrays(whole);
    let dimensions = std::iter::successors(Some(whole), |&ty| module.types.part(ty, 0))
        .take_while(|&ty| ty != block)
        .count();
    gather_qualifiers(module, id, class);
    let language = support.language;
    if class == StorageClass::PushConstant
        && (support.is_opengl() || language == Language::Wgsl && holds_array(module, block))
    {
        class = StorageClass::Uniform;
    } else if language == Language::Wgsl
        && support.stage == Stage::Vertex
        && class == StorageClass::StorageBuffer
    {
        if is_written {
            return refuse(span, "a buffer that a vertex shader writes");
        }
        module.globals[id]
            .decorations
            .add(Decoration::NonWritable, &[]);
    }
    let is_uniform = class == StorageClass::Uniform;
    let has_offsets = support.has(formula![glsl_440 | glsl & vulkan]);
    let glsl = |packing| Rules::Glsl {
        packing,
        has_offsets,
    };
    let choices = match language {
        Language::Glsl if is_uniform => vec![glsl(Packing::Std140)],
        Language::Glsl => vec![glsl(Packing::Std430), glsl(Packing::Std140)],
        Language::Hlsl if class == StorageClass::StorageBuffer => Vec::new(),
        Language::Hlsl => {
            let is_template = dimensions > 0
                || class == StorageClass::PushConstant && support.has(formula![sm_6_0]);
            vec![Rules::Hlsl {
                has_offsets: !is_template,
            }]
        }
        Language::Msl => vec![Rules::Metal],
        Language::Wgsl => vec![Rules::Wgsl { is_uniform }],
    };
    let paths: Vec<Vec<u32>> = atomics
        .iter()
        .map(|path| path[dimensions..].to_vec())
        .collect();
    let mut attempt = |module: &mut Module, rules: Rules| {
        Fitter {
            module,
            plain,
            rules,
        }
        .block(Laid::new(block), &paths)
    };
    let mut fitted = match blocks.get(&(block, paths.clone())) {
        Some(known) if matches!(language, Language::Msl | Language::Wgsl) => known.clone(),
        _ => {
            // Padding or a changed type is worth less than another packing that needs neither.
            let all: Vec<_> = choices
                .into_iter()
                .filter_map(|rules| attempt(module, rules))
                .collect();
            all.into_iter().min_by_key(|(_, form)| form.changes())
        }
    };
    let scalar_layout = formula![(GL EXT_scalar_block_layout) & vulkan];
    if language == Language::Glsl
        && support.has(scalar_layout)
        && fitted.as_ref().is_none_or(|(_, form)| form.changes() > 0)
    {
        fitted = attempt(module, glsl(Packing::Scalar)).or(fitted);
    }
    blocks.insert((block, paths), fitted.clone());
    let (element, form) = match fitted {
        Some((ty, form)) => (ty, Some(form)),
        None => (
            words::declare(module, language, id, class, !atomics.is_empty())?,
            None,
        ),
    };
    let ty = with_element(module, whole, element);
    retype_global(module, id, class, ty);
    Ok(Plan {
        block,
        dimensions,
        form,
    })
}

fn gather_qualifiers(module: &mut Module, id: GlobalId, class: StorageClass) {
    let block = module
        .types
        .as_struct(module.element_type(id))
        .cloned()
        .unwrap_or_default();
    let is_anywhere = |decoration| {
        block
            .members
            .iter()
            .any(|member| member.decorations.has(decoration))
    };
    let mut qualifiers: Vec<_> = [
        Decoration::NonWritable,
        Decoration::NonReadable,
        Decoration::Restrict,
    ]
    .into_iter()
    .filter(|&decoration| is_wholly(module, id, decoration))
    .collect();
    // The Vulkan memory model says at each access what the others say of the whole.
    let is_shared = module.header.memory_model == Some(MemoryModel::Vulkan)
        && !qualifiers.contains(&Decoration::NonWritable);
    qualifiers
        .extend((is_shared || is_anywhere(Decoration::Coherent)).then_some(Decoration::Coherent));
    qualifiers.extend(is_anywhere(Decoration::Volatile).then_some(Decoration::Volatile));
    if class == StorageClass::StorageBuffer {
        for qualifier in qualifiers {
            module.globals[id].decorations.add(qualifier, &[]);
        }
    }
}

fn holds_array(module: &Module, ty: Type) -> bool {
    is_array(module, ty)
        || module.types.as_struct(ty).is_some_and(|s| {
            s.members
                .iter()
                .any(|member| holds_array(module, member.ty))
        })
}

/// The buffer in which a Metal application puts the size of each buffer, in bytes, by slot.
fn buffer_sizes(module: &mut Module, slots: &mut crate::Slots) -> GlobalId {
    let count = module.u32(slots.host.index.max(1));
    let array = array_of(module, Type::U32, Some(count));
    let members = vec![member(module, "buffer_sizes", array)];
    let block = add_struct(module, "Host", members);
    let global = add_global(module, "host", StorageClass::Uniform, block);
    slots.resources[global] = Some(slots.host);
    global
}
