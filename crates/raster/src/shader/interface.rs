//! Takes a stage's inputs and outputs apart into scalars, and makes their variables private.

use glisten_base::{Diagnostic, HashSet, Span, limits};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::*;

use super::code::{Code, Word};
use super::unsupported;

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
}

/// A scalar within an input or output variable.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub global: GlobalId,
    pub path: SmallVec<[u32; 4]>,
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

    /// Its value as the word that `key` names, if it has that word.
    pub fn word<'a, 'm>(&self, code: &'a Code<'m>, key: Key) -> Option<Word<'a, 'm>> {
        let index = self.keys().position(|own| own == key)?;
        let value = self.load(code);
        Some(match self.scalar.bits() {
            64 => (value.as_unsigned() >> (32 * index as i64)).convert(Scalar::U32),
            _ => value.convert(self.carrier()),
        })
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
        let uses = uses(module);
        let mut interface = Interface::default();
        let mut taken = module.globals.table(false);
        for (id, global) in module.globals.iter() {
            let built_in = global.decorations.literal(Decoration::BuiltIn).map(BuiltIn);
            let leaves = match global.class {
                StorageClass::Input
                    if built_in.is_none_or(|which| !OF_THE_EXECUTOR.contains(&which)) =>
                {
                    &mut interface.inputs
                }
                StorageClass::Output => &mut interface.outputs,
                _ => continue,
            };
            let ty = module.global_type(id);
            if !limits::VARYING_SCALARS.allows(module.leaf_count(ty)) {
                return Err(
                    glisten_base::Code::TooLarge.refusal(global.span, limits::VARYING_SCALARS)
                );
            } else if global.decorations.has(Decoration::PerVertexKHR) {
                return Err(unsupported(
                    global.span,
                    "inputs with a value for each vertex",
                ));
            }
            let (path, qualifiers) = Default::default();
            let whole = Leaf {
                global: id,
                path,
                scalar: Scalar::U32,
                key: Key::Located(0),
                qualifiers,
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

/// Each global that code names, with the member if it is a struct of which only that is meant.
fn uses(module: &Module) -> HashSet<(GlobalId, Option<u32>)> {
    let mut uses = HashSet::default();
    for func in module
        .live_functions()
        .into_iter()
        .map(|id| &module.functions[id])
    {
        for inst in func.live_insts().map(|id| &func.insts[id]) {
            for value in inst.values() {
                let Value::Global(id) = value else { continue };
                let is_member = ops::is_chain(inst.op)
                    && module.types.as_struct(module.global_type(id)).is_some();
                let member = match inst.values().nth(1) {
                    Some(index) if is_member => module.as_u32(index),
                    _ => None,
                };
                uses.insert((id, member));
            }
        }
    }
    uses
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
