//! Inputs and outputs.

use ferrofx_d3d::sm4::{Opcode, Register};
use ferrofx_ir::{self as ir, Builtin, Inst, Mask, Operand, Port};

use super::operands::plain_move;
use super::{Selector, ValueLanes};
use crate::container::precision;
use crate::machine::{AddressId, File, Rules, Source};
use crate::sm4::declare::{builtin_register, input_file, output_file};
use crate::sm4::op::Address;

/// The lanes of a register, from `first` on.
pub(super) fn fixed_lanes(address: AddressId, first: u8) -> ValueLanes {
    ValueLanes::Alike(Source::new(
        File::Fixed(address),
        [0, 1, 2, 3].map(|at| u32::from(first + at) & 3),
    ))
}

impl Selector<'_> {
    pub(super) fn input(&mut self, inst: &Inst) -> ValueLanes {
        self.read_port(inst.port(), inst.arg(0), inst.arg(1))
    }

    fn read_port(&mut self, port: Port, point: Operand, index: Operand) -> ValueLanes {
        let element = self.shader.interface.element(port);
        let mut address = Address::new(input_file(self.profile.stage, self.body.kind, port.side));
        if let Some(register) = element.register {
            if !point.is_none() {
                address = address.at(self.index(0, point));
            }
            address = address.at(self.index(register, index));
        }
        address.register.precision = precision(element.scalar);
        address.register.system = element.system;
        fixed_lanes(self.code.address(address), element.first_lane)
    }

    pub(super) fn interface_slot(&mut self, inst: &Inst) -> ValueLanes {
        let first = self.shader.interface.linkage.variables[inst.imm as usize].slot.unwrap_or(0);
        let address = match inst.op {
            ferrofx_ir::Op::ClassOf => {
                Address::new(Register::Interface).at((first, None)).at(self.index(0, inst.arg(0)))
            }
            _ => Address::new(Register::This).at(self.index(first, inst.arg(0))),
        };
        fixed_lanes(self.code.address(address), 0)
    }

    pub(super) fn builtin(&mut self, builtin: Builtin) -> ValueLanes {
        fixed_lanes(self.code.address(Address::new(builtin_register(builtin, self.body.kind))), 0)
    }

    pub(super) fn evaluate(&mut self, inst: &Inst, live: Mask) -> ValueLanes {
        let input = self.read_port(inst.port(), Operand::NONE, inst.arg(1)).source(live);
        if inst.op == ir::Op::EvalCentroid {
            return self.compute(Opcode::EvalCentroid, Rules::empty(), live, &[input]);
        }
        let opcode = if inst.op == ir::Op::EvalSample {
            Opcode::EvalSampleIndex
        } else {
            Opcode::EvalSnapped
        };
        let place = self.plain(inst.arg(0));
        self.compute(opcode, Rules::empty(), live, &[input, place])
    }

    pub(super) fn output(&mut self, inst: &Inst) {
        let (port, index) = (inst.port(), inst.arg(1));
        let element = self.shader.interface.element(port);
        let mut address = Address::new(output_file(element));
        if let Some(register) = element.register {
            address = address.at(self.index(register, index));
        }
        address.register.precision = precision(element.scalar);
        address.register.system = element.system;
        let rules = if index.is_none() { Rules::MERGES } else { Rules::EFFECT };
        let target = self.code.address(address);
        self.move_to(target, Mask(inst.write_mask().0 << element.first_lane), inst.arg(0), rules);
    }

    /// Writes `value`, which has a lane for each in `mask`, to a register that is no temporary.
    pub(super) fn move_to(&mut self, target: AddressId, mask: Mask, value: Operand, rules: Rules) {
        let located =
            self.lanes_of(value.swizzle(
                (0..4).map(|lane| (mask & Mask::first(lane + 1)).count().saturating_sub(1)),
            ));
        let mut rest = mask;
        while !rest.is_empty() {
            let run = self.first_made_together(&located, rest);
            let (opcode, source) = plain_move(located.source(run), self.body.kind_of(value));
            self.write(opcode, rules, target, run, &[source]);
            rest = rest & !run;
        }
    }
}
