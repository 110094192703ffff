// ps_5_0
Texture2D image;
SamplerState smooth;

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float4 sum = image.SampleBias(smooth, uv, -16) + image.SampleBias(smooth, uv, -17) * 0;
    return sum + image.SampleBias(smooth, uv, 20); // warning X4713: image => 15.99
}
