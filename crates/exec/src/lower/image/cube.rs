//! Between directions and the faces of a cube, by the tables of Vulkan's "Cube Map Face Selection".

use glisten_ir::Scalar;

use crate::lower::scalars::Word;

type Vector<'a, 'm> = [Word<'a, 'm>; 3];

/// The face that a direction points at, as a `u32` in the order +X, -X, +Y, -Y, +Z, -Z.
pub fn face<'a, 'm>([x, y, z]: Vector<'a, 'm>) -> Word<'a, 'm> {
    let side = |axis: Word<'a, 'm>, first: i64| axis.lt(0).convert(Scalar::U32) + first;
    let flat = y.abs().ge(x.abs()).select(side(y, 2), side(x, 0));
    z.abs().ge(x.abs().max(y.abs())).select(side(z, 4), flat)
}

fn pick<'a, 'm>(face: Word<'a, 'm>, choices: [Word<'a, 'm>; 6]) -> Word<'a, 'm> {
    (1..6).fold(choices[0], |picked, index| {
        face.equals(index as i64).select(choices[index], picked)
    })
}

/// A vector as its parts along a face's two axes, and along its normal.
pub fn onto_face<'a, 'm>(face: Word<'a, 'm>, [x, y, z]: Vector<'a, 'm>) -> Vector<'a, 'm> {
    [
        [-z, z, x, x, x, -x],
        [-y, -y, z, -z, -y, -y],
        [x, -x, y, -y, z, -z],
    ]
    .map(|choices| pick(face, choices))
}

/// Where a direction meets a face, from 0 to 1.
pub fn coordinates<'a, 'm>(face: Word<'a, 'm>, direction: Vector<'a, 'm>) -> [Word<'a, 'm>; 2] {
    let [s, t, normal] = onto_face(face, direction);
    [s, t].map(|part| part / normal * 0.5 + 0.5)
}

/// The face and position of a texel that may lie just beyond an edge of `from`. All are integers.
pub fn across_edges<'a, 'm>(
    from: Word<'a, 'm>,
    position: [Word<'a, 'm>; 2],
    size: Word<'a, 'm>,
) -> (Word<'a, 'm>, [Word<'a, 'm>; 2]) {
    let length = size.convert(Scalar::F32);
    let [s, t] = position.map(|at| (at * 2 + 1).convert(Scalar::F32) / length - 1);
    let one = length.like(1);
    let choices = [
        [one, -one, s, s, s, -s],
        [-t, -t, one, -one, -t, -t],
        [-s, s, t, -t, one, -one],
    ];
    let direction = choices.map(|choices| pick(from, choices));
    let to = face(direction);
    (
        to,
        coordinates(to, direction).map(|at| (at * length).convert(Scalar::I32).min(size - 1)),
    )
}
