//! Giving a linked DLL another table of exports, so that one build stands in for several of Microsoft's.
//!
//! The table is a header, three arrays and the names. The new one is smaller, so it takes the old one's place, and
//! nothing else in the file moves. An *address* is relative to the loaded image, and an *offset* to the file.

use std::collections::HashMap;
use std::ffi::CStr;

use crate::Result;

// Offsets of fields: in the file, in the PE header, in a section's header and in the table's header.
const PE_HEADER: usize = 0x3c;

const SECTION_COUNT: usize = 6;
const OPTIONAL_HEADER_SIZE: usize = 20;
const OPTIONAL_HEADER: usize = 24;
const CHECKSUM: usize = OPTIONAL_HEADER + 64;
const DIRECTORIES_32: usize = OPTIONAL_HEADER + 96;
const DIRECTORIES_64: usize = OPTIONAL_HEADER + 112;

const SECTION_SIZE: usize = 8;
const SECTION_ADDRESS: usize = 12;
const SECTION_OFFSET: usize = 20;

const NAME_COUNT: usize = 24;
const FUNCTIONS: usize = 28;
const NAMES: usize = 32;
const NAME_INDICES: usize = 36;

const MAGIC_64: usize = 0x20b;
const SECTION_HEADER_BYTES: usize = 40;
const TABLE_HEADER_BYTES: usize = 40;

struct Image<'a>(&'a [u8]);

/// Where the table of exports is.
struct Table {
    address: usize,
    offset: usize,
    size: usize,
}

impl Image<'_> {
    fn half(&self, offset: usize) -> Option<usize> {
        Some(u16::from_le_bytes(*self.0.get(offset..)?.first_chunk()?).into())
    }

    fn word(&self, offset: usize) -> Option<usize> {
        Some(u32::from_le_bytes(*self.0.get(offset..)?.first_chunk()?) as usize)
    }

    fn table(&self, header: usize) -> Option<Table> {
        let is_64 = self.half(header + OPTIONAL_HEADER)? == MAGIC_64;
        let directory = header + if is_64 { DIRECTORIES_64 } else { DIRECTORIES_32 };
        let (address, size) = (self.word(directory)?, self.word(directory + 4)?);
        let sections = header + OPTIONAL_HEADER + self.half(header + OPTIONAL_HEADER_SIZE)?;
        let offset = (0..self.half(header + SECTION_COUNT)?).find_map(|index| {
            let field = |at| self.word(sections + index * SECTION_HEADER_BYTES + at);
            let within = address.checked_sub(field(SECTION_ADDRESS)?)?;
            (within + size <= field(SECTION_SIZE)?).then_some(field(SECTION_OFFSET)? + within)
        })?;
        Some(Table { address, offset, size })
    }

    /// The address of each exported function, by its name.
    fn functions(&self, table: &Table) -> Option<HashMap<&str, usize>> {
        let follow = |at| Some(table.offset + self.word(at)?.checked_sub(table.address)?);
        let array = |field| follow(table.offset + field);
        let (functions, names, indices) = (array(FUNCTIONS)?, array(NAMES)?, array(NAME_INDICES)?);
        let entry = |at: usize| {
            let name = CStr::from_bytes_until_nul(self.0.get(follow(names + 4 * at)?..)?).ok()?;
            Some((name.to_str().ok()?, self.word(functions + 4 * self.half(indices + 2 * at)?)?))
        };
        (0..self.word(table.offset + NAME_COUNT)?).map(entry).collect()
    }
}

/// Makes `dll` export just `names`, with ordinals from 1. Each stands for the function that had that name and
/// `suffix`, or else for the one that had that name.
pub fn replace(dll: &mut [u8], dll_name: &str, names: &[&str], suffix: &str) -> Result {
    const DAMAGED: &str = "the DLL has no table of exports that can be read";
    let image = Image(dll);
    let header = image.word(PE_HEADER).ok_or(DAMAGED)?;
    let table = image.table(header).ok_or(DAMAGED)?;
    let known = image.functions(&table).ok_or(DAMAGED)?;
    let mut functions = Vec::new();
    for &name in names {
        let found = known.get(&*format!("{name}{suffix}")).or(known.get(name));
        functions.push(*found.ok_or(format!("the library does not export {name}"))?);
    }
    let mut bytes = encode(table.address, dll_name, names, &functions);
    if bytes.len() > table.size {
        return Err("the new table of exports is larger than the old one".into());
    }
    bytes.resize(table.size, 0);
    dll[table.offset..][..table.size].copy_from_slice(&bytes);
    // Zero says that there is none. Only drivers need one.
    dll[header + CHECKSUM..][..4].fill(0);
    Ok(())
}

fn encode(address: usize, dll_name: &str, names: &[&str], functions: &[usize]) -> Vec<u8> {
    let count = names.len();
    let functions_at = address + TABLE_HEADER_BYTES;
    let (names_at, indices_at) = (functions_at + 4 * count, functions_at + 8 * count);
    let strings_at = indices_at + 2 * count;
    let (flags, time, version, first_ordinal) = (0, 0, 0, 1);
    let mut words = vec![flags, time, version, strings_at, first_ordinal, count, count];
    words.extend([functions_at, names_at, indices_at]);
    words.extend(functions);

    // The loader bisects the names.
    let mut sorted = Vec::from_iter(0..count);
    sorted.sort_by_key(|&index| names[index]);
    let mut strings = format!("{dll_name}\0");
    for &index in &sorted {
        words.push(strings_at + strings.len());
        strings.extend([names[index], "\0"]);
    }
    let words = words.into_iter().flat_map(|word| (word as u32).to_le_bytes());
    let indices = sorted.into_iter().flat_map(|index| (index as u16).to_le_bytes());
    words.chain(indices).chain(strings.into_bytes()).collect()
}
