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
use crate::slots::ARGUMENTS;
use crate::support::{Legal, Support, refuse, refuse_with};
use glisten_ir::interface::has_throughout;

/// How the block of one variable is declared.
struct Plan {
    /// The variable that is declared: this one, or another view of its buffer.
    variable: GlobalId,
    /// SPIR-V's type for the block.
    block: Type,
    /// How many indices choose a block from an array of them.
    dimensions: usize,
    /// `None` for words.
    form: Option<Form>,
}

pub fn lay_out_memory(shader: &mut Shader) -> Legal {
    let atomics = find_accesses(shader);
    gather_qualifiers(shader)?;
    let mut plain = PlainTypes::new(&shader.module);
    let plans = declare_all(shader, atomics, &mut plain)?;
    let mut sizes = None;
    let Shader {
        module,
        support,
        slots,
        natives,
        subscripts,
        ..
    } = shader;
    rewrite_all(module, |b, id| {
        let inst = b.func.insts[id].clone();
        let Some((Value::Global(global), mut indices)) =
            inst.values().next().map(|first| path(&b.func, first))
        else {
            return Ok(Edit::Keep);
        };
        let Some(plan) = plans.get(&global) else {
            return Ok(Edit::Keep);
        };
        if inst.op == Op::AccessChain {
            return Ok(Edit::Keep);
        }
        if indices.len() < plan.dimensions {
            return refuse(inst.span, "a copy of a whole array of buffers");
        }
        let rest = indices.split_off(plan.dimensions);
        let block = b.access(Value::Global(plan.variable), &indices);
        if inst.op == Op::ArrayLength {
            let member = inst.literal(1);
            let (array, offset) = Placed::new(plan.block)
                .part(b.module, member)
                .expect("the block has the member");
            let stride = array.elements(b.module).expect("the member is an array").1;
            let bytes = match (support.language, &plan.form) {
                (Language::Msl, _) => {
                    if is_unbounded(b.module, global)
                        || slots.resources[global].is_some_and(|slot| slot.range == ARGUMENTS)
                    {
                        return refuse_with(
                            inst.span,
                            "the length of an array in a buffer of an argument buffer",
                            "pass the length in a buffer",
                        );
                    }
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
            None => {
                let is_raw = support.language == Language::Hlsl && subscripts.contains_key(&global);
                let buffer = if is_raw { indices[0] } else { block };
                words::access(b, support, natives, id, buffer, plan.block, &rest)
            }
        }
    })
}

/// Gives each buffer, and each shared variable with atomics, the type that the language can declare.
fn declare_all(
    shader: &mut Shader,
    mut atomics: HashMap<GlobalId, Vec<Vec<u32>>>,
    plain: &mut PlainTypes,
) -> Legal<HashMap<GlobalId, Plan>> {
    let mut plans = HashMap::default();
    let mut blocks = HashMap::default();
    let used = shader.used_globals();
    for &id in &used {
        let paths = atomics.remove(&id).unwrap_or_default();
        let whole = shader.module.global_type(id);
        let Global { class, span, .. } = shader.module.globals[id];
        if plans.contains_key(&id) {
            continue;
        }
        if is_buffer(class) {
            let mut views = shader.slots.views(&shader.module, id);
            views.retain(|view| used.contains(view));
            if views.len() > 1 && matches!(shader.language(), Language::Hlsl | Language::Wgsl) {
                let has_atomics =
                    !paths.is_empty() || views.iter().any(|view| atomics.contains_key(view));
                plans.extend(merge_views(shader, &views, has_atomics)?);
            } else {
                plans.insert(id, declare_buffer(shader, id, &paths, plain, &mut blocks)?);
            }
        } else if class == StorageClass::Workgroup && !paths.is_empty() {
            let (ty, form) = forms::with_atomics(&mut shader.module, whole, &paths);
            retype_global(&mut shader.module, id, class, ty);
            plans.insert(
                id,
                Plan {
                    variable: id,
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
    }
    Ok(plans)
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

/// HLSL and WGSL bind a buffer once, and cannot cast it. So the largest view is declared as words, and serves all.
fn merge_views(
    shader: &mut Shader,
    views: &[GlobalId],
    has_atomics: bool,
) -> Legal<Vec<(GlobalId, Plan)>> {
    let module = &mut shader.module;
    let size = |&id: &GlobalId| Placed::new(module.element_type(id)).layout(module).size;
    let largest = views.iter().copied().rev().max_by_key(size);
    let variable = largest.expect("there are views");
    let plan = |&view: &GlobalId| {
        let block = module.element_type(view);
        let dimensions = dimensions(module, module.global_type(view));
        (
            view,
            Plan {
                variable,
                block,
                dimensions,
                form: None,
            },
        )
    };
    let plans = views.iter().map(plan).collect();
    let class = module.effective_class(variable);
    let words = words::declare(module, &shader.support, variable, class, has_atomics)?;
    let ty = with_element(module, module.global_type(variable), words);
    retype_global(module, variable, class, ty);
    Ok(plans)
}

/// How many indices choose an element that is no array.
fn dimensions(module: &Module, ty: Type) -> usize {
    match module.types.kind(ty) {
        TypeKind::Array { element, .. } => 1 + dimensions(module, element),
        _ => 0,
    }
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
        module,
        support,
        slots,
        ..
    } = shader;
    let whole = module.global_type(id);
    let mut class = module.effective_class(id);
    let block = module.types.without_arrays(whole);
    let dimensions = dimensions(module, whole);
    let language = support.language;
    if class == StorageClass::PushConstant
        && (support.is_opengl() || language == Language::Wgsl && !slots.has_immediates)
    {
        class = StorageClass::Uniform;
        if language == Language::Glsl {
            name_by_range(module, block);
        }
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
            let is_marked = is_marked_for_vulkan(support, class);
            let is_template = is_marked || dimensions > 0 || !suits_packoffset(module, block);
            vec![Rules::Hlsl {
                has_offsets: !is_template,
                is_tight: is_marked,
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
    let is_narrow = |ty: Type| ty.shape().is_some_and(|shape| shape.scalar.bytes() < 4);
    // An array of words would not do, since it cannot take a store to a part of one.
    if language == Language::Glsl
        && support.is_vulkan()
        && fitted.is_none()
        && is_written
        && holds(module, block, &is_narrow)
    {
        let what = format!("the layout of `{}`", module.global_name(id));
        support.require(scalar_layout, module.globals[id].span, &what)?;
    }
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
            words::declare(module, support, id, class, !atomics.is_empty())?,
            None,
        ),
    };
    let ty = with_element(module, whole, element);
    retype_global(module, id, class, ty);
    Ok(Plan {
        variable: id,
        block,
        dimensions,
        form,
    })
}

/// `packoffset` counts in words, and DXC takes each component of a vector of halves for one.
fn suits_packoffset(module: &Module, block: Type) -> bool {
    let suits = |member: &Member| {
        let offset = member.decorations.literal(Decoration::Offset).unwrap_or(0);
        let vector = member.ty.shape().filter(|shape| shape.is_vector());
        let components = vector.map_or(1, |shape| u32::from(shape.rows));
        offset.is_multiple_of(4) && offset % 16 / 4 + components <= 4
    };
    let definition = module.types.as_struct(block);
    definition.is_none_or(|block| block.members.iter().all(suits))
}

/// Whether HLSL declares a block as a `ConstantBuffer` with one of the `[[vk::...]]` attributes.
fn is_marked_for_vulkan(support: &Support, class: StorageClass) -> bool {
    class == StorageClass::ShaderRecordBufferKHR
        || class == StorageClass::PushConstant && support.has(formula![sm_6_0])
}

/// OpenGL links blocks by name, and each stage may declare another range of the push constants.
fn name_by_range(module: &mut Module, block: Type) {
    let TypeKind::Struct(id) = module.types.kind(block) else {
        return;
    };
    let definition = &module.types.structs[id];
    let offsets = definition
        .members
        .iter()
        .filter_map(|member| member.decorations.literal(Decoration::Offset));
    if let Some(start @ 1..) = offsets.min() {
        let own = definition
            .name
            .map_or("Block_constants", |name| &module.names[name]);
        let name = format!("{own}_from{start}");
        module.types.structs[id].name = Some(module.names.intern(&name));
    }
}

/// Puts on each storage buffer's variable the qualifiers that hold for all of its members, in all of its views.
fn gather_qualifiers(shader: &mut Shader) -> Legal {
    let is_read_only_stage =
        shader.language() == Language::Wgsl && shader.support.stage == Stage::Vertex;
    for id in shader.used_globals() {
        let module = &shader.module;
        if module.effective_class(id) != StorageClass::StorageBuffer {
            continue;
        }
        if is_read_only_stage && shader.usage_of(Handle::Global(id)).written {
            return refuse(
                module.globals[id].span,
                "a buffer that a vertex shader writes",
            );
        }
        let views = shader.slots.views(module, id);
        let is_everywhere = |decoration| {
            views
                .iter()
                .all(|&view| has_throughout(module, view, decoration))
        };
        let is_anywhere = |decoration| {
            views.iter().any(|&view| {
                let members = module
                    .types
                    .as_struct(module.element_type(view))
                    .into_iter()
                    .flat_map(|it| &it.members);
                let mut all = members
                    .map(|member| &member.decorations)
                    .chain([&module.globals[view].decorations]);
                all.any(|decorations| decorations.has(decoration))
            })
        };
        let is_read_only = is_read_only_stage || is_everywhere(Decoration::NonWritable);
        // The Vulkan memory model says at each access what the others say of the whole.
        let may_be_shared =
            module.header.memory_model == Some(MemoryModel::Vulkan) && !is_read_only;
        let qualifiers = [
            (Decoration::NonWritable, is_read_only),
            (
                Decoration::NonReadable,
                is_everywhere(Decoration::NonReadable),
            ),
            (
                Decoration::Restrict,
                views.len() == 1 && is_everywhere(Decoration::Restrict),
            ),
            (
                Decoration::Coherent,
                may_be_shared || is_anywhere(Decoration::Coherent),
            ),
            (Decoration::Volatile, is_anywhere(Decoration::Volatile)),
        ];
        let decorations = &mut shader.module.globals[id].decorations;
        for (qualifier, holds) in qualifiers {
            decorations.remove(qualifier);
            if holds {
                decorations.add(qualifier, &[]);
            }
        }
    }
    Ok(())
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
