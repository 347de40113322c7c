//! Joins the shader's input and output variables to their counterparts in the language.

use glisten_base::HashMap;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::native::{Natives, Role};
use crate::shader::Shader;
use crate::support::Legal;

/// One part of a variable, and the part of the language's interface that stands for it.
pub struct Link {
    pub variable: GlobalId,
    pub path: Vec<u32>,
    /// `None` where `read` needs no input.
    pub counterpart: Option<Counterpart>,
    /// A template that gives the variable's value from the counterpart's.
    pub read: Option<&'static str>,
    /// What that gives, if there is no counterpart.
    pub ty: Type,
}

pub struct Counterpart {
    pub global: GlobalId,
    pub path: Vec<u32>,
    /// Where the part starts within a longer vector.
    pub component: Option<u32>,
}

impl Link {
    pub fn new(variable: GlobalId, path: Vec<u32>, counterpart: Counterpart) -> Link {
        Link {
            variable,
            path,
            counterpart: Some(counterpart),
            read: None,
            ty: Type::VOID,
        }
    }

    /// The counterpart, if code can use it in place of the whole variable.
    fn exact(&self, module: &Module) -> Option<&Counterpart> {
        let counterpart = self.counterpart.as_ref()?;
        let mut ty = module.global_type(counterpart.global);
        for &index in &counterpart.path {
            ty = module.types.part(ty, index)?;
        }
        let is_exact = self.path.is_empty()
            && self.read.is_none()
            && counterpart.component.is_none()
            && ty == module.global_type(self.variable);
        is_exact.then_some(counterpart)
    }
}

impl Counterpart {
    pub fn whole(global: GlobalId) -> Counterpart {
        Counterpart {
            global,
            path: Vec::new(),
            component: None,
        }
    }

    /// The components that belong to a part of type `ty`, of the counterpart's value.
    pub fn narrow(&self, b: &mut Builder, value: Value, ty: Type) -> Value {
        match (self.component, ty.shape()) {
            (Some(first), Some(shape)) => b.swizzle(value, first..first + u32::from(shape.rows)),
            _ => value,
        }
    }
}

/// Replaces each variable by its counterpart, or else copies between the two. `result` is what the entry point
/// returns.
pub fn connect(shader: &mut Shader, links: &[Link], result: Option<GlobalId>) -> Legal {
    let entry = shader.entry().function;
    let size = shader.entry().workgroup_size;
    let are_global = shader.language() == Language::Glsl;
    let module = &mut shader.module;
    let mut callees = module.live_functions();
    for &function in callees.iter().filter(|&&id| are_global || id == entry) {
        interpolate_counterparts(module, function, links)?;
    }
    remove_dead_code(module);
    let is_used = module.globals_used_by(callees.iter().copied());
    callees.retain(|&id| id != entry);
    let in_callees = module.globals_used_by(callees);

    let mut replacements = HashMap::default();
    build(module, entry, |b| {
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for link in links.iter().filter(|link| is_used[link.variable]) {
            match link.exact(b.module) {
                Some(exact) if are_global || !in_callees[link.variable] => {
                    replacements.insert(link.variable, pointer(b, exact.global, &exact.path));
                }
                _ if b.module.globals[link.variable].class == StorageClass::Input => {
                    inputs.push(link)
                }
                _ => outputs.push(link),
            }
        }
        for link in inputs.iter().chain(&outputs) {
            make_private(b.module, link.variable);
            yield_name(b.module, link);
            if !in_callees[link.variable] && !replacements.contains_key(&link.variable) {
                let name = b.module.globals[link.variable].name;
                let local = b.local(b.module.global_type(link.variable), name);
                replacements.insert(link.variable, local);
            }
        }
        for link in inputs {
            copy_in(b, &mut shader.natives, link, size);
        }
        insert_built(b, b.func.body(), 0);
        before_returns(b, |b, region| {
            for link in &outputs {
                copy_out(b, link);
            }
            let returned = result.map(|result| b.load(Value::Global(result)));
            b.func.regions[region].exit.args = returned.into_iter().collect();
        });
        b.func.result = result.map_or(Type::VOID, |result| b.module.global_type(result));
    });
    replace_globals(module, &replacements);
    Ok(())
}

/// Only the input itself can be interpolated anew, and not a copy of it.
fn interpolate_counterparts(module: &mut Module, function: FuncId, links: &[Link]) -> Legal {
    rewrite(module, function, |b, id| {
        let mut inst = b.func.insts[id].clone();
        if !matches!(
            inst.op,
            Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset
        ) {
            return Ok(Edit::Keep);
        }
        let (variable, indices) = path(&b.func, inst.value(0));
        let known: Vec<u32> = indices
            .iter()
            .map_while(|&index| b.module.as_u32(index))
            .collect();
        let holds_it = |link: &&Link| {
            Value::Global(link.variable) == variable && known.starts_with(&link.path)
        };
        let Some(Link {
            variable,
            path,
            counterpart: Some(counterpart),
            ..
        }) = links.iter().find(holds_it)
        else {
            return Ok(Edit::Keep);
        };
        let part = pointer(b, *variable, path);
        let input = pointer(b, counterpart.global, &counterpart.path);
        inst.args[0] = input.into();
        let whole = b.inst(inst.op, b.pointee(input).1, inst.args);
        let value = counterpart.narrow(b, whole, b.pointee(part).1);
        Ok(Edit::Replace(match indices.get(path.len()) {
            Some(&component) => b.op(Op::VectorExtractDynamic, inst.ty, &[value, component]),
            None => value,
        }))
    })
}

/// The copy is what code names, so it gets the better name.
fn yield_name(module: &mut Module, link: &Link) {
    if let Some(Counterpart { global, .. }) = link.counterpart
        && module.globals[global].decorations.has(Decoration::Location)
        && module.global_name(global) == module.global_name(link.variable)
    {
        // Stages may meet by this name.
        let name = format!("{}_copy", module.global_name(global));
        module.globals[link.variable].name = Some(module.names.intern(&name));
    } else if let Some(Counterpart { global, .. }) = link.counterpart
        && !module.global_name(global).is_empty()
        && module.global_name(global) == module.global_name(link.variable)
    {
        let name = format!("{}_in", module.global_name(global));
        module.globals[global].name = Some(module.names.intern(&name));
    }
}

fn pointer(b: &mut Builder, global: GlobalId, path: &[u32]) -> Value {
    let indices: Vec<Value> = path.iter().map(|&index| b.uint(index)).collect();
    b.access(Value::Global(global), &indices)
}

/// Stores a value whose integers may differ in sign from the place's.
pub fn store_as(b: &mut Builder, place: Value, value: Value) {
    let ty = b.pointee(place).1;
    if ty == b.type_of(value) {
        b.store(place, value);
    } else if let Some(scalar) = ty.component() {
        let value = b.cast(value, scalar);
        b.store(place, value);
    } else {
        for index in 0..default_count(b.module, ty).unwrap_or(0) {
            let place = b.part_pointer(place, index);
            let part = b.extract(value, index);
            store_as(b, place, part);
        }
    }
}

fn copy_in(
    b: &mut Builder,
    natives: &mut Natives,
    link: &Link,
    workgroup_size: Option<[ConstId; 3]>,
) {
    let place = pointer(b, link.variable, &link.path);
    let ty = b.pointee(place).1;
    let mut value = b.uint(0);
    if let Some(counterpart) = &link.counterpart {
        let source = pointer(b, counterpart.global, &counterpart.path);
        let whole = b.load(source);
        value = counterpart.narrow(b, whole, ty);
    }
    if let Some(read) = link.read {
        let invocations = second_operand(b, read, workgroup_size).unwrap_or(value);
        value = natives.build(b, Role::Compute, ty, read, &[value, invocations]);
    }
    store_as(b, place, value);
}

/// The second operand of a link's template, if it has one.
pub fn second_operand(
    b: &mut Builder,
    read: &str,
    workgroup_size: Option<[ConstId; 3]>,
) -> Option<Value> {
    read.contains("$1")
        .then(|| invocations_for(b, workgroup_size))
}

/// Those of a workgroup.
pub fn invocations_for(b: &mut Builder, workgroup_size: Option<[ConstId; 3]>) -> Value {
    let Some([x, y, z]) = workgroup_size else {
        return b.uint(1);
    };
    let plane = b.folded(Op::IMul, Type::U32, &[x.into(), y.into()]);
    b.folded(Op::IMul, Type::U32, &[plane, z.into()])
}

fn copy_out(b: &mut Builder, link: &Link) {
    let counterpart = link.counterpart.as_ref().expect("an output has a place");
    let source = pointer(b, link.variable, &link.path);
    let place = pointer(b, counterpart.global, &counterpart.path);
    let value = b.load(source);
    let Some(first) = counterpart.component else {
        return store_as(b, place, value);
    };
    for index in 0..b.shape_of(value).rows.into() {
        let place = b.part_pointer(place, first + index);
        let component = b.swizzle(value, [index]);
        store_as(b, place, component);
    }
}
