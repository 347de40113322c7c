//! Reads the faces of a Wavefront OBJ file as triangles.

use glam::{DVec2, DVec3};

use crate::Result;

/// A corner of a face, with what the file says of it.
#[derive(Clone, Copy)]
pub struct Corner {
    pub position: DVec3,
    pub normal: Option<DVec3>,
    pub uv: Option<DVec2>,
    pub color: Option<DVec3>,
}

/// The corners, and three indices for each triangle. Materials, points and lines are left out.
pub fn read(text: &str) -> Result<(Vec<Corner>, Vec<u32>)> {
    let models = parse(text).map_err(|error| located(text, error))?;
    let mut corners = Vec::new();
    let mut indices = Vec::new();
    for tobj::Model { mesh, .. } in models {
        let first = corners.len() as u32;
        let triple = |all: &[f64], at: usize| all.as_chunks().0.get(at).copied().map(DVec3::from);
        for (at, &position) in mesh.positions.as_chunks().0.iter().enumerate() {
            corners.push(Corner {
                position: position.into(),
                normal: triple(&mesh.normals, at),
                uv: mesh
                    .texcoords
                    .as_chunks()
                    .0
                    .get(at)
                    .copied()
                    .map(DVec2::from),
                color: triple(&mesh.vertex_color, at),
            });
        }
        let mut rest = &mesh.indices[..];
        // Where all faces are triangles, none has its arity listed.
        let mut arities = mesh.face_arities.iter().map(|&arity| arity as usize);
        while let Some(face) = rest.split_off(..arities.next().unwrap_or(3)) {
            let face: Vec<u32> = face.iter().map(|index| first + index).collect();
            triangulate(&face, &corners, &mut indices);
        }
    }
    if corners
        .iter()
        .any(|corner| !corner.position.as_vec3().is_finite())
    {
        return Err("a position is not a finite number".into());
    }
    Ok((corners, indices))
}

fn parse(text: &str) -> std::result::Result<Vec<tobj::Model>, tobj::LoadError> {
    let options = tobj::LoadOptions {
        single_index: true,
        triangulate: false,
        ignore_points: true,
        ignore_lines: true,
    };
    let no_materials = |_: &std::path::Path| Ok(Default::default());
    let (models, _) = tobj::load_obj_buf(&mut plain(text).as_bytes(), &options, no_materials)?;
    Ok(models)
}

/// The parser's errors have no place, so the line is the first after which the text fails in that way.
fn located(text: &str, error: tobj::LoadError) -> String {
    let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let before = ends.partition_point(|&end| parse(&text[..end]).err() != Some(error));
    format!("line {}: {error}", before + 1)
}

/// The geometry of a file in the part of the format that the parser takes: no comments or continued lines, a
/// colour without alpha on every vertex, two texture coordinates, and groups whose corners all have the same
/// attributes.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut words: Vec<&str> = Vec::new();
    let mut attributes = [false; 2];
    for line in text.lines() {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        let continued = line.strip_suffix('\\');
        words.extend(continued.unwrap_or(line).split_whitespace());
        if continued.is_some() {
            continue;
        }
        match words[..] {
            ["v", _, _, _, _, _, _, _] => words.truncate(7),
            // The weight is for curves, and does not move the vertex.
            ["v", _, _, _] | ["v", _, _, _, _] => {
                words.truncate(4);
                words.extend(["1"; 3]);
            }
            ["vt", _] => words.push("0"),
            ["f", corner, ..] => {
                let has =
                    [1, 2].map(|at| corner.split('/').nth(at).is_some_and(|it| !it.is_empty()));
                if std::mem::replace(&mut attributes, has) != has {
                    plain += "g\n";
                }
            }
            ["v" | "vt" | "vn", ..] => {}
            _ => words.clear(),
        }
        for word in words.drain(..) {
            plain.extend([word, " "]);
        }
        plain.push('\n');
    }
    plain
}

/// A convex face becomes a fan, and any other is cut by ear clipping. The triangles turn as the face does.
fn triangulate(face: &[u32], corners: &[Corner], indices: &mut Vec<u32>) {
    let count = face.len();
    if count <= 3 {
        indices.extend(face.as_chunks::<3>().0.as_flattened());
        return;
    }
    let origin = corners[face[0] as usize].position;
    let point = |at: usize| corners[face[at % count] as usize].position - origin;
    let normal: DVec3 = (0..count).map(|at| point(at).cross(point(at + 1))).sum();
    let turn = |[a, b, c]: [usize; 3]| (point(b) - point(a)).cross(point(c) - point(a)).dot(normal);
    if !normal.is_finite() || (0..count).all(|at| turn([at, at + 1, at + 2]) >= 0.0) {
        for at in 1..count - 1 {
            indices.extend([face[0], face[at], face[at + 1]]);
        }
        return;
    }
    let (across, up) = normal.normalize_or(DVec3::Z).any_orthonormal_pair();
    let flat = (0..count).map(|at| [point(at).dot(across), point(at).dot(up)]);
    let mut ears: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut ears);
    for &[a, b, c] in ears.as_chunks().0 {
        let ear = if turn([a, b, c]) < 0.0 {
            [a, c, b]
        } else {
            [a, b, c]
        };
        indices.extend(ear.map(|at| face[at]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Signed, as seen from above.
    fn areas(text: &str) -> Vec<f64> {
        let (corners, indices) = read(text).unwrap();
        let area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| corners[index as usize].position);
            (b - a).cross(c - a).z / 2.0
        };
        indices.as_chunks().0.iter().map(area).collect()
    }

    #[test]
    fn a_concave_face_is_covered_once() {
        let areas = areas("v 2 0 0\nv 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nf 1 2 3 4 5 6");
        assert!(areas.iter().all(|&area| area >= 0.0), "{areas:?}");
        assert_eq!(areas.iter().sum::<f64>(), 3.0);
    }

    #[test]
    fn comments_continuations_and_mixed_faces_are_read() {
        let text = "mtllib gone.mtl\nv 0 0 0 1 # weight\nv 2 \\\n 0 0\nv 0 2 0 1 0 0 1\nvt 0.5\nvn 0 0 1\n\
                    f 1 2 3\nf -3/1/1 -2/1/1 -1/1/1\nl 1 2";
        assert_eq!(areas(text), [2.0, 2.0]);
    }

    #[test]
    fn an_error_names_its_line() {
        let error = read("v 0 0 0\nv 1 x 0\nv 0 1 0\nf 1 2 3\n").err().unwrap();
        assert!(error.starts_with("line 2: "), "{error}");
    }
}
