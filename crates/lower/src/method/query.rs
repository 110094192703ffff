//! What a shader can ask about a resource.

use ferrofx_base::Code;
use ferrofx_ir::types::{BufferType, Dimension, Scalar, TextureType, Type, TypeId, UavType};
use ferrofx_ir::{Kind, Op, Operand, Ty};

use super::Invocation;
use crate::{Lowerer, Result};
use ferrofx_sema::hir::{Argument, Method, Role};

impl Lowerer<'_, '_> {
    pub(super) fn dimensions(&mut self, call: &Invocation<'_>) -> Result<()> {
        let unit = self.unit;
        for &Argument { role, value } in
            unit[call.arguments].iter().filter(|argument| argument.role.is_output())
        {
            let answer = self.dimension(role, call);
            self.push(answer);
            self.store_output(value, TypeId::scalar(Scalar::Uint))?;
        }
        Ok(())
    }

    fn dimension(&mut self, role: Role, call: &Invocation<'_>) -> Operand {
        let refuse = |this: &mut Self| {
            this.fault(Ty::INT, this.lacks(Code::NoInstruction, call.span(), "this query"))
        };
        match (role, call.object, call.dimension()) {
            _ if self.is_legacy => refuse(self),
            (
                Role::Stride,
                Type::Buffer(BufferType::Structured(element))
                | Type::Uav {
                    view:
                        UavType::Structured(element)
                        | UavType::Append(element)
                        | UavType::Consume(element),
                    ..
                },
                _,
            ) => {
                let stride = self.tight.stride(&self.unit.types, element);
                self.int(stride)
            }
            (_, _, None | Some(Dimension::Buffer)) if !self.profile.at_least(5, 0) => refuse(self),
            (_, _, None | Some(Dimension::Buffer)) => {
                self.fetch(Op::QueryLength, Ty::INT, &[call.handle])
            }
            (
                Role::Samples,
                Type::Texture(TextureType::Typed { samples: samples @ 1.., .. }),
                _,
            ) => self.int(samples),
            (Role::Samples, ..) => self.fetch(Op::QuerySamples, Ty::INT, &[call.handle]),
            (_, _, Some(dimension)) => {
                let level = call.get(Role::Level).get().unwrap_or_else(|| self.int(0));
                let sizes = self.fetch(Op::QuerySize, Ty::new(Kind::Int, 4), &[call.handle, level]);
                sizes.lane(match role {
                    Role::Width => 0,
                    Role::Height => 1,
                    Role::Depth if dimension == Dimension::Texture1DArray => 1,
                    Role::Depth => 2,
                    _ => 3,
                })
            }
        }
    }

    pub(super) fn query(&mut self, method: Method, call: &Invocation<'_>) {
        let pair = Ty::new(Kind::Float, 2);
        if !self.profile.at_least(4, 1)
            || (method != Method::GetSamplePosition && !self.has_gradients())
        {
            self.refuse(call.call, Code::NoInstruction, "this query");
        } else if method == Method::GetSamplePosition {
            let position =
                self.fetch(Op::SamplePosition, pair, &[call.handle, call.get(Role::SampleIndex)]);
            self.push(position);
        } else {
            let levels = self.fetch(
                Op::QueryLod,
                pair,
                &[call.handle, call.get(Role::Sampler), call.get(Role::Axes)],
            );
            self.push(levels.lane(usize::from(method == Method::LevelOfDetailUnclamped)));
        }
    }
}
