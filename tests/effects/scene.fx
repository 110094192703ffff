// fx_4_1
cbuffer Frame : register(b2) < int rate = 60; >
{
    float4x4 view : packoffset(c1);
    uint reference : packoffset(c0.y) = 3;
}
float2 weights[2] : WEIGHTS = { 0.5, 1, 2, 1e10 };
string author = "nobody";
Texture2D layers[2];
SamplerState smooth { Filter = MIN_MAG_MIP_LINEAR; BorderColor = float4(1, 0, 0, 1); Texture = layers[1]; };
BlendState additive { BlendEnable[0] = TRUE; DestBlend[1] = one; RenderTargetWriteMask[0] = 7; };
DepthStencilState depth[2] { { DepthEnable = false; }, { DepthFunc = LESS_EQUAL; } };

float4 place(float4 at : POSITION) : SV_Position { return mul(at, view); }
float4 paint(uniform int layer) : SV_Target { return layers[layer].Sample(smooth, weights[0]); }

VertexShader placed = CompileShader(vs_4_0, place());
GeometryShader streamed = ConstructGSWithSO(placed, "SV_Position.xyz");

technique10 Draw
{
    pass First < float cost = 1.5; >
    {
        SetVertexShader(placed);
        SetGeometryShader(NULL);
        SetPixelShader(CompileShader(ps_4_1, paint(1)));
        SetBlendState(additive, float4(0, 0, 0, 0), 0xffffffff);
        SetDepthStencilState(depth[reference + 1], reference);
    }
}

technique LeftOut { pass { ZEnable = true; } }
