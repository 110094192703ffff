//! Methods of textures, buffers and streams.

mod buffer;
mod query;
mod texture;

use ferrofx_base::{Code, Span};
use ferrofx_ir::types::{Dimension, Scalar, TextureType, Type, TypeId, UavType};
use ferrofx_ir::{Op, Operand, Ty};

use super::{Lowerer, Result};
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
            | Type::Uav { view: UavType::Typed(dimension, _), .. } => Some(dimension),
            _ => None,
        }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn method(
        &mut self,
        call: &Expr,
        method: Method,
        object: ExprId,
        arguments: List<Argument>,
    ) -> Result<()> {
        let unit = self.unit;
        if let Method::Emit | Method::RestartStrip = method {
            return self.stream_method(call, object, unit.argument(arguments, Role::Value));
        }
        let (handle, object) = (self.handle(object)?, unit.types.get(unit[object].ty));
        let mut invocation =
            Invocation { call, object, handle, inputs: [Operand::NONE; INPUT_ROLES], arguments };
        for &Argument { role, value } in
            unit[arguments].iter().filter(|argument| !argument.role.is_output())
        {
            invocation.inputs[role as usize] = match role {
                Role::Sampler | Role::ComparisonSampler => self.handle(value)?,
                Role::Value if method == Method::Append => return self.append(&invocation, value),
                _ => self.vector(value)?,
            };
        }
        self.builder.locate(call.span);
        self.builder.set_flags(self.mode);
        self.invoke(method, &invocation)
    }

    fn invoke(&mut self, method: Method, invocation: &Invocation<'_>) -> Result<()> {
        let fetched = match method {
            Method::Sample | Method::SampleCmpLevelZero => self.sample(method, invocation)?,
            Method::Gather(channel) => self.gather_texels(channel, invocation)?,
            Method::Load if invocation.dimension().is_some() => self.load_typed(invocation),
            Method::Load => self.load_by_rows(
                invocation.handle,
                invocation.get(Role::Address),
                invocation.call.ty,
            ),
            Method::LoadRaw(words) => self.load_raw(words, invocation),
            Method::GetDimensions => return self.dimensions(invocation),
            Method::GetSamplePosition | Method::LevelOfDetail | Method::LevelOfDetailUnclamped => {
                self.query(method, invocation);
                return Ok(());
            }
            _ => return self.change_buffer(method, invocation),
        };
        self.store_status(fetched, invocation)
    }

    /// As in FXC, the shader sees only whether every texel was resident.
    fn store_status(&mut self, fetched: Operand, invocation: &Invocation<'_>) -> Result<()> {
        let status = self.unit.argument(invocation.arguments, Role::Status);
        if (status.is_some() || invocation.has(Role::Clamp)) && !self.profile.at_least(5, 0) {
            return Err(self.lacks(
                Code::UnsupportedOperation,
                invocation.span(),
                "tiled resources",
            ));
        }
        let Some(status) = status else { return Ok(()) };
        let code = self.fetch(Op::Status, Ty::INT, &[fetched]);
        let is_resident = self.unary(Op::IsResident, code);
        let mask = self.builder.bool_to_mask(is_resident);
        self.push(mask);
        self.store_output(status, TypeId::scalar(Scalar::Uint))
    }

    fn stream_method(&mut self, call: &Expr, stream: ExprId, vertex: Option<ExprId>) -> Result<()> {
        let stream = self.vector(stream)?;
        let start = self.stack.len();
        if let Some(vertex) = vertex {
            self.eval(vertex)?;
            if self.unit.uses_precise {
                self.mark_precise_parts(self.unit[vertex].ty, false, start);
            }
        }
        self.builder.locate(call.span);
        self.builder.set_flags(self.mode);
        let io = &mut self.pipeline.get(call.span)?.io;
        match vertex {
            Some(_) => io.append(&mut self.builder, stream, &self.stack[start..], call.span),
            None => io.restart_strip(&mut self.builder, stream, call.span),
        }?;
        self.stack.truncate(start);
        Ok(())
    }

    /// Pushes a result that is an error if it is used.
    fn refuse(&mut self, call: &Expr, code: Code, what: &str) -> Operand {
        self.push_fault(call.ty, self.lacks(code, call.span, what));
        self.stack.last().copied().unwrap_or(Operand::undefined(Ty::INT))
    }
}
