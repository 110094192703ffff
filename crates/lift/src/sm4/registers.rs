//! The registers that code can write, as variables of the builder.

use std::ops::Range;

use ferrofx_base::Name;
use ferrofx_d3d::Coded;
use ferrofx_d3d::sm4::{self, Declaration, Index, Register};
use ferrofx_ir::*;
use rustc_hash::FxHashMap;

use super::Lifter;
use super::signature::{REGISTERS, SPECIAL_OUTPUTS};
use crate::Result;

/// Single lanes of either kind, one for each place that was asked for.
pub(super) type Lanes = [Operand; 4];

const WORDS: Ty = Ty::new(Kind::Int, 4);

pub(super) struct Registers {
    first_temp: Var,
    temps: u32,
    /// Outputs wait in variables until the shader ends or emits a vertex.
    pub first_output: Var,
    outputs: u32,
    pub side: Side,
    arrays: FxHashMap<u32, LocalId>,
    pub constants: Option<TableId>,
    /// The registers that a run-time index may reach in this phase.
    ranges: Vec<(Register, Range<u32>)>,
    /// The constant buffer that was read last, by its number, while its handle is in sight.
    pub last_buffer: Option<(u32, Operand, ResourceId)>,
    /// Which instance of a fork or join phase is being lifted.
    pub instance: u32,
}

impl Registers {
    pub fn new(b: &mut Builder, temps: u32, side: Side, elements: &[Element]) -> Registers {
        let outputs = elements.iter().filter_map(row_of).max().map_or(0, |last| last + 1);
        let first_temp = b.next_var();
        for _ in 0..temps + outputs {
            b.declare(WORDS);
        }
        let (arrays, constants, ranges, last_buffer, instance) = Default::default();
        let first_output = Var(first_temp.0 + temps);
        Registers {
            first_temp,
            temps,
            first_output,
            outputs,
            side,
            arrays,
            constants,
            ranges,
            last_buffer,
            instance,
        }
    }

    /// One past the last variable that is a register.
    pub fn var_count(&self) -> usize {
        (self.first_output.0 + self.outputs) as usize
    }

    pub fn begin_phase(&mut self) {
        self.ranges.clear();
    }

    /// The variables that a write to `operand` may change.
    pub fn vars_of(&self, operand: &sm4::Operand) -> impl Iterator<Item = Var> + use<> {
        let Index { offset, relative } = operand.index(0);
        let one = |first: Var, number: u32| first.0 + number..first.0 + number + 1;
        let vars = match operand.register {
            Register::Temp if offset < self.temps => one(self.first_temp, offset),
            Register::Output if relative.is_some() => {
                self.first_output.0..self.first_output.0 + self.outputs
            }
            Register::Output if offset < self.outputs.min(REGISTERS as u32) => {
                one(self.first_output, offset)
            }
            other => match SPECIAL_OUTPUTS.iter().position(|row| row.0 == other) {
                Some(row) if REGISTERS + row < self.outputs as usize => {
                    one(self.first_output, (REGISTERS + row) as u32)
                }
                _ => 0..0,
            },
        };
        vars.map(Var)
    }

    /// The registers that a run-time index from `base` may reach.
    pub(super) fn reach(&self, file: Register, base: u32) -> Range<u32> {
        let around = self.ranges.iter().filter(|row| row.0 == file && row.1.contains(&base));
        let joined =
            around.map(|row| row.1.clone()).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        joined.unwrap_or(0..REGISTERS as u32)
    }
}

/// Where an output waits among the variables.
fn row_of(element: &Element) -> Option<u32> {
    let special = || SPECIAL_OUTPUTS.iter().position(|row| row.1 == element.system);
    element.register.or_else(|| special().map(|row| (REGISTERS + row) as u32))
}

#[inline]
pub(super) fn mask_of(operand: &sm4::Operand) -> Mask {
    Mask(operand.write_mask().bits())
}

/// The lanes of a source that stand at `places`.
#[inline]
pub(super) fn picks(
    operand: &sm4::Operand,
    places: Mask,
) -> impl Iterator<Item = usize> + Clone + use<> {
    let swizzle = operand.read_swizzle();
    places.iter().map(move |place| swizzle.get(sm4::Lane::new(place)) as usize)
}

#[inline]
pub(super) fn collect(lanes: impl Iterator<Item = Operand>) -> Lanes {
    let mut all = [Operand::NONE; 4];
    all.iter_mut().zip(lanes).for_each(|(slot, lane)| *slot = lane);
    all
}

impl Lifter<'_> {
    /// Takes note of a declaration that applies to one phase.
    pub(super) fn declare(&mut self, declaration: &Declaration) {
        match *declaration {
            Declaration::IndexableTemp { number, len, lanes } => {
                let ty = Ty::new(Kind::Float, lanes.clamp(1, 4) as usize);
                let name = Name::from(format!("x{number}"));
                let local = self.b.add_local(Local { name, ty, length: len.max(1) });
                self.registers.arrays.insert(number, local);
            }
            Declaration::IndexRange { ref operand, count }
                if self.registers.ranges.len() < 16 * REGISTERS =>
            {
                let first = operand.last_index().offset;
                let end = first.saturating_add(count).min(REGISTERS as u32);
                self.registers.ranges.push((operand.register, first..end));
            }
            _ => {}
        }
    }

    #[inline]
    pub(super) fn var(&self, operand: &sm4::Operand) -> Result<Var> {
        if operand.register == Register::Temp && operand.values[0] < self.registers.temps {
            return Ok(Var(self.registers.first_temp.0 + operand.values[0]));
        }
        let var = self.registers.vars_of(operand).next();
        var.ok_or_else(|| self.undeclared(operand))
    }

    #[cold]
    fn undeclared(&self, operand: &sm4::Operand) -> ferrofx_base::Diagnostic {
        let (name, number) = (operand.register.name(), operand.values[0]);
        self.error(format_args!("`{name}{number}` is not declared, or does not fit here"))
    }

    pub(super) fn array(&self, operand: &sm4::Operand) -> Result<(LocalId, usize)> {
        let local = *self
            .registers
            .arrays
            .get(&operand.values[0])
            .ok_or_else(|| self.undeclared(operand))?;
        Ok((local, self.b.body().locals[local].ty.lanes()))
    }

    /// `value` has a lane for each that the destination writes.
    #[inline]
    pub(super) fn write(&mut self, operand: &sm4::Operand, value: Operand) -> Result<()> {
        if operand.register == Register::Temp {
            let var = self.var(operand)?;
            self.b.set_lanes(var, mask_of(operand).iter(), value);
            return Ok(());
        }
        self.write_lanes(operand, collect(value.lanes()))
    }

    pub(super) fn write_lanes(&mut self, operand: &sm4::Operand, lanes: Lanes) -> Result<()> {
        let mask = mask_of(operand);
        match operand.register {
            Register::Null => {}
            Register::IndexableTemp => {
                let (local, width) = self.array(operand)?;
                let (index, mask) = (self.index(operand.index(1))?, mask & Mask::first(width));
                if !mask.is_empty() {
                    let value =
                        self.b.compose_as(self.b.body().kind_of(lanes[0]), &lanes[..mask.count()]);
                    let store =
                        Inst::new(Op::StoreLocal, Ty::VOID).with_imm(local.0).with_aux(mask.0);
                    self.b.emit(store, &[index, value]);
                }
            }
            Register::Output if operand.index(0).relative.is_some() => {
                self.write_indexed(operand, lanes)?
            }
            _ => {
                let var = self.var(operand)?;
                mask.iter()
                    .zip(lanes)
                    .for_each(|(place, lane)| self.b.set_lanes(var, [place], lane));
            }
        }
        Ok(())
    }

    fn write_indexed(&mut self, operand: &sm4::Operand, lanes: Lanes) -> Result<()> {
        let (mask, index) = (mask_of(operand), self.index(operand.index(0))?);
        let value = self.b.compose_as(Kind::Float, &lanes[..mask.count()]);
        let known = self.b.body().constant(index, 0).map(|known| known as u32);
        let reach = self.registers.reach(Register::Output, known.unwrap_or(operand.values[0]));
        for candidate in (reach.start..reach.end.min(self.registers.outputs))
            .filter(|&candidate| known.is_none_or(|known| known == candidate))
        {
            let var = Var(self.registers.first_output.0 + candidate);
            let old = self.b.get_lanes(var, mask.iter(), Kind::Float);
            let new = self.if_index(index, candidate, value, old);
            self.b.set_lanes(var, mask.iter(), new);
        }
        Ok(())
    }

    /// Hands the outputs of one stream, as far as they have been set, to the pipeline.
    pub(super) fn write_outputs(&mut self, stream: u32) {
        let side = self.registers.side;
        for (index, element) in (0..).zip(self.interface.signature(side)) {
            let Some(register) = row_of(element).filter(|_| u32::from(element.stream) == stream)
            else {
                continue;
            };
            let (var, first) =
                (Var(self.registers.first_output.0 + register), usize::from(element.first_lane));
            let set =
                Mask(self.b.defined_lanes(var).0 >> first) & Mask::first(element.lanes.into());
            if !set.is_empty() {
                let value =
                    self.b.get_lanes(var, set.iter().map(|lane| lane + first), element.ty().kind());
                self.b.output(Port { side, index }, set, value, Operand::NONE);
            }
        }
    }
}
