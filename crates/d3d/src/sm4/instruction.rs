//! An instruction's opcode and controls. Its operands are kept by the program.

use super::token::opcode::{NON_ZERO, PRECISE, QUERY_TYPE, SATURATE, SYNC};
use super::{Dimension, Mask, Opcode, ReturnType};
use crate::bytes::Field;

/// When a conditional instruction acts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Zero,
    NonZero,
}

/// The form of the result of `resinfo` or `sampleinfo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryType {
    Float,
    /// `resinfo` alone has it.
    RcpFloat,
    Uint,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SyncFlags: u8 {
        const THREADS = 1;
        const GROUP_SHARED = 2;
        const UAV_GROUP = 4;
        const UAV_GLOBAL = 8;
    }
}

/// What model 5.0 repeats about the resource in each instruction that reads one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResourceInfo {
    pub dimension: Dimension,
    /// Of a structured buffer, and otherwise zero.
    pub stride: u16,
    pub return_types: [ReturnType; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The opcode token's own bits, in place.
    pub(super) controls: u32,
    /// A texel offset, each from -8 to 7.
    pub offset: Option<[i8; 3]>,
    pub resource: Option<ResourceInfo>,
    /// Which function of its table `fcall` calls.
    pub call_site: u32,
    pub(super) first_operand: u32,
    pub(super) operand_count: u8,
    /// FXC ends some instructions with a word that means nothing.
    pub(super) spare_word: Option<u32>,
}

impl From<Opcode> for Instruction {
    #[inline]
    fn from(opcode: Opcode) -> Instruction {
        Instruction::new(opcode)
    }
}

impl Instruction {
    #[inline]
    pub const fn new(opcode: Opcode) -> Instruction {
        Instruction {
            opcode,
            controls: 0,
            offset: None,
            resource: None,
            call_site: 0,
            first_operand: 0,
            operand_count: 0,
            spare_word: None,
        }
    }

    #[inline]
    fn with(self, field: Field, value: u32) -> Instruction {
        Instruction { controls: field.replace(self.controls, value), ..self }
    }

    /// `sync` uses the same bit for a flag of its own.
    #[inline]
    pub fn saturates(&self) -> bool {
        SATURATE.is_set(self.controls) && self.opcode != Opcode::Sync
    }

    #[inline]
    #[must_use]
    pub fn with_saturate(self, saturate: bool) -> Instruction {
        self.with(SATURATE, saturate.into())
    }

    #[inline]
    pub fn test(&self) -> Test {
        if NON_ZERO.is_set(self.controls) { Test::NonZero } else { Test::Zero }
    }

    #[inline]
    #[must_use]
    pub fn with_test(self, test: Test) -> Instruction {
        self.with(NON_ZERO, (test == Test::NonZero).into())
    }

    /// The lanes that must be computed exactly as written. Model 5 alone has them.
    #[inline]
    pub fn precise(&self) -> Mask {
        Mask::from_bits_truncate(PRECISE.get(self.controls) as u8)
    }

    #[inline]
    #[must_use]
    pub fn with_precise(self, lanes: Mask) -> Instruction {
        self.with(PRECISE, lanes.bits().into())
    }

    pub fn sync_flags(&self) -> SyncFlags {
        SyncFlags::from_bits_truncate(SYNC.get(self.controls) as u8)
    }

    #[must_use]
    pub fn with_sync_flags(self, flags: SyncFlags) -> Instruction {
        self.with(SYNC, flags.bits().into())
    }

    pub fn query_type(&self) -> QueryType {
        match (QUERY_TYPE.get(self.controls), self.opcode) {
            (0, _) => QueryType::Float,
            (1, Opcode::ResInfo) => QueryType::RcpFloat,
            _ => QueryType::Uint,
        }
    }

    #[must_use]
    pub fn with_query_type(self, query_type: QueryType) -> Instruction {
        let code = match (query_type, self.opcode) {
            (QueryType::Float, _) => 0,
            (QueryType::Uint, Opcode::ResInfo) => 2,
            (QueryType::Uint | QueryType::RcpFloat, _) => 1,
        };
        self.with(QUERY_TYPE, code)
    }
}
