//! Templates, and their arguments. A template is parsed once, and the checker reads its tree for each instance.

use ferrofx_base::Dialect;

use super::meaning::{Keyword, Meaning};
use super::operator::Precedence;
use super::parser::{Parsed, Parser};
use super::path::HORIZON;
use super::scopes::Container;
use crate::ast::*;
use crate::preprocess::Kind;

impl Parser<'_> {
    #[inline(never)]
    pub fn template_item(&mut self, container: Container) -> Parsed<Item> {
        self.require(Dialect::Hlsl2021, "templates");
        let span = self.advance().span;
        let outer = (self.scopes.parameter_count(), self.templates.deepest.replace(self.depth));
        let parts = self.nested(|this| {
            let parameters = this.at(Kind::Less).then(|| this.template_parameters()).transpose()?;
            this.templates.is_head = true;
            Ok((parameters, this.item(container)?))
        });
        let deepest = self.templates.deepest.unwrap_or(0);
        (self.templates.is_head, self.templates.deepest) =
            (false, outer.1.map(|it| it.max(deepest)));
        self.scopes.drop_parameters(outer.0);
        self.templates.needs.clear();
        // An explicit instantiation has no effect, as every call is inlined.
        let (Some(parameters), item) = parts? else { return Ok(Item::Ignored) };
        let nesting = deepest - self.depth;
        Ok(Item::Template(self.ast.templates.push(Template { parameters, item, nesting, span })))
    }

    fn template_parameters(&mut self) -> Parsed<List<TemplateParameter>> {
        self.advance();
        let parameters = match self.at(Kind::Greater) {
            true => List::EMPTY,
            false => self.separated(Self::template_parameter)?,
        };
        self.close_angle().map(|()| parameters)
    }

    fn template_parameter(&mut self) -> Parsed<TemplateParameter> {
        let is_template = self.at_keyword(Keyword::Template) && self.peek(1).kind == Kind::Less;
        if is_template {
            self.advance();
            let outer = self.scopes.parameter_count();
            let own = self.nested_by(2, Self::template_parameters);
            self.scopes.drop_parameters(outer);
            own?;
        }
        let is_type = matches!(
            self.meaning(),
            Meaning::Keyword(Keyword::Typename | Keyword::Record(RecordKind::Class))
        ) && !matches!(self.peek(2).kind, Kind::ColonColon | Kind::Less);
        let ty = if is_type && self.eat(Kind::Word) {
            None
        } else {
            Some(self.type_spec(Modifiers::CONST)?)
        };
        let name = self.optional_name()?;
        let default = self.eat(Kind::Equal).then(|| self.template_argument()).transpose()?;
        if let Some(name) = name {
            self.scopes.declare_parameter(
                name.symbol,
                match (is_template, is_type) {
                    (true, _) => Meaning::TypeTemplate,
                    (_, true) => Meaning::UserType,
                    _ => Meaning::Value,
                },
            );
        }
        Ok(TemplateParameter { name, ty, is_template, default })
    }

    /// Reads the arguments after `name`, and gives the symbol that stands for both.
    #[inline(never)]
    pub fn template_name(&mut self, name: Ident) -> Parsed<Ident> {
        self.advance();
        let needs_types = std::mem::take(&mut self.templates.needs_types);
        let arguments = match self.at_close_angle() {
            true => Ok(List::EMPTY),
            false => self.nested_by(3, |this| this.separated(Self::template_argument)),
        };
        self.templates.needs_types = needs_types;
        let found = TemplateName { name: name.symbol, arguments: arguments? };
        self.close_angle()?;
        let text =
            [self.spelling(name.symbol), format!("<{}>", self.ast.template_names.len()).as_bytes()]
                .concat();
        let symbol = self.intern(&text);
        self.ast.template_names.insert(symbol, found);
        Ok(Ident { symbol, span: self.since(name.span) })
    }

    fn template_argument(&mut self) -> Parsed<TemplateArgument> {
        self.note_nesting(0);
        if self.at_type_argument() {
            return Ok(TemplateArgument::Type(
                self.type_spec(Modifiers::OF_TYPES)?,
                self.dimensions()?,
            ));
        }
        self.template_value().map(TemplateArgument::Value)
    }

    /// Whether a type starts here, and not a call of its constructor.
    pub fn at_type_argument(&mut self) -> bool {
        self.at_keyword(Keyword::Decltype)
            || self.starts_type(self.token, self.peek(1)) && self.peek(1).kind != Kind::OpenParen
    }

    /// An expression that ends at the first `>` outside brackets.
    pub fn template_value(&mut self) -> Parsed<ExprId> {
        use Kind::*;
        let (mut at, mut brackets) = (0, 0usize);
        while at < HORIZON {
            match self.look(at).kind {
                OpenParen | OpenBracket => brackets += 1,
                CloseParen | CloseBracket if brackets > 0 => brackets -= 1,
                Semicolon | OpenBrace | End => break,
                _ if brackets > 0 => {}
                Less if self.opens_angles(at)
                    && let Some(inner) = self.skip_angles(at, false) =>
                {
                    at = inner.end - usize::from(inner.is_shared);
                    continue;
                }
                Greater => {
                    self.retag(at, CloseAngle);
                    break;
                }
                ShiftRight => {
                    self.retag(at, CloseAngles);
                    break;
                }
                Comma | CloseAngle | CloseAngles => break,
                _ => {}
            }
            at += 1;
        }
        self.expression(Precedence::Conditional)
    }

    pub fn at_close_angle(&self) -> bool {
        matches!(
            self.token.kind,
            Kind::Greater | Kind::ShiftRight | Kind::CloseAngle | Kind::CloseAngles
        )
    }

    /// A `>`, which in the newer dialects may be the first half of a token.
    pub fn close_angle(&mut self) -> Parsed<()> {
        self.token.kind = match self.token.kind {
            _ if self.dialect.is_fxc() => return self.expect(Kind::Greater),
            Kind::ShiftRight => Kind::Greater,
            Kind::CloseAngles => Kind::CloseAngle,
            Kind::GreaterEqual => Kind::Equal,
            Kind::CloseAngle => return self.expect(Kind::CloseAngle),
            _ => return self.expect(Kind::Greater),
        };
        self.previous = self.token.span;
        Ok(())
    }

    /// Notes that the checker goes `height` levels below the current one.
    pub fn note_nesting(&mut self, height: usize) {
        if let Some(deepest) = &mut self.templates.deepest {
            *deepest = (*deepest).max(self.depth + height);
        }
    }

    pub fn note_needed(&mut self, instance: Path) {
        if self.templates.deepest.is_some() {
            self.templates.needs.push(instance);
        }
    }

    /// Runs `read`, and also gives the instances that its text needs.
    pub fn with_needs<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> (T, List<Path>) {
        let (start, outer) =
            (self.templates.needs.len(), std::mem::replace(&mut self.templates.needs_types, true));
        let result = read(self);
        self.templates.needs_types = outer;
        let needs = self.templates.needs.split_off(start.min(self.templates.needs.len()));
        (result, self.ast.list(&needs))
    }

    /// Drops what the current member has needed so far, as it turns out to need no complete types.
    pub fn forget_needs(&mut self) {
        self.templates.needs.clear();
        self.templates.needs_types = false;
    }
}
