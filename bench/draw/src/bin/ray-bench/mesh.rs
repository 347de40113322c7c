//! The scene: a knotted rope and a ring of ribbed balls on a floor, in 250,000 triangles.

use std::f32::consts::TAU;

use glam::Vec3;

#[derive(Default)]
pub struct Mesh {
    /// A position and a material, then a normal.
    pub vertices: Vec<[[f32; 4]; 2]>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// A grid of cells over the unit square, placed by `surface`.
    fn add(&mut self, [across, down]: [u32; 2], material: u32, surface: impl Fn(f32, f32) -> Vec3) {
        const STEP: f32 = 1e-4;
        let first = self.vertices.len() as u32;
        for row in 0..=down {
            for column in 0..=across {
                let u = column as f32 / across as f32;
                let v = row as f32 / down as f32;
                let along_u = surface(u + STEP, v) - surface(u - STEP, v);
                let along_v = surface(u, v + STEP) - surface(u, v - STEP);
                let normal = along_u
                    .normalize_or_zero()
                    .cross(along_v)
                    .normalize_or(Vec3::Y);
                let position = surface(u, v).extend(material as f32);
                self.vertices
                    .push([position.into(), normal.extend(0.0).into()]);
            }
        }
        for row in 0..down {
            for column in 0..across {
                let corner = first + row * (across + 1) + column;
                let below = corner + across + 1;
                self.triangles
                    .extend([[corner, corner + 1, below], [corner + 1, below + 1, below]]);
            }
        }
    }
}

fn knot(u: f32) -> Vec3 {
    let radius = 0.95 + 0.42 * (3.0 * TAU * u).cos();
    let (sin, cos) = (2.0 * TAU * u).sin_cos();
    Vec3::new(
        radius * cos,
        0.8 + 0.55 * (3.0 * TAU * u).sin(),
        radius * sin,
    )
}

pub fn scene() -> Mesh {
    let mut mesh = Mesh::default();
    mesh.add([20, 20], 0, |u, v| {
        Vec3::new(60.0 * v - 30.0, 0.0, 60.0 * u - 30.0)
    });
    mesh.add([1_282, 60], 1, |u, v| {
        let tangent = (knot(u + 1e-2) - knot(u - 1e-2)).normalize();
        let side = tangent.cross(Vec3::Y).normalize();
        let radius = 0.22 + 0.025 * (TAU * (5.0 * v + 30.0 * u)).cos();
        let (sin, cos) = (TAU * v).sin_cos();
        knot(u) + radius * (cos * side + sin * tangent.cross(side))
    });
    for ball in 0..10 {
        let (sin, cos) = (TAU * (ball as f32 + 0.2) / 10.0).sin_cos();
        let centre = Vec3::new(2.35 * cos, 0.34, 2.35 * sin);
        mesh.add([80, 60], 2 + ball % 5, |u, v| {
            let (across, height) = (0.5 * TAU * v).sin_cos();
            let (sin, cos) = (TAU * u).sin_cos();
            let ribs = (ball % 2) as f32 * 0.02 * across * (TAU * (10.0 * u + 3.0 * v)).cos();
            centre + (0.34 + ribs) * Vec3::new(across * cos, height, across * sin)
        });
    }
    mesh
}
