//! What the names of built-in types say: `half`, `row_major`, `Texture2DArray`, `LineStream`.
//!
//! The parser reads these words and the IR's type table is built of them, so they live below both.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Half,
    Float,
    Double,
    Min16Float,
    Min10Float,
    Min16Int,
    Min12Int,
    Min16Uint,
}

impl Scalar {
    pub const ALL: [Scalar; 11] = {
        use Scalar::*;
        [
            Bool, Int, Uint, Half, Float, Double, Min16Float, Min10Float, Min16Int, Min12Int,
            Min16Uint,
        ]
    };

    #[inline]
    pub fn name(self) -> &'static str {
        match self {
            Scalar::Bool => "bool",
            Scalar::Int => "int",
            Scalar::Uint => "uint",
            Scalar::Half => "half",
            Scalar::Float => "float",
            Scalar::Double => "double",
            Scalar::Min16Float => "min16float",
            Scalar::Min10Float => "min10float",
            Scalar::Min16Int => "min16int",
            Scalar::Min12Int => "min12int",
            Scalar::Min16Uint => "min16uint",
        }
    }

    /// Inlined, this unrolls into comparisons with constants.
    #[inline]
    pub fn named(name: &[u8]) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|scalar| scalar.name().as_bytes() == name)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Self::Half | Self::Float | Self::Double | Self::Min16Float | Self::Min10Float
        )
    }

    /// The bits in which a value is computed and stored. Minimum precision only allows fewer.
    pub fn width(self) -> u32 {
        if self == Scalar::Double { 64 } else { 32 }
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Int | Self::Min16Int | Self::Min12Int)
    }

    pub fn is_minimum_precision(self) -> bool {
        self as u8 >= Self::Min16Float as u8
    }

    pub fn is_unsigned_integer(self) -> bool {
        matches!(self, Self::Uint | Self::Min16Uint)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Majority {
    Column,
    Row,
}

impl Majority {
    /// Rows and columns, as the vectors that are stored and the lanes of each.
    pub fn vectors_and_lanes(self, rows: u8, columns: u8) -> (u8, u8) {
        match self {
            Majority::Column => (columns, rows),
            Majority::Row => (rows, columns),
        }
    }
}

/// The shape of a texture or typed view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    Buffer,
    Texture1D,
    Texture1DArray,
    Texture2D,
    Texture2DArray,
    Texture2DMs,
    Texture2DMsArray,
    Texture3D,
    Cube,
    CubeArray,
}

impl Dimension {
    /// Lanes of a coordinate, without the array layer.
    pub fn axes(self) -> usize {
        use Dimension::*;
        match self {
            Buffer | Texture1D | Texture1DArray => 1,
            Texture2D | Texture2DArray | Texture2DMs | Texture2DMsArray => 2,
            Texture3D | Cube | CubeArray => 3,
        }
    }

    /// Lanes of a coordinate, with the array layer.
    pub fn coordinates(self) -> usize {
        self.axes() + usize::from(self.is_array())
    }

    pub fn is_array(self) -> bool {
        use Dimension::*;
        matches!(self, Texture1DArray | Texture2DArray | Texture2DMsArray | CubeArray)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Dimension::Texture2DMs | Dimension::Texture2DMsArray)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SamplerType {
    /// `sampler` and `SamplerState`.
    State,
    Comparison,
    /// `sampler2D` and its family.
    Legacy(Dimension),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topology {
    Points,
    LineStrip,
    TriangleStrip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StateType {
    Blend,
    DepthStencil,
    Rasterizer,
    /// `stateblock`.
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShaderType {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Compute,
    /// A part of a shader, for D3DX's fragment linker. No effect stores one.
    VertexFragment,
    PixelFragment,
}
