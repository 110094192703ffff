//! Finds a template's arguments by matching the types that it spells with given ones.
//!
//! Matching only proposes. The caller substitutes the result, and compares or converts what comes out.

use ferrofx_base::{Symbol, limits};
use ferrofx_ir::types::{BufferType, Normalisation, Scalar, TextureType, Type, TypeId, UavType};
use ferrofx_syntax::ast::{self, ArraySize, ExprKind, Item, TypeSpecKind};
use smallvec::SmallVec;

use super::{Source, TemplateArgument, TemplateId};
use crate::check::Checker;
use crate::check::named::Named;
use crate::check::scope::{Entity, NameKind};
use crate::hir::Modifiers;

/// What a part of a pattern that names no parameter adds to its rank. Any other part adds 1.
const FIXED_RANK: u32 = 1000;

pub(super) struct Deduction<'a> {
    source: Source,
    parameters: &'a [ast::TemplateParameter],
    pub found: SmallVec<[Option<TemplateArgument>; 4]>,
    /// Those before this one are settled, and take no part.
    settled: usize,
    /// Whether what is matched now yields to what has been found, as a literal's type does.
    pub is_weak: bool,
    pub has_conflict: bool,
    /// Higher for a more specialised pattern.
    pub rank: u32,
    mentions: usize,
    /// How many aliases it is within.
    depth: usize,
}

fn count(value: impl Into<u32>) -> TemplateArgument {
    TemplateArgument::Value(TypeId::scalar(Scalar::Uint), value.into().into())
}

impl<'a> Checker<'a> {
    pub(super) fn deduction(&self, source: Source, explicit: &[TemplateArgument]) -> Deduction<'a> {
        let parameters = &self.ast[self.ast[source.syntax].parameters];
        let mut found: SmallVec<_> = explicit.iter().copied().map(Some).collect();
        found.resize(parameters.len().max(explicit.len()), None);
        let (is_weak, has_conflict) = (false, false);
        Deduction {
            source,
            parameters,
            found,
            settled: explicit.len(),
            is_weak,
            has_conflict,
            rank: 0,
            mentions: 0,
            depth: 0,
        }
    }

    pub(super) fn match_all(
        &self,
        deduction: &mut Deduction<'a>,
        patterns: ast::List<ast::TemplateArgument>,
        given: &[TemplateArgument],
    ) {
        for (&pattern, &argument) in self.ast[patterns].iter().zip(given) {
            self.match_argument(deduction, pattern, argument);
        }
    }

    pub(super) fn match_argument(
        &self,
        deduction: &mut Deduction<'a>,
        pattern: ast::TemplateArgument,
        given: TemplateArgument,
    ) {
        let (mentions, rank) = (deduction.mentions, deduction.rank);
        match (pattern, given) {
            (ast::TemplateArgument::Type(spec, dimensions), TemplateArgument::Type(named)) => {
                self.match_array(deduction, spec, &self.ast[dimensions], named);
            }
            (ast::TemplateArgument::Type(spec, _), TemplateArgument::Template(_)) => {
                if let TypeSpecKind::Named(path) = self.ast[spec].kind {
                    self.match_name(deduction, path.name.symbol, given);
                }
            }
            (ast::TemplateArgument::Value(value), TemplateArgument::Value(..)) => {
                if let ExprKind::Name(name) = self.ast[value].kind {
                    self.match_name(deduction, name, given);
                }
            }
            _ => {}
        }
        if deduction.mentions == mentions {
            deduction.rank = rank + FIXED_RANK;
        }
    }

    /// Returns whether the name is a parameter's.
    fn match_name(
        &self,
        deduction: &mut Deduction<'a>,
        name: Symbol,
        given: TemplateArgument,
    ) -> bool {
        let is_named = |it: &ast::TemplateParameter| it.name.is_some_and(|it| it.symbol == name);
        let Some(at) = deduction.parameters.iter().position(is_named) else { return false };
        deduction.mentions += 1;
        match deduction.found[at] {
            None => deduction.found[at] = Some(given),
            Some(_) if at < deduction.settled => {}
            Some(known) => {
                deduction.rank += 1;
                deduction.has_conflict |=
                    !deduction.is_weak && self.identity(known) != self.identity(given);
            }
        }
        true
    }

    fn match_array(
        &self,
        deduction: &mut Deduction<'a>,
        spec: ast::TypeSpecId,
        dimensions: &[ArraySize],
        mut given: Named,
    ) {
        for size in dimensions {
            let Type::Array { element, length } = self.unit.types.get(given.ty) else { return };
            deduction.rank += 1;
            given.ty = element;
            self.match_count(deduction, size.0, length);
        }
        let spec = &self.ast[spec];
        deduction.rank += u32::from(given.modifiers.intersects(spec.modifiers));
        given.modifiers -= spec.modifiers;
        let element = |ty: TypeId| TemplateArgument::Type(ty.into());
        let whole = |spec| ast::TemplateArgument::Type(spec, ast::List::EMPTY);
        match (spec.kind, self.unit.types.get(given.ty)) {
            (TypeSpecKind::Named(path), _) => {
                let is_plain = path.scopes.is_empty() && !path.is_rooted;
                if is_plain
                    && self.match_name(deduction, path.name.symbol, TemplateArgument::Type(given))
                {
                    return;
                }
                self.match_instance(deduction, path, given);
            }
            (TypeSpecKind::Array(element, dimensions), _) => {
                self.match_array(deduction, element, &self.ast[dimensions], given)
            }
            (TypeSpecKind::VectorOf { element: pattern, lanes }, Type::Vector(scalar, given)) => {
                self.match_argument(deduction, whole(pattern), element(TypeId::scalar(scalar)));
                self.match_count(deduction, Some(lanes), given.into());
            }
            (
                TypeSpecKind::MatrixOf { element: pattern, rows, columns },
                Type::Matrix { scalar, rows: r, columns: c, .. },
            ) => {
                self.match_argument(deduction, whole(pattern), element(TypeId::scalar(scalar)));
                self.match_count(deduction, Some(rows), r.into());
                self.match_count(deduction, Some(columns), c.into());
            }
            (TypeSpecKind::Object { count, .. }, Type::RayQuery { flags }) => {
                let [of_ray, own] = self.query_arguments(count);
                self.match_count(deduction, of_ray, flags);
                self.match_count(deduction, own, 0);
            }
            (TypeSpecKind::Object { element: Some(pattern), count, .. }, ty)
                if let Some((named, given)) = object_arguments(ty) =>
            {
                self.match_argument(deduction, whole(pattern), TemplateArgument::Type(named));
                self.match_count(deduction, count, given);
            }
            _ => {}
        }
        deduction.rank += 1;
    }

    fn match_count(&self, deduction: &mut Deduction<'a>, pattern: Option<ast::ExprId>, given: u32) {
        if let Some(pattern) = pattern {
            self.match_argument(deduction, ast::TemplateArgument::Value(pattern), count(given));
        }
    }

    /// `S<T, 3>`, with an instance of `S` or a struct derived from one, or with what the alias `S` stands for.
    fn match_instance(&self, deduction: &mut Deduction<'a>, path: ast::Path, given: Named) {
        let (name, Some(patterns)) = self.ast.split_name(path.name) else { return };
        if let Some(instance) = self.instance_of(given.ty).filter(|_| path.scopes.is_empty())
            && self.match_name(
                deduction,
                name.symbol,
                TemplateArgument::Template(instance.template),
            )
        {
            return self.match_all(deduction, patterns, &instance.arguments);
        }
        let Some(template) = self.pattern_template(deduction.source, path, name.symbol) else {
            return;
        };
        let source = self.templates.list[template].definition;
        if let Item::Decl(decl) = self.ast[source.syntax].item
            && self.ast[decl].is_typedef
            && deduction.depth < limits::ALIASES_IN_PATTERN
        {
            let mut inner = Deduction { depth: deduction.depth + 1, ..self.deduction(source, &[]) };
            let dimensions = self.ast[self.ast[decl].declarators][0].dimensions;
            self.match_array(&mut inner, self.ast[decl].ty, &self.ast[dimensions], given);
            for (&pattern, found) in self.ast[patterns].iter().zip(inner.found) {
                found.into_iter().for_each(|found| self.match_argument(deduction, pattern, found));
            }
        } else if let Some(instance) = self
            .lineage(given.ty)
            .filter_map(|id| self.templates.records.get(&id))
            .find(|it| it.template == template)
        {
            self.match_all(deduction, patterns, &instance.arguments);
        }
    }

    fn pattern_template(
        &self,
        source: Source,
        path: ast::Path,
        name: Symbol,
    ) -> Option<TemplateId> {
        let mut names = self.ast[path.scopes].iter().map(|it| it.symbol).chain([name]);
        let mut entity = self.scopes.find_from(source.scope, names.next()?, NameKind::Types)?;
        for name in names {
            entity = self.scopes.member(self.scope_of_entity(entity)?, name, NameKind::Types)?;
        }
        match entity {
            Entity::Template(template) => Some(template),
            Entity::Type(named) => self.instance_of(named.ty).map(|it| it.template),
            _ => None,
        }
    }
}

/// The `T` and the `n` of a built-in type such as `InputPatch<T, n>`.
fn object_arguments(ty: Type) -> Option<(Named, u32)> {
    let (texel, samples) = match ty {
        Type::Texture(TextureType::Typed { texel, samples, .. }) => (texel, samples),
        Type::Uav { view: UavType::Typed(_, texel, samples), .. } => (texel, samples),
        Type::Patch { element, points, .. } => return Some((element.into(), points)),
        Type::Uav {
            view:
                UavType::Structured(element) | UavType::Append(element) | UavType::Consume(element),
            ..
        }
        | Type::Buffer(BufferType::Structured(element))
        | Type::ConstantBuffer { element, .. }
        | Type::Stream { element, .. } => return Some((element.into(), 0)),
        _ => return None,
    };
    let modifiers = match texel.normalisation {
        Normalisation::None => Modifiers::empty(),
        Normalisation::Unorm => Modifiers::UNORM,
        Normalisation::Snorm => Modifiers::SNORM,
    };
    Some((Named { ty: texel.ty, modifiers, alias: None }, samples))
}
