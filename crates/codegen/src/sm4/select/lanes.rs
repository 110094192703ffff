//! Where the lanes of an IR value are.

use ferrofx_ir::{Mask, Operand};

use crate::machine::{File, Modifier, Scalar, Source, Var, places_where};

/// One that is undefined is None.
pub(super) type Lanes = [Option<Scalar>; 4];

/// Dead lanes may hold anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueLanes {
    /// One operand can name them all, as it nearly always can.
    Alike(Source),
    Mixed(Lanes),
}

impl ValueLanes {
    pub(super) const UNDEFINED: ValueLanes = ValueLanes::Mixed([None; 4]);

    pub(super) fn vars(vars: [Var; 4]) -> ValueLanes {
        ValueLanes::Alike(Source::new(File::Temp, vars.map(|var| var.0)))
    }

    pub(super) fn literal(bits: [u32; 4]) -> ValueLanes {
        ValueLanes::Alike(Source::new(File::Literal, bits))
    }

    #[inline]
    pub(super) fn lanes(self) -> Lanes {
        match self {
            ValueLanes::Alike(source) => std::array::from_fn(|at| Some(source.scalar(at))),
            ValueLanes::Mixed(lanes) => lanes,
        }
    }

    #[inline]
    pub(super) fn swizzled(&self, operand: Operand) -> ValueLanes {
        match self {
            ValueLanes::Alike(source) => {
                ValueLanes::Alike(Source { lanes: swizzled(&source.lanes, operand), ..*source })
            }
            ValueLanes::Mixed(lanes) => swizzled(lanes, operand).into(),
        }
    }

    /// The places, among `places`, that have a modifier.
    #[inline]
    pub(super) fn modified(&self, places: Mask) -> Mask {
        match self {
            ValueLanes::Alike(source) if source.modifier.is_empty() => Mask::NONE,
            ValueLanes::Alike(_) => places,
            ValueLanes::Mixed(lanes) => {
                places_where(places, |at| lanes[at].is_some_and(|lane| !lane.modifier.is_empty()))
            }
        }
    }

    pub(super) fn map_modifier(self, change: impl Fn(Modifier) -> Modifier) -> ValueLanes {
        match self {
            ValueLanes::Alike(source) => {
                ValueLanes::Alike(Source { modifier: change(source.modifier), ..source })
            }
            ValueLanes::Mixed(lanes) => lanes
                .map(|lane| lane.map(|lane| Scalar { modifier: change(lane.modifier), ..lane }))
                .into(),
        }
    }

    /// The places, among `places`, that one operand can name with the first.
    #[inline]
    pub(super) fn first_run(&self, places: Mask) -> Mask {
        let ValueLanes::Mixed(lanes) = self else { return places };
        let Some(first) = places.iter().find_map(|at| lanes[at]) else { return places };
        places_where(places, |at| {
            lanes[at].is_none_or(|lane| (lane.file, lane.modifier) == (first.file, first.modifier))
        })
    }

    /// A source for `places`, which are one run. Undefined lanes repeat another.
    #[inline]
    pub(super) fn source(&self, places: Mask) -> Source {
        let lanes = match self {
            ValueLanes::Alike(source) => return *source,
            ValueLanes::Mixed(lanes) => lanes,
        };
        let first = places.iter().find_map(|at| lanes[at]).unwrap_or(Scalar::literal(0));
        let mut source = Source::splat(first);
        places.iter().for_each(|at| source.lanes[at] = lanes[at].unwrap_or(first).lane);
        source
    }

    /// This, with the lanes `mask` of `part`.
    #[must_use]
    pub(super) fn with(self, part: ValueLanes, mask: Mask) -> ValueLanes {
        let (mut lanes, part) = (self.lanes(), part.lanes());
        mask.iter().for_each(|at| lanes[at] = part[at]);
        ValueLanes::Mixed(lanes)
    }
}

impl From<Lanes> for ValueLanes {
    fn from(lanes: Lanes) -> ValueLanes {
        let mixed = ValueLanes::Mixed(lanes);
        let is_alike = lanes.iter().any(Option::is_some) && mixed.first_run(Mask::ALL) == Mask::ALL;
        if is_alike { ValueLanes::Alike(mixed.source(Mask::ALL)) } else { mixed }
    }
}

/// The places past the operand's width repeat its last.
#[inline]
pub(super) fn swizzled<T: Copy>(lanes: &[T; 4], operand: Operand) -> [T; 4] {
    let last = operand.width() - 1;
    std::array::from_fn(|at| lanes[operand.source(at.min(last))])
}
