//! How resources are declared and named.

use ferrofx_base::{Code, Diagnostic, Features, Profile, Stage};
use ferrofx_d3d::sm4::{
    self, Declaration, Program, Register, ResourceInfo, ResourceSlot, ReturnType, SamplerMode,
    SlotRange,
};
use ferrofx_ir::types::Dimension;
use ferrofx_ir::{
    Count, RegisterClass, Resource, ResourceId, ResourceKind, Shader, TexelKind, UavFlags, Usage,
    View,
};

use crate::sm4::op::{Address, Index};

const UAV_FLAGS: [(UavFlags, sm4::UavFlags); 3] = [
    (UavFlags::GLOBALLY_COHERENT, sm4::UavFlags::GLOBALLY_COHERENT),
    (UavFlags::RASTERIZER_ORDERED, sm4::UavFlags::RASTERIZER_ORDERED),
    (UavFlags::ORDER_PRESERVING_COUNTER, sm4::UavFlags::ORDER_PRESERVING_COUNTER),
];

const TEXTURE_BUFFER: sm4::View = sm4::View::Typed {
    dimension: sm4::Dimension::Buffer,
    samples: 0,
    return_types: [ReturnType::Mixed; 4],
};

/// The register of element `index` of a resource that the application binds.
pub(in crate::sm4) fn address(
    profile: Profile,
    resource: &Resource,
    class: RegisterClass,
    index: Index,
) -> Address {
    let address = Address::new(match class {
        RegisterClass::Sampler => Register::Sampler,
        RegisterClass::ReadOnly => Register::Resource,
        RegisterClass::Uav => Register::Uav,
        RegisterClass::ConstantBuffer => Register::ConstantBuffer,
    });
    let address = if profile.has(Features::DESCRIPTOR_RANGES) {
        address.at((resource.range, None))
    } else {
        address
    };
    address.at((resource.slot.unwrap_or(0).wrapping_add(index.0), index.1))
}

/// The group-shared memory in use, in the order of its registers.
pub(in crate::sm4) fn group_shared(
    shader: &Shader,
) -> impl Iterator<Item = (ResourceId, &Resource)> {
    let shared = shader.interface.resources.enumerate().filter(|(_, resource)| {
        resource.kind.class().is_none() && resource.usage.contains(Usage::USED)
    });
    let mut shared: Vec<_> = shared.collect();
    shared.sort_by_key(|(_, resource)| resource.owner.order);
    shared.into_iter()
}

/// Before shader model 5, group-shared memory is one array, with an element for each thread.
pub(super) fn check_group_shared(shader: &Shader) -> Result<(), Diagnostic> {
    let profile = shader.profile;
    let mut all = group_shared(shader).map(|(_, resource)| resource);
    let Some(first) = all.next().filter(|_| !profile.has(Features::SHARED_MEMORY)) else {
        return Ok(());
    };
    if let Some(second) = all.next() {
        let message = format!("{profile} has room for only one `groupshared` variable");
        return Err(Diagnostic::error(Code::SeveralSharedVariables, second.span, message)
            .with_help("use one array of structs"));
    }
    let threads: u32 = shader.interface.settings.thread_group.iter().product();
    let most = sm4::shared_bytes_per_thread(threads);
    match first.kind {
        ResourceKind::GroupShared { view: View::Structured { stride }, bytes }
            if stride.checked_mul(threads) != Some(bytes) =>
        {
            let message = format!(
                "in {profile}, `{}` must have one element for each of the {threads} threads",
                first.name
            );
            Err(Diagnostic::error(Code::SharedArrayLength, first.span, message))
        }
        ResourceKind::GroupShared { view: View::Structured { stride }, .. } if stride > most => {
            let message = format!(
                "an element of `{}` has {stride} bytes, and {profile} gives each of {threads} threads {most}",
                first.name
            );
            Err(Diagnostic::error(Code::SharedElementTooLarge, first.span, message))
        }
        _ => Ok(()),
    }
}

pub(super) fn declare_group_shared(program: &mut Program, shader: &Shader) {
    for (number, (_, resource)) in (0..).zip(group_shared(shader)) {
        if let ResourceKind::GroupShared { view, bytes } = resource.kind {
            let stride = if let View::Structured { stride } = view { Some(stride) } else { None };
            program.declare(Declaration::GroupShared { number, stride, size: bytes });
        }
    }
}

pub(super) fn declare(program: &mut Program, shader: &Shader) -> Result<(), Diagnostic> {
    let resources = &shader.interface.resources;
    let mut bound = shader.interface.bindings();
    let buffers = bound
        .iter()
        .filter(|&&id| resources[id].kind.class() == Some(RegisterClass::ConstantBuffer));
    let buffers = buffers.count();
    bound.rotate_right(buffers);
    for resource in bound.into_iter().map(|id| &resources[id]) {
        check_texture(resource, shader.profile)?;
        let slot = slot(resource, shader.profile);
        program.declare(match &resource.kind {
            ResourceKind::ConstantBuffer(buffer) => {
                let dynamic = resource.usage.intersects(Usage::INDEXED | Usage::CHOSEN);
                Declaration::ConstantBuffer { slot, len: buffer.registers_used, dynamic }
            }
            &ResourceKind::Sampler { comparison } => {
                let mode = if comparison { SamplerMode::Comparison } else { SamplerMode::Default };
                Declaration::Sampler { slot, mode }
            }
            ResourceKind::TextureBuffer(_) => Declaration::Resource { slot, view: TEXTURE_BUFFER },
            &ResourceKind::ReadOnly(view) => {
                Declaration::Resource { slot, view: declared_view(view) }
            }
            &ResourceKind::Uav { view, flags } => {
                let flags =
                    UAV_FLAGS.iter().filter(|flag| flags.contains(flag.0)).map(|flag| flag.1);
                Declaration::Uav { slot, view: declared_view(view), flags: flags.collect() }
            }
            ResourceKind::GroupShared { .. } => continue,
        });
    }
    Ok(())
}

fn check_texture(resource: &Resource, profile: Profile) -> Result<(), Diagnostic> {
    let Some(View::Typed { dimension, samples, .. }) = resource.kind.view() else { return Ok(()) };
    let (name, is_model_4_0) = (&resource.name, !profile.has(Features::PER_SAMPLE));
    let error = |code, message: String| Diagnostic::error(code, resource.span, message);
    Err(if dimension == Dimension::CubeArray && is_model_4_0 {
        error(
            Code::InconsistentSampler,
            format!("`{name}` is an array of cubes, which {profile} does not have"),
        )
    } else if !dimension.is_multisampled() {
        return Ok(());
    } else if samples > sm4::MOST_SAMPLES.into() {
        error(
            Code::InconsistentSampler,
            format!("`{name}` has {samples} samples, and the limit is {}", sm4::MOST_SAMPLES),
        )
    } else if samples == 0 && is_model_4_0 {
        error(Code::InconsistentSampler, format!("`{name}` needs a sample count in {profile}"))
            .with_help("declare it as `Texture2DMS<T, 4>`")
    } else if profile.stage != Stage::Pixel && is_model_4_0 {
        error(
            Code::NoInstruction,
            format!("`{name}` is multisampled, and {profile} cannot read such a texture"),
        )
        .with_help("use shader model 4.1")
    } else {
        return Ok(());
    })
}

fn slot(resource: &Resource, profile: Profile) -> ResourceSlot {
    let first = resource.slot.unwrap_or(0);
    if !profile.has(Features::DESCRIPTOR_RANGES) {
        return ResourceSlot { id: first, range: None };
    }
    let last = match resource.count {
        Count::One | Count::Linked => first,
        Count::Array(length) => first.saturating_add(length.saturating_sub(1)),
        Count::Unbounded => SlotRange::UNBOUNDED,
    };
    ResourceSlot {
        id: resource.range,
        range: Some(SlotRange { first, last, space: resource.space }),
    }
}

fn declared_view(view: View) -> sm4::View {
    match view {
        View::Raw => sm4::View::Raw,
        View::AccelerationStructure | View::Feedback { .. } => {
            unreachable!("only shader model 6 has this view")
        }
        View::Structured { stride } => sm4::View::Structured { stride },
        View::Typed { dimension, texel, lanes, samples } => sm4::View::Typed {
            dimension: declared_dimension(dimension),
            samples: samples as u8,
            return_types: return_types(texel, lanes),
        },
    }
}

fn declared_dimension(dimension: Dimension) -> sm4::Dimension {
    match dimension {
        Dimension::Buffer => sm4::Dimension::Buffer,
        Dimension::Texture1D => sm4::Dimension::Texture1D,
        Dimension::Texture1DArray => sm4::Dimension::Texture1DArray,
        Dimension::Texture2D => sm4::Dimension::Texture2D,
        Dimension::Texture2DArray => sm4::Dimension::Texture2DArray,
        Dimension::Texture2DMs => sm4::Dimension::Texture2DMs,
        Dimension::Texture2DMsArray => sm4::Dimension::Texture2DMsArray,
        Dimension::Texture3D => sm4::Dimension::Texture3D,
        Dimension::Cube => sm4::Dimension::TextureCube,
        Dimension::CubeArray => sm4::Dimension::TextureCubeArray,
    }
}

fn return_types(texel: TexelKind, lanes: u8) -> [ReturnType; 4] {
    use ReturnType::{Continued, Double, Unused};
    match texel {
        TexelKind::Float => [ReturnType::Float; 4],
        TexelKind::Unorm => [ReturnType::Unorm; 4],
        TexelKind::Snorm => [ReturnType::Snorm; 4],
        TexelKind::Int => [ReturnType::Int; 4],
        TexelKind::Uint | TexelKind::Int64 | TexelKind::Uint64 => [ReturnType::Uint; 4],
        TexelKind::Double if lanes == 1 => [Double, Continued, Unused, Unused],
        TexelKind::Double => [Double, Continued, Double, Continued],
    }
}

/// What shader model 5.0 repeats in an instruction that reads `resource`.
pub(in crate::sm4) fn resource_info(resource: &Resource) -> Option<ResourceInfo> {
    let view = match resource.kind {
        ResourceKind::TextureBuffer(_) => TEXTURE_BUFFER,
        ResourceKind::ReadOnly(view) | ResourceKind::Uav { view, .. } => declared_view(view),
        _ => return None,
    };
    let (dimension, stride, return_types) = match view {
        sm4::View::Typed { dimension, return_types, .. } => (dimension, 0, return_types),
        sm4::View::Raw => (sm4::Dimension::RawBuffer, 0, [ReturnType::Mixed; 4]),
        sm4::View::Structured { stride } => {
            (sm4::Dimension::StructuredBuffer, stride as u16, [ReturnType::Mixed; 4])
        }
    };
    Some(ResourceInfo { dimension, stride, return_types })
}
