//! The steps that the walk has still to take.

use ferrofx_ir::types::TypeId;
use ferrofx_ir::{Label, Operand};
use ferrofx_sema::hir::{ExprId, GlobalId, List, LocalId, LoopId, StmtId};

use crate::place::Access;

/// A `start` is the height of the value stack before the operands.
#[derive(Clone, Copy)]
pub(crate) enum Task {
    /// Pushes the value of an expression.
    Value(ExprId),
    /// Pushes the value of an argument, or its handle, under those that lie from `start`.
    ValueUnder {
        id: ExprId,
        start: u32,
        is_handle: bool,
    },
    /// Moves all that lies from `top` down to `start`.
    Sink {
        start: u32,
        top: u32,
    },
    /// Replaces the operands of an expression with its value.
    Apply {
        id: ExprId,
        start: u32,
    },
    /// Pushes the place that an expression names.
    Place(ExprId, Access),
    /// Replaces the operands of a field, index or swizzle with its place.
    Narrow(ExprId, Access),
    /// Pops a place, and pushes its value.
    Load(ExprId),
    /// Pops a value, and pushes a place that holds it.
    Save(ExprId),
    /// Replaces the object on top of the stack with its handle.
    Handle(ExprId),
    /// What follows, up to its operator's `Apply`, counts only under a condition.
    Guard,
    /// Pops the condition of a lazy `Select`, and branches on it.
    Choose(ExprId),
    /// Pops the value of one of its arms, into the last place.
    Chosen(ExprId),
    Truncate(u32),
    /// Pops a place, and stores to it the value of type `ty` that lies at `at`.
    StoreOutput {
        id: ExprId,
        ty: TypeId,
        at: u32,
    },

    /// Pops the first value of a variable.
    Bind {
        home: Home,
        changes: bool,
    },
    /// Pops the place of `value`, which a variable that never changes may take for its own.
    Share {
        home: Home,
        value: ExprId,
    },
    Unbind(LocalId),

    /// Passes the arguments of a call but for the `at` that have been, and then inlines it.
    Pass {
        site: ExprId,
        at: u32,
    },
    PassPlace {
        argument: ExprId,
        at: u32,
        may_refer: bool,
    },
    PassReference {
        argument: ExprId,
        at: u32,
    },
    PassRange {
        argument: ExprId,
        at: u32,
    },
    /// Ends the body of a function, and pushes its result.
    Leave {
        start: u32,
    },
    CopyOutputs(ExprId),
    Return {
        id: StmtId,
        start: u32,
    },
    /// Pops an interface, and calls its class's method.
    Dispatch(ExprId),
    OpenDispatch(ExprId),
    CallClass {
        site: ExprId,
        at: u32,
    },
    DropOperands(u32),

    Statement(StmtId),
    Statements(List<StmtId>),
    /// Ends a block's scope in the debug information.
    CloseScope,
    /// Notes there a statement that is left out.
    Record(StmtId),
    /// The next link of an `else if` chain.
    Branch(StmtId),
    /// Pops the condition of an `if`.
    Then(StmtId),
    /// Follows the arm of an `if` that has this condition. What was refuted in the arm starts at `first`.
    Refute {
        condition: Operand,
        first: u32,
    },
    Else,
    EndChain,
    /// Pops the selector.
    Switch(StmtId),
    Arm(u32),
    EndSwitch,

    /// Leaves for the label unless the loop's condition holds.
    Test(LoopId, Label),
    ExitUnless(Label),
    Step(LoopId),
    Jump(Label),
    /// The body of a loop that stays one, and ends at the label.
    Body(LoopId, Label),
    EndBody,
    EndLoop,
    /// The three steps of each iteration of the loop that is being unrolled.
    Iterate,
    Tested,
    Iterated,
}

const _: () = assert!(size_of::<Task>() == 16);

/// Where the place of a variable is noted.
#[derive(Clone, Copy)]
pub(crate) enum Home {
    /// Of the function that is being inlined.
    Local(LocalId),
    /// Of the call whose arguments are being passed.
    Parameter(LocalId),
    Static(GlobalId),
}
