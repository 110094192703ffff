//! Reads as much of a PDB's types as it takes to name the part of a variable at an offset.

use std::fmt::{self, Write};

use ferrofx_base::limits::BYTECODE_TYPE_DEPTH;

use super::record::{FIRST_TYPE, leaf, next_name, next_record};
use super::types::DOUBLE;
use crate::Result;
use crate::bytes::Reader;
use crate::listing::printable;

#[derive(Clone, Debug)]
enum Shape {
    /// It has no parts that a listing names.
    Whole,
    /// A struct is its list of fields.
    Same(u32),
    Vector {
        lane: u32,
    },
    Matrix {
        lane: u32,
        stride: u32,
        is_row_major: bool,
    },
    Array {
        element: u32,
        stride: u32,
    },
    /// The offset, type and name of each, in order.
    Fields(Vec<(u32, u32, String)>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Shapes(Vec<Shape>);

impl Shapes {
    pub fn read(mut stream: Reader<'_>) -> Result<Shapes> {
        let [_, header, _, _, size] = stream.words()?;
        let (mut records, mut shapes) = (stream.at(header).block(size as usize)?, Vec::new());
        while records.remaining() > 0 {
            let (kind, record) = next_record(&mut records)?;
            shapes.push(shape(kind, record)?);
        }
        Ok(Shapes(shapes))
    }

    /// Writes the indices, fields and lane that lead to a byte of a type.
    pub fn write_path(&self, out: &mut impl Write, mut ty: u32, mut byte: u32) -> fmt::Result {
        for _ in 0..2 * BYTECODE_TYPE_DEPTH {
            match ty.checked_sub(FIRST_TYPE).and_then(|index| self.0.get(index as usize)) {
                None | Some(Shape::Whole) => break,
                Some(&Shape::Same(other)) => ty = other,
                Some(Shape::Vector { lane }) => {
                    return write!(out, ".{}", ['x', 'y', 'z', 'w'][(byte / lane) as usize % 4]);
                }
                Some(&Shape::Matrix { lane, stride, is_row_major }) => {
                    let (major, minor) = (byte / stride, byte % stride / lane);
                    let (row, column) = if is_row_major { (major, minor) } else { (minor, major) };
                    return write!(out, "._m{row}{column}");
                }
                Some(&Shape::Array { element, stride }) => {
                    write!(out, "[{}]", byte / stride)?;
                    (ty, byte) = (element, byte % stride);
                }
                Some(Shape::Fields(fields)) => {
                    let before = &fields[..fields.partition_point(|field| field.0 <= byte)];
                    let Some((offset, field, name)) = before.last() else { break };
                    if !name.is_empty() {
                        write!(out, ".{name}")?;
                    }
                    (ty, byte) = (*field, byte.saturating_sub(*offset));
                }
            }
        }
        Ok(())
    }
}

fn shape(kind: u16, mut record: Reader<'_>) -> Result<Shape> {
    let lane = |scalar| if scalar == DOUBLE { 8 } else { 4 };
    Ok(match kind {
        leaf::MODIFIER | leaf::ALIAS => Shape::Same(record.u32()?),
        leaf::STRUCT | leaf::CLASS => Shape::Same(record.words::<2>()?[1]),
        leaf::VECTOR => Shape::Vector { lane: lane(record.u32()?) },
        leaf::MATRIX => {
            let ([scalar, _, _, stride], [flags]) = (record.words()?, record.array()?);
            Shape::Matrix {
                lane: lane(scalar),
                stride: stride.max(1),
                is_row_major: flags & 1 != 0,
            }
        }
        leaf::ARRAY => {
            let [element, _, stride] = record.words()?;
            Shape::Array { element, stride: stride.max(1) }
        }
        leaf::FIELDS => Shape::Fields(fields(record)?),
        _ => Shape::Whole,
    })
}

/// An entry has no length, so the list is read up to the first that is no field or base.
fn fields(mut list: Reader<'_>) -> Result<Vec<(u32, u32, String)>> {
    let mut fields = Vec::new();
    while list.remaining() > 0 {
        let kind = list.u16()?;
        if !matches!(kind, leaf::MEMBER | leaf::BASE_CLASS | leaf::BASE_INTERFACE) {
            break;
        }
        let (_access, ty) = (list.u16()?, list.u32()?);
        let offset = match list.u16()? {
            small @ ..leaf::NUMERIC => small.into(),
            leaf::UNSIGNED_SHORT => list.u16()?.into(),
            _ => list.u32()?,
        };
        let name = if kind == leaf::MEMBER { next_name(&mut list)? } else { b"" };
        fields.push((offset, ty, printable(name)));
        list.bytes(list.remaining() % 4)?;
    }
    fields.sort_by_key(|field| field.0);
    Ok(fields)
}
