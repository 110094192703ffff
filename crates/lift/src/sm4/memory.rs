//! Loads, stores and atomics.

use ferrofx_d3d::chunk::Features;
use ferrofx_d3d::sm4::{self, Instruction, Opcode, Register};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::*;

use super::Lifter;
use super::registers::{mask_of, picks};
use crate::Result;

const WRITABLE: &[Register] = &[Register::Uav, Register::GroupShared];
const READABLE: &[Register] = &[Register::Resource, Register::Uav, Register::GroupShared];

fn atomic_of(opcode: Opcode) -> Option<Atomic> {
    use Opcode::*;
    Some(match opcode {
        AtomicIAdd | ImmAtomicIAdd => Atomic::Add,
        AtomicAnd | ImmAtomicAnd => Atomic::And,
        AtomicOr | ImmAtomicOr => Atomic::Or,
        AtomicXor | ImmAtomicXor => Atomic::Xor,
        AtomicIMin | ImmAtomicIMin => Atomic::SMin,
        AtomicIMax | ImmAtomicIMax => Atomic::SMax,
        AtomicUMin | ImmAtomicUMin => Atomic::UMin,
        AtomicUMax | ImmAtomicUMax => Atomic::UMax,
        ImmAtomicExch => Atomic::Exchange,
        AtomicCmpStore | ImmAtomicCmpExch => Atomic::CompareExchange,
        _ => return None,
    })
}

impl Lifter<'_> {
    pub(super) fn access(
        &mut self,
        instruction: &Instruction,
        operands: &[sm4::Operand],
    ) -> Result<()> {
        use Opcode::*;
        let (destinations, sources) =
            operands.split_at(instruction.opcode.info().destinations.len());
        match instruction.opcode {
            Ld | LdS | LdMs | LdMsS => self.load_texel(instruction, destinations, sources),
            LdUavTyped | LdUavTypedS => self.load_uav(instruction, destinations, sources),
            LdRaw | LdRawS | LdStructured | LdStructuredS => {
                self.load_words(instruction, destinations, sources)
            }
            StoreUavTyped => self.store_texel(&destinations[0], sources),
            StoreRaw | StoreStructured => self.store_words(&destinations[0], sources),
            ImmAtomicAlloc => self.count(instruction, Op::CounterIncrement, operands),
            ImmAtomicConsume => self.count(instruction, Op::CounterDecrement, operands),
            other => match atomic_of(other) {
                Some(atomic) => self.atomic(instruction, atomic, destinations, sources),
                None => Err(self.error(format_args!("`{}` is out of place", other.mnemonic()))),
            },
        }
    }

    fn typed(
        &mut self,
        operand: &sm4::Operand,
        file: Register,
    ) -> Result<(Operand, Dimension, Kind)> {
        match self.view(operand, &[file])? {
            (_, View::Typed { dimension: Dimension::Cube | Dimension::CubeArray, .. }) => {
                Err(self.wrong_view())
            }
            (view, View::Typed { dimension, texel, .. }) => Ok((view, dimension, texel.kind())),
            _ => Err(self.wrong_view()),
        }
    }

    fn load_texel(
        &mut self,
        instruction: &Instruction,
        destinations: &[sm4::Operand],
        sources: &[sm4::Operand],
    ) -> Result<()> {
        let (view, dimension, kind) = self.typed(&sources[1], Register::Resource)?;
        let coordinates = self.vector(&sources[0], dimension.coordinates(), Kind::Int)?;
        let level = match (dimension.is_multisampled(), sources.get(2)) {
            (true, Some(sample)) => self.vector(sample, 1, Kind::Int)?,
            (true, None) => self.b.uint(0),
            (false, _) if dimension == Dimension::Buffer => Operand::NONE,
            // `ld` reads the mip level from .w whatever the texture's dimension.
            (false, _) => self.read(&sources[0], Mask::lane(3), Kind::Int)?,
        };
        let offset = self.texel_offset(instruction, dimension);
        let texel = self
            .b
            .emit(Inst::new(Op::LoadTexel, Ty::new(kind, 4)), &[view, coordinates, level, offset]);
        self.deliver(instruction, destinations, &sources[1], texel)
    }

    fn load_uav(
        &mut self,
        instruction: &Instruction,
        destinations: &[sm4::Operand],
        sources: &[sm4::Operand],
    ) -> Result<()> {
        let (view, dimension, kind) = self.typed(&sources[1], Register::Uav)?;
        // Without this feature Direct3D loads only formats of one 32-bit channel.
        if !self.shared.features.contains(Features::TYPED_UAV_LOAD_FORMATS) {
            let (_, id) = self.handle(&sources[1], WRITABLE)?;
            if let ResourceKind::Uav { view: View::Typed { lanes, .. }, .. } =
                &mut self.interface.resources[id].kind
            {
                *lanes = 1;
            }
        }
        let coordinates = self.vector(&sources[0], dimension.coordinates(), Kind::Int)?;
        let texel = self.b.emit(Inst::new(Op::LoadTexel, Ty::new(kind, 4)), &[view, coordinates]);
        self.deliver(instruction, destinations, &sources[1], texel)
    }

    fn store_texel(&mut self, destination: &sm4::Operand, sources: &[sm4::Operand]) -> Result<()> {
        let (view, dimension, kind) = self.typed(destination, Register::Uav)?;
        let coordinates = self.vector(&sources[0], dimension.coordinates(), Kind::Int)?;
        let texel = self.vector(&sources[1], 4, kind)?;
        self.b.emit(Inst::new(Op::StoreTexel, Ty::VOID), &[view, coordinates, texel]);
        Ok(())
    }

    /// The buffer, then its byte offset or its element and offset.
    fn word_address(
        &mut self,
        buffer: &sm4::Operand,
        files: &[Register],
        address: &[sm4::Operand],
    ) -> Result<[Operand; 4]> {
        let (buffer, view) = self.view(buffer, files)?;
        if !matches!((view, address.len()), (View::Raw, 1) | (View::Structured { .. }, 2)) {
            return Err(self.wrong_view());
        }
        let mut args = [buffer, Operand::NONE, Operand::NONE, Operand::NONE];
        for (arg, part) in args[1..].iter_mut().zip(address) {
            *arg = self.vector(part, 1, Kind::Int)?;
        }
        Ok(args)
    }

    fn load_words(
        &mut self,
        instruction: &Instruction,
        destinations: &[sm4::Operand],
        sources: &[sm4::Operand],
    ) -> Result<()> {
        let (address, buffer) = (&sources[..sources.len() - 1], &sources[sources.len() - 1]);
        let args = self.word_address(buffer, READABLE, address)?;
        let op = if address.len() == 1 { Op::LoadRaw } else { Op::LoadStructured };
        let width = picks(buffer, mask_of(&destinations[0])).max().unwrap_or(0) + 1;
        let words = self.b.emit(Inst::new(op, Ty::new(Kind::Int, width)), &args[..sources.len()]);
        self.deliver(instruction, destinations, buffer, words)
    }

    fn store_words(&mut self, destination: &sm4::Operand, sources: &[sm4::Operand]) -> Result<()> {
        let (address, mask) = (&sources[..sources.len() - 1], mask_of(destination));
        if mask.is_empty() || mask != Mask::first(mask.count()) {
            return Err(self.error("a store must write .x, .xy, .xyz or .xyzw"));
        }
        let mut args = self.word_address(destination, WRITABLE, address)?;
        args[sources.len()] = self.read(&sources[address.len()], mask, Kind::Int)?;
        let op = if address.len() == 1 { Op::StoreRaw } else { Op::StoreStructured };
        self.b.emit(Inst::new(op, Ty::VOID), &args[..=sources.len()]);
        Ok(())
    }

    fn count(
        &mut self,
        instruction: &Instruction,
        op: Op,
        operands: &[sm4::Operand],
    ) -> Result<()> {
        let (uav, _) = self.handle(&operands[1], &[Register::Uav])?;
        let count = self.b.emit(Inst::new(op, Ty::INT), &[uav]);
        self.deliver(instruction, &operands[..1], &operands[1], count)
    }

    fn atomic(
        &mut self,
        instruction: &Instruction,
        atomic: Atomic,
        destinations: &[sm4::Operand],
        sources: &[sm4::Operand],
    ) -> Result<()> {
        let (results, target) =
            (&destinations[..destinations.len() - 1], &destinations[destinations.len() - 1]);
        let (memory, view) = self.view(target, WRITABLE)?;
        let width = match view {
            View::Typed { dimension, texel: TexelKind::Int | TexelKind::Uint, .. } => {
                dimension.coordinates()
            }
            View::Typed { dimension, .. } if atomic == Atomic::Exchange => dimension.coordinates(),
            View::Typed { .. } | View::AccelerationStructure | View::Feedback { .. } => {
                return Err(self.wrong_view());
            }
            View::Raw => 1,
            View::Structured { .. } => 2,
        };
        let address = self.vector(&sources[0], width, Kind::Int)?;
        let value = self.vector(&sources[sources.len() - 1], 1, Kind::Int)?;
        let compare = match atomic {
            Atomic::CompareExchange => self.vector(&sources[1], 1, Kind::Int)?,
            _ => Operand::NONE,
        };
        let old = self.b.emit(
            Inst::new(Op::Atomic, Ty::INT).with_aux(atomic as u8),
            &[memory, address, value, compare],
        );
        if results.is_empty() { Ok(()) } else { self.deliver(instruction, results, target, old) }
    }
}
