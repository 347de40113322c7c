//! Values whose type is an interface.
//!
//! Where the type behind such a value is known, it is only *boxed*: it stays what it is, and a function that receives
//! it is made again for that type. Otherwise it is *wrapped*: a tag and as many words as the largest of its *variants*
//! needs, laid out as slangc lays it out. The whole program is made again if a variant outgrows the words.

use super::nominal::Kind;
use super::*;

/// How many words the values of each interface have, by its name.
pub(crate) type Capacities = HashMap<String, u32>;

#[derive(Default)]
pub(crate) struct Existentials {
    pub capacities: Capacities,
    /// Where a value did not fit, so that the code is wrong and must be made again with the new capacities.
    pub outgrown: Option<Span>,
    /// Each type that an interface's values may have, with its tag.
    pub(super) variants: HashMap<Ty, Vec<(Ty, u32)>>,
    /// The bytes that `[anyValueSize]` allows.
    fixed: HashMap<Ty, u32>,
    /// The calls that switch on the tag of an interface's value.
    pub(super) dispatched: Vec<(Ty, Span)>,
    /// The interfaces that `-conformance` names.
    closed: HashSet<Ty>,
    /// Each function that switches on a tag, with the interface and the number of variants that it knows.
    pub(super) switches: Vec<(FunctionId, Ty, usize)>,
}

/// The fields before the words. The tag is the first component of the second.
const HEADER: usize = 2;

impl<'a> Checker<'a> {
    pub(super) fn add_existential_fields(&mut self, id: StructId, bytes: Option<u32>) {
        let ty = Ty::Struct(id);
        self.slang
            .existentials
            .fixed
            .extend(bytes.map(|bytes| (ty, bytes)));
        let words = bytes.map(|bytes| bytes.div_ceil(4).min(1 << 13)).or(self
            .slang
            .existentials
            .capacities
            .get(&self.spell(ty))
            .copied());
        for _ in 0..HEADER {
            self.add_member(id, Member::plain(None, Base::Uint.vector(2).ty()));
        }
        for _ in 0..words.unwrap_or(0) {
            self.add_member(id, Member::plain(None, Ty::UINT));
        }
    }

    /// The tag of a type, which becomes a variant if it is none yet.
    fn variant(&mut self, interface: Ty, ty: Ty, stated: Option<u32>, span: Span) -> Checked<u32> {
        let variants = self
            .slang
            .existentials
            .variants
            .entry(interface)
            .or_default();
        if let Some(&(_, tag)) = variants.iter().find(|variant| variant.0 == ty) {
            return Ok(tag);
        }
        let mut taken: Vec<u32> = variants.iter().map(|variant| variant.1).collect();
        taken.sort_unstable();
        if stated.is_some_and(|tag| taken.contains(&tag)) {
            return self.fail(
                Code::Link,
                span,
                "two types of one interface have this number",
            );
        }
        let first_gap = (0..)
            .zip(&taken)
            .take_while(|&(tag, &own)| tag == own)
            .count();
        let tag = stated.unwrap_or(first_gap as u32);
        variants.push((ty, tag));
        if self.types.holds(ty, &|leaf| self.is_ray_query(leaf)) {
            return self.refuse(
                span,
                "a `RayQuery` cannot be in a value of an interface's type",
            );
        }
        let Ty::Struct(id) = interface else {
            unreachable!("an interface is a struct")
        };
        let bytes = self.byte_count_of(ty, span)?;
        let needed = bytes.div_ceil(4);
        let room = (self.types.structs[id].fields.len() - HEADER) as u32;
        let place = self
            .decl_of(ty)
            .map_or(span, |decl| self.slang.decls[decl].item.name.span);
        if let Some(&allowed) = self.slang.existentials.fixed.get(&interface)
            && bytes > allowed
        {
            return self.fail(
                Code::TooLarge,
                place,
                format!(
                    "`{}` takes {} bytes, but `{}` allows {}",
                    self.spell(ty),
                    bytes,
                    self.spell(interface),
                    allowed
                ),
            );
        } else if needed > room {
            let key = self.spell(interface);
            let capacity = self.slang.existentials.capacities.entry(key).or_default();
            *capacity = needed.max(*capacity);
            self.slang.existentials.outgrown = Some(place);
        }
        Ok(tag)
    }

    pub fn state_conformance(
        &mut self,
        ty: Ty,
        interface: Ty,
        tag: Option<u32>,
        span: Span,
    ) -> Checked<()> {
        if !self.is_kind(interface, Kind::Interface) || !self.is_subtype(ty, interface) {
            return self.fail(
                Code::Link,
                span,
                format!(
                    "`{}` does not conform to `{}`",
                    self.spell(ty),
                    self.spell(interface)
                ),
            );
        }
        self.slang.existentials.closed.insert(interface);
        self.require_plain_data(ty, interface)?;
        self.variant(interface, ty, tag, span).map(drop)
    }

    /// A value that comes from memory may be of any type that `-conformance` names, or else of any exported one that conforms.
    pub fn admit_all_variants(&mut self, ty: Ty, span: Span) -> Checked<()> {
        let Ty::Struct(id) = self.types.without_arrays(ty) else {
            return Ok(());
        };
        let interface = Ty::Struct(id);
        if !self.is_kind(interface, Kind::Interface) {
            for member in self.types.structs[id].members.clone() {
                self.admit_all_variants(member.ty, span)?;
            }
            return Ok(());
        }
        if self.slang.existentials.closed.contains(&interface) {
            return Ok(());
        }

        let exports: Vec<DeclId> = self
            .slang
            .decls
            .ids()
            .filter(|&decl| {
                let item = self.slang.decls[decl].item;
                matches!(item.kind, ItemKind::Struct(_))
                    && item.modifiers.has(Modifier::Export)
                    && item.generics.parameters.is_empty()
            })
            .collect();
        let mut types = Vec::new();
        for decl in exports {
            if let Meaning::Type(ty) = self.meaning(decl, &[], span)?
                && self.is_subtype(ty, interface)
            {
                types.push(ty);
            }
        }
        for ty in types {
            self.require_plain_data(ty, interface)?;
            self.variant(interface, ty, None, span)?;
        }
        Ok(())
    }

    pub(super) fn has_variants(&self, interface: Ty) -> bool {
        self.slang.existentials.variants.contains_key(&interface)
    }

    /// A value as one of an interface that it conforms to.
    pub(super) fn boxed(&mut self, term: &Term, interface: Ty) -> Checked<Term> {
        let inner = term.unboxed();
        if !self.is_kind(inner.ty, Kind::Interface) {
            return Ok(Term::indirect(
                interface,
                Indirect::Boxed(inner.clone()),
                false,
                term.span,
            ));
        }
        self.call_dynamic("__convert", interface, term)
    }

    /// Calls one of the library's generics, which is then made for each variant of the value.
    fn call_dynamic(&mut self, name: &str, ty: Ty, value: &Term) -> Checked<Term> {
        let decl = self
            .library(name)
            .expect("the part of the library has been read");
        let Meaning::Function(function) = self.meaning(
            decl,
            &[ty, value.ty].map(TemplateArgument::Type),
            value.span,
        )?
        else {
            unreachable!("`{name}` is a function")
        };
        self.invoke(function, None, std::slice::from_ref(value), value.span)
    }

    pub(super) fn wrap(&mut self, inner: &Term, interface: Ty) -> Checked<Term> {
        if self.slang.is_checking {
            return Ok(self.unknown(interface, inner.span));
        }
        let tag = self.variant(interface, inner.ty, None, inner.span)?;
        let tag = self.uint(tag);
        self.tagged(interface, tag, inner)
    }

    /// A value of an interface, with the bytes of some other value.
    pub fn tagged(&mut self, interface: Ty, tag: Value, data: &Term) -> Checked<Term> {
        let lowered = self.lower(interface);
        let value = self.load(data)?;
        let zero = self.uint(0);
        let words = self.split_into_words(value);
        let mut scalars = [zero, zero, tag, zero]
            .into_iter()
            .chain(words)
            .chain(std::iter::repeat(zero));
        Ok(Term::value(
            interface,
            self.assemble(lowered, &mut scalars),
            data.span,
        ))
    }

    pub(super) fn tag(&mut self, term: &Term) -> Checked<Value> {
        let witness = self.field(term, 1)?;
        let witness = self.load(&witness)?;
        Ok(self.extract(witness, 0))
    }

    /// What a value holds, if it is of a type. Otherwise the result means nothing.
    pub(super) fn unwrap(&mut self, term: &Term, ty: Ty) -> Checked<Term> {
        if term.unboxed().ty == ty {
            return Ok(term.unboxed().clone());
        }
        let value = self.load(term)?;
        let words = self.parts(value);
        let lowered = self.lower(ty);
        Ok(Term::value(
            ty,
            self.join_words(lowered, &words[HEADER..]),
            term.span,
        ))
    }

    /// `subject is Type`, of a value or a type.
    pub(super) fn test_type(&mut self, subject: &Term, ty: Ty, span: Span) -> Checked<Term> {
        let own = if subject.as_named().is_some() {
            self.type_of_term(subject)?
        } else if self.slang.is_checking {
            subject.ty
        } else {
            subject.unboxed().ty
        };
        self.check_type_test(own, ty, false, span)?;
        if self.slang.is_checking
            && (self.is_abstract(own) || self.is_abstract(ty) || subject.as_named().is_none())
        {
            return Ok(self.unknown(Ty::BOOL, span));
        }
        let is_certain = self.is_subtype(own, ty);
        if is_certain || subject.as_named().is_some() || !self.is_kind(own, Kind::Interface) {
            return Ok(self.truth_term(is_certain, span));
        }
        if self.is_kind(ty, Kind::Interface) {
            return self.call_dynamic("__is", ty, subject);
        }
        if !self.is_subtype(ty, own) {
            return Ok(self.truth_term(false, span));
        }
        let wanted = self.variant(own, ty, None, span)?;
        let tag = self.tag(subject)?;
        Ok(Term::value(
            Ty::BOOL,
            self.compare_with(Op::IEqual, tag, wanted.into()),
            span,
        ))
    }

    /// `subject as Type`
    pub(super) fn downcast(&mut self, subject: &Term, ty: Ty, span: Span) -> Checked<Term> {
        let optional = self.library_type("Optional", &[TemplateArgument::Type(ty)], span)?;
        if subject.as_named().is_some() {
            return self.not_a_value(subject);
        }
        self.check_type_test(subject.ty, ty, true, span)?;
        if self.slang.is_checking {
            return Ok(self.unknown(optional, span));
        }
        let subject = &self.snapshot(subject)?;
        let inner = subject.unboxed();
        let is_dynamic = self.is_kind(inner.ty, Kind::Interface);
        let value = if self.is_subtype(inner.ty, ty) {
            self.coerce(inner, ty, Cast::Implicit)?
        } else if is_dynamic && self.is_kind(ty, Kind::Interface) {
            return self.call_dynamic("__as", ty, subject);
        } else if is_dynamic {
            self.unwrap(subject, ty)?
        } else {
            self.zero_term(ty, span)?
        };
        let test = self.test_type(subject, ty, span)?;
        self.struct_of(optional, vec![test, value], span)
    }
}
