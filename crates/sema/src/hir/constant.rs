//! The values of the expressions that the checker has worked out.

use ferrofx_ir::types::{Scalar, Type, TypeId, TypeTable};
use smallvec::SmallVec;

use super::{ExprId, ExprKind, List, Modifiers, Storage, Unit};
use crate::constant::Number;

#[derive(Clone, Copy, Debug)]
pub enum Constant {
    /// One number of this type, converted to that of each component.
    Repeated(Number, Scalar),
    Listed(List<Number>),
}

pub type Scalars = SmallVec<[Scalar; 16]>;

impl Unit {
    #[inline]
    pub fn constant(&self, mut id: ExprId) -> Option<Constant> {
        loop {
            let declaration = match self[id].kind {
                ExprKind::Literal(number) => {
                    return Some(Constant::Repeated(number, self[id].ty.numeric_scalar()?));
                }
                ExprKind::Constant(list) => return Some(Constant::Listed(list)),
                ExprKind::Local(local) => &self[local],
                ExprKind::Global(global) if self[global].storage == Storage::Static => {
                    &self[global].declaration
                }
                _ if self[id].ty <= TypeId::VOID => return None,
                _ => return self.aggregates.get(&id).copied(),
            };
            // A parameter's initialiser is only its default.
            let is_fixed =
                declaration.modifiers & (Modifiers::CONST | Modifiers::IN) == Modifiers::CONST;
            // One that names its own variable comes after it.
            id = declaration.initialiser.filter(|&value| is_fixed && value < id)?;
        }
    }

    /// Each component of a constant expression, with its type.
    pub fn components(&self, id: ExprId) -> Option<SmallVec<[(Scalar, Number); 4]>> {
        let (constant, scalars) = (self.constant(id)?, self.scalars(self[id].ty)?);
        let number = |(at, scalar)| match constant {
            Constant::Repeated(number, from) if from == scalar => (scalar, number),
            Constant::Repeated(number, from) => (scalar, number.convert(from, scalar)),
            Constant::Listed(list) => (scalar, self[list][at]),
        };
        Some(scalars.into_iter().enumerate().map(number).collect())
    }

    /// The type of each component, unless one is an object.
    pub fn scalars(&self, ty: TypeId) -> Option<Scalars> {
        let mut scalars = Scalars::new();
        add_scalars(&self.types, ty, &mut scalars).map(|()| scalars)
    }
}

fn add_scalars(types: &TypeTable, ty: TypeId, scalars: &mut Scalars) -> Option<()> {
    let (scalar, count) = match types.get(ty) {
        Type::Scalar(scalar) => (scalar, 1),
        Type::Vector(scalar, lanes) => (scalar, lanes),
        Type::Matrix { scalar, rows, columns, .. } => (scalar, rows * columns),
        Type::Struct(id) => {
            return types.structs[id]
                .fields
                .iter()
                .try_for_each(|field| add_scalars(types, field.ty, scalars));
        }
        Type::Array { element, length } => {
            let start = scalars.len();
            add_scalars(types, element, scalars)?;
            let each = scalars.len() - start;
            (start..start + each * (length as usize).saturating_sub(1))
                .for_each(|at| scalars.push(scalars[at]));
            return Some(());
        }
        _ => return None,
    };
    scalars.extend(std::iter::repeat_n(scalar, count.into()));
    Some(())
}
