//! Variables: what each lane holds at the point that is being built.
//!
//! A variable makes no instruction. It is up to four operands, one for each lane: an assignment replaces them, and a
//! read composes them. So straight-line code is in SSA form as it is emitted.
//!
//! Each arm of a branch must start from the values that the variables had before the branch. Copying them all would
//! cost variables × branches. Instead, the first write to a variable in an arm logs its old lanes on the *trail*:
//!
//! ```text
//! x = 1; y = 2      x: 1  y: 2   trail: []
//! if c              (mark)
//!     x = 3         x: 3  y: 2   trail: [x was 1]
//!     x = 4         x: 4  y: 2   trail: [x was 1]
//! else              x: 1  y: 2   trail: []          (undo to the mark)
//! ```
//!
//! The trail since a [`Mark`] is thus also the list of what the arm has changed, which is all that [`super::merge`]
//! looks at. A checkpoint is one more mark.

use super::Builder;
use crate::{DeferredError, Kind, Mask, Op, Operand, Ty};

/// One to four lanes that can be assigned. Successive declarations get successive ids, so an aggregate is a range.
///
/// An `Int` or `Float` variable may hold lanes of either kind, as a bytecode register does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

pub(super) type VarLanes = [Operand; 4];

#[derive(Clone, Copy)]
pub(super) struct VarState {
    pub lanes: VarLanes,
    pub ty: Ty,
    /// The arm in which the trail last took its old value.
    arm: u32,
    /// Scratch: the walk that last met it, and its row there.
    pub walk: u32,
    pub row: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Change {
    pub var: Var,
    pub old: VarLanes,
    old_arm: u32,
}

/// The state of the variables at the start of an arm.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub trail: u32,
    /// Variables from this one on were declared since.
    pub first_inner: Var,
    pub in_scope: u32,
    pub outer_arm: u32,
}

#[derive(Default)]
pub(super) struct Vars {
    pub states: Vec<VarState>,
    pub trail: Vec<Change>,
    /// The variables of the arms that are open, oldest first.
    pub in_scope: Vec<Var>,
    arm: u32,
    arms: u32,
    walks: u32,
}

impl Vars {
    #[inline]
    pub fn state(&self, var: Var) -> &VarState {
        &self.states[var.0 as usize]
    }

    #[inline]
    pub fn state_mut(&mut self, var: Var) -> &mut VarState {
        &mut self.states[var.0 as usize]
    }

    /// The lanes of `var`, to be changed.
    #[inline]
    pub fn write(&mut self, var: Var) -> &mut VarLanes {
        let state = &mut self.states[var.0 as usize];
        if state.arm != self.arm {
            self.trail.push(Change { var, old: state.lanes, old_arm: state.arm });
            state.arm = self.arm;
        }
        &mut state.lanes
    }

    pub fn begin_arm(&mut self) -> Mark {
        self.arms += 1;
        Mark {
            trail: self.trail.len() as u32,
            first_inner: Var(self.states.len() as u32),
            in_scope: self.in_scope.len() as u32,
            outer_arm: std::mem::replace(&mut self.arm, self.arms),
        }
    }

    /// Undoes all since `mark`. The arm's own variables become undefined, as their values are out of sight.
    pub fn undo(&mut self, mark: Mark) {
        for change in self.trail.drain(mark.trail as usize..).rev() {
            let state = &mut self.states[change.var.0 as usize];
            (state.lanes, state.arm) = (change.old, change.old_arm);
        }
        for var in self.in_scope.drain(mark.in_scope as usize..) {
            let state = &mut self.states[var.0 as usize];
            state.lanes = [Operand::undefined(Ty::new(state.ty.kind(), 1)); 4];
        }
        self.arm = mark.outer_arm;
    }

    /// A number by which one walk over variables knows those that it has met.
    pub fn new_walk(&mut self) -> u32 {
        self.walks += 1;
        self.walks
    }
}

impl Builder {
    /// A variable that is undefined for now.
    pub fn declare(&mut self, ty: Ty) -> Var {
        let var = self.next_var();
        let lanes = [Operand::undefined(Ty::new(ty.kind(), 1)); 4];
        self.vars.states.push(VarState { lanes, ty, arm: self.vars.arm, walk: 0, row: 0 });
        self.vars.in_scope.push(var);
        var
    }

    /// A variable with the type and value of `operand`.
    pub fn declare_with(&mut self, operand: Operand) -> Var {
        let var = self.declare(self.body.type_of(operand));
        self.set(var, operand);
        var
    }

    /// The id that the next declaration will get.
    pub fn next_var(&self) -> Var {
        Var(self.vars.states.len() as u32)
    }

    pub fn var_type(&self, var: Var) -> Ty {
        self.vars.state(var).ty
    }

    /// One lane, in whichever kind it was stored.
    #[inline]
    pub fn lane(&self, var: Var, lane: usize) -> Operand {
        self.vars.state(var).lanes[lane]
    }

    pub fn get(&mut self, var: Var) -> Operand {
        let VarState { lanes, ty, .. } = *self.vars.state(var);
        self.compose_as(ty.kind(), &lanes[..ty.lanes()])
    }

    /// The one to four lanes that `places` names, as `kind`.
    pub fn get_lanes(
        &mut self,
        var: Var,
        places: impl IntoIterator<Item = usize>,
        kind: Kind,
    ) -> Operand {
        let (mut lanes, mut width) = ([Operand::NONE; 4], 0);
        for place in places {
            lanes[width] = self.lane(var, place);
            width += 1;
        }
        self.compose_as(kind, &lanes[..width])
    }

    pub fn set(&mut self, var: Var, operand: Operand) {
        debug_assert_eq!(operand.width(), self.var_type(var).lanes());
        self.set_lanes(var, 0..operand.width(), operand);
    }

    /// Gives each lane that `places` names the next lane of `operand`.
    #[inline]
    pub fn set_lanes(
        &mut self,
        var: Var,
        places: impl IntoIterator<Item = usize>,
        operand: Operand,
    ) {
        if self.is_reachable() {
            let lanes = self.vars.write(var);
            for (at, place) in places.into_iter().enumerate() {
                lanes[place] = self.body.origin(operand, at);
                if let Some(debug) = &mut self.debug {
                    debug.changed(&self.body, var, place, lanes[place]);
                }
            }
        }
    }

    /// Some path sets these lanes, so to FXC a read of them is no error, even on a path that does not.
    pub fn take_as_set(&mut self, var: Var, lanes: Mask) {
        for lane in lanes.iter() {
            let old = self.lane(var, lane);
            if let Some(DeferredError::Uninitialised { .. }) = self.body.deferred_error(old) {
                self.set_lanes(var, [lane], Operand::undefined(self.body[old].ty));
            }
        }
    }

    /// The lanes of `var` that hold something.
    pub fn defined_lanes(&self, var: Var) -> Mask {
        let lanes = 0..self.var_type(var).lanes();
        let defined = lanes.filter(|&lane| self.body[self.lane(var, lane)].op != Op::Undefined);
        defined.fold(Mask::NONE, |mask, lane| mask | Mask::lane(lane))
    }
}
