//! The names of types and modifiers that came with shader model 6.
//!
//! None is reserved: a source that declares `uint64_t` or `RayDesc` for itself keeps its own.

use ferrofx_base::type_names::{Dimension, Scalar};
use ferrofx_base::{CompileFlags, Features, Profile, SubobjectKind};

use super::meaning::{Builtin, Meaning, Standing, split_shape};
use crate::ast::{Model6Type, Modifiers, ObjectClass, Order};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Model6Words {
    has_16_bits: bool,
    has_64_bits: bool,
}

impl Model6Words {
    pub fn new(profile: Profile, flags: CompileFlags) -> Model6Words {
        Model6Words {
            has_16_bits: profile.has(Features::NATIVE_16_BIT)
                && flags.contains(CompileFlags::ENABLE_16BIT_TYPES),
            has_64_bits: profile.has(Features::INT64),
        }
    }

    pub fn classify(self, word: &[u8]) -> Option<Meaning> {
        let modifier = match word {
            b"vertices" => Modifiers::VERTICES,
            b"primitives" => Modifiers::PRIMITIVES,
            b"indices" => Modifiers::INDICES,
            b"payload" => Modifiers::PAYLOAD,
            _ => {
                let ty = self.number(word).or_else(|| object(word).map(builtin));
                let ty = ty.or_else(|| writable_multisampled(word))?;
                return Some(Meaning::Builtin(ty, Standing::Fallback));
            }
        };
        Some(Meaning::SoftModifier(modifier))
    }

    fn number(self, word: &[u8]) -> Option<Builtin> {
        let (name, shape) = split_shape(word);
        let synonym = |scalar| Some(Builtin::Synonym(scalar, shape));
        let scalar = match name {
            b"float32_t" => Scalar::Float,
            b"float64_t" => Scalar::Double,
            b"int32_t" => Scalar::Int,
            b"uint32_t" | b"dword" => Scalar::Uint,
            b"RAY_FLAG" | b"COMMITTED_STATUS" | b"CANDIDATE_TYPE" if name == word => Scalar::Uint,
            b"int8_t4_packed" | b"uint8_t4_packed" => return synonym(Scalar::Uint),
            b"int64_t" => Scalar::Int64,
            b"uint64_t" => Scalar::Uint64,
            b"float16_t" => Scalar::Float16,
            b"int16_t" => Scalar::Int16,
            b"uint16_t" => Scalar::Uint16,
            b"half" if self.has_16_bits => Scalar::Float16,
            b"min16float" | b"min10float" if self.has_16_bits => return synonym(Scalar::Float16),
            b"min16int" | b"min12int" if self.has_16_bits => return synonym(Scalar::Int16),
            b"min16uint" if self.has_16_bits => return synonym(Scalar::Uint16),
            _ => return None,
        };
        let is_allowed = match scalar.width() {
            16 => self.has_16_bits,
            _ => self.has_64_bits || !scalar.is_sized(),
        };
        Some(match is_allowed {
            true => Builtin::shaped(scalar, shape),
            false => builtin(Model6Type::Unavailable(scalar)),
        })
    }
}

fn builtin(ty: Model6Type) -> Builtin {
    Builtin::Object(ObjectClass::Model6(ty))
}

fn writable_multisampled(word: &[u8]) -> Option<Builtin> {
    let dimension = match word {
        b"RWTexture2DMS" => Dimension::Texture2DMs,
        b"RWTexture2DMSArray" => Dimension::Texture2DMsArray,
        _ => return None,
    };
    Some(Builtin::Object(ObjectClass::RwTexture(dimension, Order::Unordered)))
}

fn object(word: &[u8]) -> Option<Model6Type> {
    Some(match word {
        b"RaytracingAccelerationStructure" => Model6Type::AccelerationStructure,
        b"RayQuery" => Model6Type::RayQuery,
        b"RayDesc" => Model6Type::RayDesc,
        b"BuiltInTriangleIntersectionAttributes" => Model6Type::TriangleAttributes,
        b"SubpassInput" => Model6Type::Subpass { is_multisampled: false },
        b"SubpassInputMS" => Model6Type::Subpass { is_multisampled: true },
        b"FeedbackTexture2D" => Model6Type::SamplerFeedback { is_array: false },
        b"FeedbackTexture2DArray" => Model6Type::SamplerFeedback { is_array: true },
        b"DispatchNodeInputRecord"
        | b"RWDispatchNodeInputRecord"
        | b"GroupNodeInputRecords"
        | b"RWGroupNodeInputRecords"
        | b"ThreadNodeInputRecord"
        | b"RWThreadNodeInputRecord"
        | b"EmptyNodeInput"
        | b"NodeOutput"
        | b"NodeOutputArray"
        | b"EmptyNodeOutput"
        | b"EmptyNodeOutputArray"
        | b"ThreadNodeOutputRecords"
        | b"GroupNodeOutputRecords" => Model6Type::WorkGraph,
        _ => Model6Type::Subobject(SubobjectKind::named(word)?),
    })
}
