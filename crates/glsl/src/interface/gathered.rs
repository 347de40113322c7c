//! Under relaxed Vulkan rules, gives every stage the same blocks of loose uniforms and of counters.

use glisten_base::{Code, Diagnostic};

use crate::tree::*;

/// Each such block gets the members that any stage has, in the order of the stages.
pub fn unify_gathered_blocks(programs: &mut [Program], diagnostics: &mut Vec<Diagnostic>) {
    let mut order: Vec<usize> = (0..programs.len()).collect();
    order.sort_by_key(|&index| programs[index].dialect.stage);
    // The first stage with a block collects all members, and then hands them to the others.
    let pairs: Vec<_> = order
        .iter()
        .enumerate()
        .flat_map(|(at, &a)| order[at + 1..].iter().map(move |&b| [a, b]))
        .collect();
    for &[a, b] in &pairs {
        if let Ok([first, later]) = programs.get_disjoint_mut([a, b]) {
            adopt_members(first, later, false, diagnostics);
        }
    }
    for &[a, b] in &pairs {
        if let Ok([first, later]) = programs.get_disjoint_mut([a, b]) {
            adopt_members(later, first, true, &mut Vec::new());
        }
    }
}

fn gathered(program: &Program) -> Vec<StructId> {
    let block = |&id: &VarId| {
        if let Ty::Struct(block) = program.vars[id].ty {
            Some(block)
        } else {
            None
        }
    };
    program.gathered.iter().filter_map(block).collect()
}

/// Adds the members of `from`'s blocks to those of the same names, and may take their order too.
fn adopt_members(
    to: &mut Program,
    from: &Program,
    take_order: bool,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let name = |program: &Program, id: StructId| program.spell(Ty::Struct(id));
    for source in gathered(from) {
        let Some(target) = gathered(to)
            .into_iter()
            .find(|&id| name(to, id) == name(from, source))
        else {
            continue;
        };
        let mut order = Vec::new();
        for field in &from.types.structs[source].fields {
            let fields = &to.types.structs[target].fields;
            match fields
                .iter()
                .position(|own| to.name(own.name) == from.name(field.name))
            {
                Some(index) => {
                    if to.spell(fields[index].ty) != from.spell(field.ty) {
                        let message = format!(
                            "`{}` has another type in another stage",
                            from.name(field.name)
                        );
                        diagnostics.push(
                            Code::InterfaceMismatch
                                .error(field.span, message)
                                .note(fields[index].span, "the other declaration"),
                        );
                    }
                    order.push(index as u32);
                }
                None => {
                    let copy = copy_field(to, from, field);
                    order.extend(to.add_field(Ty::Struct(target), copy));
                }
            }
        }
        if take_order {
            reorder(to, target, &order);
        }
    }
}

fn copy_field(to: &mut Program, from: &Program, field: &Field) -> Field {
    let name = to.module.names.intern(from.name(field.name));
    let ty = copy_type(to, from, field.ty);
    Field::new(
        name,
        ty,
        Qualifiers {
            flags: field.qualifiers.flags,
            ..Qualifiers::default()
        },
        field.span,
    )
}

fn copy_type(to: &mut Program, from: &Program, ty: Ty) -> Ty {
    match ty {
        Ty::Array(id) => {
            let Array { element, length } = from.types.arrays[id];
            let length = length
                .and_then(|length| from.module.default_number(length))
                .map(|length| to.module.u32(length.bits as u32));
            let element = copy_type(to, from, element);
            to.types.array(element, length)
        }
        Ty::Struct(id) => {
            let definition = &from.types.structs[id];
            let name = definition
                .name
                .map(|name| to.module.names.intern(from.name(name)));
            let fields = definition
                .fields
                .iter()
                .map(|field| copy_field(to, from, field))
                .collect();
            to.add_struct(name, fields, false)
        }
        Ty::Numeric(_) | Ty::Opaque(_) => ty,
        // This stage never reads the member, so anything of an address's size will do.
        _ => Ty::vector(glisten_ir::Scalar::U32, 2),
    }
}

/// Puts the members that `order` lists first, in that order.
fn reorder(program: &mut Program, block: StructId, order: &[u32]) {
    let fields = std::mem::take(&mut program.types.structs[block].fields);
    let rest = (0..fields.len() as u32).filter(|index| !order.contains(index));
    if let glisten_ir::TypeKind::Struct(plain) = program
        .module
        .types
        .kind(program.types.structs[block].plain)
    {
        program.module.types.structs[plain].members.clear();
    }
    let mut moved = vec![0; fields.len()];
    for old in order.iter().copied().chain(rest) {
        moved[old as usize] = program
            .add_field(Ty::Struct(block), fields[old as usize].clone())
            .unwrap_or(old);
    }
    for id in program.exprs.ids() {
        if let ExprKind::Member(base, index) = program.exprs[id].kind
            && program.exprs[base].ty == Ty::Struct(block)
        {
            program.exprs[id].kind = ExprKind::Member(base, moved[index as usize]);
        }
    }
}
