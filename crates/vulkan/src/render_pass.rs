//! Render passes and framebuffers. They are only descriptions: `command::pass` runs each subpass as dynamic rendering.

use std::sync::Arc;

use ash::vk;
use glisten_device::image::ImageView;

use crate::abi::{Outcome, find, list, optional};
use crate::object::{Allocator, Handle, Out, create};

pub struct RenderPass {
    pub attachments: Vec<Attachment>,
    pub subpasses: Vec<Subpass>,
}

pub struct Attachment {
    pub format: vk::Format,
    /// Any other load op, and every store op, leaves the texels as they are.
    pub clears: bool,
    pub clears_stencil: bool,
}

/// Each number is a position among the attachments, or `VK_ATTACHMENT_UNUSED`.
pub struct Subpass {
    pub view_mask: u32,
    pub inputs: Vec<u32>,
    pub colors: Vec<u32>,
    /// Empty, or one for each colour.
    pub resolves: Vec<u32>,
    pub depth_stencil: u32,
    /// For depth and for stencil.
    pub depth_stencil_resolves: [u32; 2],
}

impl Subpass {
    pub fn uses(&self, attachment: u32) -> bool {
        let lists = [
            &self.inputs[..],
            &self.colors,
            &self.resolves,
            &[self.depth_stencil],
            &self.depth_stencil_resolves,
        ];
        lists.iter().any(|list| list.contains(&attachment))
    }
}

/// Both versions of the create info have these members, under types of their own.
macro_rules! read_render_pass {
    ($info:ident) => {{
        let attachments = list($info.p_attachments, $info.attachment_count)
            .iter()
            .map(|each| Attachment {
                format: each.format,
                clears: each.load_op == vk::AttachmentLoadOp::CLEAR,
                clears_stencil: each.stencil_load_op == vk::AttachmentLoadOp::CLEAR,
            });
        let subpasses = list($info.p_subpasses, $info.subpass_count)
            .iter()
            .map(|each| {
                let [inputs, colors, resolves] = [
                    list(each.p_input_attachments, each.input_attachment_count),
                    list(each.p_color_attachments, each.color_attachment_count),
                    list(each.p_resolve_attachments, each.color_attachment_count),
                ]
                .map(|references| {
                    references
                        .iter()
                        .map(|reference| reference.attachment)
                        .collect()
                });
                let depth_stencil = optional(each.p_depth_stencil_attachment);
                Subpass {
                    view_mask: 0,
                    inputs,
                    colors,
                    resolves,
                    depth_stencil: depth_stencil
                        .map_or(vk::ATTACHMENT_UNUSED, |reference| reference.attachment),
                    depth_stencil_resolves: [vk::ATTACHMENT_UNUSED; 2],
                }
            });
        RenderPass {
            attachments: attachments.collect(),
            subpasses: subpasses.collect(),
        }
    }};
}

pub fn create_render_pass2(
    _: vk::Device,
    info: &vk::RenderPassCreateInfo2,
    _: Allocator,
    out: Out<Arc<RenderPass>>,
) -> Outcome {
    let mut pass = read_render_pass!(info);
    for (subpass, given) in pass
        .subpasses
        .iter_mut()
        .zip(list(info.p_subpasses, info.subpass_count))
    {
        subpass.view_mask = given.view_mask;
        if let Some(resolve) = find::<vk::SubpassDescriptionDepthStencilResolve>(given.p_next)
            && let Some(target) = optional(resolve.p_depth_stencil_resolve_attachment)
        {
            let target_of = |mode: vk::ResolveModeFlags| {
                if mode.is_empty() {
                    vk::ATTACHMENT_UNUSED
                } else {
                    target.attachment
                }
            };
            subpass.depth_stencil_resolves =
                [resolve.depth_resolve_mode, resolve.stencil_resolve_mode].map(target_of);
        }
    }
    create(out, Arc::new(pass))
}

pub fn create_render_pass(
    _: vk::Device,
    info: &vk::RenderPassCreateInfo,
    _: Allocator,
    out: Out<Arc<RenderPass>>,
) -> Outcome {
    let mut pass = read_render_pass!(info);
    if let Some(views) = find::<vk::RenderPassMultiviewCreateInfo>(info.p_next) {
        for (subpass, &mask) in pass
            .subpasses
            .iter_mut()
            .zip(list(views.p_view_masks, views.subpass_count))
        {
            subpass.view_mask = mask;
        }
    }
    create(out, Arc::new(pass))
}

/// For a render pass, or for dynamic rendering.
pub fn get_granularity(_: vk::Device, _pass: usize, out: &mut vk::Extent2D) {
    *out = vk::Extent2D::default().width(1).height(1);
}

pub struct Framebuffer {
    /// Empty if they are given when the pass begins.
    pub attachments: Vec<ImageView>,
    pub layers: u32,
}

pub fn attachment_views(handles: &[vk::ImageView]) -> Vec<ImageView> {
    handles
        .iter()
        .map(|view| view.get().attachment.clone())
        .collect()
}

pub fn create_framebuffer(
    _: vk::Device,
    info: &vk::FramebufferCreateInfo,
    _: Allocator,
    out: Out<Framebuffer>,
) -> Outcome {
    let is_imageless = info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS);
    let count = if is_imageless {
        0
    } else {
        info.attachment_count
    };
    let framebuffer = Framebuffer {
        attachments: attachment_views(list(info.p_attachments, count)),
        layers: info.layers,
    };
    create(out, framebuffer)
}
