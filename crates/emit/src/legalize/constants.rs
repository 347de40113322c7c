//! Decides which constants are declared, and which are computed where they are used.

use std::collections::BTreeMap;

use glisten_base::{HashMap, HashSet};
use glisten_caps::formula;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, Loss, Support, refuse};

/// After: each specialization constant that code or types use is a declared scalar. Derived ones are
/// declared if they have a name or size something, and are instructions elsewhere. A global has an
/// initializer only if it is private and the value is a literal, or if it is zeroed shared memory.
pub fn declare_constants(shader: &mut Shader) -> Legal {
    store_initializers(shader)?;
    let mut lengths = HashSet::default();
    for_each_type(shader, |module, ty, is_shared_variable| {
        // WGSL lets the host size the outermost array of a shared variable, and no other.
        match module.types.kind(ty) {
            TypeKind::Array {
                length: Some(length),
                ..
            } => add_with_operands(module, length, &mut lengths, is_shared_variable),
            TypeKind::Other(id) => {
                let values = module.types.others[id]
                    .args
                    .iter()
                    .filter_map(|arg| arg.as_value());
                for size in values.filter_map(Value::as_const) {
                    add_with_operands(module, size, &mut lengths, false);
                }
            }
            _ => {}
        }
    });
    let language = shader.language();
    let is_fixed = |&(_, is_shared): &(ConstId, bool)| !is_shared || language != Language::Wgsl;
    shader.lengths = lengths
        .iter()
        .filter(|length| is_fixed(length))
        .map(|length| length.0)
        .collect();
    for axis in shader.entry().workgroup_size.into_iter().flatten() {
        add_with_operands(&shader.module, axis, &mut lengths, false);
    }
    let mut computer = Computer {
        sizes: lengths.iter().map(|length| length.0).collect(),
        ..Computer::default()
    };
    let module = &mut shader.module;
    let sizes: Vec<ConstId> = computer
        .sizes
        .iter()
        .copied()
        .filter(|&id| computer.is_declared(module, id))
        .collect();
    computer.declared.extend(sizes);
    for id in module.live_functions() {
        build(module, id, |b| computer.function(b))?;
    }
    let mut function = Function::default();
    function.decorations.add(Decoration::LinkageAttributes, &[]);
    let mut b = Builder::new(module, function);
    let mut done = HashSet::default();

    let mut values = Vec::new();
    while let Some(id) = computer.declared.pop() {
        if done.insert(id) && matches!(b.module.consts[id].kind, ConstKind::SpecOp(..)) {
            computer.computed.clear();
            values.push(computer.compute(&mut b, id)?);
            shader.derived.push(id);
        }
    }
    shader.constants = done.into_iter().collect();
    shader.constants.sort();
    for (id, source, value) in share_ids(&mut b, &shader.support, &shader.constants) {
        if !shader.constants.contains(&source) {
            shader.constants.insert(0, source);
        }
        if shader.lengths.contains(&id) {
            shader.lengths.insert(source);
        }
        shader.derived.push(id);
        values.push(value);
    }
    b.exit(Target::Return, &values);
    let function = b.finish();
    shader.definitions = Some(shader.module.functions.push(function));
    if language == Language::Wgsl {
        report_fixed_constants(shader);
    }
    Ok(())
}

/// Derives the constants that share an id from one, since no language lets two have it. Returns each of them,
/// its source and its value.
///
/// If their defaults differ, the source is a new constant whose default stands for "not set". A macro needs none
/// of this, since the preprocessor can tell whether it is defined.
fn share_ids(
    b: &mut Builder,
    support: &Support,
    constants: &[ConstId],
) -> Vec<(ConstId, ConstId, Value)> {
    let mut derived = Vec::new();
    if support.specializes_by_macro() {
        return derived;
    }
    let mut by_id = BTreeMap::<u32, Vec<(ConstId, u64)>>::new();
    for &id in constants {
        if let ConstKind::Spec {
            id: Some(spec_id),
            default,
            ..
        } = b.module.consts[id].kind
        {
            by_id.entry(spec_id).or_default().push((id, default));
        }
    }
    for (spec_id, group) in by_id {
        let (first, first_default) = group[0];
        let scalar = b.shape_of(first.into()).scalar;
        if scalar == Scalar::Bool || group.iter().all(|&(_, default)| default == first_default) {
            for &(id, _) in &group[1..] {
                derived.push((
                    id,
                    first,
                    b.op(Op::UConvert, b.module.consts[id].ty, &[first.into()]),
                ));
            }
            continue;
        }
        // As an integer this is far from any size or flag, and as a float it is finite and very large.
        let unset = Number::new(scalar, 0x7A5A_5A5A_5A5A_5A5A >> (64 - scalar.bits()));
        let source = b.module.spec_constant(Some(spec_id), unset);
        let unset = b.module.number(unset);
        let equals = if scalar.is_float() {
            Op::FOrdEqual
        } else {
            Op::IEqual
        };
        for (id, default) in group {
            let ty = b.module.consts[id].ty;
            let default = b.module.constant(ty, ConstKind::Scalar(default));
            let is_unset = b.op(equals, Type::BOOL, &[source.into(), unset.into()]);
            let given = b.cast(source.into(), b.shape_of(id.into()).scalar);
            derived.push((
                id,
                source,
                b.op(Op::Select, ty, &[is_unset, default.into(), given]),
            ));
        }
    }
    derived
}

/// WGSL sizes most arrays by a `const`, which the application cannot set.
fn report_fixed_constants(shader: &mut Shader) {
    let module = &shader.module;
    for id in &shader.constants {
        if let ConstKind::Spec {
            id: Some(spec_id), ..
        } = module.consts[*id].kind
            && shader.lengths.contains(id)
            && !shader.derived.contains(id)
        {
            shader.support.losses.push(Loss {
                what: format!("an array that specialization constant {spec_id} sizes"),
                span: module.functions[module.entry_points[0].function].span,
                advice: "the constant keeps its default, and a pipeline that sets it fails; to have another size, \
                         make that the default and translate again",
                changes_results: false,
            });
        }
    }
}

fn add_with_operands(module: &Module, id: ConstId, set: &mut HashSet<(ConstId, bool)>, tag: bool) {
    if module.is_specialized(id) && set.insert((id, tag)) {
        match &module.consts[id].kind {
            ConstKind::SpecOp(_, args) => {
                for arg in args.iter().filter_map(|arg| arg.as_value()?.as_const()) {
                    add_with_operands(module, arg, set, tag);
                }
            }
            ConstKind::SpecComposite(parts) => {
                for &part in parts {
                    add_with_operands(module, part, set, tag);
                }
            }
            _ => {}
        }
    }
}

/// Visits the types that code and globals have, and says of each whether it is that of a shared variable.
fn for_each_type(shader: &Shader, mut visit: impl FnMut(&Module, Type, bool)) {
    let module = &shader.module;
    let mut work: Vec<Type> = shader
        .declared_globals()
        .iter()
        .map(|&id| module.globals[id].ty)
        .collect();
    for func in module
        .live_functions()
        .into_iter()
        .map(|id| &module.functions[id])
    {
        work.extend(
            func.live_insts()
                .chain(func.locals.iter().copied())
                .chain(func.params().iter().copied())
                .map(|id| func.insts[id].ty),
        );
    }
    let mut work: Vec<_> = work.into_iter().map(|ty| (ty, false)).collect();
    let mut seen = HashSet::default();
    while let Some((ty, is_shared)) = work.pop() {
        if seen.insert((ty, is_shared)) {
            visit(module, ty, is_shared);
            match module.types.kind(ty) {
                TypeKind::Pointer { class, pointee, .. } => {
                    work.push((pointee, class == StorageClass::Workgroup))
                }
                TypeKind::Array { element, .. } => work.push((element, false)),
                TypeKind::Struct(id) => work.extend(
                    module.types.structs[id]
                        .members
                        .iter()
                        .map(|member| (member.ty, false)),
                ),
                _ => {}
            }
        }
    }
}

#[derive(Default)]
struct Computer {
    sizes: HashSet<ConstId>,
    /// With repeats.
    declared: Vec<ConstId>,
    /// The parts of the constant that is being computed. Without sharing them, its code could grow exponentially.
    computed: HashMap<ConstId, Value>,
}

impl Computer {
    fn is_declared(&self, module: &Module, id: ConstId) -> bool {
        match module.consts[id].kind {
            ConstKind::Spec { .. } => true,
            ConstKind::SpecOp(..) => {
                module.consts[id].ty.as_scalar().is_some()
                    && (self.sizes.contains(&id) || module.const_names.contains_key(&id))
            }
            _ => false,
        }
    }

    fn function(&mut self, b: &mut Builder) -> Legal {
        for region in b.func.live_regions() {
            let mut nodes = Vec::new();
            for node in std::mem::take(&mut b.func.regions[region].nodes) {
                match node {
                    Node::Inst(id) => self.operands(b, id)?,
                    Node::Construct(id) => {
                        if let Some(selector) = b.func.constructs[id].kind.selector() {
                            let value = self.value(b, selector)?;
                            *b.func.constructs[id]
                                .kind
                                .selector_mut()
                                .expect("it has a selector") = value;
                        }
                        let arms = b.func.constructs[id].arms.clone();
                        let params: Vec<InstId> = arms
                            .iter()
                            .flat_map(|&arm| b.func.regions[arm].params.clone())
                            .collect();
                        for param in params {
                            self.operands(b, param)?;
                        }
                    }
                }
                nodes.extend(take_built(b));
                nodes.push(node);
            }
            let args = b.func.regions[region].exit.args.clone();
            b.func.regions[region].exit.args = args
                .into_iter()
                .map(|arg| self.value(b, arg))
                .collect::<Legal<_>>()?;
            nodes.extend(take_built(b));
            b.func.regions[region].nodes = nodes;
        }
        Ok(())
    }

    fn operands(&mut self, b: &mut Builder, id: InstId) -> Legal {
        b.span = b.func.insts[id].span;
        for at in 0..b.func.insts[id].args.len() {
            if let Some(value) = b.func.insts[id].args[at].as_value() {
                b.func.insts[id].args[at] = self.value(b, value)?.into();
            }
        }
        Ok(())
    }

    fn value(&mut self, b: &mut Builder, value: Value) -> Legal<Value> {
        self.computed.clear();
        self.part(b, value)
    }

    fn part(&mut self, b: &mut Builder, value: Value) -> Legal<Value> {
        match value.as_const().filter(|&id| b.module.is_specialized(id)) {
            Some(id) if self.is_declared(b.module, id) => self.declared.push(id),
            Some(id) => return self.compute(b, id),
            None => {}
        }
        Ok(value)
    }

    fn compute(&mut self, b: &mut Builder, id: ConstId) -> Legal<Value> {
        if let Some(&known) = self.computed.get(&id) {
            return Ok(known);
        }
        let Const { ty, kind } = b.module.consts[id].clone();
        let (op, args): (_, Operands) = match kind {
            ConstKind::SpecComposite(parts) => (
                Op::CompositeConstruct,
                parts.iter().map(|&part| part.into()).collect(),
            ),
            ConstKind::SpecOp(op, args) => (op, args[..].into()),
            _ => return refuse(b.span, "this kind of constant"),
        };
        let args = args.into_iter().map(|arg| {
            arg.as_value()
                .map_or(Ok(arg), |value| Ok(self.part(b, value)?.into()))
        });
        let args = args.collect::<Legal<Operands>>()?;
        Ok(*self.computed.entry(id).or_insert(b.inst(op, ty, args)))
    }
}

fn store_initializers(shader: &mut Shader) -> Legal {
    let mut stores = Vec::new();
    for id in shader.declared_globals() {
        let Global {
            class,
            initializer: Some(value),
            span,
            ..
        } = shader.module.globals[id]
        else {
            continue;
        };
        if class == StorageClass::Workgroup {
            shader.support.require(
                formula![(GL EXT_null_initializer) | wgsl],
                span,
                "an initializer of shared memory",
            )?;
        } else if class != StorageClass::UniformConstant
            && (class != StorageClass::Private || !is_literal(&shader.module, value))
        {
            shader.module.globals[id].initializer = None;
            stores.push((id, value));
        }
    }
    let entry = shader.entry().function;
    build(&mut shader.module, entry, |b| {
        for (id, value) in stores {
            b.store(Value::Global(id), value.into());
        }
        insert_built(b, b.func.body(), 0);
    });
    Ok(())
}

/// Whether every language can spell a constant in a constant expression.
fn is_literal(module: &Module, id: ConstId) -> bool {
    match &module.consts[id].kind {
        ConstKind::Scalar(_) => module
            .as_number(id)
            .is_some_and(|n| !n.scalar.is_float() || n.as_f64().is_finite()),
        ConstKind::Composite(parts) => parts.iter().all(|&part| is_literal(module, part)),
        ConstKind::Null | ConstKind::Undef => {
            !super::open_arrays::has_open_length(module, module.consts[id].ty)
        }
        _ => false,
    }
}
