//! Parses the text form: declarations, types, constants and operands.

mod code;

use glisten_base::{Code, Diagnostic, HashMap, Span, Symbol};
use glisten_caps::{Atom, Stage};
use glisten_grammar::{
    Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, Kind, MemoryModel, OperandKinds,
    Quantifier, StorageClass,
};

use super::lexer::{Token, tokens, unquote};
use crate::*;

type Result<T> = std::result::Result<T, Diagnostic>;

/// Parses without validating. Spans count from 1, as for the first file of a `Sources`.
pub fn parse(text: &str) -> Result<Module> {
    let mut parser = Parser {
        text,
        tokens: tokens(text),
        at: 0,
        module: Default::default(),
        func: Default::default(),
        names: Default::default(),
        structs: Default::default(),
        open: Default::default(),
    };
    // Functions and structs may be named before they are declared.
    for pair in parser
        .tokens
        .clone()
        .windows(2)
        .filter(|pair| pair[0].starts_line)
    {
        match pair[0].text {
            "fn" => {
                _ = parser.names.insert(
                    pair[1].text,
                    Operand::Func(parser.module.functions.push(Function::default())),
                )
            }
            "struct" => {
                _ = parser.structs.insert(
                    pair[1].text,
                    parser.module.types.structs.push(Struct::default()),
                )
            }
            _ => {}
        }
    }
    while !parser.peek().is_empty() {
        parser.declaration()?;
    }
    Ok(parser.module)
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
    module: Module,
    func: Function,
    /// By their spelling, sigil included.
    names: HashMap<&'a str, Operand>,
    structs: HashMap<&'a str, StructId>,
    open: Vec<code::Open<'a>>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens[self.at].text
    }

    fn next(&mut self) -> &'a str {
        let text = self.peek();
        self.at += usize::from(!text.is_empty());
        text
    }

    fn span(&self) -> Span {
        let Token { text, offset, .. } = self.tokens[self.at];
        Span {
            start: offset as u32 + 1,
            end: (offset + text.len()) as u32 + 1,
        }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let line = self.text[..self.tokens[self.at].offset]
            .matches('\n')
            .count()
            + 1;
        Code::Syntax.error(
            self.span(),
            format!("line {line}: expected {what}, found `{}`", self.peek()),
        )
    }

    /// Takes the next token if `read` understands it.
    fn take<T>(&mut self, what: &str, read: impl FnOnce(&Self, &'a str) -> Option<T>) -> Result<T> {
        let value = read(self, self.peek()).ok_or_else(|| self.expected(what))?;
        self.next();
        Ok(value)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && !self.next().is_empty()
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    /// Items with commas between them, up to a closing mark or the end of the line.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut more =
            !self.tokens[self.at].starts_line && !self.peek().starts_with([')', '}', '>', '+']);
        while more {
            items.push(item(self)?);
            more = self.eat(",");
        }
        Ok(items)
    }

    /// A list in parentheses; empty if no parenthesis follows.
    fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let items = self.list(item)?;
        self.expect(")").map(|()| items)
    }

    /// The list of a clause such as `size(..)`; empty if the clause is absent.
    fn clause<T>(
        &mut self,
        word: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        if self.eat(word) {
            self.parenthesized(item)
        } else {
            Ok(Vec::new())
        }
    }

    fn symbol(&mut self, spelling: &str) -> Option<Symbol> {
        let spelling = spelling.trim_start_matches(['%', '@', '$']);
        let plain = || {
            spelling
                .split('.')
                .next()
                .filter(|name| name.starts_with(|c: char| !c.is_ascii_digit()))
        };
        Some(
            self.module
                .names
                .intern(&unquote(spelling).or_else(|| plain().map(String::from))?),
        )
    }

    fn new_name(&mut self, sigil: char) -> Result<&'a str> {
        self.take("a new name", |this, text| {
            (text.starts_with(sigil) && !this.names.contains_key(text)).then_some(text)
        })
    }

    fn enumerant(&mut self, kind: Option<Kind>) -> Result<u32> {
        self.take("a literal", |_, text| {
            match text.trim_start_matches(['#', '+']) {
                digits if digits.parse::<u32>().is_ok() => digits.parse().ok(),
                names => names.split('|').try_fold(0, |all, name| {
                    Some(all | kind?.enumerant_named(name)?.value)
                }),
            }
        })
    }

    fn declaration(&mut self) -> Result<()> {
        let words = [
            "declare",
            "memory_model",
            "spec",
            "struct",
            "global",
            "entry",
            "fn",
        ];
        match self.take("a declaration", |_, text| {
            words.contains(&text).then_some(text)
        })? {
            "declare" => {
                let atom = self.take("an atom", |_, text| Atom::from_name(text))?;
                self.module.header.declared.insert(atom);
            }
            "memory_model" => {
                self.module.header.memory_model =
                    Some(MemoryModel(self.enumerant(Some(Kind::MemoryModel))?))
            }
            "spec" => {
                let name = self.new_name('@')?;
                let () = self.expect("=")?;
                let default = self.constant()?;
                let default = self
                    .module
                    .as_number(default)
                    .ok_or_else(|| self.expected("a number before this"))?;
                let spec_id = self.decorations()?.literal(Decoration::SpecId);
                let id = self.module.spec_constant(spec_id, default);
                let symbol = self.symbol(name);
                self.module
                    .const_names
                    .extend(symbol.map(|symbol| (id, symbol)));
                self.module.kept_consts.push(id);
                self.names.insert(name, id.into());
            }
            "struct" => {
                let spelling = self.peek();
                let id = self.struct_id()?;
                let name = self.symbol(spelling);
                let decorations = self.decorations()?;
                let () = self.expect("{")?;

                let members = self.list(|this| {
                    let name = this.next();
                    let () = this.expect(":")?;
                    let ty = this.ty()?;
                    Ok(Member {
                        name: this.symbol(name),
                        ty,
                        decorations: this.decorations()?,
                    })
                })?;
                self.module.types.structs[id] = Struct {
                    name,
                    members,
                    decorations,
                };
                self.expect("}")?;
            }
            "global" => {
                let span = self.span();
                let spelling = self.new_name('@')?;
                let () = self.expect(":")?;
                let ty = self.ty()?;
                let (class, _) = self
                    .module
                    .types
                    .as_pointer(ty)
                    .ok_or_else(|| self.expected("a pointer type before this"))?;
                let initializer = self.eat("=").then(|| self.constant()).transpose()?;
                let name = self.symbol(spelling);
                let kept = self.eat("kept");
                let decorations = self.decorations()?;
                let id = self.module.globals.push(Global {
                    name,
                    ty,
                    class,
                    initializer,
                    decorations,
                    span,
                    kept,
                });
                self.names.insert(spelling, Value::Global(id).into());
            }
            "entry" => self.entry_point()?,
            _ => self.function()?,
        }
        Ok(())
    }

    fn entry_point(&mut self) -> Result<()> {
        let model = ExecutionModel(self.enumerant(Some(Kind::ExecutionModel))?);
        let stage = Stage::from_model(model)
            .ok_or_else(|| self.expected("a shader's model before this"))?;
        let name = self.take("a string", |_, text| unquote(text))?;
        let name = self.module.names.intern(&name);
        let function = self.function_id()?;
        let workgroup_size = self.clause("size", Self::constant)?.try_into().ok();
        let interface = self.clause("interface", |this| {
            this.take("a global", |this, text| {
                match this.names.get(text)?.as_value()? {
                    Value::Global(id) => Some(id),
                    _ => None,
                }
            })
        })?;
        let modes = self.attributes(Kind::ExecutionMode, ExecutionMode)?;
        self.module.entry_points.push(EntryPoint {
            name,
            stage,
            model,
            function,
            modes,
            workgroup_size,
            interface,
        });
        Ok(())
    }

    fn function_id(&mut self) -> Result<FuncId> {
        self.take("a function", |this, text| {
            if let Operand::Func(id) = this.names.get(text)? {
                Some(*id)
            } else {
                None
            }
        })
    }

    fn struct_id(&mut self) -> Result<StructId> {
        self.take("a struct", |this, text| this.structs.get(text).copied())
    }

    fn attributes<K>(&mut self, kind: Kind, wrap: fn(u32) -> K) -> Result<Attributes<K>> {
        let mut all = Vec::new();
        while self.peek().starts_with('+') {
            let value = self.enumerant(Some(kind))?;
            let mut kinds =
                OperandKinds::new(kind.enumerant(value).map_or(&[], |row| row.parameters));
            all.push(Attribute {
                kind: wrap(value),
                args: self.parenthesized(|this| this.operand(&mut kinds))?.into(),
            });
        }
        Ok(Attributes(all))
    }

    fn decorations(&mut self) -> Result<Decorations> {
        self.attributes(Kind::Decoration, Decoration)
    }

    fn stride(&mut self) -> Result<Option<u32>> {
        self.eat("stride").then(|| self.enumerant(None)).transpose()
    }

    fn ty(&mut self) -> Result<Type> {
        let kind = if self.eat("[") {
            let element = self.ty()?;
            let length = self.eat(";").then(|| self.constant()).transpose()?;
            (
                TypeKind::Array {
                    element,
                    length,
                    stride: self.stride()?,
                },
                self.expect("]")?,
            )
                .0
        } else if self.eat("*") {
            let class = StorageClass(self.enumerant(Some(Kind::StorageClass))?);
            let stride = self.stride()?;
            TypeKind::Pointer {
                class,
                stride,
                pointee: self.ty()?,
            }
        } else if self.peek().starts_with('$') {
            TypeKind::Struct(self.struct_id()?)
        } else if let word @ ("image" | "sampled" | "type") = self.peek() {
            self.next();
            (
                self.expect("<")?,
                self.opaque_type(word)?,
                self.expect(">")?,
            )
                .1
        } else {
            self.take("a type", |_, text| match text {
                "void" => Some(TypeKind::Void),
                "sampler" => Some(TypeKind::Sampler),
                _ => shape(text).map(TypeKind::Numeric),
            })?
        };
        Ok(self.module.types.intern(kind))
    }

    fn opaque_type(&mut self, word: &str) -> Result<TypeKind> {
        Ok(match word {
            "sampled" => TypeKind::SampledImage(self.ty()?),
            "image" => TypeKind::Image(Image {
                texel: self.take("a scalar type", |_, text| shape(text))?.scalar,
                dim: Dim(self.enumerant(Some(Kind::Dim))?),
                format: ImageFormat(self.enumerant(Some(Kind::ImageFormat))?),
                depth: if self.eat("depth") {
                    1
                } else {
                    2 * u8::from(self.eat("maybe_depth"))
                },
                arrayed: self.eat("arrayed"),
                multisampled: self.eat("multisampled"),
                storage: self.eat("storage"),
            }),
            _ => {
                let (op, args) = self.operation()?;
                let decorations = self.decorations()?;
                TypeKind::Other(self.module.types.others.intern(OtherType {
                    op,
                    args,
                    decorations,
                }))
            }
        })
    }

    fn operation(&mut self) -> Result<(Op, Vec<Operand>)> {
        let op = self.take("an op", |_, text| {
            ops::from_name(text).or_else(|| text.strip_prefix('#')?.parse().ok().map(Op))
        })?;
        let grammar: &[(Kind, Quantifier)] = op.info().map_or(&[], |info| info.inputs());
        let mut kinds = OperandKinds::new(grammar);
        Ok((op, self.list(|this| this.operand(&mut kinds))?))
    }

    fn operand(&mut self, kinds: &mut OperandKinds) -> Result<Operand> {
        let kind = kinds.next();
        let text = self.peek();
        let is_enumerant = kind.is_some_and(|kind| !kind.enumerants().is_empty());
        if text.starts_with('#') || is_enumerant {
            let word = self.enumerant(kind)?;
            if let Some(kind) = kind {
                kinds.saw(kind, word);
            }
            return Ok(Operand::Literal(word));
        }
        if text.starts_with('"') || (text.starts_with('@') && self.tokens[self.at + 1].text == "!")
        {
            let string = self.take("a string", |_, text| unquote(text.trim_start_matches('@')))?;
            let symbol = self.module.names.intern(&string);
            return Ok(if self.eat("!") {
                Operand::String(symbol)
            } else {
                Operand::Text(symbol)
            });
        }
        if text.starts_with(['%', '@']) {
            return self.take("a name that is defined", |this, text| {
                this.names.get(text).copied()
            });
        }
        if let Some(number) = plain_number(text) {
            self.next();
            return Ok(self.module.number(number).into());
        }
        let ty = self.ty()?;
        if !self.eat("(") {
            return Ok(Operand::Type(ty));
        }
        Ok((self.constant_of(ty)?, self.expect(")")?).0.into())
    }

    fn constant_of(&mut self, ty: Type) -> Result<ConstId> {
        if self.eat("null") {
            return Ok(self.module.zero(ty));
        }
        let kind = if self.eat("undef") {
            ConstKind::Undef
        } else if self.peek().starts_with(char::is_uppercase) {
            let declares = self.peek().contains("Constant");
            let (op, args) = self.operation()?;
            if declares {
                ConstKind::Other(op, args.into())
            } else {
                ConstKind::SpecOp(op, args.into())
            }
        } else if let Some(scalar) = ty.as_scalar() {
            ConstKind::Scalar(self.take("a number", |_, text| number(scalar, text))?.bits)
        } else {
            let parts = self.list(Self::constant)?;
            return Ok(self.module.composite(ty, &parts));
        };
        Ok(self.module.constant(ty, kind))
    }

    fn value(&mut self) -> Result<Value> {
        self.operand(&mut OperandKinds::new(&[]))?
            .as_value()
            .ok_or_else(|| self.expected("a value before this"))
    }

    fn constant(&mut self) -> Result<ConstId> {
        self.value()?
            .as_const()
            .ok_or_else(|| self.expected("a constant before this"))
    }
}

fn shape(text: &str) -> Option<Shape> {
    let mut parts = text.split('x');
    let name = parts.next()?;
    let scalar = Scalar::ALL
        .iter()
        .copied()
        .find(|scalar| scalar.name() == name)?;
    let mut count = || {
        parts.next().map_or(Some(1), |count| {
            count.parse().ok().filter(|count| (2..=4).contains(count))
        })
    };
    Some(Shape {
        scalar,
        rows: count()?,
        columns: count()?,
    })
}

fn number(scalar: Scalar, text: &str) -> Option<Number> {
    Some(match (text.strip_prefix("0x"), scalar) {
        (Some(digits), _) => Number::new(scalar, u64::from_str_radix(digits, 16).ok()?),
        (_, Scalar::F32) => Number::new(scalar, text.parse::<f32>().ok()?.to_bits().into()),
        _ if scalar.is_float() => Number::float(scalar, text.parse().ok()?),
        _ => Number::new(scalar, text.parse::<i128>().ok()? as u64),
    })
}

/// A constant whose spelling shows its type.
fn plain_number(text: &str) -> Option<Number> {
    match (text.parse::<bool>(), text.strip_suffix('u')) {
        (Ok(value), _) => Some(Number::new(Scalar::Bool, value.into())),
        (_, Some(digits)) => number(Scalar::U32, digits),
        _ => number(Scalar::I32, text).or_else(|| number(Scalar::F32, text)),
    }
}
