//! Reading source operands.

use ferrofx_d3d::Coded;
use ferrofx_d3d::sm4::{self, Declaration, Index, Modifier, Register, Select};
use ferrofx_ir::*;

use super::Lifter;
use super::registers::{Lanes, collect, picks};
use super::resources::CONSTANT_REGISTERS;
use crate::Result;

impl Lifter<'_> {
    /// A source's lanes at `places`, as `kind`, after its modifier.
    #[inline]
    pub(super) fn read(
        &mut self,
        operand: &sm4::Operand,
        places: Mask,
        kind: Kind,
    ) -> Result<Operand> {
        let value = match operand.register {
            Register::Literal32 => self.literal(operand, places, kind),
            Register::ConstantBuffer => {
                self.constant_buffer(operand, kind)?.swizzle(picks(operand, places))
            }
            _ => {
                let lanes = self.fetch(operand, places, kind)?;
                self.joined(&lanes[..places.count()], kind)
            }
        };
        Ok(self.modified(operand, value))
    }

    #[inline]
    fn joined(&mut self, lanes: &[Operand], kind: Kind) -> Operand {
        let first = lanes[0];
        // Most sources are one earlier result, as it was made.
        if lanes.iter().all(|lane| lane.value() == first.value())
            && self.b.body().kind_of(first) == kind
        {
            return Operand::new(first.value(), 4).swizzle(lanes.iter().map(|lane| lane.source(0)));
        }
        self.b.compose_as(kind, lanes)
    }

    /// The first `count` lanes of a source.
    pub(super) fn vector(
        &mut self,
        operand: &sm4::Operand,
        count: usize,
        kind: Kind,
    ) -> Result<Operand> {
        self.read(operand, Mask::first(count), kind)
    }

    #[inline]
    pub(super) fn modified(&mut self, operand: &sm4::Operand, mut value: Operand) -> Operand {
        if operand.modifier == Modifier::None {
            return value;
        }
        let is_int = self.b.body().kind_of(value) == Kind::Int;
        if matches!(operand.modifier, Modifier::Abs | Modifier::NegAbs) {
            let other = self.b.unary(if is_int { Op::INeg } else { Op::FAbs }, value);
            value = if is_int { self.b.binary(Op::SMax, value, other) } else { other };
        }
        match operand.modifier {
            Modifier::Abs => value,
            _ => self.b.unary(if is_int { Op::INeg } else { Op::FNeg }, value),
        }
    }

    fn literal(&mut self, operand: &sm4::Operand, places: Mask, kind: Kind) -> Operand {
        let is_one_double =
            operand.register == Register::Literal64 && operand.select == Select::Scalar;
        let mut bits = [0; 4];
        for ((bits, lane), place) in bits.iter_mut().zip(picks(operand, places)).zip(places.iter())
        {
            *bits = operand.values[if is_one_double { place % 2 } else { lane }].into();
        }
        self.b.constant(kind, &bits[..places.count()])
    }

    /// A source's lanes at `places`, before its modifier. Those that have no kind yet get `kind`.
    pub(super) fn fetch(
        &mut self,
        operand: &sm4::Operand,
        places: Mask,
        kind: Kind,
    ) -> Result<Lanes> {
        let lanes = picks(operand, places);
        let whole = match operand.register {
            Register::Temp => {
                let var = self.var(operand)?;
                return Ok(collect(lanes.map(|lane| self.b.lane(var, lane))));
            }
            Register::Literal32 | Register::Literal64 => {
                return Ok(collect(self.literal(operand, places, kind).lanes()));
            }
            Register::Input
            | Register::InputControlPoint
            | Register::OutputControlPoint
            | Register::PatchConstant => {
                let point = if operand.dimensions > 1 {
                    self.index(operand.index(0))?
                } else {
                    Operand::NONE
                };
                return self.input(operand, places, Op::Input, point);
            }
            Register::ConstantBuffer => self.constant_buffer(operand, kind)?,
            Register::This => self.this(operand)?,
            Register::ImmediateConstantBuffer => {
                let (table, index) = (self.constant_table()?, self.index(operand.index(0))?);
                self.b.emit(Inst::new(Op::LoadTable, Ty::new(kind, 4)).with_imm(table.0), &[index])
            }
            Register::IndexableTemp => {
                let (local, width) = self.array(operand)?;
                let index = self.index(operand.index(1))?;
                self.b.emit(
                    Inst::new(Op::LoadLocal, Ty::new(kind, width)).with_imm(local.0),
                    &[index],
                )
            }
            Register::ForkInstanceId | Register::JoinInstanceId => {
                self.b.uint(self.registers.instance)
            }
            // Direct3D lets a device without the counter give zero.
            Register::CycleCounter => self.b.uint(0),
            other => {
                let builtin = builtin_of(other);
                let unreadable = || self.error(format_args!("`{}` cannot be read", other.name()));
                self.b.builtin(builtin.ok_or_else(unreadable)?)
            }
        };
        Ok(collect(lanes.map(|lane| whole.lane(lane.min(whole.width() - 1)))))
    }

    pub(super) fn index(&mut self, index: Index) -> Result<Operand> {
        let offset = self.b.uint(index.offset);
        let Some(relative) = index.relative else { return Ok(offset) };
        let relative = self.vector(self.shared.program.relative_operand(relative), 1, Kind::Int)?;
        Ok(if index.offset == 0 { relative } else { self.b.binary(Op::IAdd, relative, offset) })
    }
}

impl Lifter<'_> {
    fn constant_table(&mut self) -> Result<TableId> {
        if let Some(table) = self.registers.constants {
            return Ok(table);
        }
        let rows = self.shared.program.declarations().find_map(|declaration| match declaration {
            Declaration::ImmediateConstantBuffer(rows) if !rows.is_empty() => Some(rows.clone()),
            _ => None,
        });
        let rows = rows.ok_or_else(|| self.error("`icb` is not declared"))?;
        Ok(*self.registers.constants.insert(self.b.add_table(Table { lanes: 4, rows })))
    }

    fn constant_buffer(&mut self, operand: &sm4::Operand, kind: Kind) -> Result<Operand> {
        let (buffer, id) = match self.registers.last_buffer {
            Some((number, buffer, id)) if operand.index(0) == number.into() => (buffer, id),
            _ if operand.relative[0].is_some() && self.shared.classes.is_some() => {
                return self.member_constant(operand, kind);
            }
            _ => self.handle(operand, &[Register::ConstantBuffer])?,
        };
        let is_single = self.interface.resources[id].count == Count::One;
        self.registers.last_buffer = is_single.then_some((operand.values[0], buffer, id));
        let (ty, register) = (Ty::new(kind, 4), operand.last_index());
        let (base, index) = match register {
            Index { offset: CONSTANT_REGISTERS.., relative: None } => {
                return Ok(self.b.splat(ty, 0));
            }
            Index { offset, relative: None } => (offset, Operand::NONE),
            _ => (0, self.index(register)?),
        };
        // Real shaders read past the size that they declare, and drivers let them.
        if let ResourceKind::ConstantBuffer(constants) = &mut self.interface.resources[id].kind {
            constants.bytes = constants.bytes.max((base + 1) * 16);
        }
        Ok(self.b.emit(Inst::new(Op::LoadConstant, ty).with_imm(base), &[buffer, index]))
    }

    /// Reads an input with `op`, whose first argument is `argument`. A run-time index chooses among all that it
    /// may reach, since the registers of a range need not be laid out alike.
    pub(super) fn input(
        &mut self,
        operand: &sm4::Operand,
        places: Mask,
        op: Op,
        argument: Operand,
    ) -> Result<Lanes> {
        let register = operand.last_index();
        if register.relative.is_none() {
            return Ok(self.input_at(operand, register.offset, places, op, argument));
        }
        let index = self.index(register)?;
        if let Some(known) = self.b.body().constant(index, 0) {
            return Ok(self.input_at(operand, known as u32, places, op, argument));
        }
        let mut chosen = self.b.splat(Ty::new(Kind::Float, places.count()), 0);
        for candidate in self.registers.reach(operand.register, register.offset) {
            let lanes = self.input_at(operand, candidate, places, op, argument);
            let value = self.b.compose_as(Kind::Float, &lanes[..places.count()]);
            chosen = self.if_index(index, candidate, value, chosen);
        }
        Ok(collect(chosen.lanes()))
    }

    pub(super) fn if_index(
        &mut self,
        index: Operand,
        number: u32,
        if_equal: Operand,
        otherwise: Operand,
    ) -> Operand {
        let number = self.b.uint(number);
        let is_equal = self.b.binary(Op::IEq, index, number);
        self.b.select(is_equal, if_equal, otherwise)
    }

    fn input_at(
        &mut self,
        operand: &sm4::Operand,
        register: u32,
        places: Mask,
        op: Op,
        argument: Operand,
    ) -> Lanes {
        let side = match operand.register {
            Register::OutputControlPoint => Side::Output,
            Register::PatchConstant => Side::Patch,
            _ => Side::Input,
        };
        let mut last = None;
        collect(picks(operand, places).map(|lane| {
            let Some(port) = self.shared.ports.at(side, register, lane) else {
                return self.b.uint(0);
            };
            if side == Side::Patch && self.registers.side == Side::Patch {
                return self.b.lane(Var(self.registers.first_output.0 + register), lane);
            }
            let element = self.interface.element(port);
            let value = match last {
                Some((same, value)) if same == port => value,
                _ => self.b.emit(Inst::new(op, element.ty()).with_imm(port.bits()), &[argument]),
            };
            last = Some((port, value));
            value.lane(lane - usize::from(element.first_lane))
        }))
    }
}

fn builtin_of(register: Register) -> Option<Builtin> {
    Some(match register {
        Register::ThreadId => Builtin::DispatchThreadId,
        Register::ThreadGroupId => Builtin::GroupId,
        Register::ThreadIdInGroup => Builtin::GroupThreadId,
        Register::ThreadIndexInGroup => Builtin::GroupIndex,
        Register::PrimitiveId => Builtin::PrimitiveId,
        Register::GsInstanceId => Builtin::GsInstanceId,
        Register::OutputControlPointId => Builtin::OutputControlPointId,
        Register::DomainPoint => Builtin::DomainLocation,
        Register::InputCoverage => Builtin::Coverage,
        Register::InnerCoverage => Builtin::InnerCoverage,
        _ => return None,
    })
}
