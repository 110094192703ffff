//! What the names of built-in types say: `half`, `row_major`, `Texture2DArray`, `LineStream`.
//!
//! The parser reads these words and the IR's type table is built of them, so they live below both.

/// How a scalar's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarClass {
    Bool,
    Signed,
    Unsigned,
    Float,
}

macro_rules! scalars {
    ($($scalar:ident $name:literal $class:ident $width:literal $least:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Scalar { $($scalar,)* }

        impl Scalar {
            pub const ALL: [Scalar; [$($name),*].len()] = [$(Scalar::$scalar),*];

            #[inline]
            pub fn name(self) -> &'static str {
                match self { $(Scalar::$scalar => $name,)* }
            }

            #[inline]
            pub const fn class(self) -> ScalarClass {
                match self { $(Scalar::$scalar => ScalarClass::$class,)* }
            }

            /// The bits in which a value is stored.
            #[inline]
            pub const fn width(self) -> u32 {
                match self { $(Scalar::$scalar => $width,)* }
            }

            /// The fewest bits in which a GPU may compute it.
            #[inline]
            pub const fn least_width(self) -> u32 {
                match self { $(Scalar::$scalar => $least,)* }
            }
        }
    };
}

// A type's name, its layout and its kind in the IR all follow from its row.
scalars! {
    // variant  name          class     width  least
    Bool        "bool"        Bool      32     32;
    Int         "int"         Signed    32     32;
    Uint        "uint"        Unsigned  32     32;
    Half        "half"        Float     32     32;
    Float       "float"       Float     32     32;
    Double      "double"      Float     64     64;
    Min16Float  "min16float"  Float     32     16;
    Min10Float  "min10float"  Float     32     10;
    Min16Int    "min16int"    Signed    32     16;
    Min12Int    "min12int"    Signed    32     12;
    Min16Uint   "min16uint"   Unsigned  32     16;
    Float16     "float16_t"   Float     16     16;
    Int16       "int16_t"     Signed    16     16;
    Uint16      "uint16_t"    Unsigned  16     16;
    Int64       "int64_t"     Signed    64     64;
    Uint64      "uint64_t"    Unsigned  64     64;
}

impl Scalar {
    /// How many of [`Scalar::ALL`], from the first, FXC's dialect has.
    pub const OF_FXC: usize = Scalar::Float16 as usize;

    /// Finds those of FXC's dialect. Inlined, this unrolls into comparisons with constants.
    #[inline]
    pub fn named(name: &[u8]) -> Option<Scalar> {
        Scalar::ALL[..Scalar::OF_FXC].iter().copied().find(|it| it.name().as_bytes() == name)
    }

    /// Whether it has 16 bits, or is an integer of 64: the types that shader model 6 added.
    #[inline]
    pub fn is_sized(self) -> bool {
        self as usize >= Scalar::OF_FXC
    }

    /// The 32-bit type of the same class, for one that [`is_sized`](Self::is_sized).
    pub fn as_word(self) -> Scalar {
        match self {
            Scalar::Float16 => Scalar::Float,
            Scalar::Int16 | Scalar::Int64 => Scalar::Int,
            Scalar::Uint16 | Scalar::Uint64 => Scalar::Uint,
            other => other,
        }
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.class() == ScalarClass::Float
    }

    #[inline]
    pub fn is_signed_integer(self) -> bool {
        self.class() == ScalarClass::Signed
    }

    #[inline]
    pub fn is_unsigned_integer(self) -> bool {
        self.class() == ScalarClass::Unsigned
    }

    #[inline]
    pub fn is_minimum_precision(self) -> bool {
        self.least_width() < self.width()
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
    /// Of the read-only type.
    pub fn hlsl_name(self) -> &'static str {
        match self {
            Dimension::Buffer => "Buffer",
            Dimension::Texture1D => "Texture1D",
            Dimension::Texture1DArray => "Texture1DArray",
            Dimension::Texture2D => "Texture2D",
            Dimension::Texture2DArray => "Texture2DArray",
            Dimension::Texture2DMs => "Texture2DMS",
            Dimension::Texture2DMsArray => "Texture2DMSArray",
            Dimension::Texture3D => "Texture3D",
            Dimension::Cube => "TextureCube",
            Dimension::CubeArray => "TextureCubeArray",
        }
    }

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
