//! Brings `gl_*` names into being at their first mention.

use glisten_base::{Code, Span, Symbol};
use glisten_caps::{GlslExtension::*, Stage};
use glisten_grammar::BuiltIn;
use glisten_ir::{Number, Scalar, Shape, SmallVec};

use super::Checker;
use super::scope::Entity;
use crate::builtins::{self, Word};
use crate::dialect::Dialect;
use crate::gates::*;
use crate::limits::Limit;
use crate::tree::*;

impl Checker<'_> {
    /// The `gl_*` name that a unit has not mentioned so far, if the language has it here.
    pub(super) fn predeclare(&mut self, name: Symbol, span: Span) -> Option<Entity> {
        let text = self.program.name(name);
        if !text.starts_with("gl_") {
            return None;
        }
        let is_relaxed = self.options.relaxed_vulkan.is_some()
            && self.program.dialect.is_vulkan()
            && self.stage() == Stage::Vertex;
        let text = match text {
            "gl_VertexID" if is_relaxed => "gl_VertexIndex",
            "gl_InstanceID" if is_relaxed => "gl_InstanceIndex",
            _ => text,
        };
        let dialect = self.unit_dialect();
        let text = &text.to_owned()[..];
        let is_open = |row: &&Variable| dialect.allows(row.gate);
        if let Some(row) = builtins::variable(text).find(is_open) {
            let entity = Entity::Var(self.built_in_variable(name, row, span));
            self.scopes.bind_globally(name, entity, span);
        } else if let Some(block) = builtins::block_instances().filter(is_open).find(|block| {
            block.name == text
                || (block.name == "_" && self.block_members(block).any(|row| row.name == text))
        }) {
            // A redeclaration of the block has left this member out.
            if self
                .instance_of(block)
                .is_some_and(|id| self.is_in_this_unit(id))
            {
                return None;
            }
            self.built_in_block(block, span);
        } else if let Some(constant) = builtins::constant(text, &self.options.resource_limits) {
            self.require(
                constant.gate,
                span,
                format_args!("`{}`", self.name(name).to_owned()),
            );
            let module = &mut self.program.module;
            let parts: SmallVec<[_; 3]> = constant
                .values
                .iter()
                .map(|&value| module.number(Number::int(constant.scalar, value.into())))
                .collect();
            let shape = Shape::vector(constant.scalar, parts.len() as u8);
            let value = if shape.is_scalar() {
                parts[0]
            } else {
                module.composite(shape.ty(), &parts)
            };
            let mut var = Var::new(
                Some(name),
                Ty::Numeric(shape),
                Qualifiers::default(),
                Role::BuiltIn,
                span,
            );
            var.qualifiers.set(Flag::Const);
            let id = self.program.vars.push(Var {
                constant: Some(value),
                ..var
            });
            self.scopes.bind_globally(name, Entity::Var(id), span);
        }
        self.scopes.lookup(name)
    }

    /// Says why a `gl_*` name is not available; false if there is no such name.
    pub(super) fn explain_built_in(&mut self, name: Symbol, span: Span) -> bool {
        let text = self.program.name(name);
        let stage = self.stage();
        let instances = builtins::block_instances();
        let members = builtins::block_instances()
            .filter(|block| block.name == "_" && block.gate.has_stage(stage));
        let members = members.flat_map(|block| builtins::members(block.ty));
        let rows =
            builtins::variable(text).chain(instances.chain(members).filter(|row| row.name == text));
        let Some(row) = rows.min_by_key(|row| !row.gate.has_stage(stage)) else {
            return false;
        };
        let is_fixed_function = row.built_in.is_none() && self.program.dialect.webgl.is_some();
        if is_fixed_function {
            self.check_available(row, span);
        } else if self.require(row.gate, span, format_args!("`{}`", row.name)) {
            self.error(
                Code::Redeclared,
                span,
                format!("`{}` is not in the redeclared block", row.name),
            );
        }
        true
    }

    /// The language with every extension that the unit ever enables. A variable is made under it, and
    /// each use is checked against the language at that point.
    pub(super) fn unit_dialect(&self) -> Dialect {
        Dialect {
            extensions: self.gates.unit_extensions,
            ..self.program.dialect
        }
    }

    pub(super) fn block_members(
        &self,
        block: &'static Variable,
    ) -> impl Iterator<Item = &'static Variable> + use<> {
        let dialect = self.unit_dialect();
        builtins::members(block.ty).filter(move |row| {
            dialect.allows(row.gate)
                && [Storage::None, block.storage].contains(&row.storage)
                && (row.built_in.is_some() || dialect.client.is_none())
        })
    }

    pub(super) fn instance_of(&self, row: &'static Variable) -> Option<VarId> {
        let is_it = |id: &VarId| {
            self.program.vars[*id]
                .qualifiers
                .built_in
                .is_some_and(|other| std::ptr::eq(other, row))
        };
        self.program.globals.iter().copied().rfind(is_it)
    }

    pub(super) fn is_in_this_unit(&self, id: VarId) -> bool {
        self.built_in_blocks.contains(&id)
    }

    /// Reports the use of a built-in that is not available at this point.
    pub(super) fn check_available(&mut self, row: &'static Variable, span: Span) {
        const POINT_SIZE: [crate::dialect::Gate; 2] = [
            DESKTOP.or(&[EXT_geometry_point_size, OES_geometry_point_size]),
            DESKTOP.or(&[EXT_tessellation_point_size, OES_tessellation_point_size]),
        ];
        let gate = match (row.built_in, self.stage()) {
            (Some(BuiltIn::PointSize), Stage::Geometry) => &POINT_SIZE[0],
            (Some(BuiltIn::PointSize), Stage::TessControl | Stage::TessEvaluation) => {
                &POINT_SIZE[1]
            }
            _ => row.gate,
        };
        let is_block = || builtins::block_instances().any(|block| std::ptr::eq(block, row));
        if self.require(gate, span, format_args!("`{}`", row.name))
            && row.built_in.is_none()
            && self.program.dialect.client.is_some()
            && !is_block()
            && !row.is_color_output()
        {
            self.error(
                Code::Unavailable,
                span,
                format!("`{}` is not available when compiling to SPIR-V", row.name),
            );
        }
    }

    /// A numeric type, or one of the `gl_*` structs.
    pub(super) fn built_in_type(&mut self, name: &str) -> Option<Ty> {
        if let Some((Word::Type(ty), _)) = builtins::classify(name) {
            return Some(ty);
        }
        let symbol = self.program.module.names.intern(name);
        let known = self
            .program
            .types
            .structs
            .iter()
            .find(|(_, other)| other.name == Some(symbol));
        if let Some((id, _)) = known {
            return Some(Ty::Struct(id));
        }
        let fields: Vec<_> = builtins::members(name)
            .map(|row| Field {
                qualifiers: Qualifiers::default(),
                ..self.built_in_field(row, Span::NONE)
            })
            .collect();
        (!fields.is_empty()).then(|| self.program.add_struct(Some(symbol), fields, false))
    }

    /// Declares a name if it is that of a `gl_*` struct.
    pub(super) fn predeclare_type(&mut self, name: Symbol) -> Option<Entity> {
        let text = self.program.name(name);
        let first = builtins::members(text.starts_with("gl_").then_some(text)?).next()?;
        if first.name.starts_with("gl_") || !self.allows(first.gate) {
            return None;
        }
        let text = text.to_owned();
        let entity = Entity::Type(self.built_in_type(&text)?);
        self.scopes.bind_globally(name, entity, Span::NONE);
        Some(entity)
    }

    fn with_row_sizes(&mut self, element: Ty, row: &Variable) -> Ty {
        row.sizes.iter().rfold(element, |element, size| {
            let length = size
                .parse()
                .ok()
                .or(self.options.resource_limits.named(size));
            let length =
                length.map(|length: i32| self.program.module.u32(length.max(1).unsigned_abs()));
            self.program.types.array(element, length)
        })
    }

    pub(super) fn built_in_field(&mut self, row: &'static Variable, span: Span) -> Field {
        let element = self.built_in_type(row.ty).unwrap_or(Ty::Error);
        let mut ty = self.with_row_sizes(element, row);
        if row.flags.contains(&Flag::PerView) {
            ty = self.layouts().fit_views(ty, false, span);
        }
        let qualifiers = Qualifiers {
            storage: Storage::None,
            ..Qualifiers::of_built_in(row)
        };
        Field::new(
            self.program.module.names.intern(row.name),
            ty,
            qualifiers,
            span,
        )
    }

    fn built_in_variable(&mut self, name: Symbol, row: &'static Variable, span: Span) -> VarId {
        let mut ty = self.built_in_field(row, span).ty;
        if row.built_in == Some(BuiltIn::SampleMask) && self.is_es() {
            let words = self
                .options
                .resource_limits
                .count(Limit::MaxSamples)
                .div_ceil(32)
                .max(1);
            let length = Some(self.program.module.u32(words));
            ty = self.program.types.array(Ty::INT, length);
        }
        let mut var = Var::new(
            Some(name),
            ty,
            Qualifiers::of_built_in(row),
            Role::BuiltIn,
            span,
        );
        // SPIR-V has these two kinds in another type only.
        let source_ty = match ty.shape() {
            Some(shape) if shape.scalar == Scalar::U64 => Ty::vector(Scalar::U32, 4),
            Some(Shape {
                scalar,
                rows: 4,
                columns: 3,
            }) => Ty::Numeric(Shape {
                scalar,
                rows: 3,
                columns: 4,
            }),
            _ => ty,
        };
        let is_same = |id: &VarId| {
            self.program.vars[*id]
                .qualifiers
                .built_in
                .is_some_and(|other| {
                    std::ptr::eq(other, row)
                        || (row.built_in.is_some()
                            && (other.built_in, other.storage) == (row.built_in, row.storage))
                })
        };
        let source = self
            .program
            .globals
            .iter()
            .copied()
            .find(is_same)
            .unwrap_or_else(|| {
                let id = self.program.vars.push(Var {
                    ty: source_ty,
                    ..var.clone()
                });
                self.program.globals.push(id);
                self.layouts().fit_arrayed(id, span);
                id
            });
        if row.built_in == Some(BuiltIn::WorkgroupSize) {
            if self
                .program
                .workgroup
                .iter()
                .all(|axis| axis.size.is_none() && axis.spec_id.is_none())
            {
                self.error(
                    Code::Unavailable,
                    span,
                    "`gl_WorkGroupSize` is used before the workgroup's size is declared",
                );
                return self.program.vars.push(Var {
                    ty: Ty::Error,
                    ..var
                });
            }
            let size = self.program.workgroup_size();
            let ty = self.program.plain(ty);
            self.program.vars[source].constant = Some(self.program.module.composite(ty, &size));
        }
        if source_ty == ty {
            return source;
        }
        self.program.vars[source].used = true;
        let value = self.add(ExprKind::Var(source), source_ty, span);
        let (function, value) = if ty == Ty::scalar(Scalar::U64) {
            let low = ExprKind::Swizzle(value, Swizzle::new([0, 1]));
            (
                "packUint2x32",
                self.add(low, Ty::vector(Scalar::U32, 2), span),
            )
        } else {
            ("transpose", value)
        };
        let kind = ExprKind::Builtin(
            builtins::overloads(function)[0],
            self.program.add_list(&[value]),
        );
        var.initializer = Some(self.add(kind, ty, span));
        self.program.vars.push(var)
    }

    fn built_in_block(&mut self, block: &'static Variable, span: Span) {
        let id = self.instance_of(block).unwrap_or_else(|| {
            let fields = self
                .block_members(block)
                .map(|row| self.built_in_field(row, span))
                .collect();
            self.add_built_in_block(block, Qualifiers::of_built_in(block), fields, None, span)
        });
        self.bind_block(id, span);
    }

    pub(super) fn add_built_in_block(
        &mut self,
        block: &Variable,
        qualifiers: Qualifiers,
        fields: Vec<Field>,
        length: Option<glisten_ir::ConstId>,
        span: Span,
    ) -> VarId {
        let names = &mut self.program.module.names;
        let block_name = names.intern(block.ty);
        let name = (block.name != "_").then(|| names.intern(block.name));
        let ty = self.program.add_struct(Some(block_name), fields, true);
        let ty = if name.is_some() {
            self.program.types.array(ty, length)
        } else {
            ty
        };
        let id = self
            .program
            .vars
            .push(Var::new(name, ty, qualifiers, Role::BuiltIn, span));
        self.program.globals.push(id);
        self.layouts().fit_arrayed(id, span);
        id
    }

    pub(super) fn bind_block(&mut self, id: VarId, span: Span) {
        self.built_in_blocks.push(id);
        let var = &self.program.vars[id];
        match (var.name, self.program.types.as_struct(var.ty)) {
            (Some(name), _) => self.scopes.bind_globally(name, Entity::Var(id), span),
            (None, definition) => {
                for (index, field) in
                    (0..).zip(definition.map_or(&[][..], |definition| &definition.fields))
                {
                    self.scopes
                        .bind_globally(field.name, Entity::Field(id, index), span)
                }
            }
        }
    }
}
