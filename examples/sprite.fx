// A Direct3D 9 effect: tinted sprites, plain or blurred.

float4x4 Transform;
float2 Texel = float2(0.002, 0);
texture Sheet;

sampler2D SheetSampler = sampler_state
{
    Texture = <Sheet>;
    MinFilter = Linear;
    MagFilter = Linear;
};

static const float Weights[5] = { 0.0625, 0.25, 0.375, 0.25, 0.0625 };

void place(inout float4 position : POSITION, inout float4 tint : COLOR0, inout float2 uv : TEXCOORD0)
{
    position = mul(position, Transform);
}

float4 plain(float4 tint : COLOR0, float2 uv : TEXCOORD0) : COLOR
{
    return tex2D(SheetSampler, uv) * tint;
}

float4 blurred(float4 tint : COLOR0, float2 uv : TEXCOORD0) : COLOR
{
    float4 sum = 0;
    for (int i = 0; i < 5; ++i)
        sum += tex2D(SheetSampler, uv + Texel * (i - 2)) * Weights[i];
    return sum * tint;
}

technique Plain
{
    pass
    {
        AlphaBlendEnable = true;
        VertexShader = compile vs_2_0 place();
        PixelShader = compile ps_2_0 plain();
    }
}

technique Blurred
{
    pass
    {
        VertexShader = compile vs_2_0 place();
        PixelShader = compile ps_2_0 blurred();
    }
}
