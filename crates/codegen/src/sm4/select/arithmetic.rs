//! Operations on 32-bit lanes.

use ferrofx_base::Features;
use ferrofx_d3d::sm4::{Opcode, Precision};
use ferrofx_ir::{self as ir, Derivative, Inst, Kind, Mask, Operand, Value};
use smallvec::SmallVec;

use super::{Selector, ValueLanes};
use crate::machine::{File, Modifier, Rules, Scalar, Source, Var, first_place, places_where};
use crate::sm4::op::{Controls, Op};

/// How far ahead to look for the other result of a `sincos` or `udiv`.
const PAIR_WINDOW: usize = 24;

/// The instruction for a lane-wise operation that is no special case.
fn instruction_for(op: ir::Op) -> Option<Op> {
    use ir::Op as Ir;
    let second = |opcode| Some(Op::new(opcode).with(Controls::SECOND));
    Some(Op::new(match op {
        Ir::Cos => return second(Opcode::SinCos),
        Ir::IMul => return second(Opcode::IMul),
        Ir::URem => return second(Opcode::UDiv),
        Ir::FAdd => Opcode::Add,
        Ir::FMul => Opcode::Mul,
        Ir::FDiv => Opcode::Div,
        Ir::FMad => Opcode::Mad,
        Ir::FMin => Opcode::Min,
        Ir::FMax => Opcode::Max,
        Ir::Rcp => Opcode::Rcp,
        Ir::Rsq => Opcode::Rsq,
        Ir::Sqrt => Opcode::Sqrt,
        Ir::Exp2 => Opcode::Exp,
        Ir::Log2 => Opcode::Log,
        Ir::Sin => Opcode::SinCos,
        Ir::Frac => Opcode::Frc,
        Ir::Floor => Opcode::RoundNi,
        Ir::Ceil => Opcode::RoundPi,
        Ir::Trunc => Opcode::RoundZ,
        Ir::RoundEven => Opcode::RoundNe,
        Ir::FEq => Opcode::Eq,
        Ir::FNe => Opcode::Ne,
        Ir::FLt => Opcode::Lt,
        Ir::FGe => Opcode::Ge,
        Ir::IAdd => Opcode::IAdd,
        Ir::SMulHigh => Opcode::IMul,
        Ir::UMulHigh => Opcode::UMul,
        Ir::UDiv => Opcode::UDiv,
        Ir::SMin => Opcode::IMin,
        Ir::SMax => Opcode::IMax,
        Ir::UMin => Opcode::UMin,
        Ir::UMax => Opcode::UMax,
        Ir::And => Opcode::And,
        Ir::Or => Opcode::Or,
        Ir::Xor => Opcode::Xor,
        Ir::Not => Opcode::Not,
        Ir::Shl => Opcode::IShl,
        Ir::SShr => Opcode::IShr,
        Ir::UShr => Opcode::UShr,
        Ir::IEq => Opcode::IEq,
        Ir::INe => Opcode::INe,
        Ir::SLt => Opcode::ILt,
        Ir::SGe => Opcode::IGe,
        Ir::ULt => Opcode::ULt,
        Ir::UGe => Opcode::UGe,
        Ir::CountBits => Opcode::CountBits,
        Ir::FirstBitLow => Opcode::FirstBitLo,
        Ir::FirstBitHigh => Opcode::FirstBitHi,
        Ir::FirstBitSigned => Opcode::FirstBitSHi,
        Ir::ReverseBits => Opcode::BfRev,
        Ir::UBitExtract => Opcode::UBfe,
        Ir::SBitExtract => Opcode::IBfe,
        Ir::BitInsert => Opcode::Bfi,
        Ir::Msad => Opcode::Msad,
        Ir::FToS => Opcode::FtoI,
        Ir::FToU => Opcode::FtoU,
        Ir::SToF => Opcode::ItoF,
        Ir::UToF => Opcode::UtoF,
        Ir::F32ToF16 => Opcode::F32toF16,
        Ir::F16ToF32 => Opcode::F16toF32,
        _ => return None,
    }))
}

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst, live: Mask) -> ValueLanes {
        use ir::Op::*;
        let a = inst.arg(0);
        match inst.op {
            Bitcast => self.unmodified(a, live),
            FNeg | INeg | FAbs => modified(self.lanes_of(a), inst.op),
            Saturate => self.saturate(self.lanes_of(a), live),
            Select => self.choose(inst, live),
            Dot => {
                let opcode = [Opcode::Mul, Opcode::Dp2, Opcode::Dp3, Opcode::Dp4][a.width() - 1];
                let sources = [self.float(a), self.float(inst.arg(1))];
                self.compute(opcode, Rules::empty(), live, &sources)
            }
            IsResident => {
                let status = self.plain(a);
                self.compute(Opcode::CheckAccess, Rules::empty(), live, &[status])
            }
            Rcp if !self.profile.has(Features::EXTENDED_ARITHMETIC) => {
                let one = ValueLanes::literal([1f32.to_bits(); 4]);
                self.lanewise(Opcode::Div.into(), Rules::MERGES, live, &[one, self.lanes_of(a)])
            }
            DerivX | DerivY => {
                let opcode = self.derivative(inst);
                self.lanewise(opcode.into(), Rules::empty(), live, &[self.lanes_of(a)])
            }
            // The other half of a pair has made it already.
            Sin | Cos | UDiv | URem if self.values[self.current] != ValueLanes::UNDEFINED => {
                self.values[self.current]
            }
            Sin | Cos | UDiv | URem => {
                self.pair(inst, live).unwrap_or_else(|| self.simple(inst, live))
            }
            IMul => self.shift(inst, live).unwrap_or_else(|| self.simple(inst, live)),
            _ => self.simple(inst, live),
        }
    }

    fn simple(&mut self, inst: &Inst, live: Mask) -> ValueLanes {
        let Some(op) = instruction_for(inst.op) else {
            self.refuse(inst.op.info().name);
            return ValueLanes::UNDEFINED;
        };
        let negates =
            matches!(op.opcode, Opcode::IAdd | Opcode::IMul | Opcode::IMin | Opcode::IMax);
        let mut rules = Rules::MERGES;
        rules.set(Rules::COMMUTES, inst.op.is(ir::Traits::COMMUTATIVE));
        // Wine converts halves one lane after another, as FXC never has them overwrite their source.
        rules.set(Rules::KEEPS_SOURCES, matches!(op.opcode, Opcode::F32toF16 | Opcode::F16toF32));
        let mut argument = |at| self.argument(inst.arg(at), live, negates);
        let args: &[ValueLanes] = match inst.op.info().arity {
            1 => &[argument(0)],
            2 => &[argument(0), argument(1)],
            3 => &[0, 1, 2].map(argument),
            _ => &[0, 1, 2, 3].map(argument),
        };
        match *args {
            [x, counts] if op.opcode.takes_one_lane(1, self.profile.version) => {
                self.shift_by_lanes(op, live, x, counts)
            }
            _ => self.lanewise(op, rules, live, args),
        }
    }

    /// One shift for each count.
    fn shift_by_lanes(
        &mut self,
        op: Op,
        live: Mask,
        x: ValueLanes,
        counts: ValueLanes,
    ) -> ValueLanes {
        let (mut result, mut rest, lanes) = (ValueLanes::UNDEFINED, live, counts.lanes());
        while !rest.is_empty() {
            let run = places_where(rest, |at| lanes[at] == lanes[first_place(rest)]);
            let made = self.lanewise(op, Rules::MERGES, run, &[x, counts]);
            (result, rest) =
                (if rest == live { made } else { result.with(made, run) }, rest & !run);
        }
        result
    }

    /// A product with a power of two.
    fn shift(&mut self, inst: &Inst, live: Mask) -> Option<ValueLanes> {
        let (x, mut counts) = (self.lanes_of(inst.arg(0)), [0; 4]);
        for at in live.iter() {
            let factor =
                self.body.constant(inst.arg(1), at).filter(|factor| factor.is_power_of_two())?;
            counts[at] = factor.trailing_zeros();
        }
        let is_uniform = live.iter().all(|at| counts[at] == counts[first_place(live)]);
        let is_one_shift = is_uniform || !Opcode::IShl.takes_one_lane(1, self.profile.version);
        (is_one_shift && x.modified(live).is_empty()).then(|| {
            self.lanewise(
                Opcode::IShl.into(),
                Rules::MERGES,
                live,
                &[x, ValueLanes::literal(counts)],
            )
        })
    }

    /// One instruction for a sine and a cosine, or a quotient and a remainder, that stand close together.
    fn pair(&mut self, inst: &Inst, live: Mask) -> Option<ValueLanes> {
        let (body, op) = (self.body, instruction_for(inst.op)?);
        let ahead = (self.current.0 + 1..body.insts.len() as u32).map(Value).take(PAIR_WINDOW);
        let other =
            ahead.take_while(|&value| !body[value].op.is(ir::Traits::CONTROL)).find(|&value| {
                body[value].op != inst.op
                    && instruction_for(body[value].op)
                        .is_some_and(|other| other.opcode == op.opcode)
                    && body.args(value) == body.args(self.current)
                    && (body.live[value], body[value].flags) == (live, inst.flags)
            })?;
        let mut sources: SmallVec<[Source; 2]> = SmallVec::new();
        for &arg in body.args(other) {
            let located = self.argument(arg, live, false);
            sources.push((located.first_run(live) == live).then(|| located.source(live))?);
        }
        // Both destinations share the sources' swizzles, so they must have the same lanes.
        let node = self.node(op.opcode, Rules::EFFECT);
        let first = self.code.compute(node, live, &sources);
        let second = self.partner(live);
        let [first, second] = [first, second].map(|vars| {
            self.code.pin(vars, live);
            ValueLanes::vars(vars)
        });
        let (own, others) =
            if op.has(Controls::SECOND) { (second, first) } else { (first, second) };
        self.values[other] = others;
        Some(own)
    }

    #[inline]
    fn argument(&mut self, operand: Operand, live: Mask, negates_integers: bool) -> ValueLanes {
        if negates_integers || self.body.kind_of(operand) != Kind::Int {
            self.lanes_of(operand)
        } else {
            self.unmodified(operand, live)
        }
    }

    /// One instruction for each set of places whose sources are alike, which is never more than moves would take.
    pub(super) fn lanewise(
        &mut self,
        op: Op,
        rules: Rules,
        live: Mask,
        args: &[ValueLanes],
    ) -> ValueLanes {
        let (mut result, mut rest) = (ValueLanes::UNDEFINED, live);
        while !rest.is_empty() {
            let run = args.iter().fold(rest, |run, located| located.first_run(run));
            let made = match args {
                [a] => self.distinct(op, rules, run, &[a.source(run)]),
                [a, b] => self.distinct(op, rules, run, &[a.source(run), b.source(run)]),
                _ => {
                    let sources: SmallVec<[Source; 4]> =
                        args.iter().map(|located| located.source(run)).collect();
                    self.distinct(op, rules, run, &sources)
                }
            };
            if run == live {
                return made;
            }
            (result, rest) = (result.with(made, run), rest & !run);
        }
        result.lanes().into()
    }

    /// Places that read the same lanes need only one result.
    fn distinct(&mut self, op: Op, rules: Rules, mask: Mask, sources: &[Source]) -> ValueLanes {
        let (mut first_same, mut distinct) = ([0, 1, 2, 3], Mask::NONE);
        for at in mask.iter() {
            let is_same = |&other: &usize| {
                sources.iter().all(|source| source.lanes[at] == source.lanes[other])
            };
            first_same[at] = distinct.iter().find(is_same).unwrap_or(at);
            distinct |= Mask::lane(first_same[at]);
        }
        let node = self.node(op, rules);
        let vars = self.code.compute(node, distinct, sources);
        ValueLanes::vars(first_same.map(|at| vars[at % 4]))
    }

    /// The first of `places` that are alike and, if temporaries, are set together.
    pub(super) fn first_made_together(&self, located: &ValueLanes, places: Mask) -> Mask {
        let run = located.first_run(places);
        let source = located.source(run);
        let maker = |at: usize| self.code.vars[Var(source.lanes[at])].leader;
        if source.file == File::Temp {
            places_where(run, |at| maker(at) == maker(first_place(run)))
        } else {
            run
        }
    }

    /// Each part may then be fused with the instruction that makes it.
    fn saturate(&mut self, located: ValueLanes, live: Mask) -> ValueLanes {
        let (mut result, mut rest) = (ValueLanes::UNDEFINED, live);
        while !rest.is_empty() {
            let run = self.first_made_together(&located, rest);
            let op = Op::new(Opcode::Mov).with(Controls::SATURATE);
            let made = self.distinct(op, Rules::MERGES, run, &[located.source(run)]);
            (result, rest) =
                (if rest == live { made } else { result.with(made, run) }, rest & !run);
        }
        result
    }

    fn choose(&mut self, inst: &Inst, live: Mask) -> ValueLanes {
        let (tested, controls) = self.test(inst.arg(0));
        let (yes, no) = if controls.is_empty() { (1, 2) } else { (2, 1) };
        let (yes, no) =
            (self.argument(inst.arg(yes), live, false), self.argument(inst.arg(no), live, false));
        let condition = self.unmodified(tested, live);
        let is = |located: &ValueLanes, bits| matches!(located, ValueLanes::Alike(source) if live.iter().all(|at| source.scalar(at) == Scalar::literal(bits)));
        if is(&no, 0) && is(&yes, u32::MAX) && controls.is_empty() {
            return self.lanes_of(inst.arg(0));
        }
        let is_full = !inst.flags.intersects(ir::Flags::PRECISION);
        if is(&no, 0)
            && is_full
            && self.body.kind_of(tested) == Kind::Bool
            && self.is_bare(&yes, live)
        {
            let rules = Rules::MERGES | Rules::COMMUTES;
            return self.lanewise(Opcode::And.into(), rules, live, &[condition, yes]);
        }
        self.lanewise(Opcode::MovC.into(), Rules::MERGES, live, &[condition, yes, no])
    }

    /// Whether `and` would see the bits of 32-bit numbers in `places`, with no modifier or conversion.
    fn is_bare(&self, located: &ValueLanes, places: Mask) -> bool {
        let is_narrow = |lane: Scalar| matches!(lane.file, File::Fixed(id) if self.code.addresses[id].register.precision != Precision::Full);
        located.modified(places).is_empty() && !located.lanes().into_iter().flatten().any(is_narrow)
    }

    fn derivative(&self, inst: &Inst) -> Opcode {
        let opcodes = match inst.derivative() {
            Derivative::Any if !self.profile.has(Features::EXTENDED_ARITHMETIC) => {
                [Opcode::DerivRtx, Opcode::DerivRty]
            }
            Derivative::Any | Derivative::Coarse => {
                [Opcode::DerivRtxCoarse, Opcode::DerivRtyCoarse]
            }
            Derivative::Fine => [Opcode::DerivRtxFine, Opcode::DerivRtyFine],
        };
        opcodes[usize::from(inst.op == ir::Op::DerivY)]
    }
}

/// `located` after an `FAbs` or a negation.
pub(super) fn modified(located: ValueLanes, op: ir::Op) -> ValueLanes {
    located.map_modifier(|modifier| {
        if op == ir::Op::FAbs { Modifier::ABSOLUTE } else { modifier ^ Modifier::NEGATE }
    })
}
