//! Instructions on values alone.

use ferrofx_d3d::sm4::{self, Instruction, Modifier, Opcode, Register, Role};
use ferrofx_ir::*;

use super::Lifter;
use super::registers::mask_of;
use crate::Result;

macro_rules! same_in_the_ir {
    ($($($opcode:ident)|+ => $($op:ident),+;)*) => {
        /// The operation behind each destination, where the IR has one with the same arguments.
        fn operations(opcode: Opcode) -> &'static [Op] {
            match opcode {
                $($(Opcode::$opcode)|+ => &[$(Op::$op),+],)*
                _ => &[],
            }
        }
    };
}

same_in_the_ir! {
    Add | DAdd => FAdd;  Mul | DMul => FMul;  Div | DDiv => FDiv;  Mad => FMad;  DFma => Fma;
    Min | DMin => FMin;  Max | DMax => FMax;  Rcp | DRcp => Rcp;  Rsq => Rsq;  Sqrt => Sqrt;
    Exp => Exp2;  Log => Log2;  SinCos => Sin, Cos;  Frc => Frac;
    RoundNe => RoundEven;  RoundNi => Floor;  RoundPi => Ceil;  RoundZ => Trunc;
    Eq | DEq => FEq;  Ne | DNe => FNe;  Lt | DLt => FLt;  Ge | DGe => FGe;
    IAdd => IAdd;  INeg => INeg;  IMul => SMulHigh, IMul;  UMul => UMulHigh, IMul;  UDiv => UDiv, URem;
    IMin => SMin;  IMax => SMax;  UMin => UMin;  UMax => UMax;
    And => And;  Or => Or;  Xor => Xor;  Not => Not;  IShl => Shl;  IShr => SShr;  UShr => UShr;
    IEq => IEq;  INe => INe;  ILt => SLt;  IGe => SGe;  ULt => ULt;  UGe => UGe;
    CountBits => CountBits;  FirstBitLo => FirstBitLow;  FirstBitHi => FirstBitHigh;
    FirstBitSHi => FirstBitSigned;  BfRev => ReverseBits;
    UBfe => UBitExtract;  IBfe => SBitExtract;  Bfi => BitInsert;  Msad => Msad;
    FtoI | DtoI => FToS;  FtoU | DtoU => FToU;  ItoF | ItoD => SToF;  UtoF | UtoD => UToF;
    FtoD | DtoF => FConvert;  F32toF16 => F32ToF16;  F16toF32 => F16ToF32;
}

fn kind_of(role: Role) -> Kind {
    match role {
        Role::Float => Kind::Float,
        Role::Double => Kind::Double,
        _ => Kind::Int,
    }
}

/// A double fills two lanes, so an instruction has at most two of them: x stands for the first, y for the second.
fn doubles_in(mask: Mask) -> Mask {
    Mask(u8::from(mask.0 & 0b0011 != 0) | u8::from(mask.0 & 0b1100 != 0) << 1)
}

impl Lifter<'_> {
    pub(super) fn arithmetic(
        &mut self,
        instruction: &Instruction,
        operands: &[sm4::Operand],
    ) -> Result<()> {
        let info = instruction.opcode.info();
        let (destinations, sources) = operands.split_at(info.destinations.len());
        let mask = mask_of(&destinations[0]);
        if instruction.opcode == Opcode::Mov && is_plain(instruction, sources) && !mask.is_empty() {
            let kind = if sources[0].is_literal() { Kind::Int } else { Kind::Float };
            let lanes = self.fetch(&sources[0], mask, kind)?;
            return self.write_lanes(&destinations[0], lanes);
        }
        // One destination may be a source of the other.
        let mut results = [None; 2];
        for (which, destination) in destinations.iter().enumerate() {
            let mask = mask_of(destination);
            if !mask.is_empty() {
                let places = match (info.destinations[which], info.sources[0]) {
                    (Role::Double, _) => doubles_in(mask),
                    (_, Role::Double) => Mask::first(mask.count().min(2)),
                    _ => mask,
                };
                results[which] = Some(self.compute(instruction, which, sources, places)?);
            }
        }
        for (destination, result) in destinations.iter().zip(results) {
            result.map_or(Ok(()), |result| self.finish(instruction, destination, result))?;
        }
        Ok(())
    }

    /// Saturates a result if asked to, and writes it as the bits that the bytecode gives it.
    pub(super) fn finish(
        &mut self,
        instruction: &Instruction,
        destination: &sm4::Operand,
        mut value: Operand,
    ) -> Result<()> {
        let kind = self.b.body().kind_of(value);
        if instruction.saturates() && matches!(kind, Kind::Float | Kind::Double) {
            value = self.b.unary(Op::Saturate, value);
        }
        let mask = mask_of(destination);
        let value = match kind {
            Kind::Bool => self.b.bool_to_mask(value),
            Kind::Double => {
                let halves = [Op::DoubleLow, Op::DoubleHigh].map(|half| self.b.unary(half, value));
                let mut lanes = [Operand::NONE; 4];
                for (lane, place) in lanes.iter_mut().zip(mask.iter()) {
                    *lane = halves[place % 2].lane((place / 2).min(value.width() - 1));
                }
                return self.write_lanes(destination, lanes);
            }
            _ => value,
        };
        match value.width() == mask.count() {
            true => self.write(destination, value),
            false => self.write(
                destination,
                value.swizzle((0..mask.count()).map(|at| at.min(value.width() - 1))),
            ),
        }
    }

    fn source(&mut self, operand: &sm4::Operand, places: Mask, kind: Kind) -> Result<Operand> {
        if kind != Kind::Double {
            return self.read(operand, places, kind);
        }
        let lows = Mask(places.0 & 1 | (places.0 & 2) << 1);
        let mut halves = [Operand::NONE; 2];
        for (half, places) in halves.iter_mut().zip([lows, Mask(lows.0 << 1)]) {
            let lanes = self.fetch(operand, places, Kind::Int)?;
            *half = self.b.compose_as(Kind::Int, &lanes[..places.count()]);
        }
        let value = self.b.op(Op::MakeDouble, &halves);
        Ok(self.modified(operand, value))
    }

    /// The value for destination number `which`, at `places`.
    fn compute(
        &mut self,
        instruction: &Instruction,
        which: usize,
        sources: &[sm4::Operand],
        places: Mask,
    ) -> Result<Operand> {
        use Opcode::*;
        let (opcode, info) = (instruction.opcode, instruction.opcode.info());
        let places = match opcode {
            Mov => return self.read(&sources[0], places, Kind::Float),
            MovC | SwapC => {
                return self.choose(instruction, sources, places, opcode == SwapC && which == 0);
            }
            EvalCentroid | EvalSampleIndex | EvalSnapped => {
                return self.evaluate(opcode, sources, places);
            }
            Dp2 => Mask::first(2),
            Dp3 => Mask::first(3),
            Dp4 => Mask::ALL,
            CheckAccess => Mask::first(1),
            _ => places,
        };
        let mut args = [Operand::NONE; 4];
        for ((arg, source), &role) in args.iter_mut().zip(sources).zip(info.sources) {
            *arg = self.source(source, places, kind_of(role))?;
        }
        Ok(match operations(opcode).get(which) {
            Some(&op) if op.info().yields == Yields::Given => {
                self.b.convert(op, args[0], kind_of(info.destinations[0]))
            }
            Some(&op) => self.b.op(op, &args[..sources.len()]),
            None => self.composite(opcode, which, args)?,
        })
    }

    /// An instruction that is several in the IR, or has a setting there.
    fn composite(
        &mut self,
        opcode: Opcode,
        which: usize,
        [a, b, c, _]: [Operand; 4],
    ) -> Result<Operand> {
        use Opcode::*;
        let mut derivative = |op, grain: Derivative| {
            self.b.emit(Inst::new(op, Ty::new(Kind::Float, a.width())).with_aux(grain as u8), &[a])
        };
        Ok(match (opcode, which) {
            (DerivRtx, _) => derivative(Op::DerivX, Derivative::Any),
            (DerivRty, _) => derivative(Op::DerivY, Derivative::Any),
            (DerivRtxCoarse, _) => derivative(Op::DerivX, Derivative::Coarse),
            (DerivRtyCoarse, _) => derivative(Op::DerivY, Derivative::Coarse),
            (DerivRtxFine, _) => derivative(Op::DerivX, Derivative::Fine),
            (DerivRtyFine, _) => derivative(Op::DerivY, Derivative::Fine),
            (Dp2 | Dp3 | Dp4, _) => self.b.binary(Op::Dot, a, b),
            (IMad | UMad, _) => {
                let product = self.b.binary(Op::IMul, a, b);
                self.b.binary(Op::IAdd, product, c)
            }
            (UAddC, 0) => self.b.binary(Op::IAdd, a, b),
            (USubB, 0) => self.b.subtract(a, b),
            (UAddC | USubB, _) => {
                // a + b carries if !a < b.
                let room = if opcode == UAddC { self.b.unary(Op::Not, a) } else { a };
                let (overflows, one, zero) =
                    (self.b.binary(Op::ULt, room, b), self.b.uint(1), self.b.uint(0));
                self.b.select(overflows, one, zero)
            }
            (DMov, _) => a,
            (DMovC, _) => {
                let condition = self.b.is_nonzero(a);
                self.b.select(condition, b, c)
            }
            (CheckAccess, _) => self.b.unary(Op::IsResident, a),
            _ => return Err(self.error(format_args!("`{}` is out of place", opcode.mnemonic()))),
        })
    }

    fn choose(
        &mut self,
        instruction: &Instruction,
        sources: &[sm4::Operand],
        places: Mask,
        swapped: bool,
    ) -> Result<Operand> {
        let condition = self.read(&sources[0], places, Kind::Int)?;
        let condition = self.b.is_nonzero(condition);
        let mut kind = Kind::Float;
        if is_plain(instruction, &sources[1..]) {
            let computed = sources[1..].iter().find(|source| source.register == Register::Temp);
            let lane = computed.map(|source| self.fetch(source, places, kind)).transpose()?;
            kind = lane.map_or(Kind::Int, |lanes| self.b.body().kind_of(lanes[0]));
        }
        let (first, second) =
            (self.read(&sources[1], places, kind)?, self.read(&sources[2], places, kind)?);
        Ok(if swapped {
            self.b.select(condition, second, first)
        } else {
            self.b.select(condition, first, second)
        })
    }

    fn evaluate(
        &mut self,
        opcode: Opcode,
        sources: &[sm4::Operand],
        places: Mask,
    ) -> Result<Operand> {
        if sources[0].register != Register::Input {
            return Err(self.error("only an input can be evaluated"));
        }
        let (op, argument) = match opcode {
            Opcode::EvalCentroid => (Op::EvalCentroid, Operand::NONE),
            Opcode::EvalSampleIndex => (Op::EvalSample, self.vector(&sources[1], 1, Kind::Int)?),
            _ => {
                // Only the low four bits count.
                let (offset, width, zero) =
                    (self.vector(&sources[1], 2, Kind::Int)?, self.b.uint(4), self.b.uint(0));
                (Op::EvalSnapped, self.b.op(Op::SBitExtract, &[width, zero, offset]))
            }
        };
        let lanes = self.input(&sources[0], places, op, argument)?;
        let value = self.b.compose_as(Kind::Float, &lanes[..places.count()]);
        Ok(self.modified(&sources[0], value))
    }
}

/// Whether a move keeps the bits, and so says nothing of their type.
fn is_plain(instruction: &Instruction, sources: &[sm4::Operand]) -> bool {
    !instruction.saturates() && sources.iter().all(|source| source.modifier == Modifier::None)
}
