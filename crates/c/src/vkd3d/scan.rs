//! The chained structures that a scan or compile fills in.

use ferrofx::Shader;
use ferrofx::scan::{
    Contents, Dimension, OutputTopology, Partitioning, Resource, SamplerPair, TexelKind,
};
use ferrofx::spirv::{Register, RegisterClass};

use super::abi::*;
use super::call::Outcome;
use super::{bindings, signature, target};

const NO_SAMPLER: RegisterName = [0, u32::MAX];

/// Empties the results, so that they can be freed whatever happens next.
pub unsafe fn clear(info: &CompileInfo) {
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    unsafe {
        if let Some(scan) = info.find_mut::<ScanDescriptors>().as_mut() {
            scan.descriptors = Array::EMPTY;
        }
        if let Some(scan) = info.find_mut::<ScanSignatures>().as_mut() {
            scan.signatures = [Array::EMPTY; 3];
        }
        if let Some(scan) = info.find_mut::<ScanCombinedSamplers>().as_mut() {
            scan.pairs = Array::EMPTY;
        }
        if let Some(scan) = info.find_mut::<ScanTextBindings>().as_mut() {
            (scan.entry_name, scan.bindings) = (std::ptr::null(), Array::EMPTY);
        }
    }
}

pub unsafe fn is_asked(info: &CompileInfo) -> bool {
    // SAFETY: each link of the chain in `info` has the type that its tag names.
    unsafe {
        info.find::<ScanDescriptors>().is_some()
            || info.find::<ScanSignatures>().is_some()
            || info.find::<ScanCombinedSamplers>().is_some()
            || info.find::<ScanTessellator>().is_some()
            || info.find::<ScanThreadGroup>().is_some()
            || info.find::<ScanDenormals>().is_some()
    }
}

pub unsafe fn fill(info: &CompileInfo, bytecode: &[u8], shader: &Shader) -> Outcome {
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanSignatures>().as_mut() } {
        // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
        let all = unsafe { signature::signatures(info, bytecode, shader) }?;
        scan.signatures =
            [all.inputs, all.outputs, all.patch_constants].map(|it| signature::exported(&it));
    }
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanDescriptors>().as_mut() } {
        scan.descriptors = Array::copied(&Vec::from_iter(bindings::bound(shader).map(descriptor)));
    }
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanCombinedSamplers>().as_mut() } {
        let pairs = ferrofx::unstable::sampler_pairs_by_use(shader);
        scan.pairs = Array::copied(&Vec::from_iter(pairs.into_iter().map(pair)));
    }
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanTessellator>().as_mut() } {
        scan.output_primitive = shader.output_topology().map_or(0, |output| match output {
            OutputTopology::Point => 1,
            OutputTopology::Line => 2,
            OutputTopology::TriangleClockwise => 3,
            OutputTopology::TriangleCounterClockwise => 4,
        });
        scan.partitioning = shader.partitioning().map_or(0, |partitioning| match partitioning {
            Partitioning::Integer => 1,
            Partitioning::Pow2 => 2,
            Partitioning::FractionalOdd => 3,
            Partitioning::FractionalEven => 4,
        });
    }
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanThreadGroup>().as_mut() } {
        scan.size = shader.thread_group().unwrap_or_default();
    }
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanDenormals>().as_mut() } {
        // SAFETY: `info` points to `option_count` options.
        scan.modes = unsafe { target::own_denormals(info, shader) }.map(|mode| mode as u32);
    }
    Ok(())
}

fn descriptor(resource: Resource) -> DescriptorInfo {
    use descriptor_flag::*;
    const BUFFER_OF_UINT: (u32, u32) = (1, 4);
    let (resource_type, data_type) = match resource.contents {
        Contents::Texels(dimension, texel) => (resource_type(dimension), data_type(texel)),
        Contents::Sampler | Contents::ComparisonSampler => (0, 0),
        _ => BUFFER_OF_UINT,
    };
    let flags = [
        (resource.contents == Contents::ComparisonSampler, COMPARISON),
        (resource.contents == Contents::Raw, RAW_BUFFER),
        (resource.is_read, UAV_READ),
        (resource.has_atomics, UAV_ATOMICS),
        (resource.has_counter, UAV_COUNTER),
    ];
    DescriptorInfo {
        kind: match resource.register.class {
            RegisterClass::Constants => descriptor_type::CBV,
            RegisterClass::Resource => descriptor_type::SRV,
            RegisterClass::Sampler => descriptor_type::SAMPLER,
            RegisterClass::Uav | RegisterClass::Counter => descriptor_type::UAV,
        },
        register: name(resource.register),
        resource_type,
        data_type,
        flags: flags.iter().filter_map(|&(is_set, flag)| is_set.then_some(flag)).sum(),
        count: resource.count.unwrap_or(u32::MAX),
    }
}

fn name(register: Register) -> RegisterName {
    [register.space, register.index]
}

fn pair(pair: SamplerPair) -> [u32; 4] {
    let ([view_space, view], [sampler_space, sampler]) =
        (name(pair.view), pair.sampler.map_or(NO_SAMPLER, name));
    [view_space, view, sampler_space, sampler]
}

fn resource_type(dimension: Dimension) -> u32 {
    match dimension {
        Dimension::Buffer => 1,
        Dimension::Texture1D => 2,
        Dimension::Texture2D => resource_type::TEXTURE_2D,
        Dimension::Texture2DMs => 4,
        Dimension::Texture3D => resource_type::TEXTURE_3D,
        Dimension::Cube => resource_type::CUBE,
        Dimension::Texture1DArray => 7,
        Dimension::Texture2DArray => 8,
        Dimension::Texture2DMsArray => 9,
        Dimension::CubeArray => 10,
    }
}

fn data_type(texel: TexelKind) -> u32 {
    match texel {
        TexelKind::Unorm => 1,
        TexelKind::Snorm => 2,
        TexelKind::Int | TexelKind::Int64 => 3,
        TexelKind::Uint | TexelKind::Uint64 => 4,
        TexelKind::Float => 5,
        TexelKind::Double => 7,
        _ => 0,
    }
}

exports! {
    fn vkd3d_shader_free_scan_descriptor_info(scan: *mut ScanDescriptors) {
        scan.as_mut().into_iter().for_each(|scan| scan.descriptors.free());
    }

    fn vkd3d_shader_free_scan_signature_info(scan: *mut ScanSignatures) {
        scan.as_mut().into_iter().flat_map(|scan| &mut scan.signatures).for_each(|signature| signature.free());
    }

    fn vkd3d_shader_free_scan_combined_resource_sampler_info(scan: *mut ScanCombinedSamplers) {
        scan.as_mut().into_iter().for_each(|scan| scan.pairs.free());
    }
}
