//! A module: everything that one linked shader stage, or one SPIR-V file, holds.

use glisten_base::{Arena, HashMap, Interner, SideTable, Span, Symbol, UniqueArena};
use glisten_caps::{AtomSet, Stage};
use glisten_grammar::{
    Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, SourceLanguage,
    StorageClass,
};

use crate::*;

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub names: Interner,
    pub types: Types,
    pub consts: UniqueArena<ConstId, Const>,
    pub const_names: HashMap<ConstId, Symbol>,
    /// Constants that are part of the interface, and so are written even if no code uses them.
    pub kept_consts: Vec<ConstId>,
    pub globals: Arena<GlobalId, Global>,
    /// The call graph has no cycle.
    pub functions: Arena<FuncId, Function>,
    pub entry_points: Vec<EntryPoint>,
    pub header: Header,
    pub capabilities: Option<Box<Capabilities>>,
}

/// What holds for a module as a whole.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// `None` for the GLSL 4.50 model.
    pub memory_model: Option<MemoryModel>,
    /// Atoms that the source demands by name, whether or not anything else needs them.
    pub declared: AtomSet,
    /// Declared by number or name, and unknown to the grammar.
    pub foreign_capabilities: Vec<Capability>,
    pub foreign_extensions: Vec<Symbol>,
    /// Where several atoms would serve, these are taken first.
    pub preferred: AtomSet,
    pub demands: Vec<Demand>,
    pub mentions: Vec<Mention>,
    /// Where the source gives the workgroup its size.
    pub workgroup_span: Span,
    /// The profile that the module was checked against, with what that had to add.
    pub profile: Option<AtomSet>,
    pub language: Option<(SourceLanguage, u32)>,
    pub source_extensions: Vec<Symbol>,
    /// The narrow types that the source may only store. A constant of one would need its arithmetic capability.
    pub only_stored: SmallVec<[Scalar; 5]>,
    /// The options that changed the result.
    pub processes: Vec<String>,
    /// For debuggers: the text of each scope inside a function, inner ones before those that hold them.
    pub scopes: Vec<Span>,
}

/// A variable outside functions. As a value it is a pointer.
#[derive(Clone, Debug)]
pub struct Global {
    pub name: Option<Symbol>,
    /// A pointer type.
    pub ty: Type,
    pub class: StorageClass,
    pub initializer: Option<ConstId>,
    pub decorations: Decorations,
    pub span: Span,
    /// Written even if no code uses it.
    pub kept: bool,
}

impl Global {
    pub fn set_and_binding(&self) -> Option<(u32, u32)> {
        let set = self
            .decorations
            .literal(Decoration::DescriptorSet)
            .unwrap_or(0);
        Some((set, self.decorations.literal(Decoration::Binding)?))
    }
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: Symbol,
    pub stage: Stage,
    pub model: ExecutionModel,
    pub function: FuncId,
    /// All but the workgroup size.
    pub modes: Attributes<ExecutionMode>,
    /// Three `u32` constants.
    pub workgroup_size: Option<[ConstId; 3]>,
    /// Globals that are part of the interface even if no code uses them.
    pub interface: Vec<GlobalId>,
}

impl Module {
    /// A variable of type `ty` that is the compiler's own: without a name, a place or decorations.
    pub fn add_global(&mut self, class: StorageClass, ty: Type) -> GlobalId {
        let ty = self.types.pointer(class, ty);
        let decorations = Decorations::default();
        let span = Span::NONE;
        self.globals.push(Global {
            name: None,
            ty,
            class,
            initializer: None,
            decorations,
            span,
            kept: false,
        })
    }

    /// Gives a variable another storage class, and with it every pointer that is derived from it.
    pub fn move_global(&mut self, id: GlobalId, class: StorageClass) {
        let held = self.global_type(id);
        self.globals[id].class = class;
        self.globals[id].ty = self.types.pointer(class, held);
        for func in self.functions.values_mut() {
            for inst in func.insts.ids() {
                if func.root_pointer(Value::Inst(inst)) == Value::Global(id)
                    && let Some((_, held)) = self.types.as_pointer(func.insts[inst].ty)
                {
                    func.insts[inst].ty = self.types.pointer(class, held);
                }
            }
        }
    }

    pub fn constant(&mut self, ty: Type, kind: ConstKind) -> ConstId {
        self.consts.intern(Const { ty, kind })
    }

    pub fn number(&mut self, number: Number) -> ConstId {
        self.constant(Type::scalar(number.scalar), ConstKind::Scalar(number.bits))
    }

    #[inline]
    pub fn u32(&mut self, value: u32) -> ConstId {
        self.constant(Type::U32, ConstKind::Scalar(value.into()))
    }

    pub fn i32(&mut self, value: i32) -> ConstId {
        self.number(Number::int(Scalar::I32, value.into()))
    }

    pub fn bool(&mut self, value: bool) -> ConstId {
        self.constant(Type::BOOL, ConstKind::Scalar(value.into()))
    }

    pub fn undef(&mut self, ty: Type) -> ConstId {
        self.constant(ty, ConstKind::Undef)
    }

    pub fn zero(&mut self, ty: Type) -> ConstId {
        match ty.shape() {
            Some(shape) => self.splat(shape, Number::new(shape.scalar, 0)),
            None => self.constant(ty, ConstKind::Null),
        }
    }

    /// A numeric constant with `number` in every component.
    pub fn splat(&mut self, shape: Shape, number: Number) -> ConstId {
        if shape.is_scalar() {
            return self.number(number);
        }
        let part = self.splat(shape.element(), number);
        self.composite(shape.ty(), &[part; 4][..shape.elements() as usize])
    }

    pub fn composite(&mut self, ty: Type, parts: &[ConstId]) -> ConstId {
        let special = parts.iter().any(|&part| self.is_specialized(part));
        self.constant(
            ty,
            if special {
                ConstKind::SpecComposite
            } else {
                ConstKind::Composite
            }(parts.into()),
        )
    }

    pub fn spec_constant(&mut self, id: Option<u32>, default: Number) -> ConstId {
        let serial = self.consts.items().len() as u32;
        self.constant(
            Type::scalar(default.scalar),
            ConstKind::Spec {
                id,
                default: default.bits,
                serial,
            },
        )
    }

    /// Whether the constant's value is known only after specialization.
    pub fn is_specialized(&self, id: ConstId) -> bool {
        use ConstKind::*;
        matches!(
            self.consts[id].kind,
            Spec { .. } | SpecComposite(_) | SpecOp(..) | Other(..)
        )
    }

    /// The value of a scalar constant that specialization cannot change.
    #[inline]
    pub fn as_number(&self, value: impl Into<Value>) -> Option<Number> {
        let constant = &self.consts[value.into().as_const()?];
        let ConstKind::Scalar(bits) = constant.kind else {
            return None;
        };
        Some(Number {
            scalar: constant.ty.component()?,
            bits,
        })
    }

    pub fn as_u32(&self, value: impl Into<Value>) -> Option<u32> {
        self.as_number(value)?.bits.try_into().ok()
    }

    /// The value of a scalar constant when nothing is specialized.
    pub fn default_number(&self, id: ConstId) -> Option<Number> {
        crate::fold::default_number(self, id, &[], &mut Default::default())
    }

    /// Part `index` of a constant composite.
    pub fn const_part(&mut self, id: ConstId, index: u32) -> Option<ConstId> {
        let ty = self.types.part(self.consts[id].ty, index)?;
        match &self.consts[id].kind {
            ConstKind::Composite(parts) | ConstKind::SpecComposite(parts) => {
                parts.get(index as usize).copied()
            }
            ConstKind::Null => Some(self.zero(ty)),
            ConstKind::Undef => Some(self.undef(ty)),
            _ => None,
        }
    }

    /// How many parts a composite type has, if specialization cannot change that.
    pub fn part_count(&self, ty: Type) -> Option<u32> {
        match self.types.kind(ty) {
            TypeKind::Numeric(shape) if !shape.is_scalar() => Some(shape.elements()),
            TypeKind::Array { length, .. } => self.as_u32(length?),
            TypeKind::Struct(id) => Some(self.types.structs[id].members.len() as u32),
            _ => None,
        }
    }

    /// How many values that are not composites a type holds; saturates.
    pub fn leaf_count(&self, ty: Type) -> u32 {
        match self.types.kind(ty) {
            TypeKind::Void => 0,
            TypeKind::Numeric(shape) => shape.components(),
            TypeKind::Array { element, .. } => self
                .part_count(ty)
                .unwrap_or(u32::MAX)
                .saturating_mul(self.leaf_count(element)),
            TypeKind::Struct(id) => self.types.structs[id]
                .members
                .iter()
                .fold(0, |sum, m| sum.saturating_add(self.leaf_count(m.ty))),
            _ => 1,
        }
    }

    #[inline]
    pub fn type_of(&self, func: &Function, value: Value) -> Type {
        match value {
            Value::Inst(inst) => func.insts[inst].ty,
            Value::Const(constant) => self.consts[constant].ty,
            Value::Global(global) => self.globals[global].ty,
        }
    }

    /// The type of what a global holds.
    pub fn global_type(&self, global: GlobalId) -> Type {
        self.types
            .as_pointer(self.globals[global].ty)
            .map_or(Type::VOID, |(_, pointee)| pointee)
    }

    /// The type of one descriptor of a global, or of one element of its arrays.
    pub fn element_type(&self, global: GlobalId) -> Type {
        self.types.without_arrays(self.global_type(global))
    }

    /// Which globals the code of some functions names.
    pub fn globals_used_by(
        &self,
        functions: impl IntoIterator<Item = FuncId>,
    ) -> SideTable<GlobalId, bool> {
        let mut used = self.globals.table(false);
        for id in functions {
            self.functions[id].for_each_use(|value| {
                if let Value::Global(global) = value {
                    used[global] = true;
                }
            });
        }
        used
    }

    /// A global's storage class, with old-style `BufferBlock` uniforms counted as storage buffers.
    pub fn effective_class(&self, global: GlobalId) -> StorageClass {
        let block = self.types.as_struct(self.element_type(global));
        if block.is_some_and(|block| block.decorations.has(Decoration::BufferBlock)) {
            StorageClass::StorageBuffer
        } else {
            self.globals[global].class
        }
    }

    /// What to call a global in messages: its own name or its block's.
    pub fn global_name(&self, global: GlobalId) -> &str {
        let block = self.types.as_struct(self.element_type(global));
        let names = [
            self.globals[global].name,
            block.and_then(|block| block.name),
        ];
        names
            .into_iter()
            .flatten()
            .map(|name| &self.names[name])
            .find(|name| !name.is_empty())
            .unwrap_or("")
    }

    /// The functions that `roots` reach, callees before their callers.
    pub fn call_order(&self, roots: impl IntoIterator<Item = FuncId>) -> Vec<FuncId> {
        if self.functions.len() == 1 {
            return roots.into_iter().take(1).collect();
        }
        let mut order = Vec::new();
        let mut seen = self.functions.table(false);
        let mut stack: Vec<(FuncId, bool)> = roots.into_iter().map(|root| (root, false)).collect();
        stack.reverse();
        while let Some((id, callees_done)) = stack.pop() {
            if callees_done {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id], true) {
                stack.push((id, true));
                self.functions[id].for_each_callee(|callee, _| stack.push((callee, false)));
            }
        }
        order
    }

    /// The functions that an entry point or an export reaches, callees first.
    pub fn live_functions(&self) -> Vec<FuncId> {
        self.call_order(self.roots())
    }

    /// The entry points and the exports.
    pub fn roots(&self) -> impl Iterator<Item = FuncId> {
        let exported = self
            .functions
            .iter()
            .filter(|(_, f)| f.decorations.has(Decoration::LinkageAttributes));
        self.entry_points
            .iter()
            .map(|entry| entry.function)
            .chain(exported.map(|(id, _)| id))
    }

    /// Runs `change` on a function that is taken out of the module meanwhile.
    pub fn with_function<R>(
        &mut self,
        id: FuncId,
        change: impl FnOnce(&mut Module, &mut Function) -> R,
    ) -> R {
        let mut func = std::mem::take(&mut self.functions[id]);
        let result = change(self, &mut func);
        self.functions[id] = func;
        result
    }
}
