// One texture with another sampler in each stage, and one that is compared and loaded.
Texture2D heights : register(t2);
Texture2D<float> shadows : register(t3);
SamplerState blurred : register(s0), sharp : register(s1);
SamplerComparisonState nearer : register(s2);

float4 VS(float4 p : POSITION) : SV_Position { return p + heights.SampleLevel(sharp, p.xy, 0) + shadows[p.xy]; }

float4 PS(float4 p : SV_Position) : SV_Target {
    float2 size;
    shadows.GetDimensions(size.x, size.y);
    return heights.Sample(blurred, p.xy) + heights[p.xy] + shadows.SampleCmp(nearer, p.xy / size, p.z);
}
