//! Scalars of 16 and 64 bits. Each expression is built with every mix of constant and loaded operands, so that the
//! folder, the algebra, the value analysis and the interpreter must all give the expected bits.

use ferrofx_base::{CompileFlags, Profile, Span, Stage};
use ferrofx_ir::Kind::{Bool, Double, Float, Float16, Int, Int16, Int64};
use ferrofx_ir::interpret::{self, Request, Word, World};
use ferrofx_ir::*;

/// Operand n is in words 2n and 2n + 1.
struct Operands<'a>(&'a [u64]);

impl World for Operands<'_> {
    fn initial(&self, word: &Word, _: bool) -> u32 {
        let Word::Memory { index, .. } = *word else { panic!("{word:?} is read") };
        self.0.get(index as usize / 2).map_or(0, |bits| (bits >> (index % 2 * 32)) as u32)
    }

    fn builtin(&self, _: u32, builtin: Builtin) -> [u32; 4] {
        panic!("{builtin:?} is read")
    }

    fn answer(&self, request: &Request) -> [u32; 4] {
        panic!("{request:?} is made")
    }
}

fn int_like(kind: Kind) -> Kind {
    Kind::of(NumberClass::Int, kind.width()).unwrap()
}

fn from_words(b: &mut Builder, words: Operand, kind: Kind) -> Operand {
    let bits = match kind.width() {
        64 => b.binary(Op::MakeDouble, words.lane(0), words.lane(1)),
        _ => b.convert(Op::UConvert, words.lane(0), int_like(kind)),
    };
    b.bitcast(bits, kind)
}

fn to_words(b: &mut Builder, lane: Operand) -> Operand {
    let bits = match b.body().kind_of(lane) {
        Bool => {
            let (one, zero) = (b.uint(1), b.uint(0));
            b.select(lane, one, zero)
        }
        kind => b.bitcast(lane, int_like(kind)),
    };
    let wide = b.convert(Op::UConvert, bits, Int64);
    let double = b.bitcast(wide, Double);
    let words = [Op::DoubleLow, Op::DoubleHigh].map(|op| b.unary(op, double));
    b.compose(&words)
}

type Expression<'a> = &'a dyn Fn(&mut Builder, &[Operand]) -> Operand;

fn shader_of(kind: Kind, operands: &[u64], loaded: Mask, folds: Folds, make: Expression) -> Shader {
    let uav = ResourceKind::Uav { view: View::Raw, flags: UavFlags::empty() };
    let mut interface = Interface::default();
    let id = interface.resources.push(Resource::new("state".into(), Span::NONE, uav));
    let settings = Settings { folds, expects_nans: false, ..Settings::BYTECODE };
    let mut b = Builder::with_capacity(BodyKind::Main, settings, 32);
    let memory = b.handle(id, &interface.resources[id], Operand::NONE, false);
    let args = Vec::from_iter(operands.iter().enumerate().map(|(at, &bits)| {
        if !loaded.has(at) {
            return b.constant(kind, &[bits]);
        }
        let byte = b.uint(8 * at as u32);
        let words = b.emit(Inst::new(Op::LoadRaw, Ty::new(Int, 2)), &[memory, byte]);
        from_words(&mut b, words, kind)
    }));
    let result = make(&mut b, &args);
    assert!(!loaded.is_empty() || b.body().is_constant(result), "not folded:\n{}", b.body());
    let (words, start) = (to_words(&mut b, result), b.uint(0));
    b.emit(Inst::new(Op::StoreRaw, Ty::VOID), &[memory, start, words]);
    let mut body = b.finish().unwrap();
    assert_eq!(body.verify(), Ok(()), "{body}");
    body.mark_live();
    Shader {
        profile: Profile::new(Stage::Compute, 5, 0),
        flags: CompileFlags::empty(),
        origin: Origin::Hlsl,
        interface,
        bodies: vec![rebuild(&body, settings, &mut Unchanged).unwrap()],
        types: Default::default(),
    }
}

#[track_caller]
fn check_with(folds: Folds, kind: Kind, operands: &[u64], expected: u64, make: Expression) {
    for loaded in (0..1 << operands.len()).map(Mask) {
        let shader = shader_of(kind, operands, loaded, folds, make);
        let written = interpret::run(&shader, &Operands(operands), 1, 1000).unwrap().written;
        let actual = written.values().rfold(0, |high, &low| high << 32 | u64::from(low));
        assert!(
            actual == expected,
            "{operands:x?} gave {actual:x}, not {expected:x}, in\n{shader}"
        );
    }
}

/// For results that even FXC's relaxed folds must keep.
#[track_caller]
fn check(kind: Kind, operands: &[u64], expected: u64, make: Expression) {
    check_with(Folds::Exact, kind, operands, expected, make);
    check_with(Folds::Finite, kind, operands, expected, make);
}

macro_rules! like_rust {
    ($test:ident, $kind:ident, $unsigned:ty, $signed:ty) => {
        #[test]
        fn $test() {
            const BITS: u32 = <$unsigned>::BITS;
            let (all, half) = (<$unsigned>::MAX, BITS / 2);
            let edges =
                [0, 1, BITS as _, half as _, all >> half, 1 << half, all >> 1, !(all >> 1), all];
            let binary: [(Op, fn($unsigned, $unsigned) -> Option<$unsigned>); 20] = [
                (Op::IAdd, |a, b| Some(a.wrapping_add(b))),
                (Op::IMul, |a, b| Some(a.wrapping_mul(b))),
                (Op::UMulHigh, |a, b| Some(((a as u128 * b as u128) >> BITS) as _)),
                (Op::SMulHigh, |a, b| {
                    Some(((a as $signed as i128 * b as $signed as i128) >> BITS) as _)
                }),
                (Op::UDiv, |a, b| a.checked_div(b).or(Some(!0))),
                (Op::URem, |a, b| a.checked_rem(b).or(Some(!0))),
                (Op::SDiv, |a, b| (b != 0).then(|| (a as $signed).wrapping_div(b as _) as _)),
                (Op::SRem, |a, b| (b != 0).then(|| (a as $signed).wrapping_rem(b as _) as _)),
                (Op::UMin, |a, b| Some(a.min(b))),
                (Op::UMax, |a, b| Some(a.max(b))),
                (Op::SMin, |a, b| Some((a as $signed).min(b as _) as _)),
                (Op::And, |a, b| Some(a & b)),
                (Op::Or, |a, b| Some(a | b)),
                (Op::Xor, |a, b| Some(a ^ b)),
                (Op::Shl, |a, b| Some(a.wrapping_shl(b as _))),
                (Op::UShr, |a, b| Some(a.wrapping_shr(b as _))),
                (Op::SShr, |a, b| Some((a as $signed).wrapping_shr(b as _) as _)),
                (Op::IEq, |a, b| Some((a == b).into())),
                (Op::ULt, |a, b| Some((a < b).into())),
                (Op::SGe, |a, b| Some((a as $signed >= b as $signed).into())),
            ];
            for (op, rust) in binary {
                for (a, b) in edges.into_iter().flat_map(|a| edges.map(|b| (a, b))) {
                    let Some(once) = rust(a, b) else { continue };
                    let operands = [a.into(), b.into()];
                    check_with(Folds::Finite, $kind, &operands, once.into(), &|b, x| b.op(op, x));
                    if let Some(twice) = rust(once, b).filter(|_| op.info().yields == Yields::Same)
                    {
                        check_with(Folds::Finite, $kind, &operands, twice.into(), &|b, x| {
                            let once = b.op(op, x);
                            b.binary(op, once, x[1])
                        });
                    }
                }
            }
            let unary: [(Op, fn($unsigned) -> $unsigned); 7] = [
                (Op::INeg, |a| a.wrapping_neg()),
                (Op::Not, |a| !a),
                (Op::ReverseBits, |a| a.reverse_bits()),
                (Op::CountBits, |a| a.count_ones() as _),
                (Op::FirstBitLow, |a| if a == 0 { !0 } else { a.trailing_zeros() as _ }),
                (Op::FirstBitHigh, |a| if a == 0 { !0 } else { a.leading_zeros() as _ }),
                (Op::FirstBitSigned, |a| match a.leading_zeros().max(a.leading_ones()) {
                    BITS => !0,
                    place => place as _,
                }),
            ];
            for (op, rust) in unary {
                for a in edges {
                    check($kind, &[a.into()], rust(a).into(), &|b, x| b.op(op, x));
                }
            }
        }
    };
}

like_rust!(integers_of_16_bits_compute_as_rust_does, Int16, u16, i16);
like_rust!(integers_of_32_bits_compute_as_rust_does, Int, u32, i32);
like_rust!(integers_of_64_bits_compute_as_rust_does, Int64, u64, i64);

#[test]
fn operations_round_and_wrap_at_their_own_width() {
    let cases: [(Op, Kind, &[u64], u64); 15] = [
        (Op::UBitExtract, Int64, &[40, 20, u64::MAX], (1 << 40) - 1),
        (Op::SBitExtract, Int16, &[4, 12, 0x8000], 0xfff8),
        (Op::BitInsert, Int64, &[8, 60, 0xff, 1], 0xf << 60 | 1),
        // 2048 + 1 and 2050 + 1 are ties, and 65504 + 16 is the first sum to overflow.
        (Op::FAdd, Float16, &[0x6800, 0x3c00], 0x6800),
        (Op::FAdd, Float16, &[0x6801, 0x3c00], 0x6802),
        (Op::FAdd, Float16, &[0x7bff, 0x4bff], 0x7bff),
        (Op::FAdd, Float16, &[0x7bff, 0x4c00], 0x7c00),
        (Op::FMul, Float16, &[0x0003, 0x3800], 0x0002),
        (Op::FDiv, Float16, &[0x3c00, 0x4200], 0x3555),
        (Op::FNeg, Float16, &[0x3c00], 0xbc00),
        (Op::FAbs, Float16, &[0xfc00], 0x7c00),
        (Op::FLt, Float16, &[0xbc00, 0x0001], 1),
        // (1 + e)² - (1 + 2e) is e², if the product is not rounded.
        (Op::Fma, Float16, &[0x3c01, 0x3c01, 0xbc02], 0x0010),
        (Op::FMad, Float16, &[0x3c01, 0x3c01, 0xbc02], 0),
        (Op::Fma, Float, &[0x3f80_0001, 0x3f80_0001, 0xbf80_0002], 0x2880_0000),
    ];
    for (op, kind, operands, expected) in cases {
        check(kind, operands, expected, &|b, x| b.op(op, x));
    }
    // 2048 + 1 + 1 stays 2048.
    check(Float16, &[0x6800, 0x3c00], 0x6800, &|b, x| {
        let terms = b.compose(&[x[0], x[1], x[1]]);
        let ones = b.number_like(terms, 1.0);
        b.binary(Op::Dot, terms, ones)
    });
}

/// Each step is a conversion, with the kind that it gives.
type Steps<'a> = &'a [(Op, Kind)];

#[test]
fn conversions_are_exact_at_the_edges() {
    use Op::{FConvert, FToS, FToU, SConvert, SToF, Trunc, UConvert, UToF};
    let float = |number: f32| u64::from(number.to_bits());
    let cases: [(Kind, u64, Steps, u64); 27] = [
        (Int16, 0x8000, &[(SConvert, Int64)], -0x8000i64 as u64),
        (Int16, 0x8000, &[(UConvert, Int)], 0x8000),
        (Int64, 0x1_8001_8002, &[(SConvert, Int16)], 0x8002),
        (Int, 0x1_8000, &[(SConvert, Int16), (SConvert, Int)], 0xffff_8000),
        (Int, 0x8000_0000, &[(SConvert, Int64), (SConvert, Int)], 0x8000_0000),
        (Int16, 0xffff, &[(SToF, Float)], float(-1.0)),
        (Int16, 0xffff, &[(UToF, Float16)], 0x7c00),
        (Int64, u64::MAX, &[(UToF, Double)], 2f64.powi(64).to_bits()),
        // Each of these three is just past a tie, which rounding twice would miss.
        (Int64, 1 << 60 | 1 << 36 | 1, &[(SToF, Float)], float(2f32.powi(60)) + 1),
        (Int64, 1 << 63 | 1 << 39 | 1, &[(UToF, Float)], float(2f32.powi(63)) + 1),
        (Double, 2_049.000_000_1_f64.to_bits(), &[(FConvert, Float16)], 0x6801),
        (Float, float(2f32.powi(-25)), &[(FConvert, Float16)], 0),
        (Float, float(-3e-8), &[(FConvert, Float16)], 0x8001),
        (Float, float(f32::INFINITY), &[(FConvert, Float16)], 0x7c00),
        (Float16, 0x0001, &[(FConvert, Double)], 2f64.powi(-24).to_bits()),
        (Float, float(2049.0), &[(FConvert, Float16), (FConvert, Float)], float(2048.0)),
        (Float16, 0x3c00, &[(FConvert, Double), (FConvert, Float)], float(1.0)),
        (Float, float(1e6), &[(FToS, Int16)], 0x7fff),
        (Float, float(-1e6), &[(FToS, Int16)], 0x8000),
        (Float, float(1e6), &[(FToU, Int16)], 0xffff),
        (Float16, 0xbc00, &[(FToU, Int64)], 0),
        (Float16, 0x7e00, &[(FToS, Int64)], 0),
        (Double, 1e30f64.to_bits(), &[(FToS, Int64)], i64::MAX as u64),
        (Float, float(2f32.powi(40)), &[(Trunc, Float), (FToU, Int64)], 1 << 40),
        (Float, float(1e6), &[(FToS, Int16), (SToF, Float)], float(32767.0)),
        (Int, 2049, &[(SToF, Float16), (FToS, Int)], 2048),
        (Int64, 1 << 40, &[(SToF, Double), (FToS, Int)], 0x7fff_ffff),
    ];
    for (kind, bits, steps, expected) in cases {
        check(kind, &[bits], expected, &|b, x| {
            steps.iter().fold(x[0], |value, &(op, kind)| b.convert(op, value, kind))
        });
    }
}

#[test]
fn no_bound_of_32_bits_decides_a_wider_comparison() {
    check(Int64, &[1 << 40], 1, &|b, x| {
        let number = b.convert(Op::SToF, x[0], Float);
        let bound = b.float(1e10);
        b.binary(Op::FGe, number, bound)
    });
}

#[test]
fn lanes_keep_their_width_through_vectors_branches_and_loops() {
    let operands = [u64::MAX - 1, 1 << 40];
    let shader = shader_of(Int64, &operands, Mask::ALL, Folds::Finite, &|b, x| {
        let start = b.constant(Int64, &[1 << 33, 3]);
        let sums = b.declare_with(start);
        let end = b.begin_loop(Hint::None, [(sums, Mask::ALL)]);
        let (old, steps) = (b.get(sums), b.compose(x));
        let new = b.binary(Op::IAdd, old, steps);
        b.set(sums, new);
        let limit = b.constant(Int64, &[3 << 40]);
        let is_done = b.binary(Op::UGe, new.lane(1), limit);
        b.exit_if(is_done, end);
        b.end_loop();
        b.lane(sums, 0)
    });
    let written = interpret::run(&shader, &Operands(&operands), 1, 1000).unwrap().written;
    assert_eq!(Vec::from_iter(written.into_values()), [-6i32 as u32, 1]);
    assert!(shader.to_string().contains("(8589934592L)"), "{shader}");
}

#[test]
fn the_verifier_refuses_mixed_widths() {
    let broken = |make: Expression| {
        let mut b = Builder::new(BodyKind::Main, Settings::BYTECODE);
        let id = b.builtin(Builtin::GroupIndex);
        let args = [id, b.convert(Op::UConvert, id, Int64)];
        make(&mut b, &args);
        b.body().verify().unwrap_err()
    };
    assert!(broken(&|b, x| b.op(Op::IAdd, x)).ends_with("operands differ in kind"));
    assert!(broken(&|b, x| b.bitcast(x[1], Float)).ends_with("does not take this kind"));
    assert!(broken(&|b, _| b.constant(Int16, &[1 << 16])).ends_with("beyond its width"));
    let store = Inst::new(Op::StoreRaw, Ty::VOID);
    let stores_double = |b: &mut Builder, x: &[Operand]| {
        let double = b.bitcast(x[1], Double);
        b.emit(store, &[x[0], x[0], double])
    };
    assert!(broken(&stores_double).ends_with("memory holds no doubles"));
    let output = Inst::new(Op::Output, Ty::VOID).with_aux(1);
    assert!(broken(&|b, x| b.emit(output, &[x[1]])).ends_with("an int or a float"));
}
