//! Flow control, block results, and the effects that touch no memory.

use ferrofx_base::Features;
use ferrofx_d3d::sm4::{Opcode, Register};
use ferrofx_ir::{self as ir, Kind, Mask, Operand, Resource, ResourceKind, Usage, Value};
use smallvec::SmallVec;

use super::doubles::pairs;
use super::{Selector, ValueLanes};
use crate::machine::{File, Move, Role, Rules, Scalar, Source, Var};
use crate::sm4::op::{Address, Controls, Node, Op};

impl Selector<'_> {
    pub(super) fn control(&mut self, value: Value) {
        let (body, inst) = (self.body, &self.body[value]);
        match inst.op {
            ir::Op::If => {
                let (op, condition) = self.conditional(Opcode::If, inst.arg(0));
                self.open(value, op, Role::If, &[condition]);
            }
            ir::Op::Switch => {
                let selector = self.plain(inst.arg(0));
                let op = match &body[inst.arg(0)] {
                    class if class.op == ir::Op::ClassOf => {
                        Op { detail: class.imm, ..Op::new(Opcode::FCall) }
                    }
                    _ => Opcode::Switch.into(),
                };
                self.open(value, op, Role::Switch, &[selector]);
            }
            ir::Op::Loop => {
                body.params(value).for_each(|param| self.declare(param));
                self.pass(value, body.params(value));
                self.open(value, Opcode::Loop.into(), Role::Loop, &[]);
            }
            ir::Op::Else => self.next_arm(Opcode::Else, Role::Else, &[]),
            ir::Op::Case => {
                let label = Source::splat(Scalar::literal(inst.imm)).at(Mask::lane(0));
                self.next_arm(Opcode::Case, Role::Case, &[label]);
            }
            ir::Op::Default => self.next_arm(Opcode::Default, Role::Case, &[]),
            ir::Op::End => {
                match body[inst.link()].op {
                    ir::Op::If => self.next_arm(Opcode::EndIf, Role::EndIf, &[]),
                    ir::Op::Loop => self.next_arm(Opcode::EndLoop, Role::EndLoop, &[]),
                    _ => self.next_arm(Opcode::EndSwitch, Role::EndSwitch, &[]),
                }
                self.arm_starts.pop();
            }
            ir::Op::Yield => self.pass(value, body.results(inst.link())),
            ir::Op::Break => {
                self.pass(value, body.results(inst.link()));
                self.marker(Opcode::Break.into(), Role::Break, &[]);
            }
            ir::Op::Continue => {
                self.pass(value, body.params(inst.link()));
                self.marker(Opcode::Continue.into(), Role::Continue, &[]);
            }
            _ => self.marker(Opcode::Nop.into(), Role::Return, &[]),
        }
    }

    fn marker(&mut self, op: Op, role: Role, sources: &[Source]) {
        self.code.push(Node::new(op, role, Rules::empty()), sources);
    }

    fn open(&mut self, opener: Value, op: Op, role: Role, sources: &[Source]) {
        self.body.results(opener).for_each(|result| self.declare(result));
        self.marker(op, role, sources);
        self.arm_starts.push(self.moved.len());
    }

    fn next_arm(&mut self, opcode: Opcode, role: Role, sources: &[Source]) {
        self.marker(opcode.into(), role, sources);
        self.moved.truncate(self.arm_starts.last().copied().unwrap_or(0));
    }

    fn conditional(&mut self, opcode: Opcode, condition: Operand) -> (Op, Source) {
        let (tested, controls) = self.test(self.body.origin(condition, 0));
        (Op::new(opcode).with(controls), self.plain(tested))
    }

    /// Makes the variables of a `Param` or `Result`.
    fn declare(&mut self, target: Value) {
        let live = self.body.live[target];
        if self.body[target].ty.kind() != Kind::Double {
            self.values[target] = ValueLanes::vars(self.code.new_vars(live));
            return;
        }
        let mut words = [[None; 4]; 2];
        for pair in pairs(live) {
            let vars = self.code.new_vars(Mask::first(pair.len() * 2));
            for at in 0..pair.len() * 2 {
                words[at % 2][pair[at / 2]] = Some(Scalar::var(vars[at]));
            }
        }
        self.set_words(target, words);
    }

    /// Copies the arguments of `exit` to `targets`.
    fn pass(&mut self, exit: Value, targets: impl Iterator<Item = Value>) {
        let mut moves: SmallVec<[Move; 16]> = SmallVec::new();
        let mut add =
            |to: Option<Scalar>, from| moves.extend(to.map(|to| Move { to: Var(to.lane), from }));
        for target in targets {
            for lane in self.body.live[target].iter() {
                let (to, from) =
                    (Operand::scalar(target, lane), self.body.incoming(exit, target, lane));
                if self.body[target].ty.kind() == Kind::Double {
                    let (to, from) = (self.words(to), self.plain_words(from, Mask::lane(0)));
                    (0..2).for_each(|word| add(to[word][0], from[word][0]));
                } else {
                    add(self.scalar(to), self.plain_scalar(from));
                }
            }
        }
        self.code.copy(moves);
    }

    fn shares_memory(&self) -> bool {
        let is_used_uav = |resource: &Resource| {
            matches!(resource.kind, ResourceKind::Uav { .. })
                && resource.usage.contains(Usage::USED)
        };
        !self.group_shared.is_empty() || self.shader.interface.resources.iter().any(is_used_uav)
    }

    pub(super) fn effect(&mut self, value: Value) {
        let inst = &self.body[value];
        let mut sources: SmallVec<[Source; 2]> = SmallVec::new();
        let op = match inst.op {
            // Threads that share no memory have nothing to wait for.
            ir::Op::Barrier if !self.shares_memory() => return,
            ir::Op::Barrier => Op { detail: inst.barrier().bits().into(), ..Op::new(Opcode::Sync) },
            ir::Op::Discard => {
                let (op, condition) = self.conditional(Opcode::Discard, inst.arg(0));
                sources.push(condition);
                op
            }
            ir::Op::Emit | ir::Op::Cut if self.profile.has(Features::STREAMS) => {
                let stream = self.code.address(Address::new(Register::Stream).at((inst.imm, None)));
                sources.push(Source::new(File::Fixed(stream), [0; 4]));
                Op::new(if inst.op == ir::Op::Emit {
                    Opcode::EmitStream
                } else {
                    Opcode::CutStream
                })
            }
            ir::Op::Emit => Op::new(Opcode::Emit),
            ir::Op::Cut => Op::new(Opcode::Cut),
            ir::Op::Print => {
                sources.extend(self.body.operands(value).map(|argument| self.plain(argument)));
                let error = if inst.aux == 1 { Controls::ERROR } else { Controls::empty() };
                Op { detail: inst.imm, ..Op::new(Opcode::Nop).with(Controls::MESSAGE | error) }
            }
            _ => Op::new(Opcode::Abort),
        };
        self.compute(op, Rules::EFFECT, Mask::NONE, &sources);
    }
}
