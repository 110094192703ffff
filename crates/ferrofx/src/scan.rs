//! What a [`Shader`]'s code uses, for a translation layer that builds its pipeline layout from that.
//!
//! [`reflection`](crate::reflection) reports what a compiler chose to store, and a game may have stripped it.
//! A scan looks at the code itself.

use std::collections::BTreeSet;

use ferrofx_base::{Features, Stage};
use ferrofx_d3d::chunk::signature::{ComponentType, SystemValue};
use ferrofx_ir::{self as ir, Count, Op, Usage, View};

use crate::Shader;
use crate::desc::{ParameterDesc, Signatures};
use crate::spirv::{Denormals, Register, RegisterClass};

/// Declares a public enum with the variants of one of the IR's, which stays free to change.
macro_rules! mirrors {
    ($($(#[$meta:meta])* $name:ident of $inner:ty { $($(#[$doc:meta])* $variant:ident,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl $name {
            pub(crate) fn of(inner: $inner) -> $name {
                match inner {
                    $(<$inner>::$variant => $name::$variant,)*
                }
            }
        }
    )*};
}

mirrors! {
    /// The shape of a typed view.
    Dimension of ir::types::Dimension {
        /// `Buffer`.
        Buffer,
        /// `Texture1D`.
        Texture1D,
        /// `Texture1DArray`.
        Texture1DArray,
        /// `Texture2D`.
        Texture2D,
        /// `Texture2DArray`.
        Texture2DArray,
        /// `Texture2DMS`.
        Texture2DMs,
        /// `Texture2DMSArray`.
        Texture2DMsArray,
        /// `Texture3D`.
        Texture3D,
        /// `TextureCube`.
        Cube,
        /// `TextureCubeArray`.
        CubeArray,
    }

    /// The type of a texel's components.
    #[non_exhaustive]
    TexelKind of ir::TexelKind {
        /// `float`.
        Float,
        /// `unorm float`.
        Unorm,
        /// `snorm float`.
        Snorm,
        /// `int`.
        Int,
        /// `uint`.
        Uint,
        /// `double`.
        Double,
        /// `int64_t`.
        Int64,
        /// `uint64_t`.
        Uint64,
    }

    /// A hull shader's `[partitioning]`.
    Partitioning of ir::Partitioning {
        /// `integer`.
        Integer,
        /// `pow2`.
        Pow2,
        /// `fractional_odd`.
        FractionalOdd,
        /// `fractional_even`.
        FractionalEven,
    }

    /// A hull shader's `[outputtopology]`.
    OutputTopology of ir::TessellatorOutput {
        /// `point`.
        Point,
        /// `line`.
        Line,
        /// `triangle_cw`.
        TriangleClockwise,
        /// `triangle_ccw`.
        TriangleCounterClockwise,
    }
}

/// A resource, or an array of them, that the code declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// The first register. Its class is never that of a counter.
    pub register: Register,
    /// How many registers; none for an unbounded array.
    pub count: Option<u32>,
    /// What is in it.
    pub contents: Contents,
    /// Whether the code reads it, with a load or an atomic operation. Only for a UAV.
    pub is_read: bool,
    /// Whether the code has atomic operations on it.
    pub has_atomics: bool,
    /// Whether the code uses its counter.
    pub has_counter: bool,
    /// Whether it is the buffer for `ps_1_x`'s bump mapping, which [`Bump`](crate::spirv::Bump) can replace.
    pub is_bump_state: bool,
}

/// What a resource holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contents {
    /// The variables of a `cbuffer` or `tbuffer`.
    Constants,
    /// A `SamplerState`.
    Sampler,
    /// A `SamplerComparisonState`.
    ComparisonSampler,
    /// The texels of a texture or typed buffer.
    Texels(Dimension, TexelKind),
    /// The words of a byte-address buffer.
    Raw,
    /// The elements of a structured buffer.
    Structured,
}

/// A read-only view, and a sampler that the code uses it with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SamplerPair {
    /// The view's `t` register.
    pub view: Register,
    /// The sampler's `s` register; none for a load or a query.
    pub sampler: Option<Register>,
}

/// The space and index that stand for the sampler of a load.
const NO_SAMPLER: [u32; 2] = [0, u32::MAX];

impl Shader {
    /// Its resources, in the order of their declarations.
    pub fn resources(&self) -> Vec<Resource> {
        self.ir.interface.resources.iter().filter_map(|it| resource(&self.ir, it)).collect()
    }

    /// What it expects of denormal 32-bit floats. Direct3D flushes them, unless DXIL says otherwise.
    pub fn denormals(&self) -> Denormals {
        self.ir.interface.settings.denormals.unwrap_or(Denormals::FlushToZero)
    }

    /// Every pair that the code uses, in the order of the registers. A register that is chosen at run time
    /// is in no pair.
    pub fn sampler_pairs(&self) -> Vec<SamplerPair> {
        let key = |register: Register| [register.space, register.index];
        let mut pairs = self.sampler_pairs_by_use();
        pairs.sort_by_key(|it| (key(it.view), it.sampler.map_or(NO_SAMPLER, key)));
        pairs
    }

    pub(crate) fn sampler_pairs_by_use(&self) -> Vec<SamplerPair> {
        let (mut pairs, mut seen) = (Vec::new(), BTreeSet::new());
        for body in &self.ir.bodies {
            for value in body.insts.ids() {
                let operands = body.args(value).iter().filter_map(|it| Some(&body[it.get()?]));
                let mut handles = operands.filter(|inst| inst.op == Op::Handle).map(|handle| {
                    let resource = &self.ir.interface.resources[handle.resource()];
                    let element = handle.arg(0).get().map_or(Some(0), |it| body.constant(it, 0));
                    let index =
                        resource.slot.zip(element).map(|(at, by)| at.wrapping_add(by as u32));
                    (&resource.kind, index.map(|index| [resource.space, index]))
                });
                if let Some((ir::ResourceKind::ReadOnly(_), Some(view))) = handles.next()
                    && let Some(sampler) = handles.next().map_or(Some(NO_SAMPLER), |it| it.1)
                    && seen.insert((view, sampler))
                {
                    pairs.push((view, sampler));
                }
            }
        }
        let register = |class, [space, index]: [u32; 2]| Register { class, space, index };
        let pair = |(view, sampler)| SamplerPair {
            view: register(RegisterClass::Resource, view),
            sampler: (sampler != NO_SAMPLER).then(|| register(RegisterClass::Sampler, sampler)),
        };
        pairs.into_iter().map(pair).collect()
    }

    /// The `[numthreads]` of a compute, mesh or amplification shader.
    pub fn thread_group(&self) -> Option<[u32; 3]> {
        self.ir.profile.stage.has_groups().then_some(self.ir.interface.settings.thread_group)
    }

    /// How a hull shader has the tessellator divide an edge.
    pub fn partitioning(&self) -> Option<Partitioning> {
        self.ir.interface.settings.partitioning.map(Partitioning::of)
    }

    /// What a hull shader has the tessellator make.
    pub fn output_topology(&self) -> Option<OutputTopology> {
        self.ir.interface.settings.tessellator_output.map(OutputTopology::of)
    }

    /// The signatures that the code of shader models 1 to 3 implies. Later models store theirs, which
    /// [`desc::signatures`](crate::desc::signatures) reads.
    pub fn implied_signatures(&self) -> Option<Signatures> {
        let interface = &self.ir.interface;
        self.ir.profile.has(Features::FIXED_SEMANTICS).then(|| {
            let outputs = interface.outputs.iter().map(parameter);
            Signatures {
                inputs: interface.inputs.iter().map(parameter).collect(),
                outputs: outputs.chain(implied_diffuse(&self.ir)).collect(),
                patch_constants: Vec::new(),
            }
        })
    }
}

fn resource(shader: &ir::Shader, resource: &ir::Resource) -> Option<Resource> {
    use ir::ResourceKind as Kind;
    let (class, contents) = match resource.kind {
        Kind::ConstantBuffer(_) => (RegisterClass::Constants, Contents::Constants),
        Kind::TextureBuffer(_) => (RegisterClass::Resource, Contents::Constants),
        Kind::Sampler { comparison: false } => (RegisterClass::Sampler, Contents::Sampler),
        Kind::Sampler { comparison: true } => (RegisterClass::Sampler, Contents::ComparisonSampler),
        Kind::ReadOnly(_) => (RegisterClass::Resource, contents(resource.kind.view()?)),
        Kind::Uav { .. } => (RegisterClass::Uav, contents(resource.kind.view()?)),
        Kind::GroupShared { .. } => return None,
    };
    let uses = |usage| class == RegisterClass::Uav && resource.usage.intersects(usage);
    Some(Resource {
        register: Register { class, space: resource.space, index: resource.slot? },
        count: match resource.count {
            Count::One => Some(1),
            Count::Array(count) => Some(count),
            Count::Unbounded | Count::Linked => None,
        },
        contents,
        is_read: uses(Usage::READ | Usage::ATOMIC),
        has_atomics: uses(Usage::ATOMIC),
        has_counter: uses(Usage::COUNTER),
        is_bump_state: shader.is_bump_state(resource),
    })
}

fn contents(view: View) -> Contents {
    match view {
        View::Typed { dimension, texel, .. } => {
            Contents::Texels(Dimension::of(dimension), TexelKind::of(texel))
        }
        View::Raw | View::AccelerationStructure | View::Feedback { .. } => Contents::Raw,
        View::Structured { .. } => Contents::Structured,
    }
}

/// Before shader model 3, a vertex shader that does not write `COLOR0` gives white. A map from outputs to inputs
/// has no semantics, so it can say that only of an element in the signature.
fn implied_diffuse(shader: &ir::Shader) -> Option<ParameterDesc> {
    const REGISTER: Option<u32> = Some(8);
    let is_implied = shader.profile.stage == Stage::Vertex
        && shader.profile.has(Features::FIXED_VARYINGS)
        && shader.interface.outputs.iter().all(|output| output.register != REGISTER);
    let diffuse = ir::Element::new("COLOR".into(), 0, ir::types::Scalar::Float, 4);
    is_implied
        .then(|| parameter(&ir::Element { register: REGISTER, used: ir::Mask::ALL, ..diffuse }))
}

pub(crate) fn parameter(element: &ir::Element) -> ParameterDesc {
    let system_value = match element.system {
        ir::SystemValue::Position | ir::SystemValue::PixelPosition => SystemValue::Position,
        ir::SystemValue::Face => SystemValue::IsFrontFace,
        ir::SystemValue::Target => SystemValue::Target,
        ir::SystemValue::Depth => SystemValue::Depth,
        _ => SystemValue::None,
    };
    let used = element.in_register(element.used).0;
    ParameterDesc {
        semantic: element.semantic.to_string(),
        semantic_index: element.semantic_index,
        register: element.register.unwrap_or(u32::MAX),
        system_value: system_value as u32,
        component_type: ComponentType::Float as u32,
        mask: element.mask().0,
        read_write_mask: used,
        used,
        stream: 0,
        min_precision: 0,
    }
}
