//! Link-time optimization: a varying that no stage reads becomes a private variable on both sides.

use glisten_caps::Stage;

use super::matching::Declared;
use super::stages::feeds;

use crate::tree::*;

/// Takes the linked stages of one pipeline.
pub fn drop_unread_varyings(programs: &mut [Program]) {
    let mut stages: Vec<&mut Program> = programs
        .iter_mut()
        .filter(|it| it.dialect.stage <= Stage::Fragment)
        .collect();
    stages.sort_by_key(|program| program.dialect.stage);
    for index in 1..stages.len() {
        let [writer, reader] = stages
            .get_disjoint_mut([index - 1, index])
            .expect("the indices differ");
        // The invocations of the other stages read each other's outputs, and a capture reads them too.
        let is_private = matches!(
            writer.dialect.stage,
            Stage::Vertex | Stage::TessEvaluation | Stage::Geometry
        );
        if !is_private || !writer.captures.is_empty() || reader.is_passthrough() {
            continue;
        }
        let live = reader.live_globals();
        let (read, unread): (Vec<VarId>, _) =
            varyings(reader, Storage::In).partition(|&id| live[id]);
        let is_read = |&output: &VarId| {
            read.iter()
                .any(|&input| feeds(declared(writer, output), declared(reader, input)))
        };
        let unwanted = varyings(writer, Storage::Out)
            .filter(|output| !is_read(output))
            .collect();
        make_private(writer, unwanted);
        make_private(reader, unread);
    }
}

fn declared(program: &Program, id: VarId) -> Declared<'_> {
    Declared {
        program,
        var: &program.vars[id],
    }
}

fn varyings(program: &Program, storage: Storage) -> impl Iterator<Item = VarId> {
    program.globals.iter().copied().filter(move |&id| {
        let Var {
            role, qualifiers, ..
        } = &program.vars[id];
        *role == Role::Global
            && qualifiers.storage == storage
            && qualifiers.spirv().decorations.0.is_empty()
    })
}

fn make_private(program: &mut Program, ids: Vec<VarId>) {
    for id in ids {
        let qualifiers = &mut program.vars[id].qualifiers;
        *qualifiers = Qualifiers {
            precision: qualifiers.precision,
            ..Qualifiers::default()
        };
    }
}
