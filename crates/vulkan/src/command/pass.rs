//! Dynamic rendering, and render passes in terms of it. A pass is some clears, its attachments, and some resolves.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use glisten_device::image::ImageView;
use glisten_device::{Aspect, Attachments, ClearValue, crop};

use super::{CommandBuffer, Recorder};
use crate::abi::{clear_words, find, list, optional};
use crate::object::Handle;
use crate::physical::formats::is_depth_stencil;
use crate::pipeline::state::rectangle_of;
use crate::render_pass::{RenderPass, attachment_views};

#[derive(Default)]
pub struct Progress {
    /// Without its views.
    shape: Attachments,
    /// What is done when the rendering ends.
    resolves: Vec<Resolve>,
    render_pass: Option<Instance>,
}

struct Resolve {
    from: ImageView,
    to: ImageView,
    aspect: Aspect,
}

/// A render pass that has begun.
struct Instance {
    pass: Arc<RenderPass>,
    views: Vec<ImageView>,
    clear_values: Vec<[u32; 4]>,
    subpass: usize,
}

/// For the aspects that are named. `None` if there are none.
pub fn clear_value(aspects: vk::ImageAspectFlags, words: [u32; 4]) -> Option<ClearValue> {
    use vk::ImageAspectFlags as Aspects;
    let depth = f32::from_bits(words[0]);
    match [Aspects::COLOR, Aspects::DEPTH, Aspects::STENCIL].map(|aspect| aspects.contains(aspect))
    {
        [true, ..] => Some(ClearValue::Words(words)),
        [_, true, true] => Some(ClearValue::DepthStencil(depth, words[1])),
        [_, true, false] => Some(ClearValue::Depth(depth)),
        [_, false, true] => Some(ClearValue::Stencil(words[1])),
        _ => None,
    }
}

/// The boxes of an attachment that a pass covers.
fn boxes(shape: &Attachments) -> impl Iterator<Item = [Range<u32>; 3]> + use<> {
    let [columns, rows] = shape.area.clone();
    let is_empty = columns.is_empty() || rows.is_empty();
    let layers = shape
        .layers_of(0..shape.layers)
        .take(if is_empty { 0 } else { usize::MAX });
    layers.map(move |layers| [columns.clone(), rows.clone(), layers])
}

impl CommandBuffer {
    fn clear_within(
        &mut self,
        shape: &Attachments,
        view: &ImageView,
        value: ClearValue,
    ) -> Result<(), String> {
        for within in boxes(shape) {
            self.list
                .clear(&crop(view, &within)?, value)
                .map_err(|error| error.message)?;
        }
        Ok(())
    }

    fn finish_rendering(&mut self) -> Result<(), String> {
        self.list.set_attachments(Attachments::default());
        for Resolve { from, to, aspect } in std::mem::take(&mut self.pass.resolves) {
            for within in boxes(&self.pass.shape) {
                self.resolve(&crop(&from, &within)?, &crop(&to, &within)?, aspect)?;
            }
        }
        Ok(())
    }

    /// Adds a resolve if both views are there, and have the aspect.
    fn plan_resolve(&mut self, from: Option<&ImageView>, to: Option<&ImageView>, aspect: Aspect) {
        let has_aspect = |view: &ImageView| match aspect {
            Aspect::Whole => true,
            Aspect::Depth => view.info().format.channel('D').is_some(),
            Aspect::Stencil => view.info().format.channel('S').is_some(),
        };
        if let (Some(from), Some(to)) = (from, to)
            && has_aspect(from)
            && has_aspect(to)
        {
            self.pass.resolves.push(Resolve {
                from: from.clone(),
                to: to.clone(),
                aspect,
            });
        }
    }

    /// Takes in one attachment of dynamic rendering, and gives its view.
    fn load(
        &mut self,
        info: &vk::RenderingInfo,
        given: &vk::RenderingAttachmentInfo,
        aspect: Aspect,
    ) -> Option<ImageView> {
        let view = &given.image_view.optional()?.attachment;
        if !info.flags.contains(vk::RenderingFlags::SUSPENDING) && !given.resolve_mode.is_empty() {
            let target = given.resolve_image_view.optional();
            self.plan_resolve(Some(view), target.map(|target| &target.attachment), aspect);
        }
        Some(view.clone())
    }

    fn begin_subpass(&mut self, instance: Instance) -> Result<(), String> {
        let Instance { pass, views, .. } = &instance;
        let subpass = &pass.subpasses[instance.subpass];
        self.pass.shape.view_mask = subpass.view_mask;

        // An attachment is cleared by the first subpass that uses it, and with multiview so is each of its layers.
        for (position, ((attachment, view), &words)) in (0..).zip(
            pass.attachments
                .iter()
                .zip(views)
                .zip(&instance.clear_values),
        ) {
            let format = view.info().format;
            let mut aspects = vk::ImageAspectFlags::empty();
            if attachment.clears && !is_depth_stencil(format) {
                aspects |= vk::ImageAspectFlags::COLOR;
            }
            if attachment.clears && format.channel('D').is_some() {
                aspects |= vk::ImageAspectFlags::DEPTH;
            }
            if attachment.clears_stencil && format.channel('S').is_some() {
                aspects |= vk::ImageAspectFlags::STENCIL;
            }
            let earlier = pass.subpasses[..instance.subpass]
                .iter()
                .filter(|earlier| earlier.uses(position));
            let new_views = earlier.fold(subpass.view_mask.max(1), |new, earlier| {
                new & !earlier.view_mask.max(1)
            });
            if let Some(value) = clear_value(aspects, words)
                && subpass.uses(position)
                && new_views != 0
            {
                let shape = Attachments {
                    view_mask: subpass.view_mask & new_views,
                    ..self.pass.shape.clone()
                };
                self.clear_within(&shape, view, value)?;
            }
        }

        let view = |position: u32| views.get(position as usize);
        for (&color, &target) in subpass.colors.iter().zip(&subpass.resolves) {
            self.plan_resolve(view(color), view(target), Aspect::Whole);
        }
        let depth_stencil = view(subpass.depth_stencil);
        for (target, aspect) in subpass
            .depth_stencil_resolves
            .into_iter()
            .zip([Aspect::Depth, Aspect::Stencil])
        {
            self.plan_resolve(depth_stencil, view(target), aspect);
        }
        self.list.set_attachments(Attachments {
            colors: subpass
                .colors
                .iter()
                .map(|&color| view(color).cloned())
                .collect(),
            depth: depth_stencil.cloned(),
            stencil: depth_stencil.cloned(),
            ..self.pass.shape.clone()
        });
        self.pass.render_pass = Some(instance);
        Ok(())
    }
}

pub fn begin_rendering(buffer: Recorder, info: &vk::RenderingInfo) {
    use vk::ImageAspectFlags as Aspects;
    let shape = Attachments {
        area: rectangle_of(&info.render_area),
        layers: info.layer_count,
        view_mask: info.view_mask,
        ..Attachments::default()
    };
    buffer.pass.shape = shape.clone();
    let colors = list(info.p_color_attachments, info.color_attachment_count);
    let [depth, stencil] = [info.p_depth_attachment, info.p_stencil_attachment].map(optional);
    let attachments = Attachments {
        colors: colors
            .iter()
            .map(|color| buffer.load(info, color, Aspect::Whole))
            .collect(),
        depth: depth.and_then(|depth| buffer.load(info, depth, Aspect::Depth)),
        stencil: stencil.and_then(|stencil| buffer.load(info, stencil, Aspect::Stencil)),
        ..shape.clone()
    };

    let formats = attachments
        .colors
        .iter()
        .map(|view| Some(view.as_ref()?.info().format));
    buffer.drawing.begin_rendering(formats);

    let cleared = |given: &vk::RenderingAttachmentInfo| {
        let clears = given.load_op == vk::AttachmentLoadOp::CLEAR
            && !info.flags.contains(vk::RenderingFlags::RESUMING);
        (clears && given.image_view.optional().is_some()).then(|| clear_words(&given.clear_value))
    };
    let mut clears = Vec::new();
    for (view, color) in attachments.colors.iter().zip(colors) {
        clears.push((view.as_ref(), cleared(color).map(ClearValue::Words)));
    }
    // Both aspects are in one view, and clearing them together is faster.
    let mut aspects = Aspects::empty();
    let mut words = [0; 4];
    for (index, (given, aspect)) in [(depth, Aspects::DEPTH), (stencil, Aspects::STENCIL)]
        .into_iter()
        .enumerate()
    {
        if let Some(value) = given.and_then(cleared) {
            aspects |= aspect;
            words[index] = value[index];
        }
    }
    clears.push((
        attachments.depth.as_ref().or(attachments.stencil.as_ref()),
        clear_value(aspects, words),
    ));
    for clear in clears {
        if let (Some(view), Some(value)) = clear {
            buffer.attempt(|buffer| buffer.clear_within(&shape, view, value));
        }
    }
    buffer.list.set_attachments(attachments);
}

/// This ends a render pass too.
pub fn end_rendering(buffer: Recorder) {
    buffer.pass.render_pass = None;
    buffer.attempt(CommandBuffer::finish_rendering);
}

pub fn begin_render_pass(buffer: Recorder, info: &vk::RenderPassBeginInfo) {
    let framebuffer = info.framebuffer.get();
    let views = match find::<vk::RenderPassAttachmentBeginInfo>(info.p_next) {
        Some(given) if given.attachment_count > 0 => {
            attachment_views(list(given.p_attachments, given.attachment_count))
        }
        _ => framebuffer.attachments.clone(),
    };
    let pass = Arc::clone(info.render_pass.get());
    // The values past that of the last attachment that is cleared need not be there.
    let needed = pass
        .attachments
        .iter()
        .rposition(|each| each.clears || each.clears_stencil);
    let count = info
        .clear_value_count
        .min(needed.map_or(0, |last| last as u32 + 1));
    buffer.pass.shape = Attachments {
        area: rectangle_of(&info.render_area),
        layers: framebuffer.layers,
        ..Attachments::default()
    };
    let instance = Instance {
        pass,
        views,
        clear_values: list(info.p_clear_values, count)
            .iter()
            .map(clear_words)
            .collect(),
        subpass: 0,
    };
    buffer.attempt(|buffer| buffer.begin_subpass(instance));
}

pub fn next_subpass(buffer: Recorder) {
    buffer.attempt(|buffer| {
        let mut instance = buffer
            .pass
            .render_pass
            .take()
            .ok_or("no render pass has begun")?;
        instance.subpass += 1;
        buffer.finish_rendering()?;
        buffer.begin_subpass(instance)
    });
}

pub fn clear_attachments(
    buffer: Recorder,
    count: u32,
    clears: *const vk::ClearAttachment,
    rect_count: u32,
    rects: *const vk::ClearRect,
) {
    for clear in list(clears, count) {
        let Some(value) = clear_value(clear.aspect_mask, clear_words(&clear.clear_value)) else {
            continue;
        };
        for rect in list(rects, rect_count) {
            let [columns, rows] = rectangle_of(&rect.rect);
            let layers =
                rect.base_array_layer..rect.base_array_layer.saturating_add(rect.layer_count);
            buffer.list.clear_attachment(
                clear.color_attachment as usize,
                value,
                [columns, rows, layers],
            );
        }
    }
}
