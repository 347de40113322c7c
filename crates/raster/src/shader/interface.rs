//! Takes a stage's inputs and outputs apart into scalars, and makes their variables private.

use glisten_base::{Diagnostic, HashSet, Span, limits};
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::expand::{Emit, Term};
use glisten_ir::*;

use super::code::{Code, Word};
use super::unsupported;
use crate::exchange::Table;

/// The built-ins that the executor has values for.
const OF_THE_EXECUTOR: [BuiltIn; 8] = [
    BuiltIn::SubgroupSize,
    BuiltIn::SubgroupLocalInvocationId,
    BuiltIn::SubgroupEqMask,
    BuiltIn::SubgroupGeMask,
    BuiltIn::SubgroupGtMask,
    BuiltIn::SubgroupLeMask,
    BuiltIn::SubgroupLtMask,
    BuiltIn::DeviceIndex,
];

/// And those that it has in the stages whose workgroups are the shader's own.
const OF_A_WORKGROUP: [BuiltIn; 7] = [
    BuiltIn::LocalInvocationId,
    BuiltIn::LocalInvocationIndex,
    BuiltIn::GlobalInvocationId,
    BuiltIn::WorkgroupId,
    BuiltIn::WorkgroupSize,
    BuiltIn::NumSubgroups,
    BuiltIn::SubgroupId,
];

/// The built-ins that each vertex has.
const OF_A_VERTEX: [BuiltIn; 4] = [
    BuiltIn::Position,
    BuiltIn::PointSize,
    BuiltIn::ClipDistance,
    BuiltIn::CullDistance,
];

/// Names one word of an interface. Stages and attachments are matched by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// Four times the location, plus the component.
    Located(u32),
    /// The same, for the second input of dual-source blending.
    SecondSource(u32),
    BuiltIn(BuiltIn, u32),
}

impl Key {
    /// No variable has it.
    const PADDING: Key = Key::BuiltIn(BuiltIn(u32::MAX), 0);

    /// Kernels and the host move records fastest in fours of words.
    pub fn pad_to_fours(keys: &mut Vec<Key>) {
        keys.resize(keys.len().next_multiple_of(4), Key::PADDING);
    }

    fn plus(self, words: u32) -> Key {
        match self {
            Key::Located(word) => Key::Located(word.saturating_add(words)),
            Key::SecondSource(word) => Key::SecondSource(word.saturating_add(words)),
            Key::BuiltIn(built_in, index) => Key::BuiltIn(built_in, index + words),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Qualifiers {
    pub flat: bool,
    pub linear: bool,
    pub centroid: bool,
    pub sample: bool,
    /// A fragment shader sees its value at each vertex.
    pub per_vertex: bool,
    pub per_primitive: bool,
    /// The one that a geometry shader emits it to.
    pub stream: u32,
}

/// The indices that lead to a part of a variable.
pub type Path = SmallVec<[u32; 4]>;

/// A scalar within an input or output variable.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub global: GlobalId,
    /// Whether the variable has an element for each vertex or primitive. The path then starts within an element.
    pub is_arrayed: bool,
    pub path: Path,
    pub scalar: Scalar,
    pub key: Key,
    pub qualifiers: Qualifiers,
    pub span: Span,
}

impl Leaf {
    /// A scalar of 64 bits takes two words.
    pub fn keys(&self) -> impl Iterator<Item = Key> + use<> {
        let first = self.key;
        (0..self.scalar.bits().div_ceil(32)).map(move |word| first.plus(word))
    }

    pub fn load<'a, 'm>(&self, code: &'a Code<'m>) -> Word<'a, 'm> {
        // The sanitizer then blames the declaration for an output that was not written.
        code.b().span = self.span;
        code.load(Value::Global(self.global), &self.path)
    }

    pub fn store(&self, code: &Code, word: Word) {
        code.store(
            Value::Global(self.global),
            &self.path,
            word.convert(self.scalar),
        );
    }

    /// The 32-bit type that holds it between stages.
    pub fn carrier(&self) -> Scalar {
        Scalar::of(self.scalar.class(), 32).unwrap_or(Scalar::U32)
    }

    /// A value of its type as one word for each of its keys.
    pub fn split<'a, E: Emit>(&self, value: Term<'a, E>) -> SmallVec<[Term<'a, E>; 2]> {
        if self.scalar.bits() < 64 {
            return smallvec![value.convert(self.carrier())];
        }
        let bits = value.as_unsigned();
        [bits, bits >> 32]
            .map(|half| half.convert(Scalar::U32))
            .into()
    }

    /// The reverse of [`Self::split`], but for the last conversion. `word` gives one by its position.
    pub fn join<'a, 'm>(&self, word: impl Fn(usize) -> Word<'a, 'm>) -> Word<'a, 'm> {
        if self.scalar.bits() < 64 {
            return word(0).bitcast(self.carrier());
        }
        let [lower, upper] = [0, 1].map(|half| word(half).convert(Scalar::U64));
        (upper << 32 | lower).bitcast(self.scalar)
    }

    /// Its value as the word that `key` names, if it has that word.
    pub fn word<'a, 'm>(&self, code: &'a Code<'m>, key: Key) -> Option<Word<'a, 'm>> {
        let index = self.keys().position(|own| own == key)?;
        Some(self.split(self.load(code))[index])
    }

    pub fn built_in(&self) -> Option<BuiltIn> {
        match self.key {
            Key::BuiltIn(built_in, _) => Some(built_in),
            _ => None,
        }
    }

    /// For a built-in that the stage has no value for.
    pub fn refusal(&self) -> Diagnostic {
        match self.built_in() {
            Some(built_in) => unsupported(self.span, format_args!("the built-in {built_in:?}")),
            None => unsupported(self.span, "an input with a location in this stage"),
        }
    }
}

/// The words of some scalars, in order.
pub fn keys_of(leaves: &[Leaf]) -> Vec<Key> {
    leaves.iter().flat_map(Leaf::keys).collect()
}

/// Gives inputs the values that `value_of` has for them.
pub fn set_inputs<'a, 'm>(
    code: &'a Code<'m>,
    leaves: &[Leaf],
    value_of: impl Fn(BuiltIn, usize) -> Option<Word<'a, 'm>>,
) -> Result<(), Diagnostic> {
    for leaf in leaves {
        let Key::BuiltIn(built_in, index) = leaf.key else {
            return Err(leaf.refusal());
        };
        let value = value_of(built_in, index as usize);
        leaf.store(code, value.ok_or_else(|| leaf.refusal())?);
    }
    Ok(())
}

/// Writes the record that has these keys, from outputs. A word that they lack is zero.
pub fn write_record(code: &Code, outputs: &[Leaf], keys: &[Key], table: Table, record: Word) {
    let value = |&key: &Key| outputs.iter().find_map(|leaf| leaf.word(code, key));
    let words: Vec<_> = keys.iter().map(value).collect();
    for (position, word) in words.into_iter().enumerate() {
        let word = word.unwrap_or(code.index(0));
        code.write_table(table, record, code.index(position), word);
    }
}

/// Only what the entry point's code names is listed.
#[derive(Default)]
pub struct Interface {
    pub inputs: Vec<Leaf>,
    pub outputs: Vec<Leaf>,
}

impl Interface {
    pub fn output(&self, key: Key) -> Option<&Leaf> {
        self.outputs.iter().find(|leaf| leaf.key == key)
    }

    /// The module has one entry point, and is specialized.
    pub fn take_from(module: &mut Module) -> Result<Interface, Diagnostic> {
        let stage = module.entry_points[0].stage;
        let uses = uses(module, stage);
        let mut interface = Interface::default();
        let mut taken = module.globals.table(false);
        for (id, global) in module.globals.iter() {
            let built_in = global.decorations.literal(Decoration::BuiltIn).map(BuiltIn);
            let leaves = match global.class {
                StorageClass::Input if built_in.is_none_or(|it| !is_of_executor(it, stage)) => {
                    &mut interface.inputs
                }
                StorageClass::Output => &mut interface.outputs,
                _ => continue,
            };
            let is_arrayed = is_arrayed(module, id, stage);
            let ty = element_type(module, id, stage);
            if !limits::VARYING_SCALARS.allows(module.leaf_count(ty)) {
                return Err(
                    glisten_base::Code::TooLarge.refusal(global.span, limits::VARYING_SCALARS)
                );
            }
            let whole = Leaf {
                global: id,
                is_arrayed,
                path: SmallVec::new(),
                scalar: Scalar::U32,
                key: Key::Located(0),
                qualifiers: Qualifiers::default(),
                span: global.span,
            };
            let mut found = Vec::new();
            flatten(module, ty, decorate(whole, &global.decorations), &mut found);
            // A block of built-ins has members that the shader knows nothing of.
            let is_used = |leaf: &Leaf| {
                let member = module.types.as_struct(ty).and(leaf.path.first().copied());
                global.initializer.is_some()
                    || uses.contains(&(id, None))
                    || uses.contains(&(id, member))
            };
            leaves.extend(found.into_iter().filter(is_used));
            taken[id] = true;
        }
        for id in module.live_functions() {
            module.with_function(id, |module, func| {
                for inst in func.live_insts().collect::<Vec<_>>() {
                    if matches!(func.root_pointer(Value::Inst(inst)), Value::Global(root) if taken[root]) {
                        func.insts[inst].ty = privately(module, func.insts[inst].ty);
                    }
                }
            });
        }
        for id in module.globals.ids().filter(|&id| taken[id]) {
            let ty = privately(module, module.globals[id].ty);
            let global = &mut module.globals[id];
            (global.ty, global.class, global.decorations) =
                (ty, StorageClass::Private, Decorations::default());
        }
        Ok(interface)
    }
}

fn privately(module: &mut Module, ty: Type) -> Type {
    module.types.as_pointer(ty).map_or(ty, |(_, pointee)| {
        module.types.pointer(StorageClass::Private, pointee)
    })
}

fn is_of_executor(built_in: BuiltIn, stage: Stage) -> bool {
    let has_workgroups = matches!(stage, Stage::Task | Stage::Mesh);
    OF_THE_EXECUTOR.contains(&built_in) || (has_workgroups && OF_A_WORKGROUP.contains(&built_in))
}

fn is_arrayed(module: &Module, id: GlobalId, stage: Stage) -> bool {
    let built_in = module.globals[id].decorations.literal(Decoration::BuiltIn);
    let is_single = built_in.is_some_and(|number| !OF_A_VERTEX.contains(&BuiltIn(number)));
    let is_array = matches!(
        module.types.kind(module.global_type(id)),
        TypeKind::Array { .. }
    );
    is_array && interface::is_arrayed(module, id, stage) && (stage == Stage::Mesh || !is_single)
}

/// What one vertex or primitive has of a variable.
fn element_type(module: &Module, id: GlobalId, stage: Stage) -> Type {
    let ty = module.global_type(id);
    match module.types.part(ty, 0) {
        Some(element) if is_arrayed(module, id, stage) => element,
        _ => ty,
    }
}

/// Each global that code names, with the member if it is a struct of which only that is meant.
fn uses(module: &Module, stage: Stage) -> HashSet<(GlobalId, Option<u32>)> {
    let mut uses = HashSet::default();
    for func in module
        .live_functions()
        .into_iter()
        .map(|id| &module.functions[id])
    {
        for inst in func.live_insts().map(|id| &func.insts[id]) {
            if ops::is_chain(inst.op) {
                continue;
            }
            for pointer in inst.values() {
                let Value::Global(id) = func.root_pointer(pointer) else {
                    continue;
                };
                let indices = chain_indices(func, pointer);
                let is_struct = module.types.as_struct(element_type(module, id, stage));
                let member = match indices.get(usize::from(is_arrayed(module, id, stage))) {
                    Some(&index) if is_struct.is_some() => module.as_u32(index),
                    _ => None,
                };
                uses.insert((id, member));
            }
        }
    }
    uses
}

/// The indices that lead from a variable to a pointer, through any number of chains.
pub fn chain_indices(func: &Function, mut pointer: Value) -> Vec<Value> {
    let mut indices = Vec::new();
    while let Some(link) = pointer.as_inst().map(|id| &func.insts[id])
        && ops::is_chain(link.op)
    {
        indices.splice(..0, link.values().skip(1));
        pointer = link.value(0);
    }
    indices
}

fn decorate(mut leaf: Leaf, decorations: &Decorations) -> Leaf {
    if let Some(built_in) = decorations.literal(Decoration::BuiltIn) {
        leaf.key = Key::BuiltIn(BuiltIn(built_in), 0);
    } else if let Some(location) = decorations.literal(Decoration::Location) {
        let kind = if decorations.literal(Decoration::Index) == Some(1) {
            Key::SecondSource
        } else {
            Key::Located
        };
        leaf.key = kind(location.saturating_mul(4));
    }
    leaf.key = leaf
        .key
        .plus(decorations.literal(Decoration::Component).unwrap_or(0) % 4);
    leaf.qualifiers.flat |= decorations.has(Decoration::Flat);
    leaf.qualifiers.linear |= decorations.has(Decoration::NoPerspective);
    leaf.qualifiers.centroid |= decorations.has(Decoration::Centroid);
    leaf.qualifiers.sample |= decorations.has(Decoration::Sample);
    leaf.qualifiers.per_vertex |= decorations.has(Decoration::PerVertexKHR);
    leaf.qualifiers.per_primitive |= decorations.has(Decoration::PerPrimitiveEXT);
    if let Some(stream) = decorations.literal(Decoration::Stream) {
        leaf.qualifiers.stream = stream;
    }
    leaf
}

/// Lists the scalars of the part that `at` names, and gives the key of what follows it.
fn flatten(module: &Module, ty: Type, at: Leaf, leaves: &mut Vec<Leaf>) -> Key {
    let part = |index: u32, key: Key| Leaf {
        path: at.path.iter().copied().chain([index]).collect(),
        key,
        ..at.clone()
    };
    if let Some(shape) = ty.shape().filter(|shape| !shape.is_matrix()) {
        let step = shape.scalar.bits().div_ceil(32);
        let scalar = shape.scalar;
        let component = |index| {
            if shape.is_scalar() {
                at.clone()
            } else {
                part(index, at.key.plus(index * step))
            }
        };
        leaves.extend((0..shape.components()).map(|index| Leaf {
            scalar,
            ..component(index)
        }));
        let words = shape.components() * step;
        return at.key.plus(if let Key::BuiltIn(..) = at.key {
            words
        } else {
            words.next_multiple_of(4)
        });
    }
    (0..module.part_count(ty).unwrap_or(0)).fold(at.key, |key, index| {
        match module.types.as_struct(ty) {
            Some(definition) => {
                let member = &definition.members[index as usize];
                let key = if let Key::Located(word) = key {
                    Key::Located(word & !3)
                } else {
                    key
                };
                flatten(
                    module,
                    member.ty,
                    decorate(part(index, key), &member.decorations),
                    leaves,
                )
            }
            None => module.types.part(ty, index).map_or(key, |element| {
                flatten(module, element, part(index, key), leaves)
            }),
        }
    })
}
