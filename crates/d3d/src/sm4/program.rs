//! A whole `SHDR` or `SHEX` chunk.

use std::num::NonZeroU32;

use ferrofx_base::{DiagnosticPlace, Stage, Version};

use super::{Declaration, GlobalFlags, Instruction, Operand, RelativeId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    Declaration(Declaration),
    Instruction(Instruction),
    Message(Message),
}

/// `printf` or `errorf`, which only debug devices run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub is_error: bool,
    /// Without its NUL.
    pub format: Vec<u8>,
    pub arguments: Vec<Operand>,
}

impl Message {
    /// `D3D11_SB_SHADER_MESSAGE_ID`, for `printf` and for `errorf`.
    pub(super) const IDS: [u32; 2] = [0x0020_0102, 0x0020_0103];
}

#[derive(Clone, Debug)]
pub struct Program {
    pub stage: Stage,
    pub version: Version,
    pub(super) statements: Vec<Statement>,
    pub(super) operands: Vec<Operand>,
    relatives: Vec<Operand>,
    /// Where each statement was in its file, and then the end, if the program was decoded.
    pub(super) offsets: Vec<u32>,
}

impl Program {
    pub fn new(stage: Stage, version: Version) -> Program {
        let (statements, operands, relatives, offsets) = Default::default();
        Program { stage, version, statements, operands, relatives, offsets }
    }

    /// Makes room for about this many statements.
    pub fn reserve(&mut self, statements: usize) {
        self.statements.reserve(statements);
        self.operands.reserve(statements * 3);
    }

    #[inline]
    pub fn declare(&mut self, declaration: Declaration) {
        self.statements.push(Statement::Declaration(declaration));
    }

    /// Appends an instruction, given as an [`Instruction`] or a bare opcode. Destinations come first.
    #[inline]
    pub fn push(&mut self, instruction: impl Into<Instruction>, operands: &[Operand]) {
        let first_operand = self.operands.len() as u32;
        self.operands.extend_from_slice(operands);
        let operand_count = operands.len() as u8;
        let instruction = Instruction { first_operand, operand_count, ..instruction.into() };
        self.statements.push(Statement::Instruction(instruction));
    }

    pub fn push_message(&mut self, message: Message) {
        self.statements.push(Statement::Message(message));
    }

    /// Puts declarations before statement `at`, for a writer that learns them from the code.
    pub fn insert(&mut self, at: usize, declarations: impl IntoIterator<Item = Declaration>) {
        self.statements.splice(at..at, declarations.into_iter().map(Statement::Declaration));
    }

    /// Keeps an operand for use in an [`Index`](super::Index).
    pub fn relative(&mut self, operand: Operand) -> RelativeId {
        let id = RelativeId(NonZeroU32::MIN.saturating_add(self.relatives.len() as u32));
        self.relatives.push(operand);
        id
    }

    #[inline]
    pub fn relative_operand(&self, id: RelativeId) -> &Operand {
        &self.relatives[id.0.get() as usize - 1]
    }

    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Declaration(declaration) => Some(declaration),
            _ => None,
        })
    }

    pub fn global_flags(&self) -> GlobalFlags {
        let flags = self.declarations().find_map(|declaration| match declaration {
            Declaration::GlobalFlags(flags) => Some(*flags),
            _ => None,
        });
        flags.unwrap_or_default()
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Instruction(instruction) => Some(instruction),
            _ => None,
        })
    }

    #[inline]
    pub fn operands(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.first_operand as usize..][..instruction.operand_count.into()]
    }

    /// Where to report an error in the statement with this number.
    pub fn place(&self, statement: usize) -> DiagnosticPlace {
        self.offsets
            .get(statement)
            .map_or(DiagnosticPlace::Whole, |&at| DiagnosticPlace::Offset(at as usize))
    }

    /// The bytes of the file that a statement of a decoded program takes.
    pub fn bytes_of(&self, statement: usize) -> std::ops::Range<u32> {
        self.offsets[statement]..self.offsets[statement + 1]
    }

    /// Whether resources are declared as ranges in spaces.
    pub fn has_ranges(&self) -> bool {
        self.version >= Version(5, 1)
    }
}
