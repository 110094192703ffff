cbuffer Material : register(b0)
{
    float4 tint = 1;
    float exposure;
};

Texture2D albedo : register(t0);
SamplerState smooth : register(s0);

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float4 colour = albedo.Sample(smooth, uv) * tint;
#if EXPOSURE
    colour.rgb *= exp2(exposure);
#endif
    return colour;
}
