//! The intrinsics that clamp, round and derive tessellation factors.

use ferrofx_ir::{Kind, Op, Operand, Partitioning};

use super::lanewise::{EXPONENT_BITS, MANTISSA_BITS};
use crate::value::Values;
use ferrofx_sema::hir::{Reduction, TessDomain};

/// Under odd partitioning, the least inside factor at which a patch has an inner ring.
const FIRST_RING: f32 = 3.0;

pub(crate) fn inside_factors(domain: TessDomain) -> u8 {
    if domain == TessDomain::Triangle { 1 } else { 2 }
}

impl Values<'_> {
    pub fn isoline_factors(&mut self, partitioning: Partitioning, start: usize) {
        let factors = self.pop(self.stack.len() - start);
        let factors = self.clamp_factors(partitioning, factors);
        let rounded = self.round_factors(partitioning, factors);
        self.push(rounded);
    }

    /// Leaves the rounded edge factors, then the inside ones rounded and not.
    pub fn tess_factors(
        &mut self,
        partitioning: Partitioning,
        domain: TessDomain,
        reduction: Reduction,
        start: usize,
    ) {
        let scale = self.pop(if domain == TessDomain::Quad2D { 2 } else { 1 });
        let scale = self.unary(Op::Saturate, scale);
        let edges = self.pop(self.stack.len() - start);
        let raised = self.binary(Op::FMax, edges, 1.0);
        // FXC has these two the wrong way round for triangles, and shaders were tuned with it.
        let reduction = match (domain, reduction) {
            (TessDomain::Triangle, Reduction::Average) => Reduction::Min,
            (TessDomain::Triangle, Reduction::Min) => Reduction::Average,
            _ => reduction,
        };
        let inside = self.reduce_edges(domain, reduction, raised);
        let inside = self.mul(inside, scale);
        let mut inside = self.clamp_factors(partitioning, inside);
        if partitioning == Partitioning::FractionalOdd {
            let floor = if reduction == Reduction::Max { reduction } else { Reduction::Average };
            let floor = self.reduce_edges(domain, floor, raised);
            inside = self.keep_first_ring(inside, floor);
            if domain == TessDomain::Quad2D {
                let larger = self.reduce(Op::FMax, inside);
                inside = self.keep_first_ring(inside, larger);
            }
        }
        if inside.width() == 1 {
            inside = inside.splat(inside_factors(domain).into());
        }
        let edges = self.clamp_factors(partitioning, edges);
        for factors in [edges, inside] {
            let rounded = self.round_factors(partitioning, factors);
            self.push(rounded);
        }
        self.push(inside);
    }

    fn reduce_edges(&mut self, domain: TessDomain, how: Reduction, edges: Operand) -> Operand {
        let op = match how {
            Reduction::Average => Op::FAdd,
            Reduction::Max => Op::FMax,
            Reduction::Min => Op::FMin,
        };
        let reduced = match domain {
            TessDomain::Quad2D => self.binary(op, edges.swizzle([0, 1]), edges.swizzle([2, 3])),
            TessDomain::Triangle | TessDomain::Quad => self.reduce(op, edges),
        };
        match how {
            Reduction::Average => self.mul(reduced, reduced.width() as f32 / edges.width() as f32),
            Reduction::Max | Reduction::Min => reduced,
        }
    }

    fn keep_first_ring(&mut self, inside: Operand, floor: Operand) -> Operand {
        let floor = self.binary(Op::FMin, floor, FIRST_RING);
        let is_low = self.binary(Op::FLt, inside, FIRST_RING);
        self.select(is_low, floor, inside)
    }

    fn clamp_factors(&mut self, partitioning: Partitioning, factors: Operand) -> Operand {
        let (least, most) = match partitioning {
            Partitioning::Integer | Partitioning::Pow2 => (1.0, 64.0),
            Partitioning::FractionalOdd => (1.0, 63.0),
            Partitioning::FractionalEven => (2.0, 64.0),
        };
        let raised = self.binary(Op::FMax, factors, least);
        self.binary(Op::FMin, raised, most)
    }

    fn round_factors(&mut self, partitioning: Partitioning, factors: Operand) -> Operand {
        match partitioning {
            Partitioning::Integer => self.unary(Op::Ceil, factors),
            Partitioning::Pow2 => {
                let bits = self.bitcast(factors, Kind::Int);
                let carried = self.binary(Op::IAdd, bits, MANTISSA_BITS);
                let power = self.binary(Op::And, carried, EXPONENT_BITS);
                self.bitcast(power, Kind::Float)
            }
            Partitioning::FractionalOdd | Partitioning::FractionalEven => factors,
        }
    }
}
