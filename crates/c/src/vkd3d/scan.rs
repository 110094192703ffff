//! The chained structures that a scan or compile fills in.

use std::collections::BTreeSet;

use ferrofx_ir::types::Dimension;
use ferrofx_ir::{
    Count, Op, Partitioning, Resource, ResourceKind, Shader, TessellatorOutput, TexelKind, Usage,
    View,
};

use super::abi::*;
use super::call::Outcome;
use super::signature;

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
    }
}

pub unsafe fn fill(info: &CompileInfo, bytecode: &[u8], shader: &Shader) -> Outcome {
    let settings = &shader.interface.settings;
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanSignatures>().as_mut() } {
        scan.signatures =
            signature::signatures(bytecode, shader)?.map(|it| signature::exported(&it));
    }
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanDescriptors>().as_mut() } {
        scan.descriptors = Array::copied(&descriptors(shader));
    }
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanCombinedSamplers>().as_mut() } {
        scan.pairs = Array::copied(&Vec::from_iter(pairs(shader)));
    }
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanTessellator>().as_mut() } {
        scan.output_primitive = settings.tessellator_output.map_or(0, |output| match output {
            TessellatorOutput::Point => 1,
            TessellatorOutput::Line => 2,
            TessellatorOutput::TriangleClockwise => 3,
            TessellatorOutput::TriangleCounterClockwise => 4,
        });
        scan.partitioning = settings.partitioning.map_or(0, |partitioning| match partitioning {
            Partitioning::Integer => 1,
            Partitioning::Pow2 => 2,
            Partitioning::FractionalOdd => 3,
            Partitioning::FractionalEven => 4,
        });
    }
    // SAFETY: a scan's structure in the chain is there for us to write, and nothing else borrows
    // it.
    if let Some(scan) = unsafe { info.find_mut::<ScanThreadGroup>().as_mut() } {
        scan.size = settings.thread_group;
    }
    Ok(())
}

/// In the order of the code's declarations.
pub fn descriptors(shader: &Shader) -> Vec<DescriptorInfo> {
    shader.interface.resources.iter().filter_map(descriptor).collect()
}

fn descriptor(resource: &Resource) -> Option<DescriptorInfo> {
    use descriptor_flag::*;
    const BUFFER_OF_UINT: (u32, u32) = (1, 4);
    let flag = |is_set: bool, flag| if is_set { flag } else { 0 };
    let uses = |usage, bits| flag(resource.usage.intersects(usage), bits);
    let (kind, flags) = match resource.kind {
        ResourceKind::ConstantBuffer(_) => (descriptor_type::CBV, 0),
        ResourceKind::Sampler { comparison } => {
            (descriptor_type::SAMPLER, flag(comparison, COMPARISON))
        }
        ResourceKind::TextureBuffer(_) | ResourceKind::ReadOnly(_) => (descriptor_type::SRV, 0),
        ResourceKind::Uav { .. } => {
            let access =
                uses(Usage::READ | Usage::ATOMIC, UAV_READ) | uses(Usage::ATOMIC, UAV_ATOMICS);
            (descriptor_type::UAV, access | uses(Usage::COUNTER, UAV_COUNTER))
        }
        ResourceKind::GroupShared { .. } => return None,
    };
    let (resource_type, data_type) = match resource.kind.view() {
        Some(View::Typed { dimension, texel, .. }) => (resource_type(dimension), data_type(texel)),
        None if kind == descriptor_type::SAMPLER => (0, 0),
        Some(View::Raw | View::Structured { .. }) | None => BUFFER_OF_UINT,
    };
    Some(DescriptorInfo {
        kind,
        register: [resource.space, resource.slot?],
        resource_type,
        data_type,
        flags: flags | flag(resource.kind.view() == Some(View::Raw), RAW_BUFFER),
        count: match resource.count {
            Count::One => 1,
            Count::Array(count) => count,
            Count::Unbounded | Count::Linked => u32::MAX,
        },
    })
}

fn resource_type(dimension: Dimension) -> u32 {
    match dimension {
        Dimension::Buffer => 1,
        Dimension::Texture1D => 2,
        Dimension::Texture2D => 3,
        Dimension::Texture2DMs => 4,
        Dimension::Texture3D => 5,
        Dimension::Cube => 6,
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
        TexelKind::Int => 3,
        TexelKind::Uint => 4,
        TexelKind::Float => 5,
        TexelKind::Double => 7,
    }
}

/// Each read-only view with each sampler that it is used with, or with none. A register that is
/// chosen at run time is in no pair.
fn pairs(shader: &Shader) -> BTreeSet<[u32; 4]> {
    let mut pairs = BTreeSet::new();
    for body in &shader.bodies {
        for value in body.insts.ids() {
            let handles = body.args(value).iter().filter_map(|operand| operand.get());
            let mut handles = handles
                .map(|operand| &body[operand])
                .filter(|inst| inst.op == Op::Handle)
                .map(|handle| {
                    let resource = &shader.interface.resources[handle.resource()];
                    let element =
                        handle.arg(0).get().map_or(Some(0), |index| body.constant(index, 0));
                    let index = resource
                        .slot
                        .zip(element)
                        .map(|(slot, element)| slot.wrapping_add(element as u32));
                    (&resource.kind, index.map(|index| [resource.space, index]))
                });
            if let Some((ResourceKind::ReadOnly(_), Some(view))) = handles.next()
                && let Some(sampler) = handles.next().map_or(Some(NO_SAMPLER), |sampler| sampler.1)
            {
                pairs.insert([view[0], view[1], sampler[0], sampler[1]]);
            }
        }
    }
    pairs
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
