//! The words that the language gives a meaning before any declaration does.

use ferrofx_base::type_names::{Dimension, SamplerType, Scalar, ShaderType, StateType, Topology};
use ferrofx_base::{CompileFlags, Dialect, Features};

use super::meaning::{Builtin, Keyword, Meaning, Standing, split_shape};
use super::model6::Model6Words;
use crate::Language;
use crate::ast::{Modifiers, ObjectClass, Order, RecordKind, TechniqueKind};

/// The options that change which words are reserved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Lexicon {
    pub dialect: Dialect,
    is_strict: bool,
    has_buffer_templates: bool,
    has_direct3d_9_types: bool,
    takes_double_for_float: bool,
    is_june_2010: bool,
    model6: Option<Model6Words>,
}

impl Lexicon {
    pub fn new(Language { dialect, profile, flags, .. }: Language) -> Lexicon {
        Lexicon {
            dialect,
            is_strict: flags.contains(CompileFlags::ENABLE_STRICTNESS) && dialect.is_fxc(),
            model6: (profile.has(Features::DXIL) || !dialect.is_fxc())
                .then(|| Model6Words::new(profile, flags)),
            has_direct3d_9_types: !profile.has(Features::DXIL),
            takes_double_for_float: profile.takes_double_for_float(flags),
            is_june_2010: flags.contains(CompileFlags::JUNE_2010) && dialect.is_fxc(),
            has_buffer_templates: profile.has(Features::DESCRIPTOR_RANGES) || !dialect.is_fxc(),
        }
    }

    /// Called once for each distinct spelling in a file.
    pub(super) fn classify(self, word: &[u8]) -> Meaning {
        if let Some(meaning) = self.model6.and_then(|words| words.classify(word)) {
            return meaning;
        }
        if self.takes_double_for_float
            && let (b"double", shape) = split_shape(word)
        {
            return Meaning::Builtin(Builtin::shaped(Scalar::Float, shape), Standing::Global);
        }
        match self.dialect {
            Dialect::Fxc if self.is_june_2010 && came_after_june_2010(word) => Meaning::Unknown,
            Dialect::Fxc => self.classify_as_fxc(word),
            _ => newer_keyword(word).map_or_else(
                || as_in_dxc(word, self.classify_as_fxc(word), self.has_direct3d_9_types),
                Meaning::Keyword,
            ),
        }
    }

    #[inline(always)]
    fn classify_as_fxc(self, word: &[u8]) -> Meaning {
        let meaning = match word.first() {
            Some(b'a'..=b'z') => numeric(word).or_else(|| lower_case(word, self.is_strict)),
            Some(b'A'..=b'Z') => self.capitalised(word),
            Some(b'_' | b':') => None,
            _ => return Meaning::Unknown,
        };
        meaning.or_else(|| self.old_spelling(word)).unwrap_or_else(|| {
            if word.contains(&b':') { Meaning::Qualified } else { Meaning::Unknown }
        })
    }

    fn capitalised(self, word: &[u8]) -> Option<Meaning> {
        use ObjectClass::*;
        let class = match word {
            b"NULL" => return Some(Meaning::Keyword(Keyword::Null)),
            b"CompileShader" => return Some(Meaning::Keyword(Keyword::CompileShader)),
            b"SamplerState" => Sampler(SamplerType::State),
            b"SamplerComparisonState" => Sampler(SamplerType::Comparison),
            b"ByteAddressBuffer" => ByteAddressBuffer,
            b"StructuredBuffer" => StructuredBuffer,
            b"AppendStructuredBuffer" => AppendStructuredBuffer,
            b"ConsumeStructuredBuffer" => ConsumeStructuredBuffer,
            b"ConstantBuffer" if self.has_buffer_templates => ConstantBuffer,
            b"TextureBuffer" if self.has_buffer_templates => TextureBuffer,
            b"PointStream" => Stream(Topology::Points),
            b"LineStream" => Stream(Topology::LineStrip),
            b"TriangleStream" => Stream(Topology::TriangleStrip),
            b"InputPatch" => InputPatch,
            b"OutputPatch" => OutputPatch,
            b"BlendState" => State(StateType::Blend),
            b"DepthStencilState" => State(StateType::DepthStencil),
            b"RasterizerState" => State(StateType::Rasterizer),
            b"RenderTargetView" => RenderTargetView,
            b"DepthStencilView" => DepthStencilView,
            b"VertexShader" => Shader(ShaderType::Vertex),
            b"HullShader" => Shader(ShaderType::Hull),
            b"DomainShader" => Shader(ShaderType::Domain),
            b"GeometryShader" => Shader(ShaderType::Geometry),
            b"PixelShader" => Shader(ShaderType::Pixel),
            b"ComputeShader" => Shader(ShaderType::Compute),
            b"String" => String,
            [b'R', b'W', shape @ ..] => view(shape, Order::Unordered)?,
            [b'R', ..] => view(word.strip_prefix(b"RasterizerOrdered")?, Order::Rasterizer)?,
            _ => Texture(dimension(word)?),
        };
        Some(object(class))
    }

    /// Direct3D 9's spellings, of which many took any letter case.
    fn old_spelling(self, word: &[u8]) -> Option<Meaning> {
        if word.len() < 3
            || !matches!(word[0] | 0x20, b'a' | b'd' | b'f' | b'm' | b'p' | b's' | b't' | b'v')
        {
            return None;
        }
        let mut lower = [0; "vertexshader".len()];
        let lower = lower.get_mut(..word.len())?;
        lower.iter_mut().zip(word).for_each(|(to, from)| *to = from.to_ascii_lowercase());
        let fallback = |ty| Meaning::Builtin(ty, Standing::Fallback);
        let meaning = match &*lower {
            b"float" => return Some(fallback(Builtin::Scalar(Scalar::Float))),
            b"dword" if word == lower => {
                return Some(Meaning::Builtin(Builtin::Scalar(Scalar::Uint), Standing::Global));
            }
            b"dword" => return Some(fallback(Builtin::Scalar(Scalar::Uint))),
            b"vector" => return Some(fallback(Builtin::Vector(Scalar::Float, 4))),
            b"matrix" => return Some(fallback(Builtin::Matrix(Scalar::Float, 4, 4))),
            b"string" => fallback(Builtin::Object(ObjectClass::String)),
            b"texture" => fallback(Builtin::Object(ObjectClass::UntypedTexture)),
            b"pixelshader" => fallback(Builtin::Object(ObjectClass::Shader(ShaderType::Pixel))),
            b"vertexshader" => fallback(Builtin::Object(ObjectClass::Shader(ShaderType::Vertex))),
            b"asm" => Meaning::Keyword(Keyword::Asm),
            b"decl" => Meaning::Keyword(Keyword::Decl),
            b"pass" => Meaning::Keyword(Keyword::Pass),
            b"technique" => Meaning::Keyword(Keyword::Technique(TechniqueKind::D3d9)),
            _ => object(ObjectClass::Texture(legacy_dimension(word.strip_prefix(b"texture")?)?)),
        };
        let is_keyword = !meaning.can_be_name() || word == lower;
        match meaning {
            _ if self.is_strict && is_keyword => Some(Meaning::Keyword(Keyword::Deprecated)),
            _ if self.is_strict => None,
            Meaning::Builtin(ty, _) if is_keyword => Some(Meaning::Builtin(ty, Standing::Keyword)),
            _ => Some(meaning),
        }
    }
}

fn came_after_june_2010(word: &[u8]) -> bool {
    word == b"export"
        || word.starts_with(b"RasterizerOrdered") && !word.contains(&b':')
        || Scalar::named(split_shape(word).0).is_some_and(Scalar::is_minimum_precision)
}

pub(super) fn newer_keyword(word: &[u8]) -> Option<Keyword> {
    Some(match word {
        b"__decltype" => Keyword::Decltype,
        b"enum" => Keyword::Enum,
        b"operator" => Keyword::Operator,
        b"sizeof" => Keyword::SizeOf,
        b"_Static_assert" => Keyword::StaticAssert,
        b"template" => Keyword::Template,
        b"typename" => Keyword::Typename,
        b"using" => Keyword::Using,
        _ => return None,
    })
}

/// What a word with this meaning to FXC means to DXC, which reserves few of the words of effects.
fn as_in_dxc(word: &[u8], meaning: Meaning, has_direct3d_9_types: bool) -> Meaning {
    use Keyword::*;
    use ObjectClass::{
        DepthStencilView, RenderTargetView, Sampler, Shader, State, Texture, UntypedTexture,
    };
    match meaning {
        Meaning::Keyword(
            AsmFragment | Compile | CompileFragment | CompileShader | Decl | FxGroup | Null | Pass
            | StateBlockState,
        ) => Meaning::Unknown,
        Meaning::Builtin(_, Standing::Fallback) if word != b"Texture" => Meaning::Unknown,
        Meaning::Keyword(Asm | Technique(_))
            if word[0].is_ascii_uppercase() && word != b"Technique" =>
        {
            Meaning::Unknown
        }
        Meaning::SoftModifier(Modifiers::SINGLE) => Meaning::Unknown,
        Meaning::Builtin(ty @ Builtin::Object(Texture(_) | Sampler(SamplerType::Legacy(_))), _)
            if word[0].is_ascii_lowercase() =>
        {
            if has_direct3d_9_types {
                Meaning::Builtin(ty, Standing::Fallback)
            } else {
                Meaning::Unknown
            }
        }
        Meaning::Builtin(ty @ Builtin::Object(ObjectClass::String), _) => {
            if word == b"string" {
                Meaning::Builtin(ty, Standing::Global)
            } else {
                Meaning::Unknown
            }
        }
        Meaning::Builtin(ty, _) if matches!(word, b"bool" | b"int" | b"float" | b"double") => {
            Meaning::Builtin(ty, Standing::Keyword)
        }
        Meaning::Builtin(
            ty @ Builtin::Object(
                UntypedTexture | State(_) | Shader(_) | RenderTargetView | DepthStencilView,
            ),
            _,
        ) => Meaning::Builtin(ty, Standing::Fallback),
        // These are no keywords, so an inner scope may take their names.
        Meaning::Builtin(ty, Standing::Keyword) if ty != Builtin::Void => {
            Meaning::Builtin(ty, Standing::Global)
        }
        Meaning::Unknown if let Some(shape) = word.strip_prefix(b"dword") => {
            numeric(&[b"uint", shape].concat()).unwrap_or(meaning)
        }
        _ => meaning,
    }
}

fn object(class: ObjectClass) -> Meaning {
    Meaning::Builtin(Builtin::Object(class), Standing::Keyword)
}

/// `float`, `float3`, `float3x4` and their like.
fn numeric(word: &[u8]) -> Option<Meaning> {
    let (name, shape) = split_shape(word);
    Some(Meaning::Builtin(Builtin::shaped(Scalar::named(name)?, shape), Standing::Global))
}

fn lower_case(word: &[u8], is_strict: bool) -> Option<Meaning> {
    use Keyword::*;
    let keyword = match word {
        b"asm" => Asm,
        b"asm_fragment" => AsmFragment,
        b"break" => Break,
        b"case" => Case,
        b"cbuffer" => CBuffer,
        b"class" => Record(RecordKind::Class),
        b"compile" => Compile,
        b"compile_fragment" => CompileFragment,
        b"continue" => Continue,
        b"default" => Default,
        b"discard" => Discard,
        b"do" => Do,
        b"else" => Else,
        b"false" => False,
        b"for" => For,
        b"fxgroup" => FxGroup,
        b"if" => If,
        b"interface" => Record(RecordKind::Interface),
        b"namespace" => Namespace,
        b"packoffset" => PackOffset,
        b"pass" => Pass,
        b"register" => Register,
        b"return" => Return,
        b"sampler_state" if is_strict => Deprecated,
        b"sampler_state" => SamplerState,
        b"stateblock_state" => StateBlockState,
        b"struct" => Record(RecordKind::Struct),
        b"switch" => Switch,
        b"tbuffer" => TBuffer,
        b"technique" => Technique(TechniqueKind::D3d9),
        b"technique10" => Technique(TechniqueKind::D3d10),
        b"technique11" => Technique(TechniqueKind::D3d11),
        b"true" => True,
        b"typedef" => Typedef,
        b"unsigned" => Unsigned,
        b"while" => While,
        b"auto" | b"catch" | b"const_cast" | b"delete" | b"dynamic_cast" | b"enum"
        | b"explicit" | b"friend" | b"goto" | b"mutable" | b"new" | b"operator" | b"private"
        | b"protected" | b"public" | b"reinterpret_cast" | b"signed" | b"sizeof"
        | b"static_cast" | b"template" | b"throw" | b"try" | b"typename" | b"union" | b"using"
        | b"virtual" => Reserved,
        _ => return modifier(word).or_else(|| lower_case_type(word)),
    };
    Some(Meaning::Keyword(keyword))
}

fn modifier(word: &[u8]) -> Option<Meaning> {
    Some(Meaning::Modifier(match word {
        b"const" => Modifiers::CONST,
        b"static" => Modifiers::STATIC,
        b"extern" => Modifiers::EXTERN,
        b"uniform" => Modifiers::UNIFORM,
        b"volatile" => Modifiers::VOLATILE,
        b"shared" => Modifiers::SHARED,
        b"groupshared" => Modifiers::GROUPSHARED,
        b"inline" => Modifiers::INLINE,
        b"export" => Modifiers::EXPORT,
        b"row_major" => Modifiers::ROW_MAJOR,
        b"column_major" => Modifiers::COLUMN_MAJOR,
        b"unorm" => Modifiers::UNORM,
        b"snorm" => Modifiers::SNORM,
        b"in" => Modifiers::IN,
        b"out" => Modifiers::OUT,
        b"inout" => Modifiers::IN | Modifiers::OUT,
        b"linear" => Modifiers::LINEAR,
        b"centroid" => Modifiers::CENTROID,
        b"nointerpolation" => Modifiers::NO_INTERPOLATION,
        b"noperspective" => Modifiers::NO_PERSPECTIVE,
        b"point" => Modifiers::POINT,
        b"line" => Modifiers::LINE,
        b"triangle" => Modifiers::TRIANGLE,
        b"lineadj" => Modifiers::LINE_ADJ,
        b"triangleadj" => Modifiers::TRIANGLE_ADJ,
        b"precise" => return Some(Meaning::SoftModifier(Modifiers::PRECISE)),
        b"center" => return Some(Meaning::SoftModifier(Modifiers::LINEAR)),
        b"sample" => return Some(Meaning::SoftModifier(Modifiers::SAMPLE)),
        b"single" => return Some(Meaning::SoftModifier(Modifiers::SINGLE)),
        b"globallycoherent" => return Some(Meaning::SoftModifier(Modifiers::GLOBALLY_COHERENT)),
        _ => return None,
    }))
}

fn lower_case_type(word: &[u8]) -> Option<Meaning> {
    let ty = match word {
        b"void" => Builtin::Void,
        b"vector" => Builtin::VectorTemplate,
        b"matrix" => Builtin::MatrixTemplate,
        b"string" => Builtin::Object(ObjectClass::String),
        b"pixelfragment" => Builtin::Object(ObjectClass::Shader(ShaderType::PixelFragment)),
        b"vertexfragment" => Builtin::Object(ObjectClass::Shader(ShaderType::VertexFragment)),
        b"stateblock" => Builtin::Object(ObjectClass::State(StateType::Block)),
        b"sampler" => Builtin::Object(ObjectClass::Sampler(SamplerType::State)),
        _ => {
            let dimension = legacy_dimension(word.strip_prefix(b"sampler")?)?;
            Builtin::Object(ObjectClass::Sampler(SamplerType::Legacy(dimension)))
        }
    };
    Some(Meaning::Builtin(ty, Standing::Keyword))
}

fn legacy_dimension(suffix: &[u8]) -> Option<Dimension> {
    Some(match suffix {
        b"1D" => Dimension::Texture1D,
        b"2D" => Dimension::Texture2D,
        b"3D" => Dimension::Texture3D,
        b"CUBE" => Dimension::Cube,
        _ => return None,
    })
}

fn dimension(word: &[u8]) -> Option<Dimension> {
    if word == b"Buffer" {
        return Some(Dimension::Buffer);
    }
    Some(match word.strip_prefix(b"Texture")? {
        b"1D" => Dimension::Texture1D,
        b"1DArray" => Dimension::Texture1DArray,
        b"2D" => Dimension::Texture2D,
        b"2DArray" => Dimension::Texture2DArray,
        b"2DMS" => Dimension::Texture2DMs,
        b"2DMSArray" => Dimension::Texture2DMsArray,
        b"3D" => Dimension::Texture3D,
        b"Cube" => Dimension::Cube,
        b"CubeArray" => Dimension::CubeArray,
        _ => return None,
    })
}

/// What follows `RW` or `RasterizerOrdered`.
fn view(shape: &[u8], order: Order) -> Option<ObjectClass> {
    Some(match shape {
        b"ByteAddressBuffer" => ObjectClass::RwByteAddressBuffer(order),
        b"StructuredBuffer" => ObjectClass::RwStructuredBuffer(order),
        _ => match dimension(shape)? {
            Dimension::Cube | Dimension::CubeArray => return None,
            dimension if dimension.is_multisampled() => return None,
            dimension => ObjectClass::RwTexture(dimension, order),
        },
    })
}
