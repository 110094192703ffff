//! Reading sources and writing destinations.

use std::collections::BTreeMap;

use ferrofx_base::Diagnostic;
use ferrofx_d3d::sm1::{
    Destination, Model, Modifier, Register, RegisterFile, Relative, ResultFlags, Source,
};
use ferrofx_ir::*;

use super::signature::ROWS;
use super::{ConstantSet, Lifter};
use crate::Result;

pub(super) const FLOATS: Ty = Ty::new(Kind::Float, 4);
const TEMPS: u32 = 32;
const TEXTURE_TEMPS: u32 = 8;

pub(super) struct Registers {
    /// `r#`, then `t#`, then the rows of outputs.
    first: Var,
    address: Var,
    predicate: Var,
    /// `aL` of each open `loop`.
    pub counters: Vec<Var>,
    defined: BTreeMap<Register, [u32; 4]>,
    /// For a run-time index: the `def`s by number, and which numbers have one.
    tables: Option<[TableId; 2]>,
    buffers: [Option<ResourceId>; 4],
}

impl Registers {
    /// Old shaders read what they never wrote, and drivers give them zero.
    pub fn new(b: &mut Builder) -> Registers {
        let (first, zero) = (b.next_var(), b.splat(FLOATS, 0));
        for _ in 0..TEMPS + TEXTURE_TEMPS + ROWS as u32 {
            b.declare_with(zero);
        }
        let [address, predicate] = [Kind::Int, Kind::Bool].map(|kind| {
            let zero = b.splat(Ty::new(kind, 4), 0);
            b.declare_with(zero)
        });
        let (counters, defined, tables, buffers) = Default::default();
        Registers { first, address, predicate, counters, defined, tables, buffers }
    }

    pub fn define(&mut self, register: Register, bits: [u32; 4]) {
        self.defined.insert(register, bits);
    }

    pub fn temp(&self, number: u32) -> Var {
        Var(self.first.0 + number)
    }

    pub fn output(&self, row: usize) -> Var {
        self.temp(TEMPS + TEXTURE_TEMPS + row as u32)
    }
}

impl Lifter<'_> {
    #[cold]
    pub(super) fn no_register(&self, register: Register) -> Diagnostic {
        let (prefix, model) = (register.file.prefix(), self.model);
        self.error(format_args!("{model} cannot use `{prefix}{}` here", register.index))
    }

    /// The variable behind a register that can be written.
    pub(super) fn var(&self, register: Register) -> Option<Var> {
        Some(match (register.file, u32::from(register.index)) {
            (RegisterFile::Temporary, number @ ..TEMPS) => self.registers.temp(number),
            (RegisterFile::Texture, number @ ..TEXTURE_TEMPS) if self.has_texture_temps() => {
                self.registers.temp(TEMPS + number)
            }
            (RegisterFile::Address, 0) => self.registers.address,
            (RegisterFile::Predicate, 0) => self.registers.predicate,
            (file, _) if file.is_output() => self.registers.output(self.row(register)?.number),
            _ => return None,
        })
    }

    /// A source's lanes at `places`, after its modifier.
    pub(super) fn read(&mut self, source: &Source, places: Mask) -> Result<Operand> {
        let picks = places.iter().map(|place| usize::from(source.swizzle.lane(place)));
        let value = match (source.register.file, self.var(source.register)) {
            (RegisterFile::Temporary | RegisterFile::Texture, Some(var)) => {
                self.b.get_lanes(var, picks, Kind::Float)
            }
            (RegisterFile::Constant, _) => self.float_constant(source)?.swizzle(picks),
            (file, _) if !file.is_output() => self.indexed_input(source)?.swizzle(picks),
            _ => return Err(self.no_register(source.register)),
        };
        let value = match source.modifier {
            Modifier::None | Modifier::Negate | Modifier::Not => value,
            Modifier::Abs | Modifier::AbsNegate => self.b.unary(Op::FAbs, value),
            Modifier::Bias | Modifier::BiasNegate => self.scaled(value, 1.0, -0.5),
            Modifier::Signed | Modifier::SignedNegate => self.scaled(value, 2.0, -1.0),
            Modifier::Complement => self.scaled(value, -1.0, 1.0),
            Modifier::Double | Modifier::DoubleNegate => self.b.binary(Op::FAdd, value, value),
            Modifier::DivideZ | Modifier::DivideW => {
                let lane = if source.modifier == Modifier::DivideZ { 2 } else { 3 };
                let divisor =
                    self.read(&Source { modifier: Modifier::None, ..*source }, Mask::lane(lane))?;
                self.ratio(value, divisor)
            }
        };
        use Modifier::*;
        let negates = matches!(
            source.modifier,
            Negate | AbsNegate | BiasNegate | SignedNegate | DoubleNegate
        );
        Ok(if negates { self.b.unary(Op::FNeg, value) } else { value })
    }

    /// The one lane that a replicating swizzle names. Without one, `vs_1_1` means w.
    pub(super) fn scalar(&mut self, source: &Source) -> Result<Operand> {
        self.read(source, Mask::lane(3))
    }

    /// `a / b`, or 1 where `b` is zero.
    pub(super) fn ratio(&mut self, a: Operand, b: Operand) -> Operand {
        let (quotient, is_defined, one) =
            (self.b.binary(Op::FDiv, a, b), self.b.is_nonzero(b), self.b.float(1.0));
        self.b.select(is_defined, quotient, one)
    }

    fn scaled(&mut self, value: Operand, factor: f32, term: f32) -> Operand {
        let args = [value, self.b.float(factor), self.b.float(term)];
        let flags = self.b.set_flags(Flags::empty());
        let result = self.b.op(Op::FMad, &args);
        self.b.set_flags(flags);
        result
    }

    /// `b#` or `p0`, as `Bool`s.
    pub(super) fn truth(&mut self, source: &Source, places: Mask) -> Result<Operand> {
        let value = match source.register.file {
            RegisterFile::Predicate => {
                let picks = places.iter().map(|place| usize::from(source.swizzle.lane(place)));
                self.b.get_lanes(self.registers.predicate, picks, Kind::Bool)
            }
            RegisterFile::Boolean => {
                let word = self.constant(ConstantSet::Bool, source.register)?.lane(0);
                self.b.is_nonzero(word).splat(places.count())
            }
            _ => return Err(self.no_register(source.register)),
        };
        Ok(if source.modifier == Modifier::Not { self.b.exact_not(value) } else { value })
    }

    fn shape_of(&self, set: ConstantSet) -> (&'static str, Kind, u32) {
        let is_software = self.model.minor == Model::SOFTWARE;
        let floats = RegisterSet::Float.buffer_registers(self.model.profile().stage);
        match set {
            ConstantSet::Float => ("c", Kind::Float, if is_software { 4096 } else { floats }),
            ConstantSet::Int => ("i", Kind::Int, if is_software { 2048 } else { 16 }),
            ConstantSet::Bool => ("b", Kind::Int, if is_software { 2048 } else { 16 }),
            ConstantSet::Bump => ("bump", Kind::Float, 16),
        }
    }

    /// Register `base + index` of a set. `index` may be `NONE`.
    pub(super) fn load_constant(&mut self, set: ConstantSet, base: u32, index: Operand) -> Operand {
        let (name, kind, count) = self.shape_of(set);
        let id = *self.registers.buffers[set as usize].get_or_insert_with(|| {
            self.interface.resources.push(Resource::register_file(name.into(), set as u32, count))
        });
        let buffer = self.b.handle(id, &self.interface.resources[id], Operand::NONE, false);
        self.b.emit(Inst::new(Op::LoadConstant, Ty::new(kind, 4)).with_imm(base), &[buffer, index])
    }

    pub(super) fn constant(&mut self, set: ConstantSet, register: Register) -> Result<Operand> {
        let (prefix, kind, count) = self.shape_of(set);
        match self.registers.defined.get(&register) {
            _ if register.file.prefix() != prefix => Err(self.no_register(register)),
            Some(bits) => Ok(self.b.constant(kind, &bits.map(u64::from))),
            None if u32::from(register.index) < count => {
                Ok(self.load_constant(set, register.index.into(), Operand::NONE))
            }
            None => Err(self.no_register(register)),
        }
    }

    fn float_constant(&mut self, source: &Source) -> Result<Operand> {
        let Some(relative) = source.relative else {
            let value = self.constant(ConstantSet::Float, source.register)?;
            if !self.is_pixel_1() {
                return Ok(value);
            }
            let (least, most) = (self.b.float(-1.0), self.b.float(1.0));
            let value = self.b.binary(Op::FMax, value, least);
            return Ok(self.b.binary(Op::FMin, value, most));
        };
        let index = self.index(source.register, relative)?;
        let loaded = self.load_constant(ConstantSet::Float, 0, index);
        let Some(tables) = self.definition_tables() else { return Ok(loaded) };
        let [defined, is_defined] =
            [(tables[0], FLOATS), (tables[1], Ty::INT)].map(|(table, ty)| {
                self.b.emit(Inst::new(Op::LoadTable, ty).with_imm(table.0), &[index])
            });
        let is_defined = self.b.is_nonzero(is_defined);
        Ok(self.b.select(is_defined, defined, loaded))
    }

    fn definition_tables(&mut self) -> Option<[TableId; 2]> {
        if self.registers.tables.is_none() {
            let floats = self
                .registers
                .defined
                .iter()
                .filter(|(register, _)| register.file == RegisterFile::Constant);
            let len = usize::from(floats.clone().next_back()?.0.index) + 1;
            let (mut rows, mut flags) = (vec![[0; 4]; len], vec![[0; 4]; len]);
            for (register, &bits) in floats {
                (rows[usize::from(register.index)], flags[usize::from(register.index)][0]) =
                    (bits, 1);
            }
            let tables = [Table { lanes: 4, rows }, Table { lanes: 1, rows: flags }];
            self.registers.tables = Some(tables.map(|table| self.b.add_table(table)));
        }
        self.registers.tables
    }

    fn index(&mut self, register: Register, relative: Relative) -> Result<Operand> {
        let offset = match (relative, self.registers.counters.last()) {
            (Relative::Address(swizzle), _) => {
                self.b.lane(self.registers.address, usize::from(swizzle.lane(0)))
            }
            (Relative::Loop, Some(&counter)) => self.b.get(counter),
            (Relative::Loop, None) => return Err(self.error("`aL` is used outside a loop")),
        };
        let base = self.b.uint(register.index.into());
        Ok(self.b.binary(Op::IAdd, offset, base))
    }

    /// The rows of a signature that are declared, each with whether `index` names it.
    fn candidates(&mut self, side: Side, index: Operand) -> Vec<(usize, Operand)> {
        let is_declared = |&row: &usize| (0..4).any(|lane| self.port(side, row, lane).is_some());
        let rows: Vec<usize> = (0..16).filter(is_declared).collect();
        let mut is_named = |row: usize| {
            let number = self.b.uint(row as u32);
            self.b.binary(Op::IEq, index, number)
        };
        rows.into_iter().map(|row| (row, is_named(row))).collect()
    }

    fn indexed_input(&mut self, source: &Source) -> Result<Operand> {
        let Some(relative) = source.relative else { return self.input(source.register) };
        let (index, mut chosen) = (self.index(source.register, relative)?, self.b.splat(FLOATS, 0));
        for (row, is_named) in self.candidates(Side::Input, index) {
            let value = self.input_row(row);
            chosen = self.b.select(is_named, value, chosen);
        }
        Ok(chosen)
    }

    pub(super) fn input(&mut self, register: Register) -> Result<Operand> {
        let row = self.used_row(register)?;
        Ok(self.input_row(row.number))
    }

    fn input_row(&mut self, row: usize) -> Operand {
        let lanes = [0, 1, 2, 3].map(|lane| {
            let Some(port) = self.port(Side::Input, row, lane) else { return self.b.float(0.0) };
            let element = self.interface.element(port);
            let value = self.b.input(port, element.ty(), Operand::NONE, Operand::NONE);
            match lane - usize::from(element.first_lane) {
                own if own < value.width() => value.lane(own),
                _ if element.system == SystemValue::Face => value,
                _ => self.b.float(0.0),
            }
        });
        self.b.compose(&lanes)
    }

    /// `value` has a lane for each in the mask, as has `predicate`.
    pub(super) fn write(
        &mut self,
        destination: &Destination,
        mut value: Operand,
        predicate: Option<Operand>,
    ) -> Result<()> {
        let (register, mut mask) = (destination.register, Mask(destination.mask.0));
        let var = self.var(register).ok_or_else(|| self.no_register(register))?;
        let kind = self.b.var_type(var).kind();
        if kind != self.b.body().kind_of(value) {
            return Err(self.no_register(register));
        }
        if kind == Kind::Float && destination.shift != 0 {
            value = self.scaled(value, f32::from(destination.shift).exp2(), 0.0);
        }
        if kind == Kind::Float && destination.flags.contains(ResultFlags::SATURATE) {
            value = self.b.unary(Op::Saturate, value);
        }
        if register.file.is_output() {
            self.used_row(register)?;
        }
        let mut predicate = predicate;
        if register.is_scalar() {
            (mask, value, predicate) =
                (Mask::lane(0), value.lane(0), predicate.map(|lanes| lanes.lane(0)));
        }
        let Some(relative) = destination.relative.filter(|_| register.file == RegisterFile::Output)
        else {
            self.assign(var, mask, value, predicate);
            return Ok(());
        };
        let index = self.index(register, relative)?;
        for (row, is_named) in self.candidates(Side::Output, index) {
            let is_enabled =
                predicate.map_or(is_named, |predicate| self.b.binary(Op::And, predicate, is_named));
            self.assign(self.registers.output(row), mask, value, Some(is_enabled));
        }
        Ok(())
    }

    fn assign(&mut self, var: Var, mask: Mask, mut value: Operand, predicate: Option<Operand>) {
        if let Some(predicate) = predicate {
            let old = self.b.get_lanes(var, mask.iter(), self.b.var_type(var).kind());
            value = self.b.select(predicate, value, old);
        }
        self.b.set_lanes(var, mask.iter(), value);
    }
}
