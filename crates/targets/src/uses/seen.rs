//! What a scan has been through. Nearly every operand is among that, and one byte tells it.

use glisten_base::SideTable;
use glisten_grammar::StorageClass;

use super::is_common;
use crate::Usage;
use glisten_ir::*;

#[derive(Default)]
pub(super) struct Seen {
    /// A [bit](Seen::bit) for each usage.
    pub types: SideTable<Type, u8>,
    /// Where each struct was last stored. Each class is a usage of its own, so `types` leaves them out.
    pub stored: SideTable<StructId, Option<StorageClass>>,
    pub consts: SideTable<ConstId, bool>,
    pub globals: SideTable<GlobalId, bool>,
    /// As `globals`, but kept when the rest starts anew for another function.
    pub ever: SideTable<GlobalId, bool>,
}

impl Seen {
    pub const EVERY_USAGE: u8 = u8::MAX;

    /// Counts as seen the pointers and constants that cannot ask for anything, which is most of them.
    pub fn all_that_is_free(module: &Module) -> Seen {
        let mut types = SideTable::with_length(0, module.types.id_bound());
        for (ty, kind) in module.types.interned() {
            if let TypeKind::Pointer { class, pointee, .. } = *kind
                && class != StorageClass::PhysicalStorageBuffer
                && (class != StorageClass::Function || is_common(pointee))
            {
                types[ty] = Seen::EVERY_USAGE;
            }
        }
        let is_free = |Const { ty, kind }: &Const| {
            matches!(kind, ConstKind::Scalar(_) | ConstKind::Composite(_)) && is_common(*ty)
        };
        Seen {
            types,
            stored: module.types.structs.table(None),
            consts: module.consts.items().values().map(is_free).collect(),
            globals: module.globals.table(false),
            ever: module.globals.table(false),
        }
    }

    #[inline]
    pub fn bit(usage: Usage) -> u8 {
        match usage {
            Usage::Computed => 1,
            Usage::Moved => 2,
            Usage::Stored(_) => 4,
        }
    }
}
