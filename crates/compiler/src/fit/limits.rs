//! Measures an entry point against a device's limits. Specialization constants have their default values.

use glisten_caps::{Atom, Capability, Limit, Limits, Stage};
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::Descriptor;
use glisten_ir::layout::{Layout, Major, Packing, Placed, round_up};
use glisten_ir::{EntryPoint, GlobalId, Module, Type, TypeKind};
use glisten_targets::uses::{Ask, Site};

use super::inference::{Inference, Use, What};
use super::wording::global_name;

/// A limit that is exceeded.
pub struct Excess {
    pub site: Site,
    pub message: String,
    /// What a profile must add to allow it, as in `maxBindGroups=5`.
    pub remedy: String,
}

/// The messages name `profile`.
pub fn excesses(
    inference: &Inference,
    entry: &EntryPoint,
    limits: &Limits,
    profile: &str,
) -> Vec<Excess> {
    let module = inference.module;
    let mut meter = Meter {
        limits,
        totals: [0; _],
        found: Vec::new(),
    };
    let [invocations, width, height, depth, shared] = match entry.stage {
        Stage::Task => [
            Limit::TaskInvocations,
            Limit::TaskWidth,
            Limit::TaskHeight,
            Limit::TaskDepth,
            Limit::TaskSharedBytes,
        ],
        Stage::Mesh => [
            Limit::MeshInvocations,
            Limit::MeshWidth,
            Limit::MeshHeight,
            Limit::MeshDepth,
            Limit::MeshSharedBytes,
        ],
        _ => [
            Limit::ComputeInvocations,
            Limit::ComputeWidth,
            Limit::ComputeHeight,
            Limit::ComputeDepth,
            Limit::ComputeSharedBytes,
        ],
    };
    if let Some(size) = entry.workgroup_size {
        let size = size.map(|id| module.default_number(id).map_or(1, |number| number.bits));
        let site = Site {
            span: Some(module.header.workgroup_span)
                .filter(|span| !span.is_none())
                .unwrap_or(module.functions[entry.function].span),
            ..Site::default()
        };
        let count = size
            .iter()
            .fold(1u64, |product, &axis| product.saturating_mul(axis));
        meter.reach(invocations, count, site, || {
            format!("the workgroup has {count} invocations")
        });
        for ((limit, extent), axis) in [width, height, depth]
            .into_iter()
            .zip(size)
            .zip(["x", "y", "z"])
        {
            meter.reach(limit, extent, site, || {
                format!("the workgroup's size in {axis} is {extent}")
            });
        }
    }
    for global in used_globals(module, entry) {
        meter.global(module, global, shared);
        meter.varying(module, global, entry.stage);
    }
    let mut found = Vec::new();
    for (limit, site, fact) in meter.found {
        let name = limits.name(limit);
        let total = meter.totals[limit as usize];
        let mut message = format!("{fact}, but {name} is {} in {profile}", limits.get(limit));
        if limits.after_bind[limit as usize] >= Some(total) {
            message += "; add `+updateAfterBind` to the profile if the sets are made for that";
        }
        found.push(Excess {
            site,
            message,
            remedy: format!("{name}={total}"),
        });
    }

    if !limits.subgroup_stages.contains(entry.stage)
        && let Some(used) = inference
            .uses
            .iter()
            .find(|used| is_subgroup_operation(inference, used))
    {
        let stage = entry.stage.name();
        found.push(Excess {
            site: used.site,
            message: format!("{profile} has no subgroup operations in the {stage} stage (subgroupSupportedStages)"),
            remedy: format!("subgroupSupportedStages={}", entry.stage.suffix()),
        });
    }
    found
}

/// Any stage may read the built-in variables of subgroups.
fn is_subgroup_operation(inference: &Inference, used: &Use) -> bool {
    let subgroups = Atom::capability(Capability::GroupNonUniform);
    let mut alternatives = inference.pool[used.requirement].alternatives().iter();
    matches!(used.what, What::Ask(Ask::Feature(_)))
        && used.site.global.is_none()
        && alternatives.any(|alternative| alternative.atoms.contains(subgroups))
}

fn used_globals(module: &Module, entry: &EntryPoint) -> Vec<GlobalId> {
    let is_used = module.globals_used_by(module.call_order([entry.function]));
    module.globals.ids().filter(|&id| is_used[id]).collect()
}

struct Meter<'a> {
    limits: &'a Limits,
    totals: [u64; Limit::COUNT],
    /// Where each limit was first exceeded, and by what.
    found: Vec<(Limit, Site, String)>,
}

impl Meter<'_> {
    /// Notes that a measure has come to `amount`, and reports it the first time that it is too much.
    fn reach(&mut self, limit: Limit, amount: u64, site: Site, fact: impl FnOnce() -> String) {
        let most = self.limits.get(limit);
        let total = &mut self.totals[limit as usize];
        if *total <= most && amount > most {
            self.found.push((limit, site, fact()));
        }
        *total = amount.max(*total);
    }

    fn varying(&mut self, module: &Module, id: GlobalId, stage: Stage) {
        let global = &module.globals[id];
        let limit = match (stage, global.class) {
            (Stage::Vertex, StorageClass::Input) => Limit::VertexInputs,
            (Stage::Vertex, StorageClass::Output) => Limit::VertexOutputs,
            (Stage::Fragment, StorageClass::Input) => Limit::FragmentInputs,
            (Stage::Fragment, StorageClass::Output) => Limit::FragmentOutputs,
            _ => return,
        };
        let ty = module.global_type(id);
        let members = module
            .types
            .as_struct(ty)
            .into_iter()
            .flat_map(|block| &block.members);
        let parts = members
            .map(|member| (&member.decorations, member.ty))
            .chain([(&global.decorations, ty)]);
        let ends = parts.filter_map(|(decorations, ty)| {
            let first = u64::from(decorations.literal(Decoration::Location)?);
            Some(first.saturating_add(location_count(module, ty)))
        });
        if let Some(end) = ends.max() {
            let site = Site {
                span: global.span,
                ..Site::default()
            };
            let amount = end.saturating_mul(self.limits.per_location(limit));
            self.reach(limit, amount, site, || {
                format!("{} reaches location {}", global_name(module, id), end - 1)
            });
        }
    }

    fn global(&mut self, module: &Module, id: GlobalId, shared: Limit) {
        let global = &module.globals[id];
        let ty = module.global_type(id);
        let name = global_name(module, id);
        let site = Site {
            span: global.span,
            ..Site::default()
        };
        let element = module.types.without_arrays(ty);
        let kind = module.descriptor_kind(id);
        let declared_size = || Placed::new(element).layout(module).size;
        match global.class {
            StorageClass::Workgroup => {
                // Blocks in shared memory lie over each other.
                let is_block = module
                    .types
                    .as_struct(element)
                    .is_some_and(|block| block.decorations.has(Decoration::Block));
                let Layout { size, align } = std430(module, ty);
                let end = if is_block {
                    declared_size()
                } else {
                    round_up(self.totals[shared as usize], align).saturating_add(size)
                };
                self.reach(shared, end, site, || {
                    format!("{name} brings shared memory to {end} bytes")
                });
            }
            StorageClass::PushConstant => {
                self.reach(Limit::PushConstantBytes, declared_size(), site, || {
                    format!("the push constants take {} bytes", declared_size())
                })
            }
            _ if kind == Some(Descriptor::UniformBuffer) => {
                self.reach(Limit::UniformBufferBytes, declared_size(), site, || {
                    format!("{name} takes {} bytes", declared_size())
                })
            }
            _ => {}
        }
        let (Some(kind), Some((set, _))) = (kind, global.set_and_binding()) else {
            return;
        };
        self.reach(Limit::Sets, u64::from(set) + 1, site, || {
            format!("{name} is in set {set}")
        });
        for &limit in counted_against(kind) {
            let total = self.totals[limit as usize].saturating_add(descriptor_count(module, ty));
            self.reach(limit, total, site, || {
                format!("{name} brings the stage to {total} descriptors")
            });
        }
    }
}

fn counted_against(kind: Descriptor) -> &'static [Limit] {
    match kind {
        Descriptor::Sampler => &[Limit::Samplers],
        Descriptor::CombinedImageSampler => {
            &[Limit::Samplers, Limit::SampledImages, Limit::Resources]
        }
        Descriptor::SampledImage | Descriptor::UniformTexelBuffer => {
            &[Limit::SampledImages, Limit::Resources]
        }
        Descriptor::StorageImage | Descriptor::StorageTexelBuffer => {
            &[Limit::StorageImages, Limit::Resources]
        }
        Descriptor::UniformBuffer => &[Limit::UniformBuffers, Limit::Resources],
        Descriptor::StorageBuffer => &[Limit::StorageBuffers, Limit::Resources],
        Descriptor::InputAttachment => &[Limit::InputAttachments, Limit::Resources],
        Descriptor::AccelerationStructure | Descriptor::Tensor => &[],
    }
}

/// An array's default length. One without a length has at least one element.
fn length(module: &Module, length: Option<glisten_ir::ConstId>) -> u64 {
    length
        .and_then(|id| module.default_number(id))
        .map_or(1, |number| number.bits)
}

fn descriptor_count(module: &Module, ty: Type) -> u64 {
    match module.types.kind(ty) {
        TypeKind::Array {
            element,
            length: count,
            ..
        } => length(module, count).saturating_mul(descriptor_count(module, element)),
        _ => 1,
    }
}

fn location_count(module: &Module, ty: Type) -> u64 {
    match module.types.kind(ty) {
        TypeKind::Numeric(shape) => {
            let per_column = if shape.scalar.bits() == 64 && shape.rows > 2 {
                2
            } else {
                1
            };
            u64::from(shape.columns) * per_column
        }
        TypeKind::Array {
            element,
            length: count,
            ..
        } => length(module, count).saturating_mul(location_count(module, element)),
        TypeKind::Struct(id) => {
            let members = module.types.structs[id].members.iter();
            members
                .map(|member| location_count(module, member.ty))
                .fold(0, u64::saturating_add)
        }
        _ => 1,
    }
}

/// The most that Vulkan lets a shared variable take.
fn std430(module: &Module, ty: Type) -> Layout {
    let packing = Packing::Std430;
    match module.types.kind(ty) {
        TypeKind::Numeric(shape) => packing.numeric(shape, Major::Column),
        TypeKind::Array {
            element,
            length: count,
            ..
        } => packing.array(std430(module, element), length(module, count)),
        TypeKind::Struct(id) => {
            let members = module.types.structs[id]
                .members
                .iter()
                .map(|member| std430(module, member.ty));
            let (end, align) = members.fold((0, 1), |(end, align), member| {
                (
                    round_up(end, member.align).saturating_add(member.size),
                    member.align.max(align),
                )
            });
            packing.structure(end, align)
        }
        _ => Layout { size: 8, align: 8 },
    }
}
