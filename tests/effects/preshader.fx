// fx_2_0
// The shader is over ps_2_0's 64 slots unless the runtime works out the waves.
float4 phase[4];

float4 paint(float2 uv : TEXCOORD) : COLOR
{
    float4 waves = 0;
    for (int i = 0; i < 4; i++)
        waves += sin(phase[i]) * exp2(phase[i] * 3);
    return waves * uv.xyxy;
}

technique { pass { PixelShader = compile ps_2_0 paint(); } }
