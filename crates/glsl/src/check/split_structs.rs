//! Under relaxed Vulkan rules, takes the samplers and images out of uniform structs and of parameters.
//!
//! Vulkan has no structs of descriptors. Each opaque part becomes a variable of its own, named by its
//! path, and an `int` keeps its place, so that the other members lie where glslang puts them.

use glisten_base::{Code, HashMap};
use glisten_ir::SmallVec;

use super::Checker;
use crate::tree::*;

/// A value that has lost its opaque parts.
#[derive(Clone)]
pub(super) struct Split {
    declared: Ty,
    /// The variables of those parts, in order; `None` behind an index that is not constant.
    parts: Option<Vec<VarId>>,
}

#[derive(Default)]
pub(super) struct Splits {
    /// By parameter, or by block and member.
    pub roots: HashMap<(VarId, Option<u32>), Split>,
    exprs: HashMap<ExprId, Split>,
    stripped: HashMap<StructId, Ty>,
}

impl Checker<'_> {
    /// The type that a uniform or parameter is left with, and what it has lost.
    pub(super) fn split(&mut self, var: &Var) -> (Ty, Option<Split>) {
        let types = &self.program.types;
        let is_relaxed = self.options.relaxed_vulkan.is_some() && self.program.dialect.is_vulkan();
        if !is_relaxed
            || types.as_struct(types.without_arrays(var.ty)).is_none()
            || !types.has_opaque(var.ty)
        {
            return (var.ty, None);
        }
        let name = var.name.map_or("", |name| self.name(name)).to_owned();
        let mut parts = Vec::new();
        self.declare_parts(var, var.ty, name, &mut parts);
        (
            self.stripped(var.ty),
            Some(Split {
                declared: var.ty,
                parts: Some(parts),
            }),
        )
    }

    /// Adds a parameter to a list, and after it those for its opaque parts.
    pub(super) fn add_parameter(&mut self, id: VarId, params: &mut Vec<VarId>) {
        params.push(id);
        if self.options.relaxed_vulkan.is_some()
            && let (ty, Some(split)) = self.split(&self.program.vars[id].clone())
        {
            self.program.vars[id].ty = ty;
            params.extend(split.parts.iter().flatten());
            self.splits.roots.insert((id, None), split);
        }
    }

    fn declare_parts(&mut self, whole: &Var, ty: Ty, path: String, parts: &mut Vec<VarId>) {
        let types = &self.program.types;
        if types.is_opaque(ty) {
            let name = whole.name.map(|_| self.program.module.names.intern(&path));
            let var = Var::new(
                name,
                ty,
                Qualifiers::of(whole.qualifiers.storage),
                whole.role,
                whole.span,
            );
            parts.push(if whole.role == Role::Global {
                self.layouts().add_global(var)
            } else {
                self.program.vars.push(var)
            });
        } else if let Some(definition) = types.as_struct(ty) {
            for Field { name, ty, .. } in definition.fields.clone() {
                self.declare_parts(whole, ty, format!("{path}.{}", self.name(name)), parts);
            }
        } else if let Some(array) = types.as_array(ty)
            && types.has_opaque(ty)
        {
            for index in 0..self.program.element_count(ty).unwrap_or(0) {
                self.declare_parts(whole, array.element, format!("{path}[{index}]"), parts);
            }
        }
    }

    fn stripped(&mut self, ty: Ty) -> Ty {
        match ty {
            _ if !self.program.types.has_opaque(ty) => ty,
            Ty::Array(id) => {
                let Array { element, length } = self.program.types.arrays[id];
                let element = self.stripped(element);
                self.program.types.array(element, length)
            }
            Ty::Struct(id) => self.splits.stripped.get(&id).copied().unwrap_or_else(|| {
                let Struct {
                    name, mut fields, ..
                } = self.program.types.structs[id].clone();
                for field in &mut fields {
                    field.ty = self.stripped(field.ty);
                }
                *self
                    .splits
                    .stripped
                    .entry(id)
                    .or_insert(self.program.add_struct(name, fields, false))
            }),
            _ => Ty::INT,
        }
    }

    fn opaque_count(&self, ty: Ty) -> usize {
        let types = &self.program.types;
        match (types.as_array(ty), types.as_struct(ty)) {
            (Some(array), _) => {
                self.program.element_count(ty).unwrap_or(0) as usize
                    * self.opaque_count(array.element)
            }
            (_, Some(definition)) => definition
                .fields
                .iter()
                .map(|field| self.opaque_count(field.ty))
                .sum(),
            _ => types.is_opaque(ty).into(),
        }
    }

    /// Takes a new variable, member or element. If it is an opaque part, gives the variable for that.
    #[inline]
    pub(super) fn follow_split(&mut self, id: ExprId) -> ExprId {
        if self.splits.roots.is_empty() {
            return id;
        }
        let Some(split) = self.split_of(id) else {
            return id;
        };
        let span = self.expr(id).span;
        match split.parts.as_deref() {
            _ if !self.program.types.is_opaque(split.declared) => {
                self.splits.exprs.extend([(id, split)])
            }
            Some(&[part]) => return self.variable(part, span),
            _ => return self.refuse_variable_index(id),
        }
        id
    }

    fn split_of(&self, id: ExprId) -> Option<Split> {
        let (base, index) = match self.expr(id).kind {
            ExprKind::Var(var) => return self.splits.roots.get(&(var, None)).cloned(),
            ExprKind::Member(base, index) => (base, Some(index as usize)),
            ExprKind::Index(base, index) => {
                (base, self.known(index).map(|number| number.bits as usize))
            }
            _ => return None,
        };
        let Some(whole) = self.splits.exprs.get(&base) else {
            let ExprKind::Var(block) = self.expr(base).kind else {
                return None;
            };
            return self
                .splits
                .roots
                .get(&(block, Some(index? as u32)))
                .cloned();
        };
        let part = |index| self.program.types.part(whole.declared, index);
        let declared = part(index.unwrap_or(0)).filter(|&ty| self.program.types.has_opaque(ty))?;
        let parts = index.zip(whole.parts.as_ref()).and_then(|(index, parts)| {
            let first: usize = (0..index)
                .filter_map(part)
                .map(|ty| self.opaque_count(ty))
                .sum();
            Some(
                parts
                    .get(first..first + self.opaque_count(declared))?
                    .to_vec(),
            )
        });
        Some(Split { declared, parts })
    }

    fn refuse_variable_index(&mut self, id: ExprId) -> ExprId {
        let span = self.expr(id).span;
        let message =
            "a variable index on the way to an opaque member of a struct is not supported";
        self.diagnostics
            .push(Code::Unsupported.refusal(span, message));
        self.poison(span)
    }

    /// The arguments of a call, each split one followed by its opaque parts.
    pub(super) fn with_split_parts(&mut self, args: &[ExprId]) -> SmallVec<[ExprId; 4]> {
        let mut all = SmallVec::new();
        for &arg in args {
            all.push(arg);
            match self.splits.exprs.get(&arg).map(|split| split.parts.clone()) {
                Some(Some(parts)) => all.extend(
                    parts
                        .into_iter()
                        .map(|part| self.variable(part, self.expr(arg).span)),
                ),
                Some(None) => all.push(self.refuse_variable_index(arg)),
                None => {}
            }
        }
        all
    }
}
