// ps_5_0
const float gain = 2; // warning X3207: gain
int offset;
uint count;

// FXC judges attributes and jumps only where the entry point reaches them.
void unreached(int a)
{
    [nonsense] if (a) {}
    switch (a) { case 1: a = 2; case 1: break; }
    break;
}

float4 main(float4 v : TEXCOORD) : SV_Target
{
    float2 uv = v; // warning X3206: v;
    min16float low = v.x; // warning X3205: v.x
    min16float quiet = 0.5;
    v.x += offset < count; // warning X3203: offset
    v.y += offset < 0x10; // warning X3203: offset
    v.z += count < 16;
    v.w += -count; // warning X3092: -count
    for (int i = 0; i < 2; i++) v += i;
    for (int i = 0; i < 3; i++) v *= i + 1; // warning X3078: i = 0
    [unroll] if (v.x) v = 0; // warning X3554: unroll
    return v + uv.xyxy + low + quiet;
}
