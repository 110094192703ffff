//! The types that a built-in method takes and returns, which follow from its object's.

use ferrofx_ir::types::{BufferType, Dimension, Scalar, TextureType, Type, TypeId, UavType};

use super::{Method, MethodRow, Objects, Role};

const FLOAT: TypeId = TypeId::scalar(Scalar::Float);
const UINT: TypeId = TypeId::scalar(Scalar::Uint);

fn lanes(count: usize, scalar: Scalar) -> TypeId {
    if count == 1 { TypeId::scalar(scalar) } else { TypeId::vector(scalar, count as u8) }
}

/// What the methods need to know of their object's type.
#[derive(Clone, Copy)]
pub struct Receiver {
    pub kind: Objects,
    pub dimension: Dimension,
    pub element: TypeId,
}

impl Receiver {
    pub fn of(ty: Type) -> Option<Receiver> {
        const FIRST_UAV: u32 = Objects::RW_BUFFER.bits().trailing_zeros();
        // The typed objects' bits are in the order of `Dimension`.
        let typed = |first: u32, dimension: Dimension, element| {
            let kind = Objects::from_bits_retain(1 << (first + dimension as u32));
            Some(Receiver { kind, dimension, element })
        };
        let (kind, element) = match ty {
            Type::Texture(TextureType::Typed { dimension, texel, .. }) => {
                return typed(0, dimension, texel.ty);
            }
            Type::Uav { view, .. } => match view {
                UavType::Typed(dimension, texel, _) => {
                    return typed(FIRST_UAV, dimension, texel.ty);
                }
                UavType::Feedback { is_array, .. } => {
                    let dimension =
                        if is_array { Dimension::Texture2DArray } else { Dimension::Texture2D };
                    return Some(Receiver { kind: Objects::FEEDBACK, dimension, element: UINT });
                }
                UavType::Raw => (Objects::RW_RAW, UINT),
                UavType::Structured(element) => (Objects::RW_STRUCTURED, element),
                UavType::Append(element) => (Objects::APPEND, element),
                UavType::Consume(element) => (Objects::CONSUME, element),
            },
            Type::Buffer(BufferType::Raw) => (Objects::RAW, UINT),
            Type::Buffer(BufferType::Structured(element)) => (Objects::STRUCTURED, element),
            Type::Stream { element, .. } => (Objects::STREAM, element),
            _ => return None,
        };
        Some(Receiver { kind, dimension: Dimension::Buffer, element })
    }

    /// For an input that is no object. A raw atomic also takes other types, which depend on its argument.
    pub fn input_type(self, role: Role, method: Method) -> TypeId {
        let (axes, coordinates) = (self.dimension.axes(), self.dimension.coordinates());
        let is_typed = self.kind.bits() < Objects::RAW.bits();
        match (role, method) {
            (Role::Coordinates, _) => lanes(coordinates, Scalar::Float),
            (Role::Axes | Role::Ddx | Role::Ddy, _) => lanes(axes, Scalar::Float),
            (Role::Address, Method::Load) if is_typed => lanes(coordinates, Scalar::Int),
            (Role::AddressAndLevel, _) => lanes(coordinates + 1, Scalar::Int),
            (Role::Offset | Role::Offset2 | Role::Offset3 | Role::Offset4, _) => {
                lanes(axes, Scalar::Int)
            }
            (Role::SampleIndex, _) => TypeId::scalar(Scalar::Int),
            (Role::Level, Method::Sample | Method::WriteFeedback)
            | (Role::Bias | Role::Reference | Role::Clamp, _) => FLOAT,
            (Role::Value, Method::StoreRaw(words)) => lanes(words.into(), Scalar::Uint),
            (Role::Value | Role::Comparand, _) => self.element,
            _ => UINT,
        }
    }

    pub fn result_type(self, row: &MethodRow) -> TypeId {
        match row.method {
            Method::Sample if row.roles.contains(&Role::Reference) => FLOAT,
            Method::Sample | Method::Load | Method::Consume => self.element,
            Method::SampleCmpLevelZero | Method::LevelOfDetail | Method::LevelOfDetailUnclamped => {
                FLOAT
            }
            Method::Gather(_) | Method::GatherRaw => {
                TypeId::vector(self.element.numeric_scalar().unwrap_or(Scalar::Float), 4)
            }
            Method::LoadRaw(words) => lanes(words.into(), Scalar::Uint),
            Method::GetSamplePosition => TypeId::vector(Scalar::Float, 2),
            Method::IncrementCounter | Method::DecrementCounter => UINT,
            Method::StoreRaw(_)
            | Method::InterlockedRaw(_)
            | Method::GetDimensions
            | Method::WriteFeedback
            | Method::Append
            | Method::Emit
            | Method::RestartStrip => TypeId::VOID,
        }
    }
}
