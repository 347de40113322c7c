//! Frees a fragment shader from its quad, so that a workgroup can hold any pixels and needs no helpers.
//!
//! On a fine mesh, half or more of the lanes of quads are helpers. But what a shader takes derivatives of is mostly a
//! short formula of its inputs. Each invocation can then work out that formula for the other three pixels by itself, as
//! renderers with a visibility buffer do. The results are those that the quad would give.
//!
//! Before: the kernel is inlined and in SSA form, and has neither subgroup operations nor effects.
//! After: it has no derivatives and no implicit levels of detail, or else it is unchanged.

use glisten_base::{HashMap, SideTable};
use glisten_grammar::{Dim, ImageOperands, StorageClass};
use glisten_ir::ops::Effect;
use glisten_ir::*;

use super::code::{Code, Exchange, Word, rewrite};
use super::fragment::row;
use super::inputs::pixel;

/// What an image instruction costs, in operations on scalars.
const IMAGE_COST: u32 = 150;

/// How a value differs within a quad.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Variance {
    None,
    /// Only by a formula of the pixel's position, along a path that the whole quad takes.
    WithPixel,
    Unknown,
}

/// A value in the invocation's own pixel, and in those across, down and diagonally from it. The positions of two of them
/// differ in the bits in which those of their pixels do.
type Twins = [InstId; 4];
const ACROSS: usize = 1;
const DOWN: usize = 2;

/// Says whether it has changed the kernel, which it does only if that adds at most half to its cost.
pub fn compute_neighbours(module: &mut Module, exchange: Exchange) -> bool {
    let entry = module.entry_points[0].function;
    let mut derivatives = Vec::new();
    for id in module.live_functions() {
        let func = &module.functions[id];
        for inst in func
            .live_insts()
            .filter(|&inst| ops::is_derivative(func.insts[inst].op))
        {
            let op = func.insts[inst].op;
            if id != entry || !(is_difference(op) || explicit_form(op).is_some()) {
                return false;
            }
            derivatives.push(inst);
        }
    }
    let func = &module.functions[entry];
    let variances = Analysis::run(module, func, exchange);
    let Some(slice) = slice(func, &variances, &derivatives) else {
        return false;
    };
    let cost = |id: InstId| cost(&func.insts[id]);
    if 6 * slice.iter().copied().map(cost).sum::<u32>() > func.live_insts().map(cost).sum() {
        return false;
    }

    let twins = module.with_function(entry, |_, func| add_twins(func, &slice));
    // For each derivative and each read of the pixel: the original, and the pixel that it is for.
    let mut sites = HashMap::default();
    let func = &module.functions[entry];
    for &id in derivatives.iter().chain(&slice) {
        let inst = &func.insts[id];
        if ops::is_derivative(inst.op)
            || exchange.row_read_by(module, func, inst) == Some(row::PIXEL)
        {
            let all = twins.get(&id).map_or(std::slice::from_ref(&id), |all| all);
            for (which, &twin) in all.iter().enumerate() {
                sites.insert(twin, (inst.clone(), which));
            }
        }
    }
    let is_site = |_: &Module, _: &Function, _, node| matches!(node, Node::Inst(id) if sites.contains_key(&id));
    rewrite(module, exchange, &[entry], is_site, |code, node| {
        let Node::Inst(id) = node else { return None };
        let (original, which) = &sites[&id];
        let site = Site {
            code,
            twins: &twins,
            which: *which,
            pixel: pixel(code),
        };
        let own = code.b().func.insts[id].clone();
        Some(match own.op {
            Op::Load => {
                (code.read(row::PIXEL) ^ [0, 1, 1 << 16, 1 << 16 | 1][*which])
                    .part
                    .value
            }
            op if is_difference(op) => site.derivative(original),
            _ => site.sample(original, own),
        })
    });
    true
}

fn is_difference(op: Op) -> bool {
    (Op::DPdx..=Op::FwidthCoarse).contains(&op)
}

fn explicit_form(op: Op) -> Option<Op> {
    Some(match op {
        Op::ImageSampleImplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSampleDrefImplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSampleProjImplicitLod => Op::ImageSampleProjExplicitLod,
        Op::ImageSampleProjDrefImplicitLod => Op::ImageSampleProjDrefExplicitLod,
        _ => return None,
    })
}

fn cost(inst: &Inst) -> u32 {
    match inst.op {
        op if (Op::ImageSampleImplicitLod..=Op::ImageRead).contains(&op) => IMAGE_COST,
        Op::CompositeExtract | Op::CompositeConstruct | Op::VectorShuffle | Op::Bitcast => 0,
        _ => inst.ty.shape().map_or(0, Shape::components),
    }
}

struct Analysis<'a> {
    module: &'a Module,
    func: &'a Function,
    exchange: Exchange,
    variances: SideTable<InstId, Variance>,
    has_changed: bool,
}

impl Analysis<'_> {
    fn run(module: &Module, func: &Function, exchange: Exchange) -> SideTable<InstId, Variance> {
        let mut analysis = Analysis {
            module,
            func,
            exchange,
            variances: func.insts.table(Variance::None),
            has_changed: true,
        };
        for &local in &func.locals {
            analysis.raise(local, Variance::Unknown);
        }
        while std::mem::take(&mut analysis.has_changed) {
            analysis.region(func.body());
        }
        analysis.variances
    }

    fn of(&self, value: Value) -> Variance {
        match value {
            Value::Inst(id) => self.variances[id],
            Value::Global(id) => match self.module.globals[id].class {
                StorageClass::Private | StorageClass::Input | StorageClass::Workgroup => {
                    Variance::Unknown
                }
                _ => Variance::None,
            },
            _ => Variance::None,
        }
    }

    fn raise(&mut self, id: InstId, least: Variance) {
        if self.variances[id] < least {
            self.variances[id] = least;
            self.has_changed = true;
        }
    }

    /// Says whether the pixels of a quad may part ways in it.
    fn region(&mut self, id: RegionId) -> bool {
        let Region {
            params,
            nodes,
            exit,
        } = &self.func.regions[id];
        let mut splits = false;
        for &param in params {
            self.inst(param);
        }
        for &node in nodes {
            match node {
                Node::Inst(inst) => self.inst(inst),
                Node::Construct(construct) => splits |= self.construct(construct),
            }
        }
        for (&param, &arg) in self.func.params_of(exit.target).iter().zip(&exit.args) {
            self.raise(param, self.of(arg));
        }
        splits
    }

    fn construct(&mut self, id: ConstructId) -> bool {
        let func = self.func;
        let Construct {
            kind,
            arms,
            results,
            ..
        } = &func.constructs[id];
        let mut splits = kind
            .selector()
            .is_some_and(|selector| self.of(selector) != Variance::None);
        for &arm in arms {
            splits |= self.region(arm);
        }
        if splits {
            for &param in arms
                .iter()
                .flat_map(|&arm| &func.regions[arm].params)
                .chain(results)
            {
                self.raise(param, Variance::Unknown);
            }
        }
        splits
    }

    fn inst(&mut self, id: InstId) {
        let inst = &self.func.insts[id];
        let operands = inst
            .values()
            .map(|value| self.of(value))
            .max()
            .unwrap_or(Variance::None);
        let variance = match self.exchange.row_read_by(self.module, self.func, inst) {
            Some(row::UNIFORMS | row::QUAD) => Variance::None,
            Some(row::PIXEL) => Variance::WithPixel,
            Some(_) => Variance::Unknown,
            None if ops::row(inst.op).effect > Effect::Reads => Variance::Unknown,
            None => operands,
        };
        self.raise(id, variance);
    }
}

/// All that the operands of the derivatives need twins of, if each of those can have them.
fn slice(
    func: &Function,
    variances: &SideTable<InstId, Variance>,
    derivatives: &[InstId],
) -> Option<Vec<InstId>> {
    let mut arguments: HashMap<InstId, Vec<Value>> = HashMap::default();
    for region in func.live_regions() {
        let exit = &func.regions[region].exit;
        for (&param, &arg) in func.params_of(exit.target).iter().zip(&exit.args) {
            arguments.entry(param).or_default().push(arg);
        }
    }
    let operand =
        |&id: &InstId| func.insts[id].value(usize::from(!is_difference(func.insts[id].op)));
    let mut pending: Vec<Value> = derivatives.iter().map(operand).collect();
    let mut is_found = func.insts.table(false);
    let mut found = Vec::new();
    while let Some(value) = pending.pop() {
        let Value::Inst(id) = value else { continue };
        match variances[id] {
            Variance::Unknown => return None,
            Variance::WithPixel if !is_found[id] => {
                is_found[id] = true;
                found.push(id);
                let inst = &func.insts[id];
                // The address of the pixel's own word differs from lane to lane, and its twins do not use it.
                let is_pixel = inst.op == Op::Load
                    && inst
                        .value(0)
                        .as_inst()
                        .is_some_and(|at| variances[at] == Variance::Unknown);
                if !is_pixel {
                    pending.extend(
                        inst.values()
                            .chain(arguments.remove(&id).unwrap_or_default()),
                    );
                }
            }
            _ => {}
        }
    }
    Some(found)
}

/// Puts three copies beside each instruction and parameter of the slice, which use each other as the originals do.
fn add_twins(func: &mut Function, slice: &[InstId]) -> HashMap<InstId, Twins> {
    let mut twins = HashMap::default();
    for &id in slice {
        let mut copy = || func.insts.push(func.insts[id].clone());
        twins.insert(id, [id, copy(), copy(), copy()]);
    }
    for all in twins.values() {
        for (which, &twin) in all.iter().enumerate().skip(1) {
            for arg in &mut func.insts[twin].args {
                if let Operand::Value(value) = arg {
                    *value = twin_of(&twins, *value, which);
                }
            }
        }
    }
    let copies = |id: &InstId| twins.get(id).map_or(&[][..], |all| &all[1..]);
    let regions = func.live_regions();
    for &region in &regions {
        let mut exit = func.regions[region].exit.clone();
        for (index, param) in func.params_of(exit.target).iter().enumerate() {
            for which in 1..=copies(param).len() {
                exit.args.push(twin_of(&twins, exit.args[index], which));
            }
        }
        func.regions[region].exit = exit;
    }
    let widen = |params: &mut Vec<InstId>| params.extend(params.clone().iter().flat_map(copies));
    for &region in &regions {
        widen(&mut func.regions[region].params);
        for node in std::mem::take(&mut func.regions[region].nodes) {
            func.regions[region].nodes.push(node);
            match node {
                Node::Inst(id) => func.regions[region]
                    .nodes
                    .extend(copies(&id).iter().copied().map(Node::Inst)),
                Node::Construct(id) => widen(&mut func.constructs[id].results),
            }
        }
    }
    twins
}

fn twin_of(twins: &HashMap<InstId, Twins>, value: Value, which: usize) -> Value {
    let all = value.as_inst().and_then(|id| twins.get(&id));
    all.map_or(value, |all| Value::Inst(all[which]))
}

#[derive(Clone, Copy, PartialEq)]
enum Grain {
    Fine,
    Coarse,
}

/// A derivative, for one of the four pixels.
struct Site<'a, 'm> {
    code: &'a Code<'m>,
    twins: &'a HashMap<InstId, Twins>,
    which: usize,
    /// The invocation's own.
    pixel: [Word<'a, 'm>; 2],
}

impl<'a, 'm> Site<'a, 'm> {
    fn component(&self, value: Value, which: usize, index: u32) -> Word<'a, 'm> {
        let value = twin_of(self.twins, value, which);
        let is_scalar = self.code.b().type_of(value).as_scalar().is_some();
        if is_scalar {
            self.code.word(value)
        } else {
            self.code.component(value, index)
        }
    }

    fn join(&self, parts: &[Word]) -> Value {
        let values: Vec<Value> = parts.iter().map(|word| word.part.value).collect();
        if let [only] = values[..] {
            return only;
        }
        let ty = Shape::vector(parts[0].scalar(), parts.len() as _).ty();
        self.code.b().op(Op::CompositeConstruct, ty, &values)
    }

    /// The change along an axis of what `at` gives for each twin.
    fn difference(
        &self,
        axis: usize,
        grain: Grain,
        at: impl Fn(usize) -> Word<'a, 'm>,
    ) -> Word<'a, 'm> {
        let is_first = |axis: usize| (self.pixel[axis / 2] & 1).equals(0);
        // Along the line of the invocation's own pixel, or along the other.
        let along = |line: usize| {
            let own = at(line);
            let sign = is_first(axis).select(own.like(1), -1);
            at(line ^ axis).fma(sign, -(own * sign))
        };
        let other_axis = axis ^ (ACROSS | DOWN);
        match grain {
            Grain::Fine => along(self.which & other_axis),
            Grain::Coarse => is_first(other_axis).select(along(0), along(other_axis)),
        }
    }

    fn derivative(&self, inst: &Inst) -> Value {
        let grain = match inst.op {
            Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse => Grain::Coarse,
            _ => Grain::Fine,
        };
        let part = |index: u32| {
            let along = |axis| {
                self.difference(axis, grain, |which| {
                    self.component(inst.value(0), which, index)
                })
            };
            match inst.op {
                Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => along(ACROSS),
                Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => along(DOWN),
                _ => along(ACROSS).abs() + along(DOWN).abs(),
            }
        };
        let count = inst.ty.shape().map_or(1, Shape::components);
        self.join(&(0..count).map(part).collect::<Vec<_>>())
    }

    /// Gives `own`, which is the original or a twin of it, the gradients of its coordinates.
    fn sample(&self, original: &Inst, mut own: Inst) -> Value {
        let ty = self.code.b().type_of(own.value(0));
        let image = self.code.b().module.types.as_image(ty);
        let count = match image.map(|image| image.dim) {
            Some(Dim::D1) => 1,
            Some(Dim::D3 | Dim::Cube) => 3,
            _ => 2,
        };
        let projects = matches!(
            own.op,
            Op::ImageSampleProjImplicitLod | Op::ImageSampleProjDrefImplicitLod
        );
        let coordinate = |which: usize, index: u32| {
            let part = |index| {
                self.component(original.value(1), which, index)
                    .convert(Scalar::F32)
            };
            if projects {
                part(index) / part(count)
            } else {
                part(index)
            }
        };
        let gradients = [ACROSS, DOWN].map(|axis| {
            let part =
                |index| self.difference(axis, Grain::Coarse, |which| coordinate(which, index));
            Operand::from(self.join(&(0..count).map(part).collect::<Vec<_>>()))
        });
        let position = own
            .args
            .iter()
            .take_while(|arg| arg.as_value().is_some())
            .count();
        if position == own.args.len() {
            own.args.push(Operand::Literal(0));
        }
        let mask = own.literal(position);
        own.args[position] = Operand::Literal(mask | ImageOperands::Grad.0);
        // Of the operands that an implicit level may have, only a bias comes before these.
        let before = position + 1 + usize::from(mask & ImageOperands::Bias.0 != 0);
        own.args.insert_from_slice(before, &gradients);
        own.op = explicit_form(own.op).unwrap_or(own.op);
        Value::Inst(self.code.b().push(own))
    }
}
