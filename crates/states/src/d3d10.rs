//! The states of `fx_4_0`, `fx_4_1` and `fx_5_0`.

use super::Kind::*;
use super::{BOOL, Home, Indexing, RENDER_TARGETS, State, Values, states};
use ferrofx_base::Stage;

const FILL: Values = &[("WIREFRAME", 2), ("SOLID", 3)];
const CULL: Values = &[("NONE", 1), ("FRONT", 2), ("BACK", 3)];
const DEPTH: Values = &[("ZERO", 0), ("ALL", 1)];
#[rustfmt::skip]
const COMPARISON: Values = &[
    ("NEVER", 1), ("LESS", 2), ("EQUAL", 3), ("LESS_EQUAL", 4), ("GREATER", 5), ("NOT_EQUAL", 6),
    ("GREATER_EQUAL", 7), ("ALWAYS", 8),
];
#[rustfmt::skip]
const STENCIL: Values = &[
    ("KEEP", 1), ("ZERO", 2), ("REPLACE", 3), ("INCR_SAT", 4), ("DECR_SAT", 5), ("INVERT", 6),
    ("INCR", 7), ("DECR", 8),
];
#[rustfmt::skip]
const BLEND: Values = &[
    ("ZERO", 1), ("ONE", 2), ("SRC_COLOR", 3), ("INV_SRC_COLOR", 4), ("SRC_ALPHA", 5),
    ("INV_SRC_ALPHA", 6), ("DEST_ALPHA", 7), ("INV_DEST_ALPHA", 8), ("DEST_COLOR", 9),
    ("INV_DEST_COLOR", 10), ("SRC_ALPHA_SAT", 11), ("BLEND_FACTOR", 14), ("INV_BLEND_FACTOR", 15),
    ("SRC1_COLOR", 16), ("INV_SRC1_COLOR", 17), ("SRC1_ALPHA", 18), ("INV_SRC1_ALPHA", 19),
];
#[rustfmt::skip]
const OPERATION: Values = &[
    ("ADD", 1), ("SUBTRACT", 2), ("REV_SUBTRACT", 3), ("MIN", 4), ("MAX", 5),
];
#[rustfmt::skip]
const ADDRESS: Values = &[
    ("WRAP", 1), ("MIRROR", 2), ("CLAMP", 3), ("BORDER", 4), ("MIRROR_ONCE", 5),
];
#[rustfmt::skip]
const FILTER: Values = &[
    ("MIN_MAG_MIP_POINT", 0), ("MIN_MAG_POINT_MIP_LINEAR", 1),
    ("MIN_POINT_MAG_LINEAR_MIP_POINT", 4), ("MIN_POINT_MAG_MIP_LINEAR", 5),
    ("MIN_LINEAR_MAG_MIP_POINT", 16), ("MIN_LINEAR_MAG_POINT_MIP_LINEAR", 17),
    ("MIN_MAG_LINEAR_MIP_POINT", 20), ("MIN_MAG_MIP_LINEAR", 21), ("ANISOTROPIC", 0x55),
    ("COMPARISON_MIN_MAG_MIP_POINT", 0x80), ("COMPARISON_MIN_MAG_POINT_MIP_LINEAR", 0x81),
    ("COMPARISON_MIN_POINT_MAG_LINEAR_MIP_POINT", 0x84),
    ("COMPARISON_MIN_POINT_MAG_MIP_LINEAR", 0x85), ("COMPARISON_MIN_LINEAR_MAG_MIP_POINT", 0x90),
    ("COMPARISON_MIN_LINEAR_MAG_POINT_MIP_LINEAR", 0x91),
    ("COMPARISON_MIN_MAG_LINEAR_MIP_POINT", 0x94), ("COMPARISON_MIN_MAG_MIP_LINEAR", 0x95),
    ("COMPARISON_ANISOTROPIC", 0xd5), ("TEXT_1BIT", 0x80000000),
];

pub static D3D10: &[State] = states! {
    Pass, Indexing::None => {
        RasterizerState: Block(Home::Rasterizer);
        DepthStencilState: Block(Home::DepthStencil);
        BlendState: Block(Home::Blend);
    }
    Pass, Indexing::Required(RENDER_TARGETS) => {
        RenderTargetView: RenderTargetView;
        DepthStencilView: DepthStencilView;
    }
    Pass, Indexing::None => {
        GenerateMips: Texture;
        VertexShader: Shader(Stage::Vertex);
        PixelShader: Shader(Stage::Pixel);
        GeometryShader: Shader(Stage::Geometry);
        DS_StencilRef: Uint;
        AB_BlendFactor: Floats(4);
        AB_SampleMask: Uint;
    }
    Rasterizer, Indexing::None => {
        FillMode: Uint, FILL;
        CullMode: Uint, CULL;
        FrontCounterClockwise: Bool, BOOL;
        DepthBias: Uint;
        DepthBiasClamp: Floats(1);
        SlopeScaledDepthBias: Floats(1);
        DepthClipEnable: Bool, BOOL;
        ScissorEnable: Bool, BOOL;
        MultisampleEnable: Bool, BOOL;
        AntialiasedLineEnable: Bool, BOOL;
    }
    DepthStencil, Indexing::None => {
        DepthEnable: Bool, BOOL;
        DepthWriteMask: Uint, DEPTH;
        DepthFunc: Uint, COMPARISON;
        StencilEnable: Bool, BOOL;
        StencilReadMask: Byte;
        StencilWriteMask: Byte;
        FrontFaceStencilFail: Uint, STENCIL;
        FrontFaceStencilDepthFail: Uint, STENCIL;
        FrontFaceStencilPass: Uint, STENCIL;
        FrontFaceStencilFunc: Uint, COMPARISON;
        BackFaceStencilFail: Uint, STENCIL;
        BackFaceStencilDepthFail: Uint, STENCIL;
        BackFaceStencilPass: Uint, STENCIL;
        BackFaceStencilFunc: Uint, COMPARISON;
    }
    Blend, Indexing::None => {
        AlphaToCoverageEnable: Bool, BOOL;
    }
    Blend, Indexing::Required(RENDER_TARGETS) => {
        BlendEnable: Bool, BOOL;
    }
    Blend, Indexing::EachTarget => {
        SrcBlend: Uint, BLEND;
        DestBlend: Uint, BLEND;
        BlendOp: Uint, OPERATION;
        SrcBlendAlpha: Uint, BLEND;
        DestBlendAlpha: Uint, BLEND;
        BlendOpAlpha: Uint, OPERATION;
    }
    Blend, Indexing::Required(RENDER_TARGETS) => {
        RenderTargetWriteMask: Byte;
    }
    Sampler, Indexing::None => {
        Filter: Uint, FILTER;
        AddressU: Uint, ADDRESS;
        AddressV: Uint, ADDRESS;
        AddressW: Uint, ADDRESS;
        MipLODBias: Floats(1);
        MaxAnisotropy: Uint;
        ComparisonFunc: Uint, COMPARISON;
        BorderColor: Floats(4);
        MinLOD: Floats(1);
        MaxLOD: Floats(1);
        Texture: Texture;
    }
    Pass, Indexing::None => {
        HullShader: Shader(Stage::Hull);
        DomainShader: Shader(Stage::Domain);
        ComputeShader: Shader(Stage::Compute);
    }
};
