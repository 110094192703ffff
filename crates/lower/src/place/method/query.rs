//! What a shader can ask about a resource.

use ferrofx_base::{Code, Features};
use ferrofx_ir::types::{BufferType, Dimension, Scalar, TextureType, Type, TypeId, UavType};
use ferrofx_ir::{Kind, Op, Operand, Ty};

use super::Invocation;
use crate::place::{Outputs, Places};
use ferrofx_sema::hir::{Argument, Method, Role};

impl Places<'_, '_> {
    pub(super) fn dimensions(&mut self, call: &Invocation<'_>) -> Outputs {
        let outputs = self.unit[call.arguments].iter().filter(|argument| argument.role.is_output());
        let answer = |&Argument { role, value }: &Argument| {
            let answer = self.dimension(role, call);
            self.values.push(answer);
            (value, TypeId::scalar(Scalar::Uint))
        };
        outputs.map(answer).collect()
    }

    fn dimension(&mut self, role: Role, call: &Invocation<'_>) -> Operand {
        let refuse = |this: &mut Self| {
            this.values.deferred_error(
                Ty::INT,
                this.values.lacks(Code::NoInstruction, call.span(), "this query"),
            )
        };
        match (role, call.object, call.dimension()) {
            _ if !self.profile.has(Features::TEXEL_LOADS) => refuse(self),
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
                let layout = self.untyped.as_mut().map_or(&mut self.tight, |[device, _]| device);
                let stride = layout.stride(&self.unit.types, element);
                self.values.int(stride)
            }
            (_, _, None | Some(Dimension::Buffer)) if !self.profile.has(Features::UAVS) => {
                refuse(self)
            }
            (_, _, None | Some(Dimension::Buffer)) => {
                self.values.fetch(Op::QueryLength, Ty::INT, &[call.handle])
            }
            (
                Role::Samples,
                Type::Texture(TextureType::Typed { samples: samples @ 1.., .. }),
                _,
            ) => self.values.int(samples),
            (Role::Samples, ..) => self.values.fetch(Op::QuerySamples, Ty::INT, &[call.handle]),
            (_, _, Some(dimension)) => {
                let level = call.get(Role::Level).get().unwrap_or_else(|| self.values.int(0));
                let sizes =
                    self.values.fetch(Op::QuerySize, Ty::new(Kind::Int, 4), &[call.handle, level]);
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
        if !self.profile.has(Features::PER_SAMPLE)
            || (method != Method::GetSamplePosition && !self.values.has_gradients())
        {
            self.refuse(call.call, Code::NoInstruction, "this query");
        } else if method == Method::GetSamplePosition {
            let position = self.values.fetch(
                Op::SamplePosition,
                pair,
                &[call.handle, call.get(Role::SampleIndex)],
            );
            self.values.push(position);
        } else {
            let sampler =
                call.get(Role::Sampler).get().unwrap_or(call.get(Role::ComparisonSampler));
            let levels = self.values.fetch(
                Op::QueryLod,
                pair,
                &[call.handle, sampler, call.get(Role::Axes)],
            );
            self.values.push(levels.lane(usize::from(method == Method::LevelOfDetailUnclamped)));
        }
    }
}
