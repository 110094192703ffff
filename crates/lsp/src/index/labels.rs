//! Declarations as a line of HLSL, and the comments on them.

use std::ops::Range;

use ferrofx_ir::types::Type;
use ferrofx_sema::hir::Number;
use ferrofx_syntax::ast::{Declarator, Modifiers, Specifier, TypeSpecId, TypeSpecKind};

use super::definitions::{DefinitionId, Kind};
use super::{Index, types};
use crate::reference::Signature;
use crate::text::Text;

/// A longer initial value is left out.
const LONGEST_VALUE: usize = 80;

const MODIFIERS: &[(Modifiers, &str)] = &[
    (Modifiers::EXPORT, "export"),
    (Modifiers::EXTERN, "extern"),
    (Modifiers::STATIC, "static"),
    (Modifiers::INLINE, "inline"),
    (Modifiers::SHARED, "shared"),
    (Modifiers::GROUPSHARED, "groupshared"),
    (Modifiers::UNIFORM, "uniform"),
    (Modifiers::IN.union(Modifiers::OUT), "inout"),
    (Modifiers::IN, "in"),
    (Modifiers::OUT, "out"),
    (Modifiers::CONST, "const"),
    (Modifiers::PRECISE, "precise"),
    (Modifiers::GLOBALLY_COHERENT, "globallycoherent"),
    (Modifiers::ROW_MAJOR, "row_major"),
    (Modifiers::COLUMN_MAJOR, "column_major"),
    (Modifiers::UNORM, "unorm"),
    (Modifiers::SNORM, "snorm"),
    (Modifiers::LINEAR, "linear"),
    (Modifiers::CENTROID, "centroid"),
    (Modifiers::NO_INTERPOLATION, "nointerpolation"),
    (Modifiers::NO_PERSPECTIVE, "noperspective"),
    (Modifiers::SAMPLE, "sample"),
    (Modifiers::POINT, "point"),
    (Modifiers::LINE, "line"),
    (Modifiers::TRIANGLE, "triangle"),
    (Modifiers::LINE_ADJ, "lineadj"),
    (Modifiers::TRIANGLE_ADJ, "triangleadj"),
    (Modifiers::VERTICES, "vertices"),
    (Modifiers::PRIMITIVES, "primitives"),
    (Modifiers::INDICES, "indices"),
    (Modifiers::PAYLOAD, "payload"),
];

impl Index {
    pub fn modifier_words() -> impl Iterator<Item = &'static str> {
        MODIFIERS.iter().map(|it| it.1)
    }

    /// With its namespaces and records.
    pub fn full_name(&self, id: DefinitionId) -> String {
        let home =
            |&it: &DefinitionId| self[it].within.home.filter(|_| self[it].within.block.is_none());
        let names = std::iter::successors(Some(id), home).map(|it| self.name(it));
        let mut names = Vec::from_iter(names.filter(|it| !it.is_empty()));
        names.reverse();
        names.join("::")
    }

    /// As in `static const float3 up = float3(0, 1, 0)` or `struct Light`.
    pub fn label(&self, id: DefinitionId) -> String {
        match (self[id].kind, self[id].syntax) {
            (Kind::Function, _) => self.signature(id).label,
            (kind, Some((ty, declarator))) => {
                let start = if kind == Kind::Typedef { "typedef " } else { "" };
                let (ty, lengths) = self.type_label(id, ty, &declarator);
                let value = declarator.init.map(|it| self.excerpt(self.source.ast[it].span));
                let is_shown = kind != Kind::Local || ty.contains("const ");
                // Parentheses leave no node, so a span may have half of a pair.
                let is_whole = |it: &String| it.matches('(').count() == it.matches(')').count();
                let value =
                    value.filter(|it| is_shown && it.len() <= LONGEST_VALUE && is_whole(it));
                let value = value.map(|it| format!(" = {it}")).unwrap_or_default();
                format!(
                    "{start}{ty} {}{lengths}{}{value}",
                    self.name(id),
                    self.specifiers(&declarator)
                )
            }
            (kind @ (Kind::Namespace | Kind::Record(_) | Kind::Enum), None) => {
                format!("{} {}", kind.keyword(), self.full_name(id))
            }
            (kind, None) => self
                .written_head(id)
                .unwrap_or_else(|| format!("{} {}", kind.keyword(), self.name(id))),
        }
    }

    /// The source of a declaration up to its braces, or for an enumerator or a template's parameter its comma.
    fn written_head(&self, id: DefinitionId) -> Option<String> {
        let place = self.place(id)?;
        let (text, tokens) = (&place.text, place.text.tokens());
        let name = tokens.from(place.bytes.start);
        let (first, ends): (_, &[_]) = match self[id].kind {
            Kind::Enumerator => (name, &[",", "}", ";"]),
            Kind::TemplateParameter => (name.checked_sub(1)?, &[",", ">", "="]),
            _ => (name.checked_sub(1)?, &["{", "<", ";"]),
        };
        let last = (name..tokens.list.len())
            .take(24)
            .take_while(|&it| !ends.contains(&text.word(it)))
            .last()?;
        let written = &text.as_str()[tokens.list[first].start()..tokens.list[last].end()];
        let is_plain = text.word(name) == self.name(id) && !tokens.is(first, b'(');
        is_plain.then(|| Vec::from_iter(written.split_whitespace()).join(" "))
    }

    pub fn signature(&self, function: DefinitionId) -> Signature {
        let Some((result, declarator)) = self[function].syntax else {
            unreachable!("a function has a result")
        };
        let mut label = format!(
            "{} {}(",
            self.type_label(function, result, &declarator).0,
            self.full_name(function)
        );
        let (mut parameters, mut required) = (Vec::new(), 0);
        let following = self.definitions.all.ids().skip(function.0 as usize + 1);
        for parameter in following.take_while(|&it| self[it].kind == Kind::Parameter) {
            label += if parameters.is_empty() { "" } else { ", " };
            let start = label.len();
            label += self.label(parameter).trim_end();
            parameters.push(start..label.len());
            required += usize::from(self[parameter].syntax.is_some_and(|it| it.1.init.is_none()));
        }
        Signature {
            label: format!("{label}){}", self.specifiers(&declarator)),
            parameters,
            required,
        }
    }

    /// The modifiers and the type, and the lengths that follow the name.
    fn type_label(
        &self,
        id: DefinitionId,
        spec: TypeSpecId,
        declarator: &Declarator,
    ) -> (String, String) {
        let (ast, unit, mut label) = (&self.source.ast, &self.source.unit, String::new());
        let mut modifiers = ast[spec].modifiers;
        for &(flags, word) in MODIFIERS {
            if modifiers.contains(flags) {
                modifiers -= flags;
                label += &format!("{word} ");
            }
        }
        let checked = self.checked(id).filter(|_| !self[id].within.is_in_template).map(|it| it.ty);
        label += &match (ast[spec].kind, checked.or(types::numeric(ast[spec].kind))) {
            (TypeSpecKind::Synonym { name, .. }, _) => self.spelling(name).into(),
            (TypeSpecKind::Named(path), _) if ast.split_name(path.name).1.is_none() => {
                let parts = ast[path.scopes].iter().chain([&path.name]);
                Vec::from_iter(parts.map(|&it| self.spelling(ast.split_name(it).0.symbol)))
                    .join("::")
            }
            (TypeSpecKind::Void, _) => "void".into(),
            (TypeSpecKind::Record(record), _) => {
                ast[record].name.map_or("struct", |it| self.spelling(it.symbol)).into()
            }
            (kind, Some(ty)) if !matches!(kind, TypeSpecKind::Error) => {
                unit.spell(unit.types.innermost(ty).0)
            }
            _ => {
                let written = self.excerpt(ast[spec].span);
                let words = written
                    .split(' ')
                    .skip_while(|word| Self::modifier_words().any(|it| it == *word));
                Vec::from_iter(words).join(" ")
            }
        };
        let (mut ty, mut lengths) = (checked, String::new());
        for size in &ast[declarator.dimensions] {
            let length = match ty.take().map(|it| unit.types.get(it)) {
                Some(Type::Array { element, length }) if length > 0 => {
                    ty = Some(element);
                    length.to_string()
                }
                _ => size.0.map(|it| self.excerpt(ast[it].span)).unwrap_or_default(),
            };
            lengths += &format!("[{length}]");
        }
        (label, lengths)
    }

    fn specifiers(&self, declarator: &Declarator) -> String {
        let spell = |specifier: &Specifier| {
            let joined = |names: &[Option<ferrofx_syntax::ast::Ident>], between| {
                Vec::from_iter(names.iter().flatten().map(|it| self.spelling(it.symbol)))
                    .join(between)
            };
            Some(match *specifier {
                Specifier::Semantic(name) => format!(" : {}", self.spelling(name.symbol)),
                Specifier::Width(bits) => {
                    format!(" : {}", self.excerpt(self.source.ast[bits].span))
                }
                Specifier::Register { profile, slot, space, .. } => {
                    format!(" : register({})", joined(&[profile, Some(slot), space], ", "))
                }
                Specifier::PackOffset { slot, lane } => {
                    format!(" : packoffset({})", joined(&[Some(slot), lane], "."))
                }
                Specifier::PayloadAccess(_) => return None,
            })
        };
        self.source.ast[declarator.specifiers].iter().filter_map(spell).collect()
    }

    /// The numbers of a `const` variable that the checker has worked out, if they are few.
    pub fn value(&self, id: DefinitionId) -> Option<String> {
        let (unit, checked) = (&self.source.unit, self.checked(id)?);
        let is_known =
            checked.modifiers.contains(Modifiers::CONST) && checked.ty.numeric().is_some();
        let value = checked.initialiser.filter(|_| is_known && !self[id].within.is_in_template)?;
        let spell = |(scalar, number): (ferrofx_ir::types::Scalar, Number)| match number {
            Number::Bool(it) => it.to_string(),
            Number::Float(it) if scalar.width() == 64 => format!("{it:?}"),
            Number::Float(it) => format!("{:?}", it as f32),
            _ => number.as_integer().to_string(),
        };
        Some(Vec::from_iter(unit.components(value)?.into_iter().map(spell)).join(", "))
    }

    /// The comment above a declaration, or else at the end of its line.
    pub fn comment(&self, id: DefinitionId) -> Option<String> {
        let (place, view) =
            (self.place(id)?, self.view_of(self.places.inclusion(self[id].name.span.start)?));
        let name = view.tokens.touching(place.bytes.start, crate::text::tokens::Kind::Word)?;
        let tokens = view.declaration_around(name, self[id].kind);
        comment_on(view.text, view.start(tokens.start)..view.tokens.list[tokens.end - 1].end())
    }
}

/// The comment that belongs to some code, without its marks.
pub fn comment_on(text: &Text, code: Range<usize>) -> Option<String> {
    let (string, tokens) = (text.as_str(), text.tokens());
    let starts_line = |at: usize| {
        string[text.line(text.line_of(at)).start..at]
            .trim_start_matches('\u{feff}')
            .trim()
            .is_empty()
    };
    let (mut above, mut next) = (Vec::new(), code.start);
    while let Some(comment) = tokens.comment_before(next).filter(|it| it.end <= next)
        && string[comment.end..next].trim().is_empty()
        && text.line_of(next) <= text.line_of(comment.end) + 1
        && starts_line(comment.start)
    {
        next = comment.start;
        above.insert(0, comment);
    }
    let line_end = text.line(text.line_of(code.end)).end;
    let is_beside = |it: &Range<usize>| {
        string.get(code.end..it.start).is_some_and(|gap| gap.trim().is_empty())
            && text.line_of(code.start) == text.line_of(code.end)
    };
    let comments = if above.is_empty() {
        Vec::from_iter(tokens.comment_before(line_end).filter(is_beside))
    } else {
        above
    };
    let lines = comments.into_iter().flat_map(|it| string[it].trim_end_matches("*/").lines());
    let lines = lines.map(|it| it.trim().trim_start_matches(['/', '*', '!', '<']).trim());
    let is_rule = |line: &&str| !line.is_empty() && line.chars().all(|it| "-=*/_#~".contains(it));
    let comment = Vec::from_iter(lines.filter(|it| !is_rule(it))).join("\n");
    Some(comment.trim().to_owned()).filter(|it| !it.is_empty())
}
