//! Turns each access to an input or output into accesses to its counterparts, where it stands.
//!
//! Copies at the start and the end will not do for a stage that has arrays of vertices, hands on its outputs as it
//! goes, or shares them between invocations.

use glisten_base::limits;
use glisten_grammar::Decoration;
use glisten_ir::*;
use glisten_targets::languages::Language;

use super::links::{Link, second_operand, store_as};
use crate::edit::*;
use crate::native::{Natives, Role};
use crate::shader::Shader;
use crate::support::{Legal, refuse};

/// Redirects the accesses to `variables`. A part that has no link is zero, and what is stored to it is lost.
pub fn redirect(shader: &mut Shader, variables: &[GlobalId], links: &[Link]) -> Legal {
    let arrayed: Vec<bool> = variables
        .iter()
        .map(|&id| super::is_arrayed(shader, id))
        .collect();
    let workgroup_size = shader.entry().workgroup_size;
    let own_vertex = own_vertex(shader, links);
    let Shader {
        module, natives, ..
    } = shader;
    rewrite_all(module, |b, id| {
        let inst = b.func.insts[id].clone();
        let Some((Value::Global(variable), mut indices)) =
            inst.values().next().map(|first| path(&b.func, first))
        else {
            return Ok(Edit::Keep);
        };
        let Some(position) = variables.iter().position(|&known| known == variable) else {
            return Ok(Edit::Keep);
        };
        let mut redirector = Redirector {
            links: links
                .iter()
                .filter(|link| link.variable == variable)
                .collect(),
            is_arrayed: arrayed[position],
            workgroup_size,
            natives,
        };
        let whole = b.module.global_type(variable);
        if inst.op == Op::Store
            && arrayed[position]
            && let Some((own, vertex)) = own_vertex.zip(indices.first_mut())
        {
            *vertex = b.load(Value::Global(own));
        }
        match inst.op {
            Op::AccessChain => Ok(Edit::Keep),
            Op::Load => Ok(Edit::Replace(redirector.access(b, whole, &indices, None)?)),
            Op::Store => redirector
                .access(b, whole, &indices, Some(inst.value(1)))
                .map(|_| Edit::Remove),
            op => refuse(
                inst.span,
                format!("the instruction Op{op:?} on an input or output of this stage"),
            ),
        }
    })
}

/// GLSL's `gl_InvocationID` in a control shader. An invocation writes only its own vertex, and GLSL wants that very
/// name as the index.
fn own_vertex(shader: &Shader, links: &[Link]) -> Option<GlobalId> {
    if shader.language() != Language::Glsl
        || shader.support.stage != glisten_caps::Stage::TessControl
    {
        return None;
    }
    let is_id = |link: &&Link| {
        built_in(&shader.module.globals[link.variable].decorations)
            == Some(glisten_grammar::BuiltIn::InvocationId)
    };
    Some(links.iter().find(is_id)?.counterpart.as_ref()?.global)
}

struct Redirector<'a> {
    /// Those of one variable.
    links: Vec<&'a Link>,
    is_arrayed: bool,
    workgroup_size: Option<[ConstId; 3]>,
    natives: &'a mut Natives,
}

impl Redirector<'_> {
    /// Loads or stores the part of a variable of type `whole` at `indices`. Gives what is there.
    fn access(
        &mut self,
        b: &mut Builder,
        whole: Type,
        indices: &[Value],
        stored: Option<Value>,
    ) -> Legal<Value> {
        let ty = part_type(b, whole, indices);
        let Some((vertex, within)) = indices.split_at_checked(self.is_arrayed.into()) else {
            return self.by_parts(b, whole, indices, stored);
        };
        let known: Vec<u32> = within
            .iter()
            .map_while(|&index| b.module.as_u32(index))
            .collect();
        if let Some(&link) = self.links.iter().find(|link| known.starts_with(&link.path)) {
            // GLSL cannot copy a block, and a copy cannot change the signs within an array.
            let block = b.module.types.as_struct(ty);
            if is_array(b.module, ty)
                || block.is_some_and(|it| it.decorations.has(Decoration::Block))
            {
                return self.by_parts(b, whole, indices, stored);
            }
            let linked = part_type(b, whole, &indices[..vertex.len() + link.path.len()]);
            return Ok(self.linked(b, link, linked, vertex, &within[link.path.len()..], stored));
        }
        if !self.links.iter().any(|link| link.path.starts_with(&known)) {
            return Ok(b.module.zero(ty).into());
        }
        if known.len() == within.len() {
            self.by_parts(b, whole, indices, stored)
        } else {
            self.by_cases(b, whole, indices, vertex.len() + known.len(), stored)
        }
    }

    fn count(b: &Builder, ty: Type) -> Legal<u32> {
        match default_count(b.module, ty) {
            Some(count) if limits::VARYING_SCALARS.allows(count) => Ok(count),
            _ => refuse(b.span, "a copy of so many inputs or outputs"),
        }
    }

    fn by_parts(
        &mut self,
        b: &mut Builder,
        whole: Type,
        indices: &[Value],
        stored: Option<Value>,
    ) -> Legal<Value> {
        let ty = part_type(b, whole, indices);
        let mut parts = Vec::new();
        for index in 0..Self::count(b, ty)? {
            let longer = [indices, &[b.uint(index)]].concat();
            let part = stored.map(|value| crate::legalize::composites::part(b, value, index));
            parts.push(self.access(b, whole, &longer, part)?);
        }
        Ok(stored.unwrap_or_else(|| b.op(Op::CompositeConstruct, ty, &parts)))
    }

    /// The index at `at` is known only at run time, and each element has a counterpart of its own.
    fn by_cases(
        &mut self,
        b: &mut Builder,
        whole: Type,
        indices: &[Value],
        at: usize,
        stored: Option<Value>,
    ) -> Legal<Value> {
        let count = Self::count(b, part_type(b, whole, &indices[..at]))?;
        let cases = (0..count).map(|index| Case {
            values: smallvec![index.into()],
            is_default: index + 1 == count,
        });
        let after = Target::After(b.open(ConstructKind::Switch(indices[at], cases.collect())));
        for index in 0..count {
            b.enter(index as usize);
            let mut indices = indices.to_vec();
            indices[at] = b.uint(index);
            let value = self.access(b, whole, &indices, stored)?;
            b.exit(after, stored.is_none().then_some(value).as_slice());
        }
        b.close();
        let ty = part_type(b, whole, indices);
        Ok(stored.unwrap_or_else(|| Value::Inst(b.func.add_param(after, ty, None))))
    }

    /// Accesses the part at `rest` of what one link stands for, which has the type `linked`.
    fn linked(
        &mut self,
        b: &mut Builder,
        link: &Link,
        linked: Type,
        vertex: &[Value],
        rest: &[Value],
        stored: Option<Value>,
    ) -> Value {
        let ty = part_type(b, linked, rest);
        let mut place = None;
        if let Some(counterpart) = &link.counterpart {
            // A fragment's input has one member for all its vertices.
            let has_vertices = is_array(b.module, b.module.global_type(counterpart.global));
            let mut indices = if has_vertices {
                vertex.to_vec()
            } else {
                Vec::new()
            };
            indices.extend(counterpart.path.iter().map(|&index| b.uint(index)));
            place = Some(b.access(Value::Global(counterpart.global), &indices));
        }
        let first = link.counterpart.as_ref().and_then(|it| it.component);
        if let Some(value) = stored {
            let place = place.expect("an output has a place");
            store(b, place, first, rest, value);
            return value;
        }
        let value = match (place, link.read, first) {
            (Some(place), None, None) => {
                let part = b.access(place, rest);
                b.load(part)
            }
            _ => {
                let whole = self.read(b, link, linked, place, vertex);
                pick(b, whole, rest)
            }
        };
        ty.component().map_or(value, |scalar| b.cast(value, scalar))
    }

    fn read(
        &mut self,
        b: &mut Builder,
        link: &Link,
        linked: Type,
        place: Option<Value>,
        vertex: &[Value],
    ) -> Value {
        let mut value = match place {
            Some(place) => b.load(place),
            None => b.uint(0),
        };
        if let Some(template) = link.read {
            let second = match vertex.first() {
                Some(&vertex) => vertex,
                None => second_operand(b, template, self.workgroup_size).unwrap_or(value),
            };
            let ty = match (place, vertex.first()) {
                (None, _) => link.ty,
                (Some(_), Some(_)) => b.type_of(value),
                (Some(_), None) => linked,
            };
            // The end of a ray moves as hits are reported.
            value = self
                .natives
                .build(b, Role::Query, ty, template, &[value, second]);
        }
        match &link.counterpart {
            Some(counterpart) => counterpart.narrow(b, value, linked),
            None => value,
        }
    }
}

fn part_type(b: &Builder, whole: Type, indices: &[Value]) -> Type {
    indices.iter().fold(whole, |ty, &index| {
        let part = b.module.types.part(ty, b.module.as_u32(index).unwrap_or(0));
        part.expect("the index names a part")
    })
}

/// The part of a value at some indices.
fn pick(b: &mut Builder, mut value: Value, indices: &[Value]) -> Value {
    for (at, &index) in indices.iter().enumerate() {
        let Some(index) = b.module.as_u32(index) else {
            let copy = b.local(b.type_of(value), None);
            b.store(copy, value);
            let part = b.access(copy, &indices[at..]);
            return b.load(part);
        };
        value = b.extract(value, index);
    }
    value
}

/// `first` is where the linked part starts within a longer vector.
fn store(b: &mut Builder, place: Value, first: Option<u32>, rest: &[Value], value: Value) {
    let Some(first) = first else {
        let part = b.access(place, rest);
        return store_as(b, part, value);
    };
    if let Some(&index) = rest.first() {
        let mut index = b.cast(index, Scalar::U32);
        if first > 0 {
            let first = b.uint(first);
            index = b.folded(Op::IAdd, Type::U32, &[index, first]);
        }
        let component = b.access(place, &[index]);
        return store_as(b, component, value);
    }
    for index in 0..b.shape_of(value).rows.into() {
        let place = b.part_pointer(place, first + index);
        let component = b.swizzle(value, [index]);
        store_as(b, place, component);
    }
}
