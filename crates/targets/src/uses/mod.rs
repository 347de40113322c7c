//! Finds everything that a module asks of its target, and where.
//!
//! This only names feature uses. What each needs is stated in the other modules of this crate.

mod code;
mod declarations;
mod device;
mod seen;

pub use device::device_uses;
use glisten_base::{SideTable, Span};
use glisten_caps::Need;
use glisten_grammar::{Capability, Category, Kind, MemoryModel, OperandKinds, Quantifier, Scope};
use seen::Seen;

use crate::{FeatureUse, Usage};
use glisten_ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ask {
    Feature(FeatureUse),
    /// Follows from how SPIR-V or Vulkan states something, and so binds no other target.
    Spirv(Need),
}

/// Where something is asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    pub function: Option<FuncId>,
    pub span: Span,
    /// The variable whose declaration asks, if the code only mentions it.
    pub global: Option<GlobalId>,
}

/// How much is reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Enough to declare a SPIR-V module's capabilities. Every compile does this, so most of what any
    /// module may use is passed over, and a type or global is reported once.
    Spirv,
    /// Everything, in each function that uses it.
    Full,
}

/// Reports what `roots` and their callees use, then what the entry points and the globals that are kept unused do.
pub fn scan(module: &Module, roots: &[FuncId], detail: Detail, report: impl FnMut(Ask, Site)) {
    let mut scan = Scan::new(module, detail, report);
    for &id in roots {
        scan.queue(id);
    }
    for at in 0.. {
        let Some(&id) = scan.functions.get(at) else {
            break;
        };
        scan.site.function = Some(id);
        scan.function(&module.functions[id]);
        if detail == Detail::Full {
            scan.seen = Seen {
                ever: std::mem::take(&mut scan.seen.ever),
                ..Seen::default()
            };
        }
    }
    scan.site.function = None;
    for (id, global) in module.globals.iter() {
        if global.kept && !scan.seen.ever[id] {
            scan.site.span = global.span;
            scan.global(id);
        }
    }
    scan.header();
    // A storage capability allows loading, storing and converting its types. Without one, even
    // that is arithmetic.
    for (scalar, site) in std::mem::take(&mut scan.moved_narrow) {
        let usage = if scan.stored_narrow >> scalar.bits() & 1 != 0 {
            Usage::Moved
        } else {
            Usage::Computed
        };
        (scan.report)(Ask::Feature(FeatureUse::Scalar(scalar, usage)), site);
    }
}

/// Reports what one instruction asks for, beside its types and operands.
pub fn scan_operation(module: &Module, func: &Function, inst: &Inst, mut report: impl FnMut(Ask)) {
    Scan::new(module, Detail::Full, |ask, _| report(ask)).operation(func, inst, true);
}

/// Whether a type asks for nothing.
#[inline]
fn is_common(ty: Type) -> bool {
    ty == Type::VOID
        || matches!(
            ty.component(),
            Some(Scalar::Bool | Scalar::I32 | Scalar::U32 | Scalar::F32)
        )
}

struct Scan<'a, F> {
    module: &'a Module,
    report: F,
    site: Site,
    detail: Detail,

    functions: Vec<FuncId>,
    is_queued: SideTable<FuncId, bool>,
    seen: Seen,
    /// Some input or output that has been scanned has members, which may be built-ins.
    has_built_in_block: bool,
    /// A bit for each width below 32 that some storage capability covers.
    stored_narrow: u32,
    moved_narrow: Vec<(Scalar, Site)>,
}

impl<'a, F: FnMut(Ask, Site)> Scan<'a, F> {
    fn new(module: &'a Module, detail: Detail, report: F) -> Self {
        Scan {
            module,
            report,
            site: Site::default(),
            detail,
            functions: Vec::new(),
            is_queued: SideTable::default(),
            seen: match detail {
                Detail::Spirv => Seen::all_that_is_free(module),
                Detail::Full => Seen::default(),
            },
            has_built_in_block: false,
            stored_narrow: 0,
            moved_narrow: Vec::new(),
        }
    }

    #[inline]
    fn feature(&mut self, used: FeatureUse) {
        (self.report)(Ask::Feature(used), self.site);
    }

    fn queue(&mut self, function: FuncId) {
        if !std::mem::replace(&mut self.is_queued[function], true) {
            self.functions.push(function);
        }
    }

    fn spirv(&mut self, need: Need) {
        (self.report)(Ask::Spirv(need), self.site);
    }

    fn variant(&mut self, capability: Capability) {
        self.feature(FeatureUse::Variant(Need::capability(capability)));
    }

    /// The enumerants among `args`, whose grammar is `operands`.
    fn enumerants(&mut self, operands: &'static [(Kind, Quantifier)], args: &[Operand]) {
        let mut kinds = OperandKinds::new(operands);
        for &arg in args {
            match (kinds.next(), arg) {
                (Some(kind), Operand::Literal(word))
                    if matches!(kind.category(), Category::BitEnum | Category::ValueEnum) =>
                {
                    kinds.saw(kind, word);
                    // These two are part of their op's feature use.
                    if !matches!(kind, Kind::GroupOperation | Kind::ImageOperands) {
                        for entry in kind.enumerants_in(word) {
                            self.feature(FeatureUse::Enumerant(kind, entry.value));
                        }
                    }
                }
                (Some(Kind::IdScope), Operand::Value(scope))
                    if self.module.header.memory_model == Some(MemoryModel::Vulkan)
                        && self.module.as_u32(scope) == Some(Scope::Device.0) =>
                {
                    self.spirv(Need::capability(Capability::VulkanMemoryModelDeviceScope));
                }
                _ => {}
            }
        }
    }

    fn header(&mut self) {
        let module = self.module;
        self.site.span = Span::NONE;
        for atom in module.header.declared.iter() {
            self.spirv(Need::Atom(atom));
        }
        if let Some(model) = module.header.memory_model {
            self.feature(FeatureUse::MemoryModel(model));
        }
        for &id in &module.kept_consts {
            self.ty(module.consts[id].ty, Usage::Computed);
        }
        for entry in &module.entry_points {
            self.site.span = module.functions[entry.function].span;
            self.feature(FeatureUse::Model(entry.model));
            for mode in &entry.modes.0 {
                self.feature(FeatureUse::Mode(mode.kind));
            }
        }
    }
}
