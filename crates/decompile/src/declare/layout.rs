//! Types with the offset of each part, and the text that declares them.

use std::rc::Rc;

use ferrofx_base::Name;
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Majority, Scalar};
use rustc_hash::FxHashMap;

use crate::literal::{Context, literal};
use crate::names::{Names, type_name};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Packing {
    /// Of constant buffers.
    Constant,
    /// Of structured buffers and group-shared memory.
    Tight,
    /// Of Direct3D 9, where each vector has a register.
    Registers,
}

pub(crate) enum Shape {
    Numbers {
        scalar: Scalar,
        lanes: u8,
    },
    /// `stride` is between the vectors that are stored.
    Matrix {
        scalar: Scalar,
        rows: u8,
        columns: u8,
        majority: Majority,
        stride: u32,
    },
    Array {
        element: Rc<Layout>,
        length: u32,
        stride: u32,
    },
    /// The variables of a buffer are a struct with no name.
    Struct {
        name: Name,
        members: Vec<Member>,
    },
}

pub(crate) struct Layout {
    pub shape: Shape,
    /// Up to the end of its last number.
    pub bytes: u32,
    /// In a tight layout.
    pub alignment: u32,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub name: Name,
    pub offset: u32,
    pub layout: Rc<Layout>,
    /// False only if the reflection data says so.
    pub is_used: bool,
}

impl Member {
    pub fn new(name: Name, offset: u32, layout: Rc<Layout>) -> Member {
        Member { name, offset, layout, is_used: true }
    }

    pub fn end(&self) -> u32 {
        self.offset.saturating_add(self.layout.bytes)
    }
}

pub(crate) fn bytes_of(scalar: Scalar) -> u32 {
    scalar.width() / 8
}

fn round_up(bytes: u32, unit: u32) -> u32 {
    bytes.checked_next_multiple_of(unit).unwrap_or(u32::MAX)
}

impl Packing {
    pub fn stride(self, element: &Layout) -> u32 {
        let unit = if self == Packing::Tight { element.alignment } else { REGISTER_BYTES };
        round_up(element.bytes.max(1), unit)
    }

    /// Where a compiler puts a field of a tight struct that follows others, which end at `end`.
    pub fn tight_offset(layout: &Layout, end: u32) -> u32 {
        round_up(end, layout.alignment)
    }

    /// Where a compiler puts a variable of a constant buffer that follows others, which end at `end`.
    pub fn constant_offset(layout: &Layout, end: u32) -> u32 {
        let offset = round_up(end, layout.alignment);
        let fits = offset % REGISTER_BYTES + layout.bytes.min(REGISTER_BYTES + 1) <= REGISTER_BYTES;
        match layout.shape {
            Shape::Numbers { .. } if fits => offset,
            Shape::Matrix { stride, .. } if fits && layout.bytes <= stride => offset,
            _ => round_up(end, REGISTER_BYTES),
        }
    }
}

impl Layout {
    pub fn numbers(scalar: Scalar, lanes: u8) -> Rc<Layout> {
        let (shape, alignment) = (Shape::Numbers { scalar, lanes }, bytes_of(scalar));
        Rc::new(Layout { shape, bytes: alignment * u32::from(lanes), alignment })
    }

    pub fn matrix(
        scalar: Scalar,
        [rows, columns]: [u8; 2],
        majority: Majority,
        packing: Packing,
    ) -> Rc<Layout> {
        let (vectors, lanes) = majority.vectors_and_lanes(rows, columns);
        let vector = Layout::numbers(scalar, lanes);
        let stride = packing.stride(&vector);
        Rc::new(Layout {
            shape: Shape::Matrix { scalar, rows, columns, majority, stride },
            bytes: stride * u32::from(vectors - 1) + vector.bytes,
            alignment: vector.alignment,
        })
    }

    pub fn array(element: Rc<Layout>, length: u32, packing: Packing) -> Rc<Layout> {
        let (stride, alignment) = (packing.stride(&element), element.alignment);
        let bytes = stride.saturating_mul(length.saturating_sub(1)).saturating_add(element.bytes);
        Rc::new(Layout { shape: Shape::Array { element, length, stride }, bytes, alignment })
    }

    pub fn structure(name: Name, mut members: Vec<Member>) -> Rc<Layout> {
        members.sort_by_key(|member| member.offset);
        let bytes = members.iter().map(Member::end).max().unwrap_or(0);
        let alignment = members.iter().map(|member| member.layout.alignment).max().unwrap_or(4);
        Rc::new(Layout { shape: Shape::Struct { name, members }, bytes, alignment })
    }

    /// A struct that is defined where its variable is declared. Its name is that definition.
    pub fn unnamed(members: Vec<Member>) -> Rc<Layout> {
        Layout::structure(format!("struct\n{{\n{}}}", fields(&members)).into(), members)
    }

    /// Such as `float4`. An array gives that of its elements.
    pub fn name(&self) -> String {
        match &self.shape {
            &Shape::Numbers { scalar, lanes } => type_name(scalar, lanes.into()),
            Shape::Matrix { scalar, rows, columns, majority, .. } => {
                let modifier = if *majority == Majority::Row { "row_major " } else { "" };
                format!("{modifier}{}{rows}x{columns}", scalar.name())
            }
            Shape::Array { element, .. } => element.name(),
            Shape::Struct { name, .. } => name.to_string(),
        }
    }

    /// Such as `float4 colours[2]`.
    pub fn declaration(&self, name: &str) -> String {
        match self.shape {
            Shape::Array { length, .. } => format!("{} {name}[{length}]", self.name()),
            _ => format!("{} {name}", self.name()),
        }
    }

    /// Such as ` = { 1, 0.5 }`. `bits` gives the number at an offset, and `order` is that in which a matrix is listed.
    pub fn initialiser(&self, order: Majority, bits: &dyn Fn(Scalar, u32) -> u64) -> String {
        let mut numbers = Vec::new();
        self.each_number(order, 0, &mut |scalar, offset| {
            numbers.push(literal(scalar, bits(scalar, offset), Context::Typed));
        });
        match self.shape {
            Shape::Numbers { lanes: 1, .. } => format!(" = {}", numbers[0]),
            _ => format!(" = {{ {} }}", numbers.join(", ")),
        }
    }

    /// That of each number.
    pub fn offsets(&self) -> Vec<u32> {
        let mut offsets = Vec::new();
        self.each_number(Majority::Row, 0, &mut |_, offset| offsets.push(offset));
        offsets
    }

    /// In the order of an initialiser. The depth of a layout is bounded where it is read.
    fn each_number(&self, order: Majority, offset: u32, visit: &mut dyn FnMut(Scalar, u32)) {
        match &self.shape {
            &Shape::Numbers { scalar, lanes } => (0..u32::from(lanes))
                .for_each(|lane| visit(scalar, offset + lane * bytes_of(scalar))),
            &Shape::Matrix { scalar, rows, columns, majority, stride } => {
                for nth in 0..rows * columns {
                    let (row, column) = if order == Majority::Row {
                        (nth / columns, nth % columns)
                    } else {
                        (nth % rows, nth / rows)
                    };
                    let (vector, lane) = majority.vectors_and_lanes(row, column);
                    let within = u32::from(vector) * stride + u32::from(lane) * bytes_of(scalar);
                    visit(scalar, offset + within);
                }
            }
            Shape::Array { element, length, stride } => {
                (0..*length).for_each(|at| element.each_number(order, offset + at * stride, visit))
            }
            Shape::Struct { members, .. } => members
                .iter()
                .for_each(|it| it.layout.each_number(order, offset + it.offset, visit)),
        }
    }
}

/// A line of a struct or buffer, which an unnamed struct makes several.
pub(crate) fn indented(declaration: &str) -> String {
    format!("    {};\n", declaration.replace('\n', "\n    "))
}

fn fields(members: &[Member]) -> String {
    members.iter().map(|it| indented(&it.layout.declaration(&it.name))).collect()
}

/// The structs of a file, each after those that it holds.
#[derive(Default)]
pub(crate) struct Structs {
    pub definitions: Vec<String>,
    /// By the name that was wanted, and the text of the members.
    names: FxHashMap<(Name, String), Name>,
}

impl Structs {
    /// A name for the type, which an array gets from a `typedef`.
    pub fn type_name(&mut self, names: &mut Names, owner: &str, layout: &Layout) -> String {
        if !matches!(layout.shape, Shape::Array { .. }) {
            return layout.name();
        }
        let name = names.claim(&format!("{owner}_t"));
        self.definitions.push(format!("typedef {};\n", layout.declaration(&name)));
        name.into()
    }

    /// Two that are written alike are one, whatever their packing.
    pub fn define(&mut self, names: &mut Names, wanted: &str, members: Vec<Member>) -> Rc<Layout> {
        let name =
            self.names.entry((wanted.into(), fields(&members))).or_insert_with_key(|(_, body)| {
                let name = names.claim(wanted);
                self.definitions.push(format!("struct {name}\n{{\n{body}}};\n"));
                name
            });
        Layout::structure(name.clone(), members)
    }
}
