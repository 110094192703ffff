//! The opcodes and registers that machine code holds for this instruction set.

use std::hash::{Hash, Hasher};

use bitflags::bitflags;
use ferrofx_d3d::sm4::{self, Opcode, Precision};
use ferrofx_ir::SystemValue;

use crate::machine;

pub(super) type MachineCode = machine::MachineCode<Op, Register>;
pub(super) type Node = machine::Node<Op>;
pub(super) type Address = machine::Address<Register>;

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(super) struct Controls: u8 {
        const SATURATE = 1 << 0;
        const PRECISE = 1 << 1;
        /// `_z`, as against `_nz`.
        const IF_ZERO = 1 << 2;
        /// The result is the second of two destinations.
        const SECOND = 1 << 3;
        /// No instruction, but the second destination of the node before it.
        const PARTNER = 1 << 4;
        /// On a `nop`: `printf`, and with the next `errorf`.
        const MESSAGE = 1 << 5;
        const ERROR = 1 << 6;
        /// On a `nop`: no instruction, but it keeps its sources in their registers for a debugger.
        const HOLD = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Op {
    pub opcode: Opcode,
    pub controls: Controls,
    /// What its result needs. A typed store of floats has `Float16`, as it may take them so.
    pub precision: Precision,
    /// In texels.
    pub offset: [i8; 3],
    /// The resource that is read, the interface that is called, the flags of a `sync`, or the string of a message.
    pub detail: u32,
}

impl Op {
    pub(super) const fn new(opcode: Opcode) -> Op {
        Op {
            opcode,
            controls: Controls::empty(),
            precision: Precision::Full,
            offset: [0; 3],
            detail: 0,
        }
    }

    #[must_use]
    pub(super) const fn with(self, controls: Controls) -> Op {
        Op { controls: self.controls.union(controls), ..self }
    }

    pub(super) fn has(self, controls: Controls) -> bool {
        self.controls.intersects(controls)
    }
}

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Op {
        Op::new(opcode)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Register {
    pub file: sm4::Register,
    pub dimensions: u8,
    pub precision: Precision,
    pub non_uniform: bool,
    /// Tells a system value from the other elements in its register, so that no operand spans both.
    pub system: SystemValue,
    pub indices: [u32; 3],
}

/// The fields that tell most registers apart are enough, and quicker.
impl Hash for Register {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [first, second, third] = self.indices.map(u64::from);
        state.write_u64(self.file as u64 ^ first << 8 ^ second << 24 ^ third << 44);
    }
}

/// An index: a constant, and what is added to it at run time.
pub(super) type Index = (u32, Option<machine::Var>);

impl Address {
    pub(super) fn new(file: sm4::Register) -> Address {
        let precision = Precision::Full;
        let register = Register {
            file,
            dimensions: 0,
            precision,
            non_uniform: false,
            system: SystemValue::None,
            indices: [0; 3],
        };
        Address { register, relative: [None; 3] }
    }

    /// Its register, if it is an input that no run-time index chooses.
    pub(super) fn input(&self) -> Option<Register> {
        use sm4::Register::*;
        let is_other = matches!(
            self.register.file,
            ConstantBuffer | ImmediateConstantBuffer | IndexableTemp | Interface | This
        );
        (!is_other && self.relative == [None; 3]).then_some(self.register)
    }

    /// Adds an index after those that it has.
    #[must_use]
    pub(super) fn at(mut self, (offset, relative): Index) -> Address {
        let at = usize::from(self.register.dimensions);
        (self.register.indices[at], self.relative[at]) = (offset, relative);
        self.register.dimensions += 1;
        self
    }
}
