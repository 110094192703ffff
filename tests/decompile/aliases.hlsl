// ps_6_6
// What modders write for DXC: a sampler from the other heap, and members that share their bytes.
cbuffer View : register(b2) { float4 floats[3] : packoffset(c0); uint4 bits[3] : packoffset(c0); };
float4 loose;

float4 main(float2 uv : TEXCOORD, uint index : INDEX) : SV_Target
{
    SamplerState filter = ResourceDescriptorHeap[1];
    Texture2D map = ResourceDescriptorHeap[2];
    return floats[index % 3] + (bits[1] & 7) + loose * map.SampleLevel(filter, uv, 0);
}
