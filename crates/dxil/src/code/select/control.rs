//! Branches, loops and switches as blocks.
//!
//! An exit leaves an edge and its values with its construct. At the construct's end those edges meet in one block,
//! which gets a parameter for each lane on which they disagree.

use std::ops::Range;

use ferrofx_base::Name;
use ferrofx_bitcode::{BlockId, Predicate, TypeId, Value};
use ferrofx_ir::{self as ir, Inst, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Selector, type_of};
use crate::code::scalar::{self, EdgeId, Exit, Hint, Role, Sharing, Storage, Variable};

#[derive(Default)]
pub(super) struct Control {
    constructs: Vec<Construct>,
    /// The latest operation between the threads of a wave.
    pub last_wave: Option<ir::Value>,
    opaque_truth: Option<Value>,
}

struct Construct {
    opener: ir::Value,
    /// The marker of the arm that is open.
    arm: ir::Value,
    /// The arms to come, from the last: the marker of each, and its edges.
    arms: SmallVec<[(ir::Value, Range<u32>); 1]>,
    exits: Join,
    /// The innermost loop or switch, by its depth.
    breakable: usize,
    repeats: Join,
    /// A loop's first block, and its parameters.
    header: Option<(BlockId, Vec<Value>)>,
}

/// Edges that will meet, and a row of values for each.
#[derive(Default)]
struct Join {
    edges: SmallVec<[EdgeId; 2]>,
    values: Vec<Value>,
}

type Column = SmallVec<[Value; 4]>;

impl Selector<'_> {
    pub(super) fn control(&mut self, inst: &Inst) {
        match inst.op {
            Op::Else | Op::Case | Op::Default => self.begin_arm(),
            Op::End => self.end(inst.link()),
            Op::If | Op::Loop | Op::Switch if !self.is_reachable => self.at = inst.link(),
            _ if !self.is_reachable => {}
            Op::If => self.begin_if(inst),
            Op::Loop => self.begin_loop(inst),
            Op::Switch => self.begin_switch(inst),
            Op::Yield | Op::Break | Op::Continue => self.leave(inst),
            _ => {}
        }
    }

    pub(super) fn is_in_construct(&self) -> bool {
        !self.control.constructs.is_empty()
    }

    /// Whether some path through the function may go past this place.
    pub(super) fn is_conditional(&self) -> bool {
        self.control.constructs.iter().rev().any(|construct| construct.header.is_none())
    }

    fn open(&mut self, inst: &Inst) -> &mut Construct {
        let constructs = &mut self.control.constructs;
        let around = constructs.last().filter(|_| inst.op == Op::If);
        let breakable = around.map_or(constructs.len(), |around| around.breakable);
        let (arms, exits, repeats) = Default::default();
        constructs.push_mut(Construct {
            opener: self.at,
            arm: self.at,
            arms,
            exits,
            breakable,
            repeats,
            header: None,
        })
    }

    fn begin_if(&mut self, inst: &Inst) {
        let condition = self.scalar(inst.arg(0));
        let ([then, otherwise], marker) =
            (self.b.branch(condition, hint(inst)), self.body.else_of(self.at));
        self.open(inst).arms.push((marker, otherwise.0..otherwise.0 + 1));
        self.b.begin_block(&[then], Role::Plain);
    }

    fn begin_switch(&mut self, inst: &Inst) {
        let (body, selector) = (self.body, self.scalar(inst.arg(0)));
        let labels: Vec<_> = body.cases(self.at).collect();
        let cases = labels
            .iter()
            .map(|&(label, _)| (body[label].op == Op::Case).then_some(body[label].imm));
        let first = self.b.end_block(Exit::Switch(selector, hint(inst)), cases);
        let arms = &mut self.open(inst).arms;
        for (edge, (label, starts_arm)) in (first.0..).zip(labels) {
            match arms.last_mut() {
                Some((_, edges)) if !starts_arm => edges.end += 1,
                _ => arms.push((label, edge..edge + 1)),
            }
        }
        arms.reverse();
        self.is_reachable = false;
    }

    fn begin_arm(&mut self) {
        let (at, Some(construct)) = (self.at, self.control.constructs.last_mut()) else { return };
        if construct.arms.last().is_some_and(|arm| arm.0 == at)
            && let Some((_, edges)) = construct.arms.pop()
        {
            construct.arm = at;
            self.b.begin_block(&edges.map(EdgeId).collect::<SmallVec<[_; 4]>>(), Role::Plain);
            self.is_reachable = true;
        }
    }

    fn begin_loop(&mut self, inst: &Inst) {
        let (targets, mut firsts) = (self.body.params(self.at), Vec::new());
        self.push_handed(targets.clone(), &mut firsts);
        let edge = self.b.jump();
        self.b.hand_over(edge, &firsts);
        let stays_rolled = inst.hint() == ir::Hint::Keep;
        let header = self.b.begin_block(&[edge], Role::LoopHeader { stays_rolled });
        let parameters: Vec<_> =
            firsts.iter().map(|&first| self.b.parameter(self.b.ty(first))).collect();
        self.set_lanes(targets, &parameters);
        self.open(inst).header = Some((header, parameters));
    }

    /// What the instruction at hand gives to each live lane of `targets`.
    fn push_handed(&mut self, targets: impl Iterator<Item = ir::Value>, values: &mut Vec<Value>) {
        let body = self.body;
        for target in targets {
            let ty = type_of(body[target].ty.kind());
            for lane in body.live[target].iter() {
                let operand = body.incoming(self.at, target, lane);
                values.push(if body[body.origin(operand, 0)].op == Op::Undefined {
                    self.undef(ty)
                } else {
                    let value = self.scalar(operand);
                    self.b.bitcast(value, ty)
                });
            }
        }
    }

    fn set_lanes(&mut self, targets: impl Iterator<Item = ir::Value>, values: &[Value]) {
        let body = self.body;
        let lanes =
            targets.flat_map(|target| body.live[target].iter().map(move |lane| (target, lane)));
        lanes.zip(values).for_each(|((target, lane), &value)| self.lanes[target][lane] = value);
    }

    fn leave(&mut self, exit: &Inst) {
        let (body, innermost) = (self.body, self.control.constructs.len() - 1);
        let depth = if exit.op == Op::Yield {
            innermost
        } else {
            self.control.constructs[innermost].breakable
        };
        let join = |construct: &mut Construct, join: Join| match exit.op {
            Op::Continue => std::mem::replace(&mut construct.repeats, join),
            _ => std::mem::replace(&mut construct.exits, join),
        };
        let mut own = join(&mut self.control.constructs[depth], Join::default());
        let targets = if exit.op == Op::Continue {
            body.params(exit.link())
        } else {
            body.results(exit.link())
        };
        self.push_handed(targets, &mut own.values);
        own.edges.push(match exit.op == Op::Break && self.breaks_after_wave(depth) {
            true => self.break_opaquely(depth),
            false => self.b.jump(),
        });
        join(&mut self.control.constructs[depth], own);
        self.is_reachable = false;
    }

    /// Whether the threads that leave the loop at `depth` here have just worked together.
    fn breaks_after_wave(&self, depth: usize) -> bool {
        let (body, constructs) = (self.body, &self.control.constructs[depth..]);
        // Where no arm of a branch comes out of it, the way out may start before the branch.
        let comes_out = |it: &&Construct| {
            body.insts
                .get(body[it.opener].imm as usize + 1)
                .is_none_or(|next| next.op != Op::Unreachable)
        };
        let start = constructs.iter().rfind(comes_out).unwrap_or(&constructs[0]).arm;
        constructs[0].header.is_some() && self.control.last_wave > Some(start)
    }

    /// A block that only leaves a loop is not part of that loop to LLVM, so a driver might run it once all the threads
    /// have left. As in DXC, a branch that seems able to repeat keeps it inside; drivers know the variable by its name.
    fn break_opaquely(&mut self, depth: usize) -> EdgeId {
        let truth = *self.control.opaque_truth.get_or_insert_with(|| {
            self.b.hoisted(|b| {
                let (ty, zero) = (b.module.types.array(TypeId::I32, 1), b.int(0));
                let storage = Storage::Constant(b.module.null(ty));
                let array = b.variable(Variable {
                    name: Name::new_static("dx.break.cond"),
                    ty,
                    alignment: 4,
                    storage,
                });
                let address = b.shared(scalar::Op::Address, TypeId::VOID, &[array, zero]);
                let word = b.load(address, TypeId::I32, Sharing::Shared);
                b.compare(Predicate::Eq, word, zero)
            })
        });
        let ([out, back], construct) =
            (self.b.branch(truth, None), &mut self.control.constructs[depth]);
        construct.repeats.edges.push(back);
        construct.repeats.values.extend(construct.header.iter().flat_map(|header| &header.1));
        out
    }

    fn end(&mut self, opener: ir::Value) {
        let Some(Construct { exits, repeats, header, .. }) = self.control.constructs.pop() else {
            return;
        };
        if let Some((header, _)) = header.as_ref().filter(|_| !repeats.edges.is_empty()) {
            let (edge, values) = match repeats.edges[..] {
                [only] => (only, repeats.values),
                _ => {
                    let values = self.join(&repeats, Role::Plain);
                    (self.b.jump(), values)
                }
            };
            self.b.hand_over(edge, &values);
            self.b.connect(edge, *header);
        }
        self.is_reachable = !exits.edges.is_empty();
        if !self.is_reachable && !repeats.edges.is_empty() && !self.rays.has_ended {
            self.refuse("this loop never ends, which DXIL does not allow");
        }
        if self.is_reachable {
            let values =
                self.join(&exits, if header.is_some() { Role::AfterLoop } else { Role::Plain });
            self.set_lanes(self.body.results(opener), &values);
        }
    }

    /// Starts the block where the edges meet, and gives the value there of each place in their rows.
    fn join(&mut self, join: &Join, role: Role) -> Vec<Value> {
        self.b.begin_block(&join.edges, role);
        let count = join.values.len() / join.edges.len();
        let (mut phis, mut columns) = (FxHashMap::<Column, Value>::default(), Vec::new());
        let mut values: Vec<_> = (0..count)
            .map(|place| {
                let mut column: Column =
                    join.values[place..].iter().copied().step_by(count).collect();
                self.only_value(&column).unwrap_or_else(|| {
                    self.narrow_column(&mut column);
                    *phis.entry(column).or_insert_with_key(|column| {
                        columns.extend_from_slice(column);
                        self.b.parameter(self.b.ty(column[0]))
                    })
                })
            })
            .collect();
        for (row, &edge) in join.edges.iter().enumerate() {
            let handed = columns.iter().copied().skip(row).step_by(join.edges.len());
            self.b.hand_over(edge, &handed.collect::<SmallVec<[_; 16]>>());
        }
        for (value, &first) in values.iter_mut().zip(&join.values) {
            if self.b.ty(*value) == TypeId::HALF {
                *value = self.b.resize_float(*value, self.b.ty(first));
            }
        }
        values
    }

    /// The value that needs no phi, as every edge has it or does not care.
    fn only_value(&mut self, column: &[Value]) -> Option<Value> {
        let mut defined = column.iter().copied().filter(|&value| !self.b.module.is_undef(value));
        let Some(first) = defined.next() else {
            return Some(self.b.module.scalar(self.b.ty(column[0]), 0));
        };
        let is_visible =
            first.as_inst().is_none_or(|id| self.b.is_dominated_by(self.b.code[id].block));
        (is_visible && defined.all(|other| other == first)).then_some(first)
    }

    /// Floats that are all `half`s meet as such.
    fn narrow_column(&mut self, column: &mut Column) {
        if column.iter().any(|&value| self.b.is_widened_half(value))
            && let Some(halves) = column
                .iter()
                .map(|&value| {
                    if self.b.module.is_undef(value) {
                        Some(self.undef(TypeId::HALF))
                    } else {
                        self.b.as_half(value)
                    }
                })
                .collect()
        {
            *column = halves;
        }
    }
}

fn hint(opener: &Inst) -> Option<Hint> {
    match opener.hint() {
        ir::Hint::Keep => Some(Hint::Branch),
        ir::Hint::Flatten => Some(Hint::Flatten),
        ir::Hint::ForceCase if opener.op == Op::Switch => Some(Hint::ForceCase),
        _ => None,
    }
}
