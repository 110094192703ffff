//! The intrinsics that a compiler has expanded. Each is recognised only where it expands to the same operations again,
//! but for the order of a sum or product that is not precise.

use std::f32::consts::{LN_2, LOG2_E, LOG10_2};

use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Kind, Op};
use smallvec::{SmallVec, smallvec};

use super::Translator;
use super::matrix::Products;
use super::nodes::Phrase;
use crate::graph::{Function, Lane, Marks, NodeId, Sign, Vector};

/// Up to here FXC may multiply a power out, which gives a number where the logarithm of a negative base gives a NaN.
const MULTIPLIED_POWERS: f64 = 16.0;

/// The factors of a product, and whether it is negated.
struct Factors {
    lanes: SmallVec<[Lane; 4]>,
    is_negative: bool,
}

impl Translator<'_, '_> {
    /// None if a global of that name hides it.
    pub(super) fn intrinsic(
        &mut self,
        name: &'static str,
        kind: Kind,
        args: &[Lane],
    ) -> Option<Lane> {
        (!self.globals.names.has(name)).then(|| self.plain(Function::Intrinsic(name), kind, args))
    }

    fn call(&mut self, name: &str, kind: Kind, vectors: &[&Vector], width: usize) -> NodeId {
        let (mut phrase, scalar) = (Phrase::new(name), self.float_scalar(kind));
        for (at, vector) in vectors.iter().enumerate() {
            phrase.text(if at == 0 { "(" } else { ", " }).exact(vector, scalar);
        }
        phrase.hint = match name {
            "normalize" => "dir".into(),
            "length" => "len".into(),
            "reflect" => "reflected".into(),
            _ => Default::default(),
        };
        self.formula(phrase.text(")").mark(self.float_marks()), scalar, width)
    }

    pub(super) fn dot(&mut self, a: Vector, b: Vector) -> Lane {
        let kind = self.graph.kind(a[0]);
        let products = a.iter().zip(&b).map(|(&a, &b)| [a, b]).collect();
        let found = self.matrix_product(kind, &products);
        let dot = found.unwrap_or_else(|| self.call("dot", kind, &[&a, &b], 1).into());
        self.matrices.sums.insert(dot, products);
        dot
    }

    /// A sum of the squares of a vector's lanes, or of its lanes times constants.
    pub(super) fn sum_as_dot(&mut self, kind: Kind, products: &Products) -> Option<Lane> {
        /// How far apart the nodes of one vector's lanes may have been made.
        const SQUARED_GAP: u32 = 4;
        let mut products = Some(products.clone()).filter(|_| !self.is_precise)?;
        products.sort_unstable();
        let are_squares = products.iter().all(|[a, b]| a == b);
        let are_weighted =
            products.len() > 2 && products.iter().all(|it| self.graph[it[1]].is_constant());
        let is_vector = products.windows(2).all(|pair| {
            let (a, b, gap) = (pair[0][0], pair[1][0], if are_squares { SQUARED_GAP } else { 1 });
            let function = self.graph[a].function();
            a != b
                && (a.node == b.node
                    || (b.node.0 - a.node.0 <= gap
                        && function.is_some()
                        && function == self.graph[b].function()))
        });
        let [a, b]: [Vector; 2] = [0, 1].map(|at| products.iter().map(|it| it[at]).collect());
        (is_vector && (are_squares || are_weighted))
            .then(|| self.call("dot", kind, &[&a, &b], 1).into())
    }

    fn as_dot(&self, lane: Lane) -> Option<[Vector; 2]> {
        let node = &self.graph[lane];
        node.is_dot().then(|| [node.args[0].clone(), node.args[1].clone()])
    }

    /// The vector whose squares `lane` is the sum of.
    fn as_squares(&self, lane: Lane) -> Option<Vector> {
        let products = self.matrices.sums.get(&lane)?;
        let mut vector =
            products.iter().map(|&[a, b]| (a == b).then_some(a)).collect::<Option<Vector>>()?;
        match self.as_dot(lane) {
            Some([own, _]) => vector = own,
            None => vector.sort_unstable(),
        }
        Some(vector).filter(|_| !self.is_precise || self.as_dot(lane).is_some())
    }

    fn is_number(&self, lane: Lane, number: f32) -> bool {
        self.graph.number(lane) == Some(number.into())
    }

    pub(super) fn unary_idiom(&mut self, op: Op, kind: Kind, x: Lane) -> Option<Lane> {
        let is_direct3d_9 = self.globals.is_direct3d_9();
        match op {
            Op::Exp2 => self.power(kind, x),
            Op::Sqrt => {
                let vector = self.as_squares(x).filter(|_| !self.globals.names.has("length"))?;
                Some(self.call("length", kind, &[&vector], 1).into())
            }
            // There these take the magnitude anyway.
            Op::Rsq | Op::Log2 if is_direct3d_9 => {
                self.graph.is(Op::FAbs, x).map(|[x]| self.op(op, &[x]))
            }
            Op::Rcp if is_direct3d_9 && let Some([square]) = self.graph.is(Op::Rsq, x) => {
                Some(self.op(Op::Sqrt, &[square]))
            }
            Op::Rcp if !self.shader.profile.at_least(5, 0) => {
                let one = self.number(kind, 1.0);
                Some(self.op(Op::FDiv, &[one, x]))
            }
            _ => None,
        }
    }

    fn power(&mut self, kind: Kind, x: Lane) -> Option<Lane> {
        let negated = self.graph.is(Op::FNeg, x).map(|[it]| it);
        let [a, b] = self.graph.is(Op::FMul, negated.unwrap_or(x))?;
        let signed = |this: &mut Self, lane| {
            if negated.is_some() { this.op(Op::FNeg, &[lane]) } else { lane }
        };
        let logarithm = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(it, other)| Some((self.graph.is(Op::Log2, it)?, other)));
        let Some(([mut base], exponent)) = logarithm else {
            let factor = self.graph.number(b).filter(|it| it.abs() == f64::from(LOG2_E))?;
            let mut x = signed(self, a);
            if factor < 0.0 {
                x = self.op(Op::FNeg, &[x]);
            }
            return self.intrinsic("exp", kind, &[x]);
        };
        let may_multiply = self
            .graph
            .number(exponent)
            .is_some_and(|it| it.fract() == 0.0 && it.abs() <= MULTIPLIED_POWERS);
        if may_multiply && self.globals.is_direct3d_9() {
            base = self.op(Op::FAbs, &[base]);
        } else if may_multiply && !self.globals.is_dxil() && !self.graph.is_never_negative(base) {
            return None;
        }
        let exponent = signed(self, exponent);
        self.intrinsic("pow", kind, &[base, exponent])
    }

    /// `min(max(x, low), high)`.
    pub(super) fn clamp(&mut self, least_of: Op, a: Lane, b: Lane) -> Option<Lane> {
        let greatest_of = match least_of {
            Op::FMin => Op::FMax,
            Op::SMin => Op::SMax,
            Op::UMin => Op::UMax,
            _ => return None,
        };
        let ([x, low], high) = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(it, high)| Some((self.graph.is(greatest_of, it)?, high)))?;
        let is_bound = |lane| self.graph.is_plain(lane);
        let (x, low) = if is_bound(low) { (x, low) } else { (low, x) };
        if !is_bound(low) || self.globals.names.has("clamp") {
            return None;
        }
        let (kind, args) = (self.graph.kind(x), [x, low, high]);
        Some(match Sign::of_operands(least_of) {
            Some(sign) => {
                self.make(Function::Intrinsic("clamp"), sign.scalar(kind), Marks::empty(), &args)
            }
            None => self.plain(Function::Intrinsic("clamp"), kind, &args),
        })
    }

    /// A compiler takes a float that is read or put in to be no NaN, unless the test is precise.
    pub(super) fn nan_test(&mut self, op: Op, x: Lane) -> Option<Lane> {
        let marks = if self.shader.profile.version == ferrofx_base::Version(4, 1) {
            self.float_marks()
        } else {
            Marks::PRECISE
        };
        let is_nan = self.make(Function::Ir(Op::IsNan), Scalar::Bool, marks, &[x]);
        Some(if op == Op::FNe { is_nan } else { self.not(is_nan) })
    }

    pub(super) fn product_idiom(&mut self, kind: Kind, a: Lane, b: Lane) -> Option<Lane> {
        for (x, other) in [(a, b), (b, a)] {
            if let Some(vector) = self.graph.is(Op::Rsq, other).and_then(|[it]| self.as_squares(it))
                && let Some(index) = vector.iter().position(|&it| it == x)
                && !self.globals.names.has("normalize")
            {
                return Some(Lane {
                    node: self.call("normalize", kind, &[&vector], vector.len()),
                    index: index as u8,
                });
            } else if let Some([one, divisor]) = self.graph.is(Op::FDiv, other)
                && self.globals.is_direct3d_9()
                && self.is_number(one, 1.0)
            {
                return Some(self.op(Op::FDiv, &[x, divisor]));
            }
        }
        let base =
            [(LN_2, "log"), (LOG10_2, "log10")].into_iter().find(|it| self.is_number(b, it.0));
        match self.graph.is::<1>(Op::Log2, a).zip(base) {
            Some((x, (_, name))) => self.intrinsic(name, kind, &x),
            None if self.is_precise => None,
            None => self.smoothstep(kind, a, b),
        }
    }

    /// Splits products until there are `most` factors. `x + x` counts as `x * 2`.
    fn factors(&mut self, lanes: &[Lane], most: usize) -> Factors {
        let (mut factors, mut at) = (Factors { lanes: lanes.into(), is_negative: false }, 0);
        while let Some(&lane) = factors.lanes.get(at) {
            let doubled = self.graph.is(Op::FAdd, lane).filter(|[a, b]| a == b);
            let doubled = doubled.map(|[x, _]| [x, self.number(self.graph.kind(x), 2.0)]);
            if let Some([positive]) = self.graph.is(Op::FNeg, lane) {
                (factors.lanes[at], factors.is_negative) = (positive, !factors.is_negative);
            } else if let Some([a, b]) =
                doubled.or(self.graph.is(Op::FMul, lane)).filter(|_| factors.lanes.len() < most)
            {
                factors.lanes[at] = a;
                factors.lanes.push(b);
            } else {
                at += 1;
            }
        }
        factors
    }

    /// The factors of `-2 * …`, without the -2.
    fn without_minus_two(
        &mut self,
        product: Lane,
        is_negative: bool,
        others: usize,
    ) -> Option<SmallVec<[Lane; 4]>> {
        let mut factors = self.factors(&[product], others + 1);
        let two = if factors.is_negative == is_negative { -2.0 } else { 2.0 };
        factors.lanes.remove(factors.lanes.iter().position(|&it| self.is_number(it, two))?);
        Some(factors.lanes).filter(|lanes| lanes.len() == others)
    }

    /// `t * t * (3 - 2 * t)`, where `t` is saturated.
    fn smoothstep(&mut self, kind: Kind, a: Lane, b: Lane) -> Option<Lane> {
        let factors = self.factors(&[a, b], 3);
        let is_saturated = |&lane: &Lane| self.graph.is::<1>(Op::Saturate, lane).is_some();
        let t = *factors.lanes.iter().find(|it| is_saturated(it))?;
        let others = Vector::from_iter(factors.lanes.iter().copied().filter(|&it| it != t));
        let (&[cubic], 3, false) = (&others[..], factors.lanes.len(), factors.is_negative) else {
            return None;
        };
        let (three, term, is_negative) = match self.graph.made_by(Function::Subtract, cubic) {
            Some([three, term]) => (three, term, true),
            None => self.graph.is(Op::FAdd, cubic).map(|[term, three]| (three, term, false))?,
        };
        if !self.is_number(three, 3.0) || self.without_minus_two(term, is_negative, 1)?[0] != t {
            return None;
        }
        let [share] = self.graph.is(Op::Saturate, t)?;
        let args = self
            .edges(kind, share)
            .unwrap_or_else(|| [self.number(kind, 0.0), self.number(kind, 1.0), share]);
        self.intrinsic("smoothstep", kind, &args)
    }

    /// `[low, high, x]` of `(x - low) / (high - low)`.
    fn edges(&mut self, kind: Kind, share: Lane) -> Option<[Lane; 3]> {
        let zero = self.number(kind, 0.0);
        let inverse = |lane| {
            self.graph
                .is(Op::FDiv, lane)
                .filter(|&[one, _]| self.is_number(one, 1.0))
                .map(|[_, it]| it)
        };
        let (rise, span) = match self.graph.is(Op::FMul, share) {
            Some([a, b]) if let Some(scale) = self.graph.number(b) => {
                let [x, low] = self
                    .as_difference(a)
                    .filter(|it| self.graph.constant(it[1]).is_some())
                    .unwrap_or([a, zero]);
                let high = upper_edge(self.graph.number(low)? as f32, scale as f32)
                    .filter(|_| kind == Kind::Float)?;
                return Some([low, self.number(kind, high.into()), x]);
            }
            Some([a, b]) => inverse(b).map(|span| (a, span)).or_else(|| Some((b, inverse(a)?)))?,
            None => self.graph.is(Op::FDiv, share).map(|[rise, span]| (rise, span))?,
        };
        match (self.as_difference(rise), self.as_difference(span)) {
            (Some([x, low]), Some([high, same])) if low == same => Some([low, high, x]),
            _ => Some([zero, span, rise]),
        }
    }

    pub(super) fn sum_idiom(&mut self, kind: Kind, a: Lane, b: Lane) -> Option<Lane> {
        let mut orders = [(a, b), (b, a)]
            .into_iter()
            .filter(|_| !self.is_precise)
            .collect::<SmallVec<[_; 2]>>()
            .into_iter();
        orders.find_map(|(start, step)| {
            self.lerp(kind, start, step).or_else(|| self.reflect(kind, start, step))
        })
    }

    /// `start + t * (end - start)`.
    fn lerp(&mut self, kind: Kind, start: Lane, step: Lane) -> Option<Lane> {
        let [a, b] = self.graph.is(Op::FMul, step)?;
        let negative = self.graph.is(Op::FNeg, start).map(|[it]| it);
        let (end, t) = [(a, b), (b, a)].into_iter().find_map(|(span, t)| {
            let end = match (self.as_difference(span), self.graph.is(Op::FAdd, span)) {
                (Some([end, same]), _) if same == start => end,
                (_, Some([end, other] | [other, end])) if Some(other) == negative => end,
                _ => return None,
            };
            Some((end, t))
        })?;
        self.intrinsic("lerp", kind, &[start, end, t])
    }

    /// One lane of `ray - 2 * dot(ray, normal) * normal`.
    fn reflect(&mut self, kind: Kind, start: Lane, step: Lane) -> Option<Lane> {
        let factors = self
            .without_minus_two(step, false, 2)
            .filter(|_| !self.globals.names.has("reflect"))?;
        let ([a, b], across) =
            [0, 1].into_iter().find_map(|at| Some((self.as_dot(factors[at])?, factors[1 - at])))?;
        let orders: [(&Vector, &Vector); 2] = [(&a, &b), (&b, &a)];
        orders.into_iter().find_map(|(ray, normal)| {
            let index = (0..ray.len()).find(|&at| (ray[at], normal[at]) == (start, across))?;
            Some(Lane {
                node: self.call("reflect", kind, &[ray, normal], ray.len()),
                index: index as u8,
            })
        })
    }

    /// `max(x, -x)`.
    pub(super) fn absolute(&mut self, op: Op, a: Lane, b: Lane) -> Option<Lane> {
        let orders: SmallVec<[_; 2]> =
            if op == Op::SMax { smallvec![(a, b), (b, a)] } else { smallvec![] };
        let (x, _) =
            orders.into_iter().find(|&(x, other)| self.graph.is(Op::INeg, other) == Some([x]))?;
        Some(self.make(
            Function::Intrinsic("abs"),
            Sign::Signed.scalar(self.graph.kind(x)),
            Marks::empty(),
            &[x],
        ))
    }
}

/// The shortest `high` for which `1 / (high - low)` is `scale`.
fn upper_edge(low: f32, scale: f32) -> Option<f32> {
    let near = f64::from(low) + 1.0 / f64::from(scale);
    let decimal = |number: f32| number.to_string().parse::<f64>().unwrap_or(number.into());
    // A compiler may fold in floats, or in doubles from the text.
    let gives_scale = |&high: &f32| {
        1.0 / (high - low) == scale || (1.0 / (decimal(high) - decimal(low))) as f32 == scale
    };
    (0..6).filter_map(|digits| format!("{near:.digits$}").parse().ok()).find(gives_scale)
}
