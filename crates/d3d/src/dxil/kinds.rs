//! The enums that DXIL's metadata stores as numbers.

use ferrofx_base::Stage;

use crate::coded::coded;

coded! {
    /// What a module, or one entry point of a library, is. The names are those of `!dx.shaderModel`.
    ShaderKind: u8, "kind of shader" {
        Pixel 0 "ps";
        Vertex 1 "vs";
        Geometry 2 "gs";
        Hull 3 "hs";
        Domain 4 "ds";
        Compute 5 "cs";
        Library 6 "lib";
        RayGeneration 7 "raygeneration";
        Intersection 8 "intersection";
        AnyHit 9 "anyhit";
        ClosestHit 10 "closesthit";
        Miss 11 "miss";
        Callable 12 "callable";
        Mesh 13 "ms";
        Amplification 14 "as";
        Node 15 "node";
    }

    /// The type of a signature's element, a texel or a buffer's member. Those of 16 bits stand for minimum precision,
    /// unless the module has [`ShaderFlags::NATIVE_LOW_PRECISION`](super::ShaderFlags::NATIVE_LOW_PRECISION).
    #[derive(Default)]
    ComponentType: u8, "component type" {
        #[default]
        Invalid 0 "invalid";
        I1 1 "i1";
        I16 2 "i16";
        U16 3 "u16";
        I32 4 "i32";
        U32 5 "u32";
        I64 6 "i64";
        U64 7 "u64";
        F16 8 "f16";
        F32 9 "f32";
        F64 10 "f64";
        SnormF16 11 "snorm_f16";
        UnormF16 12 "unorm_f16";
        SnormF32 13 "snorm_f32";
        UnormF32 14 "unorm_f32";
        SnormF64 15 "snorm_f64";
        UnormF64 16 "unorm_f64";
        PackedI8 17 "p32i8";
        PackedU8 18 "p32u8";
    }

    /// What an element of a signature is to the pipeline. The names are the semantics as DXC spells them.
    #[derive(Default)]
    SemanticKind: u8, "kind of semantic" {
        #[default]
        Arbitrary 0 "";
        VertexId 1 "SV_VertexID";
        InstanceId 2 "SV_InstanceID";
        Position 3 "SV_Position";
        RenderTargetArrayIndex 4 "SV_RenderTargetArrayIndex";
        ViewportArrayIndex 5 "SV_ViewportArrayIndex";
        ClipDistance 6 "SV_ClipDistance";
        CullDistance 7 "SV_CullDistance";
        OutputControlPointId 8 "SV_OutputControlPointID";
        DomainLocation 9 "SV_DomainLocation";
        PrimitiveId 10 "SV_PrimitiveID";
        GsInstanceId 11 "SV_GSInstanceID";
        SampleIndex 12 "SV_SampleIndex";
        IsFrontFace 13 "SV_IsFrontFace";
        Coverage 14 "SV_Coverage";
        InnerCoverage 15 "SV_InnerCoverage";
        Target 16 "SV_Target";
        Depth 17 "SV_Depth";
        DepthLessEqual 18 "SV_DepthLessEqual";
        DepthGreaterEqual 19 "SV_DepthGreaterEqual";
        StencilRef 20 "SV_StencilRef";
        DispatchThreadId 21 "SV_DispatchThreadID";
        GroupId 22 "SV_GroupID";
        GroupIndex 23 "SV_GroupIndex";
        GroupThreadId 24 "SV_GroupThreadID";
        TessFactor 25 "SV_TessFactor";
        InsideTessFactor 26 "SV_InsideTessFactor";
        ViewId 27 "SV_ViewID";
        Barycentrics 28 "SV_Barycentrics";
        ShadingRate 29 "SV_ShadingRate";
        CullPrimitive 30 "SV_CullPrimitive";
        StartVertexLocation 31 "SV_StartVertexLocation";
        StartInstanceLocation 32 "SV_StartInstanceLocation";
    }

    /// In the order of the lists in `!dx.resources`. The names start a range's id in a listing.
    ResourceClass: u8, "class of resource" {
        Srv 0 "T";
        Uav 1 "U";
        ConstantBuffer 2 "CB";
        Sampler 3 "S";
    }

    ResourceKind: u8, "kind of resource" {
        Invalid 0 "invalid";
        Texture1D 1 "1d";
        Texture2D 2 "2d";
        Texture2DMs 3 "2dMS";
        Texture3D 4 "3d";
        TextureCube 5 "cube";
        Texture1DArray 6 "1darray";
        Texture2DArray 7 "2darray";
        Texture2DMsArray 8 "2darrayMS";
        TextureCubeArray 9 "cubearray";
        TypedBuffer 10 "buf";
        RawBuffer 11 "rawbuf";
        StructuredBuffer 12 "structbuf";
        ConstantBuffer 13 "cbuffer";
        Sampler 14 "sampler";
        TextureBuffer 15 "tbuffer";
        AccelerationStructure 16 "ras";
        FeedbackTexture2D 17 "fbtex2d";
        FeedbackTexture2DArray 18 "fbtex2darray";
    }

    MeshTopology: u8, "mesh topology" {
        Line 1 "line";
        Triangle 2 "triangle";
    }
}

const STAGES: [(Stage, ShaderKind); 9] = [
    (Stage::Pixel, ShaderKind::Pixel),
    (Stage::Vertex, ShaderKind::Vertex),
    (Stage::Geometry, ShaderKind::Geometry),
    (Stage::Hull, ShaderKind::Hull),
    (Stage::Domain, ShaderKind::Domain),
    (Stage::Compute, ShaderKind::Compute),
    (Stage::Library, ShaderKind::Library),
    (Stage::Mesh, ShaderKind::Mesh),
    (Stage::Amplification, ShaderKind::Amplification),
];

impl ShaderKind {
    /// Effects and root signatures have none.
    pub fn of(stage: Stage) -> Option<ShaderKind> {
        STAGES.iter().find(|row| row.0 == stage).map(|row| row.1)
    }

    /// Those that only a library can hold give [`Stage::Library`].
    pub fn stage(self) -> Stage {
        STAGES.iter().find(|row| row.1 == self).map_or(Stage::Library, |row| row.0)
    }
}

impl ComponentType {
    pub fn bits(self) -> u32 {
        use ComponentType::*;
        match self {
            I1 => 1,
            I16 | U16 | F16 | SnormF16 | UnormF16 => 16,
            I64 | U64 | F64 | SnormF64 | UnormF64 => 64,
            Invalid | I32 | U32 | F32 | SnormF32 | UnormF32 | PackedI8 | PackedU8 => 32,
        }
    }

    pub fn is_float(self) -> bool {
        (Self::F16..=Self::UnormF64).contains(&self)
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::I16 | Self::I32 | Self::I64)
    }

    /// What one takes up in a buffer. A `bool` and a number of minimum precision take a word.
    pub fn stored_bytes(self, has_16_bit_types: bool) -> u32 {
        match self.bits() {
            64 => 8,
            16 if has_16_bit_types => 2,
            _ => 4,
        }
    }
}

impl ResourceClass {
    /// As in `register(t0)`.
    pub fn letter(self) -> &'static str {
        ["t", "u", "b", "s"][self as usize]
    }
}

impl ResourceKind {
    /// Whether it is a texture or buffer with a format.
    pub fn is_typed(self) -> bool {
        (Self::Texture1D..=Self::TypedBuffer).contains(&self)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::Texture2DMs | Self::Texture2DMsArray)
    }

    pub fn is_feedback(self) -> bool {
        matches!(self, Self::FeedbackTexture2D | Self::FeedbackTexture2DArray)
    }
}
