//! Lays out the record of a vertex that leaves the last stage before the rasterizer.

use std::ops::Range;

use glisten_base::HashMap;
use glisten_grammar::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use glisten_ir::*;

use super::OpenShader;
use super::interface::{Key, Path};
use crate::feedback::{Capture, CapturedBuffer};
use crate::limits::MAX_FEEDBACK_BUFFERS;

/// Where a vertex keeps its outputs, after the four words of its position.
pub struct Record {
    pub point_size: Option<usize>,
    pub layer: Option<usize>,
    pub viewport: Option<usize>,
    pub primitive_id: Option<usize>,
    pub clip_distances: Range<usize>,
    pub cull_distances: Range<usize>,
    /// The first of the words that the fragment shader reads.
    pub varyings: usize,
    /// What transform feedback writes to each of its buffers.
    pub captured: [Option<CapturedBuffer>; MAX_FEEDBACK_BUFFERS],
    pub keys: Vec<Key>,
}

impl Record {
    pub fn lay_out(shader: &OpenShader, varyings: &[Key]) -> Record {
        let outputs = &shader.interface.outputs;
        let mut keys: Vec<Key> = (0..4)
            .map(|index| Key::BuiltIn(BuiltIn::Position, index))
            .collect();
        let mut add = |wanted: BuiltIn| {
            let start = keys.len();
            let written = outputs
                .iter()
                .filter(|leaf| leaf.built_in() == Some(wanted));
            keys.extend(written.map(|leaf| leaf.key));
            start..keys.len()
        };
        let mut record = Record {
            point_size: add(BuiltIn::PointSize).min(),
            layer: add(BuiltIn::Layer).min(),
            viewport: add(BuiltIn::ViewportIndex).min(),
            primitive_id: add(BuiltIn::PrimitiveId).min(),
            clip_distances: add(BuiltIn::ClipDistance),
            cull_distances: add(BuiltIn::CullDistance),
            varyings: keys.len().next_multiple_of(4),
            captured: shader.declared.buffers.clone(),
            keys,
        };
        Key::pad_to_fours(&mut record.keys);
        record.keys.extend(varyings);
        for leaf in outputs {
            let place = (leaf.global, leaf.path.clone());
            let Some(&(buffer, offset)) = shader.declared.places.get(&place) else {
                continue;
            };
            for (offset, key) in (offset..).step_by(4).zip(leaf.keys()) {
                let known = record.keys.iter().position(|&own| own == key);
                let word = known.unwrap_or(record.keys.len());
                if known.is_none() {
                    record.keys.push(key);
                }
                if let Some(buffer) = &mut record.captured[buffer] {
                    buffer.captures.push(Capture { word, offset });
                }
            }
        }
        Key::pad_to_fours(&mut record.keys);
        record
    }
}

/// What a shader's decorations say of transform feedback.
#[derive(Default)]
pub struct Declared {
    /// Without their captures.
    buffers: [Option<CapturedBuffer>; MAX_FEEDBACK_BUFFERS],
    /// The buffer and the offset of each scalar that is captured, by its variable and its path.
    places: HashMap<(GlobalId, Path), (usize, usize)>,
}

/// What a member inherits from its variable, unless it says otherwise.
#[derive(Clone, Copy, Default)]
struct Inherited {
    buffer: u32,
    stride: u32,
    stream: u32,
}

impl Inherited {
    fn with(self, decorations: &Decorations) -> Inherited {
        let stated = |decoration, old| decorations.literal(decoration).unwrap_or(old);
        Inherited {
            buffer: stated(Decoration::XfbBuffer, self.buffer),
            stride: stated(Decoration::XfbStride, self.stride),
            stream: stated(Decoration::Stream, self.stream),
        }
    }
}

impl Declared {
    pub fn of(module: &Module) -> Declared {
        let mut declared = Declared::default();
        let entry = &module.entry_points[0];
        if !entry.modes.has(ExecutionMode::Xfb) {
            return declared;
        }
        let is_used = module.globals_used_by(module.live_functions());
        for (global, variable) in module.globals.iter() {
            let is_own = is_used[global] || entry.interface.contains(&global);
            let ty = module.global_type(global);
            let is_small = glisten_base::limits::VARYING_SCALARS.allows(module.leaf_count(ty));
            if variable.class == StorageClass::Output && is_own && is_small {
                let mut walk = Walk {
                    module,
                    global,
                    path: SmallVec::new(),
                    declared: &mut declared,
                };
                let inherited = Inherited::default().with(&variable.decorations);
                match variable.decorations.literal(Decoration::Offset) {
                    Some(offset) if !is_block(module, ty) => {
                        walk.capture(ty, inherited, offset);
                    }
                    _ => walk.blocks(ty, inherited),
                }
            }
        }
        declared
    }
}

/// Whether the members of a struct, or of those in an array, say where they go.
fn is_block(module: &Module, ty: Type) -> bool {
    let block = module.types.as_struct(module.types.without_arrays(ty));
    let has_offset = |member: &Member| member.decorations.has(Decoration::Offset);
    block.is_some_and(|block| {
        block.decorations.has(Decoration::Block) && block.members.iter().any(has_offset)
    })
}

struct Walk<'a> {
    module: &'a Module,
    global: GlobalId,
    path: Path,
    declared: &'a mut Declared,
}

impl Walk<'_> {
    /// Each block of an array goes to the next buffer.
    fn blocks(&mut self, ty: Type, inherited: Inherited) {
        let module = self.module;
        if let Some(block) = module.types.as_struct(ty) {
            for (index, member) in (0..).zip(&block.members) {
                if let Some(offset) = member.decorations.literal(Decoration::Offset) {
                    self.path.push(index);
                    self.capture(member.ty, inherited.with(&member.decorations), offset);
                    self.path.pop();
                }
            }
        } else if let TypeKind::Array { element, .. } = module.types.kind(ty) {
            for index in 0..module.part_count(ty).unwrap_or(0) {
                let skipped = index * interface::element_count(module, element);
                let buffer = inherited.buffer.saturating_add(skipped);
                self.path.push(index);
                self.blocks(
                    element,
                    Inherited {
                        buffer,
                        ..inherited
                    },
                );
                self.path.pop();
            }
        }
    }

    /// Packs scalars from an offset on, and gives the offset after them. Whatever holds 64 bits is aligned to them.
    fn capture(&mut self, ty: Type, inherited: Inherited, offset: u32) -> u32 {
        let module = self.module;
        let is_wide = |shape: Shape| u32::from(shape.scalar.bits() == 64);
        let align = match interface::sum_over_leaves(module, ty, &is_wide) {
            0 => 4,
            _ => 8,
        };
        let aligned = |offset: u32| offset.checked_next_multiple_of(align).unwrap_or(u32::MAX);
        let mut offset = aligned(offset);
        if ty.as_scalar().is_some() {
            let buffer = inherited.buffer as usize;
            let end = offset.saturating_add(align);
            if let Some(place) = self.declared.buffers.get_mut(buffer) {
                let captured = place.get_or_insert_default();
                captured.stream = inherited.stream as usize;
                captured.stride = captured.stride.max(inherited.stride.max(end) as usize);
                let scalar = (self.global, self.path.clone());
                self.declared
                    .places
                    .insert(scalar, (buffer, offset as usize));
            }
            return end;
        }
        for index in 0..module.part_count(ty).unwrap_or(0) {
            if let Some(part) = module.types.part(ty, index) {
                self.path.push(index);
                offset = self.capture(part, inherited, offset);
                self.path.pop();
            }
        }
        aligned(offset)
    }
}
