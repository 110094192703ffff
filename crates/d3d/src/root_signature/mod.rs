//! Direct3D 12 root signatures, versions 1.0 and 1.1: the `RTS0` chunk and the text language.

mod binary;
mod check;
mod parse;
mod text;

use ferrofx_base::Stage;

use crate::coded::coded;

/// `D3D12_VERSIONED_ROOT_SIGNATURE_DESC`.
#[derive(Clone, Debug, PartialEq)]
pub struct RootSignature {
    pub version: RootVersion,
    pub flags: RootFlags,
    pub parameters: Vec<Parameter>,
    pub samplers: Vec<StaticSampler>,
}

/// `D3D12_ROOT_PARAMETER1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub kind: ParameterKind,
    pub visibility: Visibility,
}

/// What a root parameter holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// A descriptor table.
    Table(Vec<Range>),
    /// `count` 32-bit values, which the shader sees as a constant buffer.
    Constants { register: u32, space: u32, count: u32 },
    /// A root descriptor, which is never of a sampler.
    Descriptor { kind: RangeKind, register: u32, space: u32, flags: DescriptorFlags },
}

/// `D3D12_DESCRIPTOR_RANGE1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub kind: RangeKind,
    /// Or [`Range::UNBOUNDED`].
    pub count: u32,
    pub register: u32,
    pub space: u32,
    pub flags: DescriptorFlags,
    /// From the start of the table, or [`Range::APPEND`].
    pub offset: u32,
}

impl Range {
    /// The count of a range without an end.
    pub const UNBOUNDED: u32 = u32::MAX;
    /// The offset of a range that follows the one before.
    pub const APPEND: u32 = u32::MAX;
}

/// `D3D12_STATIC_SAMPLER_DESC`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StaticSampler {
    /// `D3D12_FILTER`.
    pub filter: u32,
    pub address: [AddressMode; 3],
    pub mip_lod_bias: f32,
    pub max_anisotropy: u32,
    pub comparison: Comparison,
    pub border: BorderColor,
    pub min_lod: f32,
    pub max_lod: f32,
    pub register: u32,
    pub space: u32,
    pub visibility: Visibility,
}

impl Default for StaticSampler {
    fn default() -> Self {
        StaticSampler {
            filter: ANISOTROPIC,
            address: [AddressMode::Wrap; 3],
            mip_lod_bias: 0.0,
            max_anisotropy: 16,
            comparison: Comparison::LessEqual,
            border: BorderColor::OpaqueWhite,
            min_lod: 0.0,
            max_lod: f32::MAX,
            register: 0,
            space: 0,
            visibility: Visibility::All,
        }
    }
}

const ANISOTROPIC: u32 = 0x55;

/// Every `D3D12_FILTER`, with its name in the text language.
fn filters() -> impl Iterator<Item = (u32, [&'static str; 2])> {
    const REDUCTIONS: [(u32, &str); 4] = [
        (0, "FILTER_"),
        (0x80, "FILTER_COMPARISON_"),
        (0x100, "FILTER_MINIMUM_"),
        (0x180, "FILTER_MAXIMUM_"),
    ];
    const FILTERS: [(u32, &str); 9] = [
        (0x00, "MIN_MAG_MIP_POINT"),
        (0x01, "MIN_MAG_POINT_MIP_LINEAR"),
        (0x04, "MIN_POINT_MAG_LINEAR_MIP_POINT"),
        (0x05, "MIN_POINT_MAG_MIP_LINEAR"),
        (0x10, "MIN_LINEAR_MAG_MIP_POINT"),
        (0x11, "MIN_LINEAR_MAG_POINT_MIP_LINEAR"),
        (0x14, "MIN_MAG_LINEAR_MIP_POINT"),
        (0x15, "MIN_MAG_MIP_LINEAR"),
        (ANISOTROPIC, "ANISOTROPIC"),
    ];
    REDUCTIONS.into_iter().flat_map(|(reduction, prefix)| {
        FILTERS.map(|(filter, name)| (reduction | filter, [prefix, name]))
    })
}

coded! {
    /// `D3D_ROOT_SIGNATURE_VERSION`.
    RootVersion: u8, "root signature version" {
        V1_0 1 "1.0";
        V1_1 2 "1.1";
    }

    /// `D3D12_DESCRIPTOR_RANGE_TYPE`.
    RangeKind: u8, "kind of descriptor" {
        Srv 0 "SRV";
        Uav 1 "UAV";
        Cbv 2 "CBV";
        Sampler 3 "Sampler";
    }

    /// `D3D12_SHADER_VISIBILITY`.
    Visibility: u8, "visibility" {
        All 0 "SHADER_VISIBILITY_ALL";
        Vertex 1 "SHADER_VISIBILITY_VERTEX";
        Hull 2 "SHADER_VISIBILITY_HULL";
        Domain 3 "SHADER_VISIBILITY_DOMAIN";
        Geometry 4 "SHADER_VISIBILITY_GEOMETRY";
        Pixel 5 "SHADER_VISIBILITY_PIXEL";
        Amplification 6 "SHADER_VISIBILITY_AMPLIFICATION";
        Mesh 7 "SHADER_VISIBILITY_MESH";
    }

    /// `D3D12_TEXTURE_ADDRESS_MODE`.
    AddressMode: u8, "address mode" {
        Wrap 1 "TEXTURE_ADDRESS_WRAP";
        Mirror 2 "TEXTURE_ADDRESS_MIRROR";
        Clamp 3 "TEXTURE_ADDRESS_CLAMP";
        Border 4 "TEXTURE_ADDRESS_BORDER";
        MirrorOnce 5 "TEXTURE_ADDRESS_MIRROR_ONCE";
    }

    /// `D3D12_COMPARISON_FUNC`.
    Comparison: u8, "comparison" {
        /// Direct3D allows it where the filter does not compare.
        None 0 "COMPARISON_NONE";
        Never 1 "COMPARISON_NEVER";
        Less 2 "COMPARISON_LESS";
        Equal 3 "COMPARISON_EQUAL";
        LessEqual 4 "COMPARISON_LESS_EQUAL";
        Greater 5 "COMPARISON_GREATER";
        NotEqual 6 "COMPARISON_NOT_EQUAL";
        GreaterEqual 7 "COMPARISON_GREATER_EQUAL";
        Always 8 "COMPARISON_ALWAYS";
    }

    /// `D3D12_STATIC_BORDER_COLOR`.
    BorderColor: u8, "border color" {
        TransparentBlack 0 "STATIC_BORDER_COLOR_TRANSPARENT_BLACK";
        OpaqueBlack 1 "STATIC_BORDER_COLOR_OPAQUE_BLACK";
        OpaqueWhite 2 "STATIC_BORDER_COLOR_OPAQUE_WHITE";
    }
}

bitflags::bitflags! {
    /// Named as in the text language.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RootFlags: u32 {
        const ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT = 0x01;
        const DENY_VERTEX_SHADER_ROOT_ACCESS = 0x02;
        const DENY_HULL_SHADER_ROOT_ACCESS = 0x04;
        const DENY_DOMAIN_SHADER_ROOT_ACCESS = 0x08;
        const DENY_GEOMETRY_SHADER_ROOT_ACCESS = 0x10;
        const DENY_PIXEL_SHADER_ROOT_ACCESS = 0x20;
        const ALLOW_STREAM_OUTPUT = 0x40;
        const LOCAL_ROOT_SIGNATURE = 0x80;
        const DENY_AMPLIFICATION_SHADER_ROOT_ACCESS = 0x100;
        const DENY_MESH_SHADER_ROOT_ACCESS = 0x200;
        const CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED = 0x400;
        const SAMPLER_HEAP_DIRECTLY_INDEXED = 0x800;
    }

    /// Named as in the text language. Version 1.0 has none, and a root descriptor only `DATA_` ones.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct DescriptorFlags: u32 {
        const DESCRIPTORS_VOLATILE = 0x1;
        const DATA_VOLATILE = 0x2;
        const DATA_STATIC_WHILE_SET_AT_EXECUTE = 0x4;
        const DATA_STATIC = 0x8;
        const DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS = 0x10000;
    }
}

impl DescriptorFlags {
    fn data(self) -> Self {
        self & (Self::DATA_VOLATILE | Self::DATA_STATIC_WHILE_SET_AT_EXECUTE | Self::DATA_STATIC)
    }
}

impl RangeKind {
    /// The letter of its registers.
    fn letter(self) -> char {
        match self {
            RangeKind::Srv => 't',
            RangeKind::Uav => 'u',
            RangeKind::Cbv => 'b',
            RangeKind::Sampler => 's',
        }
    }
}

/// What a stage sees, and the flag that denies it everything. Compute shaders see only `All`.
const STAGES: [(Stage, Visibility, RootFlags); 7] = [
    (Stage::Vertex, Visibility::Vertex, RootFlags::DENY_VERTEX_SHADER_ROOT_ACCESS),
    (Stage::Hull, Visibility::Hull, RootFlags::DENY_HULL_SHADER_ROOT_ACCESS),
    (Stage::Domain, Visibility::Domain, RootFlags::DENY_DOMAIN_SHADER_ROOT_ACCESS),
    (Stage::Geometry, Visibility::Geometry, RootFlags::DENY_GEOMETRY_SHADER_ROOT_ACCESS),
    (Stage::Pixel, Visibility::Pixel, RootFlags::DENY_PIXEL_SHADER_ROOT_ACCESS),
    (
        Stage::Amplification,
        Visibility::Amplification,
        RootFlags::DENY_AMPLIFICATION_SHADER_ROOT_ACCESS,
    ),
    (Stage::Mesh, Visibility::Mesh, RootFlags::DENY_MESH_SHADER_ROOT_ACCESS),
];

impl RootSignature {
    /// One without parameters, samplers or flags.
    pub fn new(version: RootVersion) -> Self {
        let (flags, parameters, samplers) = Default::default();
        RootSignature { version, flags, parameters, samplers }
    }

    /// The same signature in another version. Version 1.0 means that everything is volatile.
    #[must_use]
    pub fn converted(mut self, version: RootVersion) -> Self {
        if std::mem::replace(&mut self.version, version) == version {
            return self;
        }
        let if_new =
            |flags| if version == RootVersion::V1_1 { flags } else { DescriptorFlags::empty() };
        for parameter in &mut self.parameters {
            match &mut parameter.kind {
                ParameterKind::Table(ranges) => {
                    for range in ranges {
                        let mut flags = DescriptorFlags::DESCRIPTORS_VOLATILE;
                        flags.set(DescriptorFlags::DATA_VOLATILE, range.kind != RangeKind::Sampler);
                        range.flags = if_new(flags);
                    }
                }
                ParameterKind::Descriptor { flags, .. } => {
                    *flags = if_new(DescriptorFlags::DATA_VOLATILE);
                }
                ParameterKind::Constants { .. } => {}
            }
        }
        self
    }
}
