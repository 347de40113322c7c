//! Joins entry points to their stages.
//!
//! HLSL passes a stage's inputs and outputs as parameters and results; the IR has a variable for each. So each entry
//! point gets a caller that reads the inputs, calls it, and writes the outputs. A struct is taken apart, and each of
//! its members with a semantic is a *varying* of its own.

mod caller;
mod entry;
mod locations;
mod mesh;
mod modes;
mod plan;
mod semantics;
mod signature;
mod variables;

use glisten_base::{Arena, Code, HashMap, Span, id_type};
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use glisten_ir::{self as ir, GlobalId, Op, Value};
pub(crate) use modes::stated_stage;

use crate::Checked;
use crate::check::{Cast, Checker, Form, Term};
use crate::layout::{Cursor, Rules};
use crate::types::*;

id_type! {
    pub struct VaryingId;
}

#[derive(Default)]
pub(crate) struct Interface {
    varyings: Arena<VaryingId, Varying>,
    /// With the type that it has, and whether it is a pixel shader's.
    built_ins: HashMap<(BuiltIn, StorageClass, ir::Type, bool), GlobalId>,
    inline_built_ins: HashMap<BuiltIn, StorageClass>,
    payloads: Vec<(StorageClass, Ty, GlobalId)>,
    task_memory: HashMap<(Ty, StorageClass), VaryingId>,
    /// The vertices that the current geometry shader puts out, by stream. A stream's value is its number.
    pub streams: Vec<(Ty, VaryingId)>,
    pub needs: Needs,
    pub workgroup_size: Option<[ir::ConstId; 3]>,
}

/// What the code that has been reached asks of its entry point.
#[derive(Default)]
pub(crate) struct Needs {
    pub interlock: bool,
    pub modes: Vec<ir::Attribute<ExecutionMode>>,
}

#[derive(Clone)]
enum Varying {
    Struct(Vec<VaryingId>),
    Leaf(Leaf),
    /// It has no scalars.
    Empty,
    /// It gets its variable when the whole signature is known.
    Pending,
}

#[derive(Clone, Copy)]
struct Leaf {
    global: GlobalId,
    storage: Storage,
    /// A built-in whose meaning differs between Direct3D and Vulkan.
    adjusted: Option<BuiltIn>,
}

#[derive(Clone, Copy)]
enum Storage {
    /// The variable has the declared type, with `uint` for `bool`.
    AsDeclared,
    Converted(Numeric),
    /// The variable has this type. slangc gives a location to each column of a column-major matrix.
    Transposed(Ty),
    /// The scalars are elements of an array, from this one on.
    Elements(u32),
    /// The scalars of all vertices are in one array.
    Flat,
}

impl Checker<'_> {
    pub fn built_in_variable(
        &mut self,
        built_in: BuiltIn,
        class: StorageClass,
        ty: ir::Type,
    ) -> GlobalId {
        let is_pixel = self.stage() == Some(Stage::Fragment);
        let key = (built_in, class, ty, is_pixel);
        if let Some(&known) = self.interface.built_ins.get(&key) {
            return known;
        }
        let global = self.add_global(class, ty, None, self.b.span);
        let is_integer = self
            .b
            .module
            .types
            .without_arrays(ty)
            .component()
            .is_some_and(ir::Scalar::is_integer);
        // A ray's shader may be moved to another subgroup whenever it calls another.
        let may_move = self.stage().is_some_and(|stage| stage >= Stage::Raygen)
            && matches!(
                built_in,
                BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId
            );
        let is_volatile = may_move
            || (self.stage() == Some(Stage::Intersection) && built_in == BuiltIn::RayTmaxKHR);
        let decorations = &mut self.b.module.globals[global].decorations;
        decorations.add(Decoration::BuiltIn, &[built_in.0]);
        if is_pixel && is_integer && class == StorageClass::Input {
            decorations.add(Decoration::Flat, &[]);
        }
        if is_volatile {
            decorations.add(Decoration::Volatile, &[]);
        }
        self.interface.built_ins.insert(key, global);
        global
    }

    pub fn read_built_in(&mut self, built_in: BuiltIn, ty: Numeric) -> Value {
        let lowered = self.lower(ty.ty());
        let global = self.built_in_variable(built_in, StorageClass::Input, lowered);
        self.b.load(Value::Global(global))
    }

    pub fn write_built_in(&mut self, built_in: BuiltIn, value: Value) {
        let global = self.built_in_variable(built_in, StorageClass::Output, self.b.type_of(value));
        self.b.store(Value::Global(global), value);
    }

    /// The variable of `vk::ext_builtin_input` or `vk::ext_builtin_output`.
    pub fn declare_inline_built_in(
        &mut self,
        built_in: BuiltIn,
        class: StorageClass,
        ty: Ty,
        span: Span,
    ) -> Checked<GlobalId> {
        if *self
            .interface
            .inline_built_ins
            .entry(built_in)
            .or_insert(class)
            != class
        {
            return self.fail(
                Code::Redeclared,
                span,
                "this built-in is declared both as an input and as an output",
            );
        }
        let lowered = self.lower(ty);
        let outer = self.reach;
        self.reach = self.options.stage.map_or(outer, crate::check::Reach::Entry);
        let global = self.built_in_variable(built_in, class, lowered);
        self.reach = outer;
        Ok(global)
    }

    /// The variable through which values of a type pass between the shaders of a ray, or from a task to its meshes.
    pub fn payload(&mut self, class: StorageClass, ty: Ty) -> Value {
        let mut of_class = self
            .interface
            .payloads
            .iter()
            .filter(|payload| payload.0 == class);
        let location = of_class.clone().count() as u32;
        if let Some(known) = of_class.find(|payload| payload.1 == ty) {
            return Value::Global(known.2);
        }
        let lowered = self.lower(ty);
        let global = self.add_global(class, lowered, None, self.b.span);
        if matches!(
            class,
            StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR
        ) {
            self.b.module.globals[global]
                .decorations
                .add(Decoration::Location, &[location]);
        }
        self.interface.payloads.push((class, ty, global));
        Value::Global(global)
    }

    /// The payload of NVIDIA's task and mesh shaders, of which each member is a variable with an offset.
    pub fn task_memory(&mut self, ty: Ty, class: StorageClass, span: Span) -> Checked<VaryingId> {
        if let Some(&known) = self.interface.task_memory.get(&(ty, class)) {
            return Ok(known);
        }
        let Ty::Struct(id) = ty else {
            return self.fail(Code::TypeMismatch, span, "a payload must be a struct");
        };
        let mut cursor = Cursor::new(Rules::for_storage(self.options.packing));
        let mut leaves = Vec::new();
        for member in self.types.structs[id].members.clone() {
            let stored = self.without_bools(member.ty);
            let lowered = self.lower(stored);
            let global = self.add_global(class, lowered, member.name.map(|name| name.symbol), span);
            let decorations = &mut self.b.module.globals[global].decorations;
            decorations.add(
                Decoration::Offset,
                &[cursor.place(&self.types, &member) as u32],
            );
            decorations.add(Decoration::PerTaskNV, &[]);
            leaves.push(self.interface.varyings.push(Varying::Leaf(Leaf {
                global,
                storage: Storage::AsDeclared,
                adjusted: None,
            })));
        }
        let varying = self.interface.varyings.push(Varying::Struct(leaves));
        self.interface.task_memory.insert((ty, class), varying);
        Ok(varying)
    }

    fn without_bools(&mut self, ty: Ty) -> Ty {
        match ty {
            Ty::Numeric(numeric) if numeric.base == Base::Bool => numeric.with(Base::Uint).ty(),
            Ty::Array(id) => {
                let Array { element, length } = self.types.arrays[id];
                let element = self.without_bools(element);
                self.types.array(element, length)
            }
            _ => ty,
        }
    }

    /// The place of one vertex's varying. It is a pointer where it can be, so that its parts are written alone.
    pub fn vertex(&mut self, varying: VaryingId, index: Value) -> Form {
        match self.interface.varyings[varying] {
            Varying::Leaf(Leaf {
                global,
                storage: Storage::AsDeclared,
                ..
            }) => Form::Pointer(self.b.access(Value::Global(global), &[index])),
            _ => Form::Varying(varying, index),
        }
    }

    pub fn varying_member(&mut self, varying: VaryingId, member: u32, vertex: Value) -> Form {
        let Varying::Struct(members) = &self.interface.varyings[varying] else {
            unreachable!("the varying of a struct has members")
        };
        self.vertex(members[member as usize], vertex)
    }

    /// A pointer to each scalar of a leaf that lies in an array.
    fn elements(&mut self, leaf: Leaf, count: u32, vertex: Option<Value>) -> Vec<Value> {
        let variable = Value::Global(leaf.global);
        let (array, first) = match (leaf.storage, vertex) {
            (Storage::Flat, Some(vertex)) => {
                let vertex = self.bitcast(vertex, ir::Type::U32);
                (variable, self.with_number(Op::IMul, vertex, count.into()))
            }
            (Storage::Elements(first), _) => {
                (self.b.access(variable, vertex.as_slice()), self.uint(first))
            }
            _ => unreachable!("the leaf is not in an array"),
        };
        let element = |index: u32| {
            let index = self.with_number(Op::IAdd, first, index.into());
            self.b.access(array, &[index])
        };
        (0..count).map(element).collect()
    }

    pub fn read_varying(
        &mut self,
        varying: VaryingId,
        ty: Ty,
        vertex: Option<Value>,
    ) -> Checked<Value> {
        let span = self.b.span;
        let lowered = self.lower(ty);
        let leaf = match (self.interface.varyings[varying].clone(), ty) {
            (Varying::Leaf(leaf), _) => leaf,
            (Varying::Empty, _) => return Ok(self.b.module.zero(lowered).into()),
            (Varying::Struct(members), Ty::Struct(id)) => {
                let mut parts = Vec::new();
                for (index, member) in members.into_iter().enumerate() {
                    parts.push(self.read_varying(
                        member,
                        self.types.structs[id].members[index].ty,
                        vertex,
                    )?);
                }
                return Ok(self.construct(lowered, &parts));
            }
            _ => unreachable!("the signature is complete"),
        };
        let stored = match leaf.storage {
            Storage::AsDeclared => ty,
            Storage::Transposed(_) => {
                let pointer = self.b.access(Value::Global(leaf.global), vertex.as_slice());
                let stored = self.b.load(pointer);
                return Ok(self.transposed(stored, ty));
            }
            Storage::Converted(numeric) => numeric.ty(),
            Storage::Elements(_) | Storage::Flat => {
                let scalar = self.texel_base(self.types.without_arrays(ty)).scalar();
                let mut scalars = self.elements(leaf, self.types.leaf_count(ty), vertex);
                for each in &mut scalars {
                    let value = self.b.load(*each);
                    *each = self.convert_scalars(value, scalar);
                }
                return Ok(self.assemble(lowered, &mut scalars.into_iter()));
            }
        };
        let pointer = self.b.access(Value::Global(leaf.global), vertex.as_slice());
        let mut value = self.load(&Term::variable(stored, pointer, span))?;
        if let Some(built_in) = leaf.adjusted {
            value = self.adjust(built_in, value);
        }
        self.convert(&Term::value(stored, value, span), ty, Cast::Explicit)
    }

    fn transposed(&mut self, value: Value, result: Ty) -> Value {
        let lowered = self.lower(result);
        let Some(array) = self.types.as_array(result) else {
            return self.op(Op::Transpose, lowered, &[value]);
        };
        let mut parts = self.parts(value);
        for part in &mut parts {
            *part = self.transposed(*part, array.element);
        }
        self.construct(lowered, &parts)
    }

    fn adjust(&mut self, built_in: BuiltIn, value: Value) -> Value {
        if built_in == BuiltIn::FragCoord {
            let mut parts = self.parts(value);
            let one = self.filled(ir::Type::F32, 1.0);
            parts[3] = self.alike(Op::FDiv, &[one, parts[3]]);
            return self.vector(&parts);
        }
        let start = if built_in == BuiltIn::InstanceIndex {
            BuiltIn::BaseInstance
        } else {
            BuiltIn::BaseVertex
        };
        let start = self.read_built_in(start, Base::Uint.vector(1));
        self.alike(Op::ISub, &[value, start])
    }

    pub fn write_varying(
        &mut self,
        varying: VaryingId,
        source: &Term,
        vertex: Option<Value>,
    ) -> Checked<()> {
        let leaf = match self.interface.varyings[varying].clone() {
            Varying::Leaf(leaf) => leaf,
            Varying::Struct(members) => {
                for (index, member) in (0..).zip(members) {
                    let part = self.struct_member(source, index)?;
                    self.write_varying(member, &part, vertex)?;
                }
                return Ok(());
            }
            Varying::Empty => return Ok(()),
            Varying::Pending => return Err(crate::Reported),
        };
        let stored = match leaf.storage {
            Storage::AsDeclared => source.ty,
            Storage::Transposed(stored) => {
                let value = self.load(source)?;
                let value = self.transposed(value, stored);
                let pointer = self.b.access(Value::Global(leaf.global), vertex.as_slice());
                self.b.store(pointer, value);
                return Ok(());
            }
            Storage::Converted(numeric) => numeric.ty(),
            Storage::Elements(_) | Storage::Flat => {
                let value = self.load(source)?;
                for (pointer, scalar) in self
                    .elements(leaf, self.types.leaf_count(source.ty), vertex)
                    .into_iter()
                    .zip(self.scalars(value))
                {
                    let scalar = self.relayout(scalar, self.b.pointee(pointer).1);
                    self.b.store(pointer, scalar);
                }
                return Ok(());
            }
        };
        let value = match (source.ty, stored) {
            // Slang lets a position have fewer components than its variable.
            (Ty::Numeric(own), Ty::Numeric(wanted))
                if (2..wanted.count()).contains(&own.count()) =>
            {
                let value = self.convert(source, own.with(wanted.base).ty(), Cast::Explicit)?;
                let mut parts = self.parts(value);
                parts.resize(
                    wanted.count().into(),
                    self.filled(wanted.base.vector(1).row(), 0.0),
                );
                self.vector(&parts)
            }
            _ => self.convert(source, stored, Cast::Explicit)?,
        };
        let pointer = self.b.access(Value::Global(leaf.global), vertex.as_slice());
        self.store(&Term::variable(stored, pointer, source.span), value)
    }

    /// All vertices, as an array.
    pub fn read_vertices(&mut self, varying: VaryingId, ty: Ty) -> Checked<Value> {
        let array = self.types.as_array(ty).expect("vertices come in arrays");
        let mut vertices = Vec::new();
        for index in 0..array.length.unwrap_or(0) {
            let index = self.uint(index);
            vertices.push(self.read_varying(varying, array.element, Some(index))?);
        }
        let lowered = self.lower(ty);
        Ok(self.construct(lowered, &vertices))
    }

    pub fn write_vertices(&mut self, varying: VaryingId, ty: Ty, value: Value) -> Checked<()> {
        let array = self.types.as_array(ty).expect("vertices come in arrays");
        for (index, vertex) in (0..).zip(self.parts(value)) {
            let index = self.uint(index);
            self.write_varying(
                varying,
                &Term::value(array.element, vertex, self.b.span),
                Some(index),
            )?;
        }
        Ok(())
    }
}
