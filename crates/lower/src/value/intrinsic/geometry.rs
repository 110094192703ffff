//! The intrinsics on whole vectors.

use ferrofx_base::Features;
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op, Operand, eval};

use crate::value::Values;
use ferrofx_sema::hir::Intrinsic;

/// The largest power that Direct3D 9's `lit` instruction raises to.
const LIT_POWER: f32 = 127.9961;

impl Values<'_> {
    pub fn geometric(
        &mut self,
        intrinsic: Intrinsic,
        scalar: Scalar,
        [a, b, c]: [Operand; 3],
    ) -> Operand {
        match intrinsic {
            _ if let Some(formula) = intrinsic.formula() => self.formula(formula, &[a, b, c]),
            Intrinsic::Dot => self.dot_of(scalar, a, b),
            Intrinsic::Cross => self.cross(a, b),
            Intrinsic::Length => self.length(a),
            Intrinsic::Distance => {
                let between = self.sub(a, b);
                self.length(between)
            }
            Intrinsic::Normalize if a.width() == 1 && !self.profile.has(Features::NANS) => {
                let sign = self.lanewise(Intrinsic::Sign, scalar, [a, b, c]);
                self.convert_vector(sign, Scalar::Int, scalar)
            }
            Intrinsic::Normalize => {
                let square = self.dot(a, a);
                let scale = self.unary(Op::Rsq, square);
                self.mul(a, scale)
            }
            Intrinsic::Refract => self.refract(a, b, c),
            Intrinsic::FaceForward => {
                let along = self.dot(b, c);
                let faces_away = self.binary(Op::FGe, along, 0.0);
                self.negate_if(faces_away, a)
            }
            Intrinsic::Dst => {
                let one = self.int(1);
                let one = self.convert_vector(one, Scalar::Int, scalar);
                let product = self.product(scalar, a.lane(1), b.lane(1));
                self.compose(&[one, product, a.lane(2), b.lane(3)])
            }
            Intrinsic::Lit => self.lit(a, b, c),
            Intrinsic::ColorToUbyte4 => {
                let scaled = self.mul(a.swizzle([2, 1, 0, 3]), eval::COLOUR_TO_BYTE as f32);
                self.unary(Op::FToS, scaled)
            }
            Intrinsic::AddUint64 => self.add_uint64(a, b),
            Intrinsic::CheckAccessFullyMapped => self.binary(Op::INe, a, 0),
            Intrinsic::Msad4 => self.msad4(a, b, c),
            _ => unreachable!("{intrinsic:?} does not take whole vectors"),
        }
    }

    pub fn dot(&mut self, a: Operand, b: Operand) -> Operand {
        self.builder.op(if a.width() == 1 { Op::FMul } else { Op::Dot }, &[a, b])
    }

    pub fn dot_of(&mut self, scalar: Scalar, a: Operand, b: Operand) -> Operand {
        if has_dot_product(scalar) {
            return self.dot(a, b);
        }
        let first = self.product(scalar, a.lane(0), b.lane(0));
        (1..a.width()).fold(first, |sum, at| {
            let term = self.product(scalar, a.lane(at), b.lane(at));
            self.sum(scalar, sum, term)
        })
    }

    pub fn product(&mut self, scalar: Scalar, a: Operand, b: Operand) -> Operand {
        self.by_class(scalar, [Op::FMul, Op::IMul, Op::IMul], a, b)
    }

    pub fn sum(&mut self, scalar: Scalar, a: Operand, b: Operand) -> Operand {
        self.by_class(scalar, [Op::FAdd, Op::IAdd, Op::IAdd], a, b)
    }

    pub fn cross(&mut self, a: Operand, b: Operand) -> Operand {
        let (next, last) = ([1, 2, 0], [2, 0, 1]);
        let backward = self.mul(a.swizzle(last), b.swizzle(next));
        let forward = self.mul(a.swizzle(next), b.swizzle(last));
        self.sub(forward, backward)
    }

    fn length(&mut self, a: Operand) -> Operand {
        if a.width() == 1 {
            return self.unary(Op::FAbs, a);
        }
        let square = self.dot(a, a);
        self.unary(Op::Sqrt, square)
    }

    fn refract(&mut self, incident: Operand, normal: Operand, ratio: Operand) -> Operand {
        let cosine = self.dot(incident, normal);
        let cosine_squared = self.mul(cosine, cosine);
        let (sine_squared, ratio_squared) = (self.sub(1.0, cosine_squared), self.mul(ratio, ratio));
        let bent_sine_squared = self.mul(ratio_squared, sine_squared);
        let bent_cosine_squared = self.sub(1.0, bent_sine_squared);
        let bent_cosine = self.unary(Op::Sqrt, bent_cosine_squared);
        let depth = self.mad(ratio, cosine, bent_cosine);
        let (inward, onward) = (self.mul(depth, normal), self.mul(ratio, incident));
        let refracted = self.sub(onward, inward);
        let passes = self.binary(Op::FGe, bent_cosine_squared, 0.0);
        self.select(passes, refracted, 0.0)
    }

    fn lit(&mut self, light: Operand, half: Operand, power: Operand) -> Operand {
        let [faces_light, faces_half] =
            [light, half].map(|cosine| match !self.profile.has(Features::NANS) {
                true => self.binary(Op::FLt, 0.0, cosine),
                false => self.binary(Op::FGe, cosine, 0.0),
            });
        let shines = self.binary(Op::And, faces_light, faces_half);
        let (one, highlight) = (self.float(1.0), self.highlight(half, power));
        let specular = self.select(shines, highlight, 0.0);
        let diffuse = self.binary(Op::FMax, light, 0.0);
        self.compose(&[one, diffuse, specular, one])
    }

    /// A Direct3D 9 vertex shader has the `lit` instruction, which limits the power.
    fn highlight(&mut self, half: Operand, power: Operand) -> Operand {
        if !self.profile.has(Features::LIT) {
            return self.pow(half, power, 1);
        }
        let raised = self.binary(Op::FMax, power, -LIT_POWER);
        let power = self.binary(Op::FMin, raised, LIT_POWER);
        let logarithm = self.unary(Op::Log2, half);
        let scaled = self.mul(logarithm, power);
        self.unary(Op::Exp2, scaled)
    }

    /// `all` or `any` of the components from `start`.
    pub fn reduce_truth(&mut self, is_all: bool, scalar: Scalar, start: usize) {
        let op = if is_all { Op::And } else { Op::Or };
        let mut result = self.constant(Kind::Bool, u64::from(is_all));
        while self.stack.len() > start {
            let mut vector = self.pop((self.stack.len() - start).min(4));
            if has_dot_product(scalar) && vector.width() > 1 && !self.profile.has(Features::DXIL) {
                vector =
                    if is_all { self.reduce(Op::FMul, vector) } else { self.dot(vector, vector) };
            }
            let truths = self.convert_vector(vector, scalar, Scalar::Bool);
            let truth = self.reduce(op, truths);
            result = self.binary(op, result, truth);
        }
        self.push(result);
    }
}

pub(crate) fn has_dot_product(scalar: Scalar) -> bool {
    scalar.is_float() && scalar != Scalar::Double
}
