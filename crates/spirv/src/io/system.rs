//! The inputs that came with shader model 6.

use ferrofx_base::Stage;
use ferrofx_ir::{Inst, Op, Port, RayRead, RayValue, SamplePlace, SystemInput};
use spirv::{BuiltIn, Capability, Decoration, Op as Spv, StorageClass};

use super::locations::Scheme;
use super::{Io, Link, element_shape};
use crate::Features;
use crate::emitter::{Emitter, shape};
use crate::types::{Id, Num, Ptr, Val, ValueType};

const BARYCENTRICS: &str = "SPV_KHR_fragment_shader_barycentric";
pub(super) const SHADING_RATES: &str = "SPV_KHR_fragment_shading_rate";

impl Io {
    /// Each entry point of a library declares its own.
    pub fn forget_builtins(&mut self) -> Vec<Id> {
        self.builtins.drain(..).map(|builtin| builtin.1.id).collect()
    }
}

impl Emitter<'_> {
    /// The variable, and whether it is new. For a matrix, `shape` is that of a column.
    fn system_variable(
        &mut self,
        builtin: BuiltIn,
        shape: ValueType,
        is_matrix: bool,
    ) -> (Ptr, bool) {
        let class = StorageClass::Input;
        if let Some(&(_, known)) =
            self.io.builtins.iter().find(|it| it.0 == builtin && it.1.class == class)
        {
            return (known, false);
        }
        let ty = if is_matrix { self.transform_type() } else { self.w.ty(shape) };
        let variable = Ptr { id: self.w.variable(class, ty, None), class, shape };
        self.w.decorate(variable.id, Decoration::BuiltIn, &[builtin as u32]);
        // A ray-tracing shader may go on in another subgroup after a call, and a reported hit shortens the ray.
        let may_change =
            [BuiltIn::SubgroupLocalInvocationId, BuiltIn::SubgroupSize, BuiltIn::RayTmaxKHR];
        match self.stage() {
            Stage::Pixel if shape.num == Num::Uint => {
                self.w.decorate(variable.id, Decoration::Flat, &[])
            }
            Stage::Library if may_change.contains(&builtin) => {
                self.w.decorate(variable.id, Decoration::Volatile, &[])
            }
            _ => {}
        }
        self.io.builtins.push((builtin, variable));
        (variable, true)
    }

    /// `place` is a [`SamplePlace`].
    pub fn system(&mut self, input: SystemInput, place: u8) -> Val {
        let (builtin, capability, extension) = match input {
            SystemInput::StartVertex => return self.load_builtin(BuiltIn::BaseVertex),
            SystemInput::StartInstance => return self.load_builtin(BuiltIn::BaseInstance),
            SystemInput::IsHelperLane if self.has(Features::DEMOTE_TO_HELPER) => {
                self.w.extension(
                    "SPV_EXT_demote_to_helper_invocation",
                    Capability::DemoteToHelperInvocation,
                );
                self.model6.asks_for_helpers = true;
                return self.w.op(Spv::IsHelperInvocationEXT, Num::Bool.into(), &[]);
            }
            SystemInput::IsHelperLane => (BuiltIn::HelperInvocation, Capability::Shader, None),
            SystemInput::WaveLaneIndex => {
                (BuiltIn::SubgroupLocalInvocationId, Capability::GroupNonUniform, None)
            }
            SystemInput::WaveLaneCount => {
                (BuiltIn::SubgroupSize, Capability::GroupNonUniform, None)
            }
            SystemInput::ViewId => (BuiltIn::ViewIndex, Capability::MultiView, None),
            SystemInput::DrawIndex => (BuiltIn::DrawIndex, Capability::DrawParameters, None),
            SystemInput::DeviceIndex => (BuiltIn::DeviceIndex, Capability::DeviceGroup, None),
            SystemInput::ShadingRate => {
                (BuiltIn::ShadingRateKHR, Capability::FragmentShadingRateKHR, Some(SHADING_RATES))
            }
            SystemInput::Barycentrics => {
                (BuiltIn::BaryCoordKHR, Capability::FragmentBarycentricKHR, Some(BARYCENTRICS))
            }
            SystemInput::LinearBarycentrics => (
                BuiltIn::BaryCoordNoPerspKHR,
                Capability::FragmentBarycentricKHR,
                Some(BARYCENTRICS),
            ),
        };
        if input == SystemInput::ViewId
            && matches!(self.stage(), Stage::Compute | Stage::Amplification)
        {
            self.fail("Vulkan gives this stage no `SV_ViewID`");
        }
        match extension {
            Some(name) => self.w.extension(name, capability),
            None => self.w.capability(capability),
        }
        let (variable, is_new) = self.system_variable(builtin, shape(input.ty()), false);
        if is_new && place == SamplePlace::Centroid as u8 {
            self.w.decorate(variable.id, Decoration::Centroid, &[]);
        } else if is_new && place == SamplePlace::Sample as u8 {
            self.w.capability(Capability::SampleRateShading);
            self.w.decorate(variable.id, Decoration::Sample, &[]);
        }
        let value = self.w.load(variable, &[]);
        match self.discarded.filter(|_| input == SystemInput::IsHelperLane) {
            Some(flag) => {
                let discarded = self.w.load(flag, &[]);
                self.w.binary(Spv::LogicalOr, value, discarded)
            }
            None => value,
        }
    }

    pub fn read_ray(&mut self, read: RayRead) -> Val {
        let builtin = match read.value {
            RayValue::DispatchIndex => BuiltIn::LaunchIdKHR,
            RayValue::DispatchSize => BuiltIn::LaunchSizeKHR,
            RayValue::HitKind => BuiltIn::HitKindKHR,
            RayValue::Flags => BuiltIn::IncomingRayFlagsKHR,
            RayValue::TMin => BuiltIn::RayTminKHR,
            RayValue::T => BuiltIn::RayTmaxKHR,
            RayValue::WorldOrigin => BuiltIn::WorldRayOriginKHR,
            RayValue::WorldDirection => BuiltIn::WorldRayDirectionKHR,
            RayValue::ObjectOrigin => BuiltIn::ObjectRayOriginKHR,
            RayValue::ObjectDirection => BuiltIn::ObjectRayDirectionKHR,
            RayValue::ObjectToWorld => BuiltIn::ObjectToWorldKHR,
            RayValue::WorldToObject => BuiltIn::WorldToObjectKHR,
            RayValue::InstanceIndex => BuiltIn::InstanceId,
            RayValue::InstanceId => BuiltIn::InstanceCustomIndexKHR,
            RayValue::GeometryIndex => BuiltIn::RayGeometryIndexKHR,
            RayValue::PrimitiveIndex => BuiltIn::PrimitiveId,
            RayValue::Status
            | RayValue::HitGroupOffset
            | RayValue::Barycentrics
            | RayValue::IsFrontFace
            | RayValue::IsNonOpaque => unreachable!("only a query has a {:?}", read.value),
        };
        let is_matrix = read.value.is_matrix();
        let (variable, _) = self.system_variable(builtin, shape(read.value.ty()), is_matrix);
        let column = is_matrix.then(|| self.w.uint(read.column.into()).id);
        self.w.load(variable, column.as_slice())
    }

    /// An input that `GetAttributeAtVertex` reads is an array of the three vertices' values. A plain read gives the first.
    pub fn declare_per_vertex_inputs(&mut self) {
        let insts = self.shader.bodies.iter().flat_map(|body| body.insts.iter());
        for port in insts.filter(|inst| inst.op == Op::InputAtVertex).map(Inst::port) {
            let pin = self.io.pin(port);
            let (Link::Location(location), None) = (pin.link, self.per_vertex(port)) else {
                continue;
            };
            let (shape, component) = (element_shape(&pin.element), pin.first_lane.into());
            let sharing = self.io.pins[port.side as usize].iter().filter(|it| it.link == pin.link);
            if self.io.scheme == Scheme::WholeRegisters && sharing.count() > 1 {
                let what = "`GetAttributeAtVertex` of a part of a register that is one varying";
                return self.fail_as_not_implemented(what.into());
            }
            self.io.per_vertex.push(self.first_part(port));
            let variable = self.dxc_variable(port, Some(3)).unwrap_or_else(|| {
                let (variable, name) =
                    (self.w.declare(StorageClass::Input, shape, &[3]), self.pin_name(port));
                self.w.name(variable.id, &name);
                self.w.decorate(variable.id, Decoration::Location, &[location]);
                if component != 0 {
                    self.w.decorate(variable.id, Decoration::Component, &[component]);
                }
                variable
            });
            self.w.extension(BARYCENTRICS, Capability::FragmentBarycentricKHR);
            self.w.decorate(variable.id, Decoration::PerVertexKHR, &[]);
            self.io.pin_mut(port).home = Some(variable);
        }
    }

    fn first_part(&self, port: Port) -> Port {
        let before = self.io.pin(port).element.vulkan.variable.map_or(0, |it| it.part);
        Port { index: port.index.saturating_sub(before), ..port }
    }

    pub(super) fn is_read_at_vertices(&self, port: Port) -> bool {
        !self.io.per_vertex.is_empty() && self.io.per_vertex.contains(&self.first_part(port))
    }

    fn per_vertex(&self, port: Port) -> Option<Ptr> {
        self.io.pin(port).home.filter(|_| self.is_read_at_vertices(port))
    }

    pub fn input_at_vertex(&mut self, inst: &Inst) -> Val {
        let (variable, vertex) = (self.per_vertex(inst.port()), self.clamped(inst.arg(0), 2));
        self.read_home(inst.port(), variable.expect("each such input is declared"), Some(vertex.id))
    }
}
