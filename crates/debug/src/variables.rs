//! The variables that one frame of one invocation sees, by name, and as text.

use glisten_device::observe::{Variable, Workgroup};
use glisten_grammar::SourceLanguage;
use glisten_ir::expand::{Operand, Part};
use glisten_ir::*;
use glisten_targets::languages::{Language, types};

use crate::program::{Program, Site};
use crate::stack::{Declared, Stack};

/// A summary of a composite stops after so many scalars.
const SUMMARY_SCALARS: u32 = 16;

/// A scalar, a vector or a matrix.
pub type Numbers = Operand<Number>;

#[derive(Clone)]
pub struct Named {
    pub name: String,
    /// As the front end spells it.
    pub type_name: Option<String>,
    pub variable: Variable,
}

pub struct View<'v, 'w, 'a, 'r> {
    pub program: &'v Program,
    pub stack: &'v Stack,
    pub workgroup: &'v mut Workgroup<'w, 'a, 'r>,
    pub invocation: usize,
    /// A position in the stack's frames.
    pub frame: usize,
}

impl<'a> View<'_, '_, 'a, '_> {
    pub fn module(&self) -> &'a Module {
        self.workgroup.module()
    }

    pub fn language(&self) -> Language {
        match self.module().header.language {
            Some((SourceLanguage::HLSL | SourceLanguage::Slang, _)) => Language::Hlsl,
            _ => Language::Glsl,
        }
    }

    fn named(&self, declared: &Declared) -> Named {
        let Site::Variable {
            name, type_name, ..
        } = self.program.site(declared.site)
        else {
            unreachable!("only a variable's site declares")
        };
        Named {
            name: name.clone(),
            type_name: type_name.clone(),
            variable: declared.variable,
        }
    }

    /// Those that no later one hides, in the order of their declarations.
    pub fn locals(&self) -> Vec<Named> {
        let Some(frame) = self.stack.frames.get(self.frame) else {
            return Vec::new();
        };
        let mut locals = Vec::<Named>::new();
        for declared in &frame.variables {
            let named = self.named(declared);
            locals.retain(|earlier| earlier.name != named.name);
            locals.push(named);
        }
        locals
    }

    /// A block without a name gives its members.
    pub fn globals(&mut self) -> Vec<Named> {
        let module = self.module();
        let mut all: Vec<Named> = self.stack.globals.iter().map(|it| self.named(it)).collect();
        for &(id, variable) in self.workgroup.globals() {
            all.push(Named {
                name: module.globals[id]
                    .name
                    .map_or("", |name| &module.names[name])
                    .into(),
                type_name: None,
                variable: self.unwrapped(variable),
            });
        }
        let mut globals = Vec::<Named>::new();
        for named in all {
            let shown = if named.name.is_empty() {
                self.members(named.variable)
            } else {
                vec![named]
            };
            for named in shown {
                if globals.iter().all(|earlier| earlier.name != named.name) {
                    globals.push(named);
                }
            }
        }
        globals
    }

    /// A structured buffer is a block around one array, which has no name or the compiler's own.
    fn unwrapped(&mut self, variable: Variable) -> Variable {
        let module = self.module();
        let is_unnamed = |name: &str| name.is_empty() || name.starts_with("__");
        let block = module.types.as_struct(variable.ty());
        match block.map(|block| &block.members[..]) {
            Some([only]) if only.name.is_none_or(|name| is_unnamed(&module.names[name])) => {
                self.workgroup.part(variable, 0).unwrap_or(variable)
            }
            _ => variable,
        }
    }

    /// A name alone may also be a member of `this`, or of one of HLSL's constant buffers.
    pub fn find(&mut self, name: &str) -> Option<Named> {
        let locals = self.locals();
        let mut candidates = locals.clone();
        if let Some(this) = locals.iter().find(|it| it.name == "this") {
            candidates.extend(self.members(this.variable));
        }
        let globals = self.globals();
        candidates.extend(globals.iter().cloned());
        if self.language() == Language::Hlsl {
            for global in globals {
                candidates.extend(self.members(global.variable));
            }
        }
        candidates.into_iter().find(|it| it.name == name)
    }

    /// What a device address leads to, or else the variable itself.
    pub fn followed(&mut self, variable: Variable) -> Variable {
        self.workgroup
            .follow(variable, self.invocation)
            .unwrap_or(variable)
    }

    /// Those of a struct, or none.
    pub fn members(&mut self, whole: Variable) -> Vec<Named> {
        let whole = self.followed(whole);
        let count = self
            .module()
            .types
            .as_struct(whole.ty())
            .map_or(0, |it| it.members.len());
        (0..count as u32)
            .filter_map(|index| self.part(whole, index))
            .collect()
    }

    pub fn part(&mut self, whole: Variable, index: u32) -> Option<Named> {
        let module = self.module();
        let variable = self.workgroup.part(whole, index)?;
        let name = match (module.types.as_struct(whole.ty()), whole.ty().shape()) {
            (Some(definition), _) => match definition.members[index as usize].name {
                Some(name) => module.names[name].into(),
                None => format!("_{index}"),
            },
            (_, Some(shape)) if shape.is_vector() => ["x", "y", "z", "w"][index as usize].into(),
            _ => format!("[{index}]"),
        };
        Some(Named {
            name,
            type_name: None,
            variable,
        })
    }

    pub fn numbers(&mut self, variable: Variable) -> Result<Numbers, String> {
        let is_address = self.module().types.as_pointer(variable.ty()).is_some();
        let shape = if is_address { Type::U64 } else { variable.ty() }.shape();
        let shape =
            shape.ok_or_else(|| format!("a `{}` is no number", self.type_name(variable.ty())))?;
        let mut parts = SmallVec::new();
        if shape.is_scalar() {
            if self.workgroup.is_undefined(variable, self.invocation) {
                return Err("that takes a value which is uninitialized".into());
            }
            let value = self.workgroup.read(variable, self.invocation);
            parts.push(Part {
                scalar: shape.scalar,
                value: value.ok_or("that lies outside its buffer")?,
            });
        } else {
            for index in 0..shape.elements() {
                let part = self
                    .workgroup
                    .part(variable, index)
                    .expect("the type has it");
                parts.extend(self.numbers(part)?.parts);
            }
        }
        Ok(Operand { shape, parts })
    }

    /// The value on one line.
    pub fn summary(&mut self, variable: Variable) -> String {
        let mut room = SUMMARY_SCALARS;
        self.summary_within(variable, &mut room)
    }

    fn summary_within(&mut self, variable: Variable, room: &mut u32) -> String {
        let ty = variable.ty();
        let Some(count) = self.workgroup.part_count(variable) else {
            *room = room.saturating_sub(1);
            return match self.workgroup.read(variable, self.invocation) {
                None => "<out of bounds>".into(),
                Some(_) if self.workgroup.is_undefined(variable, self.invocation) => {
                    "<uninitialized>".into()
                }
                Some(address) if ty.as_scalar().is_none() => format!("{:#x}", address.bits),
                Some(number) => number.to_string(),
            };
        };
        let is_struct = self.module().types.as_struct(ty).is_some();
        let mut items = Vec::new();
        for index in 0..count {
            if (*room == 0 && ty.shape().is_none()) || index >= SUMMARY_SCALARS {
                items.push("…".into());
                break;
            }
            let Some(part) = self.part(variable, index) else {
                break;
            };
            let value = self.summary_within(part.variable, room);
            items.push(if is_struct {
                format!("{} = {value}", part.name)
            } else {
                value
            });
        }
        let items = items.join(", ");
        match ty.shape() {
            Some(_) => format!("({items})"),
            None if is_struct => format!("{{ {items} }}"),
            None => format!("[{items}]"),
        }
    }

    pub fn type_name(&self, ty: Type) -> String {
        let module = self.module();
        let mut lengths = String::new();
        let mut ty = ty;
        while let TypeKind::Array {
            element, length, ..
        } = module.types.kind(ty)
        {
            let length = length.and_then(|length| module.as_u32(length));
            lengths += &format!("[{}]", length.map_or(String::new(), |it| it.to_string()));
            ty = element;
        }
        let element = match module.types.kind(ty) {
            TypeKind::Numeric(shape) => types::numeric_name(self.language(), shape),
            TypeKind::Struct(id) => {
                let name = module.types.structs[id].name;
                name.map_or("struct", |name| &module.names[name]).into()
            }
            // GLSL calls a buffer reference by its block.
            TypeKind::Pointer { pointee, .. } if self.language() == Language::Glsl => {
                self.type_name(pointee)
            }
            TypeKind::Pointer { pointee, .. } => self.type_name(pointee) + "*",
            _ => "?".into(),
        };
        element + &lengths
    }
}

/// In the form of a [summary](View::summary).
pub fn spell(Operand { shape, parts }: &Numbers) -> String {
    let list = |items: Vec<String>| match &items[..] {
        [only] => only.clone(),
        _ => format!("({})", items.join(", ")),
    };
    let column =
        |parts: &[Part<Number>]| list(parts.iter().map(|it| it.value.to_string()).collect());
    list(parts.chunks(shape.rows.into()).map(column).collect())
}
