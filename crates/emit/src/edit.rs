//! Rewrites a function instruction by instruction, and builds the small pieces that passes share.

use glisten_base::HashMap;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;

use crate::support::Legal;

/// `constant, value`: says what a derived specialization constant is.
pub const DEFINE: Op = Op::SpecConstantOp;
/// The op of a pure instruction that a pass spells itself.
pub const FORMULA: Op = Op::CopyObject;
/// `buffer, offset`: a place in one of HLSL's byte-addressed buffers.
pub const BYTE_ADDRESS: Op = Op::PtrAccessChain;

/// The op of a type that stands for unused bytes. Its literals are their count, and the size of the member before.
pub const PADDING: Op = Op::Nop;

pub enum Edit {
    Keep,
    Replace(Value),
    Remove,
}

/// Visits each instruction, after those that it uses. What `visit` builds goes before the instruction.
pub fn rewrite(
    module: &mut Module,
    id: FuncId,
    mut visit: impl FnMut(&mut Builder, InstId) -> Legal<Edit>,
) -> Legal {
    build(module, id, |b| {
        let mut replaced = b.func.insts.table(None);
        for region in b.func.live_regions() {
            let mut nodes = Vec::new();
            for node in std::mem::take(&mut b.func.regions[region].nodes) {
                let Node::Inst(inst) = node else {
                    nodes.push(node);
                    continue;
                };
                for arg in &mut b.func.insts[inst].args {
                    if let Some(value) = arg.as_value().and_then(Value::as_inst).and_then(|id| replaced[id]) {
                        *arg = Operand::Value(value);
                    }
                }
                b.span = b.func.insts[inst].span;
                let first_new = b.func.insts.next_id();
                let edit = visit(b, inst)?;
                nodes.extend(take_built(b));
                match edit {
                    Edit::Keep => nodes.push(node),
                    Edit::Remove => {}
                    Edit::Replace(value) => {
                        replaced[inst] = Some(value);
                        if let Some(new) = value.as_inst().filter(|&new| new >= first_new) {
                            let Inst { name, flags, .. } = b.func.insts[inst];
                            b.func.insts[new].name = name;
                            b.func.insts[new].flags |= flags;
                        }
                    }
                }
            }
            b.func.regions[region].nodes = nodes;
        }
        b.func.replace_uses(&replaced);
        Ok(())
    })
}

pub fn rewrite_all(module: &mut Module, mut visit: impl FnMut(&mut Builder, InstId) -> Legal<Edit>) -> Legal {
    module.live_functions().into_iter().try_for_each(|id| rewrite(module, id, &mut visit))
}

/// Opens a function with a builder whose code goes nowhere until [`take_built`] is called.
pub fn build<R>(module: &mut Module, id: FuncId, change: impl FnOnce(&mut Builder) -> R) -> R {
    let func = std::mem::take(&mut module.functions[id]);
    let mut b = Builder::new(module, func);
    let result = change(&mut b);
    module.functions[id] = b.finish();
    result
}

pub fn take_built(b: &mut Builder) -> Vec<Node> {
    let scratch = b.region().expect("what passes build goes on to the next node");
    std::mem::take(&mut b.func.regions[scratch].nodes)
}

/// Puts what has been built before node `at` of a region.
pub fn insert_built(b: &mut Builder, region: RegionId, at: usize) {
    let built = take_built(b);
    b.func.regions[region].nodes.splice(at..at, built);
}

/// Calls `epilogue` for each return, and puts what it builds there.
pub fn before_returns(b: &mut Builder, mut epilogue: impl FnMut(&mut Builder, RegionId)) {
    for region in b.func.live_regions() {
        if b.func.regions[region].exit.target == Target::Return {
            epilogue(b, region);
            insert_built(b, region, b.func.regions[region].nodes.len());
        }
    }
}

pub fn remove_dead_code(module: &mut Module) {
    passes::for_each_function(module, |_, func| passes::remove_dead_code(func));
}

pub fn replace_globals(module: &mut Module, replacements: &HashMap<GlobalId, Value>) {
    for func in module.functions.values_mut() {
        func.map_uses(|value| match value {
            Value::Global(global) => replacements.get(&global).copied().unwrap_or(value),
            _ => value,
        });
    }
}

/// An instruction with its template. A spelled instruction has values, and then that text.
pub fn spelled(b: &mut Builder, op: Op, ty: Type, template: &str, values: &[Value]) -> Value {
    let text = Operand::Text(b.module.names.intern(template));
    b.inst(op, ty, values.iter().map(|&value| value.into()).chain([text]).collect())
}

pub fn template<'a>(module: &'a Module, inst: &Inst) -> Option<&'a str> {
    if let Some(&Operand::Text(text)) = inst.args.last() { Some(&module.names[text]) } else { None }
}

/// A type that is only a name in the language. Its parts, if it has any, are `component`s.
pub fn named_type(module: &mut Module, name: &str, component: Type) -> Type {
    let name = module.names.intern(name);
    module.types.other(ops::INTRINSIC, vec![Operand::Type(component), Operand::Text(name)])
}

pub fn type_name(module: &Module, ty: Type) -> Option<&str> {
    let TypeKind::Other(id) = module.types.kind(ty) else { return None };
    if let [_, Operand::Text(name)] = module.types.others[id].args[..] {
        Some(&module.names[name])
    } else {
        None
    }
}

pub fn array_of(module: &mut Module, element: Type, length: Option<ConstId>) -> Type {
    module.types.intern(TypeKind::Array { element, length, stride: None })
}

/// `ty` with `element` in place of what its arrays hold.
pub fn with_element(module: &mut Module, ty: Type, element: Type) -> Type {
    let TypeKind::Array { element: inner, length, .. } = module.types.kind(ty) else { return element };
    let inner = with_element(module, inner, element);
    array_of(module, inner, length)
}

/// How many parts a composite has when nothing is specialized.
pub fn default_count(module: &Module, ty: Type) -> Option<u32> {
    match module.types.kind(ty) {
        TypeKind::Array { length, .. } => Some(module.default_number(length?)?.bits as u32),
        _ => module.part_count(ty),
    }
}

pub fn is_array(module: &Module, ty: Type) -> bool {
    matches!(module.types.kind(ty), TypeKind::Array { .. })
}

pub fn is_aggregate(module: &Module, ty: Type) -> bool {
    matches!(module.types.kind(ty), TypeKind::Array { .. } | TypeKind::Struct(_))
}

/// What a pointer points to; any other type itself.
pub fn pointee(module: &Module, ty: Type) -> Type {
    module.types.as_pointer(ty).map_or(ty, |(_, pointee)| pointee)
}

pub fn add_global(module: &mut Module, name: &str, class: StorageClass, ty: Type) -> GlobalId {
    let id = module.add_global(class, ty);
    module.globals[id].name = Some(module.names.intern(name));
    id
}

pub fn retype_global(module: &mut Module, id: GlobalId, class: StorageClass, ty: Type) {
    module.globals[id].class = class;
    module.globals[id].ty = module.types.pointer(class, ty);
}

pub fn member(module: &mut Module, name: &str, ty: Type) -> Member {
    Member { name: Some(module.names.intern(name)), ty, decorations: Decorations::default() }
}

pub fn add_struct(module: &mut Module, name: &str, members: Vec<Member>) -> Type {
    let name = Some(module.names.intern(name));
    module.types.add_struct(Struct { name, members, decorations: Decorations::default() })
}

/// Records a built-in's name in the language.
pub fn set_semantic(module: &mut Module, decorations: &mut Decorations, name: &str) {
    let args = smallvec![Operand::Text(module.names.intern(name))];
    decorations.0.push(Attribute { kind: Decoration::UserSemantic, args });
}

pub fn semantic<'a>(module: &'a Module, decorations: &Decorations) -> Option<&'a str> {
    if let [Operand::Text(name)] = decorations.get(Decoration::UserSemantic)? {
        Some(&module.names[*name])
    } else {
        None
    }
}

/// The variable that a pointer is derived from, and all the indices from there.
pub fn path(func: &Function, mut pointer: Value) -> (Value, Vec<Value>) {
    let mut indices = Vec::new();
    while let Some(chain) = func.defined_by(pointer, Op::AccessChain) {
        indices.extend(chain.values().skip(1).collect::<Vec<_>>().into_iter().rev());
        pointer = chain.value(0);
    }
    indices.reverse();
    (pointer, indices)
}

/// Shorthands that fold constants and skip what would do nothing.
pub trait Build {
    fn uint(&mut self, value: u32) -> Value;
    fn shape_of(&self, value: Value) -> Shape;
    fn folded(&mut self, op: Op, ty: Type, args: &[Value]) -> Value;
    fn part_pointer(&mut self, pointer: Value, index: u32) -> Value;
    fn swizzle(&mut self, vector: Value, picked: impl IntoIterator<Item = u32>) -> Value;
    /// The same bits with another component type of that width; an integer or `bool` as any integer.
    fn cast(&mut self, value: Value, to: Scalar) -> Value;
}

impl Build for Builder<'_> {
    fn uint(&mut self, value: u32) -> Value {
        self.module.u32(value).into()
    }

    fn shape_of(&self, value: Value) -> Shape {
        self.type_of(value).shape().expect("the value is numeric")
    }

    fn folded(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let operands: Operands = args.iter().map(|&arg| arg.into()).collect();
        fold_constant(self.module, op, ty, &operands).map_or_else(|| self.inst(op, ty, operands), Value::from)
    }

    fn part_pointer(&mut self, pointer: Value, index: u32) -> Value {
        let index = self.uint(index);
        self.access(pointer, &[index])
    }

    fn swizzle(&mut self, vector: Value, picked: impl IntoIterator<Item = u32>) -> Value {
        let (picked, shape): (Vec<u32>, _) = (picked.into_iter().collect(), self.shape_of(vector));
        if picked.iter().copied().eq(0..shape.rows.into()) {
            return vector;
        } else if let [only] = picked[..] {
            return self.extract(vector, only);
        }
        let ty = Type::vector(shape.scalar, picked.len() as u8);
        let args: Operands =
            [vector.into(); 2].into_iter().chain(picked.into_iter().map(Operand::Literal)).collect();
        fold_constant(self.module, Op::VectorShuffle, ty, &args)
            .map_or_else(|| self.inst(Op::VectorShuffle, ty, args), Value::from)
    }

    fn cast(&mut self, value: Value, to: Scalar) -> Value {
        let from = self.shape_of(value);
        let op = match from.scalar {
            same if same == to => return value,
            from if from.bits() == to.bits() => Op::Bitcast,
            from if from.is_signed() => Op::SConvert,
            _ => Op::UConvert,
        };
        self.folded(op, from.with(to).ty(), &[value])
    }
}
