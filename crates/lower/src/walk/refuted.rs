//! Conditions that earlier ones leave no choice about, in a function that does not end in a `return`.
//!
//! ```text
//! if (mode > 0) return a;
//! else if (mode <= 0) return b;
//! ```
//!
//! FXC sees that every path returns. So the walk lists the conditions that are false where it stands, and takes a new
//! one as true if nothing else is possible. Control then never reaches the function's end.
//!
//! A condition is read as a [`Test`] of one value against a bound. Tests change their answers only at their bounds, so
//! it is enough to try each bound and its two neighbours. Loops and switches are left out.

use ferrofx_base::CompileFlags;
use ferrofx_ir::{Body, Kind, Op, Operand};
use smallvec::SmallVec;

use super::Walker;
use super::branches::Refuted;

/// How many of the latest conditions count.
const REMEMBERED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Float,
    Signed,
    Unsigned,
}

/// What a test is about: a lane, or the difference of two.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Subject(Order, Operand, Option<Operand>);

/// Whether a test passes below its bound, at it, above it, and for a NaN.
type Answers = [bool; 4];

const LESS: Answers = [true, false, false, false];
const EQUAL: Answers = [false, true, false, false];
const AT_LEAST: Answers = [false, true, true, false];
const UNEQUAL: Answers = [true, false, true, true];

#[derive(Clone, Copy)]
struct Test {
    subject: Subject,
    bound: f64,
    answers: Answers,
}

impl Test {
    fn of(body: &Body, condition: Operand) -> Test {
        let condition = body.origin(condition, 0);
        if body[condition].op != Op::Not {
            return Test::of_comparison(body, condition);
        }
        let inner = body.origin(body[condition].arg(0).through(condition), 0);
        let test = Test::of_comparison(body, inner);
        Test { answers: test.answers.map(|passes| !passes), ..test }
    }

    fn of_comparison(body: &Body, lane: Operand) -> Test {
        let opaque =
            Test { subject: Subject(Order::Signed, lane, None), bound: 0.0, answers: UNEQUAL };
        let (order, answers) = match body[lane].op {
            Op::FLt => (Order::Float, LESS),
            Op::FGe => (Order::Float, AT_LEAST),
            Op::FEq => (Order::Float, EQUAL),
            Op::FNe => (Order::Float, UNEQUAL),
            Op::SLt => (Order::Signed, LESS),
            Op::SGe => (Order::Signed, AT_LEAST),
            Op::IEq => (Order::Signed, EQUAL),
            Op::INe => (Order::Signed, UNEQUAL),
            Op::ULt => (Order::Unsigned, LESS),
            Op::UGe => (Order::Unsigned, AT_LEAST),
            _ => return opaque,
        };
        let [left, right] = [0, 1].map(|at| body.origin(body[lane].arg(at).through(lane), 0));
        let number = |side| {
            let bits = u32::try_from(body.constant(side, 0)?).ok()?;
            match (order, body.kind_of(side)) {
                (Order::Float, Kind::Float) => {
                    let number = f32::from_bits(bits);
                    (number.is_normal() || number == 0.0).then_some(f64::from(number))
                }
                (Order::Signed, Kind::Int) => Some(f64::from(bits as i32)),
                (Order::Unsigned, Kind::Int) => Some(f64::from(bits)),
                _ => None,
            }
        };
        let [below, at, above, nan] = answers;
        let mirrored = [above, at, below, nan];
        let (subject, bound, answers) = match (number(left), number(right)) {
            (_, Some(bound)) => (Subject(order, left, None), bound, answers),
            (Some(bound), _) => (Subject(order, right, None), bound, mirrored),
            _ if left < right => (Subject(order, left, Some(right)), 0.0, answers),
            _ => (Subject(order, right, Some(left)), 0.0, mirrored),
        };
        Test { subject, bound, answers }
    }

    fn passes(self, value: f64) -> bool {
        let [below, at, above, nan] = self.answers;
        match value.partial_cmp(&self.bound) {
            Some(std::cmp::Ordering::Less) => below,
            Some(std::cmp::Ordering::Equal) => at,
            Some(std::cmp::Ordering::Greater) => above,
            None => nan,
        }
    }

    fn values_around(self) -> [f64; 3] {
        match self.subject.0 {
            Order::Float => [self.bound.next_down(), self.bound, self.bound.next_up()],
            _ => [self.bound - 1.0, self.bound, self.bound + 1.0],
        }
    }
}

impl Walker<'_, '_> {
    pub(super) fn open_loops_and_switches(&self) -> usize {
        self.loops.len() + self.branches.switches.len()
    }

    pub(super) fn follows_conditions(&self) -> bool {
        let open_ended_at = self.calls.inlining.last().and_then(|call| call.open_ended_at);
        open_ended_at.is_some_and(|open| open == self.open_loops_and_switches())
    }

    /// Whether `condition` is true wherever the refuted ones are false.
    pub(super) fn is_last_possibility(&self, condition: Operand) -> bool {
        let values = &self.places.values;
        let (body, first) =
            (values.builder.body(), self.calls.inlining.last().map_or(0, |it| it.first_refuted));
        let test = Test::of(body, condition);
        let latest = self.branches.refuted[first..].iter().rev().take(REMEMBERED);
        let mut tests: SmallVec<[Test; REMEMBERED]> = latest
            .map(|refuted| Test::of(body, refuted.condition))
            .filter(|earlier| earlier.subject == test.subject)
            .collect();
        if tests.is_empty() {
            return false;
        }
        tests.push(test);
        // Only the June 2010 compiler overlooks that a NaN fails both of two opposite comparisons.
        let overlooks_nan = values.flags.contains(CompileFlags::JUNE_2010)
            && !values.flags.contains(CompileFlags::IEEE_STRICTNESS);
        let nan = (test.subject.0 == Order::Float && !overlooks_nan).then_some(f64::NAN);
        let mut tried = tests.iter().flat_map(|it| it.values_around()).chain(nan);
        tried.all(|value| tests.iter().any(|it| it.passes(value)))
    }

    pub(super) fn refute(&mut self, condition: Operand, first: usize) {
        let lasts = !self.is_reachable();
        self.branches.refuted.truncate(first);
        self.branches.refuted.push(Refuted { condition, lasts });
    }

    /// At the end of a chain. Control can come there from an arm that ends, past all later conditions.
    pub(super) fn keep_lasting_refutations(&mut self, first: usize) {
        let refuted = &mut self.branches.refuted;
        let lasting = refuted[first..].iter().take_while(|it| it.lasts).count();
        refuted.truncate(first + lasting);
    }
}
