//! Lists what each body uses, as the first walk visits it.

use super::*;

const ALONG_A_RAY: &str = "raytracing+anyhit_closesthit_intersection_miss";

const AT_A_HIT: &str = "raytracing+anyhit_closesthit_intersection";

/// What the intrinsics and methods need, by the start of their names. The first entry that fits decides.
static BUILT_INS: &[(&str, &str)] = &[
    ("discard", "fragment"),
    ("clip", "fragment"),
    ("IsHelperLane", "fragment"),
    ("EvaluateAttribute", "fragment"),
    ("GetAttributeAtVertex", "fragment"),
    ("__getAddress", "spirv|metal|cpp|cuda|llvm"),
    ("getRealtimeClock", "shaderclock"),
    ("ReorderThread", "ser+raygen"),
    ("WaveMultiPrefixCountBits", "_sm_6_5|spirv|cuda"),
    ("WaveMulti", "subgroup_partitioned|metal|wgsl|cuda"),
    ("WaveMatch", "subgroup_partitioned|cuda"),
    ("Wave", "subgroup_basic|cuda"),
    ("Quad", "subgroup_quad"),
    ("TraceRayInline", "rayquery"),
    ("TraceRay", "raytracing+raygen_closesthit_miss"),
    ("CallShader", "raytracing+raygen_closesthit_miss_callable"),
    ("ReportHit", "raytracing+intersection"),
    ("IgnoreHit", "raytracing+anyhit"),
    ("AcceptHitAndEndSearch", "raytracing+anyhit"),
    ("DispatchRays", "raytracing+raytracingstages"),
    ("RayT", ALONG_A_RAY),
    ("RayFlags", ALONG_A_RAY),
    ("WorldRay", ALONG_A_RAY),
    ("ObjectRay", AT_A_HIT),
    ("ObjectToWorld", AT_A_HIT),
    ("WorldToObject", AT_A_HIT),
    ("InstanceI", AT_A_HIT),
    ("GeometryIndex", AT_A_HIT),
    ("HitKind", "raytracing+anyhit_closesthit"),
    ("DispatchMesh", "meshshading+amplification"),
    ("SetMeshOutputCounts", "meshshading+mesh"),
];

impl<'a> Checker<'a> {
    pub(in crate::check::slang) fn begin_uses(&mut self) {
        self.slang.capabilities.open = Some(Vec::new());
    }

    pub(in crate::check::slang) fn end_uses(&mut self, item: &'a Item) {
        let capabilities = &mut self.slang.capabilities;
        capabilities
            .uses
            .entry(item)
            .or_default()
            .extend(capabilities.open.take().unwrap_or_default());
        capabilities.visited.push(item);
    }

    pub(super) fn note(&mut self, what: Used<'a>, span: Span) {
        if !self.messages.is_muted
            && let Some(uses) = &mut self.slang.capabilities.open
        {
            uses.push(Use { what, span });
        }
    }

    /// Notes what a value of a type needs. As in slangc, a generic struct counts only in an entry point's signature.
    pub(in crate::check::slang) fn note_type(&mut self, ty: Ty, is_of_entry: bool, span: Span) {
        if self.slang.capabilities.open.is_none() {
            return;
        }
        for part in self.constituents(ty, true) {
            if let Some(instance) = self.types.as_object(part)
                && matches!(instance.class.kind, ObjectKind::Texture(texture) if texture.dim == glisten_grammar::Dim::Buffer)
            {
                self.note(
                    Used::BuiltIn(instance.class.name, "spirv|glsl|hlsl|metal|cpp|cuda"),
                    span,
                );
            }
            if let Some(item) = self.decl_of(part).map(|decl| self.slang.decls[decl].item)
                && (is_of_entry || item.generics.parameters.is_empty())
            {
                self.note(Used::Item(item), span);
            }
        }
    }

    pub(in crate::check::slang) fn note_signature(&mut self, function: FunctionId) {
        if self.names.get("require").is_none() {
            return;
        }
        let signature = &self.functions.all[function];
        let name = signature.syntax.path.last.name;
        let parameters = signature.parameters.iter().map(|parameter| parameter.ty);
        let types: Vec<Ty> = parameters
            .chain(signature.owner)
            .chain([signature.result])
            .collect();
        let mut requests = self.options.slang.iter().flat_map(|slang| &slang.entries);
        let is_entry = requests.any(|request| request.name == self.text(name.symbol))
            || self
                .attribute(&signature.syntax.attributes, "shader")
                .is_some();
        for ty in types {
            self.note_type(ty, is_entry, name.span);
        }
    }

    /// `__requireCapability(...)`, which binds only where the code is left after constant conditions.
    pub(in crate::check::slang) fn require_late(
        &mut self,
        arguments: &[ExprId],
        span: Span,
    ) -> Checked<Term> {
        for &argument in arguments {
            let needs = self.needs_of(argument)?;
            if !self.slang.is_checking && !self.frame.is_dead && self.b.is_reachable() {
                self.slang.capabilities.late.push(needs);
            }
        }
        Ok(Term::void(span))
    }

    pub(in crate::check::slang) fn note_use(&mut self, item: &'a Item, span: Span) {
        if matches!(item.kind, ItemKind::Struct(_)) && !item.generics.parameters.is_empty() {
            return;
        }
        if !item.attributes.is_empty()
            || matches!(
                item.kind,
                ItemKind::Function(..) | ItemKind::Property(..) | ItemKind::Struct(_)
            )
        {
            self.note(Used::Item(item), span);
        }
    }

    /// Without slangc's flags, a declared requirement is left for the profile to meet.
    pub(in crate::check::slang) fn note_call(&mut self, function: FunctionId, span: Span) {
        let Decl { item, module, .. } = self.slang.decls[self.callable(function).decl];
        self.note(Used::Item(item), span);
        if module.is_none() {
            self.note_built_in(self.text(item.name.symbol), span);
        }
        let has_target = self
            .options
            .slang
            .as_ref()
            .is_some_and(|options| options.target.is_some() || options.ignores_capabilities);
        if !has_target
            && let Some(needs) = self.slang.capabilities.declared(item)
            && let Some(stage) = self.stage()
        {
            let promise = Label {
                requirement: needs.requirement(stage),
                span: item.name.span,
            };
            self.b.remark(Remark::Calls {
                subject: format!("`{}`", self.text(item.name.symbol)),
                promise,
            });
        }
    }

    pub fn note_built_in(&mut self, name: &'a str, span: Span) {
        if let Some(entry) = BUILT_INS.iter().find(|entry| name.starts_with(entry.0)) {
            self.note(Used::BuiltIn(name, entry.1), span);
        }
    }

    pub(in crate::check::slang) fn note_inheritance(&mut self, ty: Ty) {
        let item_of = |ty| self.decl_of(ty).map(|decl| self.slang.decls[decl].item);
        let Some(heir) = item_of(ty) else {
            return;
        };
        let interfaces = self
            .nominal(ty)
            .into_iter()
            .flat_map(|nominal| &nominal.interfaces)
            .map(|&(id, span)| (Ty::Struct(id), span));
        let found: Vec<_> = interfaces
            .chain(self.base_struct(ty).map(|base| (base, heir.name.span)))
            .filter_map(|(base, span)| Some((heir, item_of(base)?, span)))
            .collect();
        self.slang.capabilities.heirs.extend(found);
    }

    pub(in crate::check::slang) fn note_witness(
        &mut self,
        requirement: &'a Item,
        witness: &'a Item,
    ) {
        self.slang
            .capabilities
            .heirs
            .push((witness, requirement, witness.name.span));
    }
}
