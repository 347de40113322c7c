//! Shader parameters, laid out and bound as slangc does.
//!
//! A parameter may mix data with resources at any depth. Its data becomes a struct in a block, and each resource a
//! variable of its own, with the dimensions of all the arrays around it. A tree of nodes says where each part went. The
//! variables of one parameter take bindings in a row, and those of a `ParameterBlock` a set of their own.

use glisten_grammar::StorageClass;
use glisten_ir::GlobalId;

use super::super::declaration::Declared;
use super::nominal::Kind;
use super::*;
use crate::bindings::Request;
use crate::layout::Rules;
use crate::predeclared::ObjectKind;
use crate::syntax::{Annotations, Attribute, Major};

id_type! { pub struct NodeId; }

#[derive(Default)]
pub(super) struct Parameters {
    pub nodes: Arena<NodeId, Node>,
    data_types: HashMap<StructId, Option<Ty>>,
    constant_ids: Vec<u32>,
}

#[derive(Clone)]
pub(super) enum Node {
    /// All of it is in the block around it.
    Data,
    Resource(GlobalId),
    /// Its data is in a block of its own, as the whole or as one member.
    Block(Option<GlobalId>, Option<u32>, NodeId),
    /// For each member, its index among those with data.
    Struct(Rc<[(NodeId, Option<u32>)]>),
    Array(NodeId),
}

/// A parameter that is being placed.
struct Placing<'a> {
    attributes: &'a [Attribute],
    span: Span,
    /// Of a block that is just a matrix.
    major: Major,
    /// The lengths of the arrays around the current part.
    lengths: Vec<Option<u32>>,
    /// Each variable so far, with the class of its register.
    variables: Vec<(GlobalId, char)>,
}

/// The data of several parameters, which share a block.
pub(super) struct Loose<'a> {
    members: Vec<Member<'a>>,
    nodes: Vec<NodeId>,
}

impl Loose<'_> {
    pub fn new() -> Self {
        Loose {
            members: Vec::new(),
            nodes: Vec::new(),
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn is_specialization_constant(&self, attributes: &'a [Attribute]) -> bool {
        ["vk::constant_id", "vk::specialization_constant"]
            .iter()
            .any(|name| self.attribute(attributes, name).is_some())
    }

    fn is_parameter(&self, item: &'a Item) -> bool {
        let ItemKind::Variable(variables) = &item.kind else {
            return false;
        };
        let is_constant = item.modifiers.has(Modifier::Const)
            && !item.modifiers.has(Modifier::Uniform)
            && variables.declarators[0].initializer.is_some();
        !is_constant
            && !item.modifiers.has(Modifier::Static)
            && !item.modifiers.has(Modifier::GroupShared)
            && !self.is_specialization_constant(&item.attributes)
    }

    /// The loose data of all modules is in one block, which takes the first binding that is left.
    pub(super) fn declare_parameters(&mut self) {
        let mut loose = Loose::new();
        for decl in self.slang.unchecked.clone() {
            let Decl { item, context, .. } = self.slang.decls[decl];
            if let Ok(Some(id)) = self.aside(context, |this| {
                this.attribute_number(&item.attributes, "vk::constant_id")
            }) {
                self.slang.parameters.constant_ids.push(id);
                // slangc counts such an id as a binding in the first set.
                self.resources.reserved_set = Some(0);
            }
        }
        let mut decls = self.slang.unchecked.clone();
        decls.retain(|&decl| self.is_parameter(self.slang.decls[decl].item));
        for decl in decls {
            let Decl { item, context, .. } = self.slang.decls[decl];
            let ItemKind::Variable(variables) = &item.kind else {
                continue;
            };
            self.slang
                .meanings
                .insert((decl, Vec::new()), Progress::Working);
            let placed = self.aside(context, |this| {
                this.place_global(item, variables, &mut loose)
            });
            self.slang.meanings.insert(
                (decl, Vec::new()),
                placed.map_or(Progress::Failed, Progress::Done),
            );
        }
        if let Ok(Some(global)) = self.close_loose(loose, "globalParams", StorageClass::Uniform) {
            self.request_globals_binding(global, Span::NONE);
            self.resources.requests.rotate_right(1);
        }
    }

    fn place_global(
        &mut self,
        item: &'a Item,
        variables: &'a syntax::Variables,
        loose: &mut Loose<'a>,
    ) -> Checked<Meaning> {
        if item.modifiers.has(Modifier::In) || item.modifiers.has(Modifier::Out) {
            let message =
                "an input or output cannot be a global; make it a parameter of the entry point";
            return self.refuse(item.name.span, message);
        }
        let declared = self.declared_variable(variables)?;
        let member = Member {
            major: declared.major,
            modifiers: declared.modifiers,
            attributes: declared.attributes,
            ..Member::plain(Some(declared.name), declared.ty)
        };
        let node = self.place_parameter(member, &declared.declarator.annotations, loose)?;
        Ok(Meaning::Bound(
            node,
            self.types.without_buffers(declared.ty),
        ))
    }

    pub(super) fn declare_slang_constant(&mut self, declared: &Declared<'a>) -> Checked<()> {
        let Declared {
            name,
            ty,
            attributes,
            declarator,
            ..
        } = *declared;
        let taken = &mut self.slang.parameters.constant_ids;
        let free = (0..)
            .find(|id| !taken.contains(id))
            .expect("there are few constants");
        let id = self
            .attribute_number(attributes, "vk::constant_id")?
            .unwrap_or(free);
        self.slang.parameters.constant_ids.push(id);
        let value = match declarator.initializer {
            Some(initializer) => self.initial_value(ty, initializer)?,
            None => self.zero_term(ty, name.span)?,
        };
        let Some(default) = value.as_const().and_then(|id| self.b.module.as_number(id)) else {
            return self.fail(
                Code::NotConstant,
                name.span,
                "a specialization constant must be a scalar with a plain constant as its default",
            );
        };
        let constant = self.add_specialization_constant(Some(id), default, name);
        self.declare_variable(name, Term::value(ty, constant.into(), name.span))
            .map(drop)
    }

    /// Whether a type has a part that takes a descriptor.
    pub(super) fn holds_descriptor(&self, ty: Ty) -> bool {
        match self.types.without_arrays(ty) {
            Ty::Struct(id) => (0..self.types.structs[id].members.len())
                .any(|index| self.holds_descriptor(self.member_as_declared(id, index))),
            leaf => self
                .types
                .object_kind(leaf)
                .is_some_and(|kind| kind.is_resource() || kind.is_block()),
        }
    }

    fn member_as_declared(&self, id: StructId, index: usize) -> Ty {
        self.slang
            .nominals
            .buffer_members
            .get(&(id, index))
            .copied()
            .unwrap_or(self.types.structs[id].members[index].ty)
    }

    /// What is left of a type without its descriptors.
    fn data_type(&mut self, ty: Ty) -> Option<Ty> {
        match ty {
            _ if !self.holds_descriptor(ty) => Some(ty),
            Ty::Array(id) => {
                let Array { element, length } = self.types.arrays[id];
                self.data_type(element)
                    .map(|element| self.types.array(element, length))
            }
            Ty::Struct(id) => {
                if let Some(&known) = self.slang.parameters.data_types.get(&id) {
                    return known;
                }
                let mut members = Vec::new();
                for (index, member) in self.types.structs[id]
                    .members
                    .clone()
                    .into_iter()
                    .enumerate()
                {
                    members.extend(
                        self.data_type(self.member_as_declared(id, index))
                            .map(|ty| Member { ty, ..member }),
                    );
                }
                let data = (!members.is_empty())
                    .then(|| Ty::Struct(self.struct_with(self.types.structs[id].name, members)));
                *self.slang.parameters.data_types.entry(id).or_insert(data)
            }
            _ => None,
        }
    }

    fn struct_with(&mut self, name: Option<Symbol>, members: Vec<Member<'a>>) -> StructId {
        let id = self.new_nominal(Kind::Struct, name, Span::NONE);
        for member in members {
            self.add_member(id, member);
        }
        id
    }

    pub(super) fn place_parameter(
        &mut self,
        parameter: Member<'a>,
        annotations: &Annotations,
        loose: &mut Loose<'a>,
    ) -> Checked<NodeId> {
        let Member {
            attributes,
            name: Some(name),
            ..
        } = parameter
        else {
            return Err(Reported);
        };
        let text = self.text(name.symbol);
        let mut placing = Placing {
            attributes,
            span: name.span,
            major: self
                .types
                .as_object(self.types.without_arrays(parameter.ty))
                .map_or(parameter.major, Instance::major),
            lengths: Vec::new(),
            variables: Vec::new(),
        };
        let unbound = [
            ("vk::push_constant", StorageClass::PushConstant),
            ("vk::shader_record_ext", StorageClass::ShaderRecordBufferKHR),
            ("vk::shader_record_nv", StorageClass::ShaderRecordBufferKHR),
        ];
        let class = unbound
            .iter()
            .find(|entry| self.attribute(attributes, entry.0).is_some())
            .map(|entry| entry.1);
        let first_request = self.resources.requests.len();
        let mut node = match class {
            Some(class) => {
                let rules = Rules::for_texture_buffers(self.options.packing);
                let rules = self
                    .types
                    .as_object(parameter.ty)
                    .map_or(rules, |instance| instance.rules(rules));
                let ty = self.types.without_buffers(parameter.ty);
                self.place_block(ty, class, rules, text, &mut placing)?
            }
            None => self.place(parameter.ty, text, &mut placing)?,
        };
        if class.is_none()
            && let Some(data) = self.data_type(parameter.ty)
        {
            self.require_storable(data, name)?;
            self.require_layout(data, parameter.major, name.span)?;
            node = self.slang.parameters.nodes.push(Node::Block(
                None,
                Some(loose.members.len() as u32),
                node,
            ));
            loose.members.push(Member {
                ty: data,
                ..parameter
            });
            loose.nodes.push(node);
        }
        let mut stated = None;
        if self.types.object_kind(parameter.ty) == Some(ObjectKind::ParameterBlock) {
            stated = self
                .attribute(attributes, "vk::binding")
                .and_then(|attribute| attribute.arguments.get(1))
                .map(|&set| self.evaluate_u32(set))
                .transpose()?
                .or(annotations
                    .registers
                    .first()
                    .and_then(|register| register.space));
        }
        self.line_up_sets(first_request, stated);
        if let Some(&(_, class)) = placing.variables.first() {
            let class = annotations
                .registers
                .first()
                .and_then(|register| register.slot)
                .map_or(class, |slot| slot.0);
            let variables: Vec<GlobalId> = placing
                .variables
                .iter()
                .map(|variable| variable.0)
                .collect();
            let request =
                self.request_binding(variables.clone(), class, attributes, annotations, name.span)?;
            self.offer_counters(
                &variables,
                request,
                parameter.modifiers,
                attributes,
                self.types.without_arrays(parameter.ty),
            )?;
        }
        Ok(node)
    }

    /// The `ParameterBlock`s of one parameter take sets in a row. One that holds nothing but others takes none.
    fn line_up_sets(&mut self, first_request: usize, stated: Option<u32>) {
        let mut blocks = self.resources.requests.split_off(first_request);
        blocks.retain(|(_, variables)| !variables.is_empty());
        let count = blocks.len() as u32;
        for (index, (request, _)) in (0..).zip(&mut blocks) {
            request.set = stated.map(|first| first.saturating_add(index));
            request.sets_after = count - 1 - index;
        }
        self.resources.requests.extend(blocks);
    }

    /// Makes the block of some loose data, if there is any.
    pub(super) fn close_loose(
        &mut self,
        loose: Loose<'a>,
        name: &str,
        class: StorageClass,
    ) -> Checked<Option<GlobalId>> {
        if loose.members.is_empty() {
            return Ok(None);
        }
        let span = loose.members[0].name.map_or(Span::NONE, |name| name.span);
        let symbol = self.b.module.names.intern(name);
        let id = self.struct_with(Some(symbol), loose.members);
        let rules = match (class, self.options.packing) {
            (StorageClass::Uniform, packing) => Rules::for_constants(packing),
            (_, crate::Packing::Direct3d) => Rules::Std430,
            (_, packing) => Rules::for_storage(packing),
        };
        let block = self.block_type(id, rules, class);
        let global = self.add_global(class, block, Some(symbol), span);
        self.b.module.globals[global].kept = self.options.keeps_resources;
        for node in loose.nodes {
            if let Node::Block(block, ..) = &mut self.slang.parameters.nodes[node] {
                *block = Some(global);
            }
        }
        Ok(Some(global))
    }

    fn place(&mut self, ty: Ty, name: &str, placing: &mut Placing<'a>) -> Checked<NodeId> {
        let node = match (ty, self.types.as_object(ty)) {
            _ if !self.holds_descriptor(ty) => Node::Data,
            _ if self
                .types
                .as_resource(self.types.without_arrays(ty))
                .is_some() =>
            {
                let whole = placing
                    .lengths
                    .iter()
                    .rev()
                    .fold(ty, |inner, &length| self.types.array(inner, length));
                let global =
                    self.resource_variable(whole, name, placing.attributes, placing.span)?;
                self.b.module.globals[global].kept = self.options.keeps_resources;
                placing.variables.push((
                    global,
                    self.types
                        .object_kind(self.types.without_arrays(ty))
                        .map_or('t', ObjectKind::register_class),
                ));
                Node::Resource(global)
            }
            (Ty::Array(id), _) => {
                let array = self.types.arrays[id];
                placing.lengths.push(array.length);
                let element = self.place(array.element, name, placing);
                placing.lengths.pop();
                Node::Array(element?)
            }
            (Ty::Struct(id), _) => {
                let outer = placing.attributes;
                let mut members = Vec::new();
                let mut with_data = 0..;
                for (index, member) in self.types.structs[id]
                    .members
                    .clone()
                    .into_iter()
                    .enumerate()
                {
                    let declared = self.member_as_declared(id, index);
                    placing.attributes = if member.attributes.is_empty() {
                        outer
                    } else {
                        member.attributes
                    };
                    let own = member.name.map_or("base", |name| self.text(name.symbol));
                    members.push((
                        self.place(declared, &format!("{name}.{own}"), placing)?,
                        self.data_type(declared).and_then(|_| with_data.next()),
                    ));
                }
                placing.attributes = outer;
                Node::Struct(members.into())
            }
            (_, Some(instance)) if instance.class.kind == ObjectKind::ParameterBlock => {
                return self.place_parameter_block(instance.element, name, placing);
            }
            (_, Some(instance)) if instance.class.kind == ObjectKind::TextureBuffer => {
                return self.place_block(
                    instance.element,
                    StorageClass::StorageBuffer,
                    Rules::for_storage(self.options.packing),
                    name,
                    placing,
                );
            }
            (_, Some(instance)) => {
                return self.place_block(
                    instance.element,
                    StorageClass::Uniform,
                    instance.rules(Rules::for_constants(self.options.packing)),
                    name,
                    placing,
                );
            }
            _ => Node::Data,
        };
        Ok(self.slang.parameters.nodes.push(node))
    }

    /// What a `ParameterBlock` holds takes a set of its own.
    fn place_parameter_block(
        &mut self,
        ty: Ty,
        name: &str,
        placing: &mut Placing<'a>,
    ) -> Checked<NodeId> {
        let request = Request {
            binding: Some(0),
            has_own_set: true,
            span: placing.span,
            ..Request::default()
        };
        let index = self.resources.requests.len();
        self.resources.requests.push((request, Vec::new()));
        let outer = std::mem::take(&mut placing.variables);
        let rules = Rules::for_constants(self.options.packing);
        let node = self.place_block(ty, StorageClass::Uniform, rules, name, placing);
        let own = std::mem::replace(&mut placing.variables, outer);
        let (request, variables) = &mut self.resources.requests[index];
        request.count = own.len() as u32;
        variables.extend(own.iter().map(|variable| variable.0));
        node
    }

    fn place_block(
        &mut self,
        ty: Ty,
        class: StorageClass,
        rules: Rules,
        name: &str,
        placing: &mut Placing<'a>,
    ) -> Checked<NodeId> {
        let mut global = None;
        let mut member = None;
        if let Some(data) = self
            .data_type(ty)
            .filter(|&data| self.types.leaf_count(data) > 0)
        {
            self.require_layout(data, Major::Row, placing.span)?;
            let id = match data {
                Ty::Struct(id) => id,
                _ => {
                    member = Some(0);
                    self.struct_with(
                        None,
                        vec![Member {
                            major: placing.major,
                            ..Member::plain(None, data)
                        }],
                    )
                }
            };
            let mut block = self.block_type(id, rules, class);
            if !placing.lengths.is_empty() {
                let count = placing.lengths.iter().try_fold(1u32, |product, &length| {
                    Some(product.saturating_mul(length?))
                });
                block = array_type(self.b.module, block, count, None);
            }
            let symbol = self.b.module.names.intern(name);
            let variable = self.add_global(class, block, Some(symbol), placing.span);
            self.b.module.globals[variable].kept = self.options.keeps_resources;
            if matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer) {
                placing.variables.push((variable, 'b'));
            }
            global = Some(variable);
        }
        let inner = self.place(ty, name, placing)?;
        Ok(self
            .slang
            .parameters
            .nodes
            .push(Node::Block(global, member, inner)))
    }
}
