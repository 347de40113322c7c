//! Holds the stages to one layout of descriptors and push constants.

use std::collections::BTreeMap;

use glisten_base::{Code, Diagnostic, Severity, Span};
use glisten_caps::{Limit, Limits};
use glisten_grammar::StorageClass;
use glisten_ir::interface::element_count;
use glisten_ir::layout::Placed;
use glisten_ir::{Descriptor, GlobalId, Module, Scalar};

use super::entry;
use crate::binding_conflicts::widest;
use crate::fit::global_name;

/// So much of a block is compared between stages. Push constants are far smaller.
const MAX_SCALARS: usize = 4096;

#[derive(Clone, Copy)]
struct Declared<'a> {
    module: &'a Module,
    id: GlobalId,
}

impl Declared<'_> {
    fn span(self) -> Span {
        self.module.globals[self.id].span
    }

    fn name(self) -> String {
        format!(
            "{} of the {} stage",
            global_name(self.module, self.id),
            entry(self.module).stage.name()
        )
    }
}

/// The variables that some stage's code uses.
fn used(modules: &[Module]) -> Vec<Declared<'_>> {
    let mut all = Vec::new();
    for module in modules {
        let is_used = module.globals_used_by(module.live_functions());
        let ids = module.globals.ids().filter(|&id| is_used[id]);
        all.extend(ids.map(|id| Declared { module, id }));
    }
    all
}

pub(super) fn check(modules: &[Module]) -> Vec<Diagnostic> {
    // By set and binding; push constants have none.
    let mut earlier = BTreeMap::<Option<(u32, u32)>, Vec<Declared>>::new();
    let mut found = Vec::new();
    for later in used(modules) {
        let global = &later.module.globals[later.id];
        let place = global.set_and_binding();
        if place.is_none() && global.class != StorageClass::PushConstant {
            continue;
        }
        let known = earlier.entry(place).or_default();
        let mut others = known
            .iter()
            .filter(|other| !std::ptr::eq(other.module, later.module));
        found.extend(others.find_map(|&other| clash(other, later, place)));
        known.push(later);
    }
    found
}

fn clash(earlier: Declared, later: Declared, place: Option<(u32, u32)>) -> Option<Diagnostic> {
    let kinds = [earlier, later].map(|it| it.module.descriptor_kind(it.id).map(widest));
    let both = format!("{} and {}", later.name(), earlier.name());
    let code = Code::InterfaceMismatch;
    let diagnostic = match place {
        Some((set, binding)) if kinds[0] != kinds[1] => code.error(
            later.span(),
            format!("{both} need different types of descriptor, but both have set {set}, binding {binding}"),
        ),
        // Two views of a buffer are common, and those of a uniform buffer mostly a slip.
        Some(_) if kinds[0] == Some(Descriptor::UniformBuffer) => {
            let offset = first_difference(earlier, later)?;
            code.warning(later.span(), format!("{both} are one buffer, but have different types at byte {offset}"))
        }
        Some(_) => return None,
        None => {
            let offset = first_difference(earlier, later)?;
            let message = format!(
                "{both} are the same push constants, but have different types at byte {offset}; \
                 move one with `layout(offset = ...)`"
            );
            code.error(later.span(), message)
        }
    };
    Some(diagnostic.note(earlier.span(), "the other declaration"))
}

/// The first offset at which two blocks both have a scalar, and not of one kind.
fn first_difference(a: Declared, b: Declared) -> Option<u64> {
    let [a, b] = [a, b].map(|it| {
        let mut found = BTreeMap::new();
        add_scalars(
            it.module,
            Placed::new(it.module.element_type(it.id)),
            0,
            &mut found,
        );
        found
    });
    let kind = |scalar: &Scalar| (scalar.is_float(), scalar.bits());
    let mut common = a
        .iter()
        .filter_map(|(offset, ours)| Some((*offset, ours, b.get(offset)?)));
    let (offset, ..) = common.find(|(_, ours, theirs)| kind(ours) != kind(theirs))?;
    Some(offset)
}

fn add_scalars(module: &Module, placed: Placed, offset: u64, found: &mut BTreeMap<u64, Scalar>) {
    if let Some(scalar) = placed.ty.as_scalar() {
        found.insert(offset, scalar);
    }
    let count = module.part_count(placed.ty).unwrap_or(0);
    for index in (0..count).take(MAX_SCALARS) {
        if found.len() >= MAX_SCALARS {
            return;
        }
        if let Some((part, distance)) = placed.part(module, index) {
            add_scalars(module, part, offset.saturating_add(distance), found);
        }
    }
}

/// Reports the limits that the descriptors of all stages pass together.
pub(super) fn excesses(
    modules: &[Module],
    limits: &Limits,
    profile: &str,
    severity: Severity,
) -> Vec<Diagnostic> {
    let mut counted = BTreeMap::<(u32, u32), u64>::new();
    let mut totals = [0u64; Limit::COUNT];
    let mut found = Vec::new();
    for declared in used(modules) {
        let Declared { module, id } = declared;
        let (Some(kind), Some(place)) = (
            module.descriptor_kind(id),
            module.globals[id].set_and_binding(),
        ) else {
            continue;
        };
        let known = counted.entry(place).or_default();
        let more = u64::from(element_count(module, module.global_type(id))).saturating_sub(*known);
        *known += more;
        for &limit in counted_against(kind) {
            let total = &mut totals[limit as usize];
            let most = limits.get(limit);
            if *total <= most && *total + more > most {
                let message = format!(
                    "{} brings the pipeline to {} descriptors, but {} is {most} in the profile `{profile}`",
                    declared.name(),
                    *total + more,
                    limits.name(limit)
                );
                found.push(Code::DeviceLimit.diagnostic(severity, declared.span(), message));
            }
            *total += more;
        }
    }
    found
}

fn counted_against(kind: Descriptor) -> &'static [Limit] {
    match kind {
        Descriptor::Sampler => &[Limit::PipelineSamplers],
        Descriptor::CombinedImageSampler => {
            &[Limit::PipelineSamplers, Limit::PipelineSampledImages]
        }
        Descriptor::SampledImage | Descriptor::UniformTexelBuffer => {
            &[Limit::PipelineSampledImages]
        }
        Descriptor::StorageImage | Descriptor::StorageTexelBuffer => {
            &[Limit::PipelineStorageImages]
        }
        Descriptor::UniformBuffer => &[Limit::PipelineUniformBuffers],
        Descriptor::StorageBuffer => &[Limit::PipelineStorageBuffers],
        Descriptor::InputAttachment => &[Limit::PipelineInputAttachments],
        Descriptor::AccelerationStructure | Descriptor::Tensor => &[],
    }
}
