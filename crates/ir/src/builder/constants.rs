//! Constants, and vectors put together from lanes.

use super::Builder;
use crate::body::PREAMBLE;
use crate::{Flags, Inst, Kind, Op, Operand, Ty, eval, whole};

impl Builder {
    /// One to four lanes with the given bits, which have zeros above their width. A true `Bool` is 1.
    pub fn constant(&mut self, kind: Kind, lanes: &[u64]) -> Operand {
        let mut words = [Operand(0); 4];
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            (words[0], words[1]) = (Operand(lanes[0] as u32), Operand((lanes[0] >> 32) as u32));
            let value =
                self.number_constant(Inst { words, ..Inst::new(Op::Const, Ty::new(kind, 1)) });
            return Operand::scalar(value, 0).splat(lanes.len());
        }
        let ty = Ty::new(kind, lanes.len());
        if kind.width() == 64 || lanes.iter().any(|&lane| whole::is_wide(lane)) {
            let words = std::array::from_fn(|at| {
                lanes.get(at).map_or(Operand::NONE, |&lane| self.constant(kind, &[lane]))
            });
            return self.make_compose(ty, words);
        }
        for (word, &lane) in words.iter_mut().zip(lanes) {
            *word = Operand(lane as u32);
        }
        Operand::new(self.number_constant(Inst { words, ..Inst::new(Op::Const, ty) }), lanes.len())
    }

    pub fn splat(&mut self, ty: Ty, bits: u64) -> Operand {
        self.constant(ty.kind(), &[bits]).splat(ty.lanes())
    }

    pub fn bool(&mut self, value: bool) -> Operand {
        self.constant(Kind::Bool, &[u64::from(value)])
    }

    pub fn uint(&mut self, value: u32) -> Operand {
        self.constant(Kind::Int, &[u64::from(value)])
    }

    /// The 0 that a thread's id is, along an axis of one thread. It folds as any other constant, but what is computed
    /// from it and does not fold is not known to be uniform, as it is not to FXC.
    pub fn lone_thread_id(&mut self) -> Operand {
        let zero = Inst { words: [Operand(0); 4], ..Inst::new(Op::Const, Ty::INT) };
        Operand::scalar(self.number_constant(zero.with_flags(Flags::THREAD_ID)), 0)
    }

    pub fn int(&mut self, value: i32) -> Operand {
        self.uint(value as u32)
    }

    pub fn float(&mut self, value: f32) -> Operand {
        self.constant(Kind::Float, &[u64::from(value.to_bits())])
    }

    /// `number` in the kind and width of `like`.
    pub fn number_like(&mut self, like: Operand, number: f64) -> Operand {
        let ty = self.body.type_of(like);
        let bits = match ty.kind() {
            kind if kind.is_float() => eval::from_number(kind, number),
            kind => number as i64 as u64 & kind.ones(),
        };
        self.splat(ty, bits)
    }

    /// The lanes of `parts`, one to four in all, as one operand. The parts have one kind.
    pub fn compose(&mut self, parts: &[Operand]) -> Operand {
        match parts {
            [only] => self.look_through(*only),
            _ => self.compose_as(self.body.kind_of(parts[0]), parts),
        }
    }

    /// As `compose`, with a bit cast of each lane that is not of `kind`.
    #[inline]
    pub fn compose_as(&mut self, kind: Kind, parts: &[Operand]) -> Operand {
        // Nearly always, they are single lanes of one value.
        let (value, inst) = (parts[0].value(), &self.body[parts[0]]);
        if inst.op != Op::Compose
            && inst.ty.kind() == kind
            && parts.iter().all(|part| part.value() == value && part.width() == 1)
        {
            return Operand::new(value, 4).swizzle(parts.iter().map(|part| part.source(0)));
        }
        self.compose_mixed(kind, parts)
    }

    fn compose_mixed(&mut self, kind: Kind, parts: &[Operand]) -> Operand {
        let mut lanes = [Operand::NONE; 4];
        let mut width = 0;
        for &part in parts {
            for at in 0..part.width() {
                let lane = self.body.origin(part, at);
                lanes[width] = if self.body.kind_of(lane) == kind {
                    lane
                } else {
                    self.recast_lane(lane, kind)
                };
                width += 1;
            }
        }
        let lanes = &mut lanes[..width];
        if let Some(operand) = self.gather(kind, lanes) {
            return operand;
        }
        // Equal vectors must be numbered alike, whichever constant each lane came from.
        for lane in &mut *lanes {
            if self.body[*lane].ty.lanes() > 1
                && let Some(bits) = self.body.constant(*lane, 0)
            {
                *lane = self.constant(kind, &[bits]);
            }
        }
        self.make_compose(
            Ty::new(kind, width),
            std::array::from_fn(|at| lanes.get(at).copied().unwrap_or(Operand::NONE)),
        )
    }

    /// `operand`, without the `Compose` that it reads if its own lanes need none.
    #[inline]
    pub(super) fn look_through(&mut self, operand: Operand) -> Operand {
        if self.body[operand].op == Op::Compose { self.look_into(operand) } else { operand }
    }

    fn look_into(&mut self, operand: Operand) -> Operand {
        if operand == self.body.whole(operand.value()) {
            return operand;
        }
        let lanes: [Operand; 4] =
            std::array::from_fn(|at| self.body.origin(operand, at.min(operand.width() - 1)));
        self.gather(self.body.kind_of(operand), &lanes[..operand.width()]).unwrap_or(operand)
    }

    /// The lanes as one operand, if they are of one value or all constant. A plain undefined lane goes with any.
    fn gather(&mut self, kind: Kind, lanes: &[Operand]) -> Option<Operand> {
        let is_defined = |lane: &Operand| lane.value().0 as usize >= PREAMBLE;
        let first = lanes.iter().copied().find(is_defined).unwrap_or(lanes[0]);
        let lanes = lanes.iter().map(|lane| if is_defined(lane) { *lane } else { first });
        if lanes.clone().all(|lane| lane.value() == first.value()) {
            return Some(Operand::new(first.value(), 4).swizzle(lanes.map(|lane| lane.source(0))));
        }
        if kind.width() == 64 {
            return None;
        }
        let (mut bits, width) = ([0; 4], lanes.len());
        for (bits, lane) in bits.iter_mut().zip(lanes) {
            *bits = self.body.constant(lane, 0)?;
        }
        Some(self.constant(kind, &bits[..width]))
    }

    fn recast_lane(&mut self, lane: Operand, kind: Kind) -> Operand {
        if (lane.value().0 as usize) < PREAMBLE {
            return Operand::undefined(Ty::new(kind, 1));
        }
        let cast = self.bitcast(lane, kind);
        self.body.origin(cast, 0)
    }

    fn make_compose(&mut self, ty: Ty, words: [Operand; 4]) -> Operand {
        if !self.is_reachable() {
            return Operand::undefined(ty);
        }
        self.number(Inst { words, ..Inst::new(Op::Compose, ty) })
    }
}
