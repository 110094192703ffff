//! Inputs and outputs.
//!
//! Each element of a signature is a [`Pin`]. An output is written straight to its variable where
//! Vulkan's form is Direct3D's. Any other has a private variable, which `export` copies out.

mod dxc;
mod fixed_function;
mod input;
mod layout;
mod locations;
mod mesh;
mod output;
mod system;
mod variable;

use ferrofx_base::Stage;
use ferrofx_ir::{Element, Mask, Port, Shader, Side, SystemValue};
use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, StorageClass};

pub use self::layout::added_fog;
use self::locations::Scheme;
use crate::dxc::DxcOptions;
use crate::emitter::Emitter;
use crate::language::Need;
use crate::types::{Num, Ptr, Val, ValueType};
use crate::{Environment, Features, Options};

pub(crate) struct Io {
    /// By [`Side`]. Fog may add a pin after those of the signature.
    pins: [Vec<Pin>; 3],
    scheme: Scheme,
    builtins: SmallVec<[(BuiltIn, Ptr); 4]>,
    exports: Vec<output::Export>,
    /// The inputs that are read at each vertex.
    per_vertex: Vec<Port>,
    output_points: u32,
    pub phase_instance: Option<Val>,
}

struct Pin {
    element: Element,
    link: Link,
    /// At a location: the type and the components of its variable, and the component of the element's first lane.
    num: Num,
    mask: Mask,
    first_lane: u8,
    /// Where the code reads or writes it, once that is declared.
    home: Option<Ptr>,
    /// Where the home is an array or a matrix, the indices of its own vector.
    path: SmallVec<[u32; 2]>,
}

impl Pin {
    /// The lane of `home` that holds the element's first.
    fn offset_in(&self, home: Ptr) -> usize {
        let is_wider = home.shape.lanes() > self.element.lanes.into();
        if is_wider { self.first_lane.min(4 - self.element.lanes).into() } else { 0 }
    }
}

/// What stands for an element in Vulkan.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Location(u32),
    Builtin(BuiltIn),
    /// Elements of a built-in array, from this index on.
    Array(BuiltIn, u32),
}

impl Io {
    pub fn new(shader: &Shader, options: &Options, dxc: Option<&DxcOptions>) -> Io {
        let settings = &shader.interface.settings;
        let output_points = [settings.output_points, settings.input_points, 1];
        let scheme = Scheme::of(shader, options);
        Io {
            pins: layout::pins(shader, options, dxc, scheme),
            scheme,
            builtins: SmallVec::new(),
            exports: Vec::new(),
            per_vertex: Vec::new(),
            output_points: output_points.into_iter().find(|&count| count > 0).unwrap_or(1),
            phase_instance: None,
        }
    }

    /// A hull shader without a count of its own passes on as many points as it gets.
    pub fn output_points(&self) -> u32 {
        self.output_points
    }

    fn pin(&self, port: Port) -> &Pin {
        &self.pins[port.side as usize][usize::from(port.index)]
    }

    fn pin_mut(&mut self, port: Port) -> &mut Pin {
        &mut self.pins[port.side as usize][usize::from(port.index)]
    }

    fn ports(&self, side: Side) -> impl Iterator<Item = Port> + use<> {
        (0..self.pins[side as usize].len() as u16).map(move |index| Port { side, index })
    }

    fn find(&self, side: Side, test: impl Fn(&Element) -> bool) -> Option<Port> {
        self.ports(side).find(|&port| test(&self.pin(port).element))
    }

    /// The length that a built-in array needs for the pins of one side.
    fn array_length(&self, side: Side, builtin: BuiltIn) -> u32 {
        let end = |pin: &Pin| match pin.link {
            Link::Array(it, first) if it == builtin => first + u32::from(pin.element.lanes),
            _ => 0,
        };
        match builtin {
            BuiltIn::TessLevelOuter => 4,
            BuiltIn::TessLevelInner => 2,
            _ => self.pins[side as usize].iter().map(end).max().unwrap_or(0),
        }
    }
}

fn element_shape(element: &Element) -> ValueType {
    let num = match element.scalar {
        scalar if scalar.is_float() => Num::Float,
        scalar if scalar.is_signed_integer() => Num::Int,
        _ => Num::Uint,
    };
    num.by(element.lanes.into())
}

fn is_named(element: &Element, semantic: &str) -> bool {
    element.semantic.eq_ignore_ascii_case(semantic)
}

fn is_position(element: &Element) -> bool {
    element.system == SystemValue::Position && element.stream == 0
}

/// The type of a built-in, or of one element if it is an array.
fn builtin_shape(builtin: BuiltIn) -> ValueType {
    use BuiltIn::*;
    match builtin {
        Position | FragCoord => Num::Float.by(4),
        TessCoord => Num::Float.by(3),
        PointCoord => Num::Float.by(2),
        PointSize | FragDepth | ClipDistance | CullDistance | TessLevelOuter | TessLevelInner => {
            Num::Float.into()
        }
        GlobalInvocationId | LocalInvocationId | WorkgroupId => Num::Uint.by(3),
        LocalInvocationIndex => Num::Uint.into(),
        CullPrimitiveEXT | FrontFacing | FullyCoveredEXT => Num::Bool.into(),
        _ => Num::Int.into(),
    }
}

impl Emitter<'_> {
    fn stage(&self) -> Stage {
        self.shader.profile.stage
    }

    /// How many vertices each variable of a side holds, if it is an array of them.
    fn points(&self, side: Side) -> Option<u32> {
        match (self.stage(), side) {
            (Stage::Hull | Stage::Domain | Stage::Geometry, Side::Input) => {
                Some(self.shader.interface.settings.input_points.max(1))
            }
            (Stage::Hull, Side::Output) => Some(self.io.output_points),
            (Stage::Mesh, Side::Output) => Some(self.shader.interface.settings.max_vertices),
            (Stage::Mesh, Side::Patch) => Some(self.shader.interface.settings.max_primitives),
            _ => None,
        }
    }

    fn class(&self, side: Side) -> StorageClass {
        match (side, self.stage()) {
            (Side::Input, _) | (Side::Patch, Stage::Domain) => StorageClass::Input,
            _ => StorageClass::Output,
        }
    }

    /// The variable of a built-in. `length` is for those that are arrays.
    fn builtin_variable(&mut self, side: Side, builtin: BuiltIn, length: Option<u32>) -> Ptr {
        use BuiltIn::*;
        let class = self.class(side);
        let known = self.io.builtins.iter().find(|(it, ptr)| *it == builtin && ptr.class == class);
        if let Some(&(_, variable)) = known {
            return variable;
        }
        let per_vertex = matches!(builtin, Position | PointSize | ClipDistance | CullDistance)
            || self.stage() == Stage::Mesh;
        let lengths: SmallVec<[u32; 2]> =
            self.points(side).filter(|_| per_vertex).into_iter().chain(length).collect();
        let variable = self.w.declare(class, builtin_shape(builtin), &lengths);
        self.w.decorate(variable.id, Decoration::BuiltIn, &[builtin as u32]);
        let decoration = match builtin {
            Position
                if side == Side::Output
                    && self.stage() != Stage::Hull
                    && self.is_core(Need::Invariance) =>
            {
                Some(Decoration::Invariant)
            }
            TessLevelOuter | TessLevelInner => Some(Decoration::Patch),
            _ if (self.stage(), side) == (Stage::Mesh, Side::Patch) => {
                Some(Decoration::PerPrimitiveEXT)
            }
            PrimitiveId | Layer | ViewportIndex | SampleId if self.stage() == Stage::Pixel => {
                Some(Decoration::Flat)
            }
            _ => None,
        };
        decoration.into_iter().for_each(|it| self.w.decorate(variable.id, it, &[]));
        if (builtin, side) == (ClipDistance, Side::Output) {
            self.module.clip_distances = length.unwrap_or(0);
        }
        if self.dxc.is_some_and(|dxc| dxc.reflects) {
            let is_it = |pin: &&Pin| matches!(pin.link, Link::Builtin(it) | Link::Array(it, _) if it == builtin);
            let semantic = self.io.pins[side as usize]
                .iter()
                .find(is_it)
                .map(|pin| dxc::semantic(&pin.element));
            semantic.into_iter().for_each(|it| self.reflect_semantic(variable.id, &it));
        }
        self.enable_builtin(builtin);
        self.io.builtins.push((builtin, variable));
        variable
    }

    fn enable_builtin(&mut self, builtin: BuiltIn) {
        use BuiltIn::*;
        let capability = match (builtin, self.stage()) {
            (ClipDistance, _) => Capability::ClipDistance,
            (CullDistance, _) => Capability::CullDistance,
            (BaseVertex | BaseInstance, _)
                if self.options.environment != Environment::Vulkan1_1 =>
            {
                return self
                    .w
                    .extension("SPV_KHR_shader_draw_parameters", Capability::DrawParameters);
            }
            (BaseVertex | BaseInstance, _) => Capability::DrawParameters,
            (CullPrimitiveEXT, _) if self.has_nvidia_meshes() => {
                let message = "`SV_CullPrimitive` needs SPV_EXT_mesh_shader, and so SPIR-V 1.4";
                return self.refuse_options(self.shader.interface.span, message);
            }
            (ViewportMaskNV, _) if !self.has_nvidia_meshes() => {
                return self.refuse_options(
                    self.shader.interface.span,
                    "`ViewportMaskNV` needs SPV_NV_mesh_shader",
                );
            }
            (SampleId, _) => Capability::SampleRateShading,
            (PointSize, Stage::Hull | Stage::Domain) => Capability::TessellationPointSize,
            (PointSize, Stage::Geometry) => Capability::GeometryPointSize,
            (Layer | ViewportIndex, Stage::Vertex | Stage::Domain) => {
                let capability = Capability::ShaderViewportIndexLayerEXT;
                return self.w.extension("SPV_EXT_shader_viewport_index_layer", capability);
            }
            (ViewportIndex, _) => Capability::MultiViewport,
            (Layer | PrimitiveId, Stage::Pixel) => Capability::Geometry,
            (FragStencilRefEXT, _) => {
                self.need(Features::STENCIL_EXPORT);
                self.w.mode(spirv::ExecutionMode::StencilRefReplacingEXT, &[]);
                return self
                    .w
                    .extension("SPV_EXT_shader_stencil_export", Capability::StencilExportEXT);
            }
            (PrimitiveShadingRateKHR, _) => {
                return self.w.extension(system::SHADING_RATES, Capability::FragmentShadingRateKHR);
            }
            (FullyCoveredEXT, _) => {
                let capability = Capability::FragmentFullyCoveredEXT;
                return self.w.extension("SPV_EXT_fragment_fully_covered", capability);
            }
            _ => return,
        };
        self.w.capability(capability);
    }
}
