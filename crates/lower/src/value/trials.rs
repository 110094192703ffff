//! Computes a lane for a few made-up inputs, to find out what it can be.
//!
//! An analysis of ranges says what a value cannot be, and FXC's is sharper than ours in places. A trial says what it
//! can be: if some inputs make it negative, no analysis proves that it is not.

use ferrofx_ir::{Body, Inst, Kind, Op, Operand, Traits, eval};
use rustc_hash::FxHashMap;

const TRIALS: usize = 8;
/// How many lanes are computed, and how deep. Past either, there is no answer.
const BUDGET: usize = 256;
const DEPTH: u32 = 48;

/// A lane's bits in each trial.
type Outcomes = [u64; TRIALS];

pub(super) struct Trials<'a> {
    body: &'a Body,
    /// Whether FXC may know that some texture gives no negative number.
    has_unsigned_texels: bool,
    known: FxHashMap<Operand, Option<Outcomes>>,
}

impl<'a> Trials<'a> {
    pub fn new(body: &'a Body, has_unsigned_texels: bool) -> Self {
        Trials { body, has_unsigned_texels, known: FxHashMap::default() }
    }

    pub fn can_be_negative(&mut self, lane: Operand) -> bool {
        let kind = self.body.kind_of(lane);
        self.lane(lane, 0, DEPTH).into_iter().flatten().any(|bits| match kind.is_float() {
            true => eval::to_number(kind, bits) < 0.0,
            false => eval::to_signed(kind, bits) < 0,
        })
    }

    pub fn varies(&mut self, lane: Operand) -> bool {
        self.lane(lane, 0, DEPTH).is_some_and(|all| all.iter().any(|&bits| bits != all[0]))
    }

    fn lane(&mut self, operand: Operand, at: usize, depth: u32) -> Option<Outcomes> {
        let lane = self.body.origin(operand, at);
        if let Some(bits) = self.body.constant(lane, 0) {
            return Some([bits; TRIALS]);
        } else if let Some(&outcomes) = self.known.get(&lane) {
            return outcomes;
        } else if depth == 0 || self.known.len() >= BUDGET {
            return None;
        }
        let outcomes = self.compute(lane, depth - 1);
        self.known.insert(lane, outcomes);
        outcomes
    }

    fn compute(&mut self, lane: Operand, depth: u32) -> Option<Outcomes> {
        use Op::*;
        let (body, at) = (self.body, lane.source(0));
        let inst = &body[lane];
        match inst.op {
            Input | LoadConstant => made_up(inst, inst.imm, at, true),
            // Two fetches from one texture may be the same to FXC, so here they are.
            Sample | SampleBias | SampleLevel | SampleGrad | LoadTexel => {
                let texture = body.operands(lane.value()).next()?;
                made_up(inst, body[texture].imm, at, !self.has_unsigned_texels)
            }
            Dot => {
                let mut sum = [0; TRIALS];
                for at in 0..inst.arg(0).width() {
                    let a = self.lane(inst.arg(0), at, depth)?;
                    let b = self.lane(inst.arg(1), at, depth)?;
                    sum = apply(FMad, inst, inst.ty.kind(), &[a, b, sum])?;
                }
                Some(sum)
            }
            op if op.is(Traits::LANEWISE) => {
                let (operands, mut all) = (body.args(lane.value()), [[0; TRIALS]; 4]);
                for (outcomes, &operand) in all.iter_mut().zip(operands) {
                    *outcomes = self.lane(operand, at, depth)?;
                }
                let source = body.kind_of(*operands.last()?);
                // Direct3D 9 drops the sign of these, and elsewhere they give NaN.
                if matches!(op, Sqrt | Rsq | Log2) {
                    all[0] = apply(FMax, inst, source, &[all[0], [0; TRIALS]])?;
                }
                apply(op, inst, source, &all)
            }
            _ => None,
        }
    }
}

fn apply(op: Op, inst: &Inst, source: Kind, operands: &[Outcomes]) -> Option<Outcomes> {
    let mut outcomes = [0; TRIALS];
    for (trial, outcome) in outcomes.iter_mut().enumerate() {
        let arguments = std::array::from_fn(|at| operands.get(at).map_or(0, |it| it[trial]));
        *outcome = eval::evaluate(op, inst.flags, source, inst.ty.kind(), arguments)?;
    }
    Some(outcomes)
}

/// All are positive in the first trial, and negative in the second.
fn made_up(inst: &Inst, number: u32, lane: usize, has_sign: bool) -> Option<Outcomes> {
    const STEPS: u64 = 256;
    const LARGEST_FLOATS: [f32; TRIALS] = [4.0, 4.0, 0.25, 1.0, 4.0, 0.25, 1.0, 16.0];
    let kind = Some(inst.ty.kind()).filter(|it| matches!(it, Kind::Float | Kind::Int))?;
    let seed =
        [number.into(), lane as u64].into_iter().fold(inst.op as u64, |all, it| mix(all) ^ it);
    Some(std::array::from_fn(|trial| {
        let random = mix(mix(mix(seed) ^ trial as u64));
        let size = (random % STEPS + 1) as i32;
        let is_negative = has_sign && trial > 0 && (trial == 1 || random & STEPS != 0);
        let whole = if is_negative { -size } else { size };
        match kind {
            Kind::Float => eval::float_bits(whole as f32 * LARGEST_FLOATS[trial] / STEPS as f32),
            _ => (whole as u32).into(),
        }
    }))
}

/// Multiplies by 2⁶⁴ over the golden ratio, and brings the high bits down.
fn mix(bits: u64) -> u64 {
    bits.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}
