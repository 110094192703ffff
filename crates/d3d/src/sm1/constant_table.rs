//! The constant table (CTAB): the names, types and registers of a program's uniforms.

use ferrofx_base::{Id, IdVec, Name, ids, limits};
use rustc_hash::FxHashMap;

use super::{Comment, RegisterFile};
use crate::bytes::{Reader, Writer, halves};
use crate::coded::coded;
use crate::{Coded, Result};

ids! {
    /// Equal types may have different ids: FXC shares a record only between equal source types.
    pub struct TypeIndex;
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConstantTable {
    pub creator: Name,
    /// The program's version token.
    pub version: u32,
    /// The compile flags.
    pub flags: u32,
    /// The profile's name.
    pub target: Name,
    /// FXC sorts them by name. A uniform has an entry for each register set that it is in.
    pub constants: Vec<Constant>,
    /// A struct's members come before it.
    pub types: IdVec<TypeIndex, ConstantType>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    pub name: Name,
    pub set: RegisterSet,
    pub register: u16,
    /// Up to the last register in use, so it may be fewer than the type has.
    pub count: u16,
    /// If the source named the register, the first that is read.
    pub reserved: Option<u16>,
    pub ty: TypeIndex,
    /// The contents of all the type's registers: one word for a `b#`, and otherwise four.
    pub default: Option<Vec<u32>>,
}

coded! {
    RegisterSet: u16, "register set" {
        Boolean 0 "b";
        Integer 1 "i";
        Float 2 "c";
        Sampler 3 "s";
    }

    /// `D3DXPARAMETER_CLASS`.
    Class: u16, "class of type" {
        Scalar 0 "scalar";
        Vector 1 "vector";
        RowMatrix 2 "row_major";
        ColumnMatrix 3 "column_major";
        Object 4 "object";
        Struct 5 "struct";
    }

    /// `D3DXPARAMETER_TYPE`.
    Base: u16, "base type" {
        Void 0 "void";
        Bool 1 "bool";
        Int 2 "int";
        Float 3 "float";
        String 4 "string";
        Texture 5 "texture";
        Texture1D 6 "Texture1D";
        Texture2D 7 "Texture2D";
        Texture3D 8 "Texture3D";
        TextureCube 9 "TextureCube";
        Sampler 10 "sampler";
        Sampler1D 11 "sampler1D";
        Sampler2D 12 "sampler2D";
        Sampler3D 13 "sampler3D";
        SamplerCube 14 "samplerCUBE";
        PixelShader 15 "pixelshader";
        VertexShader 16 "vertexshader";
        PixelFragment 17 "pixelfragment";
        VertexFragment 18 "vertexfragment";
        Unsupported 19 "unknown";
    }
}

impl RegisterSet {
    pub fn file(self) -> RegisterFile {
        use RegisterFile::*;
        [Boolean, Integer, Constant, Sampler][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConstantType {
    pub class: Class,
    pub base: Base,
    pub rows: u16,
    /// For a struct, the scalars in one element.
    pub columns: u16,
    /// 1 unless it is an array.
    pub elements: u16,
    pub members: Vec<(Name, TypeIndex)>,
}

impl ConstantType {
    /// Its size in registers of four lanes, given those of its members.
    fn registers(&self, members: impl Iterator<Item = usize>) -> usize {
        let own = match self.class {
            Class::ColumnMatrix => self.columns,
            Class::Struct => 0,
            Class::Scalar | Class::Vector | Class::RowMatrix | Class::Object => self.rows,
        };
        members.fold(own.into(), usize::saturating_add).saturating_mul(self.elements.into())
    }

    fn scalars(&self) -> usize {
        (usize::from(self.rows) * usize::from(self.columns)).saturating_mul(self.elements.into())
    }
}

const HEADER_WORDS: usize = 7;
const CONSTANT_WORDS: usize = 5;
/// In the last half of a constant's third word, below [`Constant::reserved`].
const RESERVED: u16 = 2;

impl ConstantTable {
    /// The first word of the comment that holds one.
    pub const TAG: [u8; 4] = *b"CTAB";

    /// Reads what follows the tag. Offsets in errors count from there.
    pub fn read(bytes: &[u8]) -> Result<ConstantTable> {
        let block = Reader::new(bytes, 0);
        let [_, creator, version, count, first, flags, target] = block.at(0).words()?;
        let mut reader = TableReader::default();
        let constants = block.table(first, count, 4 * CONSTANT_WORDS, |at| reader.constant(at))?;
        let (creator, target) = (block.name_at(creator)?, block.name_at(target)?);
        Ok(ConstantTable { creator, version, flags, target, constants, types: reader.types })
    }

    /// Gives each number without a default that of 0, as FXC does in an effect. D3DX copies a
    /// constant's registers from its default's offset, even if that is 0, and refuses an effect in
    /// which they would run past the table.
    pub fn fill_defaults(&mut self) {
        let mut registers = IdVec::<TypeIndex, usize>::default();
        for ty in self.types.iter() {
            registers.push(ty.registers(ty.members.iter().map(|member| registers[member.1])));
        }
        for constant in self.constants.iter_mut().filter(|it| it.default.is_none()) {
            let (blank, count) = match constant.set {
                RegisterSet::Boolean => (&[0][..], self.types[constant.ty].scalars()),
                RegisterSet::Integer => (&[0, 0, 1, 0][..], registers[constant.ty]),
                RegisterSet::Float => (&[0; 4][..], registers[constant.ty]),
                RegisterSet::Sampler => continue,
            };
            // A longer one fits in no comment either.
            constant.default = Some(blank.repeat(count.min(Comment::MAX_BYTES / 4)));
        }
    }

    /// The comment that holds it, or `None` if it is too large for one.
    pub fn to_comment(&self) -> Option<Comment> {
        let mut bytes = Vec::with_capacity(128 + 64 * self.constants.len());
        bytes.extend(Self::TAG);
        self.write(&mut bytes);
        (bytes.len() <= Comment::MAX_BYTES).then_some(Comment { before: 0, bytes })
    }

    /// Appends what follows the tag.
    pub fn write<'a>(&'a self, out: &'a mut Vec<u8>) {
        let mut out = Writer::new(out);
        out.reserve(HEADER_WORDS);
        let first = out.reserve(CONSTANT_WORDS * self.constants.len());
        let mut offsets = vec![0; self.types.len()];
        self.constants.iter().fold(first, |at, constant| {
            let reserved = constant.reserved.map_or(0, |register| register << 2 | RESERVED);
            let record = [
                out.string(&constant.name),
                halves(constant.set as u16, constant.register),
                halves(constant.count, reserved),
                write_type(&self.types, constant.ty, &mut out, &mut offsets),
                constant.default.as_ref().map_or(0, |words| out.shared_words(words)),
            ];
            out.patch(at, &record)
        });
        let (target, creator) = (out.string(&self.target), out.string(&self.creator));
        let count = self.constants.len() as u32;
        let constants = if count == 0 { 0 } else { first };
        out.patch(0, &[first, creator, self.version, count, constants, self.flags, target]);
        out.align();
    }
}

/// `offsets` has that of each type written so far, and 0 for the others.
pub(super) fn write_type<'a>(
    types: &'a IdVec<TypeIndex, ConstantType>,
    id: TypeIndex,
    out: &mut Writer<'a>,
    offsets: &mut [u32],
) -> u32 {
    if offsets[id.index()] == 0 {
        let ty = &types[id];
        let mut members = Vec::with_capacity(2 * ty.members.len());
        for (name, member) in &ty.members {
            members.extend([out.string(name), write_type(types, *member, out, offsets)]);
        }
        let record = [
            halves(ty.class as u16, ty.base as u16),
            halves(ty.rows, ty.columns),
            halves(ty.elements, ty.members.len() as u16),
            if members.is_empty() { 0 } else { out.shared_words(&members) },
        ];
        offsets[id.index()] = out.words(&record);
    }
    offsets[id.index()]
}

#[derive(Default)]
pub(super) struct TableReader {
    pub types: IdVec<TypeIndex, ConstantType>,
    /// By offset.
    seen: FxHashMap<u32, Seen>,
    /// Records read so far, counting each time that one is shared.
    records: usize,
}

#[derive(Clone, Copy)]
struct Seen {
    index: TypeIndex,
    /// Its size in registers of four lanes.
    registers: usize,
    scalars: usize,
    records: usize,
}

fn coded_half<T: Coded>(at: &mut Reader<'_>) -> Result<T> {
    let offset = at.file_offset();
    T::decode(at.u16()?.into(), offset)
}

impl TableReader {
    fn count(&mut self, at: &Reader<'_>, records: usize) -> Result<()> {
        self.records = self.records.saturating_add(records);
        match limits::BYTECODE_RECORDS {
            limit if self.records > limit => Err(at.past_limit(format!("over {limit} records"))),
            _ => Ok(()),
        }
    }

    fn constant(&mut self, at: &mut Reader<'_>) -> Result<Constant> {
        let (name, set) = (at.name()?, coded_half(at)?);
        let (register, count, reserved) = (at.u16()?, at.u16()?, at.u16()?);
        let Seen { index: ty, registers, scalars, .. } = self.ty(at, 0)?;
        let words = match set {
            RegisterSet::Boolean => scalars,
            RegisterSet::Integer | RegisterSet::Float | RegisterSet::Sampler => {
                registers.saturating_mul(4)
            }
        };
        let default = match at.u32()? {
            0 => None,
            offset => {
                self.count(at, words / 4)?;
                Some(at.table(offset, words as u32, 4, Reader::u32)?)
            }
        };
        let reserved = (reserved & RESERVED != 0).then_some(reserved >> 2);
        Ok(Constant { name, set, register, count, reserved, ty, default })
    }

    pub fn type_at(&mut self, pointer: &mut Reader<'_>) -> Result<TypeIndex> {
        Ok(self.ty(pointer, 0)?.index)
    }

    /// Reads an offset, and the type that it points to.
    fn ty(&mut self, pointer: &mut Reader<'_>, depth: usize) -> Result<Seen> {
        let offset = pointer.u32()?;
        let at = &mut pointer.at(offset);
        if let Some(&seen) = self.seen.get(&offset) {
            return self.count(at, seen.records).map(|()| seen);
        }
        if depth > limits::BYTECODE_TYPE_DEPTH {
            let limit = limits::BYTECODE_TYPE_DEPTH;
            return Err(at.past_limit(format!("structs nest over {limit} deep")));
        }
        let before = self.records;
        self.count(at, 1)?;
        let (class, base) = (coded_half(at)?, coded_half(at)?);
        let (rows, columns, elements) = (at.u16()?, at.u16()?, at.u16()?);
        let (member_count, first) = (at.u16()?, at.u32()?);
        let mut sizes = Vec::new();
        let members = at.table(first, member_count.into(), 8, |at| {
            let (name, member) = (at.name()?, self.ty(at, depth + 1)?);
            sizes.push(member.registers);
            Ok((name, member.index))
        })?;
        let ty = ConstantType { class, base, rows, columns, elements, members };
        let seen = Seen {
            registers: ty.registers(sizes.into_iter()),
            scalars: ty.scalars(),
            index: self.types.push(ty),
            records: self.records - before,
        };
        self.seen.insert(offset, seen);
        Ok(seen)
    }
}
