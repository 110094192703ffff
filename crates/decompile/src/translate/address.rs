//! From an offset in a buffer to the member that lies there.
//!
//! An offset is a constant and a sum of multiples of values, such as `48 + 32 * i`. The constant chooses among the
//! members of a struct, and an array takes the terms that are multiples of its stride: `lights[i].colour`. Where the
//! terms do not tell, the offset is divided at run time, and each member that it could reach gets a condition.

use ferrofx_ir::layout::{REGISTER_BYTES, common_divisor};
use ferrofx_ir::types::{Majority, Scalar};
use ferrofx_ir::{Kind, Op, eval};
use smallvec::{SmallVec, smallvec};

use super::Translator;
use super::matrix::Matrix;
use super::nodes::Phrase;
use crate::declare::layout::{Layout, Member, Shape, bytes_of};
use crate::graph::{Action, Form, Function, Lane};
use crate::names::local_name;
use crate::{Result, past_limit};

/// How far into an index's arithmetic its terms are sought.
const TERM_DEPTH: usize = 5;
/// Of the nested `?:` that an index may be.
const MOST_ARMS: usize = 16;
/// Members that one access may have to choose among.
const MOST_CHOICES: usize = 1024;
/// How many elements before its start a constant may lie, and still be taken for an index into an array.
const NEAR_ELEMENTS: i64 = 4;

#[derive(Clone, Default)]
pub(super) struct Offset {
    pub constant: i64,
    pub terms: SmallVec<[(Lane, i64); 2]>,
    /// The terms are a remainder, so the constant does not hint at a member.
    is_remainder: bool,
    /// Where it is known that the terms add 0 or more: the most that they add.
    reach: Option<i64>,
}

impl Offset {
    #[must_use]
    pub fn plus(&self, bytes: i64) -> Offset {
        Offset { constant: self.constant + bytes, ..self.clone() }
    }

    #[must_use]
    pub fn scaled(mut self, factor: i64) -> Offset {
        let wrapped = |it: i64| i64::from(it.wrapping_mul(factor) as i32);
        self.constant = wrapped(self.constant);
        self.reach = self.reach.filter(|_| factor > 0).and_then(|it| it.checked_mul(factor));
        self.terms.iter_mut().for_each(|term| term.1 = wrapped(term.1));
        self.terms.retain(|term| term.1 != 0);
        self
    }

    fn add(mut self, other: Offset) -> Offset {
        let reach = |it: &Offset| if it.terms.is_empty() { Some(0) } else { it.reach };
        self.reach = reach(&self).zip(reach(&other)).and_then(|(a, b)| a.checked_add(b));
        self.constant += other.constant;
        for (lane, factor) in other.terms {
            match self.terms.iter_mut().find(|term| term.0 == lane) {
                Some(term) => term.1 += factor,
                None => self.terms.push((lane, factor)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    /// What divides every term, and `stride`.
    fn granule(&self, stride: i64) -> i64 {
        self.terms.iter().map(|term| term.1.abs()).fold(stride, common_divisor)
    }
}

/// One lane of a scalar or vector in memory.
#[derive(Clone)]
pub(super) struct Place {
    pub phrase: Phrase,
    pub scalar: Scalar,
    pub width: u8,
    pub lane: u8,
    /// Where the access starts within that lane.
    pub byte: u32,
    pub matrix: Option<(Matrix, [u8; 2])>,
    /// If the access may go elsewhere instead.
    pub condition: Option<Lane>,
}

/// The way to a part of a layout.
#[derive(Clone)]
struct Path {
    phrase: Phrase,
    offset: Offset,
    condition: Option<Lane>,
    direction: Direction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

fn array_stride(layout: &Layout) -> Option<i64> {
    match &layout.shape {
        Shape::Array { stride, .. } | Shape::Matrix { stride, .. } => Some((*stride).into()),
        Shape::Struct { members, .. } => members.iter().find_map(|it| array_stride(&it.layout)),
        Shape::Numbers { .. } => None,
    }
}

impl Translator<'_, '_> {
    pub(super) fn offset(&mut self, lane: Lane) -> Offset {
        self.terms(lane, 0)
    }

    /// For an address in bytes that is known to be a multiple of 4, though its arithmetic may not show that.
    pub(super) fn offset_of_word(&mut self, byte: Lane) -> Offset {
        let offset = self.offset(byte);
        if offset.granule(4) == 4 {
            return offset;
        }
        let (constant, rest) = (offset.constant & !3, offset.constant & 3);
        let bytes = self.in_units(&Offset { constant: rest, ..offset }, 1);
        let words = self.with(Op::SShr, bytes, 2);
        Offset { constant, terms: smallvec![(words, 4)], ..Offset::default() }
    }

    fn terms(&mut self, lane: Lane, depth: usize) -> Offset {
        if let Some(number) = self.graph.number(lane).filter(|it| it.fract() == 0.0) {
            return Offset { constant: i64::from(number as i32), ..Offset::default() };
        }
        let split = if depth < TERM_DEPTH { self.split(lane, depth + 1) } else { None };
        split.unwrap_or_else(|| {
            let term = if self.graph.kind(lane).is_float() { self.rounded(lane) } else { lane };
            Offset { terms: smallvec![(term, 1)], ..Offset::default() }
        })
    }

    fn is_whole(&self, float: Lane) -> bool {
        matches!(self.graph[float].function(), Some(Function::Ir(Op::Floor | Op::SToF)))
    }

    /// Whether a float may be rounded before it is scaled, and not after. The bytecode does not show that an input is
    /// an `int`, but a factor that is an array's stride does.
    fn scales_whole(&self, float: Lane, factor: i64) -> bool {
        self.is_whole(float)
            || self.globals.register_strides.contains(&(factor * i64::from(REGISTER_BYTES)))
    }

    /// The integer nearest to a float.
    fn rounded(&mut self, float: Lane) -> Lane {
        let whole = if self.is_whole(float) { float } else { self.op(Op::RoundEven, &[float]) };
        self.apply(Op::FToS, Kind::Int, &[whole])
    }

    fn split(&mut self, lane: Lane, depth: usize) -> Option<Offset> {
        let function = self.graph[lane].function()?;
        let operands = crate::graph::Vector::from_iter(self.graph[lane].operands());
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let known =
            self.graph.number(b).filter(|it| it.fract() == 0.0).map(|it| i64::from(it as i32));
        let Function::Ir(op) = function else {
            let is_difference = function == Function::Subtract && self.graph.kind(lane).is_int();
            return is_difference
                .then(|| self.terms(a, depth).add(self.terms(b, depth).scaled(-1)));
        };
        match op {
            Op::IAdd => Some(self.terms(a, depth).add(self.terms(b, depth))),
            Op::FAdd if known.is_some() || (a == b && self.scales_whole(a, 2)) => {
                Some(self.terms(a, depth).add(self.terms(b, depth)))
            }
            Op::INeg => Some(self.terms(a, depth).scaled(-1)),
            Op::FMul if known.is_none() => self.byte_of_colour(a, self.graph.number(b)?),
            Op::Select if self.graph.kind(lane).is_int() => self.choice(lane),
            Op::FMul if !self.scales_whole(a, known?) => None,
            Op::IMul | Op::FMul => known.map(|factor| self.terms(a, depth).scaled(factor)),
            Op::Shl => known.map(|shift| self.terms(a, depth).scaled(1 << (shift & 31))),
            // The low bits that are set were zero.
            Op::Or => {
                let (low, offset) = (known.filter(|&it| it >= 0)?, self.terms(a, depth));
                let unit = (low as u64 + 1).next_power_of_two() as i64;
                (offset.granule(unit) == unit && offset.constant % unit == 0)
                    .then(|| offset.plus(low))
            }
            Op::And => {
                let ([value, shift], mask) = (self.graph.is(Op::Shl, a)?, known?);
                let shift = self.graph.constant(shift)? & 31;
                let term = self.with(Op::And, value, i64::from(mask as u32 >> shift));
                Some(Offset { terms: smallvec![(term, 1 << shift)], ..Offset::default() })
            }
            // Direct3D 9 scales a whole number to an array's stride as a float.
            Op::FToS if self.globals.is_direct3d_9() => {
                let [float] = self.graph.is(Op::RoundEven, a).or(self
                    .graph
                    .is(Op::Floor, a)
                    .filter(|_| !self.shader.profile.at_least(2, 0)))?;
                let is_scaled = matches!(
                    self.graph[float].function(),
                    Some(Function::Ir(Op::FMul | Op::FAdd | Op::Floor))
                );
                is_scaled.then(|| self.terms(float, depth))
            }
            _ => None,
        }
    }

    /// FXC scales the `D3DCOLORtoUBYTE4` of a bone's index to its array's stride in one product, with no rounding.
    fn byte_of_colour(&mut self, colour: Lane, scale: f64) -> Option<Offset> {
        const COLOUR_TO_BYTE: f32 = eval::COLOUR_TO_BYTE as f32;
        let stride = (scale as f32 / COLOUR_TO_BYTE).round();
        if !(stride > 1.0 && stride * COLOUR_TO_BYTE == scale as f32) {
            return None;
        }
        let mut call = Phrase::new("D3DCOLORtoUBYTE4(");
        call.loose(&[colour], Scalar::Float).text(").x").hint = "bone".into();
        let term = self.formula(&call, Scalar::Int, 1).into();
        Some(Offset { terms: smallvec![(term, stride as i64)], ..Offset::default() })
    }

    /// A compiler folds the start of an array into a choice among constants: `first + (c ? 1 : 0)`.
    fn choice(&mut self, lane: Lane) -> Option<Offset> {
        let (mut arms, mut values) = (vec![lane], Vec::new());
        while let Some(arm) = arms.pop() {
            match self.graph.is(Op::Select, arm) {
                Some([_, a, b]) if arms.len() + values.len() < MOST_ARMS => arms.extend([a, b]),
                _ => values.push(i64::from(self.graph.constant(arm)? as i32)),
            }
        }
        let (least, most) = (*values.iter().min()?, *values.iter().max()?);
        let step = values.iter().map(|it| it - least).fold(0, common_divisor).max(1);
        let terms = smallvec![(self.in_steps(lane, least, step), step)];
        Some(Offset { constant: least, terms, reach: Some(most - least), is_remainder: false })
    }

    fn in_steps(&mut self, choice: Lane, least: i64, step: i64) -> Lane {
        let Some([condition, a, b]) = self.graph.is(Op::Select, choice) else {
            let value = self.graph.constant(choice).map_or(least, |it| i64::from(it as i32));
            return self.int((value - least) / step);
        };
        let [a, b] = [a, b].map(|arm| self.in_steps(arm, least, step));
        self.select(condition, a, b)
    }

    /// The value of an offset, in units that divide each of its terms.
    pub(super) fn in_units(&mut self, offset: &Offset, unit: i64) -> Lane {
        let mut sum = None;
        for &(term, factor) in &offset.terms {
            let product = match factor / unit {
                -1 => self.op(Op::INeg, &[term]),
                factor => self.with(Op::IMul, term, factor),
            };
            sum = Some(sum.map_or(product, |sum| self.op(Op::IAdd, &[sum, product])));
        }
        let constant = self.int(offset.constant.div_euclid(unit));
        sum.map_or(constant, |sum| self.op(Op::IAdd, &[sum, constant]))
    }

    /// Where an access may go. It has no place in padding, or past the end.
    pub(super) fn locate(
        &mut self,
        layout: &Layout,
        phrase: &Phrase,
        offset: Offset,
        direction: Direction,
    ) -> Result<Vec<Place>> {
        let mut places = Vec::new();
        self.descend(
            layout,
            Path { phrase: phrase.clone(), offset, condition: None, direction },
            &mut places,
        )?;
        Ok(places)
    }

    fn descend(&mut self, layout: &Layout, mut path: Path, places: &mut Vec<Place>) -> Result<()> {
        if places.len() > MOST_CHOICES {
            return Err(past_limit("the members that one index may reach are", MOST_CHOICES));
        }
        let is_static = path.offset.terms.is_empty();
        if is_static && !(0..i64::from(layout.bytes)).contains(&path.offset.constant) {
            return Ok(());
        }
        match layout.shape {
            Shape::Struct { ref members, .. } => self.choose_member(layout, members, path, places),
            Shape::Array { ref element, stride, .. } => {
                let index = self.index(&mut path.offset, stride.into());
                path.phrase.subscript(&self.graph, index);
                self.descend(element, path, places)
            }
            Shape::Numbers { scalar, lanes } if is_static => {
                places.push(place_in(path, scalar, lanes));
                Ok(())
            }
            Shape::Matrix { scalar, rows, columns, majority, stride } if is_static => {
                let matrix = Matrix { phrase: path.phrase.clone(), size: [rows, columns] };
                let (vector, lanes) = (
                    (path.offset.constant / i64::from(stride)) as u8,
                    majority.vectors_and_lanes(rows, columns).1,
                );
                path.offset.constant %= i64::from(stride);
                match majority {
                    Majority::Row => _ = path.phrase.text(&format!("[{vector}]")),
                    Majority::Column => path.phrase.column = Some(vector),
                }
                let mut place = place_in(path, scalar, lanes);
                let at = if majority == Majority::Row {
                    [vector, place.lane]
                } else {
                    [place.lane, vector]
                };
                place.matrix = Some((matrix, at));
                places.extend(Some(place).filter(|it| it.lane < lanes));
                Ok(())
            }
            // HLSL can read a column that is chosen at run time, but cannot write it.
            Shape::Matrix { scalar, rows, columns, majority, stride }
                if path.offset.granule(stride.into()) == i64::from(stride)
                    && (majority == Majority::Row || path.direction == Direction::Read) =>
            {
                let index = self.index(&mut path.offset, stride.into());
                if majority == Majority::Column {
                    let mut transposed = Phrase::new("transpose(");
                    transposed.append(&path.phrase).text(")");
                    path.phrase = transposed;
                }
                path.phrase.subscript(&self.graph, index);
                self.descend(
                    &Layout::numbers(scalar, majority.vectors_and_lanes(rows, columns).1),
                    path,
                    places,
                )
            }
            Shape::Numbers { .. } | Shape::Matrix { .. } => self.try_each(layout, path, places),
        }
    }

    /// Takes the index of an array's element out of an offset.
    fn index(&mut self, offset: &mut Offset, stride: i64) -> Lane {
        let (outer, inner): (SmallVec<_>, SmallVec<_>) =
            offset.terms.iter().copied().partition(|term| term.1 % stride == 0);
        if inner.is_empty() || !outer.is_empty() {
            let index = self.in_units(&Offset { terms: outer, ..offset.clone() }, stride);
            (offset.constant, offset.terms) = (offset.constant.rem_euclid(stride), inner);
            offset.reach = None;
            return index;
        }
        let granule = offset.granule(stride);
        let divisions =
            if self.globals.is_direct3d_9() { [Op::SDiv, Op::SRem] } else { [Op::UDiv, Op::URem] };
        let (steps, moving) =
            (stride / granule, self.in_units(&offset.plus(-offset.constant), granule));
        if let Some(known) = self.remainder_of(moving, steps, 0) {
            let constant = offset.constant + known * granule;
            *offset = Offset::default().plus(constant.rem_euclid(stride));
            let total = self.with(Op::IAdd, moving, constant.div_euclid(stride) * steps);
            return self.with(divisions[0], total, steps);
        }
        let total = self.in_units(offset, granule);
        let [index, remainder] = divisions.map(|op| self.with(op, total, stride / granule));
        *offset = Offset {
            constant: offset.constant.rem_euclid(granule),
            terms: smallvec![(remainder, granule)],
            is_remainder: true,
            reach: None,
        };
        index
    }

    /// What is left of an integer when it is divided, if that is the same on every path. DXC scales an index in each
    /// arm of the branch that chooses it.
    fn remainder_of(&self, lane: Lane, divisor: i64, depth: usize) -> Option<i64> {
        let node = Some(&self.graph[lane]).filter(|_| depth < TERM_DEPTH)?;
        let of = |lane| self.remainder_of(lane, divisor, depth + 1);
        let known = |at: usize| self.graph.number(node.args[at][0]).map(|it| it as i64);
        let arms: Vec<Lane> = match node.action {
            Action::Constant(bits) => return Some(i64::from(bits as i32).rem_euclid(divisor)),
            Action::Lanewise(Function::Ir(Op::IAdd)) => {
                return Some((of(node.args[0][0])? + of(node.args[1][0])?) % divisor);
            }
            Action::Lanewise(Function::Ir(Op::IMul)) => {
                return (known(1)? % divisor == 0).then_some(0);
            }
            Action::Lanewise(Function::Ir(Op::Shl)) => {
                return ((1 << (known(1)? & 31)) % divisor == 0).then_some(0);
            }
            Action::Lanewise(Function::Ir(Op::Select)) => node.operands().skip(1).collect(),
            Action::Phi(id) if self.graph.constructs[id].form == Form::If => {
                let exits = self.graph.constructs[id].exits.iter();
                let copies = exits.flat_map(|&exit| &self.graph.nodes[exit].copies);
                copies.filter(|it| it.0 == lane.node).map(|it| it.1).collect()
            }
            _ => return None,
        };
        let first = of(*arms.first()?)?;
        arms[1..].iter().all(|&arm| of(arm) == Some(first)).then_some(first)
    }

    fn enter_member(
        &mut self,
        member: &Member,
        mut path: Path,
        places: &mut Vec<Place>,
    ) -> Result<()> {
        let dot = if path.phrase.text.is_empty() { "" } else { "." };
        path.phrase.text(dot).text(&member.name).hint =
            local_name(&member.name).unwrap_or_default();
        path.offset.constant -= i64::from(member.offset);
        self.descend(&member.layout, path, places)
    }

    fn choose_member(
        &mut self,
        layout: &Layout,
        members: &[Member],
        path: Path,
        places: &mut Vec<Place>,
    ) -> Result<()> {
        let constant = path.offset.constant;
        let after = members.partition_point(|it| i64::from(it.offset) <= constant);
        let holder = members[..after].last();
        if path.offset.terms.is_empty() {
            return holder.map_or(Ok(()), |member| self.enter_member(member, path, places));
        } else if let [only] = members {
            return self.enter_member(only, path, places);
        } else if path.offset.is_remainder {
            return self.try_each(layout, path, places);
        } else if let Some(reach) = path.offset.reach {
            return match holder.filter(|it| constant.saturating_add(reach) < it.end().into()) {
                Some(member) => self.enter_member(member, path, places),
                None => self.try_each(layout, path, places),
            };
        }
        // `weights[i - 1]` has its constant before the array.
        let stride = |member: &Member| array_stride(&member.layout);
        let own = holder
            .filter(|it| stride(it).is_some_and(|stride| constant < i64::from(it.end()) + stride));
        // FXC's flag for a variable that is used misses those of a hull shader's later phases, so it is only a hint.
        let mut later = members[after..].iter().filter(|it| stride(it).is_some());
        let next =
            later.clone().find(|it| it.is_used).or_else(|| later.next().filter(|_| own.is_none()));

        let is_near = |it: &Member| {
            stride(it)
                .is_some_and(|stride| i64::from(it.offset) - constant <= NEAR_ELEMENTS * stride)
        };
        let is_at_start =
            |it: &Member| stride(it).is_some_and(|stride| constant - i64::from(it.offset) < stride);
        match (own, next) {
            (Some(own), Some(next))
                if !is_at_start(own)
                    && is_near(next)
                    && matches!(own.layout.shape, Shape::Array { .. }) =>
            {
                let total = self.in_units(&path.offset, 1);
                let is_before = self.with(Op::SLt, total, next.offset.into());
                let conditions = [is_before, self.not(is_before)];
                [own, next].into_iter().zip(conditions).try_for_each(|(member, condition)| {
                    let path = self.narrowed(&path, condition);
                    self.enter_member(member, path, places)
                })
            }
            (Some(member), _) => self.enter_member(member, path, places),
            (None, Some(member)) if is_near(member) => self.enter_member(member, path, places),
            (None, _) => self.try_each(layout, path, places),
        }
    }

    fn narrowed(&mut self, path: &Path, condition: Lane) -> Path {
        let condition =
            path.condition.map_or(condition, |outer| self.op(Op::And, &[outer, condition]));
        Path { condition: Some(condition), ..path.clone() }
    }

    /// Tries every offset within `layout` that the terms can give.
    fn try_each(&mut self, layout: &Layout, path: Path, places: &mut Vec<Place>) -> Result<()> {
        let granule = path.offset.granule(0).max(1);
        let total = self.in_units(&path.offset, granule);
        let (start, bytes) = (path.offset.constant, i64::from(layout.bytes));
        let (first, end) = match path.offset.reach.filter(|_| start >= 0) {
            Some(reach) => (start, bytes.min(start.saturating_add(reach).saturating_add(1))),
            None => (start.rem_euclid(granule), bytes),
        };
        if (end - first) / granule > 4 * MOST_CHOICES as i64 {
            return Err(past_limit("the members that one index may reach are", MOST_CHOICES));
        }
        for constant in (first..end).step_by(granule as usize) {
            let is_it = self.with(Op::IEq, total, constant / granule);
            let path = Path {
                offset: Offset { constant, ..Offset::default() },
                ..self.narrowed(&path, is_it)
            };
            self.descend(layout, path, places)?;
        }
        Ok(())
    }
}

fn place_in(Path { phrase, offset, condition, .. }: Path, scalar: Scalar, width: u8) -> Place {
    let (byte, size) = (offset.constant as u32, bytes_of(scalar));
    Place {
        phrase,
        scalar,
        width,
        lane: (byte / size) as u8,
        byte: byte % size,
        matrix: None,
        condition,
    }
}
