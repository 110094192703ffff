//! The types of declarations and of objects, as far as their members go.

use ferrofx_base::type_names::{Majority, Scalar};
use ferrofx_ir::types::{BufferType, StructId, TextureType, Type, TypeId, UavType};
use ferrofx_syntax::ast::{self, TypeSpecKind};

use super::Index;
use super::definitions::{DefinitionId, Kind};
use crate::reference::{self, Entry};

/// How many typedefs or bases are followed. Text with errors may have a circle of them.
const DEEPEST: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Ty {
    Checked(TypeId),
    /// A record that the checker may know nothing of, or an array of it.
    Record(DefinitionId),
}

impl Index {
    /// The type of a variable or of a function's result, or that which a type's name stands for.
    pub fn type_of(&self, mut id: DefinitionId) -> Option<Ty> {
        for _ in 0..DEEPEST {
            if let Kind::Record(_) = self[id].kind {
                return Some(Ty::Record(self[id].first));
            } else if let Some(checked) = self.checked(id).filter(|it| it.ty != TypeId::VOID) {
                return Some(Ty::Checked(checked.ty));
            }
            let spec = self[id].syntax?.0;
            match numeric(self.source.ast[spec].kind) {
                Some(ty) => return Some(Ty::Checked(ty)),
                None => id = self.type_named(spec)?,
            }
        }
        None
    }

    /// The declaration of the record or the typedef that a type is written as.
    fn type_named(&self, spec: ast::TypeSpecId) -> Option<DefinitionId> {
        let ast = &self.source.ast;
        let name = match ast[spec].kind {
            TypeSpecKind::Named(path) | TypeSpecKind::Tagged(path) => ast.split_name(path.name).0,
            TypeSpecKind::Record(record) => {
                let start = ast[record].name.map_or(ast[record].span, |it| it.span).start;
                let is_it = |&it: &DefinitionId| {
                    matches!(self[it].kind, Kind::Record(_)) && self[it].name.span.start == start
                };
                return self.definitions.all.ids().find(is_it);
            }
            _ => return None,
        };
        let mut references = self.source.references.starting_at(name.span.start).iter();
        let checked =
            references.find_map(|it| self.target(it).filter(|_| it.symbol == name.symbol));
        let types = self.definitions.named(name.symbol).iter().copied();
        let is_earlier =
            |&it: &DefinitionId| self.precedes(self[it].name.span.start, name.span.start);
        checked.or_else(|| types.filter(|&it| self[it].kind.is_type()).rfind(is_earlier))
    }

    /// The record or namespace, and then its bases.
    pub fn with_bases(&self, id: DefinitionId) -> Vec<DefinitionId> {
        let mut all = vec![id];
        for next in 0..DEEPEST {
            let Some(&record) = all.get(next) else { break };
            for &base in &self.source.ast[self[record].bases] {
                let base = self.type_named(base).and_then(|it| self.record_of(self.type_of(it)?));
                all.extend(base.filter(|it| !all.contains(it)));
            }
        }
        all
    }

    /// The checker's struct for an object, also within a `ConstantBuffer`.
    pub fn struct_of(&self, ty: TypeId) -> Option<StructId> {
        let types = &self.source.unit.types;
        match types.get(ty) {
            Type::Struct(id) => Some(id),
            Type::ConstantBuffer { element, .. } => self.struct_of(element),
            _ => None,
        }
    }

    /// The declaration whose members an object has. A built-in struct has none.
    pub fn record_of(&self, ty: Ty) -> Option<DefinitionId> {
        let (unit, ty) = match ty {
            Ty::Record(id) => return Some(id),
            Ty::Checked(ty) => (&self.source.unit, ty),
        };
        let name = match (unit.types.get(ty), self.struct_of(ty)) {
            (Type::Interface(id), _) => &unit.types.interfaces[id].name,
            (_, Some(id)) => {
                let inherited =
                    unit.types.structs[id].base.map_or(0, |base| unit[base].fields.len());
                let methods = unit[id].methods.iter().map(|&it| &unit[it].result);
                let mut own = unit[id].fields.iter().skip(inherited).chain(methods);
                if let Some(member) = own.find_map(|it| self.declared_at(it.span.start, it.name)) {
                    return self[member].within.home;
                }
                &unit.types.structs[id].name
            }
            _ => return None,
        };
        let plain = name.split('<').next()?.rsplit(':').next().filter(|it| !it.is_empty())?;
        self.named(plain).find(|&it| matches!(self[it].kind, Kind::Record(_)))
    }

    /// The type of `object[index]`.
    pub fn element_of(&self, ty: Ty) -> Option<Ty> {
        let Ty::Checked(ty) = ty else { return Some(ty) };
        Some(Ty::Checked(match self.source.unit.types.get(ty) {
            Type::Vector(scalar, _) => TypeId::scalar(scalar),
            Type::Matrix { scalar, columns, .. } => TypeId::vector(scalar, columns),
            Type::Texture(TextureType::Typed { texel, .. })
            | Type::Uav { view: UavType::Typed(_, texel, _), .. } => texel.ty,
            Type::Array { element, .. }
            | Type::Patch { element, .. }
            | Type::Buffer(BufferType::Structured(element))
            | Type::Uav { view: UavType::Structured(element), .. } => element,
            _ => return None,
        }))
    }

    /// The methods that a built-in type has.
    pub fn methods_of(&self, ty: TypeId) -> Vec<Entry> {
        let unit = &self.source.unit;
        reference::methods(&unit.types, ty, &|it| unit.spell(it))
    }

    /// The type of a swizzle, or of a field of a built-in struct.
    pub fn part_of(&self, ty: TypeId, name: &str) -> Option<TypeId> {
        let lanes = match ty.numeric() {
            Some(Type::Matrix { .. }) => name.matches('_').count(),
            Some(_) if is_swizzle(name) => name.len(),
            _ => {
                let fields = &self.source.unit.types.structs[self.struct_of(ty)?].fields;
                return fields.iter().find(|it| it.name == name).map(|it| it.ty);
            }
        };
        match lanes {
            1 => ty.numeric_scalar().map(TypeId::scalar),
            2..=4 => ty.numeric_scalar().map(|it| TypeId::vector(it, lanes as u8)),
            _ => None,
        }
    }
}

pub const LANE_NAMES: [&str; 2] = ["xyzw", "rgba"];

pub fn is_swizzle(name: &str) -> bool {
    name.len() <= 4 && LANE_NAMES.iter().any(|set| name.chars().all(|it| set.contains(it)))
}

/// The type, if it is a number type that needs no checking.
pub fn numeric(kind: TypeSpecKind) -> Option<TypeId> {
    match kind {
        TypeSpecKind::Scalar(scalar) | TypeSpecKind::Synonym { scalar, columns: 0, .. } => {
            Some(TypeId::scalar(scalar))
        }
        TypeSpecKind::Vector(scalar, lanes)
        | TypeSpecKind::Synonym { scalar, rows: 0, columns: lanes, .. } => {
            Some(TypeId::vector(scalar, lanes))
        }
        TypeSpecKind::Matrix(scalar, rows, columns)
        | TypeSpecKind::Synonym { scalar, rows, columns, .. } => {
            Some(TypeId::matrix(scalar, rows, columns, Majority::Column))
        }
        _ => None,
    }
}

/// Those of every dialect, by all their names.
pub fn scalars() -> impl Iterator<Item = (&'static str, Scalar)> {
    let sized = [
        ("int32_t", Scalar::Int),
        ("uint32_t", Scalar::Uint),
        ("float32_t", Scalar::Float),
        ("float64_t", Scalar::Double),
    ];
    Scalar::ALL.into_iter().map(|it| (it.name(), it)).chain(sized)
}

/// The type that a word such as `float3` names.
pub fn numeric_named(word: &str) -> Option<TypeId> {
    let scalar = |name: &[u8]| scalars().find(|it| it.0.as_bytes() == name).map(|it| it.1);
    numeric(match *word.as_bytes() {
        [ref name @ .., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
            TypeSpecKind::Matrix(scalar(name)?, rows - b'0', columns - b'0')
        }
        [ref name @ .., lanes @ b'1'..=b'4'] => TypeSpecKind::Vector(scalar(name)?, lanes - b'0'),
        ref name => TypeSpecKind::Scalar(scalar(name)?),
    })
}
