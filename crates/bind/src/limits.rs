//! The rules for the size and layout of resources, which hold only for those in use.

use std::cmp::Reverse;

use ferrofx_base::{Code, Diagnostic, Features, Profile, Span, Stage, Target};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::{ConstantBuffer, Interface, Resource, ResourceKind, UavFlags, Usage, View};

const CONSTANT_REGISTERS: u32 = 4096;
const STRUCTURE_BYTES: u32 = 2048;

pub(super) fn check(interface: &Interface, profile: Profile) -> Result<(), Diagnostic> {
    let (mut shared, settings) = (0u64, &interface.settings);
    // A payload has memory of its own, unless the source declares it as `groupshared`.
    let payload =
        settings.mesh_payload.filter(|_| profile.stage == Stage::Mesh || settings.copies_payload);
    for (id, resource) in interface.resources.enumerate() {
        if !resource.usage.contains(Usage::USED) || payload == Some(id) {
            continue;
        }
        match &resource.kind {
            ResourceKind::ConstantBuffer(buffer) => {
                check_size(resource, buffer)?;
                // To DXC, two globals in one register are two names for it, as are members that start together.
                let has_aliases = profile.has(Features::DXIL);
                if !(has_aliases && resource.is_implicit()) {
                    check_overlap(buffer, has_aliases)?;
                }
            }
            ResourceKind::Uav { flags, .. }
                if flags.contains(UavFlags::RASTERIZER_ORDERED)
                    && profile.stage != Stage::Pixel =>
            {
                let message = format!(
                    "`{}` is rasterizer-ordered, so only a pixel shader can use it",
                    resource.name
                );
                return Err(Diagnostic::error(Code::MisplacedOrderedView, resource.span, message));
            }
            // SPIR-V has no such limit, and DXIL's back end checks its own.
            ResourceKind::ReadOnly(_) | ResourceKind::Uav { .. } if profile.has(Features::DXIL) => {
            }
            ResourceKind::ReadOnly(view) | ResourceKind::Uav { view, .. } => {
                check_stride(resource, *view)?;
            }
            ResourceKind::GroupShared { bytes, .. } => shared += u64::from(*bytes),
            ResourceKind::TextureBuffer(_) | ResourceKind::Sampler { .. } => {}
        }
    }
    let limit = u64::from(Target::of(profile).resources.shared_bytes);
    if shared > limit {
        let message =
            format!("{shared} bytes of group-shared memory are in use, and {profile} has {limit}");
        return Err(Diagnostic::error(Code::SharedMemoryTooLarge, Span::NONE, message));
    }
    Ok(())
}

fn check_size(resource: &Resource, buffer: &ConstantBuffer) -> Result<(), Diagnostic> {
    // The buffers that the compiler makes may be larger, so long as the rest is never read.
    let registers =
        if resource.is_implicit() { buffer.registers_used } else { buffer.bytes / REGISTER_BYTES };
    if registers <= CONSTANT_REGISTERS || resource.is_heap() {
        return Ok(());
    }
    let name = &resource.name;
    let message = format!(
        "constant buffer `{name}` needs {registers} registers, and the limit is {CONSTANT_REGISTERS}"
    );
    let help = "put large arrays in a `tbuffer` or a `StructuredBuffer`";
    Err(Diagnostic::error(Code::ConstantBufferTooLarge, resource.span, message).with_help(help))
}

fn check_overlap(buffer: &ConstantBuffer, has_aliases: bool) -> Result<(), Diagnostic> {
    let variables = &buffer.variables;
    let end = |at: usize| variables[at].offset.saturating_add(variables[at].bytes);
    if (1..variables.len()).all(|at| end(at - 1) <= variables[at].offset) {
        return Ok(());
    }
    let mut order: Vec<usize> = (0..variables.len()).collect();
    if has_aliases {
        order.sort_by_key(|&at| (variables[at].offset, Reverse(variables[at].bytes)));
        order.dedup_by_key(|at| variables[*at].offset);
    } else {
        order.sort_by_key(|&at| variables[at].offset);
    }
    order.windows(2).find(|pair| end(pair[0]) > variables[pair[1]].offset).map_or(Ok(()), |pair| {
        let (first, second) = (&variables[pair[0]], &variables[pair[1]]);
        let message = format!("`{}` is placed on top of `{}`", second.name, first.name);
        Err(Diagnostic::error(Code::OverlappingConstants, second.span, message))
    })
}

fn check_stride(resource: &Resource, view: View) -> Result<(), Diagnostic> {
    match view {
        View::Structured { stride } if stride > STRUCTURE_BYTES => {
            let name = &resource.name;
            let message = format!(
                "an element of `{name}` has {stride} bytes, and the limit is {STRUCTURE_BYTES}"
            );
            Err(Diagnostic::error(Code::StrideTooLarge, resource.span, message))
        }
        _ => Ok(()),
    }
}
