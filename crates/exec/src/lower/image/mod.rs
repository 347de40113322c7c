//! Image instructions.
//!
//! An instruction that reads or writes texels is first restated as an [`Operation`] with its [`Operands`]. If the kinds
//! of its view and sampler are assumed, `perform` then expands it in place to loads, stores and arithmetic. Otherwise
//! the kernel calls a routine, which `perform` expands in the same way.

mod anisotropy;
mod cube;
mod instruction;
mod operation;
mod sample;
mod texel;
mod ycbcr;

use glisten_ir::*;
use operation::{Action, Operands, Role};
pub use operation::{Operation, from_rows, to_rows};
pub use texel::Record;
use texel::{Texel, View};

use super::Lowered;
use super::pointer::{Pointer, Space};
use super::scalars::{Scalars, Word};
use crate::Kind;
use crate::descriptor::RECORD_BYTES;
use crate::kernel::{Memory, MemoryMap};
use crate::routine::{LANES, memory, row};

/// Where the descriptors of an operation are.
#[derive(Clone, Copy)]
struct Sources<'a, 'm> {
    texels: Word<'a, 'm>,
    image: Record<'a, 'm>,
    sampler: Record<'a, 'm>,
}

/// `kind` has what the operation needs. A write gives zeros.
fn perform<'a, 'm>(
    operation: &Operation,
    kind: Kind,
    sources: Sources<'a, 'm>,
    operands: &Operands<'a, 'm>,
) -> Texel<'a, 'm> {
    let s = sources.texels.emit;
    let view = View {
        geometry: texel::Geometry {
            record: sources.image,
            axes: operation.axes(),
            kind: kind.view,
            chroma_plane: None,
        },
        texels: sources.texels,
        kind: kind.view.expect("every operation needs a view"),
    };
    let texel = s.plainly(|| match operation.action {
        Action::Read => view.fetch(view.geometry.locate(operands.place(s))),
        Action::Write => {
            view.write(
                view.geometry.locate(operands.place(s)).index(),
                &operands[Role::Texel],
            );
            [s.u32(0); 4]
        }
        Action::Sample | Action::Gather | Action::QueryLod => {
            let sampler = kind.sampler.expect("the operation needs a sampler");
            let sample = |view, operands: &_| {
                sample::sample(operation, view, (sampler, sources.sampler), operands)
            };
            match view.kind.conversion {
                Some(conversion) if operation.action == Action::Sample => {
                    ycbcr::sample(conversion, view, operands, sample)
                }
                _ => sample(view, operands),
            }
        }
    });
    s.plainly(|| texel.map(|component| component.convert(operation.result)))
}

/// The lowered IR of a routine, which takes its operands from the rows of a call and leaves its results there.
pub fn routine(operation: &Operation, kind: Kind) -> Lowered<(Module, MemoryMap)> {
    let mut map = MemoryMap::new(0);
    let row_bytes = 4 * LANES as u32;
    let added = [
        map.add(Memory::Texels),
        map.add_to_context(RECORD_BYTES, false),
        map.add_to_context(RECORD_BYTES, false),
        map.add_to_context(operation.rows() as u32 * row_bytes, false),
    ];
    assert_eq!(
        added,
        [
            memory::TEXELS,
            memory::IMAGE_RECORD,
            memory::SAMPLER_RECORD,
            memory::ROWS
        ]
    );

    let mut module = Module::default();
    let s = Scalars::new(Folder::new(Builder::new(&mut module, Function::default())));
    operation.check(&s, kind)?;
    let lane = s.word(
        Scalar::U32,
        s.inst(ops::INVOCATION_INDEX, Type::U32, Default::default()),
    );
    let in_row = |row: usize| {
        Pointer::to_scalar(
            Space::Shared,
            s.u32(memory::ROWS),
            row as u32 * row_bytes,
            &[(lane, 4)],
            Scalar::U32,
        )
    };
    let read = |row: usize| in_row(row).read(&s, Scalar::U32, 0, 4);
    let operands = Operands::from_rows(operation, (row::OPERANDS..).map(read));
    let sources = Sources {
        texels: s.u32(memory::TEXELS),
        image: Record::in_memory(&s, memory::IMAGE_RECORD),
        sampler: Record::in_memory(&s, memory::SAMPLER_RECORD),
    };
    s.only_if(read(row::ACTIVE).differs(0), [], || {
        let texel = perform(operation, kind, sources, &operands);
        let words = texel.into_iter().flat_map(operation::to_rows);
        for (row, word) in (row::OPERANDS..).zip(words.take(operation.result_rows())) {
            in_row(row).write(word, 0, 4);
        }
        []
    });
    drop(operands);
    s.folder().b.exit(Target::Return, &[]);
    let function = s.finish();

    let stage = glisten_caps::Stage::Compute;
    let entry = EntryPoint {
        name: module.names.intern("routine"),
        stage,
        model: stage.model(),
        function: module.functions.push(function),
        modes: Default::default(),
        workgroup_size: None,
        interface: Vec::new(),
    };
    module.entry_points.push(entry);
    Ok((module, map))
}
