//! Reads of inputs and constants, and writes of outputs.

use ferrofx_bind::sm1::Read;
use ferrofx_d3d::sm1::{Opcode, Register, RegisterFile};
use ferrofx_ir::{Mask, Op, Operand, SystemValue, Value};

use super::lanes::{Lanes, X, alike, groups, source, splat};
use super::{Result, Selector};
use crate::machine::{Address, File, Fit, Scalar, Source, Var};
use crate::sm1::code::{FixedRegister, address, node};

impl Selector<'_> {
    fn register(&mut self, register: FixedRegister, index: Option<Var>) -> Lanes {
        let file =
            File::Fixed(self.code.address(Address { register, relative: [index, None, None] }));
        [0, 1, 2, 3].map(|lane| Scalar::new(file, lane))
    }

    pub(super) fn input(&mut self) -> Result<Lanes> {
        let inst = &self.body[self.at];
        if !inst.arg(1).is_none() {
            return Err(self.lacks("inputs that are indexed at run time"));
        }
        let Some(placement) = self.varyings.placement(inst.port()) else { return Ok(splat(0.0)) };
        let lanes = self.register(FixedRegister::Input(placement.varying), None);
        if self.varyings.inputs[usize::from(placement.varying)].system == SystemValue::Face {
            return Ok(self.emit(Opcode::Cmp, Mask::ALL, [[lanes[0]; 4], splat(1.0), splat(-1.0)]));
        }
        Ok(placement.lanes.map(|lane| lanes[usize::from(lane)]))
    }

    /// The place that a load reads, and its index.
    pub(super) fn loaded(&self, load: Value) -> (FixedRegister, Operand) {
        let inst = self.body[load];
        match inst.op {
            Op::LoadTable => (FixedRegister::Table(inst.table()), inst.arg(0)),
            _ => (
                FixedRegister::Uniform(Read::Row {
                    buffer: self.body[inst.arg(0)].resource(),
                    row: inst.imm,
                }),
                inst.arg(1),
            ),
        }
    }

    pub(super) fn load(&mut self) -> Result<Lanes> {
        let (place, index) = self.loaded(self.at);
        if let Some(base) = self.stepped_base() {
            let place = FixedRegister::Stepped(address(&mut self.code, base));
            return Ok(self.register(place, None));
        }
        let Some(index) = index.get() else { return Ok(self.register(place, None)) };
        if self.target.is_pixel() {
            return Err(self.lacks("constants that are indexed at run time"));
        }
        let index = self.index(index);
        let index = match self.gathered(X, index) {
            plain if plain.file == File::Temp && plain.modifier.is_empty() => plain.lanes[0],
            _ => self.emit(Opcode::Mov, X, [index])[0].lane,
        };
        Ok(self.register(place, Some(Var(index))))
    }

    /// A negative index is out of range however it is rounded, so a float is only floored.
    fn index(&mut self, index: Operand) -> Lanes {
        let (body, inst) = (self.body, &self.body[index]);
        let (scaled, scale) = match inst.op {
            Op::IMul if body.is_constant(inst.arg(1)) => {
                (inst.arg(0).through(index), self.lanes(inst.arg(1).through(index)))
            }
            _ => (index, splat(1.0)),
        };
        let is_negated = super::lanes::value_of(scale[0]) < Some(0.0);
        if body[scaled].op != Op::FToS || is_negated || self.floors_already(scaled) {
            return self.lanes(index);
        }
        let floor = self.floor(X, self.lanes(body[scaled].arg(0).through(scaled)));
        self.multiply(X, floor, scale)
    }

    fn floors_already(&self, whole: Operand) -> bool {
        self.lanes(whole)[0] == self.lanes(self.body[whole].arg(0).through(whole))[0]
    }

    pub(super) fn output(&mut self) -> Result<()> {
        let inst = self.body[self.at];
        if !inst.arg(1).is_none() || self.flow.is_nested() {
            return Err(self.lacks("outputs that are chosen at run time"));
        }
        let Some(placement) = self.varyings.placement(inst.port()) else { return Ok(()) };
        let value = self.lanes(inst.arg(0));
        let (written, lanes) = &mut self.outputs[usize::from(placement.varying)];
        for (from, lane) in inst.write_mask().iter().enumerate() {
            let lane = usize::from(placement.lanes[lane]);
            *written |= Mask::lane(lane);
            lanes[lane] = value[from];
        }
        Ok(())
    }

    pub(super) fn write_outputs(&mut self) {
        self.at.0 = 0;
        for (varying, (mut mask, mut lanes)) in (0..).zip(std::mem::take(&mut self.outputs)) {
            let register = self.varyings.outputs[usize::from(varying)].register;
            if register == Register::POSITION && self.target.is_level_9() {
                let offset = self.register(FixedRegister::PositionOffset, None);
                let moved = self.multiply_add(Mask::first(2), [lanes[3]; 4], offset, lanes);
                lanes[..2].copy_from_slice(&moved[..2]);
            }
            if self.target.is_ps_2() && !mask.is_empty() {
                mask = match register.file {
                    // A function's parameter.
                    RegisterFile::TexCoordOut => mask,
                    _ if register.is_scalar() => X,
                    _ => Mask::ALL,
                };
                let source = self.plain(mask, lanes);
                self.write(varying, mask, source);
                continue;
            }
            for group in groups(mask, |a, b| alike(lanes[a], lanes[b])) {
                self.write(varying, group, source(&lanes, group));
            }
        }
    }

    /// A source without swizzle or modifier, for the one `mov` that `ps_2_x` allows an output.
    fn plain(&mut self, mask: Mask, lanes: Lanes) -> Source {
        let is_whole = mask.iter().all(|at| lanes[at] == Scalar::new(lanes[0].file, at as u32));
        let is_literal = mask.iter().all(|at| alike(lanes[at], lanes[0]));
        match lanes[0].file {
            File::Fixed(_) if is_whole => source(&lanes, mask).at(mask),
            // One number repeated can share its constant register, of which there are few.
            File::Literal if is_literal && mask.iter().any(|at| lanes[at] != lanes[0]) => {
                Source { fit: Fit::InPlace, ..source(&lanes, mask).at(mask) }
            }
            File::Temp if mask == X && lanes[0].modifier.is_empty() => {
                source(&lanes, mask).at(mask)
            }
            _ => self.in_place(mask, lanes),
        }
    }

    fn write(&mut self, varying: u16, mask: Mask, source: Source) {
        let mut write = node(Opcode::Mov);
        (write.mask, write.target) =
            (mask, Some(address(&mut self.code, FixedRegister::Output(varying))));
        self.code.push(write, &[source]);
    }
}
