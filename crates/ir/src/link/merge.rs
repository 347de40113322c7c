//! Copies one module into another, translating every id on the way.

use glisten_base::{Code, Diagnostic, HashMap, Id, Span, Symbol};
use glisten_grammar::StorageClass;

use crate::*;

pub(super) fn merge(to: &mut Module, from: &Module) -> Result<(), Diagnostic> {
    if to.header.memory_model != from.header.memory_model {
        return Err(Code::Link.error(Span::NONE, "the modules have different memory models"));
    }
    let known = to.capabilities.as_deref();
    let mut merger = Merger {
        first_function: to.functions.len(),
        first_choice: known.map_or(0, |it| it.choices.len()),
        first_remark: known.map_or(0, |it| it.remarks.len()),
        own_globals: to.globals.len(),
        to,
        from,
        types: HashMap::default(),
        open_structs: HashMap::default(),
        consts: HashMap::default(),
        globals: HashMap::default(),
    };
    for id in from.globals.ids() {
        merger.global(id);
    }
    for &id in &from.kept_consts {
        let id = merger.constant(id);
        if !merger.to.kept_consts.contains(&id) {
            merger.to.kept_consts.push(id);
        }
    }
    for func in from.functions.values() {
        let copy = merger.function(func);
        merger.to.functions.push(copy);
    }
    for entry in &from.entry_points {
        let copy = merger.entry_point(entry);
        merger.to.entry_points.push(copy);
    }
    merger.header();
    merger.capabilities();
    Ok(())
}

struct Merger<'a> {
    to: &'a mut Module,
    from: &'a Module,
    first_function: usize,
    first_choice: usize,
    first_remark: usize,
    /// How many globals `to` had before.
    own_globals: usize,
    types: HashMap<Type, Type>,
    /// The structs that are being copied. One that refers to itself has been given its place.
    open_structs: HashMap<StructId, Option<StructId>>,
    consts: HashMap<ConstId, ConstId>,
    globals: HashMap<GlobalId, GlobalId>,
}

impl Merger<'_> {
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.to.names.import(&self.from.names, symbol)
    }

    fn name(&mut self, name: Option<Symbol>) -> Option<Symbol> {
        name.map(|name| self.symbol(name))
    }

    fn function_id(&self, id: FuncId) -> FuncId {
        FuncId::new(self.first_function + id.index())
    }

    fn ty(&mut self, ty: Type) -> Type {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let mut kind = self.from.types.kind(ty);
        match &mut kind {
            TypeKind::Array {
                element, length, ..
            } => {
                *element = self.ty(*element);
                *length = length.map(|length| self.constant(length));
            }
            TypeKind::Pointer { pointee: inner, .. } | TypeKind::SampledImage(inner) => {
                *inner = self.ty(*inner)
            }
            TypeKind::Struct(id) => *id = self.structure(*id),
            TypeKind::Other(id) => {
                let mut other = self.from.types.others[*id].clone();
                self.operands(&mut other.args);
                self.attributes(&mut other.decorations);
                *id = self.to.types.others.intern(other);
            }
            TypeKind::Void | TypeKind::Numeric(_) | TypeKind::Image(_) | TypeKind::Sampler => {}
        }
        let copy = self.to.types.intern(kind);
        self.types.insert(ty, copy);
        copy
    }

    fn structure(&mut self, id: StructId) -> StructId {
        if let Some(place) = self.open_structs.get_mut(&id) {
            return *place.get_or_insert_with(|| self.to.types.structs.push(Struct::default()));
        }
        self.open_structs.insert(id, None);
        let mut copy = self.from.types.structs[id].clone();
        copy.name = self.name(copy.name);
        self.attributes(&mut copy.decorations);
        for member in &mut copy.members {
            member.name = self.name(member.name);
            member.ty = self.ty(member.ty);
            self.attributes(&mut member.decorations);
        }
        let structs = &mut self.to.types.structs;
        if let Some(place) = self.open_structs.remove(&id).flatten() {
            structs[place] = copy;
            return place;
        }
        let alike = structs.ids().find(|&known| structs[known] == copy);
        alike.unwrap_or_else(|| structs.push(copy))
    }

    fn constant(&mut self, id: ConstId) -> ConstId {
        if let Some(&known) = self.consts.get(&id) {
            return known;
        }
        let Const { ty, mut kind } = self.from.consts[id].clone();
        let ty = self.ty(ty);
        match &mut kind {
            ConstKind::Composite(parts) | ConstKind::SpecComposite(parts) => {
                for part in parts {
                    *part = self.constant(*part);
                }
            }
            ConstKind::SpecOp(_, args) | ConstKind::Other(_, args) => self.operands(args),
            ConstKind::Spec { id, serial, .. } => *serial = self.serial(*id),
            ConstKind::Scalar(_) | ConstKind::Null | ConstKind::Undef => {}
        }
        let copy = self.to.constant(ty, kind);
        if let Some(name) = self.name(self.from.const_names.get(&id).copied()) {
            self.to.const_names.entry(copy).or_insert(name);
        }
        self.consts.insert(id, copy);
        copy
    }

    /// Specialization constants with one id, type and default become one.
    fn serial(&self, wanted: Option<u32>) -> u32 {
        let consts = self.to.consts.items();
        let known = consts.values().find_map(|constant| match constant.kind {
            ConstKind::Spec { id, serial, .. } if id.is_some() && id == wanted => Some(serial),
            _ => None,
        });
        known.unwrap_or(consts.len() as u32)
    }

    fn global(&mut self, id: GlobalId) -> GlobalId {
        if let Some(&known) = self.globals.get(&id) {
            return known;
        }
        let mut copy = self.from.globals[id].clone();
        copy.name = self.name(copy.name);
        copy.ty = self.ty(copy.ty);
        copy.initializer = copy.initializer.map(|value| self.constant(value));
        self.attributes(&mut copy.decorations);
        let is_interface = !matches!(copy.class, StorageClass::Private | StorageClass::Workgroup);
        let is_alike = |known: &Global| {
            let decorations = &known.decorations.0;
            is_interface
                && known.ty == copy.ty
                && decorations.len() == copy.decorations.0.len()
                && decorations.iter().all(|it| copy.decorations.0.contains(it))
        };
        let globals = &mut self.to.globals;
        let mut own = globals.ids().take(self.own_globals);
        let alike = own.find(|&known| is_alike(&globals[known]));
        let merged = alike.unwrap_or_else(|| globals.push(copy));
        self.globals.insert(id, merged);
        merged
    }

    fn value(&mut self, value: Value) -> Value {
        match value {
            Value::Inst(_) => value,
            Value::Global(id) => Value::Global(self.global(id)),
            Value::Const(id) => Value::Const(self.constant(id)),
        }
    }

    fn operands(&mut self, args: &mut [Operand]) {
        for arg in args {
            match arg {
                Operand::Value(value) => *value = self.value(*value),
                Operand::Type(ty) => *ty = self.ty(*ty),
                Operand::Text(text) | Operand::String(text) => *text = self.symbol(*text),
                Operand::Func(id) => *id = self.function_id(*id),
                Operand::Literal(_) => {}
            }
        }
    }

    fn attributes<K>(&mut self, attributes: &mut Attributes<K>) {
        for attribute in &mut attributes.0 {
            self.operands(&mut attribute.args);
        }
    }

    fn function(&mut self, func: &Function) -> Function {
        let mut copy = func.clone();
        copy.name = self.name(copy.name);
        copy.result = self.ty(copy.result);
        self.attributes(&mut copy.decorations);
        for (_, decorations) in &mut copy.inst_decorations {
            self.attributes(decorations);
        }
        copy.map_uses(|value| self.value(value));
        for inst in copy.insts.values_mut() {
            inst.name = self.name(inst.name);
            inst.ty = self.ty(inst.ty);
            for arg in &mut inst.args {
                match (inst.op, arg) {
                    (ops::CHOSEN, Operand::Literal(index)) => *index += self.first_choice as u32,
                    (ops::REMARK, Operand::Literal(index)) => *index += self.first_remark as u32,
                    (_, Operand::Value(_)) => {}
                    (_, arg) => self.operands(std::slice::from_mut(arg)),
                }
            }
        }
        copy
    }

    fn entry_point(&mut self, entry: &EntryPoint) -> EntryPoint {
        let mut copy = entry.clone();
        copy.name = self.symbol(copy.name);
        copy.function = self.function_id(copy.function);
        self.attributes(&mut copy.modes);
        for size in copy.workgroup_size.iter_mut().flatten() {
            *size = self.constant(*size);
        }
        for global in &mut copy.interface {
            *global = self.global(*global);
        }
        copy
    }

    fn header(&mut self) {
        let from = &self.from.header;
        for &name in &from.foreign_extensions {
            let name = self.symbol(name);
            if !self.to.header.foreign_extensions.contains(&name) {
                self.to.header.foreign_extensions.push(name);
            }
        }
        for demand in &from.demands {
            let mut copy = demand.clone();
            copy.function = self.function_id(copy.function);
            self.to.header.demands.push(copy);
        }
        let to = &mut self.to.header;
        for capability in &from.foreign_capabilities {
            if !to.foreign_capabilities.contains(capability) {
                to.foreign_capabilities.push(*capability);
            }
        }
        to.declared = to.declared.union(&from.declared);
        to.preferred = to.preferred.union(&from.preferred);
        to.mentions.extend(&from.mentions);
        to.scopes.extend(&from.scopes);
    }

    /// The modules share one vocabulary, since an atom of a project's own is known by its number.
    fn capabilities(&mut self) {
        let Some(from) = &self.from.capabilities else {
            return;
        };
        let mut remarks = from.remarks.clone();
        for remark in &mut remarks {
            if let Remark::DeclaresForeign(name) = remark {
                *name = self.symbol(*name);
            }
        }
        let to = self.to.capabilities.get_or_insert_with(|| {
            Box::new(Capabilities {
                vocabulary: from.vocabulary.clone(),
                ..Capabilities::default()
            })
        });
        to.remarks.extend(remarks);
        for choice in from.choices.values() {
            to.choices.push(choice.clone());
        }
    }
}
