//! The instructions of `NonSemantic.Shader.DebugInfo.100`. All their operands are ids, numbers too.

use smallvec::SmallVec;
use spirv::Op;

use crate::types::Id;
use crate::writer::Writer;

#[derive(Clone, Copy)]
pub(super) enum Instruction {
    None = 0,
    CompilationUnit = 1,
    TypeBasic = 2,
    TypeArray = 5,
    TypeVector = 6,
    TypeFunction = 8,
    TypeComposite = 10,
    TypeMember = 11,
    Function = 20,
    LexicalBlock = 21,
    Scope = 23,
    InlinedAt = 25,
    LocalVariable = 26,
    Value = 29,
    Expression = 31,
    Source = 35,
    FunctionDefinition = 101,
    SourceContinued = 102,
    Line = 103,
    NoLine = 104,
    EntryPoint = 107,
}

pub(super) const PUBLIC: u32 = 3;
pub(super) const LOCAL: u32 = 4;

impl Writer {
    pub(super) fn numbers<const N: usize>(&mut self, numbers: [u32; N]) -> [Id; N] {
        numbers.map(|number| self.uint(number).id)
    }

    /// One that stands outside the function.
    pub(super) fn describe(&mut self, instruction: Instruction, operands: &[Id]) -> Id {
        let (void, head) =
            (self.shared_type(Op::TypeVoid, &[]), [self.debug_info(), instruction as u32]);
        let all: SmallVec<[Id; 12]> = head.iter().chain(operands).copied().collect();
        self.global(Op::ExtInst, void, &all)
    }

    /// One that stands in the code.
    pub(super) fn annotate(&mut self, instruction: Instruction, operands: &[Id]) {
        let head = self.debug_head(instruction);
        self.code.push_parts(Op::ExtInst, &head, operands);
    }

    /// Says which function of the source the module's present one is.
    pub(super) fn define_function(&mut self, function: Id) {
        let (head, operands) =
            (self.debug_head(Instruction::FunctionDefinition), [function, self.function_id()]);
        self.prologue.push_parts(Op::ExtInst, &head, &operands);
    }

    fn debug_head(&mut self, instruction: Instruction) -> [u32; 4] {
        [self.shared_type(Op::TypeVoid, &[]), self.id(), self.debug_info(), instruction as u32]
    }
}
