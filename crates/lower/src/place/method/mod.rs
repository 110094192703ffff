//! Methods of textures, buffers and streams.

mod buffer;
mod query;
mod texture;

use ferrofx_base::{Code, Features, Span};
use ferrofx_ir::types::{Dimension, Scalar, TextureType, Type, TypeId, UavType};
use ferrofx_ir::{Op, Operand, Ty};

use smallvec::smallvec;

use super::{Outputs, Places};
use crate::Result;
use ferrofx_sema::hir::{Argument, Expr, ExprId, List, Method, Role};

const INPUT_ROLES: usize = Role::Value as usize + 1;

/// A call whose inputs have been evaluated.
pub(super) struct Invocation<'e> {
    call: &'e Expr,
    object: Type,
    handle: Operand,
    inputs: [Operand; INPUT_ROLES],
    arguments: List<Argument>,
}

impl Invocation<'_> {
    /// `NONE` if it was not given.
    fn get(&self, role: Role) -> Operand {
        self.inputs[role as usize]
    }

    fn has(&self, role: Role) -> bool {
        !self.get(role).is_none()
    }

    fn span(&self) -> Span {
        self.call.span
    }

    /// Of a texture or typed UAV.
    fn dimension(&self) -> Option<Dimension> {
        match self.object {
            Type::Texture(TextureType::Typed { dimension, .. })
            | Type::Uav { view: UavType::Typed(dimension, ..), .. } => Some(dimension),
            _ => None,
        }
    }
}

impl Places<'_, '_> {
    /// The object and the inputs lie on the stack from `start`.
    pub fn method(
        &mut self,
        call: &Expr,
        method: Method,
        object: ExprId,
        arguments: List<Argument>,
        start: usize,
    ) -> Result<Outputs> {
        let (unit, handle) = (self.unit, self.values.stack[start]);
        let object = unit.types.get(unit[object].ty);
        let mut invocation =
            Invocation { call, object, handle, inputs: [Operand::NONE; INPUT_ROLES], arguments };
        let (takes_whole_value, mut at) =
            (matches!(method, Method::Append | Method::Emit), start + 1);
        for &Argument { role, value } in
            unit[arguments].iter().filter(|it| !it.role.is_output() && !takes_whole_value)
        {
            let width = self.values.components(unit[value].ty);
            invocation.inputs[role as usize] = self.values.gather(at, width);
            at += width;
        }
        self.values.stack.drain(start..at);
        self.values.builder.locate(call.span);
        self.values.reset_flags();
        self.invoke(method, &invocation)
    }

    fn invoke(&mut self, method: Method, invocation: &Invocation<'_>) -> Result<Outputs> {
        let fetched = match method {
            Method::Sample | Method::SampleCmpLevelZero => self.sample(method, invocation)?,
            Method::Gather(channel) => self.gather_texels(channel, invocation)?,
            Method::GatherRaw => self.gather_raw(invocation),
            Method::WriteFeedback => {
                return self.write_feedback(invocation).map(|()| Outputs::new());
            }
            Method::Load if invocation.dimension().is_some() => self.load_typed(invocation),
            Method::Load => self.load_by_rows(
                invocation.handle,
                invocation.get(Role::Address),
                invocation.call.ty,
            ),
            Method::LoadRaw(words) => self.load_raw(words, invocation),
            Method::GetDimensions => return Ok(self.dimensions(invocation)),
            Method::Emit | Method::RestartStrip => {
                return self.stream_method(invocation).map(|()| Outputs::new());
            }
            Method::GetSamplePosition | Method::LevelOfDetail | Method::LevelOfDetailUnclamped => {
                self.query(method, invocation);
                return Ok(Outputs::new());
            }
            _ => return self.change_buffer(method, invocation),
        };
        self.status(fetched, invocation)
    }

    /// As in FXC, the shader sees only whether every texel was resident.
    fn status(&mut self, fetched: Operand, invocation: &Invocation<'_>) -> Result<Outputs> {
        let status = self.unit.argument(invocation.arguments, Role::Status);
        if (status.is_some() || invocation.has(Role::Clamp))
            && !self.profile.has(Features::TILED_RESOURCES)
        {
            return Err(self.values.lacks(
                Code::UnsupportedOperation,
                invocation.span(),
                "tiled resources",
            ));
        }
        let Some(status) = status else { return Ok(Outputs::new()) };
        self.push_status(fetched);
        Ok(smallvec![(status, TypeId::scalar(Scalar::Uint))])
    }

    pub(super) fn push_status(&mut self, fetched: Operand) {
        let code = self.values.fetch(Op::Status, Ty::INT, &[fetched]);
        let is_resident = self.values.unary(Op::IsResident, code);
        let resident = if self.values.follows_fxc() { u32::MAX } else { 1 };
        let [resident, missing] = [resident, 0].map(|it| self.values.builder.uint(it));
        let status = self.values.builder.select(is_resident, resident, missing);
        self.values.push(status);
    }

    /// The vertex, if there is one, is on top of the stack.
    fn stream_method(&mut self, call: &Invocation<'_>) -> Result<()> {
        let Some(vertex) = self.unit.argument(call.arguments, Role::Value) else {
            return self.io.restart_strip(&mut self.values.builder, call.handle, call.span());
        };
        let start = self.values.stack.len() - self.values.components(self.unit[vertex].ty);
        self.values.mark_precise(self.unit[vertex].ty, false, start);
        self.io.append(
            &mut self.values.builder,
            call.handle,
            &self.values.stack[start..],
            call.span(),
        )?;
        self.values.stack.truncate(start);
        Ok(())
    }

    /// Pushes a result that is an error if it is used.
    fn refuse(&mut self, call: &Expr, code: Code, what: &str) -> Operand {
        self.values.push_deferred_error(call.ty, self.values.lacks(code, call.span, what));
        self.values.stack.last().copied().unwrap_or(Operand::undefined(Ty::INT))
    }
}
