//! What Slang means, where that is not what HLSL does.
//!
//! Every name of every module is entered first, and gets its meaning when something asks for it, so the order of
//! declarations does not matter. Then come two walks over the bodies:
//!
//! 1. *Checking* visits each definition once and drops its code. A generic is visited with an *archetype* for each type
//!    parameter: a type of which only the constraints are known. The callee that each call chooses is recorded.
//! 2. *Generating* visits what the entry points reach, once for each list of generic arguments, and keeps the recorded
//!    callees. So an instance means what its definition does, and the IR sees no generics.
//!
//! What depends on the number of a value parameter, or on which built-in scalar a type is, is given up in silence by the
//! first walk and checked by the second.

mod assembly;
mod atoms;
mod bound;
mod call;
mod capabilities;
mod closure;
mod conformance;
mod construct;
mod convert;
mod deduce;
mod definitions;
mod dispatch;
mod dispatch_rules;
mod entry;
mod existential;
mod expression;
mod function;
mod generics;
mod members;
mod names;
mod nominal;
mod operators;
mod optional;
mod overload;
mod packs;
mod parameters;
mod pointer;
mod record;
mod statement;
mod variables;
mod well_formed;
mod words;

use std::rc::Rc;

use glisten_base::{Arena, Code, HashMap, HashSet, Span, Symbol, id_type};
use glisten_ir::{self as ir, Op, Value};

use super::{Cast, Checker, Context, Direction, Form, Term};
use crate::scope::{Entity, FunctionId, ScopeId, VariableId};
use crate::syntax::slang::{Item, ItemKind, Operation};
use crate::syntax::{self, ExprId, ExprKind, Modifier, Name};
use crate::types::*;
use crate::{Checked, Reported};

pub use atoms::{is_capability, platform_atoms};
pub(crate) use existential::Capacities;
pub(crate) use function::Callable;
pub(crate) use parameters::NodeId;

id_type! { pub struct DeclId; }

#[derive(Default)]
pub(crate) struct Slang<'a> {
    decls: Arena<DeclId, Decl<'a>>,
    /// By the generic arguments, if it takes any.
    meanings: HashMap<(DeclId, Vec<TemplateArgument>), Progress>,
    /// How many of those are being worked out, one within another.
    open_meanings: u32,
    module_scopes: Vec<ScopeId>,
    /// What `This` is in each scope of members.
    selves: HashMap<ScopeId, Ty>,
    /// The scopes that bind an archetype.
    abstract_scopes: HashSet<ScopeId>,
    /// The definitions that the first walk has yet to visit.
    unchecked: Vec<DeclId>,
    /// This is the first walk.
    pub is_checking: bool,
    /// The expression that is being visited, unless the code is generated.
    site: Option<ExprId>,
    /// The callee that the first walk chose for a name in an expression of a generic.
    pins: HashMap<(ExprId, Symbol), &'a Item>,
    /// For each value that a generic makes optional, how many `Optional`s its type has in the definition.
    optional_depths: HashMap<Span, u32>,
    /// The shader defines an operator, which may then apply to numbers too.
    has_operators: bool,
    nominals: nominal::Nominals,
    conformances: conformance::Conformances,
    pub existentials: existential::Existentials,
    parameters: parameters::Parameters,
    calls: call::Calls,
    flow: statement::Flow<'a>,
    capabilities: capabilities::Capabilities<'a>,
}

/// An item in one scope. The members of a generic type are declared again for each instance.
#[derive(Clone, Copy)]
struct Decl<'a> {
    item: &'a Item,
    context: Context,
    /// `None` in the standard library.
    module: Option<usize>,
    /// The type that has it as a member.
    owner: Option<Ty>,
    /// The interface that requires it of its owner.
    interface: Option<StructId>,
    /// For an enumerator that is visible outside its enum, the enum and its own name.
    enumerator: Option<(DeclId, Symbol)>,
}

#[derive(Clone, Copy)]
enum Progress {
    Working,
    Done(Meaning),
    Failed,
}

#[derive(Clone, Copy)]
enum Meaning {
    Type(Ty),
    Variable(VariableId),
    /// A shader parameter.
    Bound(NodeId, Ty),
    /// With the number of fields if its type is a pack.
    Field(StructId, usize, Option<usize>),
    /// For a property, its header.
    Function(FunctionId),
    Namespace(ScopeId),
}

/// A declaration that a name may stand for. The nearest wins where nothing else decides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    decl: DeclId,
    distance: u32,
}

/// What an expression yields that is no value.
#[derive(Debug)]
pub(crate) enum Named {
    Type(Ty),
    /// A generic type without its arguments.
    Generic(DeclId),
    Namespace(ScopeId),
    Callees(Callees),
    Pack(Vec<Term>),
    /// In braces.
    List(Vec<Term>),
}

#[derive(Clone, Debug)]
pub(crate) struct Callees {
    name: Name,
    hits: Vec<Hit>,
    receiver: Option<Term>,
    stated: Option<Vec<TemplateArgument>>,
    /// An intrinsic or a built-in method of this name competes.
    may_be_built_in: bool,
}

/// A value or a place that is not simply in memory.
#[derive(Debug)]
pub(crate) enum Indirect {
    /// A property or a subscript, by its header.
    Accessor(FunctionId, Option<Term>, Vec<Term>),
    /// A member of a place that has no pointer.
    Member(Term, u32),
    /// A value of an interface's type that is known to be this.
    Boxed(Term),
    /// A pointer that is known to point to this.
    Address(Term),
    /// A shader parameter with data and resources: a pointer to the data, and the index among the resources.
    Bound(NodeId, Option<Value>, Option<Value>),
    /// A tuple of places.
    Gathered(Vec<Term>),
}

impl Term {
    fn named(named: Named, span: Span) -> Term {
        Term::new(Ty::Void, Form::Named(Rc::new(named)), span)
    }

    fn of_type(ty: Ty, span: Span) -> Term {
        Term::named(Named::Type(ty), span)
    }

    fn indirect(ty: Ty, indirect: Indirect, is_writable: bool, span: Span) -> Term {
        Term {
            ty,
            form: Form::Indirect(Rc::new(indirect)),
            is_writable,
            span,
        }
    }

    fn as_named(&self) -> Option<&Named> {
        if let Form::Named(named) = &self.form {
            Some(named)
        } else {
            None
        }
    }

    pub fn as_type(&self) -> Option<Ty> {
        if let Some(&Named::Type(ty)) = self.as_named() {
            Some(ty)
        } else {
            None
        }
    }

    fn as_pack(&self) -> Option<&[Term]> {
        if let Some(Named::Pack(terms)) = self.as_named() {
            Some(terms)
        } else {
            None
        }
    }

    fn as_indirect(&self) -> Option<&Indirect> {
        if let Form::Indirect(indirect) = &self.form {
            Some(indirect)
        } else {
            None
        }
    }

    /// What is in a box, or else the term itself.
    fn unboxed(&self) -> &Term {
        if let Some(Indirect::Boxed(inner)) = self.as_indirect() {
            inner
        } else {
            self
        }
    }
}

impl<'a> Checker<'a> {
    pub fn is_slang(&self) -> bool {
        self.options.slang.is_some()
    }

    /// What slangc's flags compile for.
    fn slang_target(&self) -> Option<&'a crate::SlangTarget> {
        self.options.slang.as_ref()?.target.as_ref()
    }

    /// Whether `-profile` or `-capability` names something.
    pub fn has_capability(&self, name: &str) -> bool {
        self.slang_target()
            .is_some_and(|target| target.capabilities.iter().any(|own| own == name))
    }

    pub(super) fn check_slang(&mut self) -> Checked<()> {
        self.slang.is_checking = true;
        self.at.horizon = u32::MAX;
        self.declare_modules();
        self.declare_parameters();
        self.check_definitions();
        let entries = self.find_entry_points();
        self.check_capabilities(entries.as_deref().unwrap_or_default());
        if self.messages.has_errors {
            return Err(Reported);
        }
        self.slang.is_checking = false;
        self.lower_slang_entries(&entries?)
    }

    /// Only the first walk may give up in silence: the second would leave code out.
    pub fn accounted_for<T>(&mut self, outcome: Checked<T>, span: Span) -> Checked<T> {
        if outcome.is_err()
            && self.is_slang()
            && !self.slang.is_checking
            && !self.messages.has_errors
            && !self.messages.is_muted
        {
            return self.refuse(
                span,
                "this depends on a constant or a type that is never given a value",
            );
        }
        outcome
    }

    /// A value of which nothing is known, for code that will be dropped.
    pub fn unknown(&mut self, ty: Ty, span: Span) -> Term {
        if ty == Ty::Void {
            return Term::void(span);
        }
        let lowered = self.lower(ty);
        Term::value(ty, self.b.op(Op::Undef, lowered, &[]), span)
    }

    fn truth_term(&mut self, value: bool, span: Span) -> Term {
        Term::value(Ty::BOOL, self.b.module.bool(value).into(), span)
    }

    fn int_term(&mut self, value: usize, span: Span) -> Term {
        Term::value(Ty::INT, self.b.module.i32(value as i32).into(), span)
    }

    fn span_of(&self, id: ExprId) -> Span {
        self.tree.exprs[id].span
    }

    /// Tries something without messages or code. `Ok(None)` is a fault; an error is a result that cannot be known.
    fn attempt<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<Option<T>> {
        let before = self.messages.muted_errors;
        let outcome = self.muted(true, |this| this.without_code(check));
        let is_fault = std::mem::replace(&mut self.messages.muted_errors, before) > before;
        match outcome {
            Err(Reported) if is_fault => Ok(None),
            other => other.map(Some),
        }
    }

    /// Visits code that has no expression of its own.
    fn generated<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let site = self.slang.site.take();
        let result = check(self);
        self.slang.site = site;
        result
    }
}
