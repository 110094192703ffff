//! The names of types and modifiers that came with shader model 6.
//!
//! None is reserved: a source that declares `uint64_t` or `RayDesc` for itself keeps its own.

use ferrofx_base::type_names::{Dimension, Scalar};
use ferrofx_base::{CompileFlags, Features, Profile};

use super::operator::Precedence;
use super::parser::{Parsed, Parser};
use super::words::{Builtin, Meaning, Standing, split_shape};
use crate::ast::{BinaryOp, ExprKind, Model6Type, Modifiers, ObjectClass, Order, TypeSpecKind};
use crate::preprocess::Kind;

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
        let scalar = match name {
            b"float32_t" => Scalar::Float,
            b"float64_t" => Scalar::Double,
            b"int32_t" => Scalar::Int,
            b"uint32_t" | b"int8_t4_packed" | b"uint8_t4_packed" | b"dword" => Scalar::Uint,
            b"int64_t" => Scalar::Int64,
            b"uint64_t" => Scalar::Uint64,
            b"float16_t" => Scalar::Float16,
            b"int16_t" => Scalar::Int16,
            b"uint16_t" => Scalar::Uint16,
            b"half" | b"min16float" | b"min10float" if self.has_16_bits => Scalar::Float16,
            b"min16int" | b"min12int" if self.has_16_bits => Scalar::Int16,
            b"min16uint" if self.has_16_bits => Scalar::Uint16,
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
        b"StateObjectConfig"
        | b"GlobalRootSignature"
        | b"LocalRootSignature"
        | b"SubobjectToExportsAssociation"
        | b"RaytracingShaderConfig"
        | b"RaytracingPipelineConfig"
        | b"RaytracingPipelineConfig1"
        | b"TriangleHitGroup"
        | b"ProceduralPrimitiveHitGroup" => Model6Type::Subobject,
        _ => return None,
    })
}

impl Parser<'_> {
    /// The type of the namespace `vk` whose name starts `at` tokens ahead, unless the source has declared that name.
    pub(super) fn vulkan_type(&mut self, at: usize) -> Option<Model6Type> {
        let scope = self.look(at);
        if scope.kind != Kind::Word
            || self.spelling(scope.symbol) != b"vk"
            || self.look(at + 1).kind != Kind::ColonColon
        {
            return None;
        }
        let name = Some(self.look(at + 2)).filter(|it| it.kind == Kind::Word)?.symbol;
        let ty = match self.spelling(name) {
            b"BufferPointer" => Model6Type::BufferPointer,
            b"SpirvType" | b"SpirvOpaqueType" | b"ext_type" | b"ext_result_id" => {
                Model6Type::InlineSpirv
            }
            other if other.starts_with(b"SampledTexture") => Model6Type::SampledTexture,
            _ => return None,
        };
        (!self.scopes.meaning_anywhere(name).is_user_type()).then_some(ty)
    }

    /// Skips `read(...)` or `write(...)` after a payload's member. They let a driver leave it out of some stages.
    pub(super) fn payload_access(&mut self) -> Parsed<bool> {
        if self.peek(1).kind != Kind::OpenParen
            || !matches!(self.spelling(self.token.symbol), b"read" | b"write")
        {
            return Ok(false);
        }
        self.advance();
        self.advance();
        while !self.eat(Kind::CloseParen) {
            self.name()?;
            self.eat(Kind::Comma);
        }
        Ok(true)
    }

    /// The template arguments after the name, unless they are an element type.
    pub(super) fn model6_type(&mut self, ty: Model6Type) -> Parsed<TypeSpecKind> {
        let (class, mut count) = (ObjectClass::Model6(ty), None);
        if matches!(ty, Model6Type::RayQuery | Model6Type::SamplerFeedback { .. }) {
            self.expect(Kind::Less)?;
            let start = self.token.span;
            let mut flags = self.expression(Precedence::Sum)?;
            while self.eat(Kind::Pipe) {
                let more = self.expression(Precedence::Sum)?;
                flags = self.node(ExprKind::Binary(BinaryOp::BitOr, flags, more), start);
            }
            self.expect(Kind::Greater)?;
            count = Some(flags);
        } else if self.eat(Kind::Less) {
            // The checker refuses the type, whatever they are.
            while !self.eat(Kind::Greater) && !self.at(Kind::Semicolon) && !self.at(Kind::End) {
                self.advance();
            }
        }
        Ok(TypeSpecKind::Object { class, element: None, count })
    }
}
