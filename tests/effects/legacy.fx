// fx_2_0
// Direct3D 8's declarations and D3DX's fragments leave nothing in the file, and nor does a state that is set again.
sampler image = sampler_state { MinFilter = Blurry; Filter = MIN_MAG_MIP_LINEAR; };
VertexShader declared = decl { stream 0; float v0[3]; };

float4 place(float4 at : POSITION) : POSITION { return at; }
vertexfragment piece = compile_fragment vs_1_1 place();
pixelfragment pieces[2];

float4 shade(float3 at : TEXCOORD, uniform bool cube) : COLOR
{
    return cube ? texCUBE(image, at) : tex2D(image, at.xy);
}

static PixelShader variants[2] = { NULL, compile ps_2_0 shade(false) };

technique draw
{
    pass
    {
        ColorWriteEnable = Everything;
        ColorWriteEnable = Red;
        VertexShader = decl { stream 0; float v0[3]; } asm { vs.1.1 dcl_position v0 mov oPos, v0 };
        PixelShader = compile ps_2_0 shade(true);
    }
    pass
    {
        StateBlock = stateblock_state { ZEnable = false; };
        PixelShader = (variants[1]);
    }
    pass
    {
        PixelShader = asm {
            ps_1_1 ; a comment may hold a {
            mov r0, v0
        };
    }
}
