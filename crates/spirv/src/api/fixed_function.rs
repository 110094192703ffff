//! State that Direct3D keeps outside the shader, and that a Vulkan shader must apply itself.

use crate::Slot;

/// A value that is fixed now, when the pipeline is made, or at each draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameter<T> {
    Value(T),
    /// A specialisation constant. A vector takes four consecutive ids.
    Specialized(u32),
    /// Read from a uniform buffer, at an offset in bytes.
    Buffer(Slot, u32),
}

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FixedFunction {
    /// What `GetRenderTargetSampleCount` gives. By default specialisation constant 0, which is 1.
    pub sample_count: Option<Parameter<u32>>,
    /// Discards a pixel unless the alpha of target 0 compares so with the reference.
    pub alpha_test: Option<(Comparison, Parameter<f32>)>,
    /// Takes `COLOR` inputs from the triangle's first vertex.
    pub flat_shading: bool,
    /// User clip planes, in clip space. Plane n becomes clip distance n.
    pub clip_planes: [Option<Parameter<[f32; 4]>>; 8],
    /// The point size of a shader that writes none.
    pub point_size: Option<Parameter<f32>>,
    pub point_size_min: Option<Parameter<f32>>,
    pub point_size_max: Option<Parameter<f32>>,
    /// Replaces `TEXCOORD` inputs with the place in the point.
    pub point_sprite: bool,
    /// Blends target 0 with the fog colour, in a pixel shader.
    pub fog: Option<Fog>,
    /// What a vertex shader writes to its `FOG` output.
    pub fog_source: FogSource,
    /// The state of `texbem`, `texbeml` and `bem`, by texture stage. Without it, that is in constant buffer 3.
    pub bump: Option<[Bump; 6]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bump {
    /// `D3DTSS_BUMPENVMAT00`, `01`, `10` and `11`.
    pub matrix: Parameter<[f32; 4]>,
    pub luminance_scale: Parameter<f32>,
    pub luminance_offset: Parameter<f32>,
}

/// All zeros, as in Direct3D.
impl Default for Bump {
    fn default() -> Bump {
        let zero = Parameter::Value(0.0);
        Bump { matrix: Parameter::Value([0.0; 4]), luminance_scale: zero, luminance_offset: zero }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    pub mode: FogMode,
    pub colour: Parameter<[f32; 4]>,
    pub end: Parameter<f32>,
    pub scale: Parameter<f32>,
}

/// The share of a pixel's own colour, for a `FOG` input c.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FogMode {
    /// `(end - c) * scale`.
    Linear,
    /// `exp2(-c * scale)`.
    Exp,
    /// `exp2(-(c * scale)²)`.
    Exp2,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FogSource {
    /// Whatever the shader writes.
    #[default]
    Fog,
    /// The alpha of `COLOR1`, if the shader writes no fog.
    FogOrSpecularAlpha,
    /// The position's z.
    Z,
    /// The position's w.
    W,
}
