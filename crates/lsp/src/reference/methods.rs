//! The methods of built-in objects, with the types that they have on one object.

use ferrofx_base::{Dialect, Version};
use ferrofx_ir::types::{Scalar, TextureType, Type, TypeId, TypeTable};
use ferrofx_sema::hir::{METHODS, MODEL_6_METHODS, Method, MethodRow, Objects, Receiver, Role};

use super::{Entry, Row, Signature, entries, model6};

/// Each label is only a name.
const OF_RESOURCES: &[Row] = rows! {
    4 0 "Sample" => "Samples the texture, at the mip level that the screen's gradients choose.";
    4 0 "SampleBias" => "Samples the texture, and adds `bias` to the mip level.";
    4 0 "SampleLevel" => "Samples the texture at a given mip level, so it needs no gradients.";
    4 0 "SampleGrad" => "Samples the texture, at the mip level for these gradients.";
    4 0 "SampleCmp" => "Compares texels with `reference`, and filters the results to a number from 0 to 1.";
    4 0 "SampleCmpLevelZero" => "Compares texels of mip level 0 with `reference`, and filters the results.";
    6 7 "SampleCmpLevel" => "Compares texels of a given mip level with `reference`, and filters the results.";
    6 8 "SampleCmpBias"
        => "Compares texels with `reference` and filters the results, with `bias` added to the mip level.";
    6 8 "SampleCmpGrad"
        => "Compares texels with `reference` and filters the results, at the mip level for these gradients.";
    4 1 "Gather"
        => "The red of the four texels that bilinear filtering would blend: lower left, lower right, upper right and \
            upper left.";
    4 1 "GatherRed" => "The red of the four texels that bilinear filtering would blend.";
    5 0 "GatherGreen" => "The green of the four texels that bilinear filtering would blend.";
    5 0 "GatherBlue" => "The blue of the four texels that bilinear filtering would blend.";
    5 0 "GatherAlpha" => "The alpha of the four texels that bilinear filtering would blend.";
    5 0 "GatherCmp" => "Compares the four texels of `Gather` with `reference`, and gives 0 or 1 for each.";
    5 0 "GatherCmpRed" => "Compares the four values of `GatherRed` with `reference`, and gives 0 or 1 for each.";
    5 0 "GatherCmpGreen" => "Compares the four values of `GatherGreen` with `reference`, and gives 0 or 1 for each.";
    5 0 "GatherCmpBlue" => "Compares the four values of `GatherBlue` with `reference`, and gives 0 or 1 for each.";
    5 0 "GatherCmpAlpha" => "Compares the four values of `GatherAlpha` with `reference`, and gives 0 or 1 for each.";
    6 7 "GatherRaw" => "The unconverted bits of the four texels that bilinear filtering would blend.";
    4 1 "CalculateLevelOfDetail"
        => "The mip level that `Sample` would use. A comparison sampler needs shader model 6.8.";
    4 1 "CalculateLevelOfDetailUnclamped"
        => "The mip level that `Sample` would use if nothing limited it. A comparison sampler needs shader model 6.8.";
    4 1 "GetSamplePosition" => "A sample's offset from the centre of its texel.";
    4 0 "GetDimensions" => "Gives the size of the resource, or of one of its mip levels.";
    4 0 "Load"
        => "Reads one element without filtering. In a texture with mip levels, the last component of `location` is \
            the level.";
    4 0 "Load2" => "Reads two words at a multiple of 4 bytes.";
    4 0 "Load3" => "Reads three words at a multiple of 4 bytes.";
    4 0 "Load4" => "Reads four words at a multiple of 4 bytes.";
    4 0 "Store" => "Writes a word at a multiple of 4 bytes. Outside FXC's dialect, it writes a value of any type.";
    4 0 "Store2" => "Writes two words at a multiple of 4 bytes.";
    4 0 "Store3" => "Writes three words at a multiple of 4 bytes.";
    4 0 "Store4" => "Writes four words at a multiple of 4 bytes.";
    5 0 "Append" => "Adds an element at the end of the buffer.";
    5 0 "Consume" => "Takes the last element out of the buffer.";
    4 0 "RestartStrip" => "Ends the strip, so that the next vertex starts another.";
    5 0 "IncrementCounter" => "Atomically adds 1 to the buffer's counter, and returns the value from before.";
    5 0 "DecrementCounter" => "Atomically takes 1 from the buffer's counter, and returns the new value.";
    6 5 "WriteSamplerFeedback" => "Records what `texture.Sample` would read.";
    6 5 "WriteSamplerFeedbackBias" => "Records what `texture.SampleBias` would read.";
    6 5 "WriteSamplerFeedbackGrad" => "Records what `texture.SampleGrad` would read.";
    6 5 "WriteSamplerFeedbackLevel" => "Records what `texture.SampleLevel` would read.";

    5 0 "InterlockedAdd" => "Atomically adds `value` to a word.";
    5 0 "InterlockedAnd" => "Atomically clears the bits of a word that are clear in `value`.";
    5 0 "InterlockedOr" => "Atomically sets the bits of a word that are set in `value`.";
    5 0 "InterlockedXor" => "Atomically flips the bits of a word that are set in `value`.";
    5 0 "InterlockedMin" => "Atomically stores the lesser of a word and `value`, which may be signed.";
    5 0 "InterlockedMax" => "Atomically stores the greater of a word and `value`, which may be signed.";
    5 0 "InterlockedExchange" => "Atomically stores a word, and gives what was there before.";
    5 0 "InterlockedCompareStore" => "Atomically stores `value` if the word equals `comparand`.";
    5 0 "InterlockedCompareExchange"
        => "Atomically stores `value` if the word equals `comparand`, and gives the old one.";

    6 6 "InterlockedAdd64" => "Atomically adds `value` to a 64-bit integer.";
    6 6 "InterlockedAnd64" => "Atomically clears the bits of a 64-bit integer that are clear in `value`.";
    6 6 "InterlockedOr64" => "Atomically sets the bits of a 64-bit integer that are set in `value`.";
    6 6 "InterlockedXor64" => "Atomically flips the bits of a 64-bit integer that are set in `value`.";
    6 6 "InterlockedMin64" => "Atomically stores the lesser of a 64-bit integer and `value`, which may be signed.";
    6 6 "InterlockedMax64" => "Atomically stores the greater of a 64-bit integer and `value`, which may be signed.";
    6 6 "InterlockedExchange64" => "Atomically stores a 64-bit integer, and gives what was there before.";
    6 6 "InterlockedCompareStore64" => "Atomically stores `value` if the 64-bit integer equals `comparand`.";
    6 6 "InterlockedCompareExchange64"
        => "Atomically stores `value` if the 64-bit integer equals `comparand`, and gives the old one.";
    6 0 "InterlockedExchangeFloat" => "Atomically stores a float, and gives what was there before.";
    6 0 "InterlockedCompareStoreFloatBitwise" => "Atomically stores `value` if the float has the bits of `comparand`.";
    6 0 "InterlockedCompareExchangeFloatBitwise"
        => "Atomically stores `value` if the float has the bits of `comparand`, and gives the old one.";
};

/// These have the name of another method, but not its description.
const RAW_LOAD: &str =
    "Reads a word at a multiple of 4 bytes. Outside FXC's dialect, `Load<T>` reads any type.";
const STREAM_APPEND: &str = "Adds a vertex to the strip that the geometry shader is putting out.";

/// Empty for a type that has none built in. `spell` names a type.
pub fn methods(types: &TypeTable, object: TypeId, spell: &dyn Fn(TypeId) -> String) -> Vec<Entry> {
    let only = |name, label, about| {
        let signatures = vec![Signature::new(label)];
        vec![Entry { name, about, signatures, since: Version(6, 0), dialect: Dialect::Fxc }]
    };
    if let Some(pointee) = types.pointee(object) {
        let label = format!("{} Get()", spell(pointee));
        return only("Get", label, "What the pointer points to, for reading or writing.");
    }
    match types.get(object) {
        Type::RayQuery { .. } => entries(&[model6::RAY_QUERY], &[]),
        Type::Texture(TextureType::Subpass { texel, is_multisampled }) => {
            let sample = if is_multisampled { "int sampleIndex" } else { "" };
            let label = format!("{} SubpassLoad({sample})", spell(texel.ty));
            only("SubpassLoad", label, "Reads the input attachment at this pixel.")
        }
        ty => Receiver::of(ty).map_or_else(Vec::new, |receiver| {
            OF_RESOURCES.iter().filter_map(|row| resource_method(row, receiver, spell)).collect()
        }),
    }
}

fn resource_method(
    row: &Row,
    receiver: Receiver,
    spell: &dyn Fn(TypeId) -> String,
) -> Option<Entry> {
    let name = row.labels[0];
    let is_named = |form: &MethodRow| match form.name.strip_suffix('*') {
        Some(family) => {
            matches!(name.strip_prefix(family), Some("Red" | "Green" | "Blue" | "Alpha"))
        }
        None => form.name == name,
    };
    let all = METHODS.iter().chain(MODEL_6_METHODS);
    let forms: Vec<_> =
        all.filter(|it| it.objects.contains(receiver.kind) && is_named(it)).collect();
    let is_unsigned = receiver.element.numeric_scalar().is_some_and(Scalar::is_unsigned_integer);
    let (about, since) = match forms.first()?.method {
        Method::GatherRaw if !is_unsigned => return None,
        Method::LoadRaw(1) => (RAW_LOAD, row.since),
        Method::Emit => (STREAM_APPEND, Version(4, 0)),
        _ => (row.about, row.since),
    };
    let signatures = forms.iter().map(|form| signature(name, form, receiver, spell)).collect();
    Some(Entry { name, about, signatures, since, dialect: Dialect::Fxc })
}

fn signature(
    name: &str,
    form: &MethodRow,
    mut receiver: Receiver,
    spell: &dyn Fn(TypeId) -> String,
) -> Signature {
    receiver.element = form.wide_scalar().map_or(receiver.element, TypeId::scalar);
    let parameter = |(at, &role): (usize, &Role)| {
        let ty = match role {
            Role::Sampler => "SamplerState".into(),
            Role::ComparisonSampler => "SamplerComparisonState".into(),
            Role::Texture => receiver.dimension.hlsl_name().into(),
            Role::Original => format!("out {}", spell(receiver.element)),
            _ if role.is_output() => "out uint".into(),
            _ => spell(receiver.input_type(role, form.method)),
        };
        let text = format!("{ty} {}", parameter_name(role, receiver.kind));
        if at < form.required { text } else { format!("[{text}]") }
    };
    let parameters: Vec<_> = form.roles.iter().enumerate().map(parameter).collect();
    let result = spell(receiver.result_type(form));
    Signature::new(format!("{result} {name}({})", parameters.join(", ")))
}

fn parameter_name(role: Role, object: Objects) -> &'static str {
    const RAW: Objects = Objects::RAW.union(Objects::RW_RAW);
    const TEXTURES: Objects = Objects::from_bits_retain(Objects::RAW.bits() - 1)
        .difference(Objects::BUFFER.union(Objects::RW_BUFFER));
    match role {
        Role::Sampler | Role::ComparisonSampler => "s",
        Role::Texture => "texture",
        Role::Coordinates | Role::Axes if Objects::CUBES.contains(object) => "direction",
        Role::Address if RAW.contains(object) => "byteOffset",
        Role::Address if !TEXTURES.contains(object) => "index",
        Role::Coordinates | Role::Axes | Role::Address | Role::AddressAndLevel => "location",
        Role::Bias => "bias",
        Role::Level => "mipLevel",
        Role::Reference => "reference",
        Role::Ddx => "ddx",
        Role::Ddy => "ddy",
        Role::Offset => "offset",
        Role::Offset2 => "offset2",
        Role::Offset3 => "offset3",
        Role::Offset4 => "offset4",
        Role::Clamp => "minLevel",
        Role::SampleIndex => "sampleIndex",
        Role::Comparand => "comparand",
        Role::Value => "value",
        Role::Status => "status",
        Role::Original => "original",
        Role::Width if RAW.contains(object) => "bytes",
        Role::Width if !TEXTURES.contains(object) => "elements",
        Role::Width => "width",
        Role::Height => "height",
        Role::Depth if (Objects::T3D | Objects::RW_3D).contains(object) => "depth",
        Role::Depth => "arraySize",
        Role::Levels => "mipLevels",
        Role::Samples => "samples",
        Role::Stride => "stride",
    }
}
