//! Constant buffers, raw and structured buffers, and the atomic operations on any UAV.

use ferrofx_bitcode::Value;
use ferrofx_d3d::dxil::Operation;
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::Dimension;
use ferrofx_ir::*;
use smallvec::SmallVec;

use super::Lifter;
use super::call::Call;
use super::resources::writable;
use super::types::{WORD, bytes_of};
use super::values::{Lifted, Scalars};
use crate::Result;
use crate::sm4::resources::CONSTANT_REGISTERS;

/// By their codes in `AtomicBinOp`.
const ATOMICS: [Atomic; 9] = {
    use Atomic::*;
    [Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange]
};

/// A byte, or an element and a byte.
type Address = SmallVec<[Operand; 2]>;

impl Lifter<'_> {
    /// One register of the constant buffer that is the call's first argument.
    fn constant_register(
        &mut self,
        call: Call<'_>,
        register: Operand,
        kind: Kind,
    ) -> Result<Operand> {
        let (buffer, ()) = self.handle(call, 0, |kind| kind.constants().map(drop))?;
        let ty = Ty::new(kind, 4);
        let (base, index) = match self.known(register) {
            Some(CONSTANT_REGISTERS..) => return Ok(self.b.splat(ty, 0)),
            Some(known) => (known, Operand::NONE),
            None => (0, register),
        };
        // Real shaders read past the size that they declare, and drivers let them.
        if let ResourceKind::ConstantBuffer(constants) =
            &mut self.shader.interface.resources[buffer.id].kind
        {
            constants.bytes = constants.bytes.max((base + 1) * REGISTER_BYTES);
        }
        Ok(self.b.emit(Inst::new(Op::LoadConstant, ty).with_imm(base), &[buffer.operand, index]))
    }

    /// The numbers of `kind` that fill a register.
    fn constant_row(&mut self, call: Call<'_>, register: Operand, kind: Kind) -> Result<Scalars> {
        let words = self.constant_register(
            call,
            register,
            if kind == Kind::Float { kind } else { Kind::Int },
        )?;
        Ok(match kind.width() {
            64 => [0, 2]
                .into_iter()
                .map(|at| self.join_halves(words.lane(at), words.lane(at + 1), kind))
                .collect(),
            16 => {
                let halves = words.lanes().flat_map(|word| [(word, 0), (word, 16)]);
                Scalars::from_iter(halves.map(|(word, shift)| {
                    let bits = self.with_constant(Op::UShr, word, shift);
                    self.of_low_bits(bits, kind)
                }))
            }
            _ => words.lanes().collect(),
        })
    }

    pub(super) fn load_constant_row(&mut self, call: Call<'_>) -> Result<Lifted> {
        let register = self.scalar(call.args[1])?;
        let row = self.constant_row(call, register, self.kind(call.overload)?)?;
        Ok(self.parts(row))
    }

    pub(super) fn load_constant(&mut self, call: Call<'_>) -> Result<Operand> {
        let (byte, kind) = (self.scalar(call.args[1])?, self.kind(call.overload)?);
        let register = self.with_constant(Op::UShr, byte, REGISTER_BYTES.ilog2());
        let (row, within) = (
            self.constant_row(call, register, kind)?,
            self.with_constant(Op::And, byte, REGISTER_BYTES - 1),
        );
        let others = (1..).zip(&row[1..]);
        Ok(others
            .fold(row[0], |other, (at, &it)| self.if_equal(within, at * bytes_of(kind), it, other)))
    }

    fn address(&mut self, call: Call<'_>, view: View, parts: &[Value]) -> Result<Address> {
        match view {
            View::Raw => Ok(Address::from_elem(self.scalar(parts[0])?, 1)),
            View::Structured { .. } => Ok([self.scalar(parts[0])?, self.or_zero(parts[1])?].into()),
            _ => Err(self.bad_argument(call, 0)),
        }
    }

    /// The handle, the address `bytes` on, and then `value`.
    fn access(
        &mut self,
        ops: [Op; 2],
        ty: Ty,
        handle: Operand,
        address: &[Operand],
        bytes: u32,
        value: Option<Operand>,
    ) -> Operand {
        let mut args = SmallVec::<[Operand; 4]>::from_iter(
            [handle].into_iter().chain(address.iter().copied()),
        );
        if bytes != 0 {
            args[address.len()] = self.with_constant(Op::IAdd, args[address.len()], bytes);
        }
        args.extend(value);
        self.b.emit(Inst::new(ops[address.len() - 1], ty), &args)
    }

    /// One to four consecutive numbers, and last the load that has their status.
    pub(super) fn load_numbers(
        &mut self,
        handle: Operand,
        address: &[Operand],
        kind: Kind,
        count: usize,
    ) -> Scalars {
        const LOADS: [Op; 2] = [Op::LoadRaw, Op::LoadStructured];
        if kind != Kind::Double {
            let loaded = self.access(LOADS, Ty::new(kind, count), handle, address, 0, None);
            return loaded.lanes().chain([loaded]).collect();
        }
        let mut words = Operand::NONE;
        let mut numbers = Scalars::from_iter((0..count as u32).map(|at| {
            words = self.access(LOADS, Ty::new(Kind::Int, 2), handle, address, 2 * WORD * at, None);
            self.join_halves(words.lane(0), words.lane(1), kind)
        }));
        numbers.push(words);
        numbers
    }

    /// One to four consecutive numbers of one kind.
    pub(super) fn store_numbers(
        &mut self,
        handle: Operand,
        address: &[Operand],
        numbers: &[Operand],
    ) {
        const STORES: [Op; 2] = [Op::StoreRaw, Op::StoreStructured];
        let lanes = match self.kind_of(numbers[0]) {
            Kind::Double => numbers.iter().flat_map(|&it| self.words(it)).collect(),
            _ => Scalars::from_slice(numbers),
        };
        for (at, lanes) in (0..).zip(lanes.chunks(4)) {
            let value = self.b.compose(lanes);
            self.access(STORES, Ty::VOID, handle, address, 4 * WORD * at, Some(value));
        }
    }

    pub(super) fn load_buffer(&mut self, call: Call<'_>) -> Result<Lifted> {
        let (buffer, view) = self.handle(call, 0, ResourceKind::view)?;
        if let View::Typed { dimension: Dimension::Buffer, texel, .. } = view {
            let index = self.scalar(call.args[1])?;
            return self.load_texel(call, buffer, texel, [index, Operand::NONE, Operand::NONE]);
        }
        let mask = if call.operation == Operation::RawBufferLoad {
            self.literal(call, 3)?
        } else {
            u32::MAX
        };
        let count = (Mask(mask as u8) & Mask::ALL).iter().last().map_or(1, |last| last + 1);
        let (address, kind) =
            (self.address(call, view, &call.args[1..])?, self.kind(call.overload)?);
        let mut numbers = self.load_numbers(buffer.operand, &address, kind, count);
        let status = self.b.emit(Inst::new(Op::Status, Ty::INT), &[numbers.remove(count)]);
        numbers.resize(4, Operand::undefined(Ty::new(kind, 1)));
        Ok(self.parts(numbers.into_iter().chain([status])))
    }

    pub(super) fn store_buffer(&mut self, call: Call<'_>) -> Result<Operand> {
        let ((buffer, view), values) = (self.handle(call, 0, writable)?, &call.args[3..7]);
        if let View::Typed { dimension: Dimension::Buffer, texel, .. } = view {
            let index = self.scalar(call.args[1])?;
            return self.store_texel(call, buffer, texel, index, values);
        }
        let (address, mask) =
            (self.address(call, view, &call.args[1..])?, Mask(self.literal(call, 7)? as u8));
        if mask.is_empty() || mask != Mask::first(mask.count()) {
            return Err(self.bad_argument(call, 7));
        }
        let numbers = values[..mask.count()].iter().map(|&value| {
            // A number of minimum precision takes a word, whose sign the buffer does not tell.
            let number = self.scalar(value)?;
            Ok(self.extended(number, call.overload, true))
        });
        let numbers = numbers.collect::<Result<Scalars>>()?;
        self.store_numbers(buffer.operand, &address, &numbers);
        Ok(Operand::NONE)
    }

    pub(super) fn update_counter(&mut self, call: Call<'_>) -> Result<Operand> {
        let (buffer, _) = self.handle(call, 0, writable)?;
        let op = match self.literal(call, 1)? as i8 {
            1 => Op::CounterIncrement,
            -1 => Op::CounterDecrement,
            _ => return Err(self.bad_argument(call, 1)),
        };
        Ok(self.b.emit(Inst::new(op, Ty::INT), &[buffer.operand]))
    }

    pub(super) fn atomic(&mut self, call: Call<'_>) -> Result<Operand> {
        let ((memory, view), kind) = (self.handle(call, 0, writable)?, self.kind(call.overload)?);
        let (atomic, place, compare) = match call.operation {
            Operation::AtomicBinOp => {
                (self.choice(call, 1, &ATOMICS)?, &call.args[2..5], Operand::NONE)
            }
            _ => (Atomic::CompareExchange, &call.args[1..4], self.scalar(call.args[4])?),
        };
        let address = match view {
            View::Typed { dimension, .. } if dimension.is_multisampled() => {
                return Err(self.bad_argument(call, 0));
            }
            View::Typed { dimension, .. } => self.vector(&place[..dimension.coordinates()])?,
            _ => {
                let address = self.address(call, view, place)?;
                self.b.compose(&address)
            }
        };
        // Nothing else tells that of a view of a heap.
        if let ResourceKind::Uav { view: View::Typed { texel, lanes, .. }, .. } =
            &mut self.shader.interface.resources[memory.id].kind
            && kind == Kind::Int64
            && texel.kind() == Kind::Int
        {
            (*texel, *lanes) = (TexelKind::Uint64, 1);
        }
        let (inst, value) = (Inst::new(Op::Atomic, Ty::new(kind, 1)), self.scalar(call.args[5])?);
        Ok(self.b.emit(inst.with_aux(atomic as u8), &[memory.operand, address, value, compare]))
    }
}
