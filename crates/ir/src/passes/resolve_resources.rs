//! Finds the variable behind each use of a resource that was stored, passed or chosen.
//!
//! A front end treats such a resource as plain data: the number that [`ops::RESOURCE_ID`] gives its variable, and an
//! index. [`ops::RESOURCE`] turns the two back into a pointer, typed as the source knows it.
//!
//! Before: valid IR, inlined and simplified so that most numbers come straight from their `ResourceId`.
//! After: neither op is left, and what derives from each pointer has the types of its variable, which may have an
//! image format or be combined with a sampler. Where the number is known only at run time, the instruction that uses
//! the resource is in a switch over all the variables that it could be.

use glisten_base::{Code, Diagnostic, HashMap, Id, SideTable};
use glisten_grammar::ImageFormat;

use crate::*;

/// The variable that holds the counter of a buffer, if the buffer has one.
pub fn counter_of(buffer: GlobalId) -> GlobalId {
    GlobalId::new(buffer.index() + 1)
}

pub fn resolve_resources(module: &mut Module) -> Result<(), Diagnostic> {
    let mut candidates = Vec::new();
    super::for_each_function(module, |_, func| {
        candidates.extend(name_known_variables(func))
    });
    candidates.sort_unstable();
    candidates.dedup();
    let mut outcome = Ok(());
    super::for_each_function(module, |module, func| {
        let mut resolver = Resolver {
            is_deferred: func.insts.table(false),
            module,
            func,
            candidates: &candidates,
        };
        if outcome.is_ok() {
            outcome = resolver.run();
        }
    });
    outcome
}

/// Puts variables in place of their numbers where it can, and gives those whose numbers are still needed.
fn name_known_variables(func: &mut Function) -> Vec<GlobalId> {
    if func.insts.values().all(|inst| inst.op != ops::RESOURCE_ID) {
        return Vec::new();
    }
    for id in func.insts.ids() {
        if func.insts[id].op == ops::RESOURCE
            && let Some(number) = func.defined_by(func.insts[id].value(0), ops::RESOURCE_ID)
        {
            func.insts[id].args[0] = number.args[0];
        }
    }
    super::remove_dead_code(func);
    let numbers = func
        .live_insts()
        .map(|id| &func.insts[id])
        .filter(|inst| inst.op == ops::RESOURCE_ID);
    numbers
        .filter_map(|inst| {
            if let Value::Global(global) = inst.value(0) {
                Some(global)
            } else {
                None
            }
        })
        .collect()
}

struct Resolver<'a> {
    module: &'a mut Module,
    func: &'a mut Function,
    candidates: &'a [GlobalId],
    /// The pointers, images and samplers that derive from a `Resource`. Each is made again wherever it is used.
    is_deferred: SideTable<InstId, bool>,
}

/// The variable that each `Resource` stands for, in one case of the switches.
type Chosen = HashMap<InstId, GlobalId>;

impl Resolver<'_> {
    fn run(&mut self) -> Result<(), Diagnostic> {
        let mut replacements = self.func.insts.table(None);
        for region in self.func.live_regions() {
            for node in std::mem::take(&mut self.func.regions[region].nodes) {
                let Node::Inst(id) = node else {
                    self.func.regions[region].nodes.push(node);
                    continue;
                };
                let inst = &self.func.insts[id];
                if let (ops::RESOURCE_ID, Some(Value::Global(global))) =
                    (inst.op, inst.values().next())
                {
                    replacements[id] = Some(self.module.u32(global.index() as u32).into());
                } else if inst.op != ops::RESOURCE && self.deferred_operands(id).is_empty() {
                    self.func.regions[region].nodes.push(node);
                } else if self.module.types.is_handle(inst.ty) {
                    self.is_deferred[id] = true;
                } else {
                    replacements[id] =
                        Some(self.in_each_case(region, id, &mut Chosen::default())?);
                }
            }
        }
        self.func.replace_uses(&replacements);
        Ok(())
    }

    fn deferred_operands(&self, id: InstId) -> Vec<InstId> {
        self.func.insts[id]
            .values()
            .filter_map(Value::as_inst)
            .filter(|&operand| self.is_deferred[operand])
            .collect()
    }

    /// A `Resource` behind an instruction whose variable is neither known nor chosen.
    fn open_choice(&self, id: InstId, chosen: &Chosen) -> Option<InstId> {
        let inst = &self.func.insts[id];
        if inst.op == ops::RESOURCE {
            return (!matches!(inst.value(0), Value::Global(_)) && !chosen.contains_key(&id))
                .then_some(id);
        }
        self.deferred_operands(id)
            .into_iter()
            .find_map(|operand| self.open_choice(operand, chosen))
    }

    /// Adds an instruction to a region, once for each variable that its resources could be in.
    fn in_each_case(
        &mut self,
        region: RegionId,
        id: InstId,
        chosen: &mut Chosen,
    ) -> Result<Value, Diagnostic> {
        let Some(resource) = self.open_choice(id, chosen) else {
            return Ok(self.remake(region, id, chosen));
        };
        let Inst { ty, span, .. } = self.func.insts[id];
        let selector = self.func.insts[resource].value(0);
        let variables: Vec<GlobalId> = self
            .candidates
            .iter()
            .copied()
            .filter(|&global| self.could_be(resource, global))
            .collect();
        if variables.is_empty() || selector.as_const().is_some() {
            return Err(Code::OpaqueType.error(
                span,
                "this resource is never given the value of a global one",
            ));
        }
        if let [only] = variables[..] {
            chosen.insert(resource, only);
            let value = self.in_each_case(region, id, chosen);
            chosen.remove(&resource);
            return value;
        }
        if let Err(message) = glisten_base::limits::CHOSEN_RESOURCES.check(variables.len()) {
            return Err(Code::TooLarge.error(span, message));
        }
        let case = |(index, global): (usize, &GlobalId)| match index {
            0 => Case {
                is_default: true,
                ..Case::default()
            },
            _ => Case {
                is_default: false,
                values: smallvec![global.index() as u64],
            },
        };
        let kind =
            ConstructKind::Switch(selector, variables.iter().enumerate().map(case).collect());
        let arms: SmallVec<[RegionId; 2]> = variables
            .iter()
            .map(|_| self.func.regions.push(Region::default()))
            .collect();
        let construct = self.func.constructs.push(Construct {
            kind,
            arms: arms.clone(),
            results: Vec::new(),
            control: SmallVec::new(),
            span,
        });
        self.func.regions[region]
            .nodes
            .push(Node::Construct(construct));
        let target = Target::After(construct);
        for (arm, global) in arms.into_iter().zip(variables) {
            chosen.insert(resource, global);
            let value = self.in_each_case(arm, id, chosen)?;
            self.func.regions[arm].exit = Exit {
                target,
                args: if ty == Type::VOID {
                    Values::new()
                } else {
                    smallvec![value]
                },
            };
        }
        chosen.remove(&resource);
        Ok(if ty == Type::VOID {
            selector
        } else {
            Value::Inst(self.func.add_param(target, ty, None))
        })
    }

    fn variable(&self, resource: InstId, global: GlobalId) -> GlobalId {
        if self.func.insts[resource].literal(2) == 0 {
            global
        } else {
            counter_of(global)
        }
    }

    fn could_be(&self, resource: InstId, global: GlobalId) -> bool {
        let variable = self.variable(resource, global);
        if variable.index() >= self.module.globals.len() {
            return false;
        }
        let types = &self.module.types;
        let wanted = types
            .as_pointer(self.func.insts[resource].ty)
            .map_or(Type::VOID, |(_, pointee)| pointee);
        let own = self.module.element_type(variable);
        let without_format = |ty| {
            types.as_image(ty).map(|image| Image {
                format: ImageFormat(0),
                ..image
            })
        };
        own == wanted
            || (without_format(own).is_some() && without_format(own) == without_format(wanted))
    }

    fn push(&mut self, region: RegionId, inst: Inst) -> Value {
        let id = self.func.insts.push(inst);
        self.func.regions[region].nodes.push(Node::Inst(id));
        Value::Inst(id)
    }

    /// A copy of an instruction and of its deferred operands, with the types that the variables give them.
    fn remake(&mut self, region: RegionId, id: InstId, chosen: &Chosen) -> Value {
        let mut inst = self.func.insts[id].clone();
        if inst.op == ops::RESOURCE {
            let global = if let Value::Global(known) = inst.value(0) {
                known
            } else {
                chosen[&id]
            };
            return self.element(region, self.variable(id, global), inst);
        }
        for arg in &mut inst.args {
            if let Operand::Value(Value::Inst(operand)) = *arg
                && self.is_deferred[operand]
            {
                *arg = self.remake(region, operand, chosen).into();
            }
        }
        let first = self.module.type_of(self.func, inst.value(0));
        let wants_image = matches!(self.module.types.kind(inst.ty), TypeKind::Image(_));
        match (inst.op, self.module.types.as_pointer(first)) {
            (Op::Load, Some((_, pointee))) => inst.ty = pointee,
            (Op::SampledImage, _) => match self.already_combined(&inst) {
                Some(combined) => return combined,
                None => inst.ty = self.module.types.intern(TypeKind::SampledImage(first)),
            },
            _ => {}
        }
        let Inst { op, ty, span, .. } = inst;
        let value = self.push(region, inst);
        match (op, self.module.types.kind(ty)) {
            (Op::Load, TypeKind::SampledImage(image)) if wants_image => self.push(
                region,
                Inst::new(Op::Image, image, operands(&[value]), span),
            ),
            _ => value,
        }
    }

    /// The combined sampler that an image was taken from, if the sampler is the one at its binding.
    fn already_combined(&self, inst: &Inst) -> Option<Value> {
        let combined = self.func.defined_by(inst.value(0), Op::Image)?.value(0);
        let binding = |loaded| match self
            .func
            .root_pointer(self.func.defined_by(loaded, Op::Load)?.value(0))
        {
            Value::Global(global) => self.module.globals[global].set_and_binding(),
            _ => None,
        };
        (binding(combined)? == binding(inst.value(1))?).then_some(combined)
    }

    /// The pointer for a `Resource`, whose index counts through all dimensions of its variable.
    fn element(&mut self, region: RegionId, variable: GlobalId, resource: Inst) -> Value {
        let mut lengths = Vec::new();
        let mut ty = self.module.global_type(variable);
        while let TypeKind::Array {
            element, length, ..
        } = self.module.types.kind(ty)
        {
            lengths.push(length);
            ty = element;
        }
        if lengths.is_empty() {
            return Value::Global(variable);
        }
        let mut rest = resource.value(1);
        let mut indices = Vec::new();
        for &length in lengths[1..].iter().rev().flatten() {
            let [index, outer] = [Op::UMod, Op::UDiv].map(|op| {
                let args = operands(&[rest, length.into()]);
                match fold_constant(self.module, op, Type::U32, &args) {
                    Some(constant) => constant.into(),
                    None => self.push(region, Inst::new(op, Type::U32, args, resource.span)),
                }
            });
            indices.push(index);
            rest = outer;
        }
        indices.extend([rest, Value::Global(variable)]);
        indices.reverse();
        let pointer = self
            .module
            .types
            .pointer(self.module.globals[variable].class, ty);
        self.push(
            region,
            Inst::new(Op::AccessChain, pointer, operands(&indices), resource.span),
        )
    }
}
