//! The `DBUG` comment: the source line of each instruction, and the variables that each one writes.

use std::fmt::{self, Formatter};

use ferrofx_base::{IdVec, Name, limits};

use super::constant_table::{ConstantType, TableReader, TypeIndex, write_type};
use super::{Comment, Program};
use crate::Result;
use crate::bytes::{Reader, Writer, halves};
use crate::listing::printable;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DebugComment {
    pub creator: Name,
    pub entry: Name,
    pub files: Vec<Name>,
    /// For each instruction, an index in `files` and a line. A declaration has none.
    pub lines: Vec<Option<(u16, u16)>>,
    pub variables: Vec<DebugVariable>,
    pub types: IdVec<TypeIndex, ConstantType>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DebugVariable {
    /// For a parameter, its function. What the entry point returns has that function's name, and none here.
    pub function: Option<Name>,
    pub name: Name,
    pub ty: TypeIndex,
    /// An instruction's number, and the component of the variable that each lane of its destination gets.
    pub writes: Vec<(u32, [Option<u16>; 4])>,
}

const HEADER_WORDS: usize = 10;
/// The place in the header of the number of instructions, which the offset of their table follows.
const LINES_FIELD: u32 = 20;
const LINE_BYTES: usize = 8;
const VARIABLE_WORDS: usize = 5;
const WRITE_BYTES: usize = 12;
const ABSENT: u16 = u16::MAX;

impl DebugComment {
    pub const TAG: [u8; 4] = *b"DBUG";

    /// None if it is too large for a comment. Once the program is whole, [`Self::relocate`] must be called.
    pub fn to_comment(&self) -> Option<Comment> {
        let mut bytes = Self::TAG.to_vec();
        let mut out = Writer::new(&mut bytes);
        out.reserve(HEADER_WORDS);
        let names: Vec<u32> = self.files.iter().map(|file| out.string(file)).collect();
        let files = out.words(&names);
        let line = |it: &Option<(u16, u16)>| it.map_or(halves(0, ABSENT), |it| halves(it.1, it.0));
        let lines = out.words(&Vec::from_iter(self.lines.iter().flat_map(|it| [line(it), 0])));
        let (entry, mut offsets) = (out.string(&self.entry), vec![0; self.types.len()]);
        let mut records = Vec::new();
        for variable in &self.variables {
            let writes = variable.writes.iter().flat_map(|&(instruction, lanes)| {
                let [x, y, z, w] = lanes.map(|lane| lane.unwrap_or(ABSENT));
                [instruction, halves(x, y), halves(z, w)]
            });
            records.extend([
                variable.function.as_ref().map_or(0, |function| out.string(function)),
                out.string(&variable.name),
                write_type(&self.types, variable.ty, &mut out, &mut offsets),
                variable.writes.len() as u32,
                out.words(&Vec::from_iter(writes)),
            ]);
        }
        let (variables, creator) = (out.words(&records), out.string(&self.creator));
        let counts = [self.files.len(), self.lines.len(), self.variables.len()].map(|it| it as u32);
        let at = out.patch(0, &[4 * HEADER_WORDS as u32, creator, 0]);
        out.patch(at, &[counts[0], files, counts[1], lines, counts[2], variables, entry]);
        out.align();
        (bytes.len() <= Comment::MAX_BYTES).then_some(Comment { before: 0, bytes })
    }

    /// Fills in the byte offset of each instruction, which depends on the sizes of all the comments.
    pub fn relocate(program: &mut Program) -> Result<()> {
        let Some(at) = program.comments.iter().position(|it| it.bytes.starts_with(&Self::TAG))
        else {
            return Ok(());
        };
        let placed = Program::decode(&program.encode())?;
        let bytes = &mut program.comments[at].bytes[Self::TAG.len()..];
        let [_, table] = Reader::new(bytes, 0).at(LINES_FIELD).words()?;
        let rows = bytes[table as usize..].chunks_exact_mut(LINE_BYTES);
        for (row, instruction) in rows.zip(&placed.instructions) {
            row[4..].copy_from_slice(&instruction.offset.to_le_bytes());
        }
        Ok(())
    }

    /// Reads what follows the tag. Offsets in errors count from there.
    pub fn read(bytes: &[u8]) -> Result<DebugComment> {
        let mut header = Reader::new(bytes, 0);
        let [_, creator, _, file_count, files, line_count, lines, count, variables, entry] =
            header.words()?;
        let lines = header.table(lines, line_count, LINE_BYTES, |at| {
            let (line, file) = (at.u16()?, at.u16()?);
            Ok((u32::from(file) < file_count).then_some((file, line)))
        })?;
        let (mut types, mut room) = (TableReader::default(), limits::BYTECODE_RECORDS);
        let variables = header.table(variables, count, 4 * VARIABLE_WORDS, |at| {
            let function = Some(at.u32()?).filter(|&it| it != 0).map(|it| at.name_at(it));
            let (name, ty, [count, first]) = (at.name()?, types.type_at(at)?, at.words()?);
            let too_many = || at.past_limit(format!("over {} records", limits::BYTECODE_RECORDS));
            room = room.checked_sub(count as usize).ok_or_else(too_many)?;
            let writes = at.table(first, count, WRITE_BYTES, |at| {
                let (instruction, lanes) =
                    (at.u32()?, [at.u16()?, at.u16()?, at.u16()?, at.u16()?]);
                Ok((instruction, lanes.map(|lane| (lane != ABSENT).then_some(lane))))
            })?;
            Ok(DebugVariable { function: function.transpose()?, name, ty, writes })
        })?;
        Ok(DebugComment {
            creator: header.name_at(creator)?,
            entry: header.name_at(entry)?,
            files: header.table(files, file_count, 4, Reader::name)?,
            lines,
            variables,
            types: types.types,
        })
    }
}

/// Adds a comment's lines and variables to a listing.
pub(super) struct Annotator<'a> {
    comment: &'a DebugComment,
    last_line: Option<(u16, u16)>,
    /// By instruction.
    writes: Vec<(u32, &'a DebugVariable, [Option<u16>; 4])>,
}

impl<'a> Annotator<'a> {
    /// The listing stays in proportion to its file, however the comment shares its long names.
    const NAME_LENGTH: usize = 260;

    pub fn new(comment: &'a DebugComment) -> Annotator<'a> {
        let of = |it: &'a DebugVariable| it.writes.iter().map(move |write| (write.0, it, write.1));
        let mut writes = Vec::from_iter(comment.variables.iter().flat_map(of));
        writes.sort_by_key(|write| write.0);
        Annotator { comment, last_line: None, writes }
    }

    fn short(name: &str) -> String {
        printable(&name.as_bytes()[..name.len().min(Self::NAME_LENGTH)])
    }

    pub fn before(&mut self, f: &mut Formatter<'_>, instruction: usize) -> fmt::Result {
        let Some(&Some((file, line))) = self.comment.lines.get(instruction) else { return Ok(()) };
        match self.last_line.replace((file, line)) {
            last if last == self.last_line => Ok(()),
            Some(last) if last.0 == file => writeln!(f, "\n#line {line}"),
            _ => writeln!(
                f,
                "\n#line {line} \"{}\"",
                Self::short(&self.comment.files[usize::from(file)])
            ),
        }
    }

    pub fn after(&self, f: &mut Formatter<'_>, instruction: usize) -> fmt::Result {
        let first = self.writes.partition_point(|write| (write.0 as usize) < instruction);
        let own = self.writes[first..].iter().take_while(|write| write.0 as usize == instruction);
        for (at, (_, variable, lanes)) in own.take(4).enumerate() {
            f.write_str(if at == 0 { "  // " } else { ", " })?;
            if variable.function.as_ref() != Some(&self.comment.entry) {
                write!(f, "{}::", Self::short(variable.function.as_deref().unwrap_or_default()))?;
            }
            let components = Vec::from_iter(lanes.iter().flatten().map(u16::to_string));
            write!(f, "{}<{}>", Self::short(&variable.name), components.join(","))?;
        }
        Ok(())
    }
}
