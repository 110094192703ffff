//! What a shader shows to the pipeline around it.

mod linkage;
mod register_sets;
mod resource;
mod signature;
mod stage;
mod vulkan;

use ferrofx_base::{IdVec, Name, Span};
pub use linkage::*;
pub use register_sets::*;
pub use resource::*;
pub use signature::*;
pub use stage::*;
pub use vulkan::*;

#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// The entry point's name, and where it is declared.
    pub name: Name,
    pub span: Span,
    pub inputs: Vec<Element>,
    pub outputs: Vec<Element>,
    /// A hull shader's outputs for the whole patch, which are a domain shader's inputs. A mesh shader's for each primitive.
    pub patch_constants: Vec<Element>,
    /// From shader model 6 on, how the source groups the three signatures, in its order of declaration.
    pub members: Vec<SignatureMember>,
    pub resources: IdVec<ResourceId, Resource>,
    /// In shader models 1 to 3, the registers of the uniforms in use, in order of use. Set by the binding step.
    pub register_runs: Vec<RegisterRun>,
    /// The same with names, once the uniforms themselves have made way for buffers of plain registers.
    pub named_registers: Vec<NamedRegisters>,
    pub reservations: Vec<Reservation>,
    /// A hull shader's constant buffers in the order that decides their slots, where that is not as declared.
    pub buffer_order: Vec<ResourceId>,
    /// For a target other than Direct3D's own, every resource of an HLSL source, by class and order of declaration.
    pub declared: Vec<Declared>,
    /// Where `inputs` has only those in use, each one's place among all that the entry point declares.
    pub input_order: Vec<u32>,
    /// In a linked pair of a vertex and a pixel shader, the other one's interface.
    pub partner: Option<Box<Interface>>,
    /// In a partner, each texture that its code samples, with the sampler.
    pub sampled: Vec<[ResourceId; 2]>,
    pub linkage: Linkage,
    pub settings: StageSettings,
    /// A library's entry points, and the structs that they pass around.
    pub ray_shaders: Vec<crate::RayShader>,
    pub records: Vec<crate::Record>,
    /// In a library for SPIR-V, the entry points that are not for ray tracing.
    pub other_stages: Vec<crate::Shader>,
    pub spec_constants: Vec<SpecConstant>,
    /// Set in a function of a DXIL library.
    pub links: Option<Box<crate::Links>>,
    /// In a function of a `lib_4_0` to `lib_5_0` library, its result and then its parameters.
    pub function: Vec<FunctionParameter>,
    /// The text of a `RootSignature` attribute.
    pub root_signature: Option<(String, Span)>,
    /// Present if debug information is to be written.
    pub sources: Option<std::sync::Arc<crate::debug::Sources>>,
}

impl Interface {
    /// Whether its inputs and outputs are parameters, which mean nothing to the stage of its profile.
    pub fn is_function(&self) -> bool {
        !self.function.is_empty()
    }

    pub fn signature(&self, side: Side) -> &[Element] {
        match side {
            Side::Input => &self.inputs,
            Side::Output => &self.outputs,
            Side::Patch => &self.patch_constants,
        }
    }

    pub fn signature_mut(&mut self, side: Side) -> &mut Vec<Element> {
        match side {
            Side::Input => &mut self.inputs,
            Side::Output => &mut self.outputs,
            Side::Patch => &mut self.patch_constants,
        }
    }

    /// The resources that have a register, by class, space and slot.
    pub fn bindings(&self) -> Vec<ResourceId> {
        let is_bound = |&id: &ResourceId| {
            let resource = &self.resources[id];
            resource.usage.contains(Usage::USED)
                && resource.kind.class().is_some()
                && resource.count != Count::Linked
        };
        let mut bound: Vec<_> = self.resources.ids().filter(is_bound).collect();
        bound.sort_by_key(|&id| {
            let resource = &self.resources[id];
            (resource.kind.class(), resource.space, resource.slot)
        });
        bound
    }

    /// The element, and its lane, that a lane of `port` stands for under a run-time index of `index`.
    pub fn indexed_lane(&self, port: Port, lane: usize, index: u32) -> Option<(Port, usize)> {
        let (signature, from) = (self.signature(port.side), self.element(port));
        let register = from.register?.checked_add(index.checked_mul(from.step)?)?;
        let lane = usize::from(from.first_lane) + lane;
        let found = signature.iter().position(|it| {
            it.register == Some(register) && it.stream == from.stream && it.mask().has(lane)
        })?;
        Some((
            Port { index: found as u16, ..port },
            lane - usize::from(signature[found].first_lane),
        ))
    }

    pub fn variable(&self, member: SetMember) -> &Variable {
        let buffer = self.resources[member.buffer].kind.constants();
        &buffer.expect("a uniform lies in a constant buffer").variables[member.variable]
    }

    pub fn element(&self, port: Port) -> &Element {
        &self.signature(port.side)[usize::from(port.index)]
    }
}
