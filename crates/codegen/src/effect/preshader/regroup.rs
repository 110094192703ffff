//! Brings an expression's uniform terms together, so that a preshader can take more of it.
//!
//! With `u` and `v` uniform, and `x` and `y` not:
//!
//! ```text
//! x / u               x * (1 / u)
//! x * u * y * v       x * (u * v) * y             and so for sums
//! (x * u + v) * w     x * (u * w) + v * w
//! x * u + x * v       x * (u + v)
//! u ? x * v : x       x * (u ? v : 1)             and so for sums
//! if (u) { … }        selects, if all of it is uniform
//! ```

use ferrofx_base::IdVec;
use ferrofx_ir::{
    Body, Builder, Folds, Hint, Inst, Kind, Op, Operand, Rewrite, Settings, Shader, Traits,
    Unchanged, Value, rebuild,
};
use rustc_hash::FxHashSet;

use super::uniform::{Indexing, UniformLanes};

/// How far down a product or sum its uniform term is looked for.
const DEPTH: u32 = 8;

pub(super) fn regroup(shader: &Shader, indexing: Indexing) -> Option<Shader> {
    let settings = Settings::hlsl(shader.profile, shader.flags);
    let mut body = shader.bodies[0].clone();
    if mark_uniform_branches(&mut body, indexing) {
        body = rebuild(&body, settings, &mut Unchanged).ok()?;
        body.prune();
    }
    if settings.folds != Folds::Exact {
        let (lanes, shared) = (UniformLanes::new(indexing), FxHashSet::default());
        let mut regrouper = Regrouper { reads: count_reads(&body), lanes, shared };
        body = rebuild(&body, settings, &mut regrouper).ok()?;
        body.prune();
    }
    Some(super::with_body(shader, body))
}

/// Marks for flattening each branch that tests a uniform and holds only arithmetic on uniforms.
fn mark_uniform_branches(body: &mut Body, indexing: Indexing) -> bool {
    let lanes = UniformLanes::of(body, indexing);
    let (mut last_varying, mut has_marked) = (Value(0), false);
    for value in body.insts.ids() {
        let inst = body[value];
        let is_uniform = match inst.op {
            Op::If | Op::Yield => {
                body.operands(value).all(|it| lanes.is_uniform(it) || body[it].op == Op::Result)
            }
            Op::Else | Op::End | Op::Result | Op::Handle => true,
            op => {
                !op.is(Traits::CONTROL | Traits::EFFECT) && inst.ty.lanes() > 0 && {
                    body.live[value].iter().all(|at| lanes.is_uniform(Operand::scalar(value, at)))
                }
            }
        };
        if !is_uniform {
            last_varying = value;
        } else if inst.op == Op::End && last_varying < inst.link() {
            body.insts[inst.link()].aux = Hint::Flatten as u8;
            has_marked = true;
        }
    }
    has_marked
}

/// How many operands read each lane.
fn count_reads(body: &Body) -> IdVec<Value, [u32; 4]> {
    let mut reads: IdVec<Value, [u32; 4]> = vec![[0; 4]; body.insts.len()].into();
    for user in body.insts.ids().filter(|&user| body[user].op != Op::Compose) {
        for operand in body.operands(user) {
            let mut lanes: Vec<_> =
                (0..operand.width()).map(|at| body.origin(operand, at)).collect();
            lanes.dedup();
            lanes.iter().for_each(|lane| reads[lane.value()][lane.source(0)] += 1);
        }
    }
    reads
}

struct Regrouper {
    /// Of the old body.
    reads: IdVec<Value, [u32; 4]>,
    /// Of the new body.
    lanes: UniformLanes,
    /// The new values that several instructions read. Taking one apart would compute it twice.
    shared: FxHashSet<Value>,
}

impl Rewrite for Regrouper {
    fn rewrite(
        &mut self,
        b: &mut Builder,
        value: Value,
        inst: &Inst,
        args: &[Operand],
    ) -> Option<Operand> {
        if !inst.op.is(Traits::LANEWISE) || inst.ty.kind() != Kind::Float || inst.is_precise() {
            return None;
        }
        self.lanes.update(b.body());
        let made = match (inst.op, args) {
            _ if args.iter().all(|&arg| self.lanes.is_uniform(arg)) => None,
            (Op::FDiv, &[x, u]) if self.lanes.is_uniform(u) => {
                let inverse = b.unary(Op::Rcp, u);
                self.lanes.update(b.body());
                self.product(b, x, inverse).or_else(|| Some(b.binary(Op::FMul, x, inverse)))
            }
            (Op::FMul, &[x, y]) => self.product(b, x, y),
            (Op::FAdd, &[x, y]) => self.join(b, Op::FAdd, x, y).or_else(|| self.factor(b, x, y)),
            (Op::Select, &[u, x, y]) if self.lanes.is_uniform(u) => self.choice(b, u, x, y),
            _ => None,
        };
        let made = made.unwrap_or_else(|| b.emit(*inst, args));
        if self.reads[value].iter().any(|&reads| reads > 1) {
            self.shared.insert(made.value());
        }
        Some(made)
    }
}

/// A product or sum, as its uniform term and the others, innermost first.
struct Terms {
    uniform: Operand,
    others: Vec<Operand>,
    is_negated: bool,
}

impl Regrouper {
    /// The arguments of `x`, if it is an `op` that may be taken apart.
    fn parts(&self, b: &Builder, op: Op, x: Operand) -> Option<[Operand; 2]> {
        let inst = &b.body()[x];
        let is_free = inst.op == op && !inst.is_precise() && !self.shared.contains(&x.value());
        is_free.then(|| [0, usize::from(op != Op::FNeg)].map(|at| inst.arg(at).through(x)))
    }

    fn terms(&self, b: &Builder, op: Op, x: Operand, depth: u32) -> Option<Terms> {
        if self.lanes.is_uniform(x) {
            return Some(Terms { uniform: x, others: Vec::new(), is_negated: false });
        }
        let depth = depth.checked_sub(1)?;
        if let Some([inner, _]) = self.parts(b, Op::FNeg, x).filter(|_| op == Op::FMul) {
            let terms = self.terms(b, op, inner, depth)?;
            return Some(Terms { is_negated: !terms.is_negated, ..terms });
        }
        let [first, second] = self.parts(b, op, x)?;
        [(first, second), (second, first)].into_iter().find_map(|(inner, other)| {
            let mut terms = self.terms(b, op, inner, depth)?;
            terms.others.push(other);
            Some(terms)
        })
    }

    /// `x op y` with one uniform term, if each has one.
    fn join(&self, b: &mut Builder, op: Op, x: Operand, y: Operand) -> Option<Operand> {
        let (x, y) = (self.terms(b, op, x, DEPTH)?, self.terms(b, op, y, DEPTH)?);
        let mut uniform = b.binary(op, x.uniform, y.uniform);
        if x.is_negated != y.is_negated {
            uniform = b.unary(Op::FNeg, uniform);
        }
        Some(x.others.into_iter().chain(y.others).fold(uniform, |sum, it| b.binary(op, sum, it)))
    }

    fn product(&self, b: &mut Builder, x: Operand, y: Operand) -> Option<Operand> {
        self.join(b, Op::FMul, x, y)
            .or_else(|| self.distribute(b, x, y))
            .or_else(|| self.distribute(b, y, x))
    }

    fn distribute(&self, b: &mut Builder, sum: Operand, w: Operand) -> Option<Operand> {
        let [first, second] = self.parts(b, Op::FAdd, sum).filter(|_| self.lanes.is_uniform(w))?;
        let (product, v) = [(first, second), (second, first)]
            .into_iter()
            .find(|&(_, v)| self.lanes.is_uniform(v))?;
        let (scaled, offset) = (self.join(b, Op::FMul, product, w)?, b.binary(Op::FMul, v, w));
        Some(b.binary(Op::FAdd, scaled, offset))
    }

    /// `x` as a lone term and its uniform one, whether or not it is shared.
    fn with_uniform(&self, b: &Builder, op: Op, x: Operand) -> Option<(Operand, Operand)> {
        let inst = Some(&b.body()[x]).filter(|inst| inst.op == op && !inst.is_precise())?;
        let [first, second] = [0, 1].map(|at| inst.arg(at).through(x));
        [(first, second), (second, first)].into_iter().find(|it| self.lanes.is_uniform(it.1))
    }

    /// Two values as `x op u` and `x op v`, where one of them may be `x` alone.
    fn common_term(
        &self,
        b: &mut Builder,
        op: Op,
        first: Operand,
        second: Operand,
    ) -> Option<[Operand; 3]> {
        let identity = if op == Op::FMul { 1.0 } else { 0.0 };
        match (self.with_uniform(b, op, first), self.with_uniform(b, op, second)) {
            (Some((x, u)), Some((y, v))) if x == y => Some([x, u, v]),
            (Some((x, u)), _) if x == second => Some([x, u, b.number_like(u, identity)]),
            (_, Some((x, v))) if x == first => Some([x, b.number_like(v, identity), v]),
            _ => None,
        }
    }

    fn factor(&self, b: &mut Builder, first: Operand, second: Operand) -> Option<Operand> {
        let [x, u, v] = self.common_term(b, Op::FMul, first, second)?;
        let sum = b.binary(Op::FAdd, u, v);
        Some(b.binary(Op::FMul, x, sum))
    }

    fn choice(&self, b: &mut Builder, test: Operand, yes: Operand, no: Operand) -> Option<Operand> {
        [Op::FMul, Op::FAdd].into_iter().find_map(|op| {
            let [x, u, v] = self.common_term(b, op, yes, no)?;
            let chosen = b.select(test, u, v);
            Some(b.binary(op, x, chosen))
        })
    }
}
