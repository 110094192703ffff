//! Reads the lines and variables of a shader's PDB, ours or Microsoft's.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::ops::Range;

use ferrofx_base::limits;
use rustc_hash::FxHashMap;

use super::hash::Names;
use super::read_types::Shapes;
use super::record::*;
use crate::bytes::Reader;
use crate::debug::Home;
use crate::debug::msf::{Msf, Stream};
use crate::listing::printable;
use crate::sm4::Register;
use crate::{Coded, Result};

/// What a PDB says of each instruction.
#[derive(Clone, Debug, Default)]
pub struct Annotations {
    /// The name of each file, and its text or nothing.
    pub files: Vec<(String, Vec<u8>)>,
    /// In the order of their starts.
    pub mappings: Vec<Mapping>,
    /// From each offset on, an index in `files` and a line: in inlined code, those of the innermost call.
    lines: BTreeMap<u32, Option<(usize, u32)>>,
    /// The name and type of each.
    variables: Vec<(String, u32)>,
    shapes: Shapes,
}

/// Where a part of a variable is, before each instruction of a stretch of code.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub code: Range<u32>,
    pub home: Home,
    variable: usize,
    byte: u32,
}

impl Annotations {
    /// `pdb` is the data of an `SPDB` chunk, or a `.pdb` file.
    pub fn read(pdb: Reader<'_>) -> Result<Annotations> {
        let msf = Msf::read(pdb)?;
        let stream = |number: usize| {
            msf.stream(number).ok_or_else(|| pdb.error(format!("the PDB has no stream {number}")))
        };
        let named = stream(stream::INFO)?.parse(stream_names)?;
        let names =
            named.get(NAMES_STREAM.as_bytes()).ok_or_else(|| pdb.error("the PDB has no names"));
        let shapes = stream(stream::TYPES)?.parse(Shapes::read)?;
        let (number, symbols, tables) = stream(stream::MODULES)?.parse(first_module)?;
        let mut reader = ModuleReader {
            found: Annotations { shapes, ..Annotations::default() },
            names: &stream(*names?)?.bytes,
            sources: named
                .iter()
                .filter_map(|(&name, &at)| Some((name, msf.stream(at)?)))
                .collect(),
            room: pdb.remaining(),
            files: FxHashMap::default(),
            inlinees: FxHashMap::default(),
        };
        stream(number)?.parse(|mut module| {
            let (symbols, tables) = (module.block(symbols)?, module.block(tables)?);
            reader.tables(tables)?;
            reader.symbols(symbols)
        })?;
        reader.found.mappings.sort_by_key(|mapping| mapping.code.start);
        Ok(reader.found)
    }

    /// The file and line of the instruction at `offset`.
    pub fn line(&self, offset: u32) -> Option<(usize, u32)> {
        *self.lines.range(..=offset).next_back()?.1
    }

    /// Writes the source's name for what a mapping holds, such as `light.colour.x`.
    pub fn write_name(&self, out: &mut impl Write, mapping: &Mapping) -> fmt::Result {
        let (name, ty) = &self.variables[mapping.variable];
        out.write_str(name)?;
        if mapping.home.register == Register::IndexableTemp && mapping.byte == 0 {
            return Ok(());
        }
        self.shapes.write_path(out, *ty, mapping.byte)
    }

    fn set_line(&mut self, code: Range<u32>, line: Option<(usize, u32)>) {
        if !code.is_empty() {
            self.lines.insert(code.end, self.line(code.end));
            while let Some((&inner, _)) = self.lines.range(code.clone()).next() {
                self.lines.remove(&inner);
            }
            self.lines.insert(code.start, line);
        }
    }
}

fn stream_names(mut info: Reader<'_>) -> Result<FxHashMap<&[u8], usize>> {
    let [.., size] = info.words::<8>()?;
    let names = info.block(size as usize)?;
    let [count, _capacity] = info.words()?;
    for _set in ["in use", "deleted"] {
        let words = info.u32()?;
        info.bytes((words as usize).saturating_mul(4))?;
    }
    let entry = |_| {
        let [name, stream] = info.words()?;
        Ok((short_name(names.at(name))?, stream as usize))
    };
    (0..count).map(entry).collect()
}

/// Many entries may share one name, so its length has a limit.
fn short_name<'a>(mut at: Reader<'a>) -> Result<&'a [u8]> {
    at.block(at.remaining().min(limits::BYTECODE_NAME))?.c_string()
}

/// Its stream, and the sizes of its symbols and of its tables.
fn first_module(modules: Reader<'_>) -> Result<(usize, usize, usize)> {
    const STREAM_FIELD: u32 = 98;
    let mut module = modules.at(STREAM_FIELD);
    let (stream, [symbols, _, tables]) = (module.u16()?, module.words()?);
    Ok((stream.into(), symbols as usize, tables as usize))
}

struct ModuleReader<'a> {
    found: Annotations,
    names: &'a [u8],
    sources: FxHashMap<&'a [u8], &'a Stream>,
    /// How many more bytes of names and texts the files may have. They could share one long text.
    room: usize,
    /// By offset in the table of files.
    files: FxHashMap<u32, usize>,
    /// The file and first line of each function.
    inlinees: FxHashMap<u32, [u32; 2]>,
}

impl ModuleReader<'_> {
    fn tables(&mut self, mut tables: Reader<'_>) -> Result<()> {
        let mut lines = Vec::new();
        while tables.remaining() > 0 {
            let [kind, size] = tables.words()?;
            let table = tables.block(size as usize)?;
            tables.bytes(tables.remaining() % 4)?;
            match kind {
                table::FILES => self.files(table)?,
                table::INLINEES => self.inlinees(table)?,
                table::LINES => lines.push(table),
                _ => {}
            }
        }
        lines.into_iter().try_for_each(|table| self.lines(table))
    }

    fn files(&mut self, mut table: Reader<'_>) -> Result<()> {
        let size = table.remaining();
        while table.remaining() > 0 {
            self.files.insert((size - table.remaining()) as u32, self.found.files.len());
            let (entry, offset, [digest_size, _]) = (table, table.u32()?, table.array()?);
            table.bytes(digest_size.into())?;
            table.bytes(table.remaining() % 4)?;
            let name = Reader::new(self.names, 0).at(offset.saturating_add(Names::HEADER_BYTES));
            let name = short_name(name).map_err(|_| entry.error("a file's name is missing"))?;
            let key = [SOURCE_STREAMS.as_bytes(), &name.to_ascii_lowercase()].concat();
            let text = self.sources.get(&key[..]).map_or(&[][..], |source| &source.bytes);
            let room = self.room.checked_sub(name.len() + text.len());
            self.room = room.ok_or_else(|| entry.error("the files are larger than their PDB"))?;
            self.found.files.push((printable(name), text.to_vec()));
        }
        Ok(())
    }

    fn inlinees(&mut self, mut table: Reader<'_>) -> Result<()> {
        let has_extra_files = table.u32()? != 0;
        while table.remaining() > 0 {
            let [id, file, line] = table.words()?;
            self.inlinees.insert(id, [file, line]);
            let extra = if has_extra_files { table.u32()? } else { 0 };
            table.bytes((extra as usize).saturating_mul(4))?;
        }
        Ok(())
    }

    fn lines(&mut self, mut table: Reader<'_>) -> Result<()> {
        const BLOCK_HEADER: usize = 12;
        let [start, _, _] = table.words()?;
        while table.remaining() > 0 {
            let (place, [file, count, size]) = (table, table.words()?);
            let file = *self.files.get(&file).ok_or_else(|| place.error("a line has no file"))?;
            let mut block = table.block((size as usize).saturating_sub(BLOCK_HEADER))?;
            for _ in 0..count {
                let [offset, line] = block.words()?;
                if line & STARTS_STATEMENT != 0 {
                    let line = line & ((1 << LINE_BITS) - 1);
                    self.found.lines.insert(start.wrapping_add(offset), Some((file, line)));
                }
            }
        }
        Ok(())
    }

    fn symbols(&mut self, mut symbols: Reader<'_>) -> Result<()> {
        let (_format, mut start) = (symbols.u32()?, 0);
        while symbols.remaining() > 0 {
            let (kind, mut record) = next_record(&mut symbols)?;
            match kind {
                symbol::PROCEDURE => [.., start] = record.words::<8>()?,
                symbol::INLINE_SITE => self.inlined_call(record, start)?,
                symbol::HLSL_RANGE => self.mapping(record)?,
                symbol::LOCAL => {
                    let (ty, _flags) = (record.u32()?, record.u16()?);
                    self.found.variables.push((printable(next_name(&mut record)?), ty));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn mapping(&mut self, mut record: Reader<'_>) -> Result<()> {
        let variable = self.found.variables.len().checked_sub(1);
        let variable = variable.ok_or_else(|| record.error("a range comes before any variable"))?;
        let (register, flags, byte, _size) =
            (record.u16()?, record.u16()?, record.u16()?, record.u16()?);
        let (start, _section, length) = (record.u32()?, record.u16()?, record.u16()?);
        let index = if flags & 3 > 0 { record.u32()? } else { 0 };
        let point = (flags & 3 > 1).then(|| record.u32()).transpose()?;
        let Some(register) = Register::from_code(register.into()) else { return Ok(()) };
        let (number, lane) = match register {
            Register::IndexableTemp => (index, 0),
            _ => (index / REGISTER_BYTES, (index % REGISTER_BYTES / 4) as u8),
        };
        let (home, code) =
            (Home { register, point, number, lane }, start..start.saturating_add(length.into()));
        self.found.mappings.push(Mapping { code, home, variable, byte: byte.into() });
        Ok(())
    }

    /// A call comes after its caller, so its lines replace those. Only its statements count.
    fn inlined_call(&mut self, mut record: Reader<'_>, mut code: u32) -> Result<()> {
        let [_, _, id] = record.words()?;
        let Some(&[mut file, mut line]) = self.inlinees.get(&id) else { return Ok(()) };
        let signed =
            |number: u32| if number & 1 == 0 { number >> 1 } else { (number >> 1).wrapping_neg() };
        // The start and line of the row whose end is not yet known.
        let mut open = None;
        while let Ok([step @ 1..=u8::MAX]) = record.array() {
            let number = compressed(&mut record)?;
            let mut length = None;
            match step {
                step::SET_CODE => code = number,
                step::SET_FILE => file = number,
                step::ADD_LINE => line = line.wrapping_add(signed(number)),
                step::ADD_CODE | step::LENGTH => code = code.wrapping_add(number),
                step::ADD_CODE_AND_LINE => {
                    code = code.wrapping_add(number & 0xf);
                    line = line.wrapping_add(signed(number >> 4));
                }
                step::LENGTH_AND_ADD_CODE => {
                    (code, length) = (code.wrapping_add(compressed(&mut record)?), Some(number));
                }
                step::IS_STATEMENT if number == 0 => break,
                _ => {}
            }
            let starts_row = matches!(
                step,
                step::ADD_CODE | step::ADD_CODE_AND_LINE | step::LENGTH_AND_ADD_CODE
            );
            if let Some((start, line)) = open.take_if(|_| starts_row || step == step::LENGTH) {
                self.found.set_line(start..code, line);
            }
            let here = self.files.get(&file).map(|&file| (file, line));
            match length {
                Some(length) => self.found.set_line(code..code.saturating_add(length), here),
                None if starts_row => open = Some((code, here)),
                None => {}
            }
        }
        Ok(())
    }
}

fn compressed(reader: &mut Reader<'_>) -> Result<u32> {
    let [first] = reader.array()?;
    let (top, more) = match first {
        ..0x80 => (first, 0),
        0x80..0xc0 => (first & 0x3f, 1),
        _ => (first & 0x1f, 3),
    };
    Ok(reader.bytes(more)?.iter().fold(top.into(), |number, &byte| number << 8 | u32::from(byte)))
}
