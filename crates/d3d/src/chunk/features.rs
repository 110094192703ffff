//! `SFI0`: the optional hardware features that a shader needs.

use crate::{Chunk, Result};

bitflags::bitflags! {
    /// FXC writes the chunk only when a flag is set.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u64 {
        const DOUBLES = 1 << 0;
        /// Raw or structured buffers in shader model 4.
        const RAW_AND_STRUCTURED_BUFFERS = 1 << 1;
        const UAVS_AT_EVERY_STAGE = 1 << 2;
        const UAV_SLOTS_64 = 1 << 3;
        const MINIMUM_PRECISION = 1 << 4;
        const DOUBLE_EXTENSIONS = 1 << 5;
        const SHADER_EXTENSIONS = 1 << 6;
        const LEVEL_9_COMPARISON_FILTERING = 1 << 7;
        const TILED_RESOURCES = 1 << 8;
        const STENCIL_REF = 1 << 9;
        const INNER_COVERAGE = 1 << 10;
        const TYPED_UAV_LOAD_FORMATS = 1 << 11;
        const RASTERIZER_ORDERED_VIEWS = 1 << 12;
        const ARRAY_INDEX_FROM_ANY_STAGE = 1 << 13;
        const WAVES = 1 << 14;
        const INT64 = 1 << 15;
        const VIEW_ID = 1 << 16;
        const BARYCENTRICS = 1 << 17;
        const NATIVE_LOW_PRECISION = 1 << 18;
        const SHADING_RATE = 1 << 19;
        const RAY_TRACING_1_1 = 1 << 20;
        const SAMPLER_FEEDBACK = 1 << 21;
        const ATOMIC_64_ON_TYPED = 1 << 22;
        const ATOMIC_64_ON_GROUP_SHARED = 1 << 23;
        const DERIVATIVES_IN_MESH = 1 << 24;
        const RESOURCE_HEAP = 1 << 25;
        const SAMPLER_HEAP = 1 << 26;
        const ATOMIC_64_ON_HEAP = 1 << 28;
        const ADVANCED_TEXTURE_OPERATIONS = 1 << 29;
        const WRITABLE_MULTISAMPLED = 1 << 30;
        const COMPARE_GRADIENT_OR_BIAS = 1 << 31;
        const EXTENDED_COMMAND_INFO = 1 << 32;
        /// This and the next say what a library's function needs of its caller.
        const USES_DERIVATIVES = 1 << 40;
        const REQUIRES_GROUP = 1 << 41;
    }
}

impl Features {
    pub fn read(chunk: Chunk<'_>) -> Result<Self> {
        Ok(Self::from_bits_retain(u64::from_le_bytes(chunk.reader().array()?)))
    }

    pub fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.bits().to_le_bytes());
    }
}
