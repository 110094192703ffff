//! The formats of storage images.

use std::str::FromStr;

use crate::types::Num;

macro_rules! formats {
    ($($format:ident $name:literal $num:ident $is_extended:literal;)*) => {
        /// The format of a storage image, under SPIR-V's name for it. As text it has GLSL's, such as `rgba16f`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ImageFormat { $($format,)* }

        impl ImageFormat {
            const ALL: &[ImageFormat] = &[$(ImageFormat::$format),*];

            /// By DXC's name, which is GLSL's without its underscores.
            pub(crate) fn from_attribute(name: &str) -> Option<ImageFormat> {
                let name = if name == "r11g11b10f" { "r11fg11fb10f" } else { name };
                ImageFormat::ALL.iter().copied().find(|it| it.name().replace('_', "") == name)
            }

            /// GLSL's name.
            pub fn name(self) -> &'static str {
                match self { $(ImageFormat::$format => $name,)* }
            }

            pub(crate) fn num(self) -> Num {
                match self { $(ImageFormat::$format => Num::$num,)* }
            }

            /// Whether it needs `shaderStorageImageExtendedFormats`.
            pub(crate) fn is_extended(self) -> bool {
                match self { $(ImageFormat::$format => $is_extended,)* }
            }

            pub(crate) fn operand(self) -> u32 {
                match self { $(ImageFormat::$format => spirv::ImageFormat::$format as u32,)* }
            }
        }
    };
}

formats! {
    // variant   name             lanes extended
    Rgba32f      "rgba32f"        Float false;
    Rgba16f      "rgba16f"        Float false;
    Rg32f        "rg32f"          Float true;
    Rg16f        "rg16f"          Float true;
    R32f         "r32f"           Float false;
    R16f         "r16f"           Float true;
    R11fG11fB10f "r11f_g11f_b10f" Float true;
    Rgba16       "rgba16"         Float true;
    Rgb10A2      "rgb10_a2"       Float true;
    Rgba8        "rgba8"          Float false;
    Rg16         "rg16"           Float true;
    Rg8          "rg8"            Float true;
    R16          "r16"            Float true;
    R8           "r8"             Float true;
    Rgba16Snorm  "rgba16_snorm"   Float true;
    Rgba8Snorm   "rgba8_snorm"    Float false;
    Rg16Snorm    "rg16_snorm"     Float true;
    Rg8Snorm     "rg8_snorm"      Float true;
    R16Snorm     "r16_snorm"      Float true;
    R8Snorm      "r8_snorm"       Float true;
    Rgba32i      "rgba32i"        Int   false;
    Rgba16i      "rgba16i"        Int   false;
    Rgba8i       "rgba8i"         Int   false;
    Rg32i        "rg32i"          Int   true;
    Rg16i        "rg16i"          Int   true;
    Rg8i         "rg8i"           Int   true;
    R32i         "r32i"           Int   false;
    R16i         "r16i"           Int   true;
    R8i          "r8i"            Int   true;
    Rgba32ui     "rgba32ui"       Uint  false;
    Rgba16ui     "rgba16ui"       Uint  false;
    Rgb10a2ui    "rgb10_a2ui"     Uint  true;
    Rgba8ui      "rgba8ui"        Uint  false;
    Rg32ui       "rg32ui"         Uint  true;
    Rg16ui       "rg16ui"         Uint  true;
    Rg8ui        "rg8ui"          Uint  true;
    R32ui        "r32ui"          Uint  false;
    R16ui        "r16ui"          Uint  true;
    R8ui         "r8ui"           Uint  true;
    R64i         "r64i"           Int64 false;
    R64ui        "r64ui"          Uint64 false;
}

impl FromStr for ImageFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mut all = ImageFormat::ALL.iter().copied();
        all.clone().find(|it| it.name() == name).ok_or_else(|| {
            format!("the formats are {}", Vec::from_iter(all.by_ref().map(Self::name)).join(", "))
        })
    }
}
