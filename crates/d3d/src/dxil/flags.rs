//! The flags of a module, and the optional hardware features that follow from them.

use crate::chunk::Features;

macro_rules! shader_flags {
    ($($(#[doc = $doc:literal])* $flag:ident $bit:literal $($feature:ident)?;)*) => {
        bitflags::bitflags! {
            /// Microsoft's validator works these out again from the module, and refuses it if they differ.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct ShaderFlags: u64 { $($(#[doc = $doc])* const $flag = 1 << $bit;)* }
        }

        const FEATURES: &[(ShaderFlags, Features)] =
            &[$($((ShaderFlags::$flag, Features::$feature),)?)*];
    };
}

// Flag, bit, and the feature that it asks for.
shader_flags! {
    SKIP_OPTIMIZATION            0;
    NO_REFACTORING               1;
    DOUBLES                      2  DOUBLES;
    EARLY_DEPTH_STENCIL          3;
    RAW_AND_STRUCTURED_BUFFERS   4;
    /// The code computes with a 16-bit type.
    LOW_PRECISION                5;
    DOUBLE_EXTENSIONS            6  DOUBLE_EXTENSIONS;
    MSAD                         7  SHADER_EXTENSIONS;
    ALL_RESOURCES_BOUND          8;
    ARRAY_INDEX_FROM_ANY_STAGE   9  ARRAY_INDEX_FROM_ANY_STAGE;
    INNER_COVERAGE               10 INNER_COVERAGE;
    STENCIL_REF                  11 STENCIL_REF;
    TILED_RESOURCES              12 TILED_RESOURCES;
    TYPED_UAV_LOAD_FORMATS       13 TYPED_UAV_LOAD_FORMATS;
    LEVEL_9_COMPARISON_FILTERING 14 LEVEL_9_COMPARISON_FILTERING;
    UAV_SLOTS_64                 15 UAV_SLOTS_64;
    UAVS_AT_EVERY_STAGE          16 UAVS_AT_EVERY_STAGE;
    BUFFERS_IN_MODEL_4           17 RAW_AND_STRUCTURED_BUFFERS;
    RASTERIZER_ORDERED_VIEWS     18 RASTERIZER_ORDERED_VIEWS;
    WAVES                        19 WAVES;
    INT64                        20 INT64;
    VIEW_ID                      21 VIEW_ID;
    BARYCENTRICS                 22 BARYCENTRICS;
    /// The 16-bit types have exactly 16 bits, and not at least 16.
    NATIVE_LOW_PRECISION         23;
    SHADING_RATE                 24 SHADING_RATE;
    RAY_TRACING_1_1              25 RAY_TRACING_1_1;
    /// DXC leaves it clear even in a shader that writes feedback, and its validator insists on that.
    SAMPLER_FEEDBACK             26 SAMPLER_FEEDBACK;
    ATOMIC_64_ON_TYPED           27 ATOMIC_64_ON_TYPED;
    ATOMIC_64_ON_GROUP_SHARED    28 ATOMIC_64_ON_GROUP_SHARED;
    DERIVATIVES_IN_MESH          29 DERIVATIVES_IN_MESH;
    RESOURCE_HEAP                30 RESOURCE_HEAP;
    SAMPLER_HEAP                 31 SAMPLER_HEAP;
    ATOMIC_64_ON_HEAP            32 ATOMIC_64_ON_HEAP;
    UAVS_DO_NOT_ALIAS            33;
    ADVANCED_TEXTURE_OPERATIONS  34 ADVANCED_TEXTURE_OPERATIONS;
    WRITABLE_MULTISAMPLED        35 WRITABLE_MULTISAMPLED;
    COMPARE_GRADIENT_OR_BIAS     37 COMPARE_GRADIENT_OR_BIAS;
    EXTENDED_COMMAND_INFO        38 EXTENDED_COMMAND_INFO;
    /// Only a library's functions have this and the next.
    USES_DERIVATIVES             39 USES_DERIVATIVES;
    REQUIRES_GROUP               40 REQUIRES_GROUP;
}

impl ShaderFlags {
    /// What `SFI0` holds.
    pub fn features(self) -> Features {
        let low_precision = match self.contains(Self::NATIVE_LOW_PRECISION) {
            _ if !self.contains(Self::LOW_PRECISION) => Features::empty(),
            true => Features::NATIVE_LOW_PRECISION,
            false => Features::MINIMUM_PRECISION,
        };
        FEATURES
            .iter()
            .filter(|row| self.contains(row.0))
            .fold(low_precision, |all, row| all | row.1)
    }
}
