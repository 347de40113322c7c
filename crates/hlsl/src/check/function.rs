//! Functions: their signatures, redeclarations and overloads, and the state in which a body is checked.

use std::collections::VecDeque;

use glisten_base::{Arena, Code, HashMap, Id};
use glisten_ir::{self as ir, FuncId, GlobalId, Target};

use super::attributes::Site;
use super::{Checker, Context, Term};
use crate::Checked;
use crate::interface::VaryingId;
use crate::scope::{Callee, Entity, Entry, FunctionId, VariableId};
use crate::syntax::{self, ExprId, Modifier, Name};
use crate::types::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    In,
    Out,
    InOut,
}

impl Direction {
    pub fn of(modifiers: syntax::Modifiers) -> Direction {
        match (modifiers.has(Modifier::In), modifiers.has(Modifier::Out)) {
            _ if modifiers.has(Modifier::InOut) => Direction::InOut,
            (true, true) => Direction::InOut,
            (false, true) => Direction::Out,
            _ => Direction::In,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    pub ty: Ty,
    pub direction: Direction,
    /// It is never a copy.
    pub is_reference: bool,
    pub default: Option<ExprId>,
}

#[derive(Clone)]
pub(crate) struct Function<'a> {
    /// The definition, once there is one.
    pub syntax: &'a syntax::Function,
    pub context: Context,
    /// The type of `this`.
    pub owner: Option<Ty>,
    pub parameters: Vec<Parameter>,
    pub result: Ty,
    /// Its body has been queued.
    pub is_used: bool,
    pub slang: Option<super::slang::Callable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Passing {
    Value,
    /// As a pointer of this type.
    Pointer(ir::Type),
    /// The callee names the variable itself.
    Global(GlobalId),
    Vertices(VaryingId),
}

pub(super) enum Job {
    /// The first way of passing is that of `this`, if there is one.
    Body(FunctionId, Vec<Passing>),
    Initializer(VariableId, super::globals::Start, Context),
}

#[derive(Default)]
pub(crate) struct Functions<'a> {
    pub all: Arena<FunctionId, Function<'a>>,
    pub(super) lowered: HashMap<(FunctionId, Vec<Passing>), FuncId>,
    pub(super) queue: VecDeque<(FuncId, Job)>,
    /// The default arguments that are being computed, one within another.
    pub open_defaults: Vec<ExprId>,
}

/// The function whose body is being checked.
pub(crate) struct Frame {
    pub this: Option<Term>,
    pub result: Ty,
    pub break_to: Option<Target>,
    pub continue_to: Option<Target>,
    /// A condition so far is constant or covers an enum, so code that seems to be reached may never be.
    pub has_hidden_exits: bool,
    /// A constant condition of Slang's rules this code out.
    pub is_dead: bool,
    /// How many scopes are open.
    pub depth: u32,
    pub(super) first_variable: usize,
}

impl Default for Frame {
    fn default() -> Self {
        Frame {
            this: None,
            result: Ty::Void,
            break_to: None,
            continue_to: None,
            has_hidden_exits: false,
            is_dead: false,
            depth: ir::marks::PARAMETER_DEPTH,
            first_variable: 0,
        }
    }
}

impl Functions<'_> {
    pub fn forget_lowered(&mut self) {
        self.lowered.clear();
    }
}

impl Frame {
    /// The frame of a lambda's body, which is visited within this one.
    pub fn nested(&self) -> Frame {
        Frame {
            first_variable: self.first_variable,
            ..Frame::default()
        }
    }

    pub fn owns(&self, variable: VariableId) -> bool {
        variable.index() >= self.first_variable
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_function(&mut self, syntax: &'a syntax::Function) -> Checked<()> {
        self.note_header(syntax);
        let name = syntax.path.last.name;
        let scope = self
            .qualifying_scope(&syntax.path)?
            .unwrap_or(self.at.scope);
        if self.scopes.0[scope].is_block {
            return self.declare_local_prototype(syntax);
        }
        self.in_scope(scope, |this| {
            let function = this.signature(syntax).inspect_err(|_| {
                this.scopes.0[scope].entries.remove(&name.symbol);
                this.declare_faulty(name);
            })?;
            match this.earlier_declaration(name, &function) {
                Some(earlier) => {
                    let first = this.functions.all[earlier].syntax.path.last.name;
                    this.note_declaration(name, first.span);
                    this.redeclare_function(earlier, function)
                }
                None if syntax.path.is_qualified() => this.fail(
                    Code::Function,
                    name.span,
                    "this definition matches no declaration",
                ),
                None => {
                    let id = this.functions.all.push(function);
                    this.add_overload(name, Callee::Function(id))
                }
            }
        })
    }

    /// A prototype in a block names a function of the namespace, which may come later.
    fn declare_local_prototype(&mut self, syntax: &'a syntax::Function) -> Checked<()> {
        let name = syntax.path.last.name;
        if syntax.body.is_some() {
            return self.fail(
                Code::Function,
                name.span,
                "a function cannot be defined in another",
            );
        }
        let prototype = self.signature(syntax)?;
        let scopes: Vec<_> = self.scopes.enclosing(self.at.scope).collect();
        let known = scopes.into_iter().find_map(|scope| {
            self.in_scope(scope, |this| this.earlier_declaration(name, &prototype))
        });
        let id = known.unwrap_or_else(|| {
            self.functions.all.push(Function {
                owner: None,
                ..prototype
            })
        });
        self.note_callee(name, id);
        self.add_overload(name, Callee::Function(id))
    }

    pub(super) fn signature(&mut self, syntax: &'a syntax::Function) -> Checked<Function<'a>> {
        self.check_attributes(&syntax.attributes, Site::Function)?;
        let result = self.value_type(&syntax.result, &syntax.result_dimensions)?;
        self.globals.is_precise |= syntax.result.modifiers.has(Modifier::Precise);
        let mut parameters = Vec::new();
        for parameter in &syntax.parameters {
            self.check_attributes(&parameter.attributes, Site::Parameter)?;
            let modifiers = parameter.ty.modifiers;
            self.globals.is_precise |= modifiers.has(Modifier::Precise);
            let direction = Direction::of(modifiers);
            let ty = self.value_type(&parameter.ty, &parameter.dimensions)?;
            let is_open = self.types.as_array(ty).is_some_and(|array| {
                array.length.is_none() && self.types.as_resource(array.element).is_none()
            });
            if is_open || matches!(ty, Ty::Void | Ty::String) {
                return self.fail(
                    Code::Declaration,
                    parameter.span(),
                    format!("a parameter cannot have the type `{}`", self.spell(ty)),
                );
            }
            parameters.push(Parameter {
                ty,
                direction,
                default: parameter.default,
                is_reference: false,
            });
        }
        // The scope that binds a method template's parameters lies inside that of its struct.
        let owner = self
            .scopes
            .enclosing(self.at.scope)
            .take(2)
            .find_map(|scope| self.scopes.0[scope].owner);
        let owner = if syntax.result.modifiers.has(Modifier::Static) {
            None
        } else {
            owner.map(Ty::Struct)
        };
        Ok(Function {
            slang: None,
            syntax,
            context: self.at,
            owner,
            parameters,
            result,
            is_used: false,
        })
    }

    fn earlier_declaration(&self, name: Name, function: &Function) -> Option<FunctionId> {
        let Entity::Functions(overloads) = &self.scopes.0[self.at.scope]
            .entries
            .get(&name.symbol)?
            .entity
        else {
            return None;
        };
        let is_conversion = self.text(name.symbol) == "operator";
        overloads.iter().find_map(|overload| {
            let Callee::Function(id) = overload.0 else {
                return None;
            };
            let other = &self.functions.all[id];
            let is_own = other.context.scope == self.at.scope;
            (is_own
                && have_same_parameters(other, function)
                && (!is_conversion || other.result == function.result))
                .then_some(id)
        })
    }

    fn redeclare_function(&mut self, id: FunctionId, later: Function<'a>) -> Checked<()> {
        let earlier = &mut self.functions.all[id];
        let name = later.syntax.path.last.name;
        let complaint = if earlier.syntax.body.is_some() && later.syntax.body.is_some() {
            "is already defined"
        } else if earlier.result != later.result {
            "is already declared with another result"
        } else {
            for (parameter, again) in earlier.parameters.iter_mut().zip(&later.parameters) {
                parameter.default = parameter.default.or(again.default);
            }
            if later.syntax.body.is_some() {
                earlier.syntax = later.syntax;
                earlier.context = later.context;
            }
            return Ok(());
        };
        let first = earlier.syntax.path.span;
        let error = Code::Redeclared.error(
            name.span,
            format!("`{}` {complaint}", self.text(name.symbol)),
        );
        Err(self.report(error.note(first, "the earlier declaration")))
    }

    pub(super) fn add_overload(&mut self, name: Name, callee: Callee) -> Checked<()> {
        // A template's definition may follow its use, and is an overload of its own.
        let position = if matches!(callee, Callee::Template(_)) {
            0
        } else {
            self.position()
        };
        match self.scopes.0[self.at.scope].entries.get_mut(&name.symbol) {
            Some(Entry {
                entity: Entity::Functions(overloads),
                ..
            }) => overloads.push((callee, position)),
            Some(Entry {
                entity: Entity::Faulty,
                ..
            }) => {}
            _ => self.declare(name, Entity::Functions(ir::smallvec![(callee, position)]))?,
        }
        Ok(())
    }
}

pub(super) fn have_same_parameters(a: &Function, b: &Function) -> bool {
    let key = |parameter: &Parameter| (parameter.ty, parameter.direction == Direction::In);
    a.parameters
        .iter()
        .map(key)
        .eq(b.parameters.iter().map(key))
}
