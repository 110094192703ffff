//! Operations on doubles. An instruction takes two of them, each in the lanes xy or zw.

use ferrofx_d3d::sm4::{Opcode, Register};
use ferrofx_ir::{self as ir, Inst, Kind, Mask, Operand, Value};
use smallvec::SmallVec;

use super::arithmetic::modified;
use super::lanes::swizzled;
use super::{Lanes, Selector, ValueLanes};
use crate::machine::{AddressId, File, Fit, Rules, Scalar, Source, places_where};
use crate::sm4::op::{Controls, Op};

/// The low and the high words.
pub(super) type Words = [Lanes; 2];

fn instruction_for(inst: &Inst) -> Option<Op> {
    use ir::Op as Ir;
    Some(Op::new(match inst.op {
        Ir::Saturate => return Some(Op::new(Opcode::DMov).with(Controls::SATURATE)),
        Ir::Select => Opcode::DMovC,
        Ir::FAdd => Opcode::DAdd,
        Ir::FMul => Opcode::DMul,
        Ir::FDiv => Opcode::DDiv,
        Ir::FMad | Ir::Fma => Opcode::DFma,
        Ir::FMin => Opcode::DMin,
        Ir::FMax => Opcode::DMax,
        Ir::Rcp => Opcode::DRcp,
        Ir::FEq => Opcode::DEq,
        Ir::FNe => Opcode::DNe,
        Ir::FLt => Opcode::DLt,
        Ir::FGe => Opcode::DGe,
        Ir::FToS => Opcode::DtoI,
        Ir::FToU => Opcode::DtoU,
        Ir::SToF => Opcode::ItoD,
        Ir::UToF => Opcode::UtoD,
        Ir::FConvert if inst.ty.kind() == Kind::Double => Opcode::FtoD,
        Ir::FConvert => Opcode::DtoF,
        _ => return None,
    }))
}

/// The live lanes, two at a time.
pub(super) fn pairs(live: Mask) -> impl Iterator<Item = SmallVec<[usize; 2]>> {
    let mut lanes = live.iter();
    std::iter::from_fn(move || Some(lanes.next().into_iter().chain(lanes.next()).collect()))
        .take(live.count().div_ceil(2))
}

impl Selector<'_> {
    pub(super) fn involves_doubles(&self, inst: &Inst) -> bool {
        inst.ty.kind() == Kind::Double
            || inst.op.is(ir::Traits::LANEWISE) && self.body.kind_of(inst.arg(0)) == Kind::Double
    }

    pub(super) fn double(&mut self, value: Value) {
        let (inst, live) = (&self.body[value], self.body.live[value]);
        let words = match inst.op {
            ir::Op::Const => {
                let bits = self.body.constant(self.body.whole(value), 0).unwrap_or(0);
                [bits, bits >> 32].map(|word| [Some(Scalar::literal(word as u32)); 4])
            }
            ir::Op::Compose => [0, 1].map(|word| {
                std::array::from_fn(|at| {
                    inst.arg(at).get().and_then(|lane| self.words(lane)[word][0])
                })
            }),
            ir::Op::MakeDouble => [0, 1].map(|word| self.unmodified(inst.arg(word), live).lanes()),
            ir::Op::DoubleLow => [self.plain_words(inst.arg(0), live)[0], [None; 4]],
            ir::Op::DoubleHigh => [self.plain_words(inst.arg(0), live)[1], [None; 4]],
            ir::Op::FNeg | ir::Op::FAbs => self
                .words(inst.arg(0))
                .map(|word| modified(ValueLanes::Mixed(word), inst.op).lanes()),
            op => match instruction_for(inst) {
                Some(op) => {
                    self.double_instructions(op, self.body.args(value), inst.ty.kind(), live)
                }
                None => return self.refuse(&format!("{} of doubles", op.info().name)),
            },
        };
        self.set_words(value, words);
    }

    pub(super) fn set_words(&mut self, value: Value, [low, high]: Words) {
        self.values[value] = ValueLanes::Mixed(low);
        self.high_words.insert(value, high);
    }

    pub(super) fn words(&self, operand: Operand) -> Words {
        let high = self.high_words.get(&operand.value()).unwrap_or(&[None; 4]);
        [self.lanes_of(operand).lanes(), swizzled(high, operand)]
    }

    /// The words of `operand`, with no modifier in `places`.
    pub(super) fn plain_words(&mut self, operand: Operand, places: Mask) -> Words {
        let mut words = self.words(operand);
        let has_modifier = |at: usize| words[1][at].is_some_and(|word| !word.modifier.is_empty());
        let modified = places_where(places, has_modifier);
        let moved =
            self.double_instructions(Opcode::DMov.into(), &[operand], Kind::Double, modified);
        for (word, moved) in words.iter_mut().zip(moved) {
            modified.iter().for_each(|at| word[at] = moved[at]);
        }
        words
    }

    fn double_instructions(&mut self, op: Op, args: &[Operand], kind: Kind, live: Mask) -> Words {
        let mut result = [[None; 4]; 2];
        for pair in pairs(live) {
            let has_one_modifier = |&arg: &Operand| {
                let modifier = |at: usize| self.scalar(arg.lane(at)).map(|lane| lane.modifier);
                modifier(pair[0]) == modifier(pair[pair.len() - 1])
            };
            for lanes in pair.chunks(if args.iter().all(has_one_modifier) { 2 } else { 1 }) {
                self.double_instruction(op, args, kind, lanes, &mut result);
            }
        }
        result
    }

    /// Computes one or two `lanes` of `result`.
    fn double_instruction(
        &mut self,
        op: Op,
        args: &[Operand],
        kind: Kind,
        lanes: &[usize],
        result: &mut Words,
    ) {
        let mut sources: SmallVec<[Source; 3]> = SmallVec::new();
        for &arg in args {
            let both = arg.swizzle([lanes[0], lanes[lanes.len() - 1]]);
            sources.push(match self.body.kind_of(arg) {
                Kind::Double => self.double_source(both),
                Kind::Float => self.float(both.truncate(lanes.len())),
                Kind::Bool => self.plain(both),
                _ => self.plain(both.truncate(lanes.len())),
            });
        }
        let words = if kind == Kind::Double { 2 } else { 1 };
        let (node, mask) = (self.node(op, Rules::WHOLE), Mask::first(lanes.len() * words));
        let vars = self.code.compute(node, mask, &sources);
        if mask.count() > 1 {
            self.code.pin(vars, mask);
        }
        for (at, made) in ValueLanes::vars(vars).lanes().into_iter().enumerate().take(mask.count())
        {
            result[at % words][lanes[at / words]] = made;
        }
    }

    /// A source for an operand of two doubles that have one modifier.
    fn double_source(&mut self, operand: Operand) -> Source {
        let [low, high] = self.words(operand);
        let modifier = high[0].map(|word| word.modifier).unwrap_or_default();
        let bare = |word: Option<Scalar>| {
            Some(word.map_or(Scalar::literal(0), |word| Scalar::new(word.file, word.lane)))
        };
        let mut lanes = [low[0], high[0], low[1], high[1]].map(bare);
        let source = ValueLanes::Mixed(lanes).source(Mask::ALL);
        let is_constant =
            |id: AddressId| self.code.addresses[id].register.file == Register::ConstantBuffer;
        let is_aligned = source.lanes.chunks(2).all(|pair| matches!(pair, [0, 1] | [2, 3]));
        if ValueLanes::Mixed(lanes).first_run(Mask::ALL) != Mask::ALL
            || matches!(source.file, File::Fixed(id) if !is_aligned || !is_constant(id))
        {
            let others =
                places_where(Mask::ALL, |at| lanes[at].is_some_and(|lane| lane.file != File::Temp));
            lanes = self.move_to_temps(lanes, others, Kind::Int, Rules::empty());
        }
        // A lone double is read once; the writer repeats it.
        let places = Mask::first(if lanes[..2] == lanes[2..] { 2 } else { 4 });
        Source { modifier, fit: Fit::Pairs, ..ValueLanes::Mixed(lanes).source(places).at(places) }
    }
}
