//! Geometric and matrix ops.

use glisten_grammar::Op;
use smallvec::smallvec;

use super::{Emit, Term, Terms};
use crate::Shape;

pub(super) fn expand<'a, E: Emit>(
    op: Op,
    shapes: &[Shape],
    args: &[Terms<'a, E>],
) -> Option<Terms<'a, E>> {
    let rows = usize::from(shapes.first()?.rows);
    Some(match (op, args) {
        (Op::Any, [v]) => smallvec![v.iter().copied().reduce(|a, b| a | b)?],
        (Op::All, [v]) => smallvec![v.iter().copied().reduce(|a, b| a & b)?],
        (Op::Dot, [a, b]) => smallvec![dot(a, b)],
        (Op::Length, [v]) => smallvec![length(v)],
        (Op::Distance, [a, b]) => smallvec![length(&zip(a, b, |a, b| a - b))],
        (Op::Normalize, [v]) => {
            let length = length(v);
            v.iter().map(|&x| x / length).collect()
        }
        (Op::Cross, [a, b]) if a.len() == 3 && b.len() == 3 => [(1, 2), (2, 0), (0, 1)]
            .iter()
            .map(|&(i, j)| a[i] * b[j] - b[i] * a[j])
            .collect(),
        (Op::FaceForward, [normal, incident, reference]) => {
            let facing = dot(reference, incident).lt(0);
            normal.iter().map(|&n| facing.select(n, -n)).collect()
        }
        (Op::Reflect, [incident, normal]) => {
            let twice = dot(normal, incident) * 2;
            zip(incident, normal, |i, n| i - twice * n)
        }
        (Op::Refract, [incident, normal, eta]) => {
            let cosine = dot(normal, incident);
            let eta = eta[0].convert(cosine.scalar());
            let one = cosine.like(1);
            let k = one - eta * eta * (one - cosine * cosine);
            let reflected = k.lt(0);
            let along = eta * cosine + k.sqrt();
            zip(incident, normal, |i, n| {
                reflected.select(i.like(0), eta * i - along * n)
            })
        }
        (Op::Transpose, [m]) => (0..rows).flat_map(|r| row(m, rows, r)).collect(),
        (Op::OuterProduct, [column, row]) => row
            .iter()
            .flat_map(|&r| column.iter().map(move |&c| c * r))
            .collect(),
        (Op::VectorTimesMatrix, [v, m]) => m.chunks(rows).map(|column| dot(v, column)).collect(),
        (Op::MatrixTimesVector | Op::MatrixTimesMatrix, [left, right]) => {
            let columns = right.chunks(shapes[0].columns.into());
            columns
                .flat_map(|column| (0..rows).map(move |r| dot(&row(left, rows, r), column)))
                .collect()
        }
        (Op::Determinant, [m]) if m.len() == rows * rows => smallvec![determinant(m, rows)],
        (Op::MatrixInverse, [m]) if m.len() == rows * rows && rows > 1 => {
            let determinant = determinant(m, rows);
            (0..m.len())
                .map(|at| cofactor(m, rows, at % rows, at / rows) / determinant)
                .collect()
        }
        _ => return None,
    })
}

fn zip<'a, E: Emit>(
    a: &[Term<'a, E>],
    b: &[Term<'a, E>],
    combine: impl Fn(Term<'a, E>, Term<'a, E>) -> Term<'a, E>,
) -> Terms<'a, E> {
    a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect()
}

pub(super) fn dot<'a, E: Emit>(a: &[Term<'a, E>], b: &[Term<'a, E>]) -> Term<'a, E> {
    a.iter()
        .zip(b)
        .skip(1)
        .fold(a[0] * b[0], |sum, (&a, &b)| sum + a * b)
}

fn length<'a, E: Emit>(v: &[Term<'a, E>]) -> Term<'a, E> {
    if let [x] = v {
        x.abs()
    } else {
        dot(v, v).sqrt()
    }
}

fn row<'a, E: Emit>(m: &[Term<'a, E>], rows: usize, index: usize) -> Terms<'a, E> {
    m.iter().skip(index).step_by(rows).copied().collect()
}

fn determinant<'a, E: Emit>(m: &[Term<'a, E>], size: usize) -> Term<'a, E> {
    if size == 1 {
        return m[0];
    }
    dot(
        &m[..size],
        &(0..size)
            .map(|r| cofactor(m, size, 0, r))
            .collect::<Terms<E>>(),
    )
}

fn cofactor<'a, E: Emit>(m: &[Term<'a, E>], size: usize, column: usize, row: usize) -> Term<'a, E> {
    let kept = (0..m.len()).filter(|at| at / size != column && at % size != row);
    let minor = determinant(&kept.map(|at| m[at]).collect::<Terms<E>>(), size - 1);
    if (column + row).is_multiple_of(2) {
        minor
    } else {
        -minor
    }
}
