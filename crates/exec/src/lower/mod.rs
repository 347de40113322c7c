//! Lowers a specialized module to a kernel.
//!
//! Before: valid IR whose only entry point is a compute shader, and alone holds barriers.
//! After: every value is a `bool`, `u32`, `f32`, `u64` or `f64`, and every op is a primitive one or one
//! of the IR's own. No function has locals, parameters or a result; those are in own memory.

mod access;
mod built_ins;
mod constant_operands;
mod control;
mod copy;
mod debugging;
mod derivative;
mod float_controls;
mod image;
mod instruction;
mod math;
mod pointer;
mod scalars;
mod subgroup;
mod variables;

use glisten_base::{Diagnostic, HashMap, SideTable, limits};
use glisten_ir::*;
use pointer::Pointer;
use scalars::{Scalars, Word};

use crate::kernel::MemoryMap;

type Lowered<T> = Result<T, Diagnostic>;

/// The scalars of a value, in order. A pointer is one `u64`: a memory's index, then an offset.
type Leaves = SmallVec<[Value; 4]>;

/// `functions` has callees before their callers.
pub fn lower(
    module: &mut Module,
    functions: &[FuncId],
    workgroup_size: [u32; 3],
    options: &crate::Options,
) -> Lowered<MemoryMap> {
    let written = variables::written_globals(module, functions);
    let mut shared = Shared {
        map: MemoryMap::default(),
        workgroup_size,
        options: options.clone(),
        descriptors: image::Descriptors::new(&options.descriptors),
        written,
        globals: HashMap::default(),
        tables: HashMap::default(),
        signatures: HashMap::default(),
        aliased: None,
    };
    let controls = float_controls::FloatControls::of(&module.entry_points[0].modes);
    for &id in functions {
        module.with_function(id, |module, func| {
            let header = Function {
                result: Type::VOID,
                ..func.empty_like()
            };
            let scalars = Scalars::new(Folder::new(Builder::new(module, header)));
            scalars.controls.set(controls);
            let (values, pointers, targets, copied_from, uses) = Default::default();
            let mut lowering = Lowering {
                shared: &mut shared,
                source: func,
                id,
                s: &scalars,
                values,
                pointers,
                copied_from,
                uses,
                targets,
            };
            lowering.function(Some(&id) == functions.last())?;
            *func = scalars.finish();
            Ok(())
        })?;
    }
    Ok(shared.map)
}

struct Shared {
    map: MemoryMap,
    workgroup_size: [u32; 3],
    options: crate::Options,
    /// Whether anything but a load touches each global.
    written: SideTable<GlobalId, bool>,
    /// The memory of each global that has been met.
    globals: HashMap<GlobalId, u32>,
    /// The memory of each constant that is read as a table.
    tables: HashMap<ConstId, u32>,
    /// The own memories that pass a function's result, and then each of its arguments.
    signatures: HashMap<FuncId, Vec<u32>>,
    /// The memory that all workgroup blocks share.
    aliased: Option<u32>,
    descriptors: image::Descriptors,
}

/// The lowering of one function.
struct Lowering<'a, 'm> {
    shared: &'a mut Shared,
    source: &'a Function,
    id: FuncId,
    s: &'a Scalars<'m>,
    values: SideTable<InstId, Leaves>,
    /// The pointers that are still known as a memory and a sum of terms.
    pointers: SideTable<InstId, Option<Pointer>>,
    /// For a large value that is only on its way to a store: where it still lies.
    copied_from: SideTable<InstId, Option<Pointer>>,
    uses: SideTable<InstId, u32>,
    targets: TargetTable<Target>,
}

impl Lowering<'_, '_> {
    fn unsupported(&self, what: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::unsupported(
            self.s.folder().b.span,
            format!("the executor does not support {what}"),
        )
    }

    /// Refuses a count that is past its limit.
    fn within(&self, limit: limits::Limit, count: u64) -> Lowered<()> {
        limit
            .check(count)
            .map_err(|message| Diagnostic::unsupported(self.s.folder().b.span, message))
    }

    fn type_of(&self, value: Value) -> Type {
        self.s.module().type_of(self.source, value)
    }

    /// The type of each leaf of a type.
    fn leaf_types(&self, ty: Type) -> Lowered<SmallVec<[Scalar; 8]>> {
        fn collect(
            module: &Module,
            ty: Type,
            out: &mut SmallVec<[Scalar; 8]>,
        ) -> Result<(), String> {
            match module.types.kind(ty) {
                TypeKind::Void => {}
                TypeKind::Numeric(Shape { scalar, .. }) if scalar.encoding().is_some() => {
                    return Err(format!("the type {}", scalar.name()));
                }
                TypeKind::Numeric(shape) => {
                    out.extend((0..shape.components()).map(|_| shape.scalar))
                }
                TypeKind::Pointer { .. } => out.push(Scalar::U64),
                TypeKind::Array { .. } | TypeKind::Struct(_) => {
                    let parts = (0..module.part_count(ty).unwrap_or(0))
                        .filter_map(|index| module.types.part(ty, index));
                    for part in parts {
                        collect(module, part, out)?;
                    }
                }
                TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_) => {
                    out.push(Scalar::U32)
                }
                TypeKind::Other(id) => return Err(format!("Op{:?}", module.types.others[id].op)),
            }
            Ok(())
        }
        let mut types = SmallVec::new();
        let count = self.s.module().leaf_count(ty);
        self.within(limits::VALUE_SCALARS, count.into())?;
        let collected = collect(&self.s.module(), ty, &mut types);
        collected
            .map(|()| types)
            .map_err(|what| self.unsupported(what))
    }

    fn leaves(&mut self, value: Value) -> Lowered<Leaves> {
        match value {
            Value::Inst(inst) if self.pointers[inst].is_none() => Ok(self.values[inst].clone()),
            Value::Const(id) => self.constant(id),
            _ => {
                let pointer = self.pointer(value)?;
                Ok(smallvec![self.collapse(&pointer)?])
            }
        }
    }

    fn constant(&self, id: ConstId) -> Lowered<Leaves> {
        let Const { ty, kind } = self.s.module().consts[id].clone();
        let types = self.leaf_types(ty)?.into_iter();
        match kind {
            ConstKind::Scalar(bits) => Ok(types
                .map(|scalar| self.s.number(scalar, bits).part.value)
                .collect()),
            ConstKind::Null | ConstKind::Undef => Ok(types
                .map(|scalar| self.s.number(scalar, 0).part.value)
                .collect()),
            ConstKind::Composite(parts) => {
                parts.iter().try_fold(Leaves::new(), |mut all, &part| {
                    all.extend(self.constant(part)?);
                    Ok(all)
                })
            }
            ConstKind::SpecOp(op, _) | ConstKind::Other(op, _) => {
                Err(self.unsupported(format_args!("Op{op:?} in a constant")))
            }
            ConstKind::Spec { .. } | ConstKind::SpecComposite(_) => {
                unreachable!("the module is specialized")
            }
        }
    }
}

impl<'a, 'm> Lowering<'a, 'm> {
    /// The leaves of a value, with their types.
    fn words(&mut self, value: Value) -> Lowered<SmallVec<[Word<'a, 'm>; 4]>> {
        let types = self.leaf_types(self.type_of(value))?;
        Ok(self
            .leaves(value)?
            .into_iter()
            .zip(types)
            .map(|(leaf, scalar)| self.s.word(scalar, leaf))
            .collect())
    }

    /// A value that is one scalar.
    fn word(&mut self, value: Value) -> Lowered<Word<'a, 'm>> {
        self.words(value)?
            .first()
            .copied()
            .ok_or_else(|| self.unsupported("an operand without a value"))
    }
}

fn leaves_of<'a, 'm: 'a>(words: impl IntoIterator<Item = Word<'a, 'm>>) -> Leaves {
    words.into_iter().map(|word| word.part.value).collect()
}
