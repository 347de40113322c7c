//! Lowers a specialized module to a kernel.
//!
//! Before: valid IR whose only entry point is a compute shader, and alone holds barriers.
//! After: every value is a `bool`, `u32`, `f32`, `u64` or `f64`, and every op is a primitive one or one
//! of the IR's own. No function has locals, parameters or a result; those are in own memory.
//!
//! | Type | Owns |
//! | --- | --- |
//! | [`Scalars`] | The function being built, and the primitive ops in it |
//! | [`Invocation`] | The shape of a workgroup: built-ins, subgroup operations and derivatives |
//! | [`Variables`] | The map of memory, and the place of each variable and table in it |
//! | [`Descriptors`] | The layout, and what is assumed of the images and samplers in it |
//! | [`Lowering`] | What each value and target of one source function has become |

mod access;
mod built_ins;
mod constant_operands;
mod control;
mod copy;
mod debugging;
mod derivative;
mod descriptors;
mod float_controls;
mod image;
mod instruction;
mod leaves;
mod math;
mod matrix;
mod pointer;
mod rays;
mod scalars;
mod subgroup;
mod variables;
mod wide;

use built_ins::Invocation;
use descriptors::Descriptors;
use glisten_base::{Diagnostic, HashMap, SideTable};
use glisten_ir::*;
pub use image::{Operation, routine};
use pointer::Pointer;
pub use pointer::{own_size, part_of};
pub use rays::is_ray_built_in;
use scalars::{Scalars, Word};
use variables::Variables;

use crate::kernel::MemoryMap;
use crate::matrix::Matrices;
use crate::{Kind, Options, Slot};

type Lowered<T> = Result<T, Diagnostic>;

/// The scalars of a value, in order. A pointer is one `u64`: a device address, or a memory's index and an offset.
type Leaves = SmallVec<[Value; 4]>;
/// The same, with their types.
type Words<'a, 'm> = SmallVec<[Word<'a, 'm>; 4]>;

/// The routines of the bindings whose kinds are `assumed` are inlined.
pub fn lower(
    module: &mut Module,
    workgroup_size: [u32; 3],
    options: &Options,
    assumed: &[(Slot, Kind)],
) -> Lowered<MemoryMap> {
    // Callees come before their callers.
    let functions = module.live_functions();
    let matrices = crate::matrix::spread_over_subgroups(module, options.subgroup_size);
    let mut variables = Variables::new(module, &functions, &options.layout, workgroup_size);
    let mut descriptors = Descriptors::new(&options.layout, assumed);
    let mut signatures = HashMap::default();
    let controls = float_controls::FloatControls::of(&module.entry_points[0].modes);
    for &id in &functions {
        module.with_function(id, |module, func| {
            let header = Function {
                result: Type::VOID,
                ..func.empty_like()
            };
            let scalars = Scalars::new(Folder::new(Builder::new(module, header)));
            scalars.controls.set(controls);
            let mut lowering = Lowering {
                options,
                matrices: &matrices,
                variables: &mut variables,
                descriptors: &mut descriptors,
                signatures: &mut signatures,
                invocation: Invocation {
                    s: &scalars,
                    workgroup_size,
                    subgroup_size: options.subgroup_size,
                },
                source: func,
                id,
                s: &scalars,
                values: SideTable::default(),
                pointers: SideTable::default(),
                copied_from: SideTable::default(),
                uses: SideTable::default(),
                targets: TargetTable::default(),
            };
            lowering.function(Some(&id) == functions.last())?;
            *func = scalars.finish();
            Ok(())
        })?;
    }
    Ok(variables.map)
}

pub fn slot_of(global: &Global) -> Slot {
    let (set, binding) = global.set_and_binding().unwrap_or((0, 0));
    Slot { set, binding }
}

/// The lowering of one function.
struct Lowering<'a, 'm> {
    options: &'a Options,
    matrices: &'a Matrices,
    variables: &'a mut Variables,
    descriptors: &'a mut Descriptors,
    /// The own memories that pass a function's result, and then each of its arguments.
    signatures: &'a mut HashMap<FuncId, Vec<u32>>,
    invocation: Invocation<'a, 'm>,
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

impl<'a, 'm> Lowering<'a, 'm> {
    fn type_of(&self, value: Value) -> Type {
        self.s.module().type_of(self.source, value)
    }

    fn leaves(&mut self, value: Value) -> Lowered<Leaves> {
        match value {
            Value::Inst(inst) if self.pointers[inst].is_none() => Ok(self.values[inst].clone()),
            Value::Const(id) => self.s.constant_leaves(id),
            _ => {
                let pointer = self.pointer(value)?;
                Ok(smallvec![self.collapse(&pointer)?])
            }
        }
    }

    /// The leaves of a value, with their types.
    fn words(&mut self, value: Value) -> Lowered<Words<'a, 'm>> {
        let types = self.s.leaf_types(self.type_of(value))?;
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
            .ok_or_else(|| self.s.unsupported("an operand without a value"))
    }
}

fn leaves_of<'a, 'm: 'a>(words: impl IntoIterator<Item = Word<'a, 'm>>) -> Leaves {
    words.into_iter().map(|word| word.part.value).collect()
}
