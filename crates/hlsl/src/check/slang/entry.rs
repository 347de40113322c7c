//! Which functions are entry points, and their uniform parameters.

use glisten_caps::Stage;
use glisten_grammar::StorageClass;

use super::parameters::Loose;
use super::*;
use crate::syntax::{Annotations, TypeKind};

#[derive(Clone, Copy)]
pub(super) struct EntryPoint {
    pub function: FunctionId,
    pub stage: Stage,
}

impl<'a> Checker<'a> {
    pub(super) fn find_entry_points(&mut self) -> Checked<Vec<EntryPoint>> {
        let options = self.options.slang.as_ref().expect("the source is Slang");
        let mut found = Vec::new();
        // What a file lacks is reported at its first declaration.
        let first = self.tree.program.modules[0].items.first();
        let start = first.map_or(Span::NONE, |item| {
            item.attributes
                .first()
                .map_or(item.name, |attribute| attribute.name)
                .span
        });
        for request in &options.entries {
            found.push((
                self.slang_function_named(&request.name, start)?,
                request.stage,
            ));
        }
        if options.entries.is_empty() {
            for decl in self.slang.unchecked.clone() {
                let Decl {
                    item,
                    module,
                    owner,
                    ..
                } = self.slang.decls[decl];
                let is_marked =
                    self.has_attribute(item, "shader") || self.has_attribute(item, "numthreads");
                if module == Some(0)
                    && owner.is_none()
                    && is_marked
                    && item.generics.parameters.is_empty()
                    && let Meaning::Function(function) = self.meaning(decl, &[], item.name.span)?
                {
                    found.push((function, None));
                }
            }
        }
        let mut entries = Vec::new();
        for (function, stage) in found {
            let syntax = self.functions.all[function].syntax;
            let stated = crate::interface::stated_stage(syntax, self.tree, self.names);
            // Without a name, a stage picks among the entry points.
            if options.entries.is_empty()
                && self.options.stage.is_some_and(|only| Some(only) != stated)
            {
                continue;
            }
            let Some(stage) = stage.or(self.options.stage).or(stated) else {
                return self.fail(
                    Code::Attribute,
                    syntax.path.span,
                    "this entry point needs a stage; add `[shader(\"...\")]`",
                );
            };
            entries.push(EntryPoint { function, stage });
        }
        if entries.is_empty()
            && let Some(stage) = self.options.stage
        {
            entries.push(EntryPoint {
                function: self.slang_function_named("main", start)?,
                stage,
            });
        }
        Ok(entries)
    }

    /// The function that a flag or an attribute names, perhaps through namespaces.
    pub fn slang_function_named(&mut self, name: &str, span: Span) -> Checked<FunctionId> {
        let mut scope = self.slang.module_scopes[0];
        for part in name.split([':', '.']).filter(|part| !part.is_empty()) {
            let mut hits = self
                .names
                .get(part)
                .map_or(Vec::new(), |symbol| self.hits_in(scope, symbol));
            hits.sort_by_key(|hit| {
                (
                    hit.distance,
                    !self.has_attribute(self.slang.decls[hit.decl].item, "shader"),
                    !self.has_default(self.slang.decls[hit.decl].item),
                )
            });
            let Some(hit) = hits.first() else {
                break;
            };
            let place = self.slang.decls[hit.decl].item.name.span;
            match self.instance(hit.decl, &[], place)? {
                Meaning::Namespace(inner) => scope = inner,
                Meaning::Function(function) => return Ok(function),
                _ => break,
            }
        }
        self.fail(
            Code::Link,
            span,
            format!("the entry point `{name}` is not defined"),
        )
    }

    pub(super) fn lower_slang_entries(&mut self, entries: &[EntryPoint]) -> Checked<()> {
        let is_renamed = entries.len() == 1
            && self
                .options
                .slang
                .as_ref()
                .is_some_and(|options| options.renames_entry);
        let mut outcome = Ok(());
        for (index, &EntryPoint { function, stage }) in entries.iter().enumerate() {
            // A body may differ from stage to stage.
            if index > 0 && entries[index - 1].stage != stage {
                self.functions.forget_lowered();
            }
            let own = self.text(self.functions.all[function].syntax.path.last.name.symbol);
            let name = match &self.options.entry_name {
                Some(name) if entries.len() == 1 => name.as_str(),
                _ if is_renamed => "main",
                _ => own,
            };
            outcome = outcome.and(self.lower_entry_point(function, name, Some(stage)));
            self.check_late_requirements(&entries[index]);
        }
        self.call_initializers();
        self.report_recursion();
        self.check_dispatched_calls();
        outcome
    }

    /// For each parameter of an entry point that is uniform, where it is. Their data are push constants, or for a ray's
    /// shader its record.
    pub fn entry_uniforms(
        &mut self,
        function: FunctionId,
        stage: Stage,
    ) -> Checked<Vec<Option<NodeId>>> {
        let syntax = self.functions.all[function].syntax;
        let mut loose = Loose::new();
        let mut nodes = Vec::new();
        for parameter in &syntax.parameters {
            let TypeKind::Expr(base) = parameter.ty.kind else {
                unreachable!("Slang's types are expressions")
            };
            let major = self.stated_major(base);
            let base = self.declared_type(base)?;
            let ty = self.with_dimensions(base, &parameter.dimensions, parameter.span())?;
            // Nothing but a system value varies in a compute shader, and a pointer does nowhere.
            let is_invariant = parameter.semantic.is_none()
                && (self.pointee_type(ty).is_some()
                    || (stage == Stage::Compute && !self.has_semantics(ty)));
            let is_uniform = is_invariant
                || parameter.ty.modifiers.has(Modifier::Uniform)
                || self.holds_descriptor(ty)
                || self
                    .attribute(&parameter.attributes, "vk::push_constant")
                    .is_some();
            let member = Member {
                major: self
                    .major_or_default(parameter.ty.modifiers.major().or(major), &parameter.ty),
                modifiers: parameter.ty.modifiers,
                attributes: &parameter.attributes,
                ..Member::plain(parameter.name, ty)
            };
            nodes.push(
                is_uniform
                    .then(|| self.place_parameter(member, &Annotations::default(), &mut loose))
                    .transpose()?,
            );
        }
        self.close_loose(
            loose,
            "entryPointParams",
            if stage >= Stage::Raygen {
                StorageClass::ShaderRecordBufferKHR
            } else {
                StorageClass::PushConstant
            },
        )?;
        Ok(nodes)
    }

    fn has_semantics(&self, ty: Ty) -> bool {
        let Ty::Struct(id) = ty else {
            return false;
        };
        self.types.structs[id]
            .members
            .iter()
            .any(|member| member.semantic.is_some() || self.has_semantics(member.ty))
    }
}
