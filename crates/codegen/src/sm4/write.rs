//! Allocated machine code to instructions, with each operand in the form that FXC gives it.

use std::ops::Range;

use ferrofx_base::Version;
use ferrofx_d3d::sm4::{
    self, Instruction, Lane, Message, Opcode, Operand, Program, QueryType, Register, Role, Swizzle,
    SyncFlags, Test, Traits,
};
use ferrofx_ir::{Mask, ResourceId, Shader};
use smallvec::SmallVec;

use super::Compiled;
use super::debug::Written;
use super::declare::resource_info;
use super::linkage::Calls;
use super::op::{Controls, MachineCode, Node};
use super::precision::CLASSES;
use crate::machine::{self, AddressId, File, Modifier, Source, Var, first_place};

struct Writer<'a> {
    program: &'a mut Program,
    shader: &'a Shader,
    code: &'a MachineCode,
}

/// Writes a whole body, or the arm that is one class's method, and returns from it.
pub(super) fn write<'a>(
    program: &mut Program,
    shader: &Shader,
    compiled: &'a Compiled<'a>,
    mut nodes: Range<usize>,
    calls: &mut Calls<'a>,
) {
    let code = &compiled.code;
    let mut writer = Writer { program, shader, code };
    // The loops and switches that are open. A `break` outside them all leaves the method.
    let (mut depth, is_whole) = (0, nodes.len() == code.nodes.len());
    while let Some(at) = nodes.next() {
        let node = &code.nodes[at];
        if code.trace.is_some() {
            let statement = writer.program.statements().len();
            calls.written.push(Written { statement, body: compiled, node: node.origin });
        }
        match node.role {
            machine::Role::Switch if node.op.opcode == Opcode::FCall => {
                let (site, end) = calls.add(shader, compiled, at);
                nodes.start = end + 1;
                writer.call(node, site);
                continue;
            }
            machine::Role::Loop | machine::Role::Switch => depth += 1,
            machine::Role::EndLoop | machine::Role::EndSwitch => depth -= 1,
            _ => {}
        }
        let leaving = |opcode| {
            let mut exit = *node;
            exit.op.opcode = opcode;
            exit
        };
        match node.op.opcode {
            Opcode::Break if depth == 0 && nodes.is_empty() => {}
            Opcode::Break if depth == 0 => writer.node(&leaving(Opcode::Ret), None),
            Opcode::BreakC if depth == 0 => writer.node(&leaving(Opcode::RetC), None),
            _ if node.op.has(Controls::MESSAGE) => {
                writer.message(node, compiled.body.strings[node.op.detail as usize].as_bytes());
            }
            _ if node.op.has(Controls::PARTNER) => {}
            _ => writer
                .node(node, code.nodes.get(at + 1).filter(|next| next.op.has(Controls::PARTNER))),
        }
    }
    if let Some(trace) = code.trace.as_ref().filter(|_| is_whole) {
        let (statement, node) = (program.statements().len(), trace.sites.len() as u32 - 1);
        calls.written.push(Written { statement, body: compiled, node });
    }
    program.push(Opcode::Ret, &[]);
}

pub(super) fn mask(mask: Mask) -> sm4::Mask {
    sm4::Mask::from_bits_truncate(mask.0)
}

/// Whether the register has one lane, and so takes no mask or swizzle.
fn is_scalar(register: Register) -> bool {
    use Register::*;
    matches!(
        register,
        PrimitiveId
            | OutputControlPointId
            | Depth
            | DepthGreaterEqual
            | DepthLessEqual
            | OutputCoverage
            | StencilRef
    )
}

impl Writer<'_> {
    fn node(&mut self, node: &Node, partner: Option<&Node>) {
        let info = node.op.opcode.info();
        let mut operands: SmallVec<[Operand; 8]> = SmallVec::new();
        if !node.mask.is_empty() {
            let result = self.destination(node);
            match info.destinations {
                [_, second] if second.is_value() && node.op.has(Controls::SECOND) => {
                    operands.extend([Operand::NULL, result])
                }
                [_, second] if second.is_value() => {
                    operands.extend([
                        result,
                        partner.map_or(Operand::NULL, |partner| self.destination(partner)),
                    ]);
                }
                _ => operands.push(result),
            }
        }
        let roles = node.op.opcode.roles().skip(operands.len());
        let is_shift = matches!(node.op.opcode, Opcode::IShl | Opcode::IShr | Opcode::UShr);
        for (at, (&source, role)) in self.code.sources_of(node).iter().zip(roles).enumerate() {
            let is_count =
                is_shift && node.op.opcode.takes_one_lane(at, self.shader.profile.version);
            let source =
                if is_count { source.at(Mask::lane(first_place(node.mask))) } else { source };
            operands.push(self.source(node, &source, role));
        }
        let instruction = self.instruction(node);
        self.program.push(instruction, &operands);
    }

    fn call(&mut self, node: &Node, site: u32) {
        if let File::Fixed(slot) = self.code.sources_of(node)[0].file {
            let (mut call, slot) = (Instruction::new(Opcode::FCall), self.fixed(slot));
            call.call_site = site;
            self.program.push(call, &[slot]);
        }
    }

    fn message(&mut self, node: &Node, format: &[u8]) {
        let sources = self.code.sources_of(node).iter();
        let arguments = sources.map(|source| self.source(node, source, Role::Bits)).collect();
        let is_error = node.op.has(Controls::ERROR);
        self.program.push_message(Message { is_error, format: format.to_vec(), arguments });
    }

    fn instruction(&self, node: &Node) -> Instruction {
        let (op, version) = (node.op, self.shader.profile.version);
        let mut instruction = Instruction::new(op.opcode).with_saturate(op.has(Controls::SATURATE));
        instruction.offset = (op.offset != [0; 3]).then_some(op.offset);
        if op.has(Controls::PRECISE) && version >= Version(5, 0) {
            instruction = instruction.with_precise(mask(node.mask));
        }
        if op.opcode.has(Traits::INDEXABLE) && version == Version(5, 0) {
            instruction.resource =
                resource_info(&self.shader.interface.resources[ResourceId(op.detail)]);
        }
        match op.opcode {
            Opcode::Sync => {
                instruction.with_sync_flags(SyncFlags::from_bits_truncate(op.detail as u8))
            }
            Opcode::ResInfo | Opcode::SampleInfo => instruction.with_query_type(QueryType::Uint),
            opcode if opcode.has(Traits::TEST) && !op.has(Controls::IF_ZERO) => {
                instruction.with_test(Test::NonZero)
            }
            _ => instruction,
        }
    }

    fn destination(&mut self, node: &Node) -> Operand {
        let register = match node.target {
            Some(target) => self.fixed(target),
            None => self.temp(node.results[first_place(node.mask)]),
        };
        if is_scalar(register.register) {
            register.scalar()
        } else {
            register.mask(mask(node.mask))
        }
    }

    fn temp(&self, var: Var) -> Operand {
        let class = self.code.classes.get(var.register() as usize).copied().unwrap_or(0);
        Operand { precision: CLASSES[usize::from(class)], ..Operand::temp(var.register()) }
    }

    fn fixed(&mut self, id: AddressId) -> Operand {
        let address = &self.code.addresses[id];
        let register = address.register;
        let mut operand = Operand::new(register.file);
        operand.values[..3].copy_from_slice(&register.indices);
        (operand.dimensions, operand.precision) = (register.dimensions, register.precision);
        operand.non_uniform = register.non_uniform;
        operand.relative = address.relative.map(|var| {
            var.map(|var| {
                self.program.relative(Operand::temp(var.register()).lane(Lane::new(var.lane())))
            })
        });
        operand
    }

    fn source(&mut self, node: &Node, source: &Source, role: Role) -> Operand {
        let places = source.read(node.mask);
        let first = source.lanes[first_place(places)];
        let lanes = std::array::from_fn(|at| match (places.has(at), role, source.file) {
            (true, ..) => source.lanes[at],
            (false, Role::Double, _) => source.lanes[at & 1],
            (false, _, File::Literal) => 0,
            (false, ..) => first,
        });
        let is_single = places.count() == 1 && (role.is_value() || !source.follows());
        let mut operand = match source.file {
            File::Literal if is_single => Operand::literal(first),
            File::Literal if role == Role::Double => {
                Operand { register: Register::Literal64, ..Operand::literal4(lanes) }
            }
            File::Literal => Operand::literal4(lanes),
            File::Temp => self.temp(Var(first)),
            File::Fixed(id) => self.fixed(id),
        };
        operand.modifier = match source.modifier {
            Modifier::NEGATE => sm4::Modifier::Neg,
            Modifier::ABSOLUTE => sm4::Modifier::Abs,
            both if both.is_all() => sm4::Modifier::NegAbs,
            _ => sm4::Modifier::None,
        };
        let has_no_lanes = match role {
            Role::Sampler => !is_gather(node.op.opcode),
            Role::Uav => !source.follows(),
            Role::Memory | Role::Stream => true,
            _ => source.file == File::Literal,
        };
        match operand.register {
            _ if has_no_lanes => operand,
            register if is_scalar(register) => operand.scalar(),
            _ if is_single => operand.lane(Lane::new(first as usize)),
            _ => operand.swizzle(Swizzle::new(lanes.map(|lane| Lane::new(lane as usize)))),
        }
    }
}

fn is_gather(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Gather4
            | Gather4C
            | Gather4Po
            | Gather4PoC
            | Gather4S
            | Gather4CS
            | Gather4PoS
            | Gather4PoCS
    )
}
