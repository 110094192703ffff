//! The intrinsics that expand to long formulas: `acos`, `asin`, `atan`, `atan2`, `fmod` and `sign`.
//!
//! Where a formula has two forms, the first is Microsoft's and the second ours. Some are found in two steps, as
//! `acos(abs(x))` and then `acos(x)`, so that the part that an optimiser has left still gets its name.

use std::f32::consts::{FRAC_PI_2, PI};

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op};

use super::Translator;
use super::pattern::{Captures, Pattern, pattern};
use crate::graph::{Function, Lane, Marks};

const X: Pattern = Pattern::Named(0, &Pattern::Any);
const Y: Pattern = Pattern::Named(1, &Pattern::Any);
const X_IS_NEGATIVE: Pattern = pattern!((Either (FLt X (Neg X)) (FLt X [0.0])));

/// For an `X` that is not negative.
const ACOS_SERIES: Pattern = pattern!((FMul
    (Sqrt (Sub [1.0] X))
    (FAdd (FMul X (FAdd (FMul X (FAdd (FMul X [-0.018_729_3]) [0.074_261])) [-0.212_114_4])) [1.570_728_8])));
const ACOS_OF_SIZE: Pattern = pattern!(("acos" (Abs X)));
const ACOS: Pattern = pattern!((Either
    (FAdd (Select X_IS_NEGATIVE (FAdd (FMul ACOS_OF_SIZE [-2.0]) [PI]) [0.0]) ACOS_OF_SIZE)
    (Select X_IS_NEGATIVE (Sub [PI] ACOS_OF_SIZE) ACOS_OF_SIZE)));
const ASIN: Pattern = pattern!((Sub [FRAC_PI_2] ("acos" X)));

const SHORT_SIDE: Pattern = pattern!((FMin (Abs X) (Abs Y)));
const LONG_SIDE: Pattern = pattern!((FMax (Abs X) (Abs Y)));
const QUOTIENT: Pattern = pattern!((Either
    (FMul (FDiv [1.0] LONG_SIDE) SHORT_SIDE)
    (Either (FDiv SHORT_SIDE LONG_SIDE) (FDiv (Saturate (Abs Y)) (FMax (Abs Y) [1.0])))));
const RATIO: Pattern = Pattern::Named(2, &QUOTIENT);
const SQUARE: Pattern = pattern!((FMul RATIO RATIO));
const ATAN_TERMS: Pattern = pattern!((FAdd
    (FMul SQUARE (FAdd (FMul SQUARE (FAdd (FMul SQUARE [0.020_835_1]) [-0.085_133])) [0.180_141]))
    [-0.330_299_5]));
const ATAN_SERIES: Pattern =
    Pattern::Named(3, &pattern!((FMul RATIO (FAdd (FMul SQUARE ATAN_TERMS) [0.999_866]))));
const IS_STEEP: Pattern = pattern!((FLt (Abs X) (Abs Y)));
const COMPLEMENT_IF_STEEP: Pattern = pattern!((Either
    (FAdd (Select IS_STEEP (FAdd (FMul ATAN_SERIES [-2.0]) [FRAC_PI_2]) [0.0]) ATAN_SERIES)
    (Select IS_STEEP (Sub [FRAC_PI_2] ATAN_SERIES) ATAN_SERIES)));
/// The angle of the point (|x|, |y|).
const QUADRANT: Pattern = Pattern::Named(4, &COMPLEMENT_IF_STEEP);

const LEAST: Pattern = Pattern::Named(5, &pattern!((FMin X Y)));
/// The same, for the other order of its operands.
const LEAST_TURNED: Pattern = Pattern::Named(5, &pattern!((FMin Y X)));
const MOST: Pattern = Pattern::Named(6, &pattern!((FMax X Y)));
const TURNED: Pattern =
    Pattern::Named(7, &pattern!((FAdd (Select X_IS_NEGATIVE [-PI] [0.0]) QUADRANT)));
const MIRRORED: Pattern =
    Pattern::Named(7, &pattern!((Select X_IS_NEGATIVE (Sub [PI] QUADRANT) QUADRANT)));
const ATAN2: Pattern = pattern!((Either
    (Either
        (Select (And (FLt LEAST (Neg LEAST)) (FGe MOST (Neg MOST))) (FNeg TURNED) TURNED)
        (Select (And (FLt LEAST_TURNED (Neg LEAST)) (FGe MOST (Neg MOST))) (FNeg TURNED) TURNED))
    (Select (FLt Y [0.0]) (FNeg MIRRORED) MIRRORED)));
/// `X` is 1.
const ATAN: Pattern =
    pattern!((Select (Either (FLt LEAST (Neg LEAST)) (FLt Y [0.0])) (FNeg QUADRANT) QUADRANT));

/// DXIL has `atan`.
const SLOPE: Pattern = pattern!((Atan (FDiv Y X)));
const ATAN2_OF_SLOPE: Pattern = pattern!((Either
    (Select (And (FEq X [0.0]) (FGe Y [0.0])) [FRAC_PI_2]
        (Select (And (FEq X [0.0]) (FLt Y [0.0])) [-FRAC_PI_2]
        (Select (And (FLt X [0.0]) (FLt Y [0.0])) (FAdd SLOPE [-PI])
        (Select (And (FLt X [0.0]) (FGe Y [0.0])) (FAdd SLOPE [PI]) SLOPE))))
    (Select (FEq X [0.0]) (Select (FLt Y [0.0]) [-FRAC_PI_2] [FRAC_PI_2])
        (Select (FLt X [0.0]) (FAdd SLOPE (Select (FLt Y [0.0]) [-PI] [PI])) SLOPE))));

const FRACTION: Pattern = pattern!((Frac (Abs X)));
const FMOD_BY_1: Pattern =
    pattern!((Select (Either (FGe X (Neg X)) (FGe X [0.0])) FRACTION (FNeg FRACTION)));
/// By which a compiler multiplies, in place of a division by a constant.
const INVERSE: Pattern = Pattern::Named(2, &Pattern::Any);
const FMOD: Pattern = pattern!((FMul ("fmod" (Either (FDiv X Y) (FMul X INVERSE)) [1.0]) Y));

const SIGN: Pattern =
    pattern!((Sub (Select (FLt [0.0] X) [1.0] [0.0]) (Select (FLt X [0.0]) [1.0] [0.0])));

impl Translator<'_, '_> {
    /// The intrinsic whose formula ends in `lane`.
    pub(super) fn long_formula(&mut self, lane: Lane) -> Option<Lane> {
        let kind = self.graph.kind(lane);
        if kind == Kind::Int {
            let [x] = self.find(&SIGN, lane, [X]).filter(|_| !self.globals.names.has("sign"))?;
            return Some(self.make(Function::Sign, Scalar::Int, Marks::empty(), &[x]));
        } else if kind != Kind::Float {
            return None;
        }
        let angle = match self.globals.is_dxil() {
            true => self
                .find(&ATAN2_OF_SLOPE, lane, [Y, X])
                .and_then(|it| self.intrinsic("atan2", kind, &it)),
            false if self.globals.is_direct3d_9() => None,
            false => self.arc_cosine(lane).or_else(|| self.arc_tangent(lane)),
        };
        angle.or_else(|| self.remainder(lane))
    }

    /// The lanes that some names of a pattern stand for.
    fn find<const N: usize>(
        &self,
        pattern: &Pattern,
        lane: Lane,
        names: [Pattern; N],
    ) -> Option<[Lane; N]> {
        let captures = pattern.matches(&self.graph, lane, Default::default())?;
        Some(names.map(|name| captures[name.place()].expect("every form has these names")))
    }

    fn arc_cosine(&mut self, lane: Lane) -> Option<Lane> {
        let series =
            self.find(&ACOS_SERIES, lane, [X]).filter(|&[x]| self.graph.is_never_negative(x));
        match series.or_else(|| self.find(&ACOS, lane, [X])) {
            Some(x) => self.intrinsic("acos", Kind::Float, &x),
            None => self.intrinsic("asin", Kind::Float, &self.find(&ASIN, lane, [X])?),
        }
    }

    fn arc_tangent(&mut self, lane: Lane) -> Option<Lane> {
        if let Some(sides) = self.find(&ATAN2, lane, [Y, X]) {
            return self.intrinsic("atan2", Kind::Float, &sides);
        }
        self.graph.is::<3>(Op::Select, lane)?;
        let mut captures = Captures::default();
        captures[X.place()] = Some(self.number(Kind::Float, 1.0));
        let slope = ATAN.matches(&self.graph, lane, captures)?[Y.place()]?;
        self.intrinsic("atan", Kind::Float, &[slope])
    }

    fn remainder(&mut self, lane: Lane) -> Option<Lane> {
        if let Some([x]) = self.find(&FMOD_BY_1, lane, [X]) {
            let one = self.number(Kind::Float, 1.0);
            return self.intrinsic("fmod", Kind::Float, &[x, one]);
        }
        let captures = FMOD.matches(&self.graph, lane, Default::default())?;
        let (x, y) = (captures[X.place()]?, captures[Y.place()]?);
        if let Some(inverse) = captures[INVERSE.place()] {
            let [inverse, y] =
                [self.graph.number(inverse)?, self.graph.number(y)?].map(|it| it as f32);
            (inverse == 1.0 / y).then_some(())?;
        }
        self.intrinsic("fmod", Kind::Float, &[x, y])
    }
}
