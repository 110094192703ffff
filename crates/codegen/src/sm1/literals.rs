//! Packs literals into as few `def` registers as their swizzles allow.

use ferrofx_d3d::sm1::Swizzle;
use ferrofx_ir::Mask;
use smallvec::SmallVec;

use super::code::{Sm1Target, negated_bits};
use crate::machine::places_where;

/// How many rows are searched for room. No pixel shader has more.
const WINDOW: usize = 224;

/// The literals of one source.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub places: Mask,
    pub bits: [u32; 4],
    /// Whether the source may have neither swizzle nor negation.
    pub is_in_place: bool,
}

impl Request {
    pub(super) fn distinct(&self) -> usize {
        let is_first =
            |at| !self.places.iter().any(|other| other < at && self.bits[other] == self.bits[at]);
        places_where(self.places, is_first).count()
    }
}

/// How a source reads its literals from a row.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub swizzle: Swizzle,
    pub is_negated: bool,
}

type Readings = SmallVec<[Reading; 4]>;

#[derive(Clone, Copy, Default)]
pub(super) struct Row(pub [Option<u32>; 4]);

impl Row {
    fn filled(&self) -> usize {
        self.0.iter().flatten().count()
    }

    /// The row with the literals added, in the lanes that `swizzle` names.
    fn with_swizzle(mut self, request: Request, swizzle: Swizzle) -> Option<(Row, Swizzle)> {
        let mut fits = |at| {
            *self.0[usize::from(swizzle.lane(at))].get_or_insert(request.bits[at])
                == request.bits[at]
        };
        request.places.iter().all(&mut fits).then_some((self, swizzle))
    }

    /// The row with the literals added wherever there is room.
    fn with_any_swizzle(mut self, request: Request) -> Option<(Row, Swizzle)> {
        let mut lanes = [0; 4];
        for at in request.places.iter() {
            let find = |wanted| self.0.iter().position(|&lane| lane == wanted);
            let lane = find(Some(request.bits[at])).or_else(|| find(None))?;
            self.0[lane] = Some(request.bits[at]);
            lanes[if request.places.iter().next() == Some(at) { 0 } else { at }..].fill(lane as u8);
        }
        Some((self, Swizzle::new(lanes)))
    }

    /// The emptiest row that serves all of `requests` as well.
    fn with(self, requests: &[Request], target: Sm1Target) -> Option<(Row, Readings)> {
        let Some((&request, rest)) = requests.split_first() else {
            return Some((self, Readings::new()));
        };
        let is_free = target.capabilities.arbitrary_swizzles || request.distinct() == 1;
        let mut best: Option<(Row, Readings)> = None;
        if request.is_in_place {
            let (row, swizzle) = self.with_swizzle(request, Swizzle::IDENTITY)?;
            let (row, mut readings) = row.with(rest, target)?;
            readings.insert(0, Reading { swizzle, is_negated: false });
            return Some((row, readings));
        }
        for is_negated in [false, true] {
            let request = Request {
                bits: if is_negated { request.bits.map(negated_bits) } else { request.bits },
                ..request
            };
            for &swizzle in if is_free { &Swizzle::PS_2_0[..1] } else { &Swizzle::PS_2_0 } {
                let fitted = if is_free {
                    self.with_any_swizzle(request)
                } else {
                    self.with_swizzle(request, swizzle)
                };
                if let Some((row, swizzle)) = fitted
                    && let Some((row, mut readings)) = row.with(rest, target)
                    && best.as_ref().is_none_or(|best| row.filled() < best.0.filled())
                {
                    readings.insert(0, Reading { swizzle, is_negated });
                    best = Some((row, readings));
                }
            }
        }
        best
    }
}

/// Vectors go first, as a scalar can take any lane that they leave.
fn widest_first(requests: &[Request]) -> SmallVec<[usize; 4]> {
    let mut order: SmallVec<[usize; 4]> = (0..requests.len()).collect();
    order.sort_by_key(|&at| std::cmp::Reverse(requests[at].distinct()));
    order
}

/// Whether one register can serve all the sources of an instruction.
pub(super) fn fit_together(requests: &[Request], target: Sm1Target) -> bool {
    Pool::default().add(requests, target).is_some()
}

#[derive(Default)]
pub(super) struct Pool {
    pub rows: Vec<Row>,
}

impl Pool {
    /// The row for an instruction's literals, and how each source reads it. None if no row can hold them.
    pub(super) fn add(
        &mut self,
        requests: &[Request],
        target: Sm1Target,
    ) -> Option<(usize, Readings)> {
        let order = widest_first(requests);
        let sorted: SmallVec<[Request; 4]> = order.iter().map(|&at| requests[at]).collect();
        let mut best: Option<(usize, usize, Row, Readings)> = None;
        for (at, old) in self.rows.iter().enumerate().rev().take(WINDOW) {
            let first = sorted[0].bits[crate::machine::first_place(sorted[0].places)];
            let may_serve = |lane: &Option<u32>| lane.is_none_or(|bits| bits << 1 == first << 1);
            let Some((row, readings)) =
                old.0.iter().any(may_serve).then(|| old.with(&sorted, target)).flatten()
            else {
                continue;
            };
            let added = row.filled() - old.filled();
            if best.as_ref().is_none_or(|best| added < best.0) {
                best = Some((added, at, row, readings));
            }
            if added == 0 {
                break;
            }
        }
        let (at, row, found) = match best {
            Some((_, at, row, readings)) => (at, row, readings),
            None => {
                let (row, readings) = Row::default().with(&sorted, target)?;
                self.rows.push(row);
                (self.rows.len() - 1, row, readings)
            }
        };
        self.rows[at] = row;
        let mut readings = found.clone();
        order.into_iter().zip(found).for_each(|(at, reading)| readings[at] = reading);
        Some((at, readings))
    }
}
