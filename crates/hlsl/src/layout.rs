//! Where values lie in buffers, under each of DXC's sets of rules.

use glisten_base::{HashMap, Span};
use glisten_grammar::Decoration;
use glisten_ir::layout::round_up;
use glisten_ir::{self as ir, Module, Scalar};

use crate::Packing;
use crate::syntax::Major;
use crate::types::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rules {
    Std140,
    Std430,
    /// A vector is aligned as its components are, unless it would then cross a multiple of 16 bytes.
    RelaxedStd140,
    RelaxedStd430,
    /// Direct3D's constant buffers: relaxed `std140` in which an aggregate has no padding at its end.
    Registers,
    /// Direct3D's structured buffers, which are laid out as C would.
    Natural,
    /// The same, but a struct has no padding at its end.
    Scalar,
}

impl Rules {
    pub fn for_constants(packing: Packing) -> Rules {
        match packing {
            Packing::Relaxed => Rules::RelaxedStd140,
            Packing::OpenGl => Rules::Std140,
            Packing::Direct3d => Rules::Registers,
            Packing::C => Rules::Natural,
            Packing::Scalar => Rules::Scalar,
        }
    }

    /// The rules that a type of Slang's library names, by [`crate::predeclared::data_layout`].
    pub fn numbered(number: u32) -> Option<Rules> {
        [
            None,
            Some(Rules::Std140),
            Some(Rules::Std430),
            Some(Rules::Scalar),
            Some(Rules::Natural),
        ]
        .get(number as usize)
        .copied()
        .flatten()
    }

    /// Slang's declared push constants have these rules too.
    pub fn for_texture_buffers(packing: Packing) -> Rules {
        if packing == Packing::Direct3d {
            Rules::Registers
        } else {
            Rules::for_storage(packing)
        }
    }

    pub fn for_storage(packing: Packing) -> Rules {
        match packing {
            Packing::Relaxed => Rules::RelaxedStd430,
            Packing::OpenGl => Rules::Std430,
            Packing::Direct3d | Packing::C => Rules::Natural,
            Packing::Scalar => Rules::Scalar,
        }
    }

    fn aggregate_align(self, align: u64) -> u64 {
        if matches!(
            self,
            Rules::Std140 | Rules::RelaxedStd140 | Rules::Registers
        ) {
            align.max(16)
        } else {
            align
        }
    }

    fn vector(self, base: Base, count: u8) -> Extent {
        let bytes = u64::from(base.scalar().bytes());
        let aligned = if matches!(self, Rules::Registers | Rules::Natural | Rules::Scalar) {
            1
        } else {
            count.next_power_of_two()
        };
        Extent {
            size: bytes * u64::from(count),
            align: bytes * u64::from(aligned),
        }
    }

    pub fn stride(self, element: Extent) -> u64 {
        // SPIR-V allows no stride of 0.
        round_up(element.size.max(1), self.aggregate_align(element.align))
    }

    fn array(self, element: Extent, length: u32) -> Extent {
        let stride = self.stride(element);
        let padding = if self == Rules::Registers && length > 0 {
            stride - element.size
        } else {
            0
        };
        Extent {
            size: stride.saturating_mul(length.into()).saturating_sub(padding),
            align: self.aggregate_align(element.align),
        }
    }

    /// The vectors of a matrix that lies in memory as an array of them, and how many there are.
    fn matrix_vectors(self, numeric: Numeric, major: Major) -> Option<(Extent, u8)> {
        let Shape::Matrix(rows, columns) = numeric.shape else {
            return None;
        };
        let (count, length) = if major == Major::Row {
            (rows, columns)
        } else {
            (columns, rows)
        };
        let is_array = numeric.shape.as_grid().is_some() || (self == Rules::Registers && count > 1);
        is_array.then(|| (self.vector(numeric.base, length), count))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

/// Places members one after another.
pub struct Cursor {
    rules: Rules,
    pub end: u64,
    align: u64,
}

impl Cursor {
    pub fn new(rules: Rules) -> Cursor {
        Cursor {
            rules,
            end: 0,
            align: 1,
        }
    }

    pub fn place(&mut self, types: &Types, member: &Member) -> u64 {
        let extent = extent(types, member.ty, self.rules, member.major);
        let mut offset = round_up(self.end, extent.align);
        if let Some(numeric) = types.numeric(member.ty)
            && matches!(
                self.rules,
                Rules::RelaxedStd140 | Rules::RelaxedStd430 | Rules::Registers
            )
            && self.rules.matrix_vectors(numeric, member.major).is_none()
        {
            if numeric.base.bits() <= 32 {
                offset = round_up(self.end, numeric.base.scalar().bytes().into());
            }
            if offset % 16 + extent.size > 16 {
                offset = round_up(offset, 16);
            }
        }
        offset = member.offset.map_or(offset, u64::from);
        self.end = offset.saturating_add(extent.size);
        self.align = self.align.max(extent.align);
        offset
    }
}

pub fn extent(types: &Types, ty: Ty, rules: Rules, major: Major) -> Extent {
    if let Some(numeric) = types.numeric(ty) {
        return match rules.matrix_vectors(numeric, major) {
            Some((vector, count)) => rules.array(vector, count.into()),
            None => rules.vector(numeric.base, numeric.count()),
        };
    }
    if let Some(array) = types.as_array(ty) {
        return rules.array(
            extent(types, array.element, rules, major),
            array.length.unwrap_or(0),
        );
    }
    let Ty::Struct(id) = ty else {
        return Extent { size: 8, align: 8 };
    };
    let mut cursor = Cursor::new(rules);
    let members = &types.structs[id].members;
    for member in members {
        cursor.place(types, member);
    }
    if members.is_empty() {
        return Extent { size: 0, align: 1 };
    }
    let align = rules.aggregate_align(cursor.align);
    let is_padded = !matches!(rules, Rules::Registers | Rules::Scalar);
    Extent {
        size: if is_padded {
            round_up(cursor.end, align)
        } else {
            cursor.end
        },
        align,
    }
}

/// The size of a type without the padding at its end.
pub fn unpadded_size(types: &Types, ty: Ty, rules: Rules, major: Major) -> u64 {
    match (ty, types.as_array(ty)) {
        (
            _,
            Some(Array {
                element,
                length: Some(length @ 1..),
            }),
        ) => {
            let stride = rules.stride(extent(types, element, rules, major));
            stride * u64::from(length - 1) + unpadded_size(types, element, rules, major)
        }
        (Ty::Struct(id), _) => {
            let mut cursor = Cursor::new(rules);
            let mut end = 0;
            for member in &types.structs[id].members {
                end = cursor.place(types, member)
                    + unpadded_size(types, member.ty, rules, member.major);
            }
            end
        }
        _ => extent(types, ty, rules, major).size,
    }
}

/// What Slang's `sizeof` measures: a `bool` is a byte, and nothing is padded at its end.
pub fn packed_extent(types: &Types, ty: Ty) -> Extent {
    match (ty, types.numeric(ty), types.as_array(ty)) {
        (_, Some(numeric), _) => {
            let align = if numeric.base == Base::Bool {
                1
            } else {
                numeric.base.scalar().bytes().into()
            };
            Extent {
                size: align * u64::from(numeric.count()),
                align,
            }
        }
        (_, _, Some(array)) => {
            let Extent { size, align } = packed_extent(types, array.element);
            let length = u64::from(array.length.unwrap_or(0));
            Extent {
                size: round_up(size, align)
                    .saturating_mul(length.saturating_sub(1))
                    .saturating_add(size * length.min(1)),
                align,
            }
        }
        (Ty::Struct(id), ..) => {
            types.structs[id]
                .members
                .iter()
                .fold(Extent { size: 0, align: 1 }, |before, member| {
                    let own = packed_extent(types, member.ty);
                    Extent {
                        size: round_up(before.size, own.align).saturating_add(own.size),
                        align: before.align.max(own.align),
                    }
                })
        }
        (Ty::Void, ..) => Extent { size: 0, align: 1 },
        _ => Extent { size: 8, align: 8 },
    }
}

/// Whether a type holds a column-major matrix that is not of floats. Such a matrix is an array of its rows in the IR,
/// which cannot be laid out by columns.
pub fn holds_unplaceable_matrix(types: &Types, ty: Ty, major: Major) -> bool {
    match types.without_arrays(ty) {
        Ty::Numeric(numeric) => {
            major == Major::Column && !numeric.base.is_float() && numeric.shape.as_grid().is_some()
        }
        Ty::Struct(id) => types.structs[id]
            .members
            .iter()
            .any(|member| holds_unplaceable_matrix(types, member.ty, member.major)),
        _ => false,
    }
}

/// Makes the IR types that state their layout. A `bool` is an integer in them.
#[derive(Default)]
pub struct Layouts {
    structs: HashMap<(StructId, Rules), ir::Type>,
    /// As in slangc, a `bool` is signed and a pointer has its type.
    pub follows_slang: bool,
    /// The types that are being laid out behind a pointer, one within another.
    open_pointees: Vec<Ty>,
    /// For an editor: the name and the offset of each member that has been placed.
    pub offsets: Option<Vec<(Span, u64)>>,
}

impl Layouts {
    pub fn lower(
        &mut self,
        types: &mut Types,
        module: &mut Module,
        ty: Ty,
        rules: Rules,
        major: Major,
    ) -> ir::Type {
        if let Some(mut numeric) = types.numeric(ty) {
            if numeric.base == Base::Bool {
                numeric.base = if self.follows_slang {
                    Base::Int
                } else {
                    Base::Uint
                };
            }
            return match rules.matrix_vectors(numeric, major) {
                Some((vector, count)) if numeric.shape.as_grid().is_none() => {
                    let element = ir::Type::scalar(numeric.base.scalar());
                    array_type(
                        module,
                        element,
                        Some(count.into()),
                        Some(rules.stride(vector) as u32),
                    )
                }
                Some(_) if !numeric.base.is_float() => {
                    let (row, rows) = rules
                        .matrix_vectors(numeric, Major::Row)
                        .expect("it is a grid");
                    array_type(
                        module,
                        numeric.row(),
                        Some(rows.into()),
                        Some(rules.stride(row) as u32),
                    )
                }
                _ => lower_numeric(module, numeric),
            };
        }
        if let Some(array) = types.as_array(ty) {
            let element = self.lower(types, module, array.element, rules, major);
            let stride = rules.stride(extent(types, array.element, rules, major));
            return array_type(module, element, array.length, Some(stride as u32));
        }
        // The IR's types have no cycles, so a pointer within its own pointee stays an address.
        if let Some(Instance { class, element, .. }) = types.as_object(ty)
            && class.kind == crate::predeclared::ObjectKind::Pointer
            && self.follows_slang
            && element != Ty::Void
            && !self.open_pointees.contains(&element)
        {
            self.open_pointees.push(element);
            let pointee = self.lower(types, module, element, Rules::Scalar, major);
            self.open_pointees.pop();
            return module.types.pointer(
                glisten_grammar::StorageClass::PhysicalStorageBuffer,
                pointee,
            );
        }
        let Ty::Struct(id) = ty else {
            return types.lower(module, ty);
        };
        if let Some(&known) = self.structs.get(&(id, rules)) {
            return known;
        }
        let definition = self.structure(types, module, id, rules);
        let lowered = module.types.add_struct(definition);
        *self.structs.entry((id, rules)).or_insert(lowered)
    }

    pub fn structure(
        &mut self,
        types: &mut Types,
        module: &mut Module,
        id: StructId,
        rules: Rules,
    ) -> ir::Struct {
        let mut cursor = Cursor::new(rules);
        let mut members = Vec::new();
        for member in types.structs[id].members.clone() {
            let mut lowered = self.member(types, module, &member, rules);
            self.set_offset(&member, &mut lowered, cursor.place(types, &member));
            members.push(lowered);
        }
        ir::Struct {
            name: types.structs[id].name,
            members,
            ..Default::default()
        }
    }

    pub fn set_offset(&mut self, member: &Member, lowered: &mut ir::Member, offset: u64) {
        lowered
            .decorations
            .add(Decoration::Offset, &[offset as u32]);
        if let (Some(offsets), Some(name)) = (&mut self.offsets, member.name) {
            offsets.push((name.span, offset));
        }
    }

    /// A member with all that its layout needs but its offset.
    pub fn member(
        &mut self,
        types: &mut Types,
        module: &mut Module,
        member: &Member,
        rules: Rules,
    ) -> ir::Member {
        let ty = self.lower(types, module, member.ty, rules, member.major);
        let mut decorations = ir::Decorations::default();
        if let Ty::Numeric(numeric) = types.without_arrays(member.ty)
            && numeric.base.is_float()
            && numeric.shape.as_grid().is_some()
            && let Some((vector, _)) = rules.matrix_vectors(numeric, member.major)
        {
            decorations.add(Decoration::MatrixStride, &[rules.stride(vector) as u32]);
            // HLSL's rows are the IR's columns.
            decorations.add(
                if member.major == Major::Row {
                    Decoration::ColMajor
                } else {
                    Decoration::RowMajor
                },
                &[],
            );
        }
        ir::Member {
            name: member.name.map(|name| name.symbol),
            ty,
            decorations,
        }
    }
}

/// Calls `visit` with the type and offset of each scalar that a value has in a `ByteAddressBuffer`, in the order of
/// the IR's value.
pub fn for_each_scalar(
    types: &Types,
    ty: Ty,
    major: Major,
    start: u64,
    visit: &mut impl FnMut(Scalar, u64),
) {
    let rules = Rules::Natural;
    if let Some(numeric) = types.numeric(ty) {
        let scalar = numeric.base.scalar();
        for index in 0..numeric.count() {
            let place = match numeric.shape {
                Shape::Matrix(rows, columns) if major == Major::Column => {
                    index % columns * rows + index / columns
                }
                _ => index,
            };
            visit(scalar, start + u64::from(place) * u64::from(scalar.bytes()));
        }
    } else if let Some(array) = types.as_array(ty) {
        let stride = rules.stride(extent(types, array.element, rules, major));
        for index in 0..array.length.unwrap_or(0) {
            for_each_scalar(
                types,
                array.element,
                major,
                start + u64::from(index) * stride,
                visit,
            );
        }
    } else if let Ty::Struct(id) = ty {
        let mut cursor = Cursor::new(rules);
        for member in &types.structs[id].members {
            let offset = cursor.place(types, member);
            for_each_scalar(types, member.ty, major, start + offset, visit);
        }
    }
}
