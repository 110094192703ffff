//! The words of the language itself. The parser says which of them a source's dialect and profile have.

use ferrofx_ir::types::Type;
use ferrofx_syntax::Language;
use ferrofx_syntax::outline::WordClass;

use crate::index::{Index, types};

const KEYWORDS: &str = "break case cbuffer class compile continue default discard do else enum false for if interface \
    namespace operator packoffset pass register return sampler_state sizeof struct switch tbuffer technique technique10 \
    technique11 template true typedef typename unsigned using volatile while";

pub const DIRECTIVES: [&str; 12] = [
    "define", "elif", "else", "endif", "error", "if", "ifdef", "ifndef", "include", "line",
    "pragma", "undef",
];

const TEXTURE_SHAPES: [&str; 9] =
    ["1D", "1DArray", "2D", "2DArray", "2DMS", "2DMSArray", "3D", "Cube", "CubeArray"];

/// The ways to reach a resource: a prefix, and what it means.
const ACCESSES: [(&str, &str); 3] = [
    ("", "read-only"),
    ("RW", "read-write"),
    ("RasterizerOrdered", "read-write, in the order of the primitives"),
];

/// These take each of [`ACCESSES`].
const BUFFERS: [(&str, &str); 3] = [
    ("Buffer", "A buffer of elements in a texel format"),
    ("ByteAddressBuffer", "A buffer of 32-bit words at byte offsets"),
    ("StructuredBuffer", "A buffer of tightly packed structs"),
];

const OTHER_TYPES: &[(&str, &str)] = &[
    ("void", "No value."),
    ("vector", "`vector<T, n>` has `n` components of type `T`. Alone it is `float4`."),
    ("matrix", "`matrix<T, rows, columns>`. Alone it is `float4x4`."),
    ("SamplerState", "How a texture is filtered and addressed."),
    (
        "SamplerComparisonState",
        "A sampler that compares each texel with a reference, and filters the results.",
    ),
    ("AppendStructuredBuffer", "A structured buffer that threads add elements to."),
    ("ConsumeStructuredBuffer", "A structured buffer that threads take elements from."),
    ("ConstantBuffer", "A constant buffer whose contents are one struct."),
    ("TextureBuffer", "As `ConstantBuffer`, but bound as a texture."),
    ("PointStream", "The points that a geometry shader writes."),
    ("LineStream", "The line strips that a geometry shader writes."),
    ("TriangleStream", "The triangle strips that a geometry shader writes."),
    ("InputPatch", "The control points that a hull shader is given."),
    ("OutputPatch", "The control points that a hull shader has made."),
    ("RaytracingAccelerationStructure", "The geometry that rays are traced against."),
    ("RayQuery", "The state of one ray that the shader itself traces."),
    ("RayDesc", "A ray's origin, direction and range."),
    (
        "BuiltInTriangleIntersectionAttributes",
        "The barycentric coordinates of a hit on a triangle.",
    ),
    ("FeedbackTexture2D", "A map of the parts of a texture that were sampled."),
    ("FeedbackTexture2DArray", "A map of the parts of a texture array that were sampled."),
    ("SubpassInput", "An attachment that Vulkan lets a pixel read at its own place."),
    ("texture", "A Direct3D 9 texture, which a sampler's state names."),
    ("sampler", "A sampler. In Direct3D 9 it includes its texture."),
    ("sampler1D", "A Direct3D 9 sampler, with its 1D texture."),
    ("sampler2D", "A Direct3D 9 sampler, with its 2D texture."),
    ("sampler3D", "A Direct3D 9 sampler, with its volume texture."),
    ("samplerCUBE", "A Direct3D 9 sampler, with its cube map."),
    ("string", "Text, for an annotation."),
    ("BlendState", "An effect's blend state."),
    ("DepthStencilState", "An effect's depth and stencil state."),
    ("RasterizerState", "An effect's rasterizer state."),
];

fn resource_types() -> impl Iterator<Item = (String, String)> {
    ACCESSES.into_iter().flat_map(|(prefix, access)| {
        let textures = TEXTURE_SHAPES.map(|shape| (format!("Texture{shape}"), "A texture"));
        let all = textures.into_iter().chain(BUFFERS.map(|it| (it.0.to_owned(), it.1)));
        all.map(move |(name, about)| (format!("{prefix}{name}"), format!("{about}: {access}.")))
    })
}

pub fn describe_type(word: &str) -> Option<String> {
    Some(match types::numeric_named(word).and_then(|it| it.numeric()) {
        Some(Type::Vector(scalar, lanes)) => format!("A vector of {lanes} `{}`.", scalar.name()),
        Some(Type::Matrix { scalar, rows, columns, .. }) => {
            format!("A matrix of `{}`, with {rows} rows and {columns} columns.", scalar.name())
        }
        Some(_) => "A scalar.".into(),
        None => {
            let other = OTHER_TYPES.iter().find(|it| it.0 == word).map(|it| it.1.to_owned());
            other.or_else(|| resource_types().find(|it| it.0 == word).map(|it| it.1))?
        }
    })
}

/// The keywords and the types of either language.
pub fn words(languages: [Language; 2]) -> impl Iterator<Item = (String, WordClass)> {
    let numbers = types::scalars().flat_map(|(name, _)| {
        // Matrices of the other types are rare, and would bury the rest.
        let has_matrices = matches!(name, "float" | "half" | "int" | "uint");
        let matrices = (2..=4)
            .filter(move |_| has_matrices)
            .flat_map(move |rows| (2..=4).map(move |columns| format!("{name}{rows}x{columns}")));
        [name.to_owned()]
            .into_iter()
            .chain((2..=4).map(move |lanes| format!("{name}{lanes}")))
            .chain(matrices)
    });
    let listed = KEYWORDS
        .split_whitespace()
        .chain(Index::modifier_words())
        .chain(OTHER_TYPES.iter().map(|it| it.0));
    let all = listed.map(String::from).chain(numbers).chain(resource_types().map(|it| it.0));
    all.filter_map(move |word| {
        let classes = languages.map(|it| ferrofx_syntax::classify_word(it, &word));
        Some((word, classes.into_iter().find(|&it| it != WordClass::Free)?))
    })
}
