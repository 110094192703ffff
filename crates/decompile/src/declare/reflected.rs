//! Layouts from the types of reflection data.

use std::rc::Rc;

use ferrofx_base::{Name, limits};
use ferrofx_d3d::chunk::Rdef;
use ferrofx_d3d::chunk::rdef::{self, BaseType, Class};
use ferrofx_d3d::sm1::ConstantTable;
use ferrofx_d3d::sm1::constant_table::{self as table, Base, RegisterSet};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Majority, Scalar};

use super::Globals;
use super::layout::{Layout, Member, Packing};
use crate::names::Names;
use crate::{Result, not_implemented, past_limit};

const SCALARS: [(BaseType, Scalar); 16] = [
    (BaseType::Bool, Scalar::Bool),
    (BaseType::Int, Scalar::Int),
    (BaseType::Uint, Scalar::Uint),
    (BaseType::Float, Scalar::Float),
    (BaseType::Double, Scalar::Double),
    (BaseType::Min8Float, Scalar::Min10Float),
    (BaseType::Min10Float, Scalar::Min10Float),
    (BaseType::Min16Float, Scalar::Min16Float),
    (BaseType::Min12Int, Scalar::Min12Int),
    (BaseType::Min16Int, Scalar::Min16Int),
    (BaseType::Min16Uint, Scalar::Min16Uint),
    (BaseType::Int16, Scalar::Int16),
    (BaseType::Uint16, Scalar::Uint16),
    (BaseType::Float16, Scalar::Float16),
    (BaseType::Int64, Scalar::Int64),
    (BaseType::Uint64, Scalar::Uint64),
];

/// A scalar, vector or matrix.
fn numeric(
    scalar: Option<Scalar>,
    size: [u16; 2],
    majority: Option<Majority>,
    packing: Packing,
) -> Result<Rc<Layout>> {
    let (Some(scalar), [1..=4, 1..=4]) = (scalar, size) else {
        return Err(not_implemented("a constant that is no number or struct"));
    };
    let size = size.map(|it| it as u8);
    Ok(match majority {
        Some(majority) => Layout::matrix(scalar, size, majority, packing),
        None => Layout::numbers(scalar, size[1]),
    })
}

/// A word of bit-fields has no name, and takes those of its fields.
fn member_name(rdef: &Rdef, member: &rdef::Member) -> String {
    match member.name.is_empty() {
        true => Vec::from_iter(rdef.ty(member.ty).members.iter().map(|it| &*it.name)).join("_"),
        false => member.name.to_string(),
    }
}

impl Globals<'_> {
    /// Counts a type that is read. Shared ones are read again at each use, so a small file could ask for many.
    fn spend_type(&mut self, depth: usize) -> Result<()> {
        self.types_read += 1;
        if depth > limits::BYTECODE_TYPE_DEPTH {
            return Err(past_limit("structs nest", limits::BYTECODE_TYPE_DEPTH));
        } else if self.types_read > limits::BYTECODE_RECORDS {
            return Err(past_limit("the members of all buffers are", limits::BYTECODE_RECORDS));
        }
        Ok(())
    }

    /// `owner` names a struct that has no name of its own.
    pub(super) fn reflected_layout(
        &mut self,
        rdef: &Rdef,
        index: rdef::TypeIndex,
        (owner, packing): (&str, Packing),
        depth: usize,
    ) -> Result<Rc<Layout>> {
        self.spend_type(depth)?;
        let ty = rdef.ty(index);
        let element = if ty.class == Class::Struct {
            let (mut members, mut names) = (Vec::new(), Names::default());
            for member in &ty.members {
                let layout =
                    self.reflected_layout(rdef, member.ty, (&member.name, packing), depth + 1)?;
                let name = names.claim(&member_name(rdef, member));
                members.push(Member::new(name, member.offset, layout));
            }
            let is_unnamed = |name: &&Name| name.is_empty() || name.ends_with("<unnamed>");
            match ty.name.as_ref() {
                // Each use repeats such a definition, so it may not hold another.
                Some(name)
                    if name == "<unnamed>"
                        && packing == Packing::Constant
                        && depth == 0
                        && !self.is_dxil() =>
                {
                    Layout::unnamed(members)
                }
                name => {
                    let name = name
                        .filter(|it| !is_unnamed(it))
                        .map_or_else(|| format!("{owner}_t"), Name::to_string);
                    self.structs.define(&mut self.names, &name, members)
                }
            }
        } else {
            let majority = match ty.class {
                Class::RowMajorMatrix => Some(Majority::Row),
                Class::ColumnMajorMatrix => Some(Majority::Column),
                _ => None,
            };
            let scalar = SCALARS.iter().find(|row| row.0 == ty.base_type).map(|row| row.1);
            numeric(scalar, [ty.rows, ty.columns], majority, packing)?
        };
        Ok(match ty.elements {
            0 => element,
            length => Layout::array(element, length.into(), packing),
        })
    }

    /// In the `b` registers each lane of a vector has its own, so there it is laid out as an array.
    pub(super) fn register_layout(
        &mut self,
        constants: &ConstantTable,
        index: table::TypeIndex,
        (owner, set): (&str, RegisterSet),
        depth: usize,
    ) -> Result<Rc<Layout>> {
        self.spend_type(depth)?;
        let (ty, packing) = (&constants.types[index], Packing::Registers);
        let element = if ty.class == table::Class::Struct {
            let (mut members, mut names, mut end) = (Vec::new(), Names::default(), 0u32);
            for (name, member) in &ty.members {
                let layout = self.register_layout(constants, *member, (name, set), depth + 1)?;
                let member = Member::new(names.claim(name), end, layout);
                end = member.end().checked_next_multiple_of(REGISTER_BYTES).unwrap_or(u32::MAX);
                members.push(member);
            }
            self.structs.define(&mut self.names, &format!("{owner}_t"), members)
        } else {
            let majority = match ty.class {
                table::Class::RowMatrix => Some(Majority::Row),
                table::Class::ColumnMatrix => Some(Majority::Column),
                _ => None,
            };
            let scalar = match ty.base {
                Base::Bool => Some(Scalar::Bool),
                Base::Int => Some(Scalar::Int),
                Base::Float => Some(Scalar::Float),
                _ => None,
            };
            match set == RegisterSet::Boolean && ty.columns > 1 && depth == 0 {
                true => Layout::array(Layout::numbers(Scalar::Bool, 1), ty.columns.into(), packing),
                false => numeric(scalar, [ty.rows, ty.columns], majority, packing)?,
            }
        };
        Ok(match ty.elements {
            0 | 1 => element,
            length => {
                self.register_strides.insert(packing.stride(&element).into());
                Layout::array(element, length.into(), packing)
            }
        })
    }
}
