//! Turns each instruction into a native op, by the language's entry for it.
//!
//! After: an instruction is a load, store, chain, call, constructor, part, swizzle or native op.

mod cooperative;
mod images;
mod verbatim;

use glisten_base::HashMap;
use glisten_caps::{Stage, Stages};
use glisten_grammar::{GroupOperation, MemorySemantics, Scope, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::{self, Facts, Gives, Language, Spelling, memory, types};

use super::{composites, formulas, signs};
use crate::edit::*;
use crate::native::{Natives, Role, is_native};
use crate::shader::{Handle, Intrinsic, Shader, Usage};
use crate::support::{Legal, Support, refuse};

pub struct Speller<'a> {
    pub support: &'a mut Support,
    pub natives: &'a mut Natives,
    pub usage: &'a HashMap<Handle, Usage>,
    pub function: FuncId,

    is_constant: bool,
    intrinsics: &'a mut Vec<Intrinsic>,
    helpers: &'a mut formulas::Helpers,
}

/// The operands of a template, by the names that it may use.
pub type Roles = Vec<(&'static str, Value)>;

pub fn spell(shader: &mut Shader) -> Legal {
    let Shader {
        module,
        support,
        natives,
        usage,
        definitions,
        intrinsics,
        ..
    } = shader;
    let mut helpers = formulas::Helpers::default();
    let mut work = module.live_functions();
    while let Some(function) = work.pop() {
        let is_constant = Some(function) == *definitions;
        let mut speller = Speller {
            support,
            natives,
            usage,
            function,
            is_constant,
            intrinsics,
            helpers: &mut helpers,
        };
        // Spelling adds conversions, which need spelling in turn.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            rewrite(module, function, |b, id| {
                let edit = speller.instruction(b, id)?;
                changed |= !matches!(edit, Edit::Keep);
                Ok(edit)
            })?;
            passes::remove_dead_code(&mut module.functions[function]);
        }
        work.extend(helpers.take_new());
    }
    Ok(())
}

impl Speller<'_> {
    fn instruction(&mut self, b: &mut Builder, id: InstId) -> Legal<Edit> {
        let inst = b.func.insts[id].clone();
        let language = self.support.language;
        let mut values: Vec<Value> = inst.values().collect();
        if let (ops::INTRINSIC, Some(&Operand::Text(text))) = (inst.op, inst.args.first()) {
            let template = &b.module.names[text];
            let call = &mut b.func.insts[id];
            (call.op, call.args) = self.natives.instruction(Role::Intrinsic, template, &values);
            return Ok(Edit::Keep);
        } else if is_native(inst.op) {
            return Ok(Edit::Keep);
        }
        for ty in values
            .iter()
            .map(|&value| b.type_of(value))
            .chain([inst.ty])
        {
            if let Some(scalar) = ty
                .component()
                .filter(|scalar| !matches!(scalar.bits(), 1 | 32))
            {
                self.support.require(
                    types::scalar_need(scalar),
                    inst.span,
                    &format!("the type {}", scalar.name()),
                )?;
            }
        }
        if verbatim::is_needed(self, b, &inst) {
            return Ok(Edit::Replace(verbatim::spell(self, b, &inst)?));
        }
        if let Some(value) = cooperative::spell(self, b, &inst)? {
            return Ok(Edit::Replace(value));
        }
        Ok(Edit::Replace(match inst.op {
            Op::CompositeConstruct => {
                match composites::splat_of(b, Value::Inst(id)).or_else(|| named_splat(b, &inst)) {
                    Some(scalar) => self.apply(
                        b,
                        inst.op,
                        inst.ty,
                        &Spelling::new(language.pick(["$T($0)", "($T)$0", "$T($0)", "$T($0)"])),
                        &numbered(&[scalar]),
                    ),
                    None => return Ok(Edit::Keep),
                }
            }
            Op::Load
            | Op::Store
            | Op::AccessChain
            | Op::FunctionCall
            | Op::CompositeExtract
            | Op::VectorShuffle
            | Op::SampledImage
            | Op::ImageTexelPointer
            | ops::BYTE_ADDRESS => return Ok(Edit::Keep),
            Op::ControlBarrier | Op::MemoryBarrier => return self.barrier(b, id, &values),
            Op::DebugPrintf => self.print(b, &inst, &values)?,
            op if ops::is_atomic(op) => self.atomic(b, &inst, &values)?,
            _ if super::handles::lookup(b.module, &b.func, &inst).is_some() => {
                images::spell(self, b, &inst)?
            }
            op => {
                let ty = signs::conform(b, language, op, inst.ty, &mut values);
                let value = self.operation(b, &inst, ty, &mut values)?;
                b.flag(value, inst.flags);
                inst.ty
                    .component()
                    .map_or(value, |scalar| b.cast(value, scalar))
            }
        }))
    }

    fn operation(
        &mut self,
        b: &mut Builder,
        inst: &Inst,
        ty: Type,
        values: &mut [Value],
    ) -> Legal<Value> {
        let op = inst.op;
        let language = self.support.language;
        let what = format!("the instruction Op{op:?}");
        let is_scoped = op
            .info()
            .is_some_and(|info| info.name.starts_with("GroupNonUniform"));
        let subject = values
            .get(usize::from(is_scoped))
            .and_then(|&value| b.type_of(value).shape());
        let mut facts = Facts::of(language) | Facts::of_types(subject, ty.shape());
        if is_scoped {
            facts = inst
                .literals()
                .map(GroupOperation)
                .fold(facts, |facts, operation| facts | Facts::of_group(operation));
            if op == Op::GroupNonUniformRotateKHR && values.len() > 3 {
                facts = facts | Facts::of_group(GroupOperation::ClusteredReduce);
            }
            if let Some(edit) = self.adapt_subgroup_operand(b, inst, subject)? {
                return Ok(edit);
            }
        }
        match op {
            Op::SMod if self.is_constant && language != Language::Glsl => {
                return Ok(self.apply(
                    b,
                    op,
                    ty,
                    &Spelling::new("($0 % $1 + $1) % $1"),
                    &numbered(values),
                ));
            }
            Op::FAdd
            | Op::FSub
            | Op::FMul
            | Op::FDiv
            | Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::SDiv
            | Op::UDiv => {
                // Every language lets one side of these be a scalar.
                if let Some((at, scalar)) = [1, 0]
                    .into_iter()
                    .find_map(|at| Some((at, composites::splat_of(b, values[at])?)))
                {
                    values[at] = scalar;
                }
            }
            Op::ReorderThreadWithHitObjectEXT if values.len() > 1 => facts = facts | Facts::HINTED,
            Op::ReadClockKHR if b.module.as_u32(values[0]) == Some(Scope::Device.0) => {
                facts = facts | Facts::OF_DEVICE
            }
            _ if what.contains("RayQueryGetIntersection") && values.len() > 1 => {
                let is_committed = b.module.as_u32(values[1]) == Some(1);
                facts = facts | Facts::of_intersection(is_committed);
            }
            Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => {
                let root = b.func.root_pointer(values[0]);
                if !matches!(root, Value::Global(id) if b.module.globals[id].class == StorageClass::Input)
                {
                    return refuse(
                        inst.span,
                        "the interpolation of an input that is composite or is used outside the entry point",
                    );
                }
            }
            _ => {}
        }
        name_pair(b.module, ty);
        let direction = (op == Op::GroupNonUniformQuadSwap)
            .then(|| b.module.as_u32(values[2]))
            .flatten();
        let spelling = self.support.choose(
            languages::spellings(op, facts).skip(direction.unwrap_or(0) as usize),
            inst.span,
            &what,
        )?;
        if let Some(name) = spelling.template.strip_prefix('@') {
            return self
                .helpers
                .call(b, language, name, op, ty, values)
                .map_or_else(|| refuse(inst.span, what), Ok);
        }
        if op == Op::TensorReadARM && values.len() > 2 {
            let template = "tensorReadARM($0, $1, $r, gl_TensorOperandsOutOfBoundsValueARM, $2);";
            return Ok(self.apply(b, op, ty, &Spelling::new(template), &numbered(values)));
        }
        // C++ computes with narrow integers as `int`.
        let is_narrow = ty
            .as_scalar()
            .is_some_and(|scalar| scalar.is_integer() && scalar.bits() < 32);
        let is_promoted =
            language == Language::Msl && is_narrow && !spelling.template.ends_with(')');
        let spelling = if is_promoted {
            Spelling {
                template: format!("$T({})", spelling.template).into(),
                ..spelling
            }
        } else {
            spelling
        };
        Ok(self.apply(b, op, ty, &spelling, &numbered(values)))
    }

    /// The format is the user's text, so it is escaped, and no template is looked for in it.
    fn print(&mut self, b: &mut Builder, inst: &Inst, values: &[Value]) -> Legal<Value> {
        let spellings = languages::spellings(inst.op, Facts::of(self.support.language));
        let spelling = self
            .support
            .choose(spellings, inst.span, "`debugPrintfEXT`")?;
        let mut template = format!("{}(\"", spelling.template);
        if let Some(&Operand::String(format)) = inst.args.first() {
            for letter in b.module.names[format].chars() {
                match letter {
                    '"' | '\\' => template.extend(['\\', letter]),
                    '$' => template += "$$",
                    '\n' => template += "\\n",
                    _ if letter.is_ascii_control() => {
                        template += &format!("\\{:03o}", letter as u32)
                    }
                    _ => template.push(letter),
                }
            }
        }
        template.push('"');
        for index in 0..values.len() {
            template += &format!(", ${index}");
        }
        Ok(self
            .natives
            .build(b, Role::Intrinsic, Type::VOID, &(template + ")"), values))
    }

    /// Asks for GLSL's extensions for the type of a subgroup op's operand. Metal's take no `bool`.
    fn adapt_subgroup_operand(
        &mut self,
        b: &mut Builder,
        inst: &Inst,
        subject: Option<Shape>,
    ) -> Legal<Option<Value>> {
        use glisten_caps::formula;
        let Some(shape) = subject else {
            return Ok(None);
        };
        let need = match (shape.scalar.is_float(), shape.scalar.bits()) {
            (true, 16) => {
                formula![(GL EXT_shader_subgroup_extended_types_float16) | hlsl | metal | wgsl]
            }
            (false, 8) => formula![(GL EXT_shader_subgroup_extended_types_int8) | metal],
            (false, 16) => formula![(GL EXT_shader_subgroup_extended_types_int16) | hlsl | metal],
            (false, 64) => formula![(GL EXT_shader_subgroup_extended_types_int64) | hlsl],
            _ => glisten_caps::Formula::ALWAYS,
        };
        self.support
            .require(need, inst.span, "a subgroup operation on this type")?;
        let is_vote = matches!(
            inst.op,
            Op::GroupNonUniformAll | Op::GroupNonUniformAny | Op::GroupNonUniformBallot
        );
        if shape.scalar != Scalar::Bool || is_vote || self.support.language == Language::Glsl {
            return Ok(None);
        }
        let mut wide = inst.clone();
        // The scope and any group operation come first.
        let at = 1 + inst.literals().count();
        wide.args[at] = b.cast(inst.value(at), Scalar::U32).into();
        if inst.op != Op::GroupNonUniformAllEqual {
            wide.ty = shape.with(Scalar::U32).ty();
        }
        Ok(Some(Value::Inst(b.push(Inst { name: None, ..wide }))))
    }

    fn barrier(&mut self, b: &mut Builder, id: InstId, values: &[Value]) -> Legal<Edit> {
        let op = b.func.insts[id].op;
        let span = b.span;
        let language = self.support.language;
        let words: Vec<u32> = values
            .iter()
            .map(|&value| b.module.as_u32(value))
            .collect::<Option<_>>()
            .unwrap_or_default();
        let (waits, memory, semantics) = match words[..] {
            [waits, memory, semantics] => (Some(Scope(waits)), memory, semantics),
            [memory, semantics] => (None, memory, semantics),
            _ => return refuse(span, "a barrier whose scope is not a literal"),
        };
        let mut semantics = semantics;
        if !Stages::WORKGROUP.contains(self.support.stage) {
            semantics &= !MemorySemantics::WorkgroupMemory.0;
        }
        let mut spelling = self.support.choose(
            memory::barrier(language, waits, Scope(memory), semantics),
            span,
            "this barrier",
        )?;
        if language == Language::Msl && self.support.stage == Stage::Task {
            // To SPIR-V, the payload is memory of the workgroup.
            let shared = "mem_flags::mem_threadgroup";
            spelling.template = spelling
                .template
                .replace(shared, &format!("{shared} | mem_flags::mem_object_data"))
                .into();
        }
        if spelling.template.is_empty() {
            // It orders no kind of memory.
            return Ok(Edit::Remove);
        }
        Ok(Edit::Replace(self.apply(
            b,
            op,
            Type::VOID,
            &spelling,
            &Roles::new(),
        )))
    }

    fn atomic(&mut self, b: &mut Builder, inst: &Inst, values: &[Value]) -> Legal<Value> {
        let place = values[0];
        let what = format!("the instruction Op{:?} on this memory", inst.op);
        let data = values
            .get(3 + usize::from(inst.op == Op::AtomicCompareExchange)..)
            .unwrap_or_default();
        let scalar = data
            .first()
            .map_or(inst.ty, |&value| b.type_of(value))
            .as_scalar();
        let mut roles: Roles = ["value", "expected"]
            .into_iter()
            .zip(data.iter().copied())
            .collect();
        let mut class = StorageClass::StorageBuffer;
        let mut texel_at = String::new();
        match place.as_inst().map(|id| b.func.insts[id].clone()) {
            Some(address) if address.op == ops::BYTE_ADDRESS => {
                roles.extend([("buffer", address.value(0)), ("address", address.value(1))])
            }
            Some(texel) if texel.op == Op::ImageTexelPointer => {
                class = StorageClass::Image;
                texel_at = images::texel_operands(self, b, &texel, &mut roles)?;
            }
            _ => {
                roles.extend(self.atomic_place(b, place));
                class = match b.pointee(place).0 {
                    StorageClass::Uniform => StorageClass::StorageBuffer,
                    own => own,
                };
            }
        }
        let is_signed = |scalar: Scalar| match inst.op {
            Op::AtomicSMin | Op::AtomicSMax => scalar.is_signed(),
            Op::AtomicUMin | Op::AtomicUMax => !scalar.is_signed(),
            _ => true,
        };
        let spelling = scalar
            .filter(|&scalar| is_signed(scalar))
            .and_then(|scalar| memory::atomic(self.support.language, inst.op, scalar, class));
        let spelling = self.support.choose(spelling, inst.span, &what)?;
        let is_component = role(&roles, "component").is_some() && texel_at.is_empty();
        let place = if is_component {
            "$place + $component"
        } else {
            "$place"
        };
        let template = spelling
            .template
            .replace("$texel_at", &texel_at)
            .replace("$place", place)
            .into();
        Ok(self.apply(
            b,
            inst.op,
            inst.ty,
            &Spelling {
                template,
                ..spelling
            },
            &roles,
        ))
    }

    /// Metal cannot take the address of a vector's component, and so counts from the vector's.
    fn atomic_place(&self, b: &mut Builder, place: Value) -> Roles {
        let (variable, mut indices) = path(&b.func, place);
        if self.support.language == Language::Msl
            && let Some(last) = indices.pop()
        {
            let parent = b.access(variable, &indices);
            if b.pointee(parent).1.shape().is_some() {
                return vec![("place", parent), ("component", last)];
            }
        }
        vec![("place", place)]
    }

    /// Builds the native op that a spelling stands for, with its placeholders resolved.
    pub fn apply(
        &mut self,
        b: &mut Builder,
        op: Op,
        ty: Type,
        spelling: &Spelling,
        roles: &Roles,
    ) -> Value {
        let given = match spelling.gives {
            Gives::Result => None,
            Gives::Int => Some(Scalar::I32),
            Gives::Uint => Some(Scalar::U32),
            Gives::Unsigned => ty.component().map(Scalar::unsigned),
            Gives::Operand => b.type_of(roles[0].1).component(),
        };
        let yielded = match (ty.shape(), given) {
            (Some(shape), Some(scalar)) => shape.with(scalar).ty(),
            _ => ty,
        };
        let type_name = |scalar: Option<Scalar>| {
            let shape = yielded
                .shape()
                .expect("the template is for a numeric result");
            types::numeric_name(
                self.support.language,
                scalar.map_or(shape, |scalar| shape.with(scalar)),
            )
        };

        let mut operands = Vec::new();
        let mut positions = HashMap::default();
        let mut pieces = spelling.template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_string();
        for piece in pieces {
            let (placeholder, rest) = Placeholder::parse(piece);
            match placeholder.name {
                "T" => text += &type_name(None),
                "F" => text += &type_name(Some(Scalar::F32)),
                "U" => text += &type_name(Some(Scalar::U32)),
                "r" => text += "$r",
                _ => {
                    let position = positions.entry(placeholder).or_insert_with(|| {
                        operands.push(placeholder.value(b, roles));
                        operands.len() - 1
                    });
                    text += &format!("${position}");
                }
            }
            text += rest;
        }
        let text = text.replace("$r", &format!("${}", operands.len()));
        let value = self
            .natives
            .build(b, Role::of(op), yielded, &text, &operands);
        ty.component().map_or(value, |scalar| b.cast(value, scalar))
    }
}

/// What follows a `$` in an entry's template.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Placeholder<'a> {
    /// `i:`, `u:`, `n:` or nothing.
    conversion: &'a str,
    name: &'a str,
}

impl<'a> Placeholder<'a> {
    /// Also returns the text after it.
    fn parse(text: &'a str) -> (Self, &'a str) {
        let (conversion, text) = match text.split_at_checked(2) {
            Some(split @ ("i:" | "u:" | "n:", _)) => split,
            _ => ("", text),
        };
        let end = text.find(|c: char| !c.is_ascii_alphanumeric());
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        (Placeholder { conversion, name }, rest)
    }

    fn value(self, b: &mut Builder, roles: &Roles) -> Value {
        let value = role(roles, self.name).expect("the op has the operand");
        match self.conversion {
            "i:" => b.cast(value, Scalar::I32),
            "u:" => b.cast(value, Scalar::U32),
            "n:" => b.cast(value, b.shape_of(value).scalar.unsigned()),
            _ => value,
        }
    }
}

/// Names the halves of what an op with two results gives, as templates call them.
fn name_pair(module: &mut Module, ty: Type) {
    if let TypeKind::Struct(pair) = module.types.kind(ty) {
        for (index, name) in ["first", "second"].into_iter().enumerate() {
            module.types.structs[pair].members[index].name = Some(module.names.intern(name));
        }
    }
}

/// The first operand of that name.
fn role(roles: &Roles, wanted: &str) -> Option<Value> {
    let &(_, value) = roles.iter().find(|(name, _)| *name == wanted)?;
    Some(value)
}

fn numbered(values: &[Value]) -> Roles {
    ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"]
        .into_iter()
        .zip(values.iter().copied())
        .collect()
}

fn named_splat(b: &Builder, inst: &Inst) -> Option<Value> {
    let first = inst
        .values()
        .next()
        .filter(|&first| b.type_of(first).as_scalar().is_some())?;
    (inst.ty.shape().is_some() && inst.values().all(|part| part == first)).then_some(first)
}
