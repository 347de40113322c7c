//! Texture and image functions.

use glisten_caps::Atom;
use glisten_grammar::{Capability, ImageOperands as Extra};
use glisten_ir::TypeKind;

use super::*;
use crate::builtins::Slot;
use crate::lower::memory_model::Direction;
use crate::tree::signature::Lookup;

/// The optional operands of an image instruction.
#[derive(Default)]
struct Extras {
    mask: u32,
    values: SmallVec<[(u32, Value); 4]>,
}

impl Extras {
    fn add(&mut self, kind: Extra, value: Value) {
        self.mask |= kind.0;
        self.values.push((kind.0, value));
    }

    fn has(&self, kind: Extra) -> bool {
        self.mask & kind.0 != 0
    }

    fn after(mut self, fixed: &[Value]) -> Operands {
        self.values.sort_by_key(|value| value.0);
        let mut all = operands(fixed);
        all.extend((self.mask != 0).then_some(Operand::Literal(self.mask)));
        all.extend(self.values.iter().map(|value| value.1.into()));
        all
    }
}

/// By whether it is sparse, projective and a comparison; then with an implicit and an explicit level.
const SAMPLE_OPS: [[[Op; 2]; 2]; 3] = [
    [
        [Op::ImageSampleImplicitLod, Op::ImageSampleExplicitLod],
        [
            Op::ImageSampleDrefImplicitLod,
            Op::ImageSampleDrefExplicitLod,
        ],
    ],
    [
        [
            Op::ImageSampleProjImplicitLod,
            Op::ImageSampleProjExplicitLod,
        ],
        [
            Op::ImageSampleProjDrefImplicitLod,
            Op::ImageSampleProjDrefExplicitLod,
        ],
    ],
    [
        [
            Op::ImageSparseSampleImplicitLod,
            Op::ImageSparseSampleExplicitLod,
        ],
        [
            Op::ImageSparseSampleDrefImplicitLod,
            Op::ImageSparseSampleDrefExplicitLod,
        ],
    ],
];

pub fn lookup(this: &mut Lowering, lookup: Lookup, call: &Call) -> Value {
    let image = call.types[0]
        .image()
        .expect("the first argument is a sampler");
    let mut extras = Extras::default();
    let mut fixed = SmallVec::<[Value; 4]>::from_slice(&call.values[..2]);
    let mut out = None;
    for (slot, &value) in lookup.slots(image, call.types[1]).zip(&call.values[1..]) {
        let is_constant = value.as_const().is_some();
        match slot {
            Slot::Point => {}
            Slot::Compare | Slot::Component | Slot::Granularity | Slot::Coarse => fixed.push(value),
            Slot::Texel | Slot::Footprint => out = Some(value),
            Slot::Lod => extras.add(Extra::Lod, value),
            Slot::Sample => extras.add(Extra::Sample, value),
            Slot::Gradient => extras.add(Extra::Grad, value),
            Slot::Offset => extras.add(
                if is_constant {
                    Extra::ConstOffset
                } else {
                    Extra::Offset
                },
                value,
            ),
            Slot::Offsets => extras.add(
                if is_constant {
                    Extra::ConstOffsets
                } else {
                    Extra::Offsets
                },
                value,
            ),
            Slot::Clamp => extras.add(Extra::MinLod, value),
            Slot::Bias => extras.add(Extra::Bias, value),
        }
    }
    let axes = image.extent.coordinates();
    let rows = call.types[1].shape().map_or(1, |shape| shape.rows);
    if fixed.len() == 2 && image.shadow {
        fixed.push(
            this.b
                .extract(fixed[1], (axes + u8::from(image.arrayed)).max(2).into()),
        );
    } else if fixed.len() == 2 && lookup.has(Lookup::GATHER) {
        fixed.push(this.b.module.i32(0).into());
    }
    // GLSL has the divisor last; SPIR-V has it right after the coordinates.
    if lookup.has(Lookup::PROJ) && rows > axes + 1 {
        fixed[1] = this.shuffle(
            fixed[1],
            &(0..axes).chain([rows - 1]).collect::<SmallVec<[u8; 4]>>(),
        );
    }
    let sparse = usize::from(lookup.has(Lookup::SPARSE));
    let shadow = usize::from(image.shadow);
    let op = if lookup.has(Lookup::FETCH) {
        fixed[0] = without_sampler(this, fixed[0]);
        [Op::ImageFetch, Op::ImageSparseFetch][sparse]
    } else if let Some(mode) = lookup.pattern() {
        fixed.push(this.u32(mode));
        let capability = if mode == 0 {
            Capability::ImageGatherLinearQCOM
        } else {
            Capability::ImageGatherExtendedModesQCOM
        };
        this.remark(glisten_ir::Remark::Declares(Atom::capability(capability)));
        if extras.has(Extra::Offset) {
            this.remark(glisten_ir::Remark::Declares(Atom::capability(
                Capability::ImageGatherExtended,
            )));
        }
        Op::ImageGatherQCOM
    } else if lookup.has(Lookup::GATHER) {
        [
            [Op::ImageGather, Op::ImageDrefGather],
            [Op::ImageSparseGather, Op::ImageSparseDrefGather],
        ][sparse][shadow]
    } else {
        if !lookup.has(Lookup::LOD | Lookup::GRAD) && !this.program.has_derivatives() {
            // The level is then the first, or the clamp if there is one.
            let level = extras
                .values
                .iter()
                .find(|value| value.0 == Extra::MinLod.0)
                .map(|value| value.1);
            extras.mask &= !(Extra::MinLod.0 | Extra::Bias.0);
            extras.values.retain(|value| extras.mask & value.0 != 0);
            extras.add(
                Extra::Lod,
                level.unwrap_or_else(|| this.b.module.zero(Type::F32).into()),
            );
        }
        let is_explicit = extras.has(Extra::Lod) || extras.has(Extra::Grad);
        SAMPLE_OPS[2 * sparse + usize::from(lookup.has(Lookup::PROJ))][shadow]
            [usize::from(is_explicit)]
    };
    extras.mask |= this.texel_operands(call.args[0], Direction::Read).0 & Extra::Nontemporal.0;
    let args = extras.after(&fixed);
    match out {
        Some(out) if lookup.has(Lookup::FOOTPRINT) => footprint(this, args, out),
        Some(out) => sparse_result(this, op, args, out),
        None if lookup.has(Lookup::WIDE) => {
            let outcome = this.b.inst(op, Type::F32, args);
            this.splat(outcome, call.result)
        }
        None => this.b.inst(op, call.result, args),
    }
}

fn without_sampler(this: &mut Lowering, value: Value) -> Value {
    match this.b.module.types.kind(this.b.type_of(value)) {
        TypeKind::SampledImage(image) => this.b.op(Op::Image, image, &[value]),
        _ => value,
    }
}

/// Stores the texel and yields the residency code.
fn sparse_result(this: &mut Lowering, op: Op, args: Operands, out: Value) -> Value {
    let ty = this
        .b
        .module
        .types
        .tuple(&[Type::I32, this.b.pointee(out).1]);
    let both = this.b.inst(op, ty, args);
    let texel = this.b.extract(both, 1);
    this.b.store(out, texel);
    this.b.extract(both, 0)
}

fn footprint(this: &mut Lowering, args: Operands, out: Value) -> Value {
    let ty = this.b.pointee(out).1;
    let members: Vec<Type> = [Type::BOOL]
        .into_iter()
        .chain((0..).map_while(|index| this.b.module.types.part(ty, index)))
        .collect();
    let all = this.b.module.types.tuple(&members);
    let all = this.b.inst(Op::ImageSampleFootprintNV, all, args);
    let parts: Vec<Value> = (0..members.len() as u32)
        .map(|index| this.b.extract(all, index))
        .collect();
    let footprint = this.compose(ty, &parts[1..]);
    this.b.store(out, footprint);
    parts[0]
}

/// The coordinates of a subpass input, which are relative to the fragment.
fn here(this: &mut Lowering) -> Value {
    this.b.module.zero(Type::vector(Scalar::I32, 2)).into()
}

pub fn image_query(this: &mut Lowering, call: &Call) -> Option<Value> {
    let mut args = call.values.to_vec();
    if call.op != Op::ImageQueryLod {
        args[0] = without_sampler(this, args[0]);
    }
    if call.types[0].image()?.kind == ImageKind::Subpass {
        args.insert(1, here(this));
    }
    let op = if call.op == Op::ImageQuerySize && args.len() > 1 {
        Op::ImageQuerySizeLod
    } else {
        call.op
    };
    Some(this.b.op(op, call.result, &args))
}

pub fn image_access(this: &mut Lowering, call: &Call) -> Option<Value> {
    let image = call.types[0].image()?;
    let mut args = call.values.to_vec();
    if image.kind == ImageKind::Subpass {
        args.insert(1, here(this));
    }
    let data = args.pop_if(|_| call.op != Op::ImageRead);
    let writes = call.op == Op::ImageWrite;
    let (mask, scope) = this.texel_operands(
        call.args[0],
        if writes {
            Direction::Write
        } else {
            Direction::Read
        },
    );
    let mut extras = Extras {
        mask,
        values: scope
            .map(|scope| (Extra::MakeTexelAvailable.0, scope))
            .into_iter()
            .collect(),
    };
    if let Some(last) = args.get(2).copied() {
        extras.add(
            if image.multisampled {
                Extra::Sample
            } else {
                Extra::Lod
            },
            last,
        );
        args.pop();
    }
    if writes {
        args.extend(data);
    }
    Some(match data {
        Some(out) if !writes => sparse_result(this, call.op, extras.after(&args), out),
        _ => this.b.inst(call.op, call.result, extras.after(&args)),
    })
}

/// Qualcomm's filters, whose textures and samplers must be decorated with their use.
pub fn image_processing(this: &mut Lowering, call: &Call) -> Option<Value> {
    let is_window = matches!(
        call.op,
        Op::ImageBlockMatchWindowSADQCOM | Op::ImageBlockMatchWindowSSDQCOM
    );
    let (marked, decoration): (&[usize], _) = match call.op {
        Op::ImageBoxFilterQCOM => (&[], Decoration::WeightTextureQCOM),
        Op::ImageSampleWeightedQCOM => (&[2], Decoration::WeightTextureQCOM),
        _ => (&[0, 2], Decoration::BlockMatchTextureQCOM),
    };
    for value in marked.iter().map(|&index| call.values[index]) {
        let halves = this
            .b
            .func
            .defined_by(value, Op::SampledImage)
            .map_or([value; 2], |inst| [inst.value(0), inst.value(1)]);
        for (half, decoration) in halves
            .into_iter()
            .zip([decoration, Decoration::BlockMatchSamplerQCOM])
            .take(1 + usize::from(is_window))
        {
            let Some(pointer) = this
                .b
                .func
                .defined_by(half, Op::Load)
                .map(|load| load.value(0))
            else {
                continue;
            };
            if let Value::Global(global) = this.b.func.root_pointer(pointer) {
                this.b.module.globals[global]
                    .decorations
                    .add(decoration, &[]);
            }
            // An element of an array is decorated as well.
            if let Value::Inst(element) = pointer {
                let mut decorations = Decorations::default();
                decorations.add(decoration, &[]);
                this.b.func.inst_decorations.push((element, decorations));
            }
        }
    }
    Some(this.b.op(call.op, call.result, call.values))
}
