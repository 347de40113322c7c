//! Reads and writes memory whose type is not that of its value.

use glisten_ir::*;

use crate::edit::*;
use crate::native::NativeType;

/// How the type in memory relates to the plain type.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Same,
    /// For each member of a struct, its position and form.
    Members(Vec<(u32, Form)>),
    /// An array, matrix or vector held as an array or matrix of parts in this form.
    Parts(Box<Form>),
    /// A matrix held as its transpose, which has this form.
    Transposed(Box<Form>),
    /// A scalar or vector at the start of a longer vector.
    Wider,
    /// One of Metal's vectors without alignment.
    Packed,
    /// One of WGSL's atomic types.
    Atomic,
}

impl Form {
    pub fn parts(part: Form) -> Form {
        if part == Form::Same {
            part
        } else {
            Form::Parts(Box::new(part))
        }
    }

    pub fn position(&self, member: u32) -> u32 {
        if let Form::Members(members) = self {
            members[member as usize].0
        } else {
            member
        }
    }

    /// How many of a block's members differ from their plain types.
    pub fn changes(&self) -> usize {
        let Form::Members(members) = self else {
            return 0;
        };
        (0..)
            .zip(members)
            .filter(|(index, member)| **member != (*index, Form::Same))
            .count()
    }

    fn part(&self, index: u32) -> &Form {
        match self {
            Form::Members(members) => &members[index as usize].1,
            Form::Parts(part) => part,
            _ => &Form::Same,
        }
    }
}

/// The rest of the paths that start with `index`.
pub fn paths_into(paths: &[Vec<u32>], index: u32) -> Vec<Vec<u32>> {
    paths
        .iter()
        .filter(|path| path.first() == Some(&index))
        .map(|path| path[1..].to_vec())
        .collect()
}

/// A type without a layout, with atomic types at the ends of `paths`.
pub fn with_atomics(module: &mut Module, ty: Type, paths: &[Vec<u32>]) -> (Type, Form) {
    if paths.is_empty() {
        return (ty, Form::Same);
    } else if let Some(scalar) = ty.as_scalar() {
        return (NativeType::Atomic(scalar).intern(module), Form::Atomic);
    } else if let Some(mut definition) = module.types.as_struct(ty).cloned() {
        let mut forms = Vec::new();
        for (index, member) in (0..).zip(&mut definition.members) {
            let form;
            (member.ty, form) = with_atomics(module, member.ty, &paths_into(paths, index));
            forms.push((index, form));
        }
        return (module.types.add_struct(definition), Form::Members(forms));
    }
    let part = module.types.part(ty, 0).expect("the path goes on");
    let (element, form) = with_atomics(module, part, &paths_into(paths, 0));
    let length = match module.types.kind(ty) {
        TypeKind::Array { length, .. } => length,
        _ => module.part_count(ty).map(|count| module.u32(count)),
    };
    (
        array_of(module, element, length),
        Form::Parts(Box::new(form)),
    )
}

/// Rewrites a load, store or atomic of the part at `indices` of what `pointer` holds as `ty` in `form`.
pub fn access(
    b: &mut Builder,
    id: InstId,
    mut pointer: Value,
    mut ty: Type,
    mut form: &Form,
    indices: &[Value],
) -> Edit {
    let mut indices = indices.to_vec();
    let mut at = 0;
    let stored = (b.func.insts[id].op == Op::Store).then(|| b.func.insts[id].value(1));
    while let Some(&index) = indices.get(at) {
        if let Form::Transposed(inner) = form {
            ty = transposed(ty);
            form = inner;
            if at + 1 == indices.len() {
                return column(b, pointer, ty, form, index, stored);
            }
            indices.swap(at, at + 1);
            continue;
        }
        let number = b.module.as_u32(index).unwrap_or(0);
        pointer = if let Form::Members(_) = form {
            b.part_pointer(pointer, form.position(number))
        } else {
            b.access(pointer, &[index])
        };
        ty = b
            .module
            .types
            .part(ty, number)
            .expect("the index names a part");
        form = form.part(number);
        at += 1;
    }
    match stored {
        Some(value) => store(b, pointer, form, value),
        None if b.func.insts[id].op == Op::Load => {
            return Edit::Replace(load(b, pointer, ty, form));
        }
        None => {
            b.func.insts[id].args[0] = if *form == Form::Wider {
                b.part_pointer(pointer, 0)
            } else {
                pointer
            }
            .into();
            return Edit::Keep;
        }
    }
    Edit::Remove
}

fn transposed(matrix: Type) -> Type {
    let shape = matrix.shape().expect("a matrix is numeric");
    Shape {
        rows: shape.columns,
        columns: shape.rows,
        ..shape
    }
    .ty()
}

/// Reads or writes a column of a matrix that is held as `rows`.
fn column(
    b: &mut Builder,
    pointer: Value,
    rows: Type,
    form: &Form,
    index: Value,
    stored: Option<Value>,
) -> Edit {
    let count = rows.shape().expect("a matrix is numeric").columns;
    let pointers = (0..count).map(|row| {
        let row = b.part_pointer(pointer, row.into());
        b.access(row, &[index])
    });
    let pointers: Vec<Value> = pointers.collect();
    debug_assert!(!matches!(form, Form::Members(_)));
    let Some(value) = stored else {
        let parts: Vec<Value> = pointers
            .into_iter()
            .map(|pointer| b.load(pointer))
            .collect();
        return Edit::Replace(b.op(
            Op::CompositeConstruct,
            Type::vector(b.shape_of(parts[0]).scalar, count),
            &parts,
        ));
    };
    for (row, pointer) in (0..).zip(pointers) {
        let component = b.extract(value, row);
        b.store(pointer, component);
    }
    Edit::Remove
}

pub fn load(b: &mut Builder, pointer: Value, ty: Type, form: &Form) -> Value {
    match form {
        Form::Same => b.load(pointer),
        Form::Atomic => b.op(Op::AtomicLoad, ty, &[pointer]),
        Form::Packed => {
            let packed = b.load(pointer);
            b.op(Op::CompositeConstruct, ty, &[packed])
        }
        Form::Wider => {
            let wide = b.load(pointer);
            b.swizzle(wide, 0..ty.shape().map_or(1, |shape| shape.rows.into()))
        }
        Form::Transposed(inner) => {
            let rows = load(b, pointer, transposed(ty), inner);
            b.op(Op::Transpose, ty, &[rows])
        }
        Form::Members(_) | Form::Parts(_) => {
            let count = default_count(b.module, ty).unwrap_or(0);
            let part = |index| {
                let pointer = b.part_pointer(pointer, form.position(index));
                let ty = b.module.types.part(ty, index);
                load(
                    b,
                    pointer,
                    ty.expect("the index names a part"),
                    form.part(index),
                )
            };
            let parts: Vec<Value> = (0..count).map(part).collect();
            b.op(Op::CompositeConstruct, ty, &parts)
        }
    }
}

pub fn store(b: &mut Builder, pointer: Value, form: &Form, value: Value) {
    let ty = b.type_of(value);
    match form {
        Form::Same | Form::Packed => b.store(pointer, value),
        Form::Atomic => {
            let unused = b.uint(0);
            b.op(
                Op::AtomicStore,
                Type::VOID,
                &[pointer, unused, unused, value],
            );
        }
        Form::Wider if ty.as_scalar().is_some() => {
            let first = b.part_pointer(pointer, 0);
            b.store(first, value);
        }
        Form::Transposed(inner) => {
            let rows = b.op(Op::Transpose, transposed(ty), &[value]);
            store(b, pointer, inner, rows);
        }
        Form::Wider | Form::Members(_) | Form::Parts(_) => {
            for index in 0..default_count(b.module, ty).unwrap_or(0) {
                let pointer = b.part_pointer(pointer, form.position(index));
                let part = b.extract(value, index);
                store(b, pointer, form.part(index), part);
            }
        }
    }
}
