//! The intermediate representation: a shader's interface and bodies, and the builder that makes them.
//!
//! Uses `base` alone. Start with [`Body`] for the shape of code, [`Op`] for the operations, [`Kind`] for the types of
//! values, and [`Builder`] for making code.
//!
//! Always true:
//!
//! - All code is made by the builder, which folds constants, simplifies, numbers values, builds SSA from variables
//!   and turns exits across several levels into flags. So every body passes [`Body::verify`].
//! - One table describes every operation, and one evaluator ([`eval`]) says what each computes, at every width.
//! - No walk over a body recurses without a fixed bound.

pub mod analysis;
pub mod block_layout;
mod body;
mod builder;
pub mod debug;
pub mod debug_layout;
pub mod effect;
pub mod eval;
mod inst;
mod interface;
pub mod interpret;
mod kind;
pub mod layout;
mod library;
mod liveness;
mod op;
mod print;
mod ray;
pub mod types;
mod value;
mod verify;
mod wave;
pub mod whole;

use std::sync::Arc;

pub use body::{Body, BodyKind, DeferredError, Local, Table};
pub use builder::{
    Builder, Checkpoint, DebugReplay, Flatten, Folds, Label, Rewrite, Settings, Unchanged, Var,
    is_steppable, rebuild,
};
use ferrofx_base::{CompileFlags, Diagnostic, Profile};
pub use inst::{Flags, Inst, LocalId, Precision, TableId};
pub use interface::*;
pub use kind::{Kind, NumberClass};
pub use library::{Definition, Exports, Library, Links, Parameter, Prototype, Role, SharedStatic};
pub use op::{
    Atomic, BarrierFlags, Builtin, Derivative, FeedbackLevel, Hint, Op, OpInfo, Sampling, Traits,
    VARIADIC, Yields,
};
pub use ray::{QueryStep, RayRead, RayShader, RayStage, RayValue, Record, RecordClass};
pub use value::{Mask, Operand, Ty, Value};
pub use wave::{Combine, SystemInput, WaveOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Hlsl,
    /// Its registers are fixed, and it gets exact folds alone.
    Bytecode,
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub profile: Profile,
    pub flags: CompileFlags,
    pub origin: Origin,
    pub interface: Interface,
    /// The entry; or a hull shader's phases, in order; or one for each of [`Interface::ray_shaders`].
    pub bodies: Vec<Body>,
    pub types: Arc<types::TypeTable>,
}

impl Shader {
    /// Whether it is the buffer that `ps_1_x` bytecode reads its bump mapping from. Each texture stage has two
    /// registers there: the matrix, and then the luminance's scale and offset.
    pub fn is_bump_state(&self, resource: &Resource) -> bool {
        const SLOT: u32 = 3;
        !self.profile.at_least(2, 0)
            && matches!(resource.kind, ResourceKind::ConstantBuffer(_))
            && resource.slot == Some(SLOT)
    }

    /// For a back end, before it starts: refuses a shader that has an operation of shader model 6.
    pub fn refuse_model_6(&self, target: &str) -> Result<(), Diagnostic> {
        for body in &self.bodies {
            if let Some((value, inst)) =
                body.insts.enumerate().find(|it| it.1.op.is(Traits::MODEL_6))
            {
                let what = format!("the operation `{}` in {target}", inst.op.info().name);
                return Err(Diagnostic::not_implemented(body.span(value), what));
            }
        }
        Ok(())
    }

    /// For a back end, before it starts: refuses a shader that computes in any of the `missing` kinds.
    pub fn refuse_kinds(&self, missing: &[Kind], target: &str) -> Result<(), Diagnostic> {
        for body in &self.bodies {
            if let Some(value) = body.find_kind(missing) {
                let what = format!("`{}` in {target}", body[value].ty.kind().name());
                return Err(Diagnostic::not_implemented(body.span(value), what));
            }
        }
        Ok(())
    }
}
