//! The header before the bitcode in the `DXIL`, `STAT` and `ILDB` parts.

use ferrofx_base::{Diagnostic, Version};
use ferrofx_bitcode::Module;

use super::Description;
use crate::bytes::{Field, Writer};
use crate::{Chunk, Result};

const MAGIC: u32 = u32::from_le_bytes(*b"DXIL");
const HEADER_WORDS: u32 = 6;
/// The bitcode's offset counts from the magic word.
const MAGIC_AT: u32 = 8;

const MODEL_MINOR: Field = Field::new(0, 3);
const MODEL_MAJOR: Field = Field::new(4, 7);
const KIND: Field = Field::new(16, 31);

/// Whether a part holds a module. `STAT` holds plain counts instead before shader model 6.
pub fn holds_module(part: Chunk<'_>) -> bool {
    part.reader().at(MAGIC_AT).u32().is_ok_and(|magic| magic == MAGIC)
}

/// The bitcode in a part, with its place in the file.
pub fn bitcode_of(part: Chunk<'_>) -> Result<Chunk<'_>> {
    let [_, _, magic, _, offset, size] = part.reader().words()?;
    if magic != MAGIC {
        return Err(part.reader().at(MAGIC_AT).error("this part holds no DXIL"));
    }
    let mut bitcode = part.reader().at(offset.saturating_add(MAGIC_AT));
    Ok(Chunk { tag: part.tag, offset: bitcode.file_offset(), data: bitcode.bytes(size as usize)? })
}

/// Reads the module in a part, and its description.
pub fn read_module(part: Chunk<'_>) -> Result<(Module, Description)> {
    let bitcode = bitcode_of(part)?;
    let module = located(bitcode, ferrofx_bitcode::read(bitcode.data))?;
    let description = Description::decode(&module, bitcode.offset)?;
    Ok((module, description))
}

/// Reads the module in `ILDB`, with its debug information.
pub fn read_debug_module(part: Chunk<'_>) -> Result<Module> {
    let bitcode = bitcode_of(part)?;
    located(bitcode, ferrofx_bitcode::read_with_debug(bitcode.data))
}

fn located(bitcode: Chunk<'_>, module: ferrofx_bitcode::Result<Module>) -> Result<Module> {
    module.map_err(|error| Diagnostic::malformed(bitcode.offset + error.offset, error.message))
}

/// Appends a part's data. The length of `bitcode` is a multiple of four.
pub fn write_program(description: &Description, bitcode: &[u8], out: &mut Vec<u8>) {
    let (Version(major, minor), version) = (description.model, description.version());
    let mut writer = Writer::new(out);
    writer.words(&[
        KIND.put(description.kind as u32)
            | MODEL_MAJOR.put(major.into())
            | MODEL_MINOR.put(minor.into()),
        HEADER_WORDS + bitcode.len() as u32 / 4,
        MAGIC,
        u16::from_be_bytes([version.0, version.1]).into(),
        HEADER_WORDS * 4 - MAGIC_AT,
        bitcode.len() as u32,
    ]);
    writer.bytes(bitcode);
}
