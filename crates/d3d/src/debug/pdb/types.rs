//! The stream of types, and that of function ids, which has the same form.

use ferrofx_base::IdVec;
use ferrofx_base::type_names::{Majority, Scalar, ScalarClass};

use super::hash;
use super::record::{FIRST_TYPE, Put, leaf};
use crate::debug::{DebugInfo, Field, Function, FunctionId, Type, TypeId};

/// The most bytes in a type. Debuggers read a size as 16 bits, of which the top one means a longer number.
pub const LARGEST_TYPE: u32 = leaf::NUMERIC as u32 - 1;
/// A struct's fields past this many bytes of their record are left out, and so are a function's parameters.
const LONGEST_LIST: usize = 0xf000;

const VOID: u32 = 0x03;
const UNSIGNED_LONG: u32 = 0x22;
pub(super) const DOUBLE: u32 = 0x41;
const PUBLIC: u16 = 3;
const INLINE_CALL: u16 = 0x17;

/// RenderDoc knows no types of minimum precision, so those are given as their registers hold them.
fn built_in(scalar: Scalar) -> u32 {
    match (scalar, scalar.class()) {
        (Scalar::Half, _) => 0x45,
        (Scalar::Double, _) => DOUBLE,
        (_, ScalarClass::Float) => 0x40,
        (_, ScalarClass::Bool) => 0x62,
        (_, ScalarClass::Signed) => 0x74,
        (_, ScalarClass::Unsigned) => 0x75,
    }
}

#[derive(Default)]
pub(super) struct Records {
    bytes: Vec<u8>,
    hashes: Vec<u32>,
}

impl Records {
    const VERSION: u32 = 20_040_203;
    const HEADER_BYTES: u32 = 56;
    const BUCKETS: u32 = 0x3ffff;

    fn add(&mut self, kind: u16, fields: impl FnOnce(&mut Vec<u8>) -> &mut Vec<u8>) -> u32 {
        let start = self.bytes.record(kind, |out| fields(out).pad_leaf());
        self.hashes.push(hash::crc(&self.bytes[start as usize..]) % Self::BUCKETS);
        FIRST_TYPE + self.hashes.len() as u32 - 1
    }

    /// The stream, and the one of its hashes, which is to have this number.
    pub fn streams(&self, hash_stream: u16) -> [Vec<u8>; 2] {
        let (count, mut out, mut hashes) = (self.hashes.len() as u32, Vec::new(), Vec::new());
        hashes.words(&self.hashes).words(if count == 0 { &[] } else { &[FIRST_TYPE, 0] });
        let (size, end) = (self.bytes.len() as u32, hashes.len() as u32);
        out.words(&[Self::VERSION, Self::HEADER_BYTES, FIRST_TYPE, FIRST_TYPE + count, size]);
        out.halves(&[hash_stream, u16::MAX]).words(&[4, Self::BUCKETS]);
        // The offset and size of the hashes, of the places at which a search may start, and of the exceptions.
        out.words(&[0, 4 * count, 4 * count, end - 4 * count, end, 0]);
        out.extend_from_slice(&self.bytes);
        [out, hashes]
    }
}

pub(super) struct Types {
    pub types: Records,
    pub ids: Records,
    pub numbers: IdVec<TypeId, u32>,
    /// The type of each function. Its id is [`FIRST_TYPE`] plus its index.
    pub signatures: IdVec<FunctionId, u32>,
}

impl Types {
    pub fn of(info: &DebugInfo<'_>) -> Types {
        let (types, ids, numbers, signatures) = Default::default();
        let mut this = Types { types, ids, numbers, signatures };
        for ty in info.types.iter() {
            let number = this.add(ty);
            this.numbers.push(number);
        }
        info.functions.iter().for_each(|function| this.add_function(function));
        this
    }

    fn add(&mut self, ty: &Type) -> u32 {
        match *ty {
            Type::Void => VOID,
            Type::Scalar(scalar) => built_in(scalar),
            Type::Vector(scalar, lanes) => self.types.add(leaf::VECTOR, |out| {
                let bytes = u16::from(lanes) * scalar.width() as u16 / 8;
                out.words(&[built_in(scalar), lanes.into()]).halves(&[bytes]);
                out.name(&format!("{}{lanes}", scalar.name()))
            }),
            Type::Matrix { scalar, rows, columns, majority, stride, bytes } => {
                self.types.add(leaf::MATRIX, |out| {
                    out.words(&[built_in(scalar), rows.into(), columns.into(), stride]);
                    out.push((majority == Majority::Row).into());
                    out.halves(&[bytes as u16]).name(&format!("{}{rows}x{columns}", scalar.name()))
                })
            }
            Type::Array { element, stride, bytes } => self.types.add(leaf::ARRAY, |out| {
                out.words(&[self.numbers[element], UNSIGNED_LONG, stride]);
                out.halves(&[bytes as u16]).name("")
            }),
            Type::Struct { ref name, ref fields, bytes } => self.add_struct(name, fields, bytes),
        }
    }

    fn add_struct(&mut self, name: &str, fields: &[Field], bytes: u32) -> u32 {
        let mut count = 0;
        let list = self.types.add(leaf::FIELDS, |out| {
            let end = out.len() + LONGEST_LIST;
            for field in fields {
                if out.len() < end {
                    out.halves(&[leaf::MEMBER, PUBLIC]).words(&[self.numbers[field.ty]]);
                    out.halves(&[field.offset as u16]).name(&field.name).pad_leaf();
                    count += 1;
                }
            }
            out
        });
        let name = if name.is_empty() { "<unnamed>" } else { name };
        let number = self.types.add(leaf::STRUCT, |out| {
            out.halves(&[count, 0]).words(&[list, 0, 0]).halves(&[bytes as u16]).name(name)
        });
        // A struct is found by its name.
        self.types.hashes.pop();
        self.types.hashes.push(hash::of_name(name.as_bytes()) % Records::BUCKETS);
        number
    }

    fn add_function(&mut self, function: &Function) {
        let parameters = function.parameters.iter().take(LONGEST_LIST / 4);
        let parameters: Vec<u32> = parameters.map(|&ty| self.numbers[ty]).collect();
        let count = parameters.len() as u16;
        let list =
            self.types.add(leaf::ARGUMENTS, |out| out.words(&[count.into()]).words(&parameters));
        let result = self.numbers[function.result];
        let signature = self.types.add(leaf::PROCEDURE, |out| {
            out.words(&[result]).halves(&[INLINE_CALL, count]).words(&[list])
        });
        self.signatures.push(signature);
        self.ids.add(leaf::FUNCTION_ID, |out| out.words(&[0, signature]).name(&function.name));
    }
}
