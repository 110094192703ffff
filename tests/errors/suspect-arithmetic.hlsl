// ps_5_0
#define TAPS 0
float gamma;
int count;
uint size;
Texture2D image;
SamplerState smooth;
groupshared float idle, tile; // warning X3579: tile => each thread
float split(float x, float parts) { if (parts > 0) return x / parts; return 0; }
float uncalled(float x) { return x / 0; }

float4 main(float4 v : TEXCOORD) : SV_Target
{
    float3 red = (1, 0); // warning X3081: (1, => `float3(1, 0, 0)`
    float sum = red.x, none = 0;
    sum += v.x / none; // warning X4008: v.x
    sum += 1.0 / TAPS; // warning X4008: 1.0
    sum += sqrt(-1.0); // warning X4118: sqrt
    sum += log(none - 1); // warning X4119: log
    sum += pow(v.x, 2.2); // warning X3571: pow => `abs(x)`
    sum += pow(image.Sample(smooth, v.xy).r, gamma); // warning X3571: pow
    sum += count / 3; // warning X3556: count => `uint`
    sum += pow(1 - dot(normalize(v), image.Load(0)), gamma * 2 + 1); // warning X3571: pow
    sum += rcp(none); // warning X4008: rcp
    sum += smoothstep(1, 1, v.x); // warning X4008: smoothstep
    sum += asin(2.0); // warning X4118: asin
    sum += (uint)-1.0; // warning X4115: (uint)
    sum += int(none + 3e10); // warning X4114: none
    sum += abs(size - 1); // warning X3581: abs => `int`
    sum += isnan(image.Load(0).r); // warning X3577: isnan => asuint
    tile = sum;
    for (int never = 0; never > 4; never++) sum++; // warning X3557: for => never runs
    while (sum < gamma) { if (v.x > 0) sum++; break; } // warning X3557: while => `break`

    switch (size) { case (uint)-1.0: sum++; break; }
    sum += isnan(asfloat(asuint(image.Load(1).r)));
    [unroll] for (int tap = 0; tap < TAPS; tap++) sum++;
    do sum++; while (false);
    sum += (uint)-0.5 + isnan(v.x) + isnan(image.Load(0).r / gamma) + pow(v.x > 0 ? v.x : 0, gamma);
    if (TAPS > 0) sum += 1.0 / TAPS;
    sum += split(v.x, 0) + size / 3;
    sum += pow(v.x, 5) + pow(abs(v.x), 2.2) + pow(v.y * v.y, 2.2) + pow(1 - saturate(v.z), gamma);
    for (int i = 0, j = 3; i < 4; i++, j--) sum += pow(v.w, i) + i / 2 + j;
    sum += 1 / (image.Sample(smooth, v.zw).r - image.Sample(smooth, v.zw).r);
    return sum;
}
