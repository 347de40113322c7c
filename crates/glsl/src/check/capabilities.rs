//! The syntax of `GL_GLISTEN_capabilities`.

use glisten_base::{Code, Span, template};
use glisten_caps::{Atom, AtomSet, GlslExtension, Requirement};
use glisten_grammar::{Category, OperandKinds};
use glisten_ir::Op;

use super::{Checker, Parsed};
use crate::builtins::{CapabilityWord, Keyword, Word};
use crate::preprocess::{Punct, TokenKind};
use crate::tree::*;

/// What has been read ahead of a function.
#[derive(Default)]
pub(super) struct Marks {
    promises: Vec<(Requirement, Span)>,
    specializations: Vec<(Requirement, Span)>,
    /// Each with its template and the template's place.
    intrinsics: Vec<(Requirement, Span, glisten_base::Symbol, Span)>,
    first: Option<Span>,
}

impl Checker<'_> {
    #[inline]
    pub(super) fn has_capabilities(&self) -> bool {
        self.program
            .dialect
            .extensions
            .contains(GlslExtension::GLISTEN_capabilities)
    }

    fn eat_capability_word(&mut self, word: CapabilityWord) -> bool {
        self.eat_keyword(Keyword::Capability(word))
    }

    /// One atom, stage or alias. An unknown one is reported, and then asks for nothing.
    fn term(&mut self) -> Parsed<(String, Requirement)> {
        let token = self.peek();
        let name = match token.word() {
            Some(word) => self.name(word),
            // The name of an extension is also a macro, which has been replaced by now.
            None if self.sources.text(token.span).starts_with("GL_") => {
                self.sources.text(token.span)
            }
            None => return Err(self.unexpected("a capability")),
        };
        let name = name.to_owned();
        let vocabulary = &self.program.capabilities.vocabulary;
        let meaning = vocabulary.meaning(&name).unwrap_or_else(|| {
            let mut error =
                Code::Capability.error(token.span, format!("there is no capability `{name}`"));
            let known = vocabulary.names();
            if let Some(near) = crate::spelling::nearest(&name, known.iter().map(String::as_str)) {
                error = error.suggest(token.span, near);
            }
            self.diagnostics.push(error);
            Requirement::always()
        });
        self.advance();
        Ok((name, meaning))
    }

    /// Terms that must hold together, between `+` signs or, if `commas`, between either.
    fn conjunction(&mut self, commas: bool) -> Parsed<(Requirement, Span)> {
        let start = self.peek().span;
        let mut terms = vec![self.term()?];
        while self.eat(Punct::Plus) || (commas && self.eat(Punct::Comma)) {
            terms.push(self.term()?);
        }
        let all = Requirement::all(terms.iter().map(|term| term.1.clone()));
        let span = self.since(start);
        if !all.is_never() {
            return Ok((all, span));
        }
        let mut pairs = terms
            .iter()
            .enumerate()
            .flat_map(|(at, a)| terms[at + 1..].iter().map(move |b| [a, b]));
        let rivals = pairs
            .find(|[a, b]| a.1.and(&b.1).is_never())
            .map_or_else(|| terms.iter().collect(), Vec::from);
        let names: Vec<_> = rivals.iter().map(|term| format!("`{}`", term.0)).collect();
        self.error(
            Code::Capability,
            span,
            format!("{} can never hold together", names.join(" and ")),
        );
        Ok((Requirement::always(), span))
    }

    fn parenthesized_conjunction(&mut self) -> Parsed<(Requirement, Span)> {
        self.expect(Punct::LeftParen)?;
        let conjunction = self.conjunction(true)?;
        self.expect(Punct::RightParen).map(|()| conjunction)
    }

    /// The rest of `__capability name : implied, ...;`, if that is here.
    pub(super) fn capability_declaration(&mut self) -> Parsed<bool> {
        if !self.has_capabilities() || !self.eat_capability_word(CapabilityWord::Declaration) {
            return Ok(false);
        }
        let (name, span) = self.identifier()?;
        let implied = if self.eat(Punct::Colon) {
            self.conjunction(true)?.0
        } else {
            Requirement::always()
        };
        let name = self.name(name).to_owned();
        self.program
            .capabilities
            .vocabulary
            .declare(&name, implied)
            .unwrap_or_else(|why| self.error(Code::Capability, span, why));
        self.expect(Punct::Semicolon).map(|()| true)
    }

    /// `require(...)`, if that is here.
    pub(super) fn require_attribute(&mut self) -> Parsed<bool> {
        if self
            .peek()
            .word()
            .is_none_or(|word| self.name(word) != "require")
        {
            return Ok(false);
        }
        let span = self.advance().span;
        self.require(&crate::gates::CAPABILITIES, span, "the attribute `require`");
        let promise = self.parenthesized_conjunction()?;
        self.marks.promises.push(promise);
        self.marks.first.get_or_insert(span);
        Ok(true)
    }

    /// Reads one of the marks that stand outside double brackets, if there is one.
    pub(super) fn mark(&mut self) -> Parsed<bool> {
        let span = self.peek().span;
        if self.peek().is(Punct::LeftBracket)
            && self
                .peek_ahead(1)
                .word()
                .is_some_and(|word| self.name(word) == "require")
        {
            self.advance();
            self.require_attribute()?;
            self.expect(Punct::RightBracket)?;
        } else if self.eat_capability_word(CapabilityWord::Specialized) {
            let label = self.parenthesized_conjunction()?;
            self.marks.specializations.push(label);
        } else if self.eat_capability_word(CapabilityWord::Intrinsic) {
            self.expect(Punct::LeftParen)?;
            let (requirement, label) = self.conjunction(false)?;
            self.expect(Punct::Comma)?;
            let TokenKind::String(text) = self.peek().kind else {
                return Err(self.unexpected("a template in quotes"));
            };
            let place = self.advance().span;
            let text = self.unescaped(text, place);
            self.marks
                .intrinsics
                .push((requirement, label, text, place));
            self.expect(Punct::RightParen)?;
        } else {
            return Ok(false);
        }
        self.marks.first.get_or_insert(span);
        Ok(true)
    }

    /// After a declaration or statement: reports the marks that no function took.
    #[inline]
    pub(super) fn forbid_marks(&mut self) {
        if let Some(span) = self.marks.first {
            self.marks = Marks::default();
            self.error(Code::Capability, span, "this applies only to a function");
        }
    }

    /// Gives the marks to the function just declared. Returns the function that its body, if any, is for:
    /// a specialization is a function of its own.
    pub(super) fn apply_marks(
        &mut self,
        general: FunctionId,
        span: Span,
        has_body: bool,
    ) -> FunctionId {
        let Some(first) = self.marks.first else {
            return general;
        };
        let Marks {
            promises,
            specializations,
            intrinsics,
            ..
        } = std::mem::take(&mut self.marks);
        let is_entry =
            self.name(self.program.functions[general].name) == self.options.entry_function();
        let has_variants = !specializations.is_empty() || !intrinsics.is_empty();
        self.forbid(
            Code::Capability,
            is_entry && has_variants,
            first,
            "the entry point has one definition: use `__target_switch` in it",
        );
        for (requirement, span, text, place) in intrinsics {
            match self.intrinsic_definition(general, &requirement, text) {
                Ok(definition) => self.program.capabilities.variants.push((
                    general,
                    Label {
                        requirement,
                        span,
                        definition,
                    },
                )),
                Err(why) => self.error(Code::Capability, place, why),
            }
        }
        let mut id = general;
        let any = |labels: Vec<(Requirement, Span)>| {
            labels.into_iter().reduce(|a, b| (a.0.or(&b.0), a.1))
        };
        if let Some((requirement, label)) = any(specializations)
            && has_body
        {
            let header = &self.program.functions[general];
            id = self.program.functions.push(Function {
                span,
                body: None,
                calls: Vec::new(),
                uses: Vec::new(),
                ..header.clone()
            });
            self.program.capabilities.variants.push((
                general,
                Label {
                    requirement,
                    span: label,
                    definition: Definition::Body(id),
                },
            ));
        }
        let all = &mut self.program.capabilities.promises;
        let joined = any(all.remove(&id).into_iter().chain(promises).collect());
        all.extend(joined.map(|promise| (id, promise)));
        id
    }

    fn intrinsic_definition(
        &self,
        id: FunctionId,
        label: &Requirement,
        text: glisten_base::Symbol,
    ) -> Result<Definition, String> {
        let function = &self.program.functions[id];
        let spelled = self.name(text);
        let targets = || label.alternatives().iter().map(|way| way.atoms.target());
        let target = targets()
            .next()
            .flatten()
            .filter(|&first| targets().all(|target| target == Some(first)));
        if target.ok_or(
            "a template is written in one language, so its capability must imply one target",
        )? != Atom::spirv
        {
            return template::pieces(spelled, function.params.len())
                .map(|_| Definition::Template(text));
        }
        let op = Op::from_name(spelled).or_else(|| Op::from_name(spelled.strip_prefix("Op")?));
        let info = op
            .and_then(Op::info)
            .ok_or_else(|| format!("SPIR-V has no opcode `{spelled}`"))?;
        let shapes_module = (Op::SourceContinued..=Op::Variable).contains(&info.op)
            || (Op::Decorate..=Op::GroupMemberDecorate).contains(&info.op)
            || (Op::Phi..=Op::Unreachable).contains(&info.op) && info.op != Op::Kill
            || (info.has_result() && !info.has_type());
        let mut kinds = OperandKinds::new(info.inputs());
        if shapes_module {
            Err(format!("`{spelled}` cannot stand for a call"))
        } else if !function.params.iter().all(|_| {
            kinds
                .next()
                .is_some_and(|kind| kind.category() == Category::Id)
        }) || !kinds.may_end()
        {
            Err(format!(
                "the parameters of `{}` are not the operands of `{spelled}`",
                self.name(function.name)
            ))
        } else if info.has_type() == (function.result == Ty::Void) && info.op.set().is_none() {
            Err(format!(
                "`{spelled}` and `{}` must both have a result, or neither",
                self.name(function.name)
            ))
        } else {
            Ok(Definition::Opcode(info.op))
        }
    }

    /// `__target_switch { ... }` or `__stage_switch { ... }`. Labels in a row share a case.
    pub(super) fn capability_switch(&mut self, word: CapabilityWord) -> Parsed<Stmt> {
        let token = self.advance();
        let subject = format!("this `{}`", token.spelling(&self.program.module.names));
        self.expect(Punct::LeftBrace)?;
        let mut choice = Alternatives {
            subject,
            labels: Vec::new(),
            default: None,
        };
        let mut cases = Vec::new();
        let at_label = |this: &mut Self| {
            matches!(
                this.word(),
                Some(Word::Keyword(Keyword::Case | Keyword::Default))
            )
        };
        let at_end =
            |this: &Self| this.peek().is(Punct::RightBrace) || this.peek().kind == TokenKind::End;
        while !at_end(self) {
            if !at_label(self) {
                return Err(self.unexpected("`case` or `default`"));
            }
            while at_label(self) {
                self.capability_label(word, &mut choice, Definition::Case(cases.len()))?;
            }
            let outer = std::mem::replace(&mut self.body.in_switch, true);
            let mut body = Vec::new();
            self.inner_scope(|this| {
                while !at_end(this) && !at_label(this) {
                    this.statement_or_recover(&mut body);
                }
            });
            self.body.in_switch = outer;
            cases.push(body);
        }
        self.expect(Punct::RightBrace)?;
        self.forbid(
            Code::Capability,
            cases.is_empty(),
            token.span,
            "this switch has no case",
        );
        Ok(Stmt::Choice {
            id: self.program.capabilities.choices.push(choice),
            cases,
            span: token.span,
        })
    }

    fn capability_label(
        &mut self,
        word: CapabilityWord,
        choice: &mut Alternatives,
        definition: Definition,
    ) -> Parsed<()> {
        let start = self.peek().span;
        if self.eat_keyword(Keyword::Default) {
            self.forbid(
                Code::Capability,
                choice.default.replace(definition).is_some(),
                start,
                "the switch already has a default",
            );
            return self.expect(Punct::Colon);
        }
        self.advance();
        let (requirement, span) = self.conjunction(true)?;
        let is_stage = requirement
            .alternatives()
            .iter()
            .all(|way| way.atoms == AtomSet::EMPTY);
        self.forbid(
            Code::Capability,
            word == CapabilityWord::StageSwitch && !is_stage,
            span,
            "a `__stage_switch` takes only stages",
        );
        match choice
            .labels
            .last_mut()
            .filter(|last| last.definition == definition)
        {
            Some(last) => last.requirement = last.requirement.or(&requirement),
            None => choice.labels.push(Label {
                requirement,
                span,
                definition,
            }),
        }
        self.expect(Punct::Colon)
    }
}
