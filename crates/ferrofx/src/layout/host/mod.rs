//! Structs for the program that fills the buffers.
//!
//! Each buffer becomes a [`Definition`] whose fields cover every byte, so the host's compiler adds no padding of
//! its own. `c` and `rust` only print them.
//!
//! In a constant buffer, the elements of an array, the vectors of a matrix and structs all start on a register, but
//! the last is not padded, and the next member may move in there. So each type is planned for the *room* that it
//! has. With room for its padding it is one plain field. Without, its last part becomes a field of its own:
//!
//! ```text
//! float2 taps[3];      Frame_taps taps[2];     // { float value[2]; uint8_t _pad0[8]; }
//!                      float taps_last[2];
//! float gain;          float gain;             // at 40
//! ```

mod c;
mod names;
mod rust;

use std::collections::HashMap;

use self::names::{Language, Names};
use super::{Array, Buffer, Layout, Member, Scalar, Struct, Type};
use crate::{Error, Message, Severity};

const REGISTER_BYTES: u32 = 16;

/// A language in which [`host_structs`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HostLanguage {
    /// A header for C11 and C++11.
    C,
    /// Items that can be a module, or go into one with `include!`.
    Rust,
}

/// Writes a struct for each constant buffer of the layouts, and for the element of each structured buffer, with
/// assertions on every offset and size. Each layout comes with a prefix for the names of its structs.
///
/// A buffer that several layouts have under one prefix is written once. It is an error if they disagree about it.
pub fn host_structs<'a>(
    language: HostLanguage,
    layouts: impl IntoIterator<Item = (&'a str, &'a Layout)>,
) -> Result<String, Error> {
    let (words, print): (_, fn(&[Definition]) -> String) = match language {
        HostLanguage::C => (&names::C, c::print),
        HostLanguage::Rust => (&names::RUST, rust::print),
    };
    let mut buffers = Vec::new();
    let mut by_name = HashMap::<_, Vec<(usize, &Buffer)>>::new();
    for (number, (prefix, layout)) in layouts.into_iter().enumerate() {
        for (name, buffer) in layout.buffers() {
            // One shader may have several `cbuffer`s of one name.
            let namesakes = by_name.entry((prefix, name)).or_default();
            if namesakes.iter().any(|(_, other)| *other == buffer) {
                continue;
            } else if namesakes.iter().any(|&(owner, _)| owner != number) {
                return Err(refusal(name, "two shaders give it different members"));
            }
            namesakes.push((number, buffer));
            buffers.push((prefix, name, buffer));
        }
    }
    // A struct that has two layouts keeps its name for the tight one.
    buffers.sort_by_key(|(.., buffer)| !buffer.is_structured);
    let (definitions, known, names) = (Vec::new(), HashMap::new(), Names::new(words));
    let mut plan = Plan { language: words, prefix: "", is_tight: false, definitions, known, names };
    for (prefix, name, buffer) in buffers {
        plan.prefix = prefix;
        plan.buffer(name, buffer).map_err(|why| refusal(name, &why))?;
    }
    Ok(print(&plan.definitions))
}

fn refusal(buffer: &str, why: &str) -> Error {
    let text = format!("cannot write a struct for `{}`: {why}", buffer.escape_debug());
    Message::new(Severity::Error, text).into()
}

/// One struct of the host's.
struct Definition {
    name: String,
    fields: Vec<Field>,
    size: u32,
    alignment: u32,
    /// Whether `alignment` is less than a field would give it, as where a struct with a `double` ends on an odd word.
    is_packed: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Field {
    name: String,
    offset: u32,
    shape: Shape,
    /// What the shader declares, unless this is padding.
    note: Option<String>,
}

/// A type of the host's.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape {
    element: Element,
    /// Of the arrays around the element, outermost first.
    lengths: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Element {
    Byte,
    Scalar(Scalar),
    /// An index into the definitions.
    Struct(usize),
}

impl Shape {
    fn of(element: Element, lengths: &[u32]) -> Shape {
        Shape { element, lengths: lengths.into() }
    }

    fn times(mut self, length: u32) -> Shape {
        self.lengths.insert(0, length);
        self
    }
}

/// The error says why no struct has the layout.
type Planned<T> = Result<T, String>;

struct Plan<'a> {
    language: &'static Language,
    prefix: &'a str,
    /// Whether the buffer being planned is a structured one.
    is_tight: bool,
    /// Each after those that it uses.
    definitions: Vec<Definition>,
    /// By the name that was asked for, and the fields.
    known: HashMap<(String, Vec<Field>), usize>,
    names: Names,
}

impl Plan<'_> {
    fn buffer(&mut self, name: &str, buffer: &Buffer) -> Planned<()> {
        // Before model 5.1, each element of an array of buffers has a name like `lights[2]`.
        let name = name.split('[').next().unwrap_or(name);
        self.is_tight = buffer.is_structured;
        match &buffer.ty {
            None => Err("the bytecode is stripped, or has two buffers of that name; compile the HLSL instead".into()),
            Some(_) if buffer.size > i32::MAX as u32 => Err("it is larger than 2 GB".into()),
            Some(ty) if ty.size() == 0 => Ok(()),
            Some(ty) => self.padded(name, ty, buffer.size).map(drop),
        }
    }

    /// A struct of exactly `size` bytes that holds a value of `ty`. `name` is for a type that has none.
    fn padded(&mut self, name: &str, ty: &Type, size: u32) -> Planned<Element> {
        match ty {
            Type::Struct(it) => self.define(name_or(it, name), &it.members, size),
            _ => self.define(
                name,
                &[Member { name: "value".into(), offset: 0, ty: ty.clone() }],
                size,
            ),
        }
    }

    fn define(&mut self, name: &str, members: &[Member], size: u32) -> Planned<Element> {
        let mut names = Names::new(self.language);
        let own_names = names.add_all(members.iter().map(|member| &*member.name));
        let ends = members.iter().skip(1).map(|next| next.offset).chain([size]);
        let (mut fields, mut gaps) = (Vec::new(), 0..);
        let mut pad = |fields: &mut Vec<Field>, names: &mut Names, offset: u32, end: u32| {
            if offset < end {
                let name = names.add(&format!("_pad{}", gaps.next().unwrap_or(0)));
                fields.push(Field {
                    name,
                    offset,
                    shape: Shape::of(Element::Byte, &[end - offset]),
                    note: None,
                });
            }
        };
        pad(&mut fields, &mut names, 0, members.first().map_or(size, |first| first.offset));
        for ((member, own_name), end) in members.iter().zip(own_names).zip(ends) {
            let room = end.checked_sub(member.offset).filter(|&room| room >= member.ty.size());
            let room = room.ok_or_else(|| {
                format!("`{}` overlaps what follows it", member.name.escape_debug())
            })?;
            let mut parts = Vec::new();
            self.parts(&format!("{name}_{}", member.name), &member.ty, room, &mut parts)?;
            let (mut offset, mut name, mut note) = (member.offset, own_name, describe(&member.ty));
            for (index, shape) in parts.into_iter().enumerate() {
                if index > 0 {
                    note = format!("the last of {name}");
                    name = names.add(&format!("{name}_last"));
                }
                let size = self.size(&shape);
                fields.push(Field { name: name.clone(), offset, shape, note: Some(note.clone()) });
                offset += size;
            }
            pad(&mut fields, &mut names, offset, end);
        }
        Ok(self.intern(name, fields, size))
    }

    /// Adds the shapes that hold a value of `ty`, end to end, in at most `room` bytes.
    fn parts(&mut self, name: &str, ty: &Type, room: u32, parts: &mut Vec<Shape>) -> Planned<()> {
        match ty {
            Type::Scalar(scalar) => parts.push(Shape::of(Element::Scalar(*scalar), &[])),
            Type::Vector(scalar, components) => {
                parts.push(Shape::of(Element::Scalar(*scalar), &[u32::from(*components)]));
            }
            Type::Matrix(matrix) => {
                let (vectors, components) = matrix.vectors_and_components();
                let [vectors, components] = [vectors, components].map(u32::from);
                let (number, padded) =
                    (Element::Scalar(matrix.scalar), matrix.stride / matrix.scalar.size());
                if vectors == 1 {
                    parts.push(Shape::of(number, &[1, components]));
                } else if vectors * matrix.stride <= room {
                    parts.push(Shape::of(number, &[vectors, padded]));
                } else {
                    parts.extend([
                        Shape::of(number, &[vectors - 1, padded]),
                        Shape::of(number, &[components]),
                    ]);
                }
            }
            Type::Array(array) => self.array_parts(name, array, room, parts)?,
            Type::Struct(declared) => {
                let unit = if self.is_tight { ty.widest_scalar() } else { REGISTER_BYTES };
                let element =
                    match ty.size().checked_next_multiple_of(unit).filter(|&it| it <= room) {
                        Some(size) => self.padded(name, ty, size)?,
                        None => {
                            let name = format!("{}_unpadded", name_or(declared, name));
                            self.define(&name, &declared.members, ty.size())?
                        }
                    };
                parts.push(Shape::of(element, &[]));
            }
        }
        Ok(())
    }

    fn array_parts(
        &mut self,
        name: &str,
        array: &Array,
        room: u32,
        parts: &mut Vec<Shape>,
    ) -> Planned<()> {
        let Array { element, length, stride } = array;
        let whole = (room / stride.max(&1)).min(*length);
        if whole > 0 {
            let mut plain = Vec::new();
            self.parts(name, element, *stride, &mut plain)?;
            let shape = match plain.pop() {
                Some(only) if plain.is_empty() && self.size(&only) == *stride => only,
                _ => Shape::of(self.padded(name, element, *stride)?, &[]),
            };
            parts.push(shape.times(whole));
        }
        if whole < *length {
            self.parts(name, element, room - whole * stride, parts)?;
        }
        Ok(())
    }

    fn size(&self, shape: &Shape) -> u32 {
        shape.lengths.iter().product::<u32>() * self.size_and_alignment(shape.element).0
    }

    fn size_and_alignment(&self, element: Element) -> (u32, u32) {
        match element {
            Element::Byte => (1, 1),
            Element::Scalar(scalar) => (scalar.size(), scalar.size()),
            Element::Struct(index) => {
                (self.definitions[index].size, self.definitions[index].alignment)
            }
        }
    }

    fn intern(&mut self, name: &str, fields: Vec<Field>, size: u32) -> Element {
        let key = (format!("{}{}", self.prefix, name.trim_start_matches('$')), fields);
        if let Some(&index) = self.known.get(&key) {
            return Element::Struct(index);
        }
        let wanted = |field: &Field| self.size_and_alignment(field.shape.element).1;
        let natural = key.1.iter().map(wanted).max().unwrap_or(1);
        let misaligned = key.1.iter().filter(|it| it.offset % wanted(it) != 0).map(|it| it.offset);
        let alignment =
            misaligned.chain([size]).fold(natural, |most, at| most.min(1 << at.trailing_zeros()));
        let name = self.names.add(&key.0);
        let is_packed = alignment < natural;
        self.definitions.push(Definition {
            name,
            fields: key.1.clone(),
            size,
            alignment,
            is_packed,
        });
        self.known.insert(key, self.definitions.len() - 1);
        Element::Struct(self.definitions.len() - 1)
    }
}

fn name_or<'a>(declared: &'a Struct, other: &'a str) -> &'a str {
    if declared.name.is_empty() { other } else { &declared.name }
}

/// For a comment, so it keeps only the characters that a type has.
fn describe(ty: &Type) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " _[]:".contains(letter);
    let mut element = ty;
    while let Type::Array(array) = element {
        element = &array.element;
    }
    let order = match element {
        Type::Matrix(matrix) if matrix.is_row_major => ", as [row][column]",
        Type::Matrix(_) => ", as [column][row]",
        _ => "",
    };
    ty.to_string().replace(|letter| !is_plain(letter), "_") + order
}
