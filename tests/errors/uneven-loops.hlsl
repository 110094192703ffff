// ps_5_0
Texture2D image;
SamplerState smooth;
float taps;

float4 main(float2 uv : UV, nointerpolation float steps : STEPS) : SV_Target
{
    float4 sum = 0, r = 0;
    // One lane of `r` varies, but not the one that ends the loop.
    while (true) {
        r.y = r.x >= taps;
        if (r.y != 0) break;
        r.yz = uv + r.x * 0.01;
        sum += image.Sample(smooth, r.yz);
        r.x += 1;
    }
    for (float i = 0; i < steps; ++i)
        sum += image.Sample(smooth, uv + i);
    for (float j = 0; j < (float2(taps, uv.x) * taps).x; ++j)
        sum += image.Sample(smooth, uv + j);
    float last = taps;
    [branch] if (uv.x > 0)
        last = 2 * taps;
    [loop] for (float k = 0; k < last; ++k) // warning X3595: for
        sum += image.Sample(smooth, uv + k);
    return sum;
}
