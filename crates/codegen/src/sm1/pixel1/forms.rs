//! Chooses the one instruction that makes a vector, given what the registers have already.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_bind::sm1::lacks;
use ferrofx_d3d::sm1::Opcode;
use smallvec::{SmallVec, smallvec};

use super::Result;
use super::homes::{Homes, Vector};
use super::node::Pipe;
use super::terms::{Lane, Leaf, Operation};

/// How far [`super::homes::Strategy::splits_lanes`] looks.
const LOOKAHEAD: u32 = 3;

pub(super) struct Form {
    pub opcode: Opcode,
    pub args: SmallVec<[Vector; 3]>,
    pub shift: i8,
    pub saturates: bool,
}

impl Form {
    pub fn new(opcode: Opcode, args: &[Vector]) -> Form {
        Form { opcode, args: args.into(), shift: 0, saturates: false }
    }

    fn shifted(self, shift: i8) -> Form {
        Form { shift, ..self }
    }
}

fn unit(shift: i8) -> f32 {
    f32::from(shift).exp2()
}

impl Homes<'_> {
    /// Parts a vector into those that one instruction each can make. Numbers go with the first.
    pub fn groups(&self, vector: Vector, pipe: Pipe) -> SmallVec<[Vector; 3]> {
        if self.has(vector, pipe) {
            return smallvec![vector];
        }
        let depth = if self.strategy.splits_lanes { LOOKAHEAD } else { 0 };
        let mut groups: SmallVec<[Vector; 3]> = smallvec![Vector([None; 3])];
        for (at, lane) in (0..3).filter_map(|at| Some((at, vector.0[at]?))) {
            let joins = |group: &Vector| {
                (0..at).all(|other| {
                    group.0[other].is_none_or(|it| self.are_alike([(other, it), (at, lane)], depth))
                })
            };
            let group = groups.iter().position(joins).unwrap_or_else(|| {
                groups.push(Vector([None; 3]));
                groups.len() - 1
            });
            groups[group].0[at] = Some(lane);
        }
        groups
    }

    fn are_alike(&self, lanes @ [(i, a), (j, b)]: [(usize, Lane); 2], depth: u32) -> bool {
        if a.is_number() || b.is_number() || a.term == b.term || self.are_together(lanes) {
            return true;
        }
        let (a, b) = (&self.terms[a], &self.terms[b]);
        let is_lanewise = match a.operation {
            Operation::Sum | Operation::Product | Operation::Blend | Operation::Saturate => true,
            Operation::Choice => self.machine.minor > 1 || a.args[0] == b.args[0],
            _ => false,
        };
        let mut args = a.args.iter().zip(&b.args);
        is_lanewise
            && a.operation == b.operation
            && (depth == 0 || args.all(|(&a, &b)| self.are_alike([(i, a), (j, b)], depth - 1)))
    }

    /// Only the colour pipe has `dp3`.
    pub fn pipe_for(&self, scalar: Vector) -> Result<Pipe> {
        let is_dot = self.form(scalar, Pipe::Alpha)?.opcode == Opcode::Dp3;
        Ok(if is_dot { Pipe::Colour } else { self.strategy.scalars })
    }

    fn arg(&self, vector: Vector, at: usize) -> Vector {
        vector.map(|lane| self.terms[lane].args[at])
    }

    /// The operation of all its lanes.
    fn operation(&self, vector: Vector) -> Option<Operation> {
        let operation = self.terms[vector.first()].operation;
        vector.lanes().all(|lane| self.terms[lane].operation == operation).then_some(operation)
    }

    /// `vector` is one of the [`groups`](Self::groups).
    pub fn form(&self, vector: Vector, pipe: Pipe) -> Result<Form> {
        if self.has(vector, pipe) {
            return Ok(Form::new(Opcode::Mov, &[vector]));
        } else if let Some(form) = self.extraction(vector, pipe) {
            return Ok(form);
        }
        let scale = vector.scale().unwrap_or(0.0);
        let shift = self.machine.shift_of(scale.abs()).filter(|_| !self.has(vector.bare(), pipe));
        let (Some(operation), Some(shift)) = (self.operation(vector), shift) else {
            return self.scaling(vector, pipe);
        };
        let (arg, sign) = (|at| self.arg(vector, at), scale.signum());
        let offsets = vector.map(|lane| Lane::number(lane.offset / unit(shift)));
        let form = match operation {
            Operation::Product if offsets.is_literal() => {
                let [a, b] = self.factors(vector, sign);
                match vector.has_offset() {
                    true => Form::new(Opcode::Mad, &[a, b, offsets]),
                    false => Form::new(Opcode::Mul, &[a, b]),
                }
            }
            Operation::Sum => {
                let [a, b] = [0, 1].map(|at| arg(at).times(sign));
                // A modifier may be able to add the offset.
                let offset = offsets.as_scalar().map(|it| it.offset);
                let mut orders = [[a, b], [b, a]]
                    .into_iter()
                    .filter_map(|[a, b]| offset.map(|offset| [a, b.map(|lane| lane.plus(offset))]));
                match orders.find(|&[_, b]| !vector.has_offset() || self.has(b, pipe)) {
                    Some([a, b]) => self.sum(a, b, pipe),
                    None => return self.scaling(vector, pipe),
                }
            }
            _ if vector.has_offset() => return self.scaling(vector, pipe),
            Operation::Saturate if scale == 1.0 => {
                let form = match self.groups(arg(0), pipe).len() {
                    1 => self.form(arg(0), pipe)?,
                    _ => Form::new(Opcode::Mov, &[arg(0)]),
                };
                return Ok(Form { saturates: true, ..form });
            }
            Operation::Dot => {
                let args = self.terms[vector.first()].args;
                let sides = self.signed([Vector::of(&args[..3]), Vector::of(&args[3..])], sign);
                Form::new(Opcode::Dp3, &sides)
            }
            Operation::Blend => {
                Form::new(Opcode::Lrp, &[arg(0), arg(1).times(sign), arg(2).times(sign)])
            }
            Operation::Choice => {
                let (test, then, otherwise) = (arg(0), arg(1).times(sign), arg(2).times(sign));
                let reversed = test.map(|lane| lane.taken_from(0.5));
                let is_cnd = match self.machine.is_1_4() {
                    true => reversed.lanes().all(Lane::is_bare),
                    false => test.as_scalar().is_some(),
                };
                match is_cnd {
                    true => Form::new(Opcode::Cnd, &[reversed, otherwise, then]),
                    false => Form::new(Opcode::Cmp, &[test, then, otherwise]),
                }
            }
            _ => return self.scaling(vector, pipe),
        };
        Ok(form.shifted(shift))
    }

    fn factors(&self, product: Vector, sign: f32) -> [Vector; 2] {
        self.signed([0, 1].map(|at| self.arg(product, at)), sign)
    }

    /// Gives the sign to a factor that can take it. A constant register takes no modifier.
    fn signed(&self, [a, b]: [Vector; 2], sign: f32) -> [Vector; 2] {
        let is_uniform =
            matches!(self.terms[b.first()].operation, Operation::Leaf(Leaf::Uniform { .. }, _));
        if is_uniform { [a.times(sign), b] } else { [a, b.times(sign)] }
    }

    fn sum(&self, a: Vector, b: Vector, pipe: Pipe) -> Form {
        let mut costly = [[a, b], [b, a]].into_iter().filter(|&[a, _]| !self.has(a, pipe));
        let fused = costly.clone().find_map(|[a, b]| {
            let is_product = self.operation(a) == Some(Operation::Product) && !a.has_offset();
            let [x, y] = self.factors(a, a.scale().filter(|it| is_product && it.abs() == 1.0)?);
            Some([x, y, b])
        });
        let scaled = || {
            costly.find_map(|[a, b]| {
                let scales = a.map(|lane| Lane::number(lane.factored().1));
                let is_scaled = scales.lanes().any(|scale| scale.offset.abs() != 1.0);
                (is_scaled && scales.is_literal())
                    .then(|| [a.map(|lane| lane.factored().0), scales, b])
            })
        };
        let is_negated =
            |it: Vector| !it.has_offset() && it.scale().is_some_and(|scale| scale < 0.0);
        match fused.or_else(scaled) {
            Some(args) => Form::new(Opcode::Mad, &args),
            None if is_negated(b) => Form::new(Opcode::Sub, &[a, b.times(-1.0)]),
            None if is_negated(a) => Form::new(Opcode::Sub, &[b, a.times(-1.0)]),
            None => Form::new(Opcode::Add, &[a, b]),
        }
    }

    /// Before `ps_1_4` no selector reads red or green, so a `dp3` spreads them.
    fn extraction(&self, vector: Vector, pipe: Pipe) -> Option<Form> {
        let lane = vector.as_scalar().filter(|_| !self.machine.is_1_4())?;
        let (at, held) = self.colour_lane(lane)?;
        let weight = lane.scale / held.scale;
        if weight.abs() > 1.0 || held.times(weight) != lane || self.has(vector.bare(), pipe) {
            return None;
        }
        let (mut source, mut weights) = (Vector([None; 3]), Vector::splat(Lane::number(0.0)));
        (source.0[at], weights.0[at]) = (Some(held), Some(Lane::number(weight)));
        Some(Form::new(Opcode::Dp3, &[source, weights]))
    }

    /// Makes a vector from its bare terms. A shift supplies the part of a number that is past a `def`'s range.
    fn scaling(&self, vector: Vector, pipe: Pipe) -> Result<Form> {
        let (bare, mut shifts) = (vector.bare(), self.machine.shifts());
        let before = |shift: i8| vector.times(1.0 / unit(shift));
        let is_read = |&shift: &i8| {
            let has_literal = shift > 0 && before(shift).is_literal();
            has_literal
                || shift != 0 && (before(shift) == bare || self.find(before(shift), pipe).is_some())
        };
        if let Some(shift) = shifts.find(is_read) {
            return Ok(Form::new(Opcode::Mov, &[before(shift)]).shifted(shift));
        } else if vector == bare {
            return Err(self.lacks(vector.first()));
        }
        let most = *self.machine.shifts().end();
        let parts = |shift| {
            let scales = before(shift).map(|lane| Lane::number(lane.scale));
            [scales, before(shift).map(|lane| Lane::number(lane.offset))]
        };
        let Some(shift) = (0..=most).find(|&it| parts(it).iter().all(|part| part.is_literal()))
        else {
            return Ok(Form::new(Opcode::Mov, &[before(most)]).shifted(most));
        };
        let [scales, offsets] = parts(shift);
        let form = match before(shift).scale() {
            Some(1.0) => Form::new(Opcode::Add, &[bare, offsets]),
            Some(-1.0) => Form::new(Opcode::Sub, &[offsets, bare]),
            _ if vector.has_offset() => Form::new(Opcode::Mad, &[bare, scales, offsets]),
            _ => Form::new(Opcode::Mul, &[bare, scales]),
        };
        Ok(form.shifted(shift))
    }

    /// The error for a term that no instruction makes.
    fn lacks(&self, lane: Lane) -> Diagnostic {
        let (shader, span) = (self.graph.shader, self.graph.span(lane));
        match self.terms[lane].operation {
            Operation::Leaf(..) => {
                let what = "cannot compute with this component of a texture coordinate";
                self.graph.error(Code::CoordinateOutOfReach, span, what)
            }
            Operation::Quotient => lacks(shader.profile, span, "division"),
            _ => {
                let name = shader.bodies[0][self.terms.origins[lane.term]].op.info().name;
                lacks(shader.profile, span, format_args!("`{name}` operation"))
            }
        }
    }
}
