//! A shader between the front ends and the back ends.

use std::fmt;
use std::sync::Arc;

use ferrofx_base::{CompileFlags, Profile};
use ferrofx_ir as ir;

use crate::layout::ClassLinkage;
use crate::reporter::Reporter;
use crate::{Error, amdgpu, spirv};

/// An optimised shader that is not yet in any target's form. It prints as the compiler's IR.
pub struct Shader {
    pub(crate) ir: ir::Shader,
    pub(crate) reporter: Arc<Reporter>,
    class_linkage: Option<Box<ClassLinkage>>,
}

impl Shader {
    pub(crate) fn new(ir: ir::Shader, reporter: Arc<Reporter>) -> Shader {
        Shader { class_linkage: ClassLinkage::of_hlsl(&ir).map(Box::new), ir, reporter }
    }

    pub(crate) fn lifted(ir: ir::Shader, reporter: Arc<Reporter>, bytecode: &[u8]) -> Shader {
        let has_slots = ir.interface.resources.iter().any(ir::Resource::is_slot_buffer);
        let class_linkage = has_slots.then(|| ClassLinkage::of_bytecode(bytecode)).flatten();
        Shader { ir, reporter, class_linkage: class_linkage.map(Box::new) }
    }

    /// What can be bound to its interface variables, if it calls through any.
    pub fn class_linkage(&self) -> Option<&ClassLinkage> {
        self.class_linkage.as_deref()
    }

    /// The stage and shader model.
    pub fn profile(&self) -> Profile {
        self.ir.profile
    }

    /// Writes SPIR-V, with debug information if the HLSL was compiled with [`CompileFlags::DEBUG`].
    pub fn to_spirv(&self, options: &spirv::Options) -> Result<spirv::Module, Error> {
        let sources = self.ir.flags.contains(CompileFlags::DEBUG).then_some(&self.reporter.sources);
        ferrofx_spirv::emit(&self.ir, sources, options)
            .map_err(|error| self.reporter.message(&error).into())
    }

    /// The name and text of each file that it was compiled from, if that was with [`CompileFlags::DEBUG`].
    pub fn sources(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.ir
            .interface
            .sources
            .iter()
            .flat_map(|it| it.map.files())
            .map(|(name, _, text)| (name, text))
    }

    /// Whether its source declares such a resource, in use or not.
    pub fn declares(&self, resource: &spirv::Selector) -> bool {
        ferrofx_spirv::declares(&self.ir, resource)
    }

    /// Refuses a pixel shader whose bytecode would not read this vertex shader's outputs. Direct3D links by register,
    /// which is stricter than [`link`].
    pub fn check_registers(&self, pixel: &Shader) -> Result<(), Error> {
        ferrofx_bind::check_registers(&self.ir, &pixel.ir)
            .map_err(|error| pixel.reporter.message(&error).into())
    }

    /// Writes LLVM IR for AMD's GPUs. The shader must be a vertex, pixel or compute shader.
    pub fn to_amdgpu(&self, options: &amdgpu::Options) -> Result<amdgpu::Module, Error> {
        ferrofx_amdgpu::emit(&self.ir, options)
            .map_err(|error| self.reporter.message(&error).into())
    }
}

/// Links a vertex shader to a pixel shader by semantic, and refuses a pair that does not fit.
///
/// From then on, whatever is written from either agrees with the other on each varying's location, type and
/// interpolation, and two resources that have one register get two slots.
///
/// ```
/// use ferrofx::{Compiler, Options, Source};
///
/// let hlsl = "void vertex(out float4 p : SV_Position, out float2 a : A, out float2 b : B) { p = 1; a = b = 2; }
///             float4 pixel(float2 b : B) : SV_Target { return b.xyxy; }";
/// let compile = |profile, entry| {
///     Compiler::new().shader(Source::new("pair.hlsl", hlsl), &Options::new(profile)?.entry(entry))
/// };
/// let (mut vertex, mut pixel) = (compile("vs_5_0", "vertex")?.value, compile("ps_5_0", "pixel")?.value);
/// ferrofx::link(&mut vertex, &mut pixel)?;
/// assert_eq!(pixel.to_spirv(&Default::default())?.inputs[0].location, 1);
/// # Ok::<(), ferrofx::Error>(())
/// ```
pub fn link(vertex: &mut Shader, pixel: &mut Shader) -> Result<(), Error> {
    ferrofx_bind::link(&mut vertex.ir, &mut pixel.ir)
        .map_err(|error| pixel.reporter.message(&error).into())
}

impl fmt::Display for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ir.fmt(f)
    }
}
