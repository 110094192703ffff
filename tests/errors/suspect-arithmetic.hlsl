// ps_5_0
#define TAPS 0
float gamma;
int count;
uint size;
Texture2D image;
SamplerState smooth;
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

    if (TAPS > 0) sum += 1.0 / TAPS;
    sum += split(v.x, 0) + size / 3;
    sum += pow(v.x, 5) + pow(abs(v.x), 2.2) + pow(v.y * v.y, 2.2) + pow(1 - saturate(v.z), gamma);
    for (int i = 0, j = 3; i < 4; i++, j--) sum += pow(v.w, i) + i / 2 + j;
    sum += 1 / (image.Sample(smooth, v.zw).r - image.Sample(smooth, v.zw).r);
    return sum;
}
