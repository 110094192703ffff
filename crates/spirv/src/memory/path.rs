//! From the IR's offsets into a buffer to the members that lie there.
//!
//! Lowering makes an offset the sum of two parts. The fixed part has the offsets of the fields and the literal indices.
//! The moving part has each other index times its stride. So the fixed part alone says which field of each struct is
//! meant, and each array on the way takes its index out of the sum:
//!
//! ```text
//! struct Light { float4 place; float3 colour; } lights[8];
//! lights[i].colour      is bytes 16 + 32 * i      is the path lights, i, colour
//! ```
//!
//! That needs no arithmetic where the moving part is one index times the array's stride. Otherwise it is a division.

use ferrofx_ir::layout::common_divisor;
use ferrofx_ir::{Body, Op, Operand};
use smallvec::SmallVec;
use spirv::Op as Spv;

use super::descriptor::DescriptorPointer;
use super::members::{Form, NodeId};
use crate::emitter::Emitter;
use crate::types::{Id, Val, ValueType};

/// A factor past this is a negative number, or no stride.
const MOST_FACTOR: u32 = 1 << 16;
/// How deep a sum is searched for a common factor.
const SUM_DEPTH: u32 = 4;

/// `value * scale` bytes.
#[derive(Clone, Copy)]
pub(super) struct Moving {
    value: Val,
    scale: u32,
    /// What the bytes are known to be a multiple of.
    pub multiple: u32,
    /// The most that `value` can be.
    most: u64,
}

/// What happens to an index that may pass the end of its array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IndexGuard {
    None,
    Clamp,
    /// The read gives zero.
    Check,
}

/// An offset into a value of a buffer.
#[derive(Clone)]
pub(super) struct Address {
    pub access: DescriptorPointer,
    /// The way from the descriptor to the value.
    pub indices: SmallVec<[Id; 6]>,
    pub node: NodeId,
    pub fixed: u32,
    pub moving: Option<Moving>,
    pub guard: IndexGuard,
}

/// The scalar or vector that holds a byte.
pub(super) struct Leaf {
    pub indices: SmallVec<[Id; 6]>,
    pub shape: ValueType,
    pub lane: usize,
    /// The byte is in the upper word of a number of 64 bits.
    pub is_high: bool,
    pub in_range: Option<Val>,
    /// The last two indices are a row and a column of this matrix, and are constants.
    pub in_columns: Option<(NodeId, [u32; 2])>,
}

/// An [`Address`] on its way down.
struct Cursor {
    fixed: u32,
    moving: Option<Moving>,
    /// What to add to `moving` to get the offset in the value at hand.
    rest: i64,
    guard: IndexGuard,
    in_range: Option<Val>,
}

#[derive(Clone, Copy)]
enum Index {
    Fixed(u32),
    Moving(Val),
}

/// The operands of a single lane that `op` makes.
fn made_by(body: &Body, lane: Operand, op: Op) -> Option<[Operand; 2]> {
    let lane = body.origin(lane, 0);
    let inst = Some(&body[lane]).filter(|inst| inst.op == op)?;
    Some([0, 1].map(|at| inst.arg(at).lane(lane.source(0))))
}

/// A lane as another, with a constant that `op` joins to it.
fn with_constant(body: &Body, lane: Operand, op: Op) -> Option<(Operand, u32)> {
    let [a, b] = made_by(body, lane, op)?;
    let swapped = || Some((b, body.constant(a, 0)? as u32)).filter(|_| op != Op::Shl);
    body.constant(b, 0).map(|constant| (a, constant as u32)).or_else(swapped)
}

fn as_product(body: &Body, lane: Operand) -> Option<(Operand, u32)> {
    let shifted =
        || with_constant(body, lane, Op::Shl).map(|(value, bits)| (value, 1 << (bits & 31)));
    with_constant(body, lane, Op::IMul)
        .or_else(shifted)
        .filter(|it| (1..=MOST_FACTOR).contains(&it.1))
}

fn multiple_of(body: &Body, lane: Operand, depth: u32) -> u32 {
    match (as_product(body, lane), made_by(body, lane, Op::IAdd)) {
        (Some((_, factor)), _) => factor,
        (_, Some([a, b])) if depth > 0 => {
            common_divisor(multiple_of(body, a, depth - 1), multiple_of(body, b, depth - 1))
        }
        _ => 1,
    }
}

/// The fixed and the moving part of an offset into an element of a structured buffer.
pub(super) fn split_offset(body: &Body, offset: Operand) -> (u32, Option<Operand>) {
    match (body.constant(offset, 0), with_constant(body, offset, Op::IAdd)) {
        (Some(fixed), _) => (fixed as u32, None),
        (_, Some((moving, fixed))) => (fixed, Some(moving)),
        _ => (0, Some(offset)),
    }
}

impl Emitter<'_> {
    /// `unit` is the bytes that `offset` counts.
    pub(super) fn moving(&mut self, offset: Operand, unit: u32) -> Moving {
        let multiple = unit * multiple_of(self.body, offset, SUM_DEPTH);
        let (value, factor) = as_product(self.body, offset).unwrap_or((offset, 1));
        Moving {
            most: self.greatest(value),
            value: self.operand(value),
            scale: unit * factor,
            multiple,
        }
    }

    /// `None` where there is no member.
    pub(super) fn leaf(&mut self, address: &Address, byte: u32) -> Option<Leaf> {
        let fixed = address.fixed.checked_add(byte)?;
        let Address { mut node, moving, guard, .. } = *address;
        let mut cursor = Cursor { fixed, moving, rest: fixed.into(), guard, in_range: None };
        let mut indices = address.indices.clone();
        loop {
            let at =
                Some(&self.resources.members.nodes[node]).filter(|it| cursor.fixed < it.size)?;
            let index = match at.form {
                Form::Struct { ref fields, .. } => {
                    let before = &fields[..fields.partition_point(|it| it.offset <= cursor.fixed)];
                    let member = before
                        .iter()
                        .rposition(|it| self.resources.members.nodes[it.node].size > 0)?;
                    node = fields[member].node;
                    cursor.fixed -= fields[member].offset;
                    cursor.rest -= i64::from(fields[member].offset);
                    Index::Fixed(member as u32)
                }
                Form::Array { element, length, stride, .. } => {
                    node = element;
                    self.step(&mut cursor, length, stride)
                }
                Form::Vector(shape) => {
                    cursor.moving.take_if(|it| it.multiple >= at.size);
                    let (shape, lane) =
                        match self.step(&mut cursor, shape.lanes() as u32, shape.num.bytes()) {
                            Index::Moving(lane) if shape.lanes() > 1 => {
                                indices.push(lane.id);
                                (shape.num.into(), 0)
                            }
                            Index::Moving(_) => (shape, 0),
                            Index::Fixed(lane) => (shape, lane as usize),
                        };
                    let (is_high, in_range) = (cursor.fixed >= 4, cursor.in_range);
                    return Some(Leaf {
                        indices,
                        shape,
                        lane,
                        is_high,
                        in_range,
                        in_columns: None,
                    });
                }
                Form::Columns { column: shape, length, stride } => {
                    let column = self.step(&mut cursor, length, stride);
                    let (rows, width) = (shape.lanes() as u32, shape.num.bytes());
                    if cursor.fixed >= rows * width {
                        return None;
                    }
                    let row = self.step(&mut cursor, rows, width);
                    let in_columns = match (row, column) {
                        (Index::Fixed(row), Index::Fixed(column)) => Some((node, [row, column])),
                        _ => None,
                    };
                    indices.extend([row, column].map(|index| self.index_id(index)));
                    let (is_high, in_range) = (cursor.fixed >= 4, cursor.in_range);
                    return Some(Leaf {
                        indices,
                        shape: shape.num.into(),
                        lane: 0,
                        is_high,
                        in_range,
                        in_columns,
                    });
                }
            };
            indices.push(self.index_id(index));
        }
    }

    fn index_id(&mut self, index: Index) -> Id {
        match index {
            Index::Fixed(index) => self.w.uint(index).id,
            Index::Moving(index) => index.id,
        }
    }

    /// Goes into the element of an array.
    fn step(&mut self, cursor: &mut Cursor, length: u32, stride: u32) -> Index {
        let fixed = cursor.fixed / stride;
        cursor.fixed %= stride;
        // Only one multiple lies inside, and a clamp may as well give that.
        cursor
            .moving
            .take_if(|it| cursor.guard == IndexGuard::Clamp && it.multiple >= length * stride);
        let Some(Moving { value, scale, multiple, most }) = cursor.moving else {
            return Index::Fixed(fixed);
        };
        let (unit, rest) = (common_divisor(scale, stride), cursor.rest);
        let (factor, units) = (scale / unit, stride / unit);
        let first = rest.div_euclid(unit.into());
        let last = (most * u64::from(factor)).saturating_add_signed(first) / u64::from(units);
        if units > 1 && first >= 0 && [first as u64 / u64::from(units), last] == [fixed.into(); 2] {
            cursor.rest -= i64::from(fixed * stride);
            return Index::Fixed(fixed);
        }
        let scaled = if factor == 1 { value } else { self.w.binary_with(Spv::IMul, value, factor) };
        let sum = self.add(scaled, first as u32);
        let index = if units == 1 { sum } else { self.w.binary_with(Spv::UDiv, sum, units) };
        cursor.rest = rest.rem_euclid(unit.into());
        cursor.moving = (!multiple.is_multiple_of(stride)).then(|| Moving {
            value: self.w.binary_with(Spv::UMod, sum, units),
            scale: unit,
            multiple: common_divisor(multiple, stride),
            most: u64::from(units) - 1,
        });
        Index::Moving(match cursor.guard {
            _ if first >= 0 && last < length.into() => index,
            IndexGuard::None => index,
            IndexGuard::Clamp => self.w.at_most(index, length - 1),
            IndexGuard::Check => {
                let in_range = self.w.compare_with(Spv::ULessThan, index, length);
                cursor.in_range = self.w.both(cursor.in_range, Some(in_range));
                self.w.zero_unless(Some(in_range), index)
            }
        })
    }
}
