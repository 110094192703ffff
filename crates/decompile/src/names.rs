//! Identifiers: which are valid, which are taken, and new ones.

use ferrofx_base::Name;
use ferrofx_ir::types::Scalar;
use rustc_hash::{FxHashMap, FxHashSet};

/// What FXC or DXC lets nothing be called.
const KEYWORDS: &str = "AppendStructuredBuffer BlendState Buffer ByteAddressBuffer CompileShader ComputeShader \
    ConstantBuffer ConsumeStructuredBuffer DepthStencilState DepthStencilView DomainShader GeometryShader HullShader \
    InputPatch LineStream NULL OutputPatch PixelShader PointStream RWBuffer RWByteAddressBuffer RWStructuredBuffer \
    RWTexture1D RWTexture1DArray RWTexture2D RWTexture2DArray RWTexture3D RasterizerState RayDesc RenderTargetView \
    SamplerComparisonState SamplerState StructuredBuffer Texture1D Texture1DArray Texture2D Texture2DArray \
    Texture2DMS Texture2DMSArray Texture3D TextureBuffer TextureCube TextureCubeArray TriangleStream VertexShader \
    asm asm_fragment auto break case catch cbuffer centroid char class column_major compile compile_fragment const \
    const_cast continue default delete discard do dword dynamic_cast else enum explicit export extern false for friend \
    fxgroup globallycoherent goto groupshared if in inline inout interface line lineadj linear long matrix mutable \
    namespace new nointerpolation noperspective operator out packoffset pass pixelfragment pixelshader point precise \
    private protected public register reinterpret_cast return row_major sampler sampler1D sampler2D sampler3D \
    samplerCUBE sampler_state shared short signed sizeof snorm stateblock stateblock_state static static_cast string \
    struct switch tbuffer technique technique10 technique11 template texture this throw triangle triangleadj true try \
    typedef typename uniform union unorm unsigned using vector vertexfragment vertexshader virtual void volatile while";

/// Functions that the code cannot do without, so that no global may hide one.
const NEEDED_FUNCTIONS: &str = "abs and asdouble asfloat asint asuint ceil clip cos countbits ddx ddy dot exp2 floor \
    frac log2 mad max min mul or rcp round rsqrt saturate select sin sqrt trunc";

/// Those that the code calls only if no global hides them, or seldom.
const OTHER_FUNCTIONS: &str = "acos asin atan atan2 clamp cosh cross exp fma fmod isinf isnan length lerp log \
    log10 normalize pow reflect sign sinh smoothstep tan tanh transpose";

/// Longer names from reflection are cut, as each use repeats them.
const LONGEST: usize = 256;

fn is_among(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

/// Such as `float`, `uint3` and `half4x4`.
fn is_numeric_type(name: &str) -> bool {
    let mut shapes = Scalar::ALL.iter().filter_map(|scalar| name.strip_prefix(scalar.name()));
    shapes.any(|shape| {
        matches!(shape.as_bytes(), [] | [b'1'..=b'4'] | [b'1'..=b'4', b'x', b'1'..=b'4'])
    })
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Names such as `__LINE__` are the preprocessor's.
fn is_reserved(name: &str) -> bool {
    let is_macro = name.starts_with("__") && !name.contains(|it: char| it.is_ascii_lowercase());
    is_macro || is_among(KEYWORDS, name) || is_numeric_type(name)
}

pub(crate) fn is_free_identifier(name: &str) -> bool {
    is_identifier(name) && !is_reserved(name) && !is_among(NEEDED_FUNCTIONS, name)
}

/// The nearest identifier: `lights[2].map` gives `lights_2_map`.
fn as_identifier(name: &str) -> String {
    let mut identifier = match is_identifier(name) {
        true => name.to_owned(),
        false => {
            let words = name.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
            Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")
        }
    };
    identifier.truncate(LONGEST);
    if !is_identifier(&identifier) || is_reserved(&identifier) {
        identifier = format!("_{}", identifier.trim_start_matches('_'));
    }
    identifier
}

/// The names that are taken in one scope.
#[derive(Clone, Default)]
pub(crate) struct Names {
    taken: FxHashSet<Name>,
    /// The last number that each stem was given.
    numbers: FxHashMap<Name, u32>,
}

impl Names {
    /// The scope of a file.
    pub fn global() -> Names {
        let taken = NEEDED_FUNCTIONS.split(' ').map(Name::new_static).collect();
        Names { taken, ..Names::default() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// `wanted` if it is a valid and free name, and otherwise one that is near it.
    pub fn claim(&mut self, wanted: &str) -> Name {
        let name = Name::from(as_identifier(wanted));
        if self.taken.insert(name.clone()) { name } else { self.numbered(&name) }
    }

    /// The same for a global that may be in a namespace, such as `lut::sampler0`.
    pub fn claim_qualified(&mut self, wanted: &str) -> Name {
        // A namespace is taken both as `name` and as `name::`, and only another namespace may share it.
        let namespaces = wanted.match_indices("::").map(|(at, _)| &wanted[..at]);
        let is_valid = wanted.len() <= LONGEST && wanted.split("::").all(is_free_identifier);
        if !is_valid
            || self.has(wanted)
            || namespaces.clone().any(|it| self.has(it) && !self.has(&format!("{it}::")))
        {
            return self.claim(wanted);
        }
        self.taken.extend(
            namespaces
                .flat_map(|it| [it.into(), format!("{it}::").into()])
                .chain([Name::from(wanted)]),
        );
        wanted.into()
    }

    /// The same for a local variable, which must hide no intrinsic that is called after it.
    pub fn claim_local(&mut self, wanted: &str) -> Name {
        match is_among(OTHER_FUNCTIONS, wanted)
            || ["dir", "len", "texel", "loaded"].contains(&wanted)
        {
            true => self.numbered(wanted),
            false => self.claim(wanted),
        }
    }

    /// The stem, which is an identifier, with the next number that is free.
    pub fn numbered(&mut self, stem: &str) -> Name {
        let needs_gap = stem.ends_with(|it: char| it.is_ascii_digit()) || is_numeric_type(stem);
        let gap = if needs_gap { "_" } else { "" };
        let number = self.numbers.entry(stem.into()).or_default();
        loop {
            *number += 1;
            let name = Name::from(format!("{stem}{gap}{number}"));
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// What to call a texel of a texture: `g_txDiffuse` and `_DiffuseMap` give `diffuse`.
pub(crate) fn texel_name(texture: &str) -> Name {
    const AFTER: [&str; 8] =
        ["Sampler", "_sampler", "Texture", "_texture", "Tex", "_tex", "Map", "_map"];
    let name = AFTER.iter().fold(texture, |name, it| name.strip_suffix(it).unwrap_or(name));
    local_name(name).unwrap_or("texel".into())
}

/// What to call a copy of a global or of a member: `g_Lights` gives `lights`. None for a name such as `cb2` or `at16`.
pub(crate) fn local_name(global: &str) -> Option<Name> {
    const BEFORE: [&str; 11] = ["_", "g_", "m_", "s_", "t_", "_", "tx", "tex_", "tex", "g", "t"];
    let starts_word = |prefix: &str, rest: &str| {
        prefix.ends_with('_') || rest.starts_with(|it: char| it.is_ascii_uppercase())
    };
    let name = BEFORE.iter().fold(global, |name, it| {
        name.strip_prefix(it).filter(|rest| starts_word(it, rest)).unwrap_or(name)
    });
    let capitals = name.bytes().take_while(u8::is_ascii_uppercase).count();
    let lowered = if capitals > 1 && capitals < name.len() { capitals - 1 } else { capitals };
    let name = name[..lowered].to_ascii_lowercase() + &name[lowered..];
    let name = name.trim_matches('_').to_owned();
    let says_something =
        name.bytes().filter(u8::is_ascii_alphabetic).count() > 2 && is_free_identifier(&name);
    (says_something && name != "main").then(|| name.into())
}

/// Such as `float3`.
pub(crate) fn type_name(scalar: Scalar, lanes: usize) -> String {
    if lanes == 1 { scalar.name().into() } else { format!("{}{lanes}", scalar.name()) }
}

/// Such as `.zy`; nothing for all the lanes of a value of `width`, in their order.
pub(crate) fn swizzle(lanes: impl Iterator<Item = usize> + Clone, width: usize) -> String {
    match lanes.clone().eq(0..width) {
        true => String::new(),
        false => ['.'].into_iter().chain(lanes.map(|lane| ['x', 'y', 'z', 'w'][lane])).collect(),
    }
}
