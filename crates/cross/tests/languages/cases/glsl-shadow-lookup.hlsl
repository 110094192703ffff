// A comparison with a 1D texture.
Texture1D<float> horizon;
SamplerComparisonState nearer;

float4 main(float2 polar : TEXCOORD0) : SV_Target
{
    return horizon.SampleCmp(nearer, polar.x, polar.y);
}
