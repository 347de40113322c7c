//! `GL_EXT_vulkan_glsl_relaxed`: OpenGL's loose uniforms and atomic counters, gathered into blocks.

use glisten_base::{Code, Span, Symbol};

use super::Checker;
use super::scope::Entity;
use crate::Backing;
use crate::tree::*;

impl Checker<'_> {
    /// Makes a uniform a member of its block, if the relaxed rules are on and it needs one.
    pub(super) fn gather_uniform(&mut self, name: Symbol, var: &Var) -> Option<VarId> {
        let relaxed = self.options.relaxed_vulkan.as_ref()?;
        if var.qualifiers.storage != Storage::Uniform {
            return None;
        }
        let types = &self.program.types;
        let span = var.span;
        let is_counter = types.without_arrays(var.ty) == Ty::Opaque(Opaque::AtomicCounter);
        let has_value = matches!(types.without_arrays(var.ty), Ty::Numeric(_) | Ty::Struct(_));
        if !self.program.dialect.is_vulkan() || !(is_counter || has_value) {
            return None;
        }
        if var.initializer.is_some() {
            self.warn(
                Code::Declaration,
                span,
                "a uniform's initializer is ignored for Vulkan",
            );
        }
        let item = |id, value| LayoutItem { id, value, span };
        let mut member = Qualifiers {
            precision: var.qualifiers.precision,
            ..Qualifiers::default()
        };
        let (block_name, storage, layout) = if is_counter {
            let binding = var.qualifiers.layout(Layout::Binding);
            let named = relaxed.counter_block.as_ref();
            let stem = named.map_or("gl_AtomicCounterBlock", |(stem, _)| stem);
            let given = match binding {
                Some(binding) if !self.options.numbering.auto_bindings => {
                    Some(item(Layout::Binding, binding))
                }
                _ => None,
            };
            member.set(Flag::Volatile);
            (
                format!("{stem}_{}", binding.unwrap_or(0)),
                Storage::Buffer,
                named
                    .map(|&(_, set)| item(Layout::Set, set))
                    .into_iter()
                    .chain(given)
                    .collect(),
            )
        } else {
            match &relaxed.uniform_block {
                Some((name, set, binding)) => (
                    name.clone(),
                    Storage::Uniform,
                    vec![item(Layout::Set, *set), item(Layout::Binding, *binding)],
                ),
                None => (
                    "gl_DefaultUniformBlock".into(),
                    Storage::Uniform,
                    Vec::new(),
                ),
            }
        };
        let block_name = self.program.module.names.intern(&block_name);
        let block = self.gathering_block(
            block_name,
            Qualifiers {
                layout,
                ..Qualifiers::of(storage)
            },
            span,
        );
        let (ty, split) = self.split(var);
        let index = self.program.add_field(
            self.program.vars[block].ty,
            Field::new(name, ty, member, span),
        )?;
        self.splits
            .roots
            .extend(split.map(|split| ((block, Some(index)), split)));
        self.declare(name, Entity::Field(block, index), span);
        Some(block)
    }

    fn gathering_block(&mut self, name: Symbol, mut qualifiers: Qualifiers, span: Span) -> VarId {
        let is_it = |id: &VarId| {
            self.program
                .types
                .as_struct(self.program.vars[*id].ty)
                .is_some_and(|block| block.name == Some(name))
        };
        self.program
            .gathered
            .iter()
            .copied()
            .find(is_it)
            .unwrap_or_else(|| {
                self.change_backing(name, &mut qualifiers, span);
                let ty = self.program.add_struct(Some(name), Vec::new(), true);
                let id =
                    self.layouts()
                        .add_global(Var::new(None, ty, qualifiers, Role::Global, span));
                self.program.gathered.push(id);
                id
            })
    }

    /// Moves a block to the storage that the options name for it.
    pub(super) fn change_backing(&self, name: Symbol, qualifiers: &mut Qualifiers, span: Span) {
        let mut backings = self
            .options
            .relaxed_vulkan
            .iter()
            .flat_map(|relaxed| &relaxed.backings);
        let Some(&(_, backing)) = backings.find(|(other, _)| other == self.name(name)) else {
            return;
        };
        qualifiers.storage = if backing == Backing::Buffer {
            Storage::Buffer
        } else {
            Storage::Uniform
        };
        qualifiers.layout.retain(|item| match item.id {
            Layout::Set | Layout::Binding => backing != Backing::PushConstant,
            Layout::Std430 => backing != Backing::Uniform,
            id => id != Layout::PushConstant,
        });
        qualifiers
            .layout
            .extend((backing == Backing::PushConstant).then_some(LayoutItem {
                id: Layout::PushConstant,
                value: 0,
                span,
            }));
    }
}
