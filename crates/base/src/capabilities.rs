//! The limits that the rows of the [`crate::Target`] table name.

use crate::Version;

/// What a Direct3D 9 machine can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// That of its bytecode. All the `2_x` machines have 2.1.
    pub version: Version,
    pub temporaries: u16,
    pub constants: u16,
    pub samplers: u16,
    /// How many `v#` and `o#` registers can be declared with a semantic.
    pub inputs: u16,
    pub outputs: u16,
    pub slots: u32,
    pub arithmetic_slots: u32,
    pub texture_slots: u32,
    /// How deep `rep` and `loop` nest; 0 without them, and then there is no `if b#` either.
    pub loop_depth: u8,
    /// `if_lt`, `break` and their families.
    pub dynamic_flow: bool,
    pub arbitrary_swizzles: bool,
    /// `dsx`, `dsy` and `texldd`.
    pub gradients: bool,
    /// Whether a texture read may depend on only a short chain of others.
    pub limits_dependent_reads: bool,
}

const MOST_SLOTS: u32 = 32768;

/// For a profile that compiles to no Direct3D 9 code.
pub(crate) const NONE: Capabilities = Capabilities {
    version: Version(0, 0),
    temporaries: 0,
    constants: 0,
    samplers: 0,
    inputs: 0,
    outputs: 0,
    slots: 0,
    arithmetic_slots: 0,
    texture_slots: 0,
    loop_depth: 0,
    dynamic_flow: false,
    arbitrary_swizzles: false,
    gradients: false,
    limits_dependent_reads: false,
};

pub(crate) const VS_1_1: Capabilities = Capabilities {
    version: Version(1, 1),
    temporaries: 12,
    // The device decides; 256 are certain from `vs_2_0` on.
    constants: 8192,
    inputs: 16,
    slots: 128,
    arithmetic_slots: MOST_SLOTS,
    texture_slots: MOST_SLOTS,
    arbitrary_swizzles: true,
    ..NONE
};
pub(crate) const VS_2_0: Capabilities =
    Capabilities { version: Version(2, 0), slots: 256, loop_depth: 1, ..VS_1_1 };
pub(crate) const VS_2_A: Capabilities = Capabilities {
    version: Version(2, 1),
    temporaries: 13,
    loop_depth: 4,
    dynamic_flow: true,
    ..VS_2_0
};
pub(crate) const VS_3_0: Capabilities = Capabilities {
    version: Version(3, 0),
    temporaries: 32,
    samplers: 4,
    outputs: 12,
    slots: MOST_SLOTS,
    ..VS_2_A
};

pub(crate) const PS_1_1: Capabilities = Capabilities {
    version: Version(1, 1),
    temporaries: 2,
    constants: 8,
    samplers: 4,
    slots: 96,
    arithmetic_slots: 8,
    texture_slots: 4,
    ..NONE
};
pub(crate) const PS_1_2: Capabilities = Capabilities { version: Version(1, 2), ..PS_1_1 };
pub(crate) const PS_1_3: Capabilities = Capabilities { version: Version(1, 3), ..PS_1_1 };
/// For both phases together.
pub(crate) const PS_1_4: Capabilities = Capabilities {
    version: Version(1, 4),
    temporaries: 6,
    samplers: 6,
    arithmetic_slots: 16,
    texture_slots: 12,
    ..PS_1_1
};
pub(crate) const PS_2_0: Capabilities = Capabilities {
    version: Version(2, 0),
    temporaries: 12,
    constants: 32,
    samplers: 16,
    slots: 96,
    arithmetic_slots: 64,
    texture_slots: 32,
    limits_dependent_reads: true,
    ..NONE
};
pub(crate) const PS_2_B: Capabilities = Capabilities {
    version: Version(2, 1),
    temporaries: 32,
    slots: 512,
    arithmetic_slots: 512,
    texture_slots: 512,
    ..PS_2_0
};
pub(crate) const PS_9_3: Capabilities =
    Capabilities { arbitrary_swizzles: true, gradients: true, ..PS_2_B };
pub(crate) const PS_2_A: Capabilities =
    Capabilities { temporaries: 22, limits_dependent_reads: false, ..PS_9_3 };
pub(crate) const PS_3_0: Capabilities = Capabilities {
    constants: 224,
    samplers: 16,
    inputs: 10,
    outputs: 0,
    gradients: true,
    ..VS_3_0
};

pub(crate) const VS_2_SW: Capabilities = in_software(VS_2_A);
pub(crate) const VS_3_SW: Capabilities = in_software(VS_3_0);
pub(crate) const PS_2_SW: Capabilities = in_software(PS_2_A);
pub(crate) const PS_3_SW: Capabilities = in_software(PS_3_0);

const fn in_software(hardware: Capabilities) -> Capabilities {
    Capabilities {
        version: Version(hardware.version.0, 0xff),
        temporaries: 32,
        constants: 8192,
        slots: MOST_SLOTS,
        arithmetic_slots: MOST_SLOTS,
        texture_slots: MOST_SLOTS,
        ..hardware
    }
}

/// How many resources of each class a shader of model 4 or later can bind, and how large its thread group can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResourceLimits {
    pub constant_buffers: u64,
    pub samplers: u64,
    pub textures: u64,
    pub uavs: u64,
    pub shared_bytes: u32,
    pub group_threads: u32,
}

/// For a profile that has register sets, or no resources at all.
pub(crate) const NO_SLOTS: ResourceLimits = ResourceLimits {
    constant_buffers: 0,
    samplers: 0,
    textures: 0,
    uavs: 0,
    shared_bytes: 0,
    group_threads: 0,
};
pub(crate) const SLOTS_4: ResourceLimits = ResourceLimits {
    constant_buffers: 14,
    samplers: 16,
    textures: 128,
    uavs: 0,
    shared_bytes: 16384,
    group_threads: 768,
};
pub(crate) const SLOTS_CS_4: ResourceLimits = ResourceLimits { uavs: 1, ..SLOTS_4 };
pub(crate) const SLOTS_5: ResourceLimits =
    ResourceLimits { uavs: 64, shared_bytes: 32768, group_threads: 1024, ..SLOTS_4 };
/// In each register space.
pub(crate) const SPACES: ResourceLimits = {
    let all = 1 << 32;
    ResourceLimits { constant_buffers: all, samplers: all, textures: all, uavs: all, ..SLOTS_5 }
};
