//! VkScript: the commands that set one member of Vulkan's pipeline state, and bear its name.

use std::str::FromStr;

use glisten_device::state::{CullMode, DepthBias, LogicOp, Stencil};

use super::Result;
use super::cursor::Cursor;
use crate::state::GraphicsState;

/// The state that Vulkan keeps as a switch and a value, which a script may set in either order.
#[derive(Default)]
pub(super) struct Settings {
    bias: (bool, DepthBias),
    bounds: (bool, [f32; 2]),
    logic_op: (bool, LogicOp),
}

impl Settings {
    pub fn applied_to(&self, state: &GraphicsState) -> GraphicsState {
        let mut state = state.clone();
        state.fixed.depth.bias = self.bias.0.then_some(self.bias.1);
        state.fixed.depth.bounds = self.bounds.0.then_some(self.bounds.1);
        state.fixed.logic_op = self.logic_op.0.then_some(self.logic_op.1);
        state
    }

    /// Reads the value if `member` names one, and says whether it does.
    pub fn read(
        &mut self,
        member: &str,
        cursor: &mut Cursor,
        state: &mut GraphicsState,
    ) -> Result<bool> {
        let fixed = &mut state.fixed;
        let blend = &mut state.blend[usize::from(member.to_lowercase().contains("alpha"))];
        match member {
            "primitiveRestartEnable" => state.restarts = truth(cursor)?,
            "rasterizerDiscardEnable" => state.discards_primitives = truth(cursor)?,
            "topology" => _ = cursor.topology()?,
            "polygonMode" => fixed.polygon_mode = enumerant(cursor, "VK_POLYGON_MODE_")?,
            "frontFace" => fixed.front_face = enumerant(cursor, "VK_FRONT_FACE_")?,
            "cullMode" => {
                let flags = flags(cursor);
                let culls = |face| usize::from(flags.contains(face));
                let modes = [
                    CullMode::None,
                    CullMode::Front,
                    CullMode::Back,
                    CullMode::FrontAndBack,
                ];
                fixed.cull_mode = modes[culls("FRONT") + 2 * culls("BACK")];
            }
            "lineWidth" => fixed.line_width = cursor.parse("a number")?,
            "depthClampEnable" => fixed.depth.clamp = truth(cursor)?,
            "depthTestEnable" => fixed.depth.test = truth(cursor)?,
            "depthWriteEnable" => fixed.depth.write = truth(cursor)?,
            "depthCompareOp" => fixed.depth.compare_op = enumerant(cursor, "VK_COMPARE_OP_")?,
            "depthBiasEnable" => self.bias.0 = truth(cursor)?,
            "depthBiasConstantFactor" => self.bias.1.constant = cursor.parse("a number")?,
            "depthBiasClamp" => self.bias.1.clamp = cursor.parse("a number")?,
            "depthBiasSlopeFactor" => self.bias.1.slope = cursor.parse("a number")?,
            "depthBoundsTestEnable" => self.bounds.0 = truth(cursor)?,
            "minDepthBounds" => self.bounds.1[0] = cursor.parse("a number")?,
            "maxDepthBounds" => self.bounds.1[1] = cursor.parse("a number")?,
            "stencilTestEnable" => {
                let test = truth(cursor)?;
                for face in &mut fixed.stencil {
                    face.test = test;
                }
            }
            "logicOpEnable" => self.logic_op.0 = truth(cursor)?,
            "logicOp" => self.logic_op.1 = enumerant(cursor, "VK_LOGIC_OP_")?,
            "blendEnable" => state.blends = truth(cursor)?,
            "srcColorBlendFactor" | "srcAlphaBlendFactor" => {
                blend.source = enumerant(cursor, "VK_BLEND_FACTOR_")?
            }
            "dstColorBlendFactor" | "dstAlphaBlendFactor" => {
                blend.destination = enumerant(cursor, "VK_BLEND_FACTOR_")?
            }
            "colorBlendOp" | "alphaBlendOp" => blend.op = enumerant(cursor, "VK_BLEND_OP_")?,
            "colorWriteMask" => {
                let flags = flags(cursor);
                state.write_mask =
                    ["_R_", "_G_", "_B_", "_A_"].map(|component| flags.contains(component));
            }
            _ => {
                return match member.split_once('.') {
                    Some(("front", member)) => stencil(member, cursor, &mut fixed.stencil[0]),
                    Some(("back", member)) => stencil(member, cursor, &mut fixed.stencil[1]),
                    _ => Ok(false),
                };
            }
        }
        Ok(true)
    }
}

fn stencil(member: &str, cursor: &mut Cursor, face: &mut Stencil) -> Result<bool> {
    match member {
        "failOp" => face.fail_op = enumerant(cursor, "VK_STENCIL_OP_")?,
        "passOp" => face.pass_op = enumerant(cursor, "VK_STENCIL_OP_")?,
        "depthFailOp" => face.depth_fail_op = enumerant(cursor, "VK_STENCIL_OP_")?,
        "compareOp" => face.compare_op = enumerant(cursor, "VK_COMPARE_OP_")?,
        "compareMask" => face.compare_mask = cursor.count()?,
        "writeMask" => face.write_mask = cursor.count()?,
        "reference" => face.reference = cursor.count()?,
        _ => return Ok(false),
    }
    Ok(true)
}

fn truth(cursor: &mut Cursor) -> Result<bool> {
    cursor.read("`true` or `false`", |word| word.to_lowercase().parse().ok())
}

fn enumerant<T: FromStr>(cursor: &mut Cursor, prefix: &str) -> Result<T> {
    cursor.read(&format!("a name that starts with `{prefix}`"), |word| {
        word.strip_prefix(prefix)?.parse().ok()
    })
}

/// The rest of the line: names of bits, joined by `|`.
fn flags(cursor: &mut Cursor) -> String {
    std::iter::from_fn(|| cursor.has_more().then(|| cursor.next())).collect()
}
