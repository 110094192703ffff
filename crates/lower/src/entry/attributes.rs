//! The attributes of an entry point, as the settings of its stage.

use ferrofx_base::{Code, Diagnostic, Features, Profile, Span, Stage, Symbol};
use ferrofx_ir::{DerivativeGroup, Domain, Interface, Partitioning, Primitive, TessellatorOutput};

use crate::Result;
use ferrofx_sema::hir::{AttributeKind, ExprId, Function, Unit};

const DOMAINS: &[(&str, Domain)] =
    &[("tri", Domain::Triangle), ("quad", Domain::Quad), ("isoline", Domain::Isoline)];
const PARTITIONINGS: &[(&str, Partitioning)] = &[
    ("integer", Partitioning::Integer),
    ("pow2", Partitioning::Pow2),
    ("fractional_even", Partitioning::FractionalEven),
    ("fractional_odd", Partitioning::FractionalOdd),
];
const TOPOLOGIES: &[(&str, TessellatorOutput)] = &[
    ("point", TessellatorOutput::Point),
    ("line", TessellatorOutput::Line),
    ("triangle_cw", TessellatorOutput::TriangleClockwise),
    ("triangle_ccw", TessellatorOutput::TriangleCounterClockwise),
];

const MESH_TOPOLOGIES: &[(&str, Primitive)] =
    &[("point", Primitive::Point), ("line", Primitive::Line), ("triangle", Primitive::Triangle)];
pub(super) const CONTROL_POINTS: u32 = 32;
const CLIP_PLANES: usize = 6;

/// The attributes that name other parts of the source.
#[derive(Default)]
pub(super) struct References<'a> {
    pub patch_function: Option<(Symbol, Span)>,
    pub clip_planes: &'a [ExprId],
}

/// Those that belong to another stage are passed over.
pub(super) fn apply<'a>(
    unit: &'a Unit,
    function: &Function,
    profile: Profile,
    interface: &mut Interface,
) -> Result<References<'a>> {
    let (settings, mut references) = (&mut interface.settings, References::default());
    let mut has_output_points = false;
    settings.fragment_tests =
        unit.vulkan(function.result.vulkan).map(|it| it.tests).unwrap_or_default();
    // In Vulkan either stage may set the tessellator, and the device limits the instances.
    let is_vulkan = unit.types.dxc_spirv.is_some();
    for attribute in &unit[function.attributes] {
        let span = attribute.span;
        let check = |holds: bool, code, message: &str| {
            if holds { Ok(()) } else { Err(Diagnostic::error(code, span, message)) }
        };
        match (attribute.kind, profile.stage) {
            (AttributeKind::NumThreads(sizes), stage) if stage.has_groups() => {
                settings.thread_group = thread_group(sizes, profile, span)?;
                if profile.has(Features::GROUP_DERIVATIVES) || is_vulkan {
                    settings.derivative_group = settings.derivative_group.or(natural_quads(sizes));
                }
            }
            (AttributeKind::WaveSize(sizes), Stage::Compute) if profile.has(Features::DXIL) => {
                settings.wave_size = Some(wave_size(sizes, profile, span)?);
            }
            (AttributeKind::OutputTopology(name), Stage::Mesh) => {
                // Direct3D has no meshes of points. DXC takes the word, and then the indices of triangles.
                settings.mesh_primitive = Some(match choice(unit, name, span, MESH_TOPOLOGIES)? {
                    Primitive::Point if !is_vulkan => Primitive::Triangle,
                    primitive => primitive,
                });
            }
            (AttributeKind::MaxVertexCount(count), Stage::Geometry) => {
                check(
                    (1..=1024).contains(&count),
                    Code::BadGeometryInterface,
                    "`maxvertexcount` must be from 1 to 1024",
                )?;
                settings.max_vertices = count;
            }
            (AttributeKind::Instance(count), Stage::Geometry) => {
                check(
                    profile.has(Features::STREAMS),
                    Code::BadGeometryInterface,
                    "`instance` needs shader model 5",
                )?;
                check(
                    (1..=32).contains(&count) || is_vulkan && count > 0,
                    Code::BadGeometryInterface,
                    "`instance` must be from 1 to 32",
                )?;
                settings.instances = Some(count);
            }
            (AttributeKind::Domain(name), Stage::Hull | Stage::Domain) => {
                settings.domain = Some(choice(unit, name, span, DOMAINS)?);
            }
            (AttributeKind::Partitioning(name), Stage::Hull) => {
                settings.partitioning = Some(choice(unit, name, span, PARTITIONINGS)?);
            }
            (AttributeKind::OutputTopology(name), Stage::Hull) => {
                settings.tessellator_output = Some(choice(unit, name, span, TOPOLOGIES)?);
            }
            (AttributeKind::OutputControlPoints(count), Stage::Hull) => {
                check(
                    count <= CONTROL_POINTS,
                    Code::TooManyControlPoints,
                    "a patch has at most 32 control points",
                )?;
                (settings.output_points, has_output_points) = (count, true);
            }
            (AttributeKind::PatchConstantFunc(name), Stage::Hull) => {
                references.patch_function = Some((name, span));
            }
            (AttributeKind::MaxTessFactor(factor), Stage::Hull) => {
                check(
                    (1.0..=64.0).contains(&factor),
                    Code::BadTessellationAttribute,
                    "`maxtessfactor` must be from 1 to 64",
                )?;
                settings.max_tess_factor = Some(factor);
            }
            (AttributeKind::EarlyDepthStencil, Stage::Pixel)
                if profile.has(Features::PIXEL_CONTROL) =>
            {
                settings.early_depth_stencil = true;
            }
            (AttributeKind::WaveOpsIncludeHelperLanes, Stage::Pixel) => {
                settings.waves_include_helpers = true
            }
            (AttributeKind::ClipPlanes(planes), Stage::Vertex)
                if !profile.has(Features::FIXED_SEMANTICS) =>
            {
                check(
                    planes.len() <= CLIP_PLANES,
                    Code::ConflictingElements,
                    "there can be at most six clip planes",
                )?;
                references.clip_planes = &unit[planes];
            }
            (AttributeKind::RootSignature(text), _) => {
                check(
                    profile.has(Features::ROOT_SIGNATURES),
                    Code::RootUnsupported,
                    "a root signature needs shader model 5",
                )?;
                let text = String::from_utf8_lossy(unit.symbols.bytes(text));
                interface.root_signature = Some((text.into_owned(), span));
            }
            _ => {}
        }
    }
    let (stage, is_hull) = (profile.stage, profile.stage == Stage::Hull);
    let required = [
        (
            stage.has_groups() && settings.thread_group[0] == 0,
            Code::BadAttribute,
            "numthreads(x, y, z)",
        ),
        (
            stage == Stage::Mesh && settings.mesh_primitive.is_none(),
            Code::BadAttribute,
            "outputtopology(\"triangle\")",
        ),
        (
            stage == Stage::Geometry && settings.max_vertices == 0,
            Code::BadGeometryInterface,
            "maxvertexcount(n)",
        ),
        (
            (is_hull || stage == Stage::Domain) && settings.domain.is_none() && !is_vulkan,
            Code::BadAttribute,
            "domain(\"tri\")",
        ),
        (
            is_hull && settings.partitioning.is_none() && !is_vulkan,
            Code::BadAttribute,
            "partitioning(\"integer\")",
        ),
        (
            is_hull && settings.tessellator_output.is_none() && !is_vulkan,
            Code::BadAttribute,
            "outputtopology(\"triangle_cw\")",
        ),
        (is_hull && !has_output_points, Code::BadAttribute, "outputcontrolpoints(n)"),
        (
            is_hull && references.patch_function.is_none(),
            Code::BadAttribute,
            "patchconstantfunc(\"name\")",
        ),
    ];
    if let Some((_, code, example)) = required.into_iter().find(|row| row.0) {
        let message =
            format!("an entry point of {profile} needs an attribute such as `[{example}]`");
        return Err(Diagnostic::error(code, function.result.span, message));
    }
    let is_isoline = settings.domain == Some(Domain::Isoline);
    match settings.tessellator_output {
        None | Some(TessellatorOutput::Point) => Ok(references),
        Some(output) if (output == TessellatorOutput::Line) == is_isoline || is_vulkan => {
            Ok(references)
        }
        Some(_) => {
            let message = "the `isoline` domain makes lines, and the others make triangles";
            Err(Diagnostic::error(Code::BadTessellationAttribute, function.result.span, message))
        }
    }
}

fn thread_group(sizes: [u32; 3], profile: Profile, span: Span) -> Result<[u32; 3]> {
    let most = match profile.stage {
        Stage::Mesh | Stage::Amplification => 128,
        _ if profile.has(Features::SHARED_MEMORY) => 1024,
        _ => 768,
    };
    let threads: u128 = sizes.iter().map(|&size| u128::from(size)).product();
    let message = if !(1..=most).contains(&threads) {
        format!("this group has {threads} threads, and {profile} takes from 1 to {most}")
    } else if sizes[2] > 64 && profile.stage == Stage::Compute {
        "the third size of a group can be at most 64".into()
    } else {
        return Ok(sizes);
    };
    Err(Diagnostic::error(Code::GroupTooDeep, span, message))
}

fn wave_size([least, most, preferred]: [u32; 3], profile: Profile, span: Span) -> Result<[u32; 3]> {
    let is_size = |size: u32| size.is_power_of_two() && (4..=128).contains(&size);
    let message = if !is_size(least)
        || [most, preferred].into_iter().any(|it| it != 0 && !is_size(it))
    {
        "a wave size is a power of 2 from 4 to 128"
    } else if most != 0 && most < least || preferred != 0 && !(least..=most).contains(&preferred) {
        "`WaveSize` takes the least size, the most, and one between them"
    } else if !profile.at_least(6, if most == 0 { 6 } else { 8 }) {
        "`WaveSize` needs shader model 6.6, and with a range 6.8"
    } else {
        return Ok(if most == least { [least, 0, 0] } else { [least, most, preferred] });
    };
    Err(Diagnostic::error(Code::BadAttribute, span, message))
}

/// From shader model 6.6 on, the shape of a group says which of its threads form quads.
fn natural_quads(sizes: [u32; 3]) -> Option<DerivativeGroup> {
    let group = if sizes[1..] == [1, 1] { DerivativeGroup::Linear } else { DerivativeGroup::Quads };
    group.misfit(sizes).is_none().then_some(group)
}

fn choice<T: Copy>(unit: &Unit, name: Symbol, span: Span, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|choice| choice.0.as_bytes() == unit.symbols.bytes(name));
    found.map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| choice.0).collect();
        let message = format!("`{}` is not one of: {}", unit.name(name), names.join(", "));
        Diagnostic::error(Code::BadTessellationAttribute, span, message)
    })
}
