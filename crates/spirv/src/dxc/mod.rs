//! SPIR-V as a build that was made for DXC expects it.
//!
//! Such a build has fixed its bindings, offsets and locations by DXC's rules, and turns on only the features of the
//! device that DXC's modules need. So the module declares what DXC's would, and has no range checks of its own.
//! `bindings` numbers the resources, `environment` holds the module to its target, and `reflect` describes it. The
//! types of buffers are in `memory::dxc_types`, and those of inputs and outputs in `io::dxc`.

mod bindings;
mod environment;
mod reflect;

use std::borrow::Cow;

use ferrofx_base::{Code, CompileFlags, Diagnostic, SourceMap, Span};
use ferrofx_ir::{DxcSpirv, Shader, Usage};

pub use self::environment::{TargetEnvironment, is_known_extension};
pub(crate) use self::reflect::unqualified;
use crate::{Conventions, Environment, Features, Module, Options, Register, RegisterClass, Slot};

/// What DXC's `-fvk-*` and `-fspv-*` arguments say.
#[derive(Clone, Debug, Default)]
pub struct DxcOptions {
    /// The shader must have been lowered with these.
    pub lowering: DxcSpirv,
    pub environment: TargetEnvironment,
    /// The only extensions that the module may use, if there are any. `KHR` stands for all of that family.
    pub extensions: Vec<String>,
    pub shifts: Vec<Shift>,
    pub shifts_automatic_bindings: bool,
    /// If there are any, every resource must be among them.
    pub registers: Vec<(Register, Slot)>,
    pub globals: Option<Slot>,
    pub resource_heap: Option<Slot>,
    pub sampler_heap: Option<Slot>,
    pub counter_heap: Option<Slot>,
    pub sorts_by_semantic: bool,
    pub inverts_y: bool,
    pub inverts_position_w: bool,
    pub subtracts_base_vertex: bool,
    pub subtracts_base_instance: bool,
    pub has_unknown_formats: bool,
    pub reflects: bool,
    pub preserves_bindings: bool,
    pub preserves_interface: bool,
    pub reconverges_maximally: bool,
    /// With the lines of instructions, the text of their files.
    pub embeds_sources: bool,
    /// Scopes, types and variables too, which need `SPV_KHR_non_semantic_info`.
    pub describes_variables: bool,
    pub most_ids: Option<u32>,
}

/// What is added to the registers of a class to give their bindings. The last one for a space counts.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub class: RegisterClass,
    /// `None` for every space that has no shift of its own.
    pub space: Option<u32>,
    pub amount: u32,
}

/// Translates a shader with DXC's conventions. With `sources`, instructions are marked with their lines.
pub fn emit(
    shader: &Shader,
    sources: Option<&SourceMap>,
    dxc: &DxcOptions,
    entry_point: &str,
) -> Result<Module, Diagnostic> {
    if shader.types.dxc_spirv != Some(dxc.lowering) {
        let message = "the shader was not compiled for these conventions of SPIR-V";
        return Err(Diagnostic::error(Code::BadOptions, Span::NONE, message));
    }
    let mut missing = Features::empty();
    missing.set(Features::FLOAT_CONTROLS, !shader.flags.contains(CompileFlags::IEEE_STRICTNESS));
    missing.set(Features::DEMOTE_TO_HELPER, !dxc.demotes());
    missing.set(Features::NON_SEMANTIC_INFO, !dxc.describes_variables);
    let options = Options {
        environment: match dxc.environment {
            TargetEnvironment::Vulkan1_0 => Environment::Vulkan1_0,
            _ => Environment::Vulkan1_1,
        },
        conventions: Some(Conventions::Engine),
        entry_point: Some(entry_point.to_owned()),
        flip_y: dxc.inverts_y,
        robust_device: true,
        missing,
        ..Options::default()
    };
    let shader =
        if dxc.preserves_bindings { Cow::Owned(with_all(shader)) } else { Cow::Borrowed(shader) };
    let slots = |part: &Shader| bindings::assign(part, dxc);
    crate::library::emit(&shader, sources, &options, Some(dxc), slots, |emitter| {
        emitter.begin_for_dxc(dxc);
        emitter.entry_point();
        if dxc.preserves_interface {
            emitter.declare_all_inputs();
        }
    })
}

/// The shader, with every resource that its source declares among those in use.
fn with_all(shader: &Shader) -> Shader {
    let mut shader = shader.clone();
    let interface = &mut shader.interface;
    for declared in interface.declared.iter_mut().filter(|it| it.id.is_none()) {
        declared.resource.usage |= Usage::USED;
        declared.id = Some(interface.resources.push(declared.resource.clone()));
    }
    interface.other_stages = interface.other_stages.iter().map(with_all).collect();
    shader
}
