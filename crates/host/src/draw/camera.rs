//! The matrices that put a mesh in the picture. The world has y up.

use glam::{DMat4, DVec3};

use super::{ClipSpace, Scene};

/// From the top of the picture to its bottom, in degrees.
const FIELD_OF_VIEW: f64 = 45.0;
const DEPTH_RANGE: [f64; 2] = [0.05, 100.0];

pub struct Camera {
    pub model: DMat4,
    view: DMat4,
    projection: DMat4,
}

impl Camera {
    /// Leaves every position as it is.
    pub const NONE: Camera = Camera {
        model: DMat4::IDENTITY,
        view: DMat4::IDENTITY,
        projection: DMat4::IDENTITY,
    };

    pub fn new(scene: &Scene, clip_space: ClipSpace) -> Camera {
        let (centre, radius) = scene
            .mesh
            .as_ref()
            .map_or((DVec3::ZERO, 1.0), |mesh| mesh.bounds);
        let eye = DVec3::from(scene.eye);
        let aspect = f64::from(scene.size[0]) / f64::from(scene.size[1]);
        let up = if eye.x == 0.0 && eye.z == 0.0 {
            DVec3::NEG_Z
        } else {
            DVec3::Y
        };
        let angle = FIELD_OF_VIEW.to_radians();
        let [near, far] = DEPTH_RANGE;
        let projection = match clip_space {
            ClipSpace::OpenGl => DMat4::perspective_rh_gl(angle, aspect, near, far),
            ClipSpace::Vulkan => {
                DMat4::from_scale(DVec3::new(1.0, -1.0, 1.0))
                    * DMat4::perspective_rh(angle, aspect, near, far)
            }
        };
        Camera {
            model: DMat4::from_scale(DVec3::splat(radius.recip()))
                * DMat4::from_translation(-centre),
            view: DMat4::look_at_rh(eye, DVec3::ZERO, up),
            projection,
        }
    }

    /// The columns of the matrix with a name in lower case.
    pub fn matrix(&self, name: &str) -> Option<[[f64; 4]; 4]> {
        let &Camera {
            model,
            view,
            projection,
        } = self;
        if let Some(plain) = name
            .strip_prefix("inverse")
            .or(name.strip_suffix("inverse"))
        {
            let matrix = DMat4::from_cols_array_2d(&self.matrix(plain)?);
            return Some(matrix.inverse().to_cols_array_2d());
        }
        let matrix = match name {
            "model" => model,
            "view" => view,
            "projection" | "proj" => projection,
            "modelview" => view * model,
            "viewprojection" | "viewproj" => projection * view,
            "modelviewprojection" | "mvp" => projection * view * model,
            // The model is only moved and scaled, so normals turn as the view does.
            "normal" => DMat4 {
                w_axis: glam::DVec4::W,
                ..view
            },
            _ => return None,
        };
        Some(matrix.to_cols_array_2d())
    }
}
