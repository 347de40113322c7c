//! The built-ins that say which invocation this is. A condition may name them even if the shader does not.

use glisten_device::observe::Identity;
use glisten_ir::{Number, Scalar, Shape};

use super::arithmetic::scalar;
use super::functions::construct;
use crate::variables::{Numbers, View};

impl View<'_, '_, '_, '_> {
    pub(super) fn built_in(&self, name: &str) -> Option<Numbers> {
        let size @ [width, height, _] = self.workgroup.size();
        let ids = match (self.stack.identity, name) {
            (Identity::InWorkgroup { workgroup, local }, _) => match name {
                "gl_WorkGroupID" | "SV_GroupID" => workgroup.to_vec(),
                "gl_LocalInvocationID" | "SV_GroupThreadID" => local.to_vec(),
                "gl_LocalInvocationIndex" | "SV_GroupIndex" => {
                    vec![local[0] + width * (local[1] + height * local[2])]
                }
                "gl_GlobalInvocationID" | "SV_DispatchThreadID" => {
                    let along = |axis: usize| {
                        workgroup[axis]
                            .wrapping_mul(size[axis])
                            .wrapping_add(local[axis])
                    };
                    (0..3).map(along).collect()
                }
                _ => return None,
            },
            (Identity::Launched(id), "gl_LaunchIDEXT") => id.to_vec(),
            _ => return None,
        };
        let parts: Vec<_> = ids
            .iter()
            .map(|&id| scalar(Number::new(Scalar::U32, id.into())))
            .collect();
        construct(Shape::vector(Scalar::U32, ids.len() as u8), &parts).ok()
    }
}
