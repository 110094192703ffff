//! The states of `fx_2_0`.

use super::Kind::*;
use super::{BOOL, Home, Indexing, Registers as Set, State, Values, states};
use ferrofx_base::Stage;

const DEPTH: Values = &[("FALSE", 0), ("TRUE", 1), ("USEW", 2)];
const FILL: Values = &[("POINT", 1), ("WIREFRAME", 2), ("SOLID", 3)];
const SHADE: Values = &[("FLAT", 1), ("GOURAUD", 2), ("PHONG", 3)];
#[rustfmt::skip]
const BLEND: Values = &[
    ("ZERO", 1), ("ONE", 2), ("SRCCOLOR", 3), ("INVSRCCOLOR", 4), ("SRCALPHA", 5),
    ("INVSRCALPHA", 6), ("DESTALPHA", 7), ("INVDESTALPHA", 8), ("DESTCOLOR", 9),
    ("INVDESTCOLOR", 10), ("SRCALPHASAT", 11), ("BOTHSRCALPHA", 12), ("BOTHINVSRCALPHA", 13),
    ("BLENDFACTOR", 14), ("INVBLENDFACTOR", 15),
];
const CULL: Values = &[("NONE", 1), ("CW", 2), ("CCW", 3)];
#[rustfmt::skip]
const COMPARISON: Values = &[
    ("NEVER", 1), ("LESS", 2), ("EQUAL", 3), ("LESSEQUAL", 4), ("GREATER", 5), ("NOTEQUAL", 6),
    ("GREATEREQUAL", 7), ("ALWAYS", 8),
];
const FOG: Values = &[("NONE", 0), ("EXP", 1), ("EXP2", 2), ("LINEAR", 3)];
#[rustfmt::skip]
const STENCIL: Values = &[
    ("KEEP", 1), ("ZERO", 2), ("REPLACE", 3), ("INCRSAT", 4), ("DECRSAT", 5), ("INVERT", 6),
    ("INCR", 7), ("DECR", 8),
];
#[rustfmt::skip]
const WRAP: Values = &[
    ("COORD0", 1), ("COORD1", 2), ("COORD2", 4), ("COORD3", 8), ("U", 1), ("V", 2), ("W", 4),
];
const SOURCE: Values = &[("MATERIAL", 0), ("COLOR1", 1), ("COLOR2", 2)];
#[rustfmt::skip]
const WEIGHTS: Values = &[
    ("DISABLE", 0), ("1WEIGHTS", 1), ("2WEIGHTS", 2), ("3WEIGHTS", 3), ("TWEENING", 0xff),
    ("0WEIGHTS", 0x100),
];
#[rustfmt::skip]
const PLANES: Values = &[
    ("CLIPPLANE0", 1), ("CLIPPLANE1", 2), ("CLIPPLANE2", 4), ("CLIPPLANE3", 8), ("CLIPPLANE4", 16),
    ("CLIPPLANE5", 32),
];
const EDGES: Values = &[("DISCRETE", 0), ("CONTINUOUS", 1)];
const CHANNELS: Values = &[("RED", 1), ("GREEN", 2), ("BLUE", 4), ("ALPHA", 8)];
#[rustfmt::skip]
const OPERATION: Values = &[
    ("ADD", 1), ("SUBTRACT", 2), ("REVSUBTRACT", 3), ("MIN", 4), ("MAX", 5),
];
const DEGREE: Values = &[("LINEAR", 1), ("QUADRATIC", 2), ("CUBIC", 3), ("QUINTIC", 5)];
#[rustfmt::skip]
const STAGE: Values = &[
    ("DISABLE", 1), ("SELECTARG1", 2), ("SELECTARG2", 3), ("MODULATE", 4), ("MODULATE2X", 5),
    ("MODULATE4X", 6), ("ADD", 7), ("ADDSIGNED", 8), ("ADDSIGNED2X", 9), ("SUBTRACT", 10),
    ("ADDSMOOTH", 11), ("BLENDDIFFUSEALPHA", 12), ("BLENDTEXTUREALPHA", 13),
    ("BLENDFACTORALPHA", 14), ("BLENDTEXTUREALPHAPM", 15), ("BLENDCURRENTALPHA", 16),
    ("PREMODULATE", 17), ("MODULATEALPHA_ADDCOLOR", 18), ("MODULATECOLOR_ADDALPHA", 19),
    ("MODULATEINVALPHA_ADDCOLOR", 20), ("MODULATEINVCOLOR_ADDALPHA", 21), ("BUMPENVMAP", 22),
    ("BUMPENVMAPLUMINANCE", 23), ("DOTPRODUCT3", 24), ("MULTIPLYADD", 25), ("LERP", 26),
];
#[rustfmt::skip]
const ARGUMENT: Values = &[
    ("DIFFUSE", 0), ("CURRENT", 1), ("TEXTURE", 2), ("TFACTOR", 3), ("SPECULAR", 4), ("TEMP", 5),
    ("CONSTANT", 6), ("SELECTMASK", 15), ("COMPLEMENT", 16), ("ALPHAREPLICATE", 32),
];
#[rustfmt::skip]
const GENERATION: Values = &[
    ("PASSTHRU", 0), ("CAMERASPACENORMAL", 0x10000), ("CAMERASPACEPOSITION", 0x20000),
    ("CAMERASPACEREFLECTIONVECTOR", 0x30000), ("SPHEREMAP", 0x40000),
];
#[rustfmt::skip]
const TRANSFORM: Values = &[
    ("DISABLE", 0), ("COUNT1", 1), ("COUNT2", 2), ("COUNT3", 3), ("COUNT4", 4),
    ("PROJECTED", 0x100),
];
#[rustfmt::skip]
const FORMAT: Values = &[
    ("XYZ", 2), ("XYZRHW", 4), ("XYZB1", 6), ("XYZB2", 8), ("XYZB3", 10), ("XYZB4", 12),
    ("XYZB5", 14), ("XYZW", 0x4002), ("NORMAL", 16), ("PSIZE", 32), ("DIFFUSE", 0x40),
    ("SPECULAR", 0x80), ("TEX0", 0), ("TEX1", 0x100), ("TEX2", 0x200), ("TEX3", 0x300),
    ("TEX4", 0x400), ("TEX5", 0x500), ("TEX6", 0x600), ("TEX7", 0x700), ("TEX8", 0x800),
    ("LASTBETA_UBYTE4", 0x1000), ("LASTBETA_D3DCOLOR", 0x8000),
];
const LIGHT: Values = &[("POINT", 1), ("SPOT", 2), ("DIRECTIONAL", 3)];
#[rustfmt::skip]
const ADDRESS: Values = &[
    ("WRAP", 1), ("MIRROR", 2), ("CLAMP", 3), ("BORDER", 4), ("MIRRORONCE", 5),
];
#[rustfmt::skip]
const FILTER: Values = &[
    ("NONE", 0), ("POINT", 1), ("LINEAR", 2), ("ANISOTROPIC", 3), ("PYRAMIDALQUAD", 6),
    ("GAUSSIANQUAD", 7),
];

pub static D3D9: &[State] = states! {
    Pass, Indexing::None => {
        ZEnable: Uint, DEPTH;
        FillMode: Uint, FILL;
        ShadeMode: Uint, SHADE;
        ZWriteEnable: Bool, BOOL;
        AlphaTestEnable: Bool, BOOL;
        LastPixel: Bool, BOOL;
        SrcBlend: Uint, BLEND;
        DestBlend: Uint, BLEND;
        CullMode: Uint, CULL;
        ZFunc: Uint, COMPARISON;
        AlphaRef: Uint;
        AlphaFunc: Uint, COMPARISON;
        DitherEnable: Bool, BOOL;
        AlphaBlendEnable: Bool, BOOL;
        FogEnable: Bool, BOOL;
        SpecularEnable: Bool, BOOL;
        FogColor: Colour;
        FogTableMode: Uint, FOG;
        FogStart: Floats(1);
        FogEnd: Floats(1);
        FogDensity: Floats(1);
        RangeFogEnable: Bool, BOOL;
        StencilEnable: Bool, BOOL;
        StencilFail: Uint, STENCIL;
        StencilZFail: Uint, STENCIL;
        StencilPass: Uint, STENCIL;
        StencilFunc: Uint, COMPARISON;
        StencilRef: Uint;
        StencilMask: Uint;
        StencilWriteMask: Uint;
        TextureFactor: Colour;
        Wrap0: Uint, WRAP;
        Wrap1: Uint, WRAP;
        Wrap2: Uint, WRAP;
        Wrap3: Uint, WRAP;
        Wrap4: Uint, WRAP;
        Wrap5: Uint, WRAP;
        Wrap6: Uint, WRAP;
        Wrap7: Uint, WRAP;
        Wrap8: Uint, WRAP;
        Wrap9: Uint, WRAP;
        Wrap10: Uint, WRAP;
        Wrap11: Uint, WRAP;
        Wrap12: Uint, WRAP;
        Wrap13: Uint, WRAP;
        Wrap14: Uint, WRAP;
        Wrap15: Uint, WRAP;
        Clipping: Bool, BOOL;
        Lighting: Bool, BOOL;
        Ambient: Colour;
        FogVertexMode: Uint, FOG;
        ColorVertex: Bool, BOOL;
        LocalViewer: Bool, BOOL;
        NormalizeNormals: Bool, BOOL;
        DiffuseMaterialSource: Uint, SOURCE;
        SpecularMaterialSource: Uint, SOURCE;
        AmbientMaterialSource: Uint, SOURCE;
        EmissiveMaterialSource: Uint, SOURCE;
        VertexBlend: Uint, WEIGHTS;
        ClipPlaneEnable: Uint, PLANES;
        PointSize: Floats(1);
        PointSize_Min: Floats(1);
        PointSize_Max: Floats(1);
        PointSpriteEnable: Bool, BOOL;
        PointScaleEnable: Bool, BOOL;
        PointScale_A: Floats(1);
        PointScale_B: Floats(1);
        PointScale_C: Floats(1);
        MultiSampleAntialias: Bool, BOOL;
        MultiSampleMask: Uint;
        PatchEdgeStyle: Uint, EDGES;
        DebugMonitorToken: Uint;
        IndexedVertexBlendEnable: Bool, BOOL;
        ColorWriteEnable: Uint, CHANNELS;
        TweenFactor: Floats(1);
        BlendOp: Uint, OPERATION;
        PositionDegree: Uint, DEGREE;
        NormalDegree: Uint, DEGREE;
        ScissorTestEnable: Bool, BOOL;
        SlopeScaleDepthBias: Floats(1);
        AntialiasedLineEnable: Bool, BOOL;
        MinTessellationLevel: Floats(1);
        MaxTessellationLevel: Floats(1);
        AdaptiveTess_X: Floats(1);
        AdaptiveTess_Y: Floats(1);
        AdaptiveTess_Z: Floats(1);
        AdaptiveTess_W: Floats(1);
        EnableAdaptiveTessellation: Bool, BOOL;
        TwoSidedStencilMode: Bool, BOOL;
        CCW_StencilFail: Uint, STENCIL;
        CCW_StencilZFail: Uint, STENCIL;
        CCW_StencilPass: Uint, STENCIL;
        CCW_StencilFunc: Uint, COMPARISON;
        ColorWriteEnable1: Uint, CHANNELS;
        ColorWriteEnable2: Uint, CHANNELS;
        ColorWriteEnable3: Uint, CHANNELS;
        BlendFactor: Colour;
        SRGBWriteEnable: Bool, BOOL;
        DepthBias: Floats(1);
        SeparateAlphaBlendEnable: Bool, BOOL;
        SrcBlendAlpha: Uint, BLEND;
        DestBlendAlpha: Uint, BLEND;
        BlendOpAlpha: Uint, OPERATION;
    }
    Pass, Indexing::Required(8) => {
        ColorOp: Uint, STAGE;
        ColorArg0: Uint, ARGUMENT;
        ColorArg1: Uint, ARGUMENT;
        ColorArg2: Uint, ARGUMENT;
        AlphaOp: Uint, STAGE;
        AlphaArg0: Uint, ARGUMENT;
        AlphaArg1: Uint, ARGUMENT;
        AlphaArg2: Uint, ARGUMENT;
        ResultArg: Uint, ARGUMENT;
        BumpEnvMat00: Floats(1);
        BumpEnvMat01: Floats(1);
        BumpEnvMat10: Floats(1);
        BumpEnvMat11: Floats(1);
        TexCoordIndex: Uint, GENERATION;
        BumpEnvLScale: Floats(1);
        BumpEnvLOffset: Floats(1);
        TextureTransformFlags: Uint, TRANSFORM;
        Constant: Colour;
    }
    Pass, Indexing::None => {
        PatchSegments: Floats(1);
        FVF: Uint, FORMAT;
        ProjectionTransform: Floats(16);
        ViewTransform: Floats(16);
    }
    Pass, Indexing::Required(256) => {
        WorldTransform: Floats(16);
    }
    Pass, Indexing::Required(8) => {
        TextureTransform: Floats(16);
    }
    Pass, Indexing::None => {
        MaterialDiffuse: Floats(4);
        MaterialAmbient: Floats(4);
        MaterialSpecular: Floats(4);
        MaterialEmissive: Floats(4);
        MaterialPower: Floats(1);
    }
    Pass, Indexing::Required(u32::MAX) => {
        LightType: Uint, LIGHT;
        LightDiffuse: Floats(4);
        LightSpecular: Floats(4);
        LightAmbient: Floats(4);
        LightPosition: Floats(3);
        LightDirection: Floats(3);
        LightRange: Floats(1);
        LightFalloff: Floats(1);
        LightAttenuation0: Floats(1);
        LightAttenuation1: Floats(1);
        LightAttenuation2: Floats(1);
        LightTheta: Floats(1);
        LightPhi: Floats(1);
        LightEnable: Bool, BOOL;
    }
    Pass, Indexing::None => {
        VertexShader: Shader(Stage::Vertex);
        PixelShader: Shader(Stage::Pixel);
    }
    Pass, Indexing::Required(u32::MAX) => {
        VertexShaderConstantF: Registers(Set::Float);
        VertexShaderConstantB: Registers(Set::Bool);
        VertexShaderConstantI: Registers(Set::Int);
        VertexShaderConstant: Registers(Set::Float);
        VertexShaderConstant1: Registers(Set::Float);
        VertexShaderConstant2: Registers(Set::Float);
        VertexShaderConstant3: Registers(Set::Float);
        VertexShaderConstant4: Registers(Set::Float);
        PixelShaderConstantF: Registers(Set::Float);
        PixelShaderConstantB: Registers(Set::Bool);
        PixelShaderConstantI: Registers(Set::Int);
        PixelShaderConstant: Registers(Set::Float);
        PixelShaderConstant1: Registers(Set::Float);
        PixelShaderConstant2: Registers(Set::Float);
        PixelShaderConstant3: Registers(Set::Float);
        PixelShaderConstant4: Registers(Set::Float);
    }
    Sampler, Indexing::Required(261) => {
        Texture: Texture;
        AddressU: Uint, ADDRESS;
        AddressV: Uint, ADDRESS;
        AddressW: Uint, ADDRESS;
        BorderColor: Colour;
        MagFilter: Uint, FILTER;
        MinFilter: Uint, FILTER;
        MipFilter: Uint, FILTER;
        MipMapLodBias: Floats(1);
        MaxMipLevel: Uint;
        MaxAnisotropy: Uint;
        SRGBTexture: Bool, BOOL;
        ElementIndex: Uint;
        DMapOffset: Uint;
    }
    Pass, Indexing::Required(261) => {
        Sampler: Sampler;
    }
};
