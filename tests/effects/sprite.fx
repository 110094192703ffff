// fx_2_0
float4x4 transform : WORLDVIEWPROJECTION;
shared float3 tint < string label = "Tint"; float2 range = { 0, 2 }; > = { 1, 0.5, 0.25 };
struct Fog { float start; int2 steps; } fog = { 1.5, 2, 3 };
int variant;
int order[3] = { 1, 0, 1 };
texture image;
sampler2D smooth = sampler_state { Texture = <image>; Filter = MIN_MAG_LINEAR_MIP_POINT; AddressU = clamp; };
stateblock opaque = stateblock_state { AlphaBlendEnable = false; CullMode = CW; };

float4 place(float4 at : POSITION, uniform float scale) : POSITION { return mul(at * scale, transform); }
shared float4 paint(float2 uv : TEXCOORD) : COLOR { return tex2D(smooth, uv) * tint.rgbb; }

VertexShader sizes[2] = { compile vs_2_0 place(1), compile vs_1_1 place(2) };

technique Draw < bool is_default = true; >
{
    pass First
    {
        StateBlock = <opaque>;
        CullMode = NONE;
        ColorWriteEnable = RED | ALPHA;
        FogStart = (fog.start * 2 + 1);
        MaterialDiffuse = { 1, 0, 0, 1 };
        Sampler[1] = <smooth>;
        VertexShader = (sizes[order[variant]]);
        PixelShader = compile ps_2_0 paint();
    }
    pass
    {
        VertexShader = sizes[1];
        PixelShader = asm { ps_1_1
                            mov r0, c0 };
    }
    pass { PixelShader = null; }
}

technique10 LeftOut { pass {} }
